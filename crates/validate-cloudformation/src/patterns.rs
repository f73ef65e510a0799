//! Matches text against the regular expressions of schemas and parameters.

use std::sync::Arc;

use hardpan_syntax::memo::Memo;
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::util::syntax;

/// Longer text is a script or a document, whose pattern says next to nothing.
const MAX_TEXT_BYTES: usize = 2048;
const MAX_PATTERN_BYTES: usize = 2048;
const MAX_COMPILED_BYTES: usize = 256 << 10;

const LOOKAROUNDS: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

/// Java's classes, with their ASCII members. Unicode's take milliseconds to compile, so only ASCII text is judged.
const CLASSES: [(&str, &str); 7] = [
    (r"\p{L}", "[a-zA-Z]"),
    (r"\p{N}", "[0-9]"),
    (r"\p{Z}", "[ ]"),
    (r"\p{Alnum}", "[a-zA-Z0-9]"),
    (r"\p{Alpha}", "[a-zA-Z]"),
    (r"\p{Digit}", "[0-9]"),
    (r"\p{ASCII}", "[[:ascii:]]"),
];

/// Whether the pattern is certainly nowhere in the text. One that cannot be compiled refuses nothing.
pub(crate) fn refuses(pattern: &str, text: &str) -> bool {
    static COMPILED: Memo<String, Option<Arc<PikeVM>>> = Memo::bounded(1024);

    if !text.is_ascii()
        || text.len() > MAX_TEXT_BYTES
        || text.contains('\n')
        || pattern.len() > MAX_PATTERN_BYTES
    {
        return false;
    }
    match COMPILED.get(pattern, || compile(pattern)) {
        Some(regex) => !regex.is_match(&mut regex.create_cache(), text),
        None => false,
    }
}

/// The engine has no lookarounds. Without them a pattern only accepts more.
fn without_lookarounds(pattern: &str) -> String {
    let mut kept = String::new();
    // How many groups are open inside a lookaround, its own included.
    let mut depth = 0;
    let (mut is_in_class, mut is_escaped) = (false, false);
    for (position, character) in pattern.char_indices() {
        let is_plain = std::mem::take(&mut is_escaped);
        let was_inside = depth > 0;
        match character {
            _ if is_plain => {}
            '\\' => is_escaped = true,
            '[' | ']' => is_in_class = character == '[',
            '(' if !is_in_class => {
                let opens = LOOKAROUNDS
                    .iter()
                    .any(|start| pattern[position..].starts_with(start));
                depth += usize::from(was_inside || opens);
            }
            ')' if !is_in_class && was_inside => depth -= 1,
            _ => {}
        }
        match (was_inside, depth > 0) {
            (false, false) => kept.push(character),
            (false, true) => kept.push_str("(?:)"),
            _ => {}
        }
    }
    kept
}

fn compile(pattern: &str) -> Option<Arc<PikeVM>> {
    // These are word boundaries here, and plain characters to Java.
    let mut pattern = without_lookarounds(pattern)
        .replace(r"\<", "<")
        .replace(r"\>", ">");
    for (class, members) in CLASSES {
        pattern = pattern.replace(class, members);
    }

    let regex = PikeVM::builder()
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .thompson(
            thompson::Config::new()
                .utf8(false)
                .which_captures(thompson::WhichCaptures::Implicit)
                .nfa_size_limit(Some(MAX_COMPILED_BYTES)),
        )
        .build(&pattern);
    regex.ok().map(Arc::new)
}
