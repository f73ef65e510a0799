//! Adds a Terraform resource beside the one that lacks it, such as an `aws_s3_bucket_versioning` beside a bucket.

use std::path::{Path, PathBuf};

use hardpan_model::{Resource, Value};
use hardpan_readers::terraform::{is_source_file, parse_source};
use hardpan_syntax::hcl::{self, Body, Expr, ExprKind};
use hardpan_syntax::node::Node;
use hardpan_syntax::{File, Pos, Sources};
use rustc_hash::FxHashMap;

use super::document::DocumentWriter;
use super::editor::check_is_no_wrapper;
use super::layout::{end_of_line_after, following, indent};
use super::parsed::{Document, ParsedFile, SyntaxTree, block_at, is_constant};
use super::patch::{Change, Patch};
use super::render::hcl::{self as render, Argument, STANDARD_INDENT};
use super::{EditResult, Editor, IN_FOREIGN_MODULE, is_in_foreign_module, provider};
use crate::snapshot::ScanContext;
use crate::source_files::BlockId;

const INVALID_SOURCE: &str = "the rule's `add` is not one `resource` block over several lines";

/// A resource that a fix adds.
pub struct Companion {
    pub kind: String,
    pub name: String,
    /// The arguments by which it refers to its resource.
    pub links: Vec<String>,
}

/// How a resource gets several instances. Its companion gets one for each of them.
#[derive(Clone, Copy)]
enum Repetition {
    Count,
    ForEach,
}

impl Editor<'_> {
    /// How a companion refers to its resource.
    pub fn reference(&self, resource: &Resource) -> String {
        let address = block_address(resource);
        match self.repetition(resource) {
            Some(Repetition::Count) => format!("{address}[count.index]"),
            Some(Repetition::ForEach) => "each.value".to_owned(),
            None => address,
        }
    }

    /// Adds `source`, one `resource` block that refers to `resource` as [`Editor::reference`] says.
    pub fn add_companion(&mut self, resource: &Resource, source: &str) -> EditResult {
        if is_in_foreign_module(resource) {
            return Err(IN_FOREIGN_MODULE.into());
        }
        let parsed = self.editable_at(resource.span.start)?;
        check_is_no_wrapper(&parsed.file)?;

        let document = hcl::parse(source, Pos::NONE).map_err(|_| INVALID_SOURCE)?;
        let [block] = document.body.blocks.as_slice() else {
            return Err(INVALID_SOURCE.into());
        };
        let kind = block.label(0);
        let owner = self.block_id(resource.span.start);
        let name = self
            .shared
            .companion_names
            .borrow_mut()
            .in_folder_of(&parsed.file, &self.scanned.scan)
            .reserve(kind, block.label(1), &owner);
        provider::check_resource(self.scanned, kind, &block.body)?;

        // The opening is written anew, and the rest stays as the rule has it.
        let (_, rest) = source.trim().split_once("{\n").ok_or(INVALID_SOURCE)?;
        let inherited = self.inherited_arguments(resource, &block.body);
        let mut lines = render::resource_opening(kind, &name, &inherited);
        if !inherited.is_empty() {
            lines.push(String::new());
        }
        lines.extend(rest.lines().map(str::to_owned));

        match &parsed.tree {
            SyntaxTree::Native(body) => self.add_native(resource, &parsed, body, &lines)?,
            SyntaxTree::Document(document) => self.add_json(&parsed, document, &lines)?,
        }

        let attributes = block.body.attributes.iter();
        let links = attributes.filter(|attribute| !is_constant(&attribute.value));
        self.edit.blocks.extend(owner);
        self.edit.companion = Some(Companion {
            kind: kind.to_owned(),
            name,
            links: links.map(|attribute| attribute.name.to_string()).collect(),
        });
        Ok(())
    }

    /// The arguments that give a companion the instances, the provider and the region of its resource.
    fn inherited_arguments(&self, resource: &Resource, companion: &Body) -> Vec<Argument> {
        let mut arguments = Vec::new();

        let address = block_address(resource);
        match self.repetition(resource) {
            Some(Repetition::Count) => {
                let count = format!("length({address})");
                arguments.push(Argument::from_source("count", &count));
            }
            Some(Repetition::ForEach) => {
                arguments.push(Argument::from_source("for_each", &address));
            }
            None => {}
        }

        if let Some(provider) = self.argument_source(resource, "provider") {
            arguments.push(Argument::from_source("provider", &provider));
        }

        if self.argument_source(resource, "region").is_some()
            && companion.attribute("region").is_none()
        {
            let region = format!("{}.region", self.reference(resource));
            arguments.push(Argument::from_source("region", &region));
        }
        arguments
    }

    fn repetition(&self, resource: &Resource) -> Option<Repetition> {
        let up_to_key = resource.address.strip_suffix(']')?;
        if self.argument_source(resource, "count").is_some() {
            return Some(Repetition::Count);
        }

        // The argument may be in an override file. Then the key tells: only `for_each` gives one in quotes.
        if self.argument_source(resource, "for_each").is_some() || up_to_key.ends_with('"') {
            Some(Repetition::ForEach)
        } else {
            Some(Repetition::Count)
        }
    }

    /// The source of an argument in the resource's own block.
    fn argument_source(&self, resource: &Resource, name: &str) -> Option<String> {
        let start = resource.span.start;
        let parsed = self.parsed_at(start).ok()?;
        match &parsed.tree {
            SyntaxTree::Native(body) => {
                let expr = block_at(body, start)?.body.expr(name)?;
                Some(parsed.text()[parsed.range(expr.span)].to_owned())
            }
            SyntaxTree::Document(document) => {
                let node = document.maps.get(&parsed.file.offset(start))?.get(name)?;
                Some(node.as_str().unwrap_or_default().to_owned())
            }
        }
    }

    /// Puts the companion's lines after its resource, in the file's own indentation.
    fn add_native(
        &mut self,
        resource: &Resource,
        parsed: &ParsedFile,
        file_body: &Body,
        lines: &[String],
    ) -> EditResult {
        if let Some(block) = block_at(file_body, resource.span.start)
            && let Some(lifecycle) = block.body.blocks_of("lifecycle").next()
            && lifecycle.body.attribute("enabled").is_some()
        {
            return Err(
                "`lifecycle.enabled` decides whether it exists, which a companion cannot follow"
                    .into(),
            );
        }

        let mut reindented = vec![String::new()];
        for line in lines {
            let depth = indent(line, 0).len() / STANDARD_INDENT.len();
            reindented.push(parsed.indent_unit.repeat(depth) + line.trim_start());
        }

        let end = end_of_line_after(parsed.text(), parsed.file.offset(resource.span.end));
        self.splice(parsed, end..end, &following(&reindented, ""))
    }

    /// Puts the block that the lines hold among the resources of a file in Terraform's JSON syntax.
    fn add_json(
        &mut self,
        parsed: &ParsedFile,
        document: &Document,
        lines: &[String],
    ) -> EditResult {
        let file = Sources::default()
            .add(PathBuf::new(), lines.join("\n"))
            .map_err(|_| INVALID_SOURCE)?;
        let native = hcl::parse(&file.text, file.pos(0)).map_err(|_| INVALID_SOURCE)?;
        let block = native.body.blocks.first().ok_or(INVALID_SOURCE)?;
        let kind = block.label(0);

        // `resource` holds a map of types, or a list of such maps.
        let resources = document.root.get("resource").ok_or(INVALID_SOURCE)?;
        let types = resources.items().last().unwrap_or(resources);
        if !types.get(kind).is_none_or(Node::is_map) {
            return Err(format!(
                "`{kind}` is written as a list, to which a fix does not add"
            ));
        }

        let mut patch = Patch::default();
        let path = format!("{kind}.{}", block.label(1));
        patch.insert_at_path(&path, Change::Set(body_as_json(&block.body, &file)));
        DocumentWriter::new(self, parsed, document).patch_map(types, &patch, &[])
    }
}

