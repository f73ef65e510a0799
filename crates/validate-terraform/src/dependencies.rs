//! Which of a module's declarations use which: the cycles among them, and those that nothing uses.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use hardpan_model::invalid::rules;
use hardpan_readers::terraform::is_json;
use hardpan_syntax::Span;
use hardpan_syntax::hcl::{Body, Expr, ExprKind, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use crate::module_tree::is_whole;
use crate::notes::Owner;
use crate::scope::Scope;

/// A cycle's message names this many of its members.
const MAX_NAMED: usize = 6;

/// The references that have been met in a module.
#[derive(Default)]
pub struct Uses {
    used: FxHashSet<SmolStr>,
    /// By the address of a resource or a local value, the others that it needs.
    needs: FxHashMap<SmolStr, Vec<Need>>,
    /// Set while the references that are met may name their own block.
    pub allows_self: bool,
}

struct Need {
    address: SmolStr,
    span: Span,
}

impl Uses {
    pub fn add(&mut self, user: &Owner, address: SmolStr, span: Span) {
        // A variable's validation refers to the variable, which is no use of it.
        if user.address == address && (self.allows_self || user.kind == "variable") {
            return;
        }
        if !address.starts_with("var.") {
            let need = Need {
                address: address.clone(),
                span,
            };
            self.needs
                .entry(user.address.clone())
                .or_default()
                .push(need);
        }
        self.used.insert(address);
    }

    /// Counts the references of an expression that is not checked as uses.
    pub fn add_all_in(&mut self, expr: &Expr) {
        expr.visit(&mut |part| {
            let ExprKind::Reference(root, steps) = &part.kind else {
                return;
            };
            let mut address = root.clone();
            for word in steps.iter().map_while(Step::as_key).take(2) {
                address = format_smolstr!("{address}.{word}");
                self.used.insert(address.clone());
            }
        });
    }

    pub fn add_all_in_body(&mut self, body: &Body) {
        for argument in &body.attributes {
            self.add_all_in(&argument.value);
        }
        for block in &body.blocks {
            self.add_all_in_body(&block.body);
        }
    }
}

/// Call it once all of the module's expressions have been checked.
pub fn check(scope: &Scope) {
    let module = scope.module;
    let uses = scope.uses.take();

    let locals = module
        .locals
        .iter()
        .map(|(_, local)| Owner::of_local(local));
    let resources = module.resources.iter().map(|(_, block)| Owner::of(block));
    let owners: Vec<Owner> = locals.chain(resources).collect();
    check_cycles(scope, &uses, &owners);

    // Not every reference is seen in JSON, and a folder of declarations alone is there to be linked into others.
    let has_users = module.makes_something() || module.outputs.iter().len() > 0;
    if !is_whole(module) || !has_users || module.files.iter().any(|file| is_json(&file.path)) {
        return;
    }
    let variables = module
        .variables
        .iter()
        .map(|(_, variable)| Owner::of(&variable.block));
    let own_files = LazyCell::new(|| own_files(scope));
    for owner in variables.chain(owners) {
        let needs_a_user =
            matches!(owner.kind.as_str(), "variable" | "local") || owner.kind.starts_with("data.");
        if needs_a_user
            && !uses.used.contains(&owner.address)
            && own_files.iter().any(|file| file.contains(owner.span.start))
        {
            let message = format!("nothing uses `{}`", owner.address);
            scope.report(owner.invalid(rules::UNUSED, owner.span, &owner.address, message));
        }
    }
}

/// The files that are this module's alone. One that is linked or generated into many declares what any of them needs.
fn own_files(scope: &Scope) -> Vec<Span> {
    let tree = scope.loader.tree;
    let mut by_folder: BTreeMap<PathBuf, Vec<Span>> = BTreeMap::new();
    for file in &scope.module.files {
        let mut folder = tree
            .real_path(&file.path)
            .unwrap_or_else(|| file.path.clone());
        folder.pop();
        by_folder.entry(folder).or_default().push(file.span());
    }

    // A wrapper runs a module in a folder that is not its own. Its own is then the one that has most of its files.
    let own = tree
        .real_path(&scope.module.dir)
        .and_then(|folder| by_folder.remove(&folder));
    own.or_else(|| by_folder.into_values().max_by_key(Vec::len))
        .unwrap_or_default()
}

/// Searches depth first with a list for a stack, since a chain can be as long as the module.
fn check_cycles(scope: &Scope, uses: &Uses, owners: &[Owner]) {
    let by_address: FxHashMap<&str, &Owner> = owners
        .iter()
        .map(|owner| (owner.address.as_str(), owner))
        .collect();

    // Where a name is declared twice, it is not known which of the two a reference means.
    if by_address.len() < owners.len() {
        return;
    }

    let needs_of = |address: &str| {
        uses.needs
            .get(address)
            .map_or(&[][..], Vec::as_slice)
            .iter()
    };
    let mut entered = FxHashSet::default();
    for start in owners {
        if !entered.insert(start.address.as_str()) {
            continue;
        }
        let mut path = vec![(start.address.as_str(), needs_of(&start.address))];
        let mut depths = FxHashMap::from_iter([(start.address.as_str(), 0)]);
        let mut has_cycle = false;

        while let Some((address, needs)) = path.last_mut() {
            let address = *address;
            let Some(need) = needs.next() else {
                depths.remove(address);
                path.pop();
                continue;
            };

            if let Some(&depth) = depths.get(need.address.as_str()) {
                // One knot has many cycles, and the first tells of it.
                if !std::mem::replace(&mut has_cycle, true) {
                    let members: Vec<_> = path[depth..].iter().map(|(member, _)| *member).collect();
                    report_cycle(scope, by_address[address], need, &members);
                }
            } else if entered.insert(&need.address) {
                depths.insert(&need.address, path.len());
                path.push((&need.address, needs_of(&need.address)));
            }
        }
    }
}

fn report_cycle(scope: &Scope, last: &Owner, closing: &Need, members: &[&str]) {
    let message = match members {
        [only] => format!("`{only}` refers to itself"),
        _ => {
            let named = members[..members.len().min(MAX_NAMED)].join("` needs `");
            let gap = if members.len() > MAX_NAMED {
                " … "
            } else {
                ", which "
            };
            format!("`{named}`{gap}needs `{}`", closing.address)
        }
    };
    scope.report(last.invalid(rules::CYCLE, closing.span, &closing.address, message));
}
