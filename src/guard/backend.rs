//! Reads the settings that say where state is kept, and those of variable files. Nothing is evaluated.

use std::path::Path;

use hardpan_iac::Pos;
use hardpan_iac::hcl::{self, Body, Expr};
use serde_json::Value as Json;

/// Names with the literal text of their values. The name is the innermost one.
pub(super) type Settings = Vec<(String, String)>;

const LARGEST_FILE: u64 = 16 << 20;

/// The text of an ordinary file. A pipe would block, and reading it would take the command's input.
pub(super) fn read(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_FILE)?;
    hardpan_iac::text::read(file).ok()
}

/// The files of a folder whose names have one of these endings, in order.
pub(super) fn files_ending(directory: &Path, endings: &[&str]) -> Vec<std::path::PathBuf> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let wanted = |name: &str| endings.iter().any(|ending| name.ends_with(ending));
    let mut files: Vec<_> = entries.filter(|e| wanted(&e.file_name().to_string_lossy())).map(|e| e.path()).collect();
    files.sort();
    files
}

/// The backend as the source declares it.
pub(super) fn declared(directory: &Path) -> Settings {
    let mut settings = Settings::new();
    for file in files_ending(directory, &[".tf", ".tofu", ".tf.json", ".tofu.json", "terragrunt.hcl"]) {
        let Some(text) = read(&file).filter(|text| may_declare_backend(text)) else { continue };
        if let Ok(json) = serde_json::from_str::<Json>(&text) {
            let blocks =
                json["terraform"].as_array().map_or_else(|| vec![&json["terraform"]], |all| all.iter().collect());
            let backends = blocks.into_iter().flat_map(|block| [&block["backend"], &block["cloud"]]);
            backends.for_each(|backend| of_json("", backend, &mut settings));
        } else if let Ok(document) = hcl::parse(&text, Pos::NONE) {
            let inner = document.body.blocks_of("terraform").flat_map(|block| &block.body.blocks);
            let backends = inner.filter(|block| block.kind == "backend" || block.kind == "cloud");
            backends.chain(document.body.blocks_of("remote_state")).for_each(|b| of_body(&b.body, &mut settings));
        }
    }
    settings
}

/// Spares most files the parser. `cloudwatch` and `backend_role` are no such words.
fn may_declare_backend(text: &str) -> bool {
    let has = |word: &str| {
        let is_part = |at: usize| text.as_bytes().get(at).is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
        memchr::memmem::find_iter(text.as_bytes(), word)
            .any(|at| !is_part(at.wrapping_sub(1)) && !is_part(at + word.len()))
    };
    has("terraform") && (has("backend") || has("cloud")) || has("remote_state")
}

/// The backend as the last `init` recorded it.
pub(super) fn initialised(data_directory: &Path) -> Settings {
    let mut settings = Settings::new();
    if let Some(json) =
        read(&data_directory.join("terraform.tfstate")).and_then(|t| serde_json::from_str::<Json>(&t).ok())
    {
        of_json("", &json["backend"]["config"], &mut settings);
    }
    settings
}

/// A variable file or a backend file, in HCL or JSON.
pub(super) fn of_file(file: &Path) -> Settings {
    let mut settings = Settings::new();
    let text = read(file).unwrap_or_default();
    if let Ok(json) = serde_json::from_str(&text) {
        of_json("", &json, &mut settings);
    } else if let Ok(document) = hcl::parse(&text, Pos::NONE) {
        of_body(&document.body, &mut settings);
    }
    settings
}

fn of_json(name: &str, json: &Json, settings: &mut Settings) {
    match json {
        Json::String(text) => settings.push((name.to_owned(), text.clone())),
        Json::Array(items) => items.iter().for_each(|item| of_json(name, item, settings)),
        Json::Object(fields) => fields.iter().for_each(|(name, field)| of_json(name, field, settings)),
        _ => {}
    }
}

fn of_body(body: &Body, settings: &mut Settings) {
    body.attributes.iter().for_each(|attribute| of_expr(&attribute.name, &attribute.value, settings));
    body.blocks.iter().for_each(|block| of_body(&block.body, settings));
}

fn of_expr(name: &str, expr: &Expr, settings: &mut Settings) {
    match &expr.kind {
        hcl::ExprKind::Object(fields) => {
            fields.iter().for_each(|(key, field)| of_expr(key.as_name().unwrap_or(name), field, settings));
        }
        hcl::ExprKind::Tuple(items) => items.iter().for_each(|item| of_expr(name, item, settings)),
        hcl::ExprKind::Template(parts) => {
            let text = parts.iter().map(|part| if let hcl::Part::Text(text) = part { text.as_str() } else { "/" });
            settings.push((name.to_owned(), text.collect()));
        }
        _ => settings.extend(expr.as_str().map(|text| (name.to_owned(), text.to_owned()))),
    }
}
