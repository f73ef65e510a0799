//! Finds the schemas of a provider by its source address.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardpan_syntax::memo::Memo;
use hardpan_syntax::user_data;
use serde_json::Value as Json;

use super::{FORMAT, Header, Lines, ProviderSchema, built_in};

const EXTENSION: &str = "jsonl";

/// The built-in schemas, and the imported ones in a folder.
#[derive(Debug, Default)]
pub struct Library {
    /// It holds `NAMESPACE/NAME/RELEASE.jsonl`.
    imports: Option<PathBuf>,
    by_source: Memo<String, Vec<Arc<ProviderSchema>>>,
}

/// A file in the folder of imports.
#[derive(Debug)]
pub struct Import {
    pub file: PathBuf,
    /// Its schema, or why it cannot be used.
    pub schema: Result<Arc<ProviderSchema>, String>,
}

impl Library {
    /// With the user's imports. It touches no disk until a provider is asked for.
    pub fn of_user() -> Self {
        Self {
            imports: user_data::folder().ok().map(|data| data.join("providers")),
            ..Self::default()
        }
    }

    pub fn with_imports(folder: PathBuf) -> Self {
        Self {
            imports: Some(folder),
            ..Self::default()
        }
    }

    /// The folder of imports, which need not exist.
    pub fn folder(&self) -> Option<&Path> {
        self.imports.as_deref()
    }

    /// The releases that there are of a source such as `hashicorp/aws`, oldest first.
    pub fn releases_of(&self, source: &str) -> Vec<Arc<ProviderSchema>> {
        self.by_source.get(source, || {
            let mut releases = built_in().to_vec();
            releases.retain(|schema| schema.header.source == source);

            // Of two schemas of one release the first stays, and a built-in one knows more than an import.
            for import in self.imports_of(source) {
                releases.extend(import.schema);
            }
            releases.sort_by_key(|schema| schema.header.release);
            releases.dedup_by_key(|schema| schema.header.release);
            releases
        })
    }

    /// The sources that have a folder of imports, in order.
    pub fn imported_sources(&self) -> Vec<String> {
        let Some(folder) = &self.imports else {
            return Vec::new();
        };

        let mut sources = Vec::new();
        for namespace in names_in(folder) {
            for name in names_in(&folder.join(&namespace)) {
                sources.push(format!("{namespace}/{name}"));
            }
        }
        sources
    }

    /// Reads every import of a source.
    pub fn imports_of(&self, source: &str) -> Vec<Import> {
        let Some(folder) = self.folder_of(source) else {
            return Vec::new();
        };

        let mut imports = Vec::new();
        for name in names_in(&folder) {
            let file = folder.join(name);
            if file.extension().is_some_and(|ending| ending == EXTENSION) {
                let schema = read(&file);
                imports.push(Import { file, schema });
            }
        }
        imports
    }

    /// Where the import of a release belongs. `None` if there is no folder, or the source is no plain address.
    pub fn file_for(&self, header: &Header) -> Option<PathBuf> {
        let folder = self.folder_of(&header.source)?;
        Some(folder.join(format!("{}.{EXTENSION}", header.release)))
    }

    fn folder_of(&self, source: &str) -> Option<PathBuf> {
        // Scanned code names the source, so it must not lead out of the folder.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '/');
        if !source.chars().all(is_plain) || source.starts_with('/') {
            return None;
        }
        Some(self.imports.as_ref()?.join(source))
    }
}

/// What a folder holds, in order. Nothing, if it cannot be read.
fn names_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        names.extend(entry.file_name().into_string());
    }
    names.sort();
    names
}

fn read(path: &Path) -> Result<Arc<ProviderSchema>, String> {
    const DAMAGED: &str = "it is damaged; import the schema again";

    let mut text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let header_end = text.find('\n').ok_or(DAMAGED)?;
    let header: Json = serde_json::from_str(&text[..header_end]).map_err(|_| DAMAGED)?;

    // The format comes first, since another one may have another header.
    let format = header["format"].as_u64().ok_or(DAMAGED)?;
    if format != u64::from(FORMAT) {
        return Err(format!(
            "it has format {format}, and this hardpan reads format {FORMAT}; import the schema again"
        ));
    }
    if !text.ends_with('\n') {
        return Err(DAMAGED.to_owned());
    }

    text.drain(..=header_end);
    Ok(Arc::new(ProviderSchema {
        header: serde_json::from_value(header).map_err(|_| DAMAGED)?,
        lines: Lines::Imported(text),
        parsed: Memo::default(),
    }))
}
