//! Each path is governed by its own nearest hardpan.toml.

use crate::project::{Project, UNENCRYPTED, VOLUME};

/// Two folders with the same fault, of which only `a` has settings.
fn two_folders(settings: &str) -> Project {
    let code =
        "variable \"on\" { default = false }\n".to_owned() + &VOLUME.replace("false", "var.on");
    Project::new(&[
        (".git/HEAD", ""),
        ("a/main.tf", &code),
        ("b/main.tf", &code),
        ("a/hardpan.toml", settings),
    ])
}

#[test]
fn settings_that_quiet_one_path_leave_the_other_alone() {
    let quieting = [
        "[[ignore]]\nrule = \"*\"\nreason = \"sandbox\"\n",
        "[scan]\nfail_on = \"none\"\n",
        "[scan.severity]\nebs-volume-unencrypted = \"low\"\n",
        "[scan]\nvar_files = [\"on.tfvars\"]\n",
        "[scan]\nbaseline = \"base.json\"\n",
    ];
    for settings in quieting {
        let project = two_folders(settings);
        project.write("a/on.tfvars", "on = true\n");
        project.scan(&["a", "b", "--write-baseline", "a/base.json"]);

        assert_eq!(project.scan(&["a"]).status, 0, "{settings}");
        for paths in [["a", "b"], ["b", "a"], ["a/main.tf", "b/main.tf"]] {
            let scanned = project.scan(&paths);
            let in_b = scanned
                .entries("findings", UNENCRYPTED)
                .into_iter()
                .find(|one| one["file"] == "b/main.tf");
            assert_eq!(
                (scanned.status, in_b.map(|one| &one["severity"])),
                (1, Some(&"high".into())),
                "{settings}"
            );
        }

        // Nor is `a` judged without its own settings when it comes second.
        project.write("b/main.tf", VOLUME.replace("false", "true"));
        assert_eq!(project.scan(&["b", "a"]).status, 0, "{settings}");
    }
}

#[test]
fn a_strict_gate_holds_for_its_own_path_only() {
    let project = two_folders("[scan]\nfail_on = \"info\"\n");
    project.write(
        "a/main.tf",
        "resource \"random_id\" \"quiet\" { byte_length = 4 }\n",
    );
    project.write("a/hardpan.toml", "[scan]\nfail_on = \"low\"\n");
    project.write("b/main.tf", VOLUME.replace("false", "true"));
    assert_eq!(project.scan(&["b", "--fail-on", "low"]).status, 1);
    assert_eq!(project.scan(&["a", "b"]).status, 0);
}

#[test]
fn a_paths_own_rules_run_on_it_alone() {
    let project = two_folders("[scan]\nrules = [\"policy\"]\n");
    let rule = include_str!("../../examples/rules/queue-short-retention.md");
    project.write("a/policy/queue-short-retention.md", rule);
    for folder in ["a", "b"] {
        project.write(
            &format!("{folder}/main.tf"),
            "resource \"aws_sqs_queue\" \"q\" { message_retention_seconds = 60 }\n",
        );
    }
    assert_eq!(
        project.scan(&["b", "a"]).found("queue-short-retention"),
        ["a/main.tf:1 aws_sqs_queue.q"]
    );
}

#[test]
fn fix_leaves_only_what_a_paths_own_settings_accept() {
    let project = two_folders("[[ignore]]\nrule = \"*\"\nreason = \"sandbox\"\n");
    project.run(&[
        "fix",
        "a",
        "b",
        "--unsafe",
        "--write",
        "--rule",
        UNENCRYPTED,
    ]);
    assert_eq!(
        ["a", "b"].map(|folder| project.read(&format!("{folder}/main.tf")).contains("true")),
        [false, true]
    );
}

#[test]
fn a_named_settings_file_governs_every_path() {
    let project = two_folders("[[ignore]]\nrule = \"*\"\nreason = \"sandbox\"\n");
    assert_eq!(
        project
            .scan(&["a", "b", "--config", "a/hardpan.toml"])
            .status,
        0
    );
}
