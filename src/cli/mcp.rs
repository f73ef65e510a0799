//! `hardpan mcp`.

use std::process::ExitCode;

use crate::server::{Options, stdio};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let _watching = args.options.search.start()?;
    stdio::serve(&args.options)?;
    Ok(ExitCode::SUCCESS)
}
