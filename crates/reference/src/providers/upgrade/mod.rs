//! `hardpan providers upgrade`: what the code uses that a later major of a provider removes or changes.

mod bodies;
mod majors;
mod references;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use hardpan_catalog::{Catalog, requirements_of_calls};
use hardpan_readers::terraform::{Loader, Module, is_source_file};
use hardpan_scan::{Failure, Workspace};
use hardpan_schemas::providers::{Library, ProviderSchema};
use hardpan_schemas::version::{Constraint, Version};
use hardpan_syntax::Span;
use hardpan_validate_terraform::module_tree::ModuleTree;
use hardpan_validate_terraform::releases::Releases;
use hardpan_validate_terraform::{Requirements, provider_name, source_of};
use serde::Serialize;

use super::choice;
use crate::sheet::listed;
use majors::Majors;

const DEFAULT_PROVIDER: &str = "aws";

pub struct Request {
    /// Says where the code is.
    pub scan: hardpan_scan::Request,
    /// A name or a source. Without it, the only provider in use that has the major, or else AWS.
    pub provider: Option<String>,
    /// A major or a release. Without it, the newest.
    pub to: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    /// Such as `hashicorp/aws`.
    pub provider: String,
    /// The release whose schema the code was held against.
    pub to: Version,
    pub roots: Vec<Root>,
    pub changes: BTreeSet<Change>,
    pub notes: Vec<String>,
    pub errors: Vec<Failure>,
}

/// A root module that uses the provider.
#[derive(Debug, Serialize)]
pub struct Root {
    pub root: String,
    /// The locked release, or else the constraints.
    pub from: String,
}

/// One use of something that changes. They sort with the gravest first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    pub kind: Kind,
    pub file: String,
    pub line: usize,
    /// The block that has it, such as `aws_eip.nat`.
    pub address: String,
    /// The type, path or provider that changes.
    pub name: String,
    pub message: String,
    /// What is known to replace it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instead: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Constraint,
    TypeRemoved,
    ArgumentRemoved,
    AttributeRemoved,
    ReadOnly,
    Required,
    FormChanged,
    TypeChanged,
    ValueRefused,
    Conflict,
    DefaultChanged,
    Deprecated,
}

impl Kind {
    /// What the changes of this kind and its neighbours mean for the user.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Constraint => "Holding the provider back",
            Self::DefaultChanged => "Defaults that change",
            Self::Deprecated => "Newly deprecated",
            _ => "Removed or changed",
        }
    }
}

/// A change, before its place is known as a line.
struct Found {
    kind: Kind,
    span: Span,
    name: String,
    message: String,
    instead: Option<String>,
}

impl Found {
    fn new(kind: Kind, span: Span, name: &str, message: String) -> Self {
        Self {
            kind,
            span,
            name: name.to_owned(),
            message,
            instead: None,
        }
    }

    fn replaced_by(mut self, instead: Option<impl ToString>) -> Self {
        self.instead = instead.map(|name| name.to_string());
        if let Some(instead) = &self.instead {
            self.message += &format!("; use `{instead}`");
        }
        self
    }
}

