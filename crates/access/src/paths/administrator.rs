//! The last steps to administrator: being one, making one, or giving an identity that one can reach everything.

use std::collections::BTreeMap;
use std::rc::Rc;

use hardpan_model::Resource;
use hardpan_schemas::identities::IDENTITIES;

use super::graph::{Graph, Node};
use super::permits::Use;
use super::retagging;
use super::search::{Routes, Seed};
use super::step::{ADMINISTRATOR, Basis, Certainty, Step, StepKind};
use super::steps::{ADMINISTRATORS_ACTION, typical_in_iam};
use super::technique::{Technique, TechniqueKind};
use crate::account::{Actor, Asset, IdentityKind};
use crate::policy::{Policy, managed};

/// For an identity that can rewrite no more than this many others, longer ways to each of them are looked for too.
const MAX_REWRITTEN_TO_SEARCH: usize = 8;

/// The workloads of which an account has so many that one is likely to run as an administrator.
const OFTEN_POWERFUL: [&str; 3] = ["function", "instance", "stack"];

pub fn seeds<'a>(graph: &Graph<'a>, limit: Certainty) -> Vec<Seed<'a>> {
    let mut seeds = Vec::new();
    let mut rewriters = BTreeMap::new();

    for source in 0..graph.map.account.identities.len() {
        let step = own_step(graph, source);
        let is_settled = step
            .as_ref()
            .is_some_and(|step| step.basis.certainty == Certainty::Firm);
        seeds.extend(step.map(|step| Seed {
            node: Node::Identity(source),
            steps: vec![Rc::new(step)],
        }));

        if !is_settled && techniques_of(graph, source).any(is_rewriting) {
            rewriters.insert(source, Vec::new());
        }
    }

    if !rewriters.is_empty() {
        find_rewritten(graph, &mut rewriters);
        for (rewriter, others) in rewriters {
            seeds.extend(through_others(graph, rewriter, &others, limit));
        }
    }
    seeds
}

/// The firmest way in which an identity is or becomes administrator without another in the code.
fn own_step<'a>(graph: &Graph<'a>, source: usize) -> Option<Step<'a>> {
    let ways = [
        is_administrator,
        rewrites_itself,
        retagging::tags_itself,
        creates_administrator,
        takes_undeclared,
    ];

    let mut best: Option<Step> = None;
    for step in ways.into_iter().filter_map(|way| way(graph, source)) {
        if step.basis.certainty == Certainty::Firm {
            return Some(step);
        }
        if best
            .as_ref()
            .is_none_or(|best| step.basis.certainty < best.basis.certainty)
        {
            best = Some(step);
        }
    }
    best
}

fn techniques_of<'a>(
    graph: &Graph<'a>,
    source: usize,
) -> impl Iterator<Item = &'a Technique> + use<'a> {
    let map = graph.map;
    map.abilities.techniques[source]
        .iter()
        .map(|&position| &map.techniques.all[position])
}

fn is_rewriting(technique: &Technique) -> bool {
    matches!(technique.kind, TechniqueKind::Grant | TechniqueKind::Lift)
}

fn is_administrator<'a>(graph: &Graph<'a>, source: usize) -> Option<Step<'a>> {
    if !graph
        .map
        .abilities
        .has_action(source, graph.map.techniques.numbers[ADMINISTRATORS_ACTION])
    {
        return None;
    }
    let identity = graph.identity(source);
    let basis = graph.allows_everything(identity.actor())?;

    let how = match basis.managed_policy {
        Some(policy) => format!("has {policy}"),
        None => "may call every action on every resource".to_owned(),
    };
    Some(Step::new(
        &identity.asset.name,
        ADMINISTRATOR,
        StepKind::AllowsEverything,
        how,
        basis,
    ))
}

fn rewrites_itself<'a>(graph: &Graph<'a>, source: usize) -> Option<Step<'a>> {
    let mut step = rewrite(graph, source, source)?;
    step.how = step.how.replacen(" (", " for itself (", 1);
    Some(step)
}

fn creates_administrator<'a>(graph: &Graph<'a>, source: usize) -> Option<Step<'a>> {
    let actor = graph.identity(source).actor();
    let creating =
        techniques_of(graph, source).filter(|technique| technique.kind == TechniqueKind::Create);

    let kind = graph.identity(source).kind;
    let steps = creating.filter_map(|technique| {
        // What a user gets from a group is still held back by its own limits.
        if technique.works_on("user") && (kind != IdentityKind::User || graph.is_held_back(source))
        {
            return None;
        }
        let found = graph
            .permits
            .technique(actor, technique, &technique.actions, None)?;
        Some(graph.step_of(source, ADMINISTRATOR, technique, found))
    });
    steps.min_by_key(|step| step.basis.certainty)
}

