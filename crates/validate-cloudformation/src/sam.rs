//! What SAM's transform adds to a template.

use hardpan_syntax::node::Node;

use crate::calls::literal;
use crate::names::Names;

pub(crate) const PREFIX: &str = "AWS::Serverless::";

/// How the logical IDs of resources start that SAM makes for the template as a whole.
const SHARED_RESOURCES: [&str; 8] = [
    "ServerlessRestApi",
    "ServerlessHttpApi",
    "ServerlessDeploymentApplication",
    "CodeDeployServiceRole",
    "ApiGatewayDomainName",
    "ApiGatewayV2DomainName",
    "RecordSetGroup",
    "ServerlessCodeDeploy",
];
/// What follows a function's logical ID in those of its resources, apart from the names of its events.
const FUNCTION_PARTS: [&str; 8] = [
    "Role",
    "Url",
    "URL",
    "Version",
    "Alias",
    "DeploymentGroup",
    "EventInvokeConfig",
    "AuthorizerPermission",
];
/// The properties that go into a function or its role. The others, such as `Events`, become resources that follow it.
pub(crate) const OWN_PROPERTIES: [&str; 5] =
    ["Environment", "Role", "Policies", "Layers", "VpcConfig"];

/// Whether SAM may pass over a fault at this path. It checks a resource's own properties and those of its events.
pub(crate) fn may_overlook(kind: &str, path: &str) -> bool {
    let checked_levels = if path.starts_with("Events.") { 4 } else { 1 };
    kind.starts_with(PREFIX) && path.split('.').count() > checked_levels
}

/// Whether SAM may make a resource with this logical ID.
pub(crate) fn may_generate(name: &str, names: &Names) -> bool {
    if !names.dialect.has_sam || name.len() > 255 {
        return false;
    }
    if SHARED_RESOURCES.iter().any(|start| name.starts_with(start)) {
        return true;
    }

    name.char_indices().any(|(split, _)| {
        let (owner, rest) = name.split_at(split);
        names
            .resources
            .get(owner)
            .is_some_and(|definition| makes(definition, rest))
    })
}

/// Whether a resource may lead to one whose logical ID is its own followed by `rest`.
fn makes(definition: &Node, rest: &str) -> bool {
    if definition.get("Connectors").is_some() {
        return true;
    }
    let kind = definition.get("Type").and_then(literal);
    match kind.and_then(|kind| kind.strip_prefix(PREFIX)) {
        None | Some("SimpleTable" | "Application") => false,
        Some("Function" | "StateMachine") => {
            let events = definition
                .get("Properties")
                .and_then(|properties| properties.get("Events"));
            let events = events.map_or(&[][..], Node::entries).iter();
            let mut parts = events.map(|event| event.key.as_str()).chain(FUNCTION_PARTS);
            rest.starts_with('.')
                || parts.any(|part| rest.starts_with(part) || part.starts_with("Fn::"))
        }
        // A stage's name or a hash may follow.
        Some(_) => rest.len() > 3,
    }
}

/// Whether `Resource.attribute` is SAM's way to name a resource that it makes, as `Function.Alias` is.
pub(crate) fn names_a_part(kind: &str, attribute: &str) -> bool {
    const PARTS: [&str; 10] = [
        "Alias",
        "Version",
        "DestinationTopic",
        "DestinationQueue",
        "Stage",
        "Deployment",
        "DomainName",
        "UsagePlan",
        "UsagePlanKey",
        "ApiKey",
    ];
    kind.starts_with(PREFIX) && PARTS.iter().any(|part| attribute.starts_with(part))
}
