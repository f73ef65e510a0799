//! Finds resources that wait for one another.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_syntax::cut;

use crate::fault::Fault;
use crate::faults::Faults;
use crate::names::Section;

/// How many of a cycle's resources its message names.
const MAX_NAMED: usize = 8;

/// One resource waits for another. Both are positions in `Resources`.
pub(crate) struct Dependency {
    pub from: usize,
    pub to: usize,
    pub range: Range<usize>,
    pub is_conditional: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    /// It is at this depth of the path that is being followed.
    OnPath(usize),
    Done,
}

/// Reports the cycles that exist under every condition, or if there is none, those that may.
pub(crate) fn check(resources: &Section, dependencies: &[Dependency], faults: &mut Faults) {
    for with_conditional in [false, true] {
        let mut outgoing = vec![Vec::new(); resources.members.len()];
        for dependency in dependencies {
            if with_conditional || !dependency.is_conditional {
                outgoing[dependency.from].push(dependency);
            }
        }
        if report_cycles(resources, outgoing, with_conditional, faults) {
            return;
        }
    }
}

/// Searches depth first, with a stack of its own, since a chain may be as long as the template. Gives whether it found one.
fn report_cycles(
    resources: &Section,
    mut outgoing: Vec<Vec<&Dependency>>,
    is_doubted: bool,
    faults: &mut Faults,
) -> bool {
    let mut visits = vec![Visit::Unseen; outgoing.len()];
    let mut is_reported = vec![false; outgoing.len()];
    for start in 0..outgoing.len() {
        if visits[start] != Visit::Unseen {
            continue;
        }
        visits[start] = Visit::OnPath(0);

        let mut path = vec![start];
        while let Some(&last) = path.last() {
            let Some(dependency) = outgoing[last].pop() else {
                visits[last] = Visit::Done;
                path.pop();
                continue;
            };
            match visits[dependency.to] {
                Visit::Unseen => {
                    visits[dependency.to] = Visit::OnPath(path.len());
                    path.push(dependency.to);
                }
                Visit::OnPath(depth) if !is_reported[dependency.to] => {
                    is_reported[dependency.to] = true;
                    faults.enter("Resources", resources.members[last].entry);
                    let fault = fault_of(resources, &path[depth..], dependency);
                    faults.add(fault.doubted_if(is_doubted, "unless conditions break it"));
                }
                _ => {}
            }
        }
    }
    is_reported.contains(&true)
}

/// `closing` leads from the last of `cycle` back to its first.
fn fault_of(resources: &Section, cycle: &[usize], closing: &Dependency) -> Fault {
    let name_of = |position: usize| cut::start(&resources.members[position].entry.key, 255);

    let mut chain = vec![name_of(closing.from)];
    chain.extend(
        cycle
            .iter()
            .take(MAX_NAMED)
            .map(|&position| name_of(position)),
    );
    if cycle.len() > MAX_NAMED {
        chain.push("…");
    }

    let message = format!(
        "these resources wait for one another: {}",
        chain.join(" → ")
    );
    Fault::new(
        rules::CYCLE,
        closing.range.clone(),
        name_of(closing.to),
        message,
    )
    .on(name_of(closing.to))
    .advising(
        "build one name or ARN with `Fn::Sub`, or move a rule or policy into a resource of its own",
    )
}
