//! Collects the splices of one fix, and holds each to what may be edited.

use std::cell::RefCell;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use hardpan_model::{Deployment, Language, Resource};
use hardpan_readers::terragrunt::is_config_file;
use hardpan_syntax::{File, Pos, Span};
use rustc_hash::FxHashMap;

use super::companion::CompanionNames;
use super::document::DocumentWriter;
use super::native::NativeWriter;
use super::parsed::{ParsedFile, SyntaxTree, block_at};
use super::patch::Patch;
use super::values::field;
use super::{
    Edit, EditResult, IN_FOREIGN_MODULE, Refusal, Splice, align, is_in_foreign_module, layout,
    origin, provider,
};
use crate::secrecy::Secrecy;
use crate::snapshot::ScannedDeployment;
use crate::source_files::{BlockId, SourceFiles};

const BLOCK_NOT_FOUND: &str = "its block could not be found in the source";

/// What the edits of one round share.
pub struct Editors<'a> {
    files: &'a SourceFiles,
    pub(super) secrecy: Secrecy<'a>,
    /// By identity and not by path, since each scan has its own copy of a file, with positions of its own.
    parsed: RefCell<FxHashMap<*const File, Option<Rc<ParsedFile>>>>,
    pub(super) companion_names: RefCell<CompanionNames>,
}

impl<'a> Editors<'a> {
    pub fn new(files: &'a SourceFiles, secrecy: Secrecy<'a>) -> Self {
        Self {
            files,
            secrecy,
            parsed: RefCell::default(),
            companion_names: RefCell::default(),
        }
    }

    /// One of a deployment's files. `None` if it is of a kind that is not edited.
    pub fn parsed(&self, file: &Arc<File>, deployment: &Deployment) -> Option<Rc<ParsedFile>> {
        let mut parsed = self.parsed.borrow_mut();
        parsed
            .entry(Arc::as_ptr(file))
            .or_insert_with(|| ParsedFile::new(Arc::clone(file), deployment).map(Rc::new))
            .clone()
    }

    /// Begins an edit that leaves alone the `accepted` blocks and arguments, in which a comment accepts the finding.
    pub fn start<'e>(&'e self, scanned: &'e ScannedDeployment, accepted: &'e [Span]) -> Editor<'e> {
        Editor {
            shared: self,
            scanned,
            accepted,
            edit: Edit::default(),
            splices_at_origins: 0,
            keeps_columns: false,
            native_files: FxHashMap::default(),
        }
    }
}

/// Builds the [`Edit`] of one fix.
pub struct Editor<'a> {
    pub(super) shared: &'a Editors<'a>,
    pub(super) scanned: &'a ScannedDeployment,
    accepted: &'a [Span],
    pub(super) edit: Edit,
    /// How many of the splices are where a value comes from, and not in the resource's own block.
    pub(super) splices_at_origins: usize,
    /// No line is to be realigned.
    pub(super) keeps_columns: bool,
    /// The edited files that are in Terraform's native syntax, by real path.
    native_files: FxHashMap<PathBuf, Arc<File>>,
}

/// The part of a patch that belongs in one block.
struct BlockPatch {
    /// Any position in the block.
    pos: Pos,
    patch: Patch,
}

