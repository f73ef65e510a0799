//! Finds the calls in any part of a template, and checks that each has the arguments that its function takes.

use hardpan_model::invalid::rules;
use hardpan_syntax::node::{Entry, Node};
use rustc_hash::FxHashSet;

use crate::calls::{Call, Form, is_null, is_plain_list, is_plain_map, literal};
use crate::dialect::{Extent, has_placeholder};
use crate::fault::{Fault, quoted};
use crate::faults::Faults;
use crate::names::loop_of;
use crate::references::{Resolver, Site};

/// Each function, and what it takes.
const FUNCTIONS: [(&str, &str); 26] = [
    ("And", "a list of 2 to 10 conditions"),
    ("Base64", "a string"),
    ("Cidr", "[a CIDR block, a count, a number of bits]"),
    ("Condition", "the name of a condition"),
    ("Contains", "[a list, a string]"),
    ("EachMemberEquals", "[a list, a string]"),
    ("EachMemberIn", "[a list, a list]"),
    ("Equals", "a list of two values"),
    ("FindInMap", "[a mapping, its first key, its second key]"),
    ("GetAZs", "a Region, or an empty string"),
    (
        "GetAtt",
        "`Resource.Attribute` or [a resource, an attribute]",
    ),
    ("GetStackOutput", "a map with `StackName` and `OutputName`"),
    ("If", "[the name of a condition, a value, a value]"),
    ("ImportValue", "the name of an export"),
    ("Join", "[a delimiter, a list of strings]"),
    ("Length", "a list"),
    ("Not", "a list of one condition"),
    ("Or", "a list of 2 to 10 conditions"),
    ("Ref", "the name of a parameter or a resource"),
    ("RefAll", "a parameter type"),
    ("Select", "[an index, a list]"),
    ("Split", "[a delimiter, a string]"),
    ("Sub", "a string, or [a string, a map of variables]"),
    ("ToJsonString", "a map or a list"),
    ("ValueOf", "[a parameter, an attribute]"),
    ("ValueOfAll", "[a parameter type, an attribute]"),
];

pub(crate) fn is_function(name: &str) -> bool {
    FUNCTIONS.iter().any(|(known, _)| *known == name)
}

/// Checks every call in a node.
pub(crate) fn walk(node: &Node, site: Site, resolver: &mut Resolver, faults: &mut Faults) {
    if let Some(call) = Call::of(node) {
        check_call(&call, site, resolver, faults);
        return;
    }
    for item in node.items() {
        walk(item, site, resolver, faults);
    }

    if node.get("Fn::Transform").is_some() {
        resolver.uses.anything = true;
    }
    if Extent::of(node) == Extent::Rewritten {
        return;
    }
    for entry in node.entries() {
        match entry.key.as_str() {
            "Fn::Transform" => {}
            "Condition" if site.is_early && node.entries().len() == 1 => {
                resolver.condition(&entry.value, faults)
            }
            key if key.starts_with("Fn::ForEach") => {
                check_loop(entry, site, resolver, faults);
                if let Some((variable, body)) = loop_of(entry) {
                    resolver.variables.push(variable.into());
                    walk(body, site, resolver, faults);
                    resolver.variables.pop();
                }
            }
            key => {
                if key.strip_prefix("Fn::").is_some_and(is_function) {
                    let message = format!("`{key}` must be the only key of its map");
                    let fault = Fault::at_key(rules::FUNCTION, entry, message)
                        .advising("check the indentation");
                    faults.add(fault.doubted_if(true, "or it is taken as plain data"));
                    resolver.uses.anything = true;
                }
                walk(&entry.value, site, resolver, faults);
            }
        }
    }
}

/// Checks a `Fn::ForEach`, apart from its body.
pub(crate) fn check_loop(entry: &Entry, site: Site, resolver: &mut Resolver, faults: &mut Faults) {
    if !resolver.names.dialect.has_extensions {
        faults.add(Fault::at_key(
            rules::FUNCTION,
            entry,
            needs_extensions("Fn::ForEach"),
        ));
    }
    match entry.value.items() {
        [_, collection, _] if loop_of(entry).is_some() => walk(collection, site, resolver, faults),
        _ => {
            let message = "`Fn::ForEach` takes [a variable's name, a list, a map]";
            faults.add(Fault::at_key(rules::FUNCTION, entry, message));
        }
    }
}

fn needs_extensions(what: &str) -> String {
    format!("`{what}` needs `Transform: AWS::LanguageExtensions`")
}

