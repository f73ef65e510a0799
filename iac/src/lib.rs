//! Values, the evaluator, and readers for Terraform, plans and CloudFormation.
//!
//! Each reader turns files into [`Configuration`]s of evaluated [`Resource`]s. No reader knows a rule.

pub mod cloudformation;
pub mod eval;
pub mod functions;
pub mod hcl;
pub mod limits;
pub mod memo;
mod model;
pub mod plan;
pub mod secrets;
mod source;
pub mod terraform;
pub mod text;
pub mod tree;
pub mod value;

pub use model::{Call, Configuration, Gap, Language, Provenance, ReadError, Resource};
pub use source::{File, Place, Pos, Sources, Span};
pub use tree::{Tree, normalize, relative};
pub use value::{Cause, Data, Origin, Shape, Unknown, Value};
