//! How IAM's roles, users and groups are tied to their policies and to each other.

use std::sync::LazyLock;

use crate::{TypePath, table};

/// The data source that looks up a managed policy.
pub const POLICY_LOOKUP: &str = "data.aws_iam_policy";

/// The most characters in a role's inline policies. The table lists the types with a lower limit.
const MAX_POLICY_SIZE: usize = 10_240;

pub static IDENTITIES: LazyLock<Identities> = LazyLock::new(Identities::read);

/// The contents of `data/identities.tsv`.
#[derive(Default)]
pub struct Identities {
    pub role_types: Vec<&'static str>,
    pub permission_set_types: Vec<&'static str>,
    pub user_types: Vec<&'static str>,
    pub group_types: Vec<&'static str>,
    pub managed_policy_types: Vec<&'static str>,
    /// The attributes in which a managed policy lists the identities that it is attached to.
    pub holders_attributes: Vec<&'static str>,
    /// The attributes in which a user lists its groups.
    pub groups_attributes: Vec<&'static str>,
    /// Where resources name the managed policies that they attach.
    pub attachments: Vec<TypePath>,
    pub memberships: Vec<Membership>,
    /// Where identities name their permissions boundary.
    pub boundaries: Vec<TypePath>,
    /// Where OIDC providers have their URL.
    pub oidc_urls: Vec<TypePath>,
    /// By type of identity.
    policy_sources: Vec<(&'static str, TypePath)>,
    /// By the type that holds the policy.
    size_limits: Vec<(&'static str, usize)>,
}

/// A resource type that puts users in groups.
pub struct Membership {
    pub kind: &'static str,
    pub users_path: &'static str,
    pub groups_path: &'static str,
}

impl Identities {
    fn read() -> Self {
        let mut facts = Self::default();
        for row in table::rows(include_str!("../data/identities.tsv")) {
            match row[..] {
                ["role", kind] => facts.role_types.push(kind),
                ["permission-set", kind] => facts.permission_set_types.push(kind),
                ["user", kind] => facts.user_types.push(kind),
                ["group", kind] => facts.group_types.push(kind),
                ["managed-policy", kind] => facts.managed_policy_types.push(kind),
                ["holders-attribute", name] => facts.holders_attributes.push(name),
                ["groups-attribute", name] => facts.groups_attributes.push(name),
                ["attachment", kind, path] => facts.attachments.push(TypePath { kind, path }),
                ["boundary", kind, path] => facts.boundaries.push(TypePath { kind, path }),
                ["oidc-provider", kind, path] => facts.oidc_urls.push(TypePath { kind, path }),
                ["source", identity, kind, path] => facts
                    .policy_sources
                    .push((identity, TypePath { kind, path })),
                ["membership", kind, users_path, groups_path] => {
                    facts.memberships.push(Membership {
                        kind,
                        users_path,
                        groups_path,
                    });
                }
                ["size-limit", kind, limit] => match limit.parse() {
                    Ok(limit) => facts.size_limits.push((kind, limit)),
                    Err(_) => table::malformed(&row),
                },
                _ => table::malformed(&row),
            }
        }
        facts
    }

    /// The types that give a policy to an identity of this type, and where each names the identity.
    pub fn policy_sources(&self, identity_type: &str) -> impl Iterator<Item = TypePath> {
        self.policy_sources
            .iter()
            .filter(move |(kind, _)| *kind == identity_type)
            .map(|(_, source)| *source)
    }

    /// The most characters that IAM accepts, without white space, in the policy of this type of resource.
    pub fn max_policy_size(&self, resource_type: &str) -> usize {
        match self
            .size_limits
            .iter()
            .find(|(kind, _)| *kind == resource_type)
        {
            Some((_, limit)) => *limit,
            None => MAX_POLICY_SIZE,
        }
    }
}
