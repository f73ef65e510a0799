//! Holds the arguments and nested blocks of a resource against its schema.

use std::borrow::Cow;

use hardpan_model::Value;
use hardpan_model::invalid::{Correction, Invalid, rules};
use hardpan_readers::terraform::nested_block_type;
use hardpan_schemas::providers::{Field, Nesting, Type, Usage};
use hardpan_syntax::Span;
use hardpan_syntax::hcl::{Attribute, Block, Body, Expr, ExprKind};
use smol_str::SmolStr;

use crate::expressions::{Typer, mismatch};
use crate::notes::{Verdict, rename, start_of, weaken};
use crate::relations::{self, Place, Presence, is_null};
use crate::scope::Described;
use crate::types::Ty;
use crate::unknown_names::UnknownField;
use crate::{list_blocks, meta, values};

/// Checks one resource, data source or provider block.
pub struct BodyChecker<'a> {
    pub of: &'a Described,
    /// The arguments and blocks of the top body that speak to Terraform itself, and are checked elsewhere.
    pub meta_names: &'a [&'a str],
    /// A provider's block may leave out what the environment supplies.
    pub may_omit: bool,
    /// The paths of blocks that the provider demands, though its schema calls them optional.
    pub demanded: Vec<&'static str>,
}

impl BodyChecker<'_> {
    /// `fields` are those of the body at `place`.
    pub fn check(&self, typer: &mut Typer, place: &Place, fields: &[Field]) {
        let is_meta = |name: &str| place.parent.is_none() && self.meta_names.contains(&name);

        // A name that is reported as misspelt is not reported as missing too.
        let mut meant = Vec::new();
        for argument in place
            .body
            .attributes
            .iter()
            .filter(|argument| !is_meta(&argument.name))
        {
            match self.usable(fields, &argument.name) {
                Some(field) => self.argument(typer, place, field, argument),
                None => {
                    meant.extend(self.unknown(typer, place, fields, &argument.name, argument.span));
                    typer.argument(argument);
                }
            }
        }

        for block in place
            .body
            .blocks
            .iter()
            .filter(|block| !is_meta(&block.kind))
        {
            let name = nested_block_type(block);
            match self.usable(fields, name) {
                Some(field) => self.block(typer, place, field, block),
                None => {
                    meant.extend(self.unknown(typer, place, fields, name, start_of(block.span)));
                    meta::each_content(typer, block, |typer, content| typer.any_body(content));
                }
            }
        }

        for field in fields {
            self.check_count(typer, place, field, &meant);
        }
        if !self.may_omit {
            relations::check(typer, self.of, place, fields, &meant);
        }
    }

    /// The field of this name, if the release in use has it.
    fn usable<'f>(&self, fields: &'f [Field], name: &str) -> Option<&'f Field> {
        let field = Field::find(fields, name)?;
        if self
            .of
            .release
            .lacks(field.absent_in, field.newer, field.dropped)
        {
            return None;
        }
        Some(field)
    }

    /// Reports a name that is no field, and gives the one that it was probably meant as.
    fn unknown(
        &self,
        typer: &Typer,
        place: &Place,
        fields: &[Field],
        name: &str,
        span: Span,
    ) -> Option<String> {
        let unknown = UnknownField {
            of: self.of,
            fields,
            path: &place.path,
            name,
            is_read: false,
        };
        let explanation = unknown.explain(typer.scope);
        let mut invalid = typer.invalid(
            rules::ARGUMENT,
            span,
            &place.path_of(name),
            explanation.message,
        );

        let is_unset = |other: &SmolStr| place.presence(other) == Presence::Absent;
        let name_span = rename(span, name, name).span;
        if let Some(meant) = explanation.meant.filter(is_unset)
            && typer.scope.text_of(name_span) == name
        {
            invalid.correction = Some(rename(span, name, &meant));
        }

        // If what is suggested is required and not set, the block is refused whatever a later release has added.
        let suggested = explanation.suggested.filter(is_unset);
        let field = suggested
            .as_deref()
            .and_then(|name| Field::find(fields, name));
        let verdict = match (explanation.verdict, field) {
            (Verdict::Refused, _) => Verdict::Refused,
            (_, Some(field)) if field.usage == Usage::Required => {
                self.of.release.verdict_on_limit()
            }
            (verdict, _) => verdict,
        };
        typer.scope.report(verdict.apply(invalid));
        suggested.map(String::from)
    }

    fn argument(&self, typer: &mut Typer, place: &Place, field: &Field, argument: &Attribute) {
        let ty = typer.argument(argument);
        let expr = &argument.value;
        if field.newer {
            return;
        }

        if field.block.is_some() {
            let path = place.path_of(&field.name);
            let message = format!(
                "`{path}` is a block, so it is written `{} {{ … }}`, with no `=`",
                field.name
            );
            let mut invalid = typer.invalid(rules::BLOCK, argument.span, &path, message);
            invalid.correction = without_equals(typer, argument);

            // Some blocks were lists of objects earlier in their major, as azurerm's `ip_restriction` was.
            if !ty.is_scalar()
                && !ty.is_mapping()
                && self.of.release.highest < self.of.schema_release()
            {
                weaken(&mut invalid, "an earlier release may take a list here");
            }
            return self.refuse_shape(typer, invalid);
        }
        if is_null(expr) || !self.is_writable(typer, place, field, argument) {
            return;
        }
        self.note_deprecation(typer, place, field, argument.span);

        if let Some(why) = mismatch(expr, &ty, &Ty::of_attribute(field, self.of)) {
            let path = place.path_of(&field.name);
            let invalid = typer.invalid(
                rules::VALUE_TYPE,
                expr.span,
                &path,
                format!("`{path}` {why}"),
            );
            return typer.fail(expr, self.of.release.verdict_on_shape().apply(invalid));
        }

        if let ExprKind::Tuple(items) = &expr.kind
            && !field.items.admits(items.len() as f64)
        {
            let path = place.path_of(&field.name);
            let message = format!(
                "the number of elements of `{path}` must be {}, not {}",
                field.items,
                items.len()
            );
            let invalid = typer.invalid(rules::VALUE, expr.span, &path, message);
            typer.fail(expr, self.of.release.verdict_on_limit().apply(invalid));
        }
        if values::has_limits(field) {
            self.literals(typer, &place.path_of(&field.name), field, expr);
        }
    }

    fn is_writable(
        &self,
        typer: &Typer,
        place: &Place,
        field: &Field,
        argument: &Attribute,
    ) -> bool {
        // The schema of nearly every resource has `id` as optional, though no provider takes one.
        let is_own_id = field.name == "id"
            && field.usage == Usage::Computed
            && place.parent.is_none()
            && !self.of.schema.name.contains('.');
        if field.usage != Usage::ReadOnly && !is_own_id {
            return true;
        }

        // A variable that is null sets nothing.
        if relations::presence_of(&argument.value) == Presence::Present {
            let path = place.path_of(&field.name);
            let message = format!(
                "`{path}` of `{}` is set by the provider, and can only be read",
                self.of.schema.name
            );
            let invalid = typer.invalid(rules::READ_ONLY, argument.span, &path, message);
            typer
                .scope
                .report(self.of.release.verdict_on_limit().apply(invalid));
        }
        false
    }

    /// Checks the values that are written out: the argument's own, its elements, or the results of a conditional.
    fn literals(&self, typer: &mut Typer, path: &str, field: &Field, expr: &Expr) {
        let value = match &expr.kind {
            ExprKind::Literal(literal) => Value::from(literal),
            ExprKind::Negate(_) => hardpan_model::eval::constant(expr).unwrap_or_default(),
            ExprKind::Tuple(items) => {
                for item in items {
                    self.literals(typer, path, field, item);
                }
                return;
            }
            _ => return,
        };
        let Some(fault) = values::check(self.of, field, path, &value) else {
            return;
        };

        let mut invalid = typer.invalid(rules::VALUE, expr.span, path, fault.message);
        if let (Some(meant), Some(written)) = (&fault.meant, expr.as_str()) {
            invalid.correction = typer.scope.replace_word(expr.span, written, meant);
        }
        typer.fail(expr, fault.verdict.apply(invalid));
    }

    fn block(&self, typer: &mut Typer, place: &Place, field: &Field, block: &Block) {
        let path = place.path_of(&field.name);
        let header = start_of(block.span);

        let Some(fields) = self.fields_in(field) else {
            if !field.newer {
                let message = format!(
                    "`{path}` is an argument, so it is written `{} = …`",
                    field.name
                );
                let mut invalid = typer.invalid(rules::BLOCK, header, &path, message);
                if matches!(field.kind, Some(Type::Map(_)))
                    && block.labels.is_empty()
                    && block.body.blocks.is_empty()
                {
                    invalid.correction = Some(rename(
                        block.span,
                        &field.name,
                        &format!("{} =", field.name),
                    ));
                }
                self.refuse_shape(typer, invalid);
            }
            return meta::each_content(typer, block, |typer, content| typer.any_body(content));
        };

        if block.kind != "dynamic" && !block.labels.is_empty() && field.nesting != Nesting::Map {
            let message = format!("a `{path}` block takes no label");
            self.refuse_shape(typer, typer.invalid(rules::BLOCK, header, &path, message));
        }
        if field.usage == Usage::ReadOnly && block.kind != "dynamic" {
            let message = format!(
                "`{path}` of `{}` is set by the provider, and can only be read",
                self.of.schema.name
            );
            let invalid = typer.invalid(rules::READ_ONLY, header, &path, message);
            typer
                .scope
                .report(self.of.release.verdict_on_limit().apply(invalid));
        }
        self.note_deprecation(typer, place, field, header);

        meta::each_content(typer, block, |typer, content| {
            self.check(typer, &place.inside(&field.name, content, block), &fields);
        });
    }

    /// The fields of a block. A list of objects may be written as blocks too.
    fn fields_in<'s>(&'s self, field: &Field) -> Option<Cow<'s, [Field]>> {
        if field.newer {
            return None;
        }
        if field.block.is_some() {
            return self.of.schema.fields_in(field).map(Cow::Borrowed);
        }

        list_blocks::fields_of(&self.of.schema.name, field).map(Cow::Owned)
    }

    /// Reports a required field that is not there, and more blocks than are allowed.
    fn check_count(&self, typer: &Typer, place: &Place, field: &Field, meant: &[String]) {
        let is_single =
            field.block.is_some() && matches!(field.nesting, Nesting::Single | Nesting::Group);
        let most = if is_single { Some(1) } else { field.max };
        if let Some(most) = most.filter(|most| *most > 0 && place.body.blocks.len() > *most)
            && let Some(extra) = place.body.blocks_of(&field.name).nth(most)
        {
            let path = place.path_of(&field.name);
            let message = format!(
                "`{}` takes at most {most} `{path}` block{}",
                self.of.schema.name,
                if most == 1 { "" } else { "s" }
            );
            let invalid = typer.invalid(rules::BLOCK, start_of(extra.span), &path, message);
            typer
                .scope
                .report(self.of.release.verdict_on_limit().apply(invalid));
        }

        let is_demanded = field.block.is_some()
            && self
                .demanded
                .iter()
                .any(|path| path.strip_prefix(&place.path) == Some(&field.name));
        if !(field.usage == Usage::Required || is_demanded)
            || self.may_omit
            || meant.iter().any(|name| field.name == name)
        {
            return;
        }
        if place.presence(&field.name) != Presence::Absent
            || self
                .usable(std::slice::from_ref(field), &field.name)
                .is_none()
        {
            return;
        }

        let path = place.path_of(&field.name);
        let what = if field.block.is_some() {
            format!("the block `{path}`")
        } else {
            format!("`{path}`")
        };
        let message = format!("`{}` requires {what}", self.of.schema.name);
        let invalid = typer.invalid(rules::MISSING, place.header, &path, message);
        typer
            .scope
            .report(self.of.release.verdict_on_limit().apply(invalid));
    }

    fn note_deprecation(&self, typer: &Typer, place: &Place, field: &Field, span: Span) {
        // An earlier release may not have its successor yet.
        if !field.deprecated || self.of.release.highest < self.of.schema_release() {
            return;
        }
        let path = place.path_of(&field.name);
        let advice = field
            .instead
            .as_ref()
            .map(|name| format!("; use `{name}`"))
            .unwrap_or_default();
        typer.refuse(
            rules::DEPRECATED,
            span,
            &path,
            format!(
                "`{path}` of `{}` is deprecated{advice}",
                self.of.schema.name
            ),
        );
    }

    fn refuse_shape(&self, typer: &Typer, invalid: Invalid) {
        typer
            .scope
            .report(self.of.release.verdict_on_shape().apply(invalid));
    }
}

/// Takes the `=` out of `name = { … }`, if what is in the braces reads as a block's body too.
fn without_equals(typer: &Typer, argument: &Attribute) -> Option<Correction> {
    let as_block = format!(
        "{} {}\n",
        argument.name,
        typer.scope.text_of(argument.value.span)
    );
    if !matches!(argument.value.kind, ExprKind::Object(_)) {
        return None;
    }
    hardpan_syntax::hcl::parse(&as_block, hardpan_syntax::Pos::NONE).ok()?;

    Some(Correction {
        span: Span {
            start: argument.span.start,
            end: argument.value.span.start,
        },
        text: format!("{} ", argument.name),
    })
}

/// Checks the top body of a block.
pub fn check(typer: &mut Typer, checker: &BodyChecker, block: &Block) {
    let fields = checker.of.schema.fields();
    let converted: Body;
    let mut body = &block.body;
    if typer.scope.is_in_json(block.span.start) {
        converted = crate::json_blocks::with_blocks(body, &checker.of.schema, fields);
        body = &converted;
    }
    checker.check(typer, &Place::top(body, block), fields);
}
