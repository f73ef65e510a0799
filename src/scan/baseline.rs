//! A stored list of accepted findings. It holds no line and no file of a module, so code can move without disturbing it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hardpan_iac::memo::Memo;
use hardpan_iac::{Tree, normalize, relative};
use serde::{Deserialize, Serialize};

use super::selection::folder_of_plan;
use super::{Finding, Report, Request, Suppressed, UnusedSuppression};

const VERSION: u32 = 1;

pub struct Baseline {
    /// Sorted, so each root's are together.
    entries: Vec<Entry>,
    folder: PathBuf,
    by_root: Memo<PathBuf, Range<usize>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    /// The root module's folder, or the template or plan, from the baseline's own folder.
    root: String,
    resource: String,
    rule: String,
}

impl Baseline {
    /// What a report calls the source of the findings that a baseline accepts.
    pub const SOURCE: &str = "baseline";

    /// A baseline of the request's report, to be stored at `path`.
    ///
    /// It also accepts what each called module gives when it is scanned alone, so that it holds for any part of the tree.
    pub fn of(request: &Request, report: &Report, path: &Path) -> Result<Self> {
        let mut baseline = Self::at(path)?;
        baseline.add(&report.findings);
        let mut modules = report.called_modules.clone();
        while !modules.is_empty() {
            let alone = super::run(&Request { only: Some(modules), framework: None, ..request.clone() })?;
            baseline.add(&alone.findings);
            modules = alone.called_modules;
        }
        Ok(baseline.sorted())
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored<T> {
            hardpan_baseline: u32,
            findings: T,
        }
        let stored = serde_json::from_str::<Stored<Vec<Entry>>>(text);
        // Another version's entries need not look like ours.
        let any_version = || serde_json::from_str::<Stored<Option<serde::de::IgnoredAny>>>(text);
        let version = stored.as_ref().map(|ours| ours.hardpan_baseline);
        if let Ok(version) = version.or_else(|_| any_version().map(|other| other.hardpan_baseline))
            && version != VERSION
        {
            bail!("{} is a baseline of version {version}, and this hardpan reads version {VERSION}", path.display());
        }
        let advice = || format!("{} is not a hardpan baseline; make one with --write-baseline", path.display());
        Ok(Self { entries: stored.with_context(advice)?.findings, ..Self::at(path)? }.sorted())
    }

    /// One entry a line, which keeps diffs short and merges clean.
    pub fn to_json(&self) -> Result<String> {
        let line = |entry| Ok(format!("\n    {}", serde_json::to_string(entry)?));
        let lines = self.entries.iter().map(line).collect::<Result<Vec<_>>>()?.join(",");
        Ok(format!("{{\n  \"hardpan_baseline\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n"))
    }

    pub fn holds(&self, finding: &Finding) -> bool {
        self.matches(finding).next().is_some()
    }

    /// Takes the accepted findings out, and names the entries for `roots` that accept nothing any more.
    pub(super) fn settle(
        &self,
        findings: &mut Vec<Finding>,
        roots: &[PathBuf],
        tree: Option<&Tree>,
    ) -> (Vec<Suppressed>, Vec<UnusedSuppression>) {
        let renamed = tree.map(|tree| self.renamed(findings, tree)).unwrap_or_default();
        let (mut accepted, mut is_used) = (Vec::new(), vec![false; self.entries.len()]);
        for finding in std::mem::take(findings) {
            let former = renamed.get(&finding.root).and_then(|entries| self.position(entries, &finding));
            let matches = self.matches(&finding).chain(former).inspect(|&at| is_used[at] = true).count();
            let reason = match former {
                _ if matches == 0 => {
                    findings.push(finding);
                    continue;
                }
                Some(at) => format!("it is in the baseline under {}", self.entries[at].root),
                None => "it is in the baseline".to_owned(),
            };
            let Finding { about, at, resource, severity, calls, .. } = finding;
            let (rule, aliases, source) = (about.rule.clone(), about.aliases.clone(), Self::SOURCE.to_owned());
            accepted.push(Suppressed { at, resource, rule, aliases, severity, source, reason, calls });
        }
        let stale = roots.iter().flat_map(|root| self.entries_of(root)).filter(|&at| !is_used[at]).map(|at| {
            let Entry { root, resource, rule } = &self.entries[at];
            let reason = format!("it matches no finding on {resource} in {root}");
            UnusedSuppression { source: Self::SOURCE.to_owned(), rule: rule.clone(), reason, is_foreign: false }
        });
        (accepted, stale.collect())
    }

