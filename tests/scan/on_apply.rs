//! What passes `terraform validate` and fails on apply: the place, the severity and the advice of each finding.

use std::path::Path;

use crate::project::Project;

/// Each `invalid-*` finding of these rules, as `line severity message`.
fn invalid(code: &str, rules: &[&str]) -> Vec<String> {
    let scanned = Project::new(&[("main.tf", code)]).scan(&[]);

    let mut found = Vec::new();
    for rule in rules {
        assert!(scanned.entries("undetermined", rule).is_empty(), "{code}");
        for finding in scanned.entries("findings", rule) {
            let text = |key: &str| finding[key].as_str().unwrap();
            let line = &finding["line"];
            found.push(format!("{line} {} {}", text("severity"), text("message")));
        }
    }
    found
}

/// Asserts that there is one finding, which starts and ends as `wanted` does around its `…`, or none if that is empty.
#[track_caller]
fn assert_gives(code: &str, rules: &[&str], wanted: &str) {
    let found = invalid(code, rules);
    let fits = match (&found[..], wanted.split_once('…')) {
        ([], None) => true,
        ([only], Some((start, end))) => only.starts_with(start) && only.ends_with(end),
        _ => false,
    };
    assert!(fits, "{code}\nwanted {wanted:?}, found {found:?}");
}

/// A policy with its action on line 4, its resource on line 5 and its condition on line 6.
fn policy(action: &str, resource: &str, key: &str) -> String {
    format!(
        "resource \"aws_iam_policy\" \"p\" {{\n  policy = jsonencode({{ Version = \"2012-10-17\", Statement = [{{\n    \
         Effect = \"Allow\"\n    Action = \"{action}\"\n    Resource = \"{resource}\"\n    \
         Condition = {{ StringLike = {{ \"{key}\" = \"a\" }} }}\n  }}] }})\n}}\nvariable \"any\" {{}}\n"
    )
}

#[test]
fn a_wrong_action_is_found_on_its_line_with_the_right_one() {
    for (action, wanted) in [
        ("s3:ListObjects", "4 medium…s3:ListBucket?"),
        ("sqs:SendMessageBatch", "4 medium…sqs:SendMessage?"),
        ("cloudwatch:PutLogEvents", "4 medium…logs:PutLogEvents?"),
        ("secretmanager:Get*", "4 medium…secretsmanager:Get*?"),
        ("eventbridge:PutEvents", "4 medium…events:PutEvents?"),
        ("s3:Teleport", "4 medium…matches no action"),
        ("a-new-service:Read", ""),
        ("S3:getobject", ""),
        ("s3:${var.any}", ""),
    ] {
        let code = policy(action, "*", "aws:username");
        assert_gives(&code, &["invalid-policy-action"], wanted);
    }
}

#[test]
fn an_arn_is_wrong_only_if_nothing_can_match_it() {
    for (arn, wanted) in [
        (
            "sqs:us-east-1:1:queue/a",
            "5 medium…sqs:REGION:ACCOUNT:NAME",
        ),
        ("s3:us-east-1:1:site/*", "5 medium…arn:aws:s3:::NAME"),
        ("iam:us-east-1:1:role/a", "5 medium…iam::ACCOUNT:role/NAME"),
        ("lambda:us-east-1:1:function/a", "5 medium…function:NAME"),
        ("dynamodb:us-east-1:1:orders", "5 medium…table/NAME"),
        ("logs:${var.any}:1:/aws/a", "5 medium…log-group:NAME"),
        ("logs:*:*:/aws/a", ""),
        ("s3:*:*:site", ""),
        ("ssm:us-east-1:1:parameter${var.any}", ""),
        ("ssm:us-east-1::document/AWS-RunShellScript", ""),
        ("states:us-east-1:1:stateMachine:a", ""),
        ("cloudformation:us-east-1:aws:transform/Include", ""),
    ] {
        let code = policy("s3:GetObject", &format!("arn:aws:{arn}"), "aws:username");
        assert_gives(&code, &["invalid-policy-arn"], wanted);
    }
}

#[test]
fn a_condition_key_must_exist_and_fit_an_action() {
    for (action, key, wanted) in [
        (
            "s3:GetObject",
            "aws:PrincipalOrg",
            "6 medium…aws:PrincipalOrgID?",
        ),
        ("s3:GetObject", "s3:SourceVpce", "6 medium…aws:SourceVpce?"),
        (
            "s3:GetObject",
            "s3:prefix",
            "6 medium…has the key s3:prefix",
        ),
        ("s3:*", "s3:prefix", ""),
        ("kms:Decrypt", "kms:EncryptionContext:aws:logs:arn", ""),
        ("states:InvokeHTTPEndpoint", "states:HTTPMethod", ""),
        (
            "s3:GetObject",
            "token.actions.githubusercontent.com:sub",
            "",
        ),
        ("s3:GetObject", "aws:${var.any}", ""),
    ] {
        let code = policy(action, "*", key);
        assert_gives(&code, &["invalid-policy-condition-key"], wanted);
    }
}

#[test]
fn a_list_that_only_comes_out_empty_is_no_fault_of_grammar() {
    let document = |resources: &str| {
        format!(
            "data \"aws_iam_policy_document\" \"d\" {{\n  statement {{\n    actions = [\"s3:GetObject\"]\n    \
             {resources}\n  }}\n}}\nvariable \"arns\" {{ default = [] }}\n\
             resource \"aws_iam_policy\" \"p\" {{ policy = data.aws_iam_policy_document.d.json }}\n"
        )
    };
    let rules = ["invalid-policy-grammar"];
    assert_gives(&document(""), &rules, "…without a Resource");
    assert_gives(&document("resources = var.arns"), &rules, "");
}

