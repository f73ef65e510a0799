//! Resolves the names that functions use, and keeps track of which are used.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_syntax::node::Node;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::calls::{Call, Form, literal};
use crate::cycles::Dependency;
use crate::dialect::has_placeholder;
use crate::fault::{Fault, listed, quoted};
use crate::faults::Faults;
use crate::names::{Names, PSEUDO_PARAMETERS, Section, is_searchable};
use crate::{sam, unknown};

/// Where a name is used.
#[derive(Clone, Copy, Default)]
pub(crate) struct Site {
    /// The position of the resource that must wait for what is named here.
    pub dependent: Option<usize>,
    /// A condition decides whether it is evaluated.
    pub is_conditional: bool,
    /// It is in `Conditions` or `Rules`, which are evaluated before any resource exists.
    pub is_early: bool,
}

impl Site {
    pub const EARLY: Self = Self {
        dependent: None,
        is_conditional: false,
        is_early: true,
    };
}

/// The names that a template uses.
#[derive(Default)]
pub(crate) struct Uses {
    pub parameters: FxHashSet<usize>,
    pub conditions: FxHashSet<usize>,
    pub mappings: FxHashSet<usize>,
    /// The name of some mapping is computed.
    pub any_mapping: bool,
    /// Part of the template cannot be seen, and may use anything.
    pub anything: bool,
    pub dependencies: Vec<Dependency>,
}

pub(crate) struct Resolver<'a> {
    pub names: &'a Names<'a>,
    /// The variables of the loops around the present node.
    pub variables: Vec<SmolStr>,
    pub uses: Uses,
}

impl<'a> Resolver<'a> {
    pub fn new(names: &'a Names<'a>) -> Self {
        Self {
            names,
            variables: Vec::new(),
            uses: Uses::default(),
        }
    }

    /// The target of a `Ref`, or a `${Name}`.
    pub fn value(&mut self, name: &str, range: &Range<usize>, site: Site, faults: &mut Faults) {
        let names = self.names;
        if let Some(position) = names.parameters.position(name) {
            self.uses.parameters.insert(position);
            return;
        }
        if PSEUDO_PARAMETERS.contains(&name)
            || self.is_computed(name)
            || self.variables.iter().any(|other| other == name)
        {
            return;
        }

        if site.is_early && names.resources.position(name).is_some() {
            let message = format!(
                "{} is a resource, and a condition can only use parameters",
                quoted(name)
            );
            faults.add(Fault::new(rules::REFERENCE, range.clone(), name, message).on(name));
            return;
        }
        if self.has_resource(name, range, site) || names.parameters.may_have(name) {
            return;
        }

        let message = format!("no parameter or resource is called {}", quoted(name));
        let fault = Fault::new(rules::REFERENCE, range.clone(), name, message).on(name);
        let owner = name.split_once('.').map(|(owner, _)| owner);
        let pseudo = format!("AWS::{name}");
        let fault = if owner.is_some_and(|owner| names.resources.get(owner).is_some()) {
            fault.advising("an attribute takes `Fn::GetAtt`")
        } else if PSEUDO_PARAMETERS.contains(&pseudo.as_str()) {
            fault.advising(format!("did you mean `{pseudo}`?"))
        } else {
            let known = names.parameters.keys().chain(names.resources.keys());
            fault
                .of_absent_declaration()
                .suggesting(faults.guess(name, known.chain(PSEUDO_PARAMETERS)))
        };
        faults.add(fault);
    }

    /// A `${…}` of `Fn::Sub` that its own map does not define.
    pub fn variable(&mut self, name: &str, range: &Range<usize>, site: Site, faults: &mut Faults) {
        if let Some((resource, attribute)) = name.split_once('.')
            && (self.names.resources.may_have(resource) || sam::may_generate(resource, self.names))
        {
            self.attribute(resource, attribute, range, site, faults);
            return;
        }
        if name.starts_with("Rain::") {
            return;
        }

        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
        if !is_name && !name.starts_with("AWS:") && !self.is_declared(name) {
            let message = format!("`Fn::Sub` has no variable {}", quoted(name));
            let fault = Fault::new(rules::REFERENCE, range.clone(), name, message).on(name);
            faults.add(fault.advising("write `${!…}` to keep the braces as text"));
        } else if let Some((resource, attribute)) = name.split_once('.') {
            self.attribute(resource, attribute, range, site, faults);
        } else if self.names.form_of(name) == Some(Form::List) {
            self.value(name, range, site, faults);
            let message = format!(
                "{} is a list, and `Fn::Sub` takes single values",
                quoted(name)
            );
            let fault = Fault::new(rules::VALUE_TYPE, range.clone(), name, message).on(name);
            faults.add(fault.advising("use `Fn::Join`"));
        } else {
            self.value(name, range, site, faults);
        }
    }

    pub fn attribute(
        &mut self,
        resource: &str,
        attribute: &str,
        range: &Range<usize>,
        site: Site,
        faults: &mut Faults,
    ) {
        if !self.resource(resource, range, site, faults) || self.is_computed(attribute) {
            return;
        }
        let Some(schema) = self.names.schema_of(resource) else {
            return;
        };
        let is_custom = schema.name == "AWS::CloudFormation::CustomResource";
        if is_custom
            || schema.attribute(attribute).is_some()
            || sam::names_a_part(&schema.name, attribute)
        {
            return;
        }

        let fault = unknown::attribute(&schema, attribute, range, faults);
        faults.add(
            fault
                .about(&format!("{resource}.{attribute}"))
                .after(resource),
        );
    }

