//! Where outsiders get in: the internet, other accounts, and the holders of an identity provider's tokens.

use std::collections::BTreeSet;
use std::rc::Rc;

use smol_str::{SmolStr, format_smolstr};

use super::graph::{Graph, Node, last_name};
use super::network;
use super::step::{Basis, Certainty, Step, StepKind};
use super::technique::TechniqueKind;
use super::{ANY_ACCOUNT, INTERNET};
use crate::account::{Actor, Asset, Call, IdentityKind, buckets};
use crate::arns::setting;
use crate::evaluate::{Caller, CallerKind, CanClaim, Stance};
use crate::policy::arn::{Arn, is_account_id, whole_account};
use crate::policy::tokens::{self, GITHUB_HOST, Issuer, Subject};
use crate::policy::{Statement, Term};
use crate::symbols::{self, ACCOUNT};

/// How many can use an entrance, from the most to the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Openness {
    /// Anyone, with no flaw to find.
    Anyone,
    /// Anyone who finds a flaw in what faces the internet.
    Internet,
    /// Any repository of an owner, any pod of a cluster, or any subject of a private issuer.
    ManySubjects,
    AnyBranch,
    /// Only whom the code names: one account, one branch, one service account.
    Named,
    /// It is no entrance, but an identity in the code.
    Declared,
}

pub struct Entrance<'a> {
    pub openness: Openness,
    /// The first starts at the origin.
    pub steps: Vec<Rc<Step<'a>>>,
    pub node: Node,
}

pub fn all<'a>(graph: &Graph<'a>) -> Vec<Entrance<'a>> {
    let mut entrances = Vec::new();
    for exposed in network::exposed(&graph.network) {
        entrances.push(Entrance {
            openness: Openness::Internet,
            steps: exposed.steps,
            node: exposed.node,
        });
    }

    for (position, identity) in graph.map.account.identities.iter().enumerate() {
        if identity.kind == IdentityKind::Role {
            add_accounts(graph, Node::Identity(position), &mut entrances);
            add_token_holders(graph, position, &mut entrances);
        }
    }
    for position in 0..graph.map.declared_assets {
        let node = if graph.map.is_store(position) {
            Node::Contents(position)
        } else {
            Node::Control(position)
        };
        add_accounts(graph, node, &mut entrances);
    }

    entrances.sort_by_key(|entrance| entrance.openness);
    entrances
}

/// Adds the callers of other accounts, or of none, that a node's own policy lets in.
fn add_accounts<'a>(graph: &Graph<'a>, node: Node, entrances: &mut Vec<Entrance<'a>>) {
    let asset = asset_of(graph, node);
    let allows = || {
        asset
            .policies
            .iter()
            .flat_map(|policy| policy.document.allows())
    };

    if allows().any(|allow| !allow.names_anyone().is_no()) && !is_held_back(graph, asset) {
        let mut callers = vec![(ANY_ACCOUNT, Caller::stranger())];
        if asset.noun == "bucket" {
            callers.insert(
                0,
                (INTERNET, Caller::without_account(CallerKind::Anonymous, "")),
            );
        }

        let mut steps = callers
            .iter()
            .filter_map(|(origin, caller)| admit(graph, origin, caller, Stance::Stranger, node));
        if let Some(step) = steps.next() {
            let openness = if matches!(node, Node::Control(_)) {
                Openness::Internet
            } else {
                Openness::Anyone
            };
            entrances.push(Entrance {
                openness,
                steps: vec![Rc::new(step)],
                node,
            });
        }
    }

    let mut admitted = BTreeSet::new();
    for id in allows().flat_map(|allow| allow.principals_of("aws")) {
        let Some(account) = other_account(graph, id).filter(|account| !admitted.contains(account))
        else {
            continue;
        };

        let origin = format!("account:{account}");
        if let Some(step) = admit(
            graph,
            &origin,
            &Caller::named_by(&id.pattern),
            Stance::Intruder,
            node,
        ) {
            admitted.insert(account);
            entrances.push(Entrance {
                openness: Openness::Named,
                steps: vec![Rc::new(step)],
                node,
            });
        }
    }
}

fn asset_of<'a>(graph: &Graph<'a>, node: Node) -> &'a Asset<'a> {
    graph.map.asset_of(node)
}

