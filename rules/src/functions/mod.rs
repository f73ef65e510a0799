//! The functions that checks have beyond Terraform's own. Each is written once for both languages.

mod general;
pub(crate) mod network;
pub(crate) mod policy;
mod related;
mod secrets;
mod tags;
mod text;

use hardpan_iac::eval::Result;
use hardpan_iac::{Origin, Value};

pub(crate) use general::each;

use crate::Subject;

pub(crate) fn call(subject: &Subject, name: &str, args: &[Value]) -> Option<Result<Value>> {
    general::call(name, args)
        .or_else(|| text::call(name, args))
        .or_else(|| related::call(subject, name, args))
        .or_else(|| policy::call(subject, name, args))
        .or_else(|| network::call(subject, name, args))
        .or_else(|| secrets::call(subject, name, args))
        .or_else(|| tags::call(subject, name, args))
}

/// A yes or no about `about`, or else the unknown in it that decides.
fn answer(known: Option<bool>, about: &Value) -> Value {
    match known {
        Some(known) => Value::from(known).with_origin(Origin::derived([about])),
        None => Value::derived_unknown("rule", std::slice::from_ref(about)),
    }
}

/// Whether any of the answers is true, with the origin of the one that decides.
fn any(answers: impl IntoIterator<Item = Value>) -> Value {
    decided_by(true, answers)
}

fn all(answers: impl IntoIterator<Item = Value>) -> Value {
    decided_by(false, answers)
}

fn decided_by(decisive: bool, answers: impl IntoIterator<Item = Value>) -> Value {
    let mut others = Vec::new();
    let mut undecided = None;
    for one in answers {
        match general::truth(&one) {
            Some(known) if known == decisive => return answer(Some(known), &one),
            Some(_) => others.push(one),
            None => undecided = undecided.or(Some(one)),
        }
    }
    undecided.map_or_else(|| Value::from(!decisive).with_origin(Origin::derived(&others)), |one| answer(None, &one))
}
