//! A template as it is written, for checks that evaluate nothing.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hardpan_model::invalid::Invalid;
use hardpan_syntax::Span;
use hardpan_syntax::node::Node;
use smol_str::SmolStr;

use super::document::Document;

/// A template with its includes, or a service's variables, filled in. All its environments share it.
#[derive(Clone, Debug)]
pub struct WrittenTemplate {
    pub(super) document: Arc<Document>,
    /// The templates that it nests in this deployment, by logical ID.
    pub children: Vec<(SmolStr, Self)>,
}

impl WrittenTemplate {
    pub(super) fn new(document: &Arc<Document>) -> Self {
        Self {
            document: Arc::clone(document),
            children: Vec::new(),
        }
    }

    pub fn path(&self) -> &Path {
        self.document.path()
    }

    pub fn root(&self) -> &Node {
        &self.document.root
    }

    /// Whether it is a service of the Serverless Framework.
    pub fn is_service(&self) -> bool {
        self.document.is_service
    }

    /// Whether part of a key or a scalar is filled in before CloudFormation sees it, and is not known here.
    pub fn has_hole_in(&self, text: &str) -> bool {
        self.document.holes.are_in(text)
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        self.document.files.span(range)
    }

    pub fn text(&self, range: Range<usize>) -> &str {
        self.document.files.text(range)
    }

    /// What `validate` finds. It runs for the first environment that asks.
    pub fn faults(&self, validate: impl FnOnce() -> Vec<Invalid>) -> &[Invalid] {
        self.document.faults.get_or_init(validate)
    }
}
