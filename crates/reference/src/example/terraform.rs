//! Drafts the example of a Terraform type.

use std::collections::BTreeSet;

use anyhow::Result;
use hardpan_schemas::providers::{Field, Nesting, Type, TypeSchema, Usage, provider_in, required};
use hardpan_schemas::version::Version;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::alignment::aligned;
use super::{Example, MAX_DEPTH, NAME, name_matches, names_after, names_list, names_secret};
use crate::providers::choice::FoundType;
use crate::sheet::{parent_of, path_in};

const WRITTEN: &str = include_str!("../../data/examples.tf");
/// The names that Terraform refuses for a variable.
const RESERVED: &str =
    "count depends_on for_each lifecycle locals provider providers source version";

pub fn example(found: &FoundType) -> Result<Example> {
    let twin = found.built_in_twin();
    let schema = twin.as_ref().unwrap_or(&found.schema);
    let preamble = requirement(found);

    let build = |written: Option<&str>| {
        let draft = |wanted: &[&str]| preamble.clone() + &Draft::write(schema, written, wanted);
        let mut example = Example::best("main.tf", draft, |name| is_open_choice(schema, name))?;
        example.code = aligned(&example.code);
        anyhow::Ok(example)
    };

    // What is written is for the newest major, and an older one may refuse it.
    let written = super::written_for(WRITTEN, &schema.name);
    let example = build(written.as_deref())?;
    if written.is_some() && example.is_refused() {
        return build(None);
    }
    Ok(example)
}

/// Whether an optional argument or block takes text of the user's choosing.
fn is_open_choice(schema: &TypeSchema, name: &str) -> bool {
    let Some(field) = Field::find(schema.fields(), name) else {
        return false;
    };
    let takes_text = match (&field.kind, schema.fields_in(field)) {
        (Some(Type::List(element) | Type::Set(element)), _) => **element == Type::String,
        (_, Some(inner)) => inner.iter().any(|field| field.usage == Usage::Required),
        (kind, _) => *kind == Some(Type::String),
    };
    let is_optional = matches!(field.usage, Usage::Optional | Usage::Computed);
    takes_text && is_optional && field.values.is_empty() && !field.newer && !field.dropped
}

/// The `terraform` block, if `init` would otherwise choose another provider or release.
fn requirement(found: &FoundType) -> String {
    let header = &found.provider.header;
    let newest = found.releases.last().map(|release| release.major());
    let is_implied = header.source == format!("hashicorp/{}", header.provider);
    let is_default = is_implied && newest == Some(found.provider.major());
    if header.provider == "terraform" || (is_default && found.earlier.is_none()) {
        return String::new();
    }

    // The pin keeps the fixer, and what is written, to what the release has.
    let version = match (found.earlier, header.release) {
        (Some(Version([major, minor, _])), _) => format!("~> {major}.{minor}.0"),
        (None, Version([major, minor, _])) => format!("~> {major}.{minor}"),
    };
    let name = provider_in(&found.schema.name);
    format!(
        "terraform {{\n  required_providers {{\n    {name} = {{\n      source = \"{}\"\n      \
         version = \"{version}\"\n    }}\n  }}\n}}\n\n",
        header.source
    )
}

struct Variable {
    kind: String,
    is_sensitive: bool,
}

struct Draft<'a> {
    schema: &'a TypeSchema,
    demanded: Vec<&'static str>,
    /// The dotted paths that are set, or must be.
    chosen: BTreeSet<String>,
    variables: IndexMap<String, Variable>,
}

impl<'a> Draft<'a> {
    /// `written` starts with the type's own block, to which the required arguments that it lacks are added.
    fn write(schema: &'a TypeSchema, written: Option<&str>, wanted: &[&str]) -> String {
        let mut draft = Self {
            schema,
            demanded: required::paths_of(&schema.name, None),
            chosen: BTreeSet::new(),
            variables: IndexMap::new(),
        };
        let rest = written.and_then(|code| code.split_once('\n'));
        let rest = rest.map_or("}\n", |(_, rest)| rest);

        let mut already_set = Vec::new();
        for line in rest.lines().take_while(|&line| line != "}") {
            let name = line
                .strip_prefix("  ")
                .and_then(|line| line.split(' ').next());
            already_set.extend(name);
        }
        draft
            .chosen
            .extend(already_set.iter().map(|&name| name.to_owned()));

        for name in wanted {
            draft.set(name);
        }

        let mut code = match schema.name.split_once('.') {
            Some(("provider", name)) => format!("provider \"{name}\" {{\n"),
            Some((mode, name)) => format!("{mode} \"{name}\" \"{NAME}\" {{\n"),
            None => format!("resource \"{}\" \"{NAME}\" {{\n", schema.name),
        };
        code += &draft.body(schema.fields(), "", &already_set, 1);

        let (own, companions) = match rest.strip_prefix("}\n") {
            Some(companions) => ("", companions),
            None => rest.split_once("\n}\n").unwrap_or((rest, "")),
        };
        if !own.is_empty() {
            code += &format!("{own}\n");
        }
        if draft.takes_tags() && !already_set.contains(&"tags") {
            let gap = if code.ends_with("{\n") { "" } else { "\n" };
            code += &format!("{gap}  tags = {{ Environment = \"{NAME}\" }}\n");
        }
        code += &format!("}}\n{companions}");
        code + &draft.output().unwrap_or_default() + &draft.declarations(rest)
    }

