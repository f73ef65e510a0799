//! Checks one entry of `Resources`.

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation::{self, ResourceType};
use hardpan_syntax::node::{Content, Entry, Node};
use smol_str::SmolStr;

use crate::calls::{Call, is_null, is_plain_list, is_plain_map, literal};
use crate::dialect::{Extent, has_placeholder, is_directive};
use crate::fault::{Fault, listed, quoted};
use crate::faults::Faults;
use crate::names::Names;
use crate::properties::Properties;
use crate::references::{Resolver, Site};
use crate::{functions, sam, unknown};

/// What stands directly under a resource's logical ID.
pub(crate) const RESOURCE_KEYS: [&str; 9] = [
    "Type",
    "Properties",
    "Condition",
    "CreationPolicy",
    "DeletionPolicy",
    "DependsOn",
    "Metadata",
    "UpdatePolicy",
    "UpdateReplacePolicy",
];
/// Keys that are accepted there too, by CloudFormation or by SAM.
const RARE_KEYS: [&str; 4] = ["Description", "Version", "Connectors", "IgnoreGlobals"];
const DELETION_POLICIES: [&str; 4] = ["Delete", "Retain", "Snapshot", "RetainExceptOnCreate"];

/// `position` is that of the resource among the template's.
pub(crate) fn check(position: usize, resolver: &mut Resolver, faults: &mut Faults) {
    let names = resolver.names;
    let resource = names.resources.members[position].entry;
    let definition = &resource.value;
    let type_entry = definition.entry("Type");
    let kind = type_entry.and_then(|entry| literal(&entry.value));
    let is_filled_in = |text: &str| has_placeholder(text) || names.template.has_hole_in(text);

    // A function in the place of the resource or of its type is a packaging tool's.
    if Call::of(definition).is_some()
        || Extent::of(definition) != Extent::Whole
        || type_entry.is_some_and(|entry| Call::of(&entry.value).is_some())
        || kind.or(definition.as_str()).is_some_and(is_filled_in)
    {
        resolver.uses.anything = true;
        return;
    }
    if kind.is_none_or(str::is_empty) && !names.dialect.is_service {
        let message = format!("the resource {} has no `Type`", quoted(&resource.key));
        faults.add(
            Fault::at_key(rules::DECLARATION, resource, message)
                .advising("give it one, or check its indentation"),
        );
    }

    let kind = kind.unwrap_or_default();
    let schema = cloudformation::get(kind);
    let site = Site {
        dependent: Some(position),
        is_conditional: definition.get("Condition").is_some(),
        is_early: false,
    };
    let mut beside = Vec::new();
    for entry in definition.entries() {
        match entry.key.as_str() {
            "Type" => {}
            "Condition" => check_condition(entry, resolver, faults),
            "DependsOn" => check_depends_on(entry, site, resolver, faults),
            "DeletionPolicy" | "UpdateReplacePolicy" => check_policy(entry, site, resolver, faults),
            "Properties" if kind.starts_with(sam::PREFIX) => {
                walk_sam(&entry.value, site, resolver, faults)
            }
            "Connectors" => functions::walk(
                &entry.value,
                Site {
                    dependent: None,
                    ..site
                },
                resolver,
                faults,
            ),
            key => {
                functions::walk(&entry.value, site, resolver, faults);
                if !RESOURCE_KEYS.contains(&key) && !is_directive(key) && !kind.is_empty() {
                    beside.extend(check_other_key(
                        entry,
                        definition,
                        schema.as_deref(),
                        names,
                        faults,
                    ));
                }
            }
        }
    }

    match (schema, type_entry) {
        (Some(schema), Some(type_entry)) => {
            check_type(type_entry, &schema, names, faults);
            faults.is_conditional = site.is_conditional;
            check_properties(resource, &schema, beside, names, faults);
            faults.is_conditional = false;
        }
        (None, Some(_)) if kind.starts_with("Custom::") => check_custom(resource, names, faults),
        (None, Some(type_entry)) if !kind.is_empty() => {
            let fault =
                unknown::resource_type(type_entry, kind, definition.get("Properties"), faults);
            faults.add_any(fault);
        }
        _ => {}
    }
}

/// The `Condition` of a resource or an output.
pub(crate) fn check_condition(entry: &Entry, resolver: &mut Resolver, faults: &mut Faults) {
    if literal(&entry.value).is_none() && !resolver.names.dialect.has_extensions {
        faults.add(Fault::at_value(
            rules::VALUE_TYPE,
            entry,
            "`Condition` takes the plain name of a condition",
        ));
    }
    if !is_null(&entry.value) {
        resolver.condition(&entry.value, faults);
    }
}

fn check_depends_on(entry: &Entry, site: Site, resolver: &mut Resolver, faults: &mut Faults) {
    let targets = if is_plain_list(&entry.value) {
        entry.value.items()
    } else {
        std::slice::from_ref(&entry.value)
    };
    for target in targets {
        match literal(target) {
            Some(_) if is_null(target) => {}
            Some(name) => {
                resolver.resource(name, &target.written(), site, faults);
            }
            None if resolver.names.dialect.has_extensions => {
                functions::walk(target, site, resolver, faults)
            }
            None => {
                let message = "`DependsOn` takes the plain logical IDs of resources";
                faults.add(Fault::new(
                    rules::VALUE_TYPE,
                    target.written(),
                    "DependsOn",
                    message,
                ));
            }
        }
    }
}

