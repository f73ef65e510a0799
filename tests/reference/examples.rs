use std::process::Command;

use serde_json::json;

use crate::common::{BINARY, Session};
use crate::has_note;

const TERRAFORM_TYPES: &str = include_str!("samples/common-terraform-types.txt");
const TEMPLATE_TYPES: &str = include_str!("samples/common-cloudformation-types.txt");

#[test]
fn the_examples_of_common_types_pass_a_scan() {
    let mut session = Session::start(&[]);
    let cases = [
        (TERRAFORM_TYPES, "6", "main.tf"),
        (TERRAFORM_TYPES, "5", "main.tf"),
        (TEMPLATE_TYPES, "", "template.yaml"),
    ];
    for (names, version, file) in cases {
        for name in names.lines() {
            let reply = session.call("get_reference", json!({ "name": name, "version": version }));
            let files = json!({ file: reply["example"] });
            let report = session.call("scan", json!({ "files": files, "min_severity": "medium" }));
            assert_eq!(
                [&report["findings"], &report["errors"]],
                [&json!([]); 2],
                "{name} {version}"
            );
        }
    }
}

#[test]
fn a_reply_names_the_findings_that_its_example_keeps() {
    let mut session = Session::start(&[]);
    let reply = session.call("get_reference", json!({ "name": "aws_iam_user_policy" }));
    assert!(has_note(&reply, "low: iam-user-direct-policy"));

    let reply = session.call("get_reference", json!({ "name": "aws_iam_role" }));
    assert!(has_note(&reply, "no finding"));
}

#[test]
#[ignore = "needs OpenTofu with the AWS provider, and cfn-lint"]
fn the_examples_of_common_types_validate() {
    for (provider, names) in [("aws", TERRAFORM_TYPES), ("cloudformation", TEMPLATE_TYPES)] {
        let output = Command::new("python3")
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/scripts/check_examples.py"
            ))
            .args([provider, "--hardpan", BINARY, "--only"])
            .args(names.lines())
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            report.contains("(100.0%) accepted"),
            "{report}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
