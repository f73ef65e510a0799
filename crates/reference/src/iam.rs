//! Writes out IAM actions and managed policies.

use hardpan_schemas::actions::{self, Action};
use hardpan_schemas::managed_policies::unpack_actions;
use hardpan_schemas::resource_types;
use hardpan_syntax::{cut, wildcard};
use serde_json::Value as Json;

use crate::name::FoundPolicy;
use crate::sheet::{Filter, Section, Sheet, joined_in_lines, plain};

/// How much of a line a statement's actions take, and how much its resources and conditions may.
const ACTIONS_BYTES: usize = 1_000;
const SCOPE_BYTES: usize = 1_800;

pub fn describe_action(action: &Action, sheet: &mut Sheet) {
    let name = action.full_name();
    sheet.fact("access_level", action.access_level);

    let types = resource_types::types_of(&name).unwrap_or_default();
    if types.is_empty() {
        let line = "* (it cannot be limited to some resources)";
        sheet.add(Section::Resources, line.to_owned());
    }
    for (kind, pattern) in types {
        sheet.add(Section::Resources, format!("{pattern} ({kind})"));
    }

    let mut keys = resource_types::keys_of(&name).unwrap_or_default();
    if keys.is_empty() {
        sheet.note("It takes only the global condition keys, such as aws:SourceIp.");
    }
    keys.sort_by_key(|key| key.to_ascii_lowercase());
    for key in keys {
        sheet.add(Section::ConditionKeys, key.to_owned());
    }
}

pub fn describe_actions(pattern: &str, sheet: &mut Sheet) {
    for action in actions::expand(pattern) {
        let line = format!("{} ({})", action.full_name(), action.access_level);
        sheet.add(Section::Actions, line);
    }
}

pub fn describe_policy(found: &FoundPolicy, sheet: &mut Sheet) {
    let policy = found.policy;
    let arn = format!("arn:aws:iam::aws:policy{}{}", policy.path, policy.name);
    sheet.fact("arn", &arn);
    if found.has_wrong_path {
        sheet.note(format!(
            "The ARN asked for is not this policy's. Use {arn}."
        ));
    }

    let statements: Vec<Json> = serde_json::from_str(policy.statements).unwrap_or_default();
    for statement in &statements {
        add_statement(statement, sheet);
    }
}

/// Adds lines such as `Allow s3:Get*, s3:List* on *`. A filter keeps single actions.
fn add_statement(statement: &Json, sheet: &mut Sheet) {
    let mut effect = plain(&statement["Effect"]);
    let scope = cut::with_mark(&scope_of(statement), SCOPE_BYTES, "…");

    let mut actions = unpack_actions(statement["Action"].as_str().unwrap_or_default());
    if let Some(excepted) = statement["NotAction"].as_str() {
        // Part of a list of exceptions would say that more is granted, so it is never filtered.
        effect += " every action except";
        actions = unpack_actions(excepted);
    } else if !sheet
        .filter
        .keeps(Section::Statements, &format!("{effect} {scope}"))
    {
        actions.retain(|action| is_wanted(action, sheet.filter));
    }

    let lines = joined_in_lines(&actions, ACTIONS_BYTES);
    for (position, actions) in lines.iter().enumerate() {
        let part = match lines.len() {
            1 => String::new(),
            count => format!(" (part {} of {count})", position + 1),
        };
        let line = format!("{effect} {actions}{part} {scope}");
        sheet.add_unfiltered(Section::Statements, &line);
    }
}

/// A filter of `s3:GetObject` keeps `s3:Get*`, which grants it.
fn is_wanted(action: &str, filter: &Filter) -> bool {
    let mut words = filter.words.iter();
    action == "*"
        || filter.keeps(Section::Statements, action)
        || words.any(|word| wildcard::matches_iam(action, word))
}

/// Such as `on * if Bool aws:SecureTransport true`.
fn scope_of(statement: &Json) -> String {
    let mut scope = match statement.get("NotResource") {
        Some(excepted) => format!("on all but {}", joined(excepted)),
        None => format!("on {}", joined(&statement["Resource"])),
    };

    let mut conditions = Vec::new();
    for (operator, keys) in statement["Condition"].as_object().into_iter().flatten() {
        for (key, values) in keys.as_object().into_iter().flatten() {
            conditions.push(format!("{operator} {key} {}", joined(values)));
        }
    }
    if !conditions.is_empty() {
        scope += &format!(" if {}", conditions.join(" and "));
    }
    scope
}

fn joined(element: &Json) -> String {
    match element.as_array() {
        Some(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        None => plain(element),
    }
}
