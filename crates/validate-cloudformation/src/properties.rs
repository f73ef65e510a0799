//! Holds a resource's properties against its type's schema.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation::{Kind, ResourceType, Shape};
use hardpan_syntax::node::{Entry, Node};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::calls::{Call, Form, is_null, literal};
use crate::dialect::{Extent, has_placeholder, is_directive};
use crate::faults::{Fault, Faults, listed, quoted, range_of};
use crate::groups::{Object, joined};
use crate::names::Names;
use crate::resources::RESOURCE_KEYS;
use crate::scalars::Literal;
use crate::{functions, sam, unknown};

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
/// Names so common that AWS may add one at any level, so that finding one at another proves nothing.
const COMMON_NAMES: [&str; 9] = [
    "Arn",
    "Description",
    "Enabled",
    "Id",
    "KmsKeyId",
    "Name",
    "Region",
    "Tags",
    "Type",
];

/// Where a value stands in a resource.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    shape: &'a Shape,
    /// Dotted, with no indexes.
    path: String,
    key_range: Range<usize>,
    /// The object that it is inside.
    outer: Option<&'a Place<'a>>,
    /// Something else may add properties to it, as SAM's `Globals` do.
    is_partial: bool,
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
            return;
        }
        let call = Call::of(node);
        if let Some(call) = &call {
            match (call.name, call.argument.items()) {
                ("If", [_, if_true, if_false]) => {
                    self.value(if_true, place, faults);
                    self.value(if_false, place, faults);
                }
                ("FindInMap", _) if let Some(found) = self.names.found_by(call) => {
                    let fault = self.wrong_form(found, place);
                    faults.add_any(fault.map(|fault| fault.moved_to(call.range.clone())));
                }
                _ => faults.add_any(self.wrong_source(call, place)),
            }
        }

        if let Some(fault) = self.wrong_form(node, place) {
            return faults.add(fault);
        }
        match Form::of(node, self.names) {
            _ if call.is_some() => {}
            Some(Form::Map) => self.object(node, place, faults),
            Some(Form::List) => self.list(node, place, faults),
            Some(Form::Scalar) if takes_scalar(place.shape) && !self.is_packaged(&place.path) => {
                let literal = Literal {
                    node,
                    shape: place.shape,
                    path: &place.path,
                };
                let fault = literal.fault(faults);
                faults.add_any(fault);
            }
            _ => {}
        }
    }

    /// A list where a single value is due, or the like.
    fn wrong_form(&self, node: &Node, place: &Place) -> Option<Fault> {
        let shape = place.shape;
        let form = Form::of(node, self.names)?;
        let is_accepted = match form {
            Form::Scalar => {
                // A document may be given as JSON text.
                let is_document = shape.allows(Kind::Object)
                    && shape.properties.is_empty()
                    && shape.entries.is_none();
                takes_scalar(shape)
                    || is_document
                    || self.is_packaged(&place.path)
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
            self.title(place)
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
        Some(fault.maybe_accepted_if(is_empty))
    }

    /// A reference that gives another thing than is due, as a role's name where its ARN is.
    fn wrong_source(&self, call: &Call, place: &Place) -> Option<Fault> {
        let due = place.shape.format.as_deref()?;
        let (due_type, due_attribute) = due.split_once('.')?;
        let (resource, attribute) = call.attribute().or(call.target().map(|name| (name, "")))?;
        let source = self.names.schema_of(resource)?;
        let position = match source.identifier.as_slice() {
            [identifier] if attribute.is_empty() => source.property_at(identifier)?.shape,
            _ => source.attribute(attribute)?.shape,
        };
        let given = source.shapes[position].format.as_deref()?;

        // Many properties that are said to take an ARN take a name too. Those with a pattern for it do not.
        let needs_arn = place
            .shape
            .pattern
            .as_ref()
            .is_some_and(|pattern| pattern.trim_start_matches('^').starts_with("arn:"));
        let is_of_due_type = given.split_once('.')?.0 == due_type;
        let is_name_for_arn = is_of_due_type && due_attribute == "Arn" && given != due && needs_arn;
        let is_other_network_id =
            due.starts_with("AWS::EC2::") && due_attribute == "Id" && !is_of_due_type;
        if !is_name_for_arn && !is_other_network_id {
            return None;
        }

        let message = format!(
            "{} takes an {due}, and this gives an {given}",
            self.title(place)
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

    fn list(&self, node: &Node, place: &Place, faults: &mut Faults) {
        let shape = place.shape;
        let items = node.items();

        // An item that a condition chooses may be left out.
        let may_vanish = |item: &&Node| Form::of(item, self.names).is_none();
        let certain = (items.len() - items.iter().filter(may_vanish).count()) as u64;
        let mut seen = FxHashSet::default();
        let problem = match (shape.min_items, shape.max_items) {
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
            } else if shape.closed && !is_null(&entry.value) {
                let fault = self.unknown(entry, map, shape, place, &mut meant, faults);
                faults.add(fault.about(&joined(&place.path, key)));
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
            let is_packaged = self.is_packaged(&joined(&place.path, name));
            faults.add(
                object
                    .lacks(name)
                    .doubted_if(is_packaged, "unless `aws cloudformation package` adds it"),
            );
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

    /// The fault of a key that `shape` lacks. The property that it stands for is added to `meant`.
    fn unknown(
        &self,
        entry: &Entry,
        map: &Node,
        shape: &Shape,
        place: &Place,
        meant: &mut Vec<SmolStr>,
        faults: &mut Faults,
    ) -> Fault {
        let key = entry.key.as_str();
        let message = format!("{} has no property {}", self.title(place), quoted(key));
        let fault = Fault::at_key(rules::ARGUMENT, entry, message);
        if place.outer.is_none() && RESOURCE_KEYS.contains(&key) && key != "Type" {
            return fault.advising("it belongs beside `Properties`, not inside it");
        }

        let is_settable = |name: &&str| {
            !self
                .schema
                .read_only
                .iter()
                .any(|path| *path == joined(&place.path, name))
        };
        let known: Vec<_> = shape
            .properties
            .iter()
            .map(|one| one.name.as_str())
            .filter(is_settable)
            .collect();
        let guess = unknown::guess_in(self.schema, key, &known, faults);
        if let Some(guess) = guess
            && guess.is_near_miss()
        {
            // With the other one set too, it is no misspelling of that.
            let is_taken = map.get(guess.name).is_some();
            meant.push(guess.name.into());
            return fault
                .suggesting(Some(guess))
                .without_correction_if(is_taken)
                .maybe_new_if(is_taken);
        }

        let is_common = COMMON_NAMES.contains(&key);
        let mut outer = place.outer;
        while let Some(above) = outer {
            if above.shape.property(key).is_some() {
                let home = if above.path.is_empty() {
                    "Properties"
                } else {
                    &above.path
                };
                return fault
                    .advising(format!("it belongs directly under {}", quoted(home)))
                    .maybe_new_if(is_common);
            }
            outer = above.outer;
        }

        let homes = if faults.is_out_of_guesses() {
            Vec::new()
        } else {
            unknown::places_below(self.schema, shape, key)
        };
        if let Some(home) = homes.first() {
            meant.push(home.split('.').next().unwrap_or_default().into());
            return fault
                .advising(format!("it belongs under {}", listed(&homes)))
                .maybe_new_if(is_common);
        }
        if known.len() <= 6 && !known.is_empty() {
            return fault
                .advising(format!("it takes {}", listed(&known)))
                .maybe_new_if(true);
        }
        fault.suggesting(guess).maybe_new_if(true)
    }

    fn title(&self, place: &Place) -> String {
        if place.path.is_empty() {
            self.schema.name.to_string()
        } else {
            quoted(&place.path)
        }
    }

    fn is_packaged(&self, path: &str) -> bool {
        let kind = self.schema.name.as_str();
        PACKAGED.contains(&(kind, path)) || (kind.starts_with(sam::PREFIX) && path.ends_with("Uri"))
    }
}

fn takes_scalar(shape: &Shape) -> bool {
    [Kind::String, Kind::Integer, Kind::Number, Kind::Boolean]
        .into_iter()
        .any(|kind| shape.allows(kind))
}
