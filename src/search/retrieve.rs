//! The two retrievers: by words and by meaning.

use anyhow::Result;
use hardpan_index::dense::Centres;
use hardpan_index::embed::similarity;
use hardpan_index::lexical::rarity;
use hardpan_index::records::PageFields;
use indexmap::IndexMap;

use super::engine::{self, GRAPH, PAGE_INDEX, PASSAGE_INDEX, RECORDS};
use super::shelf::Shelf;
use crate::corpus::blobs;

/// How many pages BM25 hands to the fusion, and how many of the nearest vectors are looked at.
const CANDIDATES: usize = 150;
const FIELD_WEIGHTS: PageFields<f32> = PageFields { title: 3.0, keywords: 2.0, prose: 1.0, code: 0.4 };
/// A local passage has only its heading for keywords, and no questions, so its prose must count for those.
const LOCAL_WEIGHTS: PageFields<f32> = PageFields { keywords: 3.0, prose: 4.0, ..FIELD_WEIGHTS };

/// Positions on the shelf with their scores, best first.
pub type Scored = IndexMap<usize, f32>;

#[derive(Default)]
pub struct Retrieved {
    /// The best scores 1, and a page that does not match at all 0.
    pub pages: Scored,
    pub passages: Scored,
    /// The best page's score before that scaling.
    pub best: f32,
}

pub fn by_words(shelf: &Shelf, terms: &[(String, f32)], wanted: &dyn Fn(usize) -> bool) -> Result<Retrieved> {
    let weights = FIELD_WEIGHTS.into_array();
    let page_scorer = PAGE_INDEX.get()?.among(&weights, wanted)?;
    let passage_scorer = PASSAGE_INDEX.get()?.among(&[1.0], |passage| wanted(RECORDS.passages[passage].page))?;
    let first_local = RECORDS.passages.len();
    let is_wanted = |passage| wanted(shelf.page_of(first_local + passage));
    let weights = LOCAL_WEIGHTS.into_array();
    let local_scorer = shelf.local.as_ref().map(|library| library.index.among(&weights, is_wanted)).transpose()?;

    let (page_count, passage_count) = shelf.size();
    let (mut pages, mut passages) = (vec![0.0f32; page_count], vec![0.0f32; passage_count]);
    let add = |scores: &mut [f32], matches: &[(usize, f32)], factor: f32| {
        matches.iter().for_each(|&(at, strength)| scores[at] += factor * strength);
    };
    for (term, weight) in terms {
        let matches = page_scorer.matches(term)?;
        let built_in = rarity(matches.len(), page_scorer.documents);
        add(&mut pages, &matches, weight * built_in);
        add(&mut passages, &passage_scorer.matches(term)?, weight * built_in);
        if let Some(scorer) = &local_scorer {
            // A few documents cannot tell how rare a word is, and many must not make every word look rare.
            let own = scorer.matches(term)?;
            let pooled = rarity(matches.len() + own.len(), page_scorer.documents + scorer.documents);
            let rarity = if page_scorer.documents == 0 { pooled } else { pooled.min(built_in) };
            add(&mut passages[first_local..], &own, weight * rarity);
        }
    }
    // A document can be a whole book, so it scores as its best passage does.
    for (passage, &score) in passages.iter().enumerate().skip(first_local) {
        let page = &mut pages[shelf.page_of(passage)];
        *page = page.max(score);
    }
    let pages = pages.into_iter().enumerate();
    let pages = best(pages.filter(|&(_, score)| score > 0.0).collect(), CANDIDATES);
    let passages = passages.into_iter().enumerate();
    let passages = passages.filter(|&(passage, score)| score > 0.0 && pages.contains_key(&shelf.page_of(passage)));
    let passages = best(passages.collect(), usize::MAX);
    Ok(Retrieved::scaled(pages, passages, 0.0))
}

pub fn by_meaning(shelf: &Shelf, query: &str, wanted: &dyn Fn(usize) -> bool) -> Result<Retrieved> {
    let vector = engine::embed_query(query)?;
    let nearest = GRAPH.get()?.nearest(&vector, CANDIDATES, |key| wanted(RECORDS.vectors[key].page))?;
    let by_page: Vec<(usize, f32)> = nearest.iter().map(|&(key, score)| (RECORDS.vectors[key].page, score)).collect();
    let pages = Centres::view(blobs::CENTRES).similarities(&vector, &by_page);
    let mut pages: Vec<(usize, f32)> = pages.into_iter().enumerate().collect();
    let mut passages: Vec<(usize, f32)> =
        nearest.iter().filter_map(|&(key, score)| Some((RECORDS.vectors[key].passage?, score))).collect();

    // Local vectors change too often for a graph, so each is compared.
    let mut documents = Scored::new();
    for (at, passage) in (RECORDS.passages.len()..).zip(shelf.local.iter().flat_map(|library| library.passages())) {
        let page = shelf.page_of(at);
        let Some(own) = passage.vector.get().filter(|_| wanted(page)) else { continue };
        let score = similarity(&vector, own);
        passages.push((at, score));
        documents.entry(page).and_modify(|best| *best = best.max(score)).or_insert(score);
    }
    pages.extend(documents);

    let furthest = pages.iter().map(|&(_, score)| score).fold(1.0, f32::min);
    pages.retain(|&(page, _)| wanted(page));
    Ok(Retrieved::scaled(best(pages, usize::MAX), best(passages, usize::MAX), furthest))
}

impl Retrieved {
    /// Scaling makes the retrievers comparable, whatever band a model's similarities lie in.
    fn scaled(mut pages: Scored, passages: Scored, zero: f32) -> Self {
        let best = pages.first().map_or(0.0, |(_, &score)| score);
        pages.values_mut().for_each(|score| *score = (*score - zero) / (best - zero).max(f32::EPSILON));
        Self { pages, passages, best }
    }
}

fn best(mut scores: Vec<(usize, f32)>, count: usize) -> Scored {
    scores.sort_by(|left, right| right.1.total_cmp(&left.1));
    scores.into_iter().take(count).collect()
}
