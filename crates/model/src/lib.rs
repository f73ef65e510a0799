//! What infrastructure code means: values, the evaluator that computes them, and the resources that hold them.

mod deployment;
pub mod eval;
pub mod functions;
pub mod invalid;
mod not_read;
mod resource;
pub mod secrets;
pub mod value;

pub use deployment::{Deployment, PartOf};
pub use not_read::NotRead;
pub use resource::{Call, Gap, Language, Provenance, Provider, Resource, Role};
pub use value::{Cause, Data, Occurrence, Origin, Shape, Unknown, Value};
