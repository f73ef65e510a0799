//! The schemas of Terraform providers: one release of each major that is built in, and those that the user imported.
//!
//! `scripts/provider_schemas` writes the built-in ones. docs/schemas.md has the format, which imports share.

mod library;
pub mod required;
mod types;

use std::sync::{Arc, LazyLock};

use hardpan_syntax::memo::Memo;
pub use library::{Import, Library};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
pub use types::{Bounds, Field, Form, Nesting, Type, TypeSchema, Usage};

use crate::packed;
use crate::version::Version;

/// The version of the files' format.
pub const FORMAT: u32 = 1;

/// The first line of a provider's file.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Header {
    pub format: u32,
    /// Such as `aws`.
    pub provider: SmolStr,
    /// Such as `hashicorp/aws`.
    pub source: SmolStr,
    pub release: Version,
    /// A later release of the same major, of which only the names are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub newer_release: Option<Version>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<SmolStr>,
}

/// One release of one provider.
#[derive(Debug)]
pub struct ProviderSchema {
    pub header: Header,
    lines: Lines,
    parsed: Memo<String, Option<Arc<TypeSchema>>>,
}

/// Where the JSON of each type is.
#[derive(Debug)]
enum Lines {
    BuiltIn {
        edition: &'static str,
    },
    /// The file's lines after its header.
    Imported(String),
}

impl ProviderSchema {
    /// The type of this name, such as `aws_lb`, `data.aws_ami` or `provider.aws`.
    pub fn get(&self, name: &str) -> Option<Arc<TypeSchema>> {
        self.parsed.get(name, || {
            let schema: TypeSchema = match &self.lines {
                Lines::BuiltIn { edition } => serde_json::from_str(&packed::line(edition, name)?),
                Lines::Imported(text) => {
                    serde_json::from_str(text.lines().find(|line| name_in(line) == name)?)
                }
            }
            .ok()?;
            Some(Arc::new(schema))
        })
    }

    /// The names of all its types, in order.
    pub fn names(&self) -> Vec<&str> {
        match &self.lines {
            Lines::BuiltIn { edition } => packed::names(edition).collect(),
            Lines::Imported(text) => text.lines().map(name_in).collect(),
        }
    }

    pub fn major(&self) -> u32 {
        self.header.release.major()
    }

    /// The newest release whose names it has.
    pub fn newest_known(&self) -> Version {
        self.header.newer_release.unwrap_or(self.header.release)
    }

    pub fn is_imported(&self) -> bool {
        matches!(self.lines, Lines::Imported(_))
    }
}

/// Each line starts `{"name":"aws_lb"`.
fn name_in(line: &str) -> &str {
    line.split('"').nth(3).unwrap_or_default()
}

/// Every built-in schema, by provider and then from the oldest release.
pub fn built_in() -> &'static [Arc<ProviderSchema>] {
    static ALL: LazyLock<Vec<Arc<ProviderSchema>>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for (edition, header) in packed::headers() {
            // CloudFormation's header is of another kind.
            if let Ok(header) = serde_json::from_str(header) {
                all.push(Arc::new(ProviderSchema {
                    header,
                    lines: Lines::BuiltIn { edition },
                    parsed: Memo::default(),
                }));
            }
        }
        all.sort_by_key(|schema| (schema.header.provider.clone(), schema.header.release));
        all
    });
    &ALL
}

/// A type in each built-in major that has it, newest first. The type's name says whose it is.
pub fn editions_of(name: &str) -> impl Iterator<Item = (&'static ProviderSchema, Arc<TypeSchema>)> {
    let provider = provider_in(name);
    let majors = built_in().iter().rev();
    majors
        .filter(move |schema| schema.header.provider == provider)
        .filter_map(move |schema| Some((&**schema, schema.get(name)?)))
}

/// The provider that a type's name implies: `aws` for `aws_lb`, `data.aws_ami` and `provider.aws`.
pub fn provider_in(name: &str) -> &str {
    let kind = name.rsplit('.').next().unwrap_or(name);
    kind.split('_').next().unwrap_or(kind)
}
