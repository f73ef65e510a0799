//! Checks the arguments that exclude or need each other.

use hardpan_model::invalid::rules;
use hardpan_readers::terraform::nested_block_type;
use hardpan_schemas::providers::Field;
use hardpan_syntax::hcl::{Block, Body, Expr, ExprKind, Part};
use hardpan_syntax::{Scalar, Span};
use smol_str::SmolStr;

use crate::expressions::Typer;
use crate::notes::{alternatives, start_of};
use crate::scope::Described;

/// Whether an argument or a block is set. A null argument is not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Absent,
    Unknown,
    Present,
}

/// A body, and the way to it from the top of its resource.
pub struct Place<'a> {
    pub body: &'a Body,
    /// Dotted, with a dot at the end unless it is empty.
    pub path: String,
    /// The first line of its block.
    pub header: Span,
    pub parent: Option<&'a Place<'a>>,
}

impl<'a> Place<'a> {
    pub fn top(body: &'a Body, block: &Block) -> Self {
        Self {
            body,
            path: String::new(),
            header: start_of(block.span),
            parent: None,
        }
    }

    pub fn inside(&'a self, name: &str, body: &'a Body, block: &Block) -> Self {
        Self {
            body,
            path: format!("{}{name}.", self.path),
            header: start_of(block.span),
            parent: Some(self),
        }
    }

    pub fn path_of(&self, name: &str) -> String {
        format!("{}{name}", self.path)
    }

    /// Of one of the body's own fields.
    pub fn presence(&self, name: &str) -> Presence {
        presence_in(self.body, name)
    }

    /// Of a dotted path from the top of the resource. It is looked for in the nearest body that holds both.
    fn presence_at(&self, path: &str) -> Presence {
        match (path.strip_prefix(&self.path), self.parent) {
            (Some(rest), _) => presence_in(self.body, rest),
            (None, Some(parent)) => parent.presence_at(path),
            (None, None) => Presence::Unknown,
        }
    }

    /// Where a field of this body is set, or else the body's own first line.
    fn span_of(&self, path: &str) -> Span {
        let name = path.strip_prefix(&self.path).unwrap_or(path);
        match (self.body.attribute(name), self.body.blocks_of(name).next()) {
            (Some(argument), _) => argument.span,
            (_, Some(block)) => start_of(block.span),
            _ => self.header,
        }
    }
}

fn presence_in(body: &Body, path: &str) -> Presence {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    if let Some(expr) = body.expr(name) {
        return if rest.is_empty() {
            presence_of(expr)
        } else {
            Presence::Unknown
        };
    }

    let blocks: Vec<_> = body
        .blocks
        .iter()
        .filter(|block| nested_block_type(block) == name)
        .collect();
    match blocks.as_slice() {
        [] => Presence::Absent,
        _ if rest.is_empty() && blocks.iter().any(|block| block.kind != "dynamic") => {
            Presence::Present
        }
        [only] if only.kind != "dynamic" => presence_in(&only.body, rest),
        _ => Presence::Unknown,
    }
}

pub fn is_null(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Literal(literal) if matches!(literal.value, Scalar::Null))
}

pub fn presence_of(expr: &Expr) -> Presence {
    let is_present = match &expr.kind {
        _ if is_null(expr) => return Presence::Absent,
        ExprKind::Literal(_) | ExprKind::Tuple(_) | ExprKind::Object(_) => true,
        ExprKind::Template(parts) => !matches!(parts.as_slice(), [Part::Value(_)]),
        ExprKind::Call { name, .. } => matches!(name.as_str(), "jsonencode" | "file" | "format"),
        // A resource always has its identifiers.
        ExprKind::Reference(root, steps) => {
            let last = steps.last().and_then(|step| step.as_attribute());
            root.contains('_') && steps.len() == 2 && matches!(last, Some("id" | "arn"))
        }
        _ => false,
    };
    if is_present {
        Presence::Present
    } else {
        Presence::Unknown
    }
}

