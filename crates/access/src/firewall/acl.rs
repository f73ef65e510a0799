//! A network ACL as a whole, whose entries are tried in the order of their numbers.

use std::sync::{Arc, OnceLock};

use hardpan_model::{Cause, Value};
use hardpan_schemas::firewalls::FIREWALLS;
use hardpan_syntax::memo::Memo;
use ipnet::IpNet;
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::entry::{Direction, field};
use super::{cidr, forms};
use crate::Links;

/// An entry is compared with this many, which is several times what AWS lets an ACL hold.
const MAX_COMPARED: usize = 200;

/// ACLs go by the fingerprint of their ID.
#[derive(Default)]
pub struct Memos {
    acls: Memo<(u64, Direction), Arc<Acl>>,
    /// For ACLs that are declared elsewhere.
    standalone_rules: OnceLock<FxHashMap<u64, Vec<Value>>>,
}

/// One direction of an ACL.
pub struct Acl {
    /// In the order in which they are written.
    pub entries: Value,
    /// By number, after those whose number is not known.
    sorted: Vec<AclEntry>,
}

/// An entry, with as much as is known of where it applies.
struct AclEntry {
    value: Value,
    number: Option<f64>,
    range: Option<IpNet>,
    from_port: Option<f64>,
    to_port: Option<f64>,
}

impl AclEntry {
    fn new(value: Value) -> Self {
        Self {
            number: field(&value, "number").to_number(),
            range: cidr::parse(&field(&value, "cidr")),
            from_port: field(&value, "from_port").to_number(),
            to_port: field(&value, "to_port").to_number(),
            value,
        }
    }

    fn sort_key(&self) -> f64 {
        self.number.unwrap_or(f64::MIN)
    }

    /// Whether some traffic may match both. What is not known of either may overlap.
    fn may_overlap(&self, other: &Self) -> bool {
        let ports_overlap = match (self.from_port, self.to_port, other.from_port, other.to_port) {
            (Some(from), Some(to), Some(other_from), Some(other_to)) => {
                from <= other_to && other_from <= to
            }
            _ => true,
        };
        let ranges_overlap = match (self.range, other.range) {
            (Some(range), Some(other_range)) => cidr::overlap(range, other_range),
            _ => true,
        };
        ports_overlap && ranges_overlap
    }
}

/// The ACL that `entry` belongs to, in its direction.
pub fn of(links: &Links, entry: &Value) -> Arc<Acl> {
    let direction = Direction::of(entry);

    // Entries may name one ACL in different ways, so its own ID is the key if it is declared here.
    let link = field(entry, "acl");
    let declared = FIREWALLS
        .acl_types
        .iter()
        .find_map(|kind| links.targets(&link, kind).into_iter().next());
    let id = match &declared {
        Some(acl) => forms::id_of(acl).fingerprint(),
        None => link.fingerprint(),
    };

    links.memos.acls.acls.get(&(id, direction), || {
        let holders = rule_holders(links, declared, id);
        Arc::new(Acl::read(links, &holders, direction))
    })
}

impl Acl {
    fn read(links: &Links, holders: &[Value], direction: Direction) -> Self {
        let entries = Value::list(
            holders
                .iter()
                .flat_map(|holder| forms::entries(links, holder, direction)),
        );

        let mut sorted: Vec<_> = entries.items().map(AclEntry::new).collect();
        sorted.sort_by(|left, right| left.sort_key().total_cmp(&right.sort_key()));
        Self { entries, sorted }
    }
}

/// The resources that hold an ACL's rules: the ACL, if it is declared here, and its standalone rules.
fn rule_holders(links: &Links, declared: Option<Value>, id: u64) -> Vec<Value> {
    if let Some(attributes) = declared
        && let Some(acl) = links.resource_of(&attributes)
    {
        let mut holders = vec![acl.attributes.clone()];
        for reference in &FIREWALLS.acl_references {
            holders.extend(links.linked(acl, reference.kind, reference.path));
        }
        return holders;
    }

    let by_acl = links
        .memos
        .acls
        .standalone_rules
        .get_or_init(|| standalone_rules(links));
    by_acl.get(&id).cloned().unwrap_or_default()
}

fn standalone_rules(links: &Links) -> FxHashMap<u64, Vec<Value>> {
    let mut by_acl = FxHashMap::<_, Vec<_>>::default();
    for reference in &FIREWALLS.acl_references {
        for rule in links.of_kind(reference.kind) {
            let id = field(&rule, reference.path).fingerprint();
            by_acl.entry(id).or_default().push(rule);
        }
    }
    by_acl
}

/// The entries of its ACL that may be tried before `entry` for some of its traffic, and up to two that have its number.
pub fn rivals(links: &Links, entry: &Value) -> Vec<Value> {
    let acl = of(links, entry);
    let entry = AclEntry::new(entry.clone());

    // Any entry may come before one whose number is not known.
    let earlier_count = acl
        .sorted
        .partition_point(|other| entry.number.is_none() || other.number < entry.number);
    let (earlier, rest) = acl.sorted.split_at(earlier_count);

    let mut rivals = Vec::new();
    for other in earlier.iter().take(MAX_COMPARED) {
        if other.may_overlap(&entry) {
            rivals.push(other.value.clone());
        }
    }

    // The entry itself has its number, so two are enough to show that the number is used twice.
    for other in rest.iter().take(2) {
        if other.number == entry.number {
            rivals.push(other.value.clone());
        }
    }

    if earlier.len() > MAX_COMPARED {
        let why = format_smolstr!("a network ACL passes the limit of {MAX_COMPARED} entries");
        rivals.push(Value::opaque(Cause::Invalid(why)));
    }
    rivals
}
