//! A fix that is right for what was scanned waits for `--unsafe` if it may be wrong for what was not.

use crate::case::{Case, ON, db};
use crate::project::Project;

/// `on` must be true, but only in a database of the kind `sql`.
fn by_kind() -> String {
    ON.replace("  fail", "  when = self.kind == \"sql\"\n  fail")
}

fn call(source: &str, kind: &str) -> String {
    format!("module \"m\" {{\n  source = \"{source}\"\n  kind = {kind}\n}}\n")
}

fn module() -> String {
    "variable \"kind\" {\n  default = \"sql\"\n}\n".to_owned()
        + &db("\n  kind = var.kind\n  on = false\n")
}

#[track_caller]
fn assert_waits(case: &Case, args: &[&str], words: &str) {
    let outcome = case.json(args);
    assert_eq!(outcome["diff"], "", "{outcome:#}");
    let consequence = &outcome["needs_unsafe"][0]["consequence"];
    assert!(
        consequence
            .as_str()
            .is_some_and(|text| text.contains(words)),
        "{outcome:#}"
    );

    let forced = case.json(&[args, &["--unsafe"]].concat());
    assert_eq!(&forced["applied"][0]["consequence"], consequence);
}

#[test]
fn rotation_is_not_taken_from_another_environments_key() {
    let code = "variable \"spec\" {\n  default = \"RSA_2048\"\n}\nresource \"aws_kms_key\" \"k\" {\n  \
                customer_master_key_spec = var.spec\n  enable_key_rotation = true\n}\n";
    let template = "Parameters:\n  Spec: {Type: String, Default: RSA_2048}\nResources:\n  Key:\n    \
                    Type: AWS::KMS::Key\n    Properties:\n      KeySpec: !Ref Spec\n      EnableKeyRotation: true\n";

    for (name, text, input) in [
        ("main.tf", code, "var.spec"),
        ("stack.yaml", template, "!Ref Spec"),
    ] {
        let fixed = |text: &str| {
            let project = Project::new(&[(name, text)]);
            assert!(
                project
                    .run(&["fix", "--write", "--rule", "invalid-key-rotation"])
                    .status
                    .success()
            );
            project.read(name)
        };
        assert_eq!(fixed(text), text);
        assert!(!fixed(&text.replace(input, "\"RSA_2048\"")).contains("true"));
    }
}

#[test]
fn a_verdict_that_rests_on_an_input_holds_for_one_environment_only() {
    let variable = "variable \"kind\" {\n  default = \"sql\"\n}\n";
    for code in [
        db("\n  kind = var.kind\n"),
        db("\n  kind = terraform.workspace == \"prod\" ? \"cache\" : \"sql\"\n"),
        db("\n  kind = local.kind\n") + "locals {\n  kind = lower(var.kind)\n}\n",
        db("\n  for_each = { a = var.kind }\n  kind = each.value\n"),
        call("./m", "var.kind"),
    ] {
        let case = Case::new(
            &by_kind(),
            &[("main.tf", &code), ("variables.tf", variable)],
        );
        if code.starts_with("module") {
            case.project.write("m/main.tf", module());
        }
        assert_waits(
            &case,
            &["--var", "terraform.workspace=dev"],
            "give `kind` another value",
        );
    }

    let unless_replica = ON.replace("  fail", "  when = !present(self.source)\n  fail");
    let replica = db(
        "\n  dynamic \"source\" {\n for_each = var.kind == \"sql\" ? [] : [1]\n content {}\n }\n",
    );
    assert_waits(
        &Case::new(
            &unless_replica,
            &[("main.tf", &replica), ("variables.tf", variable)],
        ),
        &[],
        "`source`",
    );
}

#[test]
fn inputs_that_do_not_decide_the_verdict_leave_a_fix_safe() {
    assert!(Case::new(ON, &[("main.tf", &module())]).fixed(&[])[0].contains("on = true"));

    let root = "locals {\n  kind = \"sql\"\n}\n".to_owned() + &call("./m", "local.kind");
    let case = Case::new(&by_kind(), &[("m/main.tf", &module()), ("main.tf", &root)]);
    assert!(case.fixed(&[])[0].contains("on = true"));
}

#[test]
fn a_caller_that_was_not_scanned_is_named() {
    let (shared, dev, prod) = (
        module(),
        call("./m", "\"sql\""),
        call("../dev/m", "\"cache\""),
    );
    let files = [
        ("dev/m/main.tf", shared.as_str()),
        ("dev/main.tf", &dev),
        ("prod/main.tf", &prod),
        (".git/HEAD", ""),
    ];
    let risky = ON.replace("safe = true", "consequence = \"It restarts.\"");

    assert_waits(
        &Case::new(&by_kind(), &files),
        &["dev"],
        "module.m.x_db.a (in prod), which was not scanned",
    );
    assert_waits(
        &Case::new(&risky, &files),
        &["dev"],
        "It restarts. It also changes module.m.x_db.a (in prod)",
    );
    assert!(Case::new(ON, &files).fixed(&["dev"])[0].contains("on = true"));
}

#[cfg(unix)]
#[test]
fn a_folder_that_links_to_the_file_counts_though_it_was_not_scanned() {
    let reader = "resource \"x_other\" \"b\" {\n  count = x_db.a.on ? 0 : 1\n}\n";
    let case = Case::new(
        ON,
        &[
            ("dev/db.tf", &db("\n  on = false\n")),
            ("prod/main.tf", reader),
            (".git/HEAD", ""),
        ],
    );
    std::os::unix::fs::symlink("../dev/db.tf", case.project.path().join("prod/db.tf")).unwrap();

    assert!(
        case.refusal(&["dev"])
            .contains("`count` of x_other.b (prod/main.tf:2)")
    );
}
