//! Resolves the names with which references start, and reports those that nothing declares.

use std::rc::Rc;

use hardpan_model::Value;
use hardpan_model::invalid::rules;
use hardpan_readers::terraform::Declarations;
use hardpan_schemas::providers::{built_in, provider_in};
use hardpan_schemas::spelling::{Guess, suggestion};
use hardpan_syntax::hcl::{Block, Expr, ExprKind, Step};
use smol_str::{SmolStr, format_smolstr};

use crate::assembled::Undeclared;
use crate::expressions::{Guard, Typer};
use crate::module_tree::is_whole;
use crate::notes::alternatives;
use crate::steps::{follow, follow_in_resource, index_fault, is_written_out};
use crate::types::{Body, Ty};

/// It does not quote the word, which may be a password that lacks its quotes.
const BARE_WORD: &str = "a word refers to nothing that is declared; text needs quotes";
const ROOTS: [&str; 8] = [
    "var",
    "local",
    "module",
    "data",
    "path",
    "each",
    "count",
    "terraform",
];

/// The type of the reference `expr`, which is `root` and then `steps`.
pub fn resolve(typer: &mut Typer, expr: &Expr, root: &str, steps: &[Step]) -> Ty {
    if let Some((_, ty)) = typer.bindings.iter().rfind(|(name, _)| name == root) {
        let ty = ty.clone();
        return follow(typer, expr, ty, steps);
    }

    let reference = Reference { expr, root, steps };
    let resolved = match (root, reference.word(0)) {
        ("count" | "each" | "self", _) => reference.out_of_place(typer),
        (_, None) => reference.bare_word(typer),
        ("var", Some(name)) => reference.variable(typer, name),
        ("local", Some(name)) => reference.local(typer, name),
        ("module", Some(name)) => reference.call(typer, name),
        ("path", Some(name)) => reference.fixed(typer, name, &["module", "root", "cwd"]),
        ("terraform" | "tofu", Some(name)) => {
            reference.fixed(typer, name, &["workspace", "applying"])
        }
        (_, Some(_)) => reference.resource(typer),
    };

    // The indexes of a reference that is at fault may have faults of their own.
    resolved.unwrap_or_else(|| follow(typer, expr, Ty::Any, steps))
}

/// Each method gives `None` once it has reported a fault.
struct Reference<'a> {
    expr: &'a Expr,
    root: &'a str,
    steps: &'a [Step],
}

