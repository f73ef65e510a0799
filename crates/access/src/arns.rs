//! Works out ARNs and names before anything is deployed, as text with [symbols](crate::symbols).
//!
//! So `aws_s3_bucket.logs.arn` and `"arn:aws:s3:::${aws_s3_bucket.logs.id}"` both become `arn:aws:s3:::team-logs`.

use hardpan_model::{Language, Resource, Shape, Value};
use hardpan_schemas::arns::{self, ArnForm, IdMeaning};
use smol_str::SmolStr;

use crate::Links;
use crate::links::owner_of;
use crate::symbols::{self, ACCOUNT, ORGANIZATION, REGION, UNNAMED};

/// A name may be made of another resource's name, and so on, this many times.
const MAX_DEPTH: usize = 12;

/// Secrets Manager adds this many random characters to a secret's ARN.
const SECRET_SUFFIX_LENGTH: usize = 6;

/// A value as text with symbols.
pub fn text_of(links: &Links, value: &Value) -> SmolStr {
    if let Some(text) = value.to_text()
        && !symbols::has_symbols(&text)
    {
        return text;
    }

    let mut writer = Writer::new(links);
    writer.add_value(value);
    writer.text.into()
}

/// The ARN of a resource. For a type whose form of ARN is not known, it is one symbol.
pub fn arn_of(links: &Links, resource: &Resource) -> SmolStr {
    let attribute = if resource.language == Language::CLOUDFORMATION {
        "Arn"
    } else {
        "arn"
    };
    text_of(links, &reference_to(resource, attribute))
}

/// The pattern of the ARNs of what a resource holds, such as a bucket's objects.
pub fn inner_arn_of(links: &Links, resource: &Resource) -> Option<SmolStr> {
    let form = arns::form_of(&resource.kind)?;

    let mut writer = Writer::new(links);
    writer.add_template(resource, form, form.inner?);
    Some(writer.text.into())
}

/// What the resource is called in AWS.
pub fn name_of(links: &Links, resource: &Resource) -> Option<SmolStr> {
    let mut writer = Writer::new(links);
    writer.add_name(resource, arns::form_of(&resource.kind)?);
    Some(writer.text.into())
}

/// What a template of [`ArnForm`] gives for a resource in this account that no policy names.
pub fn unnamed_arn(template: &str) -> SmolStr {
    let mut text = String::new();
    for (literal, field) in pieces_of(template) {
        text.push_str(literal);
        text.push_str(match field {
            "" => "",
            "account" => ACCOUNT,
            "region" => REGION,
            "path" => "/",
            _ => UNNAMED,
        });
    }
    symbols::example_of(&text).into()
}

/// Each run of plain text in a template, with the field that follows it. The last has an empty field.
fn pieces_of(template: &str) -> impl Iterator<Item = (&str, &str)> {
    template
        .split('}')
        .map(|piece| piece.split_once('{').unwrap_or((piece, "")))
}

fn reference_to(resource: &Resource, attribute: &str) -> Value {
    let owner = owner_of(&resource.attributes).unwrap_or(&resource.address);
    Value::reference(owner, attribute)
}

/// An attribute that the code sets. A plan gives each of the others as a reference to itself.
pub(crate) fn setting(resource: &Resource, attribute: &str) -> Option<Value> {
    let value = resource.attributes.get(attribute)?;
    if value.presence() == Some(false) || is_left_to_deployment(resource, &value) {
        return None;
    }
    Some(value)
}

/// Whether a value of a resource is one that the resource itself computes.
pub(crate) fn is_left_to_deployment(holder: &Resource, value: &Value) -> bool {
    match value.as_unknown().map(|unknown| &unknown.shape) {
        Some(Shape::Reference { resource, .. }) => owner_of(&holder.attributes) == Some(resource),
        _ => false,
    }
}

struct Writer<'w> {
    links: &'w Links<'w>,
    text: String,
    depth: usize,
}

impl<'w> Writer<'w> {
    fn new(links: &'w Links<'w>) -> Self {
        Self {
            links,
            text: String::new(),
            depth: 0,
        }
    }

    fn add_value(&mut self, value: &Value) {
        let Some(unknown) = value.as_unknown() else {
            let text = value.to_text().unwrap_or_default();
            self.text.push_str(&symbols::without_symbols(&text));
            return;
        };

        match &unknown.shape {
            Shape::Text(pieces) => {
                for piece in pieces {
                    self.add_value(piece);
                }
            }
            Shape::Reference {
                resource,
                attribute,
            } if self.depth < MAX_DEPTH => {
                self.depth += 1;
                self.add_reference(value, resource, attribute);
                self.depth -= 1;
            }
            _ => self.add_unknown(value),
        }
    }

