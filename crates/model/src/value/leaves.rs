//! Flattens lists that may be nested, partly unknown, or chosen by an unknown condition.

use rustc_hash::FxHashSet;

use super::logic::options;
use super::{Shape, Value};

/// The values as one flat list, without nulls.
pub fn each(values: &[Value]) -> Vec<Value> {
    values
        .iter()
        .flat_map(leaves)
        .filter(|value| !value.is_null())
        .collect()
}

/// The leaves of nested lists. A null element stays, since it is a false answer, but a null list is empty.
pub fn leaves(value: &Value) -> Vec<Value> {
    let mut leaves = Vec::new();
    if !value.is_null() {
        add_leaves(value.clone(), &mut leaves);
    }
    leaves
}

fn add_leaves(value: Value, leaves: &mut Vec<Value>) {
    if let Some(lists) = options(&value)
        && may_be_list(&value)
    {
        leaves.extend(leaves_of_choice(&value, lists));
    } else if let Some(sublists) = value.sublists() {
        for list in sublists {
            add_leaves(list, leaves);
        }
    } else if value.as_slice().is_some() {
        for item in value.items() {
            add_leaves(item, leaves);
        }
    } else {
        leaves.push(value);
    }
}

/// Whether it is a list, or an unknown condition may choose one.
pub fn may_be_list(value: &Value) -> bool {
    value.as_slice().is_some()
        || value.as_partial().is_some_and(|partial| !partial.is_map())
        || options(value).is_some_and(|options| options.iter().any(may_be_list))
}

/// The leaves of a choice among lists. Those of `var.x ? ["a", "b"] : ["a"]` are `"a"`, and either `"b"` or null.
fn leaves_of_choice(choice: &Value, lists: &[Value]) -> Vec<Value> {
    let mut lists: Vec<_> = lists
        .iter()
        .map(|list| leaves(&choice.hand_down(list)))
        .collect();
    let Some((first, others)) = lists.split_first() else {
        return Vec::new();
    };

    // What all of the lists hold is certain.
    let mut common = fingerprints(first);
    for list in others {
        common = &common & &fingerprints(list);
    }
    let mut found: Vec<_> = first
        .iter()
        .filter(|leaf| common.contains(&leaf.fingerprint()))
        .cloned()
        .collect();

    // Each further leaf is one of theirs, or null for a list that has run out.
    for list in &mut lists {
        list.retain(|leaf| !common.contains(&leaf.fingerprint()));
    }
    let longest = lists.iter().map(Vec::len).max().unwrap_or_default();
    for index in 0..longest {
        let options = lists
            .iter()
            .map(|list| list.get(index).cloned().unwrap_or_default())
            .collect();
        found.push(Value::shaped_unknown(
            "each",
            &[choice.clone(), index.into()],
            Shape::Either(options),
        ));
    }
    found
}

fn fingerprints(values: &[Value]) -> FxHashSet<u64> {
    values.iter().map(Value::fingerprint).collect()
}
