//! Finds the values worth trying for the condition keys that a caller picks.
//!
//! Only the values that a policy mentions can change its answer, so those and one that it does not mention are enough.

use std::ptr;

use rustc_hash::FxHashSet;
use smol_str::{SmolStr, ToSmolStr};

use super::context::{self, Fact, Freedom};
use super::doubt::Truth;
use super::matching::{Attempt, Pick, seconds_of};
use super::request::Request;
use crate::policy::condition::Comparison;
use crate::policy::{Condition, Statement};
use crate::symbols;

/// Of one condition's values, this many are tried.
const MAX_VALUES_PER_CONDITION: usize = 8;
const MAX_VALUES_PER_KEY: usize = 64;
/// Real policies leave one or two combinations, since a value that is worse in every way is dropped.
const MAX_COMBINATIONS: usize = 128;

const BEST_SCORE: u8 = 2;

/// A condition, and the statement that has it.
#[derive(Clone, Copy)]
pub(super) struct Test<'s> {
    pub statement: &'s Statement,
    pub condition: &'s Condition,
}

/// Each way to pick the keys that these tests read. The first is the most usual.
pub(super) fn combinations<'s>(request: &Request, tests: &[Test<'s>]) -> Vec<Vec<Pick<'s>>> {
    let mut by_key = tests.to_vec();
    by_key.sort_by_key(|test| &test.condition.key);

    // A control policy comes once for each place that it is attached to.
    let mut seen = FxHashSet::default();
    by_key.retain(|test| seen.insert(ptr::from_ref(test.condition)));

    let mut combinations = vec![Vec::new()];
    for tests in by_key.chunk_by(|a, b| a.condition.key == b.condition.key) {
        let key = tests[0].condition.key.as_str();
        let Fact::Picked(freedom) = context::fact(request, key) else {
            continue;
        };

        let values = best_values(
            request,
            key,
            tests,
            possible_values(request, &freedom, tests),
        );
        let earlier = std::mem::take(&mut combinations);
        for value in values {
            for picks in &earlier {
                combinations.push([picks.as_slice(), &[(key, value.clone())]].concat());
            }
        }
        combinations.truncate(MAX_COMBINATIONS);
    }
    combinations
}

fn possible_values(request: &Request, freedom: &Freedom, tests: &[Test]) -> Vec<Option<SmolStr>> {
    let mut values = vec![freedom.usual.clone(), Some(symbols::UNNAMED.into())];
    if freedom.may_be_absent {
        values.push(None);
    }

    let attempt = Attempt {
        request,
        picks: &[],
    };
    for Test {
        statement,
        condition,
    } in tests
    {
        let Some(comparison) = condition.comparison else {
            continue;
        };

        let claim = condition.key.rsplit(':').next().unwrap_or_default();
        let reachable = condition.values.iter().filter(|term| {
            if condition.is_exact() {
                (freedom.can_claim)(claim, &symbols::without_wildcards(&term.text))
            } else {
                (freedom.can_claim)(claim, &term.text)
            }
        });
        for term in reachable.take(MAX_VALUES_PER_CONDITION) {
            if let Ok(pattern) = attempt.filled_in(statement, term) {
                values.extend(values_near(comparison, &pattern).into_iter().map(Some));
            }
        }
    }

    let mut seen = FxHashSet::default();
    values.retain(|value| seen.insert(value.clone()));
    values.truncate(MAX_VALUES_PER_KEY);
    values
}

/// A value that fits a policy's, and for numbers and dates one on each side of it.
fn values_near(comparison: Comparison, pattern: &str) -> Vec<SmolStr> {
    let number = match comparison {
        Comparison::Null => return Vec::new(),
        Comparison::Bool => return vec!["true".into(), "false".into()],
        Comparison::Like | Comparison::Arn => return vec![symbols::example_of(pattern).into()],
        Comparison::Number(_) => pattern.parse().ok(),
        Comparison::Date(_) => seconds_of(pattern),
        Comparison::Equal | Comparison::EqualIgnoringCase | Comparison::Address => None,
    };

    match number {
        Some(number) => {
            Vec::from([number, number - 1.0, number + 1.0].map(|near: f64| near.to_smolstr()))
        }
        None => vec![pattern.into()],
    }
}

/// The values that no other beats or equals in every test.
fn best_values(
    request: &Request,
    key: &str,
    tests: &[Test],
    values: Vec<Option<SmolStr>>,
) -> Vec<Option<SmolStr>> {
    let is_as_good = |a: &[u8], b: &[u8]| a.iter().zip(b).all(|(a, b)| a >= b);

    let mut best: Vec<(Option<SmolStr>, Vec<u8>)> = Vec::new();
    for value in values {
        let attempt = Attempt {
            request,
            picks: &[(key, value.clone())],
        };
        let scores: Vec<_> = tests.iter().map(|test| score(attempt, test)).collect();
        if scores.iter().all(|&score| score == BEST_SCORE) {
            return vec![value];
        }

        if !best.iter().any(|(_, other)| is_as_good(other, &scores)) {
            best.retain(|(_, other)| !is_as_good(&scores, other));
            best.push((value, scores));
        }
    }
    best.into_iter().map(|(value, _)| value).collect()
}

/// How well a test goes for the caller, who wants to pass an Allow's and to fail a Deny's.
fn score(attempt: Attempt, test: &Test) -> u8 {
    let passes = attempt.passes(test.statement, test.condition);
    let is_in_favour = if test.statement.denies {
        !passes
    } else {
        passes
    };
    match is_in_favour {
        Truth::No => 0,
        Truth::Maybe(_) => 1,
        Truth::Yes => BEST_SCORE,
    }
}
