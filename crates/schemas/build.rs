//! Packs the schemas under `data/` so that one type can be read without the others. `src/packed.rs` reads them.

#[path = "build/sensitive.rs"]
mod sensitive;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::io;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use hardpan_embed::Output;
use rayon::prelude::*;
use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;

const FOLDERS: [&str; 2] = ["data/providers", "data/cloudformation"];
const EXTENSION: &str = ".jsonl.gz";
const DICTIONARY_BYTES: usize = 64 << 10;
/// The dictionary learns from the start of each record, so that a few huge types do not fill it.
const SAMPLE_BYTES: usize = 1 << 10;
const LEVEL: i32 = 12;

/// One type in every edition that has it. Editions differ little, so together they compress to about the size of one.
#[derive(Default)]
struct Record {
    editions: Vec<String>,
    /// A line of JSON for each edition.
    lines: String,
}

fn main() {
    if let Err(error) = pack() {
        println!("cargo::error={}", format!("{error:#}").replace('\n', " "));
    }
}

fn pack() -> Result<()> {
    let mut headers = String::new();
    let mut records: BTreeMap<String, Record> = BTreeMap::new();
    for (edition, text) in read_editions()? {
        let mut lines = text.lines();
        writeln!(headers, "{edition}\t{}", lines.next().unwrap_or_default())?;

        for line in lines {
            // Each line starts `{"name":"aws_lb"`.
            let name = line.split('"').nth(3);
            let name = name.with_context(|| format!("a line of {edition} has no name"))?;
            let record = records.entry(name.to_owned()).or_default();
            record.editions.push(edition.clone());
            writeln!(record.lines, "{line}")?;
        }
    }

    let samples: Vec<_> = records
        .values()
        .map(|record| &record.lines.as_bytes()[..record.lines.len().min(SAMPLE_BYTES)])
        .collect();
    let dictionary = zstd::dict::from_samples(&samples, DICTIONARY_BYTES)?;
    let prepared = EncoderDictionary::copy(&dictionary, LEVEL);
    let frames: io::Result<Vec<_>> = records
        .par_iter()
        .map(|(_, record)| {
            Compressor::with_prepared_dictionary(&prepared)?.compress(record.lines.as_bytes())
        })
        .collect();

    let mut index = String::new();
    let mut packed = Vec::new();
    for ((name, record), frame) in records.iter().zip(frames?) {
        let editions = record.editions.join(",");
        writeln!(index, "{name}\t{editions}\t{}", packed.len())?;
        packed.extend(frame);
    }

    let mut sensitive = String::new();
    for (name, record) in &records {
        let arguments = Vec::from_iter(sensitive::names_in(&record.lines)?);
        if !arguments.is_empty() {
            writeln!(sensitive, "{name}\t{}", arguments.join(","))?;
        }
    }

    let folder = std::env::var("OUT_DIR")?;
    fs::write(format!("{folder}/sensitive.tsv"), sensitive)?;
    fs::write(format!("{folder}/headers.tsv"), headers)?;
    fs::write(format!("{folder}/index.tsv"), index)?;

    let mut output = Output::new()?;
    output.blob("SCHEMA_DICTIONARY", &dictionary)?;
    output.blob("SCHEMA_RECORDS", &packed)?;
    output.finish()
}

/// The text of each file by its name, such as `aws-6`.
fn read_editions() -> Result<BTreeMap<String, String>> {
    let mut editions = BTreeMap::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name();
            if let Some(edition) = name.to_string_lossy().strip_suffix(EXTENSION) {
                let text = io::read_to_string(GzDecoder::new(File::open(entry.path())?))?;
                editions.insert(edition.to_owned(), text);
            }
        }
    }
    Ok(editions)
}
