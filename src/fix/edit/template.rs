//! Finds where a CloudFormation resource's attributes are written, which for SAM is not where rules read them.

use hardpan_iac::cloudformation::node::Node;
use hardpan_iac::{Resource, Value};

use super::Edited;
use super::document::Writer;
use super::patch::{Change, Patch};

/// What stands beside `Properties`.
const FIELDS: [&str; 4] = ["DeletionPolicy", "UpdateReplacePolicy", "UpdatePolicy", "Metadata"];

/// A lowered type, the start of a path in it, and what SAM has in its place. Other paths keep their names.
const SAM_PATHS: [(&str, &str, &str); 7] = [
    ("AWS::Lambda::Function", "TracingConfig.Mode", "Tracing"),
    ("AWS::Lambda::Url", "", "FunctionUrlConfig."),
    ("AWS::StepFunctions::StateMachine", "LoggingConfiguration", "Logging"),
    ("AWS::StepFunctions::StateMachine", "TracingConfiguration", "Tracing"),
    ("AWS::ApiGateway::DomainName", "", "Domain."),
    ("AWS::AppSync::GraphQLApi", "LogConfig", "Logging"),
    ("AWS::AppSync::ApiCache", "", "Cache."),
];

impl Writer<'_, '_> {
    pub fn definition(&mut self, resource: &Resource, definition: &Node, patch: &Patch) -> Edited {
        let attributes = &resource.attributes;
        if !resource.is_managed() {
            return self.map(definition, patch, std::slice::from_ref(attributes));
        }
        let is_property = |name: &str| definition.get("Properties").is_some_and(|all| all.get(name).is_some());
        let (mut fields, properties): (Vec<_>, Vec<_>) =
            patch.0.iter().cloned().partition(|(name, _)| FIELDS.contains(&name.as_str()) && !is_property(name));
        let mut properties = Patch(properties);
        if definition.get("Type").and_then(Node::as_str).is_some_and(|written| written != resource.kind) {
            self.editor.edit.is_lowered = true;
            let mut renamed = Patch::default();
            rename(&resource.kind, "", properties, &mut renamed);
            properties = renamed;
        }
        if !properties.0.is_empty() {
            fields.push(("Properties".into(), Change::Within(properties)));
        }
        let written = Value::object(attributes.entries().chain([("Properties".into(), attributes.clone())]));
        self.map(definition, &Patch(fields), &[written])
    }
}

fn rename(kind: &str, prefix: &str, patch: Patch, into: &mut Patch) {
    for (name, change) in patch.0 {
        let path = format!("{prefix}{name}");
        let mut known = SAM_PATHS.iter().filter(|(lowered, ..)| *lowered == kind);
        match (change, known.find_map(|(_, plain, sam)| Some(format!("{sam}{}", path.strip_prefix(plain)?)))) {
            (Change::Within(inner), _) => rename(kind, &format!("{path}."), inner, into),
            (change, renamed) => into.insert(&renamed.unwrap_or(path), change),
        }
    }
}
