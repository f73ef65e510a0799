//! The service and resource control policies that the code attaches.
//!
//! The code does not tell where in the organization its own account is, so each counts unless it is attached to an
//! account that is certainly another.

use std::collections::BTreeMap;

use hardpan_model::{Cause, Resource, Value};
use hardpan_schemas::policies::PolicyKind;
use smol_str::SmolStr;

use crate::Links;
use crate::arns::{setting, text_of};
use crate::evaluate::{Cited, Home, Layer};
use crate::links::values_at;
use crate::policy::arn::is_account_id;
use crate::policy::{Document, Policy, managed};
use crate::symbols::ACCOUNT;

#[derive(Default)]
pub struct Controls<'a> {
    /// Those of each root, unit or account that has any.
    service: Vec<Vec<Policy<'a>>>,
    resource: Vec<Policy<'a>>,
}

impl<'a> Controls<'a> {
    pub fn read(links: &'a Links<'a>, home: &Home) -> Self {
        let mut controls = Self::default();
        let mut by_target = BTreeMap::<SmolStr, Vec<Policy>>::new();

        for (policy, target) in attachments(links) {
            if is_account_id(&target) && home.account_fits(&target, ACCOUNT).is_no() {
                continue;
            }

            let kind = setting(policy, "type").or_else(|| setting(policy, "Type"));
            let policies = links
                .documents(policy)
                .iter()
                .map(|document| Policy::new(policy, document));
            match kind.as_ref().and_then(Value::as_str) {
                Some("RESOURCE_CONTROL_POLICY") => controls.resource.extend(policies),
                Some("SERVICE_CONTROL_POLICY") | None => {
                    by_target.entry(target).or_default().extend(policies)
                }
                Some(_) => {}
            }
        }

        for mut policies in by_target.into_values() {
            policies.extend(full_access_beside(&policies));
            if !policies.is_empty() {
                controls.service.push(policies);
            }
        }
        controls
    }

    pub fn is_empty(&self) -> bool {
        self.service.is_empty() && self.resource.is_empty()
    }

    pub fn levels(&self) -> usize {
        self.service.len()
    }

    /// The statements that bear on a call by one of the account's identities, or on one of its resources.
    pub fn statements(
        &self,
        is_own_caller: bool,
        is_own_resource: bool,
    ) -> impl Iterator<Item = Cited<'_>> {
        let service = if is_own_caller {
            self.service.as_slice()
        } else {
            &[]
        };
        let resource = if is_own_resource {
            self.resource.as_slice()
        } else {
            &[]
        };

        let of_service = service.iter().enumerate().flat_map(|(level, policies)| {
            policies
                .iter()
                .flat_map(move |policy| policy.cited(Layer::ServiceControl(level)))
        });
        of_service.chain(
            resource
                .iter()
                .flat_map(|policy| policy.cited(Layer::ResourceControl)),
        )
    }
}

/// Each policy with each target that it is attached to.
fn attachments<'a>(links: &Links<'a>) -> Vec<(&'a Resource, SmolStr)> {
    let mut attachments = Vec::new();
    for attachment in links.resources_of_kind("aws_organizations_policy_attachment") {
        let target = text_of(
            links,
            &attachment.attributes.get("target_id").unwrap_or_default(),
        );
        for policy in links.resources_named_at(attachment, "policy_id", "aws_organizations_policy")
        {
            attachments.push((policy, target.clone()));
        }
    }

    for policy in links.resources_of_kind("AWS::Organizations::Policy") {
        for target in values_at(&policy.attributes, "TargetIds") {
            attachments.push((policy, text_of(links, &target)));
        }
    }
    attachments
}

/// AWS attaches `FullAWSAccess` everywhere. Beside a list of what to allow it is meant to go, which code cannot show.
fn full_access_beside<'a>(policies: &[Policy<'a>]) -> Option<Policy<'a>> {
    let holder = policies.first()?.holder;
    if policies
        .iter()
        .all(|policy| policy.document.allows().next().is_none())
    {
        return Some(Policy {
            managed_name: Some("FullAWSAccess"),
            ..Policy::new(holder, &managed::administrator())
        });
    }

    let unknown = Value::opaque(Cause::Deployment(
        "whether FullAWSAccess is still attached".into(),
    ));
    Some(Policy::new(
        holder,
        &Document::new(None, PolicyKind::Control, unknown),
    ))
}
