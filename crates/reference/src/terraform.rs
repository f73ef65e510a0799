//! Writes out a Terraform type.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use hardpan_schemas::providers::{Field, TypeSchema, Usage, required};

use crate::field::{kind_of, limits_of};
use crate::providers::choice::FoundType;
use crate::sheet::{Section, Sheet, field_line, listed, parent_of, path_in, plain};
use crate::{name, rules};

pub fn describe(found: &FoundType, sheet: &mut Sheet) {
    let FoundType { schema, path, .. } = found;
    let writer = Writer {
        found,
        twin: found.built_in_twin(),
        demanded: required::paths_of(&schema.name, Some(found.provider.major())),
    };
    writer.add_head(sheet);
    writer.add_notes_on_missing(sheet);

    let Some(field) = schema.field_at(path) else {
        writer.add_fields(schema.fields(), sheet);
        writer.add_filled_in(sheet);
        rules::add(&schema.name, sheet);
        return;
    };
    sheet.add_unfiltered(Section::Field, &writer.line(field, path, Section::Field));
    sheet.add_values(
        writer
            .facts_of(field, path)
            .values
            .iter()
            .map(plain)
            .collect(),
    );
    writer.add_fields(schema.fields_in(field).unwrap_or_default(), sheet);
}

struct Writer<'a> {
    found: &'a FoundType,
    twin: Option<Arc<TypeSchema>>,
    demanded: Vec<&'static str>,
}

/// A body whose fields are yet to be listed.
struct Pending<'a> {
    fields: &'a [Field],
    path: String,
    /// That of the block which has the body. `None` for the body that was asked for.
    section: Option<Section>,
}