pub fn run(request: &Request, library: &Library) -> Result<Reply> {
    let workspace = Workspace::open(&request.scan)?;
    let loader = Loader::new(&workspace.tree, &workspace.sources);
    let catalog = Catalog::open(&request.scan.module_folders, None)?;

    let errors = workspace.missing.clone();
    let mut folders = BTreeSet::new();
    for target in &workspace.targets {
        let (files, walk_errors) = match workspace.tree.is_file(target) {
            true => (vec![target.clone()], Vec::new()),
            false => workspace.tree.walk(target, true),
        };
        if let Some(error) = walk_errors.first() {
            bail!("cannot read {}: {error}", workspace.name_of(target));
        }
        let sources = files.iter().filter(|file| is_source_file(file));
        folders.extend(sources.filter_map(|file| file.parent().map(PathBuf::from)));
    }
    ensure!(
        !folders.is_empty() || !errors.is_empty(),
        "there is no Terraform file there"
    );

    let roots = loader.roots(&folders);
    let trees: Vec<_> = roots
        .iter()
        .map(|root| ModuleTree::of_root(&loader, root))
        .collect();
    let requirements: Vec<_> = trees
        .iter()
        .map(|tree| Requirements::of(tree, &catalog))
        .collect();
    let used = requirements.iter().flat_map(|one| one.by_source.keys());
    let target = choose_target(request, &used.collect(), library)?;

    let mut planner = Planner {
        workspace: &workspace,
        catalog: &catalog,
        releases: library.releases_of(&target.header.source),
        compared: BTreeSet::new(),
        remote_calls: BTreeSet::new(),
        reply: Reply {
            provider: target.header.source.to_string(),
            to: target.header.release,
            roots: Vec::new(),
            changes: BTreeSet::new(),
            notes: Vec::new(),
            errors: Vec::new(),
        },
        target,
    };
    for (tree, requirements) in trees.iter().zip(&requirements) {
        let (releases, _) = Releases::choose(tree, &loader, &catalog, library);
        planner.add_root(tree, requirements, &releases);
    }

    let mut reply = planner.finish();
    for error in errors.into_iter().chain(loader.errors()) {
        reply.errors.push(Failure::new(&workspace, error));
    }
    Ok(reply)
}

/// The schema to move to.
fn choose_target(
    request: &Request,
    used: &BTreeSet<&String>,
    library: &Library,
) -> Result<Arc<ProviderSchema>> {
    let wanted = choice::constraint_of(request.to.as_deref().unwrap_or_default())?;
    let wanted = wanted.unwrap_or_default();
    let target_among =
        |releases: &[Arc<ProviderSchema>]| choice::nearest_release(&wanted, releases).cloned();

    let name = request.provider.as_deref().map(str::to_ascii_lowercase);
    let name = name.as_deref().unwrap_or(DEFAULT_PROVIDER);
    let in_use = used
        .iter()
        .find(|source| *source == &name || source.ends_with(&format!("/{name}")));

    if request.provider.is_none() && in_use.is_none() {
        let mut targets = Vec::new();
        for source in used {
            let releases = library.releases_of(source);
            if releases.len() > 1 {
                targets.extend(target_among(&releases));
            }
        }
        ensure!(
            targets.len() <= 1,
            "the code uses several providers; name one"
        );
        if let Some(only) = targets.pop() {
            return Ok(only);
        }
    }

    let releases = match in_use {
        Some(source) => library.releases_of(source),
        None => choice::releases_named(name.rsplit('/').next().unwrap_or(name), library),
    };
    ensure!(
        !releases.is_empty(),
        "there is no schema of that provider; `hardpan providers import` adds one for each release"
    );
    target_among(&releases).context("cannot upgrade")
}

struct Planner<'a> {
    workspace: &'a Workspace,
    catalog: &'a Catalog,
    target: Arc<ProviderSchema>,
    /// Every schema of the provider, oldest first.
    releases: Vec<Arc<ProviderSchema>>,
    /// Each folder that was compared, and from which release. Many roots can call one module.
    compared: BTreeSet<(PathBuf, Version)>,
    remote_calls: BTreeSet<String>,
    reply: Reply,
}

