//! The audit log: one JSON object a line, private to the user.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::scan::redact::Redactor;

const VERSION: u32 = 1;

pub struct Audit {
    /// `None` when the log is off.
    file: Option<PathBuf>,
    /// Who writes: `guard`, `hook` or `agent`.
    source: &'static str,
}

impl Audit {
    /// The log at `path`, else at `HARDPAN_AUDIT`, else in the user's state folder. The path `off` keeps none.
    pub fn new(source: &'static str, path: Option<&Path>) -> Self {
        let variable = std::env::var_os("HARDPAN_AUDIT").filter(|path| !path.is_empty()).map(PathBuf::from);
        let usual = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("hardpan").join("audit.jsonl"));
        let file = path.map(Path::to_owned).or(variable).or_else(usual);
        Self { file: file.filter(|file| file != Path::new("off")), source }
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Appends `{version, time, source, pid, event}` and the fields of `record`, such as a [`super::Decision`].
    /// Whatever in its strings looks like a secret is masked.
    pub fn append(&self, event: &str, record: &impl Serialize) -> Result<()> {
        let Some(path) = &self.file else { return Ok(()) };
        let time = format!("{:.3}", jiff::Timestamp::now());
        let mut line =
            json!({"version": VERSION, "time": time, "source": self.source, "pid": std::process::id(), "event": event});
        let mut fields = serde_json::to_value(record)?;
        mask(&mut fields);
        if let (Json::Object(line), Json::Object(fields)) = (&mut line, fields) {
            fields.into_iter().for_each(|(name, value)| _ = line.entry(name).or_insert(value));
        }
        let write = |mut file: File| {
            // Appending is atomic on local disks. The lock covers file systems where it is not, if they have locks.
            let _ = file.lock();
            file.write_all(format!("{line}\n").as_bytes())
        };
        open(path).and_then(write).with_context(|| format!("cannot write the audit log {}", path.display()))
    }
}

fn open(path: &Path) -> io::Result<File> {
    let (mut folder, mut options) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
        folder.mode(0o700);
        options.mode(0o600);
        if path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o077 != 0) {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o600))?;
        }
    }
    folder.recursive(true).create(path.parent().unwrap_or(Path::new("")))?;
    options.create(true).append(true).open(path)
}

fn mask(json: &mut Json) {
    match json {
        Json::String(text) => *text = Redactor::default().script(text),
        Json::Array(items) => items.iter_mut().for_each(mask),
        Json::Object(fields) => fields.values_mut().for_each(mask),
        _ => {}
    }
}
