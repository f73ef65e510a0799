//! The IAM role that SAM makes for a function or a state machine that names none.

use hardpan_model::value::json;
use hardpan_model::{Origin, Value};
use hardpan_schemas::managed_policies::ManagedPolicy;

use super::resource::SamResource;
use crate::cloudformation::Draft;
use crate::cloudformation::functions::concatenate;
use crate::cloudformation::values::{convert, field, object, or, trust_policy};

/// The role that the resource names, or else the one that SAM makes for it.
pub(super) fn role_arn(sam: &SamResource) -> Value {
    or(sam.get("Role"), sam.reference("Role", "Arn"))
}

/// The role that SAM makes, if the user wrote any of it.
///
/// `service` is the principal that assumes it.
pub(super) fn generated_role(sam: &SamResource, service: &str) -> Option<Draft> {
    if sam.get("Role").presence() == Some(true) {
        return None;
    }
    let policies = sam.get("Policies");
    let own_trust = sam.get("AssumeRolePolicyDocument");
    if policies.is_null() && own_trust.is_null() {
        return None;
    }

    // SAM's one list holds both inline and managed policies.
    let inline = convert_each(&policies, &|policy| inline_policy(sam, policy));
    let managed = convert_each(&policies, &managed_policy_arn);

    let role = sam
        .generate("AWS::IAM::Role", "Role")
        .copy(&["PermissionsBoundary"])
        .set(
            "AssumeRolePolicyDocument",
            or(own_trust, trust_policy(service)),
        )
        .set("Policies", inline)
        .set("ManagedPolicyArns", managed)
        .rename("RolePath", "Path")
        .set("Tags", sam.tag_list());
    Some(role.finish())
}

/// A list of what `change` makes of each policy, leaving out nulls. `policies` may be a list or a single one.
fn convert_each(policies: &Value, change: &dyn Fn(&Value) -> Value) -> Value {
    convert(policies, &|policies| {
        let mut changed: Vec<_> = match policies.as_slice() {
            Some(_) => policies
                .items()
                .map(|policy| convert(&policy, change))
                .collect(),
            None => vec![convert(policies, change)],
        };

        changed.retain(|policy| !policy.is_null());
        if changed.is_empty() {
            Value::null()
        } else {
            Value::list(changed)
        }
    })
}

/// Null unless the policy is a document or a policy template.
fn inline_policy(sam: &SamResource, policy: &Value) -> Value {
    let document = match policy.get("Statement") {
        Some(_) => policy.clone(),
        None if let Some(document) = expanded_template(policy) => document,
        None => return Value::null(),
    };

    let name = format!("{}RolePolicy", sam.logical_id);
    object([("PolicyDocument", document), ("PolicyName", name.into())])
}

/// Null for a document or a policy template. A bare name is one of AWS's own policies.
fn managed_policy_arn(policy: &Value) -> Value {
    match policy.as_str() {
        Some(name) if !name.starts_with("arn:") => {
            let path = ManagedPolicy::named(name).map_or("/", |policy| policy.path);
            format!("arn:aws:iam::aws:policy{path}{name}").into()
        }
        _ if policy.as_object().is_some() => Value::null(),
        _ => policy.clone(),
    }
}

/// What a policy template such as `S3ReadPolicy: {BucketName: …}` stands for.
fn expanded_template(policy: &Value) -> Option<Value> {
    let (name, arguments) = policy.entries().next()?;
    let statements = json::decode(&hardpan_schemas::sam::policy_template(&name)?.into())?;

    // All of it is reported at the template's name.
    let origin = Origin {
        site: arguments.origin.site,
        ..Origin::default()
    };
    let statements = with_arguments(&statements, &arguments).with_origin(origin);
    Some(object([("Statement", statements)]))
}

/// A part of a policy template, with each `${Name}` filled in.
fn with_arguments(part: &Value, arguments: &Value) -> Value {
    if part.as_slice().is_some() {
        return Value::list(part.items().map(|item| with_arguments(&item, arguments)));
    }
    if part.as_object().is_some() {
        let entries = part.entries();
        return Value::object(entries.map(|(key, value)| (key, with_arguments(&value, arguments))));
    }
    let Some(mut rest) = part.as_str() else {
        return part.clone();
    };

    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once("${")
        && let Some((name, after)) = after.split_once('}')
    {
        pieces.push(before.into());
        pieces.push(match name.strip_prefix("AWS::") {
            Some(pseudo_parameter) => Value::reference(&"AWS".into(), pseudo_parameter),
            None => field(arguments, name),
        });
        rest = after;
    }
    pieces.push(rest.into());
    concatenate(pieces)
}
