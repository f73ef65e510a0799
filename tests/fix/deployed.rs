//! Fixes in code that has several environments.

use crate::project::{Project, Scanned, UNENCRYPTED};

const DISK: &str = r#"variable "encrypt" {
  default = false
}
resource "aws_ebs_volume" "data" {
  availability_zone = "eu-west-1a"
  encrypted         = var.encrypt
  size              = 10
}
"#;

fn fix(project: &Project, target: &str) -> serde_json::Value {
    let args = [
        "fix",
        "--unsafe",
        "--write",
        "--rule",
        UNENCRYPTED,
        "--format",
        "json",
        target,
    ];
    Scanned::of(&project.run(&args)).report
}

#[test]
fn each_environment_is_fixed_where_it_sets_the_value() {
    let project = Project::new(&[
        ("main.tf", DISK),
        ("envs/dev.tfvars", "# All defaults.\n"),
        ("envs/prod.tfvars", "encrypt = false\n"),
        ("envs/qa.tfvars", "encrypt = false\n"),
    ]);
    let outcome = fix(&project, ".");
    assert_eq!(project.scan(&[]).status, 0, "{outcome:#}");
    assert_eq!(project.read("envs/prod.tfvars"), "encrypt = true\n");
    assert_eq!(project.read("main.tf"), DISK.replace("false", "true"));
}

#[test]
fn shared_code_is_left_alone_if_one_environment_accepts_the_finding() {
    let comment =
        format!("# hardpan:ignore {UNENCRYPTED} env=prod restored from an old snapshot\nresource");
    let in_the_block = DISK.replace("var.encrypt", "false");

    for code in [DISK, &in_the_block] {
        let code = code.replace("resource", &comment);
        for target in [".", "dev.tfvars"] {
            let project = Project::new(&[
                ("main.tf", &code),
                ("dev.tfvars", "\n"),
                ("prod.tfvars", "\n"),
            ]);
            let outcome = fix(&project, target);
            assert_eq!(project.read("main.tf"), code, "{outcome:#}");
            assert!(outcome["advice"][0]["reason"].is_string(), "{outcome:#}");
        }
    }
}
