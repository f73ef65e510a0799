//! Drafts the example of a CloudFormation type.

use std::collections::BTreeSet;

use anyhow::Result;
use hardpan_schemas::cloudformation::{Kind, ResourceType, Shape};
use indexmap::IndexMap;

use super::{Example, MAX_DEPTH, NAME, name_matches, names_after, names_list, names_secret};
use crate::sheet::path_in;

const WRITTEN: &str = include_str!("../../data/examples.yaml");
const LOGICAL_ID: &str = "Example";
/// What a line of the resource's own properties starts with.
const PROPERTY_INDENT: &str = "      ";

pub fn example(schema: &ResourceType) -> Result<Example> {
    let written = super::written_for(WRITTEN, &schema.name).unwrap_or_default();
    let draft = |wanted: &[&str]| Draft::write(schema, &written, wanted);
    Example::best("template.yaml", draft, |name| is_open_choice(schema, name))
}

/// Whether an optional property takes text of the user's choosing.
fn is_open_choice(schema: &ResourceType, name: &str) -> bool {
    let Some(property) = schema.root().property(name) else {
        return false;
    };
    let body = schema.body_of(&schema.shapes[property.shape]);
    let is_text = body.kinds == [Kind::String] && body.values.is_empty();
    let has_required = body.properties.iter().any(|inner| inner.required);
    (is_text || has_required) && !property.required && !schema.read_only.contains(&property.name)
}

/// A value in YAML.
enum Yaml {
    Inline(String),
    Lines(Vec<String>),
}

impl Yaml {
    fn under_key(self, key: &str) -> Vec<String> {
        match self {
            Self::Inline(text) => vec![format!("{key}: {text}")],
            Self::Lines(lines) => {
                let indented = lines.iter().map(|line| format!("  {line}"));
                [format!("{key}:")].into_iter().chain(indented).collect()
            }
        }
    }

    fn into_item(self) -> Vec<String> {
        let mut lines = match self {
            Self::Inline(text) => vec![text],
            Self::Lines(lines) => lines,
        };
        for (position, line) in lines.iter_mut().enumerate() {
            line.insert_str(0, if position == 0 { "- " } else { "  " });
        }
        lines
    }
}

struct Draft<'a> {
    schema: &'a ResourceType,
    /// The type of each parameter.
    parameters: IndexMap<String, &'static str>,
}

impl<'a> Draft<'a> {
    /// `written` has lines of the resource's own properties, not indented. After a line `---` come other resources.
    fn write(schema: &'a ResourceType, written: &str, wanted: &[&str]) -> String {
        let mut draft = Self {
            schema,
            parameters: IndexMap::new(),
        };
        let (own, companions) = written.split_once("---\n").unwrap_or((written, ""));
        let keys = own.lines().filter_map(|line| line.split_once(':'));
        let already_set: Vec<_> = keys.map(|(key, _)| key).collect();

        let mut chosen = draft.choose(schema.root(), &[&already_set, wanted].concat());
        chosen.retain(|name| !already_set.contains(name));

        let mut lines = draft.properties(schema.root(), "", &chosen, 0);
        lines.extend(own.lines().map(str::to_owned));
        lines.extend(draft.tags(&already_set).unwrap_or_default());

        let mut resources = format!("Resources:\n  {LOGICAL_ID}:\n    Type: {}\n", schema.name);
        if !lines.is_empty() {
            resources += "    Properties:\n";
        }
        for line in lines {
            resources += &format!("{PROPERTY_INDENT}{line}\n");
        }
        for line in companions.lines() {
            resources += &format!("  {line}\n");
        }

        let mut code = String::new();
        if schema.name.starts_with("AWS::Serverless::") {
            code += "Transform: AWS::Serverless-2016-10-31\n";
        }
        code + &draft.declarations(written, companions) + &resources
    }

    /// Declares the parameters of the draft, and those that `written` reads.
    fn declarations(&mut self, written: &str, companions: &str) -> String {
        for name in [names_after("!Ref ", written), names_after("${", written)].concat() {
            let is_companion = companions.lines().any(|line| line == format!("{name}:"));
            if !is_companion && !matches!(name, LOGICAL_ID | "AWS") {
                let kind = parameter_type(name, names_list(name));
                self.parameters.entry(name.to_owned()).or_insert(kind);
            }
        }

        let mut code = String::new();
        if !self.parameters.is_empty() {
            code += "Parameters:\n";
        }
        for (name, kind) in &self.parameters {
            code += &format!("  {name}:\n    Type: {kind}\n");
            if names_secret(name) {
                code += "    NoEcho: true\n";
            }
        }
        code
    }

