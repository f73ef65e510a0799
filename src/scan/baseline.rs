//! A stored list of accepted findings. It holds no line and no file of a module, so code can move without disturbing it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hardpan_iac::memo::Memo;
use hardpan_iac::{normalize, relative, text};
use serde::{Deserialize, Serialize};

use super::selection::folder_of_plan;
use super::{Finding, Report, Request, Scanner, Suppressed, UnusedSuppression};

const VERSION: u32 = 1;

pub struct Baseline {
    /// Sorted, so each root's are together.
    entries: Vec<Entry>,
    /// Whether a finding that several roots give, such as two plans of one source, is listed for each or just the first.
    every_root: bool,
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

    /// A baseline of the scanner's report, to be stored at `path`.
    ///
    /// A fault that the report shows through a call is also accepted in that module alone, so that it can be scanned apart.
    pub fn of(scanner: &Scanner, report: &Report, path: &Path) -> Result<Self> {
        let mut baseline = Self::at(path)?;
        baseline.add(&report.findings);
        let fault = |by: &Scanner, finding: &Finding| (finding.about.rule.clone(), by.workspace.locate(finding.block));
        let shown: BTreeSet<_> = report.findings.iter().map(|finding| fault(scanner, finding)).collect();
        let mut modules = report.called_modules.clone();
        while !modules.is_empty() {
            let request = Request { only: Some(modules), framework: None, ..scanner.request.clone() };
            let alone = Scanner::new(&request)?;
            let Report { mut findings, called_modules, .. } = alone.run()?;
            findings.retain(|finding| shown.contains(&fault(&alone, finding)));
            baseline.add(&findings);
            modules = called_modules;
        }
        // What is not a baseline is simply replaced.
        let earlier = path.is_file().then(|| Self::parse(&text::read(path).ok()?, path).ok()).flatten();
        earlier.into_iter().for_each(|earlier| baseline.keep_unscanned(earlier, &scanner.workspace.targets));
        Ok(baseline.sorted())
    }

    /// Takes over the entries of the roots that lie outside the targets, about which this scan has nothing to say.
    fn keep_unscanned(&mut self, earlier: Self, targets: &[PathBuf]) {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let targets: Vec<_> = targets.iter().flat_map(|target| [target.clone(), real(target)]).collect();
        let was_scanned = Memo::<String, bool>::default();
        for entry in earlier.entries {
            let is_within = || {
                let root = normalize(&self.folder.join(&entry.root));
                [real(&root), root].iter().any(|root| targets.iter().any(|target| root.starts_with(target)))
            };
            if !was_scanned.get(&entry.root, is_within) {
                self.every_root &= earlier.every_root;
                self.entries.push(entry);
            }
        }
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored<T> {
            hardpan_baseline: u32,
            #[serde(default)]
            every_root: bool,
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
        let Stored { every_root, findings: entries, .. } = stored.with_context(advice)?;
        Ok(Self { entries, every_root, ..Self::at(path)? }.sorted())
    }

    /// One entry a line, which keeps diffs short and merges clean.
    pub fn to_json(&self) -> Result<String> {
        let line = |entry| Ok(format!("\n    {}", serde_json::to_string(entry)?));
        let lines = self.entries.iter().map(line).collect::<Result<Vec<_>>>()?.join(",");
        let head = format!("\"hardpan_baseline\": {VERSION},\n  \"every_root\": {}", self.every_root);
        Ok(format!("{{\n  {head},\n  \"findings\": [{lines}\n  ]\n}}\n"))
    }

    pub fn holds(&self, finding: &Finding) -> bool {
        let is_listed = |root| self.position(root, finding).is_some();
        // What was accepted in a root module stays accepted in a plan that is written beside it.
        let is_accepted = |root| is_listed(root) || folder_of_plan(root).is_some_and(is_listed);
        if self.every_root { finding.roots().all(is_accepted) } else { is_accepted(&finding.root) }
    }

    /// Takes the accepted findings out.
    pub(super) fn accept(&self, findings: &mut Vec<Finding>) -> Vec<Suppressed> {
        let accepted = |Finding { about, at, resource, severity, calls, .. }| {
            let (rule, aliases) = (about.rule.clone(), about.aliases.clone());
            let (source, reason) = (Self::SOURCE.to_owned(), "it is in the baseline".to_owned());
            Suppressed { at, resource, rule, aliases, severity, source, reason, calls }
        };
        findings.extract_if(.., |finding| self.holds(finding)).map(accepted).collect()
    }

    /// The entries for `roots` that match none of their findings, and those for roots that are gone.
    pub(super) fn stale(
        &self,
        findings: &[Finding],
        roots: &[PathBuf],
        is_gone: impl Fn(&Path) -> bool,
    ) -> Vec<UnusedSuppression> {
        let mut is_used = vec![false; self.entries.len()];
        for finding in findings {
            let roots = finding.roots().chain(folder_of_plan(&finding.root));
            roots.filter_map(|root| self.position(root, finding)).for_each(|at| is_used[at] = true);
        }
        let unused = |Entry { rule, .. }: &Entry, reason| UnusedSuppression {
            source: Self::SOURCE.to_owned(),
            rule: rule.clone(),
            reason,
            is_foreign: false,
        };
        let idle = roots.iter().flat_map(|root| self.entries_of(root)).filter(|&at| !is_used[at]);
        let idle = idle.map(|at| &self.entries[at]);
        let idle = idle.map(|one| unused(one, format!("it matches no finding on {} in {}", one.resource, one.root)));
        let by_root = self.entries.chunk_by(|a, b| a.root == b.root);
        let gone = by_root.filter(|entries| is_gone(&normalize(&self.folder.join(&entries[0].root)))).flatten();
        idle.chain(gone.map(|one| unused(one, format!("{} is gone; if it has moved, change its `root`", one.root))))
            .collect()
    }

    fn at(path: &Path) -> Result<Self> {
        let folder = normalize(&std::path::absolute(path)?.join(".."));
        Ok(Self { entries: Vec::new(), every_root: true, folder, by_root: Memo::default() })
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

    fn position(&self, root: &Path, finding: &Finding) -> Option<usize> {
        let order = |entry: &Entry| (&entry.resource, &entry.rule).cmp(&(&finding.resource, &finding.about.rule));
        let among = self.entries_of(root);
        Some(among.start + self.entries[among].binary_search_by(order).ok()?)
    }
}
