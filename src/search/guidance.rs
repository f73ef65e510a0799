//! One page, by ID, alias or control number.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use hardpan_reference::question::{self, Lead};
use hardpan_syntax::cut;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::collection::Page;
use super::{Method, local, names, rank, reference};

const MAX_SUGGESTIONS: usize = 3;
/// How much of an unknown name an error repeats.
const MAX_QUOTED_BYTES: usize = 100;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Page ID, alias (CKV_AWS_20) or control (RDS.2, CIS 2.2.3)
    pub id: String,
    /// A reply's next_offset
    pub offset: Option<usize>,
}

/// How much one reply may hold.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Bytes of text, as written in JSON.
    pub text: usize,
    /// How many other pages that list the control are named.
    pub others: usize,
}

impl Limits {
    pub const NONE: Self = Self {
        text: usize::MAX,
        others: usize::MAX,
    };
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reply {
    pub id: String,
    pub title: String,
    pub source: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<String>,
    pub aliases: Vec<String>,
    pub controls: BTreeMap<String, Vec<String>>,
    /// The page's body, from the offset on.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    /// The IDs of other pages that list the control.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<&'static str>,
    /// How many of those are not named here. A search for the control gives them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_others: Option<usize>,
}

/// The built-in page that the request names, or else the local document.
pub fn get(request: &Request, limits: Limits) -> Result<Reply> {
    let pages = hardpan_corpus::pages();
    if let Some((&best, others)) = names::resolve(&request.id).split_first() {
        let mut reply = reply_for(Page::BuiltIn(&pages[best]), request, limits)?;

        let (listed, unlisted) = others.split_at(others.len().min(limits.others));
        reply.others = listed.iter().map(|&other| pages[other].id()).collect();
        if !unlisted.is_empty() {
            reply.more_others = Some(unlisted.len());
        }
        return Ok(reply);
    }

    if let Some(document) = local::find(&request.id)? {
        return reply_for(Page::Local(&document), request, limits);
    }
    match question::lead_to(&request.id) {
        Some(lead) => Ok(pointer_to(lead)),
        None => bail!(unknown_name_message(&request.id)),
    }
}

/// A search result from the reference is no page, so this gives its start and says where the rest is.
fn pointer_to(lead: Lead) -> Reply {
    let Lead { id, excerpt, .. } = &lead;
    Reply {
        text: format!(
            "{excerpt}\n…\n\nFor all of it, call get_reference(name=\"{id}\") or run `hardpan reference {id}`.\n"
        ),
        id: lead.id,
        title: lead.title,
        source: reference::SOURCE,
        severity: None,
        aliases: Vec::new(),
        controls: BTreeMap::new(),
        next_offset: None,
        others: Vec::new(),
        more_others: None,
    }
}

/// One page's text from the request's offset on, with no other pages named.
fn reply_for(page: Page, request: &Request, limits: Limits) -> Result<Reply> {
    let body = page.body();
    let offset = request.offset.unwrap_or(0);
    ensure!(
        body.is_char_boundary(offset),
        "offset {offset} is not a place in this page; use a reply's next_offset"
    );
    let text = cut::json_lines(&body[offset..], limits.text);
    let end = offset + text.len();

    let front = page.front_matter();
    Ok(Reply {
        id: page.id().to_owned(),
        title: front.title,
        source: page.source(),
        severity: front.severity,
        aliases: front.aliases,
        controls: front.controls,
        text: text.to_owned(),
        next_offset: (end < body.len()).then_some(end),
        others: Vec::new(),
        more_others: None,
    })
}

fn unknown_name_message(name: &str) -> String {
    let name = cut::start(name, MAX_QUOTED_BYTES);
    let nearest = suggestions(name);
    let advice = if nearest.is_empty() {
        "search for the subject instead".to_owned()
    } else {
        format!("the nearest are {}", nearest.join(", "))
    };
    format!("no page has the ID, alias or control {name:?}; {advice}")
}

/// The IDs of pages that an unknown name may have meant.
fn suggestions(name: &str) -> Vec<&'static str> {
    // The neighbours of an unknown number have nothing to do with it, so only words get suggestions.
    if name.trim_end().ends_with(char::is_numeric) {
        return Vec::new();
    }
    let Ok(ranking) = rank(name, None, Method::Bm25) else {
        return Vec::new();
    };
    ranking
        .hits
        .iter()
        .take(MAX_SUGGESTIONS)
        .map(|hit| hit.page.id())
        .collect()
}
