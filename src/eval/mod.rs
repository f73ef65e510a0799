//! The eval capability.

pub mod queries;
