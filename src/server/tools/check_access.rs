//! The `check_access` tool.

use std::collections::BTreeMap;

use hardpan_scan::access::{self, Decision, Question};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::server::input::{environments_named, scan_request};
use crate::server::paging::Pager;
use crate::server::tool::{Call, Tool};

/// Room for a reply's keys.
const FRAME_BYTES: usize = 100;

pub struct CheckAccess;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Address, name or ARN; or `internet`
    identity: String,
    /// Such as s3:GetObject
    action: String,
    /// Address, name or ARN
    resource: String,
    /// A file or folder
    path: Option<String>,
    /// Or contents by file name
    files: Option<BTreeMap<String, String>>,
    env: Option<String>,
    /// Condition keys of the request
    context: Option<BTreeMap<String, Value>>,
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Reply {
    decision: Decision,
    errors: Vec<Value>,
    /// One for each deployment.
    answers: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl Tool for CheckAccess {
    const NAME: &str = "check_access";
    const DESCRIPTION: &str = "Whether a role, user or workload in the code may call an IAM action on a resource: \
        allow, deny or depends, with the deciding statements.";
    type Request = Request;
    type Reply = Reply;

    fn call(request: Request, call: &Call) -> anyhow::Result<Reply> {
        let question = Question {
            identity: &request.identity,
            action: &request.action,
            resource: &request.resource,
            context: &pairs_of(request.context.unwrap_or_default()),
        };
        let scan = hardpan_scan::Request {
            selected_environments: environments_named(request.env),
            ..scan_request(request.path, request.files, call)?
        };
        let verdict = access::can(&scan, &question)?;

        let mut pager = Pager::new(
            request.offset.unwrap_or(0),
            call.reply_bytes() - FRAME_BYTES,
        );
        Ok(Reply {
            decision: verdict.decision,
            errors: pager.take(&verdict.errors)?,
            answers: pager.take(&verdict.answers)?,
            next_offset: pager.next_offset(),
        })
    }

    fn can_forward(arguments: &Value, call: &Call) -> bool {
        crate::server::input::is_self_contained(arguments, call)
    }
}

/// A key's value may be a text, a number, a boolean or a list of them. Null leaves the key out of the request.
fn pairs_of(context: BTreeMap<String, Value>) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for (key, given) in context {
        let values = match given {
            Value::Array(values) if !values.is_empty() => values,
            other => vec![other],
        };

        for value in values {
            let text = match value {
                Value::String(text) => text,
                Value::Bool(_) | Value::Number(_) => value.to_string(),
                _ => String::new(),
            };
            pairs.push((key.clone(), text));
        }
    }
    pairs
}
