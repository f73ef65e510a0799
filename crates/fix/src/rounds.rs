//! Applies fixes a round at a time, checking each, until none is left.
//!
//! A fix is *rejected*, and gives way to its rule's next one, in two ways. It is *overreaching* if `select` sees
//! beforehand that it could change too much, and *dropped* if it was made on trial and the re-scan showed a fault.
//! A *refusal* is the reason that the user reads, for these and for a fix that cannot be written at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use hardpan_model::Deployment;
use hardpan_scan::Finding;
use rustc_hash::FxHashMap;

use crate::check::Extent;
use crate::codebase::{Codebase, Rescan};
use crate::edit::{Refusal, Splice};
use crate::propose::{self, Attempt, Policy, RejectedFixes};
use crate::snapshot::{FindingId, Snapshot};
use crate::source_files::Texts;
use crate::verify::{Fault, Trial, Weight};
use crate::{cross_check, partition};

/// Each round clears a finding of a block, so this is far more than any real block needs.
const MAX_ROUNDS: usize = 400;

/// The consequence of clearing a finding that had no attempt of its own.
pub const CLEARED_BY_ANOTHER: &str = "The unsafe fix of another finding clears it.";

/// The code after some fixes.
#[derive(Clone, Default)]
pub struct State {
    pub texts: Texts,
    pub snapshot: Snapshot,
    pub cleared: BTreeMap<FindingId, Cleared>,
    /// The fixes that were made on trial and taken back.
    pub dropped: RejectedFixes,
}

/// A finding that has gone.
#[derive(Clone)]
pub struct Cleared {
    pub finding: Arc<Finding>,
    /// What its fix can cause.
    pub consequence: Option<String>,
}

/// How closely the rounds are checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// A round checks only the resources that it edits. The whole check and the cross-check come once, at the end.
    Quick,
    /// Quick rounds met a fault that they cannot pin on an attempt for certain, so their work is to be thrown away.
    Abandoned,
    /// Every trial gets the whole check and the cross-check.
    Thorough,
}

/// Fixes one group of deployments.
pub struct Fixer<'a> {
    codebase: &'a Codebase<'a>,
    pub state: State,
    /// Why the findings that have a fix are still there.
    pub refusals: FxHashMap<FindingId, Refusal>,
    /// Whether a fix is left that a diff cannot show.
    pub has_hidden_fix: bool,
    mode: Mode,
}

impl<'a> Fixer<'a> {
    /// The snapshot must hold every deployment that shares a file with one of its own.
    pub fn new(codebase: &'a Codebase<'a>, snapshot: Snapshot) -> Self {
        Self {
            codebase,
            state: State {
                snapshot,
                ..State::default()
            },
            refusals: FxHashMap::default(),
            has_hidden_fix: false,
            mode: Mode::Quick,
        }
    }

    /// Makes every fix that the policy allows and the checks bear out.
    pub fn run(&mut self, policy: Policy) -> Result<()> {
        let start = self.state.clone();

        // Nearly always quick rounds are enough.
        self.mode = Mode::Quick;
        self.run_rounds(policy)?;
        if self.mode == Mode::Quick && !policy.is_preview && !self.passes_cross_check(&start.texts)
        {
            self.mode = Mode::Abandoned;
        }

        // The quick rounds cannot be trusted, so all is done again from the start.
        if self.mode == Mode::Abandoned {
            self.state = start;
            self.mode = Mode::Thorough;
            self.run_rounds(policy)?;
        }
        Ok(())
    }

