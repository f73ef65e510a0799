//! What the rules' fixes say of themselves: whether they are safe, and whether they replace a resource.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{BINARY, Session, column, error_of, hardpan, json_of};
use crate::tables::in_repository;

/// The outcome of `hardpan fix` on one file.
fn fix(file: &str, code: &str, args: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(file), code).unwrap();
    json_of(&[&["fix", folder.path().to_str().unwrap()], args].concat())
}

fn resource(kind: &str, arguments: &str) -> String {
    format!("resource \"{kind}\" \"main\" {{\n{arguments}\n}}\n")
}

fn template(kind: &str, properties: &str) -> String {
    format!(
        "Resources:\n  Main:\n    Type: {kind}\n    Properties:\n      {}\n",
        properties.replace('\n', "\n      ")
    )
}

/// A rule that finds `fail` in resources of the example's type, with `fix` as its fix block.
fn page(fail: &str, fix: &str, kind: &str, example: &str) -> String {
    let (check, language, failing, passing) = if kind.starts_with("AWS::") {
        (
            "cloudformation",
            "yaml",
            template(kind, example),
            template(kind, "{}"),
        )
    } else {
        (
            "terraform",
            "hcl",
            resource(kind, example),
            resource(kind, ""),
        )
    };
    format!(
        "---\ntitle: T\nseverity: low\n---\nBad.\n\n\
         ```hcl check\n{check} \"{kind}\" {{\nfail = {fail}\nfix {{\n{fix}\n}}\n}}\n```\n\n\
         ```{language} fail\n{failing}```\n\n```{language} pass\n{passing}```\n"
    )
}

#[test]
fn a_fix_that_can_block_a_deletion_or_a_replacement_waits_for_the_flag() {
    let cases = [
        (
            "s3-bucket-force-destroy",
            "aws_s3_bucket",
            "bucket = \"preview-${terraform.workspace}\"\nforce_destroy = true",
        ),
        (
            "ecr-force-delete",
            "aws_ecr_repository",
            "name = \"shop\"\nforce_delete = true",
        ),
        (
            "apigateway-destroyed-before-replaced",
            "aws_api_gateway_rest_api",
            "name = \"shop\"",
        ),
        (
            "rds-no-deletion-protection",
            "aws_db_instance",
            "engine = \"postgres\"",
        ),
        (
            "dynamodb-no-deletion-protection",
            "aws_dynamodb_table",
            "name = \"orders\"",
        ),
        (
            "rds-no-deletion-protection",
            "AWS::RDS::DBInstance",
            "Engine: postgres",
        ),
        (
            "ecr-force-delete",
            "AWS::ECR::Repository",
            "EmptyOnDelete: true",
        ),
    ];
    for (rule, kind, arguments) in cases {
        let outcome = if kind.starts_with("AWS::") {
            fix("stack.yaml", &template(kind, arguments), &["--rule", rule])
        } else {
            fix("main.tf", &resource(kind, arguments), &["--rule", rule])
        };

        assert_eq!(outcome["diff"], "", "{rule}");
        assert_eq!(column(&outcome["needs_unsafe"], "rule"), [rule]);
    }
}

#[test]
fn no_built_in_fix_that_guards_against_deletion_is_safe() {
    let guards = [
        "protect",
        "force",
        "destroy",
        "emptyondelete",
        "deletionpolicy",
        "replacepolicy",
        "finalsnapshot",
    ];
    let tested = json_of(&["rules", "test", "--show-fixed"]);

    let mut safe_paths = Vec::new();
    for blocks in tested["fix_blocks"].as_object().unwrap().values() {
        for block in blocks.as_array().unwrap() {
            if block["consequence"].is_null()
                && block["replaces"] == false
                && block["may_replace"] == false
            {
                safe_paths.push(
                    format!("{} {}", block["set"], block["remove"])
                        .to_lowercase()
                        .replace('_', ""),
                );
            }
        }
    }

    assert!(safe_paths.len() > 20, "{safe_paths:?}");
    for paths in safe_paths {
        assert!(!guards.iter().any(|guard| paths.contains(guard)), "{paths}");
    }
}

#[test]
fn a_replacement_is_named_in_text_json_and_mcp() {
    let graph = "cluster_identifier = \"graph\"\ninstance_class = \"db.r6g.large\"\npublicly_accessible = true";
    let orders = "Engine: postgres\nDBClusterInstanceClass: db.m6gd.large\nAllocatedStorage: 100\n\
                  MasterUsername: owner\nManageMasterUserPassword: true\nPubliclyAccessible: true";
    let cases = [
        (
            "neptune-public",
            "main.tf",
            resource("aws_neptune_cluster_instance", graph),
            "This replaces the resource, since `publicly_accessible` cannot be changed in place.",
        ),
        (
            "rds-instance-public",
            "template.yaml",
            template("AWS::RDS::DBCluster", orders),
            "This replaces the resource, since `PubliclyAccessible` cannot be changed in place.",
        ),
    ];
    let mut session = Session::start(&[]);

    // No rule is named, so other fixes edit the same resource, and each must keep its own consequence.
    for (rule, file, code, warning) in cases {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(file), &code).unwrap();

        for (flags, list) in [(&[][..], "needs_unsafe"), (&["--unsafe"], "applied")] {
            let output = hardpan()
                .arg("fix")
                .arg(folder.path())
                .args(flags)
                .output()
                .unwrap();
            let text = String::from_utf8(output.stderr).unwrap();
            let below_rule = text.lines().skip_while(|line| !line.contains(rule)).nth(1);
            assert!(
                below_rule.is_some_and(|line| line.contains(warning)),
                "{text}"
            );

            let reply = session.call(
                "fix",
                json!({ "files": { file: code }, "unsafe": !flags.is_empty() }),
            );
            for outcome in [fix(file, &code, flags), reply] {
                let entry = outcome[list]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|entry| entry["rule"] == rule)
                    .unwrap();
                assert!(
                    entry["consequence"].as_str().unwrap().starts_with(warning),
                    "{outcome}"
                );
            }
        }
    }
}

