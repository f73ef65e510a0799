//! Release numbers, and Terraform's constraints on them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A release: its major, minor and patch numbers. The catalog holds no pre-releases.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize,
)]
#[serde(try_from = "String", into = "String")]
pub struct Version(pub [u32; 3]);

impl Version {
    /// Reads `1.2.3` or `v1.2.3`.
    pub fn parse(text: &str) -> Option<Self> {
        let bound = Bound::parse(text)?;
        if bound.precision < 3 {
            return None;
        }
        Some(bound.version)
    }

    pub fn major(self) -> u32 {
        self.0[0]
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("`{text}` is no release, such as 1.2.3"))
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

/// A version as a constraint writes it, which may stop early, as `5.1` does.
#[derive(Clone, Copy, Debug)]
struct Bound {
    /// The numbers that were left out are 0.
    version: Version,
    /// How many numbers were written.
    precision: usize,
}

impl Bound {
    fn parse(text: &str) -> Option<Self> {
        let mut numbers = [0; 3];
        let mut precision = 0;
        for number in text.strip_prefix('v').unwrap_or(text).split('.') {
            *numbers.get_mut(precision)? = number.parse().ok()?;
            precision += 1;
        }
        Some(Self {
            version: Version(numbers),
            precision,
        })
    }
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    /// `~>`, which lets only the last number that was written grow.
    Pessimistic,
    AtLeast,
    AtMost,
    NotEqual,
    Above,
    Below,
    Equal,
}

/// The longer signs come first, so that `>=` is not read as `>`.
const OPERATORS: [(&str, Operator); 7] = [
    ("~>", Operator::Pessimistic),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::NotEqual),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
];

/// One comparison of a constraint, such as `>= 4.0`.
#[derive(Debug)]
struct Condition {
    operator: Operator,
    bound: Bound,
}

impl Condition {
    fn parse(text: &str) -> Option<Self> {
        for (sign, operator) in OPERATORS {
            if let Some(rest) = text.strip_prefix(sign) {
                return Some(Self {
                    operator,
                    bound: Bound::parse(rest.trim())?,
                });
            }
        }
        Some(Self {
            operator: Operator::Equal,
            bound: Bound::parse(text)?,
        })
    }

    fn admits(&self, version: Version) -> bool {
        let bound = self.bound.version;
        match self.operator {
            Operator::Pessimistic => {
                // The major number is always fixed, even in `~> 5`.
                let fixed = self.bound.precision.max(2) - 1;
                version >= bound && version.0[..fixed] == bound.0[..fixed]
            }
            Operator::AtLeast => version >= bound,
            Operator::AtMost => version <= bound,
            Operator::NotEqual => version != bound,
            Operator::Above => version > bound,
            Operator::Below => version < bound,
            Operator::Equal => version == bound,
        }
    }
}

/// Such as `~> 5.0, != 5.1.2`. An empty one admits every release.
#[derive(Debug, Default)]
pub struct Constraint(Vec<Condition>);

impl Constraint {
    pub fn parse(text: &str) -> Option<Self> {
        let mut conditions = Vec::new();
        for condition in text.split(',').map(str::trim) {
            if !condition.is_empty() {
                conditions.push(Condition::parse(condition)?);
            }
        }
        Some(Self(conditions))
    }

    /// `5`, `5.x` or `5.1` as every release that starts so.
    pub fn series(text: &str) -> Option<Self> {
        let mut bound = Bound::parse(text.trim_end_matches(['.', 'x', '*']))?;
        if bound.precision == 3 {
            return None;
        }

        // The series `5.1` is the constraint `~> 5.1.0`.
        bound.precision += 1;
        Some(Self(vec![Condition {
            operator: Operator::Pessimistic,
            bound,
        }]))
    }

    /// The first version that it names, or 0.0.0 if it is empty.
    pub fn first_bound(&self) -> Version {
        match self.0.first() {
            Some(condition) => condition.bound.version,
            None => Version::default(),
        }
    }

    pub fn admits(&self, version: Version) -> bool {
        self.0.iter().all(|condition| condition.admits(version))
    }

    /// Adds another's conditions, so that a release must meet both.
    pub fn narrow(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The highest release that it admits, whether or not that exists. A number with no limit is `u32::MAX`.
    pub fn highest(&self) -> Option<Version> {
        const MAX: u32 = u32::MAX;

        // The highest lies at a bound, just under one, or at the end of a bound's series.
        let mut candidates = vec![Version([MAX; 3])];
        for condition in &self.0 {
            let [major, minor, patch] = condition.bound.version.0;
            let just_under = match (minor, patch) {
                (0, 0) => [major.saturating_sub(1), MAX, MAX],
                (_, 0) => [major, minor - 1, MAX],
                _ => [major, minor, patch - 1],
            };
            let at = [major, minor, patch];
            candidates
                .extend([at, just_under, [major, minor, MAX], [major, MAX, MAX]].map(Version));
        }
        candidates.retain(|version| self.admits(*version));
        candidates.into_iter().max()
    }

    /// Whether a release after `newest` could satisfy it.
    pub fn reaches_past(&self, newest: Version) -> bool {
        // If any later release does, then so does one that comes right after `newest`, or at or right after a bound.
        let [major, minor, patch] = newest.0;
        let mut candidates = vec![
            Version([major, minor, patch.saturating_add(1)]),
            Version([major, minor.saturating_add(1), 0]),
            Version([major.saturating_add(1), 0, 0]),
        ];
        for condition in &self.0 {
            let [major, minor, patch] = condition.bound.version.0;
            candidates.push(condition.bound.version);
            candidates.push(Version([major, minor, patch.saturating_add(1)]));
        }

        candidates
            .into_iter()
            .any(|version| version > newest && self.admits(version))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_mean_what_terraform_means() {
        let admits = |constraint, version| {
            Constraint::parse(constraint)
                .unwrap()
                .admits(Version::parse(version).unwrap())
        };
        for (constraint, inside, outside) in [
            ("~> 5.1", "5.9.0", "6.0.0"),
            ("~>5.1.2", "5.1.9", "5.2.0"),
            ("~> 5", "5.9.0", "6.0.0"),
            ("5.1", "5.1.0", "5.1.1"),
            (">= 4.0, < 6, != 5.0.0", "5.0.1", "5.0.0"),
            ("= v3.2.1", "3.2.1", "3.2.2"),
        ] {
            assert!(
                admits(constraint, inside) && !admits(constraint, outside),
                "{constraint}"
            );
        }
        assert!(Constraint::parse("1.2.3.4").is_none() && Constraint::parse("main").is_none());
        assert!(!Constraint::default().reaches_past(Version([u32::MAX; 3])));
    }
}
