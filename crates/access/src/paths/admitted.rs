//! Whom a resource's own policy may let in, read off its principals. The evaluator has the last word.

use super::graph::{Map, last_name};
use super::technique::Technique;
use crate::account::Asset;
use crate::evaluate::service_name;
use crate::policy::Statement;
use crate::policy::arn::whole_account;
use crate::policy::statement::is_anyone;
use crate::policy::term::has_wildcard;

#[derive(Default)]
pub struct Admitted {
    /// The declared identities that it names.
    pub named: Vec<usize>,
    /// Whether it names an account, whose identities then need a permission of their own.
    pub account: bool,
    pub everyone: bool,
    /// Whether it has any `AWS` principal, which may be an outsider.
    pub has_principals: bool,
    /// Such as `lambda`.
    pub services: Vec<String>,
}

impl Admitted {
    pub fn by(map: &Map, asset: &Asset) -> Self {
        let mut admitted = Self::default();
        for allow in asset
            .policies
            .iter()
            .flat_map(|policy| policy.document.allows())
        {
            admitted.everyone |= !allow.not_principals.is_empty();
            admitted.has_principals |=
                admitted.everyone || allow.principals_of("aws").next().is_some();
            let services = allow.principals_of("service");
            admitted
                .services
                .extend(services.map(|service| service_name(&service.pattern)));

            for id in allow.principals_of("aws") {
                let is_whole_account = whole_account(&id.pattern).is_some();
                if !is_whole_account && !is_anyone(&id.text) {
                    admitted.add_named(map, &id.pattern);
                } else if let Some(arns) = required_arns(allow) {
                    arns.for_each(|arn| admitted.add_named(map, arn));
                } else if is_whole_account {
                    admitted.account = true;
                } else {
                    admitted.everyone = true;
                }
            }
        }
        admitted
    }

    fn add_named(&mut self, map: &Map, arn: &str) {
        // A session's ARN has the role's name before its own.
        let name = match arn.split_once(":assumed-role/") {
            Some((_, session)) => session.split('/').next().unwrap_or_default(),
            None => last_name(arn),
        };
        self.named
            .extend(map.by_arn.get(name).into_iter().flatten());
    }

    pub fn may_admit(&self, identity: usize) -> bool {
        self.account || self.everyone || self.named.contains(&identity)
    }

    pub fn has_identities(&self) -> bool {
        self.account || self.everyone || !self.named.is_empty()
    }

    /// The first of a technique's services that it trusts.
    pub fn service_for<'t>(&self, technique: &'t Technique) -> Option<&'t str> {
        let mut services = technique.services.iter();
        let found = services.find(|service| {
            let name = service.trim_end_matches(".amazonaws.com");
            self.services
                .iter()
                .any(|trusted| trusted == name || trusted == "*")
        })?;
        Some(found)
    }
}

/// The only callers that a statement's condition lets through, if it lists them.
fn required_arns(allow: &Statement) -> Option<impl Iterator<Item = &str>> {
    let listing = allow.conditions.iter().find(|condition| {
        condition.key == "aws:principalarn"
            && !condition.is_negated
            && condition
                .values
                .iter()
                .all(|arn| !has_wildcard(last_name(&arn.pattern)))
    })?;
    Some(listing.values.iter().map(|arn| arn.pattern.as_str()))
}
