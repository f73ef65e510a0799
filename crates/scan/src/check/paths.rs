//! The checker that reports chains to administrator and to wide access to data.

use anyhow::Result;
use hardpan_access::Account;
use hardpan_access::paths::{Certainty, Map, Path, Reported};
use hardpan_model::Gap;

use super::diagnostic::{Diagnostic, NamedFault, Problem};
use super::{CheckContext, Checker, Recorder};
use crate::access::{CUT_SHORT, chain_of, techniques};

pub(super) struct PathChecker;

impl Checker for PathChecker {
    fn check<'a>(&self, context: &'a CheckContext<'a>, recorder: &mut Recorder<'a>) -> Result<()> {
        let account = Account::new(&context.links);
        if !account.may_have_paths() {
            return Ok(());
        }

        let map = Map::new(&account, techniques()?);
        let found = map.findings();
        for Reported { rule, path } in &found.all {
            let Some(rule) = context.project.rules.find(rule) else {
                continue;
            };

            // A baseline accepts this origin and this goal, and not whatever the identity is opened to later.
            let origin = path.place().origin;
            let faults = || {
                let name = format!("from {} to {}", path.from(), path.to());
                vec![NamedFault { name, origin }]
            };
            let problem = Problem::Failure {
                message: Some(message_of(path)),
                faults: &faults,
            };
            recorder.record(&Diagnostic::new(&rule, path.subject, origin, problem));
        }

        if found.is_cut_short
            && let Some(first) = context.unit.configuration.resources.first()
        {
            recorder.record_gap(&Gap {
                address: "paths".into(),
                at: first.span.start,
                reason: CUT_SHORT.to_owned(),
                advice: "Ask about one goal with `hardpan paths --to`, or split the deployment."
                    .to_owned(),
            });
        }
        Ok(())
    }
}

/// The whole chain on one line, and then what its weakest step does.
fn message_of(path: &Path) -> String {
    let weakest = path.weakest_step();
    let mut message = format!("{}. {}", chain_of(path), weakest.sentence());

    let unproved = path
        .steps
        .iter()
        .find(|step| step.basis.certainty != Certainty::Firm);
    if let Some(what) = unproved.and_then(|step| step.basis.assumes.last()) {
        message = format!("{message}. This assumes that {what}");
    }
    message
}
