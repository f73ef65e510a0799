//! What the internet reaches: by a public address, or through a load balancer, an API, a function URL or CloudFront.

mod addresses;
mod credentials;

use std::collections::VecDeque;
use std::rc::Rc;

use hardpan_model::{Origin, Resource, Value};
use hardpan_schemas::reach::{Door, REACH};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use self::credentials::signs_users_in;
use super::placement::{Placement, Rule};
use super::{Network, what_a_connection_needs};
use crate::account::deployed;
use crate::arns::{is_left_to_deployment, setting, text_of};
use crate::firewall::{Direction, field};
use crate::links::values_at;
use crate::paths::INTERNET;
use crate::paths::graph::Node;
use crate::paths::step::{Basis, Certainty, Step, StepKind};
use crate::{Links, Place};

/// Something that the internet reaches, and by which steps.
pub struct Exposed<'a> {
    pub node: Node,
    pub steps: Vec<Rc<Step<'a>>>,
}

pub fn exposed<'a>(network: &Network<'a>) -> Vec<Exposed<'a>> {
    let map = network.map;
    let links = map.account.links;

    let mut walk = Walk {
        network,
        links,
        assets: FxHashMap::default(),
        integrations: integrations_by_method(links),
        seen: FxHashSet::default(),
        waiting: VecDeque::new(),
        exposed: Vec::new(),
    };
    for (position, asset) in map.assets[..map.declared_assets].iter().enumerate() {
        walk.assets.insert(&asset.name, position);
        walk.exposed.extend(walk.by_own_address(position));
    }

    for resource in deployed(links) {
        if let Some(door) = REACH.of(&resource.kind).door {
            walk.open(resource, door);
        }
    }
    while let Some(visit) = walk.waiting.pop_front() {
        walk.go_on(visit);
    }
    walk.exposed
}

/// Follows requests from every open door at once, so that each resource is reached by its shortest way.
struct Walk<'w, 'a> {
    network: &'w Network<'a>,
    links: &'a Links<'a>,
    /// Positions by address.
    assets: FxHashMap<&'a str, usize>,
    integrations: FxHashMap<[SmolStr; 3], &'a Resource>,
    seen: FxHashSet<&'a str>,
    waiting: VecDeque<Visit<'a>>,
    exposed: Vec<Exposed<'a>>,
}

/// A request that has got as far as `resource`.
#[derive(Clone)]
struct Visit<'a> {
    resource: &'a Resource,
    /// The last door that it passed, which for a listener is its load balancer.
    door: &'a Resource,
    steps: Vec<Rc<Step<'a>>>,
}

