//! Blocks that are off, and providers with no rules.

use crate::project::{Project, VOLUME};
use crate::{GOOGLE, SOUND, assert_complete, ledger, reason};

const OPTIONAL: &str = "variable \"on\" { default = false }\nresource \"aws_sns_topic\" \"news\" {\n  count = var.on ? 1 : 0\n}\n";

#[test]
fn a_resource_that_a_default_turns_off_is_listed() {
    let code = "variable \"db_enabled\" { default = false }\nresource \"aws_db_instance\" \"db\" {\n  count = var.db_enabled ? 1 : 0\n  publicly_accessible = true\n  instance_class = \"db.t4g.micro\"\n}\n";
    let project = Project::new(&[("main.tf", code)]);

    let scanned = project.scan(&[]);
    assert_eq!(ledger(&scanned), ["off main.tf"]);
    assert_eq!(
        reason(&scanned, 0),
        "aws_db_instance.db is off in every deployment"
    );
    assert_eq!(scanned.status, 0);

    let scanned = project.scan(&["--var", "db_enabled=true"]);
    assert_eq!((ledger(&scanned).len(), scanned.status), (0, 1));
}

#[test]
fn the_modules_behind_a_call_that_is_off_are_listed() {
    let call = "variable \"x\" { default = {} }\nmodule \"m\" {\n  source = \"./m\"\n  for_each = var.x\n}\n";
    let project = Project::new(&[
        ("main.tf", &format!("{SOUND}{call}")),
        ("m/main.tf", "module \"inner\" { source = \"../inner\" }\n"),
        ("inner/main.tf", VOLUME),
    ]);
    let scanned = project.scan(&[]);
    assert_eq!(ledger(&scanned), ["off inner", "off m", "off main.tf"]);
    assert!(reason(&scanned, 2).starts_with("module.m is off"));

    project.write("other/main.tf", "module \"a\" { source = \"../inner\" }\n");
    assert_eq!(ledger(&project.scan(&[])), ["off m", "off main.tf"]);
}

#[test]
fn a_block_that_any_instance_or_deployment_turns_on_is_not_listed() {
    let call = |name: &str, on: bool| {
        format!("module \"{name}\" {{\n  source = \"../m\"\n  on = {on}\n}}\n")
    };
    let project = Project::new(&[("m/main.tf", OPTIONAL), ("dev/main.tf", &call("a", false))]);
    assert_eq!(ledger(&project.scan(&[])), ["off m/main.tf"]);

    for code in [
        call("a", false) + &call("b", true),
        call("a", true) + &call("b", false),
    ] {
        project.write("prod/main.tf", code);
        assert_complete(&project.scan(&["prod", "m"]));
        assert_complete(&project.scan(&[]));
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_roots_share_through_links_is_one_file() {
    let project = Project::new(&[("dev/main.tf", OPTIONAL)]);
    crate::link(&project, "prod/main.tf", "../dev/main.tf");
    assert_eq!(ledger(&project.scan(&[])), ["off dev/main.tf"]);

    project.write("prod/terraform.tfvars", "on = true\n");
    assert_complete(&project.scan(&[]));
}

#[test]
fn only_the_users_own_blocks_that_would_deploy_something_are_listed() {
    let code = r#"
variable "unknown" {}
resource "aws_sns_topic" "perhaps" { count = var.unknown ? 1 : 0 }
resource "random_id" "suffix" { count = 0 }
data "aws_ami" "base" { count = 0 }
module "installed" { source = "example/m/aws" }
"#;
    let manifest = r#"{"Modules": [{"Key": "installed", "Source": "example/m/aws", "Dir": ".terraform/modules/m"}]}"#;
    assert_complete(
        &Project::new(&[
            ("main.tf", code),
            (".terraform/modules/m/main.tf", OPTIONAL),
            (".terraform/modules/modules.json", manifest),
        ])
        .scan(&[]),
    );
}

#[test]
fn a_resource_whose_condition_is_false_is_listed() {
    let template = "Parameters:\n  Stage: {Type: String, Default: dev}\nConditions:\n  IsProd: !Equals [!Ref Stage, prod]\nResources:\n  News:\n    Type: AWS::SNS::Topic\n    Condition: IsProd\n";
    let project = Project::new(&[("stack.yaml", template)]);

    let scanned = project.scan(&[]);
    assert_eq!(ledger(&scanned), ["off stack.yaml"]);
    assert!(reason(&scanned, 0).starts_with("News is off"));
    assert_complete(&project.scan(&["--parameter", "Stage=prod"]));
}

#[test]
fn naming_a_file_lists_only_what_is_in_it() {
    let project = Project::new(&[
        ("main.tf", SOUND),
        ("news.tf", OPTIONAL),
        ("gcp.tf", GOOGLE),
    ]);
    assert_complete(&project.scan(&["main.tf"]));
    assert_eq!(ledger(&project.scan(&["news.tf"])), ["off news.tf"]);
}

#[test]
fn each_provider_with_no_rules_is_named_once_for_a_folder() {
    let utilities = "resource \"random_id\" \"a\" { byte_length = 4 }\nresource \"null_resource\" \"a\" {}\nresource \"terraform_data\" \"a\" {}\ndata \"github_user\" \"a\" { username = \"a\" }\n";
    let template = "Resources:\n  A: {Type: Custom::Seed, Properties: {ServiceToken: !ImportValue Seeder}}\n  B: {Type: Datadog::Monitors::Monitor}\n";
    let project = Project::new(&[
        ("main.tf", &format!("{SOUND}{utilities}")),
        ("gcp/a.tf", GOOGLE),
        (
            "gcp/b.tf",
            "resource \"google_pubsub_topic\" \"a\" { name = \"jobs\" }\n",
        ),
        (
            "gcp/c.tf",
            "resource \"google_pubsub_topic\" \"b\" {\n  count = 0\n  name = \"news\"\n}\n",
        ),
        ("stack.yaml", template),
    ]);

    let scanned = project.scan(&[]);
    assert_eq!(ledger(&scanned), ["provider gcp", "provider stack.yaml"]);
    assert!(reason(&scanned, 0).ends_with("provider google"));
    assert!(reason(&scanned, 1).contains("provider datadog"));
    assert_eq!(scanned.status, 0);
}

#[test]
fn a_provider_that_the_users_own_rules_cover_is_not_listed() {
    let rule = "---\ntitle: A bucket is public\nseverity: low\n---\n\nAnyone can read it.\n\n## Remedy\n\nName the members.\n\n```hcl check\nterraform \"google_storage_bucket_iam_member\" {\n  fail = self.member == \"allUsers\"\n}\n```\n";
    let project = Project::new(&[("main.tf", GOOGLE), ("rules/bucket-public.md", rule)]);

    let scanned = project.scan(&["--rules", "rules"]);
    assert_complete(&scanned);
    assert_eq!(
        (scanned.found("bucket-public").len(), scanned.status),
        (1, 0)
    );
}

#[test]
fn a_block_that_one_environment_turns_on_is_not_listed() {
    let project = Project::new(&[("main.tf", OPTIONAL), ("envs/dev.tfvars", "on = false\n")]);
    assert_eq!(ledger(&project.scan(&[])), ["off main.tf"]);

    project.write("envs/prod.tfvars", "on = true\n");
    assert_complete(&project.scan(&[]));
}
