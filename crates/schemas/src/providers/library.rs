//! Finds the schemas of a provider by its source address.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardpan_syntax::memo::Memo;

use super::{FORMAT, Header, Lines, ProviderSchema, built_in};

/// The built-in schemas, and the imported ones in a folder.
#[derive(Debug, Default)]
pub struct Library {
    /// It holds `NAMESPACE/NAME/RELEASE.jsonl`.
    imports: Option<PathBuf>,
    by_source: Memo<String, Vec<Arc<ProviderSchema>>>,
}

impl Library {
    pub fn with_imports(folder: PathBuf) -> Self {
        Self {
            imports: Some(folder),
            ..Self::default()
        }
    }

    /// The releases that there are of a source such as `hashicorp/aws`, oldest first.
    pub fn releases_of(&self, source: &str) -> Vec<Arc<ProviderSchema>> {
        self.by_source.get(source, || {
            let mut releases = built_in().to_vec();
            releases.retain(|schema| schema.header.source == source);

            // Of two schemas of one release the first stays, and a built-in one knows more than an import.
            releases.extend(self.imported(source));
            releases.sort_by_key(|schema| schema.header.release);
            releases.dedup_by_key(|schema| schema.header.release);
            releases
        })
    }

    fn imported(&self, source: &str) -> Vec<Arc<ProviderSchema>> {
        // Scanned code names the source, so it must not lead out of the folder.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '/');
        if !source.chars().all(is_plain) || source.starts_with('/') {
            return Vec::new();
        }
        let Some(Ok(entries)) = self
            .imports
            .as_ref()
            .map(|folder| fs::read_dir(folder.join(source)))
        else {
            return Vec::new();
        };

        let files = entries.flatten();
        files.filter_map(|file| read(&file.path())).collect()
    }
}

fn read(path: &Path) -> Option<Arc<ProviderSchema>> {
    let text = fs::read_to_string(path).ok()?;
    let (header, lines) = text.split_once('\n')?;
    let header: Header = serde_json::from_str(header).ok()?;
    if header.format != FORMAT {
        return None;
    }
    Some(Arc::new(ProviderSchema {
        header,
        lines: Lines::Imported(lines.to_owned()),
        parsed: Memo::default(),
    }))
}
