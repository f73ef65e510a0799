//! Presence, defaults, and questions about lists.

use hardpan_iac::eval::Result;
use hardpan_iac::value::json;
use hardpan_iac::{Data, Origin, Shape, Value};

use super::{all, answer, any};

pub(super) fn call(name: &str, args: &[Value]) -> Option<Result<Value>> {
    Some(Ok(match (name, args) {
        ("present", [list]) if may_be_empty(list) => answer(None, list),
        ("length", [list]) if list.origin.assumed && list.items().any(|item| item.is_unknown()) => {
            Value::derived_unknown(name, args)
        }
        ("present", [value]) => answer(value.presence(), value),
        ("default", [value, fallback]) if value.is_null() => value.hand_down(fallback),
        ("default", [value, _]) => value.clone(),
        ("any", [list]) => any(flattened(list)),
        ("all", [list]) => all(flattened(list).into_iter().map(skipped_counts_as_true)),
        ("each", _) => {
            // An unknown list stays as one element, which stands for any number of them.
            let assumed = args.iter().any(|arg| arg.is_unknown() || arg.origin.assumed && arg.as_slice().is_some());
            Value::list(each(args)).with_origin(Origin { assumed, ..Origin::default() })
        }
        ("one_of", [value, list]) => any(flattened(list).iter().map(|option| same(value, option))),
        ("has", [list, wanted]) => has(list, wanted),
        ("has_any", [list, wanted]) => any(flattened(wanted).iter().map(|one| has(list, one))),
        ("has_all", [list, wanted]) => all(flattened(wanted).iter().map(|one| has(list, one))),
        ("json", [value]) if value.as_str().is_some() || value.is_unknown() => json::decode(value).unwrap_or_default(),
        ("json", [value]) => value.clone(),
        ("lower_keys", [value]) => lower_keys(value),
        ("ssm_name", [value]) => match value.as_unknown().map(|unknown| &unknown.shape) {
            Some(Shape::Reference { resource, attribute }) if resource == "SSM" => attribute.as_str().into(),
            _ => Value::null(),
        },
        ("is_known", [value]) => answer(Some(!value.is_unknown()), value),
        ("is_literal", [value]) => {
            answer(Some(value.origin.literal.is_some() && value.as_str().is_some_and(|text| !text.is_empty())), value)
        }
        _ => return None,
    }))
}

/// The values as one flat list, without nulls.
pub(crate) fn each(values: &[Value]) -> Vec<Value> {
    values.iter().flat_map(flattened).filter(|value| !value.is_null()).collect()
}

/// Whether all that a list holds are unknowns that may stand for nothing.
fn may_be_empty(list: &Value) -> bool {
    let items = list.as_slice().unwrap_or_default();
    list.origin.assumed && !items.is_empty() && items.iter().all(|item| item.presence().is_none())
}

fn lower_keys(value: &Value) -> Value {
    let lowered = match &value.data {
        Data::List(_) => Value::list(value.items().map(|item| lower_keys(&item))),
        Data::Object(_) => Value::object(value.entries().map(|(key, item)| (key.to_lowercase(), lower_keys(&item)))),
        _ => return value.clone(),
    };
    lowered.with_origin(value.origin)
}

/// The leaves of nested lists. A null element stays, since it is a false answer, but a null list is empty.
fn flattened(value: &Value) -> Vec<Value> {
    fn add(value: Value, into: &mut Vec<Value>) {
        if value.as_slice().is_some() { value.items().for_each(|item| add(item, into)) } else { into.push(value) }
    }
    let mut leaves = Vec::new();
    if !value.is_null() {
        add(value.clone(), &mut leaves);
    }
    leaves
}

pub(super) fn truth(value: &Value) -> Option<bool> {
    match value.as_unknown().map(|unknown| &unknown.shape) {
        Some(Shape::Either(options)) => options.iter().all(|option| truth(option) == Some(false)).then_some(false),
        Some(_) => None,
        None => value.to_bool().or(value.presence()),
    }
}

/// An element that a `for` may have skipped, and is true otherwise, cannot make `all` false.
fn skipped_counts_as_true(value: Value) -> Value {
    match value.as_unknown().map(|unknown| &unknown.shape) {
        Some(Shape::Either(options)) if options.iter().any(Value::is_null) => {
            answer(options.iter().all(|o| o.is_null() || o.to_bool() == Some(true)).then_some(true), &value)
        }
        _ => value,
    }
}

fn same(value: &Value, other: &Value) -> Value {
    let equal = match (&value.data, &other.data) {
        (Data::String(a), Data::String(b)) => Some(a.eq_ignore_ascii_case(b)),
        _ => value.loosely_equals(other),
    };
    answer(equal, if equal.is_none() && value.is_wholly_known() { other } else { value })
}

fn has(list: &Value, wanted: &Value) -> Value {
    any(flattened(list).iter().map(|item| same(item, wanted)))
}
