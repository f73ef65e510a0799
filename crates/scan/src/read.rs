//! Reads each deployment under the targets on its own core.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use hardpan_catalog::Catalog;
use hardpan_model::{Deployment, NotRead};
use hardpan_readers::{Claim, Configuration, Context, plan};
use hardpan_schemas::providers::Library;
use hardpan_syntax::ReadError;
use hardpan_validate_terraform::Validator;
use rayon::prelude::*;

use crate::declared::Declared;
use crate::discover::{Targets, is_claimed_as};
use crate::module_map::ModuleMap;
use crate::supplied::Supplier;
use crate::{Projects, Request, Workspace, environments};

/// One deployment that has been read and is ready to be checked.
pub struct Unit<'a> {
    pub configuration: Configuration,
    /// What it would change, if it is a plan.
    pub changes: Option<Vec<plan::Change>>,
    pub(crate) shared: SharedInputs<'a>,
}

/// What all deployments of a scan are read from. A checker can look here for more than the configuration holds.
#[derive(Clone, Copy)]
pub(crate) struct SharedInputs<'a> {
    pub files: &'a Context<'a>,
    pub catalog: &'a Catalog,
    pub validator: &'a Validator<'a>,
}

/// How much of the input was read.
#[derive(Default)]
pub struct Coverage {
    pub files: usize,
    pub errors: Vec<ReadError>,
    /// What the readers came across and did not judge.
    pub not_read: Vec<NotRead>,
    /// The folders under the targets that were read only as modules that others call.
    pub(crate) called_modules: BTreeSet<PathBuf>,
    /// The roots of which some environment may not have been read.
    pub(crate) partial_roots: BTreeSet<Arc<Path>>,
    pub(crate) unplaced: Vec<environments::Unplaced>,
}

/// What came of one deployment.
struct Outcome<T> {
    /// One for each of its parts, and none if it could not be read or proved to be something else.
    visited: Vec<Visited<T>>,
    errors: Vec<ReadError>,
    declared: Declared,
}

struct Visited<T> {
    root: Arc<Path>,
    result: Result<T>,
}

impl<T> Outcome<T> {
    fn unread(errors: Vec<ReadError>) -> Self {
        Self {
            visited: Vec::new(),
            errors,
            declared: Declared::default(),
        }
    }
}

/// Hands each deployment to `visit`, in parallel, and gives the results in the deployments' order.
pub(crate) fn read_all<T: Send>(
    request: &Request,
    workspace: &Workspace,
    projects: &Projects,
    visit: impl Fn(Unit) -> Result<T> + Sync,
) -> Result<(Vec<T>, Coverage)> {
    let catalog = Catalog::open(&request.module_folders, None)?;
    let module_map = ModuleMap {
        catalog: &catalog,
        projects,
    };
    let context = Context::new(&workspace.tree, &workspace.sources, Some(&module_map));
    let validator = Validator::new(&context.loader, &catalog, Library::of_user());
    let shared = SharedInputs {
        validator: &validator,
        files: &context,
        catalog: &catalog,
    };

    let supplier = Supplier { request, workspace };
    let mut supplied_by_project = Vec::new();
    for project in projects.iter() {
        supplied_by_project.push(supplier.values(&project.settings)?);
    }

    let targets = Targets {
        request,
        workspace,
        projects,
        supplied: &supplied_by_project,
    };
    let discovered = targets.discover(&context)?;
    let found = &discovered.found;

    // Deployments differ a hundredfold in cost, so each is a job of its own.
    let jobs = found.deployments.par_iter().with_max_len(1);
    let outcomes: Vec<Outcome<T>> = jobs
        .map(|deployment| read_one(deployment, shared, &targets, &visit))
        .collect();
    ensure!(!request.is_cancelled(), "the scan was cancelled");

    let mut results = Vec::new();
    let mut errors = found.errors.clone();
    let mut declared = Declared::default();
    let mut documents = BTreeSet::new();
    for (deployment, outcome) in found.deployments.iter().zip(outcomes) {
        for Visited { root, result } in outcome.visited {
            results.push(result?);
            if !workspace.tree.is_dir(&root) {
                documents.insert(root.to_path_buf());
            }
        }
        documents.extend(deployment.inputs.iter().cloned());
        errors.extend(outcome.errors);
        declared.extend(outcome.declared);
    }

    // Deployments share modules, so the loader keeps the errors of those.
    for error in context.loader.errors() {
        if !projects.excludes(&error.path) {
            errors.push(error);
        }
    }

    let unplaced = environments::unplaced_files(&discovered, workspace, &context);
    environments::note_unplaced(&unplaced, &context);
    for entry in context.loader.encrypted_variable_files() {
        context.note(entry);
    }

    // A target that the ledger speaks of, such as an encrypted file, is no error.
    let not_read = context.not_read();
    let of_code = not_read.iter().filter(|entry| entry.kind != "variables");
    documents.extend(of_code.map(|entry| entry.path.clone()));

    let coverage = Coverage {
        called_modules: discovered.found.called_modules,
        partial_roots: discovered.partial_roots,
        unplaced,
        not_read,
        ..coverage_of(&targets, documents, errors)
    };

    // A name may be declared in a file that could not be read, or in a root that this scan leaves out.
    if coverage.errors.is_empty() && request.only.is_none() && !request.allows_undeclared {
        declared.check(request)?;
    }
    Ok((results, coverage))
}

