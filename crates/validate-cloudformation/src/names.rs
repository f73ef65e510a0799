//! What a template declares.

use std::sync::Arc;

use hardpan_model::secrets::is_secret_name;
use hardpan_readers::cloudformation::WrittenTemplate;
use hardpan_schemas::cloudformation::{self, ResourceType};
use hardpan_syntax::node::{Entry, Node};
use hardpan_syntax::wildcard;
use rustc_hash::FxHashMap;

use crate::calls::{Call, Form, is_plain_map, literal};
use crate::dialect::{Dialect, Extent, is_directive};

pub(crate) const PSEUDO_PARAMETERS: [&str; 8] = [
    "AWS::AccountId",
    "AWS::NoValue",
    "AWS::NotificationARNs",
    "AWS::Partition",
    "AWS::Region",
    "AWS::StackId",
    "AWS::StackName",
    "AWS::URLSuffix",
];
/// With more names that loops make, any name is taken to exist, since each reference is held against all of them.
const MAX_PATTERNS: usize = 100;

/// An entry of a section.
pub(crate) struct Member<'a> {
    pub entry: &'a Entry,
    /// The variables of the loops around it.
    pub variables: Vec<&'a str>,
}

/// The entries of `Resources`, `Parameters` or the like, with those inside loops.
#[derive(Default)]
pub(crate) struct Section<'a> {
    pub members: Vec<Member<'a>>,
    /// Its loops and transforms.
    pub directives: Vec<Member<'a>>,
    positions: FxHashMap<&'a str, usize>,
    /// The names that loops and modules make, with `*` for what varies.
    patterns: Vec<String>,
    /// It may have names that cannot be seen here.
    is_open: bool,
    /// A macro may change all of it.
    pub is_rewritten: bool,
}

impl<'a> Section<'a> {
    pub fn new(template: &'a WrittenTemplate, key: &str) -> Self {
        let mut section = Self {
            is_open: template.is_service(),
            ..Self::default()
        };
        match template.root().get(key) {
            Some(map) if map.tag.is_some() || Extent::of(map) == Extent::Rewritten => {
                section.is_open = true;
                section.is_rewritten = true;
            }
            Some(map) => section.add_entries(map, &[]),
            None => {}
        }
        section.is_open |= section.patterns.len() > MAX_PATTERNS;
        section
    }

    fn add_entries(&mut self, map: &'a Node, variables: &[&'a str]) {
        for entry in map.entries() {
            let member = Member {
                entry,
                variables: variables.to_vec(),
            };
            if !is_directive(&entry.key) && !entry.key.starts_with("Fn::") {
                self.add(member);
                continue;
            }

            self.directives.push(member);
            match loop_of(entry) {
                Some((variable, body)) => {
                    self.add_entries(body, &[variables, &[variable]].concat())
                }
                None => self.is_open = true,
            }
        }
    }

    fn add(&mut self, member: Member<'a>) {
        let Entry { key, value, .. } = member.entry;
        if key.contains('{') {
            self.patterns.push(with_wildcards(key));
        }

        // A module's resources are named after it.
        let is_module = |kind: &Node| literal(kind).is_none_or(|kind| kind.ends_with("::MODULE"));
        if value.get("Type").is_some_and(is_module) {
            self.patterns.push(format!("{}*", with_wildcards(key)));
        }
        self.positions.insert(key, self.members.len());
        self.members.push(member);
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// The definition of a name.
    pub fn get(&self, name: &str) -> Option<&'a Node> {
        Some(&self.members[self.position(name)?].entry.value)
    }

    pub fn may_have(&self, name: &str) -> bool {
        self.is_open
            || self.positions.contains_key(name)
            || self
                .patterns
                .iter()
                .any(|pattern| wildcard::matches(pattern, name))
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.members.iter().map(|member| member.entry.key.as_str())
    }
}

/// The variable and the body of a well-formed `Fn::ForEach`.
pub(crate) fn loop_of(entry: &Entry) -> Option<(&str, &Node)> {
    match entry.value.items() {
        [variable, _, body] if entry.key.starts_with("Fn::ForEach") && body.is_map() => {
            Some((literal(variable)?, body))
        }
        _ => None,
    }
}

/// `Queue*` for `Queue${Name}` or `Queue&{Name}`.
fn with_wildcards(key: &str) -> String {
    let mut pattern = String::new();
    let mut rest = key;
    while let Some((before, after)) = rest.split_once('{') {
        pattern.push_str(before.trim_end_matches(['$', '&']));
        pattern.push('*');
        rest = after.split_once('}').unwrap_or_default().1;
    }
    pattern + rest
}

pub(crate) struct Names<'a> {
    pub template: &'a WrittenTemplate,
    pub dialect: Dialect,
    pub parameters: Section<'a>,
    pub resources: Section<'a>,
    pub conditions: Section<'a>,
    pub mappings: Section<'a>,
    pub outputs: Section<'a>,
}

impl<'a> Names<'a> {
    pub fn new(template: &'a WrittenTemplate, dialect: Dialect) -> Self {
        Self {
            template,
            dialect,
            parameters: Section::new(template, "Parameters"),
            resources: Section::new(template, "Resources"),
            conditions: Section::new(template, "Conditions"),
            mappings: Section::new(template, "Mappings"),
            outputs: Section::new(template, "Outputs"),
        }
    }

    /// The `Type` of a resource that no macro rewrites.
    pub fn type_of(&self, resource: &str) -> Option<&'a str> {
        let definition = self.resources.get(resource)?;
        if definition.get("Fn::Transform").is_some() {
            return None;
        }
        literal(definition.get("Type")?)
    }

    pub fn schema_of(&self, resource: &str) -> Option<Arc<ResourceType>> {
        cloudformation::get(self.type_of(resource)?)
    }

    /// What a `Ref` to this name gives.
    pub fn form_of(&self, name: &str) -> Option<Form> {
        if let Some(parameter) = self.parameters.get(name) {
            let is_list = literal(parameter.get("Type")?)?.contains("List");
            return Some(if is_list { Form::List } else { Form::Scalar });
        }
        match name {
            "AWS::NoValue" => None,
            "AWS::NotificationARNs" => Some(Form::List),
            _ if PSEUDO_PARAMETERS.contains(&name) || self.type_of(name).is_some() => {
                Some(Form::Scalar)
            }
            _ => None,
        }
    }

    /// The default of a parameter that is neither a secret nor the name of one to look up.
    pub fn default_of(&self, name: &str) -> Option<&'a Node> {
        let parameter = self.parameters.get(name)?;
        let is_plain = matches!(literal(parameter.get("Type")?)?, "String" | "Number");
        let is_secret = parameter.get("NoEcho").is_some() || is_secret_name(name);
        parameter.get("Default").filter(|_| is_plain && !is_secret)
    }

    /// The value that a `Fn::FindInMap` finds, if its three keys are written out.
    pub fn found_by(&self, call: &Call) -> Option<&'a Node> {
        let [map, first, second] = call.argument.items() else {
            return None;
        };
        let row = row_of(self.mappings.get(literal(map)?)?, literal(first)?)?;
        row_of(row, literal(second)?)
    }
}

/// CloudFormation allows a mapping 200 keys, so a far longer one is not searched for each call.
pub(crate) fn is_searchable(map: &Node) -> bool {
    map.entries().len() <= 1000 && is_plain_map(map) && Extent::of(map) == Extent::Whole
}

fn row_of<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    if is_searchable(map) {
        map.get(key)
    } else {
        None
    }
}
