//! The answer of `hardpan can`, for a terminal.

use std::fmt;

use anstyle::AnsiColor;
use hardpan_scan::access::{Answer, Decision, Statement, Verdict};

use crate::failures::write_errors;
use crate::text::{DIM, coloured_place};
use crate::{in_environments, plain};

pub fn text(verdict: &Verdict) -> String {
    fmt::from_fn(|out| write_verdict(out, verdict)).to_string()
}

fn write_verdict(out: &mut fmt::Formatter, verdict: &Verdict) -> fmt::Result {
    let has_several = verdict.answers.len() > 1;
    if verdict
        .answers
        .iter()
        .any(|answer| answer.decision != verdict.decision)
    {
        let why = if verdict.errors.is_empty() {
            "the deployments differ"
        } else {
            "some of the code could not be read"
        };
        writeln!(out, "{}: {why}\n", word_for(verdict.decision))?;
    }

    for (position, answer) in verdict.answers.iter().enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        write_answer(out, answer, has_several)?;
    }
    write_errors(out, &verdict.errors)?;
    Ok(())
}

fn word_for(decision: Decision) -> String {
    let (word, colour) = match decision {
        Decision::Allow => ("allow", AnsiColor::Green),
        Decision::Deny => ("deny", AnsiColor::Red),
        Decision::Depends => ("depends", AnsiColor::Yellow),
    };
    let style = colour.on_default().bold();
    format!("{style}{word}{style:#}")
}

fn write_answer(out: &mut fmt::Formatter, answer: &Answer, names_deployment: bool) -> fmt::Result {
    let mut place = in_environments(&answer.environments);
    if names_deployment {
        place = format!("{place} ({})", answer.deployment);
    }
    let request = format!(
        "{} {} {}{place}",
        answer.identity, answer.action, answer.resource
    );
    writeln!(out, "{}: {}", word_for(answer.decision), plain(&request))?;
    writeln!(out, "  Why: {}", plain(&answer.reason))?;

    for what in &answer.depends_on {
        writeln!(out, "  Depends on: {}", plain(what))?;
    }
    for statement in &answer.statements {
        write_statement(out, statement)?;
    }
    for what in &answer.assumes {
        writeln!(out, "  {DIM}Assumes that {}{DIM:#}", plain(what))?;
    }
    Ok(())
}

fn write_statement(out: &mut fmt::Formatter, statement: &Statement) -> fmt::Result {
    let mut what = statement.effect.to_owned();
    if let Some(sid) = &statement.sid {
        what = format!("{what} \"{sid}\"");
    }
    what = match statement.managed_policy {
        Some(name) => format!(
            "{what} in the {} {name}, which {} attaches",
            statement.kind, statement.policy
        ),
        None => format!("{what} in the {} of {}", statement.kind, statement.policy),
    };
    if let Some(why) = &statement.not_applied {
        what = format!("{what} does not apply: {why}");
    }
    writeln!(out, "  {}  {}", coloured_place(&statement.at), plain(&what))
}
