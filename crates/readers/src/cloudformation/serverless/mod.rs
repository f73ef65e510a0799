//! Services of the Serverless Framework. `variables` fills in their `${…}`, and `lower` makes the resources that the
//! framework makes. What is under `resources` is then an ordinary template.

mod events;
mod lower;
mod syntax;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardpan_model::NotRead;
use hardpan_syntax::node::{Content, Entry, Node};
pub(super) use lower::lower;
use smol_str::SmolStr;
use variables::{ANY_STAGE, Resolver, STAGE};

use super::document::{Document, merged};
use super::evaluate::Result;
use super::intrinsics::Call;
use super::parameters::Values;
use crate::Context;

/// The sections that plugins turn into resources.
const PLUGIN_SECTIONS: [&str; 3] = ["constructs", "stepFunctions", "appSync"];
/// The sections that only hold values for variables. They are kept as they are written, to be searched for secrets.
const VALUE_SECTIONS: [&str; 3] = ["custom", "params", "stages"];

/// A service with `options` for its command line. `None` if it is not deployed to AWS.
pub(super) fn document(
    path: &Path,
    options: &Values,
    context: &Context,
) -> Result<Option<Arc<Document>>> {
    let config = context.templates.fragment(path, context)?;
    let mut resolver = Resolver::new(&config, context.open(path)?, options, context);
    let Some(root) = template_root(&config, &mut resolver)? else {
        return Ok(None);
    };

    let provider = root.get("provider");
    let cloud = provider.and_then(|provider| provider.get("name").unwrap_or(provider).as_str());
    if cloud.is_some_and(|cloud| !matches!(cloud, "" | "aws") && !resolver.holes.are_in(cloud)) {
        context.note(NotRead {
            path: path.to_owned(),
            kind: "provider",
            reason: "it is a Serverless Framework service for another cloud than AWS".to_owned(),
            advice: "Check it with a scanner for that cloud.".to_owned(),
        });
        return Ok(None);
    }

    if config
        .get("custom")
        .is_some_and(|custom| custom.get("additionalStacks").is_some())
    {
        context.note(NotRead {
            path: path.to_owned(),
            kind: "serverless",
            reason: "the stacks that a plugin makes of `custom.additionalStacks` were not read"
                .to_owned(),
            advice: "Keep each in a template of its own, which a scan finds.".to_owned(),
        });
    }

    Ok(Some(Arc::new(Document {
        holes: resolver.holes,
        is_service: true,
        options: resolver.options_read.into_iter().collect(),
        ..Document::new(root, resolver.files)
    })))
}

/// The sections under `resources`, beside those of the service that deploy something.
fn template_root(config: &Node, resolver: &mut Resolver) -> Result<Option<Node>> {
    if config.get("provider").is_none() {
        return Ok(None);
    }

    let mut entries = Vec::new();
    for entry in config.entries() {
        let key = entry.key.as_str();
        if VALUE_SECTIONS.contains(&key) || PLUGIN_SECTIONS.contains(&key) {
            entries.push(entry.clone());
        }
        if !matches!(key, "service" | "provider" | "functions" | "resources") {
            continue;
        }

        let (value, unread) = joined(&resolver.resolve(&entry.value)?);
        if key == "resources" {
            entries.extend(with_extensions(&value));
        } else {
            entries.push(Entry {
                value,
                ..entry.clone()
            });
        }

        // What is left of the section is a hole, such as a script's result.
        if key != "service"
            && let Some(hole) = unread
            && hole
                .as_str()
                .is_some_and(|text| resolver.holes.are_in(text))
        {
            entries.push(Entry::new(lower::UNREAD.into(), hole.written(), hole));
        }
    }
    Ok(Some(config.with_content(Content::Map(entries.into()))))
}

/// A section may be a list of maps, each from a file of its own. Gives them as one, and the first part that is no map.
fn joined(section: &Node) -> (Node, Option<Node>) {
    let Content::List(parts) = &section.content else {
        let unread = (!section.is_map()).then(|| section.clone());
        return (section.clone(), unread);
    };

    let mut whole = section.with_content(Content::Map([].into()));
    for part in parts.iter().filter(|part| part.is_map()) {
        whole = merged(&whole, part);
    }
    (whole, parts.iter().find(|part| !part.is_map()).cloned())
}