#[test]
fn a_type_that_is_updated_in_place_gets_no_such_warning() {
    let instance = template(
        "AWS::RDS::DBInstance",
        "Engine: postgres\nPubliclyAccessible: true",
    );
    let outcome = fix(
        "stack.yaml",
        &instance,
        &["--unsafe", "--rule", "rds-instance-public"],
    );
    assert_eq!(
        column(&outcome["applied"], "consequence"),
        ["Clients outside the VPC lose access."]
    );
}

#[test]
fn an_argument_that_would_keep_its_value_is_not_just_removed() {
    let object = resource(
        "aws_s3_object",
        "bucket = \"shop-reports\"\nkey = \"report.txt\"\ncontent = \"x\"\nacl = \"public-read\"",
    );
    let outcome = fix(
        "main.tf",
        &object,
        &["--unsafe", "--rule", "s3-object-public-acl"],
    );
    assert!(
        outcome["diff"]
            .as_str()
            .unwrap()
            .contains("+acl = \"private\""),
        "{outcome}"
    );

    let file_system = resource(
        "aws_efs_file_system",
        "availability_zone_name = \"us-east-1a\"",
    );
    let outcome = fix(
        "main.tf",
        &file_system,
        &["--unsafe", "--rule", "efs-one-zone"],
    );
    assert_eq!(outcome["diff"], "");
    assert_eq!(column(&outcome["advice"], "rule"), ["efs-one-zone"]);
}

#[test]
fn a_replacement_that_is_stated_badly_is_refused() {
    let mistakes = [
        ("replaces = \"the queue\"\nsafe = true", "is not safe"),
        ("replaces = true", "take plain text"),
        (
            "replaces = \"the queue\"\nmay_replace = \"the queue\"",
            "not both",
        ),
    ];
    for (statement, message) in mistakes {
        let folder = tempfile::tempdir().unwrap();
        let fix = format!("set = {{ fifo_queue = false }}\n{statement}");
        fs::write(folder.path().join("mine.md"), queue_rule(&fix)).unwrap();

        let error = error_of(
            hardpan()
                .args(["rules", "list", "--only"])
                .arg(folder.path()),
        );
        assert!(error.contains(message), "{error}");
    }
}

fn queue_rule(fix: &str) -> String {
    page("self.fifo_queue", fix, "aws_sqs_queue", "fifo_queue = true")
}

#[test]
#[ignore = "needs tofu, the AWS provider and cfn-lint"]
fn the_check_of_fixes_finds_each_kind_of_fault() {
    struct Case {
        rule: &'static str,
        page: String,
        problem: Option<&'static str>,
    }
    let object = "bucket = \"b\"\nkey = \"k\"\nacl = \"public-read\"";
    let cases = [
        Case {
            rule: "honest",
            page: queue_rule("set = { fifo_queue = false }\nreplaces = \"it\""),
            problem: None,
        },
        Case {
            rule: "hidden",
            page: queue_rule("set = { fifo_queue = false }\nsafe = true"),
            problem: Some("should have `replaces`"),
        },
        Case {
            rule: "hidden-in-stack",
            page: page(
                "self.FifoQueue",
                "set = { FifoQueue = false }\nsafe = true",
                "AWS::SQS::Queue",
                "FifoQueue: true",
            ),
            problem: Some("should have `replaces`"),
        },
        Case {
            rule: "untrue",
            page: page(
                "self.delay_seconds > 0",
                "remove = [\"delay_seconds\"]\nreplaces = \"it\"",
                "aws_sqs_queue",
                "delay_seconds = 9",
            ),
            problem: Some("should have neither"),
        },
        Case {
            rule: "idle",
            page: page(
                "present(self.acl)",
                "remove = [\"acl\"]\nsafe = true",
                "aws_s3_object",
                object,
            ),
            problem: Some("the plan ignores its edit of acl"),
        },
        Case {
            rule: "idle-in-stack",
            page: page(
                "present(self.DelaySeconds)",
                "remove = [\"DelaySeconds\"]\nsafe = true",
                "AWS::SQS::Queue",
                "DelaySeconds: 9",
            ),
            problem: Some("may change nothing"),
        },
        Case {
            rule: "untried",
            page: queue_rule(
                "set = { fifo_queue = false }\nreplaces = \"it\"\n}\nfix {\nremove = [\"fifo_queue\"]\nsafe = true",
            ),
            problem: Some("no valid failing example takes this fix"),
        },
    ];
    let folder = tempfile::tempdir().unwrap();
    for case in &cases {
        fs::write(folder.path().join(format!("{}.md", case.rule)), &case.page).unwrap();
    }

    let mut script = Command::new("python3");
    script
        .arg(in_repository("scripts/check_fixes.py"))
        .arg(folder.path())
        .args(["--hardpan", BINARY]);
    let output = script.output().unwrap();
    let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();

    assert_eq!(output.status.code(), Some(1), "{report}");
    for case in &cases {
        let line = report
            .lines()
            .find(|line| line.starts_with(&format!("{}: ", case.rule)));
        match case.problem {
            Some(problem) => assert!(
                line.is_some_and(|line| line.contains(problem)),
                "{}: {report}",
                case.rule
            ),
            None => assert_eq!(line, None),
        }
    }
}
