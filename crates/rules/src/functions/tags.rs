//! Which resource types take tags, and the tags of a resource.

use hardpan_model::Value;
use hardpan_schemas::attributes;
use smol_str::SmolStr;

use super::{Arity, Function, Reads};
use crate::Subject;

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "is_taggable",
        arity: Arity::Exactly(0),
        reads: Reads::Subject,
        run: |subject, _| Ok(tags_attribute(subject).is_some().into()),
    },
    Function {
        name: "tags",
        arity: Arity::Exactly(0),
        reads: Reads::Subject,
        run: |subject, _| Ok(tags_of(subject)),
    },
];

fn tags_attribute(subject: &Subject) -> Option<SmolStr> {
    attributes::tags(
        &subject.resource.kind,
        &subject.links.configuration.releases,
    )
}

/// Its tags, whatever its type calls that attribute.
fn tags_of(subject: &Subject) -> Value {
    let resource = subject.resource;
    if let Some(attribute) = tags_attribute(subject)
        && let Some(tags) = resource.attributes.get(&attribute)
    {
        return tags;
    }
    Value::null().with_origin(resource.attributes.origin.lacking())
}
