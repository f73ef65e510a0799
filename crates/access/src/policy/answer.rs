//! Yes, no or maybe: the answer to a question about a policy that may be partly unknown.

use hardpan_model::Value;

#[derive(Clone, Debug)]
pub enum Answer<Doubt = Value> {
    No,
    /// It holds what decides.
    Maybe(Doubt),
    Yes,
}

impl Answer {
    /// Maybe if the value is unknown, and otherwise no.
    pub fn if_unknown(value: &Value) -> Self {
        if value.is_unknown() {
            Self::Maybe(value.clone())
        } else {
            Self::No
        }
    }
}

impl<Doubt> Answer<Doubt> {
    /// The same answer, with its doubt in another form.
    pub fn map<Other>(self, convert: impl FnOnce(Doubt) -> Other) -> Answer<Other> {
        match self {
            Self::No => Answer::No,
            Self::Maybe(doubt) => Answer::Maybe(convert(doubt)),
            Self::Yes => Answer::Yes,
        }
    }

    pub fn is_yes(&self) -> bool {
        matches!(self, Self::Yes)
    }

    pub fn is_no(&self) -> bool {
        matches!(self, Self::No)
    }

    /// Of two unknowns, the first is kept.
    pub fn and(self, other: impl Into<Self>) -> Self {
        match (self, other.into()) {
            (Self::No, _) | (_, Self::No) => Self::No,
            (Self::Yes, answer) | (answer, _) => answer,
        }
    }

    /// Of two unknowns, the first is kept.
    pub fn or(self, other: impl Into<Self>) -> Self {
        match (self, other.into()) {
            (Self::Yes, _) | (_, Self::Yes) => Self::Yes,
            (Self::No, answer) | (answer, _) => answer,
        }
    }

    pub fn any(answers: impl IntoIterator<Item = Self>) -> Self {
        answers.into_iter().fold(Self::No, Self::or)
    }

    pub fn all(answers: impl IntoIterator<Item = Self>) -> Self {
        answers.into_iter().fold(Self::Yes, Self::and)
    }
}

impl<Doubt> std::ops::Not for Answer<Doubt> {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Yes => Self::No,
            maybe @ Self::Maybe(_) => maybe,
        }
    }
}

impl<Doubt> From<bool> for Answer<Doubt> {
    fn from(known: bool) -> Self {
        if known { Self::Yes } else { Self::No }
    }
}
