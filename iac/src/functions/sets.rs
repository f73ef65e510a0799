//! Sets.

use super::Needs::{Everything, Outline};
use super::{Call, Function, MANY};
use crate::eval::Result;
use crate::value::unify;
use crate::{Data, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("setintersection", 1..=MANY, Everything, |call| filter_first(call, true)),
    Function("setproduct", 2..=MANY, Outline, setproduct),
    Function("setsubtract", 2..=2, Everything, |call| filter_first(call, false)),
    Function("setunion", 1..=MANY, Outline, setunion),
];

/// The elements of every argument in turn, given one type.
fn all_members(call: &mut Call) -> Result<Vec<Value>> {
    let lists = (0..call.args.len()).map(|at| call.items(at)).collect::<Result<Vec<_>>>()?;
    Ok(unify(lists.concat()))
}

fn setunion(call: &mut Call) -> Result<Value> {
    call.spend_on_arguments()?;
    let members = all_members(call)?;
    Ok(call.without_repeats(call.collection(Value::set(members))))
}

/// The members of the first set that are in each of the others, or in none.
fn filter_first(call: &mut Call, keeps_shared: bool) -> Result<Value> {
    let mut members = all_members(call)?.into_iter();
    let mut sets = call.args.iter().map(|arg| members.by_ref().take(arg.items().len()).collect::<Vec<_>>());
    let mut kept = sets.next().unwrap_or_default();
    for mut other in sets {
        other.sort_by(Value::order);
        kept.retain(|member| other.binary_search_by(|candidate| candidate.order(member)).is_ok() == keeps_shared);
    }
    Ok(Value::set(kept))
}

fn setproduct(call: &mut Call) -> Result<Value> {
    let lists = (0..call.args.len()).map(|at| call.items(at).map(unify)).collect::<Result<Vec<_>>>()?;
    let rows = lists.iter().fold(1, |rows: usize, list| rows.saturating_mul(list.len()));
    let weight_of = |arg: &Value| (rows / arg.items().len().max(1)).saturating_mul(arg.weight() as usize - 1);
    let weight = call.args.iter().map(weight_of).fold(rows, usize::saturating_add);
    call.check_weight(weight)?;
    call.spend(weight)?;
    let row = |mut number: usize| {
        let pick = |list: &Vec<Value>| {
            let item = list[number % list.len()].clone();
            number /= list.len();
            item
        };
        let backwards: Vec<_> = lists.iter().rev().map(pick).collect();
        Value::list(backwards.into_iter().rev())
    };
    let is_ordered = call.args.iter().all(|arg| matches!(arg.data, Data::List(_)));
    Ok(call.collection(if is_ordered { Value::list((0..rows).map(row)) } else { Value::set((0..rows).map(row)) }))
}
