//! What a Terragrunt unit gives its module.

use crate::project::Project;
use crate::support::*;

const INCLUDE: &str = "include \"root\" { path = find_in_parent_folders(\"root.hcl\") }";
const NONE: [&str; 0] = [];

#[test]
fn an_input_makes_a_safe_module_unsafe() {
    let module = "variable \"public\" { default = false }\nvariable \"encrypted\" { default = true }\n\
        resource \"aws_db_instance\" \"this\" {\n  engine = \"postgres\"\n  publicly_accessible = var.public\n  storage_encrypted = var.encrypted\n}\n";
    let unit = "terraform { source = \"../../../modules//db\" }\ninputs = {\n  public    = true\n  encrypted = false\n}\n";
    let scanned = Project::new(&[
        ("modules/db/main.tf", module),
        ("live/prod/db/terragrunt.hcl", unit),
    ])
    .scan(&[]);

    assert_eq!(scanned.status, 1);
    assert_eq!(
        findings(&scanned, PUBLIC),
        ["live/prod/db/terragrunt.hcl:3 [live/prod/db]"]
    );
    assert_eq!(
        findings(&scanned, "CKV_AWS_16"),
        ["live/prod/db/terragrunt.hcl:4 [live/prod/db]"]
    );
}

#[test]
fn a_default_counts_only_for_the_units_that_leave_it() {
    let project = with_database(
        true,
        &[(
            "orders/terragrunt.hcl",
            &unit("inputs = { public = false }"),
        )],
    );
    assert_eq!(public(&project), NONE);

    project.write("users/terragrunt.hcl", unit("inputs = { undeclared = 1 }"));
    let found = public(&project);
    assert!(
        found.len() == 1 && found[0].ends_with(" [users]"),
        "{found:?}"
    );
}

#[test]
fn a_finding_points_at_the_file_that_sets_the_value() {
    let reading =
        "locals { env = read_terragrunt_config(find_in_parent_folders(\"env.hcl\")).locals }\n";
    let exposing = "include \"env\" {\n path = \"../env.hcl\"\n expose = true\n}\ninputs = { public = include.env.locals.open }";
    for (rest, place) in [
        (INCLUDE.to_owned(), "root.hcl:2"),
        (
            format!("{reading}inputs = {{ public = local.env.open }}"),
            "env.hcl:3",
        ),
        (
            format!("{reading}inputs = {{\n public = local.env.name == \"dev\"\n}}"),
            "db/terragrunt.hcl:4",
        ),
        (exposing.to_owned(), "env.hcl:3"),
        (
            "locals { open = true }\ninputs = { public = local.open }".to_owned(),
            "db/terragrunt.hcl:3",
        ),
        (
            "inputs = yamldecode(file(\"../env.yaml\"))".to_owned(),
            "env.yaml:2",
        ),
        (
            "inputs = jsondecode(read_tfvars_file(\"../shared.tfvars\"))".to_owned(),
            "shared.tfvars:2",
        ),
        (
            "inputs = merge(try(yamldecode(file(\"none\")), {}), {\n public = \"true\"\n})"
                .to_owned(),
            "db/terragrunt.hcl:3",
        ),
        (
            "feature \"open\" { default = true }\ninputs = { public = feature.open.value }"
                .to_owned(),
            "db/terragrunt.hcl:3",
        ),
        (
            "inputs = {\n broken = file(\"none\")\n public = true\n}".to_owned(),
            "db/terragrunt.hcl:4",
        ),
    ] {
        let project = with_database(
            false,
            &[
                ("db/terragrunt.hcl", &unit(&rest)),
                ("root.hcl", "inputs = {\n  public = true\n}\n"),
                ("env.hcl", "locals {\n  name = \"dev\"\n  open = true\n}\n"),
                ("env.yaml", "name: dev\npublic: true\n"),
                ("shared.tfvars", "name = \"dev\"\npublic = true\n"),
            ],
        );
        assert_eq!(public(&project), [format!("{place} [db]")], "{rest}");
    }
}

