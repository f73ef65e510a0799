//! Where a workload, a database or a load balancer sits in its network.

use hardpan_model::{Language, Resource, Value};
use hardpan_schemas::firewalls::FIREWALLS;
use hardpan_schemas::reach::REACH;

use crate::arns::is_left_to_deployment;
use crate::firewall::{Direction, cidr, field, forms};
use crate::links::values_at;
use crate::{Links, Place};

const GROUP_TYPES: [&str; 3] = [
    "aws_security_group",
    "aws_default_security_group",
    "AWS::EC2::SecurityGroup",
];
const SUBNET_TYPES: [&str; 2] = ["aws_subnet", "AWS::EC2::Subnet"];

#[derive(Default)]
pub struct Placement<'a> {
    /// Its security groups that are in the code.
    pub groups: Vec<&'a Resource>,
    /// Whether it has others.
    pub has_other_groups: bool,
    pub subnets: Vec<&'a Resource>,
    pub has_other_subnets: bool,
}

/// One entry of a security group.
pub struct Rule<'a> {
    pub group: &'a Resource,
    pub entry: Value,
    pub place: Place<'a>,
}

impl<'a> Placement<'a> {
    /// `parts` are a resource and all whose settings count as its own.
    pub fn of(links: &Links<'a>, parts: &[&'a Resource]) -> Self {
        let mut placement = Self::default();
        for part in parts {
            let facts = REACH.of(&part.kind);
            placement.has_other_groups |= add_named(
                links,
                part,
                &facts.groups,
                &GROUP_TYPES,
                &mut placement.groups,
            );
            placement.has_other_subnets |= add_named(
                links,
                part,
                &facts.subnets,
                &SUBNET_TYPES,
                &mut placement.subnets,
            );
        }
        placement
    }

    /// The entries of its groups, wherever they are written.
    pub fn rules(&self, links: &Links<'a>, direction: Direction) -> Vec<Rule<'a>> {
        let mut rules = Vec::new();
        for &group in &self.groups {
            let mut holders = vec![group];
            for reference in &FIREWALLS.group_references {
                holders.extend(links.resources_naming(group, reference.kind, reference.path));
            }
            holders.retain(|holder| !links.configuration.guessed.contains(&holder.address));

            for holder in holders {
                for (number, entry) in forms::entries(links, &holder.attributes, direction)
                    .into_iter()
                    .enumerate()
                {
                    let peers = ["cidr", "groups"].map(|name| field(&entry, name));
                    let origin = hardpan_model::Origin::derived(&peers);
                    let place = Place::new(holder, origin).numbered(number);
                    rules.push(Rule {
                        group,
                        entry,
                        place,
                    });
                }
            }
        }
        rules
    }

    /// Whether its groups let any connection out. Terraform removes the rule for that which a new group has.
    pub fn lets_out(&self, links: &Links<'a>) -> bool {
        let keeps_default = self
            .groups
            .iter()
            .any(|group| group.language == Language::CLOUDFORMATION);
        keeps_default || self.has_other_groups || !self.rules(links, Direction::Egress).is_empty()
    }
}

/// Adds the resources of these types that `part` names at these paths, and says whether it names any others.
fn add_named<'a>(
    links: &Links<'a>,
    part: &Resource,
    paths: &[&str],
    kinds: &[&str],
    found: &mut Vec<&'a Resource>,
) -> bool {
    let mut has_others = false;
    for name in paths
        .iter()
        .flat_map(|path| values_at(&part.attributes, path))
    {
        if is_left_to_deployment(part, &name) || name.presence() == Some(false) {
            continue;
        }

        let before = found.len();
        for kind in kinds {
            found.extend(links.resources_named_by(Some(part), &name, kind));
        }
        has_others |= found.len() == before;
    }
    has_others
}

impl<'a> Rule<'a> {
    /// Whether it is for TCP or UDP, as against ICMP and the like.
    pub fn has_ports(&self) -> bool {
        !field(&self.entry, "from_port").is_null()
    }

    pub fn is_open(&self) -> bool {
        self.has_ports() && field(&self.entry, "open").to_bool() == Some(true)
    }

    pub fn may_be_open(&self) -> bool {
        self.has_ports() && field(&self.entry, "open").is_unknown()
    }

    pub fn port(&self, end: &str) -> Option<f64> {
        field(&self.entry, end).to_number()
    }

    /// A port that is not known may be any.
    pub fn may_cover(&self, port: f64) -> bool {
        self.port("from_port").is_none_or(|from| from <= port)
            && self.port("to_port").is_none_or(|to| port <= to)
    }

    /// Such as `port 443` or `every port`.
    pub fn ports(&self) -> String {
        match (self.port("from_port"), self.port("to_port")) {
            _ if field(&self.entry, "all_ports").to_bool() == Some(true) => "every port".to_owned(),
            (Some(from), Some(to)) if from == to => format!("port {from}"),
            (Some(from), Some(to)) => format!("ports {from} to {to}"),
            _ => "a port".to_owned(),
        }
    }

    pub fn peer_groups(&self, links: &Links<'a>) -> Vec<&'a Resource> {
        let peers = field(&self.entry, "groups");
        let kinds = GROUP_TYPES.iter();
        kinds
            .flat_map(|kind| links.resources_named_by(Some(self.place.resource), &peers, kind))
            .collect()
    }

    /// Whether its range may hold addresses of the VPC.
    pub fn admits_private_addresses(&self) -> bool {
        let range = field(&self.entry, "cidr");
        self.is_open() || (!range.is_null() && cidr::is_public(&range).to_bool() == Some(false))
    }
}
