//! Checks what the language itself demands of a module's blocks: their kinds, labels and names, and the form of
//! outputs and settings.

use hardpan_model::invalid::rules;
use hardpan_readers::terraform::Declarations;
use hardpan_schemas::spelling::{Guess, suggestion};
use hardpan_syntax::hcl::{Block, Body, Expr, ExprKind, Step};
use rustc_hash::FxHashSet;

use crate::expressions::{Guard, Typer};
use crate::form::Form;
use crate::notes::{Owner, alternatives, rename, start_of};
use crate::scope::Scope;
use crate::{lifecycle, meta, variables};

/// Each kind of block at the top of a file, with the number of its labels.
const KINDS: [(&str, usize); 15] = [
    ("action", 2),
    ("check", 1),
    ("data", 2),
    ("ephemeral", 2),
    ("import", 0),
    ("language", 0),
    ("locals", 0),
    ("module", 1),
    ("moved", 0),
    ("output", 1),
    ("provider", 1),
    ("removed", 0),
    ("resource", 2),
    ("terraform", 0),
    ("variable", 1),
];
/// No variable may have one of these names, which a `module` block uses itself.
const RESERVED_NAMES: [&str; 8] = [
    "source",
    "version",
    "providers",
    "count",
    "for_each",
    "lifecycle",
    "depends_on",
    "locals",
];

const OUTPUT: Form = Form {
    arguments: &[
        "value",
        "description",
        "sensitive",
        "ephemeral",
        "depends_on",
        "deprecated",
        "type",
    ],
    blocks: &["precondition"],
    required: &["value"],
};
const SETTINGS: Form = Form {
    arguments: &["required_version", "experiments", "language"],
    blocks: &[
        "required_providers",
        "backend",
        "cloud",
        "provider_meta",
        "encryption",
        "state_store",
    ],
    required: &[],
};

pub fn check(scope: &Scope) {
    let module = scope.module;
    for declared in [
        &module.resources,
        &module.calls,
        &module.outputs,
        &module.providers,
    ] {
        check_repeats(scope, declared, Owner::of);
        for (_, block) in declared.iter() {
            check_header(scope, block);
        }
    }
    check_repeats(scope, &module.variables, |variable| {
        Owner::of(&variable.block)
    });
    check_repeats(scope, &module.locals, Owner::of_local);

    for (_, variable) in module.variables.iter() {
        check_header(scope, &variable.block);
        variables::check(scope, variable);
    }
    for (_, local) in module.locals.iter() {
        scope.type_of_local(local);
    }
    for (_, output) in module.outputs.iter() {
        check_output(scope, output);
    }
    check_settings(scope);
    for block in &module.other_blocks {
        check_other(scope, block);
    }
}

fn check_settings(scope: &Scope) {
    let mut seen = FxHashSet::default();
    for settings in &scope.module.settings {
        let typer = Typer::new(scope, Owner::of(settings));
        check_header(scope, settings);
        SETTINGS.check(&typer, settings);
        scope.uses.borrow_mut().add_all_in_body(&settings.body);

        for block in &settings.body.blocks {
            // An override file replaces these.
            let kind = block.kind.as_str();
            if matches!(kind, "required_providers" | "backend")
                && !seen.insert(kind)
                && !scope.module.has_overrides
            {
                let message = format!("a module takes only one `{kind}` block");
                typer.refuse(rules::DECLARATION, start_of(block.span), kind, message);
            }
        }
        for required in settings.body.blocks_of("required_providers") {
            check_required_providers(&typer, &required.body);
        }
    }
}

fn check_required_providers(typer: &Typer, body: &Body) {
    const KEYS: [&str; 3] = ["source", "version", "configuration_aliases"];

    for nested in &body.blocks {
        let message = format!(
            "a required provider is an argument, so it is written `{} = {{ … }}`",
            nested.kind
        );
        typer.refuse(rules::BLOCK, start_of(nested.span), &nested.kind, message);
    }

    for entry in &body.attributes {
        let ExprKind::Object(items) = &entry.value.kind else {
            continue;
        };
        for (key, _) in items {
            if let Some(name) = key.as_name().filter(|name| !KEYS.contains(name)) {
                let message = format!(
                    "a required provider takes only {}, and not `{name}`",
                    alternatives(&KEYS)
                );
                typer.refuse(rules::ARGUMENT, key.span, name, message);
            }
        }
    }
}

fn check_repeats<T>(scope: &Scope, declared: &Declarations<T>, owner_of: impl Fn(&T) -> Owner) {
    let mut seen = FxHashSet::default();
    for (name, declaration) in declared.iter() {
        if !seen.insert(name) {
            let owner = owner_of(declaration);
            let message = format!("`{}` is declared twice in this module", owner.address);
            scope.report(owner.invalid(rules::DECLARATION, owner.span, "repeated", message));
        }
    }
}

