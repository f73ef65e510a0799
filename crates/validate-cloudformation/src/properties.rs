//! Holds a resource's properties against its type's schema.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation::{Kind, ResourceType, Shape};
use hardpan_syntax::node::{Entry, Node};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::calls::{Call, Form, is_null, literal};
use crate::dialect::{Extent, has_placeholder, is_directive};
use crate::fault::{Fault, quoted, range_of};
use crate::faults::Faults;
use crate::groups::{Object, joined};
use crate::names::Names;

use crate::scalars::Literal;
use crate::{forms, sam, unknown_properties};

/// Where `aws cloudformation package` takes a local path, and writes the place that it uploads to.
const PACKAGED: [(&str, &str); 15] = [
    ("AWS::ApiGateway::RestApi", "BodyS3Location"),
    ("AWS::ApiGatewayV2::Api", "BodyS3Location"),
    ("AWS::AppSync::FunctionConfiguration", "CodeS3Location"),
    ("AWS::AppSync::GraphQLSchema", "DefinitionS3Location"),
    ("AWS::AppSync::Resolver", "CodeS3Location"),
    ("AWS::CloudFormation::ModuleVersion", "ModulePackage"),
    (
        "AWS::CloudFormation::ResourceVersion",
        "SchemaHandlerPackage",
    ),
    ("AWS::CloudFormation::Stack", "TemplateURL"),
    ("AWS::CloudFormation::StackSet", "TemplateURL"),
    ("AWS::CodeCommit::Repository", "Code.S3"),
    ("AWS::ElasticBeanstalk::ApplicationVersion", "SourceBundle"),
    ("AWS::Glue::Job", "Command.ScriptLocation"),
    ("AWS::Lambda::Function", "Code"),
    ("AWS::Lambda::LayerVersion", "Content"),
    ("AWS::StepFunctions::StateMachine", "DefinitionS3Location"),
];
/// Where a value stands in a resource.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    pub shape: &'a Shape,
    /// Dotted, with no indexes.
    pub path: String,
    pub key_range: Range<usize>,
    /// The object that it is inside.
    pub outer: Option<&'a Place<'a>>,
    /// Something else may add properties to it, as SAM's `Globals` do.
    is_partial: bool,
}

impl Place<'_> {
    fn literal<'a>(&'a self, node: &'a Node) -> Literal<'a> {
        Literal {
            node,
            shape: self.shape,
            path: &self.path,
        }
    }
}

pub(crate) struct Properties<'a> {
    pub names: &'a Names<'a>,
    pub schema: &'a ResourceType,
    /// The section of SAM's `Globals` that adds to them.
    pub globals: Option<&'a Node>,
    /// Properties that are written beside `Properties`, and have been reported for that.
    pub beside: Vec<SmolStr>,
}

