//! The schemas overrule a rule's page on what forces replacement, and on the names that it uses.

use crate::case::{Case, page};
use crate::project::Project;

fn safe_fix(header: &str, path: &str, value: &str) -> String {
    format!(
        "{header} {{\n  fail = self.{path} != {value}\n  fix {{\n    set  = {{ {path} = {value} }}\n    safe = true\n  }}\n}}"
    )
}

#[test]
fn a_fix_that_forces_replacement_is_unsafe_whatever_its_page_says() {
    let queue = "resource \"aws_sqs_queue\" \"a\" {\n}\n";
    let template = "Resources:\n  A:\n    Type: AWS::SQS::Queue\n";
    for (header, path, file) in [
        (
            "terraform \"aws_sqs_queue\"",
            "fifo_queue",
            ("main.tf", queue),
        ),
        (
            "cloudformation \"AWS::SQS::Queue\"",
            "FifoQueue",
            ("template.yaml", template),
        ),
    ] {
        let outcome = Case::new(&safe_fix(header, path, "true"), &[file]).json(&[]);
        assert_eq!(outcome["diff"], "");
        assert_eq!(
            outcome["needs_unsafe"][0]["consequence"],
            format!("This replaces the resource, since `{path}` cannot be changed in place.")
        );
    }
}

#[test]
fn writing_out_a_default_replaces_nothing() {
    let check = safe_fix("terraform \"aws_sqs_queue\"", "fifo_queue", "false");
    let case = Case::new(
        &check,
        &[("main.tf", "resource \"aws_sqs_queue\" \"a\" {\n}\n")],
    );
    assert!(case.fixed(&[])[0].contains("fifo_queue = false"));
}

#[test]
fn leaving_an_argument_to_the_provider_replaces_nothing() {
    let check = "terraform \"aws_subnet\" {\n  fail = present(self.availability_zone)\n  \
                 fix {\n    remove = [\"availability_zone\"]\n    safe   = true\n  }\n}";
    let subnet = "resource \"aws_subnet\" \"a\" {\n  vpc_id = \"vpc-1\"\n\n  availability_zone = \"eu-west-1a\"\n}\n";
    let fixed = Case::new(check, &[("main.tf", subnet)]).fixed(&[]);
    assert!(!fixed[0].contains("availability_zone"));
}

/// The exit status of a scan with a rule of this check, and all that it printed.
fn scan_with(check: &str) -> (Option<i32>, String) {
    let project = Project::new(&[("main.tf", "locals {}\n"), ("rules/own.md", &page(check))]);
    let output = project.run(&["scan", "--rules", "rules"]);
    let printed = [output.stdout, output.stderr].concat();
    (
        output.status.code(),
        String::from_utf8_lossy(&printed).into_owned(),
    )
}

fn check(language: &str, kind: &str, fail: &str) -> String {
    format!("{language} \"{kind}\" {{\n  fail = {fail}\n}}")
}

#[test]
fn a_mistyped_name_is_refused_with_what_was_meant() {
    let linked = "present(linked(self, \"aws_s3_bucket_versioning\", \"bukcet\"))";
    for (language, kind, fail, meant) in [
        ("terraform", "aws_s3_buckett", "true", "aws_s3_bucket"),
        (
            "terraform",
            "aws_db_instance",
            "!self.storage_encrypt",
            "storage_encrypted",
        ),
        (
            "terraform",
            "aws_instance",
            "any([for d in self.ebs_block_device : d.encryptd])",
            "encrypted",
        ),
        (
            "terraform",
            "aws_security_group",
            "self.ingress[0].form_port == 22",
            "from_port",
        ),
        ("terraform", "aws_s3_bucket", linked, "bucket"),
        (
            "terraform",
            "azurerm_key_vault",
            "!self.purge_protection_enable",
            "purge_protection_enabled",
        ),
        (
            "cloudformation",
            "AWS::SQS::Queu",
            "true",
            "AWS::SQS::Queue",
        ),
        (
            "cloudformation",
            "AWS::S3::Bucket",
            "self.VersioningConfiguration.Stauts == null",
            "Status",
        ),
        (
            "cloudformation",
            "AWS::S3::Bucket",
            "self.DeletionPolcy == null",
            "DeletionPolicy",
        ),
    ] {
        let (status, printed) = scan_with(&check(language, kind, fail));
        assert_eq!(status, Some(2), "{printed}");
        assert!(
            printed.contains(&format!("did you mean `{meant}`?")),
            "{printed}"
        );
    }
}

#[test]
fn a_name_that_may_be_right_is_taken() {
    for (language, kind, fail) in [
        ("terraform", "acme_widget", "self.anything"),
        ("terraform", "aws_autoscaling_group", "present(self.tags)"),
        ("terraform", "aws_sqs_queue", "self.tags.Ownr == null"),
        (
            "terraform",
            "aws_sqs_queue",
            "self.lifecycle.prevent_destroy",
        ),
        (
            "terraform",
            "aws_sqs_queue",
            "json(self.policy).Statemnt == null",
        ),
        ("terraform", "aws_quantum_lake", "self.depth > 1"),
        ("terraform", "variable", "self.description == null"),
        (
            "cloudformation",
            "AWS::Lambda::Function",
            "self.Environment.Variables.Stage == null",
        ),
        ("cloudformation", "Custom::Thing", "self.Anything"),
    ] {
        let (status, printed) = scan_with(&check(language, kind, fail));
        assert_eq!(status, Some(0), "{printed}");
    }
}

#[test]
fn rules_test_hints_at_a_name_that_may_be_newer() {
    let example = |role: &str, value: &str| {
        format!(
            "```hcl {role}\nresource \"aws_sqs_queue\" \"a\" {{\n  quantum_safe = {value}\n}}\n```\n"
        )
    };
    let text = page(&check("terraform", "aws_sqs_queue", "!self.quantum_safe"))
        + &example("fail", "false")
        + &example("pass", "true");

    let output = Project::new(&[("rules/own.md", &text)]).run(&["rules", "test", "rules"]);
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}");
    assert!(
        printed.contains("hint: no schema has `quantum_safe` in aws_sqs_queue"),
        "{printed}"
    );
}

#[test]
fn a_default_is_that_of_the_major_in_use() {
    let cluster = "resource \"aws_redshift_cluster\" \"a\" {\n  cluster_identifier = \"a\"\n  node_type          = \"ra3.large\"\n}\n";
    for (version, is_public) in [
        ("~> 3.0", true),
        ("~> 5.0", true),
        ("~> 6.0", false),
        (">= 5.0", false),
    ] {
        let provider = format!("provider \"aws\" {{\n  version = \"{version}\"\n}}\n");
        let project = Project::new(&[("main.tf", cluster), ("versions.tf", &provider)]);

        let output = project.run(&["fix", "--unsafe", "--rule", "redshift-public"]);
        let diff = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            diff.contains("publicly_accessible = false"),
            is_public,
            "{version}"
        );
    }
}