    fn at(path: &Path) -> Result<Self> {
        let folder = normalize(&std::path::absolute(path)?.join(".."));
        Ok(Self { entries: Vec::new(), folder, by_root: Memo::default() })
    }

    fn sorted(mut self) -> Self {
        self.entries.sort();
        self.entries.dedup();
        self
    }

    fn add(&mut self, findings: &[Finding]) {
        let names = Memo::<PathBuf, String>::default();
        for finding in findings {
            for root in finding.roots() {
                let is_inside = root.starts_with(&self.folder);
                let name = || if is_inside { relative(root, &self.folder) } else { self.real_name(root) };
                let (resource, rule) = (finding.resource.clone(), finding.about.rule.clone());
                self.entries.push(Entry { root: names.get(root, name), resource, rule });
            }
        }
    }

    /// The root's name with links resolved, for when it and the baseline were reached by different ways.
    fn real_name(&self, root: &Path) -> String {
        let real = root.canonicalize().and_then(|root| Ok(relative(&root, &self.folder.canonicalize()?)));
        real.unwrap_or_else(|_| relative(root, &self.folder))
    }

    fn entries_of(&self, root: &Path) -> Range<usize> {
        let plain = || Some(self.named(&relative(root, &self.folder))).filter(|entries| !entries.is_empty());
        self.by_root.get(root, || plain().unwrap_or_else(|| self.named(&self.real_name(root))))
    }

    fn named(&self, root: &str) -> Range<usize> {
        let start = self.entries.partition_point(|entry| entry.root.as_str() < root);
        start..self.entries.partition_point(|entry| entry.root.as_str() <= root)
    }

    fn position(&self, among: &Range<usize>, finding: &Finding) -> Option<usize> {
        let order = |entry: &Entry| (&entry.resource, &entry.rule).cmp(&(&finding.resource, &finding.about.rule));
        Some(among.start + self.entries[among.clone()].binary_search_by(order).ok()?)
    }

    fn matches(&self, finding: &Finding) -> impl Iterator<Item = usize> {
        // What was accepted in a root module stays accepted in a plan that is written beside it.
        let roots = finding.roots().chain(folder_of_plan(&finding.root));
        roots.filter_map(|root| self.position(&self.entries_of(root), finding))
    }

    /// The entries that each renamed template takes over: those of one that is gone, if they share half their findings.
    fn renamed(&self, findings: &[Finding], tree: &Tree) -> BTreeMap<PathBuf, Range<usize>> {
        let mut unknown = BTreeMap::<&Path, Vec<_>>::new();
        for finding in findings.iter().filter(|finding| self.entries_of(&finding.root).is_empty()) {
            unknown.entry(&finding.root).or_default().push(finding);
        }
        unknown.retain(|root, _| tree.is_file(root));
        if unknown.is_empty() {
            return BTreeMap::new();
        }
        // A file that is missing with its whole folder may only be left out of a sparse checkout.
        let is_gone = |root: &&String| {
            let path = normalize(&self.folder.join(root));
            tree.list(&path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
                && path.parent().is_some_and(|folder| tree.is_dir(folder))
        };
        let roots = self.entries.chunk_by(|a, b| a.root == b.root).map(|entries| &entries[0].root);
        let mut gone: Vec<_> = roots.filter(is_gone).map(|root| self.named(root)).collect();
        let take_over = |(root, findings): (&Path, Vec<&Finding>)| {
            let percent_shared = |entries: &Range<usize>| {
                let shared = findings.iter().filter_map(|finding| self.position(entries, finding)).count();
                100 * shared / entries.len().max(findings.len())
            };
            let (_, likest) = gone.iter().map(percent_shared).zip(0..).max().filter(|(percent, _)| *percent >= 50)?;
            Some((root.to_owned(), gone.remove(likest)))
        };
        unknown.into_iter().filter_map(take_over).collect()
    }
}
