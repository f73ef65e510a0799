//! Compares what a block sets, and leaves out, in two releases.

use hardpan_schemas::providers::{Field, Nesting, Type, Usage};
use hardpan_syntax::Span;
use hardpan_syntax::hcl::{Block, Body, Expr, ExprKind, Literal};
use hardpan_validate_terraform::with_blocks;

use super::majors::{Majors, Pair};
use super::{Found, Kind};
use crate::field::kind_of;
use crate::sheet::{listed, path_in, plain};

/// Terraform's own names in a resource or a provider block.
const META_NAMES: &str =
    "alias connection count depends_on for_each lifecycle provider provisioner version";

pub fn compare(majors: &Majors, kind: &str, block: &Block, is_json: bool) -> Vec<Found> {
    let Some(pair) = majors.pair(kind) else {
        return Vec::from_iter(majors.removed_type(kind, block.span));
    };
    let mut comparer = Comparer {
        pair: &pair,
        found: Vec::new(),
    };
    if pair.new.deprecated && !pair.old.deprecated {
        let found = Found::new(
            Kind::Deprecated,
            block.span,
            kind,
            format!("`{kind}` becomes deprecated"),
        );
        comparer
            .found
            .push(found.replaced_by(pair.new.instead.as_ref()));
    }

    // Only a schema tells JSON's blocks from its objects.
    if is_json {
        comparer.body(
            &with_blocks(&block.body, &pair.old, pair.old.fields()),
            "",
            block.span,
        );
    } else {
        comparer.body(&block.body, "", block.span);
    }
    comparer.ignored_changes(&block.body);
    comparer.found
}

struct Comparer<'a> {
    pair: &'a Pair<'a>,
    found: Vec<Found>,
}

/// An argument, or a nested block whether it is `dynamic` or not.
struct Setting<'a> {
    name: &'a str,
    span: Span,
    value: Option<&'a Expr>,
    body: Option<&'a Body>,
}

fn settings_of(body: &Body) -> Vec<Setting<'_>> {
    let mut settings = Vec::new();
    for attribute in &body.attributes {
        settings.push(Setting {
            name: &attribute.name,
            span: attribute.span,
            value: Some(&attribute.value),
            body: None,
        });
    }
    for block in &body.blocks {
        let is_dynamic = block.kind == "dynamic";
        let content = block
            .body
            .blocks_of("content")
            .next()
            .filter(|_| is_dynamic);
        settings.push(Setting {
            name: if is_dynamic {
                block.label(0)
            } else {
                &block.kind
            },
            span: block.span,
            value: None,
            body: Some(&content.unwrap_or(block).body),
        });
    }
    settings
}

