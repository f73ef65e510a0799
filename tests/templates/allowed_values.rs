//! Faults under some of a parameter's `AllowedValues`.

use crate::project::{Project, SSH, Scanned};
use crate::support::{environments, scan, ssh_group};

const STAGE: &str = "  Stage: {Type: String, AllowedValues: [live, test]}\n";
const MODE: &str = "  Mode: {Type: String, AllowedValues: [open, closed]}\n";

/// A group that opens SSH under `condition`.
fn template(parameters: &str, condition: &str) -> String {
    let group = ssh_group("Admin", "!If [Open, 0.0.0.0/0, 10.0.0.0/8]");
    format!("Parameters:\n{parameters}Conditions:\n  Open: {condition}\nResources:\n{group}")
}

fn scan_template(text: &str) -> Scanned {
    scan(&[("t.yaml", text)])
}

#[test]
fn a_fault_under_one_value_names_it() {
    let scanned = scan_template(&template(STAGE, "!Equals [!Ref Stage, live]"));
    assert_eq!(environments(&scanned, SSH), ["Stage=live"]);

    let message = scanned.entries("findings", SSH)[0]["message"]
        .as_str()
        .unwrap();
    assert!(message.ends_with("(with Stage=live)"), "{message}");
    assert!(scanned.entries("undetermined", SSH).is_empty());
    assert_eq!(scanned.report["summary"]["resources"], 1);
}

#[test]
fn only_the_values_that_cause_it_are_named() {
    let both = format!("{STAGE}{MODE}");
    let (live, open) = ("!Equals [!Ref Stage, live]", "!Equals [!Ref Mode, open]");
    let always = format!("!Or [{open}, !Not [{open}]]");

    for (condition, expected) in [
        (
            format!("!And [{live}, {open}]"),
            vec!["Stage=live/Mode=open"],
        ),
        (format!("!And [{live}, {always}]"), vec!["Stage=live"]),
        (
            format!("!Or [{live}, {open}]"),
            vec!["Mode=open", "Stage=live"],
        ),
        (format!("!Or [{live}, {always}]"), vec![]),
    ] {
        let scanned = scan_template(&template(&both, &condition));
        assert_eq!(environments(&scanned, SSH), expected, "{condition}");
    }
}

#[test]
fn one_value_can_be_selected() {
    let project = Project::new(&[("t.yaml", &template(STAGE, "!Equals [!Ref Stage, live]"))]);
    assert_eq!(
        environments(&project.scan(&["--env", "Stage=live"]), SSH),
        ["Stage=live"]
    );
    assert!(project.scan(&["--env", "Stage=test"]).found(SSH).is_empty());
}

#[test]
fn a_default_stands_unless_it_chooses_an_environment() {
    let switch = "  Public: {Type: String, Default: 'false', AllowedValues: ['true', 'false']}\n";
    let scanned = scan_template(&template(switch, "!Equals [!Ref Public, 'true']"));
    assert!(scanned.found(SSH).is_empty());

    let target = "  Target: {Type: String, Default: dev, AllowedValues: [dev, prod]}\n";
    let scanned = scan_template(&template(target, "!Equals [!Ref Target, prod]"));
    assert_eq!(environments(&scanned, SSH), ["Target=prod"]);
}

#[test]
fn a_value_that_is_given_is_the_only_one() {
    let text = template(STAGE, "!Equals [!Ref Stage, live]");
    let project = Project::new(&[("t.yaml", &text)]);
    assert!(
        project
            .scan(&["--parameter", "Stage=test"])
            .found(SSH)
            .is_empty()
    );

    project.write("params/qa.json", r#"{"Parameters": {"Stage": "test"}}"#);
    assert!(project.scan(&[]).found(SSH).is_empty());
}

#[test]
fn combinations_that_the_rules_refuse_are_not_deployed() {
    let rules = "Rules:
  Closed:
    RuleCondition: !Equals [!Ref Stage, live]
    Assertions: [Assert: !Contains [[closed], !Ref Mode]]
";
    let condition = "!And [!Equals [!Ref Stage, live], !Equals [!Ref Mode, open]]";

    // A default that the rules refuse in one stage is not what that stage is deployed with.
    for mode in [
        MODE.to_owned(),
        MODE.replace("String,", "String, Default: open,"),
    ] {
        let scanned = scan_template(&(template(&format!("{STAGE}{mode}"), condition) + rules));
        assert!(scanned.found(SSH).is_empty(), "{mode}");
        assert!(scanned.entries("undetermined", SSH).is_empty());
    }
}

#[test]
fn many_switches_are_varied_in_groups() {
    let mut parameters = String::new();
    let mut conditions = String::new();
    let mut resources = String::new();
    for index in 0..14 {
        parameters += &format!("  P{index}: {{Type: String, AllowedValues: [a, b]}}\n");
        conditions += &format!("  C{index}: !Equals [!Ref P{index}, a]\n");
        let range = if index == 12 {
            "0.0.0.0/0"
        } else {
            "10.1.0.0/16"
        };
        resources += &ssh_group(
            &format!("G{index}"),
            &format!("!If [C{index}, {range}, 10.0.0.0/8]"),
        );
    }

    let scanned = scan_template(&format!(
        "Parameters:\n{parameters}Conditions:\n{conditions}Resources:\n{resources}"
    ));
    assert_eq!(environments(&scanned, SSH), ["P12=a"]);
    assert!(scanned.entries("undetermined", SSH).is_empty());
}

#[test]
fn a_check_that_both_branches_agree_on_needs_no_value() {
    let logs = |days: &str| {
        scan_template(&format!(
            "Parameters:
  Stage: {{Type: String}}
Conditions:
  Live: !Equals [!Ref Stage, live]
Resources:
  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !If [Live, {days}, 7]
"
        ))
    };
    let (short, invalid) = (
        "cloudwatch-log-group-short-retention",
        "invalid-log-retention",
    );

    let agreed = logs("14");
    assert_eq!(agreed.found(short), ["t.yaml:9 Logs"]);
    assert!(agreed.found(invalid).is_empty() && agreed.entries("undetermined", invalid).is_empty());

    let differing = logs("365");
    assert!(differing.found(short).is_empty());
    assert_eq!(differing.entries("undetermined", short).len(), 1);
}
