//! Finds the parts of a check that go through `resources()` and are the same for every resource.
//!
//! They are worked out once for a configuration. Otherwise the time would grow with the square of its size.

use hardpan_iac::hcl::{Attribute, Expr, ExprKind};
use smol_str::{SmolStr, format_smolstr};

/// Functions whose result depends on their arguments and the configuration, and never on `self`.
const IMPERSONAL: [&str; 17] = [
    "all",
    "any",
    "concat",
    "default",
    "each",
    "flatten",
    "has",
    "has_all",
    "has_any",
    "is_known",
    "kind",
    "length",
    "linked",
    "matches",
    "one_of",
    "present",
    "resources",
];

#[derive(Default)]
pub(crate) struct Hoister {
    /// Named values that come before the check's locals, each of which may use those before it.
    pub shared: Vec<Attribute>,
}

impl Hoister {
    /// Takes over the locals that are the same for every resource, and gives back the others.
    pub fn locals(&mut self, locals: Vec<Attribute>) -> Vec<Attribute> {
        let mut own = Vec::new();
        for mut local in locals {
            let is_repeat = own.iter().chain(&self.shared).any(|other: &Attribute| other.name == local.name);
            let mut hidden: Vec<_> = own.iter().map(|other| other.name.clone()).collect();
            if !is_repeat && self.is_shared(&local.value, &hidden, &mut Vec::new()) {
                self.shared.push(local);
            } else {
                self.hoist(&mut local.value, &mut hidden);
                own.push(local);
            }
        }
        own
    }

    /// Puts a name in place of each shared part. `hidden` are the names that differ between resources.
    pub fn hoist(&mut self, expr: &mut Expr, hidden: &mut Vec<SmolStr>) {
        if self.is_costly(expr) && self.is_shared(expr, hidden, &mut Vec::new()) {
            let (name, span) = (format_smolstr!("#{}", self.shared.len()), expr.span);
            let value = std::mem::replace(expr, Expr { kind: ExprKind::Reference(name.clone(), Vec::new()), span });
            return self.shared.push(Attribute { name, value, span });
        }
        let outer = hidden.len();
        match &expr.kind {
            // They must see their arguments fail.
            ExprKind::Call { name, .. } if name == "try" || name == "can" => return,
            ExprKind::For(each) => hidden.extend(each.key_name.iter().chain([&each.value_name]).cloned()),
            _ => {}
        }
        expr.children_mut().into_iter().for_each(|child| self.hoist(child, hidden));
        hidden.truncate(outer);
    }

    fn is_costly(&self, expr: &Expr) -> bool {
        let is_source = |expr: &Expr| match &expr.kind {
            ExprKind::Call { name, .. } => name == "resources",
            ExprKind::Reference(name, _) => self.defines(name),
            _ => false,
        };
        let mut found = false;
        expr.visit(&mut |inner| found |= is_source(inner));
        found && !is_source(expr)
    }

    /// `bound` are the names that a `for` inside the part gives.
    fn is_shared(&self, expr: &Expr, hidden: &[SmolStr], bound: &mut Vec<SmolStr>) -> bool {
        let outer = bound.len();
        let is_itself = match &expr.kind {
            ExprKind::Reference(name, _) => bound.contains(name) || !hidden.contains(name) && self.defines(name),
            ExprKind::Call { name, .. } => IMPERSONAL.contains(&name.as_str()),
            ExprKind::For(each) => {
                let is_shared = self.is_shared(&each.collection, hidden, bound);
                bound.extend(each.key_name.iter().chain([&each.value_name]).cloned());
                is_shared
            }
            _ => true,
        };
        let is_shared = is_itself && expr.children().into_iter().all(|child| self.is_shared(child, hidden, bound));
        bound.truncate(outer);
        is_shared
    }

    fn defines(&self, name: &str) -> bool {
        self.shared.iter().any(|shared| shared.name == name)
    }
}
