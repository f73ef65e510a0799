//! Finds corpus pages: by meaning and by words ([`run`]), or by name ([`guidance`]).

mod engine;
mod excerpt;
pub mod guidance;
mod names;
mod rank;
pub mod sources;

use anyhow::{Result, ensure};
pub use engine::{WarmUp, model, warm_up};
pub use rank::{Hit, Ranking, rank};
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, clap::ValueEnum)]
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
}

/// A page and its best passage.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Found {
    pub id: &'static str,
    pub aliases: Vec<String>,
    pub source: &'static str,
    pub title: &'static str,
    pub heading: &'static str,
    /// A verbatim part of the page's text.
    pub excerpt: &'static str,
    pub score: f64,
}

pub fn run(request: &Request) -> Result<Reply> {
    let top_k = request.top_k.unwrap_or(DEFAULT_TOP_K);
    ensure!((1..=MAX_TOP_K).contains(&top_k), "top_k is from 1 to {MAX_TOP_K}");
    let ranking = rank(&request.query, request.source.as_deref(), request.method.unwrap_or_default())?;

    let offset = request.offset.unwrap_or(0);
    let found = |hit: &Hit| {
        Ok(Found {
            id: hit.page.id(),
            aliases: hardpan_index::page::parse(hit.page.text())?.0.aliases,
            source: hit.page.source(),
            title: hit.page.title(),
            heading: hit.passage.map_or("", |passage| passage.heading),
            excerpt: hit.passage.map_or("", |passage| excerpt::best(hit.page.body(), &passage.spans, &ranking.terms)),
            score: (f64::from(hit.score) * 1e4).round() / 1e4,
        })
    };
    Ok(Reply {
        results: ranking.hits.iter().skip(offset).take(top_k).map(found).collect::<Result<_>>()?,
        confident: ranking.confident,
        next_offset: offset.checked_add(top_k).filter(|&next| next < ranking.hits.len()),
    })
}
