//! The schemas that an upgrade passes through.

use std::sync::Arc;

use hardpan_schemas::providers::{Field, ProviderSchema, TypeSchema};
use hardpan_schemas::spelling::{self, Guess};
use hardpan_syntax::Span;

use super::{Found, Kind};
use crate::sheet::{parent_of, path_in};

pub struct Majors {
    /// From the one in use up to the one before the target. It is never empty.
    earlier: Vec<Arc<ProviderSchema>>,
    pub target: Arc<ProviderSchema>,
    /// The release in use is older than any schema.
    pub starts_earlier: bool,
}

/// One type before the upgrade and after it.
pub struct Pair<'a> {
    pub majors: &'a Majors,
    pub old: Arc<TypeSchema>,
    pub new: Arc<TypeSchema>,
}

impl Majors {
    /// Code whose constraint already allows the target may still be written for an earlier release, so it is compared
    /// with them all. `None` if there is none.
    pub fn between(
        current: Option<&ProviderSchema>,
        target: &Arc<ProviderSchema>,
        releases: &[Arc<ProviderSchema>],
    ) -> Option<Self> {
        let mut earlier = releases.to_vec();
        earlier.retain(|other| other.header.release < target.header.release);

        let from = current.map(|current| current.header.release);
        if let Some(from) = from.filter(|&from| from < target.header.release) {
            earlier.retain(|other| other.header.release >= from);
        } else if current.is_some() {
            earlier.reverse();
        }
        if earlier.is_empty() {
            return None;
        }
        Some(Self {
            earlier,
            target: Arc::clone(target),
            starts_earlier: current.is_none(),
        })
    }

    /// The schema that the code is taken to be written for.
    pub fn old(&self) -> &ProviderSchema {
        &self.earlier[0]
    }

    /// `None` unless both ends have the type.
    pub fn pair(&self, kind: &str) -> Option<Pair<'_>> {
        Some(Pair {
            majors: self,
            old: self.earlier.iter().find_map(|schema| schema.get(kind))?,
            // Of some new types only the name is known.
            new: self
                .target
                .get(kind)
                .filter(|new| !new.dropped && !new.newer)?,
        })
    }

    /// The change, if the target lacks a type that an earlier release has.
    pub fn removed_type(&self, kind: &str, span: Span) -> Option<Found> {
        if self.target.get(kind).is_some_and(|new| !new.dropped) {
            return None;
        }
        let last = self.last_with(kind, |_| true);
        let instead = last.as_ref().and_then(|(_, schema)| schema.instead.clone());

        let when = self.when(last.map(|(major, _)| major))?;
        let message = format!("`{kind}` is {when}");
        Some(Found::new(Kind::TypeRemoved, span, kind, message).replaced_by(instead))
    }

    /// The latest earlier major whose type passes a test, with that type.
    fn last_with(
        &self,
        kind: &str,
        test: impl Fn(&TypeSchema) -> bool,
    ) -> Option<(u32, Arc<TypeSchema>)> {
        let having = self.earlier.iter().filter_map(|provider| {
            let schema = provider.get(kind).filter(|schema| test(schema))?;
            Some((provider.major(), schema))
        });
        having.max_by_key(|(major, _)| *major)
    }

    /// Says when something went, given the last major that has it. `None` for a name that was never right.
    fn when(&self, last: Option<u32>) -> Option<String> {
        let target = self.target.major();
        match last {
            Some(last) if last == target => {
                Some(format!("removed by {}", self.target.header.release))
            }
            Some(last) => {
                let later = self.earlier.iter().map(|schema| schema.major());
                let first_without = later.filter(|&major| major > last).min().unwrap_or(target);
                Some(format!("removed in {first_without}"))
            }
            None if self.starts_earlier => Some(format!("not in {target}")),
            None => None,
        }
    }
}

impl Pair<'_> {
    /// The field in the target, unless that lacks it.
    pub fn new_field(&self, path: &str) -> Option<&Field> {
        self.new.field_at(path).filter(|field| !field.dropped)
    }

    /// The change for a path that the target lacks, if an earlier release has it.
    pub fn removed_field(&self, kind: Kind, path: &str, span: Span) -> Option<Found> {
        let majors = self.majors;
        let last = majors.last_with(&self.new.name, |schema| schema.field_at(path).is_some());
        let instead = last
            .as_ref()
            .and_then(|(_, schema)| schema.field_at(path)?.instead.clone());

        let when = majors.when(last.map(|(major, _)| major))?;
        let mut message = format!("`{path}` of {} is {when}", self.new.name);
        if instead.is_none() {
            message += &spelling::suggestion(self.successor_of(path));
        }
        Some(Found::new(kind, span, path, message).replaced_by(instead))
    }

    /// A neighbour with nearly the same name, or else a new one with a related name.
    fn successor_of(&self, path: &str) -> Option<Guess<'_>> {
        let parent = parent_of(path);
        let fields = match self.new.field_at(parent) {
            Some(parent) => self.new.fields_in(parent)?,
            None => self.new.fields(),
        };
        let current = fields
            .iter()
            .filter(|field| !field.dropped && !field.deprecated);
        let names = current.map(|field| field.name.as_str());

        let name = path.rsplit('.').next()?;
        let near_miss = spelling::guess(name, names.clone()).filter(Guess::is_near_miss);
        let added = names.filter(|other| self.old.field_at(&path_in(parent, other)).is_none());
        near_miss.or_else(|| spelling::guess(name, added))
    }

    /// The change, if the target deprecates a path that was not deprecated.
    pub fn deprecation(&self, path: &str, span: Span) -> Option<Found> {
        let (old, new) = (self.old.field_at(path)?, self.new_field(path)?);
        if !new.deprecated || old.deprecated {
            return None;
        }
        let message = format!("`{path}` of {} becomes deprecated", self.new.name);
        Some(Found::new(Kind::Deprecated, span, path, message).replaced_by(new.instead.as_ref()))
    }
}
