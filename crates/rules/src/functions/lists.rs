//! Questions about lists, where one value counts as a list of one.

use hardpan_model::value::leaves::{each, leaves, may_be_list};
use hardpan_model::{Data, Origin, Value};
use hardpan_syntax::memo::Memo;
use rustc_hash::FxHashMap;

use super::{Arity, Function, Reads};
use crate::Subject;
use hardpan_model::value::logic::{all, answer, any, options, truth, unanimous};

/// `has` builds an index of a list that is longer.
const MAX_UNINDEXED_ITEMS: usize = 64;

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "any",
        arity: Arity::Exactly(1),
        reads: Reads::Arguments,
        run: |_, args| Ok(any(leaves(&args[0]))),
    },
    Function {
        name: "all",
        arity: Arity::Exactly(1),
        reads: Reads::Arguments,
        run: |_, args| Ok(all(leaves(&args[0]).into_iter().map(true_if_skipped))),
    },
    Function {
        name: "each",
        arity: Arity::Any,
        reads: Reads::PassesOn,
        run: |_, args| Ok(flat_list(args)),
    },
    Function {
        name: "one_of",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |_, args| Ok(one_of(&args[0], &leaves(&args[1]))),
    },
    Function {
        name: "has",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |subject, args| Ok(has(subject, &args[0], &args[1])),
    },
    Function {
        name: "has_any",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |subject, args| Ok(any(has_each(subject, &args[0], &args[1]))),
    },
    Function {
        name: "has_all",
        arity: Arity::Exactly(2),
        reads: Reads::Arguments,
        run: |subject, args| Ok(all(has_each(subject, &args[0], &args[1]))),
    },
    Function {
        name: "is_single",
        arity: Arity::Exactly(1),
        reads: Reads::Arguments,
        run: |_, args| Ok(is_single(&args[0])),
    },
];

/// The indexes of long lists, by where each list is in memory.
pub(super) type Memos = Memo<usize, ListIndex>;

/// [`each`] as a value. It is marked as assumed if it may really have more or fewer elements.
fn flat_list(values: &[Value]) -> Value {
    let assumed = values.iter().any(|value| {
        // An unknown list stays as one element, which stands for any number of them.
        let is_assumed_list = value.origin.assumed && value.as_slice().is_some();
        value.is_unknown() || is_assumed_list || holds_undecided_list(value)
    });
    Value::list(each(values)).with_origin(Origin {
        assumed,
        ..Origin::default()
    })
}

pub(super) fn has_unknown_length(list: &Value) -> bool {
    list.origin.assumed && list.items().any(|item| item.is_unknown())
}

/// Whether the list is certain to have exactly one element.
fn is_single(list: &Value) -> Value {
    answer(Some(!list.origin.assumed && list.items().len() == 1), list)
}

/// Whether it is, or has at any depth, a list whose elements are not settled.
fn holds_undecided_list(value: &Value) -> bool {
    if value.is_wholly_known() {
        return false;
    }
    match value.as_slice() {
        Some(items) => items.iter().any(holds_undecided_list),
        None => may_be_list(value),
    }
}

/// An element that a `for` may have skipped, and is true otherwise, cannot make `all` false.
fn true_if_skipped(value: Value) -> Value {
    let Some(options) = options(&value) else {
        return value;
    };
    if !options.iter().any(Value::is_null) {
        return value;
    }

    if options
        .iter()
        .all(|option| option.is_null() || option.to_bool() == Some(true))
    {
        answer(Some(true), &value)
    } else {
        answer(None, &value)
    }
}

fn one_of(value: &Value, list: &[Value]) -> Value {
    if let Some(options) = options(value) {
        let answers = options.iter().map(|option| truth(&one_of(option, list)));
        return answer(unanimous(answers), value);
    }
    any(list.iter().map(|item| same(value, item)))
}

/// Whether two values are equal. The answer points at `value`, unless only `other` leaves it open.
fn same(value: &Value, other: &Value) -> Value {
    match equals_ignoring_case(value, other) {
        None if value.is_wholly_known() => answer(None, other),
        equal => answer(equal, value),
    }
}

fn equals_ignoring_case(value: &Value, other: &Value) -> Option<bool> {
    let Data::String(other_text) = &other.data else {
        return value.loosely_equals(other);
    };

    if let Data::String(text) = &value.data {
        return Some(text.eq_ignore_ascii_case(other_text));
    }
    match options(value) {
        Some(options) => unanimous(
            options
                .iter()
                .map(|option| equals_ignoring_case(option, other)),
        ),
        None => value.loosely_equals(other),
    }
}

fn has(subject: &Subject, list: &Value, wanted: &Value) -> Value {
    // A long list has an element for each of many resources, and as many may look for theirs in it.
    if let Some(items) = list.as_slice()
        && items.len() > MAX_UNINDEXED_ITEMS
    {
        return subject.memos().lists.with(
            &items.as_ptr().addr(),
            || ListIndex::new(list),
            |index| list.hand_down(&index.has(wanted)),
        );
    }

    if let Some(lists) = options(list)
        && may_be_list(list)
    {
        let answers = lists
            .iter()
            .map(|option| truth(&has(subject, option, wanted)));
        return answer(unanimous(answers), list);
    }
    any(leaves(list).iter().map(|item| same(item, wanted)))
}

/// For each of `wanted`, whether the list has it.
fn has_each(subject: &Subject, list: &Value, wanted: &Value) -> impl Iterator<Item = Value> {
    leaves(wanted)
        .into_iter()
        .map(move |item| has(subject, list, &item))
}

/// Finds a value in a long list without going through it.
pub(super) struct ListIndex {
    /// While this is kept, no other list can have its address.
    _list: Value,
    leaves: Vec<Value>,
    /// The first leaf with each key.
    by_key: FxHashMap<u64, Value>,
    unknown_leaves: Vec<Value>,
}

impl ListIndex {
    fn new(list: &Value) -> Self {
        // The index serves every value that shares these elements, so it must not keep the origin of one.
        let list = Value::from(list.data.clone());
        let leaves = leaves(&list);

        let mut by_key = FxHashMap::default();
        let mut unknown_leaves = Vec::new();
        for leaf in &leaves {
            by_key
                .entry(Self::key(leaf))
                .or_insert_with(|| leaf.clone());
            if !leaf.is_wholly_known() {
                unknown_leaves.push(leaf.clone());
            }
        }
        Self {
            _list: list,
            leaves,
            by_key,
            unknown_leaves,
        }
    }

    /// Texts that differ only in case have one key.
    fn key(value: &Value) -> u64 {
        match value.to_text() {
            Some(text) => Value::from(text.to_ascii_lowercase()).fingerprint(),
            None => value.fingerprint(),
        }
    }

    fn has(&self, wanted: &Value) -> Value {
        // Besides the leaf with its key, a known value may equal any unknown leaf, and an unknown one any leaf at all.
        let with_its_key = self.by_key.get(&Self::key(wanted));
        let possible = if wanted.is_wholly_known() {
            &self.unknown_leaves
        } else {
            &self.leaves
        };

        for leaf in with_its_key.into_iter().chain(possible) {
            let is_same = same(leaf, wanted);
            if is_same.to_bool() != Some(false) {
                return is_same;
            }
        }
        Value::from(false).with_origin(Origin::derived(self.leaves.first()))
    }
}
