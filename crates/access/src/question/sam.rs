//! The role that SAM makes for a function, with what SAM adds to it unasked.

use hardpan_model::{Cause, Resource, Value};
use hardpan_schemas::managed_policies::ManagedPolicy;
use hardpan_schemas::policies::PolicyKind;

use super::parties::Asker;
use crate::account::Account;
use crate::evaluate::Caller;
use crate::links::values_at;
use crate::policy::arn::Arn;
use crate::policy::{Document, Policy, managed};
use crate::{Links, arns};

/// The properties for which SAM writes a statement that is not worked out here.
const UNEXPANDED: [&str; 2] = ["Connectors", "DeadLetterConfig"];

/// `name` is the logical ID of a function that names no role, or that of the role made for it.
pub fn role_named<'a>(account: &Account<'a>, name: &str) -> Option<Asker<'a>> {
    let links = account.links;
    let mut functions = links.resources_of_kind("AWS::Lambda::Function");
    let function = functions.find(|function| {
        name.strip_prefix(function.address.as_str())
            .is_some_and(|rest| matches!(rest, "" | "Role"))
    })?;

    let address = format!("{}Role", function.address);
    let reference = Value::reference(&address.as_str().into(), "Arn");
    if function.attributes.get("Role")?.fingerprint() != reference.fingerprint() {
        return None;
    }

    // The reader makes the role only if the user wrote some of it. A role under its own name is not SAM's.
    let mut asker = match account
        .identities
        .iter()
        .find(|role| role.resource.address == address)
    {
        Some(role) if role.resource.name == address => return None,
        Some(role) => Asker::of(role),
        None => Asker::new(&address, Caller::holder()),
    };

    for policy in added_policies(links, function)
        .into_iter()
        .filter_map(ManagedPolicy::named)
    {
        asker.policies.push(Policy {
            managed_name: Some(policy.name),
            ..Policy::new(function, &managed::document_of(policy))
        });
    }
    if has_unexpanded_grants(links, function) {
        let unknown = Value::opaque(Cause::Deployment(
            "what SAM grants for connectors and destinations".into(),
        ));
        asker.policies.push(Policy::new(
            function,
            &Document::new(None, PolicyKind::Identity, unknown),
        ));
    }
    Some(asker)
}

/// The names of the AWS managed policies that SAM attaches for the function's settings and events.
fn added_policies(links: &Links, function: &Resource) -> Vec<&'static str> {
    let mut names = vec!["AWSLambdaBasicExecutionRole"];
    for (property, name) in [
        ("VpcConfig", "AWSLambdaVPCAccessExecutionRole"),
        ("TracingConfig", "AWSXrayWriteOnlyAccess"),
    ] {
        names.extend(function.attributes.get(property).map(|_| name));
    }

    for mapping in
        links.resources_naming(function, "AWS::Lambda::EventSourceMapping", "FunctionName")
    {
        let source = arns::text_of(
            links,
            &mapping.attributes.get("EventSourceArn").unwrap_or_default(),
        );
        names.push(match Arn::parse(&source).map(|arn| arn.service) {
            _ if mapping.name != function.name => continue,
            Some("kinesis") => "AWSLambdaKinesisExecutionRole",
            _ if mapping.attributes.get("StartingPosition").is_some() => {
                "AWSLambdaDynamoDBExecutionRole"
            }
            _ => "AWSLambdaSQSQueueExecutionRole",
        });
    }
    names
}

fn has_unexpanded_grants(links: &Links, function: &Resource) -> bool {
    let connectors = links.resources_of_kind("AWS::Serverless::Connector");
    let mut sources =
        connectors.flat_map(|connector| values_at(&connector.attributes, "Source.Id"));

    UNEXPANDED
        .iter()
        .any(|property| function.attributes.get(property).is_some())
        || sources.any(|source| source.as_str() == Some(&function.address))
        || !links
            .resources_naming(function, "AWS::Lambda::EventInvokeConfig", "FunctionName")
            .is_empty()
}
