//! What `terraform init` says that it downloaded.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Tree, normalize};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Installed {
    /// The dotted names of the calls that lead to it.
    pub key: String,
    #[serde(default)]
    pub source: String,
    pub version: Option<String>,
    pub dir: PathBuf,
}

/// The modules of a root module's folder that are on disk. A folder that was never initialised has none.
pub fn installed_modules(tree: &Tree, root: &Path) -> Vec<Installed> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Manifest {
        modules: Vec<Installed>,
    }
    let text = tree.read(&root.join(".terraform/modules/modules.json")).unwrap_or_default();
    let listed = serde_json::from_str(&text).map_or(Vec::new(), |manifest: Manifest| manifest.modules);
    let placed = |module: Installed| {
        let dir = normalize(&root.join(module.dir.to_string_lossy().replace('\\', "/")));
        tree.is_dir(&dir).then_some(Installed { dir, ..module })
    };
    listed.into_iter().filter_map(placed).collect()
}
