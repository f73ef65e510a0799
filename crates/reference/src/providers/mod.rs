//! The schemas that there are, adding to them, and moving between them.

pub(crate) mod choice;
mod dump;
pub mod import;
pub mod upgrade;

use std::path::PathBuf;

use hardpan_schemas::providers::{Library, ProviderSchema, built_in};
use hardpan_schemas::version::Version;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// Where imports are kept.
    pub folder: Option<PathBuf>,
    pub providers: Vec<Listed>,
    pub notes: Vec<String>,
    pub errors: Vec<Problem>,
}

/// One release of one provider.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub provider: String,
    pub source: String,
    pub release: Version,
    /// A later release of which only the names are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub names_up_to: Option<Version>,
    pub resources: usize,
    pub data_sources: usize,
    pub imported: bool,
}

/// A file or a provider that cannot be used.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub subject: String,
    pub message: String,
}

impl Listed {
    fn new(schema: &ProviderSchema) -> Self {
        let names = schema.names();
        Self {
            provider: schema.header.provider.to_string(),
            source: schema.header.source.to_string(),
            release: schema.header.release,
            names_up_to: schema.header.newer_release,
            resources: names.iter().filter(|name| !name.contains('.')).count(),
            data_sources: names
                .iter()
                .filter(|name| name.starts_with("data."))
                .count(),
            imported: schema.is_imported(),
        }
    }
}

/// The built-in schemas and the imported ones.
pub fn list(library: &Library) -> Listing {
    let mut listing = Listing {
        folder: library.folder().map(Into::into),
        providers: built_in()
            .iter()
            .map(|schema| Listed::new(schema))
            .collect(),
        ..Listing::default()
    };

    for source in library.imported_sources() {
        for import in library.imports_of(&source) {
            match import.schema {
                Ok(schema) => listing.providers.push(Listed::new(&schema)),
                Err(message) => listing.errors.push(Problem {
                    subject: import.file.display().to_string(),
                    message,
                }),
            }
        }
    }
    let providers = &mut listing.providers;
    providers.sort_by(|a, b| (&a.provider, a.release).cmp(&(&b.provider, b.release)));
    listing
}
