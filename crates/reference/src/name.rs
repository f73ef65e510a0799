//! Finds what a name stands for, in the forms that people and agents write.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use hardpan_schemas::actions::{self, Action};
use hardpan_schemas::cloudformation::{self, ResourceType};
use hardpan_schemas::managed_policies::ManagedPolicy;
use hardpan_schemas::providers::{Library, built_in, provider_in};
use hardpan_schemas::spelling;
use hardpan_syntax::cut;

use crate::providers::choice::{self, FoundType};
use crate::sheet::squeezed;

/// The deepest paths of the largest types are about half as long.
const MAX_NAME_BYTES: usize = 1_000;
/// How much of an unknown name an error repeats.
const MAX_QUOTED_BYTES: usize = 100;
const MAX_SUGGESTIONS: usize = 5;

pub enum Subject {
    Terraform(FoundType),
    CloudFormation(FoundTemplateType),
    Action(&'static Action),
    /// A pattern in lower case, such as `s3:get*`.
    Actions(String),
    Policy(FoundPolicy),
}

pub struct FoundTemplateType {
    pub schema: Arc<ResourceType>,
    /// The dotted path that was asked for, or nothing for the whole type.
    pub path: String,
    /// A step of the path that the type does not have.
    pub unknown_step: Option<String>,
}

pub struct FoundPolicy {
    pub policy: ManagedPolicy,
    /// It was asked for by an ARN with another path.
    pub has_wrong_path: bool,
}

impl Subject {
    pub fn name(&self) -> String {
        let (name, path) = match self {
            Self::Terraform(found) => (&found.schema.name, &found.path),
            Self::CloudFormation(found) => (&found.schema.name, &found.path),
            Self::Action(action) => return action.full_name(),
            Self::Actions(pattern) => return pattern.clone(),
            Self::Policy(found) => return found.policy.name.to_owned(),
        };
        format!("{name}.{path}").trim_end_matches('.').to_owned()
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Terraform(found) => match found.schema.name.split_once('.') {
                Some(("data", _)) => "data source",
                Some(("ephemeral", _)) => "ephemeral resource",
                Some(_) => "provider",
                None => "resource",
            },
            Self::CloudFormation(_) => "CloudFormation resource",
            Self::Action(_) => "IAM action",
            Self::Actions(_) => "IAM actions",
            Self::Policy(_) => "AWS managed policy",
        }
    }
}

/// What the name stands for. The error offers near names.
pub fn resolve(name: &str, version: Option<&str>, library: &Library) -> Result<Subject> {
    let name = unquoted(name);
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        bail!("give a name such as aws_lb, data.aws_ami, AWS::SQS::Queue or s3:GetObject");
    }
    look_up(name, version, library)?.ok_or_else(|| anyhow!(unknown_name_message(name, library)))
}

pub fn find(name: &str, library: &Library) -> Option<Subject> {
    look_up(unquoted(name), None, library).ok()?
}

fn unquoted(name: &str) -> &str {
    name.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '{'))
}

fn look_up(name: &str, version: Option<&str>, library: &Library) -> Result<Option<Subject>> {
    if is_arn(name) {
        return Ok(find_policy(name));
    }
    if name.contains("::") {
        return Ok(find_template_type(name));
    }
    if name.contains(':') {
        return Ok(find_action(name));
    }
    if let Some(found) = choice::find_type(&steps_of(name), version, library)? {
        return Ok(Some(Subject::Terraform(found)));
    }
    Ok(find_policy(name))
}

fn is_arn(name: &str) -> bool {
    cut::start(name, 4).eq_ignore_ascii_case("arn:")
}

/// The parts of `aws_lb.access_logs[0].bucket` or `resource "aws_lb" "main"`, without indexes.
fn steps_of(name: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    for step in name.split(['.', ' ', '"', '[', ']']) {
        if step.contains(char::is_alphabetic) {
            steps.push(step);
        }
    }
    steps
}

fn find_template_type(name: &str) -> Option<Subject> {
    let steps = steps_of(name);
    let (kind, steps) = steps.split_first()?;
    let schema = cloudformation::get(kind).or_else(|| {
        cloudformation::get(cloudformation::names().find(|known| known.eq_ignore_ascii_case(kind))?)
    })?;

    let mut path = Vec::new();
    let mut unknown_step = None;
    let mut shape = schema.root();
    for &step in steps {
        let mut properties = shape.properties.iter();
        match properties.find(|property| squeezed(&property.name) == squeezed(step)) {
            Some(property) => {
                path.push(property.name.as_str());
                shape = schema.body_of(&schema.shapes[property.shape]);
            }
            None if path.is_empty() && step.eq_ignore_ascii_case("Properties") => {}
            None => {
                unknown_step = Some(step.to_owned());
                break;
            }
        }
    }
    Some(Subject::CloudFormation(FoundTemplateType {
        path: path.join("."),
        unknown_step,
        schema,
    }))
}

fn find_action(name: &str) -> Option<Subject> {
    let mut pattern = name.to_ascii_lowercase();
    if pattern.ends_with(':') {
        pattern.push('*');
    }

    let first = actions::expand(&pattern).next()?;
    if pattern.contains(['*', '?']) {
        return Some(Subject::Actions(pattern));
    }
    Some(Subject::Action(first))
}

