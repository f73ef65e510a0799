//! Judges the AWS managed policies that a resource attaches by what they allow, as if it were written inline.

use hardpan_model::Resource;
use hardpan_schemas::managed_policies::ManagedPolicy;
use hardpan_syntax::memo::Memo;

use super::{Examiner, Faults, permissions};
use crate::Links;
use crate::policy::{Answer, attached, managed};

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
    for name in attached::managed_policies(links, resource).items() {
        let Some((fault, detail)) = name.as_str().and_then(|name| gravest_fault(links, name))
        else {
            continue;
        };

        if faults.lists(fault) {
            faults.add_occurrence(detail.clone(), name.origin);
        }
        faults.note_at(fault, name.origin, Answer::Yes, &detail);
    }
}

/// The gravest fault in the content of the AWS managed policy with this name, if it is judged by that.
pub fn gravest_fault(links: &Links, name: &str) -> Option<Fault> {
    static GRAVEST: Memo<&str, Option<Fault>> = Memo::bounded(usize::MAX);

    let policy = ManagedPolicy::named(name).filter(|&policy| is_judged_by_content(policy))?;
    GRAVEST.get(&policy.name, || {
        let mut faults = Faults::default();
        permissions::check(
            &Examiner::of_holder(links, &managed::document_of(policy)),
            &mut faults,
        );

        let found = faults.into_value();
        let (fault, detail) = FAULTS
            .into_iter()
            .find_map(|fault| Some((fault, found.get(fault)?.to_text()?)))?;
        Some((fault, format!("{detail} (in {name})")))
    })
}

fn is_judged_by_content(policy: ManagedPolicy) -> bool {
    let name = policy.name;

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
    !has_own_rule && !policy.is_prescribed()
}
