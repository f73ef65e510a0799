//! Questions about text that may be partly unknown.

use hardpan_model::eval::{Error, Result};
use hardpan_model::value::text::{HOLE, known_text};
use hardpan_model::{Shape, Value};
use hardpan_syntax::memo::Memo;
use regex::bytes::{Regex, RegexBuilder};

use super::{Arity, Function, Reads};
use hardpan_model::value::logic::{answer, options, unanimous};

const MAX_CACHED_PATTERNS: usize = 4096;

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "matches",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |_, args| Ok(answer(matches(&args[0], &args[1])?, &args[0])),
    },
    Function {
        name: "version_below",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |_, args| Ok(answer(version_below(&args[0], &args[1]), &args[0])),
    },
];

/// Whether each unknown piece of a text is a mere identifier, such as a resource's ID.
fn lacks_only_identifiers(value: &Value) -> bool {
    let Some(unknown) = value.as_unknown() else {
        return true;
    };
    match &unknown.shape {
        Shape::Text(pieces) => pieces.iter().all(lacks_only_identifiers),
        _ => unknown.is_identifier(),
    }
}

fn matches(value: &Value, pattern: &Value) -> Result<Option<bool>> {
    if let Some(options) = options(value) {
        let mut answers = Vec::new();
        for option in options {
            answers.push(matches(option, pattern)?);
        }
        return Ok(unanimous(answers));
    }

    if value.is_null() {
        return Ok(Some(false));
    }
    if !value.is_unknown() && value.to_text().is_none() {
        return Err(Error::new(format!(
            "`matches` takes text, not {}",
            value.type_name()
        )));
    }

    let text = known_text(value);
    if text != HOLE && is_match(pattern.as_str().unwrap_or_default(), &text)? {
        return Ok(Some(true));
    }

    // An unknown piece could still complete a match, unless it is only an identifier.
    if lacks_only_identifiers(value) {
        Ok(Some(false))
    } else {
        Ok(None)
    }
}

/// Patterns are compiled once, and as ASCII, which compiles many times faster than Unicode.
fn is_match(pattern: &str, text: &str) -> Result<bool> {
    static COMPILED: Memo<String, Option<Regex>> = Memo::bounded(MAX_CACHED_PATTERNS);

    COMPILED.with(
        pattern,
        || RegexBuilder::new(pattern).unicode(false).build().ok(),
        |regex| match regex {
            Some(regex) => Ok(regex.is_match(text.as_bytes())),
            None => Err(Error::new("the check's pattern is no regular expression")),
        },
    )
}

/// Compares only the numbers that both have, so `8` is not below `8.1`.
fn version_below(version: &Value, limit: &Value) -> Option<bool> {
    if version.is_unknown() {
        return None;
    }

    for (number, limit) in version_numbers(version)
        .into_iter()
        .zip(version_numbers(limit))
    {
        if number != limit {
            return Some(number < limit);
        }
    }
    Some(false)
}

/// The first run of dotted numbers: 2 and 11 in `OpenSearch_2.11`.
fn version_numbers(version: &Value) -> Vec<u64> {
    let text = version.to_text().unwrap_or_default();
    let from_digit = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    let dotted = from_digit
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()
        .unwrap_or_default();

    dotted
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect()
}
