//! Follows the attributes, indexes and splats after a value, and reports those that lead nowhere.

use hardpan_model::invalid::{Invalid, rules};
use hardpan_schemas::providers::Field;
use hardpan_schemas::spelling::suggestion;
use hardpan_syntax::Scalar;
use hardpan_syntax::hcl::{Expr, ExprKind, Step};

use crate::calls;
use crate::expressions::{Guard, Typer};
use crate::types::{Body, Object, Ty};
use crate::unknown_names::UnknownField;

/// The type that `steps` lead to from `base`. `expr` is the whole expression.
pub fn follow(typer: &mut Typer, expr: &Expr, base: Ty, steps: &[Step]) -> Ty {
    let mut ty = base;
    for step in steps {
        ty = match step {
            Step::Attribute(name) => attribute(typer, expr, &ty, name),
            Step::Index(key) => index(typer, expr, &ty, key),
            Step::Splat(inner_steps) => splat(typer, expr, ty, inner_steps),
        };
    }
    ty
}

/// As [`follow`] from a resource. Terraform holds the steps that are written out against the schema before it evaluates
/// anything, so no `try` or condition excuses those.
pub fn follow_in_resource(typer: &mut Typer, expr: &Expr, resource: Ty, steps: &[Step]) -> Ty {
    let written_out = steps.iter().take_while(|step| is_written_out(step)).count();

    let guard = std::mem::replace(&mut typer.guard, Guard::None);
    let ty = follow(typer, expr, resource, &steps[..written_out]);
    typer.guard = guard;

    follow(typer, expr, ty, &steps[written_out..])
}

pub fn is_written_out(step: &Step) -> bool {
    match step {
        Step::Attribute(_) => true,
        Step::Index(key) => matches!(key.kind, ExprKind::Literal(_)),
        Step::Splat(_) => false,
    }
}

fn attribute(typer: &Typer, expr: &Expr, ty: &Ty, name: &str) -> Ty {
    let why = match ty {
        Ty::Any => return Ty::Any,
        Ty::Map(element) => return Ty::clone(element),
        Ty::Body(body) => return field(typer, expr, body, name),
        Ty::Object(object) => return member(typer, expr, object, name),
        Ty::Outputs(module) => {
            calls::check_output(typer, expr, module, name);
            return Ty::Any;
        }
        Ty::List(_) | Ty::Tuple(_) => {
            format!("use `[0].{name}` for one element, or `[*].{name}` for all")
        }
        Ty::Set(_) => format!("use `[*].{name}`, inside `one(…)` for a single element"),
        Ty::String | Ty::Number | Ty::Bool => "it has no attributes".to_owned(),
    };
    let message = format!("`{name}` is read from {}; {why}", ty.title());
    typer.fail(
        expr,
        typer.invalid(rules::ATTRIBUTE, expr.span, name, message),
    );
    Ty::Any
}

fn field(typer: &Typer, expr: &Expr, body: &Body, name: &str) -> Ty {
    let release = &body.of.release;
    let known = Field::find(body.fields(), name);
    if let Some(field) = known
        && !release.lacks(field.absent_in, field.newer, field.dropped)
    {
        return body.type_of(field);
    }

    let unknown = UnknownField {
        of: &body.of,
        fields: body.fields(),
        path: &body.path,
        name,
        is_read: true,
    };
    let explanation = unknown.explain(typer.scope);
    let mut invalid = typer.invalid(
        rules::ATTRIBUTE,
        expr.span,
        &unknown.full_name(),
        explanation.message,
    );
    if let Some(meant) = explanation.meant {
        invalid.correction = typer.scope.replace_word(expr.span, name, &meant);
    }
    typer.fail_even_under_condition(expr, explanation.verdict.apply(invalid));
    Ty::Any
}

fn member(typer: &Typer, expr: &Expr, object: &Object, name: &str) -> Ty {
    if let Some(ty) = object.get(name) {
        return ty.clone();
    }
    if typer.guard >= Guard::Condition {
        return Ty::Any;
    }

    let guess = typer.scope.guess(name, object.names());
    let message = format!("the object has no attribute `{name}`{}", suggestion(guess));
    let mut invalid = typer.invalid(rules::ATTRIBUTE, expr.span, name, message);
    if let Some(guess) = guess.filter(|guess| guess.is_certain()) {
        invalid.correction = typer.scope.replace_word(expr.span, name, guess.name);
    }
    if let Some(release) = &object.release {
        let is_near_miss = guess.is_some_and(|guess| guess.is_near_miss());
        invalid = release.verdict_on_name(is_near_miss).apply(invalid);
    }
    typer.fail(expr, invalid);
    Ty::Any
}

fn index(typer: &mut Typer, expr: &Expr, ty: &Ty, key: &Expr) -> Ty {
    let key_type = typer.type_of(key);
    typer.expect(key, &key_type, &Ty::String, "an index");
    let written = match &key.kind {
        ExprKind::Literal(literal) => literal.to_text(),
        _ => None,
    };
    let position = written.as_deref().and_then(Scalar::parse_number);

    let message = match (ty, written) {
        (Ty::Set(_), _) => {
            "a set has no indexes; use `tolist(…)[0]`, `one(…)` or a `for` expression".to_owned()
        }
        (Ty::String | Ty::Number | Ty::Bool, _) => format!("{} cannot be indexed", ty.title()),
        (Ty::List(_) | Ty::Tuple(_), Some(_)) if position.is_none() => {
            "a list's index must be a number".to_owned()
        }
        (Ty::Tuple(items), Some(_)) => {
            match position.and_then(|position| items.get(position as usize)) {
                Some(item) => return item.clone(),
                None => format!("the index is past the end of a list of {}", items.len()),
            }
        }
        (Ty::Body(_) | Ty::Outputs(_), Some(_)) if position.is_some() => {
            format!("{} is a single object, and takes no index", ty.title())
        }
        (Ty::Object(_) | Ty::Body(_) | Ty::Outputs(_), Some(name)) => {
            return attribute(typer, expr, ty, &name);
        }
        _ => return ty.element(),
    };
    typer.fail(expr, index_fault(typer, expr, message));
    Ty::Any
}

pub fn index_fault(typer: &Typer, expr: &Expr, message: String) -> Invalid {
    let subject = expr.as_dotted().unwrap_or_else(|| "an index".to_owned());
    typer.invalid(rules::ATTRIBUTE, expr.span, &subject, message)
}

/// A splat of anything but a list is a list of that one thing.
fn splat(typer: &mut Typer, expr: &Expr, ty: Ty, steps: &[Step]) -> Ty {
    let (element, guard) = match &ty {
        Ty::Any => {
            follow(typer, expr, Ty::Any, steps);
            return Ty::Any;
        }
        _ if ty.is_sequence() => (ty.element(), Guard::Elements),
        _ => (ty, Guard::None),
    };
    let result = typer.guarded(guard, |typer| follow(typer, expr, element, steps));

    // With no instances it is an empty tuple, which converts to any list.
    Ty::list(if result.is_scalar() || matches!(result, Ty::Body(_)) {
        result
    } else {
        Ty::Any
    })
}
