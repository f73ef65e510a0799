//! Analysis of ports and address ranges.

mod cidr;
mod entry;
mod exposure;
mod forms;
mod references;

use hardpan_iac::Value;
use hardpan_iac::eval::Result;

use super::{answer, any, each};
use crate::Subject;
use forms::Direction;

pub(crate) fn groups() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    [("@security_group_rules", forms::SECURITY_GROUPS), ("@network_acl_rules", forms::NETWORK_ACLS)].into_iter()
}

pub(super) fn call(subject: &Subject, name: &str, args: &[Value]) -> Option<Result<Value>> {
    Some(Ok(match (name, args) {
        ("ingress", [resources]) => entries(subject, resources, Direction::Ingress),
        ("egress", [resources]) => entries(subject, resources, Direction::Egress),
        ("exposes", [resources, ports]) => {
            return Some(exposure::exposes(subject, &entries(subject, resources, Direction::Ingress), ports));
        }
        ("acl_entries", [entry]) => acl_entries(subject, entry),
        ("referred_attribute", [value]) => references::referred_attribute(value),
        ("is_single", [list]) if list.is_unknown() || list.origin.assumed => answer(Some(false), list),
        ("is_single", [list]) => answer(Some(list.items().len() == 1), list),
        ("is_open_cidr", [ranges]) => any(each(std::slice::from_ref(ranges)).iter().map(cidr::is_open)),
        ("is_public_cidr", [range]) => cidr::ask(range, cidr::is_public),
        ("cidr_prefix", [range]) if range.is_unknown() => answer(None, range),
        ("cidr_prefix", [range]) => range.hand_down(&cidr::parse(range).map(|net| f64::from(net.prefix_len())).into()),
        ("cidr_within", [inner, outer]) => cidr::compare(inner, outer, |inner, outer| outer.contains(&inner)),
        ("cidr_overlaps", [a, b]) => cidr::compare(a, b, |a, b| a.contains(&b) || b.contains(&a)),
        _ => return None,
    }))
}

fn entries(subject: &Subject, resources: &Value, direction: Direction) -> Value {
    let read = |resource: &Value| Value::list(forms::entries(subject.links, resource, direction));
    let owner = |value: &Value| value.as_object().and_then(|object| object.owner.clone());
    if owner(resources) == owner(&subject.resource.attributes) {
        return subject.remember("network entries", direction as u64, || read(resources));
    }
    Value::list(each(&each(std::slice::from_ref(resources)).iter().map(read).collect::<Vec<_>>()))
}

/// The entries of the network ACL that `entry` belongs to, in its direction.
fn acl_entries(subject: &Subject, entry: &Value) -> Value {
    let acl = entry::field(entry, "acl");
    let direction =
        if entry::field(entry, "egress").to_bool() == Some(true) { Direction::Egress } else { Direction::Ingress };
    let key = acl.fingerprint().wrapping_add(direction as u64);
    subject.remember("network ACL entries", key, || Value::list(forms::acl_entries(subject.links, &acl, direction)))
}
