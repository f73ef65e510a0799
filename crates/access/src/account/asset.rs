//! A resource as what a request is about: its ARN, its tags and its own policy.

use std::ptr;

use hardpan_model::value::json;
use hardpan_model::{Resource, Value};
use hardpan_schemas::arns::form_of;
use hardpan_schemas::policies::PolicyKind;
use hardpan_schemas::reach::REACH;
use hardpan_schemas::resource_types;
use hardpan_syntax::wildcard;
use smol_str::SmolStr;

use super::implied;
use crate::arns::{self, is_left_to_deployment, setting};
use crate::evaluate::{Tags, Target};
use crate::links::values_at;
use crate::policy::arn::Arn;
use crate::policy::{CURRENT_VERSION, Document, Policy};
use crate::{Links, symbols};

const CODE_TYPES: [&str; 4] = [
    "aws_ecr_repository",
    "AWS::ECR::Repository",
    "aws_launch_template",
    "AWS::EC2::LaunchTemplate",
];
const KEY_TYPES: [&str; 2] = ["aws_kms_key", "AWS::KMS::Key"];

#[derive(Clone)]
pub struct Asset<'a> {
    /// Its address, or words such as `every bucket`.
    pub name: SmolStr,
    /// Such as `bucket`. Empty for a type that neither holds data nor runs code.
    pub noun: &'static str,
    /// Whether it holds data.
    pub is_store: bool,
    pub target: Target,
    /// The pattern of the ARNs of what it holds, such as a bucket's objects.
    pub inner: Option<SmolStr>,
    /// The ARNs of what a workload's code is read from, such as a script in a bucket.
    pub code: Vec<SmolStr>,
    pub policies: Vec<Policy<'a>>,
    /// The resource, and then all whose settings count as its own. Empty for one that is not in the code.
    pub parts: Vec<&'a Resource>,
}

impl<'a> Asset<'a> {
    pub fn of(links: &'a Links<'a>, resource: &'a Resource) -> Self {
        let parts = parts_of(links, resource);
        let facts = REACH.of(&resource.kind);
        Self {
            name: resource.address.clone(),
            noun: facts.noun,
            is_store: facts.is_store,
            target: Target {
                tags: tags_of(links, resource),
                ..Target::new(arns::arn_of(links, resource))
            },
            inner: arns::inner_arn_of(links, resource),
            code: code_of(links, &parts),
            policies: policies_of(links, &parts),
            parts,
        }
    }

    /// What stands for every resource of a type in the account, in the code or not.
    pub fn typical(kind: &str) -> Option<Self> {
        let form = form_of(kind)?;
        let noun = REACH.of(kind).noun;
        let inner = form.inner.map(|inner| inner.replace("{arn}", form.arn));

        Some(Self {
            noun,
            is_store: REACH.of(kind).is_store,
            inner: inner.as_deref().map(arns::unnamed_arn),
            ..Self::undeclared(
                &format!("every {noun}"),
                Target::typical(arns::unnamed_arn(form.arn)),
            )
        })
    }

    pub fn undeclared(name: &str, target: Target) -> Self {
        Self {
            name: name.into(),
            noun: "",
            is_store: false,
            target,
            inner: None,
            code: Vec::new(),
            policies: Vec::new(),
            parts: Vec::new(),
        }
    }

    pub fn resource(&self) -> Option<&'a Resource> {
        self.parts.first().copied()
    }

    /// Its own ARN, the pattern of its contents', and those of its code.
    pub fn arns(&self) -> impl Iterator<Item = &SmolStr> {
        [&self.target.arn]
            .into_iter()
            .chain(&self.inner)
            .chain(&self.code)
    }

    /// Of those, whichever the action is called on.
    pub fn arn_for(&self, action: &str) -> Option<&SmolStr> {
        let patterns = resource_types::arn_patterns_of(action)?;
        self.arns()
            .find(|arn| patterns.iter().any(|pattern| is_of_type(pattern, arn)))
    }

    /// The key in this code without which its data cannot be read.
    pub fn key(&self, links: &'a Links<'a>) -> Option<Self> {
        for part in &self.parts {
            for path in &REACH.of(&part.kind).keys {
                let mut names = values_at(&part.attributes, path);
                for (kind, path) in [
                    ("aws_kms_alias", "target_key_id"),
                    ("AWS::KMS::Alias", "TargetKeyId"),
                ] {
                    for alias in
                        links.resources_named_by(Some(part), &Value::list(names.clone()), kind)
                    {
                        names.extend(alias.attributes.get(path));
                    }
                }

                let names = Value::list(names);
                let mut keys = KEY_TYPES
                    .iter()
                    .flat_map(|kind| links.resources_named_by(Some(part), &names, kind));
                if let Some(key) = keys.next() {
                    return Some(Self::of(links, key));
                }
            }
        }
        None
    }

    /// The context of the call that its service makes to KMS on the caller's behalf.
    pub fn key_context(&self) -> Vec<(SmolStr, Vec<SmolStr>)> {
        let service = Arn::parse(&self.target.arn).map_or("", |arn| arn.service);
        let via = format!("{service}.{}.amazonaws.com", symbols::REGION);
        vec![
            ("kms:viaservice".into(), vec![via.into()]),
            ("aws:viaawsservice".into(), vec!["true".into()]),
        ]
    }
}

