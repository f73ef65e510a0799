//! Which policies are attached to an identity, and which groups a user is in.

use std::slice;

use hardpan_model::{Cause, Resource, Value};
use hardpan_schemas::TypePath;
use hardpan_schemas::identities::{IDENTITIES, POLICY_LOOKUP};
use hardpan_schemas::managed_policies::ManagedPolicy;
use hardpan_schemas::policies::PolicyKind;

use super::answer::Answer;
use super::document::Document;
use super::term::Term;
use super::written::at_path;
use super::{Policy, managed};
use crate::Links;
use crate::arns::is_left_to_deployment;
use crate::links::owner_of;

/// Whether a managed policy is used as a permissions boundary and as nothing else. Then it grants nothing, however
/// wide it is.
pub fn is_only_a_boundary(links: &Links, policy: &Resource) -> bool {
    IDENTITIES
        .managed_policy_types
        .contains(&policy.kind.as_str())
        && !IDENTITIES
            .holders_attributes
            .iter()
            .any(|path| is_set(policy, path))
        && is_named_at(links, policy, &IDENTITIES.boundaries)
        && !is_named_at(links, policy, &IDENTITIES.attachments)
}

/// An identity's permissions boundary. It is empty if there is none.
pub fn boundary_of<'a>(links: &Links<'a>, identity: &'a Resource) -> Vec<Policy<'a>> {
    let mut policies = Vec::new();
    for arn in arns_at(links, identity, &IDENTITIES.boundaries) {
        policies.extend(policies_with_arn(links, identity, &arn));
    }
    policies
}

fn is_set(resource: &Resource, path: &str) -> bool {
    !at_path(&resource.attributes, path).is_empty()
}

/// Whether another resource is certain to name this one in any of these places.
fn is_named_at(links: &Links, resource: &Resource, places: &[TypePath]) -> bool {
    places.iter().any(|place| {
        let companions = links.linked(resource, place.kind, place.path);
        companions.iter().any(|companion| !companion.is_unknown())
    })
}

/// The ARNs that a resource has in any of these places.
fn arns_at(links: &Links, resource: &Resource, places: &[TypePath]) -> Vec<Term> {
    let mut arns = Vec::new();
    for place in places {
        if resource.kind == place.kind
            && let Some(attached) = resource.attributes.get(place.path)
            && !is_left_to_deployment(resource, &attached)
        {
            arns.extend(Term::list(Some(links), &attached));
        }
    }
    arns.retain(|arn| !arn.text.is_empty());
    arns
}

/// The names of the AWS managed policies that a resource attaches.
pub fn managed_policies(links: &Links, resource: &Resource) -> Value {
    if resource.kind == POLICY_LOOKUP {
        // One that is in use is reported where it is attached, if it is.
        let name = if is_lookup_used(links, resource) {
            None
        } else {
            name_in_lookup(&resource.attributes)
        };
        return Value::list(name);
    }

    let mut names = Vec::new();
    for arn in arns_at(links, resource, &IDENTITIES.attachments) {
        let Some(name) = name_of_policy(links, &arn) else {
            continue;
        };
        let name = name.with_origin(arn.value.origin);

        match &arn.present {
            Answer::Maybe(unknown) => names.push(Value::either(unknown, [name, "".into()])),
            _ => names.push(name),
        }
    }
    Value::list(names)
}

fn is_lookup_used(links: &Links, lookup: &Resource) -> bool {
    if is_named_at(links, lookup, &IDENTITIES.attachments) {
        return true;
    }

    // Only a reference counts here. A block that merely has the policy's name in it does not use the lookup.
    let owner = owner_of(&lookup.attributes).cloned().unwrap_or_default();
    let nameless = Resource {
        attributes: Value::owned_object(owner, Vec::new()),
        ..lookup.clone()
    };
    links.is_referenced(&nameless)
}

/// The name of the AWS managed policy with this ARN, which may come from a lookup.
fn name_of_policy(links: &Links, arn: &Term) -> Option<Value> {
    if !arn.is_known()
        && let Some(lookup) = links.targets(&arn.value, POLICY_LOOKUP).first()
    {
        return name_in_lookup(lookup);
    }
    name_in_arn(arn)
}

fn name_in_lookup(lookup: &Value) -> Option<Value> {
    if let Some(name) = lookup.get("name")
        && !name.is_null()
    {
        return Some(name);
    }
    name_in_arn(Term::list(None, &lookup.get("arn")?).first()?)
}

