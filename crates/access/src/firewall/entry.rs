//! One permission for one peer, in the same shape whichever way it was written.

use hardpan_model::{Origin, Value};

use super::cidr;
use hardpan_model::value::logic::{all, answer};

const MAX_PORT: f64 = 65535.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    pub fn of(entry: &Value) -> Self {
        if field(entry, "egress").to_bool() == Some(true) {
            Self::Egress
        } else {
            Self::Ingress
        }
    }
}

/// What a firewall rule says, before it is normalised. Whatever it lacks is null.
pub struct FirewallRule {
    pub protocol: Value,
    pub from_port: Value,
    pub to_port: Value,
    pub description: Value,
    /// The ID of its network ACL.
    pub acl: Value,
    /// Its number in that ACL.
    pub number: Value,
    /// Whether it allows or denies. A security group's rules have none.
    pub action: Value,
    /// The security groups that it names as peers.
    pub groups: Value,
    /// Unknowns that decide whether the rule exists at all.
    pub depends_on: Vec<Value>,
    pub direction: Direction,
}

/// The first and the last port that an entry covers. Both are null for a protocol without ports.
struct Ports {
    from: Value,
    to: Value,
}

impl FirewallRule {
    /// Its entry for one peer. `cidr` is null where the peer is a group or a prefix list.
    pub fn entry(&self, cidr: Value) -> Value {
        let protocol = protocol_name(&self.protocol);
        let ports = self.ports(&protocol);
        let all_ports = ports.are_all();
        let allow = self.allows();
        let open = self.is_open(&cidr, &allow);

        // ICMP's "ports" are a type and a code.
        let is_icmp = protocol
            .as_str()
            .is_some_and(|name| name.starts_with("icmp"));
        let icmp_type = if is_icmp {
            self.from_port.clone()
        } else {
            Value::null()
        };

        Value::object([
            ("icmp_type", icmp_type),
            ("egress", (self.direction == Direction::Egress).into()),
            ("protocol", protocol),
            ("from_port", ports.from),
            ("to_port", ports.to),
            ("all_ports", all_ports),
            ("cidr", cidr),
            ("groups", self.groups.clone()),
            ("open", open),
            ("allow", allow),
            ("acl", self.acl.clone()),
            ("number", self.number.clone()),
            ("description", self.description.clone()),
        ])
    }

    fn allows(&self) -> Value {
        let allows = match self.action.as_str() {
            Some(action) => Some(!action.eq_ignore_ascii_case("deny")),
            None if self.action.is_null() => Some(true),
            None => None,
        };
        answer(allows, &self.action)
    }

    /// Whether the rule exists and lets the whole internet through. A known answer points at the range.
    fn is_open(&self, cidr: &Value, allow: &Value) -> Value {
        let exists = all(self.depends_on.iter().map(|unknown| answer(None, unknown)));
        let open = all([cidr::is_open(cidr), allow.clone(), exists]);
        if open.is_unknown() {
            return open;
        }
        open.with_origin(Origin::derived([cidr]))
    }

    fn ports(&self, protocol: &Value) -> Ports {
        match protocol.as_str() {
            // AWS ignores the ports of a rule for all protocols.
            Some("all") => Ports {
                from: protocol.hand_down(&0.0.into()),
                to: protocol.hand_down(&MAX_PORT.into()),
            },
            Some("tcp" | "udp") | None => Ports {
                from: port_or(&self.from_port, 0.0, protocol),
                to: port_or(&self.to_port, MAX_PORT, protocol),
            },
            Some(_) => Ports {
                from: Value::null(),
                to: Value::null(),
            },
        }
    }
}

impl Ports {
    /// Whether they are every port. Port 0 need not be among them.
    fn are_all(&self) -> Value {
        match (self.from.to_number(), self.to.to_number()) {
            (Some(from), _) if from > 1.0 => answer(Some(false), &self.from),
            (_, Some(to)) if to < MAX_PORT => answer(Some(false), &self.to),
            (Some(_), Some(_)) => answer(Some(true), &self.to),
            _ if self.from.is_unknown() => answer(None, &self.from),
            _ if self.to.is_null() => answer(Some(false), &self.to),
            _ => answer(None, &self.to),
        }
    }
}

/// A port as a number. One that is missing or -1 sets no bound, so it is `widest`, with the protocol's origin.
fn port_or(port: &Value, widest: f64, protocol: &Value) -> Value {
    match port.to_number() {
        Some(number) if number >= 0.0 => port.hand_down(&number.into()),
        _ if port.is_unknown() => port.clone(),
        _ => protocol.hand_down(&widest.into()),
    }
}

/// A protocol by its name in lower case, where a rule may give its number.
fn protocol_name(protocol: &Value) -> Value {
    if protocol.is_unknown() {
        return protocol.clone();
    }

    let written = protocol.to_text().unwrap_or_default().to_ascii_lowercase();
    let name = match written.as_str() {
        "-1" | "all" => "all",
        "6" | "" => "tcp",
        "17" => "udp",
        "1" => "icmp",
        "58" => "icmpv6",
        other => other,
    };
    protocol.hand_down(&name.into())
}

/// An attribute of a value. That of an unknown is unknown, and one that is missing is null.
pub fn field(value: &Value, name: &str) -> Value {
    match value.get(name) {
        Some(found) => found,
        None if value.is_unknown() => {
            hardpan_model::eval::attribute(value, name).unwrap_or_default()
        }
        None => Value::null().with_origin(value.origin.lacking()),
    }
}
