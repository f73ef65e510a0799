//! Which resource types take tags.

use std::sync::LazyLock;

use hardpan_iac::Value;

use super::Function;
use crate::Subject;

pub(super) const FUNCTIONS: &[Function] = &[
    Function("is_taggable", 0, |subject, _| Ok(tag_attribute(&subject.resource.kind).is_some().into())),
    Function("tags", 0, |Subject { resource, .. }, _| {
        let tags = tag_attribute(&resource.kind).and_then(|attribute| resource.attributes.get(attribute));
        Ok(tags.unwrap_or_else(|| Value::null().with_origin(resource.attributes.origin.lacking())))
    }),
];

fn tag_attribute(kind: &str) -> Option<&'static str> {
    // Sorted by scripts/taggable_types.py.
    static TYPES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        include_str!("../../data/taggable-types.tsv").lines().filter_map(|row| row.split_once('\t')).collect()
    });
    TYPES.binary_search_by(|(other, _)| (*other).cmp(kind)).ok().map(|at| TYPES[at].1)
}
