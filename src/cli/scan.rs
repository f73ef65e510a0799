//! `hardpan scan`.

use std::process::ExitCode;

use super::output::{Format, show};
use super::scan_input::InputArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[arg(long, default_value = "high")]
    fail_on: crate::scan::Gate,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let report = crate::scan::run(&args.input.request()?)?;
    show(args.format, &report, |report| format!("{:?}\n", report.summary))?;
    Ok(ExitCode::from(if report.errors.is_empty() { u8::from(report.fails(args.fail_on)) } else { super::UNREADABLE }))
}
