use std::fs::{self, File};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{error_of, hardpan};
use crate::line_of;

/// Part of what OpenTofu prints for the AWS provider, without descriptions.
const AWS_SCHEMA: &str = include_str!("samples/aws-schema.json");
/// Files of this format are on users' disks, so it must stay readable.
const STORED: &str = include_str!("samples/widgets-format-1.jsonl");
const STORED_PATH: &str = "data/providers/acme/widgets/1.2.3.jsonl";

/// A working folder, with a data folder in it.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn command(&self, words: &str) -> Command {
        let mut command = hardpan();
        command.current_dir(self.0.path()).args(words.split(' '));
        command.env("HARDPAN_DATA_DIR", self.0.path().join("data"));
        command
    }

    fn json(&self, words: &str) -> Value {
        let Output { stdout, stderr, .. } = self
            .command(words)
            .args(["--format", "json"])
            .output()
            .unwrap();
        serde_json::from_slice(&stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&stderr)))
    }

    /// The source and release of each import.
    fn imported(&self) -> Vec<String> {
        let listing = self.json("providers list");
        let all = listing["providers"].as_array().unwrap().iter();
        let imported = all.filter(|one| one["imported"] == true);
        imported
            .map(|one| format!("{} {}", one["source"], one["release"]).replace('"', ""))
            .collect()
    }
}

fn widgets_schema() -> Value {
    let coating = json!({ "nesting_mode": "single", "attributes": {
        "colour": { "type": "string", "required": true, "deprecated": true, "description": "Not kept" },
    } });
    json!({ "format_version": "1.0", "provider_schemas": { "registry.terraform.io/Acme/widgets": {
        "resource_schemas": { "widgets_gear": { "block": { "attributes": {
            "teeth": { "type": "number", "required": true },
            "serial": { "type": "string", "computed": true },
            "coating": { "nested_type": coating, "optional": true },
        } } } },
    } } })
}

#[test]
fn an_import_is_stored_in_format_1() {
    let home = Home::new();
    home.write("schema.json", widgets_schema().to_string());
    home.json("providers import schema.json --release 1.2.3");
    assert_eq!(
        fs::read_to_string(home.0.path().join(STORED_PATH)).unwrap(),
        STORED
    );
}

#[test]
fn a_stored_import_serves_the_reference_and_scans() {
    let home = Home::new();
    home.write(STORED_PATH, STORED);
    assert_eq!(home.imported(), ["acme/widgets 1.2.3"]);

    let reply = home.json("reference widgets_gear");
    assert_eq!(reply["required"], json!(["teeth (number)"]));

    let example = reply["example"].as_str().unwrap();
    home.write("code/main.tf", example.replace("teeth = ", "teeht = "));
    assert!(
        home.json("validate code")["findings"]
            .to_string()
            .contains("did you mean `teeth`")
    );
}

#[test]
fn the_release_comes_from_the_lock_file_beside_it() {
    let home = Home::new();
    home.write("root/schema.json", AWS_SCHEMA);
    assert!(
        error_of(&mut home.command("providers import root/schema.json"))
            .contains("--release aws=1.2.3")
    );

    let lock = "provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"6.999.0\"\n}\n";
    home.write("root/.terraform.lock.hcl", lock);
    home.json("providers import root/schema.json");
    assert_eq!(home.imported(), ["hashicorp/aws 6.999.0"]);

    // An import has no allowed values, so they come from the built-in release.
    let reply = home.json("reference aws_s3_bucket_versioning");
    assert_eq!(reply["release"], "hashicorp/aws 6.999.0, imported");
    assert!(line_of(&reply, "required", "versioning_configuration.status").contains("Suspended"));
    line_of(
        &home.json("reference ephemeral.aws_ssm_parameter"),
        "attributes",
        "value",
    );
}

#[test]
fn standard_input_may_be_utf_16() {
    let home = Home::new();
    let text = format!("\u{feff}{AWS_SCHEMA}\r\n");
    home.write(
        "schema.json",
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );

    let input = File::open(home.0.path().join("schema.json")).unwrap();
    let output = home
        .command("providers import - --release aws=7.0.0")
        .stdin(input)
        .output()
        .unwrap();
    assert!(output.status.success());
    assert_eq!(home.imported(), ["hashicorp/aws 7.0.0"]);
}

#[test]
fn bad_input_is_refused_and_nothing_is_stored() {
    let home = Home::new();
    let widgets = widgets_schema().to_string();
    for (text, reason) in [
        (String::new(), "empty"),
        (AWS_SCHEMA[..900].to_owned(), "cut short"),
        ("[".repeat(100_000), "it is not what"),
        (
            r#"{"format_version":"1.0","provider_schemas":"hunter2"}"#.to_owned(),
            "it is not what",
        ),
        (
            r#"{"format_version":"1.2","planned_values":{}}"#.to_owned(),
            "holds no provider",
        ),
        (widgets.replace("1.0", "2.0"), "later than"),
        (widgets.replace("Acme/", "../"), "no provider's address"),
        (widgets.replace("Acme/", "/"), "no provider's address"),
        (widgets.replace("teeth", "te\\\"eth"), "would refuse"),
    ] {
        home.write("schema.json", text);
        let message = error_of(&mut home.command("providers import schema.json --release 1.0.0"));
        assert!(
            message.contains(reason) && !message.contains("hunter2"),
            "{message}"
        );
    }

    File::create(home.0.path().join("huge.json"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    assert!(
        error_of(&mut home.command("providers import huge.json")).contains("larger than the limit")
    );
    assert!(!home.0.path().join("data").exists());
}

#[test]
fn the_list_names_an_import_that_cannot_be_used() {
    let home = Home::new();
    for (text, reason) in [
        (STORED.replace("\"format\":1", "\"format\":2"), "format 2"),
        (STORED[..150].to_owned(), "damaged"),
        ("junk\n".to_owned(), "damaged"),
    ] {
        home.write(STORED_PATH, text);
        let message = error_of(&mut home.command("providers list"));
        assert!(
            message.contains("1.2.3.jsonl") && message.contains(reason),
            "{message}"
        );
        assert_eq!(home.imported(), [""; 0]);
    }
}
