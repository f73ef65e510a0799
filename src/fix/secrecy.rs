//! Tells which lines of source may not be printed.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardpan_iac::File;
use rustc_hash::FxHashMap;

use super::codebase::Codebase;
use super::survey::{Root, Survey};

pub struct Secrecy<'a> {
    codebase: &'a Codebase<'a>,
    /// `None` if nothing is going to be printed.
    survey: Option<&'a Survey>,
    /// By file, line number and text, since every caller of a module asks about the same lines.
    known: RefCell<FxHashMap<(PathBuf, usize, String), bool>>,
}

impl<'a> Secrecy<'a> {
    pub fn new(codebase: &'a Codebase<'a>, survey: Option<&'a Survey>) -> Self {
        Self { codebase, survey, known: RefCell::default() }
    }

    /// Whether a line, counted from 1, holds a secret.
    pub fn is_secret(&self, file: &File, line: usize) -> bool {
        file.line(line).is_some_and(|text| self.holds_secret(&file.path, line, text))
    }

    /// Whether a diff that puts `text` in place of `range` has to show a secret, in the change or in the line after it.
    pub fn is_shown_by(&self, file: &File, range: Range<usize>, text: &str) -> bool {
        let (first, last) = (file.line_at(range.start), file.line_at(range.end));
        let rest = &file.text[range.end..];
        let follows_line = range.is_empty() && text.starts_with('\n') && rest.starts_with(['\r', '\n']);
        let ends_at_line = file.text[..range.end].ends_with('\n') && (text.is_empty() || text.ends_with('\n'));
        let mut shown = first + usize::from(follows_line)..=last + usize::from(!ends_at_line);
        shown.any(|line| self.is_secret(file, line)) || text.lines().any(|line| self.holds_secret(&file.path, 0, line))
    }

    fn holds_secret(&self, path: &Path, number: usize, line: &str) -> bool {
        let Some(survey) = self.survey else { return false };
        let masks = |(root, path): &(Root, Arc<Path>)| {
            let redactor = survey.parts.get(root).map(|part| part.redactor());
            redactor
                .is_none_or(|redactor| redactor.line(path, number, line, false) != line || redactor.text(line) != line)
        };
        let real = self.codebase.store.real(path);
        let is_masked = || self.codebase.reach.readers_of(real).iter().any(masks);
        !line.trim_matches([' ', '\t', '{', '}', '[', ']', ',']).is_empty()
            && *self.known.borrow_mut().entry((real.to_owned(), number, line.to_owned())).or_insert_with(is_masked)
    }
}
