//! What is shown of paths: their steps, the edit that cuts them, the diagram, and a plan's new ones.

use serde_json::json;

use super::*;
use crate::common::{column, error_of};

/// Three users who can each take over `hub`, which may assume an administrator's role.
fn funnel() -> String {
    let mut code = [
        role("hub", LAMBDA),
        role("ops", "AWS = aws_iam_role.hub.arn"),
        managed("role.ops", ADMIN),
    ]
    .concat();
    for name in ["a", "b", "c"] {
        code += &user(name);
        code += &inline(
            &format!("user.{name}"),
            &[&allow("iam:UpdateAssumeRolePolicy", "aws_iam_role.hub.arn")],
        );
    }
    code
}

#[test]
fn each_step_has_its_line_and_the_cut_is_where_the_paths_meet() {
    let project = project(&[&funnel()]);
    let found = reply(&project, "paths", &[]);
    assert_eq!(
        (&found["cut"]["resource"], &found["cut"]["paths"]),
        (&json!("aws_iam_role.ops"), &json!(4))
    );

    let code = project.read("main.tf");
    let lines: Vec<_> = code.lines().collect();
    for (step, expected) in found["paths"][0]["steps"].as_array().unwrap().iter().zip([
        "UpdateAssumeRolePolicy",
        "hub.arn",
        ADMIN,
    ]) {
        assert!(
            lines[step["line"].as_u64().unwrap() as usize - 1].contains(expected),
            "{step}"
        );
    }
}

#[test]
fn an_edit_that_leaves_another_way_cuts_nothing() {
    let twice = allow("iam:PutUserPolicy", "aws_iam_user.dev.arn");
    let project = project(&[
        &user("dev"),
        &inline("user.dev", &[&twice, &twice.replace("Put", "Attach")]),
    ]);
    assert_eq!(reply(&project, "paths", &[])["cut"], Value::Null);
}

#[test]
fn a_name_that_is_not_in_the_code_is_an_error_and_no_empty_answer() {
    let project = project(&[&funnel()]);
    assert!(error_of(&mut project.command(&["paths", "--from", "nobody"])).contains("--from"));
    assert!(error_of(&mut project.command(&["paths", "--to", "nothing"])).contains("--to"));
    assert_eq!(
        chains(&project, &["--from", "a", "--to", "ops"]),
        ["firm a hub ops"]
    );
    assert_eq!(chains(&project, &["--from", "internet"]), NONE);
}

#[test]
fn text_from_the_code_stays_text_in_the_diagram_and_a_secret_stays_hidden() {
    let trust = "{ Effect = \"Allow\", Action = \"sts:AssumeRoleWithWebIdentity\", Principal = { Federated = \"token.actions.githubusercontent.com\" }, \
        Condition = { StringLike = { \"token.actions.githubusercontent.com:sub\" = \"repo:${var.owner}/*\" } } }";
    let arguments = format!(
        "for_each = toset([\"x\\\"] --> y[<b>```\"]); managed_policy_arns = [\"arn:aws:iam::aws:policy/{ADMIN}\"]; assume_role_policy = {}",
        document(&[trust])
    );
    let project = project(&[
        "variable \"owner\" {\nsensitive = true\ndefault = \"quiet-harbour\"\n}\n",
        &resource("aws_iam_role.ci", &arguments),
    ]);

    let markdown =
        String::from_utf8(project.run(&["paths", "--format", "markdown"]).stdout).unwrap();
    let diagram = markdown
        .split("```mermaid\n")
        .nth(1)
        .unwrap()
        .split("\n```")
        .next()
        .unwrap();
    assert_eq!(
        (diagram.matches("-->").count(), diagram.contains(['<', '`'])),
        (2, false),
        "{diagram}"
    );

    for args in [&["paths"][..], &["paths", "--format", "json"], &["scan"]] {
        assert!(
            !String::from_utf8(project.run(args).stdout)
                .unwrap()
                .contains("quiet-harbour"),
            "{args:?}"
        );
    }
}

#[test]
fn a_plan_names_only_the_paths_that_it_opens() {
    let arn = |name: &str| format!("arn:aws:iam::111122223333:role/{name}");
    let role = |name: &str, trusted: Value| {
        let trust = json!({ "Statement": [{ "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": trusted }] });
        let policies = if name == "ops" {
            vec![format!("arn:aws:iam::aws:policy/{ADMIN}")]
        } else {
            Vec::new()
        };
        json!({ "name": name, "arn": arn(name), "assume_role_policy": trust.to_string(), "managed_policy_arns": policies })
    };
    let change = |name: &str, action: &str, before: Value, after: Value| {
        let change = json!({ "actions": [action], "before": before, "after": after });
        json!({ "address": format!("aws_iam_role.{name}"), "mode": "managed", "type": "aws_iam_role", "name": name, "change": change })
    };

    let web = role("web", json!({ "Service": "lambda.amazonaws.com" }));
    let changes = [
        change("web", "no-op", web.clone(), web),
        change(
            "ops",
            "update",
            role("ops", json!({ "Service": "ec2.amazonaws.com" })),
            role("ops", json!({ "AWS": arn("web") })),
        ),
    ];
    let plan = json!({ "format_version": "1.2", "terraform_version": "1.11.0", "resource_changes": changes });

    let review = reply(
        &Project::new(&[("plan.json", &plan.to_string())]),
        "plan",
        &["plan.json"],
    );
    assert_eq!(column(&review["paths_opened"], "goal"), ["administrator"]);
    assert_eq!(
        review["paths_opened"][0]["through"],
        json!(["aws_iam_role.web", "aws_iam_role.ops", "administrator"])
    );
}
