//! Tells a secret from a name, a pointer or a placeholder. Redaction hides more than this accepts, never less.

use hardpan_iac::secrets;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// An argument that AWS takes as the secret, so that even `changeme` becomes a working password.
    Applied,
    /// A value that only its name marks as one.
    Named,
}

/// How much a name says about its value.
#[derive(PartialEq, Eq)]
enum Hint {
    Password,
    Key,
    /// `secret`, `token` and `credentials` label a secret's name about as often as a secret.
    Vague,
}

fn hint(name: &str) -> Option<Hint> {
    const HARMLESS: [&str; 12] = [
        "nopasswd",
        "oldpwd",
        "clienttoken",
        "creationtoken",
        "idempotencytoken",
        "requesttoken",
        "nexttoken",
        "servicetoken",
        "verificationtoken",
        "dkimtoken",
        "changetoken",
        "locktoken",
    ];
    const KEYS: [&str; 5] = ["clientsecret", "sharedsecret", "authtoken", "accesstoken", "apitoken"];
    let ending = secrets::secret_ending(name)?;
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    match ending {
        _ if ends_with_any(&HARMLESS) => None,
        _ if ending.contains("pass") || ending == "pwd" => Some(Hint::Password),
        _ if ends_with_any(&KEYS) => Some(Hint::Key),
        "secret" | "token" | "credential" | "credentials" | "privatekey" => Some(Hint::Vague),
        _ => Some(Hint::Key),
    }
}

/// Whether the name alone shows that its value is a secret, and no switch about one or name of one.
pub(super) fn is_surely_named(name: &str) -> bool {
    const SWITCHES: [&str; 12] =
        ["create", "enable", "use", "manage", "generate", "require", "allow", "rotate", "has", "is", "store", "get"];
    let is_switch = SWITCHES.iter().any(|verb| {
        name.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb))
            && name[verb.len()..].starts_with(|c: char| !c.is_ascii_lowercase())
            && !name.to_ascii_lowercase().starts_with("user")
    });
    !is_switch && hint(name).is_some_and(|hint| hint != Hint::Vague)
}

pub(super) fn is_secret(name: &str, value: &str, usage: Use) -> bool {
    let Some(hint) = hint(name) else { return false };
    let value = value.trim();
    if value.len() < 3 || is_pointer(value) || is_setting(value) {
        return false;
    }
    // Secret stores also hold plain settings, and stand-ins that are overwritten later.
    let is_stored = secrets::secret_ending(name).is_some_and(|ending| ending.starts_with("secretstring"));
    let usage = if is_stored { Use::Named } else { usage };
    if usage == Use::Applied && hint == Hint::Password {
        return true;
    }
    if usage == Use::Named && (is_placeholder(value) || value.contains(char::is_whitespace) || names_a_secret(value)) {
        return false;
    }
    match hint {
        Hint::Password => value.len() >= 4,
        _ if value.split([',', ';']).all(is_email_address) => false,
        Hint::Key => value.len() >= 8 && !value.contains("://") && (usage == Use::Applied || !is_plain(value)),
        Hint::Vague => {
            value.len() >= 8
                && !value.contains("://")
                && (usage == Use::Applied && is_key_argument(name) || !is_name(value))
        }
    }
}

/// Whether it is a host name, or ordinary words that do not call themselves a secret.
fn is_plain(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_words = !value.contains(|c: char| c.is_ascii_digit()) || value.matches('.').count() >= 2;
    is_words && is_name(value) && !lower.contains("secret") && !lower.contains("pass")
}

fn is_email_address(value: &str) -> bool {
    let is_host =
        |host: &str| host.rsplit_once('.').is_some_and(|(_, top)| top.chars().all(|c| c.is_ascii_lowercase()));
    value.split_once('@').is_some_and(|(user, host)| is_name(&user.replace('+', ".")) && is_name(host) && is_host(host))
}

/// An access key's ID is public by itself. It matters only as a sign that its secret half is used nearby.
pub(super) fn is_key_id(value: &str) -> bool {
    value.len() == 20 && (value.starts_with("AKIA") || value.starts_with("ASIA"))
}

/// Arguments with a vague name that always hold the secret itself.
fn is_key_argument(name: &str) -> bool {
    matches!(name, "token" | "Token" | "secret_token" | "SecretToken" | "private_key" | "PrivateKey")
}

