//! Whether the internet reaches a port.

use hardpan_iac::Value;
use hardpan_iac::eval::{Error, Result};

use super::entry::field;
use super::{acl, cidr};
use crate::Links;
use crate::functions::{all, answer, any, each};

struct Port {
    protocol: &'static str,
    number: f64,
}

impl Port {
    /// `22` is TCP; UDP is written `"udp/53"`.
    fn parse(port: &Value) -> Result<Self> {
        let udp = || port.as_str()?.strip_prefix("udp/")?.parse().ok().map(|number| Self { protocol: "udp", number });
        let tcp = port.to_number().map(|number| Self { protocol: "tcp", number });
        tcp.or_else(udp).ok_or_else(|| Error::new("a port is a number, or text such as \"udp/53\""))
    }

    fn is_in(&self, entry: &Value) -> Value {
        let protocol = field(entry, "protocol");
        let holds = |name, within: fn(&f64, &f64) -> bool| {
            let bound = field(entry, name);
            answer((!bound.is_unknown()).then(|| bound.to_number().is_some_and(|at| within(&at, &self.number))), &bound)
        };
        let carries = answer(protocol.as_str().map(|name| name == "all" || name == self.protocol), &protocol);
        all([carries, holds("from_port", f64::le), holds("to_port", f64::ge)])
    }
}

pub(super) fn exposes(links: &Links, entries: &Value, ports: &Value) -> Result<Value> {
    let candidates: Vec<_> = entries.items().filter(|entry| field(entry, "open").to_bool() != Some(false)).collect();
    if candidates.is_empty() {
        return Ok(false.into());
    }
    let ports = each(std::slice::from_ref(ports)).iter().map(Port::parse).collect::<Result<Vec<_>>>()?;
    let reaches = |entry: &Value, port: &Port| {
        let open = field(entry, "open");
        let reached = all([open.clone(), port.is_in(entry)]);
        match reached.to_bool() {
            Some(false) => reached,
            _ if is_denied_first(links, entry, port) => answer(Some(false), &open),
            Some(true) => open,
            None => reached,
        }
    };
    Ok(any(candidates.iter().flat_map(|entry| ports.iter().map(|port| reaches(entry, port)))))
}

/// Whether a lower-numbered entry of the same network ACL denies the port to all of this entry's range.
fn is_denied_first(links: &Links, entry: &Value, port: &Port) -> bool {
    let Some(number) = field(entry, "number").to_number() else { return false };
    let range = cidr::parse(&field(entry, "cidr"));
    acl::of(links, entry).rivals(entry).into_iter().any(|deny| {
        field(&deny, "allow").to_bool() == Some(false)
            && field(&deny, "number").to_number().is_some_and(|earlier| earlier < number)
            && cidr::parse(&field(&deny, "cidr")).zip(range).is_some_and(|(denied, range)| denied.contains(&range))
            && port.is_in(&deny).to_bool() == Some(true)
    })
}
