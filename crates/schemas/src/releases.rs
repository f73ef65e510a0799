//! What the releases of providers that one deployment gets have, and what they lack.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::providers::{ProviderSchema, TypeSchema, built_in, editions_of, provider_in};
use crate::table;
use crate::version::Version;

/// A type, a path, and the oldest release known to have it, for what fixes write and the AWS provider gained by 4.0.0.
/// No schema of those releases is built in. Made by scripts/aws_3_additions.py.
const AWS_3_ADDITIONS: &str = include_str!("../data/aws-3-additions.tsv");

/// The earlier releases of each major that the AWS provider's schemas were compared with. An `absent_in` names one of
/// them, and so the next is the oldest that is known to have the name.
const AWS_SAMPLES: [[u32; 2]; 14] = [
    [4, 0],
    [4, 23],
    [4, 40],
    [4, 55],
    [5, 16],
    [5, 31],
    [5, 46],
    [5, 62],
    [5, 76],
    [5, 90],
    [6, 0],
    [6, 10],
    [6, 20],
    [6, 30],
];

/// The locked release of each provider, or else the highest that its constraints allow. Any other is at its newest.
#[derive(Clone, Debug, Default)]
pub struct InUse {
    /// By a source such as `hashicorp/aws`.
    pub highest: BTreeMap<String, Version>,
}

impl InUse {
    /// A type in the major in use, or in the nearest one that is built in.
    pub fn schema_of(&self, kind: &str) -> Option<Arc<TypeSchema>> {
        let oldest = majors_of(kind).next()?;
        let highest = self.highest_of(oldest);
        let chosen = majors_of(kind).rfind(|schema| schema.major() <= highest.major());
        if let Some(schema) = chosen.unwrap_or(oldest).get(kind) {
            return Some(schema);
        }

        // The code uses the type, so something that is not seen here must choose another major.
        let (_, schema) = editions_of(kind).next()?;
        Some(schema)
    }

    /// The oldest release known to have what is at a dotted path of a type, if the release in use comes before it.
    ///
    /// An empty path stands for the type itself.
    pub fn pinned_below(&self, kind: &str, path: &str) -> Option<Version> {
        let highest = self.highest_of(majors_of(kind).next()?);
        let since = first_release_with(kind, path, highest.major())?;

        // Code that has a resource has a provider that knows its type, and so all that came with the type.
        if !path.is_empty() && Some(since) <= first_release_with(kind, "", highest.major()) {
            return None;
        }
        (highest < since).then_some(since)
    }

    fn highest_of(&self, provider: &ProviderSchema) -> Version {
        let highest = self.highest.get(provider.header.source.as_str());
        highest.copied().unwrap_or(Version([u32::MAX; 3]))
    }
}

/// `a`, `a.b` and `a.b.c` for `a.b.c`.
pub(crate) fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let ends = path.match_indices('.').map(|(end, _)| end);
    ends.chain([path.len()]).map(|end| &path[..end])
}

/// The built-in majors of a type's provider, oldest first.
fn majors_of(kind: &str) -> impl DoubleEndedIterator<Item = &'static ProviderSchema> {
    let provider = provider_in(kind);
    let all = built_in().iter().map(|schema| &**schema);
    all.filter(move |schema| schema.header.provider == provider)
}

/// Among the releases from a major on. `None` if all of them have it, or none does.
fn first_release_with(kind: &str, path: &str, from_major: u32) -> Option<Version> {
    let mut is_new_in_major = false;
    for major in majors_of(kind) {
        let marks = Marks::at(major, kind, path);
        let Some(marks) = marks.filter(|_| major.major() >= from_major) else {
            is_new_in_major = marks.is_none();
            continue;
        };

        return if marks.newer {
            major.header.newer_release
        } else if marks.absent_in.is_some() || is_new_in_major {
            Some(sample_after(major, marks.absent_in))
        } else {
            added_in_aws_3(kind, path)
        };
    }
    None
}

/// What one major's schema says of when a name came.
#[derive(Clone, Copy)]
struct Marks {
    absent_in: Option<Version>,
    newer: bool,
}

impl Marks {
    /// `None` if the major lacks the name, or has dropped it.
    fn at(major: &ProviderSchema, kind: &str, path: &str) -> Option<Self> {
        let schema = major.get(kind).filter(|schema| !schema.dropped)?;
        let mut marks = Self {
            absent_in: schema.absent_in,
            newer: schema.newer,
        };

        // Of a new block, only the block itself is marked.
        for prefix in prefixes(path).filter(|prefix| !prefix.is_empty()) {
            let field = schema.field_at(prefix).filter(|field| !field.dropped)?;
            marks.absent_in = marks.absent_in.max(field.absent_in);
            marks.newer |= field.newer;
        }
        Some(marks)
    }
}

/// The next release of a major that was looked at, or its first. At worst that is the one of the schema itself.
fn sample_after(major: &ProviderSchema, release: Option<Version>) -> Version {
    if major.header.provider == "aws" {
        for [first, second] in AWS_SAMPLES {
            let sample = Version([first, second, 0]);
            if first == major.major() && Some(sample) > release {
                return sample;
            }
        }
    }
    major.header.release
}

fn added_in_aws_3(kind: &str, path: &str) -> Option<Version> {
    let (_, rest) = table::pairs(AWS_3_ADDITIONS)
        .find(|(other, rest)| *other == kind && rest.split('\t').next() == Some(path))?;
    Version::parse(rest.rsplit('\t').next()?)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_samples_are_those_that_the_schemas_name() {
        let mut named = BTreeSet::new();
        for major in majors_of("aws_vpc") {
            for name in major.names() {
                named.extend(major.get(name).unwrap().absent_in);
            }
        }
        let listed = AWS_SAMPLES.map(|[major, minor]| Version([major, minor, 0]));
        assert_eq!(named, BTreeSet::from(listed));
    }
}
