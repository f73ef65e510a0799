//! Keeps one configuration's secrets out of everything that is printed about it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use hardpan_iac::value::json;
use hardpan_iac::{Configuration, Data, Place, Resource, Shape, Sources, Value, secrets};
use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::FxHashSet;

pub const MASK: &str = "(sensitive)";
/// A shorter secret is masked where it is written, but not searched for elsewhere: it would match by chance.
const SHORTEST: usize = 4;
/// How gzip's header starts in Base64.
const BASE64_GZIP: &str = "H4sI";
const SNIPPET_CHARS: usize = 160;

#[derive(Default)]
pub struct Redactor {
    whole: Option<AhoCorasick>,
    /// Every run of `SHORTEST` bytes in a secret, for recognising the literals that it was put together from.
    runs: FxHashSet<[u8; SHORTEST]>,
    /// Lines that a secret is written on or passes through.
    lines: FxHashSet<(PathBuf, usize)>,
}

impl Redactor {
    pub fn new(configuration: &Configuration, sources: &Sources) -> Self {
        let mut found = Vec::new();
        configuration.secrets.iter().for_each(|secret| leaves(secret, &mut found));
        // An output of whole resources must be marked sensitive if any attribute is, and that makes no secret of the rest.
        let repeats_resources = |resource: &&Resource| {
            resource.kind == "output" && resource.attributes.get("value").is_some_and(|value| holds_resource(&value))
        };
        for resource in configuration.resources.iter().filter(|resource| !repeats_resources(resource)) {
            gather(&resource.kind, &resource.attributes, &mut found);
        }
        let places =
            found.iter().flat_map(|secret| [secret.origin.literal, secret.origin.site, secret.origin.argument]);
        let lines = places.filter_map(|pos| sources.locate(pos)).map(|place| (place.file.path.clone(), place.line));
        let texts = found.iter().filter_map(Value::to_text);
        let texts: FxHashSet<String> =
            texts.flat_map(|text| forms(&text)).filter(|text| text.len() >= SHORTEST).collect();
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
        Self {
            whole: (!texts.is_empty()).then(|| builder.build(&texts).ok()).flatten(),
            runs: texts.iter().flat_map(|text| text.as_bytes().array_windows().copied()).collect(),
            lines: lines.collect(),
        }
    }

    /// Whether the attribute `name` of a resource of type `kind`, at any depth, holds a secret.
    pub fn is_secret(kind: &str, name: &str, value: &Value) -> bool {
        let could_be = value.to_bool().is_none() && !value.is_null();
        could_be
            && (value.origin.sensitive
                || secrets::is_sensitive_attribute(kind, name)
                || value.as_object().is_none() && value.as_slice().is_none() && secrets::is_secret_name(name)
                || is_key_variable(name, value))
    }

    /// Any text, with known secrets and recognised credentials masked.
    pub fn text(&self, text: &str) -> String {
        masked(text, self.known_in(text).chain(secrets::credentials(text)).collect())
    }

    /// Text that holds addresses. Only their keys come from values, so only those are masked.
    pub fn address(&self, text: &str) -> String {
        match text.find('[') {
            Some(at) => masked(
                text,
                quoted(text)
                    .filter(|key| key.start > at && self.text(&text[key.clone()]) != text[key.clone()])
                    .collect(),
            ),
            None => text.to_owned(),
        }
    }

    /// Source text or a script, with whatever is or feeds a secret masked.
    pub fn code(&self, text: &str) -> String {
        let value_start = text.find(['=', ':']).map_or(0, |at| at + 1);
        let is_block_header = text.trim_end().ends_with('{') && value_start == 0;
        let is_literal = |range: &Range<usize>| {
            let value = &text[range.clone()];
            let is_reference = ["var.", "local.", "data.", "module.", "each.", "aws_", "random_", "!", "${"];
            !matches!(value, "true" | "false" | "null") && !is_reference.iter().any(|start| value.starts_with(start))
        };
        let mut ranges = secrets::credentials(text);
        ranges.extend(secrets::assigned_secrets(text).into_iter().chain(passed_secrets(text)).filter(is_literal));
        if !is_block_header {
            ranges.extend(self.known_in(text).filter(|found| found.end > value_start));
            ranges.extend(
                quoted(text).filter(|literal| literal.start >= value_start && self.feeds(&text[literal.clone()])),
            );
        }
        masked(text, ranges)
    }

