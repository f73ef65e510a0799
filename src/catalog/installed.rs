//! The remote modules that `terraform init` downloaded, by address and release.

use std::path::{Path, PathBuf};

use hardpan_iac::{Tree, terraform};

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
    let installed = |terraform::Installed { key, source, version, dir }| {
        let address = Address::parse(&source);
        let version = version.as_ref().or(address.reference.as_ref()).and_then(|text| Version::parse(text));
        let call = key.rsplit('.').next()?.to_owned();
        (!source.is_empty() && !source.starts_with('.')).then_some(Installed { call, address, version, dir })
    };
    terraform::installed_modules(tree, root).into_iter().filter_map(installed).collect()
}