/// `ReadOnlyAccess` for `arn:aws:iam::aws:policy/ReadOnlyAccess`. `None` for a customer's own policy.
fn name_in_arn(arn: &Term) -> Option<Value> {
    if arn.could_be_anything() {
        return Some(arn.value.clone());
    }

    let shown = arn.shown();
    let (_, path) = shown.split_once(":aws:policy/")?;
    match path.rsplit('/').next()? {
        "…" => Some(Value::derived_unknown(
            "policy",
            slice::from_ref(&arn.value),
        )),
        name => Some(Value::from(name).with_origin(arn.value.origin)),
    }
}

/// Every resource that gives the identity a policy, and last the identity itself.
fn policy_sources<'a>(links: &Links<'a>, identity: &'a Resource) -> Vec<&'a Resource> {
    let mut sources = Vec::new();
    for place in IDENTITIES.policy_sources(&identity.kind) {
        for companion in links.linked(identity, place.kind, place.path) {
            sources.extend(links.resource_of(&companion));
        }
    }
    sources.push(identity);
    sources
}

/// An identity's inline and attached policies, without those of a user's groups.
pub fn policies_of<'a>(links: &Links<'a>, identity: &'a Resource) -> Vec<Policy<'a>> {
    let mut policies = Vec::new();
    for source in policy_sources(links, identity) {
        for document in links.documents(source) {
            let is_unset = is_left_to_deployment(source, &document.content.body);
            if document.kind == PolicyKind::Identity && !is_unset {
                policies.push(Policy::new(source, document));
            }
        }
        policies.extend(attached_by(links, source));
    }
    policies
}

/// The managed policies that a resource attaches.
pub fn attached_by<'a>(links: &Links<'a>, source: &'a Resource) -> Vec<Policy<'a>> {
    let mut policies = Vec::new();
    for arn in arns_at(links, source, &IDENTITIES.attachments) {
        policies.extend(policies_with_arn(links, source, &arn));
    }
    policies
}

/// What the ARN in `source` stands for: one of AWS's policies, one in the code, or else one that cannot be read.
fn policies_with_arn<'a>(links: &Links<'a>, source: &'a Resource, arn: &Term) -> Vec<Policy<'a>> {
    let attached = |document| Policy {
        attached_at: arn.value.origin.within(source.attributes.origin),
        present: arn.present.clone(),
        ..Policy::new(source, &document)
    };

    if let Some(name) = name_of_policy(links, arn)
        && let Some(policy) = name.as_str().and_then(ManagedPolicy::named)
    {
        return vec![Policy {
            managed_name: Some(policy.name),
            ..attached(managed::document_of(policy))
        }];
    }

    let mut policies = Vec::new();
    for kind in &IDENTITIES.managed_policy_types {
        for declared in links.resources_named_by(Some(source), &arn.value, kind) {
            for document in links.documents(declared) {
                policies.push(Policy {
                    present: arn.present.clone(),
                    ..Policy::new(declared, document)
                });
            }
        }
    }
    if !policies.is_empty() {
        return policies;
    }

    let unknown = match arn.value.to_text() {
        Some(text) => Value::opaque(Cause::Deployment(format!("the policy {text}").into())),
        None => Value::derived_unknown("policy", slice::from_ref(&arn.value)),
    };
    vec![attached(Document::new(None, PolicyKind::Identity, unknown))]
}

/// The groups that an identity is in. Only a user has any.
pub fn groups_of<'a>(links: &Links<'a>, identity: &Resource) -> Vec<&'a Resource> {
    if !IDENTITIES.user_types.contains(&identity.kind.as_str()) {
        return Vec::new();
    }

    let mut names = Vec::new();
    for membership in &IDENTITIES.memberships {
        for companion in links.linked(identity, membership.kind, membership.users_path) {
            names.extend(companion.get(membership.groups_path));
        }
    }
    for attribute in &IDENTITIES.groups_attributes {
        names.extend(identity.attributes.get(attribute));
    }
    named_resources(links, &Value::list(names), &IDENTITIES.group_types)
}

fn named_resources<'a>(links: &Links<'a>, names: &Value, kinds: &[&str]) -> Vec<&'a Resource> {
    let mut resources = Vec::new();
    for kind in kinds {
        for target in links.targets(names, kind) {
            resources.extend(links.resource_of(&target));
        }
    }
    resources
}
