//! Gathers a template's faults, each under the block that is being checked.

use std::ops::Range;
use std::sync::Arc;

use hardpan_model::invalid::{Correction, Invalid, rules};
use hardpan_model::{Language, Provider, Resource, Role, Value};
use hardpan_readers::cloudformation::WrittenTemplate;
use hardpan_schemas::cloudformation;
use hardpan_schemas::spelling::{self, Guess};
use hardpan_syntax::cut;
use hardpan_syntax::node::{Entry, Node};
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

/// How many names one template's faults are compared with. Past that they get no suggestion, and time stays linear.
const MAX_COMPARISONS: usize = 500_000;
/// A name is not searched for in a longer text, for the same reason.
const MAX_SEARCHED_BYTES: usize = 64 << 10;
const MAX_QUOTED_BYTES: usize = 80;
const MAX_LISTED: usize = 12;

/// One fault, before it is given its block.
pub(crate) struct Fault {
    rule: &'static str,
    range: Range<usize>,
    subject: String,
    message: String,
    /// The end of the message that says why it is not certain.
    doubt: String,
    advice: String,
    /// The text in `range` that is at fault, if that is not all of it.
    written: Option<String>,
    /// What may stand before it, as `Queue.` does before an attribute.
    qualifier: String,
    meant: Option<String>,
    /// Another file could declare what it lacks, if the two are merged.
    lacks_declaration: bool,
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

/// The declaration that faults are put under.
#[derive(Default)]
struct Block {
    /// Empty for a section as a whole.
    section: &'static str,
    name: SmolStr,
    kind: SmolStr,
    range: Range<usize>,
}

pub(crate) struct Faults<'a> {
    template: &'a WrittenTemplate,
    block: Block,
    list: Vec<Invalid>,
    /// A fault is reported once for its block, though an alias or a `Fn::Sub` may repeat it.
    seen: FxHashSet<(usize, usize, String)>,
    comparisons: usize,
    is_fragment: bool,
    /// What it uses and does not declare, apart from misspellings.
    absent: FxHashSet<String>,
    /// A condition decides whether what is being checked is ever sent to a service.
    pub is_conditional: bool,
}

impl<'a> Faults<'a> {
    pub fn new(template: &'a WrittenTemplate) -> Self {
        Self {
            template,
            block: Block::default(),
            list: Vec::new(),
            seen: FxHashSet::default(),
            comparisons: 0,
            is_fragment: false,
            absent: FxHashSet::default(),
            is_conditional: false,
        }
    }

    /// The file is only part of a template, so what it lacks may be in another part.
    pub fn of_fragment(self) -> Self {
        Self {
            is_fragment: true,
            ..self
        }
    }

    /// Puts the next faults under an entry of a section such as `Resources`, or of the top level if that is empty.
    pub fn enter(&mut self, section: &'static str, entry: &Entry) {
        let kind = match section {
            "Resources" => entry
                .value
                .get("Type")
                .and_then(Node::as_str)
                .unwrap_or("Resource"),
            "" => "Template",
            _ => section.trim_end_matches('s'),
        };
        self.block = Block {
            section,
            name: entry.key.clone(),
            kind: kind.into(),
            range: entry.key_range.start..entry.value.written().end,
        };
    }

    /// The nearest of `known` to a name that is not among them.
    pub fn guess<'k>(
        &mut self,
        name: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> Option<Guess<'k>> {
        if self.is_out_of_guesses() {
            return None;
        }
        spelling::guess(name, known.into_iter().inspect(|_| self.comparisons += 1))
    }

    pub fn is_out_of_guesses(&self) -> bool {
        self.comparisons > MAX_COMPARISONS
    }

    /// How many distinct names and transforms it uses and does not declare.
    pub fn absent_count(&self) -> usize {
        self.absent.len()
    }

    pub fn add(&mut self, fault: Fault) {
        if fault.lacks_declaration && fault.meant.is_none() {
            // One finding is enough to say that a file does not stand alone.
            if self.is_fragment && !self.absent.is_empty() {
                return;
            }
            self.absent.insert(fault.subject.clone());
        }

        // Deployed templates have wrong values in branches that are never taken. A wrong name is a slip all the same.
        let may_be_unused = self.is_conditional && fault.rule != rules::ARGUMENT;
        let may_be_mended = fault.lacks_declaration
            || [rules::REFERENCE, rules::MISSING, rules::DECLARATION].contains(&fault.rule);
        let fault = fault
            .doubted_if(may_be_unused, "if its condition ever holds")
            .doubted_if(
                self.is_fragment && may_be_mended,
                "unless a tool merges this file into a template",
            );

        let key = (
            self.block.range.start,
            fault.range.start,
            fault.message.clone(),
        );
        if !self.seen.insert(key) {
            return;
        }

        let narrowed = fault.written.and_then(|written| {
            match self.find(&format!("{}{written}", fault.qualifier), &fault.range) {
                Some(whole) => Some(whole.start + fault.qualifier.len()..whole.end),
                None => self.find(&written, &fault.range),
            }
        });
        let span = self.template.span(narrowed.clone().unwrap_or(fault.range));
        let correction = narrowed
            .and(fault.meant)
            .map(|text| Correction { span, text });
        self.list.push(Invalid {
            rule: fault.rule,
            block: self.resource(),
            span,
            origin: None,
            subject: fault.subject,
            message: [fault.message, fault.doubt, fault.advice].concat(),
            undetermined: None,
            correction: correction.filter(|_| !self.template.is_service()),
        });
    }

    pub fn add_any(&mut self, faults: impl IntoIterator<Item = Fault>) {
        for fault in faults {
            self.add(fault);
        }
    }

    pub fn finish(self) -> Vec<Invalid> {
        self.list
    }

    /// Where a name is written in a range, as a word of its own.
    fn find(&self, name: &str, range: &Range<usize>) -> Option<Range<usize>> {
        if name.is_empty() || range.len() > MAX_SEARCHED_BYTES {
            return None;
        }
        let text = self.template.text(range.clone());
        let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '!' | '*' | '&');

        // A script may have the same word outside `${…}`, so a place there is taken only if it is the only one.
        let mut places = Vec::new();
        for (start, _) in text.match_indices(name) {
            let (before, after) = (&text[..start], &text[start + name.len()..]);
            if before.ends_with(is_in_word) || after.starts_with(char::is_alphanumeric) {
                continue;
            }
            if before.ends_with("${") {
                places = vec![start];
                break;
            }
            places.push(start);
        }
        let [start] = places[..] else {
            return None;
        };
        Some(range.start + start..range.start + start + name.len())
    }

    fn resource(&self) -> Resource {
        let block = &self.block;
        let (role, address) = match block.section {
            "Resources" => (Role::Managed, block.name.clone()),
            "" => (Role::Settings, block.name.clone()),
            section => {
                let role = match section {
                    "Parameters" => Role::Input,
                    "Outputs" => Role::Output,
                    _ => Role::Local,
                };
                (role, format_smolstr!("{section}.{}", block.name))
            }
        };
        Resource {
            language: Language::CLOUDFORMATION,
            provider: (role == Role::Managed).then_some(Provider::AWS),
            role,
            kind: block.kind.clone(),
            address,
            name: block.name.clone(),
            attributes: Value::null(),
            span: self.template.span(block.range.clone()),
            calls: Arc::default(),
        }
    }
}
