//! Lists an input's resources and, for a plan, reviews what applying it would do.

mod changes;
mod digest;
mod findings;
mod listing;
mod loss;
mod protections;
mod review;

use anyhow::Result;
pub use changes::{Action, Change};
pub use digest::DIGEST_BYTES;
use hardpan_readers::plan::Plan;
pub use listing::{Listed, list};
pub use loss::lost_by;
pub use review::{Issue, OpenedPath, Review, Summary, TypeCount, Warning};

use crate::{Failure, Request, Scanner};

/// The whole review. With `show_attributes`, each resource comes with its values, secrets masked.
pub fn review(request: &Request, show_attributes: bool) -> Result<Review> {
    let scanner = Scanner::new(request)?;

    let (shares, coverage) = scanner.read(|unit| {
        let configuration = unit.configuration;
        let Some(changes) = unit.changes else {
            return Ok(Review {
                resources: list(&scanner, &configuration, show_attributes),
                ..Review::default()
            });
        };

        let plan = Plan {
            configuration,
            changes,
        };
        Review::of_plan(&scanner, plan, unit.shared, show_attributes)
    })?;

    let errors = coverage
        .errors
        .into_iter()
        .map(|error| Failure::new(&scanner.workspace, error))
        .collect();
    Ok(Review::joined(shares, errors))
}