impl<'a> Reference<'a> {
    fn word(&self, position: usize) -> Option<&'a str> {
        self.steps.get(position)?.as_key()
    }

    fn refuse(&self, typer: &Typer, subject: &str, message: String) -> Option<Ty> {
        typer.refuse(rules::REFERENCE, self.expr.span, subject, message);
        None
    }

    fn out_of_place(&self, typer: &Typer) -> Option<Ty> {
        let place = match self.root {
            "count" => "a block that has `count`",
            "each" => "a block that has `for_each`",
            _ => "a provisioner, a connection or a postcondition",
        };
        self.refuse(
            typer,
            self.root,
            format!("`{}` exists only inside {place}", self.root),
        )
    }

    fn bare_word(&self, typer: &Typer) -> Option<Ty> {
        let module = typer.scope.module;
        let meant = if module.variables.get(self.root).is_some() {
            format!("var.{}", self.root)
        } else if module.locals.get(self.root).is_some() {
            format!("local.{}", self.root)
        } else if ["true", "false", "null"].contains(&self.root.to_lowercase().as_str()) {
            self.root.to_lowercase()
        } else if !self.root.contains(char::is_lowercase) {
            let message = format!("{BARE_WORD}, and a shell's `${{…}}` is written `$${{…}}`");
            return self.refuse(typer, "a bare word", message);
        } else {
            return self.refuse(typer, "a bare word", BARE_WORD.to_owned());
        };
        let message = format!("`{}` refers to nothing; did you mean `{meant}`?", self.root);
        self.refuse(typer, self.root, message)
    }

    /// One of the few names after `path` or `terraform`.
    fn fixed(&self, typer: &Typer, name: &str, known: &[&str]) -> Option<Ty> {
        if known.contains(&name) {
            return Some(if name == "applying" {
                Ty::Bool
            } else {
                Ty::String
            });
        }
        let subject = format!("{}.{name}", self.root);
        let message = format!("there is no `{subject}`; use {}", alternatives(known));
        self.refuse(typer, &subject, message)
    }

    fn variable(&self, typer: &mut Typer, name: &str) -> Option<Ty> {
        let Some(ty) = typer.scope.type_of_variable(name) else {
            return self.undeclared(typer, name, &typer.scope.module.variables);
        };
        typer.scope.uses.borrow_mut().add(
            &typer.owner,
            format_smolstr!("var.{name}"),
            self.expr.span,
        );
        Some(follow(typer, self.expr, ty, &self.steps[1..]))
    }

    fn local(&self, typer: &mut Typer, name: &str) -> Option<Ty> {
        let locals = &typer.scope.module.locals;
        let Some(local) = locals.get(name) else {
            return self.undeclared(typer, name, locals);
        };
        typer.scope.uses.borrow_mut().add(
            &typer.owner,
            format_smolstr!("local.{name}"),
            self.expr.span,
        );
        let ty = typer.scope.type_of_local(local);
        Some(follow(typer, self.expr, ty, &self.steps[1..]))
    }

    fn call(&self, typer: &mut Typer, name: &str) -> Option<Ty> {
        let calls = &typer.scope.module.calls;
        let Some(block) = calls.get(name) else {
            return self.undeclared(typer, name, calls);
        };
        let instance = typer
            .scope
            .called_module(block)
            .map_or(Ty::Any, Ty::Outputs);
        Some(follow(
            typer,
            self.expr,
            instances(block, instance),
            &self.steps[1..],
        ))
    }

    fn undeclared<T>(&self, typer: &Typer, name: &str, declared: &Declarations<T>) -> Option<Ty> {
        let module = typer.scope.module;
        let root = self.root;
        let guess = typer
            .scope
            .guess(name, declared.iter().map(|(name, _)| name.as_str()));

        let hint = match (root, guess) {
            ("var", _) if module.locals.get(name).is_some() => {
                format!("; did you mean `local.{name}`?")
            }
            ("local", _) if module.variables.get(name).is_some() => {
                format!("; did you mean `var.{name}`?")
            }
            (_, Some(guess)) => format!("; did you mean `{root}.{}`?", guess.name),
            (_, None) => String::new(),
        };
        self.report_undeclared(
            typer,
            &format!("{root}.{name}"),
            &hint,
            guess.map(|guess| (name, guess)),
        )
    }

    /// `respelling` is the word that is written, and the guess at it.
    fn report_undeclared(
        &self,
        typer: &Typer,
        address: &str,
        hint: &str,
        respelling: Option<(&str, Guess)>,
    ) -> Option<Ty> {
        // A file that could not be read may declare it, and that file is an error already.
        if !is_whole(typer.scope.module) {
            return None;
        }

        let message = format!("`{address}` is not declared{hint}");
        let mut invalid = typer.invalid(rules::REFERENCE, self.expr.span, address, message);
        if let Some((written, guess)) = respelling.filter(|(_, guess)| guess.is_certain()) {
            invalid.correction = typer
                .scope
                .replace_word(self.expr.span, written, guess.name);
        }
        typer.scope.undeclared.borrow_mut().push(Undeclared {
            invalid,
            is_near_miss: respelling.is_some_and(|(_, guess)| guess.is_near_miss()),
        });
        None
    }

    fn resource(&self, typer: &mut Typer) -> Option<Ty> {
        // `data.aws_ami.base` has three words, and `aws_vpc.main` two.
        let (kind, name_at) = match self.root {
            "data" | "ephemeral" => (format_smolstr!("{}.{}", self.root, self.word(0)?), 1),
            "resource" => (self.word(0)?.into(), 1),
            _ => (SmolStr::new(self.root), 0),
        };
        let Some(name) = self.word(name_at) else {
            return self.refuse(typer, &kind, format!("`{kind}` must be followed by a name"));
        };

        let address = format_smolstr!("{kind}.{name}");
        let Some(block) = typer.scope.module.resources.get(&address) else {
            return self.undeclared_resource(typer, &kind, name);
        };
        typer
            .scope
            .uses
            .borrow_mut()
            .add(&typer.owner, address.clone(), self.expr.span);

        let instance = match typer.scope.describe(block, &kind) {
            Some(of) if !of.schema.blocks.is_empty() => Ty::Body(Rc::new(Body {
                of,
                block: 0,
                path: SmolStr::default(),
            })),
            _ => Ty::Any,
        };
        self.instance(typer, &address, block, instance, &self.steps[name_at + 1..])
    }

    /// Checks that the reference has a key if and only if the resource has several instances, and goes on from there.
    fn instance(
        &self,
        typer: &mut Typer,
        address: &str,
        block: &Block,
        instance: Ty,
        steps: &[Step],
    ) -> Option<Ty> {
        let count = block.body.expr("count");
        let is_repeated = count.is_some() || block.body.expr("for_each").is_some();

        let message = match steps.first() {
            Some(Step::Attribute(name)) if count.is_some() => {
                format!(
                    "`{address}` has `count`, so it needs an index: `{address}[0].{name}`, or `[*]` for all"
                )
            }
            Some(Step::Attribute(name)) if is_repeated => {
                format!("`{address}` has `for_each`, so it needs a key: `{address}[KEY].{name}`")
            }
            Some(step @ Step::Index(_)) if !is_repeated && is_written_out(step) => {
                format!("`{address}` has no `count` or `for_each`, so it takes no index")
            }
            Some(step @ Step::Index(key)) if is_written_out(step) => {
                self.check_key(typer, address, block, key);
                return Some(follow_in_resource(typer, self.expr, instance, &steps[1..]));
            }
            Some(Step::Attribute(_)) => {
                return Some(follow_in_resource(typer, self.expr, instance, steps));
            }
            _ => return Some(follow(typer, self.expr, instances(block, instance), steps)),
        };
        typer.scope.report(index_fault(typer, self.expr, message));
        None
    }

    /// Where the instances are written out, the key must be one of theirs.
    fn check_key(&self, typer: &Typer, address: &str, block: &Block, key: &Expr) {
        let constant = |name: &str| typer.scope.constant(block.body.expr(name)?);
        let ExprKind::Literal(key) = &key.kind else {
            return;
        };
        let key = key.to_text().unwrap_or_default();

        let message = if let Some(count) = constant("count").and_then(|count| count.to_number()) {
            // A block that is switched off with `count = 0` is often read by others that are off too.
            let is_switched_off = count == 0.0 && typer.guard > Guard::None;
            if is_switched_off || key.parse::<f64>().is_ok_and(|index| index < count) {
                return;
            }
            format!("`{address}` has a `count` of {count}, so it has no instance [{key}]")
        } else if let Some(collection) =
            constant("for_each").filter(|value| value.is_wholly_known())
        {
            let items = collection.as_slice().unwrap_or_default();
            let in_set = items
                .binary_search_by(|item| item.order(&Value::from(key.clone())))
                .is_ok();
            if in_set || collection.get(&key).is_some() {
                return;
            }
            format!("the `for_each` of `{address}` has no key \"{key}\"")
        } else {
            return;
        };

        typer.fail(self.expr, index_fault(typer, self.expr, message));
    }

    fn undeclared_resource(&self, typer: &Typer, kind: &str, name: &str) -> Option<Ty> {
        let resources = &typer.scope.module.resources;
        let address = format!("{kind}.{name}");

        let other_mode = match address.strip_prefix("data.") {
            Some(managed) => managed.to_owned(),
            None => format!("data.{address}"),
        };
        if resources.get(&other_mode).is_some() {
            return self.report_undeclared(
                typer,
                &address,
                &format!("; did you mean `{other_mode}`?"),
                None,
            );
        }

        let mut namesakes = Vec::new();
        let mut of_kind = Vec::new();
        for (other, _) in resources
            .iter()
            .take_while(|_| typer.scope.spend_comparison())
        {
            match other.rsplit_once('.') {
                Some((other_kind, other_name)) if other_kind == kind => of_kind.push(other_name),
                Some((other_kind, other_name)) if other_name == name => namesakes.push(other_kind),
                _ => {}
            }
        }

        let by_name = typer.scope.guess(name, of_kind.iter().copied());
        let by_kind = typer
            .scope
            .guess(kind, namesakes)
            .filter(Guess::is_near_miss);
        let (meant, respelling) = match (by_name, by_kind, of_kind.as_slice()) {
            (Some(guess), ..) => (format!("{kind}.{}", guess.name), Some((name, guess))),
            (_, Some(guess), _) => (format!("{}.{name}", guess.name), Some((kind, guess))),
            (.., [only]) => (format!("{kind}.{only}"), None),
            _ if !of_kind.is_empty() || is_type_name(typer, kind) => {
                return self.report_undeclared(typer, &address, "", None);
            }
            _ => return self.unknown_root(typer),
        };
        self.report_undeclared(
            typer,
            &address,
            &format!("; did you mean `{meant}`?"),
            respelling,
        )
    }

    /// Such as `vars.name`, or text such as `s3cret.word`.
    fn unknown_root(&self, typer: &Typer) -> Option<Ty> {
        let bound = typer.bindings.iter().map(|(name, _)| name.as_str());
        let guess = typer.scope.guess(self.root, ROOTS.into_iter().chain(bound));
        match guess.filter(Guess::is_near_miss) {
            Some(guess) => {
                let hint = suggestion(Some(guess));
                self.report_undeclared(typer, self.root, &hint, Some((self.root, guess)))
            }
            None if is_whole(typer.scope.module) => {
                let names: Vec<_> = typer
                    .bindings
                    .iter()
                    .map(|(name, _)| name.as_str())
                    .collect();
                let message = match names.as_slice() {
                    [] => BARE_WORD.to_owned(),
                    _ => format!(
                        "a reference starts with a name that is not declared; did you mean {}?",
                        alternatives(&names)
                    ),
                };
                self.refuse(typer, "a bare word", message)
            }
            None => None,
        }
    }
}

/// Whether a word starts as the resource types of some provider do, so that it is safe to quote.
fn is_type_name(typer: &Typer, kind: &str) -> bool {
    let provider = provider_in(kind);
    let mut blocks = typer.scope.module.resources.iter();
    kind.contains('.')
        || built_in()
            .iter()
            .any(|schema| schema.header.provider == provider)
        || blocks.any(|(_, block)| provider_in(block.label(0)) == provider)
}

/// What a reference to a whole block gives: one instance, a list of them, or a map.
fn instances(block: &Block, instance: Ty) -> Ty {
    if block.body.attribute("count").is_some() {
        Ty::list(instance)
    } else if block.body.attribute("for_each").is_some() {
        Ty::map(instance)
    } else {
        instance
    }
}