fn block_address(resource: &Resource) -> String {
    format!("{}.{}", resource.kind, resource.name)
}

/// The resource names that are taken in each module, by its folder.
#[derive(Default)]
pub(super) struct CompanionNames {
    by_folder: FxHashMap<PathBuf, TakenNames>,
}

impl CompanionNames {
    fn in_folder_of(&mut self, file: &File, scan: &ScanContext) -> &mut TakenNames {
        let folder = file.path.parent().unwrap_or(&file.path);
        self.by_folder
            .entry(folder.to_owned())
            .or_insert_with(|| TakenNames::declared_in(folder, scan))
    }
}

/// Each `type.name` of one module, and the block whose companion got it in this round. A declared one has none.
struct TakenNames(FxHashMap<String, Option<BlockId>>);

impl TakenNames {
    fn declared_in(folder: &Path, scan: &ScanContext) -> Self {
        let mut names = FxHashMap::default();
        for file in scan.files_in(folder) {
            if !is_source_file(&file.path) {
                continue;
            }
            let Ok(document) = parse_source(&file.path, &file.text, Pos::NONE) else {
                continue;
            };
            for block in document.body.blocks_of("resource") {
                names.insert(format!("{}.{}", block.label(0), block.label(1)), None);
            }
        }
        Self(names)
    }

    /// The first free one of `wanted`, `wanted_2` and so on. Every instance of `owner` gets the same.
    fn reserve(&mut self, kind: &str, wanted: &str, owner: &Option<BlockId>) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        loop {
            let address = format!("{kind}.{name}");
            let holder = self.0.entry(address).or_insert_with(|| owner.clone());
            if holder == owner {
                return name;
            }

            number += 1;
            name = format!("{wanted}_{number}");
        }
    }
}

/// A block's body in Terraform's JSON syntax.
fn body_as_json(body: &Body, file: &File) -> Value {
    let mut entries = Vec::new();
    for attribute in &body.attributes {
        // A provider is named by a bare string, and not by a template.
        let value = if attribute.name == "provider" {
            attribute.value.as_dotted().into()
        } else {
            expr_as_json(&attribute.value, file)
        };
        entries.push((attribute.name.clone(), value));
    }

    for block in &body.blocks {
        let same_kind = body.blocks_of(&block.kind);
        let bodies = same_kind.map(|block| body_as_json(&block.body, file));
        entries.push((block.kind.clone(), Value::list(bodies)));
    }
    Value::object(entries)
}

fn expr_as_json(expr: &Expr, file: &File) -> Value {
    match &expr.kind {
        ExprKind::Literal(literal) => literal.into(),
        ExprKind::Tuple(items) => Value::list(items.iter().map(|item| expr_as_json(item, file))),
        _ => format!("${{{}}}", &file.text[file.range(expr.span)]).into(),
    }
}
