//! Trust in OIDC and SAML providers: which of a provider's users a role accepts.

use super::{Examiner, Faults};
use crate::Links;
use crate::evaluate::{Caller, CallerKind, CanClaim};
use crate::policy::tokens::{self, Issuer, Subject};
use crate::policy::{Answer, Document, Statement, Term};

/// One provider in one statement of a trust policy.
struct Trusted<'t> {
    links: &'t Links<'t>,
    document: &'t Document,
    allow: &'t Statement,
    provider: &'t Term,
}

impl Trusted<'_> {
    /// Whether a caller that can get these tokens is let in.
    fn accepts(&self, can_claim: CanClaim) -> Answer {
        let caller =
            Caller::without_account(CallerKind::Federated(can_claim), &self.provider.pattern);
        let examiner = Examiner::of_outsider(self.links, self.document, caller);

        if self.allow.actions.is_empty() {
            return examiner.lets_in(self.allow);
        }
        examiner.lets_somewhere(self.allow, "sts:AssumeRoleWithWebIdentity")
    }
}

/// Notes the faults of a trust statement's federated principals.
pub fn check(links: &Links, document: &Document, allow: &Statement, faults: &mut Faults) {
    for provider in allow.principals_of("federated") {
        if !provider.present.is_yes() {
            continue;
        }

        let allows_oidc = allow.actions.is_empty() || allow.covers("sts:AssumeRoleWithWebIdentity");
        if allows_oidc && !provider.text.contains("saml-provider/") {
            let trusted = Trusted {
                links,
                document,
                allow,
                provider,
            };
            check_oidc(&trusted, Issuer::of(links, allow, provider), faults);
        } else {
            let is_open = allow
                .has_no_condition()
                .and(allow.covers("sts:AssumeRoleWithSAML"));
            faults.note("saml_any_audience", allow, is_open, "SAML:aud");
        }
    }
}

fn check_oidc(trusted: &Trusted, issuer: Issuer, faults: &mut Faults) {
    let (fault, detail) = match issuer {
        Issuer::Cognito => ("cognito_any_pool", "aud"),
        Issuer::GitHub => ("github_any_owner", "sub"),
        Issuer::Shared(host) => ("shared_issuer", host),
        Issuer::Kubernetes => ("any_service_account", "sub"),
        Issuer::Directory | Issuer::Other => ("any_subject", "sub"),
    };

    // Beside this fault, the lesser ones are not worth a finding.
    let is_open = trusted.accepts(issuer.of_any_owner());
    faults.note(fault, trusted.allow, is_open.clone(), detail);
    if is_open.is_yes() {
        return;
    }

    // A role that asks for `unauthenticated` by name is meant for guests.
    if issuer == Issuer::Cognito {
        let accepts_guests = trusted.accepts(|claim, _| claim != "amr" && claim != "sub");
        return faults.note("cognito_guests", trusted.allow, accepts_guests, "amr");
    }

    if issuer == Issuer::GitHub {
        check_github_subjects(trusted, faults);
    }
    let accepts_any_audience = trusted.accepts(|claim, _| claim != "aud");
    faults.note("any_audience", trusted.allow, accepts_any_audience, "aud");
}

/// Notes the subjects that leave the repository or the branch open.
fn check_github_subjects(trusted: &Trusted, faults: &mut Faults) {
    let accepts_any_repository = trusted.accepts(tokens::of_any_repository);
    let accepts_any_branch = trusted.accepts(tokens::of_any_branch);

    for term in tokens::subjects(trusted.allow) {
        let (fault, is_accepted) = match Subject::parse(&term.text) {
            Some(subject) if subject.is_of_any_repository() && !accepts_any_repository.is_no() => {
                ("github_any_repository", &accepts_any_repository)
            }
            Some(subject) if subject.is_of_any_branch() => {
                ("github_any_branch", &accepts_any_branch)
            }
            _ => continue,
        };
        faults.note(
            fault,
            trusted.allow,
            is_accepted.clone().and(term.present.clone()),
            &term.shown(),
        );
    }
}
