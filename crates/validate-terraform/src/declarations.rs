//! Checks what the language itself demands of a module's blocks: their kinds, labels and names, and the form of
//! variables, outputs and settings.

use hardpan_model::invalid::rules;
use hardpan_readers::terraform::{Declarations, Variable};
use hardpan_schemas::spelling::{Guess, suggestion};
use hardpan_syntax::Span;
use hardpan_syntax::hcl::{Block, Expr, ExprKind, Step};
use rustc_hash::FxHashSet;

use crate::expressions::{Guard, Typer, mismatch};
use crate::meta;
use crate::notes::{Owner, rename, start_of};
use crate::scope::Scope;
use crate::types::Ty;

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
        check_variable(scope, variable);
    }
    for (_, local) in module.locals.iter() {
        scope.type_of_local(local);
    }
    for (_, output) in module.outputs.iter() {
        check_output(scope, output);
    }
    for settings in &module.settings {
        check_header(scope, settings);
        SETTINGS.check(&Typer::new(scope, Owner::of(settings)), settings);
        scope.uses.borrow_mut().add_all_in_body(&settings.body);
    }
    for block in &module.other_blocks {
        check_other(scope, block);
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

fn check_variable(scope: &Scope, variable: &Variable) {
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
        meta::check_condition(&mut typer, validation);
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

fn check_output(scope: &Scope, block: &Block) {
    let mut typer = Typer::new(scope, Owner::of(block));
    OUTPUT.check(&typer, block);
    meta::check_depends_on(&mut typer, &block.body);

    if let Some(value) = block.body.attribute("value") {
        typer.argument(value);

        let is_marked = block
            .body
            .attribute("sensitive")
            .or(block.body.attribute("ephemeral"))
            .is_some();
        if scope.is_deployed_root && !is_marked && is_sensitive(scope, &value.value) {
            let message =
                "this output shows a sensitive value, so it needs `sensitive = true`".to_owned();
            typer.refuse(rules::MISSING, value.span, "sensitive", message);
        }
    }
    for precondition in &block.body.blocks {
        meta::check_condition(&mut typer, precondition);
    }
}

/// Whether an expression plainly is, or has in its text, a sensitive variable or attribute.
fn is_sensitive(scope: &Scope, expr: &Expr) -> bool {
    let (root, steps) = match &expr.kind {
        ExprKind::Reference(root, steps) => (root, steps),
        ExprKind::Template(_) => {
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
                    meta::check_condition(typer, assertion)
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
