//! Puts the type and the limits of a Terraform field into words.

use hardpan_schemas::providers::{Bounds, Field, Form, Nesting, Type};

use crate::sheet::{listed, plain};

/// How many levels of an object type's members a line shows.
const MEMBER_LEVELS: usize = 2;

pub fn limits_of(field: &Field) -> Vec<String> {
    let mut limits = Vec::new();
    if !field.values.is_empty() {
        let values: Vec<_> = field.values.iter().map(plain).collect();
        let case = if field.any_case { ", in any case" } else { "" };
        limits.push(format!("one of {}{case}", listed(&values)));
    }
    for (bounds, unit) in [
        (field.range, ""),
        (field.length, " characters"),
        (field.items, " items"),
    ] {
        if !bounds.is_open() {
            limits.push(format!("{bounds}{unit}"));
        }
    }
    if let Some(form) = field.form {
        let words = match form {
            Form::Arn => "an ARN",
            Form::Json => "JSON text",
            Form::Cidr => "a CIDR range",
            Form::Ip => "an IP address",
            Form::Rfc3339 => "an RFC 3339 time",
            Form::Uuid => "a UUID",
        };
        limits.push(words.to_owned());
    }
    if let Some(pattern) = &field.pattern {
        limits.push(format!("matches {pattern}"));
    }
    limits
}

/// Such as `list(string)`, or `block, at most 1`.
pub fn kind_of(field: &Field) -> String {
    if let Some(kind) = &field.kind {
        return type_text(kind, MEMBER_LEVELS);
    }

    let is_single = matches!(field.nesting, Nesting::Single | Nesting::Group);
    if field.nested.is_some() {
        let text = match field.nesting {
            Nesting::List => "list(object)",
            Nesting::Set => "set(object)",
            Nesting::Map => "map(object)",
            Nesting::Single | Nesting::Group => "object",
        };
        return text.to_owned();
    }
    if field.block.is_none() {
        return "any".to_owned();
    }

    let least = (field.min > 0).then_some(field.min as f64);
    let most = if is_single { Some(1) } else { field.max };
    let count = Bounds(least, most.map(|most| most as f64));
    if count.is_open() {
        return "blocks".to_owned();
    }
    format!("block, {count}")
}

fn type_text(kind: &Type, levels: usize) -> String {
    match kind {
        Type::List(element) => format!("list({})", type_text(element, levels)),
        Type::Set(element) => format!("set({})", type_text(element, levels)),
        Type::Map(element) => format!("map({})", type_text(element, levels)),
        Type::Object(members) if levels > 0 => {
            let mut texts = Vec::new();
            for (name, member) in members {
                texts.push(format!("{name} = {}", type_text(member, levels - 1)));
            }
            format!("object({{{}}})", texts.join(", "))
        }
        _ => kind.to_string(),
    }
}
