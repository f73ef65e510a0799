//! How the rules of security groups and network ACLs are written.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{TypePath, table};

pub static FIREWALLS: LazyLock<Firewalls> = LazyLock::new(Firewalls::read);

/// The contents of `data/firewalls.tsv`.
#[derive(Default)]
pub struct Firewalls {
    /// The types that hold rules of a security group.
    pub security_group_rule_types: Vec<&'static str>,
    /// The types that hold rules of a network ACL.
    pub network_acl_rule_types: Vec<&'static str>,
    /// The types of the network ACLs themselves.
    pub acl_types: Vec<&'static str>,
    /// Where standalone rules name their network ACL.
    pub acl_references: Vec<TypePath>,
    /// Where standalone rules name their security group.
    pub group_references: Vec<TypePath>,
    /// Where prefix lists have their ranges.
    pub prefix_lists: Vec<TypePath>,
    /// Where standalone entries name their prefix list.
    pub prefix_list_entries: Vec<TypePath>,
    pub spellings: Spellings,
    forms: FxHashMap<&'static str, RuleForm>,
}

/// How a resource type holds firewall rules.
#[derive(Clone, Copy, Debug)]
pub enum RuleForm {
    /// It lists any number of rules in each of these attributes.
    Nested {
        ingress: &'static str,
        egress: &'static str,
    },
    /// It is one inbound rule.
    Ingress,
    /// It is one outbound rule.
    Egress,
    /// It is one rule, which is outbound if this attribute is `true` or `"egress"`.
    Either { attribute: &'static str },
}

/// The names that the various types have for each part of a rule.
#[derive(Default)]
pub struct Spellings {
    pub protocol: Vec<&'static str>,
    /// A block that holds the two ports, where the rule does not hold them itself.
    pub port_range: Vec<&'static str>,
    pub from_port: Vec<&'static str>,
    pub to_port: Vec<&'static str>,
    pub cidr: Vec<&'static str>,
    pub prefix_list: Vec<&'static str>,
    pub peer_group: Vec<&'static str>,
    pub description: Vec<&'static str>,
    pub number: Vec<&'static str>,
    pub action: Vec<&'static str>,
}

impl Firewalls {
    fn read() -> Self {
        let mut facts = Self::default();
        for row in table::rows(include_str!("../data/firewalls.tsv")) {
            let spellings = &mut facts.spellings;
            match row[..] {
                ["security-group", kind, ref form @ ..] => {
                    facts.security_group_rule_types.push(kind);
                    facts.forms.insert(kind, RuleForm::read(form));
                }
                ["network-acl", kind, ref form @ ..] => {
                    facts.network_acl_rule_types.push(kind);
                    facts.forms.insert(kind, RuleForm::read(form));
                }
                ["acl", kind] => facts.acl_types.push(kind),
                ["acl-rule", kind, path] => facts.acl_references.push(TypePath { kind, path }),
                ["group-rule", kind, path] => facts.group_references.push(TypePath { kind, path }),
                ["prefix-list", kind, path] => facts.prefix_lists.push(TypePath { kind, path }),
                ["prefix-list-entry", kind, path] => {
                    facts.prefix_list_entries.push(TypePath { kind, path })
                }
                ["prefix-list-id", ref names @ ..] => spellings.prefix_list.extend(names),
                ["peer-group", ref names @ ..] => spellings.peer_group.extend(names),
                ["protocol", ref names @ ..] => spellings.protocol.extend(names),
                ["port-range", ref names @ ..] => spellings.port_range.extend(names),
                ["from-port", ref names @ ..] => spellings.from_port.extend(names),
                ["to-port", ref names @ ..] => spellings.to_port.extend(names),
                ["cidr", ref names @ ..] => spellings.cidr.extend(names),
                ["description", ref names @ ..] => spellings.description.extend(names),
                ["number", ref names @ ..] => spellings.number.extend(names),
                ["action", ref names @ ..] => spellings.action.extend(names),
                _ => table::malformed(&row),
            }
        }
        facts
    }

    /// `None` for a type that holds no firewall rules.
    pub fn form_of(&self, kind: &str) -> Option<RuleForm> {
        self.forms.get(kind).copied()
    }
}

impl RuleForm {
    fn read(columns: &[&'static str]) -> Self {
        match *columns {
            ["nested", ingress, egress] => Self::Nested { ingress, egress },
            ["ingress"] => Self::Ingress,
            ["egress"] => Self::Egress,
            ["either", attribute] => Self::Either { attribute },
            _ => table::malformed(columns),
        }
    }
}
