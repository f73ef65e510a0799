//! `hardpan can` and the tool `check_access`.

use serde_json::json;

use super::*;
use crate::common::{Session, column, error_of};

const OBJECTS: &str = "\"${aws_s3_bucket.data.arn}/*\"";

fn with_bucket(statements: &[&str], rest: &str) -> Project {
    project(&[
        &role("web", LAMBDA),
        &inline("role.web", statements),
        &resource("aws_s3_bucket.data", "bucket = \"orders\""),
        rest,
    ])
}

fn bucket_policy(statement: &str) -> String {
    resource(
        "aws_s3_bucket_policy.data",
        &format!(
            "bucket = aws_s3_bucket.data.id; policy = {}",
            document(&[statement])
        ),
    )
}

fn ask(project: &Project, question: &str) -> Value {
    let mut verdict = reply(project, "can", &Vec::from_iter(question.split(' ')));
    verdict["answers"][0].take()
}

fn decision(project: &Project, question: &str) -> String {
    ask(project, question)["decision"]
        .as_str()
        .unwrap()
        .to_owned()
}

const READ: &str = "aws_iam_role.web s3:GetObject aws_s3_bucket.data";

#[test]
fn each_party_can_be_named_in_several_ways() {
    let function = resource("aws_lambda_function.list", "role = aws_iam_role.web.arn");
    let project = with_bucket(&[&allow("s3:Get*", OBJECTS)], &function);

    for identity in [
        "aws_iam_role.web",
        "web",
        "aws_lambda_function.list",
        "arn:aws:iam::111122223333:role/web",
    ] {
        for resource in [
            "aws_s3_bucket.data",
            "orders",
            "aws_s3_bucket.data/a/b.txt",
            "arn:aws:s3:::orders/a",
        ] {
            assert_eq!(
                decision(&project, &format!("{identity} s3:getobject {resource}")),
                "allow",
                "{identity} {resource}"
            );
        }
    }
    assert_eq!(
        decision(&project, "web s3:GetObject arn:aws:s3:::other/a"),
        "deny"
    );
    assert_eq!(decision(&project, "internet s3:GetObject orders"), "deny");

    assert!(
        error_of(&mut project.command(&["can", "wev", "s3:GetObject", "orders"]))
            .contains("no role")
    );
    assert!(
        error_of(&mut project.command(&["can", "web", "s3:GetObject", "ordres"]))
            .contains("no resource")
    );
    assert!(
        error_of(&mut project.command(&["can", "web", "s3:GetObjet", "orders"]))
            .contains("s3:GetObject")
    );
}

#[test]
fn a_denial_names_the_deny_or_the_statement_that_just_misses() {
    let refusing = bucket_policy(&deny("s3:*", &format!("{OBJECTS}, Principal = \"*\"")));
    let answer = ask(&with_bucket(&[&allow("s3:*", "\"*\"")], &refusing), READ);
    assert_eq!(
        (&answer["decision"], column(&answer["statements"], "policy")),
        (&json!("deny"), vec!["aws_s3_bucket_policy.data"])
    );

    let answer = ask(
        &with_bucket(&[&allow("s3:GetObject", "aws_s3_bucket.data.arn")], ""),
        READ,
    );
    assert_eq!(
        column(&answer["statements"], "not_applied"),
        ["it is about other resources"]
    );

    let answer = ask(
        &with_bucket(&[&allow("s3:ListAllMyBuckets", OBJECTS)], ""),
        "web s3:ListAllMyBuckets orders",
    );
    assert!(
        answer["reason"]
            .as_str()
            .unwrap()
            .contains("cannot be limited")
    );
}

#[test]
fn depends_names_the_value_the_key_or_the_part_that_decides() {
    let depends_on = |project: &Project| {
        ask(project, READ)["depends_on"][0]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        depends_on(&with_bucket(
            &[&allow("s3:GetObject", "var.objects")],
            "variable \"objects\" {}\n"
        )),
        "var.objects"
    );

    let from_office = with_bucket(
        &[&allow(
            "s3:GetObject",
            &format!(
                "{OBJECTS}, Condition = {{ IpAddress = {{ \"aws:SourceIp\" = \"203.0.113.0/24\" }} }}"
            ),
        )],
        "",
    );
    assert_eq!(depends_on(&from_office), "aws:SourceIp in the request");
    assert_eq!(
        decision(
            &from_office,
            &format!("{READ} --context aws:SourceIp=203.0.113.7")
        ),
        "allow"
    );
    assert_eq!(
        decision(
            &from_office,
            &format!("{READ} --context aws:SourceIp=198.51.100.7")
        ),
        "deny"
    );

    let one_folder = with_bucket(
        &[&allow("s3:GetObject", "\"arn:aws:s3:::orders/in/*\"")],
        "",
    );
    assert!(depends_on(&one_folder).contains("which part"));
    assert_eq!(decision(&one_folder, &format!("{READ}/in/a")), "allow");
    assert_eq!(decision(&one_folder, &format!("{READ}/out/a")), "deny");
}

#[test]
fn encrypted_data_needs_its_key_too() {
    let rule = "rule {; apply_server_side_encryption_by_default {; kms_master_key_id = aws_kms_key.data.arn; }; }";
    let encrypted = resource("aws_kms_key.data", "")
        + &resource(
            "aws_s3_bucket_server_side_encryption_configuration.data",
            &format!("bucket = aws_s3_bucket.data.id; {rule}"),
        );
    let read = allow("s3:GetObject", OBJECTS);

    let answer = ask(&with_bucket(&[&read], &encrypted), READ);
    assert_eq!(answer["decision"], "deny");
    assert!(answer["reason"].as_str().unwrap().contains("kms:Decrypt"));

    let decrypt = allow(
        "kms:Decrypt",
        "aws_kms_key.data.arn, Condition = { StringLike = { \"kms:ViaService\" = \"s3.*.amazonaws.com\" } }",
    );
    assert_eq!(
        decision(&with_bucket(&[&read, &decrypt], &encrypted), READ),
        "allow"
    );
}