/// The sections of `resources`, with its `extensions` applied to `Resources`.
fn with_extensions(resources: &Node) -> Vec<Entry> {
    let mut sections = resources.entries().to_vec();
    let Some(position) = sections.iter().position(|entry| entry.key == "extensions") else {
        return sections;
    };
    let extensions = sections.remove(position);

    match sections.iter_mut().find(|entry| entry.key == "Resources") {
        Some(entry) => entry.value = merged(&entry.value, &extensions.value),
        None => sections.push(Entry {
            key: "Resources".into(),
            ..extensions
        }),
    }
    sections
}

/// What discovery learns of a service.
#[derive(Default)]
pub(super) struct Stages {
    /// The stages that its code names. Empty if it is the same in all.
    pub names: BTreeSet<SmolStr>,
    /// The files that it reads, which are no templates by themselves.
    pub files: BTreeSet<PathBuf>,
}

/// The name among a deployment's values that gives its stage.
pub(super) const STAGE_OPTION: &str = STAGE;

/// Finds the stages by reading the service with a marker for its stage, and seeing what that is looked up in.
pub(super) fn stages(path: &Path, context: &Context) -> Result<Stages> {
    let config = context.templates.fragment(path, context)?;
    let file = context.open(path)?;

    let marked = Values::from_iter([(STAGE.into(), ANY_STAGE.into())]);
    let mut probe = Resolver::new(&config, Arc::clone(&file), &marked, context);
    let root = template_root(&config, &mut probe)?;
    let mut stages = Stages {
        names: probe.stage_names,
        files: probe.stage_files,
    };
    if let Some(root) = &root {
        add_stages_of_template(root, root, &mut stages.names);
    }

    // The stage that needs no `--stage` counts too, unless it lacks values that a named one has.
    let none = Values::default();
    let mut plain = Resolver::new(&config, Arc::clone(&file), &none, context);
    template_root(&config, &mut plain)?;
    if let Some(name) = stages.names.first() {
        let options = Values::from_iter([(STAGE.into(), name.clone().into())]);
        let mut named = Resolver::new(&config, file, &options, context);
        template_root(&config, &mut named)?;

        if plain.missing_values <= named.missing_values {
            stages.names.extend(plain.stage_name()?);
        }
    }

    for files in [&probe.files, &plain.files] {
        stages.files.extend(files.brought_in().map(Path::to_owned));
    }
    Ok(stages)
}

/// Adds each text that an `Fn::Equals` compares with the stage, and each key that an `Fn::FindInMap` may take it for.
fn add_stages_of_template(node: &Node, root: &Node, names: &mut BTreeSet<SmolStr>) {
    let mut found = Vec::new();
    if let Some(call) = Call::of(node) {
        match (call.name, call.argument.items()) {
            ("Equals", [left, right]) => {
                for (stage, other) in [(left, right), (right, left)] {
                    if is_stage(stage, root) && other.tag.is_none() {
                        found.extend(other.as_str());
                    }
                }
            }
            ("FindInMap", [name, first_key, second_key, ..]) => {
                let mapping = name
                    .as_str()
                    .and_then(|name| root.get("Mappings")?.get(name));
                for row in mapping.map_or(&[][..], Node::entries) {
                    if is_stage(first_key, root) {
                        found.push(row.key.as_str());
                    } else if is_stage(second_key, root) && first_key.as_str() == Some(&row.key) {
                        found.extend(row.value.entries().iter().map(|entry| entry.key.as_str()));
                    }
                }
            }
            _ => {}
        }
    }
    found.retain(|name| variables::is_stage_name(name));
    names.extend(found.into_iter().map(SmolStr::new));

    let values = node.entries().iter().map(|entry| &entry.value);
    for child in node.items().iter().chain(values) {
        add_stages_of_template(child, root, names);
    }
}

/// Whether a node is the stage, or refers to a parameter whose default is.
fn is_stage(node: &Node, root: &Node) -> bool {
    let parameter = Call::of(node)
        .filter(|call| call.name == "Ref")
        .and_then(|call| root.get("Parameters")?.get(call.argument.as_str()?));
    let value = parameter.and_then(|parameter| parameter.get("Default"));
    value.unwrap_or(node).as_str() == Some(ANY_STAGE)
}
