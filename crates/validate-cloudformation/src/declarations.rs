//! Checks the names of declarations, and the entries of `Mappings`, `Conditions` and `Outputs`.

use hardpan_model::invalid::rules;
use hardpan_syntax::node::Entry;

use crate::calls::{Call, Form, is_null, is_plain_map, literal};
use crate::dialect::{Extent, has_placeholder, is_directive};
use crate::fault::{Fault, listed, quoted};
use crate::faults::Faults;
use crate::names::Names;
use crate::references::{Resolver, Site};
use crate::{functions, resources};

pub(crate) fn check_name(section: &str, entry: &Entry, names: &Names, faults: &mut Faults) {
    let name = entry.key.as_str();
    if has_placeholder(name) || names.template.has_hole_in(name) {
        return;
    }

    if section != "Conditions" && !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        let message = format!("the name {} may have only letters and digits", quoted(name));
        faults.add(Fault::at_key(rules::DECLARATION, entry, message));
    }
    if section == "Resources" && names.parameters.get(name).is_some() {
        let message = format!("{} is the name of a parameter too", quoted(name));
        faults
            .add(Fault::at_key(rules::DECLARATION, entry, message).advising("rename one of them"));
    }
}

/// Reports the keys that a declaration may not have, and the one that it must. Gives whether it is a plain map.
pub(crate) fn check_keys(
    declaration: &Entry,
    title: &str,
    known: &[&str],
    required: &str,
    faults: &mut Faults,
) -> bool {
    let map = &declaration.value;
    let is_foreign = Call::of(map).is_some_and(|call| !functions::is_function(call.name));
    if is_foreign
        || Extent::of(map) != Extent::Whole
        || literal(map).is_some_and(|text| !text.is_ascii() || has_placeholder(text))
    {
        return false;
    }

    let mut has_required = map.get(required).is_some();
    for entry in map.entries() {
        if is_plain_map(map) && !known.contains(&entry.key.as_str()) {
            let guess = faults.guess(&entry.key, known.iter().copied());
            has_required |= guess.is_some_and(|guess| guess.name == required);

            let message = format!("{title} has no key {}", quoted(&entry.key));
            let fault = Fault::at_key(rules::DECLARATION, entry, message)
                .advising(format!("it takes {}", listed(known)))
                .suggesting(guess)
                .without_correction_if(
                    guess.is_some_and(|guess| guess.is_certain() && map.get(guess.name).is_some()),
                );
            faults.add(fault);
        }
    }
    if !has_required {
        let fault = Fault::at_key(
            rules::DECLARATION,
            declaration,
            format!("{title} needs `{required}`"),
        );
        faults.add(fault.about(required));
    }
    is_plain_map(map)
}

pub(crate) fn check_mapping(mapping: &Entry, resolver: &mut Resolver, faults: &mut Faults) {
    functions::walk(
        &mapping.value,
        Site::default(),
        resolver,
        &mut Faults::new(resolver.names.template),
    );

    let is_plain = |entry: &&Entry| !is_directive(&entry.key) && Call::of(&entry.value).is_none();
    let rows = mapping.value.entries().iter().filter(is_plain);
    for entry in [mapping].into_iter().filter(is_plain).chain(rows) {
        if !entry.value.is_map() && !entry.value.as_str().is_some_and(has_placeholder) {
            let message = "a mapping has two levels of keys above each value";
            faults.add(Fault::at_key(rules::DECLARATION, entry, message));
        }
    }

    let cells = mapping
        .value
        .entries()
        .iter()
        .filter(is_plain)
        .flat_map(|row| row.value.entries());
    for cell in cells.filter(|cell| !is_directive(&cell.key)) {
        let is_call = Call::of(&cell.value).is_some_and(|call| functions::is_function(call.name));
        if is_call || (is_plain_map(&cell.value) && Extent::of(&cell.value) == Extent::Whole) {
            let fault = Fault::at_value(
                rules::DECLARATION,
                cell,
                "a mapping's value is a plain string or a list of them",
            );
            let dialect = resolver.names.dialect;
            faults.add(fault.doubted_if(
                dialect.has_extensions || dialect.has_sam,
                "unless a transform replaces it",
            ));
        }
    }
}

pub(crate) fn check_condition(condition: &Entry, resolver: &mut Resolver, faults: &mut Faults) {
    functions::walk(&condition.value, Site::EARLY, resolver, faults);
    if !functions::may_be_condition(&condition.value) {
        let message = "a condition takes `Fn::Equals`, `Fn::And`, `Fn::Or` or `Fn::Not`";
        faults.add(Fault::at_value(rules::DECLARATION, condition, message));
    }
}

pub(crate) fn check_output(output: &Entry, resolver: &mut Resolver, faults: &mut Faults) {
    let names = resolver.names;
    let keys = ["Condition", "Description", "Export", "Value"];
    // The Serverless Framework merges an output into the one that it makes under the same name.
    let required = match output.value.entries().first() {
        Some(first) if names.dialect.is_service => &first.key,
        _ => "Value",
    };
    if !check_keys(output, "an output", &keys, required, faults) {
        resolver.uses.anything = true;
        return;
    }

    let site = Site {
        is_conditional: output.value.get("Condition").is_some(),
        ..Site::default()
    };
    for entry in output
        .value
        .entries()
        .iter()
        .filter(|entry| !is_null(&entry.value))
    {
        match entry.key.as_str() {
            "Condition" => resources::check_condition(entry, resolver, faults),
            "Export" if Call::of(&entry.value).is_none() => {
                check_keys(entry, "`Export`", &["Name"], "Name", faults);
            }
            "Value"
                if let Some(form @ (Form::List | Form::Map)) = Form::of(&entry.value, names) =>
            {
                let message = format!("an output takes a single value, not {}", form.title());
                let fault =
                    Fault::at_value(rules::VALUE_TYPE, entry, message).advising("use `Fn::Join`");
                let may_be_empty = Call::of(&entry.value)
                    .is_some_and(|call| call.target() == Some("AWS::NotificationARNs"));
                faults.add(fault.doubted_if(may_be_empty, "unless the list is empty"));
            }
            _ => {}
        }
        functions::walk(&entry.value, site, resolver, faults);
    }
}