impl Editor<'_> {
    /// Adds the splices that make the patch's changes to a resource.
    pub fn patch(&mut self, resource: &Resource, patch: &Patch) -> EditResult {
        provider::check_arguments(self.scanned, resource, patch)?;
        if is_in_foreign_module(resource) {
            return self.patch_through_call(resource, patch);
        }

        let direct_splices = self.direct_splice_count();
        for block_patch in split_by_block(resource, patch) {
            self.patch_block(resource, &block_patch)?;
        }

        // An edit to the block itself, unlike one to a value that it is given, reaches all its instances.
        if self.direct_splice_count() > direct_splices {
            self.edit.blocks.extend(self.block_id(resource.span.start));
        }
        Ok(())
    }

    /// A module that is not the user's can be changed only by the arguments that the user's code gives it.
    fn patch_through_call(&mut self, resource: &Resource, patch: &Patch) -> EditResult {
        for (name, change) in patch.changes() {
            let values = field(std::slice::from_ref(&resource.attributes), name);
            let Err(reason) = origin::change(self, name, change, &values) else {
                continue;
            };

            if values[0].origin.argument.is_some() {
                return Err(format!("{IN_FOREIGN_MODULE}, and {reason}"));
            }
            return Err(format!(
                "{IN_FOREIGN_MODULE}; if the module has an input for `{name}`, set it in the call"
            ));
        }
        Ok(())
    }

    fn patch_block(&mut self, resource: &Resource, block_patch: &BlockPatch) -> EditResult {
        let BlockPatch { pos, patch } = block_patch;
        let parsed = self.parsed_at(*pos)?;
        check_is_no_wrapper(&parsed.file)?;
        let values = std::slice::from_ref(&resource.attributes);

        match &parsed.tree {
            SyntaxTree::Native(body) => {
                let block = block_at(body, *pos).ok_or(BLOCK_NOT_FOUND)?;
                NativeWriter::new(self, &parsed).patch_block(block, patch, values)
            }
            SyntaxTree::Document(document) => {
                let offset = parsed.file.offset(*pos);
                let map = if *pos == resource.span.start {
                    document.maps.get(&offset)
                } else {
                    document.map_with_key_at(offset)
                };
                let map = map.ok_or(BLOCK_NOT_FOUND)?;

                let mut writer = DocumentWriter::new(self, &parsed, document);
                if document.is_terraform {
                    writer.patch_map(map, patch, values)
                } else {
                    writer.patch_definition(resource, map, patch)
                }
            }
        }
    }

    fn direct_splice_count(&self) -> usize {
        self.edit.splices.len() - self.splices_at_origins
    }

    /// Puts the splices in order, and widens them where neighbouring lines have to move to stay aligned.
    pub fn finish(mut self) -> Result<Edit, Refusal> {
        // The sort is stable, so insertions at one offset stay in the order in which they were made.
        let mut splices = std::mem::take(&mut self.edit.splices);
        splices.sort_by(|a, b| (&a.path, a.start, a.end).cmp(&(&b.path, b.start, b.end)));
        splices.dedup();

        if splices.is_empty() {
            return Err("what the fix sets is already there".into());
        }
        for [first, second] in splices.array_windows() {
            if first.path == second.path && first.end > second.start {
                return Err("its parts would overwrite each other".into());
            }
        }

        for in_file in splices.chunk_by(|a, b| a.path == b.path) {
            let Some(file) = self.native_files.get(&in_file[0].path) else {
                self.edit.splices.extend_from_slice(in_file);
                continue;
            };
            for nearby in in_file.chunk_by(|a, b| align::are_neighbours(&file.text, a, b)) {
                match self.realigned(file, nearby) {
                    Some(widened) => self.edit.splices.push(widened),
                    None => self.edit.splices.extend_from_slice(nearby),
                }
            }
        }
        Ok(self.edit)
    }

    /// One splice in place of these, if neighbours have to move, and none of those is secret or accepted.
    fn realigned(&self, file: &File, nearby: &[Splice]) -> Option<Splice> {
        if self.keeps_columns {
            return None;
        }
        let widened = align::realigned(&file.text, nearby)?;
        let range = widened.start..widened.end;
        if self.overwrites_accepted(file, &range)
            || self.shared.secrecy.is_shown_by(file, range, &widened.text)
        {
            return None;
        }
        Some(widened)
    }

    /// Puts `text` in place of `range`, with the file's own line ends. Every change of every writer comes through here.
    pub(super) fn splice(
        &mut self,
        parsed: &ParsedFile,
        range: Range<usize>,
        text: &str,
    ) -> EditResult {
        let file = &parsed.file;
        if self.overwrites_accepted(file, &range) {
            return Err("it would overwrite a part whose finding a comment accepts".into());
        }
        if is_generated(&file.text) {
            return Err(
                "its file says that it is generated, so an edit would be overwritten".into(),
            );
        }
        let path = self.shared.files.editable_path(&file.path)?;

        self.edit.shows_secret |= self.shared.secrecy.is_shown_by(file, range.clone(), text);
        if matches!(parsed.tree, SyntaxTree::Native(_)) {
            self.native_files.insert(path.clone(), Arc::clone(file));
        }
        self.edit.splices.push(Splice {
            path,
            start: range.start,
            end: range.end,
            text: text.replace('\n', layout::newline(&file.text, range.start)),
        });
        Ok(())
    }

    /// The file at `pos`.
    pub(super) fn parsed_at(&self, pos: Pos) -> Result<Rc<ParsedFile>, Refusal> {
        let Some(place) = self.scanned.locate(pos) else {
            return Err("its source is not on disk".into());
        };
        let parsed = self.shared.parsed(&place.file, self.scanned.deployment());
        parsed.ok_or_else(|| "its file is of a kind that is not edited".into())
    }

    /// The file at `pos`, if it is the user's to edit.
    pub(super) fn editable_at(&self, pos: Pos) -> Result<Rc<ParsedFile>, Refusal> {
        let parsed = self.parsed_at(pos)?;
        self.shared.files.editable_path(&parsed.file.path)?;
        Ok(parsed)
    }

    pub(super) fn block_id(&self, start: Pos) -> Option<BlockId> {
        let place = self.scanned.locate(start)?;
        Some(self.shared.files.block_id(&place))
    }

    /// Whether a comment accepts the finding at this position.
    pub(super) fn is_accepted(&self, pos: Pos) -> bool {
        self.accepted.iter().any(|span| span.contains(pos))
    }

    fn overwrites_accepted(&self, file: &File, range: &Range<usize>) -> bool {
        let start = file.pos(range.start);
        let end = file.pos(range.end);
        let mut accepted = self.accepted.iter();
        !range.is_empty() && accepted.any(|span| span.start < end && start < span.end)
    }

    /// Whether a diff can show a line put after the one at `offset`: neither that nor the next holds a secret.
    pub(super) fn can_show_line_after(&self, parsed: &ParsedFile, offset: usize) -> bool {
        let line = parsed.file.line_at(offset);
        let secrecy = &self.shared.secrecy;
        !secrecy.is_secret(&parsed.file, line) && !secrecy.is_secret(&parsed.file, line + 1)
    }
}