#[test]
fn each_merge_strategy_gives_other_inputs() {
    let module = "variable \"rule\" { type = any }\nresource \"aws_security_group\" \"this\" {\n ingress {\n  from_port = try(var.rule.port, 443)\n  \
        to_port = try(var.rule.port, 443)\n  protocol = \"tcp\"\n  cidr_blocks = var.rule.ranges\n }\n}\n";
    for (strategy, count) in [("deep", 1), ("shallow", 0), ("no_merge", 0)] {
        let include =
            format!("include {{\n path = \"../root.hcl\"\n merge_strategy = \"{strategy}\"\n}}\n");
        let project = Project::new(&[
            (
                "root.hcl",
                "inputs = { rule = {\n port = 22\n ranges = [\"0.0.0.0/0\"]\n} }\n",
            ),
            ("sg/main.tf", module),
            (
                "sg/terragrunt.hcl",
                &format!("{include}inputs = {{ rule = {{ ranges = [\"10.0.0.0/8\"] }} }}\n"),
            ),
        ]);
        assert_eq!(
            findings(&project.scan(&[]), crate::project::SSH),
            vec!["root.hcl:3 [sg]"; count],
            "{strategy}"
        );
    }
}

#[test]
fn what_only_running_would_tell_is_unknown_and_no_default_stands_in() {
    for (inputs, cause) in [
        (
            "{ public = get_env(\"OPEN\", \"true\") }",
            "get_env(\"OPEN\")",
        ),
        ("{ public = run_cmd(\"touch\", \"ran\") }", "run_cmd()"),
        (
            "yamldecode(sops_decrypt_file(\"s.yaml\"))",
            "sops_decrypt_file()",
        ),
        (
            "merge(jsondecode(run_cmd(\"touch\", \"ran\")), { other = 1 })",
            "run_cmd()",
        ),
        (
            "merge({ public = true }, jsondecode(get_env(\"MORE\")))",
            "get_env(\"MORE\")",
        ),
        ("read_terragrunt_config(\"none.hcl\").inputs", "missing"),
        (
            "{ public = local.a }\nlocals {\n a = local.b\n b = local.a\n}",
            "depends on itself",
        ),
        (
            "read_terragrunt_config(\"terragrunt.hcl\").inputs",
            "depends on itself",
        ),
        ("{}\ninclude { path = \"../absent.hcl\" }", "includes"),
    ] {
        for default in [false, true] {
            let project = with_database(
                default,
                &[("db/terragrunt.hcl", &unit(&format!("inputs = {inputs}")))],
            );
            assert_undetermined(&project, cause);
            assert!(
                !project.path().join("ran").exists() && !project.path().join("db/ran").exists()
            );
        }
    }

    // An unknown that cannot set the variable leaves it alone.
    let other =
        unit("inputs = merge({ public = true }, get_env(\"A\") == \"\" ? { size = 1 } : {})");
    assert_eq!(
        public(&with_database(false, &[("db/terragrunt.hcl", &other)])).len(),
        1
    );
}

#[test]
fn variable_files_and_arguments_win_over_inputs() {
    let extra = |body: &str| {
        format!(
            "terraform {{\n source = \"../modules/db\"\n extra_arguments \"a\" {{\n  commands = get_terraform_commands_that_need_vars()\n  {body}\n }}\n}}\ninputs = {{ public = false }}\n"
        )
    };
    let generating = "generate \"v\" {\n path = \"x.auto.tfvars\"\n if_exists = \"overwrite\"\n contents = <<EOF\nname = \"${get_env(\"N\")}\"\npublic = true\nEOF\n}\n";
    for (text, file, place) in [
        (extra(""), "db/terraform.tfvars", "db/terraform.tfvars:1"),
        (
            extra("required_var_files = [\"${get_terragrunt_dir()}/../x.tfvars\"]"),
            "x.tfvars",
            "x.tfvars:1",
        ),
        (
            extra("optional_var_files = [\"none.tfvars\", \"x.tfvars\"]"),
            "db/x.tfvars",
            "db/x.tfvars:1",
        ),
        (
            extra("arguments = [\"-var-file=x.tfvars\"]"),
            "modules/db/x.tfvars",
            "modules/db/x.tfvars:1",
        ),
        (
            extra("arguments = [\"-var\", \"public=true\"]"),
            "unused.txt",
            "db/terragrunt.hcl:5",
        ),
        (
            extra("env_vars = { TF_VAR_public = \"true\" }"),
            "unused.txt",
            "db/terragrunt.hcl:5",
        ),
        (extra("") + generating, "unused.txt", "db/terragrunt.hcl:14"),
    ] {
        let project = with_database(
            false,
            &[("db/terragrunt.hcl", &text), (file, "public = true\n")],
        );
        assert_eq!(public(&project), [format!("{place} [db]")], "{text}");
        assert_eq!(
            findings(&project.scan(&["--var", "public=false"]), PUBLIC),
            NONE
        );
    }

    let missing = extra("required_var_files = [\"none.tfvars\"]").replace("public = false", "");
    assert_undetermined(
        &with_database(true, &[("db/terragrunt.hcl", &missing)]),
        "var.public",
    );
}

