//! Drops what a schema says about a line on which a rule's page says the same, with guidance and often a fix.

use std::collections::HashSet;

use super::Checked;

const WRONG_VALUE: &[&str] = &["invalid-value", "invalid-unconfirmed"];
const MISSING_ARGUMENT: &[&str] = &["invalid-argument-missing"];

/// Each such rule, and the findings of the schemas that it stands for.
const COVERS: [(&str, &[&str]); 10] = [
    ("invalid-bucket-encryption", WRONG_VALUE),
    ("invalid-bucket-name", &["invalid-unconfirmed"]),
    ("invalid-database-engine", WRONG_VALUE),
    ("invalid-database-name", WRONG_VALUE),
    ("invalid-dynamodb-capacity", WRONG_VALUE),
    ("invalid-instance-type", WRONG_VALUE),
    ("invalid-key-deletion-window", WRONG_VALUE),
    ("invalid-log-retention", WRONG_VALUE),
    ("invalid-policy-json", WRONG_VALUE),
    ("invalid-stack-no-template", MISSING_ARGUMENT),
];

pub(super) fn drop_from(checked: &mut Checked) {
    // What the user has accepted must not come back under the other name.
    let found = checked.findings.iter();
    let accepted = checked.suppressed.iter();
    let results = found
        .map(|finding| (&finding.about.rule, &finding.at))
        .chain(accepted.map(|entry| (&entry.rule, &entry.at)));

    let mut covered = HashSet::new();
    for (rule, at) in results {
        if let Some((_, others)) = COVERS.iter().find(|(own, _)| own == rule) {
            covered.extend(others.iter().map(|other| (*other, at.clone())));
        }
    }
    if covered.is_empty() {
        return;
    }

    checked
        .findings
        .retain(|finding| !covered.contains(&(finding.about.rule.as_str(), finding.at.clone())));
}
