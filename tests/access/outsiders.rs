//! From other accounts and from identity providers.

use super::*;

fn federated(host: &str, tests: &str) -> Project {
    let statement = format!(
        "{{ Effect = \"Allow\", Action = \"sts:AssumeRoleWithWebIdentity\", \
        Principal = {{ Federated = \"arn:aws:iam::111122223333:oidc-provider/{host}\" }}, Condition = {{ StringLike = {{ {} }} }} }}",
        tests.replace("HOST", host)
    );
    project(&[&role_trusting("ci", &statement), &managed("role.ci", ADMIN)])
}

#[test]
fn the_finding_follows_how_many_can_get_a_token() {
    let github = "token.actions.githubusercontent.com";
    let cluster = "oidc.eks.eu-west-1.amazonaws.com/id/1";
    let cases = [
        (
            github,
            r#""HOST:aud" = "sts.amazonaws.com""#,
            Some("anyone"),
        ),
        (github, r#""HOST:sub" = "repo:*/shop:*""#, Some("anyone")),
        (
            github,
            r#""HOST:sub" = "repo:example/*:ref:refs/heads/main""#,
            Some("oidc"),
        ),
        (
            github,
            r#""HOST:sub" = "repo:example/shop:pull_request""#,
            Some("oidc"),
        ),
        (
            github,
            r#""HOST:sub" = "repo:example/shop:*", "HOST:ref" = "refs/heads/main""#,
            None,
        ),
        (
            github,
            r#""HOST:sub" = "repo:example/shop:ref:refs/heads/main""#,
            None,
        ),
        (
            github,
            r#""HOST:sub" = "repo:example/shop:environment:production""#,
            None,
        ),
        (
            "gitlab.com",
            r#""HOST:sub" = "project_path:example/shop:ref_type:branch:ref:*""#,
            Some("oidc"),
        ),
        (
            cluster,
            r#""HOST:sub" = "system:serviceaccount:*""#,
            Some("oidc"),
        ),
        (
            cluster,
            r#""HOST:sub" = "system:serviceaccount:ops:deployer""#,
            None,
        ),
    ];

    for (host, tests, who) in cases {
        let project = federated(host, tests);
        let expected =
            Vec::from_iter(who.map(|who| format!("{who}-to-administrator aws_iam_role.ci")));
        assert_eq!(findings(&project), expected, "{tests}");
        assert_eq!(to_administrator(&project, "oidc").len(), 1, "{tests}");
    }
}

#[test]
fn any_account_is_a_finding_and_a_named_one_only_a_path() {
    let trusting = |principal| project(&[&role("ops", principal), &managed("role.ops", ADMIN)]);
    assert_eq!(
        findings(&trusting("AWS = \"*\"")),
        ["anyone-to-administrator aws_iam_role.ops"]
    );

    let vendor = trusting("AWS = \"arn:aws:iam::444455556666:root\"");
    assert_eq!(
        to_administrator(&vendor, "444455556666"),
        ["firm account:444455556666 ops administrator"]
    );
    assert_eq!(to_administrator(&vendor, "any-account"), NONE);
    assert_eq!(findings(&vendor), NONE);
}

#[test]
fn one_statement_in_many_roles_is_one_finding_and_accepting_one_role_shows_the_next() {
    let mut code = String::new();
    for name in ["a", "b"] {
        code += &role(name, LAMBDA);
        code += &inline(&format!("role.{name}"), &[&allow("s3:GetObject", "\"*\"")]);
        code += &resource(
            &format!("aws_lambda_function.{name}"),
            &format!("role = aws_iam_role.{name}.arn"),
        );
        code += &resource(
            &format!("aws_lambda_function_url.{name}"),
            &format!(
                "function_name = aws_lambda_function.{name}.function_name; authorization_type = \"NONE\""
            ),
        );
    }
    assert_eq!(
        findings(&project(&[&code])),
        ["internet-to-data aws_iam_role.a"]
    );

    let accepted = code.replacen(
        "name = \"a\"",
        "#checkov:skip=path-internet-to-data:it indexes every bucket\nname = \"a\"",
        1,
    );
    assert_eq!(
        findings(&project(&[&accepted])),
        ["internet-to-data aws_iam_role.b"]
    );
}

#[test]
fn whoever_can_sign_up_gets_the_role_of_those_who_are_signed_in() {
    let trust = r#"{
        Effect = "Allow", Action = "sts:AssumeRoleWithWebIdentity", Principal = { Federated = "cognito-identity.amazonaws.com" }
        Condition = {
            StringEquals = { "cognito-identity.amazonaws.com:aud" = aws_cognito_identity_pool.main.id }
            "ForAnyValue:StringLike" = { "cognito-identity.amazonaws.com:amr" = "authenticated" }
        }
    }"#;
    let with_pool = |settings| {
        findings(&project(&[
            &resource("aws_cognito_user_pool.main", settings),
            &resource(
                "aws_cognito_identity_pool.main",
                "allow_unauthenticated_identities = false",
            ),
            &role_trusting("member", trust),
            &inline("role.member", &[&allow("s3:GetObject", "\"*\"")]),
        ]))
    };

    assert_eq!(with_pool(""), ["anyone-to-data aws_iam_role.member"]);
    assert!(
        with_pool("admin_create_user_config { allow_admin_create_user_only = true }").is_empty()
    );
}

