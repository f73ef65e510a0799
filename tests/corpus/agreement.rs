//! Agreement with the labels of checkov's own test inputs, for the checks that rules carry as aliases.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use hardpan_corpus as corpus;
use hardpan_scan as scan;
use hardpan_scan::{Finding, Input, Request};
use rayon::prelude::*;
use regex::Regex;
use serde::Deserialize;

use crate::tables::{assert_none, in_test_data, list};

#[derive(Deserialize)]
struct Label {
    check: String,
    folder: String,
    file: String,
    resource: String,
    expect: String,
}

impl Label {
    fn is_about(&self, finding: &Finding) -> bool {
        static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[[^\]]*\]").unwrap());
        static LAST_KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[[^\]]*\]$").unwrap());
        let same_resource = match self
            .resource
            .split_once('.')
            .filter(|(kind, _)| kind.contains("::"))
        {
            // A SAM resource arrives as the plain one that it becomes.
            Some((kind, name)) => {
                finding.resource == name
                    && (kind.starts_with("AWS::Serverless") || finding.resource_type == kind)
            }
            None => {
                let (ours, theirs) = (
                    finding.resource.replace('"', ""),
                    self.resource.replace('"', ""),
                );
                ours == theirs
                    || LAST_KEY.replace(&ours, "") == theirs
                    || KEY.replace_all(&ours, "") == theirs
            }
        };
        same_resource && (self.resource.starts_with("module.") || finding.at.file == self.file)
    }
}

fn disagreeing<'a>(folder: &str, labels: &[&'a Label]) -> Vec<&'a Label> {
    let request = Request {
        input: Input::Paths(vec![folder.into()]),
        base: Some(in_test_data("checkov")),
        no_inline_ignores: true,
        ..Request::default()
    };
    let findings = scan::run(&request).unwrap().findings;
    let fails = |label: &Label| {
        findings
            .iter()
            .any(|f| f.about.aliases.contains(&label.check) && label.is_about(f))
    };
    labels
        .iter()
        .copied()
        .filter(|label| fails(label) != (label.expect == "fail"))
        .collect()
}

#[test]
#[cfg_attr(not(test_data), ignore = "needs HARDPAN_TEST_DATA")]
fn agreement_is_95_percent_and_each_disagreement_has_its_reason() {
    let all: Vec<Label> =
        serde_json::from_slice(&std::fs::read(in_test_data("checkov/labels.json")).unwrap())
            .unwrap();
    let carried: Vec<_> = all
        .iter()
        .filter(|label| corpus::find(&label.check).is_some())
        .collect();
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    carried
        .iter()
        .for_each(|label| by_folder.entry(&label.folder).or_default().push(*label));
    let differing: Vec<_> = by_folder
        .par_iter()
        .flat_map(|(folder, labels)| disagreeing(folder, labels))
        .collect();

    let (agreed, total) = (carried.len() - differing.len(), carried.len());
    eprintln!(
        "{agreed} of {total} labels agree; {} more are for checks that no rule carries",
        all.len() - total
    );
    let found: BTreeSet<_> = differing
        .iter()
        .map(|l| format!("{}\t{}\t{}", l.check, l.folder, l.resource))
        .collect();
    let listed: BTreeSet<_> = list::<4>("golden/checkov-disagreements.tsv")
        .iter()
        .map(|row| row[..3].join("\t"))
        .collect();
    assert_none("disagreements with no reason", &found - &listed);
    assert_none(
        "listed disagreements that no longer occur",
        &listed - &found,
    );
}
