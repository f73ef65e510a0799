//! Checks a `variable` block: its type, its default and its validations.

use hardpan_model::invalid::rules;
use hardpan_readers::terraform::Variable;
use hardpan_syntax::hcl::{Expr, ExprKind};

use crate::expressions::{Typer, mismatch};
use crate::form::Form;
use crate::lifecycle;
use crate::notes::Owner;
use crate::scope::Scope;
use crate::types::Ty;

const VARIABLE: Form = Form {
    arguments: &[
        "type",
        "default",
        "description",
        "sensitive",
        "nullable",
        "ephemeral",
        "deprecated",
        "const",
    ],
    blocks: &["validation"],
    required: &[],
};

pub fn check(scope: &Scope, variable: &Variable) {
    let block = &variable.block;
    let mut typer = Typer::new(scope, Owner::of(block));
    VARIABLE.check(&typer, block);

    if let Some(kind) = block.body.attribute("type")
        && let Some(message) = type_fault(&kind.value, false)
    {
        typer.refuse(rules::DECLARATION, kind.span, "type", message);
    } else if let Some(default) = block.body.attribute("default") {
        check_default(&mut typer, &default.value, variable);
    }

    for validation in &block.body.blocks {
        lifecycle::check_condition(&mut typer, validation);
    }
}

fn check_default(typer: &mut Typer, default: &Expr, variable: &Variable) {
    // A `for` expression's own names are references too.
    let (mut computed, mut has_for) = (None, false);
    default.visit(&mut |part| match part.kind {
        ExprKind::Reference(..) | ExprKind::Call { .. } => computed = computed.or(Some(part.span)),
        ExprKind::For(_) => has_for = true,
        _ => {}
    });
    if has_for {
        return;
    }
    if let Some(span) = computed {
        let message = "a default must be a literal value, with no reference or function; compute it in a local value".to_owned();
        typer.scope.uses.borrow_mut().add_all_in(default);
        return typer.refuse(rules::DECLARATION, span, "default", message);
    }

    let ty = typer.type_of(default);
    if let Some(why) = mismatch(default, &ty, &Ty::of_variable(&variable.kind)) {
        typer.refuse(
            rules::VALUE_TYPE,
            default.span,
            "default",
            format!("the default {why}"),
        );
    }
}

/// What is wrong with a type constraint. `optional(…)` is allowed only for a member of an object.
fn type_fault(expr: &Expr, is_member: bool) -> Option<String> {
    const KEYWORDS: [&str; 4] = ["string", "number", "bool", "any"];
    const TYPES: &str = "a type is `string`, `number`, `bool`, `any`, or `list`, `set`, `map`, `object` or `tuple` of others";

    let (name, args) = match &expr.kind {
        ExprKind::Reference(name, steps) if steps.is_empty() => {
            let is_known =
                KEYWORDS.contains(&name.as_str()) || matches!(name.as_str(), "list" | "map");
            return if is_known {
                None
            } else {
                Some(format!("there is no type `{name}`; {TYPES}"))
            };
        }
        ExprKind::Literal(_) if expr.as_str().is_some() => {
            return Some(crate::legacy::QUOTED_TYPE.to_owned());
        }
        ExprKind::Call { name, args, .. } => (name.as_str(), args.as_slice()),
        _ => return Some(TYPES.to_owned()),
    };

    match (name, args) {
        ("list" | "set" | "map", [element]) => type_fault(element, false),
        ("optional", [member] | [member, _]) if is_member => type_fault(member, false),
        ("optional", _) => {
            Some("`optional(TYPE, DEFAULT)` is only for the members of an object".to_owned())
        }
        (
            "tuple",
            [
                Expr {
                    kind: ExprKind::Tuple(items),
                    ..
                },
            ],
        ) => items.iter().find_map(|item| type_fault(item, false)),
        (
            "object",
            [
                Expr {
                    kind: ExprKind::Object(items),
                    ..
                },
            ],
        ) => items
            .iter()
            .find_map(|(_, member)| type_fault(member, true)),
        _ => Some(TYPES.to_owned()),
    }
}
