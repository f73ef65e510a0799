//! One string of a policy, such as an action or an ARN, which may be partly unknown.

use hardpan_model::{Cause, Shape, Unknown, Value};

use hardpan_syntax::wildcard;
use smol_str::SmolStr;

use super::answer::Answer;
use super::written::alternatives;
use crate::{Links, arns};
use hardpan_model::value::text::{HOLE, known_text};

#[derive(Clone, Debug)]
pub struct Term {
    pub value: Value,
    /// In lower case, with a [`HOLE`] for each unknown piece.
    pub text: String,
    /// As the evaluator compares it: in its own case, with references worked out and a symbol for each unknown.
    pub pattern: SmolStr,
    /// Whether it is in the list at all: an unknown condition may decide that.
    pub present: Answer,
}

impl Term {
    /// The terms of an element that is one string or a list of them.
    /// `links` may be left out for an element that has no references.
    pub fn list(links: Option<&Links>, element: &Value) -> Vec<Self> {
        let mut terms = Vec::new();
        for alternative in alternatives(element) {
            let mut text = known_text(&alternative.value);
            text.make_ascii_lowercase();
            let pattern = match links {
                Some(links) => arns::text_of(links, &alternative.value),
                None => alternative.value.to_text().unwrap_or_default(),
            };

            terms.push(Self {
                text,
                pattern,
                value: alternative.value,
                present: alternative.present,
            });
        }
        terms
    }

    /// Whether it is certain to fit an action, or every action that a pattern stands for.
    pub fn names_action(&self, action: &str) -> bool {
        wildcard::matches_iam(&self.text, action) || self.text == "*:*"
    }

    /// Whether the text passes `test`, going by what is known of it.
    pub fn is(&self, test: impl FnOnce(&str) -> bool) -> Answer {
        Answer::from(test(&self.text)).and(self.present.clone())
    }

    /// The same, except that a term which could be any string might pass.
    pub fn could_be(&self, test: impl FnOnce(&str) -> bool) -> Answer {
        if self.could_be_anything() {
            Answer::Maybe(self.value.clone())
        } else {
            self.is(test)
        }
    }

    /// Whether it could be any string at all, which a resource's ARN or ID cannot.
    pub fn could_be_anything(&self) -> bool {
        let Some(unknown) = self.value.as_unknown() else {
            return false;
        };
        let is_one_symbol = self.pattern.chars().nth(1).is_none();
        is_one_symbol && !matches!(unknown.shape, Shape::Text(_)) && !names_one_thing(unknown)
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(HOLE)
    }

    /// Whether it is wholly known, and certain to be in its list.
    pub fn is_certain(&self) -> bool {
        self.is_known() && self.present.is_yes()
    }

    /// As written, for a message.
    pub fn shown(&self) -> String {
        known_text(&self.value).replace(HOLE, "…")
    }
}

/// Whether an unknown is the name of something particular, and so no wildcard.
fn names_one_thing(unknown: &Unknown) -> bool {
    if unknown.is_identifier() {
        return true;
    }
    let Cause::Deployment(source) = &unknown.cause else {
        return false;
    };

    // A data source, a function or a stored value can give any text, unless it is asked for an ARN or an ID.
    let is_free_text =
        source.contains("data.") || source.ends_with("()") || source.ends_with("value");
    !is_free_text
        || ["arn", "arns", "id", "ids"]
            .iter()
            .any(|ending| source.ends_with(ending))
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?'])
}

#[cfg(test)]
mod tests {
    use hardpan_syntax::wildcard;

    #[test]
    fn patterns_match_names_and_cover_narrower_patterns() {
        assert!(wildcard::matches_iam("s3:get*", "s3:GetObject"));
        assert!(wildcard::matches_iam("s3:*obj?ct", "s3:GetObject"));
        assert!(wildcard::matches_iam("s3:*", "s3:get*"));
        assert!(!wildcard::matches_iam("s3:get*", "s3:*"));
        assert!(!wildcard::matches_iam("s3:?", "s3:*"));
        assert!(!wildcard::matches_iam("s3:*object", "s3:GetObjectAcl"));
    }
}
