//! Compares the scans before and after some edits, and says what went wrong and whose fault it is.

use std::cell::RefCell;

use hardpan_model::invalid::rules::{DEPRECATED, UNUSED};
use hardpan_model::{Deployment, Resource, Role, Value};
use hardpan_rules::Severity;
use hardpan_scan::is_validity_rule;
use hardpan_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::{Patch, Refusal};
use crate::propose::Attempt;
use crate::snapshot::{
    FindingId, ResourceId, ScannedDeployment, Snapshot, address_without_keys, without_keys,
};

/// Something that went wrong in a trial.
pub struct Fault {
    /// The index of the attempt that most likely did it.
    pub culprit: Option<usize>,
    pub reason: Refusal,
}

impl Fault {
    pub fn unattributed(reason: Refusal) -> Self {
        Self {
            culprit: None,
            reason,
        }
    }
}

/// How a new finding counts against the edit that brought it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    /// It is a remark on valid code, such as that a variable is now unused.
    None,
    /// Only if it is as severe as the finding that the edit is for.
    BySeverity,
    /// The code would be refused, which is never a fair trade.
    Decisive,
}

impl Weight {
    pub fn of(id: &FindingId, severity: Severity) -> Self {
        if !is_validity_rule(&id.rule) {
            return Self::BySeverity;
        }
        // The settings may raise the severity of a remark.
        if severity < Severity::Medium || [UNUSED, DEPRECATED].contains(&id.rule.as_str()) {
            return Self::None;
        }
        Self::Decisive
    }
}

/// Some attempts that were made together, with the scans before and after them. Attempts are named by their index.
pub struct Trial<'a> {
    before: &'a Snapshot,
    /// Only the deployments that the attempts reach.
    after: &'a Snapshot,
    attempts: &'a [&'a Attempt],
    intents: FxHashMap<&'a ResourceId, Intent<'a>>,
    /// The attempts that add a resource, by its type and name.
    by_companion: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    /// The attempts, by the names under which other blocks would read what they edit.
    by_edited_name: FxHashMap<&'a str, Vec<usize>>,
    /// The attempts that edit within a module instance, by its address. It is filled as faults call for it.
    by_module: RefCell<FxHashMap<(Deployment, String), FxHashSet<usize>>>,
}

/// What one attempt means to change in a resource.
struct Intent<'a> {
    attempt: usize,
    patch: &'a Patch,
}

