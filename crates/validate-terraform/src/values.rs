//! Holds one known value against the list, range, length and form that its field allows.

use std::cmp::Reverse;
use std::net::IpAddr;

use hardpan_model::Value;
use hardpan_schemas::providers::{Field, Form};
use hardpan_schemas::spelling::{self, Nearness};
use hardpan_syntax::memo::Memo;
use ipnet::IpNet;
use regex::Regex;
use serde_json::Value as Json;

use crate::notes::{Verdict, alternatives};
use crate::scope::Described;

const MAX_CACHED_PATTERNS: usize = 1_000;

/// What is wrong with a value. No message quotes the value, which may be a secret.
pub struct ValueFault {
    pub message: String,
    pub verdict: Verdict,
    /// The value to write instead, if that is certain.
    pub meant: Option<String>,
    /// It is a wrong choice, and not the wrong shape, which a placeholder would have.
    pub is_choice: bool,
}

/// Whether a field limits its values at all. Most do not.
pub fn has_limits(field: &Field) -> bool {
    !field.values.is_empty()
        || !field.range.is_open()
        || !field.length.is_open()
        || field.form.is_some()
        || field.pattern.is_some()
}

/// `value` is a scalar: the field's own, or an element of it. `path` is the field's dotted path.
pub fn check(of: &Described, field: &Field, path: &str, value: &Value) -> Option<ValueFault> {
    let text = value.to_text()?;
    if !field.values.is_empty() {
        return check_choice(of, field, path, &text);
    }

    let mut is_choice = false;
    let why = if value
        .to_number()
        .is_some_and(|number| !field.range.admits(number))
    {
        is_choice = true;
        format!("must be {}", field.range)
    } else if !field.length.admits(text.len() as f64)
        && !field.length.admits(text.chars().count() as f64)
    {
        format!(
            "must have a length of {}, not {}",
            field.length,
            text.chars().count()
        )
    } else if let Some(form) = field
        .form
        .filter(|form| !text.is_empty() && !has_form(&text, *form))
    {
        format!("must be {}", title_of(form))
    } else {
        let pattern = field
            .pattern
            .as_deref()
            .filter(|pattern| !text.is_empty() && !matches(pattern, &text))?;
        format!("must match `{pattern}`")
    };
    Some(ValueFault {
        message: format!("`{path}` {why}"),
        verdict: of.release.verdict_on_limit(),
        meant: None,
        is_choice,
    })
}

fn check_choice(of: &Described, field: &Field, path: &str, text: &str) -> Option<ValueFault> {
    let is_allowed = |allowed: &Json| match allowed.as_str() {
        Some(allowed) if field.any_case => allowed.eq_ignore_ascii_case(text),
        Some(allowed) => allowed == text,
        None => allowed
            .as_f64()
            .is_some_and(|number| text.parse() == Ok(number)),
    };
    if field.values.iter().any(is_allowed) {
        return None;
    }

    let mut allowed: Vec<String> = field
        .values
        .iter()
        .map(|value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        })
        .collect();
    allowed.retain(|value| !value.is_empty());

    // Values are often codes that differ by a letter, as `m5a` and `m5n` do, so a short one is no near miss.
    let guess = spelling::guess(text, allowed.iter().map(String::as_str));
    let slip = guess.filter(|guess| {
        guess.name.eq_ignore_ascii_case(text)
            || (guess.nearness == Nearness::Typo && !text.contains(|c: char| c.is_ascii_digit()))
    });
    let message = match slip {
        Some(slip) => format!(
            "`{path}` does not take this value; did you mean `{}`?",
            slip.name
        ),
        None => {
            // A long list is cut short, so those that start as the value does come first.
            let mut listed = allowed.clone();
            listed.sort_by_key(|value| {
                Reverse(
                    value
                        .chars()
                        .zip(text.chars())
                        .take_while(|(a, b)| a == b)
                        .count(),
                )
            });
            format!("`{path}` must be {}", alternatives(&listed))
        }
    };
    Some(ValueFault {
        message,
        verdict: of
            .release
            .verdict_on_value(slip.is_some() || has_never_grown(of, field, path)),
        meant: slip
            .filter(|slip| slip.is_alone)
            .map(|slip| slip.name.to_owned()),
        is_choice: !text.is_empty(),
    })
}

/// Whether the two majors before this one had just the same list. Then a later minor is most unlikely to add to it.
fn has_never_grown(of: &Described, field: &Field, path: &str) -> bool {
    const MIN_EARLIER_MAJORS: usize = 2;

    let mut same = 0;
    for other in of
        .release
        .all
        .iter()
        .filter(|other| other.major() < of.release.schema.major())
    {
        let schema = other.get(&of.schema.name);
        let earlier = schema.as_ref().and_then(|schema| schema.field_at(path));
        if earlier.is_some_and(|earlier| {
            field
                .values
                .iter()
                .all(|value| earlier.values.contains(value))
        }) {
            same += 1;
        }
    }
    same >= MIN_EARLIER_MAJORS
}

fn has_form(text: &str, form: Form) -> bool {
    match form {
        Form::Arn => text.starts_with("arn:") && text.splitn(6, ':').count() == 6,
        Form::Json => serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok(),
        Form::Cidr => text.parse::<IpNet>().is_ok(),
        Form::Ip => text.parse::<IpAddr>().is_ok(),
        Form::Rfc3339 => text.parse::<jiff::Timestamp>().is_ok(),
        Form::Uuid => text.chars().filter(char::is_ascii_hexdigit).count() == 32,
    }
}

fn title_of(form: Form) -> &'static str {
    match form {
        Form::Arn => "an ARN, and not a name or an ID",
        Form::Json => "valid JSON",
        Form::Cidr => "a CIDR block, such as 10.0.0.0/16",
        Form::Ip => "an IP address",
        Form::Rfc3339 => "a time such as 2030-01-31T00:00:00Z",
        Form::Uuid => "a UUID",
    }
}

/// A pattern that cannot be compiled refuses nothing.
fn matches(pattern: &str, text: &str) -> bool {
    static COMPILED: Memo<String, Option<Regex>> = Memo::bounded(MAX_CACHED_PATTERNS);

    let compile = || Regex::new(pattern).ok();
    COMPILED.with(pattern, compile, |regex| {
        regex.as_ref().is_none_or(|regex| regex.is_match(text))
    })
}
