//! Tells whether a search asks for the reference, and gives the result that leads there.

use hardpan_schemas::managed_policies::ManagedPolicy;
use hardpan_schemas::providers::Library;
use hardpan_syntax::cut;

use crate::name::{self, Subject};
use crate::sheet::{Filter, Section};
use crate::{PAGE_BYTES, describe};

const MAX_EXCERPT_BYTES: usize = 600;
/// A longer query is a pasted error or file, and no question about one name.
const MAX_WORDS: usize = 40;

/// Words that ask for the reference, with the section that answers them.
const CUES: [(&str, Option<Section>); 7] = [
    (
        "attribute attributes export exports exported outputs getatt returns",
        Some(Section::Attributes),
    ),
    ("condition conditions", Some(Section::ConditionKeys)),
    ("optional", Some(Section::Optional)),
    (
        "argument arguments args property properties parameters fields inputs options",
        None,
    ),
    (
        "schema reference syntax docs documentation import importing",
        None,
    ),
    ("values replacement replaces forcenew deprecated", None),
    ("grant grants permissions level arns", None),
];
/// Words that a question about security has as often.
const WEAK_CUES: &str = "required requires require default defaults example support supports accept accepts \
    allow allows valid value range replace arn resource resources";

/// A search result that leads to the reference.
#[derive(Debug)]
pub struct Lead {
    /// A name that [`crate::run`] takes.
    pub id: String,
    pub title: String,
    pub heading: String,
    pub excerpt: String,
    /// The query asks for this. Otherwise it only may, and the best page belongs before it.
    pub is_asked_for: bool,
}

/// `None` unless the query names something that the built-in reference has, and has a word that asks about it.
/// `is_wanted` stands in for that word.
pub fn lead(query: &str, is_wanted: bool) -> Option<Lead> {
    let is_edge = |c: char| !c.is_ascii_alphanumeric();
    let words = query.split([' ', '\t', '\n', ',', '=', '(']);
    let words = words.map(|word| word.trim_end_matches("'s").trim_matches(is_edge));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.len() > MAX_WORDS {
        return None;
    }

    let has_any = |cues: &str| {
        let mut cues = cues.split(' ');
        cues.any(|cue| words.iter().any(|word| word.eq_ignore_ascii_case(cue)))
    };
    let cue = CUES.iter().find(|(cues, _)| has_any(cues));
    let is_asked_for = is_wanted || cue.is_some();
    if !is_asked_for && words.len() > 1 && !has_any(WEAK_CUES) {
        return None;
    }

    let is_data_source = has_any("datasource") || (has_any("data") && has_any("source"));
    let subject = words
        .iter()
        .find_map(|word| subject_of(word, is_data_source))?;

    lead_of(
        &subject,
        cue.and_then(|(_, section)| *section),
        is_asked_for,
    )
}

/// The lead to a name, if the built-in reference has it.
pub fn lead_to(name: &str) -> Option<Lead> {
    lead_of(&name::find(name, &Library::default())?, None, true)
}

/// Its excerpt starts with `section`, if the subject has one.
fn lead_of(subject: &Subject, section: Option<Section>, is_asked_for: bool) -> Option<Lead> {
    let filter = Filter::new(section.map_or("", Section::key));
    let mut reply = describe(subject, &filter).page(0, PAGE_BYTES).ok()?;
    if reply.sections.is_empty() {
        reply = describe(subject, &Filter::default())
            .page(0, PAGE_BYTES)
            .ok()?;
    }
    if section.is_none() && reply.sections.len() > 1 {
        reply.sections.shift_remove(Section::Attributes.key());
    }

    let mut lines = Vec::new();
    reply.facts.shift_remove("see_also");
    for (key, text) in &reply.facts {
        lines.push(format!("{key}: {text}"));
    }
    for (key, entries) in &reply.sections {
        lines.push(format!("{key}:"));
        lines.extend_from_slice(entries);
    }
    Some(Lead {
        title: format!(
            "Reference of this {}; get_reference has all of it",
            reply.kind
        ),
        heading: section.map_or("", Section::key).to_owned(),
        excerpt: cut::json_lines(&lines.join("\n"), MAX_EXCERPT_BYTES)
            .trim_end()
            .to_owned(),
        id: reply.name,
        is_asked_for,
    })
}

fn subject_of(word: &str, is_data_source: bool) -> Option<Subject> {
    // A plain word names no type, and looking each up in any letter case would slow every search.
    let is_marked = word.contains(['_', ':']) || word.starts_with("provider.");
    if !is_marked
        && ManagedPolicy::named(word).is_none_or(|_| !word[1..].contains(char::is_uppercase))
    {
        return None;
    }

    let library = Library::default();
    if is_data_source && let Some(subject) = name::find(&format!("data.{word}"), &library) {
        return Some(subject);
    }
    name::find(word, &library)
}
