//! What can keep a request from being decided.

use hardpan_model::Value;
use smol_str::SmolStr;

use crate::policy::Answer;

#[derive(Clone, Debug)]
pub enum Doubt {
    /// Whether the deployment's account, Region or organization is the one that a policy names.
    Account(SmolStr),
    Region(SmolStr),
    Organization(SmolStr),
    /// The value of a condition key in the request.
    Key(SmolStr),
    /// Whether a policy, a statement or a part of one is there, which this unknown decides.
    Presence(Value),
    /// A value in a policy.
    Value(Value),
    /// A piece of a name, by its symbol.
    Symbol(char),
    /// A policy that cannot be read.
    Unread(Value),
}

/// Yes, no, or what it depends on.
pub type Truth = Answer<Doubt>;

impl Doubt {
    /// Whether it is only about where the code is deployed. Code that names an account mostly means its own.
    pub fn is_about_home(&self) -> bool {
        matches!(
            self,
            Self::Account(_) | Self::Region(_) | Self::Organization(_)
        )
    }

    /// How much would have to be taken on trust. Of two ways to allow a request, the lighter is reported.
    pub(super) fn weight(&self) -> u32 {
        match self {
            Self::Account(_) | Self::Region(_) | Self::Organization(_) => 1,
            Self::Key(_) | Self::Presence(_) => 10,
            Self::Value(_) | Self::Symbol(_) => 100,
            Self::Unread(_) => 1000,
        }
    }
}

/// Whether something that an unknown may switch off is there.
pub(super) fn presence(present: &Answer) -> Truth {
    present.clone().map(Doubt::Presence)
}

/// Whether any of the answers is yes. Of several doubts, the lightest is kept.
pub(super) fn any(answers: impl IntoIterator<Item = Truth>) -> Truth {
    let mut lightest: Option<Doubt> = None;
    for answer in answers {
        match answer {
            Truth::Yes => return Truth::Yes,
            Truth::Maybe(doubt)
                if lightest
                    .as_ref()
                    .is_none_or(|kept| doubt.weight() < kept.weight()) =>
            {
                lightest = Some(doubt);
            }
            _ => {}
        }
    }
    lightest.map_or(Truth::No, Truth::Maybe)
}