fn read_one<T>(
    deployment: &Deployment,
    shared: SharedInputs,
    targets: &Targets,
    visit: impl Fn(Unit) -> Result<T>,
) -> Outcome<T> {
    if targets.request.is_cancelled() {
        return Outcome::unread(Vec::new());
    }

    let supplied = targets.supplied_to(deployment);
    let reader = hardpan_readers::reader_named(deployment.reader);
    let readings = match reader.read(deployment, supplied, shared.files) {
        Ok(readings) => readings,
        Err(error) => return Outcome::unread(vec![error]),
    };
    if readings.is_empty() && targets.names(&deployment.root) {
        return Outcome::unread(vec![hardpan_readers::not_an_input(&deployment.root)]);
    }

    let mut outcome = Outcome::unread(Vec::new());
    for mut reading in readings {
        let configuration = &mut reading.configuration;
        let supplied_files = supplied.files_for(deployment);
        configuration.value_files = [&configuration.deployment.inputs, supplied_files].concat();
        shared.validator.survey(configuration);

        outcome.errors.extend(reading.errors);
        outcome
            .declared
            .extend(Declared::of(configuration, targets.request));
        outcome.visited.push(Visited {
            root: Arc::clone(&configuration.deployment.root),
            result: visit(Unit {
                configuration: reading.configuration,
                changes: reading.changes,
                shared,
            }),
        });
    }
    outcome
}

/// Counts the files, and adds an error for each target that had nothing to scan.
///
/// `documents` are the files that were read as deployments of their own, or as a deployment's inputs.
fn coverage_of(
    targets: &Targets,
    documents: BTreeSet<PathBuf>,
    mut errors: Vec<ReadError>,
) -> Coverage {
    // A file can be among the sources twice: as code, and beside a plan.
    let sources = targets.workspace.sources.files();
    let files: BTreeSet<&PathBuf> = sources.iter().map(|file| &file.path).collect();

    if targets.request.only.is_none() {
        let mut tried = documents;
        for &file in &files {
            if is_claimed_as(Claim::Source, file) {
                tried.insert(file.clone());
            }
        }
        for error in &errors {
            tried.insert(error.path.clone());
        }
        errors.extend(targets.with_nothing_to_scan(&tried));
    }
    errors.sort();
    errors.dedup();

    Coverage {
        files: files.len(),
        errors,
        ..Coverage::default()
    }
}
