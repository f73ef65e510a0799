//! What a subnet's routes and its network ACL let in from the internet.

use hardpan_model::{Resource, Value};
use hardpan_schemas::firewalls::FIREWALLS;

use super::placement::Rule;
use crate::Links;
use crate::arns::{is_left_to_deployment, setting};
use crate::firewall::{Direction, cidr, exposure, field, forms};
use crate::links::values_at;

/// How one language ties subnets to routes and ACLs.
struct Spelling {
    vpc: (&'static str, &'static str),
    /// The type of an association with a route table, where it names its subnet, and where its table.
    association: (&'static str, &'static str, &'static str),
    tables: &'static [&'static str],
    /// The type of a standalone route, where it names its table, and where its gateway.
    route: (&'static str, &'static str, &'static str),
    private_gateway: &'static str,
    /// The type of an association with an ACL, where it names its subnet, and where its ACL.
    acl_association: (&'static str, &'static str, &'static str),
    gives_addresses: &'static str,
}

const TERRAFORM: Spelling = Spelling {
    vpc: ("aws_vpc", "vpc_id"),
    association: ("aws_route_table_association", "subnet_id", "route_table_id"),
    tables: &["aws_route_table", "aws_default_route_table"],
    route: ("aws_route", "route_table_id", "gateway_id"),
    private_gateway: "aws_vpn_gateway",
    acl_association: ("aws_network_acl_association", "subnet_id", "network_acl_id"),
    gives_addresses: "map_public_ip_on_launch",
};

const CLOUDFORMATION: Spelling = Spelling {
    vpc: ("AWS::EC2::VPC", "VpcId"),
    association: (
        "AWS::EC2::SubnetRouteTableAssociation",
        "SubnetId",
        "RouteTableId",
    ),
    tables: &["AWS::EC2::RouteTable"],
    route: ("AWS::EC2::Route", "RouteTableId", "GatewayId"),
    private_gateway: "AWS::EC2::VPNGateway",
    acl_association: (
        "AWS::EC2::SubnetNetworkAclAssociation",
        "SubnetId",
        "NetworkAclId",
    ),
    gives_addresses: "MapPublicIpOnLaunch",
};

fn spelling_of(subnet: &Resource) -> &'static Spelling {
    if subnet.kind.starts_with("AWS::") {
        &CLOUDFORMATION
    } else {
        &TERRAFORM
    }
}

pub fn gives_public_addresses(subnet: &Resource) -> bool {
    setting(subnet, spelling_of(subnet).gives_addresses)
        .is_some_and(|setting| setting.to_bool() == Some(true))
}

/// Whether it has a route to an internet gateway. `None` if its routes are not in the code.
pub fn is_public(links: &Links, subnet: &Resource) -> Option<bool> {
    let spelling = spelling_of(subnet);
    let (kind, subnet_path, table_path) = spelling.association;

    let associations = links.linked(subnet, kind, subnet_path);
    if associations.is_empty() {
        return has_public_main_table(links, subnet);
    }

    let mut is_public = None;
    for association in &associations {
        let name = association.get(table_path)?;
        for table in spelling
            .tables
            .iter()
            .flat_map(|kind| links.resources_named_by(None, &name, kind))
        {
            is_public = Some(is_public == Some(true) || leads_to_internet(links, spelling, table));
        }
    }

    // What the catalog knows of a module need not include its routes.
    is_public.filter(|&is_public| is_public || !subnet.is_of_stand_in())
}

/// A subnet with no table of its own has its VPC's main one, which starts with no route to the internet.
fn has_public_main_table(links: &Links, subnet: &Resource) -> Option<bool> {
    let spelling = spelling_of(subnet);
    let (vpc_kind, vpc_path) = spelling.vpc;
    let vpc = *links
        .resources_named_at(subnet, vpc_path, vpc_kind)
        .first()?;
    if subnet.is_of_stand_in() {
        return None;
    }

    let mut tables =
        links.resources_naming(vpc, "aws_default_route_table", "default_route_table_id");
    for association in links.resources_naming(vpc, "aws_main_route_table_association", "vpc_id") {
        tables.extend(links.resources_named_at(association, "route_table_id", "aws_route_table"));
    }

    // A route can also name the main table through the VPC itself.
    tables.push(vpc);
    Some(
        tables
            .iter()
            .any(|table| leads_to_internet(links, spelling, table)),
    )
}

fn leads_to_internet(links: &Links, spelling: &Spelling, table: &Resource) -> bool {
    let (kind, table_path, gateway_path) = spelling.route;

    let mut gateways = Vec::new();
    for route in values_at(&table.attributes, "route")
        .iter()
        .filter(|route| !is_narrow(route))
    {
        gateways.extend(values_at(route, "gateway_id"));
    }
    gateways.retain(|gateway| !is_left_to_deployment(table, gateway));
    for route in links.resources_naming(table, kind, table_path) {
        if !is_narrow(&route.attributes) {
            gateways.extend(setting(route, gateway_path));
        }
    }

    gateways.iter().any(|gateway| {
        let is_other_kind = gateway.as_str().is_some_and(|id| !id.starts_with("igw-"));
        !is_other_kind && links.targets(gateway, spelling.private_gateway).is_empty()
    })
}

/// Whether a route is for some addresses only, so that replies to the rest of the internet go nowhere.
fn is_narrow(route: &Value) -> bool {
    let names = [
        "cidr_block",
        "destination_cidr_block",
        "DestinationCidrBlock",
    ];
    let mut ranges = names.iter().filter_map(|name| route.get(name));
    ranges.any(|range| {
        range.as_str().is_some_and(|text| !text.is_empty())
            && cidr::is_open(&range).to_bool() == Some(false)
    })
}

/// Whether it may have IPv6 addresses.
fn may_have_ipv6(subnet: &Resource) -> bool {
    let names = ["ipv6_cidr_block", "ipv6_ipam_pool_id"];
    let is_set =
        |name: &&str| setting(subnet, name).is_some_and(|value| value.as_str() != Some(""));

    // A template can add a range with a resource of its own.
    subnet.is_of_stand_in() || subnet.kind.starts_with("AWS::") || names.iter().any(is_set)
}

/// Whether what a security group's rule lets in gets into the subnet.
pub fn admits(links: &Links, subnet: &Resource, rule: &Rule) -> bool {
    let is_for_ipv6 = field(&rule.entry, "cidr")
        .as_str()
        .is_some_and(|range| range.contains(':'));
    (!is_for_ipv6 || may_have_ipv6(subnet)) && acl_admits(links, subnet, rule)
}

/// Whether its network ACL, if it has one in the code, lets the internet through to some port of a rule.
fn acl_admits(links: &Links, subnet: &Resource, rule: &Rule) -> bool {
    let (kind, subnet_path, acl_path) = spelling_of(subnet).acl_association;

    let mut acls = Vec::new();
    for acl_kind in &FIREWALLS.acl_types {
        acls.extend(links.resources_naming(subnet, acl_kind, "subnet_ids"));
        for association in links.resources_naming(subnet, kind, subnet_path) {
            acls.extend(links.resources_named_at(association, acl_path, acl_kind));
        }
    }
    let Some(acl) = acls.first().filter(|acl| !acl.is_of_stand_in()) else {
        return true;
    };

    // An ACL keeps no state, so a reply needs an entry of its own.
    let outward = acl_entries(links, acl, Direction::Egress);
    if outward
        .iter()
        .all(|entry| field(entry, "open").to_bool() == Some(false))
    {
        return false;
    }
    let entries = acl_entries(links, acl, Direction::Ingress);

    // If any port gets through, then one at the edge of some range does.
    let mut edges = Vec::from_iter(rule.port("from_port"));
    for entry in &entries {
        edges.extend(field(entry, "from_port").to_number());
        edges.extend(field(entry, "to_port").to_number().map(|last| last + 1.0));
    }
    edges.retain(|&port| rule.may_cover(port));

    let is_udp = field(&rule.entry, "protocol").as_str() == Some("udp");
    let ports = edges.into_iter().map(|port| {
        if is_udp {
            format!("udp/{port}").into()
        } else {
            Value::from(port)
        }
    });
    let admits = exposure::exposes(links, &Value::list(entries), &Value::list(ports));
    admits.is_ok_and(|admits| admits.to_bool() != Some(false))
}

fn acl_entries(links: &Links, acl: &Resource, direction: Direction) -> Vec<Value> {
    let mut entries = forms::entries(links, &acl.attributes, direction);
    for reference in &FIREWALLS.acl_references {
        for holder in links.linked(acl, reference.kind, reference.path) {
            entries.extend(forms::entries(links, &holder, direction));
        }
    }
    entries
}
