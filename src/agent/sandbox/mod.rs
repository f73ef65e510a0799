//! What the model may read, write and have Terraform run.

mod code;
mod concerns;
mod paths;
mod project;
mod secrets;

pub use code::Stage;
pub use concerns::Concern;
pub use project::Project;

/// A refusal, as against a failure. It is counted, logged, and given to the model as the tool's result.
#[derive(Debug, thiserror::Error)]
#[error("Denied: {0}")]
pub struct Denied(pub String);

pub fn deny<T>(reason: impl Into<String>) -> anyhow::Result<T> {
    Err(Denied(reason.into()).into())
}
