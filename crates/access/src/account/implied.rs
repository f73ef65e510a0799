//! What grants access without being a policy, written as the statement that would do the same.

use hardpan_model::{Resource, Value};

use super::buckets;
use crate::Links;
use crate::arns::setting;
use crate::links::values_at;

pub const GRANT_TYPE: &str = "aws_kms_grant";

/// `part` is one of `parts`, which are a resource and all whose settings count as its own.
pub fn statement(links: &Links, parts: &[&Resource], part: &Resource) -> Option<Value> {
    match part.kind.as_str() {
        "aws_lambda_permission" | "AWS::Lambda::Permission" => of_permission(part),
        GRANT_TYPE => of_grant(part),
        "aws_s3_bucket" | "aws_s3_bucket_acl" | "AWS::S3::Bucket" => {
            of_canned_acl(part).filter(|_| !buckets::ignores_public_acls(links, parts))
        }
        _ => None,
    }
}

/// The statement that a Lambda permission adds to its function's policy.
fn of_permission(permission: &Resource) -> Option<Value> {
    let argument = |names: [&str; 2]| names.iter().find_map(|name| setting(permission, name));

    let principal = argument(["principal", "Principal"])?;
    let is_service = hardpan_model::value::text::known_text(&principal).contains('.');
    let principal_type = if is_service { "Service" } else { "AWS" };

    let keys = [
        ("aws:SourceArn", ["source_arn", "SourceArn"]),
        ("aws:SourceAccount", ["source_account", "SourceAccount"]),
        ("aws:PrincipalOrgID", ["principal_org_id", "PrincipalOrgID"]),
        (
            "lambda:EventSourceToken",
            ["event_source_token", "EventSourceToken"],
        ),
    ];
    let tests = keys
        .into_iter()
        .filter_map(|(key, names)| Some((key, argument(names)?)));

    // A permission for the function's URL lets nobody call the function in any other way.
    let is_for_url = argument(["invoked_via_function_url", "InvokedViaFunctionUrl"])
        .is_some_and(|value| value.to_bool() == Some(true));
    let action = if is_for_url {
        "lambda:InvokeFunctionUrl".into()
    } else {
        argument(["action", "Action"])?
    };

    Some(Value::object([
        ("Effect", "Allow".into()),
        ("Action", action),
        ("Principal", Value::object([(principal_type, principal)])),
        (
            "Condition",
            Value::object([("StringLike", Value::object(tests))]),
        ),
    ]))
}

fn of_grant(grant: &Resource) -> Option<Value> {
    let mut actions = Vec::new();
    for operation in setting(grant, "operations")?.items() {
        actions.push(Value::from(format!("kms:{}", operation.as_str()?)));
    }

    let mut tests = Vec::new();
    for path in [
        "constraints.encryption_context_equals",
        "constraints.encryption_context_subset",
    ] {
        for (key, value) in values_at(&grant.attributes, path)
            .iter()
            .flat_map(Value::entries)
        {
            tests.push((format!("kms:EncryptionContext:{key}"), value));
        }
    }

    let grantee = setting(grant, "grantee_principal")?;
    Some(Value::object([
        ("Effect", "Allow".into()),
        ("Action", Value::list(actions)),
        ("Principal", Value::object([("AWS", grantee)])),
        (
            "Condition",
            Value::object([("StringEquals", Value::object(tests))]),
        ),
    ]))
}

/// A bucket's ACL says who may list it and add objects. Reading an object is up to that object's own ACL.
fn of_canned_acl(holder: &Resource) -> Option<Value> {
    let acl = setting(holder, "acl").or_else(|| setting(holder, "AccessControl"))?;
    let actions: &[&str] = match acl.as_str()? {
        "public-read" | "PublicRead" => &["s3:ListBucket"],
        "public-read-write" | "PublicReadWrite" => &["s3:ListBucket", "s3:PutObject"],
        _ => return None,
    };

    let statement = Value::object([
        ("Effect", "Allow".into()),
        (
            "Action",
            Value::list(actions.iter().map(|&action| Value::from(action))),
        ),
        ("Principal", "*".into()),
    ]);
    Some(statement.with_origin(acl.origin))
}
