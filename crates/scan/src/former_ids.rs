//! The IDs that built-in rules had before they were renamed, which stored baselines and users' rule files still carry.

use hardpan_syntax::page;

/// The ID that a rule goes by now. Any ID that is not a former one stays as it is.
pub(crate) fn current_id(id: &str) -> &str {
    // A former ID is an alias in lower case. Other scanners' IDs have capitals, and a user's rule may be named for one.
    let Some(page) = hardpan_corpus::find(id) else {
        return id;
    };
    if page.id() == id || id.contains(char::is_uppercase) {
        return id;
    }

    match page::parse(page.text()) {
        Ok((front, _)) if front.aliases.iter().any(|alias| alias == id) => page.id(),
        _ => id,
    }
}
