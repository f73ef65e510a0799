//! Whether one identity can use a technique on one role, user, workload or store.

use hardpan_model::Resource;
use smol_str::SmolStr;

use super::graph::{Graph, Node};
use super::permits::{Subject, Use};
use super::step::{Basis, Certainty, Step, StepKind};
use super::technique::{Technique, TechniqueKind};
use crate::account::{Actor, Asset, Call, Identity, buckets};
use crate::evaluate::{Caller, CallerKind, Stance, Target};
use crate::policy::{Policy, managed};
use crate::symbols::{ACCOUNT, UNNAMED};

/// An identity that may do anything but manage IAM is no administrator, so this action is asked about too.
pub const ADMINISTRATORS_ACTION: &str = "iam:putrolepolicy";

const PROFILE_TYPES: [(&str, &str); 2] = [
    ("aws_iam_instance_profile", "role"),
    ("AWS::IAM::InstanceProfile", "Roles"),
];

impl<'a> Graph<'a> {
    /// The firmest step from an identity to a node by any of these techniques.
    pub fn best_step(&self, source: usize, target: Node, techniques: &[usize]) -> Option<Step<'a>> {
        let admitted = self.admitted(target);
        let is_admitted = admitted.everyone || admitted.named.contains(&source);
        let usable = &self.map.abilities.techniques[source];