    fn tags(&self, already_set: &[&str]) -> Option<Vec<String>> {
        let key = self.schema.tags.as_ref()?;
        let property = self.schema.root().property(key)?;
        if property.required || already_set.contains(&key.as_str()) {
            return None;
        }

        let shape = &self.schema.shapes[property.shape];
        let body = self.schema.body_of(shape);
        let lines = match &body.properties[..] {
            [] if shape.items.is_none() && shape.allows(Kind::Object) => {
                vec![format!("Environment: {NAME}")]
            }
            [key, value] if shape.items.is_some() => vec![
                format!("- {}: Environment", key.name),
                format!("  {}: {NAME}", value.name),
            ],
            _ => return None,
        };
        Some(Yaml::Lines(lines).under_key(key))
    }

    fn properties(
        &mut self,
        body: &'a Shape,
        path: &str,
        chosen: &BTreeSet<&str>,
        depth: usize,
    ) -> Vec<String> {
        let mut lines = Vec::new();
        for property in &body.properties {
            let name = property.name.as_str();
            if chosen.contains(name) && depth < MAX_DEPTH {
                let shape = &self.schema.shapes[property.shape];
                let value = self.value(shape, &path_in(path, name), depth + 1);
                lines.extend(value.under_key(name));
            }
        }
        lines
    }

