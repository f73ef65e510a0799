//! Gives each expression a type, and reports those that can have no value.

use hardpan_model::invalid::{Invalid, rules};
use hardpan_syntax::hcl::{Attribute, Body, Expr, ExprKind, For, Operator, Part};
use hardpan_syntax::{Scalar, Span};
use smol_str::SmolStr;

use crate::notes::{Owner, Verdict};
use crate::scope::Scope;
use crate::types::{Member, Ty};
use crate::{functions, references, steps};

/// With less stack than this left, work goes on in a new segment.
const MIN_FREE_STACK_BYTES: usize = 256 << 10;
const STACK_SEGMENT_BYTES: usize = 4 << 20;

/// What may keep an expression's failure from counting, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    None,
    /// It is in a block that may have no instance. `validate` still sees what variables and literals cause.
    Instances,
    /// It is evaluated for each element of a collection that may be empty.
    Elements,
    /// It is evaluated only if a condition holds, which may test for just this failure.
    Condition,
    /// It is inside `try` or `can`.
    Caught,
}

/// Checks the expressions of one declaration.
pub struct Typer<'a> {
    pub scope: &'a Scope<'a>,
    pub owner: Owner,
    pub guard: Guard,
    /// Names that hide the module's: `count`, `each`, `self`, and those of `for` and `dynamic`. The innermost is last.
    pub bindings: Vec<(SmolStr, Ty)>,
    /// The argument that is being checked. It stands in for code inside a JSON string, which has no place.
    argument: Span,
}

impl<'a> Typer<'a> {
    pub fn new(scope: &'a Scope<'a>, owner: Owner) -> Self {
        Self {
            scope,
            argument: owner.span,
            owner,
            guard: Guard::None,
            bindings: Vec::new(),
        }
    }

    pub fn invalid(
        &self,
        rule: &'static str,
        span: Span,
        subject: &str,
        message: String,
    ) -> Invalid {
        let span = if span.start.is_some() {
            span
        } else {
            self.argument
        };
        self.owner.invalid(rule, span, subject, message)
    }

    /// Reports what is refused wherever it stands.
    pub fn refuse(&self, rule: &'static str, span: Span, subject: &str, message: String) {
        self.scope
            .report(self.invalid(rule, span, subject, message));
    }

    /// Reports what fails only if `expr` is evaluated, as surely as the guard allows.
    pub fn fail(&self, expr: &Expr, invalid: Invalid) {
        if self.guard < Guard::Condition {
            self.fail_even_under_condition(expr, invalid);
        }
    }

    /// As [`Self::fail`], for a fault that no condition would test for, such as a misspelt function.
    pub fn fail_even_under_condition(&self, expr: &Expr, invalid: Invalid) {
        let verdict = match self.guard {
            Guard::Caught => return,
            Guard::None => Verdict::Refused,
            Guard::Instances if is_seen_by_validate(expr) => Verdict::Refused,
            _ => Verdict::Unconfirmed("it fails only when it is evaluated".to_owned()),
        };
        self.scope.report(verdict.apply(invalid));
    }

    /// Runs `check` under at least this guard.
    pub fn guarded<T>(&mut self, guard: Guard, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.guard;
        self.guard = outer.max(guard);
        let result = check(self);
        self.guard = outer;
        result
    }

    pub fn argument(&mut self, argument: &Attribute) -> Ty {
        self.argument = argument.span;
        self.type_of(&argument.value)
    }

    /// Checks an argument that must convert to `wanted`.
    pub fn argument_as(&mut self, argument: &Attribute, wanted: &Ty) {
        let ty = self.argument(argument);
        self.expect(
            &argument.value,
            &ty,
            wanted,
            &format!("`{}`", argument.name),
        );
    }

    /// Reports `expr`, which has the type `ty`, if it does not convert to `wanted`. A message calls it `title`.
    pub fn expect(&self, expr: &Expr, ty: &Ty, wanted: &Ty, title: &str) {
        if let Some(why) = mismatch(expr, ty, wanted) {
            self.fail(
                expr,
                self.invalid(
                    rules::VALUE_TYPE,
                    expr.span,
                    title,
                    format!("{title} {why}"),
                ),
            );
        }
    }

