//! Lists the sensitive arguments of each type. A scan asks about every value that it meets, so it cannot afford to
//! parse each major's schema for that.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value as Json;

/// Names that say nothing by themselves. Helm has a `value` in `set` as well as in `set_sensitive`.
const GENERIC_NAMES: [&str; 2] = ["name", "value"];

/// The names of the arguments that any of these lines, one for each major of a type, marks sensitive at any depth.
pub fn names_in(lines: &str) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for line in lines.lines() {
        if line.contains(r#""sensitive":true"#) {
            let schema: Json = serde_json::from_str(line)?;
            names.extend(marked_in(items(&schema["blocks"])).map(str::to_owned));
        }
    }
    Ok(names)
}

/// A generic name is left out if the type also has it unmarked. The block that holds a secret `value` then stands for it.
fn marked_in(bodies: &[Json]) -> impl Iterator<Item = &str> {
    let fields = bodies.iter().flat_map(items);
    let arguments: Vec<_> = fields.filter(|field| field["use"] != "read-only").collect();

    let mut ambiguous = GENERIC_NAMES.to_vec();
    ambiguous.retain(|name| {
        let mut namesakes = arguments.iter().filter(|field| field["name"] == *name);
        namesakes.any(|field| !is_marked(field))
    });

    arguments.into_iter().filter_map(move |field| {
        let name = field["name"].as_str()?;
        let is_secret = (is_marked(field) && !ambiguous.contains(&name))
            || (ambiguous.contains(&"value") && holds_secret_value(field, bodies));
        is_secret.then_some(name)
    })
}

fn holds_secret_value(field: &Json, bodies: &[Json]) -> bool {
    let Some(position) = field["block"].as_u64().or(field["nested"].as_u64()) else {
        return false;
    };
    let mut inner = items(&bodies[position as usize]).iter();
    inner.any(|field| field["name"] == "value" && is_marked(field))
}

fn is_marked(field: &Json) -> bool {
    field["sensitive"] == true
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}
