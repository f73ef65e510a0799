//! What a local module reads of its untyped inputs, worked out from its source as for a module of the catalog.

use hardpan_readers::terraform::Module;
use hardpan_readers::terraform::address::Address;
use hardpan_syntax::hcl::Block;

use crate::calls::Call;
use crate::fit::DroppedField;
use crate::interface::Interface;
use crate::{extract, unread};

pub struct LocalWiring(Interface);

impl LocalWiring {
    /// This goes through all of the module's expressions, so it is worth keeping.
    pub fn of(module: &Module) -> Self {
        let facts = extract::facts("", module);
        Self(Interface::read(facts.iter().map(String::as_str)))
    }

    /// The fields that a call writes and the module never reads, each with its input.
    pub fn unread_fields(&self, block: &Block) -> Vec<(String, DroppedField)> {
        let call = Call {
            block,
            address: Address::parse(""),
            constraint: None,
            reads: Vec::new(),
        };
        let fields = unread::fields(&call, &self.0).into_iter();
        fields
            .map(|(input, field)| (input.to_owned(), field))
            .collect()
    }
}
