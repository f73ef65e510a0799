//! What a validator is certain was meant is written, as a safe fix.

use serde_json::Value;

use crate::case::Case;
use crate::project::Project;

const RULES: &str = "invalid-argument,invalid-attribute,invalid-block,invalid-function,\
                     invalid-reference,invalid-resource-type,invalid-value";
const ONLY_CORRECTIONS: [&str; 2] = ["--rule", RULES];
const PINNED: &str = "provider \"aws\" {}\nterraform {\n  required_providers {\n    aws = { version = \"6.46.0\" }\n  }\n}\n";

/// Terraform that is judged by one release, with a rule of its own that finds nothing in it.
fn case(files: &[(&str, &str)]) -> Case {
    Case::new(
        crate::case::ON,
        &[files, &[("versions.tf", PINNED)]].concat(),
    )
}

fn group(body: &str) -> String {
    format!("resource \"aws_cloudwatch_log_group\" \"a\" {{\n{body}}}\n")
}

fn corrected(name: &str, text: &str) -> String {
    case(&[(name, text)]).fixed(&ONLY_CORRECTIONS).remove(0)
}

fn rules_in<'a>(outcome: &'a Value, list: &str) -> Vec<&'a str> {
    let entries = outcome[list].as_array().unwrap().iter();
    entries.map(|one| one["rule"].as_str().unwrap()).collect()
}

#[test]
fn several_in_one_block_and_one_line_are_made_and_stay_aligned() {
    let before = group(
        "  name           = lowr(\"${var.stgae}-${var.stgae}-${var.regoin}\")\n  \
         retention_days = 30\n  skip_destory   = true\n\n  tags {\n    Team = \"a\"\n  }\n",
    );
    let after = group(
        "  name              = lower(\"${var.stage}-${var.stage}-${var.region}\")\n  \
         retention_in_days = 30\n  skip_destroy      = true\n\n  tags = {\n    Team = \"a\"\n  }\n",
    );
    let variables = "variable \"stage\" {}\nvariable \"region\" {}\n";
    assert_eq!(
        corrected("main.tf", &(before + variables)),
        after + variables
    );
}

#[test]
fn a_flaw_that_the_first_one_hid_is_corrected_too() {
    let instance = |block: &str, name: &str, value: &str| {
        format!(
            "resource \"aws_instance\" \"a\" {{\n  ami           = \"ami-1\"\n  instance_type = \"t3.micro\"\n  \
             {block} {{\n    {name} = \"{value}\"\n  }}\n}}\n"
        )
    };
    assert_eq!(
        corrected(
            "main.tf",
            &instance("metadata_option", "http_token", "required")
        ),
        instance("metadata_options", "http_tokens", "required")
    );
}

#[test]
fn a_template_is_corrected_in_yaml_and_json() {
    let yaml = "Resources:\n  Queue:\n    Type: AWS::SQS::Queu\n    Properties:\n      DelaySecond: 5 # wait\n\
                Outputs:\n  Arn:\n    Value: !Sub \"${Queeu.Arn} ${Queue.QueueNmae}\"\n";
    let json = r#"{"Resources": {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"DelaySecond": 5}}}}"#;

    for (name, before) in [("template.yaml", yaml), ("template.json", json)] {
        let after = before
            .replace("::Queu\n", "::Queue\n")
            .replace("DelaySecond", "DelaySeconds")
            .replace("Queeu", "Queue")
            .replace("Nmae", "Name");
        assert_eq!(corrected(name, before), after);
    }
}

#[test]
fn line_ends_and_encodings_are_kept() {
    let before = group("  name           = \"a\"\n  retention_days = 30\n").replace('\n', "\r\n");
    let after =
        group("  name              = \"a\"\n  retention_in_days = 30\n").replace('\n', "\r\n");
    assert_eq!(corrected("main.tf", &before), after);

    let wide = |text: &str| -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let case = case(&[("main.tf", "")]);
    case.project.write("main.tf", wide(&before));
    case.json(&["--rule", RULES, "--write"]);
    let written = std::fs::read(case.project.path().join("main.tf")).unwrap();
    assert_eq!(written, wide(&after));
}

#[test]
fn the_spaces_of_a_heredoc_are_not_realigned() {
    let before = "variable \"region\" {}\noutput \"a\" {\n  value = <<EOT\n\
                  a = ${var.regin} # one\nb = 123456789012 # two\nEOT\n}\n";
    assert_eq!(
        corrected("main.tf", before),
        before.replace("regin", "region")
    );
}

#[test]
fn a_block_or_a_module_with_no_instance_is_corrected() {
    let off = group("  count = 0\n\n  retention_days = 30\n");
    let inner = group("  retention_days = 30\n");
    let call = "module \"m\" {\n  source = \"./m\"\n  count  = 0\n}\n";
    let files = [
        ("main.tf", &off[..]),
        ("m/main.tf", &inner),
        ("calls.tf", call),
    ];

    let fixed = case(&files).fixed(&ONLY_CORRECTIONS);
    for (before, after) in [off.as_str(), &inner].iter().zip(fixed) {
        assert_eq!(after, before.replace("_days", "_in_days"));
    }
}

#[test]
fn a_rule_selects_its_corrections() {
    let before = group("  retention_days = max(1, 30)\n\n  name = lowr(\"A\")\n");
    let fixed = case(&[("main.tf", &before)]).fixed(&["--rule", "invalid-function"]);
    assert_eq!(fixed[0], before.replace("lowr", "lower"));
}

