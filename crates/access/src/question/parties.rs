//! Finds the identity and the resource that a question names.

use hardpan_model::{Cause, Resource, Value};
use hardpan_schemas::identities::IDENTITIES;
use hardpan_schemas::policies::PolicyKind;
use hardpan_schemas::reach::REACH;
use smol_str::SmolStr;

use super::{Question, Unasked, sam};
use crate::account::{Account, Actor, Asset, Identity, deployed};
use crate::evaluate::{Caller, CallerKind, Target, is_on_role_session};
use crate::paths::{ANY_ACCOUNT, INTERNET, is_address_named};
use crate::policy::arn::{Arn, is_account_id, whole_account};
use crate::policy::{Document, Policy};
use crate::symbols::{self, ACCOUNT};
use crate::{Links, arns};

pub struct Asker<'a> {
    pub name: String,
    pub caller: Caller,
    pub policies: Vec<Policy<'a>>,
    pub boundary: Vec<Policy<'a>>,
}

impl<'a> Asker<'a> {
    /// One that has no policies.
    pub fn new(name: &str, caller: Caller) -> Self {
        Self {
            name: name.to_owned(),
            caller,
            policies: Vec::new(),
            boundary: Vec::new(),
        }
    }

    pub fn of(identity: &Identity<'a>) -> Self {
        Self {
            policies: identity.policies.clone(),
            boundary: identity.boundary.clone(),
            ..Self::new(&identity.resource.address, identity.caller.clone())
        }
    }

    pub fn actor(&self) -> Actor<'_, '_> {
        Actor {
            caller: &self.caller,
            policies: &self.policies,
            boundary: &self.boundary,
        }
    }
}

pub fn find_asker<'a>(
    account: &Account<'a>,
    name: &str,
    assumes: &mut Vec<String>,
) -> Result<Asker<'a>, Unasked> {
    let outsider = |caller| Asker::new(name, caller);
    if name == INTERNET || name == "anonymous" {
        return Ok(outsider(Caller::without_account(CallerKind::Anonymous, "")));
    }
    if name.ends_with(".amazonaws.com") {
        return Ok(outsider(Caller::without_account(CallerKind::Service, name)));
    }

    if let Some(asker) = sam::role_named(account, name) {
        return Ok(asker);
    }

    let mut identities: Vec<_> = account
        .identities
        .iter()
        .map(|identity| identity.resource)
        .collect();
    identities = named(account, identities, name);
    if identities.is_empty() {
        let workloads =
            deployed(account.links).filter(|resource| !REACH.of(&resource.kind).noun.is_empty());
        for workload in named(account, workloads.collect(), name) {
            identities.extend(roles_of(account.links, workload));
        }
    }
    if let Some(identity) = only_one(identities)?
        && let Some(position) = account.position_of(identity)
    {
        return Ok(Asker::of(&account.identities[position]));
    }

    let principal = symbols::without_symbols(name.trim_start_matches("account:"));
    let caller = match Arn::parse(&principal) {
        _ if name == ANY_ACCOUNT => Caller::stranger(),
        Some(arn) if is_account_id(arn.account) => Caller::named_by(&principal),
        None if whole_account(&principal).is_some() => Caller::named_by(&principal),
        _ => return Err(Unasked::NoSuchIdentity),
    };
    assumes.push("the caller's own policies, which are not in this code, allow it".to_owned());
    Ok(outsider(caller))
}

fn roles_of<'a>(links: &'a Links<'a>, workload: &'a Resource) -> Vec<&'a Resource> {
    let mut roles = Vec::new();
    for part in Asset::of(links, workload).parts {
        for path in &REACH.of(&part.kind).roles {
            for kind in &IDENTITIES.role_types {
                roles.extend(links.resources_named_at(part, path, kind));
            }
        }
    }
    roles
}

