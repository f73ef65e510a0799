//! The names under which a baseline stores what is open to the internet, such as `tcp/1000-2000 from 0.0.0.0/0`.

use std::ops::RangeInclusive;

use hardpan_model::Value;
use ipnet::IpNet;

use super::cidr;
use super::entry::{Direction, field};

/// The name of `value`, if it is an entry that is open to the internet.
pub fn opening_name(value: &Value) -> Option<String> {
    if value.get("open")?.to_bool() != Some(true) {
        return None;
    }

    let protocol = value.get("protocol")?.to_text()?;
    let from_port = value.get("from_port")?.to_number();
    let to_port = value.get("to_port")?.to_number();
    let ports = match (from_port, to_port) {
        (Some(from), Some(to)) if from == to => format!("/{from}"),
        (Some(from), Some(to)) if protocol != "all" => format!("/{from}-{to}"),
        _ => String::new(),
    };
    Some(format!("{protocol}{ports} {}", peer_of(value)))
}

/// The end of a name, such as `from 0.0.0.0/0`. A range that is sensitive or not known is left out.
pub fn peer_of(entry: &Value) -> String {
    let direction = match Direction::of(entry) {
        Direction::Ingress => "from",
        Direction::Egress => "to",
    };

    let cidr = field(entry, "cidr");
    match cidr::parse(&cidr) {
        Some(range) if !cidr.origin.sensitive => format!("{direction} {range}"),
        _ => format!("{direction} …"),
    }
}

/// Whether the fault called `outer`, such as `tcp/8000-8100 from 0.0.0.0/0`, opens all that `inner` does.
pub fn opening_contains(outer: &str, inner: &str) -> bool {
    let (Some(outer), Some(inner)) = (Opening::parse(outer), Opening::parse(inner)) else {
        return false;
    };

    let has_ports =
        outer.ports.contains(inner.ports.start()) && outer.ports.contains(inner.ports.end());
    let has_traffic = outer.protocol == "all" || (outer.protocol == inner.protocol && has_ports);
    has_traffic && outer.direction == inner.direction && outer.peers.contains(&inner.peers)
}

/// A name that [`opening_name`] gave, read back.
struct Opening<'a> {
    protocol: &'a str,
    ports: RangeInclusive<u32>,
    /// `from` or `to`.
    direction: &'a str,
    peers: IpNet,
}

impl<'a> Opening<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let (traffic, peer) = name.split_once(' ')?;
        let (direction, peers) = peer.split_once(' ')?;
        let (protocol, ports) = traffic.split_once('/').unwrap_or((traffic, "0-65535"));
        let (from, to) = ports.split_once('-').unwrap_or((ports, ports));

        Some(Self {
            protocol,
            ports: from.parse().ok()?..=to.parse().ok()?,
            direction,
            peers: peers.parse().ok()?,
        })
    }
}