#[test]
fn a_managed_policy_counts_by_its_content_and_a_block_holds_a_public_policy_back() {
    let reader = with_bucket(&[], &managed("role.web", "AmazonS3ReadOnlyAccess"));
    assert_eq!(
        ask(&reader, READ)["statements"][0]["managed_policy"],
        "AmazonS3ReadOnlyAccess"
    );
    assert_eq!(decision(&reader, "web s3:PutObject orders"), "deny");

    let public = bucket_policy(&allow(
        "s3:GetObject",
        &format!("{OBJECTS}, Principal = \"*\""),
    ));
    let block = resource(
        "aws_s3_bucket_public_access_block.data",
        "bucket = aws_s3_bucket.data.id; restrict_public_buckets = true",
    );
    assert_eq!(
        decision(&with_bucket(&[], &public), "internet s3:GetObject orders"),
        "allow"
    );
    assert_eq!(
        decision(
            &with_bucket(&[], &(public + &block)),
            "internet s3:GetObject orders"
        ),
        "deny"
    );
}

#[test]
fn environments_that_differ_are_each_answered_and_can_gate() {
    let project = with_bucket(
        &[&allow("s3:GetObject", "\"arn:aws:s3:::${var.readable}/*\"")],
        "variable \"readable\" {}\n",
    );
    project.write("envs/dev.tfvars", "readable = \"orders\"");
    project.write("envs/prod.tfvars", "readable = \"reports\"");

    let verdict = reply(&project, "can", &Vec::from_iter(READ.split(' ')));
    assert_eq!(
        (
            &verdict["decision"],
            column(&verdict["answers"], "decision")
        ),
        (&json!("depends"), vec!["allow", "deny"])
    );

    for (environment, status) in [("prod", 0), ("dev", 1)] {
        let output = project.run(&[
            "can",
            "web",
            "s3:GetObject",
            "orders",
            "--expect",
            "deny",
            "--env",
            environment,
        ]);
        assert_eq!(output.status.code(), Some(status));
    }
}

#[test]
fn the_tool_takes_files_and_a_context_of_any_type() {
    let with_mfa = allow(
        "s3:GetObject",
        &format!("{OBJECTS}, Condition = {{ Bool = {{ \"aws:MultiFactorAuthPresent\" = true }} }}"),
    );
    let mut arguments = json!({
        "identity": "web", "action": "s3:GetObject", "resource": "orders",
        "files": { "main.tf": with_bucket(&[&with_mfa], "").read("main.tf") },
    });

    let mut session = Session::start(&[]);
    for (context, expected) in [
        (json!(true), "allow"),
        (json!("false"), "deny"),
        (json!(null), "deny"),
    ] {
        arguments["context"] = json!({ "aws:MultiFactorAuthPresent": context });
        assert_eq!(
            session.call("check_access", arguments.clone())["decision"],
            expected
        );
    }
}

#[test]
fn acls_and_grants_count_like_policies() {
    let acl = resource(
        "aws_s3_bucket_acl.data",
        "bucket = aws_s3_bucket.data.id; acl = \"public-read\"",
    );
    let block = resource(
        "aws_s3_bucket_public_access_block.data",
        "bucket = aws_s3_bucket.data.id; ignore_public_acls = true",
    );
    let question = "internet s3:ListBucket orders";
    assert_eq!(decision(&with_bucket(&[], &acl), question), "allow");
    assert_eq!(
        decision(&with_bucket(&[], &(acl + &block)), question),
        "deny"
    );

    let grant = "key_id = aws_kms_key.main.key_id; grantee_principal = aws_iam_role.web.arn; operations = [\"Decrypt\"]";
    let project = with_bucket(
        &[],
        &(resource("aws_kms_key.main", "") + &resource("aws_kms_grant.web", grant)),
    );
    assert_eq!(
        decision(&project, "web kms:Decrypt aws_kms_key.main"),
        "allow"
    );
    assert_eq!(
        decision(&project, "web kms:Encrypt aws_kms_key.main"),
        "deny"
    );
}

#[test]
fn an_action_may_need_no_permission_or_not_fit_the_resource() {
    let project = with_bucket(&[&allow("dynamodb:*", "\"*\"")], "");
    assert_eq!(decision(&project, "web sts:GetCallerIdentity *"), "allow");

    let output = project.run(&["can", "web", "dynamodb:GetItem", "orders"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("another service"));
}

#[test]
fn a_sam_function_has_what_sam_gives_it() {
    let with = |more: &str| {
        let template = format!(
            "Transform: AWS::Serverless-2016-10-31\nResources:\n  Orders:\n    Type: AWS::Serverless::SimpleTable\n  \
            Work:\n    Type: AWS::Serverless::Function\n    Properties: {{Handler: a.b}}\n{more}"
        );
        Project::new(&[("template.yaml", &template)])
    };
    assert_eq!(decision(&with(""), "Work logs:PutLogEvents *"), "allow");
    assert_eq!(decision(&with(""), "Work dynamodb:GetItem Orders"), "deny");

    let connector =
        "    Connectors: {C: {Properties: {Destination: {Id: Orders}, Permissions: [Read]}}}\n";
    assert_eq!(
        decision(&with(connector), "Work dynamodb:GetItem Orders"),
        "depends"
    );
}
