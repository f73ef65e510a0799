//! Counts repeats of a diagnostic, within fixed bounds, and masks the secrets in what is kept.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use hardpan_iac::secrets;
use indexmap::IndexMap;
use regex::Regex;
use rustc_hash::FxBuildHasher;

use super::{Diagnostic, Place, Report, Severity, Sighting, Summary};
use crate::scan::redact::{MASK, Redactor};

/// For each severity, so that a flood of warnings cannot crowd out an error.
const MOST_GROUPS: usize = 1000;
const MOST_PLACES: usize = 5;
const LONGEST_SUMMARY: usize = 600;
const LONGEST_DETAIL: usize = 800;
const LONGEST_NAME: usize = 200;

/// What differs between two occurrences of one fault: request identifiers, times and instance keys.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x) (?i: request\ ?id | host\ ?id | failure\ message ) :\ ?[^\ ,]+ | [0-9a-f]{8}(?: -[0-9a-f]{4} ){3}-[0-9a-f]{12}
        | [0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ][0-9:.]+ | \[ (?: [0-9]+ | "[^"]*" ) \]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Secrets as a failed provisioner's command line or a signed URL holds them. The last group that matches is the secret.
static PASSED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        --[a-z-]*(?: password | passwd | passphrase | token | secret | secret-string | secret-key | access-key | api-key )
            [\ =] ( "[^"]*" | '[^']*' | [^\s'"-][^\s'"]* )
        | (?: mysql | mariadb | sshpass | docker\ login ) [^;|&\n]*? \ -p\ ? ( "[^"]*" | '[^']*' | [^\s'"-][^\s'"]* )
        | \ (?: -u | --user ) [\ =] ["']? [^\s:'"]+ : ( [^\s'"]+ )
        | (?i: authorization ) "?: \ * "? (?i: bearer | basic | token ) \ + ( [^\s'"]+ )
        | [?&] (?i: sshkey | sig | [a-z-]*signature ) = ( [^\s&'"]+ )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Default)]
pub(super) struct Groups {
    /// Errors, then warnings, by a hash of what identifies each.
    kept: [IndexMap<u64, Diagnostic>; 2],
    counts: [u64; 2],
}

impl Groups {
    pub fn add(&mut self, Sighting { severity, summary, detail, place }: Sighting) {
        self.counts[severity as usize] += 1;
        let (summary, detail) = (one_line(&summary), unwrapped(&detail));
        // A provider names the object in brackets, as in `creating Bucket (logs): …`, and the address names it too.
        let named = summary.split_once(" (").zip(summary.split_once("): ")).filter(|_| place.address.is_some());
        let general = named.map_or_else(|| summary.clone(), |((doing, _), (_, why))| format!("{doing}: {why}"));
        // Equal words about two modules are two faults, with different advice.
        let module = place.block.as_deref().filter(|_| summary == "Unsupported argument");
        let key =
            FxBuildHasher.hash_one((INCIDENTAL.replace_all(&general, ""), INCIDENTAL.replace_all(&detail, ""), module));
        let kept = &mut self.kept[severity as usize];
        if kept.len() >= MOST_GROUPS && !kept.contains_key(&key) {
            return;
        }
        let group = kept.entry(key).or_insert_with(|| Diagnostic {
            severity,
            summary: cut(masked(&summary), LONGEST_SUMMARY),
            detail: cut(masked(&detail), LONGEST_DETAIL),
            count: 0,
            places: Vec::new(),
            elsewhere: 0,
            advice: None,
        });
        group.count += 1;
        let place = safe(place);
        if place != Place::default() && !group.places.contains(&place) {
            if group.places.len() < MOST_PLACES { group.places.push(place) } else { group.elsewhere += 1 }
        }
    }

    pub fn report(self, limit: usize) -> Report {
        let diagnostics: Vec<_> = self.kept.into_iter().flat_map(IndexMap::into_values).take(limit).collect();
        let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| self.counts[severity as usize]);
        let omitted = errors + warnings - diagnostics.iter().map(|diagnostic| diagnostic.count).sum::<u64>();
        Report { diagnostics, summary: Summary { lines: 0, errors, warnings, omitted } }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Each paragraph and list item on one line, so that the terminal's width makes no difference.
fn unwrapped(text: &str) -> String {
    let text = text.replace("\n  - ", "\n\n- ");
    text.split("\n\n").map(one_line).filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Takes out the middle: a provider gives the cause last, and a provisioner its command's output.
fn cut(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        text.replace_range(text.floor_char_boundary(bytes / 2)..text.ceil_char_boundary(text.len() - bytes / 2), "…");
    }
    text
}

fn masked(text: &str) -> String {
    let mut text = without_passed_secrets(Redactor::default().text(text));
    for range in secrets::assigned_secrets(&text).into_iter().rev() {
        // In `retrieving credentials: operation error`, the colon is prose.
        let is_word = text[range.clone()].trim_end_matches([':', '.']).bytes().all(|byte| byte.is_ascii_alphabetic());
        if !(is_word && text[..range.start].ends_with(": ")) {
            text.replace_range(range, MASK);
        }
    }
    text
}

fn without_passed_secrets(mut text: String) -> String {
    let found = PASSED.captures_iter(&text).filter_map(|groups| Some(groups.iter().flatten().last()?.range()));
    found.collect::<Vec<_>>().into_iter().rev().for_each(|range| text.replace_range(range, MASK));
    text
}

fn safe(Place { unit, file, line, block, address, code }: Place) -> Place {
    let redactor = Redactor::default();
    let name = |text: Option<String>| text.map(|text| cut(redactor.text(&text), LONGEST_NAME));
    // In `variable "password" { default = … }`, only the block says that the line is secret.
    let label = block.as_deref().and_then(|block| block.rsplit('"').nth(1));
    let is_secret = label.is_some_and(secrets::is_secret_name);
    let code =
        code.map(|code| cut(without_passed_secrets(redactor.line("".as_ref(), 0, &code, is_secret)), LONGEST_NAME));
    Place { unit: name(unit), file: name(file), line, block: name(block), address: name(address), code }
}
