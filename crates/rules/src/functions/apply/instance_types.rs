//! Tells an instance type that cannot exist from one that the table merely lacks.

use hardpan_access::spelling::nearest;
use hardpan_schemas::offerings;

use super::WrongName;

/// What services put around the name of an EC2 type.
const PREFIXES: [&str; 4] = ["db.", "cache.", "dax.", "mq."];
const SUFFIXES: [&str; 2] = [".search", ".elasticsearch"];

/// In order. Larger ones are multiples of `xlarge`.
const SIZES: [&str; 6] = ["nano", "micro", "small", "medium", "large", "xlarge"];

pub(super) fn judge(service: &str, name: &str) -> Option<WrongName> {
    let known = offerings::instance_types(service)?;
    if known.clone().any(|other| other == name) {
        return None;
    }
    let wrong = |is_refused, meant: &str| {
        Some(WrongName {
            is_refused,
            meant: Some(meant.to_owned()),
        })
    };

    // It is another service's name for a type that this one has.
    let lower = name.to_ascii_lowercase();
    let bare = without_affixes(&lower);
    if let Some(meant) = known.clone().find(|other| without_affixes(other) == bare) {
        return wrong(meant != lower, meant);
    }

    // New types keep to the known words for sizes, so a near miss of one is a slip.
    let (family, size) = bare.split_once('.').unwrap_or((bare, ""));
    let Some(rank) = rank_of(size) else {
        return wrong(true, nearest(name, known)?);
    };

    // A family that the table lacks may be new or retired, unless it is a known one cut short, as `t4` is.
    let members = |is_family: &dyn Fn(&str) -> bool| {
        let sized = known.clone().filter_map(|other| {
            let (family, size) = without_affixes(other).split_once('.')?;
            Some((family, rank_of(size)?, other))
        });
        sized
            .filter(|(family, ..)| is_family(family))
            .min_by_key(|(family, other, _)| (other.abs_diff(rank), family.len()))
            .map(|(.., other)| other)
    };
    let meant = members(&|other| other == family)
        .or_else(|| members(&|other| other.strip_suffix('g') == Some(family)))?;
    wrong(false, meant)
}

fn without_affixes(name: &str) -> &str {
    let unprefixed = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    let name = unprefixed.unwrap_or(name);
    let unsuffixed = SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix));
    unsuffixed.unwrap_or(name)
}

/// A number that grows with the size. `None` if the word is no size.
fn rank_of(size: &str) -> Option<usize> {
    const METAL: usize = 1000;

    // Oracle's classes go on, as in `db.r5.large.tpc1.mem2x`.
    let size = size.split('.').next()?;
    if let Some(rank) = SIZES.iter().position(|known| *known == size) {
        return Some(rank);
    }
    if size.starts_with("metal") {
        return Some(METAL);
    }
    let multiple: u16 = size.strip_suffix("xlarge")?.parse().ok()?;
    Some(SIZES.len() + usize::from(multiple))
}