/// By name or by ARN.
fn find_policy(written: &str) -> Option<Subject> {
    let name = written.rsplit('/').next()?;
    let policy = ManagedPolicy::named(name).or_else(|| {
        ManagedPolicy::named(ManagedPolicy::names().find(|known| known.eq_ignore_ascii_case(name))?)
    })?;

    let ending = format!(":aws:policy{}{}", policy.path, policy.name).to_ascii_lowercase();
    Some(Subject::Policy(FoundPolicy {
        policy,
        has_wrong_path: is_arn(written) && !written.to_ascii_lowercase().ends_with(&ending),
    }))
}

fn unknown_name_message(name: &str, library: &Library) -> String {
    let mut advice = "";
    let (what, near) = if name.contains("::") && !is_arn(name) {
        let kind = name.split('.').next().unwrap_or(name);
        (
            "CloudFormation type",
            nearest(kind, cloudformation::names()),
        )
    } else if name.contains(':') && !is_arn(name) {
        ("IAM action", near_actions(name))
    } else if is_arn(name) || (name.starts_with(char::is_uppercase) && !name.contains('_')) {
        advice = ". The policies of service-linked roles are left out, as only AWS can attach them";
        let last = name.rsplit('/').next().unwrap_or(name);
        ("AWS managed policy", nearest(last, ManagedPolicy::names()))
    } else {
        advice = ". `hardpan providers import` adds another provider or a newer release";
        ("Terraform type", near_types(name, library))
    };

    let name = cut::start(name, MAX_QUOTED_BYTES);
    if near.is_empty() {
        return format!("no {what} is named {name:?}{advice}");
    }
    format!(
        "no {what} is named {name:?}; the nearest are {}{advice}",
        near.join(", ")
    )
}

fn near_actions(name: &str) -> Vec<String> {
    let (prefix, action) = name.split_once(':').unwrap_or_default();
    let prefix = prefix.to_ascii_lowercase();

    let mut near = Vec::new();
    if actions::is_service(&prefix) {
        let pattern = format!("{prefix}:*");
        let known = actions::expand(&pattern).map(|known| known.name);
        for known in nearest(action, known) {
            near.push(format!("{prefix}:{known}"));
        }
    }

    // The action may be right and its service wrong, as in `cloudwatch:PutLogEvents`.
    if !action.contains(['*', '?']) {
        let mut elsewhere = Vec::new();
        for service in actions::services() {
            let pattern = format!("{service}:{}", action.to_ascii_lowercase());
            elsewhere.extend(actions::expand(&pattern).map(Action::full_name));
        }
        let mut likeliest = nearest(name, elsewhere.iter().map(String::as_str));
        if likeliest.is_empty() && elsewhere.len() <= MAX_SUGGESTIONS {
            elsewhere.sort();
            likeliest = elsewhere;
        }
        near.splice(0..0, likeliest);
    }
    near.truncate(MAX_SUGGESTIONS);
    near
}

fn near_types(name: &str, library: &Library) -> Vec<String> {
    let name = name.to_ascii_lowercase().replace('-', "_");
    let steps = steps_of(&name);
    let (mut prefix, kind) = match steps[..] {
        [mode @ ("data" | "ephemeral" | "provider"), kind, ..] => (format!("{mode}."), kind),
        ["resource", kind, ..] => (String::new(), kind),
        [kind, ..] if !name.contains(' ') => (String::new(), kind),
        _ => (String::new(), name.as_str()),
    };

    // All types of a provider share its name, which would make any two of them seem related.
    let provider = provider_in(kind);
    let mut schemas = choice::releases_named(provider, library);
    let mut written = kind
        .replace("load_balancer", "lb")
        .replace("loadbalancer", "lb");
    if schemas.is_empty() {
        schemas = built_in().to_vec();
    } else if prefix != "provider." {
        prefix += &format!("{provider}_");
        written = written.split_once('_').unwrap_or_default().1.to_owned();
    }

    let mut names = BTreeSet::new();
    for schema in &schemas {
        let all = schema.names().into_iter();
        let endings = all.filter_map(|known| known.strip_prefix(&prefix));
        names.extend(endings.filter(|ending| !ending.contains('.')));
    }
    let mut near = nearest(&written, names.iter().copied());
    if names.contains(written.as_str()) {
        near.insert(0, written);
    }
    for ending in &mut near {
        ending.insert_str(0, &prefix);
    }
    if actions::is_service(kind) {
        near.push(format!("{kind}:*"));
    }
    near
}

/// The few known names that `name` may have meant, the likeliest first.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut candidates: Vec<&str> = known.collect();
    candidates.retain(|&candidate| spelling::guess(name, [candidate]).is_some());

    let mut near = Vec::new();
    while near.len() < MAX_SUGGESTIONS
        && let Some(guess) = spelling::guess(name, candidates.iter().copied())
    {
        candidates.retain(|&candidate| candidate != guess.name);
        near.push(guess.name.to_owned());
    }
    near
}

/// A note that `owner` lacks something, with the nearest names that it has.
pub fn lacks<'a>(owner: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let near = nearest(name, known);
    let name = cut::start(name, MAX_QUOTED_BYTES);
    if near.is_empty() {
        return format!("{owner} has no `{name}`.");
    }
    format!(
        "{owner} has no `{name}`; the nearest are {}.",
        near.join(", ")
    )
}
