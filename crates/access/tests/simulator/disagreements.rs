//! Where the simulator departs from AWS's documentation.
//!
//! Each kind comes with a way to say the same without it. A disagreement counts as explained only if the simulator
//! gives the evaluator's verdict once the request is put that way.

use serde_json::{Value, json};

use crate::generate::Case;

/// One test of a statement's `Condition`.
struct Test<'t> {
    operator: &'t str,
    key: &'t str,
    values: Vec<&'t str>,
}

/// Other values for a test that mean the same in this request. With none, the test is one that passes.
type Restate = fn(&Test, &Case) -> Option<Vec<String>>;

pub struct Kind {
    pub why: &'static str,
    restate: Restate,
}

pub const KINDS: [Kind; 5] = [
    Kind {
        why: "a date may be given in seconds since 1970",
        restate: |test, _| {
            let is_in_seconds = test.values.contains(&"1767225600");
            is_in_seconds
                .then(|| replaced(test, "2026-01-01T00:00:00Z", |value| value == "1767225600"))
        },
    },
    Kind {
        why: "a policy variable with no value fits nothing, so a negated operator or NotResource passes",
        restate: |test, case| {
            let has_no_value = |value: &str| {
                let key = value
                    .split_once("${")
                    .and_then(|(_, rest)| rest.split_once('}'));
                key.is_some_and(|(key, _)| !key.contains([',', '*']) && lacks(case, key))
            };
            let applies = test.operator.contains("Not")
                && test.values.iter().any(|value| has_no_value(value));
            applies.then(|| replaced(test, "arn:aws:s3:::nothing", has_no_value))
        },
    },
    Kind {
        why: "0.0.0.0/0 holds every IPv4 address",
        restate: |test, _| {
            let mut ranges = replaced(test, "0.0.0.0/1", |range| range == "0.0.0.0/0");
            ranges.push("128.0.0.0/1".to_owned());
            test.values.contains(&"0.0.0.0/0").then_some(ranges)
        },
    },
    Kind {
        why: "an address is not in a range of the other IP version, so NotIpAddress passes",
        restate: |test, case| {
            let is_version_6 = value_of(case, test.key).first()?.contains(':');
            let ranges = test
                .values
                .iter()
                .filter(|range| range.contains(':') == is_version_6);
            test.operator
                .starts_with("NotIpAddress")
                .then(|| ranges.map(ToString::to_string).collect())
        },
    },
    Kind {
        why: "IfExists passes a request without the key, under ForAnyValue too",
        restate: |test, case| {
            let applies =
                test.operator.starts_with("ForAnyValue") && test.operator.ends_with("IfExists");
            (applies && lacks(case, test.key)).then(Vec::new)
        },
    },
];

fn value_of<'c>(case: &'c Case, key: &str) -> &'c [&'static str] {
    &case
        .context
        .iter()
        .find(|(name, ..)| *name == key)
        .unwrap()
        .1
}

fn lacks(case: &Case, key: &str) -> bool {
    value_of(case, key).is_empty()
}

fn replaced(test: &Test, other: &str, is_replaced: impl Fn(&str) -> bool) -> Vec<String> {
    let values = test
        .values
        .iter()
        .map(|&value| if is_replaced(value) { other } else { value });
    values.map(str::to_owned).collect()
}

/// The same request without these kinds.
pub fn restated(case: &Case, kinds: &[Kind]) -> Case {
    let mut changed = case.clone();
    let optional = [
        &mut changed.boundary,
        &mut changed.resource_policy,
        &mut changed.resource_control,
    ];
    let policies = optional
        .into_iter()
        .flatten()
        .chain(&mut changed.identity)
        .chain(&mut changed.service_control);

    for policy in policies {
        for statement in policy["Statement"].as_array_mut().unwrap() {
            if let Some(resources) = statement.get_mut("NotResource") {
                restate("NotResource", "aws:SourceArn", resources, case, kinds);
            }
            if let Some(Value::Object(conditions)) = statement.get_mut("Condition") {
                for (operator, tests) in conditions.iter_mut() {
                    tests
                        .as_object_mut()
                        .unwrap()
                        .retain(|key, values| restate(operator, key, values, case, kinds));
                }
                conditions.retain(|_, tests| *tests != json!({}));
            }
        }
    }
    changed
}

/// Says whether the test is still needed.
fn restate(operator: &str, key: &str, values: &mut Value, case: &Case, kinds: &[Kind]) -> bool {
    for kind in kinds {
        let texts = values
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let test = Test {
            operator,
            key,
            values: texts.collect(),
        };

        match (kind.restate)(&test, case) {
            Some(others) if others.is_empty() => return false,
            Some(others) => *values = json!(others),
            None => {}
        }
    }
    true
}
