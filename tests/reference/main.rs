//! `hardpan reference` and `hardpan providers`, and the tools that share their requests.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod examples;
mod imports;
mod lookups;
mod search;
mod upgrade;

use serde_json::Value;

/// The line of a section that describes a name.
fn line_of<'a>(reply: &'a Value, section: &str, name: &str) -> &'a str {
    let lines = reply[section].as_array().into_iter().flatten();
    let mut lines = lines.filter_map(Value::as_str);
    let line = lines.find(|line| line.starts_with(&format!("{name} (")));
    line.unwrap_or_else(|| panic!("no {name} in {section} of {reply:#}"))
}

fn has_note(reply: &Value, words: &str) -> bool {
    reply["notes"].to_string().contains(words)
}
