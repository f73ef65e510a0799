//! Finds the line of a wrong name in a policy. `jsonencode` and heredocs give text, which has one position for all of it.

use hardpan_model::{Language, Origin, Resource};
use hardpan_syntax::Sources;

/// The rules whose faults go by a name as the policy writes it.
const RULES: [&str; 3] = [
    "invalid-policy-action",
    "invalid-policy-arn",
    "invalid-policy-condition-key",
];

pub(super) fn is_sought_for(rule: &str) -> bool {
    RULES.contains(&rule)
}

/// The origin of `name`, if the rest of the resource's block has it at the end of a string.
pub(super) fn find(
    sources: &Sources,
    resource: &Resource,
    origin: Origin,
    name: &str,
) -> Option<Origin> {
    // A template's policy is no text, so its names have positions of their own.
    if resource.language != Language::TERRAFORM || !resource.span.contains(origin.site) {
        return None;
    }
    let place = sources.locate(origin.site)?;
    let end = place.file.offset(resource.span.end);

    // Only what follows its last unknown piece is written as it is shown.
    let written = name.rsplit('…').next().filter(|text| !text.is_empty())?;
    let rest = place.file.text.get(place.offset..end)?;
    let distance = rest.find(&format!("{written}\""))?;

    let (before, _) = rest[..distance].rsplit_once('\n')?;
    let line = &rest[before.len()..distance];
    let indent = line.len() - line.trim_start().len();
    Some(Origin {
        site: origin.site.plus(before.len() + indent),
        ..origin
    })
}