#[test]
fn generated_and_copied_code_joins_the_module() {
    let volume = "resource \"aws_ebs_volume\" \"NAME\" {\n  availability_zone = \"${get_env(\"ZONE\")}\"\n  size = ${get_env(\"SIZE\")}\n  encrypted = !var.public\n}\n";
    let generate = |name: &str, more: &str| {
        let volume = volume.replace("NAME", name);
        format!(
            "generate \"{name}\" {{\n  path = \"{name}.tf\"\n  contents = <<EOF\n{volume}EOF\n  {more}\n}}\n"
        )
    };
    let plain = |name: &str| {
        format!("resource \"aws_ebs_volume\" \"{name}\" {{\n  encrypted = !var.public\n}}\n")
    };
    let root = generate("made", "if_exists = \"overwrite\"")
        + &generate("off", "disable = true")
        + &generate("main", "if_exists = \"skip\"")
        + "generate \"copy\" {\n path = \"copy.tf\"\n contents = file(\"common/shared.tf\")\n}\n";
    let project = with_database(
        true,
        &[
            ("root.hcl", &root),
            ("common/shared.tf", &plain("shared")),
            ("db/own.tf", &plain("own")),
            ("db/terragrunt.hcl", &unit(INCLUDE)),
        ],
    );

    let scanned = project.scan(&[]);
    let expected = [
        "common/shared.tf:2 [db]",
        "db/own.tf:2 [db]",
        "root.hcl:7 [db]",
    ];
    assert_eq!(findings(&scanned, "CKV_AWS_3"), expected);
    assert_eq!(scanned.entries("undetermined", "CKV_AWS_3").len(), 0);
    assert_eq!(findings(&scanned, PUBLIC).len(), 1);

    project.write(
        "root.hcl",
        "generate \"p\" {\n path = \"p.tf\"\n contents = run_cmd(\"x\")\n}\n",
    );
    assert_not_read(&project.scan(&[]), "root.hcl", "p.tf");
}

#[test]
fn a_dependency_gives_its_real_outputs_and_never_its_mocks() {
    let network = "variable \"open\" { type = bool }\ndata \"aws_vpc\" \"this\" {}\n\
        output \"open\" { value = var.open }\noutput \"is_default\" { value = data.aws_vpc.this.default }\n";
    let depending = |output: &str, mock: bool| {
        unit(&format!(
            "inputs = {{ public = dependency.net.outputs.{output} }}\ndependency \"net\" {{\n config_path = \"../net\"\n mock_outputs = {{ {output} = {mock} }}\n}}"
        ))
    };
    let project = with_database(
        false,
        &[
            ("net/main.tf", network),
            ("net/terragrunt.hcl", "inputs = { open = true }\n"),
            ("db/terragrunt.hcl", &depending("open", false)),
        ],
    );
    assert_eq!(public(&project), ["db/terragrunt.hcl:2 [db]"]);

    for output in ["is_default", "absent"] {
        project.write("db/terragrunt.hcl", depending(output, true));
        assert_undetermined(&project, &format!("dependency.net.outputs.{output}"));
    }

    // Each now waits for the other.
    project.write("db/terragrunt.hcl", depending("open", true));
    project.write(
        "modules/db/outputs.tf",
        "output \"public\" { value = var.public }\n",
    );
    project.write("net/terragrunt.hcl", "dependency \"db\" { config_path = \"../db\" }\ninputs = { open = dependency.db.outputs.public }\n");
    assert_undetermined(&project, "dependency.net.outputs.open");
}

#[test]
fn another_units_resource_is_not_taken_for_this_ones_of_the_same_name() {
    let module = "variable \"other\" { default = null }\nresource \"aws_s3_bucket\" \"this\" {}\noutput \"id\" { value = aws_s3_bucket.this.id }\n\
        resource \"aws_s3_bucket_versioning\" \"this\" {\n bucket = coalesce(var.other, aws_s3_bucket.this.id)\n versioning_configuration { status = \"Enabled\" }\n}\n";
    let source = "terraform { source = \"../bucket\" }\n";
    let second = format!(
        "{source}dependency \"a\" {{ config_path = \"../a\" }}\ninputs = {{ other = dependency.a.outputs.id }}\n"
    );
    let project = Project::new(&[
        ("bucket/main.tf", module),
        ("a/terragrunt.hcl", source),
        ("b/terragrunt.hcl", &second),
    ]);
    assert_eq!(
        findings(&project.scan(&[]), "CKV_AWS_21"),
        ["bucket/main.tf:2 [b]"]
    );
}

