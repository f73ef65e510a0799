//! Applies the guard to every Terraform command that a shell line may run.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::{Answer, Hook, shell};
use crate::guard::{Command, Guard, Verdict};

pub(super) fn judge(hook: &Hook, input: &Json, directory: &Path) -> Option<Answer> {
    let line = match input.get("command").or_else(|| input.get("cmd"))? {
        Json::Array(words) => {
            let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
            words.iter().filter_map(Json::as_str).map(quoted).collect::<Vec<_>>().join(" ")
        }
        line => line.as_str()?.to_owned(),
    };
    let start = directory.join(input["workdir"].as_str().unwrap_or_default());
    let reading = shell::read(&line, &start);
    let record = |fields: Json| {
        if let Err(error) = hook.audit.append("decision", &fields) {
            let _ = writeln!(std::io::stderr(), "hardpan: {error:#}");
        }
    };

    let mut answers = Vec::new();
    let mut guards = BTreeMap::new();
    for (invocation, plans) in &reading.commands {
        let guard = guards
            .entry(Command::parse(invocation).directory)
            .or_insert_with_key(|there| Guard::load_for(hook.policy.as_deref(), None, &[directory, there]));
        let decision = guard.judge(invocation, *plans);
        record(json!(decision));
        let text = format!(
            "`{}` in {}: {}",
            decision.command.unwrap_or_default(),
            decision.context.directory,
            decision.reason
        );
        answers.push(Answer { verdict: decision.verdict, text });
    }
    if let Some(why) = reading.doubt {
        let text = format!("This line may run Terraform, and {why}. Write the command out plainly.");
        record(json!({"decision": Verdict::Deny, "directory": start.to_string_lossy(), "reason": text}));
        answers.push(Answer { verdict: Verdict::Deny, text });
    }
    let mut named_like_policies =
        reading.written.iter().filter(|file| file.extension().is_some_and(|e| e == "yaml" || e == "yml"));
    if named_like_policies.any(|file| Guard::load(hook.policy.as_deref(), None, directory).is_policy(file)) {
        answers.push(Answer::policy_change());
    }
    answers.into_iter().filter(|answer| answer.verdict > Verdict::Allow).rev().max_by_key(|answer| answer.verdict)
}
