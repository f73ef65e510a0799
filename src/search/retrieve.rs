//! The two retrievers: by words and by meaning.

use anyhow::Result;
use hardpan_index::embed::similarity;
use hardpan_index::records::PageFields;
use indexmap::IndexMap;

use super::engine::{self, GRAPH, PAGE_INDEX, PASSAGE_INDEX, RECORDS};
use super::shelf::Shelf;

/// How many pages, passages or vectors each retriever hands to the fusion.
const CANDIDATES: usize = 150;
const FIELD_WEIGHTS: PageFields<f32> = PageFields { title: 1.0, keywords: 1.0, prose: 1.0, code: 0.4 };
/// The share of its best passage's score that a page gains, which rewards words that stand together.
const PASSAGE_WEIGHT: f32 = 0.3;

/// Positions on the shelf with their scores, best first.
pub type Scored = IndexMap<usize, f32>;

#[derive(Default)]
pub struct Retrieved {
    pub pages: Scored,
    pub passages: Scored,
}

pub fn by_words(shelf: &Shelf, terms: &[String], wanted: &dyn Fn(usize) -> bool) -> Result<Retrieved> {
    let mut pages = PAGE_INDEX.get()?.scores(terms, &FIELD_WEIGHTS.into_array())?;
    let mut passages = PASSAGE_INDEX.get()?.scores(terms, &[1.0])?;
    if let Some(library) = &shelf.local {
        pages.resize(pages.len() + library.documents.len(), 0.0);
        // A document can be a whole book, so it scores as its best passage does.
        let weights = PageFields { prose: FIELD_WEIGHTS.prose + PASSAGE_WEIGHT, ..FIELD_WEIGHTS };
        passages.extend(library.index.scores_beside(PAGE_INDEX.get()?, terms, &weights.into_array())?);
    }
    let mut gains = vec![0.0f32; pages.len()];
    for (passage, &score) in passages.iter().enumerate().filter(|(_, score)| **score > 0.0) {
        let share = if passage < RECORDS.passages.len() { PASSAGE_WEIGHT } else { 1.0 };
        let gain = &mut gains[shelf.page_of(passage)];
        *gain = gain.max(share * score);
    }
    let pages = pages.into_iter().zip(gains).map(|(score, gain)| score + gain).enumerate();
    let pages = best(pages.filter(|&(page, score)| score > 0.0 && wanted(page)).collect(), CANDIDATES);
    let passages = passages.into_iter().enumerate();
    let passages = passages.filter(|&(passage, score)| score > 0.0 && pages.contains_key(&shelf.page_of(passage)));
    Ok(Retrieved { passages: best(passages.collect(), usize::MAX), pages })
}

pub fn by_meaning(shelf: &Shelf, query: &str, wanted: &dyn Fn(usize) -> bool) -> Result<Retrieved> {
    let vector = engine::embed_query(query)?;
    let nearest = GRAPH.get()?.nearest(&vector, CANDIDATES, |key| wanted(RECORDS.vectors[key].page))?;
    let target = |&(key, score): &(usize, f32)| (RECORDS.vectors[key].page, RECORDS.vectors[key].passage, score);
    let mut found: Vec<(usize, Option<usize>, f32)> = nearest.iter().map(target).collect();

    // Local vectors change too often for a graph, so each is compared.
    let local = (RECORDS.passages.len()..).zip(shelf.local.iter().flat_map(|library| library.passages()));
    let local = local.filter(|&(passage, _)| wanted(shelf.page_of(passage)));
    let local = local.filter_map(|(at, passage)| Some((at, similarity(&vector, passage.vector.get()?))));
    let local = best(local.collect(), CANDIDATES);
    found.extend(local.into_iter().map(|(passage, score)| (shelf.page_of(passage), Some(passage), score)));
    found.sort_by(|left, right| right.2.total_cmp(&left.2));

    let mut retrieved = Retrieved::default();
    for (page, passage, score) in found {
        retrieved.pages.entry(page).or_insert(score);
        retrieved.passages.extend(passage.map(|passage| (passage, score)));
    }
    Ok(retrieved)
}

fn best(mut scores: Vec<(usize, f32)>, count: usize) -> Scored {
    scores.sort_by(|left, right| right.1.total_cmp(&left.1));
    scores.into_iter().take(count).collect()
}
