//! Prepares everything that the binary embeds, so that start-up only has to point at it. See docs/building.md.

mod build {
    pub mod corpus;
    pub mod model;
    pub mod output;
    pub mod runtime;
    pub mod search;
    pub mod spelling;
    pub mod vectors;
}

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use build::output::Output;
use build::vectors::Embeddings;
use build::{corpus, model, runtime, search, spelling};

fn main() {
    if let Err(error) = steps() {
        tell_cargo("error", &format!("{error:#}").replace('\n', " "));
    }
}

fn steps() -> Result<()> {
    tell_cargo("rustc-check-cfg", "cfg(test_data)");
    if setting("HARDPAN_TEST_DATA").is_some() {
        tell_cargo("rustc-cfg", "test_data");
    }
    tell_cargo("rerun-if-changed", "corpus");
    let mut output = Output::new()?;

    let pages = corpus::read(Path::new("corpus"))?;
    corpus::write_tables(&pages, &output)?;
    corpus::write_files(Path::new("corpus"), &mut output)?;

    let cache = hardpan_index::cache::folder()?;
    let library = runtime::library(&cache)?;
    output.blob("RUNTIME", &library)?;
    let files = model::obtain(&cache)?;
    spelling::write_table(&pages, &files.tokenizer, &output)?;
    let embeddings = Embeddings::prepare(files, &library, &cache)?;
    search::write_indexes(&pages, &embeddings, &mut output)?;

    output.finish()
}

fn tell_cargo(key: &str, value: &str) {
    println!("cargo::{key}={value}");
}

/// An environment variable that the build depends on. An empty one counts as unset.
fn setting(name: &str) -> Option<OsString> {
    tell_cargo("rerun-if-env-changed", name);
    std::env::var_os(name).filter(|value| !value.is_empty())
}
