//! The report as SARIF 2.1.0, within what GitHub code scanning accepts.

use std::path::Path;

use hardpan_iac::{normalize, relative};
use hardpan_rules::Severity;
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Options;
use crate::scan::{Finding, Report};

const MOST_RESULTS: usize = 25_000;
const LONGEST_DESCRIPTION: usize = 1024;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn render(report: &Report, options: Options) -> serde_json::Result<String> {
    let mut uris = IndexMap::<String, String>::new();
    let mut location = |file: &str, line: usize| {
        let uri = uris.entry(file.to_owned()).or_insert_with(|| uri_of(&options.base.join(file), options.base));
        let region = json!({"startLine": line, "startColumn": 1, "endLine": line + 1, "endColumn": 1});
        json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})
    };
    let mut rules = IndexMap::new();
    let mut results = Vec::new();
    for finding in report.findings.iter().take(MOST_RESULTS) {
        let entry = rules.entry(&finding.about.rule);
        let index = entry.index();
        entry.or_insert_with(|| descriptor(finding));
        let identity = [&finding.about.rule, &finding.at.file, &finding.resource].map(String::as_str).join("\n");
        let mut result = json!({
            "ruleId": finding.about.rule,
            "ruleIndex": index,
            "level": level(finding.severity),
            "message": {"text": literal(&format!("{}: {}", finding.resource, finding.message))},
            "locations": [location(&finding.at.file, finding.at.line)],
            "partialFingerprints": {"primaryLocationLineHash": hex::encode(&Sha256::digest(identity)[..16])},
        });
        for (id, call) in finding.calls.iter().enumerate() {
            let mut related = location(&call.at.file, call.at.line);
            (related["id"], related["message"]) = (id.into(), json!({"text": literal(&call.module)}));
            match result["relatedLocations"].as_array_mut() {
                Some(all) => all.push(related),
                None => result["relatedLocations"] = json!([related]),
            }
        }
        results.push(result);
    }
    let mut notes = Vec::new();
    let mut note = |level: &str, text: &str, at: Vec<Value>| {
        notes.push(json!({"level": level, "message": {"text": literal(text)}, "locations": at}));
    };
    for error in &report.errors {
        note("error", &error.message, vec![location(&error.file, error.line.unwrap_or(1))]);
    }
    for gap in report.undetermined.iter().filter(|entry| entry.rule.is_none()) {
        note("warning", &format!("{}: {}", gap.resource, gap.reason), vec![location(&gap.at.file, gap.at.line)]);
    }
    if report.findings.len() > MOST_RESULTS {
        note(
            "warning",
            &format!("Only the worst {MOST_RESULTS} of {} findings are here.", report.findings.len()),
            Vec::new(),
        );
    }
    let driver = json!({"name": "hardpan", "version": env!("CARGO_PKG_VERSION"), "rules": rules.into_values().collect::<Vec<_>>()});
    let invocation = json!({"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notes});
    let mut document = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "properties": {"summary": report.summary}}],
    });
    document["runs"][0]["results"] = results.into();
    if let Some(review) = &report.review {
        super::opinion::sarif(&mut document["runs"][0], review, location);
    }
    Ok(serde_json::to_string(&document)? + "\n")
}

fn descriptor(finding: &Finding) -> Value {
    let about = &finding.about;
    let problem = about.citations[0].excerpt.replace('\n', " ");
    let cut = |text: &str| text.chars().take(LONGEST_DESCRIPTION).collect::<String>();
    let help = format!("{problem}\n\n{}", about.remedy);
    let score = ["0.1", "2.0", "5.5", "8.0", "9.5"][finding.severity as usize];
    json!({
        "id": about.rule,
        "shortDescription": {"text": cut(about.title())},
        "fullDescription": {"text": cut(&problem)},
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": level(finding.severity)},
        "properties": {"security-severity": score, "tags": ["security"], "aliases": about.aliases},
    })
}

pub(super) fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// In a message, `[text](target)` is a link.
pub(super) fn literal(text: &str) -> String {
    text.replace("](", "] (")
}

/// A file's path from its repository's root, with links resolved.
fn uri_of(path: &Path, base: &Path) -> String {
    let real = path.canonicalize().unwrap_or_else(|_| normalize(path));
    let root = real.ancestors().find(|above| above.join(".git").exists()).unwrap_or(base);
    utf8_percent_encode(&relative(&real, root), RESERVED).to_string()
}
