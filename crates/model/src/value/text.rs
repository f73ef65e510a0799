//! Text that may be partly unknown.

use super::{Shape, Value};

/// Stands for an unknown piece of text. It is never a wildcard.
pub const HOLE: &str = "\u{1}";

/// What is known of a text, with a [`HOLE`] for each unknown piece.
pub fn known_text(value: &Value) -> String {
    match value.as_unknown().map(|unknown| &unknown.shape) {
        Some(Shape::Text(pieces)) => pieces.iter().map(known_text).collect(),
        Some(_) => HOLE.to_owned(),
        None => value.to_text().unwrap_or_default().into(),
    }
}
