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

use std::sync::{Arc, OnceLock};

use hardpan_iac::memo::Memo;
use hardpan_iac::{Resource, Value};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

pub(crate) use attached::LOOKUP;
pub(crate) use carriers::groups;

use self::carriers::Kind;
use self::document::Document;
use self::faults::Faults;
use super::Function;
use crate::{Links, Subject};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("policy_faults", 1, |subject, args| Ok(ask(subject, "policy_faults", args, policy_faults))),
    Function("identity_faults", 1, |subject, args| {
        Ok(ask(subject, "identity_faults", args, attached::identity_faults))
    }),
    Function("managed_policies", 1, |subject, args| {
        Ok(ask(subject, "managed_policies", args, attached::managed_policies))
    }),
    Function("statements", 1, |subject, args| Ok(ask(subject, "statements", args, statements))),
];

#[derive(Default)]
pub(super) struct Memos {
    /// By the group's address.
    groups: Memo<SmolStr, Arc<attached::Granted>>,
    /// What groups allow together to a member that adds nothing, by their addresses.
    joint_ways: Memo<Vec<SmolStr>, Option<attached::Way>>,
    /// The fingerprints of the statements that resources hold, and of the arguments of module calls.
    held_statements: OnceLock<FxHashSet<u64>>,
    module_arguments: OnceLock<FxHashSet<u64>>,
}

fn ask(subject: &Subject, name: &'static str, args: &[Value], compute: fn(&Links, &Resource) -> Value) -> Value {
    match subject.links.resource_of(&args[0]) {
        Some(resource) => {
            subject.remember(name, std::ptr::from_ref(resource).addr() as u64, || compute(subject.links, resource))
        }
        None if args[0].is_unknown() => Value::derived_unknown(name, args),
        None => Value::null(),
    }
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
