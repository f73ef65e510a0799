//! A plan's review for a terminal.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use hardpan_rules::Severity;
use hardpan_scan::Failure;
use hardpan_scan::plan::{Action, Change, Issue, Listed, OpenedPath, Review, TypeCount, Warning};

use super::{notes, omits_changes, totals};
use crate::plain;
use crate::text::{BOLD, DIM, style_of};

/// One list of a review.
struct Section {
    title: &'static str,
    style: Style,
    /// The list's name among those that a digest has cut.
    list: &'static str,
    lines: Vec<String>,
}

pub fn text(review: &Review) -> Result<String, fmt::Error> {
    let mut out = String::new();

    for section in sections(review) {
        let omitted = review.omitted.get(section.list);
        if section.lines.is_empty() && omitted.is_none() {
            continue;
        }

        let Section { title, style, .. } = section;
        writeln!(out, "{style}{title}{style:#}")?;
        for line in &section.lines {
            writeln!(out, "  {line}")?;
        }
        if let Some(count) = omitted {
            writeln!(out, "  {DIM}and {count} more; --all lists them{DIM:#}")?;
        }
        writeln!(out)?;
    }

    writeln!(out, "{BOLD}{}{BOLD:#}", totals(review))?;
    Ok(out)
}

fn sections(review: &Review) -> Vec<Section> {
    let red = style_of(Severity::High);
    let yellow = style_of(Severity::Medium);

    let mut sections = vec![Section {
        title: "Changes",
        style: BOLD,
        list: "changes",
        lines: review.changes.iter().map(change_line).collect(),
    }];
    if omits_changes(review) {
        sections.push(Section {
            title: "By type",
            style: BOLD,
            list: "by_type",
            lines: review.by_type.iter().map(count_line).collect(),
        });
    }

    sections.extend([
        Section {
            title: "Data loss",
            style: red,
            list: "data_loss",
            lines: review.data_loss.iter().map(warning_line).collect(),
        },
        Section {
            title: "Cannot judge",
            style: yellow,
            list: "cannot_judge",
            lines: review.cannot_judge.iter().map(warning_line).collect(),
        },
        Section {
            title: "Protections removed",
            style: yellow,
            list: "protections_removed",
            lines: review
                .protections_removed
                .iter()
                .map(warning_line)
                .collect(),
        },
        Section {
            title: "Paths opened",
            style: yellow,
            list: "paths_opened",
            lines: review.paths_opened.iter().map(path_line).collect(),
        },
        Section {
            title: "New findings",
            style: BOLD,
            list: "new_findings",
            lines: review.new_findings.iter().map(issue_line).collect(),
        },
        Section {
            title: "Findings already there",
            style: BOLD,
            list: "existing_findings",
            lines: review.existing_findings.iter().map(issue_line).collect(),
        },
        Section {
            title: "Resources",
            style: BOLD,
            list: "resources",
            lines: review.resources.iter().map(resource_lines).collect(),
        },
        Section {
            title: "Not read",
            style: red,
            list: "errors",
            lines: review.errors.iter().map(error_line).collect(),
        },
    ]);
    sections
}

fn change_line(change: &Change) -> String {
    let action = coloured_action(change.action);
    let address = plain(&change.address);
    let notes = plain(&notes(change));

    if notes.is_empty() {
        format!("{action}  {address}")
    } else {
        format!("{action}  {address}  {DIM}{notes}{DIM:#}")
    }
}

fn count_line(entry: &TypeCount) -> String {
    let action = coloured_action(entry.action);
    format!("{action}  {:5}  {}", entry.count, plain(&entry.kind))
}

fn warning_line(warning: &Warning) -> String {
    plain(&format!("{}: {}", warning.address, warning.detail))
}

fn issue_line(issue: &Issue) -> String {
    let severity = issue.severity;
    let style = style_of(severity);
    let finding = plain(&format!("{}: {}", issue.resource, issue.message));
    let rule = plain(&issue.rule);
    format!("{style}{severity:8}{style:#} {finding} {DIM}[{rule}]{DIM:#}")
}

fn error_line(error: &Failure) -> String {
    plain(&format!("{}: {}", error.place(), error.message))
}

/// A resource's heading, and a line for each attribute if those were asked for.
fn resource_lines(resource: &Listed) -> String {
    // Terraform's addresses hold the type, but a template's logical IDs do not.
    let mut details = String::new();
    if !resource.address.contains(&resource.kind) {
        details += &format!("  {}", resource.kind);
    }
    if let Some(environment) = &resource.environment {
        details += &format!("  in {environment}");
    }
    if let Some(at) = &resource.at {
        details += &format!("  {}", at.place());
    }

    let address = plain(&resource.address);
    let mut lines = format!("{address}{DIM}{}{DIM:#}", plain(&details));

    if let Some(attributes) = &resource.attributes
        && let Some(attributes) = attributes.as_object()
    {
        for (name, value) in attributes {
            lines += "\n      ";
            lines += &plain(&format!("{name} = {value}"));
        }
    }
    lines
}

fn coloured_action(action: Action) -> String {
    let colour = match action {
        Action::Destroy => AnsiColor::Red.on_default().bold(),
        Action::Replace => AnsiColor::Magenta.on_default().bold(),
        Action::Forget | Action::Update => AnsiColor::Yellow.on_default(),
        Action::Import | Action::Move => AnsiColor::Cyan.on_default(),
        Action::Create => AnsiColor::Green.on_default(),
    };
    format!("{colour}{:7}{colour:#}", action.name())
}

fn path_line(path: &OpenedPath) -> String {
    let style = style_of(path.severity);
    format!(
        "{style}{:8}{style:#} {}",
        path.severity,
        plain(&path.through.join(" → "))
    )
}
