//! Recognises secrets. Rules that report them and the redaction of output share this, so what one finds the other hides.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::FxHashSet;

/// Credentials that their own form gives away. Where a pattern has a group, that group is the secret.
const CREDENTIALS: [&str; 11] = [
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*",
    r"\bgh[pousr]_[A-Za-z0-9]{30,}",
    r"\bgithub_pat_\w{30,}",
    r"\bglpat-[\w-]{20,}",
    r"\bxox[abprs]-[\w-]{10,}",
    r"hooks\.slack\.com/services/(T\w+/B\w+/\w+)",
    r"\b[sr]k_live_\w{16,}",
    r"\bAIza[\w-]{35}",
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+",
    r#"://[^/:@\s"]+:([^/@\s"$\x01]+)@"#,
];

/// `name = value`, `name: value` and their quoted forms, in code or in a script.
const ASSIGNMENT: &str =
    r#"([A-Za-z_][\w.-]*)\\?["']?[ \t]*[=:][ \t]*(?:\\?"([^"\n]*[^"\\\n])|'([^'\n]+)|([^\s"',;{}\[\]]+))"#;

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
}

/// Where `text` holds a credential of a recognised form.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    const CLUES: [&str; 14] = [
        "AKIA",
        "ASIA",
        "PRIVATE KEY",
        "ghp_",
        "gho_",
        "ghu_",
        "ghs_",
        "ghr_",
        "github_pat_",
        "glpat-",
        "xox",
        "hooks.slack",
        "k_live_",
        "AIza",
    ];
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(&CREDENTIALS.join("|")));
    // Most scans meet no candidate, and so never pay for compiling the pattern.
    if !(CLUES.iter().any(|clue| text.contains(clue))
        || text.contains(".eyJ")
        || text.contains('@') && text.contains("://"))
    {
        return Vec::new();
    }
    PATTERN.captures_iter(text.as_bytes()).filter_map(|found| Some(found.iter().flatten().last()?.range())).collect()
}

/// Where `text` assigns something to a name that suggests a secret.
pub fn assigned_secrets(text: &str) -> Vec<Range<usize>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(ASSIGNMENT));
    let mut found = Vec::new();
    let mut from = 0;
    if !mentions_secret(&squeezed(text)) {
        return found;
    }
    while let Some(assignment) = PATTERN.captures_at(text.as_bytes(), from) {
        let Some((name, value)) = assignment.get(1).zip(assignment.iter().flatten().last()) else { break };
        let is_secret = is_secret_name(&text[name.range()]);
        found.extend(is_secret.then(|| value.range()));
        // A value may hold assignments of its own, as user data does.
        from = if is_secret { value.end() } else { value.start() };
    }
    found
}

/// Whether a value with this name is probably a secret, as against a setting about one or a pointer to one.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 19] = [
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "accesskeyid",
        "secretkey",
        "privatekey",
        "presharedkey",
        "licensekey",
        "secretstring",
        "secretvalue",
        "credential",
        "credentials",
        "dbpass",
        "passwordwo",
    ];
    let name = squeezed(name);
    ENDINGS.iter().any(|ending| name.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(ending))
}

/// Whether the AWS provider marks an argument of this name sensitive, at any depth of this type.
pub fn is_sensitive_attribute(kind: &str, name: &str) -> bool {
    static MARKED: LazyLock<FxHashSet<(&str, &str)>> = LazyLock::new(|| {
        include_str!("../data/sensitive-attributes.tsv").lines().filter_map(|row| row.split_once('\t')).collect()
    });
    let marked: &FxHashSet<(&str, &str)> = &MARKED;
    marked.contains(&(kind, name))
}

fn squeezed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

fn mentions_secret(squeezed: &str) -> bool {
    ["pass", "pwd", "secret", "token", "key", "credential"].iter().any(|word| squeezed.contains(word))
}
