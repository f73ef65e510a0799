//! Failing only on what is new.

use crate::project::{Project, UNENCRYPTED, VOLUME};

#[test]
fn a_baseline_survives_moved_code_and_fails_on_a_new_finding() {
    let project = Project::new(&[("infra/main.tf", VOLUME)]);
    assert_eq!(project.scan(&["--write-baseline", "base.json"]).status, 0);
    project.write("infra/main.tf", "");
    project.write("infra/disks.tf", format!("\n\n{VOLUME}"));
    assert_eq!(project.scan(&["--baseline", "base.json"]).status, 0);
    let from_inside =
        project.command(&["scan", "--baseline", "../base.json"]).current_dir(project.path().join("infra")).output();
    assert!(from_inside.unwrap().status.success());

    project.write("infra/main.tf", VOLUME.replace("data", "new"));
    let scanned = project.scan(&["--baseline", "base.json"]);
    assert_eq!(
        (scanned.status, scanned.found(UNENCRYPTED)),
        (1, vec!["infra/main.tf:4 aws_ebs_volume.new".to_owned()])
    );
}

#[test]
fn a_stored_baseline_of_version_1_opens_and_a_later_one_is_refused() {
    let stored = include_str!("../fixtures/baseline-1.json");
    let project = Project::new(&[("main.tf", VOLUME), ("base.json", stored)]);
    assert_eq!(project.scan(&["--baseline", "base.json"]).entries("suppressed", UNENCRYPTED).len(), 1);
    project.write("base.json", stored.replace(": 1,", ": 2,"));
    assert!(crate::common::error_of(&mut project.command(&["scan", "--baseline", "base.json"])).contains("version 2"));
}

#[test]
fn a_baseline_of_the_source_holds_for_the_plan_beside_it() {
    let project = Project::new(&[("main.tf", include_str!("../fixtures/plans/deferred/main.tf"))]);
    project.run(&["scan", "--write-baseline", "baseline.json"]);
    project.write("plan.json", include_str!("../fixtures/plans/deferred.plan.json"));
    assert_eq!(project.scan(&["plan.json"]).status, 1);
    assert_eq!(project.scan(&["plan.json", "--baseline", "baseline.json"]).status, 0);
}
