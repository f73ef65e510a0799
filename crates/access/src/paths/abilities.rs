//! Which techniques each identity has the actions for, and an index of whom to ask about a given resource.
//!
//! Asking the evaluator about every pair of an identity and a resource would take quadratic time. This leaves out the
//! pairs that no Allow could fit.

use std::collections::BTreeSet;
use std::ptr;
use std::rc::Rc;

use hardpan_model::value::text::HOLE;
use hardpan_syntax::wildcard;
use rustc_hash::FxHashMap;

use super::technique::{Technique, Techniques};
use crate::account::{Account, Asset};
use crate::policy::arn::Arn;
use crate::policy::{Document, Statement, Term};
use crate::symbols::{ACCOUNT, REGION};

/// Some of the actions that techniques need, by their numbers.
#[derive(Clone, Default)]
struct ActionSet(Vec<u64>);

impl ActionSet {
    fn insert(&mut self, number: usize) {
        if self.0.len() <= number / 64 {
            self.0.resize(number / 64 + 1, 0);
        }
        self.0[number / 64] |= 1 << (number % 64);
    }

    fn contains(&self, number: usize) -> bool {
        self.0
            .get(number / 64)
            .is_some_and(|word| word & (1 << (number % 64)) != 0)
    }

    fn extend(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (word, other) in self.0.iter_mut().zip(&other.0) {
            *word |= other;
        }
    }
}

/// What the Allow statements of some policies name.
#[derive(Default)]
struct Named<'a> {
    actions: ActionSet,
    /// Those that are allowed on resources of any name.
    anywhere: ActionSet,
    /// How the names of the other resources start.
    prefixes: Vec<&'a str>,
}

pub struct Abilities<'a> {
    /// By identity, the actions that its policies name.
    actions: Vec<ActionSet>,
    /// By identity, the techniques for which it has all actions.
    pub techniques: Vec<Vec<usize>>,
    /// By technique, the identities that may use it on resources of any name.
    pub anywhere: Vec<Vec<usize>>,
    by_prefix: FxHashMap<&'a str, Vec<usize>>,
    prefix_lengths: BTreeSet<usize>,
}

impl<'a> Abilities<'a> {
    pub fn new(account: &'a Account<'a>, techniques: &Techniques) -> Self {
        let mut abilities = Self {
            actions: Vec::new(),
            techniques: Vec::new(),
            anywhere: vec![Vec::new(); techniques.all.len()],
            by_prefix: FxHashMap::default(),
            prefix_lengths: BTreeSet::new(),
        };

        // Many identities share a managed policy, which is gone through once.
        let mut by_document = FxHashMap::<_, Rc<Named>>::default();
        for identity in &account.identities {
            let mut named = Named::default();
            for policy in &identity.policies {
                let of_document = by_document
                    .entry(ptr::from_ref(&*policy.document))
                    .or_insert_with(|| Rc::new(named_in(&policy.document, techniques)));
                named.actions.extend(&of_document.actions);
                named.anywhere.extend(&of_document.anywhere);
                named.prefixes.extend(&of_document.prefixes);
            }
            abilities.add(named, techniques);
        }
        abilities
    }

    fn add(&mut self, named: Named<'a>, techniques: &Techniques) {
        let identity = self.actions.len();

        let mut usable = Vec::new();
        for (position, technique) in techniques.all.iter().enumerate() {
            if named.actions.0.is_empty() || !has_actions(&named.actions, technique) {
                continue;
            }
            usable.push(position);
            if technique.actions[0]
                .iter()
                .any(|action| named.anywhere.contains(action.number))
            {
                self.anywhere[position].push(identity);
            }
        }

        if !usable.is_empty() {
            for prefix in named.prefixes {
                self.prefix_lengths.insert(prefix.len());
                self.by_prefix.entry(prefix).or_default().push(identity);
            }
        }
        self.actions.push(named.actions);
        self.techniques.push(usable);
    }

    pub fn has_action(&self, identity: usize, number: usize) -> bool {
        self.actions[identity].contains(number)
    }

    /// The identities with an Allow for resources whose names start as this one's does.
    pub fn naming(&self, asset: &Asset) -> Vec<usize> {
        let mut identities = Vec::new();
        for arn in asset.arns() {
            let name = Arn::parse(arn).map_or(arn.as_str(), |arn| arn.resource);
            for &length in self.prefix_lengths.range(..=name.len()) {
                if let Some(found) = name
                    .get(..length)
                    .and_then(|prefix| self.by_prefix.get(prefix))
                {
                    identities.extend(found);
                }
            }
        }
        identities
    }
}

fn has_actions(actions: &ActionSet, technique: &Technique) -> bool {
    let mut needed = technique.actions.iter();
    needed.all(|alternatives| {
        alternatives
            .iter()
            .any(|action| actions.contains(action.number))
    })
}

fn named_in<'a>(document: &'a Document, techniques: &Techniques) -> Named<'a> {
    let mut named = Named::default();
    for allow in document.allows() {
        let actions = actions_of(allow, techniques);
        if actions.0.is_empty() {
            continue;
        }
        named.actions.extend(&actions);

        let mut is_anywhere = !allow.not_resources.is_empty();
        for resource in &allow.resources {
            match prefix_of(resource) {
                "" => is_anywhere = true,
                prefix => named.prefixes.push(prefix),
            }
        }
        if is_anywhere {
            named.anywhere.extend(&actions);
        }
    }
    named
}

fn actions_of(allow: &Statement, techniques: &Techniques) -> ActionSet {
    let mut actions = ActionSet::default();
    if !allow.not_actions.is_empty() {
        for (action, number) in &techniques.actions {
            if allow.covers(action) {
                actions.insert(*number);
            }
        }
        return actions;
    }

    for term in allow
        .actions
        .iter()
        .filter(|term| !term.text.contains(HOLE))
    {
        // The actions are sorted, so those that start as the pattern does lie together.
        let start = term.text.split(['*', '?']).next().unwrap_or_default();
        let first = techniques
            .actions
            .partition_point(|(action, _)| action.as_str() < start);

        for (action, number) in &techniques.actions[first..] {
            if !action.starts_with(start) {
                break;
            }
            if wildcard::matches_iam(&term.text, action) {
                actions.insert(*number);
            }
        }
    }
    actions
}

/// How the name of every resource that a pattern fits must start.
fn prefix_of(resource: &Term) -> &str {
    let Some(arn) = Arn::parse_whole(&resource.pattern) else {
        let is_open = resource.pattern.starts_with('*') || resource.pattern.starts_with("arn:");
        return if is_open { "" } else { &resource.pattern };
    };

    let mut prefix = arn
        .resource
        .split(['*', '?', '$'])
        .next()
        .unwrap_or_default();
    for own in [ACCOUNT, REGION] {
        prefix = prefix.split(own).next().unwrap_or_default();
    }

    // The pattern may go on into what the resource holds, such as a folder of a bucket.
    let slashes_in_name = match arn.service {
        "iam" | "ssm" | "secretsmanager" => return prefix,
        "s3" | "rds-db" | "redshift" => 0,
        _ => 1,
    };
    match prefix.match_indices('/').nth(slashes_in_name) {
        Some((end, _)) => &prefix[..end],
        None => prefix,
    }
}
