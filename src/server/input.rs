//! The `path` or `files` argument that the tools which read code share.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use hardpan_scan::{Input, Request};

use super::roots::Admitted;
use super::tool::Call;

/// A request to scan either a path under the server's roots, or the files that the caller sent.
pub fn scan_request(
    path: Option<String>,
    files: Option<BTreeMap<String, String>>,
    call: &Call,
) -> Result<Request> {
    // Models often send the argument that they do not use as an empty one.
    let path = path.filter(|path| !path.is_empty());
    let files = files.filter(|files| !files.is_empty());

    let mut request = Request {
        module_folders: call.modules.to_vec(),
        cancelled: Arc::clone(&call.cancelled),
        ..Request::default()
    };
    match (path, files) {
        (Some(path), None) => {
            let Admitted { path, confine } = call.roots.admit(Path::new(&path))?;
            request.input = Input::Paths(vec![path]);
            request.confine = confine;
        }
        (None, Some(files)) => request.input = Input::Files(files),
        _ => bail!(
            r#"give either `path`, a file or folder, or `files`, such as {{"main.tf": "its contents"}}"#
        ),
    }
    Ok(request)
}

/// Whether another process would read the same code. A path means something else, or nothing, to a daemon.
pub fn is_self_contained(arguments: &serde_json::Value, call: &Call) -> bool {
    arguments["path"].as_str().is_none_or(str::is_empty) && call.modules.is_empty()
}

/// The environments that a tool's `env` selects. An empty name selects none in particular.
pub fn environments_named(env: Option<String>) -> Vec<String> {
    env.into_iter().filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;
    use crate::server::roots::Roots;
    use crate::server::tool::Shell;

    #[test]
    fn cancelling_a_call_stops_its_scan() {
        let call = Call {
            shell: Shell::Mcp,
            roots: Roots::Anywhere.into(),
            modules: Arc::default(),
            cancelled: Arc::default(),
        };
        let request = scan_request(
            None,
            Some([("main.tf".into(), "locals {}".into())].into()),
            &call,
        )
        .unwrap();
        assert!(hardpan_scan::run(&request).is_ok());
        call.cancelled.store(true, Ordering::Relaxed);
        assert!(hardpan_scan::run(&request).is_err());
    }
}
