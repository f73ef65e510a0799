//! What a reference points at.

use hardpan_iac::{Shape, Value};

/// The name of the attribute that `value` reads from another resource, or null.
pub(super) fn referred_attribute(value: &Value) -> Value {
    let attribute = match value.as_unknown().map(|unknown| &unknown.shape) {
        Some(Shape::Reference { attribute, .. }) => Some(attribute.clone()),
        _ => None,
    };
    value.hand_down(&attribute.into())
}
