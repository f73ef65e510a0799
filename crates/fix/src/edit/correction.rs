//! Writes what a validator is certain was meant, such as `retention_in_days` for `retention_days`.

use hardpan_model::invalid::Correction;
use hardpan_syntax::Pos;
use hardpan_syntax::hcl::{Body, Expr};

use super::editor::check_is_no_wrapper;
use super::layout::{line_end, line_start};
use super::parsed::{ParsedFile, SyntaxTree, block_at};
use super::{EditResult, Editor};

impl Editor<'_> {
    pub fn correct(&mut self, correction: &Correction) -> EditResult {
        let parsed = self.parsed_at(correction.span.start)?;
        check_is_no_wrapper(&parsed.file)?;
        let range = parsed.range(correction.span);
        self.splice(&parsed, range.clone(), &correction.text)?;

        // The right name may be what marks its line as a secret, as `password` does and `pasword` does not.
        let text = parsed.text();
        let line = line_start(text, range.start)..line_end(text, range.end);
        let (before, after) = (&text[line.start..range.start], &text[range.end..line.end]);
        let corrected = [before, &correction.text, after].concat();
        let secrecy = &self.shared.secrecy;
        self.edit.shows_secret |= secrecy.is_shown_by(&parsed.file, line, &corrected);

        // The lines of a heredoc may look like arguments, but their spaces are part of its value.
        if let SyntaxTree::Native(body) = &parsed.tree
            && let Some(expr) = argument_at(body, correction.span.start)
        {
            self.keeps_columns |= is_in_heredoc(&parsed, expr, correction.span.start);
        }
        Ok(())
    }
}

/// The value of the argument that holds `pos`, at any depth of blocks.
fn argument_at(body: &Body, pos: Pos) -> Option<&Expr> {
    if let Some(block) = block_at(body, pos) {
        return argument_at(&block.body, pos);
    }
    let attributes = &body.attributes;
    let index = attributes.partition_point(|attribute| attribute.span.end <= pos);
    Some(&attributes.get(index)?.value)
}

fn is_in_heredoc(parsed: &ParsedFile, mut expr: &Expr, pos: Pos) -> bool {
    while expr.span.contains(pos) {
        if parsed.text()[parsed.range(expr.span)].starts_with("<<") {
            return true;
        }
        let mut children = expr.children().into_iter();
        match children.find(|child| child.span.contains(pos)) {
            Some(child) => expr = child,
            None => break,
        }
    }
    false
}
