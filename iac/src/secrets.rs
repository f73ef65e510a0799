//! Recognises secrets. Rules that report them and the redaction of output share this, so what one finds the other hides.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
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

/// How the names of secrets end, in lower case and without separators.
const ENDINGS: [&str; 24] = [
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
    "passwords",
    "adminpass",
    "userpass",
    "rootpass",
    "secretstringwo",
];

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
}

/// Where `text` holds a credential of a recognised form, or Base64 that hides a secret.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    let hides_one = |inner: &str| !plain_credentials(inner).is_empty() || !assigned_secrets(inner).is_empty();
    let encoded = encoded_texts(text).filter(|(_, inner)| hides_one(inner)).map(|(range, _)| range);
    plain_credentials(text).into_iter().chain(encoded).collect()
}

/// The runs of Base64 in `text` that decode to text.
pub fn encoded_texts(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    const SHORTEST: usize = 16;
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
    runs.filter(|run| run.len() >= SHORTEST).filter_map(move |run| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        // A run that was cut short still decodes up to its last whole group.
        let bytes = STANDARD_NO_PAD.decode(run).or_else(|_| STANDARD_NO_PAD.decode(&run[..run.len() / 4 * 4])).ok()?;
        Some((start..start + run.len(), String::from_utf8(bytes).ok()?))
    })
}

/// Where `text` holds a credential of a recognised form, unencoded.
pub fn plain_credentials(text: &str) -> Vec<Range<usize>> {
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
    secret_assignments(text).into_iter().map(|(_, value)| value).collect()
}

/// The name and the value of each such assignment.
pub fn secret_assignments(text: &str) -> Vec<(Range<usize>, Range<usize>)> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(ASSIGNMENT));
    let mut found = Vec::new();
    let mut from = 0;
    if !text.contains(['=', ':']) || !mentions_secret(text) {
        return found;
    }
    while let Some(assignment) = PATTERN.captures_at(text.as_bytes(), from) {
        let Some((name, value)) = assignment.get(1).zip(assignment.iter().flatten().last()) else { break };
        let is_secret = is_secret_name(&text[name.range()]);
        found.extend(is_secret.then(|| (name.range(), value.range())));
        // A value may hold assignments of its own, as user data does.
        from = if is_secret { value.end() } else { value.start() };
    }
    found
}

/// Whether a value with this name is probably a secret, as against a setting about one or a pointer to one.
pub fn is_secret_name(name: &str) -> bool {
    secret_ending(name).is_some()
}

/// The longest known ending of a secret's name that this name has, such as `password` or `apikey`.
pub fn secret_ending(name: &str) -> Option<&'static str> {
    let backwards = || {
        let letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        letters.skip_while(u8::is_ascii_digit).map(|letter| letter.to_ascii_lowercase())
    };
    let last = backwards().next()?;
    let fits =
        |ending: &&str| ending.as_bytes().ends_with(&[last]) && ending.bytes().rev().eq(backwards().take(ending.len()));
    ENDINGS.into_iter().filter(fits).max_by_key(|ending| ending.len())
}

/// Whether the AWS provider marks an argument of this name sensitive, at any depth of this type.
pub fn is_sensitive_attribute(kind: &str, name: &str) -> bool {
    static MARKED: LazyLock<FxHashSet<(&str, &str)>> = LazyLock::new(|| {
        include_str!("../data/sensitive-attributes.tsv").lines().filter_map(|row| row.split_once('\t')).collect()
    });
    let marked: &FxHashSet<(&str, &str)> = &MARKED;
    marked.contains(&(kind, name))
}

fn mentions_secret(text: &str) -> bool {
    let mut before_signs =
        text.match_indices(['=', ':']).map(|(at, _)| &text[text.floor_char_boundary(at.saturating_sub(64))..at]);
    before_signs.any(is_secret_name)
}
