//! What has a public address, and what its groups, routes and ACL let the internet send there.

use std::rc::Rc;

use hardpan_model::{Origin, Resource};
use hardpan_schemas::reach::REACH;

use super::{Exposed, Walk};
use crate::Place;
use crate::account::Asset;
use crate::arns::{is_left_to_deployment, setting};
use crate::firewall::Direction;
use crate::links::values_at;
use crate::paths::INTERNET;
use crate::paths::network::placement::Placement;
use crate::paths::network::{subnets, what_a_connection_needs};
use crate::paths::step::{Basis, Certainty, Step, StepKind};

impl<'a> Walk<'_, 'a> {
    pub(super) fn by_own_address(&self, position: usize) -> Option<Exposed<'a>> {
        let node = self.network.node_of(position)?;
        let asset = &self.network.map.assets[position];
        let placement = Placement::of(self.links, &asset.parts);

        let certainty = has_public_address(asset, &placement)?;
        let (mut basis, ports) = self.opening(asset.resource()?, &placement, None)?;
        if certainty != Certainty::Firm {
            basis.assume(
                certainty,
                format!("the subnet of {} gives it a public address", asset.name),
            );
        }
        basis.assume(
            Certainty::Firm,
            what_a_connection_needs(self.network.map, node),
        );

        let how = format!("connects to its public address on {ports}");
        let is_web = matches!(ports.as_str(), "port 80" | "port 443");
        let kind = if is_web {
            StepKind::Network
        } else {
            StepKind::OpenPort
        };
        let step = Step::new(INTERNET, &asset.name, kind, how, basis);
        Some(Exposed {
            node,
            steps: vec![Rc::new(step)],
        })
    }

    /// What lets the internet through to a resource with a public address, and on which ports.
    pub(super) fn opening(
        &self,
        resource: &'a Resource,
        placement: &Placement<'a>,
        port: Option<f64>,
    ) -> Option<(Basis<'a>, String)> {
        let links = self.links;
        let mut public_subnets = placement.subnets.clone();
        public_subnets.retain(|subnet| subnets::is_public(links, subnet) != Some(false));
        let is_anywhere = placement.has_other_subnets || placement.subnets.is_empty();
        if public_subnets.is_empty() && !is_anywhere {
            return None;
        }

        let mut rules = placement.rules(links, Direction::Ingress);
        rules.retain(|rule| {
            (rule.is_open() || rule.may_be_open())
                && port.is_none_or(|port| rule.may_cover(port))
                && !self.network.is_ignored(&rule.place)
                && (is_anywhere
                    || public_subnets
                        .iter()
                        .any(|subnet| subnets::admits(links, subnet, rule)))
        });

        let mut basis = Basis::at(Place::new(resource, Origin::default()));
        let mut ports = port.map_or("some port".to_owned(), |port| format!("port {port}"));
        if let Some(rule) = rules.iter().find(|rule| rule.is_open()).or(rules.first()) {
            basis.place = rule.place;
            ports = port.map_or(rule.ports(), |_| ports);
            if !rule.is_open() {
                basis.assume(
                    Certainty::Possible,
                    format!(
                        "{} is open to everyone, which an unknown value decides",
                        rule.group.address
                    ),
                );
            }
        } else if placement.has_other_groups {
            basis.assume(
                Certainty::Possible,
                format!(
                    "a security group of {} that is not in this code is open",
                    resource.address
                ),
            );
        } else if !placement.groups.is_empty() || !is_network_balancer(resource) {
            return None;
        }

        if placement.has_other_subnets
            || public_subnets
                .iter()
                .any(|subnet| subnets::is_public(links, subnet).is_none())
        {
            basis.assume(
                Certainty::Firm,
                format!(
                    "the subnet of {} has a route to the internet",
                    resource.address
                ),
            );
        }
        Some((basis, ports))
    }
}

/// `None` if it has none.
fn has_public_address(asset: &Asset, placement: &Placement) -> Option<Certainty> {
    let mut is_refused = false;
    for part in &asset.parts {
        let Some(path) = REACH.of(&part.kind).address else {
            continue;
        };
        if path == "-" {
            return Some(Certainty::Firm);
        }

        for value in values_at(&part.attributes, path) {
            match value.to_text().as_deref() {
                Some("true" | "True" | "ENABLED") => return Some(Certainty::Firm),
                None if !is_left_to_deployment(part, &value) => return Some(Certainty::Possible),
                None => {}
                Some(_) => is_refused = true,
            }
        }
    }

    // Only an instance takes its subnet's setting, and with no subnet it is in the default VPC, which gives addresses.
    if is_refused || !matches!(asset.noun, "instance" | "Auto Scaling group") {
        return None;
    }
    if placement
        .subnets
        .iter()
        .any(|subnet| subnets::gives_public_addresses(subnet))
    {
        return Some(Certainty::Firm);
    }
    if placement.has_other_subnets {
        return Some(Certainty::Possible);
    }
    placement.subnets.is_empty().then_some(Certainty::Firm)
}

/// Only such a load balancer can do without a security group, and it then lets everything in.
fn is_network_balancer(resource: &Resource) -> bool {
    let kind = setting(resource, "load_balancer_type").or_else(|| setting(resource, "Type"));
    kind.is_some_and(|kind| kind.as_str() == Some("network"))
}
