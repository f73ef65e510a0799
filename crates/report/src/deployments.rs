//! The list of deployments, for a terminal.

use std::fmt;

use hardpan_scan::environments::{Listed, Listing};

use crate::failures::write_errors;
use crate::text::{BOLD, DIM};
use crate::{counted, plain};

pub fn text(listing: &Listing) -> String {
    fmt::from_fn(|out| write_listing(out, listing)).to_string()
}

fn write_listing(out: &mut fmt::Formatter, listing: &Listing) -> fmt::Result {
    let roots = listing.deployments.chunk_by(|a, b| a.root == b.root);
    for of_root in roots.clone() {
        writeln!(out, "{BOLD}{}{BOLD:#}", plain(&of_root[0].root))?;
        for deployment in of_root {
            write_deployment(out, deployment)?;
        }
    }

    if !listing.passed_over.is_empty() {
        writeln!(out, "\n{BOLD}Passed over{BOLD:#}")?;
    }
    for file in &listing.passed_over {
        writeln!(out, "  {}: {}", plain(&file.path), file.reason)?;
    }
    write_errors(out, &listing.errors)?;

    let deployments = counted(listing.deployments.len(), "deployment");
    writeln!(
        out,
        "\n{deployments} of {}.",
        counted(roots.count(), "root")
    )
}

fn write_deployment(out: &mut fmt::Formatter, deployment: &Listed) -> fmt::Result {
    let name = deployment.environment.as_deref().unwrap_or("(as it is)");
    let resources = counted(deployment.resources, "resource");
    writeln!(
        out,
        "  {}: {resources}; {}",
        plain(name),
        plain(&deployment.why)
    )?;

    if let Some(whole) = &deployment.part_of {
        writeln!(out, "    {DIM}a part of {}{DIM:#}", plain(whole))?;
    }
    if !deployment.inputs.is_empty() {
        writeln!(
            out,
            "    {DIM}from {}{DIM:#}",
            plain(&deployment.inputs.join(", "))
        )?;
    }
    Ok(())
}
