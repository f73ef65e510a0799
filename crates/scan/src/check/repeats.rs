//! Leaves one finding where a schema and a rule both report a fault of validity.

use std::collections::HashSet;

use hardpan_model::invalid::rules;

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
    drop_consequences(checked);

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

/// To a rule, a misspelt argument is one that is not set. What it then says would fail on apply is the same fault.
fn drop_consequences(checked: &mut Checked) {
    let mut misspelt = HashSet::new();
    for finding in &checked.findings {
        if finding.about.rule == rules::ARGUMENT && finding.correction.is_some() {
            misspelt.insert(finding.block);
        }
    }

    let findings = &mut checked.findings;
    findings.retain(|finding| !finding.is_of_apply() || !misspelt.contains(&finding.block));
}
