//! A template as one tree of nodes, though its text may come from several files and have holes in it.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use hardpan_model::Value;
use hardpan_model::invalid::Invalid;
use hardpan_syntax::node::{Content, Entry, Node};
use hardpan_syntax::{File, Pos, ReadError, Span};
use smol_str::{SmolStr, format_smolstr};

use super::functions::concatenate;

/// Characters for private use, which stand around the number of a hole.
const HOLE_START: char = '\u{e000}';
const HOLE_END: char = '\u{e001}';

#[derive(Debug)]
pub(super) struct Document {
    pub root: Node,
    pub files: Files,
    pub holes: Holes,
    /// Whether it is a service of the Serverless Framework, whose `provider` and `functions` are then in `root` too.
    pub is_service: bool,
    /// The names of the options and environment variables that such a service reads.
    pub options: Vec<SmolStr>,
    /// What CloudFormation would refuse in it, once that has been asked.
    pub faults: OnceLock<Vec<Invalid>>,
}

impl Document {
    pub fn new(root: Node, files: Files) -> Self {
        Self {
            root,
            files,
            holes: Holes::default(),
            is_service: false,
            options: Vec::new(),
            faults: OnceLock::new(),
        }
    }

    /// The file that it was read from, as against those that were brought into it.
    pub fn path(&self) -> &Path {
        &self.files.first().path
    }

    /// The entries of its `Parameters`.
    pub fn parameters(&self) -> &[Entry] {
        parameters_of(&self.root)
    }
}

pub(super) fn parameters_of(root: &Node) -> &[Entry] {
    root.get("Parameters").map_or(&[], Node::entries)
}

/// The files of a document, laid end to end. The ranges of its nodes are offsets into that.
#[derive(Clone, Debug)]
pub(super) struct Files {
    /// Each with the offset at which it starts.
    list: Vec<(usize, Arc<File>)>,
}

impl Files {
    pub fn new(file: Arc<File>) -> Self {
        Self {
            list: vec![(0, file)],
        }
    }

    pub fn first(&self) -> &File {
        &self.list[0].1
    }

    /// The paths of all but the first.
    pub fn brought_in(&self) -> impl Iterator<Item = &Path> {
        self.list[1..].iter().map(|(_, file)| file.path.as_path())
    }

    /// Adds a file, and gives its parsed `root` with the ranges that it has here.
    pub fn bring_in(&mut self, file: Arc<File>, root: &Node) -> Node {
        let (last_start, last) = &self.list[self.list.len() - 1];
        // The end of a file has an offset too.
        let start = last_start + last.text.len() + 1;

        self.list.push((start, file));
        moved(root, &|offset| start + offset)
    }

    /// The file that holds an offset, and the offset within it.
    pub fn locate(&self, offset: usize) -> (&File, usize) {
        let index = self.list.partition_point(|(start, _)| *start <= offset) - 1;
        let (start, file) = &self.list[index];
        (file, offset - start)
    }

    pub fn pos(&self, offset: usize) -> Pos {
        let (file, offset) = self.locate(offset);
        file.pos(offset)
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span {
            start: self.pos(range.start),
            end: self.pos(range.end),
        }
    }

    pub fn text(&self, range: Range<usize>) -> &str {
        let (file, start) = self.locate(range.start);
        let text = file.text.get(start..start + range.len());
        text.unwrap_or_default()
    }

    pub fn error(&self, offset: usize, message: impl ToString) -> ReadError {
        let (file, offset) = self.locate(offset);
        ReadError::at(file, offset, message)
    }
}

/// A copy of a tree in which each offset has gone through `move_offset`.
pub(super) fn moved(node: &Node, move_offset: &dyn Fn(usize) -> usize) -> Node {
    let move_range = |range: &Range<usize>| move_offset(range.start)..move_offset(range.end);

    let mut copy = node.clone();
    copy.range = move_range(&node.range);
    copy.alias = node.alias.as_ref().map(move_range);
    copy.content = match &node.content {
        Content::Scalar(_) => return copy,
        Content::List(items) => {
            Content::List(items.iter().map(|item| moved(item, move_offset)).collect())
        }
        Content::Map(entries) => {
            let entries = entries.iter().map(|entry| Entry {
                key: entry.key.clone(),
                key_range: move_range(&entry.key_range),
                value: moved(&entry.value, move_offset),
                merged: entry.merged,
                replaces: entry.replaces.map(move_offset),
            });
            Content::Map(entries.collect())
        }
    };
    copy
}

/// `node` in the place of `written`, as if that were an alias of it.
pub(super) fn in_place_of(written: &Node, mut node: Node) -> Node {
    node.alias = Some(written.written());
    node
}

/// Two nodes as one: maps are joined key by key, and otherwise the later wins.
pub(super) fn merged(earlier: &Node, later: &Node) -> Node {
    if !earlier.is_map() || !later.is_map() {
        return later.clone();
    }

    let mut entries = earlier.entries().to_vec();
    let mut positions: rustc_hash::FxHashMap<&str, usize> = Default::default();
    for (position, entry) in earlier.entries().iter().enumerate() {
        positions.insert(&entry.key, position);
    }

    for entry in later.entries() {
        match positions.get(entry.key.as_str()) {
            Some(&position) if entries[position].value.is_map() && entry.value.is_map() => {
                entries[position].value = merged(&entries[position].value, &entry.value);
            }
            Some(&position) => entries[position] = entry.clone(),
            None => entries.push(entry.clone()),
        }
    }
    earlier.with_content(Content::Map(entries.into()))
}

/// The unknown values in a document's text, such as `${ssm:/db/host}` in a service. A marker stands for each.
#[derive(Debug, Default)]
pub(super) struct Holes {
    values: Vec<Value>,
}

impl Holes {
    /// Gives the marker.
    pub fn add(&mut self, value: Value) -> SmolStr {
        self.values.push(value);
        format_smolstr!("{HOLE_START}{}{HOLE_END}", self.values.len() - 1)
    }

    pub fn are_in(&self, text: &str) -> bool {
        !self.values.is_empty() && text.contains(HOLE_START)
    }

    /// A text with the value of each hole in its place.
    pub fn fill(&self, text: &str) -> Value {
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once(HOLE_START)
            && let Some((number, after)) = after.split_once(HOLE_END)
            && let Some(value) = number
                .parse()
                .ok()
                .and_then(|at: usize| self.values.get(at))
        {
            pieces.push(before.into());
            pieces.push(value.clone());
            rest = after;
        }

        pieces.push(rest.into());
        concatenate(pieces)
    }

    /// A key with `*` for each hole, since keys become addresses.
    pub fn blank_out(&self, key: &str) -> SmolStr {
        super::dynamic::with_wildcards(&self.fill(key))
    }
}
