//! Finds the engine versions that are neither offered, nor newer or older than all that the table knows.

use hardpan_schemas::offerings;

use super::WrongName;

pub(super) fn judge(engine: &str, version: &str) -> Option<WrongName> {
    let known = offerings::engine_versions(engine)?;
    let numbers = numbers_of(version);

    // `16` and `8.0` leave the choice of a minor version to AWS.
    let is_offered = |other: &str| {
        let rest = other.strip_prefix(version);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    if numbers.is_empty() || known.clone().any(is_offered) {
        return None;
    }

    let mut known: Vec<(Vec<u64>, &str)> = known.map(|other| (numbers_of(other), other)).collect();
    known.sort();

    // PostgreSQL's major versions have one number, and those of the others two.
    let major_length = if engine.contains("postgres") { 1 } else { 2 };
    let major = &numbers[..major_length.min(numbers.len())];
    let of_major: Vec<_> = known
        .iter()
        .filter(|(other, _)| other.starts_with(major))
        .collect();

    // Among versions that are written alike, only one in a gap can be neither new nor retired.
    let shape = shape_of(version);
    let peers: Vec<_> = if of_major.is_empty() {
        known.iter().collect()
    } else {
        let alike = of_major
            .iter()
            .filter(|(_, other)| shape_of(other) == shape);
        alike.copied().collect()
    };
    if let (Some((oldest, _)), Some((newest, _))) = (peers.first(), peers.last())
        && (numbers < *oldest || numbers > *newest)
    {
        return None;
    }

    let next = peers.iter().find(|(other, _)| *other > numbers);
    let plain = of_major.iter().rfind(|(_, other)| !other.contains('-'));
    Some(WrongName {
        is_refused: false,
        meant: next.or(plain).map(|(_, other)| (*other).to_owned()),
    })
}

/// 8, 0, 3, 4 and 1 for `8.0.mysql_aurora.3.04.1`.
fn numbers_of(version: &str) -> Vec<u64> {
    version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}

fn shape_of(version: &str) -> String {
    version.replace(|c: char| c.is_ascii_digit(), "")
}
