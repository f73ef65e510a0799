//! The tokens of OIDC providers: who signs them, and which claims each kind of caller can get.
//!
//! A token carries *claims*, such as its subject (`sub`) and its audience (`aud`). A trust policy tests them under keys
//! such as `token.actions.githubusercontent.com:sub`. Each `can_claim` function here is given a claim and a policy's
//! pattern in lower case.

use hardpan_model::value::text::HOLE;
use hardpan_model::{Cause, Value};
use hardpan_schemas::identities::IDENTITIES;
use hardpan_syntax::wildcard;

use super::term::has_wildcard;
use super::{Statement, Term};
use crate::Links;
use crate::evaluate::CanClaim;

pub const GITHUB_HOST: &str = "token.actions.githubusercontent.com";

/// Issuers that sign tokens for all their customers alike.
const SHARED_ISSUERS: &[&str] = &[
    "gitlab.com",
    "app.terraform.io",
    "agent.buildkite.com",
    "accounts.google.com",
    "api.pulumi.com",
    "scalr.io",
    "oidc.codefresh.io",
    "graph.facebook.com",
    "www.amazon.com",
];

/// Directories of people and programs, in whose tokens the audience is one application.
const DIRECTORIES: &[&str] = &[
    "sts.windows.net",
    "login.microsoftonline.com",
    ".okta.com",
    ".auth0.com",
    "cognito-idp.",
];

/// Claims other than `sub` that name one customer, project or user.
const OWNER_CLAIMS: &[&str] = &[
    "repository",
    "repository_id",
    "repository_owner",
    "repository_owner_id",
    "job_workflow_ref",
    "workflow_ref",
    "enterprise",
    "enterprise_id",
    "actor",
    "actor_id",
    "namespace_id",
    "project_id",
    "project_path",
    "email",
    "user_id",
    "id",
    "app_id",
    "oaud",
];

/// How those of GitHub's subjects start that go on to name an owner.
const GITHUB_OWNER_LABELS: [&str; 4] = ["repo:", "repository", "job_workflow_ref:", "enterprise"];

/// Who signs the tokens of an OIDC provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Issuer {
    Cognito,
    GitHub,
    /// One of [`SHARED_ISSUERS`].
    Shared(&'static str),
    Kubernetes,
    /// One of [`DIRECTORIES`].
    Directory,
    Other,
}

impl Issuer {
    pub fn of(links: &Links, allow: &Statement, provider: &Term) -> Self {
        let clues = issuer_clues(links, allow, provider);
        if clues.contains("cognito-identity") {
            return Self::Cognito;
        }
        if clues.contains(GITHUB_HOST) {
            return Self::GitHub;
        }

        for host in SHARED_ISSUERS {
            if clues.split([' ', '/', ':']).any(|word| word == *host) {
                return Self::Shared(host);
            }
        }

        if DIRECTORIES.iter().any(|host| clues.contains(host)) {
            return Self::Directory;
        }

        if clues.contains("oidc.eks")
            || subjects(allow).any(|subject| subject.text.starts_with("system:"))
        {
            return Self::Kubernetes;
        }
        Self::Other
    }

    /// The tokens of any of the issuer's customers, or of any namespace of a cluster.
    pub fn of_any_owner(self) -> CanClaim {
        match self {
            Self::GitHub => |claim, pattern| match claim {
                "sub" => spans_github_owners(pattern),
                _ => is_unowned(claim, pattern),
            },
            // Google's audience is a client ID, which belongs to one customer.
            Self::Shared("accounts.google.com") => |claim, pattern| match claim {
                "sub" | "aud" => spans_owners(pattern),
                _ => is_unowned(claim, pattern),
            },
            Self::Shared(_) => |claim, pattern| match claim {
                "sub" => spans_owners(pattern),
                _ => is_unowned(claim, pattern),
            },
            Self::Kubernetes => |claim, pattern| claim != "sub" || spans_namespaces(pattern),
            // Cognito's audience is the identity pool.
            Self::Cognito => |claim, _| claim != "aud",
            Self::Directory => {
                |claim, pattern| !matches!(claim, "sub" | "aud") && is_unowned(claim, pattern)
            }
            Self::Other => |claim, pattern| claim != "sub" && is_unowned(claim, pattern),
        }
    }
}

/// The tokens of a new repository of the owner that the policy names.
pub fn of_any_repository(claim: &str, pattern: &str) -> bool {
    match claim {
        "sub" => Subject::parse(pattern).is_some_and(|subject| subject.is_of_any_repository()),
        "repository" | "project_path" | "job_workflow_ref" | "workflow_ref" => pattern
            .split('/')
            .nth(1)
            .is_some_and(|name| name.starts_with('*')),
        "repository_id" | "project_id" | "actor" | "actor_id" => false,
        _ => true,
    }
}

/// The tokens of a new branch, or a pull request, in a repository that the policy names.
pub fn of_any_branch(claim: &str, pattern: &str) -> bool {
    match claim {
        "sub" => Subject::parse(pattern).is_some_and(|subject| subject.is_of_any_branch()),
        "ref" => matches!(pattern, "refs/*" | "refs/heads/*"),
        "job_workflow_ref" | "workflow_ref" => {
            pattern.ends_with('*') && !pattern.contains("refs/tags")
        }
        "environment" | "ref_protected" | "actor" | "actor_id" => false,
        _ => true,
    }
}

