//! The user's own modules: from a named folder, or installed by `terraform init`.

use serde_json::json;

use crate::common::{Session, column, error_of, hardpan};
use crate::{assert_has, folder, json_in};

pub const LEDGER: &str = r#"
variable "open" {
  description = "Lets the auditors in from outside."
  type        = bool
}
variable "size" { default = 20 }
variable "password" {
  default   = "hunter2-hunter2"
  sensitive = true
}
resource "aws_db_instance" "this" {
  publicly_accessible = var.open
  allocated_storage   = var.size
}
output "arn" { value = aws_db_instance.this.arn }
"#;

#[test]
fn a_folder_of_modules_joins_the_catalog_with_its_own_words() {
    let readme = "# Ledger\n\nKeeps the bookkeeping journal.\n";
    let work = folder(&[
        ("terraform-aws-ledger/main.tf", LEDGER),
        ("terraform-aws-ledger/README.md", readme),
    ]);
    let mut session = Session::start(&["--modules", work.path().to_str().unwrap()]);

    let found = session.call("search_modules", json!({ "query": "bookkeeping journal" }));
    assert_eq!(found["results"][0]["name"], "ledger");
    assert_eq!(found["confident"], true);

    let page = session.call(
        "get_module",
        json!({ "module": "ledger", "sections": ["all"] }),
    );
    assert_has(
        &page["text"],
        "`open` (bool, required): Lets the auditors in from outside.",
    );
    assert_has(
        &page["text"],
        "`size` (any, default 20): Sets aws_db_instance.allocated_storage.",
    );
    assert!(!page.to_string().contains("hunter2"));

    // A running server sees an edit.
    let added = work.path().join("terraform-aws-ledger/more.tf");
    std::fs::write(added, "variable \"added\" {}").unwrap();
    let page = session.call("get_module", json!({ "module": "ledger" }));
    assert_has(&page["text"], "`added`");

    let error = error_of(hardpan().args(["modules", "list", "--modules", "no-such-folder"]));
    assert!(error.contains("no-such-folder"));
}

#[test]
fn installed_modules_join_it_too() {
    let manifest = json!({ "Modules": [
        { "Key": "", "Source": "", "Dir": "." },
        { "Key": "a", "Source": "app.terraform.io/acme/ledger/aws", "Version": "2.1.0", "Dir": ".terraform/modules/a" },
        { "Key": "b", "Source": "git::https://me:token123@git.example/ops/books.git?ref=v1.0.0", "Dir": ".terraform/modules/a" },
        { "Key": "c", "Source": "registry.terraform.io/terraform-aws-modules/vpc/aws", "Version": "99.0.0", "Dir": ".terraform/modules/a" },
        { "Key": "d", "Source": "acme/outside/aws", "Version": "1.0.0", "Dir": ".." },
    ]});
    let workspace = folder(&[
        (".terraform/modules/modules.json", &manifest.to_string()),
        (".terraform/modules/a/main.tf", LEDGER),
    ]);

    let list = json_in(&workspace, &["modules", "list"]);
    assert_eq!(
        column(&list["modules"], "name")[..4],
        ["ledger", "books", "vpc", "acm"]
    );
    assert!(!list.to_string().contains("token123"));

    let ledger = json_in(&workspace, &["modules", "show", "ledger"]);
    assert_has(&ledger["text"], "version = \"2.1.0\"");

    // An installed release adds to the built-in ones, and hides none.
    let installed = json_in(
        &workspace,
        &["modules", "show", "vpc", "--version", "99.0.0"],
    );
    assert_has(&installed["text"], "`open`");
    let built_in = json_in(
        &workspace,
        &["modules", "show", "vpc", "--version", "5.1.0"],
    );
    assert_eq!(built_in["version"], "5.1.0");
}

#[test]
fn a_secret_that_nobody_marked_sensitive_is_withheld() {
    let code = r#"
        variable "db_password" { default = "hunter2-a" }
        variable "api_keys" { default = ["hunter2-b"] }
        variable "admin" { default = { user = "root", password = "hunter2-c" } }
        variable "url" {
          description = "Such as postgres://app:hunter2-d@db.example/app"
          default     = "postgres://app:hunter2-e@db.example/app"
        }
        variable "rotate_password" { default = true }
        variable "region" { default = "eu-west-1" }
    "#;
    let work = folder(&[("own/ledger/main.tf", code)]);

    let args = [
        "modules",
        "show",
        "ledger",
        "--modules",
        "own",
        "--sections",
        "all",
    ];
    let text = &json_in(&work, &args)["text"];
    assert!(!text.to_string().contains("hunter2"), "{text}");
    assert_has(text, "`rotate_password` (any, default true)");
    assert_has(text, "default \"eu-west-1\"");
}

#[test]
fn a_call_is_not_checked_against_a_namesake() {
    let cache = ("own/cache/store/main.tf", "variable \"ttl\" {}");
    let database = ("own/db/store/main.tf", "variable \"size\" {}");

    for (source, argument, expected) in [
        (
            "git::https://git.example/ops/modules.git//db/store",
            "size",
            0,
        ),
        (
            "git::https://git.example/ops/modules.git//db/store",
            "ttl",
            1,
        ),
        (
            "git::https://git.example/ops/modules.git//cache/store",
            "ttl",
            0,
        ),
        ("app.terraform.io/acme/store/aws", "either", 0),
        (
            "github.com/cloudposse/terraform-aws-components//db/store",
            "theirs",
            0,
        ),
    ] {
        let code = format!("module \"it\" {{\nsource = \"{source}\"\n{argument} = 1\n}}");
        let work = folder(&[cache, database, ("live/main.tf", &code)]);
        let report = json_in(&work, &["scan", "live", "--modules", "own"]);

        let mut rules = column(&report["findings"], "rule");
        rules.retain(|rule| *rule == "invalid-module-input");
        assert_eq!(rules.len(), expected, "{source}");
    }

    let work = folder(&[cache, database]);
    let page = json_in(&work, &["modules", "show", "store", "--modules", "own"]);
    assert_has(&page["warning"], "own/db/store");
}
