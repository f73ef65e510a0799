//! What an address range admits.

use std::net::IpAddr;
use std::sync::LazyLock;

use hardpan_model::{Cause, Shape, Unknown, Value};
use ipnet::IpNet;

use hardpan_model::value::logic::{answer, unanimous};

/// A public range this wide is as good as the whole internet: nobody owns all of it.
const MAX_OPEN_V4_PREFIX: u8 = 8;
const MAX_OPEN_V6_PREFIX: u8 = 16;

/// The ranges that are not routed on the internet.
const UNROUTED: [&str; 12] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "224.0.0.0/3",
    "::/8",
    "fc00::/7",
    "fe00::/7",
];

/// Reads a range, or a single address as a range of one.
pub fn parse(range: &Value) -> Option<IpNet> {
    let text = range.as_str()?.trim();
    let network = match text.parse::<IpNet>() {
        Ok(network) => network,
        Err(_) => IpNet::from(text.parse::<IpAddr>().ok()?),
    };
    Some(network.trunc())
}

/// Whether some of its addresses are routed on the internet.
pub fn is_public(range: &Value) -> Value {
    if !range.is_unknown() {
        return answer(Some(parse(range).is_some_and(is_routed)), range);
    }

    // An unknown that cannot be open, such as a VPC's own range, is taken not to be public either.
    match openness(range) {
        Some(false) => answer(Some(false), range),
        _ => answer(None, range),
    }
}

fn is_routed(network: IpNet) -> bool {
    static NETWORKS: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
        UNROUTED
            .iter()
            .filter_map(|text| text.parse().ok())
            .collect()
    });

    !NETWORKS.iter().any(|unrouted| unrouted.contains(&network))
}

/// Whether the range, or any in a list of them, is as good as the whole internet.
pub fn is_open(range: &Value) -> Value {
    answer(openness(range), range)
}

fn openness(range: &Value) -> Option<bool> {
    if let Some(unknown) = range.as_unknown() {
        return openness_of_unknown(unknown);
    }
    let Some(ranges) = range.as_slice() else {
        return Some(parse(range).is_some_and(is_open_network));
    };

    let mut result = Some(false);
    for range in ranges {
        match openness(range) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

fn is_open_network(network: IpNet) -> bool {
    let max_prefix = match network {
        IpNet::V4(_) => MAX_OPEN_V4_PREFIX,
        IpNet::V6(_) => MAX_OPEN_V6_PREFIX,
    };
    network.prefix_len() <= max_prefix && is_routed(network)
}

fn openness_of_unknown(unknown: &Unknown) -> Option<bool> {
    match (&unknown.shape, &unknown.cause) {
        (Shape::Either(options), _) => unanimous(options.iter().map(openness)),
        (Shape::Text(pieces), _) if is_narrow(pieces) => Some(false),
        // Another resource's range or address, or a part cut from it.
        (_, Cause::Deployment(source)) if source.to_ascii_lowercase().contains("cidr") => {
            Some(false)
        }
        _ if unknown.is_identifier() => Some(false),
        _ => None,
    }
}

/// Whether the known pieces alone rule out an open range, as in `"${var.address}/32"` or `"10.${var.zone}.0.0/16"`.
fn is_narrow(pieces: &[Value]) -> bool {
    let start = pieces.first().and_then(Value::as_str).unwrap_or_default();
    if start.starts_with("10.") {
        return true;
    }

    let end = pieces.last().and_then(Value::as_str).unwrap_or_default();
    let Some((_, prefix)) = end.rsplit_once('/') else {
        return false;
    };
    prefix
        .parse::<u8>()
        .is_ok_and(|prefix| prefix >= MAX_OPEN_V6_PREFIX)
}

/// The length of its prefix, or null if it is no range.
pub fn prefix(range: &Value) -> Value {
    if range.is_unknown() {
        return answer(None, range);
    }
    let length = parse(range).map(|network| f64::from(network.prefix_len()));
    range.hand_down(&length.into())
}

pub fn within(inner: IpNet, outer: IpNet) -> bool {
    outer.contains(&inner)
}

pub fn overlap(left: IpNet, right: IpNet) -> bool {
    left.contains(&right) || right.contains(&left)
}

/// Whether two ranges stand in this relation. What is no range stands in none.
pub fn compare(left: &Value, right: &Value, relation: fn(IpNet, IpNet) -> bool) -> Value {
    for range in [left, right] {
        if range.is_unknown() {
            return answer(None, range);
        }
    }

    let holds = match (parse(left), parse(right)) {
        (Some(left), Some(right)) => relation(left, right),
        _ => false,
    };
    answer(Some(holds), left)
}
