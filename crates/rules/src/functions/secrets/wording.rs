//! The texts that often stand where a secret could, and are none: pointers, placeholders, names and addresses.

use hardpan_model::secrets;

use hardpan_model::value::text::HOLE;

/// How the address of a secret starts. `AQIC` opens what KMS has encrypted.
const POINTER_STARTS: [&str; 11] = [
    "arn:",
    "/",
    "./",
    "../",
    "~/",
    "alias/",
    "ssm:",
    "secretsmanager:",
    "vault:",
    "file:",
    "AQIC",
];

/// Step Functions' paths and functions, and the variables of API Gateway's and AppSync's mappings.
const MAPPING_STARTS: [&str; 12] = [
    "$$.",
    "States.",
    "$states.",
    "$context.",
    "$ctx.",
    "$input.",
    "$util.",
    "$request.",
    "$stageVariables.",
    "stageVariables.",
    "context.",
    "method.request.",
];

/// What marks a gap in a template.
const TEMPLATE_MARKERS: [&str; 6] = ["{{", "${", "$(", "#{", "%s", HOLE];

/// What encloses a word that is to be replaced, as in `<password>`.
const BRACKETS: [(&str, &str); 6] = [
    ("<", ">"),
    ("{", "}"),
    ("[", "]"),
    ("%", "%"),
    ("__", "__"),
    ("@", "@"),
];

/// A value that holds one of these is a placeholder.
const PLACEHOLDER_PARTS: [&str; 20] = [
    "notreal",
    "notareal",
    "notasecret",
    "changeme",
    "changeit",
    "changethis",
    "replace",
    "placeholder",
    "dummy",
    "fake",
    "mock",
    "todo",
    "your",
    "xxxx",
    "redacted",
    "notset",
    "notused",
    "setme",
    "updateme",
    "override",
];

/// These are placeholders only when they are the whole value.
const PLACEHOLDER_WORDS: [&str; 9] = [
    "", "test", "example", "sample", "default", "empty", "initial", "value", "unused",
];

/// Whether it says where a secret is, or is to be filled in by something else.
pub(super) fn is_pointer(value: &str) -> bool {
    is_variable(value)
        || POINTER_STARTS.iter().any(|start| value.starts_with(start))
        || MAPPING_STARTS.iter().any(|start| value.starts_with(start))
        || TEMPLATE_MARKERS.iter().any(|marker| value.contains(marker))
        || BRACKETS
            .iter()
            .any(|(open, close)| value.starts_with(open) && value.ends_with(close))
}

/// Such as `$DB_PASSWORD`, or the JSON path `$.password`.
fn is_variable(value: &str) -> bool {
    let Some(name) = value.strip_prefix('$') else {
        return false;
    };
    name.starts_with('.')
        || name
            .chars()
            .all(|c| c.is_ascii_alphabetic() || "_:-".contains(c))
}

/// Such as `CHANGE_ME` or `example`. Case and punctuation do not count.
pub(super) fn is_placeholder(value: &str) -> bool {
    let letters: String = value
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    PLACEHOLDER_WORDS.contains(&letters.as_str())
        || PLACEHOLDER_PARTS.iter().any(|part| letters.contains(part))
}

/// Such as `DB_PASSWORD` or `prod/db/password`, which say where to look.
pub(super) fn names_a_secret(value: &str) -> bool {
    is_identifier(value)
        && (value.contains('/') || (value.contains('_') && secrets::is_secret_name(value)))
}

/// Whether it is a host name, or ordinary words that do not call themselves a secret.
pub(super) fn is_plain(value: &str) -> bool {
    let has_digits = value.contains(|c: char| c.is_ascii_digit());
    let is_host_name = value.matches('.').count() >= 2;
    if has_digits && !is_host_name {
        return false;
    }

    let lower = value.to_ascii_lowercase();
    is_identifier(value) && !lower.contains("secret") && !lower.contains("pass")
}

pub(super) fn is_email_address(value: &str) -> bool {
    let Some((user, host)) = value.split_once('@') else {
        return false;
    };
    let Some((_, top_level)) = host.rsplit_once('.') else {
        return false;
    };
    is_identifier(&user.replace('+', "."))
        && is_identifier(host)
        && top_level.chars().all(|c| c.is_ascii_lowercase())
}

/// Whether it reads as words joined into an identifier, as against something random.
pub(super) fn is_identifier(value: &str) -> bool {
    value.split(['-', '_', '/', '.', ':']).all(is_word)
}

/// Whether it is letters and then at most two digits. It is all in capitals, or has no more than camel case would.
fn is_word(text: &str) -> bool {
    let letters = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let digit_count = text.len() - letters.len();
    if digit_count > 2 || !letters.chars().all(|c| c.is_ascii_alphabetic()) {
        return false;
    }

    let capitals = letters.chars().filter(char::is_ascii_uppercase).count();
    capitals == letters.len() || capitals * 3 <= letters.len() + 2
}
