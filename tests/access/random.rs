//! Seeded accounts, in which the search is held against a plain one over the answers of `can`.

use hardpan_scan::access::{self, Decision, Question};
use hardpan_scan::{Input, Request};

use super::*;

const ROLES: usize = 7;

fn account(seed: u64) -> Request {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut code =
        "data \"aws_caller_identity\" \"me\" {}\n".to_owned() + &managed("role.r0", ADMIN);

    for number in 0..ROLES {
        let mut other = || format!("aws_iam_role.r{}.arn", rng.usize(..ROLES));
        let (trusted, allowed, denied) = (other(), other(), other());

        // A role's ARN is known without its trust policy, so two roles can name each other.
        let named = format!(
            "AWS = \"arn:aws:iam::${{data.aws_caller_identity.me.account_id}}:role/{}\"",
            &trusted[13..15]
        );
        code += &role(
            &format!("r{number}"),
            [OWN_ACCOUNT, LAMBDA, &named, &named][rng.usize(..4)],
        );

        let mut statements = vec![allow(
            "sts:AssumeRole",
            ["\"*\"", "\"arn:aws:iam::*:role/r?\"", &allowed, &allowed][rng.usize(..4)],
        )];
        statements.extend(rng.bool().then(|| deny("sts:*", &denied)));
        if number > 0 {
            code += &inline(
                &format!("role.r{number}"),
                &Vec::from_iter(statements.iter().map(String::as_str)),
            );
        }
    }
    Request {
        input: Input::unnamed(code),
        ..Request::default()
    }
}

#[test]
fn the_search_finds_the_shortest_chain_that_single_answers_give() {
    let mut chains_seen = 0;
    for seed in 0..40 {
        let request = account(seed);
        let can_assume = |from: usize, to: usize| {
            let question = Question {
                identity: &format!("r{from}"),
                action: "sts:AssumeRole",
                resource: &format!("r{to}"),
                context: &[],
            };
            access::can(&request, &question).unwrap().decision == Decision::Allow
        };

        let mut lengths = [None; ROLES];
        lengths[0] = Some(1);
        for length in 1..ROLES {
            for (from, to) in (0..ROLES).flat_map(|from| (0..ROLES).map(move |to| (from, to))) {
                if lengths[from].is_none() && lengths[to] == Some(length) && can_assume(from, to) {
                    lengths[from] = Some(length + 1);
                }
            }
        }

        let mut found = [None; ROLES];
        for chain in access::paths(&request, None, Some("administrator"))
            .unwrap()
            .paths
        {
            if chain.certainty == "firm" {
                found[chain.from["aws_iam_role.r".len()..]
                    .parse::<usize>()
                    .unwrap()] = Some(chain.steps.len());
                chains_seen += usize::from(chain.steps.len() > 2);
            }
        }
        assert_eq!(found, lengths, "seed {seed}");
    }
    assert!(chains_seen > 20);
}
