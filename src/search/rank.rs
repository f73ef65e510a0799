//! Ranks pages: those that the query names, then BM25 and dense retrieval fused by reciprocal rank.

use anyhow::{Result, ensure};
use hardpan_index::records::{PageFields, Passage};
use hardpan_index::terms::terms;
use indexmap::{IndexMap, IndexSet};

use super::engine::{self, GRAPH, MODEL, PAGE_INDEX, PASSAGE_INDEX, RECORDS};
use super::{Method, names, sources};
use crate::corpus::{self, Page};

const RRF_K: f32 = 60.0;
/// How many pages, passages or vectors each retriever hands to the fusion.
const CANDIDATES: usize = 150;
const FIELD_WEIGHTS: PageFields<f32> = PageFields { title: 1.0, keywords: 1.0, prose: 1.0, code: 0.4 };
/// The share of its best passage's score that a page gains, which rewards words that stand together.
const PASSAGE_WEIGHT: f32 = 0.3;
/// Above any fused score.
const NAMED_SCORE: f32 = 1.0;
/// Only the start of a longer query is read.
const QUERY_BYTES: usize = 2000;

pub struct Ranking {
    /// One for each page, best first.
    pub hits: Vec<Hit>,
    pub confident: bool,
    /// The query's distinct BM25 terms.
    pub terms: Vec<String>,
}

pub struct Hit {
    pub page: &'static Page,
    /// None if the page has no prose.
    pub passage: Option<&'static Passage<'static>>,
    pub score: f32,
}

/// One retriever's pages and passages, by position, best first.
#[derive(Default)]
struct Retrieved {
    pages: Vec<usize>,
    passages: Vec<usize>,
    confident: bool,
}

pub fn rank(query: &str, source: Option<&str>, method: Method) -> Result<Ranking> {
    let query = query.trim();
    ensure!(!query.is_empty(), "the query is empty; give a question, some keywords or an ID");
    let query = &query[..query.floor_char_boundary(QUERY_BYTES)];
    let source = source.filter(|name| !name.is_empty()).map(sources::named).transpose()?;
    let pages = corpus::pages();
    let wanted = |page: usize| source.is_none_or(|source| pages[page].source() == source);
    let terms: Vec<String> = terms(query).into_iter().collect::<IndexSet<_>>().into_iter().collect();

    let lexical = if method == Method::Dense { Retrieved::default() } else { by_words(&terms, &wanted)? };
    let dense = if method == Method::Bm25 { Retrieved::default() } else { by_meaning(query, &wanted)? };

    let named = names::in_query(query).into_iter().filter(|&page| wanted(page));
    let mut scores: IndexMap<usize, f32> = named.map(|page| (page, NAMED_SCORE)).collect();
    let confident = !scores.is_empty() || if method == Method::Bm25 { lexical.confident } else { dense.confident };
    for (page, score) in fuse([&dense.pages, &lexical.pages]) {
        scores.entry(page).or_insert(score);
    }

    let passages = &RECORDS.passages;
    let mut best_passages = IndexMap::new();
    for (passage, _) in fuse([&dense.passages, &lexical.passages]) {
        best_passages.entry(passages[passage].page).or_insert(&passages[passage]);
    }
    let first_passage = |page| passages.get(passages.partition_point(|p| p.page < page)).filter(|p| p.page == page);
    let hit = |(page, score)| {
        // A page that was asked for by name is best introduced by its opening.
        let best = best_passages.get(&page).copied().filter(|_| score < NAMED_SCORE);
        Hit { page: &pages[page], passage: best.or_else(|| first_passage(page)), score }
    };
    Ok(Ranking { hits: scores.into_iter().map(hit).collect(), confident, terms })
}

fn by_words(terms: &[String], wanted: &dyn Fn(usize) -> bool) -> Result<Retrieved> {
    let mut page_scores = PAGE_INDEX.get()?.scores(terms, &FIELD_WEIGHTS.into_array())?;
    let passage_scores = PASSAGE_INDEX.get()?.scores(terms, &[1.0])?;
    let passages = best(&passage_scores, |passage| wanted(RECORDS.passages[passage].page));
    let mut rewarded = IndexSet::new();
    for &passage in &passages {
        let page = RECORDS.passages[passage].page;
        if rewarded.insert(page) {
            page_scores[page] += PASSAGE_WEIGHT * passage_scores[passage];
        }
    }
    let pages = best(&page_scores, wanted);
    Ok(Retrieved { confident: !pages.is_empty(), pages, passages })
}

/// The positions of the highest scores above zero.
fn best(scores: &[f32], wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..scores.len()).filter(|&at| scores[at] > 0.0 && wanted(at)).collect();
    positions.sort_by(|&left, &right| scores[right].total_cmp(&scores[left]));
    positions.truncate(CANDIDATES);
    positions
}

fn by_meaning(query: &str, wanted: &dyn Fn(usize) -> bool) -> Result<Retrieved> {
    let vector = engine::embed_query(query)?;
    let nearest = GRAPH.get()?.nearest(&vector, CANDIDATES, |key| wanted(RECORDS.vectors[key].page))?;
    let targets = || nearest.iter().map(|&(key, _)| RECORDS.vectors[key]);
    Ok(Retrieved {
        pages: targets().map(|target| target.page).collect::<IndexSet<_>>().into_iter().collect(),
        passages: targets().filter_map(|target| target.passage).collect(),
        confident: nearest.first().is_some_and(|&(_, similarity)| similarity > MODEL.unrelated_similarity),
    })
}

/// Reciprocal rank fusion, best first. A tie goes to the first list.
fn fuse(lists: [&[usize]; 2]) -> IndexMap<usize, f32> {
    let mut scores = IndexMap::<usize, f32>::new();
    for list in lists {
        for (rank, &item) in (1u16..).zip(list) {
            *scores.entry(item).or_default() += 1.0 / (RRF_K + f32::from(rank));
        }
    }
    scores.sort_by(|_, left, _, right| right.total_cmp(left));
    scores
}

#[cfg(test)]
mod tests {
    #[test]
    fn agreement_beats_one_first_place() {
        let fused = super::fuse([&[1, 2], &[3, 2]]);
        assert_eq!(fused.into_iter().collect::<Vec<_>>(), [(2, 2.0 / 62.0), (1, 1.0 / 61.0), (3, 1.0 / 61.0)]);
    }
}
