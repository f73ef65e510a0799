//! Tells apart the faults that one finding stands for, such as two open ports of one security group.
//!
//! A check stops at its first fault. A baseline must know them all, or it would accept whatever is added later. So a
//! failed check is gone through again, along the parts of its `fail` that made it fail.
//!
//! Baselines store the names. They come from what is deployed (a port, an action, an argument), and never from the
//! wording or the layout of a rule.

mod causes;
mod search;

use std::collections::BTreeSet;

use hardpan_model::Occurrence;

use self::causes::Causes;
use crate::engine::Run;
use crate::{Rule, Subject};

impl Subject<'_> {
    /// Each fault that makes this resource fail `rule`. A lone fault with no name of its own gives an empty list.
    pub fn occurrences(&self, rule: &Rule) -> Vec<Occurrence> {
        let mut causes = Causes::default();
        for check in self.checks_of(rule) {
            let run = Run {
                subject: self,
                check,
            };
            if run.fails() {
                causes.add(search::causes_of_failure(&run));
            }
        }

        // A fault in a named block goes by the block's name. The others can only be counted.
        let (in_blocks, counted): (Vec<_>, Vec<_>) = causes
            .unnamed
            .into_iter()
            .partition(|fault| !fault.block.is_empty());
        causes.unnamed = in_blocks;
        causes.name_all("");

        // The finding itself stands for the first of those, unless it stands for named ones too.
        let mut occurrences = causes.named;
        let implied = usize::from(occurrences.is_empty());
        for (index, fault) in counted.into_iter().enumerate().skip(implied) {
            occurrences.push(Occurrence {
                name: format!("occurrence {}", index + 1),
                origin: fault.origin,
            });
        }

        let mut seen = BTreeSet::new();
        occurrences.retain(|occurrence| seen.insert(occurrence.name.clone()));
        occurrences
    }
}
