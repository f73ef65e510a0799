//! docs/rules.md is generated from the corpus.

use std::process::Command;

use crate::common::BINARY;
use crate::tables::in_repository;

#[test]
fn the_rule_reference_is_current() {
    let script = in_repository("scripts/rule_reference.py");
    let output = Command::new("python3").arg(script).args(["--check", "--hardpan", BINARY]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
