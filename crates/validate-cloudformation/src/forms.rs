//! Finds values of another form than their property takes, and references that give the wrong thing.

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation::Kind;
use hardpan_syntax::node::Node;

use crate::calls::{Call, Form, literal};
use crate::dialect::{Extent, has_placeholder};
use crate::fault::{Fault, quoted, range_of};
use crate::functions;
use crate::properties::{Place, Properties, takes_scalar};

/// Types whose `Ref` may give the ID of a resource of another type.
const STAND_INS: [&str; 4] = [
    "AWS::CloudFormation::",
    "AWS::Serverless::",
    "AWS::IAM::ServiceLinkedRole",
    "AWS::EC2::VPC",
];

/// A list where a single value is due, or the like.
pub(crate) fn wrong_form(properties: &Properties, node: &Node, place: &Place) -> Option<Fault> {
    let shape = place.shape;
    let form = Form::of(node, properties.names)?;
    let is_accepted = match form {
        Form::Scalar => {
            // A document may be given as JSON text.
            let is_document = shape.allows(Kind::Object)
                && shape.properties.is_empty()
                && shape.entries.is_none();
            takes_scalar(shape)
                || is_document
                || properties.is_packaged(&place.path)
                || literal(node).is_some_and(has_placeholder)
        }
        Form::List => shape.allows(Kind::Array),
        Form::Map => shape.allows(Kind::Object) || Extent::of(node) != Extent::Whole,
    };
    if is_accepted {
        return None;
    }

    let due = if takes_scalar(shape) {
        Form::Scalar
    } else if shape.allows(Kind::Array) {
        Form::List
    } else {
        Form::Map
    };
    let is_item = place.outer.is_some_and(|outer| outer.path == place.path);
    let subject = format!(
        "{}{}",
        if is_item { "each item of " } else { "" },
        properties.title(place)
    );
    let message = format!("{subject} takes {}, not {}", due.title(), form.title());
    let fault = Fault::new(
        rules::VALUE_TYPE,
        range_of(node, &place.key_range),
        &place.path,
        message,
    );

    let function = node
        .entries()
        .first()
        .map(|entry| entry.key.trim_start_matches("Fn:"));
    let fault = match (due, form) {
        (_, Form::Map)
            if let Some(name) =
                function.filter(|name| *name != "Ref" && functions::is_function(name)) =>
        {
            fault.advising(format!("did you mean `Fn::{name}`?"))
        }
        (Form::List, _) => fault.advising("put it in a list"),
        (Form::Scalar, Form::List) if Call::of(node).is_some() => {
            fault.advising("use `Fn::Select` or `Fn::Join`")
        }
        _ => fault,
    };
    let is_empty = literal(node) == Some("")
        || (node.as_str().is_none() && node.items().is_empty() && node.entries().is_empty());
    // Older types take one object for a list of them, as `SecurityGroupIngress` does.
    let item = properties.schema.body_of(shape);
    let is_lone_item = due == Form::List
        && form == Form::Map
        && node
            .entries()
            .iter()
            .all(|entry| item.property(&entry.key).is_some());
    Some(fault.maybe_accepted_if(is_empty || is_lone_item))
}

/// A reference that gives another thing than is due, as a role's name where its ARN is.
pub(crate) fn wrong_source(properties: &Properties, call: &Call, place: &Place) -> Option<Fault> {
    let pattern = place.shape.pattern.as_deref().unwrap_or_default();
    let needs_arn = pattern.trim_start_matches('^').starts_with("arn:");
    let due = match &place.shape.format {
        Some(format) => format.as_str(),
        None if needs_arn && pattern.contains(":iam::") && pattern.contains(":role/") => {
            "AWS::IAM::Role.Arn"
        }
        None => return None,
    };
    let (due_type, due_attribute) = due.split_once('.')?;
    let (resource, attribute) = call.attribute().or(call.target().map(|name| (name, "")))?;
    let source = properties.names.schema_of(resource)?;
    let position = match source.identifier.as_slice() {
        [identifier] if attribute.is_empty() => source.property_at(identifier)?.shape,
        _ => source.attribute(attribute)?.shape,
    };
    let Some(given) = source.shapes[position].format.as_deref() else {
        // A `Ref` gives a resource's own name or ID, which is no other type's.
        let is_of_other_type = attribute.is_empty()
            && !source.name.ends_with(due_type.rsplit("::").next()?)
            && !STAND_INS.iter().any(|start| source.name.starts_with(start));
        let message = format!(
            "{} takes an {due}, and {} is an {}",
            properties.title(place),
            quoted(resource),
            source.name
        );
        return is_of_other_type.then(|| {
            Fault::new(rules::VALUE, call.range.clone(), &place.path, message)
                .maybe_accepted_if(true)
        });
    };

    // Many properties that are said to take an ARN take a name too. Those with a pattern for it do not.

    let is_of_due_type = given.split_once('.')?.0 == due_type;
    let is_name_for_arn = is_of_due_type && due_attribute == "Arn" && given != due && needs_arn;
    let is_other_network_id =
        due.starts_with("AWS::EC2::") && due_attribute == "Id" && !is_of_due_type;
    if !is_name_for_arn && !is_other_network_id {
        return None;
    }

    let message = format!(
        "{} takes an {due}, and this gives an {given}",
        properties.title(place)
    );
    let fault = Fault::new(rules::VALUE, call.range.clone(), &place.path, message);
    Some(if is_name_for_arn {
        fault.advising(format!(
            "use `Fn::GetAtt` with {}",
            quoted(&format!("{resource}.Arn"))
        ))
    } else {
        fault
    })
}
