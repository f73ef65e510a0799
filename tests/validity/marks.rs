//! Runs `validate` on files whose lines say what they must give.
//!
//! A line that must have a finding ends in `#> RULE: WORDS`, with the rule's ID after `invalid-` and words of its
//! message. `undetermined` stands for the rule of an undetermined entry. No other line may have one.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::hardpan;

pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

pub fn report_of(folder: &TempDir) -> Value {
    let mut command = hardpan();
    command
        .current_dir(folder)
        .args(["validate", "--format", "json"]);
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!errors.contains("panicked"), "{errors}");
    serde_json::from_slice(&output.stdout).expect(&errors)
}

struct Mark {
    place: String,
    rule: String,
    words: String,
}

/// Findings of the rules for which `is_judged` is false may be there or not, unless they are marked.
pub fn check_marked(files: &[(&str, &str)], is_judged: impl Fn(&str) -> bool) {
    // The marks are taken out first, so that none can be read as part of a value.
    let mut expected = Vec::new();
    let mut texts = Vec::new();
    for (name, marked) in files {
        let mut text = String::new();
        for (number, line) in (1..).zip(marked.lines()) {
            let mut parts = line.split(" #> ");
            text += parts.next().unwrap();
            text.push('\n');
            for (rule, words) in parts.map(|mark| mark.split_once(": ").unwrap()) {
                expected.push(Mark {
                    place: format!("{name}:{number}"),
                    rule: rule.to_owned(),
                    words: words.to_owned(),
                });
            }
        }
        texts.push((*name, text));
    }

    let files: Vec<_> = texts
        .iter()
        .map(|(name, text)| (*name, text.as_str()))
        .collect();
    let report = report_of(&folder_with(&files));
    let mut errors = report["errors"].as_array().unwrap().clone();
    errors.retain(|error| !error["message"].as_str().unwrap().contains("cycle"));
    assert_eq!(json!(errors), json!([]));

    let mut unexpected = Vec::new();
    for found in entries_of(&report) {
        let is_it = |mark: &Mark| {
            mark.place == found.place
                && mark.rule == found.rule
                && found.words.contains(&mark.words)
        };
        match expected.iter().position(is_it) {
            Some(position) => drop(expected.remove(position)),
            None if is_judged(&found.rule) => unexpected.push(found),
            None => {}
        }
    }

    let lines = |marks: &[Mark]| -> String {
        marks
            .iter()
            .map(|mark| format!("\n  {} {}: {}", mark.place, mark.rule, mark.words))
            .collect()
    };
    assert!(
        expected.is_empty() && unexpected.is_empty(),
        "missed:{}\nunexpected:{}",
        lines(&expected),
        lines(&unexpected)
    );
}

fn entries_of(report: &Value) -> Vec<Mark> {
    let mut entries = Vec::new();
    for (list, text) in [("findings", "message"), ("undetermined", "reason")] {
        for entry in report[list].as_array().unwrap() {
            let Some(rule) = entry["rule"].as_str() else {
                continue;
            };
            entries.push(Mark {
                place: format!("{}:{}", entry["file"].as_str().unwrap(), entry["line"]),
                rule: if list == "findings" {
                    rule.trim_start_matches("invalid-")
                } else {
                    list
                }
                .to_owned(),
                words: entry[text].as_str().unwrap().to_owned(),
            });
        }
    }
    entries
}
