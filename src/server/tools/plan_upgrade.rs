//! The `plan_upgrade` tool.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use hardpan_catalog::upgrade as modules;
use hardpan_reference::providers::upgrade as providers;
use hardpan_reference::{number_or_text, text_or_number};
use hardpan_scan::{Input, Workspace};
use hardpan_schemas::providers::Library;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::server::input::scan_request;
use crate::server::paging::Pager;
use crate::server::tool::{Call, Tool};

/// Room for a reply's keys and its provider.
const FRAME_BYTES: usize = 400;

pub struct PlanUpgrade;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    path: Option<String>,
    files: Option<BTreeMap<String, String>>,
    #[serde(default, deserialize_with = "text_or_number")]
    module: Option<String>,
    #[serde(default, deserialize_with = "text_or_number")]
    provider: Option<String>,
    #[serde(default, deserialize_with = "text_or_number")]
    to: Option<String>,
    #[serde(default, deserialize_with = "number_or_text")]
    offset: Option<usize>,
}

/// One page of what `providers upgrade` and `modules upgrade` give. The lists are paged as one.
#[derive(Default, Serialize, JsonSchema)]
pub struct Reply {
    #[serde(flatten)]
    #[schemars(skip)]
    parts: serde_json::Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl Tool for PlanUpgrade {
    const NAME: &str = "plan_upgrade";
    const DESCRIPTION: &str =
        "What the code uses that version `to` of a provider or module removes or changes.";
    type Request = Request;
    type Reply = Reply;

    fn call(request: Request, call: &Call) -> Result<Reply> {
        let Request {
            module,
            provider,
            to,
            ..
        } = request;
        ensure!(
            module.is_none() || provider.is_none(),
            "give `module` or `provider`, not both"
        );
        let scan = scan_request(request.path, request.files, call)?;

        // With neither, a version is the provider's, and no version asks for the newest of everything.
        let wants_modules = module.is_some() || (provider.is_none() && to.is_none());
        let wants_provider = module.is_none();

        let mut calls = None;
        if wants_modules {
            let workspace = Workspace::open(&scan)?;
            let path = match &scan.input {
                Input::Paths(paths) => paths[0].clone(),
                Input::Files(_) => workspace.base.clone(),
            };
            let request = modules::Request {
                path,
                to: to.clone(),
                module,
            };
            calls = Some(match workspace.is_inline {
                true => modules::run_inline(&request, &workspace.tree)?,
                false => modules::run(&request)?,
            });
        }
        let mut plan = None;
        if wants_provider {
            let request = providers::Request { scan, provider, to };
            plan = Some(providers::run(&request, &Library::of_user())?);
        }

        let pager = Pager::new(
            request.offset.unwrap_or(0),
            call.reply_bytes() - FRAME_BYTES,
        );
        page(plan, calls, pager)
    }
}

fn page(
    plan: Option<providers::Reply>,
    calls: Option<modules::Reply>,
    mut pager: Pager,
) -> Result<Reply> {
    let mut reply = Reply::default();
    let mut add = |key: &str, value: Value| reply.parts.insert(key.to_owned(), value);

    // Both halves read the same files, so they have the same errors.
    let errors = match (&plan, &calls) {
        (Some(plan), _) => pager.take(&plan.errors)?,
        (None, Some(calls)) => pager.take(&calls.errors)?,
        (None, None) => Vec::new(),
    };
    add("errors", errors.into());

    if let Some(plan) = plan {
        add("provider", plan.provider.into());
        add("to", plan.to.to_string().into());
        add("total_changes", plan.changes.len().into());
        add("notes", pager.take(&plan.notes)?.into());
        add("changes", pager.take(&Vec::from_iter(plan.changes))?.into());
        add("roots", pager.take(&plan.roots)?.into());
    }
    if let Some(calls) = calls {
        add("calls", pager.take(&calls.calls)?.into());
        add("undetermined", pager.take(&calls.undetermined)?.into());
    }
    reply.next_offset = pager.next_offset();
    Ok(reply)
}
