//! Turns what a rule proposes into splices of the text as it is written.
//!
//! An [`Editor`] builds one [`Edit`]. It hands each block to the writer for that file's syntax, `native` or `document`,
//! and they hand a value that is not written in place on to `origin`.

mod align;
mod braces;
mod companion;
mod correction;
mod document;
mod document_layout;
mod editor;
mod layout;
mod native;
mod origin;
mod parsed;
mod patch;
mod provider;
mod render;
mod template;
mod values;

use std::ops::Range;
use std::path::{Path, PathBuf};

use hardpan_model::{Provenance, Resource};

use crate::source_files::BlockId;
pub use companion::Companion;
pub use editor::{Editor, Editors};
pub use origin::EditedLiteral;
pub use parsed::{Document, SyntaxTree, is_constant};
pub use patch::Patch;
pub use template::patch_as_written;

/// Why an edit is not made, as a clause.
pub type Refusal = String;

/// What comes of adding to an edit.
type EditResult = Result<(), Refusal>;

const IN_FOREIGN_MODULE: &str = "it is in a registry or git module, which is never edited";

/// Text that takes the place of a range of bytes in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Splice {
    /// The file's real path.
    pub path: PathBuf,
    pub start: usize,
    pub end: usize,
    pub text: String,
}

impl Splice {
    /// The part of `text` in `range` after these splices, which are in order.
    pub fn apply<'s>(
        splices: impl IntoIterator<Item = &'s Self>,
        text: &str,
        range: Range<usize>,
    ) -> String {
        let mut edited = String::new();
        let mut copied_to = range.start;
        for splice in splices {
            edited += &text[copied_to..splice.start];
            edited += &splice.text;
            copied_to = splice.end;
        }
        edited + &text[copied_to..range.end]
    }
}

/// One fix as splices, with what the checks must know of it.
#[derive(Default)]
pub struct Edit {
    pub splices: Vec<Splice>,
    /// It edits something that others may read too: a variable, an argument or a YAML anchor.
    pub is_indirect: bool,
    /// The names under which they would read it.
    pub names: Vec<String>,
    /// The literals that it edits where a value comes from.
    pub literals: Vec<EditedLiteral>,
    /// The blocks that it edits for all their instances.
    pub blocks: Vec<BlockId>,
    /// It writes to a SAM resource, which may lack the property.
    pub is_in_sam_resource: bool,
    pub companion: Option<Companion>,
    /// A diff of it would have to show a secret.
    pub shows_secret: bool,
}

impl Edit {
    /// The real path of each splice's file.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.splices.iter().map(|splice| splice.path.as_path())
    }
}

/// Whether a registry or git module, which is not the user's to edit, declares the resource.
pub fn is_in_foreign_module(resource: &Resource) -> bool {
    let mut calls = resource.calls.iter();
    calls.any(|call| call.provenance != Provenance::Local)
}

fn computed_by_expression(name: &str) -> Refusal {
    format!("`{name}` is computed by an expression, which a fix does not overwrite")
}
