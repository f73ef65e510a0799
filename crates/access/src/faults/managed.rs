//! Judges the AWS managed policies that a resource attaches by what they allow, as if it were written inline.

use hardpan_model::Resource;
use hardpan_schemas::managed_policies::ManagedPolicy;
use hardpan_syntax::memo::Memo;

use super::{Examiner, Faults, permissions};
use crate::Links;
use crate::policy::{Policy, attached};

/// The faults that are worth a finding in a policy that the user cannot edit, gravest first.
const FAULTS: [&str; 13] = [
    "escalation",
    "creates_credentials",
    "all_of_s3",
    "all_of_service",
    "passes_any_role",
    "takes_over_workloads",
    "assumes_any_role",
    "removes_guardrails",
    "stops_auditing",
    "destroys_data",
    "reads_credentials",
    "reads_data",
    "decrypts",
];

/// A fault's name and its detail.
type Fault = (&'static str, String);

/// Notes one fault for each policy, since there is one thing to do about it: attach a narrower one.
pub fn check(links: &Links, resource: &Resource, faults: &mut Faults) {
    static GRAVEST: Memo<&str, Option<Fault>> = Memo::bounded(usize::MAX);

    let mut names = attached::managed_policies(links, resource)
        .items()
        .collect::<Vec<_>>();
    names.retain(|name| name.as_str().is_none_or(is_judged_by_content));
    if names.is_empty() {
        return;
    }

    for policy in attached::attached_by(links, resource) {
        let Some(name) = policy
            .managed_name
            .filter(|name| is_judged_by_content(name))
        else {
            continue;
        };
        let Some((fault, detail)) = GRAVEST.get(&name, || gravest_fault(links, &policy)) else {
            continue;
        };

        let detail = format!("{detail} (in {name})");
        if policy.present.is_yes() && faults.lists(fault) {
            faults.add_occurrence(detail.clone(), policy.attached_at);
        }
        faults.note_at(fault, policy.attached_at, policy.present, &detail);
    }
}

fn is_judged_by_content(name: &str) -> bool {
    // A rule of its own reports each of these by name.
    let has_own_rule = name.starts_with("AdministratorAccess")
        || name.starts_with("AWSSSOM")
        || matches!(
            name,
            "IAMFullAccess"
                | "AWSOrganizationsFullAccess"
                | "PowerUserAccess"
                | "SystemAdministrator"
                | "ReadOnlyAccess"
                | "AWSCloudShellFullAccess"
        );
    !has_own_rule && ManagedPolicy::named(name).is_some_and(|policy| !policy.is_prescribed())
}

fn gravest_fault(links: &Links, policy: &Policy) -> Option<Fault> {
    let mut faults = Faults::default();
    permissions::check(&Examiner::of_holder(links, &policy.document), &mut faults);

    let found = faults.into_value();
    FAULTS
        .into_iter()
        .find_map(|name| Some((name, found.get(name)?.as_str()?.to_owned())))
}