/// Checks the relations that start in the body at `place`. The fields in `meant` are misspelt there, and not missing.
pub fn check(typer: &Typer, of: &Described, place: &Place, fields: &[Field], meant: &[String]) {
    let mut relations = Relations {
        typer,
        of,
        place,
        meant,
        reported: Vec::new(),
    };

    let starts_here = |group: &&Vec<SmolStr>| {
        let name = group
            .first()
            .and_then(|path| path.strip_prefix(&place.path));
        name.is_some_and(|name| !name.contains('.'))
    };
    for group in of.schema.exactly_one_of.iter().filter(starts_here) {
        relations.at_least_one(group);
        let mut present = group
            .iter()
            .filter(|path| place.presence_at(path) == Presence::Present);
        if let (Some(first), Some(second)) = (present.next(), present.next()) {
            relations.conflict(first, second);
        }
    }
    for group in of.schema.at_least_one_of.iter().filter(starts_here) {
        relations.at_least_one(group);
    }

    for field in fields
        .iter()
        .filter(|field| !field.conflicts.is_empty() || !field.requires.is_empty())
    {
        if place.presence(&field.name) == Presence::Present {
            relations.of_field(field);
        }
    }
}

struct Relations<'a> {
    typer: &'a Typer<'a>,
    of: &'a Described,
    place: &'a Place<'a>,
    meant: &'a [String],
    /// Each of a pair names the other, and a pair is reported once.
    reported: Vec<String>,
}

impl Relations<'_> {
    fn is_missing(&self, path: &str) -> bool {
        let is_misspelt = self
            .meant
            .iter()
            .any(|name| self.place.path_of(name) == path);
        self.place.presence_at(path) == Presence::Absent && !is_misspelt
    }

    fn at_least_one(&mut self, group: &[SmolStr]) {
        if !group.iter().all(|path| self.is_missing(path)) {
            return;
        }

        // A later release may have added to the group, and the block may use that.
        let names = self
            .place
            .body
            .attributes
            .iter()
            .map(|argument| argument.name.as_str());
        let mut written = names.chain(self.place.body.blocks.iter().map(nested_block_type));
        let may_use_newer = written.any(|name| {
            let field = self.of.schema.field_at(&self.place.path_of(name));
            field.map_or(!crate::meta::is_meta(name), |field| field.newer)
        });
        if !may_use_newer {
            let message = format!(
                "`{}` requires one of {}",
                self.of.schema.name,
                alternatives(group)
            );
            self.report(
                rules::MISSING,
                self.place.header,
                group.join(" or "),
                message,
            );
        }
    }

    fn of_field(&mut self, field: &Field) {
        let path = self.place.path_of(&field.name);
        for other in &field.conflicts {
            if self.place.presence_at(other) == Presence::Present {
                self.conflict(&path, other);
            }
        }

        // Providers often take the empty string for no value.
        if self.place.body.expr(&field.name).and_then(Expr::as_str) == Some("") {
            return;
        }
        for other in &field.requires {
            if self.is_missing(other) {
                let message = format!("`{path}` requires `{other}`");
                self.report(
                    rules::MISSING,
                    self.place.span_of(&path),
                    other.to_string(),
                    message,
                );
            }
        }
    }

    /// It is reported at the later of the two.
    fn conflict(&mut self, one: &str, other: &str) {
        let (first, second) = (one.min(other), one.max(other));
        let spans = [self.place.span_of(first), self.place.span_of(second)];
        let later = if spans[0].start > spans[1].start {
            spans[0]
        } else {
            spans[1]
        };
        let message = format!("`{first}` and `{second}` cannot both be set");
        self.report(
            rules::CONFLICT,
            later,
            format!("{first} and {second}"),
            message,
        );
    }

    fn report(&mut self, rule: &'static str, span: Span, subject: String, message: String) {
        if self.reported.contains(&subject) {
            return;
        }

        let invalid = self.typer.invalid(rule, span, &subject, message);
        self.typer
            .scope
            .report(self.of.release.verdict_on_limit().apply(invalid));
        self.reported.push(subject);
    }
}
