//! What is read, what is passed over, and where variables come from.

use std::io::Write;
use std::process::Stdio;

use crate::project::{Project, Scanned, TEMPLATE, UNENCRYPTED, VOLUME};

const SWITCHED: &str = "variable \"encrypt\" { type = bool }\nresource \"aws_ebs_volume\" \"data\" {\n  encrypted = var.encrypt\n  availability_zone = \"eu-west-1a\"\n  size = 8\n}\n";

#[test]
fn the_gate_decides_the_exit_status() {
    let project = Project::new(&[("main.tf", VOLUME)]);
    let status = |args: &[&str]| project.scan(args).status;
    assert_eq!(
        [
            status(&[]),
            status(&["--fail-on", "critical"]),
            status(&["--fail-on", "none"])
        ],
        [1, 0, 0]
    );
    project.write("hardpan.toml", "[scan]\nfail_on = \"none\"\n");
    assert_eq!([status(&[]), status(&["--fail-on", "low"])], [0, 1]);
}

#[test]
fn files_as_people_save_them_give_the_same_finding() {
    let utf16 = |text: &str| {
        [0xfeff]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    for (name, text, place) in [
        ("É s/MAIN.TF", VOLUME, "4 aws_ebs_volume.data"),
        ("É s/Stack.YML", TEMPLATE, "5 Data"),
    ] {
        let crlf = text.replace('\n', "\r\n");
        for bytes in [
            format!("\u{feff}{text}").into_bytes(),
            utf16(&crlf),
            crlf.into_bytes(),
        ] {
            let project = Project::new(&[]);
            project.write(name, bytes);
            assert_eq!(
                project.scan(&[]).found(UNENCRYPTED),
                [format!("{name}:{place}")]
            );
        }
    }
}

#[test]
fn a_broken_file_is_an_error_and_the_rest_is_scanned() {
    let scanned = Project::new(&[
        ("main.tf", VOLUME),
        ("broken.tf", "locals {\n  a = [1 2]\n}\n"),
    ])
    .scan(&[]);
    assert_eq!(scanned.error(), "broken.tf:2: expected `,` or `]`");
    assert_eq!(scanned.found(UNENCRYPTED).len(), 1);
}

#[test]
fn damage_that_is_hard_to_see_is_named() {
    let plan = format!(
        "[command]terraform show -json\n{}",
        include_str!("../fixtures/plans/empty.plan.json")
    );
    for (name, text, cause) in [
        (
            "a.tf",
            VOLUME.replace("size ", "size\u{a0}"),
            "no-break space",
        ),
        ("a.tf", VOLUME.replace('\n', "\r"), "CR alone"),
        ("plan.json", plan, "text before"),
    ] {
        assert!(
            Project::new(&[("main.tf", VOLUME), (name, &text)])
                .scan(&[])
                .error()
                .contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn nothing_to_scan_is_never_green() {
    let project = Project::new(&[
        ("package.json", "{}"),
        (
            "terraform.tfstate",
            r#"{"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "x", "resources": []}"#,
        ),
    ]);
    assert!(project.scan(&[]).error().contains("nothing to scan"));
    assert!(project.scan(&["absent"]).error().contains("cannot open"));
    assert!(
        project
            .scan(&["package.json"])
            .error()
            .contains("not Terraform source")
    );
    assert!(
        project
            .scan(&["terraform.tfstate"])
            .error()
            .contains("show -json")
    );
}

#[test]
fn a_target_that_gives_nothing_is_an_error_beside_others_too() {
    let project = Project::new(&[
        ("main.tf", VOLUME),
        ("empty/notes.txt", ""),
        ("envs/prod.tfvars", "size = 1"),
        ("chart.yaml", "name: app"),
        ("hidden/main.tf", VOLUME),
        ("hidden/main.tofu", ""),
        ("legacy/main.tf", VOLUME),
        ("hardpan.toml", "[scan]\nexclude = [\"legacy\"]\n"),
    ]);
    for (target, cause) in [
        ("empty", "nothing to scan"),
        ("envs/prod.tfvars", "--var-file"),
        ("chart.yaml", "not Terraform source"),
        ("hidden/main.tf", ".tofu file"),
        ("legacy", "`exclude`"),
    ] {
        for targets in [[".", target], [target, "."]] {
            let error = project.scan(&targets).error();
            assert!(
                error.starts_with(target) && error.contains(cause),
                "{error}"
            );
        }
    }
}

#[test]
fn a_named_file_is_reported_alone_beside_other_targets_too() {
    let other = VOLUME.replace("data", "other");
    let project = Project::new(&[
        ("a/x.tf", VOLUME),
        ("a/y.tf", &other),
        ("a/t.yaml", TEMPLATE),
        ("b/main.tf", VOLUME),
    ]);
    let scanned = project.scan(&["a/x.tf", "a/t.yaml", "b"]);
    let expected = [
        "a/t.yaml:5 Data",
        "a/x.tf:4 aws_ebs_volume.data",
        "b/main.tf:4 aws_ebs_volume.data",
    ];
    assert_eq!(scanned.found(UNENCRYPTED), expected);
    assert_eq!(scanned.report["summary"]["resources"], 3);
    assert_eq!(project.scan(&["a/x.tf", "a"]).found(UNENCRYPTED).len(), 3);
}

#[test]
fn a_plan_beside_its_source_is_counted_once() {
    let project = Project::new(&[
        (
            "main.tf",
            include_str!("../fixtures/plans/deferred/main.tf"),
        ),
        (
            "plan.json",
            include_str!("../fixtures/plans/deferred.plan.json"),
        ),
    ]);
    let resources = |target| {
        project.scan(&[target]).report["summary"]["resources"]
            .as_u64()
            .unwrap()
    };
    let planned = resources("plan.json");
    assert_eq!(resources("."), planned);
    project.write("later.tf", VOLUME.replace("data", "later"));
    assert_eq!(resources("."), planned + 1);
}

#[test]
fn without_a_repository_settings_are_found_up_to_the_working_directory() {
    let project = Project::new(&[
        ("a/b/main.tf", VOLUME),
        ("a/hardpan.toml", "[scan]\nfail_on = \"none\"\n"),
    ]);
    assert_eq!(
        [
            project.scan(&["a/b"]).status,
            project.scan(&["a/b/main.tf"]).status
        ],
        [0, 0]
    );
    project.write("a/hardpan.toml", "[scan]\npassword = hunter2\n");
    let error = crate::common::error_of(&mut project.command(&["scan", "a/b"]));
    assert!(
        error.contains("hardpan.toml:2 is not valid TOML") && !error.contains("hunter2"),
        "{error}"
    );
}

#[test]
fn walks_pass_over_what_is_ignored_installed_or_foreign() {
    let project = Project::new(&[
        ("main.tf", VOLUME),
        (".gitignore", "build/\n"),
        ("build/main.tf", VOLUME),
        (".terraform/modules/x/main.tf", VOLUME),
        ("legacy/main.tf", VOLUME),
        ("hardpan.toml", "[scan]\nexclude = [\"legacy\"]\n"),
        (
            "chart/templates/app.yaml",
            "{{- if .Values.on }}\nkind: Deployment\n{{- end }}\n",
        ),
    ]);
    let scanned = project.scan(&[]);
    assert_eq!(
        (scanned.status, scanned.found(UNENCRYPTED)),
        (1, vec!["main.tf:4 aws_ebs_volume.data".to_owned()])
    );
}

#[test]
fn one_file_is_evaluated_with_its_folder_and_reported_alone() {
    let project = Project::new(&[
        ("a.tf", SWITCHED),
        ("b.tf", &VOLUME.replace("data", "other")),
        ("terraform.tfvars", "encrypt = false"),
    ]);
    assert_eq!(
        project.scan(&["a.tf"]).found(UNENCRYPTED),
        ["terraform.tfvars:1 aws_ebs_volume.data"]
    );
}

#[test]
fn a_variable_with_no_value_is_undetermined_until_it_is_supplied() {
    let project = Project::new(&[("main.tf", SWITCHED), ("on.txt", "encrypt = true")]);
    let scanned = project.scan(&[]);
    let doubt = scanned.entries("undetermined", UNENCRYPTED)[0];
    assert_eq!(
        (scanned.status, doubt["depends_on"].as_str()),
        (0, Some("var.encrypt"))
    );
    assert!(doubt["advice"].as_str().unwrap().contains("--var encrypt="));

    let count = |args: &[&str]| project.scan(args).found(UNENCRYPTED).len();
    assert_eq!(
        count(&["--var-file", "on.txt", "--var", "encrypt=false"]),
        1
    );
    assert_eq!(
        count(&["--var", "encrypt=false", "--var-file", "on.txt"]),
        0
    );
    let from_environment = project
        .command(&["scan", "-f", "json"])
        .env("TF_VAR_encrypt", "false")
        .output()
        .unwrap();
    assert_eq!(Scanned::of(&from_environment).found(UNENCRYPTED).len(), 1);
}

#[test]
fn parameters_override_a_templates_defaults() {
    let template = "Parameters:\n  Encrypt: {Type: String, Default: \"true\"}\n".to_owned()
        + &TEMPLATE.replace("false", "!Ref Encrypt");
    let project = Project::new(&[
        ("t.yaml", &template),
        (
            "p.example.json",
            r#"[{"ParameterKey": "Encrypt", "ParameterValue": "false"}]"#,
        ),
    ]);
    let count = |args: &[&str]| project.scan(args).found(UNENCRYPTED).len();
    assert_eq!(
        [
            count(&[]),
            count(&["--parameters", "p.example.json"]),
            count(&["--parameter", "Encrypt=false"])
        ],
        [0, 1, 1]
    );
}

#[test]
fn standard_input_is_read_as_what_it_looks_like() {
    for (text, place) in [
        (VOLUME, "stdin.tf:4 aws_ebs_volume.data"),
        (TEMPLATE, "stdin.yaml:5 Data"),
    ] {
        let project = Project::new(&[]);
        let mut command = project.command(&["scan", "-", "-f", "json"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
        assert_eq!(
            Scanned::of(&child.wait_with_output().unwrap()).found(UNENCRYPTED),
            [place]
        );
    }
}

#[cfg(unix)]
#[test]
fn scanned_code_cannot_read_outside_its_root() {
    let reads = |path: &str| {
        format!("resource \"aws_ebs_volume\" \"data\" {{\n  encrypted = file(\"{path}\")\n}}\n")
    };
    let project = Project::new(&[
        ("outside", "false"),
        ("elsewhere/main.tf", VOLUME),
        ("root/inside", "false"),
    ]);
    std::os::unix::fs::symlink(
        project.path().join("outside"),
        project.path().join("root/link"),
    )
    .unwrap();
    for (path, findings) in [("inside", 1), ("../outside", 0), ("link", 0)] {
        project.write("root/main.tf", reads(path));
        assert_eq!(
            project.scan(&["root"]).found(UNENCRYPTED).len(),
            findings,
            "{path}"
        );
    }
    project.write("root/main.tf", "module \"m\" { source = \"../elsewhere\" }");
    assert_eq!(project.scan(&["root"]).report["summary"]["not_covered"], 1);
    project.write(
        "root/hardpan.toml",
        "[scan]\nvar_files = [\"../outside\"]\n",
    );
    assert!(crate::common::error_of(&mut project.command(&["scan", "root"])).contains("outside"));
}

#[test]
fn a_comment_does_not_swallow_a_file_whose_lines_end_in_cr() {
    for comment in ["#", "//"] {
        let project = Project::new(&[(
            "main.tf",
            &format!("{comment} disks\n{VOLUME}").replace('\n', "\r"),
        )]);
        assert!(project.scan(&[]).error().contains("CR alone"));
    }
}

#[test]
fn what_a_repeated_key_hides_is_not_covered() {
    let json = r#"{"Resources": {"Data": {"Type": "AWS::EC2::Volume"}, "Data": {"Type": "AWS::SNS::Topic"}}}"#;
    let templates = [
        (
            "t.yaml",
            format!("{TEMPLATE}Resources:\n  Topic:\n    Type: AWS::SNS::Topic\n"),
        ),
        ("t.yaml", format!("{TEMPLATE}Resources:\n")),
        (
            "t.yaml",
            format!("{TEMPLATE}  Data:\n    Type: AWS::SNS::Topic\n"),
        ),
        ("t.json", json.to_owned()),
    ];
    for (name, text) in templates {
        let (_, report) = Project::new(&[(name, &text)]).text(&[]);
        assert!(
            report.contains("the key is written again"),
            "{text}\n{report}"
        );
    }
}
