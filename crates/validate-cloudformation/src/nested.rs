//! Holds a template against those that it nests: the parameters that it passes, and the outputs that it reads.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_readers::cloudformation::WrittenTemplate;
use hardpan_syntax::node::{Entry, Node};
use rustc_hash::FxHashMap;

use crate::calls::{Call, is_plain_map, literal};
use crate::dialect::{Dialect, Extent, has_placeholder};
use crate::fault::{Fault, quoted};
use crate::faults::Faults;
use crate::names::Section;

const UPLOADED: &str = "if the template at that URL is the one in the repository";

/// A nested template that no macro rewrites.
struct Child<'a> {
    outputs: Section<'a>,
    /// It is named by a URL, so what is deployed may be another version.
    is_uploaded: bool,
}

pub(crate) fn check(template: &WrittenTemplate, faults: &mut Faults) {
    let resources = Section::new(template, "Resources");
    let mut children = FxHashMap::default();
    for (logical_id, child) in &template.children {
        let Some(position) = resources.position(logical_id) else {
            continue;
        };
        let stack = resources.members[position].entry;
        let Some(properties) = stack.value.get("Properties") else {
            continue;
        };
        let is_stack_set = properties.get("StackSetName").is_some();
        if is_stack_set || Dialect::of(child).is_none() || Extent::of(properties) != Extent::Whole {
            continue;
        }

        let location = properties.get("TemplateURL").or(properties.get("Location"));
        let is_uploaded = location
            .and_then(literal)
            .is_none_or(|text| text.contains("://"));
        faults.enter("Resources", stack);
        for fault in parameter_faults(stack, properties, child, faults) {
            faults.add(fault.doubted_if(is_uploaded, UPLOADED));
        }

        let outputs = Section::new(child, "Outputs");
        children.insert(
            logical_id.as_str(),
            Child {
                outputs,
                is_uploaded,
            },
        );
    }

    for (key, section) in [
        ("Resources", resources),
        ("Outputs", Section::new(template, "Outputs")),
    ] {
        for member in &section.members {
            faults.enter(key, member.entry);
            check_reads(&member.entry.value, &children, faults);
        }
    }
}

fn parameter_faults(
    stack: &Entry,
    properties: &Node,
    child: &WrittenTemplate,
    faults: &mut Faults,
) -> Vec<Fault> {
    let passed = match properties.get("Parameters") {
        Some(map) if is_plain_map(map) && Extent::of(map) == Extent::Whole => map.entries(),
        Some(_) => return Vec::new(),
        None => &[],
    };
    let declared = Section::new(child, "Parameters");
    let mut is_passed = vec![false; declared.members.len()];
    for position in passed
        .iter()
        .filter_map(|entry| declared.position(&entry.key))
    {
        is_passed[position] = true;
    }

    let mut found = Vec::new();
    for entry in passed {
        // A parameter that a condition may leave out is not certainly passed.
        let may_vanish = Call::of(&entry.value)
            .is_some_and(|call| call.name == "If" || call.target() == Some("AWS::NoValue"));
        if declared.may_have(&entry.key) || has_placeholder(&entry.key) || may_vanish {
            continue;
        }

        let guess = faults.guess(&entry.key, declared.keys());
        let meant = guess
            .filter(|guess| guess.is_near_miss())
            .and_then(|guess| declared.position(guess.name));
        let is_taken =
            meant.is_some_and(|position| std::mem::replace(&mut is_passed[position], true));
        let message = format!(
            "the nested template has no parameter {}",
            quoted(&entry.key)
        );
        found.push(
            Fault::at_key(rules::ARGUMENT, entry, message)
                .suggesting(guess)
                .without_correction_if(is_taken),
        );
    }

    for (member, is_passed) in declared.members.iter().zip(is_passed) {
        let parameter = member.entry;
        if !is_passed && parameter.value.get("Default").is_none() {
            let message = format!(
                "the nested template needs the parameter {}",
                quoted(&parameter.key)
            );
            found.push(Fault::at_key(rules::MISSING, stack, message).about(&parameter.key));
        }
    }
    found
}

/// Checks each `Stack.Outputs.Name` in a node.
fn check_reads(node: &Node, children: &FxHashMap<&str, Child>, faults: &mut Faults) {
    let call = Call::of(node);
    if let Some(call) = &call {
        if let Some((stack, attribute)) = call.attribute() {
            check_read(stack, attribute, call.argument.written(), children, faults);
        }

        let text = call.argument.items().first().unwrap_or(&call.argument);
        let variables = literal(text)
            .filter(|_| call.name == "Sub")
            .unwrap_or_default()
            .split("${")
            .skip(1);
        for variable in variables.filter_map(|rest| rest.split_once('}')) {
            if let Some((stack, attribute)) = variable.0.trim().split_once('.') {
                check_read(stack, attribute, text.written(), children, faults);
            }
        }
    }

    let inner = call.as_ref().map_or(node, |call| &call.argument);
    if call.is_some() && Call::of(inner).is_some() {
        return check_reads(inner, children, faults);
    }
    for value in inner
        .items()
        .iter()
        .chain(inner.entries().iter().map(|entry| &entry.value))
    {
        check_reads(value, children, faults);
    }
}

fn check_read(
    stack: &str,
    attribute: &str,
    range: Range<usize>,
    children: &FxHashMap<&str, Child>,
    faults: &mut Faults,
) {
    let (Some(child), Some(name)) = (children.get(stack), attribute.strip_prefix("Outputs."))
    else {
        return;
    };
    if child.outputs.may_have(name) || has_placeholder(name) || !name.is_ascii() {
        return;
    }

    let message = format!(
        "the template of {} has no output {}",
        quoted(stack),
        quoted(name)
    );
    let fault = Fault::new(
        rules::ATTRIBUTE,
        range,
        &format!("{stack}.{attribute}"),
        message,
    )
    .on(name)
    .after(&format!("{stack}.Outputs"))
    .suggesting(faults.guess(name, child.outputs.keys()));
    faults.add(fault.doubted_if(child.is_uploaded, UPLOADED));
}
