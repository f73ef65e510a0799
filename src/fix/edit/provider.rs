//! Keeps a fix from writing an argument that the pinned AWS provider does not have.

use hardpan_iac::{Pos, Resource, hcl};

use super::{Edited, Patch};
use crate::fix::survey::Part;

/// What the built-in fixes add that release 5.100 lacks, with a release that is needed at least.
const RECENT: [(&str, &str, [u32; 2]); 2] = [
    ("aws_eks_cluster", "deletion_protection", [6, 9]),
    ("aws_iam_service_specific_credential", "credential_age_days", [6, 0]),
];

pub fn check_provider(part: &Part, resource: &Resource, patch: &Patch) -> Edited {
    let is_added = |argument: &str| patch.0.iter().any(|(name, _)| name == argument);
    let Some((_, argument, needed)) =
        RECENT.iter().find(|(kind, argument, _)| *kind == resource.kind && is_added(argument))
    else {
        return Ok(());
    };
    let settings = part.resources.iter().filter(|block| block.kind == "terraform");
    let required = settings.filter_map(|block| block.attributes.get("required_providers"));
    let required = required.flat_map(|blocks| super::patch::each(&blocks)).filter_map(|block| block.get("aws"));
    let constraints = required.filter_map(|aws| Some(aws.get("version").unwrap_or(aws).as_str()?.to_owned()));
    if constraints.chain(locked(part)).any(|all| all.split(',').any(|one| stays_below(one, *needed))) {
        return Err(format!("the AWS provider is pinned to a release that has no `{argument}`"));
    }
    Ok(())
}

fn locked(part: &Part) -> Option<String> {
    let text = part.reading.workspace.tree.read(&part.resources.root.join(".terraform.lock.hcl")).ok()?;
    let body = hcl::parse(&text, Pos::NONE).ok()?.body;
    let aws = body.blocks_of("provider").find(|block| block.label(0).ends_with("/hashicorp/aws"))?;
    aws.body.expr("version")?.as_str().map(str::to_owned)
}

/// Whether one condition, such as `~> 5.0`, admits only releases before `release`.
fn stays_below(condition: &str, release: [u32; 2]) -> bool {
    let (operator, version) = condition.split_at(condition.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let numbers: Vec<u32> = version.trim().split('.').map_while(|number| number.parse().ok()).collect();
    let Some(&major) = numbers.first() else { return false };
    let bound = [major, numbers.get(1).copied().unwrap_or(0)];
    match operator.trim() {
        "~>" if numbers.len() < 3 => major < release[0],
        "" | "=" | "<=" | "~>" => bound < release,
        "<" => bound <= release,
        _ => false,
    }
}
