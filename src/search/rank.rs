//! Ranks pages: those that the query names, then the rest by a weighted sum of BM25 and dense scores.

use anyhow::{Result, ensure};
use hardpan_corpus::Page;
use hardpan_syntax::cut;
use indexmap::IndexSet;

use super::collection::Collection;
use super::engine::{self, MODEL};
use super::query::{Query, is_about_another_cloud};
use super::retrieve::{self, Retrieved, Scored};
use super::{Method, local, names, sources};

/// BM25's part of a hybrid score.
const LEXICAL_SHARE: f32 = 0.42;
/// The score of a page that the query names by its ID, an alias or a control.
pub(super) const NAMED_SCORE: f32 = 1.0;
/// The most that a page which is not named can score.
const MAX_UNNAMED_SCORE: f32 = 0.99;
/// The constant of reciprocal rank fusion, in which a list gives `1 / (RRF_K + rank)`.
const RRF_K: f32 = 60.0;
const MAX_HITS: usize = 200;
/// Only the start of a longer query is read.
const MAX_QUERY_BYTES: usize = 2000;

/// The built-in pages that match a query.
pub struct Ranking {
    /// One for each page, best first.
    pub hits: Vec<Hit>,
    pub confident: bool,
    /// The query, with its spelling mended.
    pub corrected: String,
}

pub struct Hit {
    pub page: &'static Page,
    /// From 0 to 1.
    pub score: f32,
}

/// A ranking whose pages are positions in a [`Collection`], so that it can hold local documents.
pub struct RankedPages {
    /// The query, with its spelling mended.
    pub query: String,
    pub hits: Vec<RankedPage>,
    /// How many of the first hits the query names.
    pub named: usize,
    pub confident: bool,
    /// The query's distinct BM25 terms.
    pub terms: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct RankedPage {
    pub page: usize,
    /// None if no passage matches, or the query names the page, which its opening introduces best.
    pub passage: Option<usize>,
    pub score: f32,
}

/// Ranks the built-in pages alone.
pub fn rank(query: &str, source: Option<&str>, method: Method) -> Result<Ranking> {
    let ranked = rank_collection(&Collection::default(), query, source, method)?;
    let pages = hardpan_corpus::pages();
    let hits = ranked.hits.iter().map(|hit| Hit {
        page: &pages[hit.page],
        score: hit.score,
    });

    Ok(Ranking {
        hits: hits.collect(),
        confident: ranked.confident,
        corrected: ranked.query,
    })
}

/// Ranks a collection's pages, or those of one source.
pub fn rank_collection(
    collection: &Collection,
    text: &str,
    source: Option<&str>,
    method: Method,
) -> Result<RankedPages> {
    let text = text.trim();
    ensure!(
        !text.is_empty(),
        "the query is empty; give a question, some keywords or an ID"
    );
    let text = cut::start(text, MAX_QUERY_BYTES);
    let source = match source {
        None | Some("") => None,
        Some(name) => Some(sources::named(name)?),
    };
    let query = Query::new(text, collection)?;

    let candidates = Candidates::retrieve(collection, text, &query, source, method)?;
    let mut fused = candidates.fuse();
    if source.is_none() {
        weigh_sources(&mut fused, collection, &query);
    }
    let fused = retrieve::best(fused, MAX_HITS);

    // Pages that the query names come first, whatever the retrievers made of them.
    let mut named = IndexSet::new();
    let mut hits = Vec::with_capacity(candidates.named.len() + fused.len());
    for &page in &candidates.named {
        if collection.is_from(page, source) && named.insert(page) {
            hits.push(RankedPage {
                page,
                passage: None,
                score: NAMED_SCORE,
            });
        }
    }

    // A source's weight can lift a score past 1, and it must stay below a named page's.
    let scale = MAX_UNNAMED_SCORE / fused.first().map_or(1.0, |&(_, top)| top.max(1.0));
    for (page, score) in fused {
        if !named.contains(&page) {
            hits.push(RankedPage {
                page,
                passage: candidates.best_passages[page],
                score: score * scale,
            });
        }
    }

    let confident = !named.is_empty()
        || hits
            .first()
            .is_some_and(|best| candidates.is_on_subject(best.page, text));
    Ok(RankedPages {
        query: query.corrected,
        hits,
        named: named.len(),
        confident,
        terms: query.terms.into_iter().map(|(term, _)| term).collect(),
    })
}

/// What the retrievers found for one query, before it is fused.
struct Candidates<'a> {
    collection: &'a Collection,
    method: Method,
    dense: Retrieved,
    lexical: Retrieved,
    /// The pages that the query names, from any source and with repeats.
    named: Vec<usize>,
    /// For each page of the collection.
    best_passages: Vec<Option<usize>>,
}

