//! What paths go through: the types that hold data or run code, and how they are placed in a network.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::table;

pub static REACH: LazyLock<Reach> = LazyLock::new(Reach::read);

/// The contents of `data/reach.tsv`.
#[derive(Default)]
pub struct Reach {
    by_kind: FxHashMap<&'static str, TypeFacts>,
    /// Each type that holds data or runs code, in the table's order.
    pub asset_types: Vec<&'static str>,
}

/// What the table says of one type. The paths are dotted paths of its attributes.
#[derive(Default)]
pub struct TypeFacts {
    /// What one is called, if it holds data or runs code.
    pub noun: &'static str,
    pub is_store: bool,
    /// What it names whose settings count as its own.
    pub parts: Vec<Link>,
    /// What names it, and has settings that count as its own.
    pub settings: Vec<Link>,
    /// What it names whose messages its function is called with.
    pub feeds: Vec<Link>,
    pub roles: Vec<&'static str>,
    pub code: Vec<&'static str>,
    pub keys: Vec<&'static str>,
    pub groups: Vec<&'static str>,
    pub subnets: Vec<&'static str>,
    /// The setting that gives it a public address, or `-` if it is one.
    pub address: Option<&'static str>,
    pub door: Option<Door>,
    /// What it names and passes requests on to.
    pub forwards: Vec<Link>,
    /// What names it and gets requests from it.
    pub receivers: Vec<Link>,
}

/// Another type, and the path of the attribute that ties the two.
#[derive(Clone, Copy)]
pub struct Link {
    pub kind: &'static str,
    pub path: &'static str,
}

/// A type that takes requests from the internet, unless a setting closes it.
#[derive(Clone, Copy)]
pub struct Door {
    pub noun: &'static str,
    pub setting: &'static str,
    closing_value: &'static str,
}

impl Door {
    pub fn is_closed_by(self, value: &str) -> bool {
        match self.closing_value.strip_prefix('!') {
            Some(opening_value) => !value.eq_ignore_ascii_case(opening_value),
            None => value.eq_ignore_ascii_case(self.closing_value),
        }
    }
}

impl Reach {
    pub fn of(&self, kind: &str) -> &TypeFacts {
        static NONE: LazyLock<TypeFacts> = LazyLock::new(TypeFacts::default);
        self.by_kind.get(kind).unwrap_or(&NONE)
    }

    fn read() -> Self {
        let mut reach = Self::default();
        for row in table::rows(include_str!("../data/reach.tsv")) {
            reach.add(&row);
        }
        reach
    }

    fn add(&mut self, row: &[&'static str]) {
        match *row {
            [class @ ("store" | "workload"), kind, noun] => {
                self.asset_types.push(kind);
                self.facts(kind).noun = noun;
                self.facts(kind).is_store = class == "store";
            }
            ["part", owner, path, kind] => self.facts(owner).parts.push(Link { kind, path }),
            ["setting", kind, path, owner] => self.facts(owner).settings.push(Link { kind, path }),
            ["feed", owner, path, kind] => self.facts(owner).feeds.push(Link { kind, path }),
            ["role", kind, path] => self.facts(kind).roles.push(path),
            ["code", kind, path] => self.facts(kind).code.push(path),
            ["key", kind, path] => self.facts(kind).keys.push(path),
            ["groups", kind, path] => self.facts(kind).groups.push(path),
            ["subnets", kind, path] => self.facts(kind).subnets.push(path),
            ["address", kind, path] => self.facts(kind).address = Some(path),
            ["door", kind, noun, setting, closing_value] => {
                self.facts(kind).door = Some(Door {
                    noun,
                    setting,
                    closing_value,
                });
            }
            ["forwards", sender, path, ref kinds @ ..] => {
                let links = kinds.iter().map(|&kind| Link { kind, path });
                self.facts(sender).forwards.extend(links);
            }
            ["receives", kind, path, ref senders @ ..] => {
                for sender in senders {
                    self.facts(sender).receivers.push(Link { kind, path });
                }
            }
            _ => table::malformed(row),
        }
    }

    fn facts(&mut self, kind: &'static str) -> &mut TypeFacts {
        self.by_kind.entry(kind).or_default()
    }
}