#[test]
fn only_units_that_are_applied_are_judged() {
    let parent = "skip = true\nterraform { source = \"${get_parent_terragrunt_dir()}/../modules/db\" }\ninputs = { public = true }\n";
    let child = |rest: &str| format!("include {{ path = find_in_parent_folders() }}\n{rest}\n");
    let project = with_database(
        false,
        &[
            ("live/terragrunt.hcl", parent),
            (
                "live/on/terragrunt.hcl",
                &child("exclude {\n if = true\n actions = [\"destroy\"]\n}"),
            ),
            (
                "live/safe/terragrunt.hcl",
                &child("inputs = { public = false }"),
            ),
            ("live/skipped/terragrunt.hcl", &child("skip = true")),
            (
                "live/excluded/terragrunt.hcl",
                &child("exclude {\n if = true\n actions = [\"all\"]\n}"),
            ),
        ],
    );

    let scanned = project.scan(&[]);
    assert_eq!(
        findings(&scanned, PUBLIC),
        ["live/terragrunt.hcl:3 [live/on]"]
    );
    assert_not_read(&scanned, "live/skipped/terragrunt.hcl", "`skip`");
    assert_not_read(&scanned, "live/excluded/terragrunt.hcl", "`exclude`");
}

#[test]
fn the_json_syntax_is_read() {
    let json = "{\"include\": {\"root\": {\"path\": \"${find_in_parent_folders(\\\"root.hcl\\\")}\"}},\n\"locals\": {\"open\": true},\n\"inputs\": {\"public\": \"${local.open}\"}}";
    let project = with_database(
        false,
        &[("root.hcl", &unit("")), ("db/terragrunt.hcl.json", json)],
    );
    assert_eq!(public(&project), ["db/terragrunt.hcl.json:3 [db]"]);
}

#[test]
fn a_broken_file_is_an_error_and_an_encrypted_one_is_not() {
    let project = with_database(false, &[("db/terragrunt.hcl", "inputs = {\n")]);
    assert!(project.scan(&[]).error().starts_with("db/terragrunt.hcl:"));

    project.write("db/terragrunt.hcl", unit(INCLUDE));
    project.write("root.hcl", "\n\ninputs = [\n");
    assert!(project.scan(&[]).error().starts_with("root.hcl:"));

    project.write("root.hcl", b"\0GITCRYPT\0\x91\xfe\x03");
    assert_undetermined(&project, "includes");
    assert_not_read(&project.scan(&[]), "root.hcl", "encrypted");
}

#[test]
fn a_comment_accepts_a_finding_where_the_value_is_set() {
    let comment = format!("# hardpan:ignore {PUBLIC} a demonstration");
    let project = with_database(
        false,
        &[
            (
                "root.hcl",
                &format!("{comment}\ninputs = {{ public = true }}\n"),
            ),
            (
                "values.yaml",
                &format!("size: 1\n{comment}\npublic: true\n"),
            ),
            ("a/terragrunt.hcl", &unit(INCLUDE)),
            (
                "b/terragrunt.hcl",
                &unit(&format!("inputs = {{\n  public = true {comment}\n}}")),
            ),
            (
                "c/terragrunt.hcl",
                &unit("inputs = yamldecode(file(\"../values.yaml\"))"),
            ),
            ("d/terragrunt.hcl", &unit("inputs = { public = true }")),
        ],
    );

    let scanned = project.scan(&[]);
    assert_eq!(findings(&scanned, PUBLIC), ["d/terragrunt.hcl:2 [d]"]);
    assert_eq!(scanned.entries("suppressed", PUBLIC).len(), 3);
}

