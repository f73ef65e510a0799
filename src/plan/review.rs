//! What a plan would do, worst first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use hardpan_iac::plan::{self, Plan};
use hardpan_rules::Severity;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Listed, data_held_by, protections, stateful};
use crate::scan::redact::Redactor;
use crate::scan::{Failure, Finding, Location, Scanner, Unit};

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Review {
    /// Whether the input holds a plan. If not, only `resources` says anything.
    pub is_plan: bool,
    pub summary: Summary,
    pub errors: Vec<Failure>,
    pub data_loss: Vec<Warning>,
    pub protections_removed: Vec<Warning>,
    /// Findings that the change introduces.
    pub new_findings: Vec<Issue>,
    /// Destructive ones first.
    pub changes: Vec<Change>,
    /// The changes by action and type.
    pub by_type: Vec<TypeCount>,
    /// Findings that were there before and stay.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub existing_findings: Vec<Issue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Listed>,
    /// In a digest, how many entries each list lost.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub omitted: BTreeMap<&'static str, usize>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Summary {
    pub create: usize,
    pub update: usize,
    pub destroy: usize,
    pub replace: usize,
    #[serde(rename = "move")]
    pub moved: usize,
    pub import: usize,
    pub forget: usize,
    pub resources: usize,
    pub data_loss: usize,
    pub protections_removed: usize,
    pub new_findings: usize,
    pub existing_findings: usize,
    pub resolved_findings: usize,
}

/// In the order of a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Destroy,
    Replace,
    Forget,
    Update,
    Import,
    Move,
    Create,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    pub action: Action,
    pub address: String,
    #[serde(skip)]
    pub kind: String,
    /// For a replacement: `destroy first`, `create first`, or `create, and forget the old`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<&'static str>,
    /// The attributes that force a replacement.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forced_by: Vec<String>,
    /// Terraform's reason, where no attribute is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    #[serde(skip)]
    pub destroys: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TypeCount {
    pub action: Action,
    #[serde(rename = "type")]
    pub kind: String,
    pub count: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Warning {
    pub address: String,
    pub detail: String,
}

/// A finding, in brief.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Issue {
    pub severity: Severity,
    pub rule: String,
    pub resource: String,
    pub message: String,
    #[serde(flatten)]
    pub at: Location,
}

impl Action {
    pub fn name(self) -> &'static str {
        ["destroy", "replace", "forget", "update", "import", "move", "create"][self as usize]
    }
}

impl Change {
    fn new(change: &plan::Change, redactor: &Redactor) -> Option<Self> {
        let (action, order) = match change.action {
            plan::Action::Create => (Action::Create, None),
            plan::Action::Update => (Action::Update, None),
            plan::Action::Delete => (Action::Destroy, None),
            plan::Action::Forget => (Action::Forget, None),
            plan::Action::DeleteThenCreate => (Action::Replace, Some("destroy first")),
            plan::Action::CreateThenDelete => (Action::Replace, Some("create first")),
            plan::Action::CreateAndForget => (Action::Replace, Some("create, and forget the old")),
            plan::Action::NoOp if change.imported => (Action::Import, None),
            plan::Action::NoOp if change.moved_from.is_some() => (Action::Move, None),
            plan::Action::NoOp | plan::Action::Read => return None,
        };
        let reason = change.action_reason.as_deref().filter(|_| change.replace_paths.is_empty());
        let reason =
            reason.map(|reason| reason.split_once("_because_").map_or(reason, |(_, why)| why).replace('_', " "));
        Some(Self {
            action,
            address: redactor.address(&change.address),
            kind: change.kind.to_string(),
            order,
            forced_by: change.replace_paths.clone(),
            reason: if change.deposed { Some("left by a failed replacement".to_owned()) } else { reason },
            moved_from: change.moved_from.as_deref().map(|address| redactor.address(address)),
            imported: change.imported,
            destroys: change.action.destroys(),
        })
    }

    fn data_lost(&self) -> Option<Warning> {
        let what = data_held_by(&self.kind).filter(|_| self.destroys)?;
        let detail = match self.forced_by.first() {
            Some(cause) => format!("replacing it, which {cause} forces, destroys {what}"),
            None if self.action == Action::Replace => format!("replacing it destroys {what}"),
            None => format!("it destroys {what}"),
        };
        Some(Warning { address: self.address.clone(), detail })
    }
}