    fn run_rounds(&mut self, policy: Policy) -> Result<()> {
        let mut rejected = RejectedFixes::default();
        let mut should_retry_rejected = false;

        for _ in 0..MAX_ROUNDS {
            if self.mode == Mode::Abandoned {
                return Ok(());
            }

            rejected.extend(self.state.dropped.clone());
            let round = propose::round(self.codebase, &self.state.snapshot, policy, &rejected);

            // Not every round looks at corrections, so the reasons against those are kept.
            self.refusals.retain(|id, _| id.flaw.is_some());
            self.refusals.extend(round.refusals);
            self.has_hidden_fix = round.has_hidden_fix;

            let selection = round.selection;
            if !selection.attempts.is_empty() || !selection.overreaching.is_empty() {
                rejected.extend(selection.overreaching);

                let mut progress = RoundProgress::new(self.state.texts.clone());
                self.try_attempts(&mut progress, selection.attempts.iter().collect())?;

                // An accepted fix may have removed what stood in the way of a rejected one.
                let has_rejects = !self.state.dropped.is_empty() || !rejected.is_empty();
                should_retry_rejected |= has_rejects && !progress.accepted.is_empty();
                continue;
            }

            // Nothing is left to try, which is all that a preview needs to know.
            if policy.is_preview {
                return Ok(());
            }

            // What was rejected may work now that other fixes are in, and a second run must find nothing to do.
            if should_retry_rejected {
                should_retry_rejected = false;
                rejected.clear();
                self.state.dropped.clear();
                continue;
            }

            // A whole check may bring findings that can be fixed in turn, so another round follows it.
            if !self.state.snapshot.is_partial() {
                return Ok(());
            }
            self.confirm()?;
        }

        // The rounds have run out, and what they made must still be confirmed.
        if !policy.is_preview && self.mode != Mode::Abandoned {
            self.confirm()?;
        }
        Ok(())
    }

    /// Whether hcl-rs still accepts each file that has changed since `earlier`.
    fn passes_cross_check(&self, earlier: &Texts) -> bool {
        self.state.texts.iter().all(|(path, text)| {
            earlier.get(path) == Some(text)
                || cross_check::check(self.codebase.files.original(path), text).is_ok()
        })
    }

    /// The deployments whose last check was a partial one.
    fn partly_checked(&self) -> BTreeSet<Deployment> {
        let deployments = self.state.snapshot.deployments.iter();
        deployments
            .filter(|(_, scanned)| scanned.results.is_partial)
            .map(|(deployment, _)| deployment.clone())
            .collect()
    }

    /// Checks whole what was checked in part, and abandons the quick rounds if they missed anything.
    fn confirm(&mut self) -> Result<()> {
        let deployments = self.partly_checked();
        if deployments.is_empty() {
            return Ok(());
        }

        let rescan = self
            .codebase
            .rescan(&deployments, &[&self.state.texts], Extent::Whole)?;
        let has_new_finding = rescan.snapshot.open_findings().any(|(id, finding)| {
            !self.state.snapshot.expects(id) && Weight::of(id, finding.severity) != Weight::None
        });
        if has_new_finding || rescan.new_error.is_some() {
            self.mode = Mode::Abandoned;
        }

        let mut cleared = self.state.cleared.values();
        let is_any_unsafe = cleared.any(|cleared| cleared.consequence.is_some());
        self.state.advance(rescan.snapshot, &[], is_any_unsafe);
        Ok(())
    }

