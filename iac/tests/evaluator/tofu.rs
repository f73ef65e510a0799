//! Runs OpenTofu on configurations that need no provider.

use std::path::Path;
use std::process::Command;

use serde_json::Value as Json;

pub fn run(folder: &Path, args: &[&str]) -> Vec<u8> {
    let output = Command::new("tofu").args(args).env("CHECKPOINT_DISABLE", "1").current_dir(folder).output().unwrap();
    assert!(output.status.success(), "tofu {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The `planned_values` of the configuration in `folder`.
pub fn planned(folder: &Path, options: &[&str]) -> Json {
    run(folder, &[&["plan", "-no-color", "-input=false", "-out=plan.bin"], options].concat());
    serde_json::from_slice::<Json>(&run(folder, &["show", "-json", "plan.bin"])).unwrap()["planned_values"].take()
}

/// Equality, but for the last digits of a double.
pub fn same(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Number(a), Json::Number(b)) => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            (a - b).abs() <= a.abs() * 1e-13
        }
        (Json::Array(a), Json::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// `HARDPAN_TEST_SEED` picks other inputs than the usual ones.
pub fn seed() -> u64 {
    std::env::var("HARDPAN_TEST_SEED").map_or(1, |seed| seed.parse().unwrap())
}