#[test]
fn a_secret_in_the_inputs_is_found_and_never_shown() {
    const SECRET: &str = "Zq81-tangerine-Lp04";
    let module = database(false).replace("manage_master_user_password = true", "password = var.pw")
        + "variable \"pw\" {}\n";
    for inputs in [
        format!("inputs = {{ public = true, pw = \"{SECRET}\" }}"),
        format!(
            "locals {{ x = \"{SECRET}\" }}\ninputs = {{\n  public = true\n  pw     = local.x\n}}"
        ),
        format!(
            "inputs = {{\n  public = true\n  pw     = \"{SECRET}\"\n  unused_password = \"{SECRET}2\"\n}}"
        ),
    ] {
        let project = Project::new(&[
            ("modules/db/main.tf", &module),
            ("db/terragrunt.hcl", &unit(&inputs)),
        ]);
        let scanned = project.scan(&[]);
        let is_found = scanned.report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|finding| {
                finding["rule"].as_str().unwrap().starts_with("secrets-")
                    && finding["file"] == "db/terragrunt.hcl"
            });
        assert!(is_found, "{}", scanned.report);

        for args in [
            &["scan"][..],
            &["scan", "--format", "json"],
            &["scan", "--format", "sarif"],
            &["plan", "--show-attributes", "."],
            &["fix", "--unsafe"],
            &["deployments"],
        ] {
            let output = project.run(args);
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(
                !text.contains("tangerine") && !text.contains("Usage:"),
                "{args:?}: {text}"
            );
        }
    }
}

#[test]
fn the_calls_in_a_deployed_module_are_checked() {
    let call = "module \"vpc\" {\n  source = \"terraform-aws-modules/vpc/aws\"\n  version = \"5.8.1\"\n  cidr_blok = \"10.0.0.0/16\"\n}\n";
    let project = with_database(
        false,
        &[
            ("modules/db/vpc.tf", call),
            ("db/more.tf", &call.replace("\"vpc\"", "\"more\"")),
            ("db/terragrunt.hcl", &unit("")),
        ],
    );
    assert_eq!(
        findings(&project.scan(&[]), "invalid-module-input"),
        ["db/more.tf:4 [db]", "modules/db/vpc.tf:4 [db]"]
    );
}

#[test]
fn files_that_multiply_meet_a_limit() {
    let mut locals = "locals {\n  l0 = [1, 2]\n".to_owned();
    for level in 1..40 {
        locals += &format!("  l{level} = [local.l{0}, local.l{0}]\n", level - 1);
    }
    let text = unit(&(locals + "}\ninputs = { public = length(local.l39) > 0 }"));
    let error = with_database(false, &[("db/terragrunt.hcl", &text)])
        .scan(&[])
        .error();
    assert!(error.contains("limit"), "{error}");
}

#[test]
fn a_unit_that_another_builds_on_is_still_judged() {
    let standby =
        "include { path = \"../../prod/db/terragrunt.hcl\" }\ninputs = { public = false }\n";
    let open = unit("inputs = { public = true }");
    let project = with_database(
        false,
        &[
            ("prod/db/terragrunt.hcl", &open),
            ("dr/db/terragrunt.hcl", standby),
        ],
    );
    assert_eq!(public(&project), ["prod/db/terragrunt.hcl:2 [prod/db]"]);
}

#[test]
fn the_settings_can_give_a_unit_a_file_of_variables() {
    let project = with_database(
        false,
        &[
            ("live/a/terragrunt.hcl", &unit("")),
            ("live/b/terragrunt.hcl", &unit("")),
            ("live/prod.tfvars", "public = true\n"),
        ],
    );
    project.write(
        "hardpan.toml",
        "[[environment]]\nname = \"prod\"\npath = \"live/a\"\nvar_files = [\"live/prod.tfvars\"]\n",
    );
    assert_eq!(public(&project), ["live/prod.tfvars:1 [prod/live/a]"]);
}

#[test]
fn a_wrappers_file_that_nothing_leads_to_is_in_the_ledger() {
    let stack = "components:\n  terraform:\n    db:\n      vars: {public: true}\n";
    let project = with_database(
        false,
        &[
            ("live/prod.hcl", &unit("inputs = { public = true }")),
            ("stacks/prod.yaml", stack),
        ],
    );
    let scanned = project.scan(&[]);
    assert_not_read(&scanned, "live/prod.hcl", "no unit");
    assert_not_read(&scanned, "stacks/prod.yaml", "no atmos.yaml");
}

#[test]
fn a_file_that_an_environment_variable_chooses_is_that_of_the_units_folder() {
    let chosen =
        unit("inputs = jsondecode(read_tfvars_file(\"../../${get_env(\"STAGE\")}.tfvars\"))");
    let project = with_database(
        true,
        &[
            ("prod.tfvars", "public = true\n"),
            ("dev.tfvars", "public = false\n"),
            ("prod/db/terragrunt.hcl", &chosen),
            ("dev/db/terragrunt.hcl", &chosen),
            ("qa/db/terragrunt.hcl", &chosen),
        ],
    );
    assert_eq!(public(&project), ["prod.tfvars:1 [prod/db]"]);
    assert_eq!(project.scan(&[]).entries("undetermined", PUBLIC).len(), 1);
}
