//! One scan, kept whole, with names for resources and findings that last from one scan to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use hardpan_iac::{Configuration, File, ReadError, Resource};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::{self, Finding, Loaded, RuleSet, Scanner, Settings, Workspace};

/// One resource instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub root: Arc<Path>,
    pub address: String,
    /// Which of the resources with this address it is: a folder of separate samples may declare a name twice.
    nth: usize,
}

/// One finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub id: Id,
    pub rule: String,
}

pub struct Survey {
    pub workspace: Workspace,
    pub settings: Settings,
    pub rules: RuleSet,
    pub files: Vec<Arc<File>>,
    pub parts: BTreeMap<Arc<Path>, Part>,
    pub errors: Vec<ReadError>,
}

/// One configuration.
pub struct Part {
    pub root: Arc<Path>,
    pub configuration: Configuration,
    pub is_plan: bool,
    /// The findings that are neither suppressed nor in the baseline.
    pub open: BTreeMap<Key, Finding>,
    /// The rule and resource of everything else that does not pass: suppressed, in the baseline or undetermined.
    unsettled: FxHashSet<(String, String)>,
    by_address: FxHashMap<String, Vec<usize>>,
}

impl Survey {
    /// Scans, with `extra` among the rules.
    pub fn take(request: &scan::Request, extra: Option<&Arc<Loaded>>) -> Result<Self> {
        let mut scanner = Scanner::new(request)?;
        extra.into_iter().for_each(|rule| scanner.rules.insert(Arc::clone(rule)));
        let baseline = scanner.settings.baseline(request, &scanner.workspace.tree)?;
        let (parts, coverage) = scanner.read(|unit| {
            let checked = scanner.check(&unit)?;
            let mut part = Part::new(unit.configuration, unit.changes.is_some());
            part.unsettled.extend(checked.suppressed.into_iter().map(|one| (one.rule, one.resource)));
            part.unsettled.extend(checked.undetermined.into_iter().filter_map(|one| Some((one.rule?, one.resource))));
            for finding in checked.findings {
                if baseline.as_ref().is_some_and(|baseline| baseline.holds(&finding)) {
                    part.unsettled.insert((finding.about.rule.clone(), finding.resource));
                } else {
                    part.open.insert(part.key_of(&finding, &scanner.workspace), finding);
                }
            }
            Ok((Arc::clone(&part.root), part))
        })?;
        let Scanner { workspace, settings, rules, .. } = scanner;
        let (files, parts) = (workspace.sources.files(), parts.into_iter().collect());
        Ok(Self { workspace, settings, rules, files, parts, errors: coverage.errors })
    }

    pub fn open(&self) -> impl Iterator<Item = (&Key, &Finding)> {
        self.parts.values().flat_map(|part| &part.open)
    }

    pub fn finding(&self, key: &Key) -> Option<&Finding> {
        self.parts.get(&key.id.root)?.open.get(key)
    }

    pub fn resource(&self, id: &Id) -> Option<&Resource> {
        let part = self.parts.get(&id.root)?;
        Some(&part.configuration.resources[*part.by_address.get(&id.address)?.get(id.nth)?])
    }

    /// Whether the resource of an earlier finding is still there, and now passes its rule.
    pub fn has_cleared(&self, key: &Key, earlier: &Finding) -> bool {
        let is_unsettled = |part: &Part| part.unsettled.contains(&(key.rule.clone(), earlier.resource.clone()));
        self.resource(&key.id).is_some()
            && self.finding(key).is_none()
            && !self.parts.get(&key.id.root).is_some_and(is_unsettled)
    }
}

impl Part {
    fn new(configuration: Configuration, is_plan: bool) -> Self {
        let mut by_address = FxHashMap::<_, Vec<_>>::default();
        for (at, resource) in configuration.resources.iter().enumerate() {
            by_address.entry(resource.address.to_string()).or_default().push(at);
        }
        let (root, (open, unsettled)) = (configuration.root.as_path().into(), Default::default());
        Self { root, configuration, is_plan, open, unsettled, by_address }
    }

    /// Its template, or the folders of the modules that it is made of.
    pub fn places(&self, workspace: &Workspace) -> FxHashSet<PathBuf> {
        let resources = self.configuration.resources.iter();
        let called = resources.filter(|resource| !resource.calls.is_empty() || self.is_plan);
        let starts: FxHashSet<_> = called.map(|resource| resource.span.start).collect();
        let files = starts.into_iter().filter_map(|start| workspace.sources.locate(start));
        files.map(|place| place.file.path.with_file_name("")).chain([self.root.to_path_buf()]).collect()
    }

    pub fn id_of(&self, resource: &Resource) -> Id {
        self.id(&resource.address, |other| other.span == resource.span)
    }

    fn key_of(&self, finding: &Finding, workspace: &Workspace) -> Key {
        let holds_it = |resource: &Resource| {
            let ends = workspace.locate(resource.span.start).zip(workspace.locate(resource.span.end));
            ends.is_some_and(|(start, end)| (start..=end).contains(&finding.at))
        };
        Key { id: self.id(&finding.address, holds_it), rule: finding.about.rule.clone() }
    }

    fn id(&self, address: &str, is_it: impl Fn(&Resource) -> bool) -> Id {
        let namesakes = self.by_address.get(address).filter(|all| all.len() > 1);
        let nth = namesakes.and_then(|all| all.iter().position(|&at| is_it(&self.configuration.resources[at])));
        Id { root: Arc::clone(&self.root), address: address.to_owned(), nth: nth.unwrap_or(0) }
    }
}
