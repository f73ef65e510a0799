//! Holds a call against the gotchas of its module that can be checked. corpus/modules/gotchas.tsv lists them.

use hardpan_model::{Value, eval};
use hardpan_schemas::version::Version;
use hardpan_syntax::Pos;
use hardpan_syntax::hcl::{self, Attribute};

use crate::calls::Call;
use crate::embedded;
use crate::interface::Interface;
use crate::module::Callee;
use crate::store::WITHHELD;

const FILE: &str = "gotchas.tsv";

/// The arguments with which modules and calls are switched off as a whole.
const MAIN_SWITCHES: [&str; 3] = ["count", "create", "enabled"];

/// One row of the table.
struct Gotcha {
    /// A module's name, and after `//` a folder.
    module: &'static str,
    since: Version,
    is_fatal: bool,
    /// All must hold.
    terms: &'static str,
    text: &'static str,
}

/// A gotcha that a call runs into.
pub struct Met {
    /// Whether the call cannot work. Otherwise an argument has no effect.
    pub is_fatal: bool,
    pub at: Pos,
    pub text: &'static str,
}

fn rows() -> impl Iterator<Item = &'static str> {
    let lines = embedded(FILE).lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

impl Gotcha {
    fn parse(row: &'static str) -> Option<Self> {
        let mut columns = row.split('\t');
        Some(Self {
            module: columns.next()?,
            since: Version::parse(columns.next()?)?,
            is_fatal: columns.next()? == "fails",
            terms: columns.next()?,
            text: columns.next()?,
        })
    }

    fn is_about(&self, callee: &Callee) -> bool {
        let (name, folder) = self.module.split_once("//").unwrap_or((self.module, ""));
        name == callee.module.name && folder == callee.folder && self.since <= callee.version
    }
}

pub fn met_by(call: &Call, callee: &Callee, interface: &Interface) -> Vec<Met> {
    if callee.module.is_private() || is_switched_off(call) {
        return Vec::new();
    }

    let mut met = Vec::new();
    let of_module = rows().filter(|row| row.starts_with(&callee.module.name));
    for gotcha in of_module.filter_map(Gotcha::parse) {
        let mut terms = gotcha.terms.split(' ');
        if !gotcha.is_about(callee) || !terms.clone().all(|term| holds(term, call, interface)) {
            continue;
        }

        let written = terms.find_map(|term| call.block.body.attribute(input_of(term)));
        met.push(Met {
            is_fatal: gotcha.is_fatal,
            at: written.map_or(call.block.span.start, |argument| argument.span.start),
            text: gotcha.text,
        });
    }
    met.sort_by_key(|met| met.at);
    met
}

fn is_switched_off(call: &Call) -> bool {
    let mut switches = MAIN_SWITCHES
        .iter()
        .filter_map(|name| constant_of(call.block.body.attribute(name)?));
    switches.any(|value| is_off(&value))
}

fn input_of(term: &str) -> &str {
    let name = term.trim_start_matches('!');
    name.split(['!', '=']).next().unwrap_or(name)
}

/// Whether a term is certain to hold. None does that names an input which the release lacks.
fn holds(term: &str, call: &Call, interface: &Interface) -> bool {
    let name = input_of(term);
    let Some(input) = interface.input(name) else {
        return false;
    };
    let argument = call.block.body.attribute(name);
    if term == name {
        return argument
            .is_some_and(|given| constant_of(given).is_none_or(|value| !is_off(&value)));
    }

    let value = match argument {
        Some(argument) => constant_of(argument),
        None => default_of(input.default.as_deref()),
    };
    let Some(value) = value else {
        return false;
    };

    // Terraform gives such an input its default in place of null.
    if value.is_null() && !input.nullable {
        return false;
    }
    match term.split_once('=') {
        Some((left, wanted)) => (value.to_text().as_deref() == Some(wanted)) != left.ends_with('!'),
        None => is_off(&value),
    }
}

fn constant_of(argument: &Attribute) -> Option<Value> {
    let value = eval::constant(&argument.value).ok()?;
    if value.is_unknown() {
        None
    } else {
        Some(value)
    }
}

fn default_of(text: Option<&str>) -> Option<Value> {
    let text = text.filter(|text| *text != WITHHELD)?;
    eval::constant(&hcl::parse_expression(text, Pos::NONE).ok()?).ok()
}

/// Null, empty, false or zero.
fn is_off(value: &Value) -> bool {
    value.presence() == Some(false) || matches!(value.to_text().as_deref(), Some("false" | "0"))
}