    /// Tries `attempts` on top of those accepted in this round, and narrows down only where something goes wrong.
    fn try_attempts<'r>(
        &mut self,
        progress: &mut RoundProgress<'r>,
        attempts: Vec<&'r Attempt>,
    ) -> Result<()> {
        if attempts.is_empty() || self.mode == Mode::Abandoned {
            return Ok(());
        }

        let mut texts = progress.texts_with(&attempts, self.codebase);
        let mut rescan = self.rescan(&attempts, &texts)?;

        // One scan serves them all, but attempts that share no deployment stand or fall apart.
        let groups = partition::by_shared_keys(attempts, |attempt| self.reached_by(&[attempt]));
        let is_only_group = groups.len() == 1;
        for group in groups {
            let after = rescan.snapshot.split_off(&self.reached_by(&group));
            let faults = match &rescan.new_error {
                None => self.faults(&group, &after, &texts),
                Some(error) if is_only_group => {
                    let reason = format!("the edited file could not be read: {error}");
                    vec![Fault::unattributed(reason)]
                }
                // The error may be another group's, so this one is scanned alone.
                Some(_) => {
                    self.try_attempts(progress, group)?;
                    continue;
                }
            };

            if !faults.is_empty() {
                // Narrowing down scans again, so this scan's memory is freed first.
                drop(after);
                self.narrow_down(progress, &group, faults)?;
                continue;
            }

            for splice in group.iter().flat_map(|attempt| &attempt.edit.splices) {
                progress.accept(splice);
                if let Some((path, text)) = texts.remove_entry(&splice.path) {
                    self.state.texts.insert(path, text);
                }
            }
            let is_any_unsafe = group.iter().any(|attempt| attempt.consequence.is_some());
            self.state.advance(after, &group, is_any_unsafe);
        }
        Ok(())
    }

    /// Scans the deployments that the attempts reach, with `texts` for the files that they edit.
    fn rescan(&self, attempts: &[&Attempt], texts: &Texts) -> Result<Rescan> {
        let edited = attempts
            .iter()
            .flat_map(|attempt| &attempt.targets)
            .map(|target| (&target.id.deployment, target.id.address.as_str()))
            .collect();
        let extent = if self.checks_whole(attempts) {
            Extent::Whole
        } else {
            Extent::Partial {
                earlier: &self.state.snapshot,
                edited: &edited,
            }
        };

        let layers = [texts, &self.state.texts];
        self.codebase
            .rescan(&self.reached_by(attempts), &layers, extent)
    }

    /// Only a whole check runs the validators, so corrections always get one.
    fn checks_whole(&self, attempts: &[&Attempt]) -> bool {
        self.mode == Mode::Thorough || attempts.iter().any(|attempt| attempt.is_correction)
    }

    /// What is wrong with the code after these attempts. Empty if they can be accepted.
    ///
    /// In quick rounds, a fault among the findings also abandons those rounds.
    fn faults(&mut self, attempts: &[&Attempt], after: &Snapshot, texts: &Texts) -> Vec<Fault> {
        if self.mode == Mode::Thorough {
            let paths: BTreeSet<_> = edited_files(attempts).collect();
            for path in paths {
                let original = self.codebase.files.original(path);
                if let Err(reason) = cross_check::check(original, &texts[path]) {
                    return vec![Fault::unattributed(reason)];
                }
            }
        }

        let trial = Trial::new(&self.state.snapshot, after, attempts);
        let value_faults = trial.value_faults();
        if !value_faults.is_empty() {
            return value_faults;
        }

        // A partial check may be wrong about a finding: it cannot tell, for one, whether a new one is suppressed.
        let finding_faults = trial.finding_faults();
        if !self.checks_whole(attempts) && !finding_faults.is_empty() {
            self.mode = Mode::Abandoned;
        }
        finding_faults
    }

    /// Drops the attempts if each is blamed for a fault. Otherwise tries the suspects and the others apart.
    fn narrow_down<'r>(
        &mut self,
        progress: &mut RoundProgress<'r>,
        attempts: &[&'r Attempt],
        faults: Vec<Fault>,
    ) -> Result<()> {
        // Only indirect edits must leave all else as it was, so a direct one among them may be what looks wrong.
        let (indirect, direct): (Vec<_>, Vec<_>) = attempts
            .iter()
            .partition(|attempt| attempt.edit.is_indirect);
        if !indirect.is_empty() && !direct.is_empty() {
            self.try_attempts(progress, direct)?;
            return self.try_attempts(progress, indirect);
        }

        // The first reason against each attempt, by its index. An attempt that is alone is to blame for everything.
        let mut blamed = FxHashMap::default();
        for fault in faults {
            let culprit = if attempts.len() == 1 {
                Some(0)
            } else {
                fault.culprit
            };
            if let Some(index) = culprit {
                blamed.entry(index).or_insert(fault.reason);
            }
        }

        if blamed.len() == attempts.len() {
            for (index, reason) in blamed {
                attempts[index].reject(&reason, &mut self.state.dropped);
            }
            return Ok(());
        }

        // With no clue to the culprit, the attempts are halved.
        let mut suspects = Vec::new();
        let mut others = Vec::new();
        for (index, attempt) in attempts.iter().enumerate() {
            let is_suspect = if blamed.is_empty() {
                index >= attempts.len() / 2
            } else {
                blamed.contains_key(&index)
            };
            if is_suspect {
                suspects.push(*attempt);
            } else {
                others.push(*attempt);
            }
        }
        self.try_attempts(progress, others)?;
        self.try_attempts(progress, suspects)
    }

    /// The deployments that read a file which these attempts edit.
    fn reached_by(&self, attempts: &[&Attempt]) -> BTreeSet<Deployment> {
        let dependencies = &self.codebase.dependencies;
        dependencies.deployments_reading(edited_files(attempts))
    }
}