        let mut best: Option<Step> = None;
        for &position in techniques {
            // A resource's own policy can grant what the caller's do not.
            let technique = &self.map.techniques.all[position];
            let is_granted_there = is_admitted
                && matches!(
                    technique.kind,
                    TechniqueKind::Assume | TechniqueKind::Enter | TechniqueKind::Read
                );
            if !is_granted_there && usable.binary_search(&position).is_err() {
                continue;
            }

            let Some(found) = self.use_on(source, position, target) else {
                continue;
            };
            if best
                .as_ref()
                .is_none_or(|best| found.basis.certainty < best.basis.certainty)
            {
                best =
                    Some(self.step_of(source, &self.map.asset_of(target).name, technique, found));
            }
            if best
                .as_ref()
                .is_some_and(|best| best.basis.certainty == Certainty::Firm)
            {
                break;
            }
        }
        best
    }

    pub fn step_of(
        &self,
        source: usize,
        to: &str,
        technique: &Technique,
        found: Use<'a>,
    ) -> Step<'a> {
        let mut how = format!("{} ({}", technique.how, found.actions.join(", "));
        if let Some(policy) = found.basis.managed_policy {
            how = format!("{how}, in {policy}");
        }

        if found.retagging.is_some() {
            how = format!("tags it to fit a condition, and {how}");
        }

        let from = &self.identity(source).asset.name;
        Step {
            technique: Some(found.retagging.unwrap_or(technique.id)),
            ..Step::new(
                from,
                to,
                StepKind::Technique(technique.kind),
                how + ")",
                found.basis,
            )
        }
    }

    pub fn identity(&self, position: usize) -> &'a Identity<'a> {
        &self.map.account.identities[position]
    }

    fn use_on(&self, source: usize, position: usize, target: Node) -> Option<Use<'a>> {
        let technique = &self.map.techniques.all[position];
        match (technique.kind, target) {
            (TechniqueKind::PassRole, Node::Identity(role)) => {
                self.pass_role(source, position, role)
            }
            (TechniqueKind::Assume, Node::Identity(role)) => self.assume(source, technique, role),
            (_, Node::Identity(other)) => {
                let mut found = self.on_identity(source, technique, other)?;
                if self.is_group(other) && self.is_held_back(source) {
                    return None;
                }
                if self.is_group(other)
                    && matches!(self.identity(source).caller.kind, CallerKind::Role)
                {
                    found.basis.assume(
                        Certainty::Likely,
                        "the caller also has some user's credentials".to_owned(),
                    );
                }
                Some(found)
            }
            (_, Node::Control(asset)) if !self.meets_needs(technique, asset) => None,
            (_, Node::Control(asset)) => self.on_asset(
                self.identity(source).actor(),
                technique,
                &self.map.assets[asset],
            ),
            (_, Node::Contents(asset)) => self.read(
                self.identity(source).actor(),
                technique,
                &self.map.assets[asset],
            ),
        }
    }

    pub fn on_asset(
        &self,
        actor: Actor<'_, 'a>,
        technique: &Technique,
        asset: &'a Asset<'a>,
    ) -> Option<Use<'a>> {
        let subject = Subject {
            asset,
            policies: &asset.policies,
            context: &[],
        };
        self.on_subject(actor, technique, &subject)
    }

    /// A technique that calls IAM about an identity. A role's trust policy has no say in that.
    pub fn on_identity(
        &self,
        source: usize,
        technique: &Technique,
        other: usize,
    ) -> Option<Use<'a>> {
        let other = self.identity(other);
        let boundary = other.boundary_arns(self.map.account.links);
        self.on_iam_resource(source, technique, &other.asset, boundary)
    }

    pub fn on_iam_resource(
        &self,
        source: usize,
        technique: &Technique,
        asset: &Asset<'a>,
        boundary: Vec<SmolStr>,
    ) -> Option<Use<'a>> {
        let subject = Subject {
            asset,
            policies: &[],
            context: &[("iam:permissionsboundary".into(), boundary)],
        };
        self.on_subject(self.identity(source).actor(), technique, &subject)
    }

    fn on_subject(
        &self,
        actor: Actor<'_, 'a>,
        technique: &Technique,
        subject: &Subject<'_, 'a>,
    ) -> Option<Use<'a>> {
        let as_it_is = self
            .permits
            .technique(actor, technique, &technique.actions, Some(subject));
        as_it_is.or_else(|| self.after_retagging(actor, technique, subject))
    }

    fn assume(&self, source: usize, technique: &Technique, role: usize) -> Option<Use<'a>> {
        if source == role {
            return None;
        }
        self.on_asset(
            self.identity(source).actor(),
            technique,
            &self.identity(role).asset,
        )
    }

    fn read(
        &self,
        actor: Actor<'_, 'a>,
        technique: &Technique,
        store: &'a Asset<'a>,
    ) -> Option<Use<'a>> {
        let mut found = self.on_asset(actor, technique, store)?;
        if found.basis.is_partial && self.reads_own_state(actor, technique, store) {
            found.basis.is_partial = false;
        }
        let Some(key) = store.key(self.map.account.links) else {
            return Some(found);
        };

        let call = Call {
            action: "kms:decrypt",
            target: &key.target,
            context: &store.key_context(),
            stance: Stance::Intruder,
        };
        found
            .basis
            .require(self.permits.call(actor, call, &key.policies)?);
        Some(found)
    }

    /// Whether the actor can read the very object that this deployment's backend names in a bucket.
    fn reads_own_state(
        &self,
        actor: Actor<'_, 'a>,
        technique: &Technique,
        bucket: &'a Asset<'a>,
    ) -> bool {
        let mut states = self.map.state_buckets.iter();
        if !states.any(|&state| self.map.assets[state].name == bucket.name) {
            return false;
        }
        let Some(key) = buckets::backend_key(self.map.account.links) else {
            return false;
        };

        let call = Call {
            action: &technique.actions[0][0].name,
            target: &bucket
                .target
                .with_arn(format!("{}/{key}", bucket.target.arn)),
            context: &[],
            stance: Stance::Intruder,
        };
        self.permits.call(actor, call, &bucket.policies).is_some()
    }

    fn pass_role(&self, source: usize, position: usize, role: usize) -> Option<Use<'a>> {
        let technique = &self.map.techniques.all[position];
        let service = self.admitted(Node::Identity(role)).service_for(technique)?;
        let asset = &self.identity(role).asset;

        let found = self.pass_role_to(source, position, service, &asset.target)?;
        if !technique.needs.is_empty()
            && !self.has_instance_profile(source, self.identity(role).resource)
        {
            return None;
        }

        // The trust policy may limit the service to some resources, which the caller is taken to be able to name.
        let caller = Caller::without_account(CallerKind::Service, service);
        let call = Call {
            action: "sts:assumerole",
            target: &asset.target,
            context: &[("aws:sourceaccount".into(), vec![ACCOUNT.into()])],
            stance: Stance::Intruder,
        };
        let mut found = found;
        found.basis.require(
            self.permits
                .call(Actor::outsider(&caller), call, &asset.policies)?,
        );
        Some(found)
    }

    /// Whether the identity can pass this role to the service, and have the service run something.
    pub fn pass_role_to(
        &self,
        source: usize,
        position: usize,
        service: &str,
        role: &Target,
    ) -> Option<Use<'a>> {
        let technique = &self.map.techniques.all[position];
        let actor = self.identity(source).actor();

        let launch = self
            .launches
            .borrow_mut()
            .entry((source, position))
            .or_insert_with(|| {
                self.permits
                    .technique(actor, technique, &technique.actions[1..], None)
            })
            .clone()?;

        let call = Call {
            action: &technique.actions[0][0].name,
            target: role,
            context: &[("iam:passedtoservice".into(), vec![service.into()])],
            stance: Stance::Intruder,
        };
        let mut basis = self.permits.call(actor, call, &[])?;
        basis.require(launch.basis);
        Some(Use {
            basis,
            actions: [
                vec![technique.actions[0][0].written.clone()],
                launch.actions,
            ]
            .concat(),
            retagging: None,
        })
    }

    /// An instance takes a role only through a profile, so there must be one or a way to make one.
    fn has_instance_profile(&self, source: usize, role: &Resource) -> bool {
        let links = self.map.account.links;
        if PROFILE_TYPES
            .iter()
            .any(|(kind, path)| !links.linked(role, kind, path).is_empty())
        {
            return true;
        }

        let call = Call {
            action: "iam:addroletoinstanceprofile",
            target: &Target::new(format!("arn:aws:iam::{ACCOUNT}:instance-profile/*")),
            context: &[],
            stance: Stance::Intruder,
        };
        self.permits
            .call_on_some(self.identity(source).actor(), call, &[])
            .is_some()
    }

    /// Whether a workload has the agent or the setting that a technique goes through.
    fn meets_needs(&self, technique: &Technique, asset: usize) -> bool {
        if technique.needs_code() {
            return self.map.assets[asset]
                .arn_for(&technique.actions[0][0].name)
                .is_some();
        }
        let Some(resource) = self.map.assets[asset].resource() else {
            return true;
        };

        technique.needs.is_empty()
            || technique.needs.iter().any(|need| {
                if !need.contains(':') {
                    return resource.attributes.get(need).is_some_and(|setting| {
                        setting.is_unknown() || setting.to_bool() == Some(true)
                    });
                }

                // What cannot be read of the role's policies may allow it.
                let call = Call {
                    action: &need.to_ascii_lowercase(),
                    target: &Target::new(""),
                    context: &[],
                    stance: Stance::Intruder,
                };
                let mut roles = self.map.roles[asset].iter();
                roles.any(|&role| {
                    !self
                        .map
                        .account
                        .decide(self.identity(role).actor(), call, &[], None)
                        .is_denied()
                })
            })
    }

    /// Whether an identity's boundary or its Deny statements would keep it from being administrator, whatever it got.
    pub fn is_held_back(&self, position: usize) -> bool {
        let identity = self.identity(position);
        let mut policies = identity.policies.clone();
        policies.push(Policy::new(identity.resource, &managed::administrator()));

        let granted_everything = Actor {
            policies: &policies,
            ..identity.actor()
        };
        self.allows_everything(granted_everything).is_none()
    }

    /// Whether these policies allow every action on every resource.
    pub fn allows_everything<'s>(&self, actor: Actor<'_, 's>) -> Option<Basis<'s>>
    where
        'a: 's,
    {
        let call = Call {
            action: UNNAMED,
            target: &Target::anything(),
            context: &[],
            stance: Stance::Intruder,
        };
        let mut basis = self.permits.call(actor, call, &[])?;

        let call = Call {
            action: ADMINISTRATORS_ACTION,
            target: &typical_in_iam("role"),
            ..call
        };
        basis.require(self.permits.call(actor, call, &[])?);
        Some(basis)
    }
}

/// A role, user, group or policy that no policy names.
pub fn typical_in_iam(noun: &str) -> Target {
    Target::typical(format!("arn:aws:iam::{ACCOUNT}:{noun}/{UNNAMED}"))
}
