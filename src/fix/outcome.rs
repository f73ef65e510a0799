//! What a run of the fixer gives.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use hardpan_iac::relative;
use hardpan_rules::Severity;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::diff;
use super::secrecy::Secrecy;
use super::store::{Encoding, Rewrite, Store, Texts};
use super::survey::Survey;
use crate::scan::{Failure, Finding, Location};

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    /// Holds no secret, and so may lack some of the fixes.
    #[serde(serialize_with = "as_text")]
    pub diff: Diff,
    pub applied: Vec<Entry>,
    pub needs_unsafe: Vec<Entry>,
    /// The findings that are left to the user.
    pub advice: Vec<Entry>,
    /// What the reader of the diff must know.
    pub notes: Vec<String>,
    pub errors: Vec<Failure>,
    /// Every applied fix, for [`super::write`].
    #[serde(skip)]
    pub rewrites: Vec<Rewrite>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Entry {
    pub rule: String,
    pub severity: Severity,
    pub resource: String,
    #[serde(flatten)]
    pub at: Location,
    /// What an unsafe fix can cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consequence: Option<String>,
    /// Why the rule's fix is not made, or is not in the diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Entry {
    pub(super) fn new(finding: &Finding) -> Self {
        let (rule, resource, at) = (finding.about.rule.clone(), finding.resource.clone(), finding.at.clone());
        Self { rule, severity: finding.severity, resource, at, consequence: None, reason: None, remedy: None }
    }

    /// Worst first, and once each.
    pub(super) fn sorted(entries: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut entries: Vec<_> = entries.collect();
        entries
            .sort_by_cached_key(|one| (Reverse(one.severity), one.at.clone(), one.rule.clone(), one.resource.clone()));
        entries.dedup();
        entries
    }
}

/// Each file's header and hunks.
#[derive(Debug, Default)]
pub struct Diff(pub Vec<(String, Vec<String>)>);

impl std::fmt::Display for Diff {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.iter().try_for_each(|(header, hunks)| write!(out, "{header}{}", hunks.concat()))
    }
}

fn as_text<S: Serializer>(diff: &Diff, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(diff)
}

impl Outcome {
    /// Sets the diff, from the code that `first` scanned to `texts`.
    pub(super) fn show(&mut self, first: &Survey, store: &Store, texts: &Texts) {
        let (secrecy, rewrites) = (Secrecy::new(first), store.rewrites(texts));
        let mut readings = BTreeMap::<_, Vec<_>>::new();
        first.files.iter().for_each(|file| readings.entry(store.real(&file.path)).or_default().push(file));
        let resolved =
            |path: &Path| path.canonicalize().ok().filter(|_| !first.workspace.is_inline).unwrap_or(path.into());
        let holds_all = |folder: &&Path| rewrites.iter().all(|one| one.path.starts_with(folder) && one.path != *folder);
        // `git apply` refuses a path that climbs out of the working directory.
        let here = resolved(&first.workspace.base);
        let target = first.workspace.targets.first().map_or_else(|| here.clone(), |target| resolved(target));
        let base = std::iter::once(here.as_path()).chain(target.ancestors()).find(holds_all).unwrap_or(&here);
        if base != here {
            self.notes.push(format!("The diff's paths start from {}; apply it there.", base.display()));
        }
        for Rewrite { path, before, after, encoding } in &rewrites {
            let name = relative(path, base);
            let files = readings.get(path.as_path()).map(Vec::as_slice).unwrap_or_default();
            let is_secret = |line: usize| files.iter().any(|file| secrecy.is_secret(file, line + 1));
            let mark = match encoding {
                Encoding::Utf8 => "",
                Encoding::Utf8WithMark => "\u{feff}",
                Encoding::Utf16LittleEndian | Encoding::Utf16BigEndian => {
                    self.notes.push(format!(
                        "{name} is UTF-16, which a diff cannot patch. Only `hardpan fix --write` applies its fixes."
                    ));
                    continue;
                }
            };
            match diff::hunks(&format!("{mark}{before}"), &format!("{mark}{after}"), is_secret) {
                Some(hunks) => self.diff.0.push((diff::header(&name), hunks)),
                None => self.notes.push(format!("{name} is left out of the diff, which would show a secret. `hardpan fix --write` applies its fixes.")),
            }
        }
    }
}
