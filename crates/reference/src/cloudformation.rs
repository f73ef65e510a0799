//! Writes out a CloudFormation type.

use std::collections::{BTreeMap, VecDeque};

use hardpan_schemas::cloudformation::{self, Kind, Property, ResourceType, Shape};
use hardpan_schemas::providers::Bounds;

use crate::name::{self, FoundTemplateType};
use crate::rules;
use crate::sheet::{Section, Sheet, field_line, listed, parent_of, path_in, plain};

/// A longer pattern helps nobody to write a value, and is shown only when its property is asked for.
const MAX_PATTERN_BYTES: usize = 120;

pub fn describe(found: &FoundTemplateType, sheet: &mut Sheet) {
    let FoundTemplateType { schema, path, .. } = found;
    let header = cloudformation::header();
    sheet.fact("release", &format!("schemas of {}", header.date));
    if !schema.identifier.is_empty() {
        sheet.fact("import_id", &schema.identifier.join(", "));
    }
    if let Some(lifecycle) = &schema.lifecycle {
        let status = format!("{} {}", lifecycle.status, lifecycle.date);
        sheet.note(format!(
            "Its service is being wound down: {}.",
            status.trim()
        ));
    }

    let property = schema.property_at(path);
    let body = body_at(schema, path);
    if let Some(step) = &found.unknown_step {
        let names = body.properties.iter().map(|other| other.name.as_str());
        let note = name::lacks(&sheet.head.name, step, names);
        sheet.note(note);
    }
    add_properties(schema, body, path, sheet);

    if let Some(property) = property {
        let parent = body_at(schema, parent_of(path));
        let facts = facts_of(schema, parent, property, path, Section::Field);
        let kind = kind_of(schema, &schema.shapes[property.shape]);
        sheet.add_unfiltered(Section::Field, &field_line(path, &kind, &facts));
        sheet.add_values(body.values.iter().map(ToString::to_string).collect());
        return;
    }
    for attribute in schema.attributes.iter().filter(|one| !one.unlisted) {
        let kind = kind_of(schema, &schema.shapes[attribute.shape]);
        sheet.add(Section::Attributes, field_line(&attribute.name, &kind, &[]));
    }
    rules::add(&schema.name, sheet);
}

/// The body inside the property at a path, or the type's own for an empty path.
fn body_at<'a>(schema: &'a ResourceType, path: &str) -> &'a Shape {
    match schema.property_at(path) {
        Some(property) => schema.body_of(&schema.shapes[property.shape]),
        None => schema.root(),
    }
}

/// A body whose properties are yet to be listed.
struct Pending<'a> {
    body: &'a Shape,
    path: String,
    /// That of the property which has the body. `None` for the body that was asked for.
    section: Option<Section>,
}

/// Lists a body and then, level by level, the bodies inside it.
fn add_properties(schema: &ResourceType, body: &Shape, path: &str, sheet: &mut Sheet) {
    let mut first_paths: BTreeMap<*const Shape, String> = BTreeMap::new();
    let mut queue = VecDeque::from([Pending {
        body,
        path: path.to_owned(),
        section: None,
    }]);

    while let Some(pending) = queue.pop_front() {
        add_choices(&pending, sheet);
        for property in &pending.body.properties {
            let path = path_in(&pending.path, &property.name);
            if schema.read_only.iter().any(|other| *other == path) {
                continue;
            }
            let section = match pending.section {
                None | Some(Section::Required) if property.required => Section::Required,
                None => Section::Optional,
                _ => Section::Nested,
            };

            let shape = &schema.shapes[property.shape];
            let mut facts = facts_of(schema, pending.body, property, &path, section);
            let body = schema.body_of(shape);
            if !body.properties.is_empty() {
                let first = first_paths.entry(body).or_insert_with(|| path.clone());
                let is_recursive = path.starts_with(&format!("{first}."));
                if *first == path || (sheet.has_room_for_repeats() && !is_recursive) {
                    queue.push_back(Pending {
                        body,
                        path: path.clone(),
                        section: Some(section),
                    });
                } else {
                    facts.push(format!("has the properties of {first}"));
                }
            }
            sheet.add(section, field_line(&path, &kind_of(schema, shape), &facts));
        }
    }
}

