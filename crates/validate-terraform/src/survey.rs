//! Tells the rules and the fixer what a deployment is made of.

use hardpan_readers::Configuration;

use crate::Validator;
use crate::module_tree::ModuleTree;
use crate::releases::Releases;

impl Validator<'_> {
    /// Fills in a configuration's `releases` and `local_modules`, if it is made of Terraform source.
    pub fn survey(&self, configuration: &mut Configuration) {
        let Some((root, provenance)) = &configuration.root_module else {
            return;
        };
        let tree = ModuleTree::load(self.loader, root, *provenance);
        let (releases, _) = Releases::choose(&tree, self.loader, self.catalog, &self.library);

        configuration.releases = releases.in_use;
        configuration.local_modules = tree.own_modules().map(|one| one.dir.clone()).collect();
    }
}
