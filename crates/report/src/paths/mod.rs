//! Draws paths, for a terminal and as Markdown with a Mermaid diagram.

mod markdown;
mod text;

use std::collections::BTreeSet;

use hardpan_rules::Severity;
use hardpan_scan::access::{Chain, Paths};

pub use self::markdown::markdown;
pub use self::text::text;
use crate::counted;

/// The paths that are drawn. Without `all`, those are the ones of medium and above that are not the end of another.
fn drawn(reply: &Paths, all: bool) -> Vec<&Chain> {
    let mut drawn: Vec<_> = reply.paths.iter().collect();
    if all {
        return drawn;
    }
    drawn.retain(|chain| chain.severity >= Severity::Medium);

    let mut passed = BTreeSet::new();
    for chain in &drawn {
        passed.extend(
            chain.steps[1..]
                .iter()
                .map(|step| (&chain.deployment, &step.from, &chain.to)),
        );
    }
    drawn.retain(|chain| !passed.contains(&(&chain.deployment, &chain.from, &chain.to)));
    drawn
}

/// Such as `3 paths to administrator and 1 to data; 2 are not drawn, and --all draws them`.
fn totals(reply: &Paths, drawn: usize) -> String {
    if reply.paths.is_empty() {
        let is_whole = reply.errors.is_empty() && reply.incomplete.is_empty();
        return if is_whole {
            "No paths"
        } else {
            "No paths in what was read"
        }
        .to_owned();
    }

    let mut counts = Vec::new();
    for goal in ["administrator", "data"] {
        let count = reply
            .paths
            .iter()
            .filter(|chain| chain.goal == goal)
            .count();
        if count > 0 {
            counts.push(format!("{count} to {goal}"));
        }
    }

    let mut totals = counted(reply.paths.len(), "path");
    if !counts.is_empty() {
        totals = format!("{totals} ({})", counts.join(", "));
    }
    match reply.paths.len() - drawn {
        0 => totals,
        hidden => format!("{totals}; --all also draws the {hidden} below medium or inside another"),
    }
}
