//! The files that may be edited, how each is encoded, and the step that writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use hardpan_iac::{File, Provenance, Tree, terraform, text};
use rustc_hash::FxHashMap;

use super::edit::Refusal;
use super::survey::Survey;
use crate::scan::{self, Variable, Workspace};

/// Edited texts, by path with links resolved.
pub type Texts = BTreeMap<PathBuf, String>;

/// Folders that tools fill, and fill again.
const TOOL_FOLDERS: [&str; 5] = [".terraform", ".terragrunt-cache", ".aws-sam", "node_modules", "cdk.out"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16LittleEndian,
    Utf16BigEndian,
}

impl Encoding {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xef, 0xbb, 0xbf, ..] => Self::Utf8WithMark,
            [0xff, 0xfe, ..] => Self::Utf16LittleEndian,
            [0xfe, 0xff, ..] => Self::Utf16BigEndian,
            _ => Self::Utf8,
        }
    }

    fn encode(self, text: &str) -> Vec<u8> {
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithMark => format!("\u{feff}{text}").into(),
            Self::Utf16LittleEndian => units.flat_map(u16::to_le_bytes).collect(),
            Self::Utf16BigEndian => units.flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// One file as it was read and as it is to be. Both texts may hold secrets.
#[derive(Clone, Debug)]
pub struct Rewrite {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub before: String,
    pub after: String,
    pub encoding: Encoding,
}

/// Writes each file whole. If any has changed since it was read, none is written.
pub fn write(rewrites: &[Rewrite]) -> Result<()> {
    for Rewrite { path, before, encoding, .. } in rewrites {
        let cannot_read = || format!("nothing was written: cannot read {}", path.display());
        if std::fs::read(path).with_context(cannot_read)? != encoding.encode(before) {
            bail!("nothing was written: {} changed while it was being fixed; run the command again", path.display());
        }
    }
    for (done, Rewrite { path, after, encoding, .. }) in rewrites.iter().enumerate() {
        if let Err(error) = crate::files::replace(path, &encoding.encode(after)) {
            // A fix may span files, so those already written are put back.
            for Rewrite { path, before, encoding, .. } in &rewrites[..done] {
                crate::files::replace(path, &encoding.encode(before))
                    .with_context(|| format!("cannot restore {} after a failed write", path.display()))?;
            }
            bail!("nothing was written: cannot write {}: {error}", path.display());
        }
    }
    Ok(())
}

/// A path with its links resolved, if it is on disk.
pub fn resolved(workspace: &Workspace, path: &Path) -> PathBuf {
    if workspace.is_inline { path.to_owned() } else { path.canonicalize().unwrap_or_else(|_| path.to_owned()) }
}

pub struct Store {
    tree: Tree,
    /// By the path under which the scan reads it.
    files: FxHashMap<PathBuf, Original>,
}

struct Original {
    real: PathBuf,
    name: String,
    file: Arc<File>,
    /// Why its place rules out an edit.
    bar: Option<&'static str>,
    encoding: OnceLock<Option<Encoding>>,
}

impl Store {
    pub fn new(survey: &Survey, request: &scan::Request) -> Self {
        let workspace = &survey.workspace;
        let resolve = |path: &Path| resolved(workspace, path);
        // Naming one file of a module evaluates, and so may edit, its whole folder.
        let reach = |target: &PathBuf| match terraform::is_source_file(target) || terraform::is_variables_file(target) {
            true => vec![resolve(target.parent().unwrap_or(target)), resolve(target)],
            false => vec![resolve(target)],
        };
        let named = request.variables.iter().filter_map(|variable| match variable {
            Variable::File(path) => Some(resolve(&workspace.absolute(path))),
            Variable::Value { .. } => None,
        });
        let scope: Vec<_> = workspace.targets.iter().flat_map(reach).chain(named).collect();
        let resources = survey.parts.values().flat_map(|part| &part.configuration.resources);
        let foreign = resources.filter(|one| one.calls.iter().any(|call| call.provenance != Provenance::Local));
        let places = foreign.filter_map(|resource| workspace.sources.locate(resource.span.start));
        let installed: BTreeSet<_> = places.filter_map(|place| place.file.path.parent().map(Path::to_owned)).collect();

        let original = |file: &Arc<File>| {
            let real = resolve(&file.path);
            let is_generated = real.iter().any(|part| TOOL_FOLDERS.iter().any(|folder| part == *folder));
            let bar = if is_generated || file.path.parent().is_some_and(|folder| installed.contains(folder)) {
                Some("is installed or generated, and is never edited")
            } else if !scope.iter().any(|within| real.starts_with(within)) {
                Some("lies outside the paths given, and may have other users; fix a folder that holds it and them")
            } else {
                survey.settings.excludes(&file.path).then_some("is excluded in hardpan.toml")
            };
            let (name, file) = (workspace.name_of(&file.path), file.clone());
            (file.path.clone(), Original { real, name, file, bar, encoding: OnceLock::new() })
        };
        Self { tree: workspace.tree.clone(), files: survey.files.iter().map(original).collect() }
    }

    /// The path of a file that the scan read, with links resolved.
    pub fn real<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.files.get(path).map_or(path, |original| &original.real)
    }

    /// As [`Self::real`], if the file may be edited.
    pub fn admit(&self, path: &Path) -> Result<PathBuf, Refusal> {
        let original = self.files.get(path).ok_or("its file was not read at first")?;
        let garbled =
            || self.encoding(original).is_none().then_some("is not valid UTF-8 or UTF-16, so an edit could corrupt it");
        match original.bar.or_else(garbled) {
            Some(bar) => Err(format!("{} {bar}", original.name)),
            None => Ok(original.real.clone()),
        }
    }

    /// `None` if writing the file's text back would not give the same bytes.
    fn encoding(&self, original: &Original) -> Option<Encoding> {
        *original.encoding.get_or_init(|| {
            let bytes = self.tree.read_bytes(&original.file.path).or_else(|_| std::fs::read(&original.real)).ok()?;
            let encoding = Encoding::of(&bytes);
            (encoding.encode(&text::decode(&bytes)) == bytes).then_some(encoding)
        })
    }

    /// The texts under every path by which the scan reads them.
    pub fn overlay<'a>(&'a self, texts: &'a Texts) -> impl Iterator<Item = (PathBuf, String)> {
        self.files.iter().filter_map(|(path, original)| Some((path.clone(), texts.get(&original.real)?.clone())))
    }

    pub fn rewrites(&self, texts: &Texts) -> Vec<Rewrite> {
        let rewrite = |original: &Original| {
            let (before, after) = (&original.file.text, texts.get(&original.real)?);
            let (path, encoding) = (original.real.clone(), self.encoding(original)?);
            (before != after)
                .then(|| (path.clone(), Rewrite { path, before: before.clone(), after: after.clone(), encoding }))
        };
        self.files.values().filter_map(rewrite).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}
