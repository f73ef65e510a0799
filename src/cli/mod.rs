//! The command line: arguments in, text or JSON out. The work is done by the capabilities.

mod agent;
mod can;
mod completions;
mod deployments;
mod diagnose;
mod eval;
mod explain;
mod feeds;
mod fix;
mod guard;
mod health;
mod hook;
mod host;
mod info;
mod mcp;
mod modules;
mod output;
mod paths;
mod plan;
mod providers;
mod reference;
mod rules;
mod scan;
mod scan_input;
mod search;
mod serve;
mod trust;
mod validate;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{Parser, Subcommand};

/// Exit status for findings at or above the gate.
const FINDINGS: u8 = 1;
/// Exit status for bad usage, or input that could not be read.
const UNREADABLE: u8 = 2;

#[derive(Parser)]
#[command(name = "hardpan", version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find security faults in Terraform, plans, CloudFormation and Dockerfiles
    Scan(scan::Args),
    /// Say whether Terraform and CloudFormation would be refused, with no init
    Validate(validate::Args),
    /// Print a diff that fixes findings, or apply it
    Fix(fix::Args),
    /// List an input's resources, and review what a plan would do
    Plan(plan::Args),
    /// Show the chains from the internet, CI and each identity to administrator and to data
    Paths(paths::Args),
    /// Say whether an identity may call an action on a resource, and why
    Can(can::Args),
    /// List the deployments and environments that a scan would judge, and why
    Deployments(deployments::Args),
    /// Search the guidance, rules and module pages
    Search(search::Args),
    /// Print one page, by ID, alias or control number
    Explain(explain::Args),
    /// Look up a resource type, an IAM action or a managed policy
    Reference(reference::Args),
    /// List and import provider schemas, and see what a new major changes
    Providers(providers::Args),
    /// Look up Terraform modules and their releases
    Modules(modules::Args),
    /// List rules, or run their examples
    Rules(rules::Args),
    /// Score scanning and search on labelled cases
    Eval(eval::Args),
    /// Run a Terraform command if the policy allows it
    Guard(guard::Args),
    /// Let a project's policy loosen the guard, or withdraw that trust
    Trust(trust::Args),
    /// Answer a Claude Code or Codex hook on standard input
    Hook(hook::Args),
    /// Reduce a Terraform log to its distinct diagnostics
    Diagnose(diagnose::Args),
    /// Have a model build Terraform that passes the scan
    Agent(agent::Args),
    /// Inventory a host, match its CVEs and suggest a playbook
    Host(host::Args),
    /// Import and list vulnerability feeds
    Feeds(feeds::Args),
    /// Serve MCP over standard input and output
    Mcp(mcp::Args),
    /// Serve MCP and REST over HTTP
    Serve(serve::Args),
    /// Ask a running daemon whether it is up
    Health(health::Args),
    /// Print the version, the model and the corpus counts
    Info(info::Args),
    /// Print shell completions or the man page
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Scan(args) => scan::run(args),
            Self::Validate(args) => validate::run(args),
            Self::Fix(args) => fix::run(args),
            Self::Plan(args) => plan::run(args),
            Self::Paths(args) => paths::run(args),
            Self::Can(args) => can::run(args),
            Self::Deployments(args) => deployments::run(args),
            Self::Search(args) => search::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Reference(args) => reference::run(args),
            Self::Providers(args) => providers::run(args),
            Self::Modules(args) => modules::run(args),
            Self::Rules(args) => rules::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Guard(args) => guard::run(args),
            Self::Trust(args) => trust::run(args),
            Self::Hook(args) => hook::run(args),
            Self::Diagnose(args) => diagnose::run(args),
            Self::Agent(args) => agent::run(args),
            Self::Host(args) => host::run(args),
            Self::Feeds(args) => feeds::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Health(args) => health::run(args),
            Self::Info(args) => info::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| without_assigned_value(error).exit());
    cli.command.run().unwrap_or_else(|error| {
        let closed_pipe = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|e| e.kind() == ErrorKind::BrokenPipe);
        if !closed_pipe {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
        }
        ExitCode::from(UNREADABLE)
    })
}

/// Clap quotes an argument that it did not expect, and the value in a stray `NAME=VALUE` may be a secret.
fn without_assigned_value(mut error: clap::Error) -> clap::Error {
    for kind in [
        ContextKind::InvalidArg,
        ContextKind::InvalidSubcommand,
        ContextKind::InvalidValue,
    ] {
        if let Some(ContextValue::String(given)) = error.get(kind)
            && let Some((name, _)) = given.split_once('=')
            // A flag's own usage, such as `--var <NAME=VALUE>`, is quoted the same way.
            && !name.contains('<')
        {
            error.insert(kind, ContextValue::String(format!("{name}=…")));
        }
    }
    error
}
