//! Terraform and OpenTofu plans, as JSON.
