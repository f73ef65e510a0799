//! The built-in rules agree with the schemas: on names, on defaults and on what forces replacement.

use std::collections::{BTreeMap, BTreeSet};

use hardpan_model::Value;
use hardpan_model::value::json::from_json;
use hardpan_readers::Configuration;
use hardpan_rules::{Links, Read, Rule, Subject};
use hardpan_schemas::attributes::default_at;
use hardpan_schemas::cloudformation;
use hardpan_schemas::providers::{Library, built_in};
use hardpan_schemas::releases::InUse;

use crate::support::{BUILT_IN, Outcome, read};

/// The rules and paths for which leaving an argument out is judged otherwise than writing its default.
const TOLD_APART: &[(&str, &str)] = &[
    // Only an organization's graph has the setting, and nothing else shows that a graph is one.
    ("detective-members-not-enrolled", "AutoEnableMembers"),
    // With no capacity either, the table is refused, which is another rule's finding.
    ("dynamodb-fixed-capacity", "billing_mode"),
    // In these, the fault is that nothing was chosen.
    ("cloudwatch-log-group-no-retention", "retention_in_days"),
    ("kms-key-default-policy", "KeyPolicy"),
    ("redshift-public-left-to-default", "publicly_accessible"),
    ("security-group-no-description", "description"),
];

/// Each built-in major of the AWS provider.
fn majors() -> Vec<(u32, InUse)> {
    let mut majors = Vec::new();
    for schema in built_in().iter().filter(|one| one.header.provider == "aws") {
        let highest = BTreeMap::from([(schema.header.source.to_string(), schema.header.release)]);
        majors.push((schema.major(), InUse { highest }));
    }
    majors
}

#[test]
fn every_name_is_in_a_schema() {
    let library = Library::default();
    let mut problems = Vec::new();
    for built_in in BUILT_IN.iter() {
        for unknown in built_in.rule.unknown_names(&library) {
            problems.push(format!("{}: {unknown}", built_in.rule.id));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn no_page_calls_a_replacement_safe_or_uncertain() {
    let mut replacing = 0;
    let mut problems = Vec::new();
    for built_in in BUILT_IN.iter() {
        for block in built_in.rule.fix_blocks() {
            for (major, releases) in majors() {
                let replaced = block.types_replaced_in(&releases);
                replacing += replaced.len();
                if !replaced.is_empty() && (block.is_safe || block.may_replace) {
                    let id = &built_in.rule.id;
                    problems.push(format!("{id}: its fix replaces {replaced:?} in {major}"));
                }
            }
        }
    }
    assert!(replacing > 0);
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// Takes each argument that a rule reads out of its examples, and puts each major's default in its place.
#[test]
fn leaving_an_argument_out_is_judged_as_its_default_is() {
    let mut differing = BTreeMap::<_, BTreeSet<_>>::new();
    let mut compared = 0;
    for built_in in BUILT_IN.iter() {
        let rule = &built_in.rule;
        let reads = rule.reads();
        for example in &rule.examples {
            let mut configuration = read(example.file_name, &example.code);
            for one in &reads {
                for (case, is_same) in comparisons(rule, one, &mut configuration) {
                    compared += 1;
                    if !is_same {
                        let key = (rule.id.clone(), one.path.clone());
                        differing.entry(key).or_default().insert(case);
                    }
                }
            }
        }
    }

    assert!(compared > 0);
    for &(rule, path) in TOLD_APART {
        let listed = differing.remove(&(rule.to_owned(), path.to_owned()));
        assert!(listed.is_some(), "{rule} no longer tells `{path}` apart");
    }
    assert!(differing.is_empty(), "{differing:#?}");
}

/// For each type and major with a default, whether the rule says the same with and without it.
fn comparisons(rule: &Rule, read: &Read, configuration: &mut Configuration) -> Vec<(String, bool)> {
    let steps: Vec<_> = read.path.split('.').collect();
    let mut comparisons = Vec::new();

    for position in 0..configuration.resources.len() {
        let original = configuration.resources[position].clone();
        if !read.types.iter().any(|kind| *kind == original.kind) {
            continue;
        }

        // The resource stands in for the check's other types too, of which there may be no example.
        for kind in &read.types {
            for (releases, default) in defaults_of(kind, &read.path) {
                let release = releases.highest.values().next().map(ToString::to_string);
                let case = format!("{kind} {release:?}: {:?}", default.to_text());
                configuration.releases = releases;
                configuration.resources[position].kind = kind.into();

                let [without, with] = [None, Some(&default)].map(|value| {
                    let attributes = replaced(&original.attributes, &steps, value);
                    configuration.resources[position].attributes = attributes;
                    outcomes(rule, configuration)
                });
                comparisons.push((case, without == with));
            }
        }
        configuration.resources[position] = original;
    }
    comparisons
}

/// The default at a path in CloudFormation's schema, or in each major that has one.
fn defaults_of(kind: &str, path: &str) -> Vec<(InUse, Value)> {
    let mut defaults = Vec::new();
    if let Some(schema) = cloudformation::get(kind)
        && let Some(property) = schema.property_at(path)
        && !property.required
        && let Some(default) = &schema.shapes[property.shape].default
    {
        defaults.push((InUse::default(), from_json(default)));
    }

    for (_, releases) in majors() {
        if let Some(default) = default_at(kind, path, &releases) {
            defaults.push((releases, from_json(&default)));
        }
    }
    defaults
}

/// To the user, a rule that does not apply has passed.
fn outcomes(rule: &Rule, configuration: &Configuration) -> Vec<Outcome> {
    let links = Links::new(configuration);
    let mut outcomes = Vec::new();
    for resource in &configuration.resources {
        outcomes.push(match Subject::new(resource, &links).check(rule).into() {
            Outcome::NotApplicable => Outcome::Pass,
            outcome => outcome,
        });
    }
    outcomes
}

/// The value with `new` at a path, in every block that it has on the way there.
fn replaced(value: &Value, steps: &[&str], new: Option<&Value>) -> Value {
    if value.as_slice().is_some() {
        return Value::list(value.items().map(|item| replaced(&item, steps, new)));
    }
    let (Some(object), [name, rest @ ..]) = (value.as_object(), steps) else {
        return value.clone();
    };

    let inner = match rest {
        [] => new.cloned(),
        _ => value.get(name).map(|inner| replaced(&inner, rest, new)),
    };
    let mut entries: Vec<_> = value.entries().filter(|(key, _)| key != name).collect();
    entries.extend(inner.map(|inner| ((*name).into(), inner)));

    let rebuilt = match &object.owner {
        Some(owner) => Value::owned_object(owner.clone(), entries),
        None => Value::object(entries),
    };
    rebuilt.with_origin(value.origin)
}
