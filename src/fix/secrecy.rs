//! Tells which lines of source may not be printed.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};

use hardpan_iac::{File, Pos};
use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Part, Survey};
use crate::scan::redact::Redactor;

pub struct Secrecy<'a> {
    survey: &'a Survey,
    redactors: Vec<(&'a Part, OnceCell<Redactor>)>,
    /// The configurations that read each template, or the files of each folder.
    readers: FxHashMap<PathBuf, FxHashSet<usize>>,
    known: RefCell<FxHashMap<(Pos, usize), bool>>,
}

impl<'a> Secrecy<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        let mut readers = FxHashMap::<_, FxHashSet<_>>::default();
        for (at, part) in survey.parts.values().enumerate() {
            for place in part.places(&survey.workspace) {
                readers.entry(place).or_default().insert(at);
            }
        }
        let redactors = survey.parts.values().map(|part| (part, OnceCell::new())).collect();
        Self { survey, redactors, readers, known: RefCell::default() }
    }

    /// Whether a line, counted from 1, holds a secret.
    pub fn is_secret(&self, file: &File, line: usize) -> bool {
        let is_secret = || file.line(line).is_some_and(|text| self.holds_secret(&file.path, line, text));
        *self.known.borrow_mut().entry((file.pos(0), line)).or_insert_with(is_secret)
    }

    /// Whether text that is in no file yet holds a secret.
    pub fn is_in(&self, path: &Path, text: &str) -> bool {
        text.lines().any(|line| self.holds_secret(path, 0, line))
    }

    /// Whether a diff that puts `text` in place of `range` has to show a secret, in the change or in the line after it.
    pub fn is_shown_by(&self, file: &File, range: Range<usize>, text: &str) -> bool {
        let (first, last) = (file.line_at(range.start), file.line_at(range.end));
        let rest = &file.text[range.end..];
        let follows_line = range.is_empty() && text.starts_with('\n') && rest.starts_with(['\r', '\n']);
        let ends_at_line = file.text[..range.end].ends_with('\n') && (text.is_empty() || text.ends_with('\n'));
        let mut shown = first + usize::from(follows_line)..=last + usize::from(!ends_at_line);
        shown.any(|line| self.is_secret(file, line)) || self.is_in(&file.path, text)
    }

    fn holds_secret(&self, path: &Path, number: usize, line: &str) -> bool {
        let masks = |at: usize| {
            let (part, redactor) = &self.redactors[at];
            let redactor = redactor.get_or_init(|| Redactor::new(&part.configuration, &self.survey.workspace.sources));
            redactor.line(path, number, line, false) != line || redactor.text(line) != line
        };
        match self.readers.get(path).or_else(|| self.readers.get(path.parent()?)) {
            _ if line.trim_matches([' ', '\t', '{', '}', '[', ']', ',']).is_empty() => false,
            Some(readers) => readers.iter().copied().any(masks),
            None => (0..self.redactors.len()).any(masks),
        }
    }
}
