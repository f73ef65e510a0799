//! What can be told of a script from its text alone.

use crate::guard::Program;

fn plain(text: &str) -> String {
    text.replace(['\'', '"', '\\'], "").to_lowercase()
}

pub(super) fn mentions_terraform(text: &str) -> bool {
    let text = plain(text);
    ["terraform", "tofu", "terragrunt"].iter().any(|name| text.contains(name))
}

/// A mention that is more than part of a path or a host's name, or that stands near a dangerous word.
pub(super) fn may_run_terraform(text: &str) -> bool {
    let is_telling = |word: &str| {
        let word = word.trim_start_matches('-');
        matches!(word, "apply" | "destroy") || Program::of(word).is_some()
    };
    mentions_terraform(text) && plain(text).split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c)).any(is_telling)
}

/// Whether a script could run Terraform or change what it acts on.
pub(super) fn has_clue(text: &str) -> bool {
    ["TF_", "TG_", "AWS_"].iter().any(|prefix| text.contains(prefix)) || mentions_terraform(text)
}
