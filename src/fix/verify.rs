//! Compares the scans before and after some edits, and says what went wrong and whose fault it is.

use std::collections::BTreeMap;
use std::path::Path;

use hardpan_iac::{Provenance, Resource, Span, Value, terraform};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Patch, Refusal};
use super::propose::Attempt;
use super::survey::{Id, Key, Part, Survey};
use crate::scan::Finding;

/// What went wrong, and the position of the attempt that most likely did it.
pub type Fault = (Option<usize>, Refusal);

/// Blocks that only hand values on.
const CARRIERS: [&str; 5] = ["variable", "local", "output", "Parameter", "Output"];

pub fn faults(before: &Survey, after: &Survey, attempts: &[&Attempt]) -> Vec<Fault> {
    let mut owners = FxHashMap::<&Id, (usize, &Patch)>::default();
    for (at, attempt) in attempts.iter().enumerate() {
        for (id, patch) in &attempt.targets {
            if !patch.0.is_empty() || !owners.contains_key(id) {
                owners.insert(id, (at, patch));
            }
        }
    }
    let trial = Trial { before, after, attempts, owners };
    let unreadable = trial.new_errors();
    if !unreadable.is_empty() {
        return unreadable;
    }
    let indirect = attempts.iter().any(|attempt| attempt.edit.is_indirect);
    [if indirect { trial.stray_changes() } else { Vec::new() }, trial.uncleared(), trial.new_findings()].concat()
}

/// A resource's address without its keys, which may be secret.
pub fn declared_name(resource: &Resource) -> String {
    let pieces = resource.address.split('"').step_by(2);
    pieces.collect::<Vec<_>>().join("…")
}

/// A stand-in's unknowns say nothing of what they come from, and differ from one scan to the next.
fn comparable(resource: &Resource) -> Value {
    match resource.calls.last().map(|call| call.provenance) {
        Some(Provenance::Catalog) => Value::object(resource.attributes.entries().filter(|(_, v)| v.is_wholly_known())),
        _ => resource.attributes.clone(),
    }
}

struct Trial<'a> {
    before: &'a Survey,
    after: &'a Survey,
    attempts: &'a [&'a Attempt],
    owners: FxHashMap<&'a Id, (usize, &'a Patch)>,
}

