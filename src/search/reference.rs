//! Puts the reference among the results of a query that asks about a type, an action or a policy.

use hardpan_reference::question::{self, Lead};

use super::Found;
use super::rank::{NAMED_SCORE, RankedPage};

pub const SOURCE: &str = "reference";

/// A result, before its excerpt is made.
pub enum Entry<'a> {
    Page(&'a RankedPage),
    Reference(Lead, f32),
}

/// The ranked pages, with the reference first if the query asks for it, and second if it only may.
pub fn among<'a>(pages: &'a [RankedPage], lead: Option<Lead>) -> Vec<Entry<'a>> {
    let mut entries: Vec<_> = pages.iter().map(Entry::Page).collect();
    let Some(lead) = lead else {
        return entries;
    };

    // A page that the query names by its ID stays first.
    match pages.first() {
        Some(best) if !lead.is_asked_for || best.score >= NAMED_SCORE => {
            entries.insert(1, Entry::Reference(lead, best.score));
        }
        _ => entries.insert(0, Entry::Reference(lead, NAMED_SCORE)),
    }
    entries
}

/// What the reference has for a query, unless that searches another source.
pub fn lead(query: &str, source: Option<&str>) -> Option<Lead> {
    match source {
        None | Some("") => question::lead(query, false),
        Some(SOURCE) => question::lead(query, true),
        Some(_) => None,
    }
}

pub fn found(lead: Lead, score: f32) -> Found {
    Found {
        id: lead.id,
        aliases: Vec::new(),
        source: SOURCE,
        title: lead.title,
        heading: lead.heading,
        excerpt: lead.excerpt,
        score: super::rounded(score),
        file: None,
    }
}
