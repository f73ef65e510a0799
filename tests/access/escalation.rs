//! From one identity to administrator.

use super::*;

const ANY: &str = "\"*\"";
const OPS: &str = "aws_iam_role.ops.arn";

fn with_ops(principal: &str, statements: &[&str]) -> Project {
    project(&[
        &user("dev"),
        &inline("user.dev", statements),
        &role("ops", principal),
        &managed("role.ops", ADMIN),
    ])
}

#[test]
fn a_passed_role_must_trust_the_service_and_fit_the_condition() {
    let launch = allow(
        "lambda:CreateFunction lambda:InvokeFunction",
        "\"arn:aws:lambda:*:*:function:dev-*\"",
    );
    let pass_to = |service: &str| {
        allow(
            "iam:PassRole",
            &format!(
                "{OPS}, Condition = {{ StringEquals = {{ \"iam:PassedToService\" = \"{service}.amazonaws.com\" }} }}"
            ),
        )
    };

    let open = with_ops(LAMBDA, &[&launch, &pass_to("lambda")]);
    assert_eq!(
        to_administrator(&open, "dev"),
        ["firm dev ops administrator"]
    );
    assert_eq!(
        findings(&open),
        ["identity-to-administrator aws_iam_user.dev"]
    );

    assert_eq!(
        to_administrator(&with_ops(LAMBDA, &[&launch, &pass_to("ec2")]), "dev"),
        NONE
    );
    assert_eq!(
        to_administrator(&with_ops(LAMBDA, &[&pass_to("lambda")]), "dev"),
        NONE
    );
    assert_eq!(
        to_administrator(
            &with_ops(
                "Service = \"ec2.amazonaws.com\"",
                &[&launch, &pass_to("lambda")]
            ),
            "dev"
        ),
        NONE
    );
}

#[test]
fn a_deny_a_boundary_and_a_control_policy_each_close_the_way() {
    let own = [
        user("dev"),
        inline(
            "user.dev",
            &[&allow("iam:PutUserPolicy", "aws_iam_user.dev.arn")],
        ),
    ]
    .concat();
    assert_eq!(
        to_administrator(&project(&[&own]), "dev"),
        ["firm dev administrator"]
    );

    let group = [
        resource("aws_iam_group.all", "name = \"all\""),
        resource(
            "aws_iam_user_group_membership.dev",
            "user = aws_iam_user.dev.name; groups = [aws_iam_group.all.name]",
        ),
        inline("group.all", &[&deny("iam:Put*", ANY)]),
    ];
    assert_eq!(
        to_administrator(&project(&[&own, &group.concat()]), "dev"),
        NONE
    );

    let bounded = own.replacen(
        "name = \"dev\"",
        "name = \"dev\"\npermissions_boundary = aws_iam_policy.limit.arn",
        1,
    );
    let limit = resource(
        "aws_iam_policy.limit",
        &format!(
            "policy = {}",
            document(&[&allow("iam:PutUserPolicy s3:*", ANY)])
        ),
    );
    assert_eq!(to_administrator(&project(&[&bounded, &limit]), "dev"), NONE);

    let control = resource(
        "aws_organizations_policy.guard",
        &format!("content = {}", document(&[&deny("iam:PutUserPolicy", ANY)])),
    );
    let attachment = resource(
        "aws_organizations_policy_attachment.guard",
        "policy_id = aws_organizations_policy.guard.id; target_id = \"ou-1\"",
    );
    assert_eq!(
        to_administrator(&project(&[&own, &control]), "dev").len(),
        1
    );
    assert_eq!(
        to_administrator(&project(&[&own, &control, &attachment]), "dev"),
        NONE
    );
}

#[test]
fn a_condition_that_can_no_longer_hold_closes_the_way() {
    for (operator, count) in [("DateGreaterThan", 1), ("DateLessThan", 0)] {
        let rest = format!(
            "{ANY}, Condition = {{ {operator} = {{ \"aws:TokenIssueTime\" = \"2020-01-01T00:00:01Z\" }} }}"
        );
        let project = project(&[
            &user("dev"),
            &inline("user.dev", &[&allow("iam:PutUserPolicy", &rest)]),
        ]);
        assert_eq!(to_administrator(&project, "dev").len(), count, "{operator}");
    }
}

