//! `hardpan info`.

use std::process::ExitCode;

use serde::Serialize;

use super::output::{self, Format};
use crate::search::{self, sources};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Info {
    version: &'static str,
    model: &'static str,
    model_repository: &'static str,
    model_revision: &'static str,
    #[serde(flatten)]
    corpus: sources::Reply,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let model = search::model();
    let info = Info {
        version: env!("CARGO_PKG_VERSION"),
        model: &model.name,
        model_repository: &model.repository,
        model_revision: &model.revision,
        corpus: sources::list(),
    };
    output::show(args.format, &info, text)?;
    Ok(ExitCode::SUCCESS)
}

fn text(Info { version, model, model_repository, corpus, .. }: &Info) -> String {
    let line = |source: &sources::Source| {
        format!("  {:<20}{:>5} pages{:>6} chunks\n", source.name, source.pages, source.chunks)
    };
    format!(
        "hardpan {version}\nModel: {model} ({model_repository})\nCorpus: {} pages, {} chunks\n{}",
        corpus.pages,
        corpus.chunks,
        corpus.sources.iter().map(line).collect::<String>()
    )
}
