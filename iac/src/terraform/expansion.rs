//! `count` and `for_each`, for resources and module calls alike.

use smol_str::{SmolStr, format_smolstr};

use super::scope::Frame;
use crate::eval::{Elements, Evaluator, elements};
use crate::hcl::{Block, Expr};
use crate::{Origin, Shape, Value};

/// One instance's key, and the `count` or `each` that its body sees.
#[derive(Clone, Default)]
pub(super) struct Each {
    /// `[0]`, `["x"]` or nothing.
    pub suffix: SmolStr,
    key: SmolStr,
    binding: Option<(&'static str, Value)>,
}

impl Each {
    pub fn bind(&self, evaluator: &mut Evaluator) {
        if let Some((name, value)) = &self.binding {
            evaluator.bind(*name, value.clone());
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Repetition {
    #[default]
    Single,
    Count,
    ForEach,
}

#[derive(Default)]
pub(super) struct Expansion {
    pub repetition: Repetition,
    pub instances: Vec<Each>,
    /// Whether an unknown decides that the instances exist.
    pub uncertain: bool,
    /// Whether one instance stands for any number of them.
    assumed: bool,
}

/// A resource's instances.
pub(super) struct Expanded {
    pub expansion: Expansion,
    pub attributes: Vec<Value>,
    /// What a reference to the resource gives.
    pub value: Value,
}

impl Expansion {
    /// The instances' values, gathered as a reference sees them.
    pub fn gather(&self, values: impl IntoIterator<Item = Value>) -> Value {
        let gathered = match self.repetition {
            Repetition::Single => return values.into_iter().next().unwrap_or_default(),
            Repetition::Count => Value::list(values),
            Repetition::ForEach => Value::object(self.instances.iter().map(|each| each.key.clone()).zip(values)),
        };
        gathered.with_origin(Origin { assumed: self.assumed, ..Origin::default() })
    }
}

/// Of the collections that an unknown condition chooses between, the fullest: it is the one worth checking.
pub(super) fn fullest(collection: &Value) -> Value {
    let Some(Shape::Either(options)) = collection.as_unknown().map(|unknown| &unknown.shape) else {
        return collection.clone();
    };
    let size = |option: &Value| (option.presence() != Some(false), option.weight());
    options.iter().map(fullest).max_by_key(size).map(|option| collection.hand_down(&option)).unwrap_or_default()
}

impl Frame<'_> {
    pub fn expand(&self, block: &Block) -> Expansion {
        let enabled = block.body.blocks_of("lifecycle").find_map(|lifecycle| lifecycle.body.expr("enabled"));
        match (block.body.expr("count"), block.body.expr("for_each")) {
            (Some(count), _) => self.counted(count),
            (_, Some(for_each)) => self.keyed(for_each),
            _ => {
                let enabled = enabled.map_or(Some(true), |enabled| self.value_of(enabled).to_bool());
                let exists = enabled != Some(false) && self.graph.admit(1, block.span.start);
                let instances = exists.then(Each::default).into_iter().collect();
                Expansion { instances, uncertain: enabled.is_none(), ..Expansion::default() }
            }
        }
    }

    fn counted(&self, count: &Expr) -> Expansion {
        let known = self.value_of(count).to_number();
        let number = known.map_or(1, |number| number as usize);
        let number = if self.graph.admit(number, count.span.start) { number } else { 0 };
        let each = |index: usize| Each {
            suffix: format_smolstr!("[{index}]"),
            key: SmolStr::default(),
            binding: Some(("count", Value::object([("index", index.into())]))),
        };
        let (instances, assumed) = ((0..number).map(each).collect(), known.is_none());
        Expansion { repetition: Repetition::Count, instances, uncertain: assumed, assumed }
    }

    fn keyed(&self, for_each: &Expr) -> Expansion {
        let written = self.value_of(for_each);
        let mut collection = fullest(&written);
        if collection.as_slice().is_some_and(|items| items.iter().all(|item| item.as_object().is_none())) {
            collection = Value::set(collection.items());
        }
        // What Terraform would refuse is checked once, like what is unknown.
        let found = elements(&collection).or_else(|error| elements(&error.into_unknown()));
        let (mut pairs, assumed) = match found {
            Ok(Elements::Known(pairs)) => (pairs, false),
            Ok(Elements::Assumed(key, value)) => (vec![(key, value)], true),
            Err(_) => (Vec::new(), false),
        };
        if !self.graph.admit(pairs.len(), for_each.span.start) {
            pairs.clear();
        }
        let assumed = assumed || matches!(pairs.as_slice(), [(key, _)] if key.is_unknown());
        let each = |(at, (key, value)): (usize, (Value, Value))| {
            let (name, suffix) = match key.to_text() {
                Some(name) if !key.origin.sensitive => {
                    let quoted = serde_json::Value::from(name.as_str()).to_string();
                    (name, format_smolstr!("[{}]", quoted.replace("${", "$${").replace("%{", "%%{")))
                }
                _ if assumed => ("*".into(), "[*]".into()),
                name => (name.unwrap_or_else(|| format_smolstr!("*{at}")), format_smolstr!("[*{at}]")),
            };
            Each { suffix, key: name, binding: Some(("each", Value::object([("key", key), ("value", value)]))) }
        };
        let instances = pairs.into_iter().enumerate().map(each).collect();
        Expansion { repetition: Repetition::ForEach, instances, uncertain: assumed || written.is_unknown(), assumed }
    }
}
