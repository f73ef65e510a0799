//! Terraform's built-in functions.

use crate::Value;
use crate::eval::{Error, Evaluator, Result};
use crate::value::json;

/// Calls the function `name`, or gives `None` if there is none.
pub fn call(name: &str, args: &[Value], _evaluator: &mut Evaluator) -> Option<Result<Value>> {
    match (name, args) {
        ("jsonencode", [value]) => Some(Ok(json::encode(value))),
        ("jsondecode", [text]) => Some(json::decode(text).ok_or_else(|| Error::new("the text is not JSON"))),
        _ => None,
    }
}