/// An identity that can take over every function, or every role, gets whatever the strongest in the account has.
fn takes_undeclared<'a>(graph: &Graph<'a>, source: usize) -> Option<Step<'a>> {
    let map = graph.map;

    let mut best: Option<Step> = None;
    for &position in &map.abilities.techniques[source] {
        let technique = &map.techniques.all[position];
        let Some((mut found, what)) = use_on_typical(graph, source, position) else {
            continue;
        };

        let is_rare = match technique.kind {
            TechniqueKind::Assume => true,
            TechniqueKind::Enter => !OFTEN_POWERFUL.iter().any(|noun| technique.works_on(noun)),
            _ => false,
        };
        let certainty = if is_rare {
            Certainty::Possible
        } else {
            Certainty::Likely
        };
        found.basis.assume(certainty, what);

        let doubts = |basis: &Basis| (basis.certainty, basis.assumes.len());
        if best
            .as_ref()
            .is_none_or(|best| doubts(&found.basis) < doubts(&best.basis))
        {
            best = Some(graph.step_of(source, ADMINISTRATOR, technique, found));
        }
        if best
            .as_ref()
            .is_some_and(|best| doubts(&best.basis) == (Certainty::Likely, 1))
        {
            break;
        }
    }
    best
}

/// A technique's use on a resource that no policy names, and what must exist for that to give an administrator.
fn use_on_typical<'a>(
    graph: &Graph<'a>,
    source: usize,
    position: usize,
) -> Option<(Use<'a>, String)> {
    let map = graph.map;
    let technique = &map.techniques.all[position];
    let noun = technique
        .targets
        .first()
        .map_or("role", |noun| noun.as_str());
    let in_iam = || {
        graph.on_iam_resource(
            source,
            technique,
            &Asset::undeclared(noun, typical_in_iam(noun)),
            Vec::new(),
        )
    };

    Some(match technique.kind {
        TechniqueKind::PassRole => {
            let service = technique.services.first()?;
            let found = graph.pass_role_to(source, position, service, &typical_in_iam("role"))?;
            (
                found,
                format!("the account has an administrator's role that trusts {service}"),
            )
        }
        TechniqueKind::Enter if !technique.is_uncertain && !technique.needs_code() => {
            let typical = map.assets[map.declared_assets..]
                .iter()
                .find(|asset| asset.noun == noun && !matches!(noun, "queue" | "topic"))?;
            let found = graph.on_asset(graph.identity(source).actor(), technique, typical)?;
            (
                found,
                format!(
                    "some {noun} in the account, which need not be in this code, runs as an administrator"
                ),
            )
        }
        TechniqueKind::Assume => (
            in_iam()?,
            "an administrator's role trusts this account".to_owned(),
        ),
        TechniqueKind::Become if noun == "group" && graph.is_held_back(source) => return None,
        TechniqueKind::Become => (
            in_iam()?,
            format!("some {noun} in the account is an administrator"),
        ),
        TechniqueKind::Grant => {
            let holder = if noun == "role" { "role" } else { "user" };
            (
                in_iam()?,
                format!("the caller also has the credentials of some {holder} that this changes"),
            )
        }
        _ => return None,
    })
}

/// Fills in, for each rewriter, the identities that its policies may be about.
fn find_rewritten(graph: &Graph, rewriters: &mut BTreeMap<usize, Vec<usize>>) {
    let abilities = &graph.map.abilities;
    let links = graph.map.account.links;

    for (position, identity) in graph.map.account.identities.iter().enumerate() {
        let mut naming = abilities.naming(&identity.asset);
        for holder in identity
            .groups
            .iter()
            .copied()
            .chain(customer_policies(&identity.policies))
        {
            naming.extend(abilities.naming(&Asset::of(links, holder)));
        }

        for rewriter in naming {
            if let Some(others) = rewriters.get_mut(&rewriter)
                && others.last() != Some(&position)
            {
                others.push(position);
            }
        }
    }
}

/// The ways in which rewriting another identity's policies pays off: someone must be able to act as that one too.
fn through_others<'a>(
    graph: &Graph<'a>,
    rewriter: usize,
    others: &[usize],
    limit: Certainty,
) -> Vec<Seed<'a>> {
    let map = graph.map;
    let mut seeds = Vec::new();

    // Whoever gets to the rewriter can have itself rewritten.
    let to_rewriter = Routes::to(graph, vec![Seed::goal(Node::Identity(rewriter))], limit);
    for &node in to_rewriter.reached.iter().skip(1) {
        if let Node::Identity(other) = node
            && let Some(step) = rewrite_other(graph, rewriter, other)
        {
            let steps = [to_rewriter.steps_from(node), vec![Rc::new(step)]].concat();
            seeds.push(Seed { node, steps });
        }
    }

    // Or the rewriter goes on to the other in one step.
    let mut candidates = others.to_vec();
    let mut usable = map.abilities.techniques[rewriter].iter();
    if usable.any(|&position| {
        is_rewriting(&map.techniques.all[position])
            && map.abilities.anywhere[position]
                .binary_search(&rewriter)
                .is_ok()
    }) {
        candidates.extend(0..map.account.identities.len());
    }
    for other in candidates.into_iter().filter(|&other| other != rewriter) {
        let node = Node::Identity(other);
        if !graph.admitted(node).may_admit(rewriter) && !has_other_ways(graph, rewriter) {
            continue;
        }
        if let Some(first) = graph.step_between(rewriter, other, graph.techniques_for(node))
            && let Some(mut last) = rewrite_other(graph, rewriter, other)
        {
            last.how = format!("has everything, once {} {}", last.from, last.how);
            last.from = first.to.clone();
            seeds.push(Seed {
                node: Node::Identity(rewriter),
                steps: vec![first, Rc::new(last)],
            });
            return seeds;
        }
    }

    // Or someone gets to both, each by a way of its own.
    for &other in others.iter().take(MAX_REWRITTEN_TO_SEARCH) {
        let Some(mut last) = rewrite_other(graph, rewriter, other) else {
            continue;
        };
        last.how = format!(
            "has everything, once {}, which this chain also reaches, {}",
            last.from, last.how
        );
        last.from = graph.identity(other).asset.name.clone();
        let last = Rc::new(last);

        let to_other = Routes::to(graph, vec![Seed::goal(Node::Identity(other))], limit);
        for &node in to_other.reached.iter().skip(1) {
            if to_rewriter
                .cost_from(node)
                .is_some_and(|cost| cost.certainty == Certainty::Firm)
            {
                let steps = [to_other.steps_from(node), vec![Rc::clone(&last)]].concat();
                seeds.push(Seed { node, steps });
            }
        }
    }
    seeds
}

