//! The fields of a list of objects that is written as blocks, as the `ingress` of a security group is.
//!
//! A schema gives only the types of their members. What the provider demands of the commonest is kept here.

use hardpan_schemas::providers::{Field, Form, Usage};

/// Resource types, and the members that each of their `ingress` and `egress` blocks must have.
const REQUIRED_OF_RULES: [(&[&str], &[&str]); 2] = [
    (
        &["aws_security_group", "aws_default_security_group"],
        &["from_port", "protocol", "to_port"],
    ),
    (
        &["aws_network_acl", "aws_default_network_acl"],
        &["action", "from_port", "protocol", "rule_no", "to_port"],
    ),
];
const RANGES: [&str; 4] = [
    "cidr_block",
    "cidr_blocks",
    "ipv6_cidr_block",
    "ipv6_cidr_blocks",
];

/// `None` if the field of the type `kind` is no list or set of objects.
pub fn fields_of(kind: &str, field: &Field) -> Option<Vec<Field>> {
    let is_rule = matches!(field.name.as_str(), "ingress" | "egress");
    let listed = REQUIRED_OF_RULES
        .iter()
        .find(|(kinds, _)| is_rule && kinds.contains(&kind));
    let has_ranges = listed.is_some() || (kind == "aws_route_table" && field.name == "route");

    let mut fields = Vec::new();
    for (name, member_type) in field.kind.as_ref()?.members_as_block()? {
        let mut member = Field {
            name: name.clone(),
            kind: Some(member_type.clone()),
            ..Field::default()
        };
        if listed.is_some_and(|(_, required)| required.contains(&name.as_str())) {
            member.usage = Usage::Required;
        }
        if has_ranges && RANGES.contains(&name.as_str()) {
            member.form = Some(Form::Cidr);
        }
        fields.push(member);
    }
    Some(fields)
}