/// A block whose place is in one of Terragrunt's files is no block there, but text or a `source`.
pub(super) fn check_is_no_wrapper(file: &File) -> EditResult {
    if is_config_file(&file.path) {
        return Err(
            "it is in code that Terragrunt generates or downloads, which is not edited".into(),
        );
    }
    Ok(())
}

/// An override file may hold some of a resource's arguments, and each is edited where it takes effect.
fn split_by_block(resource: &Resource, patch: &Patch) -> Vec<BlockPatch> {
    let mut blocks = Vec::<BlockPatch>::new();
    for (name, change) in patch.changes() {
        let pos = overriding_site(resource, name).unwrap_or(resource.span.start);
        if let Some(block) = blocks.iter_mut().find(|block| block.pos == pos) {
            block.patch.push(name, change.clone());
            continue;
        }

        let mut patch = Patch::default();
        patch.push(name, change.clone());
        blocks.push(BlockPatch { pos, patch });
    }
    blocks
}

/// Where an argument is written, if that is in an override file and not in the resource's own block.
fn overriding_site(resource: &Resource, name: &str) -> Option<Pos> {
    if resource.language != Language::TERRAFORM {
        return None;
    }

    let site = resource.attributes.get(name)?.origin.site;
    let is_elsewhere = site.is_some() && !resource.span.contains(site);
    is_elsewhere.then_some(site)
}

/// Whether the first line is a comment by which a generator marks its files.
fn is_generated(text: &str) -> bool {
    if !text.starts_with(['#', '/']) {
        return false;
    }
    let comment = text.lines().next().unwrap_or_default().to_lowercase();
    comment.contains("generated by terragrunt")
        || (comment.contains("generated") && comment.contains("do not edit"))
}
