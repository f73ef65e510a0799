//! The built-in functions of Terraform and OpenTofu. Each keeps as much of a partly unknown result as is certain.

mod call;
mod collections;
mod conversion;
mod encoding;
mod files;
mod format;
mod hashes;
mod members;
mod network;
mod numbers;
mod partial;
mod paths;
mod patterns;
mod providers;
mod re2;
mod selection;
mod sets;
mod text;
mod time;
mod verb;
mod yaml;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Shape;
use crate::Value;
use crate::eval::{Error, Evaluator, Result};
use call::Call;
pub use members::may_have_key;
pub use partial::{is_scalar, one_of};

/// A built-in function. Each file here has a table of them.
struct Function {
    name: &'static str,
    /// How many arguments it takes.
    arity: RangeInclusive<usize>,
    needs: Needs,
    code: Code,
}

impl Function {
    const fn new(
        name: &'static str,
        arity: RangeInclusive<usize>,
        needs: Needs,
        code: Code,
    ) -> Self {
        Self {
            name,
            arity,
            needs,
            code,
        }
    }
}

type Code = fn(&mut Call) -> Result<Value>;

/// The upper bound of an arity that has none.
const MANY: usize = usize::MAX;

/// How much of its arguments a function must know. With less, its result is unknown and its code is not run.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    /// Every part. The result is sensitive if any part is.
    Everything,
    /// Each argument, but not what a collection holds.
    TopLevel,
    /// Any members of its one argument, since it treats each alone.
    SomeMembers,
    /// Its code deals with unknowns itself.
    Nothing,
}

static FUNCTIONS: LazyLock<FxHashMap<&str, &Function>> = LazyLock::new(|| {
    let families = [
        collections::FUNCTIONS,
        conversion::FUNCTIONS,
        encoding::FUNCTIONS,
        files::FUNCTIONS,
        format::FUNCTIONS,
        hashes::FUNCTIONS,
        network::FUNCTIONS,
        numbers::FUNCTIONS,
        paths::FUNCTIONS,
        patterns::FUNCTIONS,
        providers::FUNCTIONS,
        selection::FUNCTIONS,
        sets::FUNCTIONS,
        text::FUNCTIONS,
        time::FUNCTIONS,
        yaml::FUNCTIONS,
    ];
    families
        .into_iter()
        .flatten()
        .map(|function| (function.name, function))
        .collect()
});

/// A built-in function's name without the `core::` that may stand before it.
pub(crate) fn short_name(name: &str) -> &str {
    name.strip_prefix("core::").unwrap_or(name)
}

fn find(name: &str) -> Option<&'static Function> {
    match FUNCTIONS.get(short_name(name)) {
        Some(function) => Some(function),
        None if name.starts_with("provider::") => Some(&providers::ANY_OTHER),
        None => None,
    }
}

/// Whether an expression can call `name` with no help from its scope.
pub fn exists(name: &str) -> bool {
    matches!(short_name(name), "try" | "can") || find(name).is_some()
}

/// How many arguments a built-in function takes.
pub fn arity(name: &str) -> Option<RangeInclusive<usize>> {
    match short_name(name) {
        "try" => Some(1..=MANY),
        "can" => Some(1..=1),
        _ => Some(find(name)?.arity.clone()),
    }
}

/// The names of the built-in functions, in no order.
pub fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.keys().copied()
}

/// Calls the function `name`, or gives `None` if there is none.
pub fn call(name: &str, args: &[Value], evaluator: &mut Evaluator) -> Option<Result<Value>> {
    let function = find(name)?;
    let mut call = Call {
        name: short_name(name),
        args,
        evaluator,
    };
    Some(run(function, &mut call))
}

fn run(function: &Function, call: &mut Call) -> Result<Value> {
    let args = call.args;
    if !function.arity.contains(&args.len()) {
        return Err(Error::new(format!(
            "`{}` does not take {} arguments",
            call.name,
            args.len()
        )));
    }

    // A workspace that becomes one of the names once it is tidied is judged under that name.
    if matches!(call.name, "lower" | "replace" | "trimspace")
        && let Some(shape @ Shape::NoneOf(_)) = args[0].shape()
    {
        return Ok(call.unknown()?.reshaped(shape.clone()));
    }

    match function.needs {
        Needs::Nothing => (function.code)(call),
        Needs::TopLevel if args.iter().any(Value::is_unknown) => call.unknown(),
        Needs::TopLevel => (function.code)(call),
        Needs::SomeMembers => members::member_wise(call, function.code),
        Needs::Everything if !args.iter().all(Value::is_wholly_known) => call.unknown(),
        Needs::Everything => {
            call.spend_on_arguments()?;
            let mut result = (function.code)(call)?;
            result.origin.sensitive |= args.iter().any(Value::has_sensitive);
            Ok(result)
        }
    }
}
