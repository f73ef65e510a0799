//! `hardpan agent` and `scan --review`, against scripted model servers on loopback.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
mod files;
mod providers;
mod review;
mod server;
mod terraform;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use server::{Server, Step};

const KEY: &str = "made-up-model-key-1234";
const SAFE: &str = "resource \"aws_ebs_volume\" \"data\" {\n  availability_zone = \"eu-west-1a\"\n  encrypted = true\n  size = 8\n}\n";
const PUBLIC: &str = "resource \"aws_db_instance\" \"main\" {\n  storage_encrypted = true\n  publicly_accessible = true\n  instance_class = \"db.t4g.micro\"\n}\n";

/// A folder that holds `project/`, and `bin/` as the whole of PATH.
struct Place(tempfile::TempDir);

struct Ran {
    status: i32,
    outcome: Value,
    /// All that was printed and logged.
    said: String,
    server: Server,
}

impl Place {
    fn new(files: &[(&str, &str)]) -> Self {
        let place = Self(
            tempfile::Builder::new()
                .prefix("0")
                .rand_bytes(0)
                .suffix(&fastrand::u64(..).to_string())
                .tempdir()
                .unwrap(),
        );
        std::fs::create_dir(place.path("")).unwrap();
        files.iter().for_each(|(name, text)| place.put(name, text));
        place
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join("project").join(name)
    }

    fn put(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn command(&self, arguments: &[&str], server: &Server) -> Command {
        let mut command = common::hardpan();
        command
            .env_clear()
            .current_dir(self.path(""))
            .env("PATH", self.path("../bin"));
        command.envs(["HOME", "TMPDIR"].map(|name| (name, self.0.path())));
        command
            .envs(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "TF_VAR_copy"].map(|name| (name, KEY)));
        command
            .env("HARDPAN_CHAT_MODEL", "scripted")
            .env("HARDPAN_AUDIT", self.path("../audit.jsonl"));
        command
            .args(arguments)
            .args(["--provider", server.provider, "--base-url", &server.url]);
        command
    }

    fn run(&self, steps: Vec<Step>) -> Ran {
        self.run_with("ollama", steps, |command| command)
    }

    fn run_with(
        &self,
        provider: &'static str,
        steps: Vec<Step>,
        adjust: impl Fn(&mut Command) -> &mut Command,
    ) -> Ran {
        let server = Server::scripted(provider, steps);
        let mut command = self.command(
            &["agent", "build it", "--format", "json", "--allow-unchanged"],
            &server,
        );
        self.ran(adjust(&mut command).output().unwrap(), server)
    }

    fn ran(
        &self,
        Output {
            status,
            stdout,
            stderr,
        }: Output,
        server: Server,
    ) -> Ran {
        let outcome = serde_json::from_slice(&stdout).unwrap_or_default();
        let said =
            String::from_utf8([stdout, stderr].concat()).unwrap() + &self.text("../audit.jsonl");
        assert!(!said.contains(KEY), "{said}");
        Ran {
            status: status.code().unwrap(),
            outcome,
            said,
            server,
        }
    }
}

impl Ran {
    #[track_caller]
    fn expect(&self, status: i32, text: &str) -> &Self {
        assert!(
            self.status == status && self.said.contains(text),
            "status {}: {}",
            self.status,
            self.said
        );
        self
    }

    /// The tools' results, as the model last saw them.
    fn results(&self) -> Vec<String> {
        let last = self.server.bodies().pop().unwrap();
        let messages = last["messages"].as_array().unwrap().iter();
        let result = |message: &Value| match &message["content"] {
            Value::String(text) if message["role"] == "tool" => Some(text.clone()),
            blocks => Some(blocks[0]["content"].as_str()?.to_owned()),
        };
        messages.filter_map(result).collect()
    }
}

fn call(name: &'static str) -> Step {
    Step::Call(name, json!({}))
}

fn read(path: &str) -> Step {
    Step::Call("read_file", json!({ "path": path }))
}

fn write(path: &str, content: &str) -> Step {
    Step::Call("write_file", json!({"path": path, "content": content}))
}
