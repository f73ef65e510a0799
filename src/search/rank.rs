//! Ranks pages: those that the query names, then BM25 and dense retrieval fused by reciprocal rank.

use anyhow::{Result, ensure};
use hardpan_index::terms::terms;
use indexmap::{IndexMap, IndexSet};

use super::engine::MODEL;
use super::retrieve::{self, Retrieved, Scored};
use super::shelf::Shelf;
use super::{Method, names, sources};
use crate::corpus::{self, Page};

const RRF_K: f32 = 60.0;
/// Above any fused score.
const NAMED_SCORE: f32 = 1.0;
/// Only the start of a longer query is read.
const QUERY_BYTES: usize = 2000;

pub struct Ranking {
    /// One for each page, best first.
    pub hits: Vec<Hit>,
    pub confident: bool,
}

pub struct Hit {
    pub page: &'static Page,
    pub score: f32,
}

/// A ranking by positions on a shelf.
pub struct Placing<'a> {
    pub query: &'a str,
    pub hits: Vec<Placed>,
    /// How many of the first hits the query names.
    pub named: usize,
    pub confident: bool,
    /// The query's distinct BM25 terms.
    pub terms: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Placed {
    pub page: usize,
    /// None if the page has no prose.
    pub passage: Option<usize>,
    pub score: f32,
}

/// Ranks the built-in pages alone.
pub fn rank(query: &str, source: Option<&str>, method: Method) -> Result<Ranking> {
    let Placing { hits, confident, .. } = on_shelf(&Shelf::default(), query, source, method)?;
    let hits = hits.iter().map(|hit| Hit { page: &corpus::pages()[hit.page], score: hit.score }).collect();
    Ok(Ranking { hits, confident })
}

pub fn on_shelf<'a>(shelf: &Shelf, query: &'a str, source: Option<&str>, method: Method) -> Result<Placing<'a>> {
    let query = query.trim();
    ensure!(!query.is_empty(), "the query is empty; give a question, some keywords or an ID");
    let query = &query[..query.floor_char_boundary(QUERY_BYTES)];
    let source = source.filter(|name| !name.is_empty()).map(sources::named).transpose()?;
    let wanted = |page: usize| source.is_none_or(|source| shelf.page(page).source() == source);
    let terms: Vec<String> = terms(query).into_iter().collect::<IndexSet<_>>().into_iter().collect();

    let skip = || Ok(Retrieved::default());
    let lexical = if method == Method::Dense { skip() } else { retrieve::by_words(shelf, &terms, &wanted) }?;
    let dense = if method == Method::Bm25 { skip() } else { retrieve::by_meaning(shelf, query, &wanted) }?;

    let mut best_passages = IndexMap::new();
    for (passage, _) in fuse([&dense.passages, &lexical.passages], |passage| shelf.awaits_vector(passage)) {
        best_passages.entry(shelf.page_of(passage)).or_insert(passage);
    }
    let awaits_vector = |page| best_passages.get(&page).is_some_and(|&passage| shelf.awaits_vector(passage));

    let named = names::in_query(query).into_iter().filter(|&page| wanted(page));
    let mut scores: Scored = named.map(|page| (page, NAMED_SCORE)).collect();
    let named = scores.len();
    for (page, score) in fuse([&dense.pages, &lexical.pages], |page| method == Method::Hybrid && awaits_vector(page)) {
        scores.entry(page).or_insert(score);
    }
    let is_near = dense.pages.first().is_some_and(|(_, &similarity)| similarity > MODEL.unrelated_similarity);
    let by_words_alone = scores.first().is_some_and(|(&page, _)| method == Method::Bm25 || awaits_vector(page));

    let hit = |(place, (page, score))| {
        // A page that was asked for by name is best introduced by its opening.
        let best = best_passages.get(&page).copied().filter(|_| place >= named);
        Placed { page, passage: best.or_else(|| shelf.opening(page)), score }
    };
    let hits = scores.into_iter().enumerate().map(hit).collect();
    Ok(Placing { query, hits, named, confident: named > 0 || is_near || by_words_alone, terms })
}

/// Reciprocal rank fusion, best first. An item that only the second list can know counts twice there.
fn fuse([first, second]: [&Scored; 2], only_in_second: impl Fn(usize) -> bool) -> Scored {
    let shares = |list: &'_ Scored| {
        (1u32..).zip(list.keys().copied()).map(|(rank, item)| (item, 1.0 / (RRF_K + rank as f32))).collect::<Vec<_>>()
    };
    let mut scores: Scored = shares(first).into_iter().filter(|&(item, _)| !only_in_second(item)).collect();
    for (item, share) in shares(second) {
        *scores.entry(item).or_default() += if only_in_second(item) { 2.0 * share } else { share };
    }
    scores.sort_by(|_, left, _, right| right.total_cmp(left));
    scores
}
