//! Splits a scan into groups of configurations that share no file, so that each is re-scanned alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hardpan_iac::terraform;
use rustc_hash::FxHashMap;

use super::store::Store;
use super::survey::Survey;
use crate::scan::{Request, Variable};

/// The roots of some configurations.
pub type Group = BTreeSet<PathBuf>;

pub fn independent(survey: &Survey, store: &Store, request: &Request) -> Vec<Group> {
    let mut by_owner = FxHashMap::<&Path, Vec<&Path>>::default();
    for path in survey.files.iter().map(|file| file.path.as_path()) {
        let is_of_module = terraform::is_source_file(path) || terraform::is_variables_file(path);
        by_owner.entry(path.parent().filter(|_| is_of_module).unwrap_or(path)).or_default().push(store.real(path));
    }
    // A file of variables that the user names is read by every root module.
    let shares_variables =
        !survey.settings.var_files.is_empty() || request.variables.iter().any(|one| matches!(one, Variable::File(_)));
    let mut leaders: Vec<_> = (0..survey.parts.len()).collect();
    let mut first_reader = FxHashMap::<&Path, usize>::default();
    for (at, part) in survey.parts.values().enumerate().filter(|(_, part)| !part.is_plan) {
        let places = part.places(&survey.workspace);
        let files = places.iter().filter_map(|place| by_owner.get(place.as_path())).flatten().copied();
        let variables = (shares_variables && survey.workspace.tree.is_dir(&part.root)).then_some(Path::new(""));
        for file in files.chain(variables) {
            let other = leader(&leaders, *first_reader.entry(file).or_insert(at));
            let own = leader(&leaders, at);
            leaders[own.max(other)] = own.min(other);
        }
    }
    let mut groups = vec![Group::new(); leaders.len()];
    for (at, root) in survey.parts.keys().enumerate() {
        groups[leader(&leaders, at)].insert(root.to_path_buf());
    }
    groups.retain(|group| !group.is_empty());
    groups
}

fn leader(leaders: &[usize], mut at: usize) -> usize {
    while leaders[at] != at {
        at = leaders[at];
    }
    at
}