impl Trial<'_> {
    fn new_errors(&self) -> Vec<Fault> {
        let mut balance = BTreeMap::<_, isize>::new();
        for (survey, step) in [(self.before, -1), (self.after, 1)] {
            survey.errors.iter().for_each(|error| *balance.entry((&error.path, &error.message)).or_default() += step);
        }
        let new = balance.into_iter().filter(|(_, count)| *count > 0);
        new.map(|((_, message), _)| (None, format!("the edited file could not be read: {message}"))).collect()
    }

    fn uncleared(&self) -> Vec<Fault> {
        let fault = |attempt: &Attempt| {
            let stays = |key| self.before.finding(key).is_some_and(|finding| !self.after.has_cleared(key, finding));
            let shows =
                |(id, patch): &(Id, Patch)| self.after.resource(id).is_some_and(|r| patch.holds_in(&r.attributes));
            if attempt.edit.is_lowered && !attempt.targets.iter().all(shows) {
                return Some("its SAM type has no property for what the fix sets");
            }
            attempt.choices.iter().any(|(key, _)| stays(key)).then_some("the edit would not clear the finding")
        };
        let numbered = self.attempts.iter().enumerate();
        numbered.filter_map(|(at, attempt)| Some((Some(at), fault(attempt)?.to_owned()))).collect()
    }

    fn new_findings(&self) -> Vec<Fault> {
        let least = self.attempts.iter().map(|attempt| attempt.severity).min();
        let new = self
            .after
            .open()
            .filter(|(key, finding)| Some(finding.severity) >= least && self.before.finding(key).is_none());
        let fault = |(key, finding): (&Key, &Finding)| {
            let culprit = self.after.resource(&key.id).and_then(|resource| self.culprit(self.after, &key.id, resource));
            let why = format!("the edit would add a finding as severe: {} on {}", key.rule, finding.resource);
            culprit.is_none_or(|at| finding.severity >= self.attempts[at].severity).then_some((culprit, why))
        };
        new.filter_map(fault).collect()
    }

    /// Anything that an edit to a variable, an argument or an anchor changes beyond what its fix sets.
    fn stray_changes(&self) -> Vec<Fault> {
        let targets = self.owners.keys().filter_map(|id| self.before.resource(id));
        let calls: FxHashSet<Span> = targets.flat_map(|target| target.calls.iter().map(|call| call.span)).collect();
        let companions: FxHashSet<_> = self.attempts.iter().filter_map(|one| one.edit.companion.clone()).collect();
        let reached = self.reached_roots();
        let (mut faults, nothing) = (Vec::new(), Patch::default());
        for (survey, other, is_before) in [(self.before, self.after, true), (self.after, self.before, false)] {
            for part in survey.parts.values().filter(|part| reached.contains(&*part.root)) {
                for resource in part.configuration.resources.iter().filter(|one| !CARRIERS.contains(&one.kind.as_str()))
                {
                    let id = part.id_of(resource);
                    let patch = self.owners.get(&id).map_or(&nothing, |(_, patch)| patch);
                    let what = match other.resource(&id) {
                        None if companions.contains(&(resource.kind.to_string(), resource.name.to_string())) => None,
                        None => Some(format!("whether {} exists", declared_name(resource))),
                        Some(_) if !is_before || resource.kind == "module" && calls.contains(&resource.span) => None,
                        Some(now) => patch
                            .stray_change(&comparable(resource), &comparable(now))
                            .map(|name| format!("`{name}` of {}", declared_name(resource))),
                    };
                    faults.extend(what.map(|what| {
                        let why = format!("the value is shared, and editing it would also change {what}");
                        (self.culprit(survey, &id, resource), why)
                    }));
                }
            }
        }
        faults
    }

    /// The configurations that read an edited file. Any of them may read a file of variables.
    fn reached_roots(&self) -> FxHashSet<&Path> {
        let earlier: FxHashMap<_, _> = self.before.files.iter().map(|file| (&file.path, &file.text)).collect();
        let edited = self.after.files.iter().filter(|file| earlier.get(&file.path) != Some(&&file.text));
        let edited: FxHashSet<_> = edited.flat_map(|file| file.path.ancestors().take(2)).collect();
        let reaches_all = edited.iter().any(|path| terraform::is_variables_file(path));
        let reads_one = |part: &Part| part.places(&self.before.workspace).iter().any(|place| edited.contains(&**place));
        let parts = self.before.parts.values().filter(|part| !part.is_plan && (reaches_all || reads_one(part)));
        parts.map(|part| &*part.root).collect()
    }

    /// The one attempt that edits or adds this resource, or else is nearest to it.
    fn culprit(&self, survey: &Survey, id: &Id, resource: &Resource) -> Option<usize> {
        if let Some((at, _)) = self.owners.get(id) {
            return Some(*at);
        }
        let place = survey.workspace.sources.locate(resource.span.start);
        let source = place.as_ref().map_or("", |place| &place.file.text[place.file.range(resource.span)]);
        let words: FxHashSet<_> = source.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').collect();
        let module = resource.calls.last().map_or("", |call| call.address.as_str());
        let is_beside = |attempt: &Attempt| {
            attempt.targets.iter().any(|(target, _)| target.address.starts_with(module) && target.root == id.root)
        };
        let adds_it = |attempt: &Attempt| {
            attempt.edit.companion.as_ref().is_some_and(|(kind, name)| *kind == resource.kind && *name == resource.name)
        };
        let is_named = |attempt: &Attempt| {
            let own = attempt.targets.iter().take(1).filter_map(|(target, _)| target.address.rsplit('.').next());
            own.chain(attempt.edit.names.iter().map(String::as_str)).any(|name| words.contains(name))
        };
        let mut suspects: Vec<_> = (0..self.attempts.len()).collect();
        for test in [&is_beside as &dyn Fn(&Attempt) -> bool, &adds_it, &is_named] {
            let passing: Vec<_> = suspects.iter().copied().filter(|at| test(self.attempts[*at])).collect();
            if !passing.is_empty() {
                suspects = passing;
            }
        }
        (suspects.len() == 1).then(|| suspects[0])
    }
}
