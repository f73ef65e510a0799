//! `hardpan scan`, through the real binary.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod baseline;
mod baseline_faults;
mod data_loss;
mod dockerfiles;
mod environment_settings;
mod environments;
mod environments_overlooked;
mod formats;
mod former_ids;
mod inputs;
mod limits;
mod links;
mod modules;
mod on_apply;
mod outputs;
mod partial;
mod plans;
mod policies;
mod project;
mod rules;
mod secrets;
mod settings;
mod supplied;
mod suppressions;
mod workspaces;