impl Properties<'_> {
    pub fn check(
        &self,
        node: &Node,
        key_range: Range<usize>,
        is_partial: bool,
        faults: &mut Faults,
    ) {
        let place = Place {
            shape: self.schema.root(),
            path: String::new(),
            key_range,
            outer: None,
            is_partial,
        };
        self.value(node, &place, faults);
    }

    fn value(&self, node: &Node, place: &Place, faults: &mut Faults) {
        if is_null(node) {
            return self.null(node, place, faults);
        }
        if let Some(fault) = forms::wrong_form(self, node, place) {
            return self.report([fault], &place.path, faults);
        }
        if let Some(call) = Call::of(node) {
            return self.call(&call, place, faults);
        }

        match Form::of(node, self.names) {
            Some(Form::Map) => self.object(node, place, faults),
            Some(Form::List) => self.list(node, place, faults),
            Some(Form::Scalar) if takes_scalar(place.shape) && !self.is_packaged(&place.path) => {
                let fault = place.literal(node).fault(faults);
                self.report(fault, &place.path, faults);
            }
            _ => {}
        }
    }

    fn call(&self, call: &Call, place: &Place, faults: &mut Faults) {
        let fault = match (call.name, call.argument.items()) {
            ("If", [_, if_true, if_false]) => {
                let was_conditional = std::mem::replace(&mut faults.is_conditional, true);
                self.value(if_true, place, faults);
                self.value(if_false, place, faults);
                faults.is_conditional = was_conditional;
                return;
            }
            ("FindInMap", _) if let Some(found) = self.names.found_by(call) => {
                let fault = forms::wrong_form(self, found, place);
                fault.map(|fault| fault.moved_to(call.range.clone()))
            }
            ("Ref", _)
                if let Some(default) =
                    call.target().and_then(|name| self.names.default_of(name)) =>
            {
                // A condition often tests for a default such as `None`, and leaves the property out.
                if faults.is_conditional {
                    return;
                }
                place.literal(default).fault_of_default(faults)
            }
            _ => forms::wrong_source(self, call, place),
        };
        self.report(fault, &place.path, faults);
    }

    fn null(&self, node: &Node, place: &Place, faults: &mut Faults) {
        let dialect = self.names.dialect;
        if dialect.is_service {
            return;
        }
        let message = format!("{} has no value", self.title(place));
        let fault = Fault::new(
            rules::VALUE_TYPE,
            range_of(node, &place.key_range),
            &place.path,
            message,
        )
        .advising("remove it, or check the indentation of what follows");
        faults.add(fault.doubted_if(
            dialect.has_sam || dialect.has_extensions,
            "unless a transform drops it",
        ));
    }

    fn report(&self, found: impl IntoIterator<Item = Fault>, path: &str, faults: &mut Faults) {
        for fault in found {
            let may_be_overlooked = sam::may_overlook(&self.schema.name, path);
            faults.add(fault.doubted_if(may_be_overlooked, "SAM may pass over it"));
        }
    }

    fn list(&self, node: &Node, place: &Place, faults: &mut Faults) {
        let shape = place.shape;
        let items = node.items();

        // An item that a condition chooses may be left out.
        let may_vanish = |item: &&Node| Form::of(item, self.names).is_none();
        let certain = (items.len() - items.iter().filter(may_vanish).count()) as u64;
        let mut seen = FxHashSet::default();
        let problem = match (shape.min_items, shape.max_items) {
            _ if items.is_empty() && faults.is_conditional => None,
            (Some(1), _) if items.is_empty() => Some("cannot be empty".to_owned()),
            (Some(min), _) if (items.len() as u64) < min => {
                Some(format!("must have at least {min} items"))
            }
            (_, Some(max)) if certain > max => Some(format!("must have at most {max} items")),
            _ if shape.unique
                && !items
                    .iter()
                    .filter_map(literal)
                    .all(|text| seen.insert(text)) =>
            {
                Some("has the same item twice".to_owned())
            }
            _ => None,
        };
        if let Some(problem) = problem {
            let message = format!("{} {problem}", self.title(place));
            faults.add(
                Fault::new(rules::VALUE, place.key_range.clone(), &place.path, message)
                    .maybe_accepted_if(true),
            );
        }

        let Some(position) = shape.items else {
            return;
        };
        let mut inner = Place {
            shape: &self.schema.shapes[position],
            outer: Some(place),
            is_partial: false,
            ..place.clone()
        };
        for item in items {
            let first_key = item.entries().first().filter(|_| item.alias.is_none());
            inner.key_range = first_key.map_or(range_of(item, &place.key_range), |entry| {
                entry.key_range.clone()
            });
            self.value(item, &inner, faults);
        }
    }

    fn object(&self, map: &Node, place: &Place, faults: &mut Faults) {
        let extent = Extent::of(map);
        if extent == Extent::Rewritten {
            return;
        }
        let chosen = map.get("Type").and_then(literal);
        let variant = place
            .shape
            .variants
            .iter()
            .find(|variant| Some(variant.name.as_str()) == chosen);
        let shape = variant.map_or(place.shape, |variant| &self.schema.shapes[variant.shape]);

        let place = &Place {
            shape,
            ..place.clone()
        };

        let is_root = place.outer.is_none();
        let mut meant = if is_root {
            self.beside.clone()
        } else {
            Vec::new()
        };
        let mut is_partial = place.is_partial || extent == Extent::Partial;
        for entry in map.entries() {
            let key = entry.key.as_str();
            let property = shape.property(key);
            if let Some(position) = property.map(|property| property.shape).or(shape.entries) {
                let inner = Place {
                    shape: &self.schema.shapes[position],
                    path: joined(&place.path, key),
                    key_range: entry.key_range.clone(),
                    outer: Some(place),
                    is_partial: place.is_partial
                        || self
                            .globals
                            .is_some_and(|globals| is_root && globals.get(key).is_some()),
                };
                self.usage(entry, &inner.path, faults);
                self.value(&entry.value, &inner, faults);
            } else if is_directive(key)
                || key.starts_with("Fn::")
                || has_placeholder(key)
                || self.names.template.has_hole_in(key)
            {
                is_partial = true;
            } else if shape.closed && !(is_null(&entry.value) && self.names.dialect.is_service) {
                let fault = unknown_properties::fault(self, entry, map, place, &mut meant, faults);
                let path = joined(&place.path, key);
                self.report([fault.about(&path)], &path, faults);
            }
        }

        if is_root && let Some(globals) = self.globals {
            meant.extend(globals.entries().iter().map(|entry| entry.key.clone()));
        }
        let object = Object {
            map,
            shape,
            path: &place.path,
            title: &self.title(place),
            key_range: place.key_range.clone(),
            meant: &meant,
        };
        faults.add_any(object.conflicts());
        if is_partial {
            return;
        }
        for name in object.missing() {
            let path = joined(&place.path, name);
            let fault = object.lacks(name).doubted_if(
                self.is_packaged(&path),
                "unless `aws cloudformation package` adds it",
            );
            self.report([fault], &path, faults);
        }
        faults.add_any(object.unmet_groups());
    }

    /// Reports a property that should not be set.
    fn usage(&self, entry: &Entry, path: &str, faults: &mut Faults) {
        if self.schema.read_only.iter().any(|other| other == path) {
            let message = format!("{} is read-only", quoted(path));
            let fault = Fault::at_key(rules::READ_ONLY, entry, message).about(path);
            faults.add(
                fault
                    .advising("remove it")
                    .doubted_if(true, "the service may ignore it"),
            );
        } else if self.schema.deprecated.iter().any(|other| other == path) {
            let message = format!("{} is deprecated", quoted(path));
            faults.add(Fault::at_key(rules::DEPRECATED, entry, message).about(path));
        }
    }

    pub fn title(&self, place: &Place) -> String {
        if place.path.is_empty() {
            self.schema.name.to_string()
        } else {
            quoted(&place.path)
        }
    }

    pub fn is_packaged(&self, path: &str) -> bool {
        let kind = self.schema.name.as_str();
        PACKAGED.contains(&(kind, path)) || (kind.starts_with(sam::PREFIX) && path.ends_with("Uri"))
    }
}

pub(crate) fn takes_scalar(shape: &Shape) -> bool {
    [Kind::String, Kind::Integer, Kind::Number, Kind::Boolean]
        .into_iter()
        .any(|kind| shape.allows(kind))
}
