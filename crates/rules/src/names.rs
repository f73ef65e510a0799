//! Holds the resource types and attributes that a rule names to the schemas.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use hardpan_readers::cloudformation::MACRO_ATTRIBUTE;
use hardpan_schemas::cloudformation::{self, Kind, ResourceType};
use hardpan_schemas::providers::{
    self, Field, Library, ProviderSchema, Type, TypeSchema, provider_in,
};
use hardpan_schemas::spelling;

use crate::Rule;

/// What the readers add to a block's own arguments. docs/writing-rules.md lists it.
const ADDED_TO_RESOURCES: [&str; 3] = ["lifecycle", "provisioner", "tags_all"];
const ADDED_TO_PROVIDERS: [&str; 2] = ["alias", "version"];
const ADDED_TO_PROPERTIES: [&str; 5] = [
    "DeletionPolicy",
    "UpdateReplacePolicy",
    "UpdatePolicy",
    "Metadata",
    MACRO_ATTRIBUTE,
];

/// A type or an attribute that a rule names, and that no schema has.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnknownName {
    message: String,
    /// It is so near a known name that it is unlikely to be a newer one.
    pub is_near_miss: bool,
}

impl UnknownName {
    fn new<'k>(what: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        let guess = spelling::guess(name, known);
        Self {
            message: format!("{what}{}", spelling::suggestion(guess)),
            is_near_miss: guess.is_some_and(|guess| guess.is_near_miss()),
        }
    }
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Rule {
    /// What it names that no major of a provider has, be it built in or imported, or that CloudFormation lacks.
    pub fn unknown_names(&self, library: &Library) -> BTreeSet<UnknownName> {
        let reads = self.reads();
        let mut kinds: BTreeSet<_> = self.labels().collect();
        kinds.extend(
            reads
                .iter()
                .flat_map(|read| &read.types)
                .map(String::as_str),
        );

        let mut unknown = BTreeSet::new();
        for kind in kinds {
            unknown.extend(unknown_type(kind, library));
        }
        for read in &reads {
            unknown.extend(unknown_path(&read.types, &read.path, library));
        }
        unknown
    }
}

/// Every schema of the provider that a type's name implies. Blocks such as `variable` and `terraform` have none.
fn releases_for(kind: &str, library: &Library) -> Vec<Arc<ProviderSchema>> {
    if !kind.contains(['_', '.']) || kind.starts_with('@') {
        return Vec::new();
    }

    let built_in = providers::built_in().iter();
    let mut sources = BTreeSet::from_iter(library.imported_sources());
    sources.extend(built_in.map(|schema| schema.header.source.to_string()));

    let mut releases = Vec::new();
    for source in sources {
        if source.rsplit('/').next() == Some(provider_in(kind)) {
            releases.extend(library.releases_of(&source));
        }
    }
    releases
}

fn unknown_type(kind: &str, library: &Library) -> Option<UnknownName> {
    let what = format!("no schema has the type `{kind}`");
    if kind.starts_with("AWS::") {
        let is_unknown = cloudformation::get(kind).is_none();
        return is_unknown.then(|| {
            UnknownName::new(
                &what,
                kind,
                cloudformation::names().map(|name| -> &str { name }),
            )
        });
    }

    let releases = releases_for(kind, library);
    if releases.is_empty() || releases.iter().any(|release| release.get(kind).is_some()) {
        return None;
    }

    // A data source may be newer than the resource of its name, so only names of the same sort are compared.
    let sort = kind.split_once('.').map(|(prefix, _)| prefix);
    let mut known = BTreeSet::from_iter(releases.iter().flat_map(|release| release.names()));
    known.retain(|name| name.split_once('.').map(|(prefix, _)| prefix) == sort);
    Some(UnknownName::new(&what, kind, known))
}