    fn add_reference(&mut self, reference: &Value, owner: &str, attribute: &str) {
        let resource = self.links.resource_named(owner);
        let kind = resource.map_or(owner, |resource| resource.kind.as_str());
        if let Some(text) = fact_about_deployment(kind, attribute) {
            self.text.push_str(text);
            return;
        }

        let Some(resource) = resource else {
            return self.add_unknown(reference);
        };
        if let Some(value) = setting(resource, attribute) {
            return self.add_value(&value);
        }
        if kind == "data.aws_service_principal"
            && let Some(service) = setting(resource, "service_name")
        {
            self.add_value(&service);
            return self.text.push_str(".amazonaws.com");
        }

        let is_id = matches!(attribute, "id" | "Ref");
        let is_arn = matches!(attribute, "arn" | "Arn" | "TopicArn" | "DBInstanceArn");
        match arns::form_of(kind.trim_start_matches("data.")) {
            Some(form) if is_arn || (is_id && form.id == IdMeaning::Arn) => {
                match setting(resource, "arn") {
                    Some(arn) => self.add_value(&arn),
                    None => self.add_template(resource, form, form.arn),
                }
            }
            Some(form) if attribute == form.name || (is_id && form.id == IdMeaning::Name) => {
                self.add_name(resource, form);
            }
            // Its ARN is of a form that is not known, so a pattern may or may not fit it.
            _ if attribute.to_ascii_lowercase().contains("arn") => self.add_unknown(reference),
            _ => self.add_computed(resource, reference),
        }
    }

    fn add_template(&mut self, resource: &Resource, form: &ArnForm, template: &str) {
        for (literal, field) in pieces_of(template) {
            self.text.push_str(literal);
            self.add_field(resource, form, field);
        }
    }

    fn add_field(&mut self, resource: &Resource, form: &ArnForm, field: &str) {
        let is_template = resource.language == Language::CLOUDFORMATION;
        match field {
            "" => {}
            "account" => self.text.push_str(ACCOUNT),
            "region" => self.text.push_str(REGION),
            "arn" => self.add_value(&reference_to(resource, "arn")),
            "name" => {
                // A parameter's name may start with a slash, which its ARN does not repeat.
                let start = self.text.len();
                self.add_name(resource, form);
                if self.text[..start].ends_with('/') && self.text[start..].starts_with('/') {
                    self.text.remove(start);
                }
            }
            "path" => match setting(resource, if is_template { "Path" } else { "path" }) {
                Some(path) => self.add_value(&path),
                None => self.text.push('/'),
            },
            "id" => {
                let attribute = if is_template { "Ref" } else { "id" };
                self.add_computed(resource, &reference_to(resource, attribute));
            }
            "suffix" => {
                for _ in 0..SECRET_SUFFIX_LENGTH {
                    self.add_computed(resource, &reference_to(resource, field));
                }
            }
            attribute => self.add_last_name(resource, attribute),
        }
    }

    fn add_name(&mut self, resource: &Resource, form: &ArnForm) {
        if let Some(name) = setting(resource, form.name) {
            return self.add_value(&name);
        }

        // CloudFormation makes up `STACK-LogicalId-RANDOM`, and policies rely on that. A bucket's is in lower case.
        if resource.language == Language::CLOUDFORMATION && resource.kind != "AWS::S3::Bucket" {
            self.add_unknown(&Value::reference(&"AWS".into(), "StackName"));
            self.text.push('-');
            self.text.push_str(&resource.address);
            self.text.push('-');
        } else if let Some(prefix) = setting(resource, &format!("{}_prefix", form.name)) {
            self.add_value(&prefix);
        }
        self.add_computed(resource, &reference_to(resource, form.name));
    }

    /// Adds the name in an attribute that holds either a name or an ARN that ends in one.
    fn add_last_name(&mut self, resource: &Resource, attribute: &str) {
        let start = self.text.len();
        match setting(resource, attribute) {
            Some(value) => self.add_value(&value),
            None => self.add_computed(resource, &reference_to(resource, attribute)),
        }

        if let Some(slash) = self.text[start..].rfind('/') {
            self.text.drain(start..=start + slash);
        }
    }

    /// What a data source finds existed before, so the code may well spell it out elsewhere.
    fn add_computed(&mut self, resource: &Resource, value: &Value) {
        let is_stack_output =
            resource.kind.contains("Stack") || resource.kind.starts_with("Custom::");
        if !resource.is_managed() || is_stack_output {
            return self.add_unknown(value);
        }
        self.text.push(self.links.symbols.generated(value));
    }

    fn add_unknown(&mut self, value: &Value) {
        self.text.push(self.links.symbols.unknown(value));
    }
}

/// What a data source of this type, or CloudFormation's `AWS`, tells about where the code is deployed.
fn fact_about_deployment(kind: &str, attribute: &str) -> Option<&'static str> {
    Some(match (kind, attribute) {
        ("AWS", "AccountId") | ("data.aws_caller_identity", "account_id" | "id") => ACCOUNT,
        ("AWS", "Region") | ("data.aws_region", "name" | "region" | "id") => REGION,
        ("AWS", "Partition") | ("data.aws_partition", "partition" | "id") => "aws",
        ("AWS", "URLSuffix") | ("data.aws_partition", "dns_suffix") => "amazonaws.com",
        ("data.aws_organizations_organization" | "aws_organizations_organization", "id") => {
            ORGANIZATION
        }
        _ => return None,
    })
}
