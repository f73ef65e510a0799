//! What one resource type accepts and exports.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::version::Version;

/// A resource type, a data source, an ephemeral resource, or a provider's own block.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct TypeSchema {
    pub name: SmolStr,
    pub deprecated: bool,
    /// The type that replaces it.
    pub instead: Option<SmolStr>,
    /// The newest release of this major that is known to lack it.
    pub absent_in: Option<Version>,
    /// Only the header's `newer_release` has it, so little but its names is known.
    pub newer: bool,
    /// Only earlier releases of this major have it.
    pub dropped: bool,
    /// The form of the ID that `import` takes.
    pub import: Option<String>,
    /// Groups of dotted paths.
    pub exactly_one_of: Vec<Vec<SmolStr>>,
    pub at_least_one_of: Vec<Vec<SmolStr>>,
    /// The type's own body, then each distinct nested one. The fields of each are sorted by name.
    pub blocks: Vec<Vec<Field>>,
}

impl TypeSchema {
    /// The fields of the type's own body.
    pub fn fields(&self) -> &[Field] {
        self.blocks.first().map_or(&[], Vec::as_slice)
    }

    /// The fields inside a nested block, or inside an attribute that has a schema of its own.
    pub fn fields_in(&self, field: &Field) -> Option<&[Field]> {
        Some(self.blocks.get(field.block.or(field.nested)?)?)
    }

    /// The field at a dotted path with no indexes, such as `root_block_device.encrypted`.
    pub fn field_at(&self, path: &str) -> Option<&Field> {
        let mut names = path.split('.');
        let mut field = Field::find(self.fields(), names.next()?)?;
        for name in names {
            field = Field::find(self.fields_in(field)?, name)?;
        }
        Some(field)
    }
}

/// An argument, a nested block or an exported attribute. It has one of `kind`, `block` and `nested`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Field {
    pub name: SmolStr,
    #[serde(rename = "use")]
    pub usage: Usage,
    #[serde(rename = "type")]
    pub kind: Option<Type>,
    /// For a nested block, the position of its fields in [`TypeSchema::blocks`].
    pub block: Option<usize>,
    /// The same for an attribute that is written with `=`, and has a schema of its own.
    pub nested: Option<usize>,
    pub nesting: Nesting,
    /// How many blocks there must be, and may be.
    pub min: usize,
    pub max: Option<usize>,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
    /// The path or type that replaces it.
    pub instead: Option<SmolStr>,
    /// The allowed values, or for a collection those of its elements. Empty allows any.
    pub values: Vec<Json>,
    pub any_case: bool,
    pub range: Bounds,
    /// Of a string.
    pub length: Bounds,
    /// Of a collection.
    pub items: Bounds,
    pub form: Option<Form>,
    pub pattern: Option<Box<str>>,
    /// Dotted paths that cannot be set along with it.
    pub conflicts: Vec<SmolStr>,
    /// Dotted paths that must be set along with it.
    pub requires: Vec<SmolStr>,
    pub default: Option<Box<Json>>,
    /// A change to it was seen to replace the resource.
    pub replaces: bool,
    /// As on [`TypeSchema`].
    pub absent_in: Option<Version>,
    pub newer: bool,
    pub dropped: bool,
}

impl Field {
    pub fn find<'a>(fields: &'a [Self], name: &str) -> Option<&'a Self> {
        let position = fields.binary_search_by(|field| field.name.as_str().cmp(name));
        Some(&fields[position.ok()?])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Usage {
    Required,
    #[default]
    Optional,
    /// Optional, and the provider fills it in.
    Computed,
    ReadOnly,
}

/// How the blocks of one type are gathered into a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nesting {
    Single,
    Group,
    #[default]
    List,
    Set,
    Map,
}

/// A kind of text that the provider parses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Arn,
    Json,
    Cidr,
    Ip,
    Rfc3339,
    Uuid,
}

/// The least and the most that is allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Bounds(pub Option<f64>, pub Option<f64>);

impl Bounds {
    pub fn admits(self, number: f64) -> bool {
        self.0.is_none_or(|least| number >= least) && self.1.is_none_or(|most| number <= most)
    }

    pub fn is_open(self) -> bool {
        self == Self::default()
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self(Some(least), Some(most)) if least == most => write!(f, "exactly {least}"),
            Self(Some(least), Some(most)) => write!(f, "{least} to {most}"),
            Self(Some(least), None) => write!(f, "at least {least}"),
            Self(None, Some(most)) => write!(f, "at most {most}"),
            Self(None, None) => write!(f, "any"),
        }
    }
}

/// The type of an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Json")]
pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<SmolStr, Type>),
}

impl From<Json> for Type {
    fn from(json: Json) -> Self {
        Self::read(&json)
    }
}

impl Type {
    /// Reads the form that Terraform prints: `"string"`, or `["list", "string"]`.
    fn read(json: &Json) -> Self {
        let inner = &json[1];
        match json.as_str().or(json[0].as_str()) {
            Some("string") => Self::String,
            Some("number") => Self::Number,
            Some("bool") => Self::Bool,
            Some("list") => Self::List(Box::new(Self::read(inner))),
            Some("set") => Self::Set(Box::new(Self::read(inner))),
            Some("map") => Self::Map(Box::new(Self::read(inner))),
            Some("object") => {
                let mut members = BTreeMap::new();
                for (name, kind) in inner.as_object().into_iter().flatten() {
                    members.insert(name.into(), Self::read(kind));
                }
                Self::Object(members)
            }
            _ => Self::Any,
        }
    }

    /// The members of each element, if it is a list or set of objects. Terraform lets those be written as blocks.
    pub fn members_as_block(&self) -> Option<&BTreeMap<SmolStr, Type>> {
        match self {
            Self::List(element) | Self::Set(element) => match &**element {
                Self::Object(members) => Some(members),
                _ => None,
            },
            _ => None,
        }
    }
}

/// As a variable's `type` is written, with an object's members left out.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Any => write!(f, "any"),
            Self::String => write!(f, "string"),
            Self::Number => write!(f, "number"),
            Self::Bool => write!(f, "bool"),
            Self::List(element) => write!(f, "list({element})"),
            Self::Set(element) => write!(f, "set({element})"),
            Self::Map(element) => write!(f, "map({element})"),
            Self::Object(_) => write!(f, "object"),
        }
    }
}
