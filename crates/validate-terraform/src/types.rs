//! The type of an expression, as far as the code shows it, and which types convert to which.

use std::rc::Rc;
use std::sync::Arc;

use hardpan_model::value::Type as VariableType;
use hardpan_readers::terraform::Module;
use hardpan_schemas::providers::{Field, Nesting, Type, Usage};
use hardpan_schemas::spelling;
use smol_str::{SmolStr, format_smolstr};

use crate::releases::Release;
use crate::scope::Described;

/// A type with more parts than this is left open, so that locals which double each other stay cheap.
const MAX_PARTS: usize = 2_000;

#[derive(Clone, Debug)]
pub enum Ty {
    /// It could be anything, so nothing about it is refused.
    Any,
    String,
    Number,
    Bool,
    List(Rc<Ty>),
    Set(Rc<Ty>),
    Map(Rc<Ty>),
    Tuple(Rc<[Ty]>),
    Object(Rc<Object>),
    /// A resource, or a block in one.
    Body(Rc<Body>),
    /// An instance of a local module.
    Outputs(Arc<Module>),
}

#[derive(Debug)]
pub struct Object {
    /// Sorted by name.
    members: Vec<Member>,
    /// Set if a provider's schema gave the members, to which a later release may have added.
    pub release: Option<Arc<Release>>,
}

#[derive(Debug)]
pub struct Member {
    pub name: SmolStr,
    pub ty: Ty,
    pub is_optional: bool,
}

impl Object {
    pub fn get(&self, name: &str) -> Option<&Ty> {
        let position = self
            .members
            .binary_search_by(|member| member.name.as_str().cmp(name));
        Some(&self.members[position.ok()?].ty)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|member| member.name.as_str())
    }
}

#[derive(Debug)]
pub struct Body {
    pub of: Described,
    /// Its position among the schema's blocks.
    pub block: usize,
    /// Dotted, with a dot at the end unless it is empty.
    pub path: SmolStr,
}

impl Body {
    pub fn fields(&self) -> &[Field] {
        self.of
            .schema
            .blocks
            .get(self.block)
            .map_or(&[], Vec::as_slice)
    }

    /// What reading one of its fields gives.
    pub fn type_of(&self, field: &Field) -> Ty {
        let Some(block) = field.block.or(field.nested) else {
            return Ty::of_attribute(field, &self.of);
        };
        let inner = Self {
            of: self.of.clone(),
            block,
            path: format_smolstr!("{}{}.", self.path, field.name),
        };

        // Of a field that only a newer release has, not even the nesting is sure.
        if field.newer {
            Ty::Any
        } else {
            Ty::Body(Rc::new(inner)).nested(field.nesting)
        }
    }
}

impl Ty {
    pub fn list(element: Self) -> Self {
        Self::List(Rc::new(element))
    }

    pub fn set(element: Self) -> Self {
        Self::Set(Rc::new(element))
    }

    pub fn map(element: Self) -> Self {
        Self::Map(Rc::new(element))
    }

    /// Of two members with one name, the later wins.
    pub fn object(mut members: Vec<Member>, release: Option<&Arc<Release>>) -> Self {
        members.reverse();
        members.sort_by(|a, b| a.name.cmp(&b.name));
        members.dedup_by(|a, b| a.name == b.name);
        Self::Object(Rc::new(Object {
            members,
            release: release.cloned(),
        }))
    }

    pub fn of_variable(kind: &VariableType) -> Self {
        match kind {
            VariableType::Any => Self::Any,
            VariableType::String => Self::String,
            VariableType::Number => Self::Number,
            VariableType::Bool => Self::Bool,
            VariableType::List(element) => Self::list(Self::of_variable(element)),
            VariableType::Set(element) => Self::set(Self::of_variable(element)),
            VariableType::Map(element) => Self::map(Self::of_variable(element)),
            VariableType::Tuple(elements) => {
                Self::Tuple(elements.iter().map(Self::of_variable).collect())
            }
            VariableType::Object(fields) => {
                let members = fields.iter().map(|field| Member {
                    name: field.name.clone(),
                    ty: Self::of_variable(&field.kind),
                    is_optional: field.default.is_some(),
                });
                Self::object(members.collect(), None)
            }
        }
    }

    /// What may be assigned to a field with `=`.
    pub fn of_attribute(field: &Field, of: &Described) -> Self {
        if field.newer {
            return Self::Any;
        }
        if let Some(kind) = &field.kind {
            return Self::of_schema(kind, &of.release);
        }

        let mut members = Vec::new();
        for inner in of.schema.fields_in(field).unwrap_or_default() {
            members.push(Member {
                name: inner.name.clone(),
                ty: Self::of_attribute(inner, of),
                is_optional: inner.usage != Usage::Required,
            });
        }
        Self::object(members, Some(&of.release)).nested(field.nesting)
    }

