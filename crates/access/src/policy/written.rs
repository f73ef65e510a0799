//! Gets from a resource's attributes to its documents and their statements, through JSON text, lists and undecided
//! conditions.

use hardpan_model::value::json;
use hardpan_model::{Shape, Value};
use hardpan_schemas::policies::Carrier;

use super::answer::Answer;
use hardpan_model::value::logic::options;

/// A value that an attribute can hold, and whether it does.
pub struct Alternative {
    pub value: Value,
    pub present: Answer,
}

/// Each thing that a value, or a list of them, can hold. `["a", var.x ? "b" : null]` has `"a"`, and maybe `"b"`.
pub fn alternatives(value: &Value) -> Vec<Alternative> {
    let mut found = Vec::new();
    add_alternatives(value.clone(), &Answer::Yes, &mut found);
    found
}

fn add_alternatives(value: Value, present: &Answer, found: &mut Vec<Alternative>) {
    if let Some(options) = options(&value) {
        let present = present.clone().and(Answer::Maybe(value.clone()));
        for option in options {
            add_alternatives(value.hand_down(option), &present, found);
        }
    } else if let Some(sublists) = value.sublists() {
        for list in sublists {
            add_alternatives(list, present, found);
        }
    } else if value.as_slice().is_some() {
        for item in value.items() {
            add_alternatives(item, present, found);
        }
    } else if !value.is_null() {
        found.push(Alternative {
            value,
            present: present.clone(),
        });
    }
}

/// The values at a dotted path, through every block, list and condition on the way.
pub fn at_path(attributes: &Value, path: &str) -> Vec<Alternative> {
    let mut found = vec![Alternative {
        value: attributes.clone(),
        present: Answer::Yes,
    }];
    for name in path.split('.') {
        for parent in std::mem::take(&mut found) {
            // An unknown stands for whatever is inside it too.
            let child = if parent.value.is_unknown() {
                parent.value
            } else {
                parent.value.get(name).unwrap_or_default()
            };

            for Alternative { value, present } in alternatives(&child) {
                found.push(Alternative {
                    value,
                    present: present.and(parent.present.clone()),
                });
            }
        }
    }
    found
}

/// The documents in one attribute of a resource, as they are written.
pub fn documents_in(attributes: &Value, carrier: &Carrier) -> Vec<Alternative> {
    let mut documents = at_path(attributes, carrier.path);
    documents.retain(|document| document.value.presence() != Some(false));
    documents
}

/// What a document holds, whether it was written as JSON text or as an object.
pub struct Content {
    /// Null if the text cannot be read.
    pub body: Value,
    pub is_valid_json: bool,
}

impl Content {
    pub fn decode(written: &Value) -> Self {
        let is_text = written.as_str().is_some() || written.is_unknown();
        if !is_text {
            return Self {
                body: written.clone(),
                is_valid_json: true,
            };
        }

        // Whoever removes a stray comma deploys the rest as it stands, so that is checked too.
        let decoded = json::decode(written);
        if decoded.as_ref().is_none_or(Value::is_unknown)
            && let Some(body) = json::decode(&without_trailing_commas(written))
            && !body.is_unknown()
        {
            return Self {
                body,
                is_valid_json: false,
            };
        }
        Self {
            is_valid_json: decoded.is_some(),
            body: decoded.unwrap_or_default(),
        }
    }

    /// Its statements. An unknown among them stands for any number.
    pub fn statements(&self) -> Vec<Alternative> {
        let mut statements = Vec::new();
        for body in alternatives(&self.body) {
            for Alternative { value, present } in alternatives(&statement_list(body.value)) {
                if value.presence() != Some(false) {
                    statements.push(Alternative {
                        value,
                        present: body.present.clone().and(present),
                    });
                }
            }
        }
        statements
    }
}

fn statement_list(mut body: Value) -> Value {
    // Of `merge(var.extra, { Statement = […] })`, the statements are certain.
    if let Some(partial) = body.as_partial()
        && partial.known.get("Statement").is_some()
    {
        body = body.hand_down(&partial.known);
    }

    // An event bus policy is one bare statement.
    if body.is_unknown() || body.get("Effect").is_some() {
        return body;
    }
    body.get("Statement").unwrap_or_default()
}

/// JSON text without the commas that come right before a closing bracket.
fn without_trailing_commas(text: &Value) -> Value {
    if let Some(Shape::Text(pieces)) = text.as_unknown().map(|unknown| &unknown.shape) {
        let repaired = Value::concatenated(pieces.iter().map(without_trailing_commas).collect());
        return repaired.with_origin(text.origin);
    }
    let Some(known) = text.as_str() else {
        return text.clone();
    };

    let mut repaired = String::with_capacity(known.len());
    for (index, piece) in known.split(',').enumerate() {
        if index > 0 && !piece.trim_start().starts_with([']', '}']) {
            repaired.push(',');
        }
        repaired.push_str(piece);
    }
    Value::from(repaired).with_origin(text.origin)
}