fn check_call(call: &Call, mut site: Site, resolver: &mut Resolver, faults: &mut Faults) {
    let argument = &call.argument;
    let Some((_, usage)) = FUNCTIONS.iter().find(|(name, _)| *name == call.name) else {
        resolver.uses.anything = true;
        if call.name != "Transform" && !call.name.starts_with("Rain::") {
            let fault = unknown_function(call, faults);
            faults.add(fault);
        }
        return;
    };

    let title = call.title();
    let is_filled_in = argument
        .as_str()
        .is_some_and(|text| resolver.names.template.has_hole_in(text));
    let is_computed = Call::of(argument).is_some_and(|inner| !is_function(inner.name));
    if !is_filled_in && !is_computed && !is_well_formed(call, resolver) {
        let message = format!("`{title}` takes {usage}");
        let fault = Fault::new(rules::FUNCTION, call.range.clone(), &title, message);
        let is_bare_sub = call.name == "Sub" && argument.items().len() == 1;
        faults.add(fault.maybe_accepted_if(is_bare_sub));
    }

    let has_default = call.name == "FindInMap" && argument.items().len() == 4;
    if (has_default || matches!(call.name, "Length" | "ToJsonString"))
        && !resolver.names.dialect.has_extensions
    {
        let message = needs_extensions(if has_default { "DefaultValue" } else { &title });
        let fault = Fault::new(rules::FUNCTION, call.range.clone(), "Transform", message);
        faults.add(fault.of_absent_declaration().maybe_new_if(has_default));
    }

    match (call.name, argument.items()) {
        ("Sub", _) => return check_sub(call, site, resolver, faults),
        ("Condition", _) => resolver.condition(argument, faults),
        ("FindInMap", _) => resolver.mapping(call, site, faults),
        ("If", [condition, ..]) => {
            resolver.condition(condition, faults);
            site.is_conditional = true;
        }
        ("Ref", _) => match call.target() {
            Some("") => {}
            Some(name) => resolver.value(name, &argument.written(), site, faults),
            None => resolver.uses.anything = true,
        },
        ("GetAtt", _) if let Some((resource, attribute)) = call.attribute() => {
            resolver.attribute(resource, attribute, &argument.written(), site, faults);
        }
        ("GetAtt", [resource, _]) if let Some(name) = literal(resource) => {
            resolver.resource(name, &resource.written(), site, faults);
        }
        ("ValueOf", [parameter, _]) if let Some(name) = literal(parameter) => {
            resolver.value(name, &parameter.written(), site, faults);
        }
        _ => {}
    }
    walk(argument, site, resolver, faults);
}

fn unknown_function(call: &Call, faults: &mut Faults) -> Fault {
    let written = format!(
        "{}{}",
        if call.is_short { "!" } else { "Fn::" },
        call.name.trim_start_matches("Fn::")
    );
    let message = format!("{} is no intrinsic function", quoted(&written));
    let fault = Fault::new(rules::FUNCTION, call.range.clone(), &written, message);
    if let Some(name) = call.name.strip_prefix("Fn::") {
        let prefix = if call.is_short { "!" } else { "" };
        return fault.advising(format!(
            "did you mean {}?",
            quoted(&format!("{prefix}{name}"))
        ));
    }

    let guess = faults.guess(call.name, FUNCTIONS.map(|(name, _)| name));
    let is_near_miss = guess.is_some_and(|guess| guess.is_near_miss());

    // YAML reads a password that starts with `!` as a tag, so a name that is nothing like a function's is not repeated.
    let fault = if call.is_short && !is_near_miss {
        let message = "this tag is no intrinsic function; text that starts with `!` needs quotes";
        Fault::new(
            rules::FUNCTION,
            call.range.clone(),
            "a tag",
            message.to_owned(),
        )
    } else {
        fault.on(call.name).suggesting(guess)
    };
    fault.doubted_if(
        !is_near_miss,
        "unless it is new, or a tool replaces it first",
    )
}