impl<'a> Trial<'a> {
    pub fn new(before: &'a Snapshot, after: &'a Snapshot, attempts: &'a [&'a Attempt]) -> Self {
        let mut intents = FxHashMap::default();
        let mut by_companion = FxHashMap::<_, Vec<_>>::default();
        let mut by_edited_name = FxHashMap::<_, Vec<_>>::default();

        for (index, attempt) in attempts.iter().enumerate() {
            // A resource may be listed both with an empty patch and with its own, which then wins.
            for target in &attempt.targets {
                if !target.patch.is_empty() || !intents.contains_key(&target.id) {
                    let intent = Intent {
                        attempt: index,
                        patch: &target.patch,
                    };
                    intents.insert(&target.id, intent);
                }
            }

            if let Some(companion) = &attempt.edit.companion {
                let added = (companion.kind.as_str(), companion.name.as_str());
                by_companion.entry(added).or_default().push(index);
            }

            let first_target = attempt.targets.first();
            let address = first_target.map_or("", |target| target.id.address.as_str());
            let edited_names = attempt.edit.names.iter().map(String::as_str);
            for name in names_in(address).chain(edited_names) {
                by_edited_name.entry(name).or_default().push(index);
            }
        }

        Self {
            before,
            after,
            attempts,
            intents,
            by_companion,
            by_edited_name,
            by_module: RefCell::default(),
        }
    }

    /// Values that changed and should not have, or the reverse. These need no check by the rules.
    pub fn value_faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        if self.attempts.iter().any(|attempt| attempt.edit.is_indirect) {
            faults = self.stray_changes();
        }

        // A property that a SAM type lacks is not handed on to the resource that it becomes.
        for (index, attempt) in self.attempts.iter().enumerate() {
            if attempt.edit.is_in_sam_resource && !self.took_effect(attempt) {
                faults.push(Fault {
                    culprit: Some(index),
                    reason: "its SAM type has no property for what the fix sets".into(),
                });
            }
        }
        faults
    }

    fn took_effect(&self, attempt: &Attempt) -> bool {
        attempt.targets.iter().all(|target| {
            let resource = self.after.resource(&target.id);
            resource.is_some_and(|resource| target.patch.holds_in(&resource.attributes))
        })
    }

    /// Findings that stay, and new ones that make the code invalid or are as severe.
    pub fn finding_faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (index, attempt) in self.attempts.iter().enumerate() {
            if self.leaves_a_finding(attempt) {
                faults.push(Fault {
                    culprit: Some(index),
                    reason: "the edit would not clear the finding".into(),
                });
            }
        }

        let least_severity = self.attempts.iter().map(|attempt| attempt.severity).min();
        for scanned in self.after.deployments.values() {
            let results = &scanned.results;
            let open = results.open.iter();
            let severities = open.map(|(id, finding)| (id, &finding.severity));

            for (id, severity) in severities.chain(&results.unconfirmed) {
                if self.before.expects(id) || self.is_uncovered(id) {
                    continue;
                }
                match Weight::of(id, *severity) {
                    Weight::None => continue,
                    Weight::Decisive => {
                        faults.push(self.validity_fault(scanned, id));
                        continue;
                    }
                    Weight::BySeverity if Some(*severity) < least_severity => continue,
                    Weight::BySeverity => {}
                }

                // A fix may trade its finding for a milder one.
                let resource = scanned.resources.get(&id.resource);
                let culprit =
                    resource.and_then(|resource| self.culprit(scanned, &id.resource, resource));
                if culprit.is_some_and(|index| *severity < self.attempts[index].severity) {
                    continue;
                }

                let rule = &id.rule;
                let name = match resource {
                    Some(resource) => address_without_keys(resource),
                    None => "a module call".to_owned(),
                };
                faults.push(Fault {
                    culprit,
                    reason: format!("the edit would add a finding as severe: {rule} on {name}"),
                });
            }
        }
        faults
    }

    /// Whether a new finding is one that a wrong name hid until now, and so is no reason to take a correction back.
    ///
    /// That is any of a rule's check, and a validator's that has a correction too. Any other may mean a wrong guess.
    fn is_uncovered(&self, id: &FindingId) -> bool {
        if !self.attempts.iter().any(|attempt| attempt.is_correction) {
            return false;
        }
        let finding = self.after.finding(id);
        id.flaw.is_none() || finding.is_some_and(|finding| finding.correction.is_some())
    }

    fn validity_fault(&self, scanned: &ScannedDeployment, id: &FindingId) -> Fault {
        let resource = scanned.resources.get(&id.resource);
        let (rule, name) = (&id.rule, without_keys(&id.resource.address));
        Fault {
            culprit: resource.and_then(|resource| self.culprit(scanned, &id.resource, resource)),
            reason: format!("the edited code would not be valid: {rule} on {name}"),
        }
    }

    fn leaves_a_finding(&self, attempt: &Attempt) -> bool {
        attempt.fixes.iter().any(|fix| {
            self.before.finding(&fix.finding).is_some()
                && !self.after.has_cleared(&fix.finding, self.before)
        })
    }

    /// Anything that an edit to a variable, an argument or an anchor changes beyond what its fix sets.
    fn stray_changes(&self) -> Vec<Fault> {
        let calls_to_targets = self.calls_to_targets();
        let no_patch = Patch::default();
        let mut faults = Vec::new();

        for (deployment, after) in &self.after.deployments {
            let Some(before) = self.before.deployments.get(deployment) else {
                continue;
            };

            // Resources that were removed or changed.
            for old in compared_resources(before) {
                let id = before.resources.id_of(old);
                let Some(new) = after.resources.get(&id) else {
                    faults.extend(self.existence_fault(before, &id, old));
                    continue;
                };

                // The calls that lead to a target hand it the new value, so their arguments do change.
                if old.role == Role::ModuleCall
                    && calls_to_targets.contains(&(deployment, old.span))
                {
                    continue;
                }

                let intent = self.intents.get(&id);
                let patch = intent.map_or(&no_patch, |intent| intent.patch);
                if let Some(name) = patch.stray_change(&comparable(old), &comparable(new)) {
                    let change = format!("`{name}` of {}", address_without_keys(old));
                    faults.push(self.shared_value_fault(before, &id, old, &change));
                }
            }

            // Resources that were added.
            for new in compared_resources(after) {
                let id = after.resources.id_of(new);
                if before.resources.get(&id).is_none() {
                    faults.extend(self.existence_fault(after, &id, new));
                }
            }
        }
        faults
    }

    /// The `module` blocks that lead to the attempts' targets.
    fn calls_to_targets(&self) -> FxHashSet<(&Deployment, Span)> {
        let mut calls = FxHashSet::default();
        for id in self.intents.keys() {
            if let Some(target) = self.before.resource(id) {
                calls.extend(target.calls.iter().map(|call| (&id.deployment, call.span)));
            }
        }
        calls
    }

    /// The fault of a resource that only one of the two scans has, unless a fix adds it on purpose.
    fn existence_fault(
        &self,
        scanned: &ScannedDeployment,
        id: &ResourceId,
        resource: &Resource,
    ) -> Option<Fault> {
        if !self.attempts_adding(resource).is_empty() {
            return None;
        }
        let change = format!("whether {} exists", address_without_keys(resource));
        Some(self.shared_value_fault(scanned, id, resource, &change))
    }

    fn shared_value_fault(
        &self,
        scanned: &ScannedDeployment,
        id: &ResourceId,
        resource: &Resource,
        change: &str,
    ) -> Fault {
        Fault {
            culprit: self.culprit(scanned, id, resource),
            reason: format!("the value is shared, and editing it would also change {change}"),
        }
    }

    /// The one attempt that edits or adds this resource, or else is nearest to it.
    ///
    /// It is a guess. Unless every attempt of the trial is blamed, the suspects are tried again apart from the others.
    fn culprit(
        &self,
        scanned: &ScannedDeployment,
        id: &ResourceId,
        resource: &Resource,
    ) -> Option<usize> {
        if let Some(intent) = self.intents.get(id) {
            return Some(intent.attempt);
        }

        let last_call = resource.calls.last();
        let module = last_call.map_or("", |call| call.address.as_str());
        let mut by_module = self.by_module.borrow_mut();
        let in_module = by_module
            .entry((id.deployment.clone(), module.to_owned()))
            .or_insert_with(|| self.attempts_within(&id.deployment, module));

        // The best clue that points to any attempt decides. If some edit the resource's module, only they count.
        let adding = self.attempts_adding(resource).iter().copied().collect();
        for mut suspects in [adding, self.attempts_named_by(scanned, resource)] {
            if !in_module.is_empty() {
                suspects.retain(|index| in_module.contains(index));
            }
            if !suspects.is_empty() {
                return only_member(&suspects);
            }
        }
        only_member(in_module)
    }

    fn attempts_adding<'s>(&'s self, resource: &'s Resource) -> &'s [usize] {
        let added = (resource.kind.as_str(), resource.name.as_str());
        self.by_companion.get(&added).map_or(&[], Vec::as_slice)
    }

    /// The attempts that edit something whose name is a word in the resource's source.
    fn attempts_named_by(
        &self,
        scanned: &ScannedDeployment,
        resource: &Resource,
    ) -> FxHashSet<usize> {
        let Some(place) = scanned.locate(resource.span.start) else {
            return FxHashSet::default();
        };

        let source = &place.file.text[place.file.range(resource.span)];
        let words: FxHashSet<_> = source
            .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
            .collect();
        words
            .into_iter()
            .filter_map(|word| self.by_edited_name.get(word))
            .flatten()
            .copied()
            .collect()
    }

    /// The attempts with a target in this module instance. The root module's address is empty.
    fn attempts_within(&self, deployment: &Deployment, module: &str) -> FxHashSet<usize> {
        let mut indexes = FxHashSet::default();
        for (index, attempt) in self.attempts.iter().enumerate() {
            let mut ids = attempt.targets.iter().map(|target| &target.id);
            if ids.any(|id| id.deployment == *deployment && id.address.starts_with(module)) {
                indexes.insert(index);
            }
        }
        indexes
    }
}

