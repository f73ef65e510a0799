//! `hardpan modules upgrade`: what moving to another release changes for the user's own calls.

mod changes;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hardpan_readers::terraform::{self, Loader};
use hardpan_schemas::version::{Constraint, Version};
use hardpan_syntax::{ReadError, Sources, Tree};
use serde::Serialize;

use crate::calls::{self, Call};
use crate::compare::Comparison;
use crate::module::Module;
use crate::private::terraform_folders;
use crate::{built_in, hints, installed};

/// Which calls to compare, and with which release.
pub struct Request {
    pub path: PathBuf,
    /// A release or a constraint. Without it, each call's newest release.
    pub to: Option<String>,
    /// Only the calls with this name, or of the module with this name.
    pub module: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Reply {
    pub calls: Vec<Upgrade>,
    /// Calls that could not be compared, and why.
    pub undetermined: Vec<String>,
    /// Files that could not be read.
    pub errors: Vec<String>,
}

/// One call, and what the move changes for it.
#[derive(Serialize)]
pub struct Upgrade {
    pub call: String,
    pub file: String,
    pub line: usize,
    pub source: String,
    pub from: String,
    pub to: String,
    pub changes: Vec<Change>,
}

/// A difference between the releases that affects a call.
#[derive(Serialize)]
pub struct Change {
    pub kind: Kind,
    pub name: String,
    pub message: String,
    /// Its likely new name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_to: Option<String>,
}

/// In the order in which changes are listed, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    SubmoduleRemoved,
    InputRemoved,
    InputRequired,
    OutputRemoved,
    InputRetyped,
    DefaultChanged,
    RequirementChanged,
}

impl Change {
    fn new(kind: Kind, name: &str, message: String) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            message,
            renamed_to: None,
        }
    }
}

pub fn run(request: &Request) -> Result<Reply> {
    let scope = Scope::new(&request.path)?;
    let mut tree = Tree::default();
    tree.allow(&scope.dir)?;
    run_in(request, scope, &tree)
}

/// As [`run`], for files that are not on disk. The request's path is their folder in `tree`.
pub fn run_inline(request: &Request, tree: &Tree) -> Result<Reply> {
    let scope = Scope {
        dir: request.path.clone(),
        dir_as_given: Path::new(""),
        only_file: None,
    };
    run_in(request, scope, tree)
}

fn run_in(request: &Request, scope: Scope, tree: &Tree) -> Result<Reply> {
    let planner = Planner {
        request,
        target: target_constraint(request.to.as_deref())?,
        scope,
    };
    let scope = &planner.scope;
    let mut reply = Reply::default();

    let (files, walk_errors) = match scope.only_file {
        Some(_) => (tree.list(&scope.dir)?, Vec::new()),
        None => tree.walk(&scope.dir, true),
    };
    reply
        .errors
        .extend(walk_errors.iter().map(ToString::to_string));

    let sources = Sources::default();
    let loader = Loader::new(tree, &sources);
    let dirs: BTreeSet<&Path> = terraform_folders(&files).collect();
    for dir in dirs {
        planner.add_calls(&loader.load(dir), tree, &sources, &mut reply);
    }
    for error in loader.errors().iter() {
        reply.errors.push(scope.describe(error));
    }

    // The call that was asked for may be in a file that could not be read.
    if let Some(name) = &request.module
        && reply.errors.is_empty()
    {
        ensure!(
            !reply.calls.is_empty() || !reply.undetermined.is_empty(),
            "no call to a module of the catalog is named `{name}` or calls a module of that name"
        );
    }
    Ok(reply)
}

fn target_constraint(to: Option<&str>) -> Result<Constraint> {
    let text = match to {
        None | Some("latest") => "",
        Some(text) => text,
    };
    // Someone who asks for `6` means the newest of that series, and not 6.0.0.
    Constraint::series(text)
        .or_else(|| Constraint::parse(text))
        .context("--to takes a release or a constraint, such as 6.0.0 or '~> 6.0'")
}

/// The files that a request is about.
struct Scope<'a> {
    /// The folder that the user named, or that of the file that they named.
    dir: PathBuf,
    /// The same folder as they wrote it.
    dir_as_given: &'a Path,
    /// Set when they named a file. The rest of its folder is read too, for the outputs it uses.
    only_file: Option<PathBuf>,
}