#[test]
fn an_instance_type_is_high_only_if_it_cannot_be_new() {
    for (class, wanted) in [
        ("db.t3.mircro", "1 high…db.t3.micro?"),
        ("t3.micro", "1 high…db.t3.micro?"),
        ("db.t3-micro", "1 high…db.t3.micro?"),
        ("db.m5.small", "1 medium…db.m5.large?"),
        ("db.t4.micro", "1 medium…db.t4g.micro?"),
        ("db.m5.512xlarge", "1 medium…db.m5.24xlarge?"),
        ("db.r12g.large", ""),
        ("db.serverless", ""),
        ("", ""),
        ("db.t3.${var.any}", ""),
    ] {
        let code = format!(
            "resource \"aws_db_instance\" \"d\" {{ instance_class = \"{class}\" }}\nvariable \"any\" {{}}\n"
        );
        assert_gives(
            &code,
            &["invalid-instance-type", "invalid-instance-size"],
            wanted,
        );
    }
}

#[test]
fn a_managed_policy_is_high_only_under_another_path() {
    for (arn, wanted) in [
        (
            "aws:iam::aws:policy/AWSLambdaRole",
            "1 high…policy/service-role/AWSLambdaRole",
        ),
        (
            "aws:iam:aws:policy/ReadOnlyAccess",
            "1 high…iam::aws:policy/ReadOnlyAccess",
        ),
        (
            "aws:iam::aws:policy/ReadOnlyAcess",
            "1 medium…policy/ReadOnlyAccess?",
        ),
        ("aws:iam::aws:policy/readonlyaccess", ""),
        ("aws-cn:iam::aws:policy/AWSLambdaRole", ""),
        ("aws:iam::111122223333:policy/AWSLambdaRole", ""),
    ] {
        let code = format!(
            "resource \"aws_iam_role_policy_attachment\" \"a\" {{ policy_arn = \"arn:{arn}\" }}\n"
        );
        let rules = ["invalid-managed-policy-path", "invalid-managed-policy-name"];
        assert_gives(&code, &rules, wanted);
    }
}

#[test]
fn sam_finds_the_path_of_a_policy_that_is_given_by_name() {
    let template = "Transform: AWS::Serverless-2016-10-31\nResources:\n  Orders:\n    Type: AWS::Serverless::Function\n    \
                    Properties:\n      Policies: [AWSLambdaBasicExecutionRole, ReadOnlyAcess]\n";
    let scanned = Project::new(&[("t.yaml", template)]).scan(&[]);
    assert!(scanned.found("invalid-managed-policy-path").is_empty());
    assert_eq!(scanned.found("invalid-managed-policy-name").len(), 1);
}

#[test]
fn a_key_whose_policy_cannot_be_read_is_not_blamed() {
    let code = |policy: &str| {
        format!(
            "resource \"aws_cloudwatch_log_group\" \"g\" {{ kms_key_id = aws_kms_key.k.arn }}\n\
             resource \"aws_kms_key\" \"k\" {{ {policy} }}\nvariable \"any\" {{}}\n"
        )
    };
    let rules = ["invalid-key-policy-service"];
    assert_gives(&code(""), &rules, "1 high…logs.REGION.amazonaws.com");
    assert_gives(&code("policy = var.any"), &rules, "");
}

#[test]
fn a_fault_that_a_schema_knows_too_is_reported_once() {
    let template = "Resources:\n  Key:\n    Type: AWS::KMS::Key\n    Properties:\n      PendingWindowInDays: 31\n";
    let scan = |text: &str| Project::new(&[("t.yaml", text)]).scan(&[]);

    let too_long = scan(template);
    assert_eq!(too_long.found("invalid-key-deletion-window").len(), 1);
    assert!(too_long.found("invalid-value").is_empty());

    // Only the schema knows the lower limit.
    let too_short = scan(&template.replace("31", "3"));
    assert_eq!(too_short.found("invalid-value").len(), 1);
}

fn known_fault(name: &str) -> String {
    let data = std::env::var_os("HARDPAN_TEST_DATA").unwrap();
    let folder = Path::new(&data).join("faults/validity").join(name);
    std::fs::read_to_string(folder.join("main.tf")).unwrap()
}

#[test]
#[cfg_attr(not(test_data), ignore = "needs HARDPAN_TEST_DATA")]
fn a_load_balancers_log_bucket_is_never_told_to_use_kms() {
    let project = Project::new(&[("main.tf", &known_fault("advice-breaks-alb-logs"))]);
    let scanned = project.scan(&[]);
    assert!(scanned.found("s3-bucket-not-kms-encrypted").is_empty());
    assert!(scanned.found("invalid-log-bucket-key").is_empty());
    assert_eq!(scanned.found("invalid-log-bucket-policy").len(), 1);

    project.write(
        "kms.tf",
        "resource \"aws_s3_bucket_server_side_encryption_configuration\" \"logs\" {\n  bucket = aws_s3_bucket.logs.id\n  \
         rule {\n    apply_server_side_encryption_by_default { sse_algorithm = \"aws:kms\" }\n  }\n}\n",
    );
    assert_eq!(
        project.scan(&[]).found("invalid-log-bucket-key"),
        ["kms.tf:4 aws_s3_bucket.logs"]
    );
}

#[test]
#[cfg_attr(not(test_data), ignore = "needs HARDPAN_TEST_DATA")]
fn misspelt_fields_of_untyped_inputs_are_named() {
    assert_gives(
        &known_fault("untyped-key-typo"),
        &["invalid-module-input-field"],
        "5 medium…ignores the field `enable` of `versioning` (did you mean `enabled`?), \
         and `expiration_days` of `lifecycle_rule` (did you mean `expiration`?)",
    );
}