fn only_member(indexes: &FxHashSet<usize>) -> Option<usize> {
    if indexes.len() != 1 {
        return None;
    }
    indexes.iter().next().copied()
}

/// The names by which code refers to a resource: `logs` and `app` for `module.app[0].aws_s3_bucket.logs`.
fn names_in(address: &str) -> impl Iterator<Item = &str> {
    let resource = address.rsplit('.').take(1);
    let modules = address.split("module.").skip(1);
    resource
        .chain(modules)
        .filter_map(|step| step.split(['.', '[']).next())
}

/// All but the blocks that only hand values on, which are bound to change with an edited value.
fn compared_resources(scanned: &ScannedDeployment) -> impl Iterator<Item = &Resource> {
    let resources = scanned.resources.iter();
    resources.filter(|resource| !matches!(resource.role, Role::Input | Role::Local | Role::Output))
}

/// A resource's attributes, less what may differ between two scans without anything deployed changing.
fn comparable(resource: &Resource) -> Value {
    let attributes = &resource.attributes;

    // A module call may be handed a whole resource that is fixed. What it makes of that shows in its own resources.
    if resource.role == Role::ModuleCall {
        return entries_with_resources_named(attributes);
    }

    // The catalog's stand-in for a module that is not installed has unknowns that do not say what they come from.
    if resource.is_of_stand_in() {
        let entries = attributes.entries();
        return Value::object(entries.filter(|(_, value)| value.is_wholly_known()));
    }

    attributes.clone()
}

/// The value, with each whole resource in it replaced by that resource's address.
fn with_resources_named(value: Value) -> Value {
    if let Some(object) = value.as_object() {
        return match &object.owner {
            Some(address) => address.clone().into(),
            None => entries_with_resources_named(&value),
        };
    }
    if value.as_slice().is_some() {
        return Value::list(value.items().map(with_resources_named));
    }
    value
}

fn entries_with_resources_named(object: &Value) -> Value {
    let entries = object.entries();
    Value::object(entries.map(|(name, value)| (name, with_resources_named(value))))
}
