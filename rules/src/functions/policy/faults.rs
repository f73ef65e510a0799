//! What the analysis of a resource's policies found, by the names that rules ask for.

use std::collections::BTreeMap;

use hardpan_iac::{Origin, Value};

use super::statement::Statement;
use super::term::Answer;

#[derive(Default)]
pub struct Faults(BTreeMap<&'static str, Value>);

impl Faults {
    /// Notes a fault of a statement, and says whether it is certain.
    pub fn note(&mut self, name: &'static str, statement: &Statement, answer: Answer, detail: &str) -> bool {
        let holds = answer.is_yes();
        self.note_at(name, statement.origin, answer.and(statement.listed.clone()), detail);
        holds
    }

    /// Of several with one name, the first certain one is kept.
    pub fn note_at(&mut self, name: &'static str, origin: Origin, answer: Answer, detail: &str) {
        let earlier = self.0.get(name);
        let found = match answer {
            Answer::Yes if earlier.is_none_or(Value::is_unknown) => Value::from(detail),
            Answer::Maybe(unknown) if earlier.is_none() => Value::derived_unknown("policy", &[unknown]),
            _ => return,
        };
        self.0.insert(name, found.with_origin(origin));
    }

    pub fn into_value(self) -> Value {
        Value::object(self.0)
    }
}
