//! A plan's review for a pull request.

use std::fmt::{self, Write};

use hardpan_scan::plan::{Change, Issue, Listed, OpenedPath, Review, TypeCount, Warning};

use super::{notes, omits_changes, totals};
use crate::markdown::{Row, code, error_row, escaped, table};

/// One list of a review.
struct Section {
    title: &'static str,
    /// The list's name among those that a digest has cut.
    list: &'static str,
    columns: &'static [&'static str],
    rows: Vec<Row>,
}

pub fn markdown(review: &Review) -> Result<String, fmt::Error> {
    let mut out = format!("## hardpan plan review\n\n{}\n", totals(review));

    for section in sections(review) {
        // Making a digest is what cuts a review, so no table has a limit of its own.
        let Section { title, columns, .. } = section;
        table(&mut out, title, columns, section.rows, usize::MAX)?;

        if let Some(count) = review.omitted.get(section.list) {
            writeln!(out, "\nAnd {count} more.")?;
        }
    }
    Ok(out)
}

fn sections(review: &Review) -> Vec<Section> {
    let mut sections = vec![
        Section {
            title: "Not read",
            list: "errors",
            columns: &["Place", "Cause"],
            rows: review.errors.iter().map(error_row).collect(),
        },
        Section {
            title: "Data loss",
            list: "data_loss",
            columns: &["Resource", "Loss"],
            rows: review.data_loss.iter().map(warning_row).collect(),
        },
        Section {
            title: "Cannot judge",
            list: "cannot_judge",
            columns: &["Resource", "Change"],
            rows: review.cannot_judge.iter().map(warning_row).collect(),
        },
        Section {
            title: "Protections removed",
            list: "protections_removed",
            columns: &["Resource", "Change"],
            rows: review.protections_removed.iter().map(warning_row).collect(),
        },
        Section {
            title: "Changes",
            list: "changes",
            columns: &["Action", "Resource", "Notes"],
            rows: review.changes.iter().map(change_row).collect(),
        },
    ];

    if omits_changes(review) {
        sections.push(Section {
            title: "By type",
            list: "by_type",
            columns: &["Action", "Type", "Count"],
            rows: review.by_type.iter().map(count_row).collect(),
        });
    }
    sections.push(Section {
        title: "Paths opened",
        list: "paths_opened",
        columns: &["Severity", "Path"],
        rows: review.paths_opened.iter().map(path_row).collect(),
    });
    sections.push(Section {
        title: "New findings",
        list: "new_findings",
        columns: &["Severity", "Finding", "Resource", "Rule"],
        rows: review.new_findings.iter().map(issue_row).collect(),
    });
    sections.push(Section {
        title: "Resources",
        list: "resources",
        columns: &["Resource", "Type"],
        rows: review.resources.iter().map(resource_row).collect(),
    });
    sections
}

fn warning_row(warning: &Warning) -> Row {
    vec![code(&warning.address), escaped(&warning.detail)]
}

fn change_row(change: &Change) -> Row {
    vec![
        change.action.name().to_owned(),
        code(&change.address),
        escaped(&notes(change)),
    ]
}

fn count_row(entry: &TypeCount) -> Row {
    vec![
        entry.action.name().to_owned(),
        code(&entry.kind),
        entry.count.to_string(),
    ]
}

fn path_row(path: &OpenedPath) -> Row {
    let names: Vec<_> = path.through.iter().map(|name| code(name)).collect();
    vec![path.severity.to_string(), names.join(" → ")]
}

fn issue_row(issue: &Issue) -> Row {
    vec![
        issue.severity.to_string(),
        escaped(&issue.message),
        code(&issue.resource),
        code(&issue.rule),
    ]
}

fn resource_row(resource: &Listed) -> Row {
    vec![code(&resource.address), code(&resource.kind)]
}