    fn of_schema(kind: &Type, release: &Arc<Release>) -> Self {
        match kind {
            Type::Any => Self::Any,
            Type::String => Self::String,
            Type::Number => Self::Number,
            Type::Bool => Self::Bool,
            Type::List(element) => Self::list(Self::of_schema(element, release)),
            Type::Set(element) => Self::set(Self::of_schema(element, release)),
            Type::Map(element) => Self::map(Self::of_schema(element, release)),
            Type::Object(members) => {
                let members = members.iter().map(|(name, kind)| Member {
                    name: name.clone(),
                    ty: Self::of_schema(kind, release),
                    is_optional: false,
                });
                Self::object(members.collect(), Some(release))
            }
        }
    }

    fn nested(self, nesting: Nesting) -> Self {
        match nesting {
            Nesting::Single | Nesting::Group => self,
            Nesting::List => Self::list(self),
            Nesting::Set => Self::set(self),
            Nesting::Map => Self::map(self),
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }

    pub fn is_mapping(&self) -> bool {
        matches!(
            self,
            Self::Map(_) | Self::Object(_) | Self::Body(_) | Self::Outputs(_)
        )
    }

    /// The type that all its elements have.
    pub fn element(&self) -> Self {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Self::clone(element),
            _ => Self::Any,
        }
    }

    /// As a message says it, such as "a list of strings".
    pub fn title(&self) -> String {
        let of = |collection: &str, element: &Self| match element {
            Self::String => format!("a {collection} of strings"),
            Self::Number => format!("a {collection} of numbers"),
            Self::Object(_) | Self::Body(_) | Self::Outputs(_) => {
                format!("a {collection} of objects")
            }
            _ => format!("a {collection}"),
        };
        match self {
            Self::Any => "any value".to_owned(),
            Self::String => "a string".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::Bool => "a bool".to_owned(),
            Self::List(element) => of("list", element),
            Self::Set(element) => of("set", element),
            Self::Map(element) => of("map", element),
            Self::Tuple(_) => "a list".to_owned(),
            Self::Object(_) => "an object".to_owned(),
            Self::Body(body) if body.path.is_empty() => {
                format!("a whole `{}`", body.of.schema.name)
            }
            Self::Body(_) => "a block".to_owned(),
            Self::Outputs(_) => "a whole module".to_owned(),
        }
    }

    /// Itself, or `Any` if it has very many parts.
    pub fn if_small(self) -> Self {
        let mut pending = vec![&self];
        for _ in 0..MAX_PARTS {
            match pending.pop() {
                None => return self,
                Some(Self::List(element) | Self::Set(element) | Self::Map(element)) => {
                    pending.push(element)
                }
                Some(Self::Tuple(items)) => pending.extend(items.iter().take(MAX_PARTS)),
                Some(Self::Object(object)) => {
                    pending.extend(
                        object
                            .members
                            .iter()
                            .take(MAX_PARTS)
                            .map(|member| &member.ty),
                    );
                }
                Some(_) => {}
            }
        }
        Self::Any
    }

    /// Why no value of this type converts to `wanted`, as the end of a sentence about what takes it. `None` if some does.
    pub fn mismatch(&self, wanted: &Self) -> Option<String> {
        match (self, wanted) {
            (Self::Any, _) | (_, Self::Any) => None,
            (Self::Number, Self::Bool) | (Self::Bool, Self::Number) => {
                Some(self.instead_of(wanted))
            }
            _ if self.is_scalar() && wanted.is_scalar() => None,

            (Self::List(given) | Self::Set(given), Self::List(element) | Self::Set(element))
            | (Self::Map(given), Self::Map(element)) => given.mismatch_as_element(element),
            (Self::Tuple(items), Self::List(element) | Self::Set(element)) => items
                .iter()
                .find_map(|item| item.mismatch_as_element(element)),
            (Self::Object(object), Self::Map(element)) => object
                .members
                .iter()
                .find_map(|member| member.ty.mismatch_as_element(element)),
            (Self::Object(given), Self::Object(wanted)) => object_mismatch(given, wanted),

            (_, Self::Tuple(_)) if self.is_sequence() => None,
            _ if self.is_mapping() && wanted.is_mapping() => None,
            _ => Some(self.instead_of(wanted)),
        }
    }

    fn mismatch_as_element(&self, wanted: &Self) -> Option<String> {
        Some(format!("has an element that {}", self.mismatch(wanted)?))
    }

    fn instead_of(&self, wanted: &Self) -> String {
        format!("must be {}, not {}", wanted.title(), self.title())
    }
}

fn object_mismatch(given: &Object, wanted: &Object) -> Option<String> {
    let mut missing = Vec::new();
    for member in &wanted.members {
        match given.get(&member.name) {
            Some(ty) => {
                if let Some(why) = ty.mismatch(&member.ty) {
                    return Some(format!("has `{}`, which {why}", member.name));
                }
            }
            // An object from a provider may have more members in the release that is used.
            None if member.is_optional || given.release.is_some() => {}
            None => missing.push(member.name.as_str()),
        }
    }

    let first = missing.first()?;
    let strays = given.names().filter(|name| wanted.get(name).is_none());
    let hint = match spelling::guess(first, strays) {
        Some(stray) if stray.is_near_miss() => format!(", and has `{}` instead", stray.name),
        _ => String::new(),
    };
    Some(format!("lacks `{}`{hint}", missing.join("`, `")))
}
