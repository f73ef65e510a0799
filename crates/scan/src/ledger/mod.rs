//! The ledger: what looks like infrastructure and was not judged, and how complete that leaves a scan.
//!
//! Some entries come from the deployments (`providers`, `switched_off`), some from the files that no reader took
//! (`languages`, `unread_code`), and some from what the walk passed by (`hidden`). Readers note the rest themselves.

mod completeness;
mod hidden;
mod languages;
mod providers;
mod switched_off;
mod unread_code;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hardpan_model::NotRead;
use hardpan_readers::Configuration;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

pub use completeness::Completeness;
use hidden::Hidden;
use providers::Providers;
use switched_off::SwitchedOff;

use crate::{Report, Scanner};

/// Something that looks like infrastructure and was not judged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct LedgerEntry {
    /// A file or a folder.
    pub path: String,
    /// One word, such as `helm` or `encrypted`.
    pub kind: &'static str,
    pub reason: String,
    pub advice: String,
}

/// Gathers the entries of one scan.
pub(crate) struct Ledger<'a> {
    scanner: &'a Scanner<'a>,
    seen: Mutex<Seen>,
}

/// What the deployments have shown so far.
#[derive(Default)]
struct Seen {
    roots: FxHashSet<PathBuf>,
    has_any_block: bool,
    providers: Providers,
    switched_off: SwitchedOff,
    sourceless_modules: BTreeSet<PathBuf>,
    encrypted_files: BTreeSet<PathBuf>,
}

impl<'a> Ledger<'a> {
    pub fn new(scanner: &'a Scanner<'a>) -> Self {
        Self {
            scanner,
            seen: Mutex::default(),
        }
    }

    /// Takes note of one deployment. Any thread may call it.
    pub fn observe(&self, configuration: &Configuration) {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.roots.insert(configuration.root().to_owned());
        seen.has_any_block |= !configuration.resources.is_empty();

        // Validation needs no rules, and covers blocks that are off.
        if !self.scanner.request.validates_only {
            seen.providers.observe(self.scanner, configuration);
            seen.switched_off.observe(self.scanner, configuration);
        }

        let skipped = &configuration.skipped;
        seen.sourceless_modules
            .extend(skipped.sourceless_modules.iter().cloned());
        seen.encrypted_files
            .extend(skipped.encrypted_files.iter().cloned());
    }

    /// Writes the entries into a report, with those that the readers have `noted`, and says how complete it is.
    pub fn close(self, noted: Vec<NotRead>, report: &mut Report) {
        let scanner = self.scanner;
        let seen = self
            .seen
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);

        let mut entries = unopened_code(scanner, &seen);
        let has_unopened_code = !entries.is_empty() || noted.iter().any(is_deployment);
        let without_rules = seen.providers.names();

        entries.extend(noted);
        entries.extend(seen.providers.entries(scanner));
        entries.extend(seen.switched_off.entries(scanner, &without_rules));
        for folder in &seen.sourceless_modules {
            entries.extend(hidden::empty_submodule(&scanner.workspace.tree, folder));
        }
        entries.retain(|entry| !scanner.projects.excludes(&entry.path));
        entries.sort();

        // A reader may have noted what the ledger found too, in other words.
        entries.dedup_by(|later, kept| {
            later.path == kept.path && later.kind == kept.kind && is_one_per_path(kept.kind)
        });
        entries.dedup();

        // A module that is not installed may hold anything, so it alone is a gap and no reason to give up.
        let judged_nothing = if scanner.request.validates_only {
            has_unopened_code && !seen.has_any_block
        } else if seen.providers.has_any_block() || report.summary.not_covered > 0 {
            seen.providers.judged_none()
        } else {
            has_unopened_code
        };

        report.completeness = Completeness {
            judged_nothing,
            subjects: completeness::subjects(&entries, &without_rules),
            ..Completeness::of(scanner, report, &entries)
        };
        for entry in entries {
            report.not_read.push(LedgerEntry {
                path: scanner.workspace.name_of(&entry.path),
                kind: entry.kind,
                reason: entry.reason,
                advice: entry.advice,
            });
        }

        let summary = &mut report.summary;
        summary.not_read = report.not_read.len();
        let gaps = summary.not_read + summary.not_covered + summary.errors;
        summary.complete = gaps + report.completeness.undetermined_at_gate == 0;
    }
}

/// Whether a reader's note is about code that deploys something, as against a file of values or a block that is off.
fn is_deployment(entry: &NotRead) -> bool {
    matches!(entry.kind, providers::KIND | "terragrunt" | "atmos")
}

fn is_one_per_path(kind: &str) -> bool {
    matches!(kind, languages::ENCRYPTED_KIND | hidden::SUBMODULE_KIND)
}

/// The entries for the code under the targets that no reader went into.
fn unopened_code(scanner: &Scanner, seen: &Seen) -> Vec<NotRead> {
    let mut entries = Vec::new();
    for path in &seen.encrypted_files {
        entries.push(languages::ENCRYPTED.entry(path));
    }

    // A repeated scan reads a share of the input, and says nothing of the rest.
    if scanner.request.only.is_none() {
        let hidden = Hidden::new(scanner);
        for target in &scanner.workspace.targets {
            entries.extend(survey(scanner, target, &seen.roots, &hidden));
        }
    }
    entries.retain(|entry| !scanner.projects.excludes(&entry.path));
    entries
}

fn survey(
    scanner: &Scanner,
    target: &Path,
    roots: &FxHashSet<PathBuf>,
    hidden: &Hidden,
) -> Vec<NotRead> {
    let tree = &scanner.workspace.tree;
    if !tree.is_dir(target) {
        return unread_code::entries(scanner, target, &[target.to_owned()], roots);
    }

    let listing = tree.listing(target);
    let (mut entries, passed_by) = rayon::join(
        || unread_code::entries(scanner, target, &listing.files, roots),
        || hidden.entries(target, &listing),
    );
    entries.extend(passed_by);
    entries
}

/// `a`, `a and b`, or `a, b, c and 2 more`.
fn enumerate<T: AsRef<str>>(names: impl IntoIterator<Item = T>, max_named: usize) -> String {
    let mut names: Vec<_> = names
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect();
    if names.len() > max_named + 1 {
        let others = names.len() - max_named;
        names.truncate(max_named);
        names.push(format!("{others} more"));
    }

    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        return last;
    }
    format!("{} and {last}", names.join(", "))
}
