//! Which resource names which. Each index is built when first asked for, so the time stays linear.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use hardpan_iac::{Configuration, Data, Language, Resource, Shape, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use crate::functions::each;

/// Attributes that other resources name a Terraform resource by.
const NAMING: [&str; 12] = [
    "id",
    "arn",
    "name",
    "bucket",
    "identifier",
    "cluster_identifier",
    "cluster_id",
    "replication_group_id",
    "function_name",
    "domain_name",
    "stage_name",
    "family",
];

/// One way in which a value can name a resource.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Owner(SmolStr),
    Text(SmolStr),
    Unknown(u64),
}

#[derive(Default)]
struct Index {
    by_key: FxHashMap<Key, Vec<usize>>,
    /// By module instance, a link that was computed in a way that hides what it names.
    unclear: FxHashMap<Option<SmolStr>, Value>,
}

pub struct Links<'a> {
    pub configuration: &'a Configuration,
    by_kind: FxHashMap<&'a str, Vec<usize>>,
    by_owner: FxHashMap<&'a str, usize>,
    /// By type and path; the empty path indexes the resources' own names.
    indexes: RwLock<FxHashMap<(SmolStr, SmolStr), Arc<OnceLock<Index>>>>,
    lists: RwLock<FxHashMap<SmolStr, Value>>,
    referenced: OnceLock<FxHashSet<Key>>,
}

impl<'a> Links<'a> {
    pub fn new(configuration: &'a Configuration) -> Self {
        let (mut by_kind, mut by_owner) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        for (at, resource) in configuration.resources.iter().enumerate() {
            by_kind.entry(resource.kind.as_str()).or_default().push(at);
            by_owner.extend(owner(&resource.attributes).map(|owner| (owner.as_str(), at)));
        }
        let (indexes, lists) = Default::default();
        Self { configuration, by_kind, by_owner, indexes, lists, referenced: OnceLock::new() }
    }

    /// The resource whose attributes these are.
    pub fn resource_of(&self, attributes: &Value) -> Option<&'a Resource> {
        self.by_owner.get(owner(attributes)?.as_str()).map(|&at| &self.configuration.resources[at])
    }

    /// The attributes of every resource of a type, as a list.
    pub fn of_kind(&self, kind: &str) -> Value {
        let known = self.lists.read().unwrap_or_else(PoisonError::into_inner).get(kind).cloned();
        known.unwrap_or_else(|| {
            let list = Value::list(self.positions(kind).iter().map(|&at| self.attributes(at)));
            self.lists.write().unwrap_or_else(PoisonError::into_inner).insert(kind.into(), list.clone());
            list
        })
    }

    /// The resources of `kind` whose attribute at `path` names `target`. An unknown among them means that more may.
    pub fn linked(&self, target: &Resource, kind: &str, path: &str) -> Vec<Value> {
        self.with_index(kind, path, |index| {
            let mut found = self.look_up(index, &self.names_of(target));
            let unclear = index.unclear.get(&module_of(target)).filter(|_| found.is_empty());
            found.extend(unclear.map(|link| Value::derived_unknown("linked", std::slice::from_ref(link))));
            found
        })
    }

    /// The resources of `kind` that `value` names.
    pub fn targets(&self, value: &Value, kind: &str) -> Vec<Value> {
        let mut keys = Vec::new();
        add_keys(value, &mut keys);
        self.with_index(kind, "", |index| self.look_up(index, &keys))
    }

    /// Whether any other block holds a reference to `target`, or its ID or ARN.
    pub fn is_referenced(&self, target: &Resource) -> bool {
        let referenced = self.referenced.get_or_init(|| {
            let of_resource = |resource: &Resource| {
                let mut keys = Vec::new();
                resource.attributes.entries().for_each(|(_, value)| add_keys(&value, &mut keys));
                let own = self.names_of(resource);
                keys.into_iter().filter(move |key| !own.contains(key))
            };
            self.configuration.resources.iter().flat_map(of_resource).collect()
        });
        self.names_of(target).iter().any(|name| referenced.contains(name))
    }

    fn positions(&self, kind: &str) -> &[usize] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    fn attributes(&self, at: usize) -> Value {
        self.configuration.resources[at].attributes.clone()
    }

    fn look_up(&self, index: &Index, keys: &[Key]) -> Vec<Value> {
        let mut found: Vec<_> = keys.iter().filter_map(|key| index.by_key.get(key)).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|at| self.attributes(at)).collect()
    }

    fn with_index(&self, kind: &str, path: &str, read: impl FnOnce(&Index) -> Vec<Value>) -> Vec<Value> {
        if self.positions(kind).is_empty() {
            return Vec::new();
        }
        let key = (SmolStr::new(kind), SmolStr::new(path));
        let known = self.indexes.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        let slot = known.unwrap_or_else(|| {
            Arc::clone(self.indexes.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_default())
        });
        read(slot.get_or_init(|| self.build(kind, path)))
    }

    fn build(&self, kind: &str, path: &str) -> Index {
        let mut index = Index::default();
        for &at in self.positions(kind) {
            let resource = &self.configuration.resources[at];
            let mut keys = if path.is_empty() { self.names_of(resource) } else { Vec::new() };
            for link in at_path(&resource.attributes, path) {
                add_keys(&link, &mut keys);
                if matches!(link.as_unknown().map(|unknown| &unknown.shape), Some(Shape::Opaque)) {
                    index.unclear.entry(module_of(resource)).or_insert(link);
                }
            }
            keys.into_iter().for_each(|key| index.by_key.entry(key).or_default().push(at));
        }
        index
    }

    fn names_of(&self, resource: &Resource) -> Vec<Key> {
        let named = |attribute: &str| {
            let value = resource.attributes.as_object()?.get(attribute)?;
            match &value.data {
                Data::String(name) if !name.is_empty() => Some(Key::Text(name.clone())),
                Data::Unknown(unknown) => Some(Key::Unknown(unknown.identity)),
                _ => None,
            }
        };
        let own = owner(&resource.attributes).cloned().map(Key::Owner).into_iter();
        if self.configuration.language == Language::Terraform {
            return own.chain(NAMING.into_iter().filter_map(named)).collect();
        }
        let noun = resource.kind.rsplit("::").next().unwrap_or_default();
        let attributes =
            [format_smolstr!("{noun}Name"), format_smolstr!("{noun}Identifier"), "Name".into(), "GroupName".into()];
        own.chain(attributes.iter().filter_map(|attribute| named(attribute))).collect()
    }
}

