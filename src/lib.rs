//! hardpan grounds infrastructure work offline: it searches guidance, scans and fixes code, and guards commands.
//!
//! `cli` and `server` are shells. Every other module is a capability, or something that capabilities share.

pub mod agent;
pub mod catalog;
pub mod cli;
pub mod config;
pub mod corpus;
pub mod diagnose;
pub mod eval;
pub mod files;
pub mod fix;
pub mod guard;
pub mod hook;
pub mod http;
pub mod plan;
pub mod report;
pub mod scan;
pub mod search;
pub mod self_check;
pub mod server;
