//! Finds which account and Regions the code is deployed to, as far as it tells.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::Identity;
use crate::Links;
use crate::arns::{setting, text_of};
use crate::evaluate::Home;
use crate::links::values_at;
use crate::policy::arn::Arn;
use crate::symbols::ACCOUNT;

pub fn find(links: &Links, identities: &[Identity]) -> Home {
    let mut accounts = BTreeSet::new();
    let mut regions = Some(Vec::new());

    for provider in links.resources_of_kind("provider.aws") {
        for path in ["allowed_account_ids", "assume_role.role_arn"] {
            let values = values_at(&provider.attributes, path);
            accounts.extend(
                values
                    .iter()
                    .filter_map(|value| account_in(&text_of(links, value))),
            );
        }

        match (setting(provider, "region"), &mut regions) {
            (Some(region), Some(regions)) => regions.push(text_of(links, &region)),
            _ => regions = None,
        }
    }

    // A plan knows the caller, and the ARNs of what exists.
    for caller in links.resources_of_kind("data.aws_caller_identity") {
        accounts.extend(setting(caller, "account_id").and_then(|account| account.to_text()));
    }
    for identity in identities {
        accounts.extend(account_in(&identity.caller.id));

        // An identity provider must be in the account of the role that trusts it.
        let trust = identity
            .asset
            .policies
            .iter()
            .flat_map(|policy| policy.document.allows());
        for provider in trust.flat_map(|allow| allow.principals_of("federated")) {
            accounts.extend(Arn::parse(&provider.pattern).map(|arn| arn.account.into()));
        }
    }

    accounts.retain(|account| account != ACCOUNT && !account.is_empty());
    Home {
        account: if accounts.len() == 1 {
            accounts.pop_first()
        } else {
            None
        },
        regions: regions.unwrap_or_default(),
    }
}

/// The account in an ARN, or the text itself if it is a number.
fn account_in(text: &str) -> Option<SmolStr> {
    match Arn::parse(text) {
        Some(arn) => Some(arn.account.into()),
        None if crate::policy::arn::is_account_id(text) => Some(text.into()),
        None => None,
    }
}