/// Whether an identity has a way into others that does not need their trust.
fn has_other_ways(graph: &Graph, source: usize) -> bool {
    techniques_of(graph, source).any(|technique| {
        matches!(
            technique.kind,
            TechniqueKind::PassRole | TechniqueKind::Become
        )
    })
}

fn rewrite_other<'a>(graph: &Graph<'a>, source: usize, other: usize) -> Option<Step<'a>> {
    let mut step = rewrite(graph, source, other)?;
    step.how = step.how.replacen(
        " (",
        &format!(" for {} (", graph.identity(other).asset.name),
        1,
    );
    Some(step)
}

/// Whether `source` can change what applies to `other` until that is allowed everything.
fn rewrite<'a>(graph: &Graph<'a>, source: usize, other: usize) -> Option<Step<'a>> {
    let identity = graph.identity(other);
    let mut policies = identity.policies.clone();
    let mut boundary = identity.boundary.as_slice();

    // Granting comes first, since removing a limit helps only an identity that is granted everything.
    let mut step: Option<Step> = None;
    for removes in [None, Some("boundary"), Some("deny")] {
        let Some((technique, found)) = change(graph, source, other, removes) else {
            continue;
        };
        match removes {
            None => policies.push(Policy::new(identity.resource, &managed::administrator())),
            Some("boundary") => boundary = &[],
            Some(_) => policies.retain(|policy| policy.document.denies().next().is_none()),
        }

        let next = graph.step_of(source, ADMINISTRATOR, technique, found);
        match &mut step {
            Some(step) => {
                step.how = format!("{}, and {}", step.how, next.how);
                step.basis.require(next.basis);
            }
            None => step = Some(next),
        }

        let changed = Actor {
            caller: &identity.caller,
            policies: &policies,
            boundary,
        };
        if let Some(basis) = graph.allows_everything(changed) {
            let mut step = step?;
            step.basis.require(basis);
            return Some(step);
        }
    }
    None
}

/// The firmest technique by which `source` can grant something to `other`, or remove its boundary or its Deny statements.
fn change<'a>(
    graph: &Graph<'a>,
    source: usize,
    other: usize,
    removes: Option<&str>,
) -> Option<(&'a Technique, Use<'a>)> {
    let identity = graph.identity(other);
    let links = graph.map.account.links;

    let mut editable = match removes {
        Some("boundary") => identity.boundary.clone(),
        _ => identity.policies.clone(),
    };
    if removes == Some("deny") {
        editable.retain(|policy| policy.document.denies().next().is_some());
    }
    if removes.is_some() && editable.is_empty() {
        return None;
    }

    let mut found = Vec::new();
    for technique in techniques_of(graph, source) {
        if !is_rewriting(technique) || technique.removes.as_deref() != removes {
            continue;
        }
        if technique.works_on(identity.kind.noun()) {
            found.extend(
                graph
                    .on_identity(source, technique, other)
                    .map(|used| (technique, used)),
            );
        }

        let holders: Vec<_> = match technique.targets.first().map(|noun| noun.as_str()) {
            Some("group") => identity.groups.clone(),
            Some("policy") => customer_policies(&editable).collect(),
            _ => continue,
        };
        for holder in holders {
            let used =
                graph.on_iam_resource(source, technique, &Asset::of(links, holder), Vec::new());
            found.extend(used.map(|used| (technique, used)));
        }
    }
    found
        .into_iter()
        .min_by_key(|(_, used)| used.basis.certainty)
}

fn customer_policies<'a>(policies: &[Policy<'a>]) -> impl Iterator<Item = &'a Resource> {
    let holders = policies.iter().map(|policy| policy.holder);
    holders.filter(|holder| {
        IDENTITIES
            .managed_policy_types
            .contains(&holder.kind.as_str())
    })
}