fn add_choices(pending: &Pending, sheet: &mut Sheet) {
    let section = match pending.section {
        None | Some(Section::Required) => Section::Required,
        _ => Section::Nested,
    };
    let place = match pending.path.as_str() {
        "" => String::new(),
        path => format!("in {path}, "),
    };
    for (words, groups) in [
        ("exactly one of", &pending.body.exactly_one_of),
        ("at least one of", &pending.body.at_least_one_of),
    ] {
        for group in groups {
            sheet.add(section, format!("{place}{words}: {}", listed(group)));
        }
    }
}

fn facts_of(
    schema: &ResourceType,
    parent: &Shape,
    property: &Property,
    path: &str,
    section: Section,
) -> Vec<String> {
    let shape = &schema.shapes[property.shape];
    let mut facts = Vec::new();
    if property.required && section != Section::Required {
        facts.push("required".to_owned());
    }

    // The limits of a list's items are those that its author needs.
    facts.extend(limits_of(shape, section));
    if let Some(items) = shape.items {
        facts.extend(limits_of(&schema.shapes[items], section));
    }
    if let Some(default) = &shape.default {
        facts.push(format!("default {}", plain(default)));
    }

    for (paths, words) in [
        (&schema.read_only, "read-only"),
        (&schema.create_only, "forces replacement"),
        (&schema.conditionally_create_only, "may force replacement"),
        (&schema.deprecated, "deprecated"),
    ] {
        if paths.iter().any(|other| other == path) {
            facts.push(words.to_owned());
        }
    }

    let mut conflicts = Vec::new();
    for (first, second) in &parent.excludes {
        if *first == property.name {
            conflicts.push(second);
        } else if *second == property.name {
            conflicts.push(first);
        }
    }
    conflicts.sort();
    conflicts.dedup();
    let pairs = parent
        .requires
        .iter()
        .filter(|(first, _)| *first == property.name);
    let needs: Vec<_> = pairs.map(|(_, second)| second).collect();
    for (words, names) in [("conflicts with", conflicts), ("needs", needs)] {
        if !names.is_empty() {
            facts.push(format!("{words} {}", listed(&names)));
        }
    }
    facts
}

fn limits_of(shape: &Shape, section: Section) -> Vec<String> {
    let counts = |least: Option<u64>, most: Option<u64>| {
        let least = least.filter(|&least| least > 0);
        Bounds(least.map(|n| n as f64), most.map(|n| n as f64))
    };

    let mut limits = Vec::new();
    if !shape.values.is_empty() {
        limits.push(format!("one of {}", listed(&shape.values)));
    }
    for (bounds, unit) in [
        (Bounds(shape.min, shape.max), ""),
        (counts(shape.min_length, shape.max_length), " characters"),
        (counts(shape.min_items, shape.max_items), " items"),
    ] {
        if !bounds.is_open() {
            limits.push(format!("{bounds}{unit}"));
        }
    }
    if let Some(format) = &shape.format {
        limits.push(format!("as {format}"));
    }
    if let Some(pattern) = &shape.pattern
        && (pattern.len() <= MAX_PATTERN_BYTES || section == Section::Field)
    {
        limits.push(format!("matches {pattern}"));
    }
    limits
}

/// Such as `string`, or `list of object`.
fn kind_of(schema: &ResourceType, shape: &Shape) -> String {
    match (shape.items, shape.entries) {
        (Some(items), _) if shape.kinds == [Kind::Array] => {
            format!("list of {}", kind_names(&schema.shapes[items]))
        }
        (_, Some(entries)) if shape.kinds == [Kind::Object] && shape.properties.is_empty() => {
            format!("map of {}", kind_names(&schema.shapes[entries]))
        }
        _ => kind_names(shape),
    }
}

fn kind_names(shape: &Shape) -> String {
    let mut names = Vec::new();
    for kind in &shape.kinds {
        names.push(match kind {
            Kind::String => "string",
            Kind::Integer => "integer",
            Kind::Number => "number",
            Kind::Boolean => "boolean",
            Kind::Array => "list",
            Kind::Object => "object",
        });
    }
    if names.is_empty() {
        return "any".to_owned();
    }
    names.join(" or ")
}
