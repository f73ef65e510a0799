//! Finds what a fix changes that, by the schemas, cannot be changed in place.

use hardpan_model::value::json::from_json;
use hardpan_model::{Resource, Value};
use hardpan_schemas::attributes::{default_at, forces_replacement};
use hardpan_schemas::providers::Usage;
use hardpan_schemas::releases::InUse;

use crate::Fix;
use crate::functions::each;

/// The first path at which the fix changes something that forces replacement.
pub(crate) fn forcing_path(fix: &Fix, in_use: &InUse) -> Option<String> {
    let mut wanted = Vec::new();
    for (path, value) in &fix.set {
        push_leaves(path.clone(), value, &mut wanted);
    }
    wanted.extend(fix.remove.iter().map(|path| (path.clone(), Value::null())));

    for (path, value) in wanted {
        for target in &fix.targets {
            let is_forcing = if value.is_null() {
                removal_forces_replacement(&target.kind, &path, in_use)
            } else {
                forces_replacement(&target.kind, &path, in_use)
            };
            if is_forcing && changes(target, &path, &value, in_use) {
                return Some(path);
            }
        }
    }
    None
}

/// An argument that the provider computes keeps its deployed value when it is left out.
pub(crate) fn removal_forces_replacement(kind: &str, path: &str, in_use: &InUse) -> bool {
    let usage = in_use
        .schema_of(kind)
        .and_then(|schema| Some(schema.field_at(path)?.usage));
    usage != Some(Usage::Computed) && forces_replacement(kind, path, in_use)
}

/// Takes an object apart, since only some of what it holds may force replacement.
fn push_leaves(path: String, value: &Value, leaves: &mut Vec<(String, Value)>) {
    let mut objects = each(std::slice::from_ref(value));
    objects.retain(|object| object.entries().len() > 0);
    if objects.is_empty() {
        leaves.push((path, value.clone()));
        return;
    }
    for (name, inner) in objects.iter().flat_map(Value::entries) {
        push_leaves(format!("{path}.{name}"), &inner, leaves);
    }
}

/// Whether the resource, in any of its blocks, may now have another value at this path.
fn changes(resource: &Resource, path: &str, wanted: &Value, in_use: &InUse) -> bool {
    let mut values = vec![resource.attributes.clone()];
    for name in path.split('.') {
        let mut blocks = each(&values);
        if blocks.is_empty() {
            blocks.push(Value::null());
        }
        if blocks.iter().any(Value::is_unknown) {
            return true;
        }
        values = blocks
            .iter()
            .map(|block| block.get(name).unwrap_or_default())
            .collect();
    }

    // Writing out a default changes nothing, and nor does taking one away.
    let default = default_at(&resource.kind, path, in_use).map(|json| from_json(&json));
    let wanted = or_default(wanted, default.as_ref());
    let mut effective = values
        .iter()
        .map(|value| or_default(value, default.as_ref()));
    effective.any(|value| value.loosely_equals(wanted) != Some(true))
}

fn or_default<'v>(value: &'v Value, default: Option<&'v Value>) -> &'v Value {
    default.filter(|_| value.is_null()).unwrap_or(value)
}
