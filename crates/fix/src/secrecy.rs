//! Tells which lines of source may not be printed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use hardpan_scan::redact::{FileMasks, Reader};
use hardpan_syntax::File;
use rustc_hash::FxHashMap;
use similar::{Algorithm, capture_diff_slices};

use crate::codebase::Codebase;
use crate::snapshot::Snapshot;

/// The number given to a line that an edit would write. The lines of a file count from 1.
const NEW_LINE: usize = 0;

/// Asks the redactor of every deployment that reads a file, and remembers the answers.
pub struct Secrecy<'a> {
    codebase: &'a Codebase<'a>,
    /// `None` if nothing is going to be printed.
    snapshot: Option<&'a Snapshot>,
    /// By real path.
    masks: RefCell<FxHashMap<PathBuf, FileMasks>>,
    /// Every caller of a module asks about the same lines.
    answers: RefCell<FxHashMap<Line, bool>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Line {
    real_path: PathBuf,
    number: usize,
    text: String,
}

impl<'a> Secrecy<'a> {
    pub fn new(codebase: &'a Codebase<'a>, snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot: Some(snapshot),
            ..Self::none(codebase)
        }
    }

    /// Takes no line for secret. It is for edits that are never printed.
    pub fn none(codebase: &'a Codebase<'a>) -> Self {
        Self {
            codebase,
            snapshot: None,
            masks: RefCell::default(),
            answers: RefCell::default(),
        }
    }

    /// Whether a line, counted from 1, holds a secret.
    pub fn is_secret(&self, file: &File, number: usize) -> bool {
        file.line(number)
            .is_some_and(|text| self.holds_secret(file, number, text))
    }

    /// Whether a diff that puts `text` in place of `range` has to show a secret, in the change or in the line after it.
    pub fn is_shown_by(&self, file: &File, range: Range<usize>, text: &str) -> bool {
        // Whole lines that are put after a line leave that line as it is.
        let mut first_shown = file.line_at(range.start);
        let rest = &file.text[range.end..];
        if range.is_empty() && text.starts_with('\n') && rest.starts_with(['\r', '\n']) {
            first_shown += 1;
        }

        // `git apply` needs one line after the change. If the change ends with a line, its end lies in that next one.
        let mut last_shown = file.line_at(range.end);
        let ends_with_line =
            file.text[..range.end].ends_with('\n') && (text.is_empty() || text.ends_with('\n'));
        if !ends_with_line {
            last_shown += 1;
        }

        (first_shown..=last_shown).any(|number| self.is_secret(file, number))
            || text
                .lines()
                .any(|line| self.holds_secret(file, NEW_LINE, line))
    }

    /// The lines of a file before any edit that hold a secret in this snapshot, as they were or as they were edited.
    pub fn lines_that_became_secret(&self, original: &File) -> BTreeSet<usize> {
        let mut numbers = BTreeSet::new();
        let Some(edited) = self.as_scanned(original) else {
            return numbers;
        };

        let old_lines: Vec<_> = original.text.lines().collect();
        let new_lines: Vec<_> = edited.text.lines().collect();
        for operation in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
            let (old, new) = (operation.old_range(), operation.new_range());
            for index in new.clone() {
                if !self.is_secret(&edited, index + 1) {
                    continue;
                }
                if old.len() == new.len() {
                    numbers.insert(old.start + (index - new.start) + 1);
                } else {
                    numbers.extend(old.start + 1..=old.end);
                }
            }
        }
        numbers
    }

    /// This snapshot's copy of a file.
    fn as_scanned(&self, file: &File) -> Option<Arc<File>> {
        let real_path = self.codebase.files.real_path(&file.path);
        let dependent = self
            .codebase
            .dependencies
            .dependents_of(real_path)
            .first()?;
        let scanned = self.snapshot?.deployments.get(&dependent.deployment)?;

        let mut files = scanned.scan.files_in(dependent.path.parent()?).iter();
        files.find(|other| other.path == *dependent.path).cloned()
    }

    fn holds_secret(&self, file: &File, number: usize, text: &str) -> bool {
        let Some(snapshot) = self.snapshot else {
            return false;
        };
        let without_punctuation = text.trim_matches([' ', '\t', '{', '}', '[', ']', ',']);
        if without_punctuation.is_empty() {
            return false;
        }

        let real_path = self.codebase.files.real_path(&file.path);
        let line = Line {
            real_path: real_path.to_owned(),
            number,
            text: text.to_owned(),
        };
        if let Some(answer) = self.answers.borrow().get(&line) {
            return *answer;
        }

        let mut readers = Vec::new();
        for dependent in self.codebase.dependencies.dependents_of(real_path) {
            // Without one of the deployments that read the file, nothing in it is known to be safe.
            let Some(scanned) = snapshot.deployments.get(&dependent.deployment) else {
                return true;
            };
            readers.push(Reader {
                redactor: scanned.redactor(),
                path: &dependent.path,
            });
        }

        let mut masks_by_file = self.masks.borrow_mut();
        let masks = masks_by_file
            .entry(real_path.to_owned())
            .or_insert_with(|| FileMasks::new(file, &readers));
        let is_masked = masks.line(&readers, number, text) != text;

        self.answers.borrow_mut().insert(line, is_masked);
        is_masked
    }
}
