//! Questions about text that may be partly unknown.

use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock};

use hardpan_iac::eval::{Error, Result};
use hardpan_iac::{Shape, Value};
use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::answer;

/// Stands for an unknown piece of text.
const HOLE: &str = "\u{1}";

pub(super) fn call(name: &str, args: &[Value]) -> Option<Result<Value>> {
    Some(match (name, args) {
        ("matches", [value, pattern]) => matches(value, pattern).map(|known| answer(known, value)),
        ("version_below", [value, limit]) => Ok(answer(version_below(value, limit), value)),
        _ => return None,
    })
}

/// What is known of a text, and whether its unknown pieces are all mere identifiers.
pub(super) fn known_text(value: &Value) -> (String, bool) {
    let Some(unknown) = value.as_unknown() else { return (value.to_text().unwrap_or_default().into(), true) };
    match &unknown.shape {
        Shape::Text(parts) => parts
            .iter()
            .map(known_text)
            .fold((String::new(), true), |(text, all), (more, tame)| (text + &more, all && tame)),
        _ => (HOLE.to_owned(), unknown.is_identifier()),
    }
}

fn matches(value: &Value, pattern: &Value) -> Result<Option<bool>> {
    if let Some(Shape::Either(options)) = value.as_unknown().map(|unknown| &unknown.shape) {
        let answers = options.iter().map(|option| matches(option, pattern)).collect::<Result<Vec<_>>>()?;
        return Ok(answers[0].filter(|_| answers.iter().all(|answer| *answer == answers[0])));
    }
    if value.is_null() {
        return Ok(Some(false));
    }
    if !value.is_unknown() && value.to_text().is_none() {
        return Err(Error::new(format!("`matches` takes text, not {}", value.type_name())));
    }
    let (text, is_tame) = known_text(value);
    let found = text != HOLE && is_match(pattern.as_str().unwrap_or_default(), &text)?;
    Ok((found || is_tame).then_some(found))
}

/// Patterns are compiled once, and as ASCII, which compiles many times faster than Unicode.
fn is_match(pattern: &str, text: &str) -> Result<bool> {
    type Compiled = Arc<OnceLock<Option<Regex>>>;
    const MOST_KEPT: usize = 4096;
    static COMPILED: LazyLock<RwLock<FxHashMap<String, Compiled>>> = LazyLock::new(RwLock::default);
    let known = COMPILED.read().unwrap_or_else(PoisonError::into_inner).get(pattern).cloned();
    let slot = known.unwrap_or_else(|| {
        let mut all = COMPILED.write().unwrap_or_else(PoisonError::into_inner);
        if all.len() >= MOST_KEPT {
            all.clear();
        }
        Arc::clone(all.entry(pattern.to_owned()).or_default())
    });
    let regex = slot.get_or_init(|| RegexBuilder::new(pattern).unicode(false).build().ok());
    Ok(regex
        .as_ref()
        .ok_or_else(|| Error::new("the check's pattern is no regular expression"))?
        .is_match(text.as_bytes()))
}

fn version_below(value: &Value, limit: &Value) -> Option<bool> {
    fn numbers(text: &str) -> Vec<u64> {
        let from_digit = text.trim_start_matches(|c: char| !c.is_ascii_digit());
        let dotted = from_digit.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
        dotted.split('.').map_while(|number| number.parse().ok()).collect()
    }
    if value.is_unknown() {
        return None;
    }
    let [own, limit] = [value, limit].map(|version| numbers(&version.to_text().unwrap_or_default()));
    Some(own.iter().zip(&limit).find(|(a, b)| a != b).is_some_and(|(a, b)| a < b))
}
