//! The audit log.

use serde_json::Value;

use crate::lab::Lab;

#[test]
fn a_record_matches_the_sample_of_its_version() {
    let lab = Lab::new();
    lab.check("envs/prod", "HARDPAN_AUDIT=log terraform destroy");
    let mut record: Value = serde_json::from_slice(&std::fs::read(lab.path("envs/prod/log")).unwrap()).unwrap();
    let sample: Value = serde_json::from_str(include_str!("samples/audit-1.jsonl")).unwrap();
    record["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    for varying in ["time", "pid", "directory"] {
        assert!(!std::mem::replace(&mut record[varying], sample[varying].clone()).is_null());
    }
    assert_eq!(record, sample);
}

#[test]
#[cfg(target_os = "linux")]
fn concurrent_writers_leave_whole_private_records_without_secrets() {
    use std::os::unix::fs::PermissionsExt;

    let lab = Lab::new();
    let line = "TF_VAR_token=hunter2 terraform import -var pin=hunter2 -var=env=dev-hunter2 -hunter2 a.b hunter2";
    let spawn = |_| lab.guard("envs/dev", &[], line).stdout(std::process::Stdio::null()).spawn().unwrap();
    let children: Vec<_> = (0..24).map(spawn).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    let file = lab.path("../home/.local/state/hardpan/audit.jsonl");
    let log = std::fs::read_to_string(&file).unwrap();
    assert_eq!(log.lines().filter(|line| serde_json::from_str::<Value>(line).unwrap()["outcome"] == "ran").count(), 24);
    assert!(!log.contains("hunter2"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
