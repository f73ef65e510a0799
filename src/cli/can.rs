//! `hardpan can`.

use std::process::ExitCode;

use anyhow::Result;
use hardpan_scan::Request;
use hardpan_scan::access::{self, Decision, Question};

use super::scan_input::{EnvironmentArgs, InputArgs};
use super::{FINDINGS, UNREADABLE, output};

#[derive(clap::Args)]
pub struct Args {
    /// A role, user, group or workload by address or name; or an ARN, an account, a service, `any-account` or `internet`
    identity: String,
    /// Such as s3:GetObject
    action: String,
    /// An address, a name or an ARN. A bucket's may go on with an object's key
    resource: String,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    environments: EnvironmentArgs,
    /// A condition key of the request. With no value, the request lacks it
    #[arg(long, value_name = "KEY=VALUE")]
    context: Vec<String>,
    /// Exit with 1 unless this is the answer
    #[arg(long, value_enum)]
    expect: Option<Expected>,
    #[arg(long, short, value_enum, default_value = "text")]
    format: output::Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Expected {
    Allow,
    Deny,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut context = Vec::new();
    for pair in &args.context {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        context.push((key.to_owned(), value.to_owned()));
    }
    let question = Question {
        identity: &args.identity,
        action: &args.action,
        resource: &args.resource,
        context: &context,
    };
    let request = Request {
        selected_environments: args.environments.names,
        ..args.input.request()?
    };

    let verdict = access::can(&request, &question)?;
    output::show(args.format, &verdict, hardpan_report::can::text)?;

    Ok(ExitCode::from(match (args.expect, verdict.decision) {
        _ if !verdict.errors.is_empty() => UNREADABLE,
        (None, _)
        | (Some(Expected::Allow), Decision::Allow)
        | (Some(Expected::Deny), Decision::Deny) => 0,
        (Some(_), _) => FINDINGS,
    }))
}