#[test]
fn a_security_finding_that_a_name_hid_is_fixed_in_the_same_run() {
    let before = "resource \"aws_kms_key\" \"a\" {\n  deletion_window_days = 7\n}\n";
    let project = Project::new(&[("main.tf", before), ("versions.tf", PINNED)]);
    let output = project.run(&["fix", "--write", "--format", "json"]);
    let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();

    let applied = rules_in(&outcome, "applied");
    assert_eq!(
        applied,
        ["invalid-argument", "kms-key-short-deletion-window"]
    );
    assert!(outcome["applied"][0]["consequence"].is_null());
    let message = outcome["applied"][0]["message"].as_str().unwrap();
    assert!(message.contains("deletion_window_in_days"), "{message}");
    assert_eq!(
        project.read("main.tf"),
        before.replace("_days = 7", "_in_days = 30")
    );
    assert!(project.run(&["fix"]).stdout.is_empty());
}

#[test]
fn a_correction_that_leaves_the_code_invalid_is_dropped_alone() {
    let before = group("  name_prefx = [\"a\"]\n\n  skip_destory = true\n");
    let case = case(&[("main.tf", &before)]);
    assert_eq!(
        case.fixed(&ONLY_CORRECTIONS)[0],
        before.replace("destory", "destroy")
    );

    let reason = case.refusal(&ONLY_CORRECTIONS);
    assert!(
        reason.contains("not be valid: invalid-value-type"),
        "{reason}"
    );
}

#[test]
fn code_that_is_not_the_users_stays() {
    let misspelt = group("  retention_days = 30\n");
    let calls = "module \"far\" {\n  source = \"../shared\"\n}\n\
                 module \"registry\" {\n  source = \"acme/logs/aws\"\n}\n";
    let installed = r#"{"Modules":[{"Key":"registry","Source":"acme/logs/aws","Dir":".terraform/modules/registry"}]}"#;
    let case = case(&[
        ("app/main.tf", calls),
        ("app/versions.tf", PINNED),
        ("app/.terraform/modules/modules.json", installed),
        ("app/.terraform/modules/registry/main.tf", &misspelt),
        ("shared/main.tf", &misspelt),
        (".git/HEAD", ""),
    ]);

    let reason = case.refusal(&["app", "--rule", RULES, "--write"]);
    assert!(reason.contains("outside the paths given"), "{reason}");
    for name in ["shared/main.tf", "app/.terraform/modules/registry/main.tf"] {
        assert_eq!(case.project.read(name), misspelt);
    }
}

#[test]
fn a_secret_that_only_the_right_name_marks_is_not_shown() {
    let database = "resource \"aws_db_instance\" \"a\" {\n  instance_class = \"db.t4g.micro\"\n\n  \
                    pasword = \"open sesame\"\n}\n";
    let parameter = "resource \"aws_ssm_parameter\" \"a\" {\n  name = \"a\"\n  type = \"SecureString\"\n\n  \
                     vlaue = \"open sesame\"\n}\n";

    for (before, wrong, right) in [
        (database, "pasword", "password"),
        (parameter, "vlaue", "value"),
    ] {
        let case = case(&[("main.tf", before)]);
        let outcome = case.json(&ONLY_CORRECTIONS);
        assert!(!outcome.to_string().contains("sesame"), "{outcome:#}");
        assert!(
            outcome["notes"].to_string().contains("--write"),
            "{outcome:#}"
        );

        case.json(&["--rule", RULES, "--write"]);
        assert_eq!(case.project.read("main.tf"), before.replace(wrong, right));
    }
}

/// A rule that wants a log group to be kept, with this fix.
fn keeping(set: &str) -> String {
    format!(
        "terraform \"aws_cloudwatch_log_group\" {{\n  fail = self.skip_destroy != true\n  \
         fix {{\n    set  = {{ skip_destroy = true, {set} }}\n    safe = true\n  }}\n}}"
    )
}

#[test]
fn a_security_fix_that_would_make_the_code_invalid_is_dropped_however_severe_its_finding() {
    let code = group("  name = \"a\"\n");
    for (set, rule) in [
        ("kms_key_id = [1]", "invalid-value-type"),
        ("arn = \"a\"", "invalid-argument-read-only"),
    ] {
        let case = Case::new("", &[("main.tf", &code), ("versions.tf", PINNED)]);
        let page = crate::case::page(&keeping(set)).replace("high", "critical");
        case.project.write("rules/own.md", page);

        let reason = case.refusal(&["--unsafe"]);
        assert!(
            reason.contains(&format!("not be valid: {rule}")),
            "{reason}"
        );
    }
}

#[test]
fn a_deprecation_is_no_reason_to_drop_a_fix() {
    let check = "terraform \"aws_s3_bucket\" {\n  fail = self.acl != \"private\"\n  \
                 fix {\n    set  = { acl = \"private\" }\n    safe = true\n  }\n}";
    let bucket = "resource \"aws_s3_bucket\" \"a\" {\n}\n";
    let case = Case::new("", &[("main.tf", bucket), ("versions.tf", PINNED)]);
    let page = crate::case::page(check).replace("high", "info");
    case.project.write("rules/own.md", page);

    assert!(case.fixed(&[])[0].contains("acl = \"private\""));
    let outcome = case.json(&["--rule", "invalid-deprecated"]);
    assert_eq!(rules_in(&outcome, "advice"), ["invalid-deprecated"]);
}
