use serde_json::{Value, json};

use crate::common::{Session, column, error_of, hardpan, json_of};
use crate::has_note;

const ROOT: &str = "tests/reference/samples/aws-5";

/// Each change as `kind name file:line`.
fn summary(reply: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for change in reply["changes"].as_array().unwrap() {
        let line = format!(
            "{} {} {}:{}",
            change["kind"], change["name"], change["file"], change["line"]
        );
        lines.push(line.replace('"', "").replace(&format!("{ROOT}/"), ""));
    }
    lines
}

fn pinned(provider: &str, constraint: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    {provider} = {{ version = \"{constraint}\" }}\n  }}\n}}\n"
    )
}

fn plan(files: Value, to: u32) -> Value {
    Session::start(&[]).call(
        "plan_upgrade",
        json!({ "files": files, "to": to, "module": "" }),
    )
}

#[test]
fn it_lists_what_a_root_and_its_local_modules_use() {
    let reply = json_of(&["providers", "upgrade", ROOT, "--to", "6"]);
    let changes = summary(&reply);
    for expected in [
        "constraint aws main.tf:5",
        "constraint aws main.tf:16",
        "type-removed aws_opsworks_stack main.tf:19",
        "argument-removed vpc network/main.tf:3",
        "argument-removed elastic_gpu_specifications network/main.tf:7",
        "attribute-removed invoke_url main.tf:35",
        "default-changed publicly_accessible main.tf:23",
        "deprecated name main.tf:35",
    ] {
        assert!(
            changes.iter().any(|change| change == expected),
            "{expected}: {changes:#?}"
        );
    }
    assert!(
        column(&reply["changes"], "message")
            .contains(&"`vpc` of aws_eip is removed in 6; use `domain`")
    );
    assert!(has_note(&reply, "module.eks"));

    let over_mcp =
        Session::start(&[]).call("plan_upgrade", json!({ "path": ROOT, "provider": "aws" }));
    assert_eq!(summary(&over_mcp), changes);
}

#[test]
fn it_passes_through_the_majors_between() {
    let code =
        "resource \"aws_db_instance\" \"a\" {\n  instance_class = \"x\"\n  name = \"app\"\n}\n";
    let lock = "provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"4.67.0\"\n}\n";
    let reply = plan(json!({ "main.tf": code, ".terraform.lock.hcl": lock }), 6);
    assert_eq!(reply["roots"][0]["from"], "4.67.0");
    assert!(
        reply["changes"][0]["message"]
            .as_str()
            .unwrap()
            .contains("removed in 5")
    );
}

#[test]
fn code_that_uses_nothing_that_changes_has_no_change() {
    let code = "resource \"aws_eip\" \"a\" {\n  domain = \"vpc\"\n  misspelt = 1\n}\noutput \"ip\" {\n  value = aws_eip.a.public_ip\n}\n";
    let reply = plan(
        json!({ "main.tf": code, "versions.tf": pinned("aws", ">= 5.0") }),
        6,
    );
    assert_eq!(summary(&reply), [""; 0]);
}

#[test]
fn another_provider_and_json_are_compared_too() {
    let code = "resource \"helm_release\" \"a\" {\n  name = \"a\"\n  chart = \"a\"\n  set {\n    name = \"a\"\n  }\n}\n";
    let reply = plan(
        json!({ "main.tf": code, "versions.tf": pinned("helm", "~> 2.0") }),
        3,
    );
    assert_eq!(
        summary(&reply),
        [
            "constraint helm versions.tf:3",
            "form-changed set main.tf:4"
        ]
    );

    let code = json!({ "resource": { "aws_eip": { "a": { "vpc": true, "timeouts": { "read": "1m" } } } } });
    let reply = plan(json!({ "main.tf.json": code.to_string() }), 6);
    assert_eq!(summary(&reply), ["argument-removed vpc main.tf.json:1"]);
}

#[test]
fn the_tool_also_plans_the_upgrade_of_a_module() {
    let expected = json_of(&["modules", "upgrade", ROOT, "--module", "eks"]);
    let files = json!({ "main.tf": include_str!("samples/aws-5/main.tf") });

    let mut session = Session::start(&[]);
    for arguments in [
        json!({ "path": ROOT, "module": "eks" }),
        json!({ "files": files }),
    ] {
        let reply = session.call("plan_upgrade", arguments);
        assert_eq!(reply["calls"][0]["to"], expected["calls"][0]["to"]);
        assert_eq!(reply["calls"][0]["from"], "20.37.2");
    }
}

#[test]
fn many_changes_are_paged() {
    let blocks =
        (0..200).map(|number| format!("resource \"aws_eip\" \"n{number}\" {{\n  vpc = true\n}}\n"));
    let files = json!({ "main.tf": blocks.collect::<String>() });

    let mut session = Session::start(&[]);
    let (mut offset, mut count) = (json!(0), 0);
    while !offset.is_null() {
        let page = session.call(
            "plan_upgrade",
            json!({ "files": files, "to": "6", "offset": offset }),
        );
        assert!(page.to_string().len() < 10_000);
        count += summary(&page).len();
        offset = page["next_offset"].clone();
    }
    assert_eq!(count, 200);
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let upgrade = |args: &[&str]| error_of(hardpan().args(["providers", "upgrade"]).args(args));
    assert!(upgrade(&[ROOT, "--to", "99"]).contains("no schema of that version"));
    assert!(upgrade(&[ROOT, "--provider", "widgets"]).contains("no schema of that provider"));
    assert!(upgrade(&["tests/common"]).contains("no Terraform file"));

    let reply = plan(json!({ "main.tf": "resource {{" }), 6);
    assert_eq!(column(&reply["errors"], "file"), ["main.tf"]);
}
