//! The `fix` tool.

use serde_json::json;

use crate::common::Session;
use crate::project::{Project, UNENCRYPTED, VOLUME};

#[test]
fn inline_files_give_a_diff_and_unsafe_fixes_wait() {
    let mut session = Session::start(&[]);
    let mut arguments = json!({ "files": { "disk/main.tf": VOLUME }, "rule": UNENCRYPTED });
    let reply = session.call("fix", arguments.clone());
    assert!(
        reply["diff"] == "" && reply["needs_unsafe"][0]["consequence"].is_string(),
        "{reply}"
    );
    arguments["unsafe"] = true.into();
    let reply = session.call("fix", arguments);
    assert!(
        reply["diff"]
            .as_str()
            .unwrap()
            .starts_with("--- a/disk/main.tf\n"),
        "{reply}"
    );
}

#[test]
fn small_pages_add_up_to_the_command_lines_diff_and_nothing_is_written() {
    let code: String = (0..150)
        .map(|n| VOLUME.replace("data", &format!("v{n}")))
        .collect();
    let project = Project::new(&[("main.tf", &code)]);
    let mut session = Session::of(&mut project.command(&["mcp"]));
    let (mut diff, mut offset, mut pages) = (String::new(), json!(0), 0);
    while !offset.is_null() {
        let mut page = session.call(
            "fix",
            json!({ "path": ".", "unsafe": true, "rule": UNENCRYPTED, "offset": offset }),
        );
        assert!(page.to_string().len() < 10_000);
        diff += page["diff"].as_str().unwrap();
        (offset, pages) = (page["next_offset"].take(), pages + 1);
    }
    assert!(pages > 1);
    assert_eq!(
        diff.as_bytes(),
        project
            .run(&["fix", "--unsafe", "--rule", UNENCRYPTED])
            .stdout
    );
    assert_eq!(project.read("main.tf"), code);
}

#[test]
fn a_misspelt_name_is_a_safe_fix() {
    let template =
        "Resources:\n  Queue:\n    Type: AWS::SQS::Queue\n    Properties:\n      DelaySecond: 5\n";
    let arguments = json!({ "files": { "template.yaml": template }, "rule": "invalid-argument" });
    let reply = Session::start(&[]).call("fix", arguments);

    let diff = reply["diff"].as_str().unwrap();
    assert!(diff.contains("+      DelaySeconds: 5\n"), "{reply}");
    assert_eq!(reply["applied"][0]["rule"], "invalid-argument");
}