impl<'a> Walk<'_, 'a> {
    /// Starts a request at a door, if it is open to everyone.
    fn open(&mut self, resource: &'a Resource, door: Door) {
        let Some(mut basis) = self.is_open(resource, door) else {
            return;
        };
        if self.network.is_ignored(&basis.place) {
            return;
        }

        if door.noun != "load balancer" {
            if let Some(&asset) = self.assets.get(resource.address.as_str()) {
                basis.assume(
                    Certainty::Firm,
                    what_a_connection_needs(self.network.map, Node::Control(asset)),
                );
            }
            let how = format!("calls the {}, which asks for no credentials", door.noun);
            return self.arrive(
                resource,
                resource,
                Step::new(INTERNET, &resource.address, StepKind::Network, how, basis),
            );
        }

        // Each listener is a door of its own, since the security groups may open only some of their ports.
        let placement = Placement::of(self.links, &[resource]);
        let mut listeners = self.next_after(resource);
        listeners.retain(|next| next.kind.to_ascii_lowercase().ends_with("listener"));
        if listeners.is_empty() {
            listeners.push(resource);
        }

        for listener in listeners {
            let port = setting(listener, "port")
                .or_else(|| setting(listener, "Port"))
                .and_then(|port| port.to_number());
            if let Some((mut opening, ports)) = self.opening(resource, &placement, port) {
                opening.require(basis.clone());
                let how = format!("connects to the load balancer on {ports}");
                self.arrive(
                    listener,
                    resource,
                    Step::new(INTERNET, &resource.address, StepKind::Network, how, opening),
                );
            }
        }
    }

    fn arrive(&mut self, resource: &'a Resource, door: &'a Resource, step: Step<'a>) {
        let steps = vec![Rc::new(step)];
        if let Some(&asset) = self.assets.get(resource.address.as_str()) {
            self.exposed.push(Exposed {
                node: Node::Control(asset),
                steps,
            });
        } else if self.seen.insert(&resource.address) {
            self.waiting.push_back(Visit {
                resource,
                door,
                steps,
            });
        }
    }

    fn is_open(&self, resource: &'a Resource, door: Door) -> Option<Basis<'a>> {
        let mut settings = values_at(&resource.attributes, door.setting);
        settings.retain(|value| !is_left_to_deployment(resource, value));

        let mut basis = Basis::at(Place::new(resource, Origin::derived(&settings)));
        for value in &settings {
            match value.to_text() {
                Some(text) if door.is_closed_by(&text) => return None,
                Some(_) => {}
                None => basis.assume(
                    Certainty::Possible,
                    format!(
                        "{} is open to everyone, which an unknown value decides",
                        resource.address
                    ),
                ),
            }
        }

        if self.asks_for_credentials(resource) {
            return None;
        }
        if ["web_acl_id", "DistributionConfig.WebACLId"]
            .iter()
            .any(|path| !values_at(&resource.attributes, path).is_empty())
        {
            basis.assume(
                Certainty::Firm,
                format!(
                    "the web ACL of {} lets the request through",
                    resource.address
                ),
            );
        }
        Some(basis)
    }

    fn go_on(&mut self, visit: Visit<'a>) {
        for next in self.next_after(visit.resource) {
            let asset = self.assets.get(next.address.as_str()).copied();
            if asset.is_some_and(|asset| !self.admits_balancer(asset, visit.door))
                || !self.seen.insert(&next.address)
            {
                continue;
            }

            // Listeners, target groups and integrations are not worth a step each.
            let is_door = REACH.of(&next.kind).door.is_some();
            if asset.is_none() && !is_door {
                self.waiting.push_back(Visit {
                    resource: next,
                    ..visit.clone()
                });
                continue;
            }

            let node = asset.map(|asset| self.network.map.inside_of(asset));
            let mut basis = Basis::at(Place::new(visit.resource, Origin::default()));
            if let Some(node @ Node::Control(_)) = node {
                basis.assume(
                    Certainty::Firm,
                    what_a_connection_needs(self.network.map, node),
                );
            }

            let step = Step::new(
                &visit.door.address,
                &next.address,
                StepKind::Network,
                "passes the request on",
                basis,
            );
            let steps = [visit.steps.clone(), vec![Rc::new(step)]].concat();
            match node {
                Some(node) => self.exposed.push(Exposed { node, steps }),
                None => self.waiting.push_back(Visit {
                    resource: next,
                    door: next,
                    steps,
                }),
            }
        }
    }

    /// What a resource passes requests on to.
    fn next_after(&self, resource: &'a Resource) -> Vec<&'a Resource> {
        let facts = REACH.of(&resource.kind);

        let mut next = Vec::new();
        if !signs_users_in(resource) {
            for link in &facts.forwards {
                next.extend(
                    self.links
                        .resources_named_at(resource, link.path, link.kind),
                );
            }
        }
        for link in &facts.receivers {
            next.extend(self.links.resources_naming(resource, link.kind, link.path));
        }
        if resource.kind == "aws_api_gateway_method" {
            next.extend(self.integrations.get(&method_of(self.links, resource)));
        }

        next.retain(|next| !self.links.configuration.guessed.contains(&next.address));
        next
    }

    /// Whether a target's security groups may let a load balancer's connections in.
    fn admits_balancer(&self, asset: usize, balancer: &'a Resource) -> bool {
        let placement = Placement::of(self.links, &self.network.map.assets[asset].parts);
        if self.network.node_of(asset).is_none()
            || placement.groups.is_empty()
            || placement.has_other_groups
        {
            return true;
        }

        let own_groups = Placement::of(self.links, &[balancer]).groups;
        let admits = |rule: &Rule<'a>| {
            // A range, a prefix list or a group that is not in the code may all be the load balancer's.
            let peers = rule.peer_groups(self.links);
            let is_own =
                |peer: &&Resource| own_groups.iter().any(|own| own.address == peer.address);
            !field(&rule.entry, "cidr").is_null() || peers.is_empty() || peers.iter().any(is_own)
        };
        placement.groups.iter().any(|group| group.is_of_stand_in())
            || placement
                .rules(self.links, Direction::Ingress)
                .iter()
                .any(admits)
    }
}

/// Whether a door's own setting is certain to close it.
fn is_closed(resource: &Resource) -> bool {
    let Some(door) = REACH.of(&resource.kind).door else {
        return false;
    };
    let settings = values_at(&resource.attributes, door.setting);
    settings
        .iter()
        .filter_map(Value::to_text)
        .any(|text| door.is_closed_by(&text))
}

/// Terraform ties an integration to its method only by naming the same API, resource and verb.
fn integrations_by_method<'a>(links: &Links<'a>) -> FxHashMap<[SmolStr; 3], &'a Resource> {
    let integrations = links.resources_of_kind("aws_api_gateway_integration");
    integrations
        .map(|integration| (method_of(links, integration), integration))
        .collect()
}

fn method_of(links: &Links, resource: &Resource) -> [SmolStr; 3] {
    ["rest_api_id", "resource_id", "http_method"]
        .map(|name| text_of(links, &resource.attributes.get(name).unwrap_or_default()))
}
