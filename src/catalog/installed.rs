//! What `terraform init` says that it downloaded.

use std::path::{Path, PathBuf};

use hardpan_iac::{Tree, normalize};
use serde::Deserialize;

use super::address::Address;
use super::version::Version;

pub struct Installed {
    /// The name of the call that it is for.
    pub call: String,
    pub address: Address,
    pub version: Option<Version>,
    pub dir: PathBuf,
}

/// The remote modules of a root module's folder. A folder that was never initialised has none.
pub fn read(tree: &Tree, root: &Path) -> Vec<Installed> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Manifest {
        modules: Vec<Entry>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Entry {
        key: String,
        source: String,
        version: Option<String>,
        dir: String,
    }
    let installed = |Entry { key, source, version, dir }| {
        let address = Address::parse(&source);
        let version = version.as_ref().or(address.reference.as_ref()).and_then(|text| Version::parse(text));
        let (call, dir) = (key.rsplit('.').next()?.to_owned(), normalize(&root.join(dir.replace('\\', "/"))));
        (!source.is_empty() && !source.starts_with('.') && tree.is_dir(&dir)).then_some(Installed {
            call,
            address,
            version,
            dir,
        })
    };
    let text = tree.read(&root.join(".terraform/modules/modules.json")).unwrap_or_default();
    let entries = serde_json::from_str(&text).map_or(Vec::new(), |manifest: Manifest| manifest.modules);
    entries.into_iter().filter_map(installed).collect()
}
