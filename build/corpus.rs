//! Reads and checks the pages under corpus/, and writes the tables that find them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hardpan_index::page::{self, FrontMatter};
use hardpan_index::records::{Control, Lookup, PageRecord};
use rayon::prelude::*;

use super::output::Output;

const SEVERITIES: [&str; 5] = ["info", "low", "medium", "high", "critical"];

pub struct Page {
    pub id: String,
    pub source: String,
    /// Relative to corpus/, with forward slashes.
    pub path: String,
    pub front: FrontMatter,
    pub body: String,
}

/// Every page, in the order of their paths.
pub fn read(root: &Path) -> Result<Vec<Page>> {
    let mut files = Vec::new();
    list_markdown(root, &mut files).with_context(|| format!("cannot list {}", root.display()))?;
    files.sort();
    let read =
        |file: &PathBuf| read_page(root, file).with_context(|| format!("{} is not a valid page", file.display()));
    files.par_iter().map(read).collect()
}

fn list_markdown(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list_markdown(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "md") {
            files.push(path);
        }
    }
    Ok(())
}

fn read_page(root: &Path, file: &Path) -> Result<Page> {
    let parts: Option<Vec<&str>> = file.strip_prefix(root)?.iter().map(|part| part.to_str()).collect();
    let parts = parts.context("its path is not UTF-8")?;
    let (source, name) = match parts[..] {
        ["modules", name, "page.md"] => ("modules", name),
        [source @ "rules", _, name] | [source @ "host", name] | ["guidance", source, name] => (source, name),
        _ => bail!("pages are rules/SERVICE/ID.md, guidance/SOURCE/ID.md, modules/NAME/page.md or host/ID.md"),
    };
    let text = fs::read_to_string(file)?;
    ensure!(
        !text.starts_with(['\u{feff}']) && !text.contains('\r'),
        "save it with LF line ends and no byte order mark"
    );
    let (front, body) = page::parse(&text)?;
    ensure!(!front.title.trim().is_empty(), "its title is empty");
    match &front.severity {
        Some(severity) => ensure!(SEVERITIES.contains(&&**severity), "severity is one of {}", SEVERITIES.join(", ")),
        None => ensure!(source != "rules", "a rule needs a severity"),
    }
    let id = name.strip_suffix(".md").unwrap_or(name).to_owned();
    Ok(Page { id, source: source.to_owned(), path: parts.join("/"), body: body.to_owned(), front })
}

pub fn write_tables(pages: &[Page], output: &Output) -> Result<()> {
    let fronts = pages.iter().map(|page| hardpan_index::records::encode(&page.front)).collect::<Result<Vec<_>>>()?;
    let records = pages.iter().zip(&fronts).map(|(page, front)| PageRecord {
        id: &page.id,
        source: &page.source,
        title: &page.front.title,
        path: &page.path,
        front,
    });
    output.table("pages", &records.collect::<Vec<_>>())?;
    output.table("names", &names(pages)?.into_iter().collect::<Vec<_>>())?;
    output.table("labels", &labels(pages))?;
    output.table("controls", &controls(pages))
}

/// IDs and aliases in lower case.
pub fn names(pages: &[Page]) -> Result<BTreeMap<String, usize>> {
    let mut names = BTreeMap::new();
    let mut clashes = Vec::new();
    for (position, page) in pages.iter().enumerate() {
        for name in std::iter::once(&page.id).chain(&page.front.aliases) {
            match names.entry(name.to_lowercase()) {
                Entry::Vacant(entry) => drop(entry.insert(position)),
                Entry::Occupied(entry) if *entry.get() == position => {}
                Entry::Occupied(entry) => {
                    clashes.push(format!(
                        "`{name}` names corpus/{} and corpus/{}",
                        pages[*entry.get()].path,
                        page.path
                    ));
                }
            }
        }
    }
    ensure!(clashes.is_empty(), "an ID or alias may name only one page, but {}", clashes.join("; "));
    Ok(names)
}

fn labels(pages: &[Page]) -> Lookup<'_> {
    let rules = pages.iter().enumerate().filter(|(_, page)| page.source == "rules");
    let mut labels: Lookup = rules
        .flat_map(|(position, page)| page::check_labels(&page.body).into_iter().map(move |label| (label, position)))
        .collect();
    labels.sort_unstable();
    labels.dedup();
    labels
}

fn controls(pages: &[Page]) -> Vec<Control<'_>> {
    let mut controls = Vec::new();
    for (page, Page { front, .. }) in pages.iter().enumerate() {
        for (framework, numbers) in &front.controls {
            controls.extend(numbers.iter().map(|number| Control { framework, number, page }));
        }
    }
    controls
}