    /// Shows how a data source is read, which is all that it is for.
    fn output(&self) -> Option<String> {
        let kind = Some(&self.schema.name).filter(|name| name.starts_with("data."))?;
        let plain = self.schema.fields().iter().filter(|field| {
            let is_given = matches!(field.usage, Usage::ReadOnly | Usage::Computed);
            let is_current = !(field.deprecated || field.dropped || field.newer);
            is_given && is_current && field.kind.is_some() && !field.sensitive
        });
        let field = plain.min_by_key(|field| {
            let mut likeliest = ["json", "account_id", "names", "ids", "id"].iter();
            likeliest
                .position(|&name| field.name == name)
                .unwrap_or(usize::MAX)
        })?;

        let name = &field.name;
        Some(format!(
            "\noutput \"{name}\" {{\n  description = \"The {name} that was found\"\n  value = {kind}.{NAME}.{name}\n}}\n"
        ))
    }

    fn takes_tags(&self) -> bool {
        let is_resource = !self.schema.name.contains('.');
        let tags = self.schema.field_at("tags");
        is_resource
            && tags.is_some_and(|tags| {
                tags.usage != Usage::ReadOnly && matches!(tags.kind, Some(Type::Map(_)))
            })
            && !self.chosen.contains("tags")
    }

    /// Declares the variables of the draft, and those that `written` reads.
    fn declarations(&mut self, written: &str) -> String {
        for name in names_after("var.", written) {
            let kind = if names_list(name) {
                "list(string)"
            } else {
                "string"
            };
            self.variables.entry(name.to_owned()).or_insert(Variable {
                kind: kind.to_owned(),
                is_sensitive: names_secret(name),
            });
        }

        let mut code = String::new();
        for (name, variable) in &self.variables {
            let words = name.replace('_', " ");
            code += &format!("\nvariable \"{name}\" {{\n  description = \"The {words} to use\"\n");
            code += &format!("  type = {}\n", variable.kind);
            if variable.is_sensitive {
                code += "  sensitive = true\n";
            }
            code += "}\n";
        }
        code
    }

    /// The lines of a body: its arguments, and then its blocks.
    fn body(&mut self, fields: &'a [Field], path: &str, skipped: &[&str], depth: usize) -> String {
        self.choose(fields, path);
        let indent = "  ".repeat(depth);

        let mut arguments = String::new();
        let mut blocks = String::new();
        for field in fields {
            let path = path_in(path, &field.name);
            if !self.chosen.contains(&path) || skipped.contains(&field.name.as_str()) {
                continue;
            }
            let name = &field.name;
            let Some(inner) = self.schema.fields_in(field) else {
                arguments += &format!("{indent}{name} = {}\n", self.value(field, &path));
                continue;
            };

            let mut braces = "{}".to_owned();
            if depth < MAX_DEPTH {
                let lines = self.body(inner, &path, &[], depth + 1);
                if !lines.is_empty() {
                    braces = format!("{{\n{lines}{indent}}}");
                }
            }
            match (field.block, field.nesting) {
                (Some(_), Nesting::Map) => {
                    blocks += &format!("\n{indent}{name} \"{NAME}\" {braces}\n")
                }
                (Some(_), _) => {
                    blocks += &format!("\n{indent}{name} {braces}\n").repeat(field.min.max(1))
                }
                (None, Nesting::List | Nesting::Set) => {
                    arguments += &format!("{indent}{name} = [{braces}]\n")
                }
                (None, Nesting::Map) => {
                    arguments += &format!("{indent}{name} = {{ {NAME} = {braces} }}\n")
                }
                (None, _) => arguments += &format!("{indent}{name} = {braces}\n"),
            }
        }
        (arguments + &blocks).trim_start_matches('\n').to_owned()
    }