/// The first secret in a script, a connection string or other free text. In prose, only a credential's form counts.
pub(super) fn secret_in(text: &str, is_prose: bool, counts: impl Fn(&str) -> bool) -> Option<String> {
    let is_real = |range: &std::ops::Range<usize>| {
        let found = &text[range.clone()];
        if !counts(found) {
            return false;
        }
        if found.starts_with("-----BEGIN") {
            return found
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/')
                .any(|run| run.len() >= 32);
        }
        let is_in_url = text[range.end..].starts_with('@');
        !found.to_ascii_lowercase().contains("xxxx")
            && !(is_in_url && (is_prose || is_pointer(found) || is_placeholder(found)))
    };
    let assigned = || {
        let mut assignments = if is_prose { Vec::new() } else { secrets::secret_assignments(text) }.into_iter();
        let found = assignments.find(|(name, value)| {
            counts(&text[value.clone()])
                && is_assigned(&text[name.clone()], &text[name.end..value.start], &text[value.clone()])
        });
        found.map(|(_, value)| value)
    };
    secrets::plain_credentials(text).into_iter().find(is_real).or_else(assigned).map(|range| text[range].to_owned())
}

/// `sign` is all that stands between the name and the value.
fn is_assigned(name: &str, sign: &str, value: &str) -> bool {
    let is_quoted = sign.ends_with(['"', '\'']);
    // Unquoted, it may be part of an ARN, or a program's variable or call.
    let is_shell = sign == "=" && !name.contains(|c: char| c.is_ascii_lowercase());
    let is_code = value.contains(['(', ')', '.']) || !is_shell && !value.contains(|c: char| c.is_ascii_digit());
    (is_quoted || sign != ":" && !is_code) && !value.contains(['$', '`']) && is_secret(name, value, Use::Named)
}

/// Whether it says where a secret is, or is to be filled in by something else.
fn is_pointer(value: &str) -> bool {
    const STARTS: [&str; 11] =
        ["arn:", "/", "./", "../", "~/", "alias/", "ssm:", "secretsmanager:", "vault:", "file:", "AQIC"];
    const MARKERS: [&str; 6] = ["{{", "${", "$(", "#{", "%s", "\u{1}"];
    const BRACKETS: [(&str, &str); 6] = [("<", ">"), ("{", "}"), ("[", "]"), ("%", "%"), ("__", "__"), ("@", "@")];
    let is_variable = value.strip_prefix('$').is_some_and(|rest| {
        rest.starts_with('.') || rest.chars().all(|c| c.is_ascii_alphabetic() || "_:-".contains(c))
    });
    // Step Functions' paths and functions, and the variables of API Gateway's and AppSync's mappings.
    const MAPPINGS: [&str; 12] = [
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
    is_variable
        || STARTS.iter().chain(&MAPPINGS).any(|start| value.starts_with(start))
        || MARKERS.iter().any(|marker| value.contains(marker))
        || BRACKETS.iter().any(|(open, close)| value.starts_with(open) && value.ends_with(close))
}

fn is_setting(value: &str) -> bool {
    const WORDS: [&str; 16] = [
        "true",
        "false",
        "yes",
        "off",
        "none",
        "null",
        "nil",
        "n/a",
        "auto",
        "enabled",
        "disabled",
        "required",
        "optional",
        "undefined",
        "unset",
        "prompt",
    ];
    WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
}

fn is_placeholder(value: &str) -> bool {
    const PARTS: [&str; 20] = [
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
    const WHOLE: [&str; 9] = ["", "test", "example", "sample", "default", "empty", "initial", "value", "unused"];
    let letters: String = value.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    WHOLE.contains(&letters.as_str()) || PARTS.iter().any(|part| letters.contains(part))
}

/// Such as `DB_PASSWORD` or `prod/db/password`, which say where to look.
fn names_a_secret(value: &str) -> bool {
    is_name(value) && (value.contains('/') || value.contains('_') && secrets::is_secret_name(value))
}

/// Whether it reads as words joined into an identifier, as against something random.
fn is_name(value: &str) -> bool {
    let is_word = |piece: &str| {
        let letters = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        let capitals = letters.chars().filter(char::is_ascii_uppercase).count();
        piece.len() - letters.len() <= 2
            && letters.chars().all(|c| c.is_ascii_alphabetic())
            && (capitals == letters.len() || capitals * 3 <= letters.len() + 2)
    };
    value.split(['-', '_', '/', '.', ':']).all(is_word)
}