impl Issue {
    fn new(Finding { severity, about, resource, message, at, .. }: Finding) -> Self {
        Self { severity, rule: about.rule.clone(), resource, message, at }
    }
}

impl Review {
    pub(super) fn of_plan(scanner: &Scanner, plan: Plan) -> Result<Self> {
        let redactor = Redactor::new(&plan.configuration, &scanner.workspace.sources);
        let changes: Vec<_> = plan.changes.iter().filter_map(|change| Change::new(change, &redactor)).collect();
        let weakened = |change: &plan::Change| {
            let warning = |detail| Warning { address: redactor.address(&change.address), detail };
            protections::removed_by(change).into_iter().map(warning).collect::<Vec<_>>()
        };
        let gap = |gap: &hardpan_iac::Gap| Failure {
            file: scanner.workspace.name_of(&plan.configuration.root),
            line: None,
            message: format!("{}: {}", redactor.address(&gap.address), gap.reason),
        };
        let errors = plan.configuration.gaps.iter().map(gap).collect();
        let protections_removed = plan.changes.iter().flat_map(weakened).collect();

        let findings_in = |configuration| {
            scanner.check(&Unit { configuration, changes: None, faults: Vec::new() }).map(|checked| checked.findings)
        };
        let key = |finding: &Finding| (finding.about.rule.clone(), finding.address.clone());
        let before: BTreeSet<_> = findings_in(plan.before())?.iter().map(key).collect();
        let after = findings_in(plan.configuration)?;
        let (existing, new): (Vec<_>, Vec<_>) = after.into_iter().partition(|finding| before.contains(&key(finding)));
        Ok(Self {
            is_plan: true,
            summary: Summary { resolved_findings: before.len().saturating_sub(existing.len()), ..Summary::default() },
            errors,
            protections_removed,
            new_findings: new.into_iter().map(Issue::new).collect(),
            existing_findings: existing.into_iter().map(Issue::new).collect(),
            changes,
            ..Self::default()
        })
    }

    pub(super) fn joined(parts: Vec<Self>, errors: Vec<Failure>) -> Self {
        let mut all = Self { errors, ..Self::default() };
        for part in parts {
            all.is_plan |= part.is_plan;
            all.summary.resolved_findings += part.summary.resolved_findings;
            all.errors.extend(part.errors);
            all.protections_removed.extend(part.protections_removed);
            all.new_findings.extend(part.new_findings);
            all.existing_findings.extend(part.existing_findings);
            all.changes.extend(part.changes);
            all.resources.extend(part.resources);
        }
        all.changes.sort_by_cached_key(|change| (change.action, stateful::rank(&change.kind)));
        let mut losing: Vec<_> = all.changes.iter().filter(|change| change.destroys).collect();
        losing.sort_by_cached_key(|change| stateful::rank(&change.kind));
        all.data_loss = losing.into_iter().filter_map(Change::data_lost).collect();
        all.new_findings.sort_by_key(|issue| Reverse(issue.severity));
        all.existing_findings.sort_by_key(|issue| Reverse(issue.severity));
        all.count();
        all
    }

    pub fn destroys(&self) -> bool {
        self.changes.iter().any(|change| change.destroys)
    }

    fn count(&mut self) {
        let mut counts = BTreeMap::<_, usize>::new();
        self.changes.iter().for_each(|change| *counts.entry((change.action, &change.kind)).or_default() += 1);
        self.by_type =
            counts.into_iter().map(|((action, kind), count)| TypeCount { action, kind: kind.clone(), count }).collect();
        self.by_type.sort_by_key(|one| (one.action, Reverse(one.count)));
        let having = |test: &dyn Fn(&Change) -> bool| self.changes.iter().filter(|change| test(change)).count();
        let doing = |action| having(&|change| change.action == action);
        self.summary = Summary {
            create: doing(Action::Create),
            update: doing(Action::Update),
            destroy: doing(Action::Destroy),
            replace: doing(Action::Replace),
            moved: having(&|change| change.moved_from.is_some()),
            import: having(&|change| change.imported),
            forget: doing(Action::Forget),
            resources: self.resources.len(),
            data_loss: self.data_loss.len(),
            protections_removed: self.protections_removed.len(),
            new_findings: self.new_findings.len(),
            existing_findings: self.existing_findings.len(),
            resolved_findings: self.summary.resolved_findings,
        };
    }
}
