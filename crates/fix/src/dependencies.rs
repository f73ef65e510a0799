//! Which deployment reads which file, and so which deployments an edit can change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardpan_model::Deployment;
use hardpan_readers::folder_of;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::snapshot::{ScannedDeployment, Snapshot};
use crate::source_files::SourceFiles;

/// The files of each deployment, and the deployments of each file. Plans are left out, since no edit changes one.
#[derive(Default)]
pub struct Dependencies {
    files: FxHashMap<Deployment, Vec<Arc<Path>>>,
    /// By real path.
    dependents: FxHashMap<PathBuf, Vec<Dependent>>,
}

/// A deployment that reads a file.
pub struct Dependent {
    pub deployment: Deployment,
    /// The path by which it reads the file, which may be a link.
    pub path: Arc<Path>,
}

impl Dependencies {
    pub fn new(snapshot: &Snapshot, files: &SourceFiles) -> Self {
        let mut dependencies = Self::default();
        for (deployment, scanned) in &snapshot.deployments {
            if scanned.resources.is_plan {
                continue;
            }

            let mut paths = Vec::new();
            for path in files_read_by(scanned, files) {
                let real_path = files.real_path(path).to_owned();
                let path = Arc::<Path>::from(path);
                let dependents = dependencies.dependents.entry(real_path).or_default();
                dependents.push(Dependent {
                    deployment: deployment.clone(),
                    path: Arc::clone(&path),
                });
                paths.push(path);
            }
            dependencies.files.insert(deployment.clone(), paths);
        }
        dependencies
    }

    /// The paths by which a deployment reads its files.
    pub fn files_of(&self, deployment: &Deployment) -> &[Arc<Path>] {
        self.files.get(deployment).map_or(&[], Vec::as_slice)
    }

    pub fn dependents_of(&self, real_path: &Path) -> &[Dependent] {
        self.dependents.get(real_path).map_or(&[], Vec::as_slice)
    }

    /// The deployments that read any of these files.
    pub fn deployments_reading<'p>(
        &self,
        real_paths: impl IntoIterator<Item = &'p Path>,
    ) -> BTreeSet<Deployment> {
        // Many edits share a file, and a module's file may have many dependents.
        let distinct_paths: FxHashSet<_> = real_paths.into_iter().collect();
        distinct_paths
            .into_iter()
            .flat_map(|path| self.dependents_of(path))
            .map(|dependent| dependent.deployment.clone())
            .collect()
    }
}

fn files_read_by<'s>(scanned: &'s ScannedDeployment, files: &SourceFiles) -> BTreeSet<&'s Path> {
    let mut paths = BTreeSet::new();

    // A folder may also hold files that are deployments of their own, such as a template beside `main.tf`.
    for folder in module_folders(scanned) {
        for file in scanned.scan.files_in(&folder) {
            if folder_of(&file.path).is_some() {
                paths.insert(file.path.as_path());
            }
        }
    }

    // A template's root is itself a file. An input that is not among the sources, as a parameter file is not, is never
    // edited, and would only tie together deployments that can be fixed apart.
    let deployment = scanned.deployment();
    let value_files = &scanned.resources.configuration.value_files;
    let inputs = value_files.iter().map(PathBuf::as_path);
    for path in inputs.chain([&*deployment.root]) {
        if files.contains(path) {
            paths.insert(path);
        }
    }
    paths
}

/// The deployment's root, and the folders of the modules that it calls.
fn module_folders(scanned: &ScannedDeployment) -> FxHashSet<PathBuf> {
    // All instances of a block start at one position, which need be looked up only once.
    let block_starts: FxHashSet<_> = scanned
        .resources
        .iter()
        .filter(|resource| !resource.calls.is_empty())
        .map(|resource| resource.span.start)
        .collect();

    let mut folders = FxHashSet::default();
    folders.insert(scanned.deployment().root.to_path_buf());

    // A module is validated, and so may be corrected, even if no call of it has an instance.
    let local_modules = &scanned.resources.configuration.local_modules;
    folders.extend(local_modules.iter().cloned());

    for start in block_starts {
        if let Some(place) = scanned.locate(start) {
            folders.insert(place.file.path.with_file_name(""));
        }
    }
    folders
}
