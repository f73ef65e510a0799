//! Compares the attributes that a module's expressions read, in two releases.

use hardpan_readers::terraform::Module;
use hardpan_schemas::providers::{Field, Nesting, Type};
use hardpan_syntax::hcl::{Expr, ExprKind, Step};

use super::majors::{Majors, Pair};
use super::{Found, Kind};
use crate::field::kind_of;
use crate::sheet::path_in;

/// The changes in each declaration, by its address.
pub fn compare(majors: &Majors, module: &Module) -> Vec<(String, Vec<Found>)> {
    let mut all = Vec::new();
    for (prefix, blocks) in [
        ("", &module.resources),
        ("module.", &module.calls),
        ("output.", &module.outputs),
        ("provider.", &module.providers),
    ] {
        for (name, block) in blocks.iter() {
            let mut found = Vec::new();
            block
                .body
                .visit(&mut |expr| found.extend(change_in(majors, expr)));
            all.push((format!("{prefix}{name}"), found));
        }
    }

    for (name, local) in module.locals.iter() {
        let mut found = Vec::new();
        local
            .value
            .visit(&mut |expr| found.extend(change_in(majors, expr)));
        all.push((format!("local.{name}"), found));
    }
    all
}

/// The change to what a reference such as `data.aws_region.current.name` reads.
fn change_in(majors: &Majors, expr: &Expr) -> Option<Found> {
    let ExprKind::Reference(root, steps) = &expr.kind else {
        return None;
    };
    let (kind, steps) = match root.as_str() {
        "data" | "ephemeral" => (
            format!("{root}.{}", steps.first()?.as_attribute()?),
            steps.get(2..)?,
        ),
        _ if root.contains('_') => (root.to_string(), steps.get(1..)?),
        _ => return None,
    };
    let pair = majors.pair(&kind)?;

    let mut flat = Vec::new();
    flatten(steps, &mut flat);
    follow(&pair, &flat, expr)
}

/// The steps in order, with those inside splats.
fn flatten<'a>(steps: &'a [Step], flat: &mut Vec<&'a Step>) {
    for step in steps {
        flat.push(step);
        if let Step::Splat(inner) = step {
            flatten(inner, flat);
        }
    }
}

fn follow(pair: &Pair, steps: &[&Step], expr: &Expr) -> Option<Found> {
    let mut path = String::new();
    let mut deprecation = None;
    for (position, step) in steps.iter().enumerate() {
        let Some(name) = step.as_attribute() else {
            continue;
        };
        path = path_in(&path, name);

        let Some(new) = pair.new_field(&path) else {
            return pair.removed_field(Kind::AttributeRemoved, &path, expr.span);
        };
        let old = pair.old.field_at(&path)?;
        let is_indexed = matches!(steps.get(position + 1), Some(Step::Index(_)));
        if reads_differently(shape_of(old), shape_of(new), is_indexed) {
            let (before, after) = (kind_of(old), kind_of(new));
            let what = match (shape_of(old), shape_of(new)) {
                (Shape::List, Shape::Set) => "becomes a set, which has no index".to_owned(),
                _ => format!("changes type from {before} to {after}"),
            };
            let message = format!("`{path}` of {} {what}", pair.new.name);
            return Some(Found::new(Kind::TypeChanged, expr.span, &path, message));
        }

        deprecation = deprecation.or(pair.deprecation(&path, expr.span));
        if pair.new.fields_in(new).is_none() {
            break;
        }
    }
    deprecation
}

/// What a field's value is to an expression that reads it.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Scalar,
    List,
    Set,
    Keyed,
}

fn shape_of(field: &Field) -> Shape {
    match (&field.kind, field.nesting) {
        (Some(Type::List(_)), _) | (None, Nesting::List) => Shape::List,
        (Some(Type::Set(_)), _) | (None, Nesting::Set) => Shape::Set,
        (Some(Type::Map(_) | Type::Object(_)) | None, _) => Shape::Keyed,
        _ => Shape::Scalar,
    }
}

fn reads_differently(old: Shape, new: Shape, is_indexed: bool) -> bool {
    match (old, new) {
        (Shape::List, Shape::Set) => is_indexed,
        (Shape::Set, Shape::List) => false,
        _ => old != new,
    }
}
