//! Analysis of ports and address ranges.
//!
//! However the rules of a security group or a network ACL are written, they become *entries*: one permission for one
//! peer, always in the same shape.

pub mod acl;
pub mod cidr;
mod entry;
pub mod exposure;
pub mod forms;
mod opening;

pub use self::entry::Direction;
pub(crate) use self::entry::field;
pub use self::opening::{opening_contains, opening_name};
