//! Paths for a terminal.

use std::fmt::{self, Write};

use hardpan_scan::access::{Chain, Paths};

use super::{drawn, totals};
use crate::failures::write_errors;
use crate::text::{BOLD, DIM, coloured_place, style_of};
use crate::{counted, in_environments, plain};

pub fn text(reply: &Paths, all: bool) -> Result<String, fmt::Error> {
    let mut out = String::new();
    let drawn = drawn(reply, all);
    for chain in &drawn {
        write_chain(&mut out, chain)?;
    }

    if let Some(cut) = &reply.cut {
        writeln!(
            out,
            "{BOLD}One edit cuts {}{BOLD:#}: {} in {}",
            counted(cut.paths, "path"),
            coloured_place(&cut.at),
            plain(&cut.resource)
        )?;
        writeln!(
            out,
            "  Remove or narrow what lets this happen: {}\n",
            plain(&cut.step)
        )?;
    }
    write_errors(&mut out, &reply.errors)?;

    writeln!(out, "{BOLD}{}{BOLD:#}", totals(reply, drawn.len()))?;
    for why in &reply.incomplete {
        writeln!(out, "Incomplete: {why}")?;
    }
    Ok(out)
}

fn write_chain(out: &mut String, chain: &Chain) -> fmt::Result {
    let style = style_of(chain.severity);
    let (from, to) = (plain(&chain.from), plain(&chain.to));
    let environments = plain(&in_environments(&chain.environments));
    writeln!(
        out,
        "{style}{}{style:#} {BOLD}{from} → {to}{BOLD:#}{environments}",
        chain.severity
    )?;

    writeln!(out, "  ● {from}")?;
    for step in &chain.steps {
        writeln!(
            out,
            "  │ {}  {}",
            plain(&step.how),
            coloured_place(&step.at)
        )?;
        writeln!(out, "  ● {}", plain(&step.to))?;
    }
    for what in &chain.assumes {
        writeln!(out, "  {DIM}Assumes that {}{DIM:#}", plain(what))?;
    }

    let mut pages: Vec<_> = chain
        .steps
        .iter()
        .filter_map(|step| step.technique)
        .collect();
    pages.dedup();
    if !pages.is_empty() {
        writeln!(
            out,
            "  {DIM}More: hardpan explain {}{DIM:#}",
            pages.join("; hardpan explain ")
        )?;
    }
    writeln!(out)
}
