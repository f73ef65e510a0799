//! Chooses what the formats for people, text and Markdown, list of a report.

use std::path::Path;

use hardpan_rules::Severity;
use hardpan_scan::{
    Baseline, Finding, LedgerEntry, Report, Scanner, Suppressed, Undetermined, UnusedSuppression,
};

/// How a report is rendered.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// In text and Markdown, less severe results are only counted.
    pub shown_from: Severity,
    /// If there are any, text and Markdown list only these rules' results, whatever their severity.
    pub rules: &'a [String],
    /// Text cuts no list short.
    pub in_full: bool,
    /// A folded text report ends with advice on making a baseline.
    pub suggests_baseline: bool,
    /// Only validity was checked, so the report ends with a verdict on that.
    pub validates_only: bool,
    /// What the report's file names are relative to.
    pub base: &'a Path,
}

impl<'a> Options<'a> {
    /// The defaults for a report that this scanner made.
    pub fn new(scanner: &'a Scanner, report: &Report) -> Self {
        Self {
            shown_from: report.gate.least_shown(),
            rules: &[],
            in_full: false,
            suggests_baseline: scanner.suggests_baseline(report),
            validates_only: scanner.request.validates_only,
            base: &scanner.workspace.base,
        }
    }

    /// Lists every severity, and cuts nothing short.
    pub fn everything(self) -> Self {
        Self {
            shown_from: Severity::Info,
            in_full: true,
            ..self
        }
    }

    /// Lists all results of the rules with these IDs, and no others. With none, nothing changes.
    pub fn only_rules(self, rules: &'a [String]) -> Self {
        Self {
            rules,
            in_full: self.in_full || !rules.is_empty(),
            ..self
        }
    }

    pub(crate) fn findings<'r>(&self, report: &'r Report) -> impl Iterator<Item = &'r Finding> {
        let findings = report.findings.iter();
        findings.filter(|finding| self.shows(Some(&finding.about.rule), Some(finding.severity)))
    }

    pub(crate) fn undetermined<'r>(&self, report: &'r Report) -> Vec<&'r Undetermined> {
        let entries = report.undetermined.iter();
        entries
            .filter(|entry| self.shows(entry.rule.as_ref(), entry.severity))
            .collect()
    }

    /// None if only some rules' results are asked for.
    pub(crate) fn not_read<'r>(&self, report: &'r Report) -> &'r [LedgerEntry] {
        if self.rules.is_empty() {
            &report.not_read
        } else {
            &[]
        }
    }

    /// A baseline's findings are only counted.
    pub(crate) fn suppressed<'r>(&self, report: &'r Report) -> Vec<&'r Suppressed> {
        let entries = report.suppressed.iter();
        entries
            .filter(|entry| entry.source != Baseline::SOURCE && self.shows(Some(&entry.rule), None))
            .collect()
    }

    /// Those that call for an edit come first.
    pub(crate) fn unused<'r>(&self, report: &'r Report) -> Vec<&'r UnusedSuppression> {
        let entries = report.unused_suppressions.iter();
        let mut shown: Vec<_> = entries
            .filter(|entry| self.shows(Some(&entry.rule), None))
            .collect();
        shown.sort_by_key(|entry| entry.is_foreign);
        shown
    }

    /// Whether a result is listed. One with no rule is something that was not looked into.
    fn shows(&self, rule: Option<&String>, severity: Option<Severity>) -> bool {
        if self.rules.is_empty() {
            severity.is_none_or(|severity| severity >= self.shown_from)
        } else {
            rule.is_some_and(|rule| self.rules.contains(rule))
        }
    }
}
