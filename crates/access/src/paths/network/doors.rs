//! What the internet reaches: by a public address, or through a load balancer, an API, a function URL or CloudFront.

use std::collections::VecDeque;
use std::rc::Rc;

use hardpan_model::value::json;
use hardpan_model::value::text::known_text;
use hardpan_model::{Origin, Resource, Value};
use hardpan_schemas::reach::{Door, REACH};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::placement::{Placement, Rule};
use super::{Network, subnets, what_a_connection_needs};
use crate::account::{Actor, Asset, Call, deployed};
use crate::arns::{is_left_to_deployment, setting, text_of};
use crate::evaluate::{Caller, CallerKind, Stance, Target};
use crate::firewall::{Direction, field};
use crate::links::values_at;
use crate::paths::INTERNET;
use crate::paths::graph::Node;
use crate::paths::step::{Basis, Certainty, Step, StepKind};
use crate::{Links, Place};

const REST_API_TYPES: [(&str, &str); 2] = [
    ("aws_api_gateway_rest_api", "rest_api_id"),
    ("AWS::ApiGateway::RestApi", "RestApiId"),
];
const V2_API_TYPES: [(&str, &str); 2] = [
    ("aws_apigatewayv2_api", "api_id"),
    ("AWS::ApiGatewayV2::Api", "ApiId"),
];

const DOMAIN_TYPES: [&str; 4] = [
    "aws_api_gateway_domain_name",
    "aws_apigatewayv2_domain_name",
    "AWS::ApiGateway::DomainName",
    "AWS::ApiGatewayV2::DomainName",
];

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
    fn by_own_address(&self, position: usize) -> Option<Exposed<'a>> {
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
    fn opening(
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
                        .any(|subnet| subnets::acl_admits(links, subnet, rule)))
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

    /// Whether something other than a door's own setting keeps strangers out of an API.
    fn asks_for_credentials(&self, door: &'a Resource) -> bool {
        let links = self.links;
        let is_on = |name| setting(door, name).is_some_and(|value| value.to_bool() == Some(true));
        if is_on("api_key_required") || is_on("ApiKeyRequired") {
            return true;
        }
        if ["body", "Body"]
            .iter()
            .filter_map(|name| setting(door, name))
            .any(|body| mentions_security(&body))
        {
            return true;
        }

        for (kind, path) in REST_API_TYPES {
            let mut apis = links.resources_named_at(door, path, kind);
            apis.extend((door.kind == kind).then_some(door));
            if apis
                .iter()
                .any(|api| !self.is_public_rest_api(api) || self.needs_certificate(api))
            {
                return true;
            }
        }

        // A WebSocket API's callers are authorized once, as they connect.
        for (kind, path) in V2_API_TYPES {
            for api in links.resources_named_at(door, path, kind) {
                let is_websocket = setting(api, "protocol_type")
                    .or_else(|| setting(api, "ProtocolType"))
                    .is_some_and(|protocol| protocol.as_str() == Some("WEBSOCKET"));
                if self.needs_certificate(api)
                    || is_websocket
                        && links
                            .resources_naming(api, &door.kind, path)
                            .iter()
                            .any(|route| is_closed(route))
                {
                    return true;
                }
            }
        }
        false
    }

    /// Whether an API can be reached only through a domain name, and one in the code asks for a client's certificate.
    fn needs_certificate(&self, api: &Resource) -> bool {
        let switches = ["disable_execute_api_endpoint", "DisableExecuteApiEndpoint"];
        if !switches
            .iter()
            .filter_map(|name| setting(api, name))
            .any(|switch| switch.to_bool() == Some(true))
        {
            return false;
        }

        let mut domains = DOMAIN_TYPES
            .iter()
            .flat_map(|kind| self.links.resources_of_kind(kind));
        domains.any(|domain| {
            ["mutual_tls_authentication", "MutualTlsAuthentication"]
                .iter()
                .any(|name| setting(domain, name).is_some())
        })
    }

    fn is_public_rest_api(&self, api: &'a Resource) -> bool {
        if is_closed(api) {
            return false;
        }
        let policies = Asset::of(self.links, api).policies;
        if policies.is_empty() {
            return true;
        }

        let caller = Caller::without_account(CallerKind::Anonymous, "");
        let call = Call {
            action: "execute-api:invoke",
            target: &Target::new(""),
            context: &[],
            stance: Stance::Stranger,
        };
        !self
            .network
            .map
            .account
            .decide(Actor::outsider(&caller), call, &policies, None)
            .is_denied()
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

            let node = asset.map(|asset| match self.network.map.is_store(asset) {
                true => Node::Contents(asset),
                false => Node::Control(asset),
            });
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

/// Only such a load balancer can do without a security group, and it then lets everything in.
fn is_network_balancer(resource: &Resource) -> bool {
    let kind = setting(resource, "load_balancer_type").or_else(|| setting(resource, "Type"));
    kind.is_some_and(|kind| kind.as_str() == Some("network"))
}

/// Whether a listener or one of its rules authenticates before it forwards.
fn signs_users_in(resource: &Resource) -> bool {
    let paths = [
        "default_action.type",
        "action.type",
        "DefaultActions.Type",
        "Actions.Type",
    ];
    let mut actions = paths
        .iter()
        .flat_map(|path| values_at(&resource.attributes, path));
    actions.any(|action| {
        action
            .as_str()
            .is_some_and(|name| name.starts_with("authenticate") || name.starts_with("jwt"))
    })
}

/// Whether an OpenAPI document has any security scheme. Its routes are not told apart.
fn mentions_security(body: &Value) -> bool {
    let decoded = if body.as_object().is_some() {
        None
    } else {
        json::decode(body)
    };
    let text = match decoded.filter(|document| !document.is_unknown()) {
        Some(document) => json::to_json(&document, &|_| None).to_string(),
        None if body.as_object().is_some() => json::to_json(body, &|_| None).to_string(),
        None => known_text(body),
    };
    text.contains("securitySchemes")
        || text.contains("securityDefinitions")
        || text.contains("x-amazon-apigateway-auth")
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
