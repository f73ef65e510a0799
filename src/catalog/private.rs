//! The user's own modules. They are read from disk when asked for, so an edit shows at once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use hardpan_iac::hcl::{Body, Expr};
use hardpan_iac::{Pos, Tree, normalize};
use serde::Deserialize;

use super::address::{Address, short_name};
use super::extract;
use super::module::Module;
use super::store::{self, Release};
use super::version::Version;

const SUMMARY_BYTES: usize = 300;
const DESCRIPTION_BYTES: usize = 600;

pub struct Private {
    pub version: Option<Version>,
    /// Whether `terraform init` put it there.
    pub is_installed: bool,
    tree: Tree,
    root: PathBuf,
    /// None for a folder with a file that cannot be read.
    folders: OnceLock<BTreeMap<String, Option<Vec<Body>>>>,
}

/// The folder if it is a module, or else the topmost modules below it.
pub fn under(folder: &Path) -> Result<Vec<Module>> {
    let mut tree = Tree::default();
    tree.allow(folder).with_context(|| format!("cannot read the modules in {}", folder.display()))?;
    let top = folder.canonicalize()?;
    let (files, _) = tree.walk(&top, true);
    let holding: BTreeSet<&Path> = terraform_folders(&files).collect();
    let is_topmost = |dir: &&&Path| !dir.ancestors().skip(1).any(|above| holding.contains(above));
    let module = |dir: &&Path| {
        let within = dir.strip_prefix(&top).ok().filter(|within| !extract::is_aside(&slashed(within)))?;
        let name = short_name(dir.file_name()?.to_str()?).to_lowercase();
        let source = slashed(&folder.join(within));
        let source = if folder.is_absolute() || source.starts_with('.') { source } else { format!("./{source}") };
        Some(Module::new(&name, source.trim_end_matches('/'), Some(Private::new(&tree, dir, None, false))))
    };
    let modules: Vec<Module> = holding.iter().filter(is_topmost).filter_map(module).collect();
    ensure!(!modules.is_empty(), "there is no Terraform module in {}", folder.display());
    Ok(modules)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Installed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Installed {
    source: String,
    version: Option<String>,
    dir: PathBuf,
}

/// What `terraform init` downloaded, except releases that are built in.
pub fn installed(workspace: &Path) -> Vec<Module> {
    let mut tree = Tree::default();
    let Ok(workspace) = tree.allow(workspace).and_then(|()| workspace.canonicalize()) else { return Vec::new() };
    let manifest = tree.read(&workspace.join(".terraform/modules/modules.json")).unwrap_or_default();
    let mut seen = BTreeSet::new();
    let module = |Installed { source, version, dir }| {
        let address = Address::parse(&source);
        let version = version.or(address.reference.clone()).as_deref().and_then(Version::parse);
        let built_in = super::built_in(&address).zip(version);
        let is_known = built_in.is_some_and(|(module, version)| module.releases().iter().any(|r| r.version == version));
        if source.is_empty() || source.starts_with('.') || is_known {
            return None;
        }
        // A package's root is listed once for all its submodules; elsewhere in a package, a folder is a module itself.
        let dir = normalize(&workspace.join(dir));
        let is_submodule = !address.is_git && extract::is_module_folder(&address.folder);
        let (root, name, folder) = match address.folder.rsplit('/').next() {
            Some(last) if !last.is_empty() && !is_submodule => (&*dir, last, format!("//{}", address.folder)),
            _ => (dir.ancestors().nth(Path::new(&address.folder).iter().count())?, address.name(), String::new()),
        };
        // It is put together again because the source may hold a password.
        let reference = address.reference.as_ref().map(|name| format!("?ref={name}")).unwrap_or_default();
        let source =
            format!("{}{}{folder}{reference}", if address.is_git { "git::https://" } else { "" }, address.package);
        let private = Private::new(&tree, root, version, true);
        seen.insert((source.clone(), version)).then(|| Module::new(name, &source, Some(private)))
    };
    let listed = serde_json::from_str(&manifest).map_or(Vec::new(), |manifest: Manifest| manifest.modules);
    listed.into_iter().filter_map(module).collect()
}

fn terraform_folders(files: &[PathBuf]) -> impl Iterator<Item = &Path> {
    files.iter().filter(|file| extract::is_terraform(&file.to_string_lossy())).filter_map(|file| file.parent())
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// Text on one line, cut to a length.
fn brief(text: &str, bytes: usize) -> String {
    let line = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    super::cut(&line.collect::<Vec<_>>().join(" "), bytes)
}

impl Private {
    fn new(tree: &Tree, root: &Path, version: Option<Version>, is_installed: bool) -> Self {
        Self { version, is_installed, tree: tree.clone(), root: root.to_owned(), folders: OnceLock::new() }
    }

    fn folders(&self) -> &BTreeMap<String, Option<Vec<Body>>> {
        self.folders.get_or_init(|| {
            let (below, _) = self.tree.walk(&self.root.join("modules"), false);
            let read = |dir: &Path| {
                let name = slashed(dir.strip_prefix(&self.root).ok()?);
                let mut files = self.tree.list(dir).ok().filter(|_| extract::is_module_folder(&name))?;
                files.retain(|file| extract::is_terraform(&file.to_string_lossy()));
                let body = |file: &PathBuf| {
                    extract::parse(&file.to_string_lossy(), &self.tree.read(file).ok()?, Pos::NONE).ok()
                };
                (!files.is_empty()).then(|| (name, files.iter().map(body).collect()))
            };
            terraform_folders(&below)
                .chain([&*self.root])
                .collect::<BTreeSet<_>>()
                .into_iter()
                .filter_map(read)
                .collect()
        })
    }

    pub fn release(&self) -> Release {
        Release { version: self.version.unwrap_or_default(), date: String::new(), commit: String::new() }
    }

    /// In the stored format.
    pub fn facts(&self) -> String {
        let facts = |(name, bodies): (&String, &Option<Vec<Body>>)| {
            let bodies = bodies.as_ref().map(|bodies| bodies.iter().collect::<Vec<_>>());
            (name.clone(), Rc::new(extract::facts(name, bodies.as_deref())))
        };
        store::write(&[(self.release(), self.folders().iter().map(facts).collect())])
    }

    /// The module's own description of an `input` or `output`.
    pub fn description(&self, folder: &str, kind: &str, name: &str) -> Option<String> {
        let kind = if kind == "input" { "variable" } else { kind };
        let mut blocks = self.folders().get(folder)?.iter().flatten().flat_map(|body| body.blocks_of(kind));
        let text = blocks.find(|block| block.label(0) == name)?.body.expr("description").and_then(Expr::as_str)?;
        Some(brief(text, DESCRIPTION_BYTES)).filter(|line| !line.is_empty())
    }

    /// The first paragraph of prose in its README.
    pub fn summary(&self) -> String {
        let readme = self.tree.read(&self.root.join("README.md")).unwrap_or_default().replace('\r', "");
        let prose = readme.split("\n\n").map(|text| text.lines().skip_while(|line| line.starts_with('#')));
        let mut prose = prose.map(|lines| lines.collect::<Vec<_>>().join(" "));
        let first = prose.find(|text| text.starts_with(char::is_alphabetic));
        first.map_or("A module of your own.".to_owned(), |text| brief(&text, SUMMARY_BYTES))
    }
}
