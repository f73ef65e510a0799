//! What the modules that a folder calls ask of the providers' versions.

use hardpan_readers::terraform;
use hardpan_syntax::hcl::Block;

use crate::module::Folder;
use crate::{Catalog, calls};

/// What one call of a registry or git module asks.
pub struct CallRequirements<'a> {
    pub block: &'a Block,
    /// A provider's name and a constraint on it. `None` if the catalog lacks the module or its release.
    pub providers: Option<Vec<(String, String)>>,
}

/// For each of a folder's calls that is not local.
pub fn requirements_of_calls<'a>(
    catalog: &Catalog,
    folder: &'a terraform::Module,
) -> Vec<CallRequirements<'a>> {
    let mut all = Vec::new();
    for call in calls::find(folder) {
        all.push(CallRequirements {
            block: call.block,
            providers: provider_constraints(catalog, &call),
        });
    }
    all
}

fn provider_constraints(catalog: &Catalog, call: &calls::Call) -> Option<Vec<(String, String)>> {
    let (module, folder) = catalog.module_for(&call.address)?;
    let Folder::Read(interface) = module.folder(folder, call.release_of(module)?) else {
        return None;
    };

    let mut constraints = Vec::new();
    for requirement in &interface.requirements {
        if requirement.name != "terraform" {
            constraints.push((requirement.name.clone(), requirement.constraint.clone()));
        }
    }
    Some(constraints)
}
