//! Rescores the best fused results with the user's cross-encoder.

use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};
use hardpan_index::rerank::CrossEncoder;

use super::engine::RUNTIME;
use super::rank::{Placed, Placing};
use super::shelf::Shelf;

/// Each costs one run of the model.
const CANDIDATES: usize = 10;

static ENCODER: OnceLock<Mutex<CrossEncoder>> = OnceLock::new();

pub fn load(folder: &Path) -> Result<()> {
    let encoder = CrossEncoder::load(RUNTIME.get()?, folder);
    let encoder = encoder.with_context(|| format!("cannot load the reranker in {}", folder.display()))?;
    ENCODER.get_or_init(|| Mutex::new(encoder));
    Ok(())
}

/// Pages that the query names stay first. A score belongs to its place, so scores still fall down the list.
pub fn reorder(shelf: &Shelf, ranking: &mut Placing) -> Result<()> {
    let Some(encoder) = ENCODER.get() else { return Ok(()) };
    let mut encoder = encoder.lock().unwrap_or_else(PoisonError::into_inner);
    let hits = &mut ranking.hits[ranking.named..];
    let mut scored = Vec::new();
    for hit in hits.iter().take(CANDIDATES) {
        let page = shelf.page(hit.page);
        let (heading, spans) = hit.passage.map(|passage| shelf.passage(passage)).unwrap_or_default();
        let prose: Vec<&str> = spans.iter().map(|span| &page.body()[span.clone()]).collect();
        let text = format!("{}. {heading}\n{}", page.title(), prose.join(" "));
        scored.push((encoder.score(&ranking.query, &text)?, *hit));
    }
    scored.sort_by(|left, right| right.0.total_cmp(&left.0));
    for (place, (_, hit)) in hits.iter_mut().zip(scored) {
        *place = Placed { score: place.score, ..hit };
    }
    Ok(())
}
