//! Compares the top-level blocks of a Terraform file before and after an edit, to tell how far its effects can reach.

use std::path::Path;

use hardpan_readers::folder_of;
use hardpan_readers::terraform::{is_json, parse_source};
use hardpan_syntax::Sources;

use super::edits::Edit;

#[derive(PartialEq)]
struct Block {
    kind: String,
    /// The labels, joined by dots.
    name: String,
    /// `count` or `for_each`, which decides how a reference to it is written.
    repetition: Option<&'static str>,
    text: String,
}

impl Block {
    /// Whether other blocks take values from it.
    fn gives_values(&self) -> bool {
        matches!(self.kind.as_str(), "locals" | "variable" | "data")
    }

    fn has_same_address(&self, other: &Self) -> bool {
        self.kind == other.kind && self.name == other.name
    }

    /// Whether it declares the resource at this address, or calls the module that holds it.
    fn declares(&self, address: &str) -> bool {
        let prefix = match self.kind.as_str() {
            "resource" => "",
            "module" => "module.",
            _ => return false,
        };

        // What follows the name may be an index, or an address inside the module.
        let after_name = address
            .strip_prefix(prefix)
            .and_then(|rest| rest.strip_prefix(&self.name));
        after_name.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }
}

/// The blocks on both sides of an edit.
pub(super) struct BlockDiff {
    before: Vec<Block>,
    after: Vec<Block>,
}

impl BlockDiff {
    /// `None` unless the file is read with its folder, and both sides parse in the native syntax.
    pub fn of(edit: &Edit) -> Option<Self> {
        if folder_of(&edit.path).is_none() || is_json(&edit.path) {
            return None;
        }
        Some(Self {
            before: parse_blocks(&edit.path, &edit.before)?,
            after: parse_blocks(&edit.path, &edit.after)?,
        })
    }

    /// Whether a finding may now stand in another file: one that uses a changed value, or refers to a block that is
    /// gone or now takes another key.
    pub fn reaches_other_files(&self) -> bool {
        let changes_value = self
            .after
            .iter()
            .any(|block| block.gives_values() && !self.before.contains(block));
        let removes_block = self
            .before
            .iter()
            .any(|old| !self.after.iter().any(|new| new.has_same_address(old)));
        let changes_repetition = self.before.iter().any(|old| {
            let mut same = self.after.iter().filter(|new| new.has_same_address(old));
            same.any(|new| new.repetition != old.repetition)
        });
        changes_value || removes_block || changes_repetition
    }

    /// Whether the resource at this address comes from a block that the edit adds.
    pub fn adds(&self, address: &str) -> bool {
        let was_declared = self.before.iter().any(|block| block.declares(address));
        !was_declared && self.after.iter().any(|block| block.declares(address))
    }
}

fn parse_blocks(path: &Path, text: &str) -> Option<Vec<Block>> {
    let file = Sources::default()
        .add(path.to_owned(), text.replace("\r\n", "\n"))
        .ok()?;
    let document = parse_source(path, &file.text, file.pos(0)).ok()?;

    let mut blocks = Vec::new();
    for block in &document.body.blocks {
        let range = file.offset(block.span.start)..file.offset(block.span.end);
        blocks.push(Block {
            kind: block.kind.to_string(),
            name: block.labels.join("."),
            repetition: ["count", "for_each"]
                .into_iter()
                .find(|name| block.body.attribute(name).is_some()),
            text: file.text[range].to_owned(),
        });
    }
    Some(blocks)
}
