//! What would be refused, through the real binary.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod command;
mod marks;
mod releases;
mod templates;
mod terraform;
