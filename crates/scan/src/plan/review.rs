//! What a plan would do, worst first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use hardpan_readers::plan::Plan;
use hardpan_rules::Severity;
use hardpan_schemas::holdings::Holding;
use schemars::JsonSchema;
use serde::Serialize;

use super::changes::{self, Action, Change};
use super::protections::{self, Deletions};
use super::{Listed, findings, listing};
use crate::access::Chain;
use crate::read::SharedInputs;
use crate::redact::LazyRedactor;
use crate::{Failure, Finding, Location, Redacted, Scanner, Workspace};

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Review {
    /// Whether the input holds a plan. If not, only `resources` says anything.
    pub is_plan: bool,
    pub summary: Summary,
    pub errors: Vec<Failure>,
    pub data_loss: Vec<Warning>,
    /// Destroyed or replaced resources that may hold data: their types do not tell.
    pub cannot_judge: Vec<Warning>,
    pub protections_removed: Vec<Warning>,
    /// Chains to administrator or to data that the change opens.
    pub paths_opened: Vec<OpenedPath>,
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
    pub cannot_judge: usize,
    pub protections_removed: usize,
    pub paths_opened: usize,
    pub new_findings: usize,
    pub existing_findings: usize,
    pub resolved_findings: usize,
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
    pub address: Redacted,
    pub detail: Redacted,
}

/// A path, in brief. `hardpan paths` on the plan gives its steps.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OpenedPath {
    pub severity: Severity,
    pub goal: &'static str,
    /// Its origin, and then where each step leads.
    pub through: Vec<Redacted>,
}

impl From<Chain> for OpenedPath {
    fn from(chain: Chain) -> Self {
        let ends = chain.steps.into_iter().map(|step| step.to);
        Self {
            severity: chain.severity,
            goal: chain.goal,
            through: [chain.from].into_iter().chain(ends).collect(),
        }
    }
}

/// A finding, in brief.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Issue {
    pub severity: Severity,
    pub rule: String,
    pub resource: Redacted,
    pub message: Redacted,
    #[serde(flatten)]
    pub at: Location,
}

impl From<Finding> for Issue {
    fn from(finding: Finding) -> Self {
        Self {
            severity: finding.severity,
            rule: finding.about.rule.clone(),
            resource: finding.resource,
            message: finding.message,
            at: finding.at,
        }
    }
}

impl Review {
    /// Whether applying it loses data, or nothing shows that it does not.
    pub fn may_lose_data(&self) -> bool {
        !self.data_loss.is_empty() || !self.cannot_judge.is_empty()
    }

    /// Whether applying it deletes anything, if only to replace it.
    pub fn destroys(&self) -> bool {
        self.changes.iter().any(|change| change.destroys)
    }

    /// One plan's share of a review. [`Self::joined`] sorts and counts.
    pub(super) fn of_plan(
        scanner: &Scanner,
        plan: Plan,
        shared: SharedInputs,
        show_attributes: bool,
    ) -> Result<Self> {
        let redactor = LazyRedactor::new(&plan.configuration, &scanner.workspace.sources);
        let mut review = Self {
            is_plan: true,
            resources: listing::list_with(scanner, &plan.configuration, &redactor, show_attributes),
            changes: changes::describe(&plan.changes, &redactor),
            errors: gaps_as_errors(&plan, &scanner.workspace, &redactor),
            protections_removed: protections_removed(&plan, &redactor),
            ..Self::default()
        };

        let findings = findings::compare(scanner, plan, shared)?;
        review.new_findings = findings.new.into_iter().map(Issue::from).collect();
        review.existing_findings = findings.existing.into_iter().map(Issue::from).collect();
        review.paths_opened = findings.paths.into_iter().map(OpenedPath::from).collect();
        review.summary.resolved_findings = findings.resolved;
        Ok(review)
    }

