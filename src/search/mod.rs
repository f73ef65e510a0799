//! Finds corpus pages: by meaning and by words ([`run`]), or by name ([`guidance`]).

mod blobs;
mod collection;
mod engine;
mod excerpt;
pub mod guidance;
pub mod local;
pub mod modules;
mod names;
mod query;
mod rank;
mod reference;
mod rerank;
mod retrieve;
pub mod sources;
mod spelling;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use collection::Collection;
pub use engine::{WarmUp, model, warm_up};
pub use query::is_about_another_cloud;
pub use rank::{Hit, Ranking, rank};
use reference::Entry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DEFAULT_TOP_K: usize = 5;
const MAX_TOP_K: usize = 50;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Plain words, or an ID such as CKV_AWS_20 or RDS.2
    pub query: String,
    /// Default 5
    pub top_k: Option<usize>,
    /// A name from list_sources
    pub source: Option<String>,
    pub method: Option<Method>,
    pub offset: Option<usize>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    #[default]
    Hybrid,
    Bm25,
    Dense,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reply {
    pub results: Vec<Found>,
    /// False when even the best result is no nearer than one for a query on another subject.
    pub confident: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    /// Present while local documents are being indexed, or if some could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A page and its best passage.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Found {
    pub id: String,
    pub aliases: Vec<String>,
    pub source: &'static str,
    pub title: String,
    /// For a PDF, `page N`.
    pub heading: String,
    /// A verbatim part of the page's text.
    pub excerpt: String,
    pub score: f64,
    /// A local document's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

/// What a user can add to search. It holds for the whole process.
#[derive(clap::Args)]
pub struct Additions {
    #[command(flatten)]
    pub documents: local::Folders,
    /// Rescore the best results with the ONNX cross-encoder in this folder
    #[arg(long, env = "HARDPAN_RERANKER", value_name = "DIR")]
    pub reranker: Option<PathBuf>,
}

impl Additions {
    /// Loads the reranker, and starts to read the documents.
    pub fn start(&self) -> Result<local::Watching> {
        if let Some(folder) = &self.reranker {
            rerank::load(folder)?;
        }
        self.documents.watch()
    }
}

/// Whether this process has documents or a reranker of its own.
pub fn has_additions() -> bool {
    local::is_watching() || rerank::is_loaded()
}

/// Searches the built-in pages and the local documents, and gives one page of results.
pub fn run(request: &Request) -> Result<Reply> {
    let top_k = request.top_k.unwrap_or(DEFAULT_TOP_K);
    ensure!(
        (1..=MAX_TOP_K).contains(&top_k),
        "top_k is from 1 to {MAX_TOP_K}"
    );

    let offset = request.offset.unwrap_or(0);
    let lead = reference::lead(&request.query, request.source.as_deref());
    if request.source.as_deref() == Some(reference::SOURCE) {
        let lead = lead.filter(|_| offset == 0);
        return Ok(Reply {
            confident: lead.is_some(),
            results: Vec::from_iter(lead.map(|lead| reference::found(lead, rank::NAMED_SCORE))),
            next_offset: None,
            note: None,
        });
    }

    let method = request.method.unwrap_or_default();
    let collection = Collection {
        local: local::library(),
    };
    let mut ranked = rank::rank_collection(
        &collection,
        &request.query,
        request.source.as_deref(),
        method,
    )?;
    if method == Method::Hybrid {
        rerank::reorder(&collection, &mut ranked)?;
    }

    let confident = ranked.confident || lead.as_ref().is_some_and(|lead| lead.is_asked_for);
    let entries = reference::among(&ranked.hits, lead);
    let count = entries.len();

    // Excerpts are costly, so only the results that are returned get one.
    let mut results = Vec::new();
    for entry in entries.into_iter().skip(offset).take(top_k) {
        results.push(match entry {
            Entry::Page(hit) => Found::new(&collection, hit, &ranked.terms),
            Entry::Reference(lead, score) => reference::found(lead, score),
        });
    }

    Ok(Reply {
        results,
        confident,
        next_offset: offset.checked_add(top_k).filter(|&next| next < count),
        note: collection
            .local
            .as_ref()
            .and_then(|library| library.coverage_note()),
    })
}

impl Found {
    fn new(collection: &Collection, hit: &rank::RankedPage, query_terms: &[String]) -> Self {
        let page = collection.page(hit.page);
        let passage = collection.passage(hit.page, hit.passage);
        Self {
            id: page.id().to_owned(),
            aliases: page.front_matter().aliases,
            source: page.source(),
            title: page.title().to_owned(),
            heading: passage.heading.to_owned(),
            excerpt: excerpt::best(page.body(), passage.spans, query_terms).to_owned(),
            score: rounded(hit.score),
            file: page.file().map(str::to_owned),
        }
    }
}

fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}
