//! Checks a block of the language itself, such as `variable` or `lifecycle`, against the names that it takes.

use hardpan_model::invalid::rules;
use hardpan_schemas::spelling::suggestion;
use hardpan_syntax::Span;
use hardpan_syntax::hcl::{Attribute, Block, ExprKind};

use crate::expressions::{Typer, mismatch};
use crate::notes::{rename, start_of, weaken};
use crate::types::Ty;

/// The arguments of the language's own blocks that take a literal `true` or `false`.
const SWITCHES: [&str; 5] = [
    "sensitive",
    "nullable",
    "ephemeral",
    "create_before_destroy",
    "prevent_destroy",
];

/// The arguments and blocks that a block of the language takes, in Terraform or in OpenTofu.
pub struct Form {
    pub arguments: &'static [&'static str],
    pub blocks: &'static [&'static str],
    pub required: &'static [&'static str],
}

impl Form {
    pub fn check(&self, typer: &Typer, block: &Block) {
        let body = &block.body;
        let mut meant = Vec::new();
        for argument in &body.attributes {
            // JSON does not tell a block from an argument.
            let is_json_block = self.blocks.contains(&argument.name.as_str())
                && typer.scope.is_in_json(block.span.start);
            if !self.arguments.contains(&argument.name.as_str()) && !is_json_block {
                meant.extend(self.report_stray(typer, block, &argument.name, argument.span));
            } else if SWITCHES.contains(&argument.name.as_str()) {
                check_switch(typer, argument);
            }
        }
        for nested in &body.blocks {
            if !self.blocks.contains(&nested.kind.as_str()) {
                meant.extend(self.report_stray(typer, block, &nested.kind, start_of(nested.span)));
            }
        }

        for name in self.required {
            if body.attribute(name).is_none()
                && body.blocks_of(name).next().is_none()
                && !meant.contains(name)
            {
                let message = format!("a `{}` block requires `{name}`", block.kind);
                typer.refuse(rules::MISSING, start_of(block.span), name, message);
            }
        }
    }

    /// Gives the name that was probably meant.
    fn report_stray(
        &self,
        typer: &Typer,
        block: &Block,
        name: &str,
        span: Span,
    ) -> Option<&'static str> {
        if self.blocks.contains(&name) {
            let message =
                format!("`{name}` is a block, so it is written `{name} {{ … }}`, with no `=`");
            typer.refuse(rules::BLOCK, span, name, message);
            return None;
        }
        if self.arguments.contains(&name) {
            typer.refuse(
                rules::BLOCK,
                span,
                name,
                format!("`{name}` is an argument, so it is written `{name} = …`"),
            );
            return None;
        }

        let guess = typer
            .scope
            .guess(name, self.arguments.iter().chain(self.blocks).copied());
        let message = format!(
            "a `{}` block has no `{name}`{}",
            block.kind,
            suggestion(guess)
        );
        let mut invalid = typer.invalid(rules::ARGUMENT, span, name, message);
        let certain =
            guess.filter(|guess| guess.is_certain() && block.body.attribute(guess.name).is_none());
        invalid.correction = certain.map(|guess| rename(span, name, guess.name));
        typer.scope.report(invalid);
        certain.map(|guess| guess.name)
    }
}

fn check_switch(typer: &Typer, argument: &Attribute) {
    let (name, expr) = (&argument.name, &argument.value);
    if let Some(why) = mismatch(expr, &Ty::Any, &Ty::Bool) {
        return typer.refuse(
            rules::VALUE_TYPE,
            expr.span,
            name,
            format!("`{name}` {why}"),
        );
    }
    if !matches!(expr.kind, ExprKind::Reference(..)) {
        return;
    }

    let message = format!("`{name}` must be a literal `true` or `false`, with no reference");
    let mut invalid = typer.invalid(rules::DECLARATION, expr.span, name, message);
    if name == "prevent_destroy" {
        weaken(&mut invalid, "a newer OpenTofu may take it");
    }
    typer.scope.uses.borrow_mut().add_all_in(expr);
    typer.scope.report(invalid);
}
