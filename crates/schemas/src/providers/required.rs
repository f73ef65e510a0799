//! The fields that a release demands, though its schema calls them optional.
//!
//! The plugin framework checks a required block in code, and a schema is widened by the other releases of its major.
//! `scripts/check_examples.py --learn` writes the table from the provider's errors. A row has a type, a major and a
//! path. With `choice` for its major, the path is only the member of a group that examples take.

const TABLE: &str = include_str!("../../data/required.tsv");

/// The dotted paths that a type demands in one major, or with `None`, in any.
pub fn paths_of(kind: &str, major: Option<u32>) -> Vec<&'static str> {
    let mut paths = Vec::new();
    for line in TABLE.lines() {
        if let Some(rest) = line
            .strip_prefix(kind)
            .and_then(|rest| rest.strip_prefix('\t'))
            && let Some((own_major, path)) = rest.split_once('\t')
            && major.is_none_or(|major| own_major.parse() == Ok(major))
        {
            paths.push(path);
        }
    }
    paths
}
