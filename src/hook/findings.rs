//! The findings that edits add, as text for the agent that made them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hardpan_readers::plan::PlanReader;
use hardpan_readers::{Claim, READERS, claim, folder_of};
use hardpan_rules::Severity;
use hardpan_scan::environments::merge_findings;
use hardpan_scan::{Failure, Finding, Input, Report, Request};

use super::answer::MAX_ANSWER_CHARACTERS;
use super::blocks::BlockDiff;
use super::edits::Edit;

/// The room in an answer that is kept for its first and last lines.
const FRAME_CHARACTERS: usize = 400;

/// Which text of the edited files a scan sees.
#[derive(Clone, Copy)]
enum Side {
    Before,
    After,
}

/// What makes a finding the same one in two scans. Its line does not, since an edit moves lines.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey {
    rule: String,
    deployment_root: PathBuf,
    environment: Option<String>,
    address: String,
}

impl FindingKey {
    fn of(finding: &Finding) -> Self {
        Self {
            rule: finding.about.rule.clone(),
            deployment_root: finding.deployment.root.to_path_buf(),
            environment: finding
                .deployment
                .environment
                .as_ref()
                .map(ToString::to_string),
            address: finding.address.clone(),
        }
    }

    fn in_any_environment(self) -> Self {
        Self {
            environment: None,
            ..self
        }
    }
}

/// Scans the edited files with their new and their old text, and describes what is new. `None` if nothing is.
pub(super) fn added_by(edits: &[Edit], directory: &Path) -> Result<Option<String>> {
    let mut targets = BTreeSet::new();
    let mut diffs = Vec::new();
    for edit in edits {
        if edit.before == edit.after || !(is_code(edit) || may_give_values(edit)) {
            continue;
        }
        targets.insert(edit.path.clone());

        // A scan of a file reports on that file alone, and a scan of its folder would also take in those below it.
        let diff = BlockDiff::of(edit);
        if edit.is_exact && diff.as_ref().is_some_and(BlockDiff::reaches_other_files) {
            targets.extend(sources_beside(&edit.path));
        }
        diffs.push(diff);
    }
    if targets.is_empty() {
        return Ok(None);
    }

    let mut after = scan(&targets, edits, Side::After, directory)?;
    for findings in [&mut after.findings, &mut after.repeats] {
        findings.retain(|finding| finding.severity >= Severity::Medium);
    }
    after.errors.retain(|error| error.line.is_some());

    // A finding in a new block must be new, which saves the second scan. That holds only for a lone file: among several,
    // the address may also be that of an old block, which is overridden or in another folder.
    let lone_diff = if targets.len() == 1 {
        diffs[0].as_ref()
    } else {
        None
    };
    let are_all_in_new_blocks = after
        .findings
        .iter()
        .all(|finding| lone_diff.is_some_and(|diff| diff.adds(&finding.address)));
    if after.errors.is_empty() && are_all_in_new_blocks {
        let lines: Vec<_> = after.findings.iter().map(describe_finding).collect();
        return Ok(render(&lines));
    }

    let before = scan(&targets, edits, Side::Before, directory)?;
    let mut lines = Vec::new();
    for error in &after.errors {
        if !before
            .errors
            .iter()
            .any(|old| old.file == error.file && old.message == error.message)
        {
            lines.push(describe_error(error));
        }
    }
    for finding in new_findings(&before, after) {
        lines.push(describe_finding(&finding));
    }
    Ok(render(&lines))
}

/// Whether a reader takes the edited file for code.
fn is_code(edit: &Edit) -> bool {
    match claim(&edit.path) {
        None => false,
        Some((_, Claim::Source | Claim::Values | Claim::Wrapper | Claim::Whole)) => true,
        // Its text decides, and several readers may want it.
        // A plan is no code: nobody edits one to change what is deployed.
        Some((_, Claim::Candidate)) => READERS
            .iter()
            .filter(|reader| {
                reader.name() != PlanReader::NAME && reader.claim(&edit.path).is_some()
            })
            .any(|reader| reader.recognizes(&edit.after, false)),
    }
}

