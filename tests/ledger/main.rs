//! What a scan says that it did not judge, and the modules that it finds its way into, through the real binary.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../scan/project.rs"]
mod project;

mod blocks;
#[cfg(unix)]
mod cases;
mod formats;
mod hidden;
mod languages;
mod modules;
mod status;

use std::process::Command;

use project::{Project, Scanned};

/// A resource with no finding at or above the default gate, and no undetermined check.
const SOUND: &str = "resource \"aws_ebs_volume\" \"sound\" {\n  availability_zone = \"eu-west-1a\"\n  size = 8\n  encrypted = true\n}\n";
const GOOGLE: &str = "resource \"google_storage_bucket_iam_member\" \"all\" {\n  role = \"roles/storage.admin\"\n  member = \"allUsers\"\n  bucket = \"records\"\n}\n";

/// Each entry of the ledger, as `kind path`.
fn ledger(scanned: &Scanned) -> Vec<String> {
    let mut entries = Vec::new();
    for entry in scanned.report["not_read"].as_array().unwrap() {
        let field = |name: &str| entry[name].as_str().unwrap();
        assert!(!field("reason").is_empty() && !field("advice").is_empty());
        entries.push(format!("{} {}", field("kind"), field("path")));
    }

    if !entries.is_empty() {
        assert_eq!(scanned.report["summary"]["complete"], false);
    }
    entries
}

/// The reason of the ledger's entry at a position.
fn reason(scanned: &Scanned, position: usize) -> &str {
    scanned.report["not_read"][position]["reason"]
        .as_str()
        .unwrap()
}

#[track_caller]
fn assert_complete(scanned: &Scanned) {
    assert_eq!(ledger(scanned), [""; 0]);
    assert_eq!(scanned.report["summary"]["complete"], true);
}

/// Runs git in a project, without the developer's own settings.
fn git(project: &Project, args: &[&str]) {
    let mut command = Command::new("git");
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("GIT_") {
            command.env_remove(name);
        }
    }
    let output = command
        .current_dir(project.path())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_CONFIG_GLOBAL", project.path().join("no-such-file"))
        .args(args)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[cfg(unix)]
fn link(project: &Project, name: &str, target: &str) {
    let path = project.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, path).unwrap();
}
