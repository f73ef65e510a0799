//! Roles, users, groups and permission sets, each with all of its policies.

use hardpan_model::Resource;
use hardpan_schemas::identities::IDENTITIES;
use smol_str::SmolStr;

use super::{Asset, deployed};
use crate::evaluate::{Caller, CallerKind};
use crate::policy::{Policy, attached};
use crate::symbols::{ACCOUNT, UNNAMED};
use crate::{Links, arns};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdentityKind {
    Role,
    User,
    /// It acts through its members.
    Group,
    /// It acts through the roles that Identity Center makes of it.
    PermissionSet,
}

impl IdentityKind {
    fn of(resource: &Resource) -> Option<Self> {
        let kinds = [
            (&IDENTITIES.role_types, Self::Role),
            (&IDENTITIES.user_types, Self::User),
            (&IDENTITIES.group_types, Self::Group),
            (&IDENTITIES.permission_set_types, Self::PermissionSet),
        ];
        let mut kinds = kinds.into_iter();
        kinds.find_map(|(types, kind)| types.contains(&resource.kind.as_str()).then_some(kind))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Role => "role",
            Self::User => "user",
            Self::Group => "group",
            Self::PermissionSet => "permission set",
        }
    }
}

pub struct Identity<'a> {
    pub resource: &'a Resource,
    pub kind: IdentityKind,
    pub caller: Caller,
    /// It as what others act on. A role's policy there is its trust policy.
    pub asset: Asset<'a>,
    /// A user's include those of its groups.
    pub policies: Vec<Policy<'a>>,
    pub boundary: Vec<Policy<'a>>,
    pub groups: Vec<&'a Resource>,
}

/// A caller, with its own policies.
#[derive(Clone, Copy)]
pub struct Actor<'c, 's> {
    pub caller: &'c Caller,
    pub policies: &'s [Policy<'s>],
    pub boundary: &'s [Policy<'s>],
}

impl<'c> Actor<'c, '_> {
    pub fn outsider(caller: &'c Caller) -> Self {
        Self {
            caller,
            policies: &[],
            boundary: &[],
        }
    }
}

impl<'a> Identity<'a> {
    pub fn all(links: &'a Links<'a>) -> Vec<Self> {
        let mut identities = Vec::new();
        for resource in deployed(links) {
            if let Some(kind) = IdentityKind::of(resource) {
                identities.push(Self::new(links, resource, kind));
            }
        }
        identities
    }

    fn new(links: &'a Links<'a>, resource: &'a Resource, kind: IdentityKind) -> Self {
        let mut asset = Asset::of(links, resource);
        asset.noun = kind.noun();

        let groups = attached::groups_of(links, resource);
        let mut policies = attached::policies_of(links, resource);
        for group in &groups {
            policies.extend(attached::policies_of(links, group));
        }

        let (caller_kind, id) = match kind {
            IdentityKind::Role => (CallerKind::Role, asset.target.arn.clone()),
            IdentityKind::User => (CallerKind::User, asset.target.arn.clone()),
            IdentityKind::Group => (
                CallerKind::User,
                format!("arn:aws:iam::{ACCOUNT}:user/{UNNAMED}").into(),
            ),
            IdentityKind::PermissionSet => {
                (CallerKind::Role, role_of_permission_set(links, resource))
            }
        };
        let caller = Caller {
            kind: caller_kind,
            id,
            tags: asset.target.tags.clone(),
            ..Caller::holder()
        };

        Self {
            boundary: attached::boundary_of(links, resource),
            resource,
            kind,
            caller,
            asset,
            policies,
            groups,
        }
    }

    pub fn actor(&self) -> Actor<'_, '_> {
        Actor {
            caller: &self.caller,
            policies: &self.policies,
            boundary: &self.boundary,
        }
    }

    /// The value of `iam:PermissionsBoundary` in a request about it.
    pub fn boundary_arns(&self, links: &Links) -> Vec<SmolStr> {
        let mut places = IDENTITIES.boundaries.iter();
        let arn = places.find_map(|place| arns::setting(self.resource, place.path));
        Vec::from_iter(arn.map(|arn| arns::text_of(links, &arn)))
    }
}

fn role_of_permission_set(links: &Links, resource: &Resource) -> SmolStr {
    let name = arns::name_of(links, resource).unwrap_or_default();
    format!(
        "arn:aws:iam::{ACCOUNT}:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_{name}_{UNNAMED}"
    )
    .into()
}
