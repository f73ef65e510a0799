//! Terraform and OpenTofu plans in JSON.

mod sniff;

pub(crate) use sniff::top_level_keys;
pub use sniff::{BINARY_PLAN_MESSAGE, Kind, STATE_MESSAGE, is_binary_plan, sniff};
