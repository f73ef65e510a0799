//! Whether a statement of a resource's policy names the caller, and how closely.

use super::compare::find_region;
use super::doubt::{Doubt, Truth, any, presence};
use super::request::{CallerKind, Request};
use crate::policy::arn::{Arn, whole_account};
use crate::policy::statement::is_anyone;
use crate::policy::{Principal, Statement};
use crate::symbols;

/// How a policy names a caller. Within one account, this decides which other policies must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// As a user, a session, a service or everyone. No other policy is needed.
    Directly,
    /// By its role's ARN. The role's permissions boundary must agree.
    AsRole,
    /// By its account, which leaves the decision to the caller's own policies.
    ByAccount,
}

impl Naming {
    pub(super) const ALL: [Self; 3] = [Self::Directly, Self::AsRole, Self::ByAccount];
}

/// Whether the statement names the caller in this way.
pub(super) fn names_caller(
    request: &Request,
    statement: &Statement,
    naming: Naming,
    has_boundary: bool,
) -> Truth {
    if statement.not_principals.is_empty() {
        let principals = statement.principals.iter();
        return any(principals.map(|principal| fits(request, statement, principal, naming)));
    }

    // Not being listed names no session of a role in particular, so its boundary still counts.
    let is_role = matches!(request.caller.kind, CallerKind::Role);
    if naming
        != if is_role {
            Naming::AsRole
        } else {
            Naming::Directly
        }
    {
        return Truth::No;
    }

    // AWS documents that a Deny with NotPrincipal spares no identity that has a permissions boundary.
    if statement.denies && has_boundary {
        return Truth::Yes;
    }

    let mut is_listed = Truth::No;
    for principal in &statement.not_principals {
        for naming in Naming::ALL {
            is_listed = is_listed.or(fits(request, statement, principal, naming));
        }
    }
    !is_listed
}

fn fits(request: &Request, statement: &Statement, principal: &Principal, naming: Naming) -> Truth {
    let caller = request.caller;
    let id = &principal.id;
    let is_direct = naming == Naming::Directly;

    let fits = match (principal.kind.as_str(), caller.kind) {
        ("aws", _) if is_anyone(&id.text) => {
            // A role that trusts everyone does not thereby trust an identity provider, which it must name.
            let is_federated = matches!(caller.kind, CallerKind::Federated(_));
            Truth::from(is_direct && (statement.denies || !is_federated))
        }
        ("aws", CallerKind::User | CallerKind::Role) => identity_fits(request, &id.pattern, naming),
        ("service", CallerKind::Service) if is_direct => {
            Truth::from(id.text == "*" || service_name(&id.pattern) == service_name(&caller.id))
        }
        ("federated", CallerKind::Federated(_)) if is_direct => {
            Truth::from(id.pattern == caller.id)
        }
        _ => Truth::No,
    };

    let may_be_anyone = principal.kind == "aws" && is_direct && id.could_be_anything();
    if may_be_anyone && !fits.is_yes() {
        return Truth::Maybe(Doubt::Value(id.value.clone()));
    }
    fits.and(presence(&id.present))
}

fn identity_fits(request: &Request, id: &str, naming: Naming) -> Truth {
    let caller = request.caller;
    if let Some(account) = whole_account(id) {
        if naming != Naming::ByAccount {
            return Truth::No;
        }
        return request.home.account_fits(account, &caller.account);
    }

    // A session is written `assumed-role/ROLE/SESSION`, without the role's path.
    if let Some(arn) = Arn::parse(id)
        && let Some(session) = arn.resource.strip_prefix("assumed-role/")
    {
        let is_of_role = matches!(caller.kind, CallerKind::Role)
            && session.split('/').next() == caller.id.rsplit('/').next();
        return Truth::from(is_of_role && naming == Naming::Directly)
            .and(Truth::Maybe(Doubt::Key("the session's name".into())))
            .and(request.home.account_fits(arn.account, &caller.account));
    }

    let own_naming = match caller.kind {
        CallerKind::Role => Naming::AsRole,
        _ => Naming::Directly,
    };
    if naming != own_naming {
        return Truth::No;
    }
    request
        .home
        .arn_fits(&symbols::without_wildcards(id), &caller.id)
}

/// `states` for `states.amazonaws.com` and for `states.eu-west-2.amazonaws.com`.
pub fn service_name(principal: &str) -> String {
    let mut labels: Vec<_> = principal.split('.').collect();
    labels.retain(|label| {
        let is_region = symbols::has_symbols(label) || find_region(label).is_some();
        !is_region && !matches!(*label, "amazonaws" | "com" | "cn")
    });
    labels.join(".").to_ascii_lowercase()
}
