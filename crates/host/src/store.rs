//! The folder that holds imported feeds.

use std::path::PathBuf;

use anyhow::Result;

/// Holds no data itself: every operation opens the files anew, so a running daemon sees each import.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The one in the user's data folder.
    pub fn locate() -> Result<Self> {
        hardpan_syntax::user_data::folder().map(Self::at)
    }

    pub(crate) fn feeds(&self) -> PathBuf {
        self.root.join("feeds")
    }
}
