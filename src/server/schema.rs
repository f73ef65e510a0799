//! JSON schemas cut down for a model's context, which pays for every byte of `tools/list`.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// A request's schema, in the plain form that every client understands: no references, and no unions with null.
pub fn input<T: JsonSchema>() -> JsonObject {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12());
    simplify(&mut schema);
    schema.shift_remove("description");
    schema.entry("properties").or_insert_with(|| json!({}));
    schema
}

/// A reply's schema: the type of each field.
pub fn output<T: JsonSchema>() -> JsonObject {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_serialize());
    schema.retain(|key, _| key == "type" || key == "properties");

    for field in fields(&mut schema) {
        field.retain(|key, _| key == "type");
    }
    schema
}

/// The arguments of an input schema, as in `query: string, top_k?: integer`.
pub fn signature(schema: &JsonObject) -> String {
    let Some(fields) = schema.get("properties").and_then(Value::as_object) else {
        return String::new();
    };
    let required = schema.get("required").and_then(Value::as_array);

    let mut arguments = Vec::new();
    for (name, field) in fields {
        let is_required = required.is_some_and(|names| names.iter().any(|other| other == name));
        let mark = if is_required { "" } else { "?" };
        arguments.push(format!("{name}{mark}: {}", type_name(field)));
    }
    arguments.join(", ")
}

/// A field's type, such as `string`, or its choices, such as `"low"|"high"`.
fn type_name(field: &Value) -> String {
    let Some(choices) = field["enum"].as_array() else {
        return field["type"].as_str().unwrap_or("any").to_owned();
    };
    let choices: Vec<_> = choices.iter().map(Value::to_string).collect();
    choices.join("|")
}

/// The whole schema of a type, with no references.
fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    settings.inline_subschemas = true;
    let schema = settings.into_generator().into_root_schema_for::<T>();
    schema.as_object().cloned().unwrap_or_default()
}

/// The schemas of an object's properties.
fn fields(schema: &mut JsonObject) -> impl Iterator<Item = &mut JsonObject> {
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
    fields
        .into_iter()
        .flat_map(JsonObject::values_mut)
        .filter_map(Value::as_object_mut)
}

/// Removes unions with null, and whatever tells a model nothing, at every depth.
fn simplify(schema: &mut JsonObject) {
    unwrap_nullable(schema);

    // An enum with documented variants comes as a union of constants.
    if let Some(values) = union_constants(schema) {
        schema.shift_remove("oneOf");
        schema.insert("type".to_owned(), json!("string"));
        schema.insert("enum".to_owned(), Value::Array(values));
    }

    schema.retain(|keyword, value| !is_noise(keyword, value));

    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = &types[..] {
            let only = only.clone();
            schema.insert("type".to_owned(), only);
        }
    }

    for keyword in ["items", "additionalProperties"] {
        if let Some(Value::Object(inner)) = schema.get_mut(keyword) {
            simplify(inner);
        }
    }
    for field in fields(schema) {
        simplify(field);
    }
}

/// Turns `anyOf: [X, null]`, which is how an `Option` comes, into `X`.
fn unwrap_nullable(schema: &mut JsonObject) {
    let Some(Value::Array(choices)) = schema.get_mut("anyOf") else {
        return;
    };
    choices.retain(|choice| choice["type"] != "null");
    let [Value::Object(only)] = &mut choices[..] else {
        return;
    };

    // The field's own keywords, such as its description, win over its type's.
    let only = std::mem::take(only);
    schema.shift_remove("anyOf");
    for (keyword, value) in only {
        schema.entry(keyword).or_insert(value);
    }
}

/// The values that a `oneOf` allows, if all its choices are constants.
fn union_constants(schema: &JsonObject) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    for choice in schema.get("oneOf")?.as_array()? {
        match choice["enum"].as_array() {
            Some(constants) => values.extend_from_slice(constants),
            None => values.push(choice.get("const")?.clone()),
        }
    }
    Some(values)
}

/// Whether a keyword says nothing that a caller needs.
fn is_noise(keyword: &str, value: &Value) -> bool {
    match keyword {
        "$schema" | "title" | "format" => true,
        "default" => value.is_null() || value.as_array().is_some_and(Vec::is_empty),
        "minimum" => *value == 0,
        _ => false,
    }
}
