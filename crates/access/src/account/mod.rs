//! A deployment as IAM sees it: its identities and other resources, each with the policies that bear on it.
//!
//! One deployment is taken for one account.

mod asset;
pub(crate) mod buckets;
mod home;
mod identity;
mod implied;
mod organization;

use std::ptr;

use hardpan_model::{Origin, Resource};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub(crate) use self::asset::{Asset, is_of_type};
pub(crate) use self::identity::{Actor, Identity, IdentityKind};
use self::organization::Controls;
use crate::Links;
use crate::evaluate::{self, Cited, Decision, Home, Layer, Limits, Request, Stance, Target};
use crate::policy::Policy;

pub struct Account<'a> {
    pub(crate) links: &'a Links<'a>,
    pub(crate) home: Home,
    pub(crate) identities: Vec<Identity<'a>>,
    /// Positions among the identities, by address.
    positions: FxHashMap<&'a str, usize>,
    controls: Controls<'a>,
}

/// Something in the code that an edit can remove or narrow, such as one statement.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub resource: &'a Resource,
    pub origin: Origin,
    /// Tells it from the other such things in the resource.
    part: usize,
}

impl<'a> Place<'a> {
    pub(crate) fn new(resource: &'a Resource, origin: Origin) -> Self {
        Self {
            resource,
            origin: origin.within(resource.attributes.origin),
            part: 0,
        }
    }

    /// A statement, or the attachment of a policy whose statements are not the user's to edit.
    pub(crate) fn of_statement(policy: &Policy<'a>, cited: Cited) -> Self {
        let part = match policy.managed_name {
            Some(_) => ptr::from_ref(&*policy.document).addr(),
            None => ptr::from_ref(cited.statement).addr(),
        };
        Self {
            part,
            ..Self::new(policy.holder, policy.origin_of(cited.statement))
        }
    }

    /// The same, as one of several things in its resource.
    pub(crate) fn numbered(self, number: usize) -> Self {
        Self {
            part: number + 1,
            ..self
        }
    }

    /// Equal for the same place.
    pub(crate) fn key(&self) -> (usize, usize) {
        (ptr::from_ref(self.resource).addr(), self.part)
    }
}

/// One call to AWS.
#[derive(Clone, Copy)]
pub(crate) struct Call<'c> {
    /// In lower case.
    pub action: &'c str,
    pub target: &'c Target,
    pub context: &'c [(SmolStr, Vec<SmolStr>)],
    pub stance: Stance,
}

impl<'a> Account<'a> {
    pub fn new(links: &'a Links<'a>) -> Self {
        let identities = Identity::all(links);

        let mut positions = FxHashMap::default();
        for (position, identity) in identities.iter().enumerate() {
            positions.insert(identity.resource.address.as_str(), position);
        }

        let home = home::find(links, &identities);
        Self {
            controls: Controls::read(links, &home),
            links,
            home,
            identities,
            positions,
        }
    }

    /// Whether it has anything that a path could start from or go through. Many deployments have not.
    pub fn may_have_paths(&self) -> bool {
        let mut bucket_types = ["aws_s3_bucket", "AWS::S3::Bucket"].into_iter();
        !self.identities.is_empty()
            || bucket_types.any(|kind| buckets::any_holds_state(self.links, kind))
    }

    pub(crate) fn position_of(&self, identity: &Resource) -> Option<usize> {
        self.positions.get(identity.address.as_str()).copied()
    }

    /// Decides a call by all that bears on it, as if what is at `ignored` were not there.
    pub(crate) fn decide<'s>(
        &'s self,
        actor: Actor<'_, 's>,
        call: Call,
        resource_policies: &'s [Policy<'s>],
        ignored: Option<&Place>,
    ) -> Decision<'s> {
        let limits = Limits {
            has_boundary: !actor.boundary.is_empty(),
            service_control_levels: if actor.caller.is_outsider {
                0
            } else {
                self.controls.levels()
            },
        };

        let statements = self
            .statements(actor, call.target, resource_policies)
            .filter(|&cited| {
                let (Some(ignored), Some(policy)) = (ignored, cited.policy) else {
                    return true;
                };
                cited.statement.denies || Place::of_statement(policy, cited).key() != ignored.key()
            });
        evaluate::decide(&self.request(actor, call), statements, limits)
    }

    pub(crate) fn request<'r>(&'r self, actor: Actor<'r, '_>, call: Call<'r>) -> Request<'r> {
        Request {
            caller: actor.caller,
            action: call.action,
            target: call.target,
            context: call.context,
            stance: call.stance,
            home: &self.home,
        }
    }

    /// Every statement that bears on a call.
    pub(crate) fn statements<'s>(
        &'s self,
        actor: Actor<'_, 's>,
        target: &Target,
        resource_policies: &'s [Policy<'s>],
    ) -> impl Iterator<Item = Cited<'s>> + use<'s, 'a> {
        let in_layer = |policies: &'s [Policy<'s>], layer| {
            policies.iter().flat_map(move |policy| policy.cited(layer))
        };

        in_layer(actor.policies, Layer::Identity)
            .chain(in_layer(actor.boundary, Layer::Boundary))
            .chain(in_layer(resource_policies, Layer::Resource))
            .chain(
                self.controls
                    .statements(!actor.caller.is_outsider, !target.is_foreign),
            )
    }

    pub(crate) fn has_control_policies(&self) -> bool {
        !self.controls.is_empty()
    }
}

/// The resources that are certain to be deployed, or may be. A stand-in's mere guesses are left out.
pub(crate) fn deployed<'a>(links: &Links<'a>) -> impl Iterator<Item = &'a Resource> + use<'a> {
    let configuration = links.configuration;
    let resources = configuration.resources.iter();
    resources.filter(|resource| {
        resource.is_managed() && !configuration.guessed.contains(&resource.address)
    })
}