    /// The target of `DependsOn` or `Fn::GetAtt`. Gives whether it may exist.
    pub fn resource(
        &mut self,
        name: &str,
        range: &Range<usize>,
        site: Site,
        faults: &mut Faults,
    ) -> bool {
        if self.is_computed(name) || self.has_resource(name, range, site) {
            return true;
        }

        let message = format!("no resource is called {}", quoted(name));
        let fault = Fault::new(rules::REFERENCE, range.clone(), name, message).on(name);
        let fault = match self.names.parameters.position(name) {
            Some(position) => {
                self.uses.parameters.insert(position);
                fault.advising("it is a parameter, which only `Ref` takes")
            }
            None => fault
                .of_absent_declaration()
                .suggesting(faults.guess(name, self.names.resources.keys())),
        };
        faults.add(fault);
        false
    }

    pub fn condition(&mut self, node: &Node, faults: &mut Faults) {
        let conditions = &self.names.conditions;
        match literal(node) {
            Some(name) if let Some(position) = conditions.position(name) => {
                self.uses.conditions.insert(position);
            }
            Some(name) if !self.is_computed(name) => {
                if conditions.may_have(name) {
                    return;
                }
                let mut fault = undeclared("condition", name, node, conditions, faults);
                if self.names.parameters.get(name).is_some() {
                    fault = fault
                        .without_correction_if(true)
                        .advising("it is a parameter, so compare it under `Conditions`");
                }
                faults.add(fault);
            }
            _ => self.uses.anything = true,
        }
    }

    /// The map and keys of a `Fn::FindInMap`.
    pub fn mapping(&mut self, call: &Call, site: Site, faults: &mut Faults) {
        let [map, first, second, default @ ..] = call.argument.items() else {
            return;
        };
        let mappings = &self.names.mappings;
        let Some(name) = literal(map).filter(|name| !self.is_computed(name)) else {
            self.uses.any_mapping = true;
            return;
        };
        let Some(position) = mappings.position(name) else {
            if !mappings.may_have(name) {
                let fault = undeclared("mapping", name, map, mappings, faults);
                faults.add(fault);
            }
            return;
        };
        self.uses.mappings.insert(position);

        let table = &mappings.members[position].entry.value;
        if !default.is_empty() || !is_searchable(table) {
            return;
        }
        // Where the first key is computed, the second must be in some row.
        let rows: Vec<&Node> = match literal(first) {
            Some(key) if let Some(row) = table.get(key) => vec![row],
            Some(_) => return self.missing_key(name, first, &[table], site, faults),
            None => table.entries().iter().map(|row| &row.value).collect(),
        };
        if let Some(key) = literal(second)
            && !rows
                .iter()
                .any(|row| !is_searchable(row) || row.get(key).is_some())
        {
            self.missing_key(name, second, &rows, site, faults);
        }
    }

    fn missing_key(
        &mut self,
        mapping: &str,
        node: &Node,
        maps: &[&Node],
        site: Site,
        faults: &mut Faults,
    ) {
        let key = node.as_str().unwrap_or_default();
        let Some(first) = maps.first() else {
            return;
        };
        if self.is_computed(key) {
            return;
        }

        let known: Vec<_> = first
            .entries()
            .iter()
            .map(|entry| entry.key.as_str())
            .collect();
        let message = format!(
            "the mapping {} has no key {} there",
            quoted(mapping),
            quoted(key)
        );
        let fault = Fault::new(
            rules::REFERENCE,
            node.written(),
            &format!("{mapping}.{key}"),
            message,
        )
        .on(key)
        .advising(format!("it has {}", listed(&known)))
        .suggesting(faults.guess(key, known))
        .doubted_if(
            site.is_conditional,
            "a condition may keep it from being looked up",
        );
        faults.add(fault);
    }

    /// Whether there may be such a resource. If there is, the resource at `site` depends on it.
    fn has_resource(&mut self, name: &str, range: &Range<usize>, site: Site) -> bool {
        let resources = &self.names.resources;
        let Some(to) = resources.position(name) else {
            return resources.may_have(name) || sam::may_generate(name, self.names);
        };

        if let Some(from) = site.dependent {
            self.uses.dependencies.push(Dependency {
                from,
                to,
                range: range.clone(),
                is_conditional: site.is_conditional,
            });
        }
        true
    }

    fn is_declared(&self, name: &str) -> bool {
        self.names.parameters.may_have(name)
            || self.names.resources.may_have(name)
            || self.variables.iter().any(|other| other == name)
    }

    /// Whether something fills in part of the name, which can then be any.
    fn is_computed(&mut self, name: &str) -> bool {
        let is_computed = has_placeholder(name) || self.names.template.has_hole_in(name);
        self.uses.anything |= is_computed;
        is_computed
    }
}

fn undeclared(
    what: &str,
    name: &str,
    node: &Node,
    section: &Section,
    faults: &mut Faults,
) -> Fault {
    let message = format!("no {what} is called {}", quoted(name));
    Fault::new(rules::REFERENCE, node.written(), name, message)
        .on(name)
        .of_absent_declaration()
        .suggesting(faults.guess(name, section.keys()))
}
