//! Values, the evaluator, and readers for Terraform, plans and CloudFormation.

pub mod text;
