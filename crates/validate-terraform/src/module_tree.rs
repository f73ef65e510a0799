//! The modules of one deployment whose source is on disk.

use std::sync::Arc;

use hardpan_model::Provenance;
use hardpan_readers::terraform::{Loader, Module};
use hardpan_syntax::Pos;
use hardpan_syntax::tree::repository_root;
use rustc_hash::FxHashSet;

/// A root module and every local module that it calls, each once, whether or not the call has an instance.
pub struct ModuleTree {
    /// The root comes first.
    pub modules: Vec<Arc<Module>>,
    /// The root seems to be a module that code elsewhere calls, which then chooses its providers and values.
    pub is_reusable: bool,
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
            is_reusable: is_reusable(root),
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

/// Whether a root seems to be a module that code elsewhere calls.
pub fn is_reusable(root: &Module) -> bool {
    if has_backend(root) {
        return false;
    }

    // Folders above the repository say nothing about it.
    let top = repository_root(&root.dir).or(root.dir.ancestors().nth(2));
    let within = root
        .dir
        .strip_prefix(top.unwrap_or(&root.dir))
        .unwrap_or(&root.dir);
    let is_among_modules = within
        .iter()
        .any(|name| name == "modules" || name == "module");

    let has_interface = root.variables.iter().len() > 0
        && (root.outputs.iter().len() > 0 || !root.settings.is_empty());
    is_among_modules || (has_interface && root.providers.iter().len() == 0)
}

pub fn has_backend(module: &Module) -> bool {
    let mut settings = module.settings.iter().flat_map(|block| &block.body.blocks);
    settings.any(|block| matches!(block.kind.as_str(), "backend" | "cloud"))
}

/// Whether every file of the module was read, so that what it does not declare is certainly missing.
pub fn is_whole(module: &Module) -> bool {
    !module.files.is_empty() && module.errors.is_empty() && module.encrypted_files.is_empty()
}
