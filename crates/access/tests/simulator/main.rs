//! Holds the evaluator against another implementation of IAM's logic, `@cloud-copilot/iam-simulate`, which runs as a
//! program of its own. That is not AWS either, so AWS's documentation settles each kind of disagreement.
#![allow(clippy::unwrap_used)]

mod disagreements;
mod generate;

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use hardpan_access::evaluate::{
    self, Caller, CallerKind, Cited, Home, Layer, Limits, Request, Stance, Target, Verdict,
};
use hardpan_access::policy::Document;
use hardpan_model::value::json::from_json;
use hardpan_schemas::policies::PolicyKind;
use serde_json::{Value, json};

use self::disagreements::{KINDS, restated};
use self::generate::{Case, OWN};

const REQUESTS: u64 = 10_000;

/// Reads simulations from standard input, and prints the result of each on a line.
const DRIVER: &str = "
    const { runSimulation, anonymousPrincipal } = require('@cloud-copilot/iam-simulate');
    (async () => {
        for (const simulation of JSON.parse(require('fs').readFileSync(0, 'utf8'))) {
            simulation.request.principal ??= anonymousPrincipal;
            const response = await runSimulation(simulation, {});
            console.log(response.overallResult ?? JSON.stringify(response.errors));
        }
    })();";

#[test]
#[ignore = "needs node, and HARDPAN_IAM_SIMULATOR: a folder in which npm has installed the simulator"]
fn every_disagreement_with_the_simulator_has_an_explanation() {
    let mut counts = BTreeMap::<&str, usize>::new();

    // The requests as they are, then without each kind of disagreement in turn, and last without any.
    let mut rounds = vec![(None, &KINDS[..0])];
    rounds.extend(KINDS.chunks(1).map(|kind| (Some(kind[0].why), kind)));
    rounds.push((Some("several of these at once"), &KINDS));

    let mut open: Vec<_> = (0..REQUESTS).map(generate::case).collect();
    for (why, kinds) in rounds {
        let restated: Vec<_> = open.iter().map(|case| restated(case, kinds)).collect();
        let mut theirs = simulate(&restated).into_iter();

        open.retain(|case| {
            let ours = decide(case);
            let agrees = theirs.next().unwrap() == ours;
            *counts.entry(why.unwrap_or(ours)).or_default() += usize::from(agrees);
            !agrees
        });
    }
    eprintln!("{counts:#?}");

    let mut unexplained: Vec<_> = open
        .iter()
        .map(|case| format!("{} here: {}", decide(case), simulation_of(case)))
        .collect();
    unexplained.sort_by_key(String::len);
    assert!(
        open.is_empty(),
        "{} unexplained, such as {:#?}",
        open.len(),
        &unexplained[..open.len().min(10)]
    );

    for verdict in ["Allowed", "ExplicitlyDenied", "ImplicitlyDenied"] {
        assert!(
            counts[verdict] > REQUESTS as usize / 20,
            "too few are {verdict} for the test to mean much"
        );
    }
}

fn simulate(cases: &[Case]) -> Vec<String> {
    let folder = std::env::var("HARDPAN_IAM_SIMULATOR").unwrap();
    let mut node = Command::new("unshare")
        .args(["-rn", "node", "-e", DRIVER])
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();

    let simulations: Value = cases.iter().map(simulation_of).collect();
    node.stdin
        .take()
        .unwrap()
        .write_all(simulations.to_string().as_bytes())
        .unwrap();

    let output = String::from_utf8(node.wait_with_output().unwrap().stdout).unwrap();
    output.lines().map(str::to_owned).collect()
}

fn simulation_of(case: &Case) -> Value {
    let named = |policy: &Value| json!({ "name": "policy", "policy": policy });
    let level = |policy: &Value| json!({ "orgIdentifier": "ou-1", "policies": [named(policy)] });

    let mut context = json!({});
    for (key, values, is_set) in case
        .context
        .iter()
        .filter(|(_, values, _)| !values.is_empty())
    {
        context[key] = if *is_set {
            json!(values)
        } else {
            json!(values[0])
        };
    }

    let mut simulation = json!({
        "request": {
            "principal": case.principal,
            "action": case.action,
            "resource": { "resource": case.resource, "accountId": case.account },
            "contextVariables": context,
        },
        "identityPolicies": Value::from_iter(case.identity.iter().map(named)),
        "serviceControlPolicies": Value::from_iter(case.service_control.iter().map(level)),
        "resourceControlPolicies": Value::from_iter(case.resource_control.iter().map(level)),
    });
    if let Some(policy) = &case.resource_policy {
        simulation["resourcePolicy"] = policy.clone();
    }
    if let Some(policy) = &case.boundary {
        simulation["permissionBoundaryPolicies"] = json!([named(policy)]);
    }
    simulation
}

/// The evaluator's verdict, in the simulator's words.
fn decide(case: &Case) -> &'static str {
    let mut policies: Vec<_> = case
        .identity
        .iter()
        .map(|policy| (Layer::Identity, policy))
        .collect();
    policies.extend(case.boundary.iter().map(|policy| (Layer::Boundary, policy)));
    policies.extend(
        case.resource_policy
            .iter()
            .map(|policy| (Layer::Resource, policy)),
    );
    policies.extend(
        case.resource_control
            .iter()
            .map(|policy| (Layer::ResourceControl, policy)),
    );
    for (level, policy) in case.service_control.iter().enumerate() {
        policies.push((Layer::ServiceControl(level), policy));
    }

    let read = |(layer, policy)| {
        (
            layer,
            Document::new(None, PolicyKind::Identity, from_json(policy)),
        )
    };
    let documents: Vec<_> = policies.into_iter().map(read).collect();
    let statements = documents.iter().flat_map(|(layer, document)| {
        document.statements.iter().map(|statement| Cited {
            statement,
            layer: *layer,
            policy: None,
        })
    });

    let caller = match case.principal {
        None => Caller::without_account(CallerKind::Anonymous, ""),
        Some(arn) if arn.starts_with("arn:") => Caller {
            is_outsider: false,
            ..Caller::named_by(arn)
        },
        Some(service) => Caller::without_account(CallerKind::Service, service),
    };
    let mut context = Vec::new();
    for (key, values, _) in &case.context {
        context.push((
            key.to_lowercase().into(),
            values.iter().map(|&value| value.into()).collect(),
        ));
    }

    let request = Request {
        caller: &caller,
        action: &case.action.to_lowercase(),
        target: &Target {
            account: case.account.into(),
            is_foreign: case.account != OWN,
            ..Target::new(case.resource.as_str())
        },
        context: &context,
        stance: Stance::Asked,
        home: &Home::default(),
    };
    let limits = Limits {
        has_boundary: case.boundary.is_some(),
        service_control_levels: case.service_control.len(),
    };

    match evaluate::decide(&request, statements, limits).verdict {
        Verdict::Allow => "Allowed",
        Verdict::Depends => "Depends",
        Verdict::ExplicitDeny => "ExplicitlyDenied",
        Verdict::ImplicitDeny(_) => "ImplicitlyDenied",
    }
}
