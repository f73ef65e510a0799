//! A stored list of accepted findings. It holds no line and no file of a module, so code can move without disturbing it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hardpan_iac::{normalize, relative};
use serde::{Deserialize, Serialize};

use super::Finding;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    hardpan_baseline: u32,
    findings: BTreeSet<Entry>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    /// The root module's folder, or the template or plan, from the baseline's own folder.
    root: String,
    resource: String,
    rule: String,
}

impl Baseline {
    /// A baseline of these findings, to be stored at `path`.
    pub fn of(findings: &[Finding], path: &Path) -> Result<Self> {
        let mut baseline = Self { hardpan_baseline: VERSION, findings: BTreeSet::new(), folder: folder_of(path)? };
        baseline.findings = findings.iter().map(|finding| baseline.entry(finding)).collect();
        Ok(baseline)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            hardpan_baseline: u32,
        }
        let advice = || format!("{} is not a hardpan baseline; make one with --write-baseline", path.display());
        let version = serde_json::from_str::<Versioned>(text).with_context(advice)?.hardpan_baseline;
        if version != VERSION {
            bail!("{} is a baseline of version {version}, and this hardpan reads version {VERSION}", path.display());
        }
        Ok(Self { folder: folder_of(path)?, ..serde_json::from_str(text).with_context(advice)? })
    }

    pub fn holds(&self, finding: &Finding) -> bool {
        // What was accepted in a root module stays accepted in a plan that is written beside it.
        let beside = finding.root.parent().filter(|_| finding.root.extension().is_some_and(|end| end == "json"));
        let in_root =
            |root| self.findings.contains(&Entry { root: relative(root, &self.folder), ..self.entry(finding) });
        in_root(&finding.root) || beside.is_some_and(in_root)
    }

    fn entry(&self, finding: &Finding) -> Entry {
        let root = relative(&finding.root, &self.folder);
        Entry { root, resource: finding.resource.clone(), rule: finding.about.rule.clone() }
    }
}

fn folder_of(path: &Path) -> Result<PathBuf> {
    Ok(normalize(&std::path::absolute(path)?.join("..")))
}
