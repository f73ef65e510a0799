//! Tells the findings that a plan introduces from those that the state already has.

use anyhow::Result;
use hardpan_iac::Configuration;
use hardpan_iac::plan::{Action, Plan};
use hardpan_rules::{Links, Subject, Verdict};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::{Finding, Scanner, Unit};

pub(super) struct Findings {
    pub new: Vec<Finding>,
    pub existing: Vec<Finding>,
    /// How many failures the change ends.
    pub resolved: usize,
}

pub(super) fn compare(scanner: &Scanner, plan: Plan) -> Result<Findings> {
    let is_idle = plan.changes.iter().all(|change| change.action == Action::NoOp);
    let before = (!is_idle).then(|| failures(scanner, &plan.before())).transpose()?;
    let after = scanner.check(&Unit { configuration: plan.configuration, changes: None, faults: Vec::new() })?;
    let Some(mut before) = before else {
        return Ok(Findings { new: Vec::new(), existing: after.findings, resolved: 0 });
    };
    let key = |finding: &Finding| (finding.about.rule.clone(), finding.address.clone());
    let (existing, new): (Vec<_>, _) = after.findings.into_iter().partition(|finding| before.contains(&key(finding)));
    let undetermined = after.undetermined.into_iter().filter_map(|one| Some((one.rule?, one.resource)));
    let suppressed = after.suppressed.into_iter().map(|one| (one.rule, one.resource));
    for remaining in existing.iter().map(key).chain(suppressed).chain(undetermined) {
        before.remove(&remaining);
    }
    Ok(Findings { new, existing, resolved: before.len() })
}

/// The rule and address of each failure. No finding is made of them, as none is shown.
fn failures(scanner: &Scanner, configuration: &Configuration) -> Result<FxHashSet<(String, String)>> {
    let kinds: FxHashSet<_> = configuration.resources.iter().map(|resource| &resource.kind).collect();
    let with_rules = kinds.into_par_iter().map(|kind| Ok((kind, scanner.rules.for_kind(kind)?)));
    let (rules, links) = (with_rules.collect::<Result<FxHashMap<_, _>>>()?, Links::new(configuration));
    let failures = configuration.resources.par_iter().with_min_len(16).flat_map_iter(|resource| {
        let subject = Subject::new(resource, &links);
        let failed =
            rules[&resource.kind].iter().filter(move |one| matches!(subject.check(&one.rule), Verdict::Fail { .. }));
        failed.map(|one| (one.rule.id.clone(), resource.address.to_string()))
    });
    Ok(failures.collect())
}
