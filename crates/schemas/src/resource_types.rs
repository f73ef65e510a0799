//! The resource types and the condition keys of each action. `scripts/iam_resources.py` writes the data.

use std::sync::Arc;

use hardpan_syntax::memo::Memo;
use hardpan_syntax::wildcard;

use crate::table;

const TABLE: &str = include_str!("../data/iam-resources.tsv");
const GLOBAL_KEYS: &str = include_str!("../data/global-condition-keys.txt");

/// More prefixes than this are asked for only by input that makes them up.
const MAX_CACHED_SERVICES: usize = 1024;

/// One row of the table, which is split only when a policy's service is asked about.
struct Service {
    /// Each resource type's name and the pattern of its ARNs.
    types: Vec<(&'static str, &'static str)>,
    keys: Vec<&'static str>,
    /// Each action's name, and its positions in the two lists, as in `0,2/1`. They are sorted, ignoring case.
    actions: Vec<(&'static str, &'static str)>,
}

impl Service {
    fn named(prefix: &str) -> Option<Arc<Self>> {
        static SERVICES: Memo<String, Option<Arc<Service>>> = Memo::bounded(MAX_CACHED_SERVICES);
        SERVICES.get(prefix, || Self::read(prefix).map(Arc::new))
    }

    fn read(prefix: &str) -> Option<Self> {
        let pairs = |column: &'static str| {
            column
                .split(' ')
                .filter_map(|word| word.split_once('='))
                .collect()
        };

        let mut columns = table::find_sorted(TABLE, prefix)?.split('\t').skip(1);
        Some(Self {
            types: pairs(columns.next()?),
            keys: columns.next()?.split(' ').collect(),
            actions: pairs(columns.next()?),
        })
    }

    /// The positions of an action's resource types, and those of its keys.
    fn uses_of(&self, name: &str) -> Option<(&'static str, &'static str)> {
        let position = self
            .actions
            .binary_search_by(|(other, _)| lower_case(other).cmp(lower_case(name)))
            .ok()?;
        self.actions[position].1.split_once('/')
    }
}

fn lower_case(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

fn positions(list: &str) -> impl Iterator<Item = usize> {
    list.split(',').filter_map(|number| number.parse().ok())
}

/// The pattern of a resource type's ARNs, such as `arn:aws:s3:::*/*` for the type `object` of `s3`.
pub fn arn_pattern(service: &str, resource_type: &str) -> Option<&'static str> {
    let service = Service::named(service)?;
    let mut types = service.types.iter();
    let (_, pattern) = types.find(|(name, _)| name.eq_ignore_ascii_case(resource_type))?;
    Some(pattern)
}

/// The patterns of the ARNs that an action can be limited to. `None` if there is no such action.
pub fn arn_patterns_of(action: &str) -> Option<Vec<&'static str>> {
    let (prefix, name) = action.split_once(':')?;
    let service = Service::named(prefix)?;
    let (types, _) = service.uses_of(name)?;
    Some(
        positions(types)
            .map(|position| service.types[position].1)
            .collect(),
    )
}

/// The name and the ARN pattern of each resource type that an action can be limited to.
pub fn types_of(action: &str) -> Option<Vec<(&'static str, &'static str)>> {
    let (prefix, name) = action.split_once(':')?;
    let service = Service::named(prefix)?;
    let (types, _) = service.uses_of(name)?;
    Some(positions(types).map(|at| service.types[at]).collect())
}

/// The condition keys that an action lists, besides the global ones. `None` if there is no such action.
pub fn keys_of(action: &str) -> Option<Vec<&'static str>> {
    let (prefix, name) = action.split_once(':')?;
    let service = Service::named(prefix)?;
    let (_, keys) = service.uses_of(name)?;
    Some(positions(keys).map(|at| service.keys[at]).collect())
}

/// The patterns of the ARNs of all of a service's resource types. Some are other services' ARNs.
pub fn arn_patterns_in(prefix: &str) -> Vec<&'static str> {
    let Some(service) = Service::named(prefix) else {
        return Vec::new();
    };
    service.types.iter().map(|(_, pattern)| *pattern).collect()
}

/// The patterns of the condition keys that have this lower-case prefix, which is a service's or `aws`.
pub fn condition_keys(prefix: &str) -> Vec<&'static str> {
    let service = Service::named(prefix);
    let own = service.iter().flat_map(|service| &service.keys).copied();
    own.chain(GLOBAL_KEYS.lines())
        .filter(|key| {
            key.split_once(':')
                .is_some_and(|(own, _)| own.eq_ignore_ascii_case(prefix))
        })
        .collect()
}

/// Whether requests for an action can have a service's condition key. `None` if there is no such action.
pub fn takes_key(action: &str, key: &str) -> Option<bool> {
    let (prefix, name) = action.split_once(':')?;
    let service = Service::named(prefix)?;
    let (_, keys) = service.uses_of(name)?;
    Some(positions(keys).any(|position| wildcard::matches_iam(service.keys[position], key)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_action_is_found() {
        for row in table::rows(TABLE) {
            for (name, _) in row[3].split(' ').filter_map(|word| word.split_once('=')) {
                assert!(
                    arn_patterns_of(&format!("{}:{name}", row[0])).is_some(),
                    "{name}"
                );
            }
        }
        assert_eq!(takes_key("iam:passrole", "iam:passedtoservice"), Some(true));
        assert_eq!(takes_key("s3:getobject", "s3:prefix"), Some(false));
    }
}
