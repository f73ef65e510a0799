//! Joins what each configuration gave into one report.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hardpan_rules::Severity;

use super::census::Census;
use super::check::Checked;
use super::selection::folder_of_plan;
use super::{Baseline, Compliance, Coverage, Failure, Finding, Report, Scanner, Summary, Workspace};

impl Finding {
    fn order(&self) -> impl Ord {
        (Reverse(self.severity), &self.at, &self.about.rule, &self.resource, &self.calls)
    }
}

impl Report {
    pub(super) fn assemble(
        scanner: &Scanner,
        parts: Vec<Checked>,
        coverage: Coverage,
        baseline: Option<&Baseline>,
    ) -> Result<Self> {
        let census = Census::of(&parts);
        // Only a root that was read and reported whole shows that a baseline's entry is stale.
        let is_whole = |root: &PathBuf| coverage.errors.is_empty() && !scanner.selection.narrows(root);
        let whole_roots: Vec<_> = parts.iter().map(|part| part.root.clone()).filter(is_whole).collect();
        let mut all = parts.into_iter().fold(Checked::default(), Checked::merged);
        all.findings.sort_by(|a, b| a.order().cmp(&b.order()));
        // A plan beside its source gives each finding twice, and so does a declaration in a module that two roots call.
        all.findings.dedup_by(|again, kept| {
            let is_same = again.order() == kept.order();
            if is_same && folder_of_plan(&again.root) != Some(&kept.root) {
                kept.other_roots.push(again.root.clone());
            }
            is_same
        });
        let Workspace { tree, targets, is_inline, .. } = &scanner.workspace;
        let is_asked_for = |root: &Path| !is_inline && targets.iter().any(|target| root.starts_with(target));
        let is_gone = |root: &Path| is_asked_for(root) && !tree.is_dir(root) && !tree.is_file(root);
        let mut unused = baseline.map(|one| one.stale(&all.findings, &whole_roots, is_gone)).unwrap_or_default();
        let accepted = baseline.map(|baseline| baseline.accept(&mut all.findings)).unwrap_or_default();
        let in_baseline = accepted.len();
        all.suppressed.extend(accepted);
        all.suppressed.sort();
        all.suppressed.dedup();
        unused.extend(scanner.suppressions.unused(scanner));
        unused.sort();
        unused.dedup();
        all.undetermined.sort();
        all.undetermined.dedup();
        all.undetermined.sort_by_key(|entry| (entry.rule.is_some(), Reverse(entry.severity)));

        let failure = |error| Failure::new(&scanner.workspace, error);
        let errors: Vec<_> = coverage.errors.into_iter().map(failure).collect();
        let [info, low, medium, high, critical] =
            Severity::ALL.map(|severity| all.findings.iter().filter(|finding| finding.severity == severity).count());
        let summary = Summary {
            files: coverage.files,
            resources: census.resources,
            rules: scanner.rules.count(),
            findings: all.findings.len(),
            critical,
            high,
            medium,
            low,
            info,
            undetermined: all.undetermined.len(),
            suppressed: all.suppressed.len(),
            in_baseline,
            errors: errors.len(),
            not_covered: all.undetermined.iter().filter(|entry| entry.rule.is_none()).count(),
            resources_without_rules: census.without_rules,
        };
        let by_control = |framework: &str| Compliance::new(framework, &scanner.rules, &all, &census);
        Ok(Self {
            compliance: scanner.request.framework.as_deref().map(by_control).transpose()?,
            unused_suppressions: unused,
            findings: all.findings,
            undetermined: all.undetermined,
            suppressed: all.suppressed,
            errors,
            summary,
            review: None,
            called_modules: coverage.called_modules,
        })
    }
}
