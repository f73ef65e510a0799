//! Which of an identity provider's users can assume a role that trusts the provider.

use std::rc::Rc;

use smol_str::{SmolStr, format_smolstr};

use super::entrances::{Entrance, Openness, call_on};
use super::graph::{Graph, Node};
use super::step::{Step, StepKind};
use crate::arns::setting;
use crate::evaluate::{Caller, CallerKind, CanClaim, Stance};
use crate::links::values_at;
use crate::policy::tokens::{self, GITHUB_HOST, Issuer, Subject};
use crate::policy::{Statement, Term};
use crate::{Links, symbols};

/// Some of an identity provider's users.
struct Holders {
    openness: Openness,
    can_claim: CanClaim,
    /// Who they are, in words.
    who: String,
}

/// For each provider that a role trusts, the widest circle of its users that gets in.
pub fn entrances_to<'a>(graph: &Graph<'a>, role: usize) -> Vec<Entrance<'a>> {
    let links = graph.map.account.links;
    let node = Node::Identity(role);
    let asset = graph.map.asset_of(node);

    let mut best: Vec<(&str, Entrance)> = Vec::new();
    for allow in asset
        .policies
        .iter()
        .flat_map(|policy| policy.document.allows())
    {
        for provider in allow.principals_of("federated") {
            let is_saml = provider.text.contains("saml-provider/")
                || !allow.may_cover("sts:AssumeRoleWithWebIdentity");
            let issuer = if is_saml {
                Issuer::Other
            } else {
                Issuer::of(links, allow, provider)
            };
            let action = if is_saml {
                "sts:assumerolewithsaml"
            } else {
                "sts:assumerolewithwebidentity"
            };

            let mut circles = circles_of(graph, issuer, allow);
            if is_saml {
                circles.retain(|holders| holders.openness == Openness::Named);
            }
            let entrance = circles.into_iter().find_map(|holders| {
                let caller = Caller::without_account(
                    CallerKind::Federated(holders.can_claim),
                    &provider.pattern,
                );
                let basis = call_on(graph, &caller, action, Stance::Stranger, asset)?;

                let origin = origin_of(issuer, provider, is_saml);
                let step = Step::new(
                    &origin,
                    &asset.name,
                    StepKind::Admission,
                    format!("{} assumes the role", holders.who),
                    basis,
                );
                Some(Entrance {
                    openness: holders.openness,
                    steps: vec![Rc::new(step)],
                    node,
                })
            });

            // The evaluator goes through all statements, so the first that names a provider gives its widest circle.
            if !best.iter().any(|(other, _)| *other == provider.pattern) {
                best.extend(entrance.map(|entrance| (provider.pattern.as_str(), entrance)));
            }
        }
    }
    best.into_iter().map(|(_, entrance)| entrance).collect()
}

/// The circles of an issuer's users, widest first.
fn circles_of(graph: &Graph, issuer: Issuer, allow: &Statement) -> Vec<Holders> {
    let circle = |openness, can_claim, who: &str| Holders {
        openness,
        can_claim,
        who: who.to_owned(),
    };
    let any_owner = issuer.of_any_owner();

    let mut circles = match issuer {
        Issuer::GitHub => vec![circle(
            Openness::Anyone,
            any_owner,
            "a workflow in anyone's repository",
        )],
        Issuer::Shared(_) => vec![circle(Openness::Anyone, any_owner, "any of its customers")],
        Issuer::Cognito => vec![circle(
            Openness::Anyone,
            any_owner,
            "a user of anyone's identity pool",
        )],
        Issuer::Kubernetes => vec![circle(
            Openness::ManySubjects,
            any_owner,
            "any pod of the cluster",
        )],
        Issuer::Directory | Issuer::Other => vec![circle(
            Openness::ManySubjects,
            any_owner,
            "any of its subjects",
        )],
    };

    if issuer == Issuer::Cognito && has_guests(graph) {
        circles.push(circle(
            Openness::Anyone,
            tokens::of_guest,
            "a guest who has not signed in",
        ));
    }
    if issuer == Issuer::Cognito && has_open_sign_up(graph.map.account.links) {
        circles.push(circle(
            Openness::Anyone,
            tokens::of_new_user,
            "anyone who signs up",
        ));
    }
    if matches!(issuer, Issuer::GitHub | Issuer::Shared("gitlab.com")) {
        let owners = repositories(graph, allow, |subject| subject.is_of_any_repository());
        circles.push(circle(
            Openness::ManySubjects,
            tokens::of_any_repository,
            &format!("any repository{owners}"),
        ));

        let named = repositories(graph, allow, |subject| subject.is_of_any_branch());
        circles.push(circle(
            Openness::AnyBranch,
            tokens::of_any_branch,
            &format!("any branch or pull request{named}"),
        ));
    }

    circles.push(circle(
        Openness::Named,
        tokens::of_intended_caller,
        "a subject that the policy names",
    ));
    circles
}