#[test]
fn in_a_directory_the_audience_says_who_is_meant() {
    let tests = |host| format!("\"{host}:aud\" = \"reports\"");
    let findings_for = |host| findings(&federated(host, &tests(host)));

    assert!(findings_for("sts.windows.net/tenant/").is_empty());
    assert_eq!(findings_for("oidc.circleci.com/org/1").len(), 1);
}

#[test]
fn a_queue_that_anyone_may_write_to_possibly_leads_to_its_function() {
    let open = document(&[&allow(
        "sqs:SendMessage",
        "aws_sqs_queue.jobs.arn, Principal = \"*\"",
    )]);
    let project = project(&[
        &resource("aws_sqs_queue.jobs", "name = \"jobs\""),
        &resource(
            "aws_sqs_queue_policy.jobs",
            &format!("queue_url = aws_sqs_queue.jobs.id; policy = {open}"),
        ),
        &resource(
            "aws_lambda_event_source_mapping.jobs",
            "event_source_arn = aws_sqs_queue.jobs.arn; function_name = aws_lambda_function.work.arn",
        ),
        &resource("aws_lambda_function.work", "role = aws_iam_role.ops.arn"),
        &role("ops", LAMBDA),
        &managed("role.ops", ADMIN),
    ]);

    assert_eq!(
        to_administrator(&project, "any-account"),
        ["possible any-account jobs work ops administrator"]
    );
    assert!(findings(&project).is_empty());
}

#[test]
fn anyone_can_give_a_role_the_name_that_a_trust_policy_asks_for() {
    let trust = r#"{
        Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "*" }
        Condition = { ArnLike = { "aws:PrincipalArn" = "arn:aws:iam::*:role/deploy" } }
    }"#;
    let project = project(&[&role_trusting("ops", trust), &managed("role.ops", ADMIN)]);

    assert_eq!(
        findings(&project),
        ["anyone-to-administrator aws_iam_role.ops"]
    );
    assert_eq!(
        reply(&project, "can", &["any-account", "sts:AssumeRole", "ops"])["decision"],
        "allow"
    );
}

#[test]
fn a_baseline_does_not_accept_a_wider_circle() {
    let project = federated(
        "token.actions.githubusercontent.com",
        "\"HOST:sub\" = \"repo:example/shop:*\"",
    );
    let status = || project.text(&["--baseline", "baseline.json"]).0;

    project.run(&["scan", "--write-baseline", "baseline.json"]);
    assert_eq!(status(), 0);

    project.write("main.tf", project.read("main.tf").replace("shop:*", "*"));
    assert_eq!(status(), 1);
}

#[test]
fn only_the_folder_that_holds_the_state_counts_as_state() {
    let findings_with = |folder: &str| {
        findings(&project(&[
            "terraform {\nbackend \"s3\" {\nbucket = \"shared\"\nkey = \"prod/main.tfstate\"\n}\n}\n",
            &resource("aws_s3_bucket.shared", "bucket = \"shared\""),
            &role("guest", "AWS = \"*\""),
            &inline(
                "role.guest",
                &[&allow(
                    "s3:GetObject",
                    &format!("\"arn:aws:s3:::shared/{folder}/*\""),
                )],
            ),
        ]))
    };
    assert_eq!(
        findings_with("prod"),
        ["to-terraform-state aws_iam_role.guest"]
    );
    assert!(findings_with("logs").is_empty());
}

#[test]
fn every_parameter_is_worth_a_finding_unless_those_in_the_code_are_plain() {
    let findings_with = |kind: &str| {
        findings(&project(&[
            &resource(
                "aws_ssm_parameter.setting",
                &format!("name = \"setting\"; type = {kind:?}"),
            ),
            &role("guest", "AWS = \"*\""),
            &inline("role.guest", &[&allow("ssm:GetParameter", "\"*\"")]),
        ]))
    };
    assert_eq!(
        findings_with("SecureString"),
        ["anyone-to-data aws_iam_role.guest"]
    );
    assert!(findings_with("String").is_empty());
}