/// Whether an ARN has the form of a resource type's.
pub fn is_of_type(pattern: &str, arn: &str) -> bool {
    match (Arn::parse(pattern), Arn::parse(arn)) {
        (Some(wanted), Some(given)) => {
            wanted.service == given.service
                && wildcard::matches_iam(wanted.resource, given.resource)
        }
        _ => false,
    }
}

fn parts_of<'a>(links: &Links<'a>, resource: &'a Resource) -> Vec<&'a Resource> {
    let mut parts = vec![resource];

    // The table has no cycle, so this ends.
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        let facts = REACH.of(&part.kind);
        for link in &facts.parts {
            parts.extend(links.resources_named_at(part, link.path, link.kind));
        }
        for link in &facts.settings {
            parts.extend(links.resources_naming(part, link.kind, link.path));
        }
        next += 1;
    }

    parts.retain(|part| {
        ptr::eq(*part, resource) || !links.configuration.guessed.contains(&part.address)
    });
    parts
}

fn code_of(links: &Links, parts: &[&Resource]) -> Vec<SmolStr> {
    let mut found = Vec::new();
    for part in parts {
        for source in REACH
            .of(&part.kind)
            .code
            .iter()
            .flat_map(|path| values_at(&part.attributes, path))
        {
            for kind in CODE_TYPES {
                let named = links.resources_named_by(Some(part), &source, kind);
                found.extend(named.iter().map(|resource| arns::arn_of(links, resource)));
            }

            let text = arns::text_of(links, &source);
            if let Some(object) = text.strip_prefix("s3://") {
                found.push(format!("arn:aws:s3:::{object}").into());
            } else if text.starts_with("arn:aws:s3:::") {
                found.push(format!("{text}/*").into());
            }
        }
    }
    found
}

fn policies_of<'a>(links: &'a Links<'a>, parts: &[&'a Resource]) -> Vec<Policy<'a>> {
    let mut policies = Vec::new();
    for &part in parts {
        for document in links.documents(part) {
            if document.kind != PolicyKind::Identity
                && !is_left_to_deployment(part, &document.content.body)
            {
                policies.push(Policy::new(part, document));
            }
        }

        if let Some(statement) = implied::statement(links, parts, part) {
            policies.push(policy_of_statement(links, part, statement));
        }
    }

    // A key without a policy gets one that leaves the decision to IAM.
    let has_own = policies
        .iter()
        .any(|policy| policy.holder.kind != implied::GRANT_TYPE);
    if !has_own && KEY_TYPES.contains(&parts[0].kind.as_str()) {
        let own_account = Value::reference(&"AWS".into(), "AccountId");
        let statement = Value::object([
            ("Effect", "Allow".into()),
            ("Action", "kms:*".into()),
            ("Principal", Value::object([("AWS", own_account)])),
        ]);
        policies.push(policy_of_statement(links, parts[0], statement));
    }
    policies
}

fn policy_of_statement<'a>(links: &Links, holder: &'a Resource, statement: Value) -> Policy<'a> {
    let body = Value::object([
        ("Version", CURRENT_VERSION.into()),
        ("Statement", statement),
    ]);
    Policy::new(
        holder,
        &Document::new(Some(links), PolicyKind::Resource, body),
    )
}

fn tags_of(links: &Links, resource: &Resource) -> Tags {
    let mut names = ["tags_all", "tags", "Tags"].into_iter();
    let Some(written) = names.find_map(|name| setting(resource, name)) else {
        return Some(Vec::new());
    };
    if written.is_unknown() {
        return None;
    }

    // A template has a list of pairs, where Terraform has a map.
    let mut entries: Vec<_> = written.entries().collect();
    for pair in written.items() {
        entries.push((
            json::key_text(&pair.get("Key")?)?.into(),
            pair.get("Value")?,
        ));
    }

    let tags = entries
        .iter()
        .map(|(key, value)| (key.to_lowercase().into(), arns::text_of(links, value)));
    Some(tags.collect())
}