#[test]
fn requiring_a_boundary_or_listing_the_policies_makes_role_creation_safe() {
    let creating = |condition: &str| {
        let grant = allow(
            "iam:CreateRole iam:AttachRolePolicy",
            &format!("\"arn:aws:iam::*:role/app-*\"{condition}"),
        );
        to_administrator(
            &project(&[&user("dev"), &inline("user.dev", &[&grant])]),
            "dev",
        )
    };
    assert_eq!(creating(""), ["firm dev administrator"]);
    assert_eq!(
        creating(
            ", Condition = { StringEquals = { \"iam:PermissionsBoundary\" = \"arn:aws:iam::111122223333:policy/limit\" } }"
        ),
        NONE
    );
    assert_eq!(
        creating(
            ", Condition = { ArnLikeIfExists = { \"iam:PolicyARN\" = \"arn:aws:iam::*:policy/app-*\" } }"
        ),
        NONE
    );
}

#[test]
fn rewriting_another_identity_counts_only_with_a_way_to_be_it() {
    let rewrite = allow("iam:PutRolePolicy", "aws_iam_role.weak.arn");
    let with_trust = |principal| {
        project(&[
            &user("dev"),
            &inline("user.dev", &[&rewrite]),
            &role("weak", principal),
        ])
    };
    assert_eq!(
        to_administrator(&with_trust("AWS = aws_iam_user.dev.arn"), "dev"),
        ["firm dev weak administrator"]
    );
    assert_eq!(to_administrator(&with_trust(LAMBDA), "dev"), NONE);

    // The role that the user assumes can change the user.
    let helper = [
        role("helper", "AWS = aws_iam_user.dev.arn"),
        inline(
            "role.helper",
            &[&allow("iam:AttachUserPolicy", "aws_iam_user.dev.arn")],
        ),
    ];
    let project = project(&[&user("dev"), &helper.concat()]);
    assert_eq!(
        to_administrator(&project, "dev"),
        ["firm dev helper administrator"]
    );
    assert_eq!(
        findings(&project),
        ["identity-to-administrator aws_iam_user.dev"]
    );
}

#[test]
fn names_with_unknown_pieces_fit_only_patterns_with_the_same_pieces() {
    let ops = role("ops", OWN_ACCOUNT).replace("name = \"ops\"", "name = \"${var.env}-ops\"");
    let assuming = |pattern: &str| {
        let grant = allow(
            "sts:AssumeRole",
            &format!("\"arn:aws:iam::${{data.aws_caller_identity.me.account_id}}:role/{pattern}\""),
        );
        let variables = "variable \"env\" {}\nvariable \"other\" {}\n";
        to_administrator(
            &project(&[
                variables,
                &user("dev"),
                &inline("user.dev", &[&grant]),
                &ops,
                &managed("role.ops", ADMIN),
            ]),
            "aws_iam_user.dev",
        )
    };
    assert_eq!(assuming("${var.env}-*"), ["firm dev ops administrator"]);
    assert_eq!(assuming("${var.env}-web"), NONE);
    assert_eq!(assuming("${var.other}-ops"), NONE);
}

#[test]
fn what_the_code_means_to_allow_is_a_path_and_no_finding() {
    let assumes = with_ops(OWN_ACCOUNT, &[&allow("sts:AssumeRole", OPS)]);
    assert_eq!(
        to_administrator(&assumes, "dev"),
        ["firm dev ops administrator"]
    );
    assert_eq!(findings(&assumes), NONE);

    let pipeline = project(&[
        &role("pipeline", "Service = \"codepipeline.amazonaws.com\""),
        &inline(
            "role.pipeline",
            &[
                &allow("iam:PassRole", OPS),
                &allow("cloudformation:CreateStack", ANY),
            ],
        ),
        &role("ops", "Service = \"cloudformation.amazonaws.com\""),
        &managed("role.ops", ADMIN),
    ]);
    assert_eq!(to_administrator(&pipeline, "pipeline").len(), 1);
    assert_eq!(findings(&pipeline), NONE);

    // The policy has a high finding of its own.
    assert_eq!(
        findings(&with_ops(LAMBDA, &[&allow("iam:PutUserPolicy", ANY)])),
        NONE
    );
}

#[test]
fn a_key_in_a_secret_leads_to_its_user_if_the_secret_can_be_decrypted() {
    let code = [
        user("boss"),
        managed("user.boss", ADMIN),
        resource("aws_iam_access_key.boss", "user = aws_iam_user.boss.name"),
        resource("aws_secretsmanager_secret_version.key", "secret_id = aws_secretsmanager_secret.key.id; secret_string = jsonencode({ key = aws_iam_access_key.boss.secret })"),
        user("dev"),
        inline("user.dev", &[&allow("secretsmanager:GetSecretValue", "\"arn:aws:secretsmanager:*:*:secret:key-??????\"")]),
        resource("aws_kms_key.own", ""),
    ]
    .concat();
    let secret = |rest: &str| {
        resource(
            "aws_secretsmanager_secret.key",
            &format!("name = \"key\"{rest}"),
        )
    };

    assert_eq!(
        to_administrator(&project(&[&code, &secret("")]), "dev"),
        ["firm dev key boss administrator"]
    );
    assert_eq!(
        to_administrator(
            &project(&[&code, &secret("; kms_key_id = aws_kms_key.own.arn")]),
            "dev"
        ),
        NONE
    );
}