    /// What a body must have: its required properties, one of each group, and what those need.
    fn choose<'b>(&self, body: &'b Shape, already_set: &[&'b str]) -> BTreeSet<&'b str> {
        let mut chosen: BTreeSet<&str> = already_set.iter().copied().collect();
        let required = body.properties.iter().filter(|property| property.required);
        chosen.extend(required.map(|property| property.name.as_str()));

        for group in body.exactly_one_of.iter().chain(&body.at_least_one_of) {
            if !group.iter().any(|member| chosen.contains(member.as_str()))
                && let Some(best) = group
                    .iter()
                    .min_by_key(|member| self.cost_of(body, member, &chosen))
            {
                chosen.insert(best);
            }
        }

        let mut count = 0;
        while count < chosen.len() {
            count = chosen.len();
            for (first, second) in &body.requires {
                if chosen.contains(first.as_str()) {
                    chosen.insert(second);
                }
            }
        }
        chosen
    }

    /// Ranks the members of a group. The lowest is the plainest choice.
    fn cost_of(&self, body: &Shape, name: &str, chosen: &BTreeSet<&str>) -> usize {
        let Some(property) = body.property(name) else {
            return usize::MAX;
        };
        let is_excluded = body.excludes.iter().any(|(first, second)| {
            (first == name && chosen.contains(second.as_str()))
                || (second == name && chosen.contains(first.as_str()))
        });
        let inner = self.schema.body_of(&self.schema.shapes[property.shape]);
        let needs = body.requires.iter().filter(|(first, _)| first == name);
        usize::from(is_excluded) * 1_000 + inner.properties.len() + needs.count()
    }

    fn value(&mut self, shape: &'a Shape, path: &str, depth: usize) -> Yaml {
        if let Some(value) = allowed_value(shape) {
            return Yaml::Inline(value);
        }
        if !shape.properties.is_empty() && shape.allows(Kind::Object) {
            let lines = self.properties(shape, path, &self.choose(shape, &[]), depth);
            if lines.is_empty() {
                return Yaml::Inline("{}".to_owned());
            }
            return Yaml::Lines(lines);
        }

        match shape.kinds.first() {
            Some(Kind::Boolean) => Yaml::Inline(path.contains("Enable").to_string()),
            Some(Kind::Integer | Kind::Number) => self.parameter(path, |_| "Number"),
            _ if shape.allows(Kind::Object) && shape.entries.is_none() && names_policy(path) => {
                self.policy()
            }
            Some(Kind::Array) if depth < MAX_DEPTH => self.list(shape, path, depth),
            Some(Kind::Object) if depth < MAX_DEPTH => match shape.entries {
                Some(entries) => {
                    let value = self.value(&self.schema.shapes[entries], path, depth + 1);
                    Yaml::Lines(value.under_key(NAME))
                }
                None => Yaml::Inline("{}".to_owned()),
            },
            _ if self.takes_own_name(shape, path) => Yaml::Inline(NAME.to_owned()),
            _ => self.parameter(path, |name| parameter_type(name, false)),
        }
    }

    fn list(&mut self, shape: &'a Shape, path: &str, depth: usize) -> Yaml {
        let items = shape.items.map(|items| &self.schema.shapes[items]);
        let is_text = |items: &&Shape| items.kinds == [Kind::String] && items.values.is_empty();
        let Some(items) = items.filter(|items| !is_text(items)) else {
            return self.parameter(path, |name| parameter_type(name, true));
        };

        let mut lines = Vec::new();
        for _ in 0..shape.min_items.unwrap_or(1).clamp(1, 3) {
            lines.extend(self.value(items, path, depth + 1).into_item());
        }
        Yaml::Lines(lines)
    }

    /// A resource's policy, with who may do what left to the user.
    fn policy(&mut self) -> Yaml {
        for name in ["PrincipalArn", "ResourceArn"] {
            self.parameters.insert(name.to_owned(), "String");
        }
        self.parameters
            .insert("Actions".to_owned(), "CommaDelimitedList");
        let lines = [
            "Version: \"2012-10-17\"",
            "Statement:",
            "  - Effect: Allow",
            "    Principal:",
            "      AWS: !Ref PrincipalArn",
            "    Action: !Ref Actions",
            "    Resource: !Ref ResourceArn",
        ];
        Yaml::Lines(lines.map(str::to_owned).into())
    }

    /// Whether the property names or describes the resource itself, as `Name` does, or `QueueName` in a queue.
    fn takes_own_name(&self, shape: &Shape, path: &str) -> bool {
        let is_own = match path.strip_suffix("Name") {
            Some(noun) => noun == "Display" || self.schema.name.ends_with(noun),
            None => path.ends_with("Description"),
        };
        let length = NAME.len() as u64;
        is_own
            && !self.schema.name.contains("Domain")
            && shape.format.is_none()
            && shape.min_length.is_none_or(|least| least <= length)
            && shape.max_length.is_none_or(|most| most >= length)
            && name_matches(shape.pattern.as_deref())
    }

    fn parameter(&mut self, path: &str, type_of: impl Fn(&str) -> &'static str) -> Yaml {
        // The name takes in as many of the properties around it as make it clear and its own.
        let mut steps = path.rsplit('.');
        let mut name = steps.next().unwrap_or(path).to_owned();
        while name.matches(char::is_uppercase).count() < 2 || self.parameters.contains_key(&name) {
            match steps.next() {
                Some(step) => name.insert_str(0, step),
                None => break,
            }
        }
        name.retain(|c| c.is_ascii_alphanumeric());
        while self.parameters.contains_key(&name) {
            name.insert_str(0, "Other");
        }

        self.parameters.insert(name.clone(), type_of(&name));
        Yaml::Inline(format!("!Ref {name}"))
    }
}

fn names_policy(path: &str) -> bool {
    path.ends_with("Policy") || path.ends_with("PolicyDocument")
}

/// The default or the first of a list of values, in YAML.
fn allowed_value(shape: &Shape) -> Option<String> {
    let default = shape.default.as_ref().and_then(|default| default.as_str());
    let mut values = shape.values.iter().filter(|value| !value.is_empty());
    let value = values
        .clone()
        .find(|&value| Some(value.as_str()) == default);
    let value = value.or_else(|| values.next())?;

    let is_word = value.starts_with(char::is_alphabetic)
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let is_keyword = ["true", "false", "on", "off", "yes", "no", "y", "n", "null"]
        .iter()
        .any(|keyword| value.eq_ignore_ascii_case(keyword));
    if !shape.allows(Kind::String) || (is_word && !is_keyword) {
        return Some(value.to_string());
    }
    serde_json::to_string(value).ok()
}

fn parameter_type(name: &str, is_list: bool) -> &'static str {
    let name = name.to_ascii_lowercase();
    let noun = name.trim_end_matches('s');
    match is_list {
        true if noun.ends_with("subnetid") || noun.ends_with("subnet") => {
            "List<AWS::EC2::Subnet::Id>"
        }
        true if noun.ends_with("securitygroupid") => "List<AWS::EC2::SecurityGroup::Id>",
        true => "CommaDelimitedList",
        false if name.ends_with("subnetid") => "AWS::EC2::Subnet::Id",
        false if name.ends_with("vpcid") => "AWS::EC2::VPC::Id",
        false if name.ends_with("imageid") => "AWS::EC2::Image::Id",
        false if name.ends_with("securitygroupid") => "AWS::EC2::SecurityGroup::Id",
        false => "String",
    }
}
