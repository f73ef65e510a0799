//! The schemas of CloudFormation's resource types, and of SAM's. `scripts/cloudformation_schemas.py` writes them.
//!
//! A type has the properties and values that it has in any Region.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use hardpan_syntax::memo::Memo;
use serde::Deserialize;
use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::packed;

const EDITION: &str = "cloudformation";

/// Where the schemas are from.
#[derive(Debug, Default, Deserialize)]
pub struct Header {
    /// Such as `cfn-lint 1.64.0`.
    pub source: String,
    /// Such as `2026-10`.
    pub date: String,
    /// The properties that each section of SAM's `Globals` takes.
    pub globals: BTreeMap<SmolStr, Vec<SmolStr>>,
}

pub fn header() -> &'static Header {
    static HEADER: LazyLock<Header> = LazyLock::new(|| {
        let found = packed::headers().find(|(edition, _)| *edition == EDITION);
        let header = found.and_then(|(_, header)| serde_json::from_str(header).ok());
        header.expect("the build packed this header")
    });
    &HEADER
}

/// The type of this name, such as `AWS::S3::Bucket`.
pub fn get(name: &str) -> Option<Arc<ResourceType>> {
    static PARSED: Memo<String, Option<Arc<ResourceType>>> = Memo::bounded(4096);

    PARSED.get(name, || {
        let parsed = serde_json::from_str(&packed::line(EDITION, name)?);
        Some(Arc::new(parsed.expect("the build packed this type")))
    })
}

/// The names of all types, in order.
pub fn names() -> impl Iterator<Item = &'static str> {
    packed::names(EDITION)
}

/// What one resource type accepts and exports. Its paths are dotted and have no indexes: `Tags.Key`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ResourceType {
    pub name: SmolStr,
    /// The shape of `Properties`, then each distinct one inside it. A shape may lead back to itself.
    pub shapes: Vec<Shape>,
    /// What `Fn::GetAtt` takes, sorted by name.
    pub attributes: Vec<Attribute>,
    pub read_only: Vec<SmolStr>,
    /// A change to one of these replaces the resource.
    pub create_only: Vec<SmolStr>,
    /// Some changes to one of these replace it.
    pub conditionally_create_only: Vec<SmolStr>,
    pub write_only: Vec<SmolStr>,
    pub deprecated: Vec<SmolStr>,
    /// The properties that identify a resource to import.
    pub identifier: Vec<SmolStr>,
    /// The property that holds its tags.
    pub tags: Option<SmolStr>,
    pub lifecycle: Option<Lifecycle>,
}

impl ResourceType {
    /// The shape of `Properties`.
    pub fn root(&self) -> &Shape {
        &self.shapes[0]
    }

    /// The shape whose properties are written inside a value of `shape`: itself, or that of its items or entries.
    pub fn body_of<'a>(&'a self, mut shape: &'a Shape) -> &'a Shape {
        // A list may hold lists of its own kind.
        for _ in 0..4 {
            match shape.items.or(shape.entries) {
                Some(inner) if shape.properties.is_empty() => shape = &self.shapes[inner],
                _ => break,
            }
        }
        shape
    }

    /// The property at a path such as `BucketEncryption.ServerSideEncryptionConfiguration.BucketKeyEnabled`.
    pub fn property_at(&self, path: &str) -> Option<&Property> {
        let mut names = path.split('.');
        let mut property = self.root().property(names.next()?)?;
        for name in names {
            property = self.body_of(&self.shapes[property.shape]).property(name)?;
        }
        Some(property)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes
            .iter()
            .find(|attribute| match attribute.name.strip_suffix('*') {
                Some(prefix) => name.starts_with(prefix),
                None => attribute.name == name,
            })
    }
}

/// What a value may be. Each limit is for the kinds of value that it can apply to.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Shape {
    /// Empty if it may be anything.
    pub kinds: Vec<Kind>,
    /// Sorted by name. Read-only ones are among them.
    pub properties: Vec<Property>,
    /// An object may have no keys but `properties`.
    pub closed: bool,
    /// The shape of the values under keys that the author chooses, as a position in [`ResourceType::shapes`].
    pub entries: Option<usize>,
    /// The shape of a list's items.
    pub items: Option<usize>,
    /// The exact shape for each value of an object's `Type`, as of a SAM event. `properties` is then their union.
    pub variants: Vec<Property>,
    /// The allowed values as text, if there is a list of them.
    pub values: Vec<SmolStr>,
    pub ignores_case: bool,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub min_length: Option<u64>,
    pub max_length: Option<u64>,
    pub min_items: Option<u64>,
    pub max_items: Option<u64>,
    /// A list may not hold an item twice.
    pub unique: bool,
    /// It is not anchored, and may use syntax that only Java or Python has.
    pub pattern: Option<String>,
    /// What the text stands for, such as `AWS::IAM::Role.Arn`, `ipv4-network` or `json`.
    pub format: Option<SmolStr>,
    pub default: Option<Json>,
    pub exactly_one_of: Vec<Vec<SmolStr>>,
    pub at_least_one_of: Vec<Vec<SmolStr>>,
    /// The first of each pair needs the second.
    pub requires: Vec<(SmolStr, SmolStr)>,
    /// Pairs that cannot both be set.
    pub excludes: Vec<(SmolStr, SmolStr)>,
}

impl Shape {
    pub fn property(&self, name: &str) -> Option<&Property> {
        let position = self
            .properties
            .binary_search_by(|other| other.name.as_str().cmp(name));
        Some(&self.properties[position.ok()?])
    }

    pub fn allows(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

#[derive(Debug, Deserialize)]
pub struct Property {
    pub name: SmolStr,
    /// A position in [`ResourceType::shapes`].
    pub shape: usize,
    #[serde(default)]
    pub required: bool,
}

#[derive(Debug, Deserialize)]
pub struct Attribute {
    /// Such as `Arn`, `Endpoint.Address` or `Outputs.*`.
    pub name: SmolStr,
    /// A position in [`ResourceType::shapes`].
    pub shape: usize,
    /// It is not refused, though the schema does not mark it as exported. Most such ones repeat a property.
    #[serde(default)]
    pub unlisted: bool,
}

/// How the type's service is being wound down.
#[derive(Debug, Deserialize)]
pub struct Lifecycle {
    /// `maintenance`, `sunset` or `shutdown`.
    pub status: SmolStr,
    #[serde(default)]
    pub date: SmolStr,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_parses_and_its_shapes_exist() {
        assert!(names().count() > 1500);
        for name in names() {
            let kind = get(name).unwrap();
            for shape in &kind.shapes {
                let named = shape.properties.iter().chain(&shape.variants);
                let mut inner = named
                    .map(|one| one.shape)
                    .chain(shape.items)
                    .chain(shape.entries);
                assert!(inner.all(|position| position < kind.shapes.len()), "{name}");
            }
        }
    }
}