fn owner(attributes: &Value) -> Option<&SmolStr> {
    attributes.as_object()?.owner.as_ref()
}

fn module_of(resource: &Resource) -> Option<SmolStr> {
    resource.calls.last().map(|call| call.address.clone())
}

/// The values at a dotted path, through every block and list on the way.
fn at_path(attributes: &Value, path: &str) -> Vec<Value> {
    let step = |values: Vec<Value>, name| each(&values.iter().filter_map(|value| value.get(name)).collect::<Vec<_>>());
    path.split('.').fold(vec![attributes.clone()], step)
}

fn add_keys(value: &Value, keys: &mut Vec<Key>) {
    match &value.data {
        Data::String(text) => {
            keys.push(Key::Text(text.clone()));
            let name_in_arn = text
                .strip_prefix("arn:")
                .and_then(|arn| arn.trim_end_matches(['*', '/', ':']).rsplit([':', '/']).next());
            keys.extend(name_in_arn.map(|name| Key::Text(name.into())));
        }
        Data::List(list) | Data::Set(list) => list.items().iter().for_each(|item| add_keys(item, keys)),
        Data::Object(object) => {
            keys.extend(object.owner.clone().map(Key::Owner));
            object.entries().iter().for_each(|(_, value)| add_keys(value, keys));
        }
        Data::Unknown(unknown) => {
            keys.push(Key::Unknown(unknown.identity));
            match &unknown.shape {
                Shape::Reference { resource, .. } => keys.push(Key::Owner(resource.clone())),
                Shape::Either(options) => options.iter().for_each(|option| add_keys(option, keys)),
                Shape::Encoded(value) => add_keys(value, keys),
                Shape::Text(parts) => {
                    // "${var.env}-logs" is no name of whatever is called `var.env`, but an ARN does name what is in it.
                    let is_arn = parts.first().and_then(Value::as_str).is_some_and(|start| start.starts_with("arn:"));
                    let names = |part: &&Value| {
                        part.as_unknown().is_some_and(|u| is_arn || matches!(u.shape, Shape::Reference { .. }))
                    };
                    parts.iter().filter(names).for_each(|part| add_keys(part, keys));
                }
                Shape::Opaque | Shape::Input => {}
            }
        }
        Data::Null | Data::Bool(_) | Data::Number(_) => {}
    }
}
