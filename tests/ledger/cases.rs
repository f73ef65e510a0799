//! The cases in `tests/fixtures/deployments` and `policies`: each is something that a scan could overlook or misjudge.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;

use crate::project::Project;
use crate::{git, link};

/// A case's `expected.json`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    about: String,
    scan: String,
    /// Symbolic links to make first, each with its target.
    links: BTreeMap<String, String>,
    /// Empty folders to make first, since git stores none.
    folders: Vec<String>,
    git: Option<Git>,

    /// The number of findings by rule ID or alias.
    counts: BTreeMap<String, usize>,
    /// The kinds in the ledger.
    not_read: Option<BTreeSet<String>>,
    complete: Option<bool>,
    exit: Option<i32>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Git {
    /// The case is a repository that tracks nothing.
    Init,
    /// It tracks every file.
    Add,
}

fn set_up(folder: &Path, case: &Case) -> Project {
    let project = Project::new(&[]);
    for entry in ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
    {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            // Under its real name, such a file would hide a part of the case from this repository.
            let name = path.strip_prefix(folder).unwrap().to_str().unwrap();
            project.write(
                &name.replace("/gitignore", "/.gitignore"),
                std::fs::read(&path).unwrap(),
            );
        }
    }

    for (name, target) in &case.links {
        link(&project, name, target);
    }
    for name in &case.folders {
        std::fs::create_dir_all(project.path().join(name)).unwrap();
    }
    if case.git.is_some() {
        git(&project, &["init", "-q"]);
    }
    if case.git == Some(Git::Add) {
        git(&project, &["add", "-f", "."]);
    }
    project
}

#[test]
fn each_case_gets_its_right_answer() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let cases = ["deployments", "policies"].map(|area| fixtures.join(area).read_dir().unwrap());
    for entry in cases.into_iter().flatten() {
        let folder = entry.unwrap().path();
        let case: Case =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let scanned = set_up(&folder, &case).scan(&[&case.scan]);
        let report = &scanned.report;
        let label = format!("{}: {}\n{report:#}", folder.display(), case.about);

        for (rule, count) in &case.counts {
            assert_eq!(scanned.found(rule).len(), *count, "{rule} in {label}");
        }
        if let Some(expected) = &case.not_read {
            let entries = report["not_read"].as_array().unwrap().iter();
            let kinds: BTreeSet<_> = entries
                .map(|entry| entry["kind"].as_str().unwrap().to_owned())
                .collect();
            assert_eq!(&kinds, expected, "{label}");
        }
        if let Some(complete) = case.complete {
            assert_eq!(report["summary"]["complete"], complete, "{label}");
        }
        match case.exit {
            Some(status) => assert_eq!(scanned.status, status, "{label}"),
            None => assert_ne!(scanned.status, 2, "{label}"),
        }
    }
}