impl Planner<'_> {
    fn add_root(&mut self, tree: &ModuleTree, requirements: &Requirements, releases: &Releases) {
        let source = self.reply.provider.clone();
        let Some(constraints) = requirements.by_source.get(&source) else {
            return;
        };
        let current = releases.get(&source);
        let from = match current {
            Some(current) => current.allowed.clone(),
            None => listed(&Vec::from_iter(
                constraints.iter().map(|one| &one.constraint),
            )),
        };
        let root = self.workspace.name_of(&tree.root().dir);
        self.reply.roots.push(Root {
            root: if root.is_empty() {
                ".".to_owned()
            } else {
                root
            },
            from: if from.is_empty() {
                "any".to_owned()
            } else {
                from
            },
        });

        for requirement in constraints {
            let found = self.check_constraint(
                &requirement.constraint,
                requirement.span,
                &requirement.owner.address,
            );
            self.record(&requirement.owner.address, Vec::from_iter(found));
        }

        let Some(majors) = Majors::between(
            current.map(|one| &*one.schema),
            &self.target,
            &self.releases,
        ) else {
            self.note(
                "There is no earlier schema to compare with; `hardpan providers import` adds one.",
            );
            return;
        };
        if majors.starts_earlier {
            let oldest = majors.old().header.release;
            self.note(&format!("The oldest schema is of {oldest}, so of the changes before it only removals are listed."));
        }
        for module in &tree.modules {
            if self
                .compared
                .insert((module.dir.clone(), majors.old().header.release))
            {
                self.add_module(module, &majors);
            }
        }
    }

    fn check_constraint(&self, text: &str, span: Span, address: &str) -> Option<Found> {
        let major = self.target.major();
        let mut constraint = Constraint::parse(text)?;
        constraint.narrow(Constraint::series(&major.to_string())?);
        if constraint.highest().is_some() {
            return None;
        }

        let provider = &self.target.header.provider;
        let message = match address.starts_with("module.") {
            true => format!(
                "this release of the module needs {provider} `{text}`; see `hardpan modules upgrade`"
            ),
            false => format!("`{text}` does not allow {provider} {major}; write `~> {major}.0`"),
        };
        Some(Found::new(Kind::Constraint, span, provider, message))
    }

    fn add_module(&mut self, module: &Module, majors: &Majors) {
        let source = self.reply.provider.clone();
        for (address, block) in module.resources.iter() {
            if source_of(module, provider_name(block)) == source {
                let kind = address
                    .rsplit_once('.')
                    .map_or(address.as_ref(), |(kind, _)| kind);
                self.record(
                    address,
                    bodies::compare(majors, kind, block, self.is_json(block.span)),
                );
            }
        }
        for (name, block) in module.providers.iter() {
            if source_of(module, block.label(0)) == source {
                let kind = format!("provider.{}", self.target.header.provider);
                let found = bodies::compare(majors, &kind, block, self.is_json(block.span));
                self.record(&format!("provider.{name}"), found);
            }
        }

        for (address, found) in references::compare(majors, module) {
            self.record(&address, found);
        }
        for call in requirements_of_calls(self.catalog, module) {
            self.remote_calls
                .insert(format!("module.{}", call.block.label(0)));
        }
    }

    fn is_json(&self, span: Span) -> bool {
        let place = self.workspace.sources.locate(span.start);
        place.is_some_and(|place| {
            place
                .file
                .path
                .extension()
                .is_some_and(|ending| ending == "json")
        })
    }

    fn record(&mut self, address: &str, all: Vec<Found>) {
        for found in all {
            let Some(at) = self.workspace.locate(found.span.start) else {
                continue;
            };
            self.reply.changes.insert(Change {
                kind: found.kind,
                file: at.file,
                line: at.line,
                address: address.to_owned(),
                name: found.name,
                message: found.message,
                instead: found.instead,
            });
        }
    }

    fn note(&mut self, note: &str) {
        if !self.reply.notes.iter().any(|other| other == note) {
            self.reply.notes.push(note.to_owned());
        }
    }

    fn finish(mut self) -> Reply {
        if self.reply.roots.is_empty() {
            self.note(&format!("The code does not use {}.", self.reply.provider));
            return self.reply;
        }
        if !self.remote_calls.is_empty() {
            let calls = listed(&Vec::from_iter(&self.remote_calls));
            self.note(&format!(
                "The code of modules that are not local was not compared: {calls}."
            ));
        }
        self.note("Schemas do not show changes of behaviour. Run `terraform init -upgrade`, and read the plan.");
        self.reply
    }
}
