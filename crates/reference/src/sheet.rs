//! All that there is to say about one name, and how it is filtered and cut into pages.

use anyhow::{Result, ensure};
use hardpan_syntax::cut;
use indexmap::IndexMap;

use crate::Reply;

/// No line is longer, so that each page holds several.
const MAX_LINE_BYTES: usize = 3_000;
/// How much of a list a line shows, before it says how many more there are.
const MAX_LIST_BYTES: usize = 400;
const MAX_LINES_WITH_REPEATS: usize = 200;
/// What a line takes in indented JSON besides its text, and what a section takes besides its lines.
const LINE_FRAME_BYTES: usize = 6;
const SECTION_FRAME_BYTES: usize = 30;

/// The sections of a reply, in the order in which they fill pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Field,
    Required,
    Values,
    Attributes,
    Optional,
    Rules,
    Nested,
    Resources,
    ConditionKeys,
    Actions,
    Statements,
}

impl Section {
    pub fn key(self) -> &'static str {
        match self {
            Self::Required => "required",
            Self::Field => "field",
            Self::Values => "values",
            Self::Attributes => "attributes",
            Self::Optional => "optional",
            Self::Rules => "rules",
            Self::Nested => "nested",
            Self::Resources => "resources",
            Self::ConditionKeys => "condition_keys",
            Self::Actions => "actions",
            Self::Statements => "statements",
        }
    }

    /// Whether a word of a filter asks for the whole section.
    fn is_named_by(self, word: &str) -> bool {
        let holds_arguments = matches!(self, Self::Required | Self::Optional | Self::Nested);
        match word {
            "arguments" | "properties" | "inputs" => holds_arguments,
            "outputs" | "exports" | "getatt" => self == Self::Attributes,
            _ => word == squeezed(self.key()),
        }
    }
}

/// Words, any of which keeps a line.
#[derive(Debug, Default)]
pub struct Filter {
    pub words: Vec<String>,
}

impl Filter {
    pub fn new(text: &str) -> Self {
        let words = text.split([' ', ',', '|']).filter(|word| !word.is_empty());
        Self {
            words: words.map(str::to_owned).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own.eq_ignore_ascii_case(word))
    }

    pub fn keeps(&self, section: Section, line: &str) -> bool {
        if self.is_empty() {
            return true;
        }
        let line = squeezed(line);
        self.words.iter().any(|word| {
            let word = squeezed(word.trim_matches('*'));
            section.is_named_by(&word) || line.contains(&word)
        })
    }
}

/// In lower case and without underscores, so that `kms_key` finds `KmsKeyId`.
pub fn squeezed(text: &str) -> String {
    text.replace('_', "").to_ascii_lowercase()
}

#[derive(Debug)]
pub struct Sheet<'a> {
    /// What the first page has besides its lines.
    pub head: Reply,
    pub filter: &'a Filter,
    lines: Vec<(Section, String)>,
    /// How many lines there would be with no filter.
    offered: usize,
}

impl<'a> Sheet<'a> {
    pub fn new(name: String, kind: &'static str, filter: &'a Filter) -> Self {
        Self {
            head: Reply {
                name,
                kind,
                ..Reply::default()
            },
            filter,
            lines: Vec::new(),
            offered: 0,
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = cut::with_mark(&note.into(), MAX_LIST_BYTES * 2, "…");
        self.head.notes.push(note);
    }

    pub fn fact(&mut self, key: &'static str, text: &str) {
        let text = cut::with_mark(text, MAX_LIST_BYTES, "…");
        self.head.facts.insert(key, text);
    }

    /// Adds a line if the filter keeps it.
    pub fn add(&mut self, section: Section, line: String) {
        self.offered += 1;
        if self.filter.keeps(section, &line) {
            self.add_unfiltered(section, &line);
        }
    }

    pub fn add_unfiltered(&mut self, section: Section, line: &str) {
        let line = cut::with_mark(line, MAX_LINE_BYTES, "…");
        self.lines.push((section, line));
    }

    /// Adds every allowed value that the filter keeps, several to a line.
    pub fn add_values(&mut self, mut values: Vec<String>) {
        values.retain(|value| self.filter.keeps(Section::Values, value));
        for line in joined_in_lines(&values, MAX_LIST_BYTES) {
            self.add_unfiltered(Section::Values, &line);
        }
    }

    /// Whether a body that was listed at another path should be listed again. In some types, equal bodies repeat
    /// thousands of times.
    pub fn has_room_for_repeats(&self) -> bool {
        self.offered < MAX_LINES_WITH_REPEATS
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The page that starts at line `offset`, as at most `bytes` of JSON.
    pub fn page(mut self, offset: usize, bytes: usize) -> Result<Reply> {
        ensure!(
            offset == 0 || offset < self.lines.len(),
            "offset {offset} is past the end of {}, which has {} lines; use a reply's next_offset",
            self.head.name,
            self.lines.len()
        );
        let mut reply = self.head;
        if offset > 0 {
            reply.notes.clear();
            reply.facts.clear();
        }
        self.lines.sort_by_key(|(section, _)| *section);

        // The room for `next_offset` is that of a section.
        let mut used = serde_json::to_string_pretty(&reply)?.len() + SECTION_FRAME_BYTES;
        let mut sections: IndexMap<_, Vec<_>> = IndexMap::new();
        for (position, (section, line)) in self.lines.into_iter().enumerate().skip(offset) {
            used += serde_json::to_string(&line)?.len() + LINE_FRAME_BYTES;
            if !sections.contains_key(section.key()) {
                used += SECTION_FRAME_BYTES;
            }

            // The first line is always taken, so that paging moves on.
            if used > bytes && position > offset {
                reply.next_offset = Some(position);
                break;
            }
            sections.entry(section.key()).or_default().push(line);
        }
        reply.sections = sections;
        Ok(reply)
    }
}

/// Joins items with commas, into lines of about `bytes`.
pub fn joined_in_lines(items: &[String], bytes: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() < bytes => {
                line.push_str(", ");
                line.push_str(item);
            }
            _ => lines.push(item.clone()),
        }
    }
    lines
}

/// Joins as many items as suit one line, and counts the rest.
pub fn listed(items: &[impl AsRef<str>]) -> String {
    let mut text = String::new();
    for (position, item) in items.iter().enumerate() {
        if text.len() > MAX_LIST_BYTES {
            return format!("{text} and {} more", items.len() - position);
        }
        if position > 0 {
            text.push_str(", ");
        }
        text.push_str(item.as_ref());
    }
    text
}

/// A field's line: `name (kind): fact; fact`.
pub fn field_line(path: &str, kind: &str, facts: &[String]) -> String {
    if facts.is_empty() {
        return format!("{path} ({kind})");
    }
    format!("{path} ({kind}): {}", facts.join("; "))
}

/// A value as a line shows it. Text has no quotes, since JSON would escape each.
pub fn plain(value: &serde_json::Value) -> String {
    match value.as_str() {
        Some(text) if !text.is_empty() => text.to_owned(),
        _ => value.to_string(),
    }
}

/// The dotted path of a field inside `parent`, which is empty for a type's own body.
pub fn path_in(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        return name.to_owned();
    }
    format!("{parent}.{name}")
}

pub fn parent_of(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(parent, _)| parent)
}
