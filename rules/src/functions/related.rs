//! Other resources of the configuration.

use hardpan_iac::Value;
use hardpan_iac::eval::Result;

use super::{answer, each};
use crate::Subject;

pub(super) fn call(subject: &Subject, name: &str, args: &[Value]) -> Option<Result<Value>> {
    let links = subject.links;
    let names = |value: &Value| each(std::slice::from_ref(value)).iter().filter_map(Value::to_text).collect::<Vec<_>>();
    Some(Ok(match (name, args) {
        ("linked" | "referenced" | "kind", [resource, ..]) if resource.is_unknown() => answer(None, resource),
        ("linked", [resources, kinds, paths]) => {
            let mut found = Vec::new();
            for target in each(std::slice::from_ref(resources)).iter().filter_map(|one| links.resource_of(one)) {
                for kind in names(kinds) {
                    found.extend(names(paths).iter().flat_map(|path| links.linked(target, &kind, path)));
                }
            }
            // Whether there is any such resource is itself unknown.
            match found.first() {
                Some(unclear) if found.iter().all(Value::is_unknown) => unclear.clone(),
                _ => Value::list(found),
            }
        }
        ("targets", [value, kinds]) => {
            Value::list(names(kinds).iter().flat_map(|kind| links.targets_from(Some(subject.resource), value, kind)))
        }
        ("resources", [kinds]) => match names(kinds).as_slice() {
            [kind] => links.of_kind(kind),
            kinds => Value::list(kinds.iter().flat_map(|kind| links.of_kind(kind).items().collect::<Vec<_>>())),
        },
        ("referenced", [resource]) => links.resource_of(resource).is_some_and(|one| links.is_referenced(one)).into(),
        ("kind", [resource]) => links.resource_of(resource).map(|one| one.kind.clone()).into(),
        _ => return None,
    }))
}
