//! Secrets that are written into the code.

mod plausible;
mod search;

use hardpan_iac::eval::Result;
use hardpan_iac::{Origin, Resource, Value};

use crate::Subject;

pub(super) fn call(subject: &Subject, name: &str, args: &[Value]) -> Option<Result<Value>> {
    let part = |part| first_secret(subject).get(part);
    Some(Ok(match (name, args) {
        ("holds_secret", []) => part("found").unwrap_or_else(|| false.into()),
        ("secret_place", []) => part("place").unwrap_or_default(),
        ("is_secret_name", [name]) => super::answer(Some(name.as_str().is_some_and(plausible::is_surely_named)), name),
        ("is_sensitive", [value]) => Value::from(value.has_sensitive()).with_origin(Origin::derived([value])),
        _ => return None,
    }))
}

/// The subject's first secret that is not reported on another block, or null.
fn first_secret(subject: &Subject) -> Value {
    subject.remember("secret", 0, || {
        let found =
            search::secrets_of(subject.resource).into_iter().find(|found| !is_reported_elsewhere(subject, found));
        found.map_or_else(Value::null, |found| {
            // Being sensitive keeps the finding's line out of the report, whatever form the secret has.
            let origin = Origin { sensitive: true, literal: hardpan_iac::Pos::NONE, ..found.origin };
            Value::object([("found", Value::from(true).with_origin(origin)), ("place", found.place.into())])
        })
    })
}

/// A secret that passes through several blocks is reported on the one that uses it, or else where it is declared.
fn is_reported_elsewhere(subject: &Subject, found: &search::Found) -> bool {
    let own = subject.resource;
    let is_near = |other: &Resource| other.calls.iter().zip(own.calls.iter()).all(|(a, b)| a.address == b.address);
    let is_same = |other: &search::Found| other.secret == found.secret;
    let others = subject.links.configuration.resources.iter();
    let mut preferred = others.filter(|other| rank(other) < rank(own) && is_near(other));
    rank(own) > 0 && preferred.any(|other| search::secrets_of(other).iter().any(is_same))
}

fn rank(resource: &Resource) -> u8 {
    match resource.kind.as_str() {
        "variable" | "Parameter" => 1,
        "local" => 2,
        "module" => 3,
        "output" | "Output" => 4,
        _ => 0,
    }
}