    /// A value that may be a script or a document, with the secrets in it masked.
    pub fn script(&self, text: &str) -> String {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let found = |text: &str| {
            self.known_in(text)
                .chain(secrets::credentials(text))
                .chain(secrets::assigned_secrets(text))
                .chain(passed_secrets(text))
                .collect::<Vec<_>>()
        };
        let decoded = BASE64_STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        // Compressed text cannot be searched, and anyone can unpack it.
        if text.starts_with(BASE64_GZIP) || decoded.is_some_and(|decoded| !found(&decoded).is_empty()) {
            MASK.to_owned()
        } else {
            masked(text, found(text))
        }
    }

    /// A source line, safe to print. With `sensitive`, its value is masked whatever it is.
    pub fn line(&self, path: &std::path::Path, number: usize, text: &str, sensitive: bool) -> String {
        if !sensitive && (self.lines.is_empty() || !self.lines.contains(&(path.to_owned(), number))) {
            return self.code(text);
        }
        let name = text.find(|c: char| !(c.is_alphanumeric() || " \t_-\"".contains(c))).unwrap_or(text.len());
        let indent = text.len() - text.trim_start().len();
        match text[name..].chars().next() {
            Some(sign @ ('=' | ':')) => format!("{}{sign} {MASK}", self.text(&text[..name])),
            Some('{') if text[name + 1..].trim().is_empty() => text.to_owned(),
            _ => format!("{}{MASK}", &text[..indent]),
        }
    }

    pub fn snippet(&self, place: &Place, sensitive: bool) -> String {
        // A minified file is one long line, of which only the part at the finding is of use.
        const LOOKED_AT: usize = 4096;
        let line = place.file.line(place.line).unwrap_or_default();
        let from = if line.len() > SNIPPET_CHARS { line.floor_char_boundary(place.column() - 1) } else { 0 };
        let part = &line[from..line.floor_char_boundary(from + LOOKED_AT)];
        let safe = self.line(&place.file.path, place.line, without_comment(part).trim(), sensitive);
        match safe.char_indices().nth(SNIPPET_CHARS) {
            Some((end, _)) => format!("{}…", &safe[..end]),
            None => safe,
        }
    }

    fn known_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.whole.iter().flat_map(move |secrets| secrets.find_iter(text)).map(|found| found.range())
    }

    /// Whether some piece of a string literal, between its interpolations, is part of a secret.
    fn feeds(&self, literal: &str) -> bool {
        let pieces = literal.split("${").map(|piece| piece.split_once('}').map_or(piece, |(_, after)| after));
        let is_part = |piece: &str| piece.as_bytes().array_windows().all(|run| self.runs.contains(run));
        pieces.filter(|piece| piece.len() >= SHORTEST).any(is_part)
    }
}

fn holds_resource(value: &Value) -> bool {
    value.as_object().is_some_and(|object| object.owner.is_some())
        || value.items().chain(value.entries().map(|(_, inner)| inner)).any(|inner| holds_resource(&inner))
}

fn gather(kind: &str, value: &Value, found: &mut Vec<Value>) {
    value.items().for_each(|item| gather(kind, &item, found));
    documents_in(value).iter().for_each(|document| gather(kind, document, found));
    let Some(object) = value.as_object() else { return };
    // A variable, a parameter or an environment entry has its name beside its value.
    let label = || ["name", "Name", "key", "Key", "ParameterKey"].into_iter().find_map(|key| object.get(key)?.as_str());
    for (name, inner) in object.entries() {
        let inner = value.hand_down(inner);
        let is_payload = matches!(name.as_str(), "value" | "Value" | "default" | "Default" | "ParameterValue");
        if Redactor::is_secret(kind, name, &inner)
            || is_payload
                && label().is_some_and(|label| Redactor::is_secret("", label, &inner) || secrets::is_secret_name(label))
        {
            leaves(&inner, found);
        } else {
            gather(kind, &inner, found);
        }
    }
}

