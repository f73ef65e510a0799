//! Lists an input's resources and, for a plan, reviews what applying it would do.

mod digest;
mod listing;
mod protections;
mod review;
mod stateful;

use anyhow::Result;
use hardpan_iac::plan::Plan;

pub use digest::DIGEST_BYTES;
pub use listing::Listed;
pub use review::{Action, Change, Issue, Review, Summary, TypeCount, Warning};
pub use stateful::data_held_by;

use crate::scan::{Failure, Request, Scanner, Unit};

/// The whole review. With `show_attributes`, each resource comes with its values, secrets masked.
pub fn review(request: &Request, show_attributes: bool) -> Result<Review> {
    let scanner = Scanner::new(request)?;
    let (parts, coverage) = scanner.read(|Unit { configuration, changes, .. }| {
        let resources = listing::list(&scanner, &configuration, show_attributes);
        let part = changes.map(|changes| Review::of_plan(&scanner, Plan { configuration, changes })).transpose()?;
        Ok(Review { resources, ..part.unwrap_or_default() })
    })?;
    let errors = coverage.errors.into_iter().map(|error| Failure::new(&scanner.workspace, error)).collect();
    Ok(Review::joined(parts, errors))
}