/// The resource, and the ARN of the part of it that is meant, if any.
pub fn find_resource<'a>(
    account: &mut Account<'a>,
    question: &Question,
    assumes: &mut Vec<String>,
) -> Result<(Asset<'a>, Option<SmolStr>), Unasked> {
    let links = account.links;
    let name = &*symbols::without_symbols(question.resource);
    if name == "*" {
        return Ok((
            Asset::undeclared("every resource", Target::anything()),
            None,
        ));
    }

    // The resource's name ends at one of the slashes, or with the text. A key of an address may hold slashes too.
    let ends = name
        .match_indices('/')
        .map(|(end, _)| end)
        .chain([name.len()])
        .rev();
    for (own, rest) in ends.map(|end| name.split_at(end)) {
        let lookups = links
            .configuration
            .resources
            .iter()
            .filter(|resource| resource.kind.starts_with("data."));
        let mut resources = named(account, deployed(links).chain(lookups).collect(), own);

        // Of a bucket and a role with one name, the one that the action is about is meant.
        if resources.len() > 1 {
            let mut fitting = resources.clone();
            fitting.retain(|resource| {
                resource.is_managed()
                    && Asset::of(links, resource)
                        .arn_for(question.action)
                        .is_some()
            });
            resources = if fitting.is_empty() {
                resources
            } else {
                fitting
            };
        }

        if let Some(resource) = only_one(resources)? {
            let mut asset = Asset::of(links, resource);
            if !resource.is_managed() {
                add_unseen_policy(links, &mut asset, question.action, assumes);
            }
            let part = (!rest.is_empty()).then(|| format!("{}{rest}", asset.target.arn).into());
            return Ok((asset, part));
        }
    }

    let arn = Arn::parse_whole(name).ok_or(Unasked::NoSuchResource)?;
    let mut target = Target {
        tags: None,
        ..Target::new(name)
    };
    if is_account_id(arn.account) {
        target.is_foreign = account.home.account_fits(arn.account, ACCOUNT).is_no();
        target.account = if target.is_foreign {
            arn.account.into()
        } else {
            ACCOUNT.into()
        };
        if account.home.account.is_none() {
            account.home.account = Some(arn.account.into());
            assumes.push(format!(
                "this is deployed to the resource's account, {}",
                arn.account
            ));
        }
    }
    if account.home.regions.is_empty() && !arn.region.is_empty() {
        account.home.regions.push(arn.region.into());
    }

    let mut asset = Asset::undeclared(name, target);
    add_unseen_policy(links, &mut asset, question.action, assumes);
    Ok((asset, None))
}

/// The policy of a resource that is not in the code decides only where it has to allow.
fn add_unseen_policy<'a>(
    links: &Links<'a>,
    asset: &mut Asset<'a>,
    action: &str,
    assumes: &mut Vec<String>,
) {
    let action = action.to_ascii_lowercase();
    let has_to_allow =
        asset.target.is_foreign || is_on_role_session(&action) || action.starts_with("kms:");
    let Some(holder) = links
        .configuration
        .resources
        .first()
        .filter(|_| has_to_allow)
    else {
        return assumes.push(
            "the resource's own policy, which is not in this code, neither allows nor denies it"
                .to_owned(),
        );
    };

    let unknown = Value::opaque(Cause::Deployment("the resource's own policy".into()));
    asset.policies.push(Policy::new(
        holder,
        &Document::new(None, PolicyKind::Resource, unknown),
    ));
}

/// Those of the resources that have this address, or else this ARN or this name.
fn named<'a>(account: &Account, resources: Vec<&'a Resource>, name: &str) -> Vec<&'a Resource> {
    let links = account.links;
    let has_arn = |resource: &Resource| {
        // Whoever asks with an ARN knows the account and the Region better than the code does.
        match account.home.arn_fits(
            &symbols::without_wildcards(name),
            &arns::arn_of(links, resource),
        ) {
            crate::evaluate::Truth::Maybe(doubt) => doubt.is_about_home(),
            fits => fits.is_yes(),
        }
    };
    let tests: [&dyn Fn(&Resource) -> bool; 5] = [
        &|resource| resource.address == name,
        &|resource| is_address_named(&resource.address, name),
        &|resource| name.starts_with("arn:") && has_arn(resource),
        &|resource| arns::name_of(links, resource).is_some_and(|own| own == name),
        &|resource| resource.name == name,
    ];

    for test in tests {
        let found: Vec<_> = resources
            .iter()
            .copied()
            .filter(|resource| test(resource))
            .collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

fn only_one(mut resources: Vec<&Resource>) -> Result<Option<&Resource>, Unasked> {
    resources.dedup_by_key(|resource| &resource.address);
    if resources.len() > 1 {
        return Err(Unasked::Ambiguous(
            resources
                .iter()
                .map(|resource| resource.address.clone())
                .collect(),
        ));
    }
    Ok(resources.pop())
}