/// The tokens of whoever the policy means to let in.
pub fn of_intended_caller(_claim: &str, _pattern: &str) -> bool {
    true
}

/// The tokens that Cognito gives to those who have not signed in.
pub fn of_guest(claim: &str, pattern: &str) -> bool {
    match claim {
        "amr" => wildcard::matches_iam(pattern, "unauthenticated"),
        _ => claim != "sub",
    }
}

/// The tokens that Cognito gives to those who have made themselves an account.
pub fn of_new_user(claim: &str, pattern: &str) -> bool {
    match claim {
        "amr" => wildcard::matches_iam(pattern, "authenticated"),
        _ => claim != "sub",
    }
}

/// A subject of GitHub's form `repo:OWNER/REPOSITORY:CONTEXT`, or of GitLab's, which starts with `project_path:`.
pub struct Subject<'a> {
    /// `OWNER/REPOSITORY`, which may be one unknown.
    pub path: &'a str,
    context: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn parse(pattern: &'a str) -> Option<Self> {
        let rest = pattern
            .strip_prefix("repo:")
            .or_else(|| pattern.strip_prefix("project_path:"))?;
        Some(match rest.split_once(':') {
            Some((path, context)) => Self {
                path,
                context: Some(context),
            },
            None => Self {
                path: rest,
                context: None,
            },
        })
    }

    pub fn is_of_any_repository(&self) -> bool {
        self.path.ends_with("/*") || self.path.ends_with("/*@*")
    }

    pub fn is_of_any_branch(&self) -> bool {
        let Some(context) = self.context else {
            return self.path.ends_with('*');
        };
        matches!(
            context,
            "*" | "pull_request"
                | "ref:*"
                | "ref:refs/*"
                | "ref:refs/heads/*"
                | "ref_type:*"
                | "ref_type:*:ref:*"
                | "ref_type:branch:*"
                | "ref_type:branch:ref:*"
        )
    }
}

/// The values that the statement accepts for the claim `sub`.
pub fn subjects(allow: &Statement) -> impl Iterator<Item = &Term> {
    let conditions = allow.conditions.iter();
    conditions
        .filter(|condition| condition.key.ends_with(":sub") && !condition.is_negated)
        .flat_map(|condition| &condition.values)
}

/// Every text that can tell which provider is meant, joined by spaces: its URL, the condition keys and its ARN.
fn issuer_clues(links: &Links, allow: &Statement, provider: &Term) -> String {
    let mut clues = vec![clue_in(&provider.value), provider.text.clone()];
    for place in &IDENTITIES.oidc_urls {
        for declared in links.targets(&provider.value, place.kind) {
            clues.extend(declared.get(place.path).as_ref().map(clue_in));
        }
    }

    clues.extend(
        allow
            .conditions
            .iter()
            .map(|condition| condition.key.clone()),
    );
    clues.join(" ")
}

fn clue_in(url: &Value) -> String {
    match url.as_unknown().map(|unknown| &unknown.cause) {
        // A cluster's URL is not known before it exists.
        Some(Cause::Deployment(source) | Cause::Module(source)) if names_eks(source) => {
            "oidc.eks".to_owned()
        }
        _ => url.to_text().unwrap_or_default().to_ascii_lowercase(),
    }
}

fn names_eks(address: &str) -> bool {
    address
        .split(['.', '_', '-', '['])
        .any(|word| word == "eks")
}

fn is_unowned(claim: &str, pattern: &str) -> bool {
    !OWNER_CLAIMS.contains(&claim) || pattern.starts_with('*')
}

/// Whether a subject such as `project_path:OWNER/…` or `organization:OWNER:…` leaves the owner open.
fn spans_owners(subject: &str) -> bool {
    let (label, rest) = subject.split_once(':').unwrap_or((subject, ""));

    // GitHub's immutable subjects have `OWNER@ID`, and a name cannot hold an `@`.
    let owner = rest.split(['/', ':', '@']).next().unwrap_or_default();

    // An unknown may well hold the owner and more.
    if label.contains(HOLE) {
        return label.starts_with('*');
    }
    has_wildcard(label) || (has_wildcard(owner) && !owner.contains(HOLE))
}

fn spans_github_owners(subject: &str) -> bool {
    // Any owner can choose which claims make up its subjects, and so can get one such as `environment:prod`.
    let names_no_owner = subject.contains(':')
        && !subject.starts_with(HOLE)
        && !GITHUB_OWNER_LABELS
            .iter()
            .any(|label| subject.starts_with(label));
    names_no_owner || spans_owners(subject)
}

/// Whether `system:serviceaccount:NAMESPACE:NAME` has a wildcard in the namespace, or stops at one before that.
fn spans_namespaces(subject: &str) -> bool {
    has_wildcard(subject.split(':').take(3).last().unwrap_or_default())
}