#[test]
fn a_template_gives_the_same_paths() {
    let template = "
Resources:
  Dev:
    Type: AWS::IAM::User
    Properties:
      Policies:
        - PolicyName: deploy
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: lambda:UpdateFunctionCode
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-*
  Job:
    Type: AWS::Serverless::Function
    Properties:
      Policies: [AdministratorAccess]
";
    let project = Project::new(&[("template.yaml", template)]);
    assert_eq!(
        to_administrator(&project, "Dev"),
        ["firm Dev Job JobRole administrator"]
    );
}

#[test]
fn a_condition_on_a_tag_holds_only_while_the_tag_cannot_be_set() {
    let only_tagged = r#""*", Condition = { StringEquals = { "aws:ResourceTag/team" = "web" } }"#;
    let with_tagging = |rest: &str| {
        let statements: [&str; 2] = [
            &allow("iam:CreateAccessKey", only_tagged),
            &allow("iam:TagUser", rest),
        ];
        let project = project(&[
            &user("dev"),
            &inline("user.dev", &statements),
            &user("boss"),
            &managed("user.boss", ADMIN),
        ]);
        to_administrator(&project, "dev")
    };

    assert_eq!(with_tagging("\"*\""), ["firm dev boss administrator"]);
    assert_eq!(with_tagging(only_tagged), NONE);
    assert_eq!(with_tagging("aws_iam_user.dev.arn"), NONE);
}

#[test]
fn an_identity_can_give_itself_the_tag_or_the_next_best_policy() {
    let chains_with = |statements: &[&str]| {
        to_administrator(
            &project(&[&user("dev"), &inline("user.dev", statements)]),
            "dev",
        )
    };

    let when_tagged = allow(
        "*",
        r#""*", Condition = { StringEquals = { "aws:PrincipalTag/boss" = "yes" } }"#,
    );
    assert_eq!(chains_with(&[&when_tagged]), NONE);
    assert_eq!(
        chains_with(&[&when_tagged, &allow("iam:TagUser", "\"*\"")]),
        ["firm dev administrator"]
    );

    let all_but_one = r#""*", Condition = { ArnNotEquals = { "iam:PolicyARN" = "arn:aws:iam::aws:policy/AdministratorAccess" } }"#;
    assert_eq!(
        chains_with(&[&allow("iam:AttachUserPolicy", all_but_one)]),
        ["firm dev administrator"]
    );
}

#[test]
fn a_boundary_holds_for_what_a_group_gives_too() {
    let joins = allow("iam:AddUserToGroup", "\"*\"");
    let with = |boundary: &str| {
        let project = project(&[
            &resource("aws_iam_user.dev", &format!("name = \"dev\"; {boundary}")),
            &inline("user.dev", &[&joins]),
            &resource(
                "aws_iam_policy.limit",
                &format!("policy = {}", document(&[&joins])),
            ),
            &resource("aws_iam_group.ops", "name = \"ops\""),
            &managed("group.ops", ADMIN),
        ]);
        to_administrator(&project, "dev")
    };
    assert_eq!(with(""), ["firm dev ops administrator"]);
    assert_eq!(
        with("permissions_boundary = aws_iam_policy.limit.arn"),
        NONE
    );
}

#[test]
fn what_a_deployer_or_a_service_is_there_for_is_a_path_and_no_finding() {
    let deployer = project(&[
        &role("deploy", OWN_ACCOUNT),
        &inline(
            "role.deploy",
            &[
                &allow("iam:PassRole", "aws_iam_role.stacks.arn"),
                &allow("cloudformation:CreateStack", "\"*\""),
            ],
        ),
        &role("stacks", "Service = \"cloudformation.amazonaws.com\""),
        &managed("role.stacks", ADMIN),
    ]);
    assert_eq!(
        to_administrator(&deployer, "deploy"),
        ["firm deploy stacks administrator"]
    );
    assert!(findings(&deployer).is_empty());

    let rewrites = inline(
        "role.app",
        &[&allow("iam:PutRolePolicy", "aws_iam_role.app.arn")],
    );
    let findings_with = |principal| findings(&project(&[&role("app", principal), &rewrites]));
    assert_eq!(findings_with(LAMBDA).len(), 1);
    assert!(findings_with("Service = \"quicksight.amazonaws.com\"").is_empty());
}
