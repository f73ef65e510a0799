//! Text in which each piece that is not known is one character, a *symbol*.
//!
//! `"${var.env}-logs"` is a symbol and then `-logs`, and every use of `var.env` has the same symbol. So a policy's
//! pattern can be held against a resource's ARN before either is known in full. Symbols come from planes of Unicode
//! that have no characters.

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hardpan_model::{Cause, Value};
use rustc_hash::FxHashMap;

/// Some name that no policy spells out. A request about it shows what a policy does to all that it does not name.
pub const UNNAMED: &str = "\u{40000}";
/// The account, the Region and the organization that the code is deployed to.
pub const ACCOUNT: &str = "\u{40001}";
pub const REGION: &str = "\u{40002}";
pub const ORGANIZATION: &str = "\u{40003}";
/// A `*` and a `?` that are no wildcards.
pub const PLAIN_STAR: &str = "\u{40004}";
pub const PLAIN_QUESTION_MARK: &str = "\u{40005}";
/// The name of whoever holds a policy, as `${aws:username}` gives it.
pub const HOLDER_NAME: &str = "\u{40006}";

const FIRST_SYMBOL: u32 = 0x40000;
/// What deployment makes up, such as an ID. No text in the code can equal it.
const FIRST_GENERATED: u32 = 0x40100;
/// What comes from outside, such as a variable. It may equal any text.
const FIRST_UNKNOWN: u32 = 0x90000;
const MAX_SYMBOLS: usize = 0x4F000;

/// In UTF-8, a symbol starts with this byte or a higher one.
const MIN_FIRST_BYTE: u8 = 0xF1;

/// The unknown values of one deployment that have a symbol.
#[derive(Default)]
pub struct Symbols(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// By a value's fingerprint, its position in `values`.
    positions: FxHashMap<u64, usize>,
    values: Vec<Value>,
}

impl Symbols {
    pub fn generated(&self, value: &Value) -> char {
        self.symbol(FIRST_GENERATED, value)
    }

    pub fn unknown(&self, value: &Value) -> char {
        self.symbol(FIRST_UNKNOWN, value)
    }

    /// The value behind a symbol that [`Self::unknown`] gave.
    pub fn value_of(&self, symbol: char) -> Value {
        let position = u32::from(symbol).saturating_sub(FIRST_UNKNOWN) as usize;
        match self.table().values.get(position) {
            Some(value) => value.clone(),
            None => Value::opaque(Cause::Deployment("a name".into())),
        }
    }

    fn symbol(&self, first: u32, value: &Value) -> char {
        let mut table = self.table();

        // A deployment has far fewer instances than there are symbols. Past that, the last one serves all.
        let next = table.values.len().min(MAX_SYMBOLS);
        let position = *table.positions.entry(value.fingerprint()).or_insert(next);
        if position == table.values.len() {
            table.values.push(value.clone());
        }
        char::from_u32(first + position as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn has_symbols(text: &str) -> bool {
    text.bytes().any(|byte| byte >= MIN_FIRST_BYTE)
}

pub fn is_symbol(character: char) -> bool {
    u32::from(character) >= FIRST_SYMBOL
}

/// Whether it stands for a value from outside, which may be any text.
pub fn is_unknown(character: char) -> bool {
    u32::from(character) >= FIRST_UNKNOWN
}

/// Whether it stands for something that no value from outside can spell: a made-up name, or [`UNNAMED`].
pub fn is_beyond_naming(character: char) -> bool {
    let code = u32::from(character);
    code == FIRST_SYMBOL || (FIRST_GENERATED..FIRST_UNKNOWN).contains(&code)
}

/// The user's text, with nothing in it that would be taken for a symbol.
pub fn without_symbols(text: &str) -> Cow<'_, str> {
    if !has_symbols(text) {
        return text.into();
    }
    text.replace(is_symbol, "\u{fffd}").into()
}

/// A pattern that fits only this text.
pub fn without_wildcards(text: &str) -> Cow<'_, str> {
    if !text.contains(['*', '?']) {
        return text.into();
    }
    let text = text.replace('*', PLAIN_STAR);
    text.replace('?', PLAIN_QUESTION_MARK).into()
}

/// A text that fits the pattern, and as few other patterns as can be.
pub fn example_of(pattern: &str) -> String {
    pattern.replace(['*', '?'], UNNAMED)
}

/// The text for a message.
pub fn shown(text: &str) -> String {
    text.replace(PLAIN_STAR, "*")
        .replace(PLAIN_QUESTION_MARK, "?")
        .replace(UNNAMED, "*")
        .replace(ACCOUNT, "ACCOUNT")
        .replace(REGION, "REGION")
        .replace(ORGANIZATION, "ORGANIZATION")
        .replace(is_symbol, "…")
}