fn check_policy(entry: &Entry, site: Site, resolver: &mut Resolver, faults: &mut Faults) {
    functions::walk(&entry.value, site, resolver, faults);

    let allowed = if entry.key == "DeletionPolicy" {
        &DELETION_POLICIES[..]
    } else {
        &DELETION_POLICIES[..3]
    };
    let text = entry.value.as_str().unwrap_or_default();
    let is_filled_in = has_placeholder(text) || resolver.names.template.has_hole_in(text);
    if Call::of(&entry.value).is_some()
        || is_null(&entry.value)
        || is_filled_in
        || allowed.contains(&text)
    {
        return;
    }

    let message = format!("`{}` takes {}", entry.key, listed(allowed));
    let guess = faults.guess(text, allowed.iter().copied());
    faults.add(
        Fault::at_value(rules::VALUE, entry, message)
            .on(text)
            .suggesting(guess),
    );
}

/// SAM makes resources of their own from most properties, so those are not what the resource itself waits for.
fn walk_sam(properties: &Node, site: Site, resolver: &mut Resolver, faults: &mut Faults) {
    let detached = Site {
        dependent: None,
        ..site
    };
    if !is_plain_map(properties) || Extent::of(properties) != Extent::Whole {
        return functions::walk(properties, detached, resolver, faults);
    }
    for entry in properties.entries() {
        let is_own = sam::OWN_PROPERTIES.contains(&entry.key.as_str());
        functions::walk(
            &entry.value,
            if is_own { site } else { detached },
            resolver,
            faults,
        );
    }
}

/// Reports a key that does not belong beside `Properties`. Gives its name if it is a property.
fn check_other_key(
    entry: &Entry,
    definition: &Node,
    schema: Option<&ResourceType>,
    names: &Names,
    faults: &mut Faults,
) -> Option<SmolStr> {
    let key = entry.key.as_str();
    if RARE_KEYS.contains(&key) {
        return None;
    }

    let message = format!("a resource has no key {}", quoted(key));
    let fault = Fault::at_key(rules::ARGUMENT, entry, message);
    let is_property = schema.is_some_and(|schema| schema.root().property(key).is_some());
    let guess = faults
        .guess(key, RESOURCE_KEYS)
        .filter(|guess| guess.is_near_miss());
    let fault = if is_property {
        fault.advising("it belongs under `Properties`")
    } else if entry.value.get("Type").is_some() && entry.value.get("Properties").is_some() {
        fault.advising("it looks like a resource, so check its indentation")
    } else if let Some(guess) = guess {
        fault
            .suggesting(Some(guess))
            .without_correction_if(definition.get(guess.name).is_some())
    } else if names.dialect.is_service {
        return None;
    } else {
        fault.advising(format!("it takes {}", listed(&RESOURCE_KEYS)))
    };

    let is_of_sam = schema.is_some_and(|schema| schema.name.starts_with(sam::PREFIX));
    faults.add(fault.doubted_if(is_of_sam, "SAM drops it without a word"));
    is_property.then(|| entry.key.clone())
}

fn check_type(entry: &Entry, schema: &ResourceType, names: &Names, faults: &mut Faults) {
    if schema.name.starts_with(sam::PREFIX) && !names.dialect.has_sam && !names.dialect.is_service {
        let message = format!(
            "{} needs `Transform: AWS::Serverless-2016-10-31`",
            schema.name
        );
        let fault = Fault::at_value(rules::RESOURCE_TYPE, entry, message);
        faults.add(fault.about("Transform").of_absent_declaration());
    }

    if let Some(lifecycle) = &schema.lifecycle
        && lifecycle.status != "maintenance"
    {
        let message = format!(
            "the service behind {} ends on {}",
            schema.name, lifecycle.date
        );
        faults.add(Fault::at_value(rules::DEPRECATED, entry, message));
    }
}

fn check_properties(
    resource: &Entry,
    schema: &ResourceType,
    beside: Vec<SmolStr>,
    names: &Names,
    faults: &mut Faults,
) {
    let section = schema.name.strip_prefix(sam::PREFIX);
    let globals = section.and_then(|section| names.template.root().get("Globals")?.get(section));
    let properties = Properties {
        names,
        schema,
        globals,
        beside,
    };

    // The Serverless Framework merges a resource into the one that it makes under the same name.
    let definition = &resource.value;
    let is_partial = names.dialect.is_service
        || globals.is_some_and(|globals| Extent::of(globals) != Extent::Whole);
    match definition.entry("Properties") {
        Some(entry) if !is_null(&entry.value) => {
            properties.check(&entry.value, resource.key_range.clone(), is_partial, faults)
        }
        _ => {
            let none = definition.with_content(Content::Map([].into()));
            properties.check(&none, resource.key_range.clone(), is_partial, faults);
        }
    }
}

fn check_custom(resource: &Entry, names: &Names, faults: &mut Faults) {
    let has_token = resource.value.get("Properties").is_some_and(|properties| {
        !is_plain_map(properties)
            || Extent::of(properties) != Extent::Whole
            || properties.get("ServiceToken").is_some()
    });
    // One that is never made stands in for the resource that every template must have.
    let is_conditional = resource.value.get("Condition").is_some();
    if !has_token && !is_conditional && !names.dialect.is_service {
        let fault = Fault::at_key(
            rules::MISSING,
            resource,
            "a custom resource needs `ServiceToken`",
        );
        faults.add(fault.about("ServiceToken"));
    }
}
