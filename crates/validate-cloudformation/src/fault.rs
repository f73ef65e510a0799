//! One fault: what it says, how certain it is, and what corrects it.

use std::ops::Range;

use hardpan_model::invalid::rules;
use hardpan_schemas::cloudformation;
use hardpan_schemas::spelling::{self, Guess};
use hardpan_syntax::cut;
use hardpan_syntax::node::{Entry, Node};

const MAX_QUOTED_BYTES: usize = 80;
const MAX_LISTED: usize = 12;

/// One fault, before it is given its block.
pub(crate) struct Fault {
    pub rule: &'static str,
    pub range: Range<usize>,
    pub subject: String,
    pub message: String,
    /// The end of the message that says why it is not certain.
    pub doubt: String,
    pub advice: String,
    /// The text in `range` that is at fault, if that is not all of it.
    pub written: Option<String>,
    /// What may stand before it, as `Queue.` does before an attribute.
    pub qualifier: String,
    pub meant: Option<String>,
    /// Another file could declare what it lacks, if the two are merged.
    pub lacks_declaration: bool,
}

impl Fault {
    pub fn new(
        rule: &'static str,
        range: Range<usize>,
        subject: &str,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            range,
            subject: cut::start(subject, 4 * MAX_QUOTED_BYTES).to_owned(),
            message: message.into(),
            doubt: String::new(),
            advice: String::new(),
            written: None,
            qualifier: String::new(),
            meant: None,
            lacks_declaration: false,
        }
    }

    /// A fault of an entry's key.
    pub fn at_key(rule: &'static str, entry: &Entry, message: impl Into<String>) -> Self {
        Self::new(rule, entry.key_range.clone(), &entry.key, message).on(&entry.key)
    }

    /// A fault of an entry's value.
    pub fn at_value(rule: &'static str, entry: &Entry, message: impl Into<String>) -> Self {
        let range = range_of(&entry.value, &entry.key_range);
        Self::new(rule, range, &entry.key, message)
    }

    pub fn about(mut self, subject: &str) -> Self {
        cut::start(subject, 4 * MAX_QUOTED_BYTES).clone_into(&mut self.subject);
        self
    }

    pub fn moved_to(mut self, range: Range<usize>) -> Self {
        self.range = range;
        self
    }

    /// Narrows it to the place in its range where this is written.
    pub fn on(mut self, written: &str) -> Self {
        self.written = Some(written.to_owned());
        self
    }

    /// Tells that place from others with the same word, where it is written as `resource.word`.
    pub fn after(mut self, qualifier: &str) -> Self {
        self.qualifier = format!("{qualifier}.");
        self
    }

    pub fn advising(mut self, advice: impl AsRef<str>) -> Self {
        self.advice = format!("; {}", advice.as_ref());
        self
    }

    /// Offers a guess, which replaces the text given to [`Self::on`] if it is certain.
    pub fn suggesting(mut self, guess: Option<Guess>) -> Self {
        if let Some(guess) = guess {
            self.advice = spelling::suggestion(Some(guess));
            self.meant = guess.is_certain().then(|| guess.name.to_owned());
        }
        self
    }

    pub fn of_absent_declaration(mut self) -> Self {
        self.lacks_declaration = true;
        self
    }

    pub fn without_correction_if(mut self, is_unsafe: bool) -> Self {
        if is_unsafe {
            self.meant = None;
        }
        self
    }

    /// Lowers it to unconfirmed, for a reason such as "SAM may drop it".
    pub fn doubted_if(mut self, is_doubted: bool, reason: &str) -> Self {
        let is_refusal =
            ![rules::UNCONFIRMED, rules::DEPRECATED, rules::UNUSED].contains(&self.rule);
        if is_doubted && is_refusal {
            self.rule = rules::UNCONFIRMED;
            self.doubt = format!(" ({reason})");
        }
        self
    }

    /// Lowers it if AWS may have added the name or value since the schemas were made.
    pub fn maybe_new_if(self, may_be_new: bool) -> Self {
        let date = &cloudformation::header().date;
        self.doubted_if(
            may_be_new,
            &format!("as of {date}; AWS may have added it since"),
        )
    }

    /// Lowers it if services are known to accept what their schemas refuse in this way.
    pub fn maybe_accepted_if(self, may_be_accepted: bool) -> Self {
        let date = &cloudformation::header().date;
        let reason = format!("by the schema of {date}, which may be stricter than the service");
        self.doubted_if(may_be_accepted, &reason)
    }
}

/// Where a value is written, or `otherwise` if it is left out.
pub(crate) fn range_of(value: &Node, otherwise: &Range<usize>) -> Range<usize> {
    let range = value.written();
    if range.is_empty() {
        otherwise.clone()
    } else {
        range
    }
}

/// In backticks, and short.
pub(crate) fn quoted(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    format!("`{}`", cut::with_mark(line, MAX_QUOTED_BYTES, "…"))
}

/// Such as "`a`, `b` or `c`".
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    let mut shown: Vec<_> = names
        .iter()
        .take(MAX_LISTED)
        .map(|name| quoted(name.as_ref()))
        .collect();
    if names.len() > MAX_LISTED {
        shown.push(format!("{} more", names.len() - MAX_LISTED));
    }
    match shown.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => shown.concat(),
    }
}
