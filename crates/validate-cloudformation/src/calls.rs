//! Calls of intrinsic functions in either spelling, and the form of value that a node gives.

use std::ops::Range;

use hardpan_schemas::cloudformation::Kind;
use hardpan_syntax::node::{Content, Node};
use smol_str::{SmolStr, format_smolstr};

use crate::names::Names;

pub(crate) struct Call<'a> {
    /// Without `Fn::` or `!`.
    pub name: &'a str,
    /// It has no tag that belongs to this call.
    pub argument: Node,
    pub range: Range<usize>,
    /// Whether it is written as a tag, such as `!Sub`.
    pub is_short: bool,
}

impl<'a> Call<'a> {
    pub fn of(node: &'a Node) -> Option<Self> {
        // YAML's own tags, such as `!!str`, are no functions.
        if let Some(name) = node.tag.as_deref().and_then(|tag| tag.strip_prefix('!'))
            && !name.starts_with('!')
        {
            let mut argument = node.clone();
            argument.tag = None;
            argument.alias = None;
            return Some(Self {
                name,
                argument,
                range: node.range.clone(),
                is_short: true,
            });
        }

        let [entry] = node.entries() else {
            return None;
        };
        let name = match entry.key.as_str() {
            "Ref" => "Ref",
            // A loop adds entries to the map that it stands in, and has no value of its own.
            key if key.starts_with("Fn::ForEach") => return None,
            key if key.starts_with("Rain::") => key,
            "Fn::Ref" => "Fn::Ref",
            key => key.strip_prefix("Fn::")?,
        };
        Some(Self {
            name,
            argument: entry.value.clone(),
            range: node.range.clone(),
            is_short: false,
        })
    }

    /// Such as `Fn::Sub`.
    pub fn title(&self) -> SmolStr {
        match self.name {
            "Ref" | "Condition" | "Fn::Ref" => self.name.into(),
            name => format_smolstr!("Fn::{name}"),
        }
    }

    /// The resource and attribute of a `Fn::GetAtt`, if both are written out.
    pub fn attribute(&self) -> Option<(&str, &str)> {
        match self.argument.items() {
            _ if self.name != "GetAtt" => None,
            [resource, attribute] => Some((literal(resource)?, literal(attribute)?)),
            _ => literal(&self.argument)?.split_once('.'),
        }
    }

    /// What a `Ref` names, if that is written out.
    pub fn target(&self) -> Option<&str> {
        literal(&self.argument).filter(|_| self.name == "Ref")
    }
}

/// The text of a scalar that is no call.
pub(crate) fn literal(node: &Node) -> Option<&str> {
    let is_call = node
        .tag
        .as_deref()
        .is_some_and(|tag| !tag.starts_with("!!"));
    node.as_str().filter(|_| !is_call)
}

pub(crate) fn is_null(node: &Node) -> bool {
    literal(node).is_some() && node.scalar().is_null()
}

/// Whether it is a map that is no call.
pub(crate) fn is_plain_map(node: &Node) -> bool {
    node.is_map() && Call::of(node).is_none()
}

/// Whether it is a list that is no call.
pub(crate) fn is_plain_list(node: &Node) -> bool {
    matches!(node.content, Content::List(_)) && Call::of(node).is_none()
}

/// The forms of value that CloudFormation does not convert between.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Scalar,
    List,
    Map,
}

impl Form {
    /// `None` if it is not known, or depends on a condition.
    pub fn of(node: &Node, names: &Names) -> Option<Self> {
        let Some(call) = Call::of(node) else {
            return match &node.content {
                Content::Scalar(text) if names.template.has_hole_in(text) => None,
                Content::Scalar(_) => Some(Self::Scalar),
                Content::List(_) => Some(Self::List),
                Content::Map(_) => Some(Self::Map),
            };
        };
        match call.name {
            "Sub" | "Join" | "Base64" | "ImportValue" | "ToJsonString" | "Length" => {
                Some(Self::Scalar)
            }
            "Split" | "GetAZs" | "Cidr" => Some(Self::List),
            "Ref" => names.form_of(call.target()?),
            "GetAtt" => {
                let (resource, attribute) = call.attribute()?;
                let schema = names.schema_of(resource)?;
                let attribute = schema.attribute(attribute)?;
                match schema.shapes[attribute.shape].kinds[..] {
                    _ if attribute.unlisted => None,
                    [Kind::Array] => Some(Self::List),
                    [Kind::String | Kind::Integer | Kind::Number | Kind::Boolean] => {
                        Some(Self::Scalar)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Scalar => "a single value",
            Self::List => "a list",
            Self::Map => "a map",
        }
    }
}
