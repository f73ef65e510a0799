//! The exit status and the last line of a scan that has gaps.

use crate::project::Project;
use crate::{GOOGLE, SOUND, assert_complete, ledger};

const AZURE: &str =
    "resource \"azurerm_resource_group\" \"a\" {\n  name = \"a\"\n  location = \"westeurope\"\n}\n";
const ABSENT_MODULE: &str = "module \"a\" { source = \"example/a/aws\" }\n";
const UNDETERMINED: &str = "variable \"public\" {}\nresource \"aws_db_instance\" \"a\" {\n  publicly_accessible = var.public\n  storage_encrypted = true\n  instance_class = \"db.t4g.micro\"\n}\n";

fn last_line(project: &Project, args: &[&str]) -> (i32, String) {
    let (status, text) = project.text(args);
    (status, text.lines().last().unwrap().to_owned())
}

#[test]
fn a_scan_of_other_clouds_alone_exits_with_2() {
    let helpers =
        "resource \"random_id\" \"a\" { byte_length = 4 }\ndata \"aws_caller_identity\" \"a\" {}\n";
    let project = Project::new(&[("main.tf", &format!("{GOOGLE}{AZURE}{helpers}"))]);
    let line = "Nothing was judged: the scan left out the providers azurerm and google.";

    assert_eq!(last_line(&project, &[]), (2, line.to_owned()));
    assert_eq!(last_line(&project, &["--fail-on", "none"]).0, 2);
    let output = project.run(&["scan", "--format", "json"]);
    assert_eq!(String::from_utf8(output.stderr).unwrap().trim(), line);

    project.write("aws.tf", SOUND);
    let (status, line) = last_line(&project, &[]);
    assert!(status == 0 && line.starts_with("Incomplete: "), "{line}");
}

#[test]
fn a_scan_of_other_languages_alone_exits_with_2() {
    let project = Project::new(&[("main.bicep", "param a string\n")]);
    for args in [&[][..], &["main.bicep"]] {
        let scanned = project.scan(args);
        assert_eq!(ledger(&scanned), ["bicep main.bicep"]);
        assert_eq!(scanned.status, 2);
    }

    project.write("versions.tf", "terraform {}\n");
    let (status, line) = last_line(&project, &[]);
    assert_eq!(
        (status, &*line),
        (2, "Nothing was judged: the scan left out Bicep.")
    );
}

#[test]
fn code_that_deploys_nothing_that_could_be_seen_still_passes() {
    for (code, is_complete) in [
        ("variable \"a\" {}\n", true),
        ("resource \"random_id\" \"a\" { byte_length = 4 }\n", true),
        ("resource \"aws_route53_delegation_set\" \"a\" {}\n", true),
        ("resource \"aws_sns_topic\" \"a\" { count = 0 }\n", false),
        (ABSENT_MODULE, false),
    ] {
        let project = Project::new(&[("main.tf", code)]);
        let scanned = project.scan(&[]);
        assert_eq!(scanned.status, 0, "{code}");
        assert_eq!(scanned.report["summary"]["complete"], is_complete, "{code}");
        assert_eq!(project.scan(&["--strict"]).status, i32::from(!is_complete));
    }
}

#[test]
fn strict_comes_from_the_flag_then_the_environment_then_the_settings() {
    let project = Project::new(&[("main.tf", &format!("{SOUND}{GOOGLE}"))]);
    let status = |variable: &str, args: &[&str]| {
        let mut command = project.command(&[&["scan"], args].concat());
        let output = command.env("HARDPAN_STRICT", variable).output().unwrap();
        output.status.code().unwrap()
    };

    assert_eq!(status("", &[]), 0);
    assert_eq!(status("", &["--strict", "."]), 1);
    assert_eq!(status("1", &[]), 1);
    assert_eq!(status("true", &["--strict=false"]), 0);

    project.write("hardpan.toml", "[scan]\nstrict = true\n");
    assert_eq!(status("", &[]), 1);
    assert_eq!(status("false", &[]), 0);
    assert!(
        last_line(&project, &[])
            .1
            .ends_with("That fails a strict scan.")
    );
}

#[test]
fn strict_settings_govern_only_their_own_project() {
    let project = Project::new(&[
        ("a/hardpan.toml", "[scan]\nstrict = true\n"),
        ("a/main.tf", SOUND),
        ("b/main.tf", ABSENT_MODULE),
    ]);
    assert_eq!(project.scan(&["a", "b"]).status, 0);

    project.write("a/call.tf", ABSENT_MODULE);
    assert_eq!(project.scan(&["a", "b"]).status, 1);
}

#[test]
fn an_undetermined_check_is_a_gap_from_the_gate_up() {
    let project = Project::new(&[("main.tf", UNDETERMINED)]);
    let line = "Incomplete: 1 check at or above the gate is undetermined.";
    assert_eq!(
        last_line(&project, &["--fail-on", "critical"]),
        (0, line.to_owned())
    );
    assert_eq!(project.scan(&["--fail-on", "none", "--strict"]).status, 1);

    project.write(
        "hardpan.toml",
        "[scan.severity]\nrds-instance-public = \"low\"\n",
    );
    let args = ["--fail-on", "critical", "--strict"];
    assert_complete(&project.scan(&args));
    assert!(last_line(&project, &args).1.starts_with("Complete: "));
}

#[test]
fn an_error_outranks_a_gap() {
    let project = Project::new(&[("main.tf", SOUND), ("broken.tf", "resource {")]);
    let (status, line) = last_line(&project, &["--strict"]);
    assert_eq!((status, &*line), (2, "Incomplete: the input has 1 error."));
}

#[test]
fn the_fixer_does_not_fail_on_what_cannot_be_judged() {
    let project = Project::new(&[
        ("main.tf", GOOGLE),
        ("hardpan.toml", "[scan]\nstrict = true\n"),
    ]);
    assert_eq!(project.run(&["fix"]).status.code(), Some(0));
}
