//! A renamed rule still answers to the ID that it had.

use crate::project::Project;

const FORMER: &str = "policy-unknown-action";
const CURRENT: &str = "invalid-policy-action";

const POLICY: &str = r#"resource "aws_iam_policy" "reader" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "s3:ListObjects"
      Resource = "arn:aws:s3:::orders"
    }]
  })
}
"#;

fn baseline(version: u32, faults: &str) -> String {
    let entry = format!(r#""root": ".", "resource": "aws_iam_policy.reader", "rule": "{FORMER}""#);
    format!(r#"{{"hardpan_baseline": {version}, "findings": [{{{entry}{faults}}}]}}"#)
}

#[test]
fn it_selects_a_fix_and_explains_the_rule() {
    let key = "resource \"aws_kms_key\" \"data\" {\n  deletion_window_in_days = 31\n}\n";
    let project = Project::new(&[("main.tf", key)]);
    let former = "kms-key-deletion-window-invalid";
    project.run(&["fix", "--write", "--rule", former]);
    assert_eq!(project.read("main.tf"), key.replace("31", "30"));

    let page = project.run(&["explain", FORMER]).stdout;
    assert!(String::from_utf8(page).unwrap().contains(CURRENT));
}

#[test]
fn it_works_in_a_comment_above_the_resource_or_its_policy() {
    for line in ["resource ", "  policy = "] {
        let comment = format!("# hardpan:ignore {FORMER} -- kept for an old client\n{line}");
        let scanned = Project::new(&[("main.tf", &POLICY.replace(line, &comment))]).scan(&[]);
        assert!(scanned.found(CURRENT).is_empty(), "{line}");
        assert_eq!(scanned.entries("suppressed", CURRENT).len(), 1, "{line}");
    }
}

#[test]
fn it_works_in_the_settings() {
    let scan = |settings: String| {
        Project::new(&[("main.tf", POLICY), ("hardpan.toml", &settings)]).scan(&[])
    };

    let raised = scan(format!("[scan.severity]\n{FORMER} = \"critical\"\n"));
    assert_eq!(
        raised.entries("findings", CURRENT)[0]["severity"],
        "critical"
    );

    let ignored = scan(format!(
        "[[ignore]]\nrule = \"{FORMER}\"\nreason = \"old client\"\n"
    ));
    assert_eq!(ignored.entries("suppressed", CURRENT).len(), 1);
}

#[test]
fn it_works_in_a_baseline_of_each_version() {
    let accepted = |stored: String| {
        let project = Project::new(&[("main.tf", POLICY), ("base.json", &stored)]);
        let scanned = project.scan(&["--baseline", "base.json"]);
        scanned.entries("suppressed", CURRENT).len() == 1
    };
    assert!(accepted(baseline(1, "")));
    assert!(accepted(baseline(2, r#", "faults": ["s3:ListObjects"]"#)));
    assert!(!accepted(baseline(2, r#", "faults": ["s3:HeadObject"]"#)));
}

#[test]
fn a_page_of_that_name_still_replaces_the_rule() {
    let page = "---\ntitle: Switched off\nseverity: info\n---\nNot checked here.\n";
    let project = Project::new(&[("main.tf", POLICY), (&format!("rules/{FORMER}.md"), page)]);
    assert_eq!(project.scan(&[]).found(CURRENT).len(), 1);
    assert!(
        project
            .scan(&["--rules", "rules"])
            .found(CURRENT)
            .is_empty()
    );
}
