//! `hardpan validate` as a command, the cases of tests/fixtures/mistakes, and validity in a scan.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{column, hardpan, json_of};
use crate::marks::{folder_with, report_of};

const QUEUE: &str = "resource \"aws_sqs_queue\" \"a\" {\n  name = \"a\"\n}\n";

/// The exit status, and what was printed.
fn run(folder: &TempDir, args: &[&str]) -> (i32, String) {
    let output = hardpan().current_dir(folder).args(args).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
fn each_mistake_is_found_at_its_line() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/mistakes");
    let mut count = 0;
    for case in fs::read_dir(cases)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let expected: Value =
            serde_json::from_str(&fs::read_to_string(case.join("expected.json")).unwrap()).unwrap();
        for command in ["validate", "scan"] {
            let report = json_of(&[command, case.to_str().unwrap(), "--fail-on", "none"]);
            let is_it = |finding: &&Value| {
                finding["rule"].as_str().unwrap().starts_with("invalid-")
                    && matches!(finding["severity"].as_str(), Some("medium" | "high"))
            };
            let found: Vec<_> = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(is_it)
                .collect();
            let lines: Vec<_> = found.iter().map(|finding| &finding["line"]).collect();
            assert_eq!(
                lines,
                [&expected["line"]],
                "{command} {}: {found:#?}",
                case.display()
            );
        }
        count += 1;
    }
    assert_eq!(count, 20);
}

#[test]
fn the_exit_status_says_whether_the_code_would_be_refused() {
    let unconfirmed = QUEUE.replace("name", "mirror");
    for (code, args, status, ending) in [
        (QUEUE, &[][..], 0, "Valid: "),
        (&QUEUE.replace("name", "nme"), &[], 1, "Invalid: "),
        (&QUEUE.replace('}', ""), &[], 1, "Invalid: "),
        (&unconfirmed, &[], 0, "No certain fault: "),
        (
            &unconfirmed,
            &["--fail-on", "medium"],
            1,
            "No certain fault: ",
        ),
        (
            "resource \"google_pubsub_topic\" \"a\" {\n  name = \"jobs\"\n}\n",
            &[],
            0,
            "Valid: ",
        ),
    ] {
        let folder = folder_with(&[("main.tf", code)]);
        let (actual, text) = run(&folder, &[&["validate"], args].concat());
        assert_eq!(actual, status, "{code}\n{text}");
        assert!(
            text.lines().last().unwrap().starts_with(ending),
            "{code}\n{text}"
        );
    }
    assert_eq!(run(&folder_with(&[]), &["validate"]).0, 2);
}

#[test]
fn a_misspelt_variable_is_a_finding_and_no_call_for_a_value() {
    let code = r#"
variable "admin_cidr" { default = "0.0.0.0/0" }
resource "aws_vpc_security_group_ingress_rule" "ssh" {
  security_group_id = "sg-0123456789abcdef0"
  ip_protocol       = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_ipv4         = var.admin_range
}
"#;
    let (status, text) = run(&folder_with(&[("main.tf", code)]), &["scan"]);
    assert_eq!(status, 1);
    assert!(
        text.contains("did you mean `var.admin_cidr`?") && !text.contains("--var"),
        "{text}"
    );
}

#[test]
fn a_baseline_accepts_only_the_faults_that_it_holds() {
    let folder = folder_with(&[("main.tf", &QUEUE.replace("name", "nme"))]);
    assert_eq!(run(&folder, &["scan", "--write-baseline", "b.json"]).0, 0);
    assert_eq!(run(&folder, &["scan", "--baseline", "b.json"]).0, 0);

    fs::write(
        folder.path().join("main.tf"),
        QUEUE.replace("name", "tag = {}\n  nme"),
    )
    .unwrap();
    let (status, text) = run(
        &folder,
        &["scan", "--baseline", "b.json", "--format", "json"],
    );
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        (status, column(&report["findings"], "rule")),
        (1, vec!["invalid-argument"])
    );
}

#[test]
fn a_module_that_two_roots_call_has_each_fault_once() {
    let call = "provider \"aws\" {}\nmodule \"NAME\" {\n  source = \"../queue\"\n}\n";
    let folder = folder_with(&[
        ("a/main.tf", &call.replace("NAME", "a")),
        ("b/main.tf", &call.replace("NAME", "b")),
        ("queue/main.tf", &QUEUE.replace("name", "nme")),
    ]);
    assert_eq!(
        column(&report_of(&folder)["findings"], "file"),
        ["queue/main.tf"]
    );
}

#[test]
fn long_chains_and_many_faults_are_validated() {
    const SIZE: usize = 5_000;

    let mut code = "locals {\n  l0 = 1\n".to_owned();
    for number in 1..SIZE {
        code += &format!(
            "  l{number} = can(local.l{}) ? local.missing_{number} : 0\n",
            number - 1
        );
    }
    let report = report_of(&folder_with(&[("main.tf", &(code + "}\n"))]));
    assert_eq!(report["summary"]["high"], SIZE - 1);
}

/// Seeded: whatever is done to valid code, the answer is a report.
#[test]
fn no_mutant_breaks_the_validator() {
    const MUTANTS: usize = 400;
    const WORDS: [&str; 12] = [
        "[0]",
        "[*]",
        ".id",
        "null",
        "dynamic",
        "content",
        "each",
        "{}",
        "var",
        "é",
        "\"\"",
        "lifecycle",
    ];

    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/mistakes");
    let mut paths: Vec<_> = fs::read_dir(cases)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let samples: Vec<_> = paths
        .iter()
        .filter_map(|path| fs::read_to_string(path.join("main.tf")).ok())
        .collect();

    let mut random = fastrand::Rng::with_seed(19);
    let mut files = Vec::new();
    for number in 0..MUTANTS {
        let sample = &samples[random.usize(..samples.len())];
        let words: Vec<_> = sample
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        let (old, other) = (
            words[random.usize(..words.len())],
            words[random.usize(..words.len())],
        );
        let new = [other, WORDS[random.usize(..WORDS.len())]][random.usize(..2)];
        let text = sample.replacen(
            old,
            &[new.to_owned(), format!("{old}{new}")][random.usize(..2)],
            1,
        );
        files.push((format!("m{number}/main.tf"), text));
    }

    let files: Vec<_> = files
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .collect();
    let report = report_of(&folder_with(&files));
    assert!(report["summary"]["high"].as_u64().unwrap() > MUTANTS as u64 / 2);
}