    /// Checks the expressions of a body that has no schema.
    pub fn any_body(&mut self, body: &Body) {
        for argument in &body.attributes {
            self.argument(argument);
        }
        for block in &body.blocks {
            crate::meta::each_content(self, block, |typer, content| typer.any_body(content));
        }
    }

    pub fn type_of(&mut self, expr: &Expr) -> Ty {
        if let ExprKind::Literal(literal) = &expr.kind {
            return match literal.value {
                Scalar::Null => Ty::Any,
                Scalar::Bool(_) => Ty::Bool,
                Scalar::Number(_) => Ty::Number,
                Scalar::String(_) => Ty::String,
            };
        }
        stacker::maybe_grow(MIN_FREE_STACK_BYTES, STACK_SEGMENT_BYTES, || {
            self.compute(expr)
        })
    }

    fn compute(&mut self, expr: &Expr) -> Ty {
        match &expr.kind {
            ExprKind::Literal(_) => self.type_of(expr),
            ExprKind::Template(parts) => self.template(parts),
            ExprKind::Reference(root, steps) => references::resolve(self, expr, root, steps),
            ExprKind::Traversal(base, steps) => {
                let base = self.type_of(base);
                steps::follow(self, expr, base, steps)
            }
            ExprKind::Tuple(items) => {
                Ty::Tuple(items.iter().map(|item| self.type_of(item)).collect())
            }
            ExprKind::Object(items) => self.object(items),
            ExprKind::Call {
                name,
                args,
                expand_last,
            } => functions::call(self, expr, name, args, *expand_last),
            ExprKind::Not(operand) => self.operand(operand, Ty::Bool),
            ExprKind::Negate(operand) => self.operand(operand, Ty::Number),
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Conditional(parts) => self.conditional(expr, parts),
            ExprKind::For(for_expr) => self.for_expression(for_expr),
        }
    }

    fn template(&mut self, parts: &[Part]) -> Ty {
        // `"${x}"` is just `x`.
        if let [Part::Value(only)] = parts {
            return self.type_of(only);
        }

        for part in parts {
            match part {
                Part::Text(_) => {}
                Part::Each(each) => drop(self.type_of(each)),
                Part::Value(value) => {
                    let ty = self.type_of(value);

                    // `validate` passes over a collection here until it is known.
                    let guard = if self.guard == Guard::None {
                        Guard::None
                    } else {
                        Guard::Elements
                    };
                    self.guarded(guard, |typer| {
                        typer.expect(value, &ty, &Ty::String, "a value inside text")
                    });
                }
            }
        }
        Ty::String
    }

    fn object(&mut self, items: &[(Expr, Expr)]) -> Ty {
        let mut members = Vec::with_capacity(items.len());
        for (key, value) in items {
            self.type_of(key);
            let ty = self.type_of(value);
            if let ExprKind::Literal(literal) = &key.kind
                && let Some(name) = literal.to_text()
            {
                members.push(Member {
                    name,
                    ty,
                    is_optional: false,
                });
            }
        }

        let has_computed_key = members.len() < items.len();
        if has_computed_key {
            Ty::map(Ty::Any)
        } else {
            Ty::object(members, None)
        }
    }

    fn operand(&mut self, operand: &Expr, wanted: Ty) -> Ty {
        let ty = self.type_of(operand);
        self.expect(operand, &ty, &wanted, "an operand");
        wanted
    }

    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Ty {
        let mut left = self.type_of(first);
        for (position, (operator, right)) in rest.iter().enumerate() {
            let (operands, result) = match operator {
                Operator::Or | Operator::And => (Ty::Bool, Ty::Bool),
                Operator::Equal | Operator::NotEqual => (Ty::Any, Ty::Bool),
                Operator::Less
                | Operator::LessOrEqual
                | Operator::Greater
                | Operator::GreaterOrEqual => (Ty::Number, Ty::Bool),
                _ => (Ty::Number, Ty::Number),
            };
            if position == 0 {
                self.expect(first, &left, &operands, "an operand");
            }

            // Newer releases skip the right side of `&&` and `||` if the left decides.
            let guard = if matches!(operands, Ty::Bool) {
                Guard::Condition
            } else {
                Guard::None
            };
            self.guarded(guard, |typer| typer.operand(right, operands));
            left = result;
        }
        left
    }

