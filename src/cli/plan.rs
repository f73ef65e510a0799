//! `hardpan plan`.

use std::process::ExitCode;

use hardpan_report as report;
use hardpan_rules::Severity;
use hardpan_scan::{Gate, plan};

use super::output::PageFormat;
use super::scan_input::{EnvironmentArgs, InputArgs};
use super::{FINDINGS, UNREADABLE, output};

/// A plan of this size is read change by change, so it gets more room than a digest, within a pull request's comment.
const FEW_CHANGES: usize = 100;
const FEW_CHANGES_BYTES: usize = 30_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    environments: EnvironmentArgs,
    #[arg(long, short, value_enum, default_value = "text")]
    format: PageFormat,
    /// Show each resource's evaluated attributes, with secrets masked
    #[arg(long)]
    show_attributes: bool,
    /// In text and Markdown, list everything in a plan instead of a digest
    #[arg(long, short)]
    all: bool,
    /// Exit with 1 if the plan destroys or replaces anything
    #[arg(long)]
    fail_on_destroy: bool,
    /// Exit with 1 if it destroys or replaces something that holds data, or of a type that cannot be judged
    #[arg(long)]
    fail_on_data_loss: bool,
    /// Exit with 1 if it introduces a finding of this severity or worse
    #[arg(long, value_name = "SEVERITY", default_value = "none")]
    fail_on: Gate,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut request = args.input.request()?;
    request.selected_environments = args.environments.names;
    let review = plan::review(&request, args.show_attributes)?;
    let has_gate = args.fail_on_destroy || args.fail_on_data_loss || args.fail_on.0.is_some();
    anyhow::ensure!(
        review.is_plan || !has_gate || !review.errors.is_empty(),
        "there is no plan here to gate on; give what `terraform show -json PLANFILE` prints"
    );
    let is_stopped = args.fail_on_destroy && review.destroys()
        || args.fail_on_data_loss && review.may_lose_data()
        || args.fail_on.0.is_some_and(|least| {
            review
                .new_findings
                .iter()
                .any(|issue| issue.severity >= least)
        });
    let status = if !review.errors.is_empty() {
        UNREADABLE
    } else if is_stopped {
        FINDINGS
    } else {
        0
    };
    let is_whole =
        args.all || args.show_attributes || args.format == PageFormat::Json || !review.is_plan;
    let bytes = if review.changes.len() <= FEW_CHANGES {
        FEW_CHANGES_BYTES
    } else {
        plan::DIGEST_BYTES
    };
    let least = args
        .fail_on
        .0
        .map_or(Severity::Medium, |gate| gate.min(Severity::Medium));
    let review = if is_whole {
        review
    } else {
        review.without_findings_below(least).digest(bytes)
    };
    output::print(&match args.format {
        PageFormat::Text => report::plan::text(&review)?,
        PageFormat::Markdown => report::plan::markdown(&review)?,
        PageFormat::Json => serde_json::to_string_pretty(&review)? + "\n",
    })?;
    Ok(ExitCode::from(status))
}