fn check_header(scope: &Scope, block: &Block) {
    let kind = &block.kind;
    let is_name = |label: &str| {
        label.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && label
                .chars()
                .all(|c| !c.is_ascii() || c.is_alphanumeric() || c == '_' || c == '-')
    };

    let mut correction = None;
    let message = match KINDS.iter().find(|(known, _)| known == kind) {
        None => {
            let guess = scope.guess(kind, KINDS.map(|(known, _)| known));
            correction = guess
                .filter(Guess::is_certain)
                .map(|guess| rename(block.span, kind, guess.name));
            format!(
                "there is no kind of block called `{kind}`{}",
                suggestion(guess)
            )
        }
        Some((_, count)) if *count != block.labels.len() => {
            format!(
                "the number of labels of a `{kind}` block must be {count}, not {}",
                block.labels.len()
            )
        }
        Some(_) if kind != "provider" && !block.labels.iter().all(|label| is_name(label)) => {
            "a name starts with a letter or `_`, and has only letters, digits, `_` and `-`"
                .to_owned()
        }
        Some(_) if kind == "variable" && RESERVED_NAMES.contains(&block.label(0)) => {
            format!("no variable may be called `{}`", block.label(0))
        }
        Some(_) => return,
    };

    let mut invalid = Owner::of(block).invalid(rules::DECLARATION, block.span, kind, message);
    invalid.correction = correction;
    scope.report(invalid);
}

fn check_output(scope: &Scope, block: &Block) {
    let mut typer = Typer::new(scope, Owner::of(block));
    OUTPUT.check(&typer, block);
    meta::check_depends_on(&mut typer, &block.body);

    if let Some(value) = block.body.attribute("value") {
        typer.argument(value);

        let is_false =
            |mark: &Expr| scope.constant(mark).and_then(|mark| mark.to_bool()) == Some(false);
        let mut marks = ["sensitive", "ephemeral"]
            .into_iter()
            .filter_map(|name| block.body.expr(name));
        let is_marked = marks.any(|mark| !is_false(mark));
        if scope.is_deployed_root && !is_marked && is_sensitive(scope, &value.value) {
            let message =
                "this output shows a sensitive value, so it needs `sensitive = true`".to_owned();
            typer.refuse(rules::MISSING, value.span, "sensitive", message);
        }
    }
    for precondition in &block.body.blocks {
        lifecycle::check_condition(&mut typer, precondition);
    }
}

/// Whether an expression plainly is, or holds, a sensitive variable or attribute.
fn is_sensitive(scope: &Scope, expr: &Expr) -> bool {
    let (root, steps) = match &expr.kind {
        ExprKind::Reference(root, steps) => (root, steps),
        ExprKind::Template(_) | ExprKind::Object(_) | ExprKind::Tuple(_) => {
            return expr
                .children()
                .into_iter()
                .any(|part| is_sensitive(scope, part));
        }
        _ => return false,
    };

    let words: Vec<_> = steps.iter().filter_map(Step::as_attribute).collect();
    match (root.as_str(), words.as_slice()) {
        ("var", [name, ..]) => scope
            .module
            .variables
            .get(name)
            .is_some_and(|variable| variable.sensitive),
        (kind, [name, attribute]) => {
            let block = scope.module.resources.get(&format!("{kind}.{name}"));
            let of = block.and_then(|block| scope.describe(block, kind));

            // An earlier release may not have marked it yet.
            let of = of.filter(|of| of.release.highest >= of.schema_release());
            of.is_some_and(|of| {
                of.schema
                    .field_at(attribute)
                    .is_some_and(|field| field.sensitive)
            })
        }
        _ => false,
    }
}

fn check_other(scope: &Scope, block: &Block) {
    check_header(scope, block);
    let mut typer = Typer::new(scope, Owner::of(block));

    match block.kind.as_str() {
        "check" => {
            for assertion in &block.body.blocks {
                typer.guarded(Guard::Condition, |typer| {
                    lifecycle::check_condition(typer, assertion)
                });
            }
        }
        "locals" => {
            for nested in &block.body.blocks {
                let message = format!(
                    "a local value is an argument, so it is written `{} = …`",
                    nested.kind
                );
                typer.refuse(rules::BLOCK, start_of(nested.span), &nested.kind, message);
            }
        }
        // `moved`, `removed` and `import` name addresses, which need not be declared.
        _ => scope.uses.borrow_mut().add_all_in_body(&block.body),
    }
}
