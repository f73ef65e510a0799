//! Keeps a fix from writing an argument or a resource that the pinned provider does not have.
//!
//! The validator refuses only what a release certainly lacks. A fix also waits where that is merely not known.

use hardpan_model::{Resource, Value};
use hardpan_schemas::providers::provider_in;
use hardpan_syntax::hcl::Body;

use super::values::items_or_self;
use super::{EditResult, Patch};
use crate::snapshot::ScannedDeployment;

/// Refuses a patch that sets an argument which the provider gained after the pinned release.
pub fn check_arguments(
    scanned: &ScannedDeployment,
    resource: &Resource,
    patch: &Patch,
) -> EditResult {
    let written = patch.new_value().unwrap_or_default();
    for path in paths_in(&written) {
        // If the code has the argument already, so has its provider.
        if !has_path(&resource.attributes, &path) {
            require_release(scanned, &resource.kind, &path)?;
        }
    }
    Ok(())
}

/// Refuses a new resource if the provider gained its type, or something in its body, after the pinned release.
pub fn check_resource(scanned: &ScannedDeployment, kind: &str, body: &Body) -> EditResult {
    require_release(scanned, kind, "")?;
    for path in paths_in_body(body) {
        require_release(scanned, kind, &path)?;
    }
    Ok(())
}

/// The dotted path of everything in a value, each before those inside it.
fn paths_in(value: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    for (name, inner) in items_or_self(value).iter().flat_map(Value::entries) {
        paths.push(name.to_string());
        paths.extend(paths_in(&inner).iter().map(|path| format!("{name}.{path}")));
    }
    paths
}

fn paths_in_body(body: &Body) -> Vec<String> {
    let mut paths: Vec<_> = body
        .attributes
        .iter()
        .map(|one| one.name.to_string())
        .collect();
    for block in &body.blocks {
        let name = &block.kind;
        paths.push(name.to_string());
        paths.extend(
            paths_in_body(&block.body)
                .iter()
                .map(|path| format!("{name}.{path}")),
        );
    }
    paths
}

/// Whether the value, or one of its blocks, has something at this dotted path.
fn has_path(value: &Value, path: &str) -> bool {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    items_or_self(value)
        .iter()
        .filter_map(|block| block.get(name))
        .any(|inner| rest.is_empty() || has_path(&inner, rest))
}

/// An empty path stands for the type itself.
fn require_release(scanned: &ScannedDeployment, kind: &str, path: &str) -> EditResult {
    let releases = &scanned.resources.configuration.releases;
    let Some(since) = releases.pinned_below(kind, path) else {
        return Ok(());
    };

    let name = if path.is_empty() { kind } else { path };
    Err(format!(
        "the {} provider is pinned below {since}, the oldest release known to have `{name}`",
        provider_in(kind)
    ))
}
