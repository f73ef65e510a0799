//! Finds the name that a misspelt one was meant as.

/// The one of `known` that is fewest edits from `name`, ignoring case, if any is near.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_EDITS: usize = 3;
    const LETTERS_PER_EDIT: usize = 4;

    let name = name.to_ascii_lowercase();
    let allowed = MAX_EDITS.min(name.len() / LETTERS_PER_EDIT);

    let (edits, _, meant) = known
        .into_iter()
        .filter(|other| other.len().abs_diff(name.len()) <= allowed)
        .map(|other| {
            // Of two that are as near, the one that merely goes on is likelier.
            let lower = other.to_ascii_lowercase();
            let edits = strsim::osa_distance(&name, &lower);
            (edits, !lower.starts_with(&name), other)
        })
        .min()?;
    if edits > allowed { None } else { Some(meant) }
}