    /// The whole review, from each deployment's share and the input that could not be read.
    pub(super) fn joined(shares: Vec<Self>, errors: Vec<Failure>) -> Self {
        let mut review = Self {
            errors,
            ..Self::default()
        };
        for share in shares {
            review.is_plan |= share.is_plan;
            review.summary.resolved_findings += share.summary.resolved_findings;
            review.errors.extend(share.errors);
            review.protections_removed.extend(share.protections_removed);
            review.paths_opened.extend(share.paths_opened);
            review.new_findings.extend(share.new_findings);
            review.existing_findings.extend(share.existing_findings);
            review.changes.extend(share.changes);
            review.resources.extend(share.resources);
        }

        review.sort();
        review.list_losses();
        review.count_by_type();
        review.summarize();
        review
    }

    fn sort(&mut self) {
        self.changes
            .sort_by_cached_key(|change| (change.action, Holding::of_type(&change.kind)));
        self.paths_opened.sort_by_key(|path| Reverse(path.severity));
        self.new_findings
            .sort_by_key(|issue| Reverse(issue.severity));
        self.existing_findings
            .sort_by_key(|issue| Reverse(issue.severity));
    }

    /// Fills `data_loss`, gravest first, and `cannot_judge`.
    fn list_losses(&mut self) {
        let mut losses = Vec::new();
        for change in &self.changes {
            if let Some(loss) = &change.loss {
                losses.push((&change.address, loss));
            }
        }
        losses.sort_by_key(|(_, loss)| loss.holding);

        for (address, loss) in losses {
            let warning = Warning {
                address: address.clone(),
                detail: loss.description.clone(),
            };
            if matches!(loss.holding, Holding::Unknown) {
                self.cannot_judge.push(warning);
            } else {
                self.data_loss.push(warning);
            }
        }
    }

    fn count_by_type(&mut self) {
        let mut counts = BTreeMap::new();
        for change in &self.changes {
            *counts.entry((change.action, &change.kind)).or_insert(0) += 1;
        }

        for ((action, kind), count) in counts {
            self.by_type.push(TypeCount {
                action,
                kind: kind.clone(),
                count,
            });
        }
        self.by_type
            .sort_by_key(|entry| (entry.action, Reverse(entry.count)));
    }

    fn summarize(&mut self) {
        let summary = &mut self.summary;
        summary.resources = self.resources.len();
        summary.data_loss = self.data_loss.len();
        summary.cannot_judge = self.cannot_judge.len();
        summary.protections_removed = self.protections_removed.len();
        summary.paths_opened = self.paths_opened.len();
        summary.new_findings = self.new_findings.len();
        summary.existing_findings = self.existing_findings.len();

        for change in &self.changes {
            match change.action {
                Action::Create => summary.create += 1,
                Action::Update => summary.update += 1,
                Action::Destroy => summary.destroy += 1,
                Action::Replace => summary.replace += 1,
                Action::Forget => summary.forget += 1,
                Action::Import | Action::Move => {}
            }

            // A move or an import can come with any other action.
            if change.moved_from.is_some() {
                summary.moved += 1;
            }
            if change.imported {
                summary.import += 1;
            }
        }
    }
}

/// What a plan leaves out is an error in its review, since it may hide any change.
fn gaps_as_errors(plan: &Plan, workspace: &Workspace, redactor: &LazyRedactor) -> Vec<Failure> {
    let mut errors = Vec::new();
    for gap in &plan.configuration.gaps {
        let message = match gap.address.as_str() {
            "plan" => gap.reason.clone(),
            address => format!("{}: {}", redactor.address(address), gap.reason),
        };
        errors.push(Failure {
            file: workspace.name_of(plan.configuration.root()),
            line: None,
            message,
        });
    }
    errors
}

fn protections_removed(plan: &Plan, redactor: &LazyRedactor) -> Vec<Warning> {
    let deletions = Deletions::of(&plan.changes);

    let mut warnings = Vec::new();
    for change in &plan.changes {
        for detail in protections::removed_by(change, &deletions) {
            warnings.push(Warning {
                address: redactor.address(&change.address),
                detail: redactor.address(&detail),
            });
        }
    }
    warnings
}
