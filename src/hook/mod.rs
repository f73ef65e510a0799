//! Answers the hooks of Claude Code and Codex: guards shell commands, and reports the findings that an edit adds.

mod blocks;
mod commands;
mod edits;
mod findings;
mod patch;
mod shell;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::guard::{Audit, Guard, Verdict};

/// The most that a client passes on to its model.
const MOST_CHARACTERS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    Codex,
}

pub struct Hook {
    pub policy: Option<PathBuf>,
    pub audit: Audit,
    /// By default it is told from the input.
    pub client: Option<Client>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    tool_name: String,
    tool_input: Json,
    tool_response: Json,
    /// Only Codex sends it.
    turn_id: Option<Json>,
}

/// An objection, or with [`Verdict::Warn`] a remark.
struct Answer {
    verdict: Verdict,
    text: String,
}

impl Hook {
    /// What to print for one event. With no objection there is nothing, since `allow` would skip the user's own prompt.
    pub fn answer(&self, input: &str) -> Result<Option<Json>> {
        let event: Event = serde_json::from_str(input).ok().context("the input is not the JSON of a hook event")?;
        let is_before = match event.hook_event_name.as_str() {
            "PreToolUse" => true,
            "PostToolUse" => false,
            _ => return Ok(None),
        };
        let directory = std::path::absolute(event.cwd.as_deref().filter(|cwd| *cwd != "").unwrap_or(".".as_ref()))?;
        let answer = match edits::of(&event, &directory, is_before) {
            Some(edits) if is_before && self.changes_policy(edits.iter().map(|edit| &edit.path), &directory) => {
                Some(Answer::policy_change())
            }
            Some(edits) => findings::added_by(&edits, &directory)?.map(|text| Answer { verdict: Verdict::Warn, text }),
            None if is_before => commands::judge(self, &event.tool_input, &directory),
            None => None,
        };
        let looks_like_codex = event.turn_id.is_some() || event.tool_name == "apply_patch";
        let client = self.client.unwrap_or(if looks_like_codex { Client::Codex } else { Client::ClaudeCode });
        Ok(answer.map(|answer| answer.render(&event.hook_event_name, client)))
    }

    fn changes_policy<'a>(&self, mut written: impl Iterator<Item = &'a PathBuf>, directory: &Path) -> bool {
        let guard = LazyCell::new(|| Guard::load(self.policy.as_deref(), None, &[directory]));
        written.any(|file| guard.is_policy(file))
    }
}

impl Answer {
    fn policy_change() -> Self {
        let text = "This changes the guard's policy, which needs a person's confirmation.".to_owned();
        Self { verdict: Verdict::Confirm, text }
    }

    fn render(self, event: &str, client: Client) -> Json {
        let (decision, advice) = match (self.verdict, client) {
            (Verdict::Allow | Verdict::Warn, _) => (None, ""),
            (Verdict::Confirm, Client::ClaudeCode) => (Some("ask"), ""),
            // Codex takes `ask` as leave to go ahead.
            (Verdict::Confirm, Client::Codex) => (Some("deny"), " This client cannot ask, so leave it to the user."),
            (Verdict::Deny, _) => (Some("deny"), ""),
        };
        let text: String = format!("hardpan: {}{advice}", self.text).chars().take(MOST_CHARACTERS).collect();
        let output = match decision {
            Some(decision) => {
                json!({"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": text})
            }
            None => json!({"hookEventName": event, "additionalContext": text}),
        };
        json!({ "hookSpecificOutput": output })
    }
}