    /// Chooses what a body must have: its required fields, one of each group, and what those need.
    fn choose(&mut self, fields: &[Field], path: &str) {
        for field in fields {
            let path = path_in(path, &field.name);
            let is_required =
                field.usage == Usage::Required || self.demanded.contains(&path.as_str());
            if is_required && !field.dropped {
                self.set(&path);
            }
        }

        let schema = self.schema;
        for group in schema.exactly_one_of.iter().chain(&schema.at_least_one_of) {
            if group
                .iter()
                .any(|member| self.chosen.contains(member.as_str()))
            {
                continue;
            }
            let members = group.iter().filter(|member| parent_of(member) == path);
            if let Some(best) = members.min_by_key(|member| self.cost_of(member)) {
                self.set(best);
            }
        }

        // Left out, a name is made up by the provider, which few authors want.
        if path.is_empty()
            && !schema.name.contains('.')
            && let Some(name) = schema.field_at("name")
            && name.usage != Usage::ReadOnly
            && name.conflicts.iter().all(|other| other == "name_prefix")
            && schema.field_at("name_prefix").is_some()
            && !self.chosen.contains("name_prefix")
        {
            self.set("name");
        }
    }

    /// Chooses a path, the blocks around it, and whatever it needs.
    fn set(&mut self, path: &str) {
        if path.is_empty() || !self.chosen.insert(path.to_owned()) {
            return;
        }
        self.set(parent_of(path));

        let schema = self.schema;
        for needed in schema
            .field_at(path)
            .map_or(&[][..], |field| &field.requires)
        {
            self.set(needed);
        }
    }

    /// Ranks the members of a group. The lowest is the plainest choice.
    fn cost_of(&self, path: &str) -> usize {
        let Some(field) = self.schema.field_at(path) else {
            return usize::MAX;
        };
        let is_chosen = |other: &str| self.chosen.contains(other);
        let mut groups = self.schema.exactly_one_of.iter();
        let has_rival = groups.any(|group| {
            group.iter().any(|member| member == path)
                && group.iter().any(|member| is_chosen(member))
        });

        let mut cost = field.requires.len();
        for (holds, weight) in [
            (
                has_rival || field.conflicts.iter().any(|other| is_chosen(other)),
                1_000,
            ),
            (field.deprecated || field.dropped || field.newer, 100),
            (field.sensitive, 10),
            (field.kind.is_none(), 2),
        ] {
            if holds {
                cost += weight;
            }
        }
        cost
    }

    fn value(&mut self, field: &Field, path: &str) -> String {
        let kind = field.kind.as_ref().unwrap_or(&Type::Any);
        let mut allowed = field.values.iter().filter(|value| *value != "");
        let default = field
            .default
            .as_deref()
            .filter(|value| field.values.contains(value));
        let value = default.or_else(|| allowed.next()).map(Json::to_string);

        match (kind, value) {
            (Type::String | Type::Number, Some(value)) => value,
            (Type::List(_) | Type::Set(_), Some(value)) if field.items.admits(1.0) => {
                format!("[{value}]")
            }
            (Type::Bool, _) => field.name.contains("enable").to_string(),
            (Type::String, _) if self.takes_own_name(field, path) => format!("\"{NAME}\""),
            _ => self.variable(field, path, kind),
        }
    }

    /// Whether the field names or describes the resource itself, as `name` does, or `queue_name` in a queue.
    fn takes_own_name(&self, field: &Field, path: &str) -> bool {
        let is_own = match path.strip_suffix("_name") {
            Some(noun) => noun == "display" || self.schema.name.ends_with(noun),
            None => matches!(path, "name" | "description"),
        };

        // Only a built-in schema says what limits a name has, and a data source names what exists.
        is_own
            && self.schema.name.starts_with("aws_")
            && !self.schema.name.contains("domain")
            && field.form.is_none()
            && field.length.admits(NAME.len() as f64)
            && name_matches(field.pattern.as_deref())
    }

    fn variable(&mut self, field: &Field, path: &str, kind: &Type) -> String {
        // The name takes in as many of the blocks around it as make it clear and its own.
        let mut steps = path.rsplit('.');
        let mut name = steps.next().unwrap_or(path).to_owned();
        while !name.contains('_') || self.variables.contains_key(&name) {
            match steps.next() {
                Some(step) => name = format!("{step}_{name}"),
                None => break,
            }
        }
        while self.variables.contains_key(&name) || RESERVED.split(' ').any(|word| word == name) {
            name = format!("{NAME}_{name}");
        }

        let variable = Variable {
            kind: kind.to_string().replace("object", "any"),
            is_sensitive: field.sensitive || names_secret(&name),
        };
        self.variables.insert(name.clone(), variable);
        format!("var.{name}")
    }
}
