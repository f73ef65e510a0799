//! Mistyped functions, types and attributes in a check.

use std::collections::BTreeSet;

use hardpan_rule_format::{Definitions, Error, Result, suggestion};
use hardpan_syntax::hcl::{Body, Expr, ExprKind};

use crate::{Rule, functions};

/// Does [`check_calls`] for every argument of a body, at any depth of blocks.
pub(crate) fn check_calls_in(body: &Body, definitions: &Definitions) -> Result<()> {
    for argument in &body.attributes {
        check_calls(&argument.value, definitions)?;
    }
    for block in &body.blocks {
        check_calls_in(&block.body, definitions)?;
    }
    Ok(())
}

/// Refuses a function that does not exist, or a wrong number of arguments. Running the check would notice only if it got
/// that far. Calls of `definitions` are expanded by now, so those serve only as suggestions.
pub(crate) fn check_calls(expr: &Expr, definitions: &Definitions) -> Result<()> {
    if let ExprKind::Call {
        name,
        args,
        expand_last,
    } = &expr.kind
    {
        let pos = expr.span.start;
        match functions::find(name) {
            // With `...`, the number of arguments is not known yet.
            Some(_) if *expand_last => {}
            Some(function) => function
                .accepts(args.len())
                .map_err(|message| Error::new(pos, message))?,
            None if hardpan_model::functions::exists(name) => {}
            None => {
                let guess = suggestion(name, functions::names().chain(definitions.names()));
                return Err(Error::new(
                    pos,
                    format!("there is no function `{name}`{guess}"),
                ));
            }
        }
    }

    for child in expr.children() {
        check_calls(child, definitions)?;
    }
    Ok(())
}

impl Rule {
    /// What may explain why its examples fail. A mistyped name that no schema judges is simply never set.
    pub fn hints(&self) -> Vec<String> {
        if self.checks.is_empty() {
            return vec!["it has no `hcl check` block".to_owned()];
        }

        let reads = self.reads();
        let mut names = BTreeSet::new();
        for label in self.labels() {
            if !label.starts_with(['@', '*']) {
                names.extend(label.split('.'));
            }
        }
        for read in &reads {
            names.extend(read.path.split('.'));
        }

        let words = self.words_of_examples();
        let mut hints = Vec::new();
        for name in names.difference(&words) {
            let guess = suggestion(name, words.iter().copied());
            hints.push(format!("no example has `{name}`{guess}"));
        }
        hints
    }

    /// A colon is part of a word, as in `AWS::S3::Bucket`, except at the end of a YAML key.
    fn words_of_examples(&self) -> BTreeSet<&str> {
        let mut words = BTreeSet::new();
        for example in &self.examples {
            for word in example
                .code
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != ':')
            {
                words.insert(word.trim_end_matches(':'));
            }
        }
        words
    }
}