impl<'a> Candidates<'a> {
    /// Runs the retrievers that `method` asks for. `text` is the query as it was typed.
    fn retrieve(
        collection: &'a Collection,
        text: &str,
        query: &Query,
        source: Option<&'static str>,
        method: Method,
    ) -> Result<Self> {
        let by_meaning = || retrieve::by_meaning(collection, &query.to_embed, source);
        let by_words = || retrieve::by_words(collection, &query.terms, source);

        let (dense, lexical, named) = match method {
            Method::Dense => (by_meaning()?, Retrieved::default(), names::in_query(text)),
            Method::Bm25 => (Retrieved::default(), by_words()?, names::in_query(text)),
            Method::Hybrid => {
                // Embedding the query takes longest, so the rest is done beside it.
                let (dense, (lexical, named)) =
                    engine::join(by_meaning, || (by_words(), names::in_query(text)))?;
                (dense, lexical?, named)
            }
        };

        let best_passages = best_passages(collection, &dense.passages, &lexical.passages);
        Ok(Self {
            collection,
            method,
            dense,
            lexical,
            named,
            best_passages,
        })
    }

    /// One score for each page that either retriever found.
    fn fuse(&self) -> Scored {
        let dense_share = if self.method == Method::Dense {
            1.0
        } else {
            1.0 - LEXICAL_SHARE
        };

        let mut sums = vec![None; self.best_passages.len()];
        for &(page, score) in &self.dense.pages {
            sums[page] = Some(dense_share * score);
        }
        for &(page, score) in &self.lexical.pages {
            let sum = if self.is_scored_by_words_alone(page) {
                score
            } else {
                sums[page].unwrap_or(0.0) + LEXICAL_SHARE * score
            };
            sums[page] = Some(sum);
        }

        sums.into_iter()
            .enumerate()
            .filter_map(|(page, sum)| Some((page, sum?)))
            .collect()
    }

    /// A local document that is not embedded yet must not lose for the lack of a dense score.
    fn is_scored_by_words_alone(&self, page: usize) -> bool {
        self.method == Method::Bm25
            || self.best_passages[page]
                .is_some_and(|passage| self.collection.awaits_vector(passage))
    }

    /// Whether the best page is about what the query asks, and not just the least unrelated one.
    fn is_on_subject(&self, page: usize, text: &str) -> bool {
        let is_near =
            self.is_scored_by_words_alone(page) || self.dense.best > MODEL.unrelated_similarity;
        if !is_near {
            return false;
        }
        // Unlike the built-in pages, a team's documents may be about any cloud.
        self.collection.page(page).source() == local::SOURCE || !is_about_another_cloud(text)
    }
}

/// Favours the sources that a query which names none most likely wants.
fn weigh_sources(scores: &mut Scored, collection: &Collection, query: &Query) {
    // Terms are stems.
    let asks_for_module = query.has("modul");
    let asks_for_host = query.has("linux");

    for (page, score) in scores {
        *score *= match collection.page(*page).source() {
            // A question on guidance seldom wants these.
            "modules" if !asks_for_module => 0.85,
            "host" if !asks_for_host => 0.95,
            // Built-in pages have keywords and questions to be found by, and a team's documents have none.
            local::SOURCE => 1.2,
            _ => 1.0,
        };
    }
}

/// Each page's best passage, by reciprocal rank fusion.
fn best_passages(collection: &Collection, dense: &Scored, lexical: &Scored) -> Vec<Option<usize>> {
    let mut scores: Vec<f32> = vec![0.0; collection.passage_count()];
    for list in [dense, lexical] {
        for (rank, &(passage, _)) in (1u32..).zip(list) {
            // A passage with no vector yet can be in only one of the lists, so it counts twice there.
            let votes = if collection.awaits_vector(passage) {
                2.0
            } else {
                1.0
            };
            scores[passage] += votes / (RRF_K + rank as f32);
        }
    }

    let mut best_by_page: Vec<Option<usize>> = vec![None; collection.page_count()];
    for &(passage, _) in dense.iter().chain(lexical) {
        let best = &mut best_by_page[collection.page_of(passage)];
        if best.is_none_or(|best| scores[passage] > scores[best]) {
            *best = Some(passage);
        }
    }
    best_by_page
}
