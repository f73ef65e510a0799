//! The instance types and engine versions that AWS offers in any Region. `scripts/offerings.py` writes the data.

use std::str::Split;

use crate::table;

const TABLE: &str = include_str!("../data/offerings.tsv");

/// The instance types of a service such as `ec2`, or of an Aurora engine. `None` if the table lacks it.
pub fn instance_types(service: &str) -> Option<Split<'static, char>> {
    row(&format!("types/{service}"))
}

/// The versions of an engine such as `postgres` or `redis`. `None` if the table lacks it.
pub fn engine_versions(engine: &str) -> Option<Split<'static, char>> {
    row(&format!("versions/{engine}"))
}

fn row(key: &str) -> Option<Split<'static, char>> {
    let (_, values) = table::find_sorted(TABLE, key)?.split_once('\t')?;
    Some(values.split(' '))
}
