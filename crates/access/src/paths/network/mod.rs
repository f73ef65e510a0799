//! Who can send requests to what: from the internet through its doors, and from one security group to the next.

mod doors;
mod placement;
mod subnets;

use std::cell::OnceCell;
use std::rc::Rc;

use hardpan_model::Resource;
use rustc_hash::FxHashMap;

pub use self::doors::exposed;
use self::placement::Placement;
use super::graph::{Edge, Map, Node};
use super::step::{Basis, Certainty, HAS_FLAW, Step, StepKind};
use crate::account::Asset;
use crate::firewall::{Direction, field};
use crate::{Links, Place};

/// The workloads that take connections, as against functions and jobs, which only make them.
const LISTENING: [&str; 4] = ["instance", "Auto Scaling group", "ECS service", "notebook"];

const PEERING_TYPES: [(&str, [&str; 2]); 2] = [
    ("aws_vpc_peering_connection", ["vpc_id", "peer_vpc_id"]),
    ("AWS::EC2::VPCPeeringConnection", ["VpcId", "PeerVpcId"]),
];

pub struct Network<'a> {
    map: &'a Map<'a>,
    ignored: Option<Place<'a>>,
    senders: OnceCell<Senders<'a>>,
}

/// The workloads that may open connections.
#[derive(Default)]
struct Senders<'a> {
    /// By the address of each of their security groups.
    by_group: FxHashMap<&'a str, Vec<usize>>,
    /// By the fingerprint of their VPC's ID.
    by_vpc: FxHashMap<u64, Vec<usize>>,
}

impl<'a> Network<'a> {
    pub fn new(map: &'a Map<'a>, ignored: Option<Place<'a>>) -> Self {
        Self {
            map,
            ignored,
            senders: OnceCell::new(),
        }
    }

    fn is_ignored(&self, place: &Place) -> bool {
        self.ignored
            .is_some_and(|ignored| ignored.key() == place.key())
    }

    /// What a connection to an asset leads to, if it takes any.
    fn node_of(&self, asset: usize) -> Option<Node> {
        match self.map.assets[asset].noun {
            "database" | "file system" => Some(Node::Contents(asset)),
            noun if LISTENING.contains(&noun) => Some(Node::Control(asset)),
            _ => None,
        }
    }

    /// The steps from the wanted workloads whose connections a node's security groups let in.
    pub fn edges_to(&self, node: Node, is_wanted: impl Fn(Node) -> bool) -> Vec<Edge<'a>> {
        let (Node::Control(position) | Node::Contents(position)) = node else {
            return Vec::new();
        };
        if self.node_of(position) != Some(node) {
            return Vec::new();
        }

        let links = self.map.account.links;
        let senders = self.senders.get_or_init(|| self.find_senders());
        let placement = Placement::of(links, &self.map.assets[position].parts);

        let mut edges = Vec::new();
        for rule in placement.rules(links, Direction::Ingress) {
            if self.is_ignored(&rule.place) || !rule.has_ports() {
                continue;
            }

            let mut admitted = Vec::new();
            for group in rule.peer_groups(links) {
                let members = senders
                    .by_group
                    .get(group.address.as_str())
                    .into_iter()
                    .flatten();
                admitted.extend(members.map(|&member| (member, true)));
            }
            if rule.admits_private_addresses() {
                for vpc in vpcs_that_reach(links, rule.group) {
                    let neighbours = senders.by_vpc.get(&vpc).into_iter().flatten();
                    admitted.extend(neighbours.map(|&neighbour| (neighbour, false)));
                }
            }

            for (sender, is_by_group) in admitted {
                let source = Node::Control(sender);
                if sender != position && is_wanted(source) {
                    let step = self.step(source, node, &rule, is_by_group);
                    edges.push(Edge {
                        source,
                        step: Rc::new(step),
                    });
                }
            }
        }
        edges
    }

    fn step(
        &self,
        source: Node,
        target: Node,
        rule: &placement::Rule<'a>,
        is_by_group: bool,
    ) -> Step<'a> {
        let from = &self.map.asset_of(source).name;
        let to = &self.map.asset_of(target).name;

        let mut basis = Basis::at(rule.place);
        basis.assume(Certainty::Likely, what_a_connection_needs(self.map, target));
        if !is_by_group && field(&rule.entry, "open").to_bool() != Some(true) {
            basis.assume(
                Certainty::Possible,
                format!(
                    "the address of {from} is in the range that {} admits",
                    rule.group.address
                ),
            );
        }
        Step::new(
            from,
            to,
            StepKind::Lateral,
            format!("connects on {}", rule.ports()),
            basis,
        )
    }

    fn find_senders(&self) -> Senders<'a> {
        let links = self.map.account.links;

        let mut senders = Senders::default();
        for (position, asset) in self.map.assets[..self.map.declared_assets]
            .iter()
            .enumerate()
        {
            let placement = Placement::of(links, &asset.parts);
            if self.map.is_store(position) || !placement.lets_out(links) {
                continue;
            }

            for group in &placement.groups {
                senders
                    .by_group
                    .entry(group.address.as_str())
                    .or_default()
                    .push(position);
            }
            if let Some(vpc) = placement.groups.first().and_then(|group| vpc_of(group)) {
                senders.by_vpc.entry(vpc).or_default().push(position);
            }
        }
        senders
    }
}

fn vpc_of(group: &Resource) -> Option<u64> {
    let vpc = group
        .attributes
        .get("vpc_id")
        .or_else(|| group.attributes.get("VpcId"))?;
    Some(vpc.fingerprint())
}

/// A group's own VPC, and those that the code peers with it.
fn vpcs_that_reach(links: &Links, group: &Resource) -> Vec<u64> {
    let Some(own) = vpc_of(group) else {
        return Vec::new();
    };

    let mut vpcs = vec![own];
    for (kind, ends) in PEERING_TYPES {
        for peering in links.resources_of_kind(kind) {
            let ends: Vec<_> = ends
                .iter()
                .filter_map(|end| Some(peering.attributes.get(end)?.fingerprint()))
                .collect();
            if ends.contains(&own) {
                vpcs.extend(ends.into_iter().filter(|&end| end != own));
            }
        }
    }
    vpcs
}

/// What must be so for a mere connection to give control of a workload, or a store's contents.
fn what_a_connection_needs(map: &Map, node: Node) -> String {
    let Asset { name, noun, .. } = map.asset_of(node);
    match node {
        Node::Contents(_) if *noun == "file system" => {
            format!("no policy of {name} asks its clients for credentials")
        }
        Node::Contents(_) => format!("the caller has or guesses a password of {name}"),
        _ => format!("{name} {HAS_FLAW}"),
    }
}
