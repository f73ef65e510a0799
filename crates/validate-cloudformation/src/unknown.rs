//! Works out what was meant by a type, property or attribute that the schemas lack, and whether it could be new.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation::{self, ResourceType};
use hardpan_schemas::spelling::{self, Guess, Nearness};
use hardpan_syntax::node::{Entry, Node};

use crate::fault::{Fault, listed, quoted};
use crate::faults::Faults;

/// Endings that people leave off a name, or add to it: `Versioning` for `VersioningConfiguration`.
const ENDINGS: [&str; 7] = [
    "Configuration",
    "Configurations",
    "Config",
    "Specification",
    "Settings",
    "Options",
    "List",
];
const MIN_SHARED_START: usize = 10;

/// A near miss among a type's own names, or else the nearest of them.
pub(crate) fn guess_in<'k>(
    schema: &ResourceType,
    name: &str,
    known: &[&'k str],
    faults: &mut Faults,
) -> Option<Guess<'k>> {
    let guess = faults.guess(name, known.iter().copied());
    if guess.is_some_and(|guess| guess.is_near_miss()) {
        return guess;
    }

    // `Url` and `QueueUrl` are one thing to a queue, and so are `GroupName` and `LogGroupName` to a log group.
    let noun = schema.name.rsplit("::").next().unwrap_or_default();
    let is_longer_form = |long: &str, short: &str| {
        let is_noun =
            |start: &str| start.len() > 1 && (noun.ends_with(start) || noun.starts_with(start));
        long.strip_suffix(short).is_some_and(is_noun)
            || long
                .strip_prefix(short)
                .is_some_and(|end| ENDINGS.contains(&end))
    };
    let mut forms = known
        .iter()
        .filter(|other| is_longer_form(other, name) || is_longer_form(name, other));
    match forms.next() {
        Some(name) => Some(Guess {
            name,
            nearness: Nearness::Reworded,
            is_alone: forms.next().is_none(),
        }),
        None => guess.or_else(|| with_same_start(name, known)),
    }
}

/// `ReservedConcurrentExecutions` for `ReservedConcurrencyLimit`.
fn with_same_start<'k>(name: &str, known: &[&'k str]) -> Option<Guess<'k>> {
    let start = name.get(..MIN_SHARED_START)?;
    Some(Guess {
        name: known.iter().find(|other| other.starts_with(start))?,
        nearness: Nearness::Related,
        is_alone: false,
    })
}

pub(crate) fn attribute(
    schema: &ResourceType,
    name: &str,
    range: &Range<usize>,
    faults: &mut Faults,
) -> Fault {
    let message = format!("{} has no attribute {}", schema.name, quoted(name));
    let fault = Fault::new(rules::ATTRIBUTE, range.clone(), name, message).on(name);
    if schema.attribute("Outputs.*").is_some() && schema.attributes.len() == 1 {
        return fault.advising(format!(
            "an output is {}",
            quoted(&format!("Outputs.{name}"))
        ));
    }

    let all: Vec<_> = schema
        .attributes
        .iter()
        .map(|one| one.name.as_str())
        .collect();
    let exported = schema.attributes.iter().filter(|one| !one.unlisted);
    let exported: Vec<_> = exported.map(|one| one.name.as_str()).collect();
    let guess = guess_in(schema, name, &all, faults)
        .filter(|guess| guess.is_near_miss() || exported.contains(&guess.name));

    // CloudFormation gives some properties as attributes that its schemas do not list.
    let is_property = schema.property_at(name).is_some();
    let advice = match exported.as_slice() {
        [] => "only `Ref` gives a value of it".to_owned(),
        names => format!("it has {}, besides `Ref`", listed(names)),
    };
    let fault = fault
        .advising(advice)
        .suggesting(guess.filter(|_| !is_property));
    fault
        .maybe_accepted_if(is_property)
        .maybe_new_if(!guess.is_some_and(|guess| guess.is_near_miss()))
}

/// `None` for a type that the schemas need not have: a custom resource, a module, or one from the registry.
pub(crate) fn resource_type(
    entry: &Entry,
    name: &str,
    properties: Option<&Node>,
    faults: &mut Faults,
) -> Option<Fault> {
    let parts: Vec<_> = name.split("::").collect();
    let is_of_aws = name
        .get(..4)
        .is_some_and(|start| start.eq_ignore_ascii_case("AWS:"))
        || has_misspelt_owner(name);
    if (!is_of_aws && parts.len() > 1) || name.ends_with("::MODULE") || name == "AWS::CDK::Metadata"
    {
        return None;
    }

    let message = format!("there is no resource type {}", quoted(name));
    let fault = Fault::at_value(rules::RESOURCE_TYPE, entry, message)
        .on(name)
        .about(name);
    let guess = faults.guess(name, cloudformation::names());
    let (["AWS", service, noun], false) = (parts.as_slice(), faults.is_out_of_guesses()) else {
        return Some(
            fault
                .suggesting(guess)
                .maybe_new_if(faults.is_out_of_guesses()),
        );
    };

    // Services differ by a letter, as ECS and EKS do, and copy one another's nouns.
    let prefix = format!("AWS::{service}::");
    let siblings: Vec<_> = cloudformation::names()
        .filter(|other| other.starts_with(&prefix))
        .collect();
    if let Some(guess) = guess
        && guess.is_near_miss()
        && (siblings.is_empty() || siblings.contains(&guess.name))
    {
        return Some(fault.suggesting(Some(guess)));
    }

    // A noun that few services have, with properties that fit one of them, was put under the wrong service.
    let suffix = format!("::{noun}");
    let namesakes: Vec<_> = cloudformation::names()
        .filter(|other| other.ends_with(&suffix))
        .collect();
    let mut fitting = namesakes
        .iter()
        .filter(|other| takes_all(other, properties));
    if let Some(name) = fitting.next() {
        let is_certain = !siblings.is_empty() && namesakes.len() <= 2;
        let guess = Guess {
            name,
            nearness: if is_certain {
                Nearness::Reworded
            } else {
                Nearness::Related
            },
            is_alone: fitting.next().is_none(),
        };
        return Some(fault.suggesting(Some(guess)).maybe_new_if(!is_certain));
    }

    let nouns = siblings.iter().map(|other| &other[prefix.len()..]);
    let meant = faults
        .guess(noun, nouns)
        .map(|guess| format!("{prefix}{}", guess.name));
    let fault = match meant {
        Some(meant) => fault.advising(format!("did you mean `{meant}`?")),
        None => fault,
    };
    Some(fault.maybe_new_if(true))
}

/// Whether it is one of AWS's types but for a slip such as `ASW::`.
fn has_misspelt_owner(name: &str) -> bool {
    name.split_once("::").is_some_and(|(owner, rest)| {
        spelling::guess(owner, ["AWS"]).is_some_and(|guess| guess.is_near_miss())
            && cloudformation::get(&format!("AWS::{rest}")).is_some()
    })
}

fn takes_all(kind: &str, properties: Option<&Node>) -> bool {
    let entries = properties.map_or(&[][..], Node::entries);
    cloudformation::get(kind).is_some_and(|schema| {
        entries
            .iter()
            .all(|entry| schema.root().property(&entry.key).is_some())
    })
}
