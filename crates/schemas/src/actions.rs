//! AWS's action names and access levels. `scripts/iam_actions.py` writes the data.
//!
//! Each line of the data is a service's prefix and then its actions, as in `s3 GetObject=R PutObject=W`. The letter is
//! the access level. It is in lower case for an action that cannot be limited to some resources.

use std::sync::{LazyLock, OnceLock};

use hardpan_syntax::wildcard;
use rustc_hash::FxHashMap;

/// AWS's access levels, with listing counted as reading and tagging as writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Read,
    Write,
    Permissions,
}

/// An action that a policy can name.
#[derive(Debug)]
pub struct Action {
    pub service: &'static str,
    pub name: &'static str,
    pub level: Level,
    /// Which of AWS's five levels it has, such as `List`.
    pub access_level: &'static str,
    /// Whether a policy can limit it to some resources.
    pub takes_resources: bool,
}

impl Action {
    /// Such as `s3:GetObject`.
    pub fn full_name(&self) -> String {
        format!("{}:{}", self.service, self.name)
    }
}

/// A service's line, which is parsed only when a policy names the service.
struct Service {
    prefix: &'static str,
    unparsed: &'static str,
    actions: OnceLock<Vec<Action>>,
}

impl Service {
    fn actions(&self) -> &[Action] {
        self.actions.get_or_init(|| self.parse())
    }

    fn parse(&self) -> Vec<Action> {
        let mut actions = Vec::new();
        for word in self.unparsed.split(' ') {
            let Some((name, letter)) = word.split_once('=') else {
                continue;
            };
            let (level, access_level) = match letter {
                "P" | "p" => (Level::Permissions, "Permissions management"),
                "W" | "w" => (Level::Write, "Write"),
                "T" | "t" => (Level::Write, "Tagging"),
                "L" | "l" => (Level::Read, "List"),
                _ => (Level::Read, "Read"),
            };
            actions.push(Action {
                service: self.prefix,
                name,
                level,
                access_level,
                takes_resources: letter.bytes().all(|byte| byte.is_ascii_uppercase()),
            });
        }
        actions
    }
}

static SERVICES: LazyLock<FxHashMap<&str, Service>> = LazyLock::new(|| {
    let mut services = FxHashMap::default();
    for line in include_str!("../data/iam-actions.txt").lines() {
        if let Some((prefix, unparsed)) = line.split_once(' ') {
            services.insert(
                prefix,
                Service {
                    prefix,
                    unparsed,
                    actions: OnceLock::new(),
                },
            );
        }
    }
    services
});

/// Whether the data has a service with this prefix, such as `s3`.
pub fn is_service(prefix: &str) -> bool {
    SERVICES.contains_key(prefix)
}

/// The prefix of every service, in no order.
pub fn services() -> impl Iterator<Item = &'static str> {
    SERVICES.keys().copied()
}

/// The actions that a lower-case pattern such as `s3:get*` stands for.
pub fn expand(pattern: &str) -> impl Iterator<Item = &'static Action> {
    let (prefix, name) = pattern.split_once(':').unwrap_or_default();
    let actions: &'static [Action] = SERVICES.get(prefix).map_or(&[], Service::actions);

    actions
        .iter()
        .filter(move |action| wildcard::matches_iam(name, action.name))
}
