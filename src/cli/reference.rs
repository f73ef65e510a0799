//! `hardpan reference`.

use std::process::ExitCode;

use anstyle::Style;
use hardpan_reference::{PAGE_BYTES, Reply, Request};
use hardpan_schemas::providers::Library;

use super::host::text::printable;
use super::output::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// Such as aws_lb, aws_lb.access_logs, data.aws_ami, AWS::SQS::Queue, s3:GetObject or AmazonS3FullAccess
    #[arg(required = true)]
    name: Vec<String>,
    /// The provider's major, release or constraint; by default the newest
    #[arg(long)]
    version: Option<String>,
    /// Show only the lines with one of these words, or a section such as `attributes`
    #[arg(long)]
    filter: Option<String>,
    /// Go on from where a page ended
    #[arg(long)]
    offset: Option<usize>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let request = Request {
        name: args.name.join(" "),
        version: args.version,
        filter: args.filter,
        offset: args.offset,
    };
    let reply = hardpan_reference::run(&request, &Library::of_user(), PAGE_BYTES)?;
    output::show(args.format, &reply, text)?;
    Ok(ExitCode::SUCCESS)
}

pub fn text(reply: &Reply) -> String {
    let bold = Style::new().bold();
    let mut text = format!("{bold}{}{bold:#}  {}\n", reply.name, reply.kind);
    for (key, fact) in &reply.facts {
        text += &format!("{}: {fact}\n", heading(key));
    }
    for note in &reply.notes {
        text += &format!("{}\n", printable(note));
    }
    if let Some(example) = &reply.example {
        text += &format!("\n{bold}Example{bold:#}\n{example}");
    }

    for (key, lines) in &reply.sections {
        text += &format!("\n{bold}{}{bold:#}\n", heading(key));
        for line in lines {
            text += &format!("  {}\n", printable(line));
        }
    }
    if let Some(offset) = reply.next_offset {
        text += &format!("\nThere is more: add --offset {offset}, or narrow it with --filter.\n");
    }
    text
}

/// `condition_keys` becomes `Condition keys`.
fn heading(key: &str) -> String {
    let (first, rest) = key.split_at(1);
    let words = first.to_uppercase() + &rest.replace('_', " ");
    words.replace(" id", " ID").replace("Arn", "ARN")
}
