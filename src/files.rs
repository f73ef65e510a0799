//! Writes a file whole or not at all.

use std::io::{self, Write};
use std::path::Path;

/// Replaces a file, or the target of a link, keeping its permissions. A missing file and its folders are made.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    // A device or a pipe, such as /dev/stdout, is written to and not replaced.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes);
    }
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut draft =
        tempfile::Builder::new().prefix(".hardpan-").make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path).map(drop).map_err(|error| error.error)
}
