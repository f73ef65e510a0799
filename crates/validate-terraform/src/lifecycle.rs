//! Checks a resource's `lifecycle` and provisioners, and the conditions that other blocks have too.

use std::rc::Rc;

use hardpan_model::invalid::rules;
use hardpan_schemas::providers::Field;
use hardpan_syntax::hcl::{Attribute, Block, Body, ExprKind, Step};

use crate::expressions::{Guard, Typer};
use crate::form::Form;
use crate::meta::each_content;
use crate::notes::start_of;
use crate::scope::Described;
use crate::types::{self, Ty};
use crate::unknown_names::UnknownField;

const LIFECYCLE: Form = Form {
    arguments: &[
        "create_before_destroy",
        "prevent_destroy",
        "ignore_changes",
        "replace_triggered_by",
        "enabled",
        "destroy",
    ],
    blocks: &["precondition", "postcondition", "action_trigger"],
    required: &[],
};
const CONDITION: Form = Form {
    arguments: &["condition", "error_message"],
    blocks: &[],
    required: &["condition", "error_message"],
};

/// Checks a resource's `lifecycle`, `provisioner` and `connection` blocks. `of` is its schema, if there is one.
pub fn check(typer: &mut Typer, resource: &Block, of: Option<&Described>) {
    let own_type = match of {
        Some(of) => Ty::Body(Rc::new(types::Body {
            of: of.clone(),
            block: 0,
            path: "".into(),
        })),
        None => Ty::Any,
    };
    typer.bindings.push(("self".into(), own_type));

    // These may name their own resource, which is no cycle.
    typer.scope.uses.borrow_mut().allows_self = true;
    for block in &resource.body.blocks {
        match block.kind.as_str() {
            "lifecycle" => check_lifecycle(typer, block, of),
            "connection" if resource.body.blocks_of("provisioner").next().is_none() => {
                typer.scope.uses.borrow_mut().add_all_in_body(&block.body);
            }
            "provisioner" | "connection" => check_provisioner(typer, &block.body),
            "_" => typer.any_body(&block.body),
            _ => {}
        }
    }
    typer.scope.uses.borrow_mut().allows_self = false;
    typer.bindings.pop();

    if let Some(second) = resource.body.blocks_of("lifecycle").nth(1) {
        let message = "a resource takes at most 1 `lifecycle` block".to_owned();
        typer.refuse(rules::BLOCK, start_of(second.span), "lifecycle", message);
    }
    for name in ["lifecycle", "provisioner", "connection"] {
        if let Some(argument) = resource
            .body
            .attribute(name)
            .filter(|_| !typer.scope.is_in_json(resource.span.start))
        {
            let message =
                format!("`{name}` is a block, so it is written `{name} {{ … }}`, with no `=`");
            typer.refuse(rules::BLOCK, argument.span, name, message);
        }
    }
}

fn check_provisioner(typer: &mut Typer, body: &Body) {
    // `when` and `on_failure` take bare words.
    for argument in body
        .attributes
        .iter()
        .filter(|argument| !matches!(argument.name.as_str(), "when" | "on_failure"))
    {
        typer.guarded(Guard::Elements, |typer| typer.argument(argument));
    }
    for block in &body.blocks {
        each_content(typer, block, |typer, content| {
            check_provisioner(typer, content)
        });
    }
}

fn check_lifecycle(typer: &mut Typer, lifecycle: &Block, of: Option<&Described>) {
    LIFECYCLE.check(typer, lifecycle);

    for argument in &lifecycle.body.attributes {
        match (argument.name.as_str(), of) {
            ("ignore_changes", Some(of)) => check_ignored(typer, argument, of),
            ("enabled", _) => typer.argument_as(argument, &Ty::Bool),
            _ => typer.scope.uses.borrow_mut().add_all_in(&argument.value),
        }
    }
    for block in &lifecycle.body.blocks {
        if block.kind == "action_trigger" {
            typer.scope.uses.borrow_mut().add_all_in_body(&block.body);
        } else {
            check_condition(typer, block);
        }
    }
}

/// A `precondition`, `postcondition`, `validation` or `assert` block.
pub fn check_condition(typer: &mut Typer, block: &Block) {
    if matches!(
        block.kind.as_str(),
        "precondition" | "postcondition" | "validation" | "assert"
    ) {
        CONDITION.check(typer, block);
    }
    typer.guarded(Guard::Elements, |typer| typer.any_body(&block.body));
}

/// Each entry of `ignore_changes` starts with one of the resource's own fields.
fn check_ignored(typer: &Typer, argument: &Attribute, of: &Described) {
    let ExprKind::Tuple(items) = &argument.value.kind else {
        if argument.value.as_name() != Some("all") {
            let message =
                "`ignore_changes` must be `all`, or a list of attributes in brackets".to_owned();
            typer.refuse(rules::DECLARATION, argument.span, "ignore_changes", message);
        }
        return;
    };
    let fields = of.schema.fields();

    for item in items {
        let ExprKind::Reference(name, steps) = &item.kind else {
            continue;
        };
        if Field::find(fields, name).is_some()
            || steps.iter().any(|step| matches!(step, Step::Splat(_)))
        {
            continue;
        }

        let unknown = UnknownField {
            of,
            fields,
            path: "",
            name,
            is_read: true,
        };
        let explanation = unknown.explain(typer.scope);
        let mut invalid = typer.invalid(rules::ATTRIBUTE, item.span, name, explanation.message);
        invalid.correction = explanation
            .meant
            .and_then(|meant| typer.scope.replace_word(item.span, name, &meant));
        typer.scope.report(explanation.verdict.apply(invalid));
    }
}
