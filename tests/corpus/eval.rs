//! `hardpan eval`, and the golden cases.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::common::{error_of, hardpan};
use crate::tables::in_repository;

const VOLUMES: &str = "resource \"aws_ebs_volume\" \"disk\" {\n  count     = 2\n  encrypted = false\n  availability_zone = \"eu-west-1a\"\n  size = 8\n}\n";

fn add_case(folder: &Path, name: &str, code: &str, label: &str) {
    let case = folder.join("cases").join(name);
    fs::create_dir_all(case.join("input")).unwrap();
    fs::write(case.join("input/main.tf"), code).unwrap();
    fs::write(case.join("expected.json"), label).unwrap();
}

/// The exit status and the scan's scores.
fn scored(folder: &Path) -> (i32, Value) {
    let output = hardpan()
        .arg("eval")
        .arg(folder)
        .args(["--only", "cases", "--format", "json"])
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["scan"].take(),
    )
}

#[test]
fn every_golden_case_comes_out_as_labelled() {
    let (status, scores) = scored(&in_repository("golden"));
    let cases = scores["cases"].as_array().unwrap();
    let failed: Vec<_> = cases
        .iter()
        .filter(|case| case["misses"] != json!([]))
        .collect();
    assert!(status == 0 && failed.is_empty(), "{failed:#?}");
    assert!(cases.len() >= 90);
}

#[test]
fn each_kind_of_miss_is_counted() {
    let folder = tempfile::tempdir().unwrap();
    let findings = json!([
        { "rule": "CKV_AWS_3", "resource": "aws_ebs_volume.disk[0]", "severity": "critical", "line": 1 },
        { "rule": "CKV_AWS_3", "resource": "aws_ebs_volume.gone", "severity": "high" },
        { "rule": "CKV_AWS_17", "resource": "aws_db_instance.gone", "severity": "critical" },
    ]);
    let label = json!({ "scan": "input", "from": "high", "findings": findings });
    add_case(folder.path(), "listed", VOLUMES, &label.to_string());
    let (status, scores) = scored(folder.path());
    let wanted = json!({
        "precision": 0.5, "recall": 1.0 / 3.0, "f1": 0.4,
        "true_positives": 1, "false_positives": 1, "false_negatives": 2,
        "wrong_severity": 1, "wrong_line": 1, "missing_citation": 0,
    });
    assert_eq!((status, &scores["overall"]), (1, &wanted));
}

#[test]
fn a_broken_case_fails_alone() {
    let folder = tempfile::tempdir().unwrap();
    let counted =
        |name: &str, count: u8| json!({ "scan": "input", "counts": { name: count } }).to_string();
    let cases = [
        ("a-label", VOLUMES, "{".to_owned(), "not a valid label"),
        ("b-name", VOLUMES, counted("CKV_AWS_99999", 0), "is no rule"),
        (
            "c-code",
            "resource {",
            counted("CKV_AWS_3", 0),
            "input/main.tf",
        ),
        (
            "d-empty",
            VOLUMES,
            json!({ "scan": "input" }).to_string(),
            "expects nothing",
        ),
        (
            "e-exit",
            VOLUMES,
            json!({ "scan": "input", "exit": 0 }).to_string(),
            "exit status 1, not 0",
        ),
        (
            "f-count",
            VOLUMES,
            counted("CKV_AWS_3", 1),
            "2 found, not 1",
        ),
    ];
    cases
        .iter()
        .for_each(|(name, code, label, _)| add_case(folder.path(), name, code, label));
    add_case(
        folder.path(),
        "g-right",
        VOLUMES,
        &format!("\u{feff}{}", counted("CKV_AWS_3", 2)),
    );
    let (status, scores) = scored(folder.path());
    assert_eq!((status, &scores["passed"]), (1, &json!(1)));
    for ((_, _, _, cause), case) in cases.iter().zip(scores["cases"].as_array().unwrap()) {
        assert!(
            case["misses"][0].as_str().unwrap().contains(cause),
            "{case}"
        );
    }
}

#[test]
fn an_output_folder_gets_markdown_and_json() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        error_of(hardpan().arg("eval").arg(folder.path())).contains("neither cases/ nor queries/")
    );
    add_case(
        folder.path(),
        "disks",
        VOLUMES,
        r#"{ "scan": "input", "counts": { "CKV_AWS_3": 2 }, "exit": 1 }"#,
    );
    let output = hardpan()
        .current_dir(folder.path())
        .args(["eval", ".", "--output", "out"])
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"Cases that pass: 1 of 1"));
    let read = |name| fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    assert!(read("eval.md").contains("| `disks` | 1.000 | 1.000 | 1.000 | 2 | 0 | 0 |"));
    assert_eq!(
        serde_json::from_str::<Value>(&read("eval.json")).unwrap()["scan"]["overall"]["true_positives"],
        2
    );
}
