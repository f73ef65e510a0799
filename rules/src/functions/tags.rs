//! Which resource types take tags.

use std::sync::LazyLock;

use hardpan_iac::Value;
use hardpan_iac::eval::Result;

use crate::Subject;

pub(super) fn call(subject: &Subject, name: &str, args: &[Value]) -> Option<Result<Value>> {
    let resource = subject.resource;
    match (name, args) {
        ("is_taggable", []) => Some(Ok(tag_attribute(&resource.kind).is_some().into())),
        ("tags", []) => {
            let tags = tag_attribute(&resource.kind).and_then(|attribute| resource.attributes.get(attribute));
            Some(Ok(tags.unwrap_or_else(|| Value::null().with_origin(resource.attributes.origin.lacking()))))
        }
        _ => None,
    }
}

fn tag_attribute(kind: &str) -> Option<&'static str> {
    // Sorted by scripts/taggable_types.py.
    static TYPES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        include_str!("../../data/taggable-types.tsv").lines().filter_map(|row| row.split_once('\t')).collect()
    });
    TYPES.binary_search_by(|(other, _)| (*other).cmp(kind)).ok().map(|at| TYPES[at].1)
}
