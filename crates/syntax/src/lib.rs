//! Files, the trees that they parse into, and positions in both. Nothing here knows what the trees mean.

pub mod cut;
mod error;
pub mod git_index;
pub mod hcl;
pub mod limits;
pub mod memo;
pub mod node;
pub mod outline;
pub mod page;
mod scalar;
mod source;
pub mod text;
pub mod tree;
pub mod user_data;
pub mod wildcard;
pub mod write;

pub use error::ReadError;
pub use scalar::Scalar;
pub use source::{File, Place, Pos, Sources, Span};
pub use tree::{Tree, normalize, relative};
