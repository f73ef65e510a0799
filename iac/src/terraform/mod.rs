//! Terraform and OpenTofu source.
