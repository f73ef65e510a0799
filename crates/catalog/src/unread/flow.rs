//! Where the written parts of a call's arguments go in a module's wiring.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ptr;

use hardpan_syntax::hcl::{Expr, ExprKind};

use crate::interface::{Interface, Node, Repeat};
use crate::wire::{Check, Gathering, Path, Root, Roots, Selection, Source, Step, Switch, Wire};

/// A value that a wire may have, as far as it is made of what the call writes.
#[derive(Clone)]
enum Held<'a> {
    Written(&'a Expr),
    /// A collection that the module builds.
    Elements(Vec<Held<'a>>),
}

/// What the module does with each written value, by its address.
#[derive(Default)]
pub struct Flow<'a> {
    arguments: BTreeMap<&'a str, &'a Expr>,
    /// The elements of the enclosing loops, by depth.
    items: HashMap<usize, Vec<Held<'a>>>,
    /// The inputs of which the enclosing switches test the very part that is computed with.
    explained: Vec<&'a str>,

    taken: HashMap<*const Expr, BTreeSet<&'a str>>,
    /// Objects that the module goes through, or looks into by a key that is not constant.
    maps: HashSet<*const Expr>,
    escaped: HashSet<*const Expr>,
    /// The names of attributes and blocks whose wiring is lost, and which may come from fields of the same names.
    unrecorded: HashSet<&'a str>,
}

impl<'a> Flow<'a> {
    pub fn through(interface: &'a Interface, arguments: BTreeMap<&'a str, &'a Expr>) -> Self {
        let mut flow = Self {
            arguments,
            ..Self::default()
        };
        for object in &interface.objects {
            flow.node(object, 0);
        }
        for output in &interface.outputs {
            flow.hand_on(&output.wire);
        }
        flow
    }

    /// Whether something gets the value whole.
    pub fn escapes(&self, value: &Expr) -> bool {
        self.escaped.contains(&ptr::from_ref(value))
    }

