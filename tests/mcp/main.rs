//! `hardpan mcp` and `hardpan serve`, through real clients.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod clients;
mod daemon;
mod faults;
mod http;
mod offline;
mod scan;
mod stdio;
