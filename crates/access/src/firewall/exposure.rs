//! Whether the internet reaches a port.

use std::slice;

use hardpan_model::Value;
use hardpan_model::eval::{Error, Result};

use super::entry::field;
use super::opening::peer_of;
use super::{acl, cidr};
use crate::Links;
use hardpan_model::Occurrence;
use hardpan_model::value::leaves::each;
use hardpan_model::value::logic::{all, answer, any};

/// A port that a rule asks about.
struct Port {
    protocol: &'static str,
    number: f64,
}

impl Port {
    /// `22` is TCP; UDP is written `"udp/53"`.
    fn parse(port: &Value) -> Result<Self> {
        if let Some(number) = port.to_number() {
            return Ok(Self {
                protocol: "tcp",
                number,
            });
        }
        if let Some(text) = port.as_str()
            && let Some(digits) = text.strip_prefix("udp/")
            && let Ok(number) = digits.parse()
        {
            return Ok(Self {
                protocol: "udp",
                number,
            });
        }
        Err(Error::new("a port is a number, or text such as \"udp/53\""))
    }

    fn list(ports: &Value) -> Result<Vec<Self>> {
        each(slice::from_ref(ports))
            .iter()
            .map(Self::parse)
            .collect()
    }

    /// Whether an entry's protocol and ports cover it.
    fn is_in(&self, entry: &Value) -> Value {
        let protocol = field(entry, "protocol");
        let has_protocol = protocol
            .as_str()
            .map(|name| name == "all" || name == self.protocol);

        all([
            answer(has_protocol, &protocol),
            test_bound(&field(entry, "from_port"), |from| from <= self.number),
            test_bound(&field(entry, "to_port"), |to| to >= self.number),
        ])
    }
}

/// Whether the first or last port of an entry passes `test`. An entry without ports passes none.
fn test_bound(bound: &Value, test: impl FnOnce(f64) -> bool) -> Value {
    if bound.is_unknown() {
        return answer(None, bound);
    }
    answer(Some(bound.to_number().is_some_and(test)), bound)
}

/// Whether any of the entries opens any of the ports to the internet.
pub fn exposes(links: &Links, entries: &Value, ports: &Value) -> Result<Value> {
    let may_be_open: Vec<_> = entries
        .items()
        .filter(|entry| field(entry, "open").to_bool() != Some(false))
        .collect();
    if may_be_open.is_empty() {
        return Ok(false.into());
    }

    let ports = Port::list(ports)?;
    let answers = may_be_open
        .iter()
        .flat_map(|entry| ports.iter().map(|port| opens(links, entry, port)));
    Ok(any(answers))
}

/// Each port that is certain to be open, once for each range that it is open to.
pub fn occurrences(links: &Links, entries: &Value, ports: &Value) -> Vec<Occurrence> {
    let ports = Port::list(ports).unwrap_or_default();

    let mut occurrences = Vec::new();
    for entry in entries.items() {
        if field(&entry, "open").to_bool() != Some(true) {
            continue;
        }
        for port in &ports {
            let is_open = opens(links, &entry, port);
            if is_open.to_bool() == Some(true) {
                occurrences.push(Occurrence {
                    name: format!("{}/{} {}", port.protocol, port.number, peer_of(&entry)),
                    origin: is_open.origin,
                });
            }
        }
    }
    occurrences
}

/// Whether this entry opens the port to the internet. A yes points at its range.
fn opens(links: &Links, entry: &Value, port: &Port) -> Value {
    let open = field(entry, "open");
    let reached = all([open.clone(), port.is_in(entry)]);
    if reached.to_bool() == Some(false) {
        return reached;
    }

    if is_denied_first(links, entry, port) {
        return answer(Some(false), &open);
    }
    if reached.to_bool() == Some(true) {
        open
    } else {
        reached
    }
}

/// Whether a lower-numbered entry of the same network ACL denies the port to all of this entry's range.
fn is_denied_first(links: &Links, entry: &Value, port: &Port) -> bool {
    let Some(number) = field(entry, "number").to_number() else {
        return false;
    };
    let Some(range) = cidr::parse(&field(entry, "cidr")) else {
        return false;
    };

    acl::rivals(links, entry).iter().any(|rival| {
        field(rival, "allow").to_bool() == Some(false)
            && field(rival, "number")
                .to_number()
                .is_some_and(|rival_number| rival_number < number)
            && cidr::parse(&field(rival, "cidr")).is_some_and(|denied| denied.contains(&range))
            && port.is_in(rival).to_bool() == Some(true)
    })
}
