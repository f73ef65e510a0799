//! Finds the firewall rules of a resource, in whichever form its type writes them.

use std::slice;

use hardpan_model::{Origin, Value};
use hardpan_schemas::firewalls::{FIREWALLS, RuleForm};

use super::entry::{Direction, FirewallRule, field};
use crate::Links;
use crate::links::{owner_of, values_at};
use hardpan_model::value::leaves::each;
use hardpan_model::value::logic::options;

/// A rule as it is written: a nested block, a whole resource, or an unknown that stands for any number of rules.
struct WrittenRule {
    body: Value,
    /// The unknowns that decide whether it exists.
    depends_on: Vec<Value>,
}

/// The entries that a resource holds for one direction.
pub fn entries(links: &Links, resource: &Value, direction: Direction) -> Vec<Value> {
    let rules = match links.resource_of(resource) {
        Some(found) => rules_of(&found.kind, resource, direction),
        None if resource.is_unknown() => vec![WrittenRule {
            body: resource.clone(),
            depends_on: Vec::new(),
        }],
        None => Vec::new(),
    };

    let mut entries = Vec::new();
    for rule in rules {
        let cidrs = cidrs_of(links, &rule.body);
        let rule = read_rule(resource, rule, direction);
        entries.extend(cidrs.into_iter().map(|cidr| rule.entry(cidr)));
    }
    entries
}

fn rules_of(kind: &str, resource: &Value, direction: Direction) -> Vec<WrittenRule> {
    let mut rules = Vec::new();

    let own_direction = match FIREWALLS.form_of(kind) {
        None => return rules,
        Some(RuleForm::Nested { ingress, egress }) => {
            let attribute = match direction {
                Direction::Ingress => ingress,
                Direction::Egress => egress,
            };
            add_nested_rules(field(resource, attribute), &[], &mut rules);
            return rules;
        }
        Some(RuleForm::Ingress) => Direction::Ingress,
        Some(RuleForm::Egress) => Direction::Egress,
        Some(RuleForm::Either { attribute }) => {
            let setting = field(resource, attribute);
            if setting.is_unknown() {
                // It may be a rule of either direction.
                return vec![WrittenRule {
                    body: resource.clone(),
                    depends_on: vec![setting],
                }];
            }
            if setting.to_bool() == Some(true) || setting.as_str() == Some("egress") {
                Direction::Egress
            } else {
                Direction::Ingress
            }
        }
    };

    if own_direction == direction {
        rules.push(WrittenRule {
            body: resource.clone(),
            depends_on: Vec::new(),
        });
    }
    rules
}

/// Goes through lists, and through both sides of an undecided condition.
fn add_nested_rules(value: Value, depends_on: &[Value], rules: &mut Vec<WrittenRule>) {
    if let Some(options) = options(&value) {
        let depends_on = [depends_on, slice::from_ref(&value)].concat();
        for option in options {
            add_nested_rules(value.hand_down(option), &depends_on, rules);
        }
    } else if let Some(sublists) = value.sublists() {
        for list in sublists {
            add_nested_rules(list, depends_on, rules);
        }
    } else if value.as_slice().is_some() {
        for item in value.items() {
            add_nested_rules(item, depends_on, rules);
        }
    } else if value.as_object().is_some() || value.is_unknown() {
        rules.push(WrittenRule {
            body: value,
            depends_on: depends_on.to_vec(),
        });
    }
}

fn read_rule(resource: &Value, rule: WrittenRule, direction: Direction) -> FirewallRule {
    let spellings = &FIREWALLS.spellings;
    let body = &rule.body;

    let port_range = spellings.port_range.iter().find_map(|name| body.get(name));
    let ports = port_range.as_ref().unwrap_or(body);

    // A nested rule names no ACL, since it belongs to the resource that holds it.
    let acl = FIREWALLS
        .acl_references
        .iter()
        .find_map(|reference| body.get(reference.path));

    FirewallRule {
        protocol: first_set(body, &spellings.protocol),
        from_port: first_set(ports, &spellings.from_port),
        to_port: first_set(ports, &spellings.to_port),
        description: first_set(body, &spellings.description),
        acl: acl.unwrap_or_else(|| id_of(resource)),
        number: first_set(body, &spellings.number),
        action: first_set(body, &spellings.action),
        groups: peer_groups(resource, body),
        depends_on: rule.depends_on,
        direction,
    }
}

/// The security groups that a rule names as its peers.
fn peer_groups(resource: &Value, body: &Value) -> Value {
    if body.get("self").and_then(|own| own.to_bool()) != Some(true) {
        return first_set(body, &FIREWALLS.spellings.peer_group);
    }

    let own = body
        .get("security_group_id")
        .unwrap_or_else(|| id_of(resource));
    Value::list([own, first_set(body, &FIREWALLS.spellings.peer_group)])
}

/// The value of the first of these attributes that is set.
fn first_set(body: &Value, names: &[&str]) -> Value {
    for name in names {
        if let Some(value) = body.get(name)
            && !value.is_null()
        {
            return value;
        }
    }
    field(body, names[0])
}

/// The ranges that a rule names, one for each of its entries. A rule without any has one entry, whose range is null.
fn cidrs_of(links: &Links, body: &Value) -> Vec<Value> {
    let names = &FIREWALLS.spellings.cidr;

    // What a partly known rule does not show may still be set.
    let written: Vec<_> = if body.as_partial().is_some() {
        names.iter().map(|name| field(body, name)).collect()
    } else {
        names.iter().filter_map(|name| body.get(name)).collect()
    };

    let mut cidrs = each(&written);
    cidrs.retain(|cidr| cidr.as_str() != Some(""));
    cidrs.extend(cidrs_of_prefix_lists(links, body));
    if !cidrs.is_empty() {
        return cidrs;
    }

    // The attribute is missing, or an empty list, or the whole rule is unknown.
    let missing = field(body, names[0]).with_origin(body.origin.lacking());
    if missing.as_slice().is_some() {
        vec![missing.hand_down(&Value::null())]
    } else {
        vec![missing]
    }
}

/// The ranges in the prefix lists that a rule names and this code fills. Each has the place where the rule names its list.
fn cidrs_of_prefix_lists(links: &Links, body: &Value) -> Vec<Value> {
    let named = first_set(body, &FIREWALLS.spellings.prefix_list);
    if named.is_null() {
        return Vec::new();
    }

    let mut cidrs = Vec::new();
    for place in &FIREWALLS.prefix_lists {
        for list in links.resources_named_by(None, &named, place.kind) {
            cidrs.extend(values_at(&list.attributes, place.path));

            for entries in &FIREWALLS.prefix_list_entries {
                for entry in links.resources_naming(list, entries.kind, entries.path) {
                    cidrs.extend(entry.attributes.get("cidr"));
                }
            }
        }
    }

    let origin = Origin::derived([&named]);
    cidrs
        .into_iter()
        .map(|cidr| cidr.with_origin(origin))
        .collect()
}

/// What `resource.id` gives.
pub fn id_of(resource: &Value) -> Value {
    match owner_of(resource) {
        Some(owner) => Value::reference(owner, "id"),
        None => resource.clone(),
    }
}
