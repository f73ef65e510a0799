//! Reads IAM-language policies, however they are written and however much of them is unknown.

mod answer;
pub(crate) mod arn;
pub mod attached;
pub(crate) mod condition;
mod document;
pub(crate) mod managed;
pub(crate) mod statement;
pub(crate) mod term;
pub(crate) mod tokens;
pub(crate) mod written;

use std::sync::Arc;

use hardpan_model::{Origin, Resource, Value};

pub use self::answer::Answer;
pub use self::condition::Condition;
pub use self::document::{CURRENT_VERSION, Document};
pub use self::statement::{Principal, Statement};
pub use self::term::Term;
use crate::Links;
use crate::evaluate::{Cited, Layer};

/// A document that applies to an identity or a resource.
#[derive(Clone)]
pub struct Policy<'a> {
    pub document: Arc<Document>,
    /// The resource that holds it, or that attaches it if it is not in the code.
    pub holder: &'a Resource,
    /// Where it is attached, if it is not in the code.
    pub attached_at: Origin,
    /// Its name, if it is one of AWS's managed policies.
    pub managed_name: Option<&'static str>,
    /// Whether it is attached at all.
    pub present: Answer,
}

impl<'a> Policy<'a> {
    pub fn new(holder: &'a Resource, document: &Arc<Document>) -> Self {
        Self {
            document: Arc::clone(document),
            holder,
            attached_at: holder.attributes.origin,
            managed_name: None,
            present: Answer::Yes,
        }
    }

    /// Its statements, with one that stands for those that cannot be read.
    pub fn cited(&self, layer: Layer) -> impl Iterator<Item = Cited<'_>> {
        let statements = self.document.statements.iter().chain(&self.document.unread);
        statements.map(move |statement| Cited {
            statement,
            layer,
            policy: Some(self),
        })
    }

    /// The place to edit for one of its statements.
    pub fn origin_of(&self, statement: &Statement) -> Origin {
        statement.origin.within(self.attached_at)
    }
}

/// Every statement of a resource's policies, as checks see them.
pub fn statements(links: &Links, resource: &Resource) -> Value {
    let documents = links.documents(resource).iter();
    Value::list(documents.flat_map(|document| document.statement_values()))
}
