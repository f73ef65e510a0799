//! Fixing: turns the fixes that rules propose into edits, and keeps those that a re-scan bears out.

mod diff;
mod edit;
mod groups;
mod outcome;
mod propose;
pub mod prove;
mod rounds;
mod secrecy;
mod store;
mod survey;
mod verify;

use anyhow::{Context, Result};

pub use outcome::{Diff, Entry, Outcome};
pub use store::{Encoding, Rewrite, write};

use crate::scan::{self, Failure};
use propose::Allowed;
use rounds::Fixer;
use store::Store;
use survey::Survey;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub scan: scan::Request,
    /// Also makes the fixes that can cause replacement, data loss, lost access or new cost.
    pub allow_unsafe: bool,
    /// Only these rules, by ID or alias. Empty is all.
    pub rules: Vec<String>,
    /// Gives the findings that remain the lines that they have after the edits, for a caller that writes them.
    pub lines_after: bool,
}

/// Works out the fixes and changes no file. Input that cannot be read is in the outcome's `errors`.
pub fn run(request: &Request) -> Result<Outcome> {
    let whole = Survey::take(&request.scan, None)?;
    let id = |name: &String| {
        let unknown = || format!("no rule has the ID or alias `{name}`; `hardpan rules list` shows them");
        Ok(whole.rules.find(name).with_context(unknown)?.rule.id.clone())
    };
    let rules = request.rules.iter().map(id).collect::<Result<Vec<_>>>()?;
    let allowed = Allowed { rules: &rules, risky: request.allow_unsafe, hidden: false };

    let (mut outcome, mut hunks) = (Outcome::default(), outcome::Hunks::new());
    for group in groups::independent(&whole, &Store::new(&whole, &request.scan), &request.scan) {
        let findings = group.iter().flat_map(|root| &whole.parts[root.as_path()].open);
        let findings: Vec<_> = findings.filter(|(key, _)| allowed.wants(key)).map(|(_, finding)| finding).collect();
        if findings.iter().any(|finding| finding.about.fixable) {
            let scan = scan::Request { only: Some(group), ..request.scan.clone() };
            hunks.extend(fix_group(&scan, allowed, request.lines_after, &mut outcome)?);
        } else {
            outcome.advice.extend(findings.into_iter().map(|finding| Entry::advice(finding, None)));
        }
    }
    [&mut outcome.applied, &mut outcome.needs_unsafe, &mut outcome.advice].into_iter().for_each(Entry::sort);
    let failure = |error: &hardpan_iac::ReadError| Failure {
        file: whole.workspace.name_of(&error.path),
        line: error.line,
        message: error.message.clone(),
    };
    outcome.errors = whole.errors.iter().map(failure).collect();
    outcome.show(&whole.workspace, hunks);
    Ok(outcome)
}

/// Adds one group's entries and rewrites to `outcome`.
fn fix_group(
    scan: &scan::Request,
    allowed: Allowed,
    lines_after: bool,
    outcome: &mut Outcome,
) -> Result<outcome::Hunks> {
    let mut fixer = Fixer::new(scan, None)?;
    let first = fixer.state.survey.clone();
    // The fixes that a diff can show come first, so that the diff is right without the others.
    fixer.run(allowed)?;
    let shown = fixer.state.clone();
    if fixer.holds_back {
        fixer.run(Allowed { hidden: true, ..allowed })?;
    }
    let made = fixer.state.clone();
    // Unsafe fixes are tried too, so that none is offered that would then be dropped.
    if !allowed.risky {
        fixer.run(Allowed { risky: true, hidden: true, ..allowed })?;
    }

    for (key, (finding, consequence)) in made.cleared.iter().filter(|(key, _)| allowed.wants(key)) {
        let is_hidden = !shown.cleared.contains_key(key);
        let reason = is_hidden.then(|| "it is left out of the diff, which would show a secret".to_owned());
        let entry = Entry::new(first.finding(key).unwrap_or(finding));
        outcome.applied.push(Entry { consequence: consequence.clone(), reason, ..entry });
    }
    for (key, finding) in made.survey.open().filter(|(key, _)| allowed.wants(key)) {
        let finding = first.finding(key).filter(|_| !lines_after).unwrap_or(finding);
        match fixer.state.cleared.get(key) {
            Some((_, consequence)) => {
                let consequence = consequence.clone().or_else(|| Some(rounds::BY_ANOTHER.to_owned()));
                outcome.needs_unsafe.push(Entry { consequence, ..Entry::new(finding) });
            }
            None => outcome.advice.push(Entry::advice(finding, fixer.refusals.get(key).cloned())),
        }
    }
    outcome.rewrites.extend(fixer.store.rewrites(&made.texts));
    Ok(outcome::hunks(&first, &fixer.store, &shown.texts))
}