fn may_give_values(edit: &Edit) -> bool {
    // Taking the last value out of a file brings a default back.
    [&edit.before, &edit.after].iter().any(|text| {
        READERS
            .iter()
            .any(|reader| reader.may_take_values_from(&edit.path, text))
    })
}

/// The source files that are read together with this one.
fn sources_beside(path: &Path) -> Vec<PathBuf> {
    let Some(Ok(entries)) = folder_of(path).map(Path::read_dir) else {
        return Vec::new();
    };
    let paths = entries.flatten().map(|entry| entry.path());
    paths
        .filter(|path| matches!(claim(path), Some((_, Claim::Source))))
        .collect()
}

fn scan(
    targets: &BTreeSet<PathBuf>,
    edits: &[Edit],
    side: Side,
    directory: &Path,
) -> Result<Report> {
    let overlay = edits.iter().map(|edit| match side {
        Side::Before => (edit.path.clone(), edit.before.clone()),
        Side::After => (edit.path.clone(), edit.after.clone()),
    });

    hardpan_scan::run(&Request {
        input: Input::Paths(targets.iter().cloned().collect()),
        base: Some(directory.to_owned()),
        overlay: overlay.collect(),
        lists_faults: true,
        keeps_to_named_files: true,
        ..Request::default()
    })
}

/// A finding that was there before is still new if it has reached another environment or gained a fault, such as a
/// second open port.
fn new_findings(before: &Report, after: Report) -> Vec<Finding> {
    let mut old_faults: BTreeMap<FindingKey, BTreeSet<String>> = BTreeMap::new();
    let mut old_environments = BTreeSet::new();
    for finding in before.findings.iter().chain(&before.repeats) {
        let key = FindingKey::of(finding);
        old_environments.insert(key.environment.clone());

        for key in [key.clone().in_any_environment(), key] {
            let names = old_faults.entry(key).or_default();
            names.extend(finding.faults.iter().map(|fault| fault.name.to_string()));
        }
    }

    let mut new = Vec::new();
    for finding in after.findings.into_iter().chain(after.repeats) {
        // An environment that the edit brings is not to blame for what the code had already.
        let mut key = FindingKey::of(&finding);
        if !old_environments.contains(&key.environment) {
            key = key.in_any_environment();
        }
        let Some(old_names) = old_faults.get(&key) else {
            new.push(finding);
            continue;
        };

        let gained: Vec<_> = finding
            .faults
            .iter()
            .filter(|fault| !fault.is_among(old_names))
            .cloned()
            .collect();
        if !gained.is_empty() {
            new.push(finding.pointing_at(&gained));
        }
    }

    merge_findings(&mut new);
    new
}

fn describe_error(error: &Failure) -> String {
    format!("- not scanned: {}: {}\n", error.place(), error.message)
}

fn describe_finding(finding: &Finding) -> String {
    let Finding {
        severity,
        about,
        resource,
        at,
        ..
    } = finding;
    let message = finding.message.trim_end_matches('.');
    let stop = if message.ends_with('?') { "" } else { "." };
    let environments = hardpan_report::in_environments(&finding.environments);
    format!(
        "- {severity} {} at {}:{}, {resource}{environments}: {message}{stop} {}\n",
        about.rule, at.file, at.line, about.remedy
    )
}

/// Frames as many of the lines as fit into an answer. `None` if there are none.
fn render(lines: &[String]) -> Option<String> {
    if lines.is_empty() {
        return None;
    }

    let mut text = "new with this edit, worst first:\n".to_owned();
    let mut length = FRAME_CHARACTERS;
    for (index, line) in lines.iter().enumerate() {
        length += line.len();
        if length > MAX_ANSWER_CHARACTERS {
            text += &format!(
                "…and {} more, which `hardpan scan` lists.\n",
                lines.len() - index
            );
            break;
        }
        text += line;
    }

    Some(text + "`hardpan explain RULE` gives the guidance, and `hardpan fix` a diff.")
}