/// What a value holds besides its elements: JSON with name and value pairs, or the sides of an undecided condition.
fn documents_in(value: &Value) -> Vec<Value> {
    let has_pairs = |text: &str| text.contains("alue\"");
    match value.as_unknown().map(|unknown| &unknown.shape) {
        Some(Shape::Either(options)) => options.iter().map(|option| value.hand_down(option)).collect(),
        Some(Shape::Encoded(inner)) => vec![value.hand_down(inner)],
        Some(Shape::Text(parts)) if parts.iter().filter_map(Value::as_str).any(has_pairs) => {
            json::decode(value).filter(|document| !document.is_unknown()).into_iter().collect()
        }
        None if value.as_str().is_some_and(has_pairs) => json::decode(value).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// An environment variable such as `STRIPE_KEY`, unless its value is a plain word such as a column's name.
fn is_key_variable(name: &str, value: &Value) -> bool {
    let is_generated = |text: &str| text.len() >= 10 && text.contains(|c: char| c.is_ascii_digit());
    name.ends_with("_KEY") && value.as_str().is_some_and(|text| is_generated(text) && !text.starts_with("arn:"))
}

/// Where a command line, a URL, a header or a note holds a secret that no name gives away.
fn passed_secrets(text: &str) -> Vec<Range<usize>> {
    // Each has a clue, so that it is compiled only when it may match.
    const FORMS: [(&str, &str); 11] = [
        (" --", r#" --[\w-]*(?:password|passwd|pass|token|secret|api-key) +\\?["']?([^\s"'$-][^\s"']*)"#),
        ("mysql", r#"\bmysql\w*(?: [^\n]*?)? -p["']?([^\s"'$]+)"#),
        ("sshpass", r#"\bsshpass +-p *["']?([^\s"'$]+)"#),
        ("chpasswd", r#"\w:([^\s"'$]+)["']? *\| *(?:sudo +)?chpasswd"#),
        ("curl ", r#"\bcurl(?: [^\n]*?)? (?:-u|--user) +\\?["']?[^\s:]+:([^\s"'$]+)"#),
        ("assword ", r"assword (?:is|was) +(\S*\d\S*)"),
        ("@", r"://([\w.~-]{16,})(?::[^/@\s]*)?@"),
        ("sshkey=", r#"[?&]sshkey=([^&\s"$]+)"#),
        ("Signature=", r#"Signature=([^&\s"$]+)"#),
        ("Bearer ", r"\bBearer +([\w.~+/=-]{16,})"),
        ("Basic ", r"\bBasic +([\w+/=]{16,})"),
    ];
    static PATTERNS: [OnceLock<Option<Regex>>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
    let likely = FORMS.iter().zip(&PATTERNS).filter(|((clue, _), _)| text.contains(clue));
    let patterns = likely
        .flat_map(|((_, form), pattern)| pattern.get_or_init(|| RegexBuilder::new(form).unicode(false).build().ok()));
    let found = patterns.flat_map(|pattern| pattern.captures_iter(text.as_bytes()));
    found.filter_map(|found| Some(found.get(1)?.range())).collect()
}

/// A line up to its comment, where people note passwords in words that nothing can recognise.
fn without_comment(line: &str) -> &str {
    let strings: Vec<_> = quoted(line).collect();
    let starts = [" #", "\t#", " //", " /*"].into_iter().flat_map(|mark| line.match_indices(mark)).map(|(at, _)| at);
    let is_comment = |at: &usize| !line[..*at].trim().is_empty() && !strings.iter().any(|string| string.contains(at));
    &line[..starts.filter(is_comment).min().unwrap_or(line.len())]
}

fn leaves(secret: &Value, found: &mut Vec<Value>) {
    match &secret.data {
        Data::String(_) | Data::Number(_) => found.push(secret.clone()),
        Data::Unknown(unknown) => match &unknown.shape {
            Shape::Text(parts) | Shape::Either(parts) => {
                parts.iter().for_each(|part| leaves(&secret.hand_down(part), found))
            }
            Shape::Encoded(inner) => leaves(&secret.hand_down(inner), found),
            _ => {}
        },
        _ => secret.items().chain(secret.entries().map(|(_, inner)| inner)).for_each(|inner| leaves(&inner, found)),
    }
}

/// The ways in which a secret may stand in source: whole, line by line, and escaped.
fn forms(secret: &str) -> Vec<String> {
    const LONGEST: usize = 512;
    let lines = secret.lines().map(|line| line.trim()).map(|line| &line[..line.floor_char_boundary(LONGEST)]);
    lines.flat_map(|line| [line.to_owned(), line.replace('\\', "\\\\").replace('"', "\\\"")]).collect()
}

/// The insides of double-quoted strings.
fn quoted(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut quotes = text.match_indices('"').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('\\'));
    std::iter::from_fn(move || Some(quotes.next()? + 1..quotes.next().unwrap_or(text.len())))
}

fn masked(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        if range.start >= done {
            result.push_str(&text[done..text.floor_char_boundary(range.start).max(done)]);
            result.push_str(MASK);
        }
        done = done.max(text.ceil_char_boundary(range.end));
    }
    result + &text[done..]
}