impl Comparer<'_> {
    fn add(&mut self, kind: Kind, span: Span, path: &str, what: &str) {
        let message = format!("`{path}` of {} {what}", self.pair.new.name);
        self.found.push(Found::new(kind, span, path, message));
    }

    fn body(&mut self, body: &Body, parent: &str, span: Span) {
        let settings = settings_of(body);
        for setting in &settings {
            let is_meta = META_NAMES.split(' ').any(|name| name == setting.name);
            if !(is_meta && parent.is_empty()) {
                self.setting(setting, parent, &settings);
            }
        }

        let new = &self.pair.new;
        let fields = match new.field_at(parent) {
            Some(field) => new.fields_in(field).unwrap_or_default(),
            None => new.fields(),
        };
        for field in fields.iter().filter(|field| !field.dropped) {
            if !settings.iter().any(|setting| setting.name == field.name) {
                self.omission(field, &path_in(parent, &field.name), span);
            }
        }
    }

    fn setting(&mut self, setting: &Setting, parent: &str, siblings: &[Setting]) {
        let pair = self.pair;
        let (path, span) = (&path_in(parent, setting.name), setting.span);
        let Some(new) = pair.new_field(path) else {
            self.found
                .extend(pair.removed_field(Kind::ArgumentRemoved, path, span));
            return;
        };
        let Some(old) = pair.old.field_at(path) else {
            return;
        };
        if new.usage == Usage::ReadOnly && old.usage != Usage::ReadOnly {
            return self.add(Kind::ReadOnly, span, path, "becomes read-only");
        }
        self.found.extend(pair.deprecation(path, span));

        let is_set = |other: &str| {
            siblings
                .iter()
                .any(|sibling| path_in(parent, sibling.name) == other)
        };
        let mut added = new
            .conflicts
            .iter()
            .filter(|other| !old.conflicts.contains(other));
        if let Some(other) = added.find(|other| path.as_str() < other.as_str() && is_set(other)) {
            self.add(
                Kind::Conflict,
                span,
                path,
                &format!("can no longer be set along with `{other}`"),
            );
        }

        let takes_block =
            new.block.is_some() || new.kind.as_ref().and_then(Type::members_as_block).is_some();
        match (setting.value, setting.body) {
            (Some(_), _) if new.block.is_some() && old.block.is_none() => {
                self.add(
                    Kind::FormChanged,
                    span,
                    path,
                    "becomes a block; write it without `=`",
                );
            }
            (Some(value), _) => self.value(value, old, new, path),
            (_, Some(_)) if !takes_block && old.block.is_some() => {
                let what = format!(
                    "becomes an argument, of type {}; write it with `=`",
                    kind_of(new)
                );
                self.add(Kind::FormChanged, span, path, &what);
            }
            (_, Some(body)) if new.block.is_some() => {
                let namesakes = siblings
                    .iter()
                    .filter(|sibling| sibling.name == setting.name);
                if takes_one_block(new) && !takes_one_block(old) && namesakes.count() > 1 {
                    self.add(Kind::FormChanged, span, path, "can be given only once");
                }
                self.body(body, path, span);
            }
            _ => {}
        }
    }

    fn value(&mut self, value: &Expr, old: &Field, new: &Field, path: &str) {
        if let (Some(before), Some(after)) = (&old.kind, &new.kind)
            && !still_converts(value, before, after)
        {
            let what = format!("changes type from {before} to {after}");
            return self.add(Kind::TypeChanged, value.span, path, &what);
        }

        for literal in literals_in(value) {
            let Some(text) = literal.to_text() else {
                continue;
            };
            if !allows(old, &text) || allows(new, &text) {
                continue;
            }

            // The value is not quoted, since it may be a secret.
            let values: Vec<_> = new.values.iter().map(plain).collect();
            let allowed = match values.is_empty() {
                true => new.range.to_string(),
                false => format!("one of {}", listed(&values)),
            };
            let what = format!("no longer takes this value; it must be {allowed}");
            return self.add(Kind::ValueRefused, value.span, path, &what);
        }
    }

    /// Compares a field that the body does not set.
    fn omission(&mut self, new: &Field, path: &str, span: Span) {
        let old = self.pair.old.field_at(path);
        if new.usage == Usage::Required {
            if old.is_none_or(|old| old.usage != Usage::Required) {
                self.add(Kind::Required, span, path, "becomes required");
            }
            return;
        }

        // A default that one schema lacks may just not have been seen.
        if let (Some(before), Some(after)) =
            (old.and_then(|old| old.default.as_deref()), &new.default)
            && plain(before) != plain(after)
        {
            let (before, after) = (plain(before), plain(after));
            let what = format!("is not set, and its default changes from {before} to {after}");
            self.add(Kind::DefaultChanged, span, path, &what);
        }
    }

    /// Terraform refuses a name in `ignore_changes` that the type lacks.
    fn ignored_changes(&mut self, body: &Body) {
        let lists = body
            .blocks_of("lifecycle")
            .filter_map(|block| block.body.expr("ignore_changes"));
        for item in lists.flat_map(Expr::children) {
            let Some(dotted) = item.as_dotted() else {
                continue;
            };
            let name = dotted.split('.').next().unwrap_or_default();
            if self.pair.new_field(name).is_none() {
                self.found.extend(
                    self.pair
                        .removed_field(Kind::ArgumentRemoved, name, item.span),
                );
            }
        }
    }
}

fn takes_one_block(field: &Field) -> bool {
    field.max == Some(1) || matches!(field.nesting, Nesting::Single | Nesting::Group)
}

/// Whether a value that was written for one type is certain to suit the other.
fn still_converts(value: &Expr, before: &Type, after: &Type) -> bool {
    let text = match &value.kind {
        ExprKind::Literal(literal) if literal.to_text().is_none() => return true,
        ExprKind::Literal(literal) => literal.to_text(),
        _ => None,
    };
    match (before, after) {
        (_, Type::Any)
        | (Type::Bool | Type::Number, Type::String)
        | (Type::Object(_), Type::Object(_)) => true,
        (Type::List(before) | Type::Set(before), Type::List(after) | Type::Set(after))
        | (Type::Map(before), Type::Map(after)) => still_converts(value, before, after),
        (Type::String, Type::Bool) => text.is_some_and(|text| text == "true" || text == "false"),
        (Type::String, Type::Number) => text.is_some_and(|text| text.parse::<f64>().is_ok()),
        _ => before == after,
    }
}

/// The literals that an expression can give, or hold as elements.
fn literals_in(value: &Expr) -> Vec<&Literal> {
    match &value.kind {
        ExprKind::Literal(literal) => vec![literal],
        ExprKind::Tuple(items) => items.iter().flat_map(literals_in).collect(),
        ExprKind::Conditional(parts) => parts[1..].iter().flat_map(literals_in).collect(),
        _ => Vec::new(),
    }
}

fn allows(field: &Field, text: &str) -> bool {
    let mut values = field.values.iter().map(|value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    });
    let is_listed =
        values.any(|value| value == text || (field.any_case && value.eq_ignore_ascii_case(text)));
    let is_in_range = text
        .parse()
        .ok()
        .is_none_or(|number| field.range.admits(number));
    (is_listed || field.values.is_empty()) && is_in_range
}
