//! Analysis of IAM-language policies. `docs/policy-checks.md` describes it for rule authors.

mod actions;
mod attached;
mod carriers;
mod condition;
mod document;
mod escalation;
mod exposure;
mod faults;
mod federation;
mod permissions;
mod statement;
mod term;
mod trust;
mod validity;

use hardpan_iac::eval::Result;
use hardpan_iac::{Resource, Value};

pub(crate) use carriers::groups;

use self::carriers::Kind;
use self::document::Document;
use self::faults::Faults;
use crate::{Links, Subject};

pub(super) fn call(subject: &Subject, name: &str, args: &[Value]) -> Option<Result<Value>> {
    let (name, compute): (&'static str, fn(&Links, &Resource) -> Value) = match name {
        "policy_faults" => ("policy_faults", policy_faults),
        "identity_faults" => ("identity_faults", attached::identity_faults),
        "managed_policies" => ("managed_policies", attached::managed_policies),
        "statements" => ("statements", statements),
        _ => return None,
    };
    let [attributes] = args else { return None };
    Some(Ok(match subject.links.resource_of(attributes) {
        Some(resource) => {
            subject.remember(name, std::ptr::from_ref(resource).addr() as u64, || compute(subject.links, resource))
        }
        None if attributes.is_unknown() => Value::derived_unknown(name, args),
        None => Value::null(),
    }))
}

fn policy_faults(links: &Links, resource: &Resource) -> Value {
    let mut faults = Faults::default();
    for document in Document::to_check(links, resource) {
        validity::check(&resource.kind, &document, &mut faults);
        match document.kind {
            Kind::Identity if attached::is_only_a_boundary(links, resource) => {}
            Kind::Identity => permissions::check(&document, &mut faults),
            Kind::Trust => trust::check(links, &document, &mut faults),
            Kind::Resource | Kind::Key => exposure::check(&document, &mut faults),
            Kind::Endpoint | Kind::Control | Kind::Device => permissions::check_breadth(&document, &mut faults),
        }
    }
    faults.into_value()
}

fn statements(_: &Links, resource: &Resource) -> Value {
    Value::list(Document::all_of(resource).iter().flat_map(Document::statement_values))
}
