//! The functions of the rules about what fails on apply. `docs/apply-checks.md` describes them for rule authors.
//!
//! None gives an unknown: a name that cannot be read is no reason to doubt that code deploys.

mod engine_versions;
mod instance_types;
mod managed_policies;

use hardpan_access::firewall::cidr;
use hardpan_model::Value;
use hardpan_model::value::logic::answer;
use hardpan_model::value::text::{HOLE, known_text};

use super::{Arity, Function, Reads, each};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "certainly",
        arity: Arity::Exactly(1),
        reads: Reads::Arguments,
        run: |_, args| Ok(answer(Some(args[0].to_bool() == Some(true)), &args[0])),
    },
    Function {
        name: "instance_type_faults",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |_, args| Ok(offering_faults(args, instance_types::judge)),
    },
    Function {
        name: "engine_version_faults",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |_, args| Ok(offering_faults(args, engine_versions::judge)),
    },
    Function {
        name: "managed_arn_faults",
        arity: Arity::Exactly(1),
        reads: Reads::Arguments,
        run: |_, args| Ok(faults_of(args, managed_policies::judge)),
    },
    Function {
        name: "overlapping_cidrs",
        arity: Arity::Exactly(1),
        reads: Reads::Arguments,
        run: |_, args| Ok(overlapping_cidrs(args)),
    },
];

/// A name that AWS does not have.
struct WrongName {
    /// False if it may be newer than the tables, or retired since it was deployed.
    is_refused: bool,
    meant: Option<String>,
}

/// Judges the names in the second argument, as those of the service or engine in the first.
fn offering_faults(args: &[Value], judge: fn(&str, &str) -> Option<WrongName>) -> Value {
    let owner = args[0].as_str().unwrap_or_default().to_ascii_lowercase();
    faults_of(&args[1..], |name| judge(&owner, name.as_str()?))
}

/// The first name that is `refused` and the first that is only `unlisted`, each with what was `meant`.
fn faults_of(names: &[Value], judge: impl Fn(&Value) -> Option<WrongName>) -> Value {
    let mut faults: Vec<(&str, Value)> = Vec::new();
    for name in each(names) {
        let Some(wrong) = judge(&name) else {
            continue;
        };
        let (key, meant_key) = if wrong.is_refused {
            ("refused", "refused_meant")
        } else {
            ("unlisted", "unlisted_meant")
        };

        if faults.iter().all(|(other, _)| *other != key) {
            let shown = known_text(&name).replace(HOLE, "…");
            faults.push((key, Value::from(shown).with_origin(name.origin)));
            faults.push((meant_key, wrong.meant.into()));
        }
    }
    Value::object(faults)
}

/// Two of the ranges that overlap, the wider first, or none.
fn overlapping_cidrs(ranges: &[Value]) -> Value {
    let mut networks = Vec::new();
    for range in each(ranges) {
        if let Some(network) = cidr::parse(&range) {
            networks.push((network.trunc(), range));
        }
    }

    // Ranges either nest or lie apart, so in this order one that holds any other also holds the next.
    networks.sort_by_key(|(network, _)| *network);
    for pair in networks.windows(2) {
        if let [(wide, first), (narrow, second)] = pair
            && cidr::overlap(*wide, *narrow)
        {
            return Value::list([first.clone(), second.clone()]);
        }
    }
    Value::null()
}
