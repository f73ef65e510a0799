//! One test of a statement's `Condition`.

use hardpan_model::Value;
use hardpan_model::value::json;
use smol_str::SmolStr;

use super::answer::Answer;
use super::term::Term;
use crate::Links;

/// A statement's whole `Condition` element.
pub struct Conditions {
    /// The tests that can be read.
    pub known: Vec<Condition>,
    /// Whether there are others.
    pub has_more: Answer,
}

impl Conditions {
    pub fn read(links: Option<&Links>, element: &Value) -> Self {
        let mut known = Vec::new();
        let mut has_more = Answer::if_unknown(element);
        for (operator, tests) in element.entries() {
            let Some(tests) = tests_in(&tests) else {
                has_more = has_more.or(Answer::Maybe(tests));
                continue;
            };
            for (key, values) in tests {
                known.push(Condition::new(&operator, key, Term::list(links, &values)));
            }
        }
        Self { known, has_more }
    }
}

/// The keys and values under one operator. `None` unless it is known how many there are, and what each is about.
fn tests_in(tests: &Value) -> Option<Vec<(SmolStr, Value)>> {
    if !tests.is_unknown() {
        return Some(tests.entries().collect());
    }

    // In `"${issuer}:sub"` the end of the key says enough.
    let partial = tests
        .as_partial()
        .filter(|partial| partial.is_map() && partial.rest.is_empty())?;
    let mut entries: Vec<_> = tests.hand_down(&partial.known).entries().collect();
    for entry in &partial.unnamed {
        entries.push((
            json::key_text(&entry.key)?.into(),
            tests.hand_down(&entry.value),
        ));
    }
    Some(entries)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    ForAnyValue,
    ForAllValues,
}

/// An operator without its quantifier, its `Not` and its `IfExists`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    EqualIgnoringCase,
    Like,
    Arn,
    Bool,
    Address,
    Number(Relation),
    Date(Relation),
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// `operator` is in lower case, without a quantifier or `IfExists`.
    fn named(operator: &str) -> Option<Self> {
        Some(match operator {
            "stringequals" | "stringnotequals" | "binaryequals" => Self::Equal,
            "stringequalsignorecase" | "stringnotequalsignorecase" => Self::EqualIgnoringCase,
            "stringlike" | "stringnotlike" => Self::Like,
            "arnequals" | "arnlike" | "arnnotequals" | "arnnotlike" => Self::Arn,
            "bool" => Self::Bool,
            "ipaddress" | "notipaddress" => Self::Address,
            "null" => Self::Null,
            _ => match operator.strip_prefix("numeric") {
                Some(relation) => Self::Number(Relation::named(relation)?),
                None => Self::Date(Relation::named(operator.strip_prefix("date")?)?),
            },
        })
    }
}

impl Relation {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "equals" | "notequals" => Self::Equal,
            "lessthan" => Self::Less,
            "lessthanequals" => Self::LessOrEqual,
            "greaterthan" => Self::Greater,
            "greaterthanequals" => Self::GreaterOrEqual,
            _ => return None,
        })
    }
}

/// One operator, on one key.
pub struct Condition {
    /// In lower case, like `key`.
    pub operator: String,
    pub key: String,
    pub written_key: SmolStr,
    pub values: Vec<Term>,
    pub quantifier: Option<Quantifier>,
    /// `None` for an operator that does not exist.
    pub comparison: Option<Comparison>,
    pub is_negated: bool,
    pub is_if_exists: bool,
}

impl Condition {
    fn new(operator: &str, key: SmolStr, values: Vec<Term>) -> Self {
        let operator = operator.to_ascii_lowercase();
        let (quantifier, name) = match operator.split_once(':') {
            Some(("foranyvalue", name)) => (Some(Quantifier::ForAnyValue), name),
            Some(("forallvalues", name)) => (Some(Quantifier::ForAllValues), name),
            _ => (None, operator.as_str()),
        };

        Self {
            key: key.to_ascii_lowercase(),
            written_key: key,
            values,
            quantifier,
            comparison: Comparison::named(name.trim_end_matches("ifexists")),
            is_negated: name.contains("not"),
            is_if_exists: name.ends_with("ifexists"),
            operator,
        }
    }

    /// Whether a request that lacks the key passes the test. This is not for `Null`, which asks just that.
    pub fn passes_without_key(&self) -> bool {
        match self.quantifier {
            _ if self.is_if_exists => true,
            Some(quantifier) => quantifier == Quantifier::ForAllValues,
            None => self.is_negated,
        }
    }

    /// Whether it compares strings in a way that takes `*` and `?` as plain characters.
    pub fn is_exact(&self) -> bool {
        matches!(
            self.comparison,
            Some(Comparison::Equal | Comparison::EqualIgnoringCase)
        )
    }
}