impl<'a> Scope<'a> {
    fn new(given: &'a Path) -> Result<Self> {
        let path = given
            .canonicalize()
            .with_context(|| format!("cannot read {}", given.display()))?;
        if !path.is_file() {
            return Ok(Self {
                dir: path,
                dir_as_given: given,
                only_file: None,
            });
        }

        Ok(Self {
            dir: path.parent().unwrap_or(&path).to_owned(),
            dir_as_given: given.parent().unwrap_or(Path::new("")),
            only_file: Some(path),
        })
    }

    fn includes(&self, file: &Path) -> bool {
        self.only_file.as_ref().is_none_or(|only| only == file)
    }

    /// A file's path, starting as the user wrote it.
    fn display(&self, file: &Path) -> String {
        let relative = file.strip_prefix(&self.dir).unwrap_or(file);
        self.dir_as_given.join(relative).display().to_string()
    }

    fn describe(&self, error: &ReadError) -> String {
        let file = self.display(&error.path);
        match error.line {
            Some(line) => format!("{file}:{line}: {}", error.message),
            None => format!("{file}: {}", error.message),
        }
    }
}

/// Works out the move of each call that a request is about.
struct Planner<'a> {
    request: &'a Request,
    target: Constraint,
    scope: Scope<'a>,
}

/// A call's move from one release to another.
struct Move {
    from: Version,
    to: Version,
    changes: Vec<Change>,
}

impl Planner<'_> {
    fn add_calls(
        &self,
        folder: &terraform::Module,
        tree: &Tree,
        sources: &Sources,
        reply: &mut Reply,
    ) {
        let copies = installed::read(tree, &folder.dir);

        for call in calls::find(folder) {
            let Some(module) = built_in(&call.address) else {
                continue;
            };
            let Some(place) = sources.locate(call.block.span.start) else {
                continue;
            };
            if !self.scope.includes(&place.file.path) || !self.wants(module, &call) {
                continue;
            }

            let address = format!("module.{}", call.name());
            let file = self.scope.display(&place.file.path);
            let line = place.line;
            let copy = copies.iter().find(|copy| copy.is_for(&call));

            match self.plan(module, &call, copy.and_then(|copy| copy.version)) {
                Ok(Move { from, to, changes }) => reply.calls.push(Upgrade {
                    call: address,
                    file,
                    line,
                    source: module.source_of(&call.address.folder),
                    from: from.to_string(),
                    to: to.to_string(),
                    changes,
                }),
                Err(reason) => {
                    reply
                        .undetermined
                        .push(format!("{file}:{line}: {address}: {reason}"));
                }
            }
        }
    }

    fn wants(&self, module: &Module, call: &Call) -> bool {
        match &self.request.module {
            Some(name) => *name == module.name || name == call.name(),
            None => true,
        }
    }

    /// `installed` is the release that `terraform init` downloaded for the call, if it did.
    fn plan(&self, module: &Module, call: &Call, installed: Option<Version>) -> Result<Move> {
        let from = installed
            .or_else(|| call.release_of(module))
            .filter(|&version| module.has_release(version))
            .context("the catalog does not have the release that it calls")?;
        let to = module
            .select(&self.target)
            .with_context(|| format!("the catalog has no such release of {}", module.name))?;
        ensure!(
            to >= from || self.request.module.is_some(),
            "it calls {from}, which is newer than {to}; name it with --module to go back"
        );

        let folder = call.address.folder.as_str();
        let old = module
            .interface(folder, from)
            .with_context(|| format!("the catalog does not cover release {from}"))?;
        if !folder.is_empty() && !module.submodules(to).contains(&folder) {
            let message = format!("is gone: {}", hints::for_missing_folder(module, folder, to));
            let changes = vec![Change::new(Kind::SubmoduleRemoved, folder, message)];
            return Ok(Move { from, to, changes });
        }
        let new = module
            .interface(folder, to)
            .with_context(|| format!("release {to} has no module there to compare"))?;

        let releases = Comparison {
            old: module.view(from, &old),
            new: module.view(to, &new),
        };
        let changes = changes::for_call(call, &releases);
        Ok(Move { from, to, changes })
    }
}