fn is_well_formed(call: &Call, resolver: &Resolver) -> bool {
    let names = resolver.names;
    let argument = &call.argument;
    let may_be = |node: &Node, form: Form| Form::of(node, names).is_none_or(|found| found == form);
    let is_string = |node: &Node| may_be(node, Form::Scalar);
    // The language extensions let a function stand where CloudFormation wants a name written out.
    let is_name = |node: &Node| match literal(node) {
        Some(_) => !is_null(node),
        None => Call::of(node)
            .is_some_and(|inner| names.dialect.has_extensions || !is_function(inner.name)),
    };

    let items = if is_plain_list(argument) {
        argument.items()
    } else {
        &[]
    };
    match (call.name, items) {
        ("Ref" | "Condition", _) => is_name(argument),
        ("GetAtt", [resource, attribute]) => is_name(resource) && is_string(attribute),
        ("GetAtt", _) => match literal(argument) {
            Some(text) => has_placeholder(text) || text.trim_matches('.').contains('.'),
            None => is_name(argument),
        },
        ("Sub", [text, variables]) => {
            let mut values = variables.entries().iter();
            (literal(text).is_some() || is_name(text))
                && variables.is_map()
                && values.all(|entry| is_string(&entry.value))
        }
        ("Sub", _) => literal(argument).is_some() || is_name(argument),
        ("If", [condition, _, _]) => is_name(condition),
        ("Join", [delimiter, list]) => {
            let has_strings = !is_plain_list(list) || list.items().iter().all(is_string);
            is_string(delimiter) && may_be(list, Form::List) && has_strings
        }
        ("Select", [index, list]) => {
            is_string(index) && may_be(list, Form::List) && is_in_range(index, list)
        }
        ("Split", [delimiter, text]) => is_string(delimiter) && is_string(text),
        ("FindInMap", [map, first, second]) => [map, first, second].into_iter().all(is_string),
        ("FindInMap", [_, _, _, default]) => default.get("DefaultValue").is_some(),
        ("And" | "Or", operands) => {
            (2..=10).contains(&operands.len()) && operands.iter().all(may_be_condition)
        }
        ("Not", [operand]) => may_be_condition(operand),
        ("Cidr", [_, _] | [_, _, _]) => true,
        (
            "Equals" | "Contains" | "EachMemberEquals" | "EachMemberIn" | "ValueOf" | "ValueOfAll",
            [_, _],
        ) => true,
        ("Base64" | "GetAZs" | "ImportValue" | "RefAll", _) => is_string(argument),
        ("Length", _) => may_be(argument, Form::List),
        ("ToJsonString", _) => literal(argument).is_none(),
        ("GetStackOutput", _) => ["StackName", "OutputName"]
            .iter()
            .all(|key| argument.get(key).is_some()),
        _ => false,
    }
}

/// Whether a node may give true or false, as an entry of `Conditions` must.
pub(crate) fn may_be_condition(node: &Node) -> bool {
    match Call::of(node) {
        Some(call) => !matches!(
            call.name,
            "Sub" | "Join" | "Split" | "GetAtt" | "ImportValue"
        ),
        None if is_plain_map(node) => {
            node.get("Condition").is_some() || Extent::of(node) != Extent::Whole
        }
        None => literal(node).is_some_and(|text| {
            node.scalar().to_bool().is_some() || has_placeholder(text) || !text.is_ascii()
        }),
    }
}

fn is_in_range(index: &Node, list: &Node) -> bool {
    let Some(text) = literal(index).filter(|text| text.is_ascii() && !has_placeholder(text)) else {
        return true;
    };
    text.parse()
        .is_ok_and(|index: usize| !is_plain_list(list) || index < list.items().len())
}

fn check_sub(call: &Call, site: Site, resolver: &mut Resolver, faults: &mut Faults) {
    let (text, defined) = match call.argument.items() {
        [text, variables, ..] => (text, Some(variables)),
        [text] => (text, None),
        [] => (&call.argument, None),
    };

    // The map's keys are the author's own, so one that is called `Ref` is no call.
    let entries = defined.map_or(&[][..], Node::entries);
    for entry in entries {
        walk(&entry.value, site, resolver, faults);
    }
    let is_plain = defined.is_none_or(|map| map.is_map() && Extent::of(map) == Extent::Whole);
    let Some(mut rest) = literal(text).filter(|_| is_plain) else {
        resolver.uses.anything = true;
        return walk(text, site, resolver, faults);
    };

    let own: FxHashSet<_> = entries.iter().map(|entry| entry.key.as_str()).collect();
    while let Some((_, opened)) = rest.split_once("${") {
        // What is kept as text may have a variable inside it: `${!${Name}}`.
        if opened.starts_with('!') {
            rest = opened;
            continue;
        }
        let Some((name, after)) = opened.split_once('}') else {
            return;
        };
        rest = after;
        if name.contains("${") || name.contains("&{") {
            resolver.uses.anything = true;
        } else if !own.contains(name.trim()) {
            resolver.variable(name.trim(), &text.written(), site, faults);
        }
    }
}
