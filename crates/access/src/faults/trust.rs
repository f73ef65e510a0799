//! Who can assume a role.

use super::Faults;
use super::{Examiner, exposure, federation};
use crate::Links;
use crate::evaluate::{Caller, CallerKind};
use crate::policy::Document;
use crate::policy::Statement;
use crate::policy::arn::{Arn, is_account, literal_account};

const ASSUME_ACTIONS: [&str; 3] = [
    "sts:AssumeRole",
    "sts:AssumeRoleWithWebIdentity",
    "sts:AssumeRoleWithSAML",
];

/// Services that document source conditions for the roles they assume.
const DEPUTIES: &[&str] = &[
    "bedrock",
    "scheduler",
    "vpc-flow-logs",
    "datasync",
    "transfer",
    "pipes",
    "sagemaker-geospatial",
];

/// Notes the faults of a trust policy.
pub fn check(links: &Links, document: &Document, faults: &mut Faults) {
    let stranger = Examiner::of_outsider(links, document, Caller::stranger());
    faults.note_unread("anyone_assumes", document);

    for allow in document.allows() {
        for action in &allow.actions {
            let is_wildcard = action.is(|text| text == "*" || text == "sts:*");
            faults.note("trust_any_action", allow, is_wildcard, &action.shown());
        }
        if !may_allow_assuming(allow) {
            continue;
        }

        // If anyone can assume the role, it does not matter who else is named.
        let is_public = exposure::is_public(&stranger, allow);
        faults.note("anyone_assumes", allow, is_public.clone(), "*");
        if is_public.is_yes() {
            continue;
        }

        check_accounts(links, document, allow, faults);
        check_services(links, document, allow, faults);
        federation::check(links, document, allow, faults);
    }
}

fn may_allow_assuming(allow: &Statement) -> bool {
    let names_no_action = allow.actions.is_empty() && allow.not_actions.is_empty();
    names_no_action || ASSUME_ACTIONS.iter().any(|action| allow.may_cover(action))
}

/// Notes the accounts and users that are trusted with no further proof.
fn check_accounts(links: &Links, document: &Document, allow: &Statement, faults: &mut Faults) {
    for id in allow.principals_of("aws") {
        let (fault, detail) = match literal_account(&id.text) {
            Some(account) if is_account(&id.text) => ("trusts_account", account.to_owned()),
            // An account that is not written as a number is taken for the role's own.
            None if is_account(&id.text) => ("trusts_own_account", "root".to_owned()),
            _ if Arn::parse(&id.text).is_some_and(|arn| arn.resource.starts_with("user/")) => {
                ("trusts_user", id.shown())
            }
            _ => continue,
        };

        let caller = Examiner::of_outsider(links, document, Caller::named_by(&id.pattern));
        faults.note(
            fault,
            allow,
            without_proof(caller, allow).lets_in(allow),
            &detail,
        );
    }
}

/// The caller without the right external ID, MFA, or a name or tag that the statement asks for.
fn without_proof<'e>(caller: Examiner<'e>, allow: &Statement) -> Examiner<'e> {
    let mut caller = caller
        .lacking("sts:externalid", true)
        .lacking("aws:username", true)
        .lacking("aws:multifactorauthpresent", false)
        .lacking("aws:multifactorauthage", false);

    for condition in &allow.conditions {
        if condition.key.starts_with("aws:principaltag/") {
            caller = caller.lacking(&condition.key, true);
        }
    }
    caller
}

/// Notes the services that can assume the role on behalf of any of their customers.
fn check_services(links: &Links, document: &Document, allow: &Statement, faults: &mut Faults) {
    for id in allow.principals_of("service") {
        let fault = match id.text.split('.').next().unwrap_or_default() {
            "*" => "trusts_any_service",
            "rolesanywhere" if allow.conditions.is_empty() => "trusts_any_anchor",
            service if DEPUTIES.contains(&service) => "trusts_deputy",
            _ => continue,
        };

        let service = Caller::without_account(CallerKind::Service, &id.pattern);
        let is_open = Examiner::of_outsider(links, document, service).lets_in(allow);
        faults.note(fault, allow, is_open, &id.shown());
    }
}
