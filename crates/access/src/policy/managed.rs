//! AWS's managed policies, as documents.

use std::sync::Arc;

use hardpan_model::Value;
use hardpan_model::value::json;
use hardpan_schemas::managed_policies::{ManagedPolicy, unpack_actions};
use hardpan_schemas::policies::PolicyKind;
use hardpan_syntax::memo::Memo;

use super::document::{CURRENT_VERSION, Document};

/// Each is read once in a process.
pub fn document_of(policy: ManagedPolicy) -> Arc<Document> {
    static DOCUMENTS: Memo<&str, Arc<Document>> = Memo::bounded(usize::MAX);
    DOCUMENTS.get(&policy.name, || read(policy))
}

fn read(policy: ManagedPolicy) -> Arc<Document> {
    let packed = json::decode(&policy.statements.into()).unwrap_or_default();
    let body = Value::object([
        ("Version", CURRENT_VERSION.into()),
        (
            "Statement",
            Value::list(packed.items().map(|statement| unpacked(&statement))),
        ),
    ]);
    Document::new(None, PolicyKind::Identity, body)
}

fn unpacked(statement: &Value) -> Value {
    let mut elements = Vec::new();
    for (name, mut element) in statement.entries() {
        if name.ends_with("Action") {
            let actions = unpack_actions(element.as_str().unwrap_or_default());
            element = Value::list(actions.into_iter().map(Value::from));
        }
        elements.push((name, element));
    }
    Value::object(elements)
}

/// The document that allows everything.
pub fn administrator() -> Arc<Document> {
    document_of(
        ManagedPolicy::named("AdministratorAccess").expect("the table has AWS's first policy"),
    )
}
