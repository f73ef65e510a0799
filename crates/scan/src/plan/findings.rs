//! Tells the findings that a plan introduces from those that the state already has.

use anyhow::Result;
use hardpan_readers::Configuration;
use hardpan_readers::plan::{Action, Plan};
use rustc_hash::FxHashSet;

use crate::access::{Chain, opened_paths};
use crate::read::SharedInputs;
use crate::{Finding, Scanner, Unit};

#[derive(Default)]
pub(super) struct Findings {
    pub new: Vec<Finding>,
    pub existing: Vec<Finding>,
    /// The paths that the change opens.
    pub paths: Vec<Chain>,
    /// How many findings the change ends.
    pub resolved: usize,
}

/// What makes a finding the same before and after a change.
#[derive(PartialEq, Eq, Hash)]
struct FindingKey {
    rule: String,
    address: String,
}

impl FindingKey {
    fn new(rule: &str, address: &str) -> Self {
        Self {
            rule: rule.to_owned(),
            address: address.to_owned(),
        }
    }

    fn of(finding: &Finding) -> Self {
        Self::new(&finding.about.rule, &finding.address)
    }
}

pub(super) fn compare(scanner: &Scanner, plan: Plan, shared: SharedInputs) -> Result<Findings> {
    let mut findings = Findings::default();

    let mut changes = plan.changes.iter();
    if changes.all(|change| change.action == Action::NoOp) {
        findings.existing = scanner
            .check(&unit_of(plan.configuration, shared))?
            .findings;
        return Ok(findings);
    }

    // A comment may accept the state as it is and not as it will be, so both sides get the whole check.
    let before = unit_of(plan.before(), shared);
    let after = unit_of(plan.configuration, shared);
    findings.paths = opened_paths(scanner, &before, &after)?;
    let (before, after) = (scanner.check(&before)?, scanner.check(&after)?);

    let mut earlier: FxHashSet<_> = before.findings.iter().map(FindingKey::of).collect();
    for finding in after.findings {
        if earlier.contains(&FindingKey::of(&finding)) {
            findings.existing.push(finding);
        } else {
            findings.new.push(finding);
        }
    }

    // A finding is resolved only if nothing of it is left: not even a suppressed or an undetermined entry.
    for finding in &findings.existing {
        earlier.remove(&FindingKey::of(finding));
    }
    for entry in &after.suppressed {
        earlier.remove(&FindingKey::new(&entry.rule, &entry.resource));
    }
    for entry in &after.undetermined {
        if let Some(rule) = &entry.rule {
            earlier.remove(&FindingKey::new(rule, &entry.resource));
        }
    }
    findings.resolved = earlier.len();

    Ok(findings)
}

fn unit_of(configuration: Configuration, shared: SharedInputs) -> Unit {
    Unit {
        configuration,
        changes: None,
        shared,
    }
}
