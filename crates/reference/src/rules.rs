//! Lists the rules that concern a type.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hardpan_corpus::Page;
use hardpan_rules::{Severity, groups};

use crate::sheet::{Section, Sheet};

/// Adds the rules that check the type, or that look it up as another's companion. The worst come first.
pub fn add(kind: &str, sheet: &mut Sheet) {
    let mut pages: Vec<&Page> = Vec::new();
    for label in groups::labels_of(kind).filter(|&label| label != "*") {
        pages.extend(hardpan_corpus::rules_labelled(label));
    }

    // A bucket's versioning is judged by a rule about the bucket. Many rules name a key or a role, and concern neither.
    if pages.is_empty() {
        let all = hardpan_corpus::pages().iter();
        pages.extend(all.filter(|page| page.check_words().literals.binary_search(&kind).is_ok()));
    }

    let mut sorted = BTreeMap::new();
    for page in pages {
        if let Some(Ok(severity)) = page.front().severity.map(|name| name.parse::<Severity>()) {
            sorted.insert((Reverse(severity), page.id()), page.title());
        }
    }
    for ((Reverse(severity), id), title) in sorted {
        sheet.add(Section::Rules, format!("{id} ({severity}): {title}"));
    }
}
