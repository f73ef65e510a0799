//! The `get_reference` tool.

use hardpan_reference::{Reply, Request};
use hardpan_schemas::providers::Library;

use crate::server::tool::{Call, Tool};

pub struct GetReference;

impl Tool for GetReference {
    const NAME: &str = "get_reference";
    const DESCRIPTION: &str = "Look up a resource type's arguments, attributes and secure example, an IAM action or a managed policy.";
    type Request = Request;
    type Reply = Reply;

    fn call(request: Request, call: &Call) -> anyhow::Result<Reply> {
        hardpan_reference::run(&request, &Library::of_user(), call.reply_bytes())
    }
}
