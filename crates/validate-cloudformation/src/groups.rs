//! Checks which properties of an object are set: those that it needs, and those that rule one another out.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation::Shape;
use hardpan_syntax::node::Node;
use smol_str::SmolStr;

use crate::calls::{Call, is_null, is_plain_list, literal};
use crate::fault::{Fault, listed, quoted};

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Absent,
    /// A condition decides, or it is empty, which a service may take for absent.
    Maybe,
    Set,
}

/// An object as it is written.
pub(crate) struct Object<'a> {
    pub map: &'a Node,
    pub shape: &'a Shape,
    /// Empty for `Properties` itself.
    pub path: &'a str,
    /// What a message calls it.
    pub title: &'a str,
    /// Where to report what it lacks.
    pub key_range: Range<usize>,
    /// Properties that it lacks, but that are reported as misspelt or misplaced.
    pub meant: &'a [SmolStr],
}

impl Object<'_> {
    /// The names of the required properties that it lacks.
    pub fn missing(&self) -> impl Iterator<Item = &SmolStr> {
        let required = self
            .shape
            .properties
            .iter()
            .filter(|property| property.required);
        let names = required.map(|property| &property.name);
        names.filter(|name| self.presence(name) == Presence::Absent)
    }

    pub fn lacks(&self, name: &str) -> Fault {
        let message = format!("{} needs `{name}`", self.title);
        Fault::new(
            rules::MISSING,
            self.key_range.clone(),
            &self.path_of(name),
            message,
        )
    }

    /// The groups of which it has no member, and the properties that lack a companion.
    pub fn unmet_groups(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for group in self
            .shape
            .exactly_one_of
            .iter()
            .chain(&self.shape.at_least_one_of)
        {
            if group
                .iter()
                .all(|name| self.presence(name) == Presence::Absent)
            {
                let message = format!("{} needs one of {}", self.title, listed(group));
                let subject = self.path_of(&group.join("|"));
                let fault = Fault::new(rules::MISSING, self.key_range.clone(), &subject, message);
                // An inner object may be passed over, as a security group's rule with no source is.
                faults.push(fault.maybe_accepted_if(!self.path.is_empty()));
            }
        }

        for (name, needed) in &self.shape.requires {
            if self.presence(name) == Presence::Set
                && self.presence(needed) == Presence::Absent
                && let Some(entry) = self.map.entry(name)
            {
                let message = format!("{} needs `{needed}` beside it", quoted(&self.path_of(name)));
                let fault =
                    Fault::at_key(rules::MISSING, entry, message).about(&self.path_of(needed));
                faults.push(fault.maybe_accepted_if(true));
            }
        }
        faults
    }

    pub fn conflicts(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for group in &self.shape.exactly_one_of {
            let mut set = group
                .iter()
                .filter(|name| self.presence(name) == Presence::Set);
            if let (Some(first), Some(second)) = (set.next(), set.next()) {
                faults.extend(self.conflict(first, second));
            }
        }

        for (first, second) in &self.shape.excludes {
            let is_reported = self
                .shape
                .exactly_one_of
                .iter()
                .any(|group| group.contains(first) && group.contains(second));
            if !is_reported
                && self.presence(first) == Presence::Set
                && self.presence(second) == Presence::Set
            {
                faults.extend(
                    self.conflict(first, second)
                        .map(|fault| fault.maybe_accepted_if(true)),
                );
            }
        }
        faults
    }

    /// It is reported at the later of the two.
    fn conflict(&self, first: &str, second: &str) -> Option<Fault> {
        let mut entries = [self.map.entry(first)?, self.map.entry(second)?];
        entries.sort_by_key(|entry| entry.key_range.start);
        let [earlier, later] = entries;

        let path = self.path_of(&later.key);
        let message = format!(
            "{} cannot be set together with `{}`",
            quoted(&path),
            earlier.key
        );
        Some(
            Fault::at_key(rules::CONFLICT, later, message)
                .about(&path)
                .advising("keep one of them"),
        )
    }

    fn presence(&self, name: &str) -> Presence {
        let Some(value) = self.map.get(name) else {
            let is_meant = self.meant.iter().any(|meant| meant == name);
            return if is_meant {
                Presence::Maybe
            } else {
                Presence::Absent
            };
        };

        match Call::of(value) {
            Some(call) if call.target() == Some("AWS::NoValue") => Presence::Absent,
            Some(call)
                if matches!(call.name, "Ref" | "GetAtt" | "Sub" | "Join" | "ImportValue") =>
            {
                Presence::Set
            }
            Some(_) => Presence::Maybe,
            None if is_null(value) || (is_plain_list(value) && value.items().is_empty()) => {
                Presence::Maybe
            }
            // A hole in a service's text is not ASCII.
            None if literal(value).is_some_and(|text| text.is_empty() || !text.is_ascii()) => {
                Presence::Maybe
            }
            None => Presence::Set,
        }
    }

    fn path_of(&self, name: &str) -> String {
        joined(self.path, name)
    }
}

pub(crate) fn joined(path: &str, name: &str) -> String {
    if path.is_empty() {
        name.to_owned()
    } else {
        format!("{path}.{name}")
    }
}