    /// The fields that the module takes from an object, if it treats that only as a record.
    pub fn fields_taken(&self, object: &Expr) -> Option<&BTreeSet<&'a str>> {
        let address = ptr::from_ref(object);
        if self.maps.contains(&address) {
            return None;
        }
        self.taken.get(&address)
    }

    pub fn may_hide(&self, field: &str) -> bool {
        self.unrecorded.contains(field)
    }

    /// `depth` is that of the loop around the node.
    fn node(&mut self, node: &'a Node, mut depth: usize) {
        if let Some(wire) = node.repeat.wire() {
            let collection = self.wire(wire);
            if let Repeat::Each(_) = node.repeat {
                depth += 1;
                let elements = self.elements(collection);
                self.items.insert(depth, elements);
            }
            self.note_if_lost(node.kind(), wire);
        }

        for attribute in &node.attributes {
            self.hand_on(&attribute.wire);
            self.note_if_lost(&attribute.name, &attribute.wire);
        }
        for block in &node.blocks {
            self.node(block, depth);
        }
    }

    fn note_if_lost(&mut self, name: &'a str, wire: &Wire) {
        if wire.is_unknown() {
            self.unrecorded.insert(name);
        }
    }

    fn hand_on(&mut self, wire: &'a Wire) {
        let values = self.wire(wire);
        self.escape(values);
    }

    fn escape(&mut self, values: Vec<Held<'a>>) {
        for value in values {
            match value {
                Held::Written(expr) => {
                    self.escaped.insert(expr);
                }
                Held::Elements(elements) => self.escape(elements),
            }
        }
    }

    fn wire(&mut self, wire: &'a Wire) -> Vec<Held<'a>> {
        let mut values = Vec::new();
        for case in wire.cases() {
            let outer = self.explained.len();
            self.switch(&case.switch);
            let tested = self.explain(&case.switch);
            if matches!(case.source, Source::Unknown(_)) {
                self.escape(tested);
            }
            values.extend(self.source(&case.source));
            self.explained.truncate(outer);
        }
        values
    }

    /// Wiring names only the input that a computed value comes from. Where a switch first tests that a field is given,
    /// or that the input is text, it is that which is computed with. Gives those fields.
    fn explain(&mut self, switch: &'a Switch) -> Vec<Held<'a>> {
        match switch {
            Switch::All(operands) => operands.iter().flat_map(|one| self.explain(one)).collect(),
            Switch::Check(check @ (Check::Given | Check::Scalar), sources)
                if let [Source::Path(path)] = &sources[..] =>
            {
                let is_field = *check == Check::Given && !path.steps.is_empty();
                if let Root::Input(name) = &path.root
                    && (is_field || *check == Check::Scalar)
                {
                    self.explained.push(name);
                }
                if is_field {
                    self.path(path)
                } else {
                    Vec::new()
                }
            }
            _ => Vec::new(),
        }
    }

    fn switch(&mut self, switch: &'a Switch) {
        match switch {
            Switch::All(operands) | Switch::Any(operands) => {
                let outer = self.explained.len();
                self.explain(switch);
                for operand in operands {
                    self.switch(operand);
                }
                self.explained.truncate(outer);
            }
            Switch::Not(inner) => self.switch(inner),
            Switch::Check(_, sources) => {
                for source in sources {
                    self.source(source);
                }
            }
            Switch::Unknown(roots) => self.compute_with(roots),
        }
    }

    fn compute_with(&mut self, roots: &Roots) {
        for root in roots {
            if let Root::Input(name) = root
                && !self.explained.contains(&name.as_str())
            {
                self.escape(self.start_of(root));
            }
        }
    }

    fn source(&mut self, source: &'a Source) -> Vec<Held<'a>> {
        match source {
            Source::Path(path) => return self.path(path),
            Source::Gathered(gathering, wires) => return self.gathered(*gathering, wires),
            Source::Selection(selection) => return self.selection(selection),
            Source::Count(collection) => {
                self.source(collection);
            }
            Source::Record(fields) => {
                for field in fields {
                    self.hand_on(&field.wire);
                }
            }
            Source::Unknown(roots) => self.compute_with(roots),
            Source::Constant(_) | Source::Missing => {}
        }
        Vec::new()
    }

    fn gathered(&mut self, gathering: Gathering, wires: &'a [Wire]) -> Vec<Held<'a>> {
        let values: Vec<_> = wires.iter().flat_map(|wire| self.wire(wire)).collect();
        match gathering {
            Gathering::List => vec![Held::Elements(values)],
            Gathering::Flattened => vec![Held::Elements(flattened(values))],
            Gathering::Joined | Gathering::Merged | Gathering::Set | Gathering::WithoutRepeats => {
                values
            }
            _ => {
                self.escape(values);
                Vec::new()
            }
        }
    }

    fn selection(&mut self, selection: &'a Selection) -> Vec<Held<'a>> {
        let collection = self.source(&selection.collection);
        let elements = self.elements(collection);

        // One that comes from a local counts its depth from 1, whatever loops it is used in.
        let outer = self.items.insert(selection.depth, elements.clone());
        self.switch(&selection.condition);
        if let Some(key) = &selection.key {
            self.source(key);
        }
        self.items
            .insert(selection.depth, outer.unwrap_or_default());
        vec![Held::Elements(elements)]
    }

    fn start_of(&self, root: &Root) -> Vec<Held<'a>> {
        match root {
            Root::Input(name) if let Some(value) = self.arguments.get(name.as_str()) => held(value),
            Root::Item(depth) => self.items.get(depth).cloned().unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    fn path(&mut self, path: &'a Path) -> Vec<Held<'a>> {
        let mut values = self.start_of(&path.root);
        for step in &path.steps {
            match step {
                Step::Key(_) if let Some(name) = step.as_name() => {
                    values = self.field(values, name)
                }
                Step::Key(key) => {
                    self.source(key);
                    values = self.elements(values);
                }
                Step::Splat(names) => {
                    values = flattened(values);
                    for name in names {
                        values = self.field(values, name);
                    }
                    values = vec![Held::Elements(values)];
                }
            }
        }
        values
    }

    fn field(&mut self, values: Vec<Held<'a>>, name: &'a str) -> Vec<Held<'a>> {
        let mut found = Vec::new();
        for value in values {
            let Held::Written(object) = value else {
                continue;
            };
            let ExprKind::Object(entries) = &object.kind else {
                continue;
            };
            self.taken.entry(object).or_default().insert(name);
            if let Some((_, item)) = entries.iter().find(|(key, _)| key.as_str() == Some(name)) {
                found.extend(held(item));
            }
        }
        found
    }

    fn elements(&mut self, collections: Vec<Held<'a>>) -> Vec<Held<'a>> {
        let mut elements = Vec::new();
        for collection in collections {
            match collection {
                Held::Elements(inner) => elements.extend(inner),
                Held::Written(expr) => match &expr.kind {
                    ExprKind::Tuple(items) => elements.extend(items.iter().flat_map(held)),
                    ExprKind::Object(entries) => {
                        self.maps.insert(expr);
                        elements.extend(entries.iter().flat_map(|(_, item)| held(item)));
                    }
                    _ => {}
                },
            }
        }
        elements
    }
}

/// The expressions that a value is made of, or may be: the sides of a conditional, and what is merged or joined.
pub fn forms_of(value: &Expr) -> Vec<&Expr> {
    match &value.kind {
        ExprKind::Conditional(parts) => parts[1..].iter().flat_map(forms_of).collect(),
        ExprKind::Call {
            name,
            args,
            expand_last: false,
        } if name == "merge" || name == "concat" => args.iter().flat_map(forms_of).collect(),
        _ => vec![value],
    }
}

fn held(value: &Expr) -> Vec<Held<'_>> {
    forms_of(value).into_iter().map(Held::Written).collect()
}

fn flattened(values: Vec<Held<'_>>) -> Vec<Held<'_>> {
    let mut leaves = Vec::new();
    for value in values {
        match value {
            Held::Elements(inner) => leaves.extend(flattened(inner)),
            Held::Written(expr) if let ExprKind::Tuple(items) = &expr.kind => {
                leaves.extend(flattened(items.iter().flat_map(held).collect()));
            }
            Held::Written(_) => leaves.push(value),
        }
    }
    leaves
}
