//! Paths as Markdown: one Mermaid diagram of all, and then the steps of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use hardpan_scan::access::{Chain, Paths};

use super::{drawn, totals};
use crate::markdown::{code, error_row, escaped, table};
use crate::{counted, in_environments, plain};

/// A diagram with more arrows cannot be read, and Mermaid refuses one with over 500.
const MAX_ARROWS: usize = 80;

pub fn markdown(reply: &Paths, all: bool) -> Result<String, fmt::Error> {
    let drawn = drawn(reply, all);
    let mut out = format!("## hardpan paths\n\n{}\n", totals(reply, drawn.len()));
    for why in &reply.incomplete {
        writeln!(out, "\nIncomplete: {why}")?;
    }

    if let Some(cut) = &reply.cut {
        let paths = counted(cut.paths, "path");
        writeln!(
            out,
            "\n**One edit cuts {paths}:** at {}, remove or narrow what lets this happen: {}",
            code(&cut.at.place()),
            escaped(&cut.step)
        )?;
    }
    if !drawn.is_empty() {
        write_diagram(&mut out, &drawn)?;
    }
    for chain in drawn {
        write_chain(&mut out, chain)?;
    }

    let errors = reply.errors.iter().map(error_row).collect();
    table(
        &mut out,
        "Not read",
        &["Place", "Cause"],
        errors,
        usize::MAX,
    )?;
    Ok(out)
}

fn write_diagram(out: &mut String, chains: &[&Chain]) -> fmt::Result {
    writeln!(out, "\n```mermaid\nflowchart LR")?;

    let mut numbers = BTreeMap::new();
    let mut arrows = BTreeSet::new();
    let mut shown = 0;
    for chain in chains {
        if arrows.len() + chain.steps.len() > MAX_ARROWS {
            break;
        }
        shown += 1;

        for step in &chain.steps {
            let mut ends = Vec::new();
            for name in [&step.from, &step.to] {
                let next = numbers.len();
                let number = *numbers.entry((&chain.deployment, name)).or_insert(next);
                if number == next {
                    writeln!(out, "  n{number}[\"{}\"]", label(name))?;
                }
                ends.push(number);
            }

            // The actions in brackets are in the table below.
            let how = step.how.split(" (").next().unwrap_or_default();
            if arrows.insert((ends[0], ends[1])) {
                writeln!(out, "  n{} -->|\"{}\"| n{}", ends[0], label(how), ends[1])?;
            }
        }
    }

    writeln!(out, "```")?;
    if shown < chains.len() {
        writeln!(
            out,
            "\nThe diagram has the first {}.",
            counted(shown, "path")
        )?;
    }
    Ok(())
}

/// Text that Mermaid shows as it is. All but plain characters are written as its numeric entities.
fn label(text: &str) -> String {
    let mut label = String::new();
    for character in plain(text).chars() {
        if character.is_alphanumeric() || matches!(character, ' ' | '.' | ',' | '-' | '_' | '/') {
            label.push(character);
        } else {
            label.push_str(&format!("#{};", u32::from(character)));
        }
    }
    label
}

fn write_chain(out: &mut String, chain: &Chain) -> fmt::Result {
    let environments = escaped(&in_environments(&chain.environments));
    let title = format!(
        "{}: {} → {}{environments}",
        chain.severity,
        code(&chain.from),
        code(&chain.to)
    );

    let rows = chain.steps.iter().map(|step| {
        vec![
            code(&step.from),
            escaped(&step.how),
            code(&step.to),
            code(&step.at.place()),
        ]
    });
    table(
        out,
        &title,
        &["From", "How", "To", "Place"],
        rows.collect(),
        usize::MAX,
    )?;

    if !chain.assumes.is_empty() {
        writeln!(out, "\nIt assumes that:")?;
    }
    for what in &chain.assumes {
        writeln!(out, "- {}", escaped(what))?;
    }
    Ok(())
}
