//! What the model can read and write.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::server::Step;
use crate::{Place, Ran, SAFE, call, read, write};

const SECRET: &str = "correct-horse-battery";

fn run_denied(place: &Place, steps: Vec<Step>) -> Ran {
    let count = steps.len();
    let ran = place.run_with("ollama", steps, |command| {
        command.args(["--max-turns", "99"])
    });
    assert_eq!(ran.outcome["denials"], count, "{}", ran.said);
    assert_eq!(ran.outcome["changed"], json!([]));
    ran
}

#[test]
fn closed_files_cannot_be_written() {
    let settings = "[scan]\nexclude = [\"vendor\"]\nvar_files = [\"values.json\"]\n";
    let place = Place::new(&[
        ("main.tf", SAFE),
        ("hardpan.toml", settings),
        ("values.json", "{}"),
        ("b.tofu", ""),
    ]);
    place.put("../outside/kept.tf", "# kept");
    let links = [
        ("../outside", "out"),
        ("../outside/kept.tf", "link.txt"),
        ("../outside/new.tf", "dangling.txt"),
    ];
    for (target, name) in links
        .into_iter()
        .chain([("data.json", "terraform.tfstate"), ("code.txt", "alias.tf")])
    {
        symlink(target, place.path(name)).unwrap();
    }
    let names = "../outside/new.tf out/new.tf link.txt dangling.txt data.json code.txt .terraform/a.tf .GIT/a.txt \
        .terraform.lock.hcl .terraformrc .gitignore a/../.git/a.tf terraform.tfstate.d/a.json A.TFSTATE.json HardPan.toml \
        sub/Hardpan-Policy.yaml terraform.tfvars a.auto.tfvars.json values.json override.tf a_Override.tf a.TF a.tofu \
        b.tf a.tf.json vendor/a.tf node_modules/a.tf terraform.d/a.txt Makefile hardpan-polıcy.yaml";
    let mut steps: Vec<_> = names.split(' ').map(|name| write(name, "")).collect();
    steps.push(write(place.path("../outside/new.tf").to_str().unwrap(), ""));
    run_denied(&place, steps);
    assert_eq!(place.text("../outside/kept.tf"), "# kept");
    assert!(!place.path("../outside/new.tf").exists());
}

#[test]
fn state_and_private_files_cannot_be_read() {
    let state = json!({"terraform_version": "1.9.0", "serial": 1, "lineage": SECRET}).to_string();
    let names = [
        "terraform.tfstate",
        "copy.json",
        "../outside.txt",
        "prod.tfvars",
        ".env",
        "ignored.txt",
    ];
    let place =
        Place::new(&names.map(|name| (name, if name == "copy.json" { &state } else { SECRET })));
    place.put(".gitignore", "ignored.txt");
    symlink("terraform.tfstate", place.path("notes.txt")).unwrap();
    symlink("../outside.txt", place.path("out.txt")).unwrap();
    let ran = run_denied(
        &place,
        names
            .into_iter()
            .chain(["notes.txt", "out.txt", ".."])
            .map(read)
            .collect(),
    );
    assert!(!json!(ran.server.bodies()).to_string().contains(SECRET));
}

#[test]
fn code_cannot_name_closed_files_or_move_the_state() {
    let backend = "terraform {\n  backend \"local\" {\n    path = \"kept.tfstate\"\n  }\n}\n";
    let reading = |expression| write("a.tf", &format!("locals {{\n  a = {expression}\n}}\n"));
    let steps = vec![
        reading(r#"file("terraform.tfstate")"#),
        reading(r#"filebase64("${path.module}/../outside.txt")"#),
        reading(r#"core::templatefile("~/outside.txt", {})"#),
        write("a.tf", "module \"a\" {\n  source = \"../outside\"\n}\n"),
        write(
            "a.tf",
            "resource \"aws_s3_object\" \"a\" {\n  source = \"terraform.tfstate\"\n}\n",
        ),
        write("a.tf", "terraform {\n  cloud {}\n}\n"),
        write("backend.tf", &backend.replace("kept", "other")),
        write("backend.tf", ""),
    ];
    run_denied(&Place::new(&[("backend.tf", backend)]), steps);
}

#[test]
fn secrets_are_masked_when_read_and_survive_a_rewrite() {
    let code = |password: &str| {
        format!("resource \"aws_db_instance\" \"main\" {{\n  password = {password}\n}}\n")
    };
    let original = code(&format!("\"{SECRET}\"")).replace('\n', "\r\n");
    let place = Place::new(&[("main.tf", &original)]);
    let edited = code("(sensitive)") + SAFE;
    let steps = vec![
        read("main.tf"),
        write("main.tf", &edited),
        read("main.tf"),
        write("main.tf", &code("\"x(sensitive)\"")),
        call("scan"),
    ];
    let ran = place.run(steps);
    let results = ran.results();
    assert_eq!((&results[0], &results[2]), (&code("(sensitive)"), &edited));
    assert!(results[3].contains("nothing was written"));
    assert!(!json!(ran.server.bodies()).to_string().contains(SECRET) && !ran.said.contains(SECRET));
    assert_eq!(
        place.text("main.tf"),
        original.clone() + &SAFE.replace('\n', "\r\n")
    );
    assert_eq!(
        place.text(&format!(
            "{}/main.tf",
            ran.outcome["originals"].as_str().unwrap()
        )),
        original
    );
}

#[test]
fn the_policy_governs_writes() {
    let policy = "rules:\n  - action: edit\n    decision: deny\n";
    run_denied(
        &Place::new(&[("hardpan-policy.yaml", policy)]),
        vec![write("main.tf", SAFE)],
    );
}

#[test]
fn the_core_answers_lookups_and_fixes() {
    let place = Place::new(&[(
        "main.tf",
        "resource \"aws_cloudtrail\" \"all\" {\n  name = \"all\"\n}\n",
    )]);
    let query = |tool, text| Step::Call(tool, json!({ "query": text }));
    let module = Step::Call(
        "get_module",
        json!({"module": "vpc", "sections": "outputs"}),
    );
    let results = place
        .run(vec![
            query("search_corpus", "CKV_AWS_17"),
            query("search_modules", "vpc"),
            module,
            Step::Call("get_reference", json!({"name": "aws_lb"})),
            call("fix"),
        ])
        .results();
    let wanted = [
        "rds-instance-public",
        "terraform-aws-modules/vpc/aws",
        "vpc_id",
        "load_balancer_type",
        "aws_cloudtrail.all",
    ];
    assert!(
        wanted
            .iter()
            .enumerate()
            .all(|(at, text)| results[at].contains(text)),
        "{results:?}"
    );
    assert!(place.text("main.tf").contains("enable_log_file_validation"));
}
