//! Files as people save them, and the write step.

use std::fs;

use hardpan::{fix, scan};

use crate::case::{Case, ON, assert_fixes, db};
use crate::common::error_of;

const BEFORE: &str = "resource \"x_db\" \"a\" {\n  id = \"é\"\n}\n";
const AFTER: &str = "resource \"x_db\" \"a\" {\n  id = \"é\"\n  on = true\n}\n";

#[test]
fn line_ends_marks_and_odd_names_survive() {
    let template = "Resources:\n  A:\n    Type: X::Y::Db\n";
    let longer = format!("{template}    Properties:\n      \"on\": true\n");
    let forms: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
    ];
    for form in forms {
        assert_fixes(ON, "my código/main file.tf", &[(form(BEFORE), form(AFTER))]);
        assert_fixes(ON, "t.yaml", &[(form(template), form(&longer))]);
    }
    if cfg!(unix) {
        assert_fixes(ON, "a \"b\"\t.tf", &[(BEFORE, AFTER)]);
    }
}

#[test]
fn utf16_is_only_written_and_stray_bytes_are_refused() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let case = Case::new(ON, &[]);
    case.project.write("main.tf", utf16(BEFORE));
    let output = case.command(&[]).output().unwrap();
    assert!(output.stdout.is_empty() && String::from_utf8(output.stderr).unwrap().contains("UTF-16"));
    case.command(&["--write"]).output().unwrap();
    assert_eq!(fs::read(case.project.path().join("main.tf")).unwrap(), utf16(AFTER));

    case.project.write("main.tf", [b"# caf\xe9\n", BEFORE.as_bytes()].concat());
    assert!(case.refusal(&["--write"]).contains("not valid UTF-8"));
}

#[test]
fn an_unreadable_file_gives_status_2_and_the_rest_is_fixed() {
    let case = Case::new(ON, &[("good/main.tf", BEFORE), ("bad/main.tf", "resource {")]);
    assert!(error_of(&mut case.command(&["--write"])).contains("error: bad/main.tf:1"));
    assert_eq!(case.project.read("good/main.tf"), AFTER);
}

#[test]
fn a_diff_for_another_folder_applies_there() {
    let (case, elsewhere) = (Case::new(ON, &[("main.tf", BEFORE)]), Case::new(ON, &[]));
    let output = elsewhere.command(&[case.project.path().to_str().unwrap()]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("apply it there"));
    case.git_apply(&output.stdout);
    assert_eq!(case.project.read("main.tf"), AFTER);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_edited_once_and_keeps_its_link_and_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let case = Case::new(ON, &[("prod/main.tf", BEFORE), ("dev/other.tf", "")]);
    let [real, link] = ["prod/main.tf", "dev/main.tf"].map(|name| case.project.path().join(name));
    symlink("../prod/main.tf", &link).unwrap();
    assert_eq!(case.json(&[])["diff"].as_str().unwrap().matches("+++").count(), 1);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    case.command(&["--write"]).output().unwrap();
    assert_eq!(case.project.read("dev/main.tf"), AFTER);
    assert!(link.is_symlink() && real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
}

#[test]
fn nothing_is_written_if_a_file_changed_meanwhile() {
    let case = Case::new(ON, &[("a/main.tf", BEFORE), ("b/main.tf", BEFORE)]);
    let base = case.project.path().to_owned();
    let scan = scan::Request { rule_folders: vec![base.join("rules")], base: Some(base), ..Default::default() };
    let outcome = fix::run(&fix::Request { scan, ..Default::default() }).unwrap();
    case.project.write("b/main.tf", db(""));
    assert!(fix::write(&outcome.rewrites).unwrap_err().to_string().contains("changed while"));
    assert_eq!([case.project.read("a/main.tf"), case.project.read("b/main.tf")], [BEFORE.to_owned(), db("")]);
}
