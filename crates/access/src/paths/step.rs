//! One step of a path.

use smol_str::SmolStr;

use super::technique::TechniqueKind;
use crate::Place;

/// The name of the goal, where a step needs one for what it leads to.
pub const ADMINISTRATOR: &str = "administrator";

/// What a step into a workload takes for granted, when a request is all that the caller can send.
pub const HAS_FLAW: &str = "has a flaw that lets a request run code or read credentials";

/// How far the code shows that a step works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// All that it needs is in the code, apart from a flaw in what faces the internet.
    #[default]
    Firm,
    /// It needs something that most accounts have, such as one function with a powerful role.
    Likely,
    /// It needs something that may well be missing, or a value that is not known.
    Possible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// A request gets through to something.
    Network,
    /// The same, on a port that is not the web's, and so may not need to be open.
    OpenPort,
    /// From one workload to the next, or to a database.
    Lateral,
    /// A policy lets an outsider in.
    Admission,
    RunsAs,
    /// Something holds a user's access key.
    StoredKey,
    Technique(TechniqueKind),
    /// An identity's policies allow everything.
    AllowsEverything,
    /// What follows from being administrator.
    Consequence,
}

#[derive(Clone)]
pub struct Step<'a> {
    /// An address, an outside origin, or words such as `every bucket`.
    pub from: SmolStr,
    pub to: SmolStr,
    pub kind: StepKind,
    /// A clause with `from` as its subject, such as `assumes the role (sts:AssumeRole)`.
    pub how: String,
    /// The ID of the page that explains it.
    pub technique: Option<&'static str>,
    pub basis: Basis<'a>,
}

/// What a step rests on.
#[derive(Clone)]
pub struct Basis<'a> {
    /// What to edit to take the step away.
    pub place: Place<'a>,
    /// The fingerprint of the statement that allows it, if one does.
    pub statement: Option<u64>,
    /// The AWS managed policy that allows it, if one does.
    pub managed_policy: Option<&'static str>,
    /// Whether it is allowed on every resource of a kind, and not on some in particular.
    pub is_wide: bool,
    /// Whether it is allowed only on a part of the resource, such as one folder of a bucket.
    pub is_partial: bool,
    pub certainty: Certainty,
    pub assumes: Vec<String>,
}

impl<'a> Basis<'a> {
    pub fn at(place: Place<'a>) -> Self {
        Self {
            place,
            statement: None,
            managed_policy: None,
            is_wide: false,
            is_partial: false,
            certainty: Certainty::Firm,
            assumes: Vec::new(),
        }
    }

    pub fn assume(&mut self, certainty: Certainty, what: String) {
        self.certainty = self.certainty.max(certainty);
        if !self.assumes.contains(&what) {
            self.assumes.push(what);
        }
    }

    /// Takes on what something else that the step needs assumes.
    pub fn require(&mut self, other: Basis) {
        for what in other.assumes {
            self.assume(other.certainty, what);
        }
    }
}

impl<'a> Step<'a> {
    pub fn new(
        from: &str,
        to: &str,
        kind: StepKind,
        how: impl Into<String>,
        basis: Basis<'a>,
    ) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            kind,
            how: how.into(),
            technique: None,
            basis,
        }
    }
}

impl Step<'_> {
    /// Who does what, as a sentence without its full stop.
    pub fn sentence(&self) -> String {
        if self.kind == StepKind::Admission && self.from.contains(':') && self.technique.is_none() {
            return format!("Through {}, {}", self.from, self.how);
        }
        format!("{} {}", self.from, self.how)
    }
}
