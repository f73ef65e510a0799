//! Applies the guard to every Terraform command that a shell line may run.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::{Answer, Hook, shell};
use crate::guard::{Command, Decision, Guard, UNKNOWN, Verdict};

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
            .or_insert_with_key(|there| Guard::load(hook.policy.as_deref(), None, &[directory, there]));
        let mut decision = guard.judge(invocation, *plans);
        decision.context.directory = without_secrets(&decision.context.directory, &line, &start);
        record(json!(decision));
        let Decision { command, context, reason, .. } = &decision;
        let script = invocation.script.as_ref().map(|name| format!(", run by {name}")).unwrap_or_default();
        let advice = if decision.verdict == Verdict::Deny { " Do not work around this; tell the user." } else { "" };
        let text =
            format!("`{}` in {}{script}: {reason}{advice}", command.as_deref().unwrap_or_default(), context.directory);
        answers.push(Answer { verdict: decision.verdict, text });
    }
    if let Some(why) = reading.doubt {
        let text = format!("This line may run Terraform, and {why}. Write the command out plainly.");
        record(json!({"decision": Verdict::Deny, "directory": start.to_string_lossy(), "reason": text}));
        answers.push(Answer { verdict: Verdict::Deny, text });
    }
    if let Some(file) = reading.unfinished {
        let text =
            format!("{file} may run Terraform and could not be followed to its end, so the guard has not seen it all.");
        answers.push(Answer { verdict: Verdict::Warn, text });
    }
    let is_named_like_policy = |file: &&PathBuf| file.extension().is_some_and(|e| e == "yaml" || e == "yml");
    if hook.changes_policy(reading.written.iter().filter(is_named_like_policy), directory) {
        answers.push(Answer::policy_change());
    }
    answers.into_iter().filter(|answer| answer.verdict > Verdict::Allow).rev().max_by_key(|answer| answer.verdict)
}

/// A folder's name may be put together from a file's secrets, so it is shown only if it exists or the agent wrote it.
fn without_secrets(directory: &str, line: &str, start: &Path) -> String {
    let (mut path, mut shown) = (PathBuf::new(), PathBuf::new());
    for name in Path::new(directory) {
        path.push(name);
        let is_written = name.to_string_lossy().split(UNKNOWN).all(|part| line.contains(part));
        shown.push(if is_written || start.starts_with(&path) || path.exists() { name } else { "…".as_ref() });
    }
    shown.display().to_string()
}
