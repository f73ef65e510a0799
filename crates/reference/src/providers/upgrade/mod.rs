//! `hardpan providers upgrade`: what the code uses that a later major of a provider removes or changes.

mod bodies;
mod majors;
mod planner;
mod references;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use hardpan_catalog::Catalog;
use hardpan_readers::terraform::{Loader, is_source_file};
use hardpan_scan::{Failure, Workspace};
use hardpan_schemas::providers::{Library, ProviderSchema};
use hardpan_schemas::version::Version;
use hardpan_syntax::Span;
use hardpan_validate_terraform::Requirements;
use hardpan_validate_terraform::module_tree::ModuleTree;
use hardpan_validate_terraform::releases::Releases;
use serde::Serialize;

use super::choice;
use planner::Planner;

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

    let mut planner = Planner::new(&workspace, &catalog, target, library);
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
