//! Builds the search indexes: BM25 over pages and over passages, and the graph of vectors.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use hardpan_index::chunk::{self, Chunk, Form};
use hardpan_index::dense::Graph;
use hardpan_index::lexical::Bm25;
use hardpan_index::page;
use hardpan_index::records::{ModelRecord, PageFields, Passage, SearchRecords, VectorTarget};
use hardpan_index::terms::{identifiers, terms};
use rayon::prelude::*;

use super::corpus::Page;
use super::output::Output;
use super::vectors::Embeddings;

/// A wrong pooling, prefix or tokenizer still gives vectors, so the build proves that these find their pages.
const KNOWN_QUERIES: [(&str, &str); 4] = [
    ("an attacker edits the build script in a pull request to run commands in the pipeline", "CICD-SEC-4"),
    ("a malicious package with the same name as our internal library gets installed", "CICD-SEC-3"),
    ("secrets used by the pipeline are never rotated and get printed in build output", "CICD-SEC-6"),
    ("verify signatures so that nobody tampers with build artifacts", "CICD-SEC-9"),
];
/// How many of the nearest vectors of the page's source may come before a known query's page.
const KNOWN_QUERY_DEPTH: usize = 5;

const UNRELATED_QUERIES: [&str; 8] = [
    "how long should I bake sourdough bread",
    "who won the football match last night",
    "best places to visit in spring with children",
    "my knee hurts after running",
    "write a poem about the sea",
    "how do I tune a guitar",
    "centre a div with css",
    "explain the causes of the French revolution",
];

/// A page cut up for search.
struct Cut<'a> {
    page: &'a Page,
    parts: Vec<Part>,
}

struct Part {
    chunk: Chunk,
    /// The heading and the prose.
    text: String,
    terms: Vec<String>,
}

pub fn write_indexes(pages: &[Page], embeddings: &Embeddings, output: &mut Output) -> Result<()> {
    let cuts: Vec<Cut> = pages.par_iter().map(|page| cut(page, embeddings)).collect::<Result<_>>()?;

    let (mut passages, mut texts, mut targets) = (Vec::new(), Vec::new(), Vec::new());
    for (position, Cut { page, parts }) in cuts.iter().enumerate() {
        let title = &page.front.title;
        let questions = page.front.questions.iter().cloned();
        for text in [format!("{title}. {}", page.front.keywords.join(", "))].into_iter().chain(questions) {
            texts.push(text);
            targets.push(VectorTarget { page: position, passage: None });
        }
        for Part { chunk, text, .. } in parts {
            texts.push(format!("{title}. {text}"));
            targets.push(VectorTarget { page: position, passage: Some(passages.len()) });
            passages.push(Passage { page: position, heading: &chunk.heading, spans: chunk.spans.clone() });
        }
    }

    let vectors = embeddings.of(&texts)?;
    let (graph, (page_index, passage_index)) = rayon::join(
        || Graph::build(embeddings.model.dimensions, &vectors),
        || {
            let passages = cuts.iter().flat_map(|cut| &cut.parts).map(|part| [part.terms.clone()]);
            (Bm25::build(cuts.iter().map(page_terms)), Bm25::build(passages))
        },
    );
    let graph = graph?;
    check_known_queries(&graph, embeddings, |vector| &pages[targets[vector].page], pages)?;
    let unrelated_similarity = unrelated_similarity(&graph, embeddings)?;

    output.table("model", &ModelRecord { model: embeddings.model.clone(), unrelated_similarity })?;
    output.table("search", &SearchRecords { passages, vectors: targets })?;
    output.blob("MODEL", &embeddings.graph)?;
    output.blob("TOKENIZER", embeddings.tokenizer_json.as_bytes())?;
    output.blob("GRAPH", &graph.to_bytes()?)?;
    output.blob("PAGE_INDEX", &page_index?)?;
    output.blob("PASSAGE_INDEX", &passage_index?)
}

fn cut<'a>(page: &'a Page, embeddings: &Embeddings) -> Result<Cut<'a>> {
    let chunks = chunk::chunks(&page.body, Form::Prose, &|text| embeddings.tokenizer.count(text))?;
    let part = |chunk: Chunk| {
        let text = format!("{}\n{}", chunk.heading, chunk.prose(&page.body));
        Part { terms: terms(&text), text, chunk }
    };
    Ok(Cut { page, parts: chunks.into_iter().map(part).collect() })
}

fn page_terms(Cut { page, parts }: &Cut) -> [Vec<String>; 4] {
    let front = &page.front;
    let fields = PageFields {
        title: terms(&format!("{} {}", front.title, page.id)),
        keywords: terms(&[&front.keywords[..], &front.questions, &front.aliases].concat().join(" ")),
        prose: parts.iter().flat_map(|part| part.terms.iter().cloned()).collect(),
        code: terms(&code_names(&page.body).into_iter().collect::<Vec<_>>().join(" ")),
    };
    fields.into_array()
}

/// The names in a page's examples, and the types and attributes that its check reads, but not the check's own words.
fn code_names(body: &str) -> BTreeSet<&str> {
    let mut names: BTreeSet<&str> = page::check_labels(body).into_iter().collect();
    for fence in page::fences(body) {
        if fence.role == "check" {
            let in_path = |c: char| c.is_alphanumeric() || "_.[]*".contains(c);
            let paths = fence.code.split("self.").skip(1).filter_map(|rest| rest.split(|c| !in_path(c)).next());
            names.extend(paths.flat_map(identifiers));
        } else {
            names.extend(identifiers(fence.code));
        }
    }
    names
}

fn embed_queries<'a>(embeddings: &Embeddings, queries: impl IntoIterator<Item = &'a str>) -> Result<Vec<Vec<f32>>> {
    embeddings.of(&queries.into_iter().map(|query| embeddings.model.query(query)).collect::<Vec<_>>())
}

fn check_known_queries<'a>(
    graph: &Graph,
    embeddings: &Embeddings,
    page_of: impl Fn(usize) -> &'a Page,
    pages: &[Page],
) -> Result<()> {
    let vectors = embed_queries(embeddings, KNOWN_QUERIES.map(|(query, _)| query))?;
    for ((query, id), vector) in KNOWN_QUERIES.into_iter().zip(vectors) {
        // Only its own source competes, so that a good new page elsewhere cannot fail the build.
        let source = pages.iter().find(|page| page.id == id).map(|page| &page.source);
        let nearest = graph.nearest(&vector, KNOWN_QUERY_DEPTH, |vector| Some(&page_of(vector).source) == source)?;
        let found = nearest.iter().any(|&(vector, _)| page_of(vector).id == id);
        ensure!(found, "dense search with {} does not find the page {id} for \"{query}\"", embeddings.model.name);
    }
    Ok(())
}

/// The mean of the unrelated queries' best similarities, plus two standard deviations.
fn unrelated_similarity(graph: &Graph, embeddings: &Embeddings) -> Result<f32> {
    let mut best = Vec::new();
    for vector in embed_queries(embeddings, UNRELATED_QUERIES)? {
        best.extend(graph.nearest(&vector, 1, |_| true)?.into_iter().map(|(_, similarity)| similarity));
    }
    let mean = best.iter().sum::<f32>() / best.len() as f32;
    let variance = best.iter().map(|similarity| (similarity - mean).powi(2)).sum::<f32>() / best.len() as f32;
    Ok(mean + 2.0 * variance.sqrt())
}
