use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::common::{Daemon, Session, error_of, hardpan, json_of};
use crate::{has_note, line_of};

const MODEL_BUDGET: usize = 10_000;

fn reference(args: &[&str]) -> Value {
    json_of(&[&["reference"], args].concat())
}

fn refusal(args: &[&str]) -> String {
    error_of(hardpan().arg("reference").args(args))
}

#[test]
fn a_resource_has_its_arguments_attributes_and_rules() {
    let reply = reference(&["aws_lb"]);
    assert!(
        reply["release"]
            .as_str()
            .unwrap()
            .starts_with("hashicorp/aws 6.")
    );
    assert!(
        reply["import_id"]
            .as_str()
            .unwrap()
            .starts_with("arn:aws:elasticloadbalancing")
    );
    assert!(
        reply["required"]
            .to_string()
            .contains("exactly one of: subnet_mapping, subnets")
    );

    let kind = line_of(&reply, "optional", "load_balancer_type");
    for fact in ["network", "default application", "forces replacement"] {
        assert!(kind.contains(fact), "{kind}");
    }
    assert!(line_of(&reply, "optional", "name").contains("conflicts with name_prefix"));
    assert_eq!(
        line_of(&reply, "attributes", "dns_name"),
        "dns_name (string)"
    );
    assert!(line_of(&reply, "nested", "access_logs.bucket").contains("required"));
    line_of(&reply, "rules", "elb-no-access-logs");
}

#[test]
fn a_template_type_has_the_same() {
    let reply = reference(&["AWS::SQS::Queue"]);
    assert!(line_of(&reply, "optional", "DelaySeconds").contains("0 to 900"));
    assert!(line_of(&reply, "optional", "FifoQueue").contains("forces replacement"));
    assert!(!reply["optional"].to_string().contains("QueueUrl"));
    line_of(&reply, "attributes", "QueueUrl");
    line_of(&reply, "rules", "sqs-queue-unencrypted");
    line_of(
        &reference(&["AWS::IAM::Role"]),
        "required",
        "AssumeRolePolicyDocument",
    );
}

#[test]
fn an_action_has_its_level_resources_and_keys() {
    let reply = reference(&["s3:GetObject"]);
    line_of(&reply, "resources", "arn:aws:s3:::*/*");
    assert!(
        reply["condition_keys"]
            .to_string()
            .contains("s3:ExistingObjectTag/")
    );

    for (action, level) in [
        ("s3:GetObject", "Read"),
        ("s3:ListBucket", "List"),
        ("s3:PutObject", "Write"),
        ("s3:PutObjectTagging", "Tagging"),
        ("s3:PutBucketPolicy", "Permissions management"),
    ] {
        assert_eq!(reference(&[action])["access_level"], level);
    }
    line_of(&reference(&["sts:GetCallerIdentity"]), "resources", "*");
    line_of(&reference(&["sqs:Send*"]), "actions", "sqs:SendMessage");
}

#[test]
fn a_managed_policy_has_its_arn_and_grants() {
    let reply = reference(&["arn:aws:iam::aws:policy/AWSLambdaBasicExecutionRole"]);
    assert_eq!(
        reply["arn"],
        "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"
    );
    assert!(has_note(&reply, "not this policy's"));

    let reply = reference(&["AmazonS3ReadOnlyAccess", "--filter", "s3:GetObject"]);
    assert_eq!(reply["statements"], json!(["Allow s3:Get* on *"]));
}

#[test]
fn names_are_taken_as_agents_write_them() {
    for (written, name) in [
        ("resource.aws_lb", "aws_lb"),
        ("resource \"aws_lb\"", "aws_lb"),
        ("`AWS_LB`", "aws_lb"),
        (
            "aws_lb.main.access_logs[0].bucket",
            "aws_lb.access_logs.bucket",
        ),
        ("data \"aws_ami\"", "data.aws_ami"),
        ("aws_caller_identity", "data.aws_caller_identity"),
        ("hashicorp/aws", "provider.aws"),
        (
            "aws::s3::bucket.Properties.bucketencryption",
            "AWS::S3::Bucket.BucketEncryption",
        ),
        ("S3:getobject", "s3:GetObject"),
        ("amazons3fullaccess", "AmazonS3FullAccess"),
    ] {
        assert_eq!(reference(&[written])["name"], name);
    }
}

