//! Holds the ARN of an AWS managed policy against the policies that exist.

use hardpan_access::spelling::nearest;
use hardpan_model::Value;
use hardpan_model::value::text::{HOLE, known_text};
use hardpan_schemas::managed_policies::ManagedPolicy;

use super::WrongName;

pub(super) fn judge(arn: &Value) -> Option<WrongName> {
    let text = known_text(arn);
    let (start, rest) = text.split_once(":aws:policy/")?;
    let (partition, service) = start.strip_prefix("arn:")?.split_once(':')?;

    // Other partitions have policies of their own, and the table leaves out those of service-linked roles.
    let is_commercial = partition == "aws" || partition.starts_with(HOLE);
    if !is_commercial || rest.contains(HOLE) || rest.starts_with("aws-service-role/") {
        return None;
    }

    let name = rest.rsplit('/').next()?;
    let Some(policy) = policy_named(name) else {
        let meant = nearest(name, ManagedPolicy::names()).and_then(ManagedPolicy::named);
        return Some(WrongName {
            is_refused: false,
            meant: meant.map(arn_of),
        });
    };

    let path = &rest[..rest.len() - name.len()];
    if path.eq_ignore_ascii_case(&policy.path[1..]) && service.eq_ignore_ascii_case("iam:") {
        return None;
    }
    Some(WrongName {
        is_refused: true,
        meant: Some(arn_of(policy)),
    })
}

/// IAM ignores the case of a policy's name.
fn policy_named(name: &str) -> Option<ManagedPolicy> {
    if let Some(policy) = ManagedPolicy::named(name) {
        return Some(policy);
    }
    ManagedPolicy::named(ManagedPolicy::names().find(|other| other.eq_ignore_ascii_case(name))?)
}

fn arn_of(policy: ManagedPolicy) -> String {
    format!("arn:aws:iam::aws:policy{}{}", policy.path, policy.name)
}
