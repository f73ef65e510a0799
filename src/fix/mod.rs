//! Fixing: turns the fixes that rules propose into edits, and keeps those that a re-scan bears out.

mod diff;
mod edit;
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

use crate::report::counted;
use crate::scan::{self, Failure};
use propose::Allowed;
use rounds::Fixer;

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
    let mut fixer = Fixer::new(&request.scan, None)?;
    let first = fixer.state.survey.clone();
    let id = |name: &String| {
        first
            .rules
            .find(name)
            .map(|loaded| loaded.rule.id.clone())
            .with_context(|| format!("no rule has the ID or alias `{name}`; `hardpan rules list` shows them"))
    };
    let rules = request.rules.iter().map(id).collect::<Result<Vec<_>>>()?;
    let allowed = Allowed { rules: &rules, risky: request.allow_unsafe, hidden: false };

    // The fixes that a diff can show come first, so that the diff is right without the others.
    fixer.run(allowed)?;
    let shown = fixer.state.clone();
    if fixer.holds_back {
        fixer.run(Allowed { hidden: true, ..allowed })?;
    }
    let made = fixer.state.clone();
    // Unsafe fixes are tried too, so that none is offered that would then be dropped.
    if !request.allow_unsafe {
        fixer.run(Allowed { risky: true, hidden: true, ..allowed })?;
    }

    let applied =
        made.cleared.iter().filter(|(key, _)| allowed.wants(key)).map(|(key, (finding, consequence))| Entry {
            consequence: consequence.clone(),
            reason: (!shown.cleared.contains_key(key))
                .then(|| "it is left out of the diff, which would show a secret".into()),
            ..Entry::new(first.finding(key).unwrap_or(finding))
        });
    let applied = Entry::sorted(applied);
    let (mut needs_unsafe, mut advice) = (Vec::new(), Vec::new());
    for (key, finding) in made.survey.open().filter(|(key, _)| allowed.wants(key)) {
        let entry = Entry::new(first.finding(key).filter(|_| !request.lines_after).unwrap_or(finding));
        match fixer.state.cleared.get(key) {
            Some((_, consequence)) => {
                let consequence =
                    consequence.clone().or_else(|| Some("It follows another finding's unsafe fix.".into()));
                needs_unsafe.push(Entry { consequence, ..entry });
            }
            None => {
                let (reason, remedy) = (fixer.refusals.get(key).cloned(), Some(finding.about.remedy.clone()));
                advice.push(Entry { reason, remedy, ..entry });
            }
        }
    }
    let failure = |error: &hardpan_iac::ReadError| Failure {
        file: first.workspace.name_of(&error.path),
        line: error.line,
        message: error.message.clone(),
    };
    let mut outcome = Outcome {
        applied,
        needs_unsafe: Entry::sorted(needs_unsafe.into_iter()),
        advice: Entry::sorted(advice.into_iter()),
        errors: first.errors.iter().map(failure).collect(),
        rewrites: fixer.store.rewrites(&made.texts),
        ..Outcome::default()
    };
    outcome.show(&first, &fixer.store, &shown.texts);
    let hidden = outcome.applied.iter().filter(|entry| entry.reason.is_some()).count();
    if hidden > 0 {
        let hidden = counted(hidden, "finding");
        outcome.notes.push(format!("The diff leaves out the fix of {hidden}, to keep a secret out of it. `hardpan fix --write` applies every fix."));
    }
    Ok(outcome)
}
