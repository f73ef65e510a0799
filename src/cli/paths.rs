//! `hardpan paths`.

use std::process::ExitCode;

use anyhow::Result;
use hardpan_report::paths::{markdown, text};
use hardpan_scan::{Request, access};

use super::scan_input::{EnvironmentArgs, InputArgs};
use super::{UNREADABLE, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    environments: EnvironmentArgs,
    /// Only from this identity or workload, or from `internet`, `any-account`, `account` or `oidc`
    #[arg(long, value_name = "ORIGIN")]
    from: Option<String>,
    /// Only to `administrator`, `data`, `state`, or this store, identity or workload
    #[arg(long, value_name = "GOAL")]
    to: Option<String>,
    /// In text and Markdown, also draw the paths below medium and those inside another
    #[arg(long, short)]
    all: bool,
    #[arg(long, short, value_enum, default_value = "text")]
    format: output::PageFormat,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let request = Request {
        selected_environments: args.environments.names,
        ..args.input.request()?
    };
    let reply = access::paths(&request, args.from.as_deref(), args.to.as_deref())?;

    let all = args.all || args.from.is_some() || args.to.is_some();
    match args.format {
        output::PageFormat::Text => output::print(&text(&reply, all)?)?,
        output::PageFormat::Markdown => output::print(&markdown(&reply, all)?)?,
        output::PageFormat::Json => output::print_json(&reply)?,
    }
    Ok(ExitCode::from(if reply.errors.is_empty() {
        0
    } else {
        UNREADABLE
    }))
}
