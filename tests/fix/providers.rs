//! A fix writes nothing that the pinned AWS provider lacks.

use serde_json::Value;

use crate::project::Project;

const CLUSTER: &str = "resource \"aws_eks_cluster\" \"a\" {\n  name = \"a\"\n}\n";
const CLUSTER_RULE: &str = "eks-deletion-unprotected";

fn requiring(version: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    aws = {{ version = \"{version}\" }}\n  }}\n}}\n"
    )
}

/// Why the rule's fix is not made, or `None` if it is.
fn refusal(rule: &str, files: &[(&str, &str)]) -> Option<String> {
    let output = Project::new(files).run(&["fix", "--unsafe", "--rule", rule, "--format", "json"]);
    let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();

    let reason = outcome["advice"][0]["reason"].as_str().map(str::to_owned);
    assert_eq!(outcome["diff"] == "", reason.is_some(), "{outcome:#}");
    reason
}

#[test]
fn a_constraint_is_read_to_its_last_number() {
    for version in [
        "~> 5.0",
        ">= 4, < 6.0.0",
        "5.100.0",
        "~> 6.2.0",
        "< 6.10.0",
        "<= 6.9.9",
    ] {
        let reason = refusal(
            CLUSTER_RULE,
            &[("main.tf", CLUSTER), ("versions.tf", &requiring(version))],
        );
        assert!(
            reason.expect(version).contains("pinned below 6.10.0"),
            "{version}"
        );
    }
    for version in [
        "~> 6.0",
        ">= 5.0",
        "6.10.0",
        ">= 6.10.0, < 6.10.5",
        "<= 6.10",
        "!= 6.10.0",
        "6.20.0",
    ] {
        assert_eq!(
            refusal(
                CLUSTER_RULE,
                &[("main.tf", CLUSTER), ("versions.tf", &requiring(version))]
            ),
            None
        );
    }
}

#[test]
fn every_way_to_pin_the_provider_counts() {
    for pin in [
        (
            ".terraform.lock.hcl",
            "provider \"example.com/hashicorp/aws\" {\n  version = \"6.8.0\"\n}\n",
        ),
        ("old.tf", "provider \"aws\" {\n  version = \"~> 5.0\"\n}\n"),
        (
            "old.tf",
            "terraform {\n  required_providers {\n    aws = \"~> 5.0\"\n  }\n}\n",
        ),
        (
            "a.tf",
            "terraform {\n required_providers {\n amazon = { source = \"hashicorp/aws\", version = \"5.1\" }\n }\n}",
        ),
    ] {
        assert!(
            refusal(CLUSTER_RULE, &[("main.tf", CLUSTER), pin]).is_some(),
            "{}",
            pin.1
        );
    }
}

#[test]
fn older_releases_lack_other_arguments_and_types() {
    let table = "resource \"aws_dynamodb_table\" \"a\" {\n  name = \"a\"\n}\n";
    let bucket = "resource \"aws_s3_bucket\" \"a\" {\n  bucket = \"a\"\n}\n";

    for (rule, code, lacked) in [
        (
            "dynamodb-no-deletion-protection",
            table,
            "`deletion_protection_enabled`",
        ),
        (
            "s3-bucket-versioning-off",
            bucket,
            "`aws_s3_bucket_versioning`",
        ),
    ] {
        let reason = refusal(
            rule,
            &[("main.tf", code), ("versions.tf", &requiring("~> 3.0"))],
        );
        assert!(reason.unwrap().contains(lacked));
        assert_eq!(
            refusal(
                rule,
                &[("main.tf", code), ("versions.tf", &requiring("~> 4.0"))]
            ),
            None
        );
    }
}