/// A path need exist in only one major of one of the types. Of those that lack it, the ones that get furthest are quoted.
fn unknown_path(kinds: &[String], path: &str, library: &Library) -> Option<UnknownName> {
    let mut steps: Vec<_> = path.split('.').collect();
    steps.retain(|step| step.parse::<usize>().is_err());

    let mut dead_ends = Vec::new();
    for kind in kinds {
        let count_before = dead_ends.len();
        if let Some(schema) = cloudformation::get(kind) {
            dead_ends.push(dead_end_in_template(&schema, &steps)?);
        }
        for release in releases_for(kind, library) {
            if let Some(schema) = release.get(kind) {
                dead_ends.push(dead_end_in_terraform(&schema, &steps)?);
            }
        }

        // A type with no schema may have anything.
        if dead_ends.len() == count_before {
            return None;
        }
    }

    let depth = dead_ends.iter().map(|end| end.depth).max()?;
    let furthest = dead_ends.iter().filter(|end| end.depth == depth);
    let known: BTreeSet<_> = furthest
        .flat_map(|end| &end.known)
        .map(String::as_str)
        .collect();

    let lacked = steps[..=depth].join(".");
    let what = format!("no schema has `{lacked}` in {}", kinds.join(" or "));
    Some(UnknownName::new(&what, steps[depth], known))
}

/// Where a path leaves a schema.
struct DeadEnd {
    /// How many of its steps exist.
    depth: usize,
    /// The names that the next one could have.
    known: Vec<String>,
}

impl DeadEnd {
    fn new<S: ToString>(depth: usize, known: impl IntoIterator<Item = S>) -> Self {
        let known = known.into_iter().map(|name| name.to_string()).collect();
        Self { depth, known }
    }

    /// Adds what a reader adds to the top of a block. `None` if the path starts with one of those.
    fn with_added(mut self, added: &[&str], steps: &[&str]) -> Option<Self> {
        if self.depth == 0 {
            if added.contains(&steps[0]) {
                return None;
            }
            self.known.extend(added.iter().map(ToString::to_string));
        }
        Some(self)
    }
}

fn dead_end_in_terraform(schema: &TypeSchema, steps: &[&str]) -> Option<DeadEnd> {
    let added: &[&str] = if schema.name.starts_with("provider.") {
        &ADDED_TO_PROVIDERS
    } else {
        &ADDED_TO_RESOURCES
    };

    let mut fields = schema.fields();
    for (depth, step) in steps.iter().enumerate() {
        let Some(field) = Field::find(fields, step) else {
            let known = fields.iter().map(|field| &field.name);
            return DeadEnd::new(depth, known).with_added(added, steps);
        };
        match schema.fields_in(field) {
            Some(inner) => fields = inner,
            None => return dead_end_in_value(field.kind.as_ref()?, steps, depth + 1),
        }
    }
    None
}

/// Goes on from step `depth`, inside an attribute of this type.
fn dead_end_in_value(kind: &Type, steps: &[&str], depth: usize) -> Option<DeadEnd> {
    let step = steps.get(depth)?;
    match kind {
        Type::List(element) | Type::Set(element) => dead_end_in_value(element, steps, depth),
        Type::Object(members) => match members.get(*step) {
            Some(member) => dead_end_in_value(member, steps, depth + 1),
            None => Some(DeadEnd::new(depth, members.keys())),
        },
        Type::Bool | Type::Number => Some(DeadEnd::new(depth, [""; 0])),
        // A string may hold JSON.
        Type::Any | Type::Map(_) | Type::String => None,
    }
}

fn dead_end_in_template(schema: &ResourceType, steps: &[&str]) -> Option<DeadEnd> {
    let mut shape = schema.root();
    for (depth, step) in steps.iter().enumerate() {
        // An element has the path of its list. A list may hold lists of its own kind, so this goes in only once.
        if let Some(items) = shape.items.filter(|_| shape.properties.is_empty()) {
            shape = &schema.shapes[items];
        }
        if let Some(property) = shape.property(step) {
            shape = &schema.shapes[property.shape];
            continue;
        }

        let may_hold_names =
            [Kind::Object, Kind::Array, Kind::String].map(|kind| shape.allows(kind));
        if shape.entries.is_some()
            || (shape.properties.is_empty() && may_hold_names.contains(&true))
        {
            return None;
        }
        let known = shape.properties.iter().map(|property| &property.name);
        return DeadEnd::new(depth, known).with_added(&ADDED_TO_PROPERTIES, steps);
    }
    None
}
