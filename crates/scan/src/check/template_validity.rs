//! The checker that reports what CloudFormation would refuse in a template.

use anyhow::Result;
use hardpan_model::invalid::Invalid;
use hardpan_validate_cloudformation::{validate, validate_nesting};
use rustc_hash::FxHashMap;

use super::{CheckContext, Checker, Recorder};

pub(super) struct TemplateValidityChecker;

impl Checker for TemplateValidityChecker {
    fn check<'a>(&self, context: &'a CheckContext<'a>, recorder: &mut Recorder<'a>) -> Result<()> {
        let configuration = &context.unit.configuration;
        let Some(template) = &configuration.template else {
            return Ok(());
        };
        let (own, of_nesting) = (validate(template), validate_nesting(template));
        if own.is_empty() && of_nesting.is_empty() {
            return Ok(());
        }

        // A suppression in `Metadata` is read from the evaluated resource.
        let resources = configuration.resources.iter();
        let evaluated: FxHashMap<_, _> = resources.map(|one| (&one.address, one)).collect();
        for invalid in own.iter().chain(&of_nesting) {
            let mut invalid = Invalid::clone(invalid);
            if let Some(resource) = evaluated.get(&invalid.block.address) {
                invalid.block.attributes = resource.attributes.clone();
            }
            recorder.record_invalid(&invalid);
        }
        Ok(())
    }
}
