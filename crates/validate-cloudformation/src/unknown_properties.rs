//! Works out whether a key that an object may not have is misspelt, misplaced, or possibly new.

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation::{ResourceType, Shape};
use hardpan_syntax::node::{Entry, Node};
use smol_str::SmolStr;

use crate::fault::{Fault, listed, quoted};
use crate::faults::Faults;
use crate::groups::joined;
use crate::properties::{Place, Properties};
use crate::resources::RESOURCE_KEYS;
use crate::unknown;

/// How many levels below a key's place its right one is looked for.
const MAX_LEVELS: usize = 3;
/// Names so common that AWS may add one at any level, so that finding one at another proves nothing.
const COMMON_NAMES: [&str; 9] = [
    "Arn",
    "Description",
    "Enabled",
    "Id",
    "KmsKeyId",
    "Name",
    "Region",
    "Tags",
    "Type",
];

/// The fault of a key that an object's shape lacks. The property that it stands for is added to `meant`.
pub(crate) fn fault(
    properties: &Properties,
    entry: &Entry,
    map: &Node,
    place: &Place,
    meant: &mut Vec<SmolStr>,
    faults: &mut Faults,
) -> Fault {
    let (key, shape) = (entry.key.as_str(), place.shape);
    let message = format!(
        "{} has no property {}",
        properties.title(place),
        quoted(key)
    );
    let fault = Fault::at_key(rules::ARGUMENT, entry, message);
    if place.outer.is_none() && RESOURCE_KEYS.contains(&key) && key != "Type" {
        return fault.advising("it belongs beside `Properties`, not inside it");
    }

    let is_settable = |name: &&str| {
        !properties
            .schema
            .read_only
            .iter()
            .any(|path| *path == joined(&place.path, name))
    };
    let known: Vec<_> = shape
        .properties
        .iter()
        .map(|one| one.name.as_str())
        .filter(is_settable)
        .collect();
    let guess = unknown::guess_in(properties.schema, key, &known, faults);
    if let Some(guess) = guess
        && guess.is_near_miss()
    {
        // With the other one set too, it is no misspelling of that.
        let is_taken = map.get(guess.name).is_some();
        meant.push(guess.name.into());
        return fault
            .suggesting(Some(guess))
            .without_correction_if(is_taken)
            .maybe_new_if(is_taken);
    }

    let is_common = COMMON_NAMES.contains(&key);
    let mut outer = place.outer;
    while let Some(above) = outer {
        if above.shape.property(key).is_some() {
            let home = if above.path.is_empty() {
                "Properties"
            } else {
                &above.path
            };
            return fault
                .advising(format!("it belongs directly under {}", quoted(home)))
                .maybe_new_if(is_common);
        }
        outer = above.outer;
    }

    let homes = if faults.is_out_of_guesses() {
        Vec::new()
    } else {
        places_below(properties.schema, shape, key)
    };
    if let Some(home) = homes.first() {
        meant.push(home.split('.').next().unwrap_or_default().into());
        return fault
            .advising(format!("it belongs under {}", listed(&homes)))
            .maybe_new_if(is_common);
    }
    if known.len() <= 6 && !known.is_empty() {
        return fault
            .advising(format!("it takes {}", listed(&known)))
            .maybe_new_if(true);
    }
    fault.suggesting(guess).maybe_new_if(true)
}

/// The paths below a shape at which it has a property of this name. Only the nearest count.
fn places_below(schema: &ResourceType, shape: &Shape, name: &str) -> Vec<String> {
    let mut is_seen = vec![false; schema.shapes.len()];
    let mut level = vec![(String::new(), shape)];
    for _ in 0..MAX_LEVELS {
        let mut next = Vec::new();
        for (path, outer) in level {
            for property in &outer.properties {
                let inner = schema.body_of(&schema.shapes[property.shape]);
                if !inner.properties.is_empty()
                    && !std::mem::replace(&mut is_seen[property.shape], true)
                {
                    next.push((joined(&path, &property.name), inner));
                }
            }
        }

        let holders = next
            .iter()
            .filter(|(_, inner)| inner.property(name).is_some());
        let places: Vec<_> = holders.map(|(path, _)| path.clone()).collect();
        if !places.is_empty() {
            return places;
        }
        level = next;
    }
    Vec::new()
}
