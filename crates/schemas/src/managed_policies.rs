//! What AWS's managed policies allow. `scripts/managed_policies.py` writes the data.

use crate::table;

const TABLE: &str = include_str!("../data/managed-policies.tsv");

/// How the names end of the policies outside `/service-role/` that AWS writes for one service's own role or agent.
const PRESCRIBED_ENDINGS: [&str; 6] = [
    "Policy",
    "PolicyV2",
    "Core",
    "Tier",
    "ResourceController",
    "ImageBuilder",
];

#[derive(Clone, Copy, Debug)]
pub struct ManagedPolicy {
    pub name: &'static str,
    /// Such as `/` or `/service-role/`.
    pub path: &'static str,
    /// A JSON list, in which the actions of each statement are [packed](unpack_actions).
    pub statements: &'static str,
}

impl ManagedPolicy {
    pub fn named(name: &str) -> Option<Self> {
        let mut columns = table::find_sorted(TABLE, name)?.split('\t');
        Some(Self {
            name: columns.next()?,
            path: columns.next()?,
            statements: columns.next()?,
        })
    }

    /// The name of every policy, in order.
    pub fn names() -> impl Iterator<Item = &'static str> {
        table::pairs(TABLE).map(|(name, _)| name)
    }

    /// Whether AWS's instructions for a service say to attach it, so that its breadth is not the user's choice.
    pub fn is_prescribed(self) -> bool {
        self.path == "/service-role/"
            || self.name.contains("Role")
            || PRESCRIBED_ENDINGS
                .iter()
                .any(|ending| self.name.ends_with(ending))
    }
}

/// The actions in a text such as `s3:GetObject,PutObject sqs:*`.
pub fn unpack_actions(packed: &str) -> Vec<String> {
    let mut actions = Vec::new();
    for of_service in packed.split(' ') {
        match of_service.split_once(':') {
            Some((service, names)) => {
                actions.extend(names.split(',').map(|name| format!("{service}:{name}")))
            }
            None => actions.push(of_service.to_owned()),
        }
    }
    actions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_policy_is_found_by_its_name() {
        for row in table::rows(TABLE) {
            assert_eq!(
                ManagedPolicy::named(row[0]).map(|policy| policy.statements),
                Some(row[2])
            );
        }
        assert!(ManagedPolicy::named("AmazonS3").is_none());
    }
}