    fn conditional(&mut self, expr: &Expr, [condition, first, second]: &[Expr; 3]) -> Ty {
        let ty = self.type_of(condition);
        self.expect(condition, &ty, &Ty::Bool, "a condition");
        let results = self.guarded(Guard::Condition, |typer| {
            (typer.type_of(first), typer.type_of(second))
        });

        match &results {
            (Ty::Any, _) | (_, Ty::Any) => Ty::Any,
            (Ty::Number, Ty::Number) | (Ty::Bool, Ty::Bool) => results.0,
            (a, b) if a.is_scalar() && b.is_scalar() => Ty::String,
            (Ty::List(_) | Ty::Tuple(_), Ty::List(_) | Ty::Tuple(_)) => Ty::list(Ty::Any),
            (a, b) if a.is_sequence() && b.is_sequence() => Ty::Any,
            (a, b) if a.is_mapping() && b.is_mapping() => Ty::map(Ty::Any),
            (a, b) => {
                let message = format!(
                    "the two results must be of one type, but are {} and {}",
                    a.title(),
                    b.title()
                );
                self.fail(
                    expr,
                    self.invalid(rules::VALUE_TYPE, expr.span, "a conditional", message),
                );
                Ty::Any
            }
        }
    }

    fn for_expression(&mut self, for_expr: &For) -> Ty {
        let collection = self.type_of(&for_expr.collection);
        if collection.is_scalar() {
            let written = &for_expr.collection;
            let message = format!("`for` takes a collection, not {}", collection.title());
            self.fail(
                written,
                self.invalid(rules::VALUE_TYPE, written.span, "for", message),
            );
        }

        let outer_bindings = self.bindings.len();
        self.bindings
            .extend(for_expr.key_name.iter().map(|name| (name.clone(), Ty::Any)));
        self.bindings
            .push((for_expr.value_name.clone(), collection.element()));

        let mut guard = Guard::Elements;
        if let Some(condition) = &for_expr.condition {
            self.guarded(guard, |typer| typer.operand(condition, Ty::Bool));
            guard = Guard::Condition;
        }
        self.guarded(guard, |typer| {
            for part in for_expr.key.iter().chain([&for_expr.value]) {
                typer.type_of(part);
            }
        });
        self.bindings.truncate(outer_bindings);

        // The result may be empty, and then converts whatever its elements would be.
        if for_expr.key.is_some() {
            Ty::map(Ty::Any)
        } else {
            Ty::list(Ty::Any)
        }
    }
}

/// As [`Ty::mismatch`]. Text converts to a number or a bool only if it reads as one, which a literal shows.
pub fn mismatch(expr: &Expr, ty: &Ty, wanted: &Ty) -> Option<String> {
    match (&expr.kind, expr.as_str(), wanted) {
        (_, Some(text), Ty::Number) if Scalar::parse_number(text).is_none() => {
            Some("must be a number, and this text is not one".to_owned())
        }
        (_, Some(text), Ty::Bool) if !["true", "false", "1", "0"].contains(&text) => {
            Some("must be `true` or `false`".to_owned())
        }
        (ExprKind::Tuple(items), _, Ty::List(element) | Ty::Set(element)) => {
            element_mismatch(items.iter(), element).or_else(|| ty.mismatch(wanted))
        }
        (ExprKind::Object(items), _, Ty::Map(element)) => {
            let values = items.iter().map(|(_, value)| value);
            element_mismatch(values, element).or_else(|| ty.mismatch(wanted))
        }
        _ => ty.mismatch(wanted),
    }
}

fn element_mismatch<'e>(mut items: impl Iterator<Item = &'e Expr>, wanted: &Ty) -> Option<String> {
    let why = items.find_map(|item| mismatch(item, &Ty::Any, wanted))?;
    Some(format!("has an element that {why}"))
}

/// Whether `validate` knows an expression's type in a block with no instance: it reads only variables and literals.
fn is_seen_by_validate(expr: &Expr) -> bool {
    let mut is_seen = true;
    expr.visit(&mut |part| match &part.kind {
        ExprKind::Reference(root, _) => is_seen &= root == "var",
        ExprKind::For(_) => is_seen = false,
        _ => {}
    });
    is_seen
}
