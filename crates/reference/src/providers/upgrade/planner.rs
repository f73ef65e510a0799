//! Goes through the roots that use a provider, and gathers their changes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use hardpan_catalog::{Catalog, requirements_of_calls};
use hardpan_readers::terraform::Module;
use hardpan_scan::Workspace;
use hardpan_schemas::providers::{Library, ProviderSchema};
use hardpan_schemas::version::{Constraint, Version};
use hardpan_syntax::Span;
use hardpan_validate_terraform::module_tree::ModuleTree;
use hardpan_validate_terraform::releases::Releases;
use hardpan_validate_terraform::{Requirements, provider_name, source_of};

use super::majors::Majors;
use super::{Change, Found, Kind, Reply, Root, bodies, references};
use crate::sheet::listed;

pub struct Planner<'a> {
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

impl<'a> Planner<'a> {
    pub fn new(
        workspace: &'a Workspace,
        catalog: &'a Catalog,
        target: Arc<ProviderSchema>,
        library: &Library,
    ) -> Self {
        Self {
            workspace,
            catalog,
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
        }
    }

    pub fn add_root(
        &mut self,
        tree: &ModuleTree,
        requirements: &Requirements,
        releases: &Releases,
    ) {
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

    pub fn finish(mut self) -> Reply {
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
