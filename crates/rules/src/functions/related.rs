//! Other resources of the configuration.

use std::slice;

use hardpan_model::{Resource, Value};
use smol_str::SmolStr;

use super::{Arity, Function, Reads, each};
use crate::{Links, Subject};
use hardpan_model::value::logic::answer;

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "linked",
        arity: Arity::Exactly(3),
        reads: Reads::Companions,
        run: |subject, args| Ok(linked(subject.links, &args[0], &args[1], &args[2])),
    },
    Function {
        name: "targets",
        arity: Arity::Exactly(2),
        reads: Reads::Targets,
        run: |subject, args| Ok(targets(subject, &args[0], &args[1])),
    },
    Function {
        name: "resources",
        arity: Arity::Exactly(1),
        reads: Reads::AllOfTypes,
        run: |subject, args| Ok(resources(subject.links, &args[0])),
    },
    Function {
        name: "referenced",
        arity: Arity::Exactly(1),
        reads: Reads::ResourceFact,
        run: |subject, args| Ok(is_referenced(subject.links, &args[0])),
    },
    Function {
        name: "kind",
        arity: Arity::Exactly(1),
        reads: Reads::ResourceFact,
        run: |subject, args| Ok(kind_of(subject.links, &args[0])),
    },
    Function {
        name: "is_uncertain",
        arity: Arity::Exactly(1),
        reads: Reads::ResourceFact,
        run: |subject, args| Ok(is_uncertain(subject.links, &args[0])),
    },
];

/// The resources of these types that name any of `resources` at any of these paths.
fn linked(links: &Links, resources: &Value, kinds: &Value, paths: &Value) -> Value {
    if resources.is_unknown() {
        return answer(None, resources);
    }
    let kinds = texts(kinds);
    let paths = texts(paths);

    let mut companions = Vec::new();
    for attributes in each(slice::from_ref(resources)) {
        let Some(target) = links.resource_of(&attributes) else {
            continue;
        };
        for kind in &kinds {
            for path in &paths {
                companions.extend(links.linked(target, kind, path));
            }
        }
    }

    // Whether there is any such resource is itself unknown.
    if let Some(first) = companions.first()
        && companions.iter().all(Value::is_unknown)
    {
        return first.clone();
    }
    Value::list(companions)
}

/// The resources of these types that `value` names.
fn targets(subject: &Subject, value: &Value, kinds: &Value) -> Value {
    let mut targets = Vec::new();
    for kind in texts(kinds) {
        targets.extend(
            subject
                .links
                .targets_from(Some(subject.resource), value, &kind),
        );
    }
    Value::list(targets)
}

fn resources(links: &Links, kinds: &Value) -> Value {
    Value::list(texts(kinds).iter().flat_map(|kind| links.of_kind(kind)))
}

fn is_referenced(links: &Links, attributes: &Value) -> Value {
    if attributes.is_unknown() {
        return answer(None, attributes);
    }
    let resource = links.resource_of(attributes);
    resource
        .is_some_and(|resource| links.is_referenced(resource))
        .into()
}

fn kind_of(links: &Links, attributes: &Value) -> Value {
    if attributes.is_unknown() {
        return answer(None, attributes);
    }
    let resource = links.resource_of(attributes);
    resource.map(|resource| resource.kind.clone()).into()
}

fn is_uncertain(links: &Links, attributes: &Value) -> Value {
    if attributes.is_unknown() {
        return answer(None, attributes);
    }
    links
        .resource_of(attributes)
        .is_some_and(Resource::is_uncertain)
        .into()
}

/// An argument that is one string or a list of them.
fn texts(value: &Value) -> Vec<SmolStr> {
    each(slice::from_ref(value))
        .iter()
        .filter_map(Value::to_text)
        .collect()
}