/// Such as ` of example/shop`, for the first subject that passes `test`. Empty if none can be shown.
fn repositories(graph: &Graph, allow: &Statement, test: impl Fn(&Subject) -> bool) -> String {
    for term in tokens::subjects(allow).filter(|term| !term.value.has_sensitive()) {
        if let Some(subject) = Subject::parse(&term.pattern).filter(&test) {
            return format!(
                " of {}",
                graph.permits.shown(subject.path.trim_end_matches("/*"))
            );
        }
    }
    String::new()
}

/// Whether an identity pool in the code gives tokens to those who have not signed in, or the pool is elsewhere.
fn has_guests(graph: &Graph) -> bool {
    let links = graph.map.account.links;
    let kinds = [
        (
            "aws_cognito_identity_pool",
            "allow_unauthenticated_identities",
        ),
        (
            "AWS::Cognito::IdentityPool",
            "AllowUnauthenticatedIdentities",
        ),
    ];

    let mut allows_guests = Vec::new();
    for (kind, name) in kinds {
        let pools = links.resources_of_kind(kind);
        allows_guests.extend(
            pools.map(|pool| {
                setting(pool, name).is_some_and(|value| value.to_bool() != Some(false))
            }),
        );
    }
    allows_guests.is_empty() || allows_guests.contains(&true)
}

/// Whether the code has user pools, and each lets people make their own accounts.
fn has_open_sign_up(links: &Links) -> bool {
    // A function that is called before each sign-up can refuse it.
    let kinds = [
        (
            "aws_cognito_user_pool",
            "admin_create_user_config.allow_admin_create_user_only",
            "lambda_config.pre_sign_up",
        ),
        (
            "AWS::Cognito::UserPool",
            "AdminCreateUserConfig.AllowAdminCreateUserOnly",
            "LambdaConfig.PreSignUp",
        ),
    ];

    let mut has_pool = false;
    for (kind, only_administrators, vetting) in kinds {
        for pool in links.resources_of_kind(kind) {
            let may_be_closed = values_at(&pool.attributes, only_administrators)
                .iter()
                .any(|value| value.to_bool() != Some(false));
            if may_be_closed || !values_at(&pool.attributes, vetting).is_empty() {
                return false;
            }
            has_pool = true;
        }
    }
    has_pool
}

/// Such as `oidc:token.actions.githubusercontent.com`.
fn origin_of(issuer: Issuer, provider: &Term, is_saml: bool) -> SmolStr {
    let written = provider
        .pattern
        .split_once("-provider/")
        .map_or("provider", |(_, name)| name);
    let name = match issuer {
        Issuer::GitHub => GITHUB_HOST,
        Issuer::Shared(host) => host,
        Issuer::Cognito => "cognito-identity.amazonaws.com",
        Issuer::Kubernetes => "kubernetes",
        Issuer::Directory | Issuer::Other => &symbols::shown(written),
    };
    format_smolstr!("{}:{name}", if is_saml { "saml" } else { "oidc" })
}
