//! Finds and reads `hardpan.toml`. Each capability owns the type of its table.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

pub const FILE_NAME: &str = "hardpan.toml";
const TABLES: [&str; 4] = ["scan", "ignore", "search", "modules"];

/// The settings of one tree. They are as untrusted as the tree: none may name an endpoint, a program or an outside path.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Where the settings were read; paths in them are relative to its folder.
    pub file: Option<PathBuf>,
    tables: toml::Table,
}

impl Config {
    /// Reads the nearest `hardpan.toml` in `start` or above it, no higher than the repository's root.
    pub fn find(start: &Path) -> Result<Self> {
        let start = std::path::absolute(start)?;
        let top = start.ancestors().position(|dir| dir.join(".git").exists());
        let folders = start.ancestors().take(top.map_or(1 + usize::from(start.is_file()), |top| top + 1));
        let file = folders.map(|dir| dir.join(FILE_NAME)).find(|file| file.is_file());
        file.map_or_else(|| Ok(Self::default()), |file| Self::read(&file))
    }

    pub fn read(file: &Path) -> Result<Self> {
        let text = hardpan_iac::text::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        Self::parse(&text, file)
    }

    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        let tables: toml::Table = text.parse().with_context(|| format!("{} is not valid TOML", file.display()))?;
        if let Some(key) = tables.keys().find(|key| !TABLES.contains(&key.as_str())) {
            bail!("{} has an unknown table `{key}`; the tables are {}", file.display(), TABLES.join(", "));
        }
        Ok(Self { file: Some(file.to_owned()), tables })
    }

    /// The table `name` as a capability's own type, or that type's default.
    pub fn table<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let file = self.file.as_deref().unwrap_or(Path::new(FILE_NAME));
        let table = self.tables.get(name).cloned().map(toml::Value::try_into).transpose();
        Ok(table.with_context(|| format!("`{name}` in {} is not valid", file.display()))?.unwrap_or_default())
    }
}