#[test]
fn an_unknown_name_gets_near_ones() {
    for (written, meant) in [
        ("aws_s3_bukcet", "aws_s3_bucket"),
        ("aws_load_balancer", "aws_lb"),
        ("data.aws_amii", "data.aws_ami"),
        ("AWS::SQS::Queu", "AWS::SQS::Queue"),
        ("cloudwatch:PutLogEvents", "logs:PutLogEvents"),
        ("AmazonS3Full", "AmazonS3FullAccess"),
    ] {
        let message = refusal(&[written]);
        assert!(
            message.contains(&format!("nearest are {meant}")),
            "{message}"
        );
    }
    assert!(has_note(
        &reference(&["aws_lb.access_log"]),
        "nearest are access_logs"
    ));

    for odd in [
        "",
        ".",
        "data.",
        "::",
        ":",
        "é_é",
        "aws_",
        "arn:",
        &"x".repeat(5_000),
    ] {
        assert!(refusal(&[odd]).len() < 500);
    }
}

#[test]
fn another_major_is_named_where_it_differs() {
    for version in ["5", "5.x", "5.31.0", "~> 5.0", ">= 4, < 6"] {
        let reply = reference(&["aws_eip", "--version", version]);
        assert!(line_of(&reply, "optional", "vpc").contains("deprecated"));
    }
    assert!(has_note(
        &reference(&["aws_eip", "--filter", "vpc"]),
        "is in 4.67.0, 5.100.0"
    ));
    assert!(has_note(
        &reference(&["aws_opsworks_stack"]),
        "removed by 6."
    ));
    assert!(
        refusal(&["aws_opsworks_stack", "--version", "6"]).contains("it is in 4.67.0, 5.100.0")
    );
    assert!(refusal(&["aws_eip", "--version", "2"]).contains("only of 4.67.0"));
    assert!(refusal(&["aws_eip", "--version", "new"]).contains("a version is"));
}

#[test]
fn a_filter_keeps_lines_or_a_section() {
    let reply = reference(&["AWS::SQS::Queue", "--filter", "kms_master"]);
    assert_eq!(reply["optional"], json!(["KmsMasterKeyId (string)"]));
    assert!(reply["example"].is_null());

    let reply = reference(&["aws_lb", "--filter", "attributes"]);
    assert!(reply["attributes"].is_array() && reply["optional"].is_null());
    assert!(has_note(
        &reference(&["aws_lb", "--filter", "zzz"]),
        "No line"
    ));
}

#[test]
fn pages_are_small_and_never_empty() {
    let mut session = Session::start(&[]);
    for name in [
        "aws_wafv2_web_acl",
        "aws_quicksight_dashboard",
        "AWS::QuickSight::Dashboard",
        "ReadOnlyAccess",
        "ec2:*",
    ] {
        let mut seen = BTreeSet::new();
        let mut offset = json!(0);
        while !offset.is_null() {
            let page = session.call("get_reference", json!({ "name": name, "offset": offset }));
            assert!(
                json!(page.to_string()).to_string().len() < MODEL_BUDGET,
                "{name} at {offset}"
            );

            let is_first_of_type = offset == 0 && name.to_lowercase().starts_with("aws");
            assert_eq!(page["example"].is_string(), is_first_of_type, "{name}");
            assert_eq!(page["required"].is_array(), is_first_of_type, "{name}");

            let count = seen.len();
            let sections = page
                .as_object()
                .unwrap()
                .iter()
                .filter(|(key, _)| *key != "notes");
            for lines in sections.filter_map(|(_, lines)| lines.as_array()) {
                seen.extend(lines.iter().map(Value::to_string));
            }
            assert!(seen.len() > count, "{name} at {offset}");
            offset = page["next_offset"].clone();
        }
    }
    let message = session.refusal(
        "get_reference",
        json!({ "name": "aws_lb", "offset": 5_000 }),
    );
    assert!(message.contains("past the end"));
}

#[test]
fn every_shell_gives_the_same_reply() {
    let expected = reference(&["aws_eip", "--version", "5", "--offset", "2"]);
    let arguments = json!({ "name": "aws_eip", "version": 5, "filter": "", "offset": "2" });
    assert_eq!(
        Session::start(&[]).call("get_reference", arguments.clone()),
        expected
    );
    assert_eq!(
        Daemon::start(&[]).post("/v1/reference", &arguments),
        (200, expected)
    );

    let text = hardpan()
        .args(["reference", "aws_eip"])
        .output()
        .unwrap()
        .stdout;
    assert!(
        String::from_utf8(text)
            .unwrap()
            .contains("\nAttributes\n  allocation_id (string)\n")
    );
}
