//! The modules of one deployment whose source is on disk.

use std::sync::Arc;

use hardpan_model::Provenance;
use hardpan_readers::terraform::{Loader, Module};
use hardpan_syntax::Pos;
use rustc_hash::FxHashSet;

/// A root module and every local module that it calls, each once, whether or not the call has an instance.
pub struct ModuleTree {
    /// The root comes first.
    pub modules: Vec<Arc<Module>>,
    /// The root configures a provider or a backend. If not, it may be a module that code elsewhere calls.
    pub is_deployed: bool,
    /// A call leads to a folder that is not there, or has a computed source.
    pub has_lost_call: bool,
    /// A wrapper downloads the root, so its code is not the user's.
    is_downloaded: bool,
}

impl ModuleTree {
    /// For a root whose code may not be the user's.
    pub fn load(loader: &Loader, root: &Arc<Module>, provenance: Provenance) -> Self {
        Self {
            is_downloaded: provenance != Provenance::Local,
            ..Self::of_root(loader, root)
        }
    }

    pub fn of_root(loader: &Loader, root: &Arc<Module>) -> Self {
        let mut tree = Self {
            modules: vec![Arc::clone(root)],
            is_deployed: is_deployed(root),
            has_lost_call: false,
            is_downloaded: false,
        };
        let mut seen = FxHashSet::from_iter([root.dir.clone()]);

        // The list grows as calls are followed.
        let mut next = 0;
        while let Some(module) = tree.modules.get(next).cloned() {
            for (_, call) in module.calls.iter() {
                let source = call.body.expr("source");
                tree.has_lost_call |= source.is_some_and(|source| source.as_str().is_none());

                let Some(dir) = loader.called_dir(&module, call) else {
                    continue;
                };
                if !seen.insert(dir.clone()) {
                    continue;
                }
                if loader.tree.is_dir(&dir) {
                    tree.modules.push(loader.load(&dir));
                } else {
                    tree.has_lost_call = true;
                }
            }
            next += 1;
        }
        tree
    }

    pub fn root(&self) -> &Arc<Module> {
        &self.modules[0]
    }

    /// Those that the user can edit.
    pub fn own_modules(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.modules.iter().filter(|_| !self.is_downloaded)
    }

    /// Whether a place is in the default of a root variable, which a run may override.
    pub fn is_in_root_default(&self, pos: Pos) -> bool {
        let mut variables = self.root().variables.iter();
        variables.any(|(_, variable)| variable.block.span.contains(pos))
    }
}

fn is_deployed(root: &Module) -> bool {
    let mut settings = root.settings.iter().flat_map(|block| &block.body.blocks);
    root.providers.iter().len() > 0
        || settings.any(|block| matches!(block.kind.as_str(), "backend" | "cloud"))
}

/// Whether every file of the module was read, so that what it does not declare is certainly missing.
pub fn is_whole(module: &Module) -> bool {
    !module.files.is_empty() && module.errors.is_empty() && module.encrypted_files.is_empty()
}
