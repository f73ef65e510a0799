//! What the corpus holds, by source.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::engine::RECORDS;
use crate::corpus::{self, Page};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reply {
    pub sources: Vec<Source>,
    pub pages: usize,
    pub chunks: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Source {
    pub name: &'static str,
    pub pages: usize,
    pub chunks: usize,
}

pub fn list() -> Reply {
    let pages = corpus::pages();
    let mut sources = BTreeMap::new();
    for name in pages.iter().map(Page::source) {
        sources.entry(name).or_insert(Source { name, pages: 0, chunks: 0 }).pages += 1;
    }
    for passage in &RECORDS.passages {
        sources.entry(pages[passage.page].source()).and_modify(|source| source.chunks += 1);
    }
    Reply { sources: sources.into_values().collect(), pages: pages.len(), chunks: RECORDS.passages.len() }
}

/// A source's own spelling of its name.
pub(super) fn named(name: &str) -> Result<&'static str> {
    let names = || corpus::pages().iter().map(Page::source);
    names().find(|source| source.eq_ignore_ascii_case(name)).with_context(|| {
        let known = Vec::from_iter(names().collect::<BTreeSet<_>>()).join(", ");
        format!("there is no such source; the sources are {known}")
    })
}
