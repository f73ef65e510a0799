//! The checker that finds what Terraform and its providers would refuse.

use anyhow::Result;
use hardpan_validate_terraform::Options;

use super::{CheckContext, Checker, Recorder};

pub(super) struct TerraformValidityChecker;

impl Checker for TerraformValidityChecker {
    fn check<'a>(&self, context: &'a CheckContext<'a>, recorder: &mut Recorder<'a>) -> Result<()> {
        let configuration = &context.unit.configuration;
        let options = Options {
            root_only: context.scanner.selection.narrows(configuration.root()),
            // In a scan, the ledger names the providers that have no rules.
            names_all_unchecked: context.scanner.request.validates_only,
        };

        for invalid in context
            .unit
            .shared
            .validator
            .validate(configuration, options)
        {
            recorder.record_invalid(&invalid);
        }
        Ok(())
    }
}
