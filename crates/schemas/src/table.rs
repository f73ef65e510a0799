//! Reads the tables under `data/`. Tabs separate the columns, and a line that starts with `#` is a comment.

use std::cmp::Ordering;

/// The rows of a table with two columns.
pub fn pairs(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    lines(table).filter_map(|line| line.split_once('\t'))
}

/// The rows of a table with any number of columns.
pub fn rows(table: &'static str) -> impl Iterator<Item = Vec<&'static str>> {
    lines(table).map(|line| line.split('\t').collect())
}

/// The row whose first column is `key`, in a large table that is sorted by that. Only a few of its pages are touched.
pub fn find_sorted(table: &'static str, key: &str) -> Option<&'static str> {
    let mut rest = table;
    while !rest.is_empty() {
        let middle = rest.floor_char_boundary(rest.len() / 2);
        let start = rest[..middle].rfind('\n').map_or(0, |end| end + 1);
        let (row, after) = rest[start..]
            .split_once('\n')
            .unwrap_or((&rest[start..], ""));

        match row.split('\t').next()?.cmp(key) {
            Ordering::Equal => return Some(row),
            Ordering::Less => rest = after,
            Ordering::Greater => rest = &rest[..start],
        }
    }
    None
}

/// Stops at a row that its table's reader does not know. The tables are embedded, so any test that uses one finds this.
pub fn malformed(row: &[&str]) -> ! {
    panic!("a table in crates/schemas/data has a malformed row: {row:?}")
}

fn lines(table: &'static str) -> impl Iterator<Item = &'static str> {
    table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}
