//! Where a user's imports are kept.

use std::path::PathBuf;

use anyhow::{Context, Result};

/// `HARDPAN_DATA_DIR`, or `hardpan` in the platform's data folder. It need not exist.
pub fn folder() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("HARDPAN_DATA_DIR")
        && !folder.is_empty()
    {
        return Ok(folder.into());
    }

    let data = dirs::data_dir().context("this user has no data folder: set HARDPAN_DATA_DIR")?;
    Ok(data.join("hardpan"))
}
