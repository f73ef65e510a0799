//! Finds the one edit that cuts the most paths.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::entrances::Openness;
use super::graph::{Graph, Map};
use super::listing::{Lister, Query};
use super::path::{Goal, Path};
use super::step::{Certainty, Step, StepKind};

/// Trying an edit takes a whole search, so only those that the most paths go through are tried.
const MAX_EDITS_TRIED: usize = 3;

pub struct Cut<'a> {
    /// A step that the edit takes away.
    pub step: Rc<Step<'a>>,
    /// How many of the paths are left with no other way.
    pub paths: usize,
}

/// How much one place has to do with the paths.
struct Tally<'a> {
    step: Rc<Step<'a>>,
    paths: usize,
    /// In how many of those it is the likeliest mistake.
    as_weakest: usize,
}

pub fn best<'a>(map: &'a Map<'a>, query: Query, paths: &[Path<'a>]) -> Option<Cut<'a>> {
    // An administrator that is one, and a function that reads its own table, are not there to be cut.
    let mut unwanted: Vec<_> = paths
        .iter()
        .filter(|path| super::rule_for(path).is_some())
        .collect();
    if unwanted.is_empty() {
        unwanted = paths
            .iter()
            .filter(|path| is_worth_cutting(path, query))
            .collect();
    }

    let mut best: Option<Cut> = None;
    for tally in tallies(&unwanted).into_iter().take(MAX_EDITS_TRIED) {
        if best.as_ref().is_some_and(|best| best.paths >= tally.paths) {
            break;
        }

        let graph = Graph::new(map, Some(tally.step.basis.place));
        let remaining = Lister::new(&graph, query.from, Certainty::Possible).list(query);
        let remaining: FxHashSet<_> = remaining.iter().map(identity_of).collect();

        let cut = paths
            .iter()
            .filter(|path| !remaining.contains(&identity_of(path)))
            .count();
        if cut > best.as_ref().map_or(0, |best| best.paths) && !graph.permits.is_exhausted() {
            best = Some(Cut {
                step: tally.step,
                paths: cut,
            });
        }
    }
    best
}

fn is_worth_cutting(path: &Path, query: Query) -> bool {
    let is_chain = path.steps.len() > 1 || path.escalates() || path.openness != Openness::Declared;
    query.to.is_some() || (is_chain && path.goal <= Goal::State)
}

/// What stays the same when a path finds another way.
fn identity_of<'p>(path: &'p Path) -> (&'p str, &'p str, &'p str) {
    (path.from(), &path.subject.address, path.to())
}

/// The places that the paths go through, those with the most first.
fn tallies<'a>(paths: &[&Path<'a>]) -> Vec<Tally<'a>> {
    let mut tallies = Vec::new();
    let mut positions = FxHashMap::default();

    for path in paths {
        for step in &path.steps {
            // Nobody fixes a path by taking a workload's role away, or by switching a public service off.
            let is_plumbing = matches!(
                step.kind,
                StepKind::Network | StepKind::RunsAs | StepKind::Consequence
            );
            if is_plumbing && !std::ptr::eq(&**step, path.weakest_step()) {
                continue;
            }

            let key = step.basis.place.key();
            let position = *positions.entry(key).or_insert(tallies.len());
            if position == tallies.len() {
                tallies.push(Tally {
                    step: Rc::clone(step),
                    paths: 0,
                    as_weakest: 0,
                });
            }
            tallies[position].paths += 1;
            tallies[position].as_weakest += usize::from(path.place().key() == key);
        }
    }

    tallies.sort_by_key(|tally| Reverse((tally.paths, tally.as_weakest)));
    tallies
}
