//! `hardpan eval`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{FINDINGS, output};
use crate::eval::{self, Part, Reply, Request};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that holds cases/, queries/ or both
    #[arg(default_value = "golden", value_name = "DIR")]
    folder: PathBuf,
    /// Run only this part
    #[arg(long, value_enum)]
    only: Option<Part>,
    #[arg(long, short, value_enum, default_value_t)]
    format: Format,
    /// Also write eval.md and eval.json into this folder
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Format {
    fn render(self, reply: &Reply) -> Result<String> {
        Ok(match self {
            Self::Text => reply.text()?,
            Self::Json => serde_json::to_string_pretty(reply)? + "\n",
            Self::Markdown => reply.markdown()?,
        })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let reply = eval::run(&Request { folder: args.folder, only: args.only })?;
    output::print(&args.format.render(&reply)?)?;
    if let Some(folder) = args.output {
        for (name, format) in [("eval.md", Format::Markdown), ("eval.json", Format::Json)] {
            let file = folder.join(name);
            crate::files::replace(&file, format.render(&reply)?.as_bytes())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
    }
    Ok(ExitCode::from(if reply.passed() { 0 } else { FINDINGS }))
}
