//! Yes, no or unknown: how checks give answers, and combine them, when values may be unknown.
//!
//! An answer is a [`Value`] that is true, false or unknown. It has the origin of the value that decided it, which is
//! where a finding points.

use super::{Origin, Shape, Value};

/// What an unknown is certain to be one of, as the result of `var.open ? "a" : "b"` is.
pub fn options(value: &Value) -> Option<&[Value]> {
    match &value.as_unknown()?.shape {
        Shape::Either(options) => Some(options),
        _ => None,
    }
}

/// A yes or no about `about`, or else the unknown in it that decides.
pub fn answer(known: Option<bool>, about: &Value) -> Value {
    match known {
        Some(known) => Value::from(known).with_origin(Origin::derived([about])),
        None => Value::derived_unknown("rule", std::slice::from_ref(about)),
    }
}

/// The answer that all of `answers` give, if they agree.
pub fn unanimous(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut answers = answers.into_iter();
    let first = answers.next()?;
    if answers.all(|next| next == first) {
        first
    } else {
        None
    }
}

/// Whether any of the answers is true, with the origin of the one that decides.
pub fn any(answers: impl IntoIterator<Item = Value>) -> Value {
    combine(true, answers)
}

/// Whether all of the answers are true, with the origin of the one that decides.
pub fn all(answers: impl IntoIterator<Item = Value>) -> Value {
    combine(false, answers)
}

/// One answer that is `decisive` settles the whole. Failing that, one that is unknown leaves it unknown.
fn combine(decisive: bool, answers: impl IntoIterator<Item = Value>) -> Value {
    let mut indecisive = Vec::new();
    let mut first_unknown = None;
    for value in answers {
        match truth(&value) {
            Some(known) if known == decisive => return answer(Some(known), &value),
            Some(_) => indecisive.push(value),
            None => first_unknown = first_unknown.or(Some(value)),
        }
    }

    match first_unknown {
        Some(unknown) => answer(None, &unknown),
        None => Value::from(!decisive).with_origin(Origin::derived(&indecisive)),
    }
}

/// A value as a yes or no. One that is no boolean is true if it is present.
pub fn truth(value: &Value) -> Option<bool> {
    if let Some(options) = options(value) {
        return unanimous(options.iter().map(truth));
    }
    if value.is_unknown() {
        return None;
    }
    value.to_bool().or(value.presence())
}