fn is_held_back(graph: &Graph, asset: &Asset) -> bool {
    let bucket = asset.resource().filter(|_| asset.noun == "bucket");
    bucket.is_some_and(|bucket| buckets::restricts_public_policy(graph.map.account.links, bucket))
}

/// The account that a principal is in, if it is written as a number and nothing shows it to be this one.
fn other_account(graph: &Graph, id: &Term) -> Option<SmolStr> {
    let account = whole_account(&id.pattern).or_else(|| Some(Arn::parse(&id.pattern)?.account))?;
    if !is_account_id(account) {
        return None;
    }

    let is_own = graph.map.account.home.account_fits(account, ACCOUNT);
    let names_declared = graph.map.by_arn.contains_key(last_name(&id.pattern));
    (is_own.is_no() || !(is_own.is_yes() || names_declared)).then(|| account.into())
}

/// The step by which an outsider assumes a role, invokes a function or reads a store.
fn admit<'a>(
    graph: &Graph<'a>,
    origin: &str,
    caller: &Caller,
    stance: Stance,
    node: Node,
) -> Option<Step<'a>> {
    let asset = asset_of(graph, node);

    for position in graph.techniques_for(node) {
        let technique = &graph.map.techniques.all[position];
        if !matches!(
            technique.kind,
            TechniqueKind::Assume | TechniqueKind::Enter | TechniqueKind::Read
        ) || technique.actions.len() > 1
        {
            continue;
        }

        for action in &technique.actions[0] {
            if let Some(mut basis) = call_on(graph, caller, &action.name, stance, asset) {
                if let Some(what) = &technique.assumes {
                    basis.assume(Certainty::Firm, what.to_string());
                }
                let how = format!("{} ({})", technique.how, action.written);
                return Some(Step {
                    technique: Some(technique.id),
                    ..Step::new(origin, &asset.name, StepKind::Admission, how, basis)
                });
            }
        }
    }

    // The names of a state bucket's objects are worth hiding too.
    let Node::Contents(position) = node else {
        return None;
    };
    let basis = call_on(graph, caller, "s3:listbucket", stance, asset)
        .filter(|_| graph.map.state_buckets.contains(&position))?;
    Some(Step::new(
        origin,
        &asset.name,
        StepKind::Admission,
        "lists the bucket (s3:ListBucket)",
        basis,
    ))
}

fn call_on<'a>(
    graph: &Graph<'a>,
    caller: &Caller,
    action: &str,
    stance: Stance,
    asset: &'a Asset<'a>,
) -> Option<Basis<'a>> {
    let call = Call {
        action,
        target: &asset.target.with_arn(asset.arn_for(action)?.clone()),
        context: &[],
        stance,
    };
    let (basis, _) = graph
        .permits
        .call_on_some(Actor::outsider(caller), call, &asset.policies)?;
    Some(basis)
}

/// Some of an identity provider's users.
struct Holders {
    openness: Openness,
    can_claim: CanClaim,
    /// Who they are, in words.
    who: String,
}

/// Adds, for each provider that a role trusts, the widest circle of its users that gets in.
fn add_token_holders<'a>(graph: &Graph<'a>, role: usize, entrances: &mut Vec<Entrance<'a>>) {
    let links = graph.map.account.links;
    let node = Node::Identity(role);
    let asset = asset_of(graph, node);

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
    entrances.extend(best.into_iter().map(|(_, entrance)| entrance));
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
        Issuer::Other => vec![circle(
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
    if matches!(issuer, Issuer::GitHub | Issuer::Shared("gitlab.com")) {
        let owners = repositories(allow, |subject| subject.is_of_any_repository());
        circles.push(circle(
            Openness::ManySubjects,
            tokens::of_any_repository,
            &format!("any repository{owners}"),
        ));

        let named = repositories(allow, |subject| subject.is_of_any_branch());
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
fn repositories(allow: &Statement, test: impl Fn(&Subject) -> bool) -> String {
    for term in tokens::subjects(allow).filter(|term| !term.value.has_sensitive()) {
        if let Some(subject) = Subject::parse(&term.pattern).filter(&test) {
            return format!(
                " of {}",
                symbols::shown(subject.path.trim_end_matches("/*"))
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
        Issuer::Other => &symbols::shown(written),
    };
    format_smolstr!("{}:{name}", if is_saml { "saml" } else { "oidc" })
}
