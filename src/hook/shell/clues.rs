//! What can be told of a script from its text alone.

use crate::guard::Program;

const MOST_OPEN_BRACKETS: usize = 1000;
/// Counted whether or not they are closed, since prose in a here-document closes none.
const MOST_KEYWORDS: usize = 20_000;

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

/// Whether a script, outside its comments, names Terraform, another `.sh` file or `make`.
pub(super) fn leads_on(script: &str) -> bool {
    let is_lead = |word: &str| word == "make" || word.ends_with(".sh");
    let has_lead = |line: &str| line.split(|c: char| c.is_whitespace() || "\"'`;&|()}".contains(c)).any(is_lead);
    let mut code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    code.any(|line| has_lead(line) || mentions_terraform(line))
}

/// Whether so many brackets or branches may be open at once that the parser, which recurses, could run out of stack.
pub(super) fn is_too_nested(text: &str) -> bool {
    let mut open = 0_usize;
    let mut keywords =
        text.split_whitespace().filter(|word| matches!(*word, "if" | "while" | "until" | "for" | "case"));
    keywords.nth(MOST_KEYWORDS).is_some()
        || text.bytes().any(|byte| {
            open = (open + usize::from(b"({".contains(&byte))).saturating_sub(b")}".contains(&byte).into());
            open > MOST_OPEN_BRACKETS
        })
}

/// Whether a script could run Terraform or change what it acts on.
pub(super) fn has_clue(text: &str) -> bool {
    ["TF_", "TG_", "AWS_"].iter().any(|prefix| text.contains(prefix)) || mentions_terraform(text)
}