impl Writer<'_> {
    fn known(&self) -> &TypeSchema {
        self.twin.as_deref().unwrap_or(&self.found.schema)
    }

    /// The field that knows most about values and defaults.
    fn facts_of<'a>(&'a self, field: &'a Field, path: &str) -> &'a Field {
        self.known().field_at(path).unwrap_or(field)
    }

    fn usage_of(&self, field: &Field, path: &str) -> Usage {
        if self.demanded.contains(&path) {
            return Usage::Required;
        }
        field.usage
    }

    fn add_head(&self, sheet: &mut Sheet) {
        let FoundType {
            provider, schema, ..
        } = self.found;
        let header = &provider.header;
        let imported = if provider.is_imported() {
            ", imported"
        } else {
            ""
        };
        let release = format!("{} {}{imported}", header.source, header.release);
        sheet.fact("release", &release);
        if let Some(import) = &self.known().import {
            sheet.fact("import_id", import);
        }

        let instead = self.known().instead.as_ref();
        let instead = instead
            .map(|other| format!(" Use {other}."))
            .unwrap_or_default();
        let mut later = self.found.releases.iter();
        let without = later.find(|other| {
            other.header.release > header.release && other.get(&schema.name).is_none()
        });
        if let Some(without) = without {
            let release = without.header.release;
            sheet.note(format!("It is removed by {release}.{instead}"));
        } else if schema.dropped {
            sheet.note(format!(
                "Only earlier releases of this major have it.{instead}"
            ));
        } else if schema.deprecated {
            sheet.note(format!("It is deprecated.{instead}"));
        }

        if schema.newer {
            let newest = provider.newest_known();
            sheet.note(format!(
                "It is newer than that release. Little but its names is known, from {newest}."
            ));
        }
        if self.found.is_behind {
            sheet.note("The version asked for is later, and may have more. `hardpan providers import` adds it.");
        }
        if let Some(earlier) = self.found.earlier {
            match schema.absent_in.filter(|&absent| absent >= earlier) {
                Some(absent) => sheet.note(format!(
                    "The version asked for lacks it: it came after {absent}."
                )),
                None => sheet.note("The version asked for is earlier, and may lack some of this."),
            }
        }

        let mut fields = self.known().blocks.iter().flatten();
        if !schema.name.contains('.') && !fields.any(|field| field.replaces) {
            sheet.note("Which of its arguments force replacement is not known.");
        }

        let data_source = format!("data.{}", schema.name);
        if self.found.path.is_empty() && provider.get(&data_source).is_some() {
            sheet.fact("see_also", &data_source);
        }
    }

    /// Says which releases have a name of the path or the filter that this one lacks.
    fn add_notes_on_missing(&self, sheet: &mut Sheet) {
        let FoundType { schema, path, .. } = self.found;
        if let Some(step) = &self.found.unknown_step {
            let fields = match schema.field_at(path) {
                Some(field) => schema.fields_in(field).unwrap_or_default(),
                None => schema.fields(),
            };
            let names = fields.iter().map(|field| field.name.as_str());
            let note = name::lacks(&sheet.head.name, step, names);
            sheet.note(note);
        }

        let words = sheet.filter.words.iter().take(3);
        for word in words.chain(&self.found.unknown_step) {
            let wanted = path_in(path, &word.to_ascii_lowercase());
            if schema.field_at(&wanted).is_none()
                && let Some(note) = self.elsewhere(&wanted)
            {
                sheet.note(note);
            }
        }
    }

    fn elsewhere(&self, path: &str) -> Option<String> {
        let mut releases = Vec::new();
        let mut instead = String::new();
        for other in &self.found.releases {
            let schema = other.get(&self.found.schema.name);
            if let Some(field) = schema.as_ref().and_then(|schema| schema.field_at(path)) {
                releases.push(other.header.release.to_string());
                if let Some(replacement) = &field.instead {
                    instead = format!(" Use `{replacement}`.");
                }
            }
        }
        if releases.is_empty() {
            return None;
        }
        let releases = releases.join(", ");
        Some(format!(
            "`{path}` is not in this release, but is in {releases}.{instead}"
        ))
    }

    /// Lists a body and then, level by level, the bodies inside it.
    fn add_fields(&self, fields: &[Field], sheet: &mut Sheet) {
        let schema = &self.found.schema;

        let mut first_paths: BTreeMap<usize, String> = BTreeMap::new();
        let mut queue = VecDeque::from([Pending {
            fields,
            path: self.found.path.clone(),
            section: None,
        }]);

        while let Some(body) = queue.pop_front() {
            self.add_choices(&body, sheet);
            for field in body.fields {
                let path = path_in(&body.path, &field.name);
                let section = section_of(self.usage_of(field, &path), &path, body.section);
                let mut line = self.line(field, &path, section);

                if let Some(position) = field.block.or(field.nested) {
                    let first = first_paths.entry(position).or_insert_with(|| path.clone());
                    if *first == path || sheet.has_room_for_repeats() {
                        queue.push_back(Pending {
                            fields: schema.fields_in(field).unwrap_or_default(),
                            path,
                            section: Some(section),
                        });
                    } else {
                        line += &format!("; has the fields of {first}");
                    }
                }
                sheet.add(section, line);
            }
        }
    }

    /// Names the optional arguments that have a value to read even when they are left out.
    fn add_filled_in(&self, sheet: &mut Sheet) {
        let mut names = Vec::new();
        for field in self.found.schema.fields() {
            if field.usage == Usage::Computed && !is_always_exported(&field.name) {
                names.push(field.name.to_string());
            }
        }
        if !names.is_empty() && sheet.filter.keeps(Section::Attributes, "") {
            let line = format!(
                "Arguments can be read too. If unset, the provider fills in {}",
                names.join(", ")
            );
            sheet.add_unfiltered(Section::Attributes, &line);
        }
    }

    /// Adds the groups that start in this body and of which one must be set.
    fn add_choices(&self, body: &Pending, sheet: &mut Sheet) {
        let section = match body.section {
            None | Some(Section::Required) => Section::Required,
            _ => Section::Nested,
        };
        let known = self.known();
        for (words, groups) in [
            ("exactly one of", &known.exactly_one_of),
            ("at least one of", &known.at_least_one_of),
        ] {
            for group in groups {
                if group
                    .first()
                    .is_some_and(|first| parent_of(first) == body.path)
                {
                    sheet.add(section, format!("{words}: {}", listed(group)));
                }
            }
        }
    }

    fn line(&self, field: &Field, path: &str, section: Section) -> String {
        let known = self.facts_of(field, path);
        let mut facts = Vec::new();
        if matches!(section, Section::Nested | Section::Field) {
            match self.usage_of(field, path) {
                Usage::Required => facts.push("required".to_owned()),
                Usage::ReadOnly => facts.push("read-only".to_owned()),
                Usage::Optional | Usage::Computed => {}
            }
        }
        facts.extend(limits_of(known));
        if let Some(default) = &known.default {
            facts.push(format!("default {}", plain(default)));
        }

        for (holds, words) in [
            (known.replaces, "forces replacement"),
            (field.sensitive, "sensitive"),
            (field.write_only, "write-only"),
            (field.deprecated, "deprecated"),
            (field.dropped, "only in earlier releases of this major"),
            (field.newer, "only in later releases"),
        ] {
            if holds {
                facts.push(words.to_owned());
            }
        }
        if let Some(instead) = &known.instead {
            facts.push(format!("use {instead}"));
        }
        if let (Some(absent), Some(earlier)) = (field.absent_in, self.found.earlier)
            && absent >= earlier
        {
            facts.push(format!("added after {absent}"));
        }

        for (words, paths) in [
            ("conflicts with", &known.conflicts),
            ("needs", &known.requires),
        ] {
            if !paths.is_empty() {
                facts.push(format!("{words} {}", listed(paths)));
            }
        }
        field_line(path, &kind_of(field), &facts)
    }
}

/// The SDK declares these as optional, though nobody is meant to set them.
fn is_always_exported(path: &str) -> bool {
    matches!(path, "id" | "tags_all")
}

fn section_of(usage: Usage, path: &str, parent: Option<Section>) -> Section {
    let is_exported = usage == Usage::Computed && is_always_exported(path);
    match (parent, usage) {
        (None, Usage::ReadOnly) => Section::Attributes,
        (None, _) if is_exported => Section::Attributes,
        (None | Some(Section::Required), Usage::Required) => Section::Required,
        (None, _) => Section::Optional,
        _ => Section::Nested,
    }
}