fn edited_files<'a>(attempts: &'a [&'a Attempt]) -> impl Iterator<Item = &'a Path> {
    attempts.iter().flat_map(|attempt| attempt.edit.files())
}

impl State {
    /// Takes in a scan of some deployments after `attempts`, and notes the findings that have gone from them.
    ///
    /// `is_any_unsafe` says whether an unsafe fix may be what cleared a finding that had no attempt of its own.
    fn advance(&mut self, after: Snapshot, attempts: &[&Attempt], is_any_unsafe: bool) {
        let mut attempt_by_target = FxHashMap::default();
        for attempt in attempts {
            for target in &attempt.targets {
                attempt_by_target.insert(&target.id, attempt);
            }
        }

        // A finding may come back.
        for (id, _) in after.open_findings() {
            self.cleared.remove(id);
        }

        // One edit may clear the findings of several rules, also on a neighbour.
        for deployment in after.deployments.keys() {
            let Some(before) = self.snapshot.deployments.get(deployment) else {
                continue;
            };
            for (id, finding) in &before.results.open {
                if !after.has_cleared(id, &self.snapshot) {
                    continue;
                }

                let consequence = match attempt_by_target.get(&id.resource) {
                    Some(attempt) => attempt.consequence.clone(),
                    None if is_any_unsafe => Some(CLEARED_BY_ANOTHER.to_owned()),
                    None => None,
                };
                let cleared = Cleared {
                    finding: Arc::clone(finding),
                    consequence,
                };
                self.cleared.insert(id.clone(), cleared);
            }
        }

        self.snapshot.deployments.extend(after.deployments);
    }
}

/// What a round has accepted so far. All its splices have offsets into the texts as they were at its start.
struct RoundProgress<'r> {
    start: Texts,
    accepted: FxHashMap<&'r Path, Vec<&'r Splice>>,
}

impl<'r> RoundProgress<'r> {
    fn new(start: Texts) -> Self {
        Self {
            start,
            accepted: FxHashMap::default(),
        }
    }

    fn accept(&mut self, splice: &'r Splice) {
        self.accepted.entry(&splice.path).or_default().push(splice);
    }

    /// The files that `attempts` edit, with what the round has accepted in them too.
    fn texts_with(&self, attempts: &[&'r Attempt], codebase: &Codebase) -> Texts {
        let mut splices_by_file = BTreeMap::<&Path, Vec<&Splice>>::new();
        for splice in attempts.iter().flat_map(|attempt| &attempt.edit.splices) {
            let path = splice.path.as_path();
            splices_by_file
                .entry(path)
                .or_insert_with(|| self.accepted.get(path).cloned().unwrap_or_default())
                .push(splice);
        }

        let mut texts = Texts::new();
        for (path, mut splices) in splices_by_file {
            let text = match self.start.get(path) {
                Some(edited) => edited,
                None => &codebase.files.original(path).text,
            };
            splices.sort_by_key(|splice| (splice.start, splice.end));
            texts.insert(path.to_owned(), Splice::apply(splices, text, 0..text.len()));
        }
        texts
    }
}
