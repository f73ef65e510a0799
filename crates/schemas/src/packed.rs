//! Reads the schemas that `build.rs` packed.
//!
//! An edition is one file under `data/`, such as `aws-6` or `cloudformation`. It has a header, and a line of JSON for
//! each type. Only the types that are asked for are unpacked.

use std::cell::RefCell;

use zstd::bulk::Decompressor;
use zstd::zstd_safe;

use crate::table;

hardpan_embed::blobs!();

/// An edition, and the first line of its file.
const HEADERS: &str = include_str!(concat!(env!("OUT_DIR"), "/headers.tsv"));
/// A type, the editions that have it, and where its record starts. Sorted by type.
const INDEX: &str = include_str!(concat!(env!("OUT_DIR"), "/index.tsv"));

/// Each edition, with the JSON of its header.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    table::pairs(HEADERS)
}

/// The types of an edition, in order.
pub fn names(edition: &str) -> impl Iterator<Item = &'static str> {
    table::pairs(INDEX).filter_map(move |(name, rest)| {
        let (editions, _) = rest.split_once('\t')?;
        let has_it = editions.split(',').any(|other| other == edition);
        has_it.then_some(name)
    })
}

/// The JSON of one type in one edition.
pub fn line(edition: &str, name: &str) -> Option<String> {
    let mut columns = table::find_sorted(INDEX, name)?.split('\t').skip(1);
    let position = columns
        .next()?
        .split(',')
        .position(|other| other == edition)?;
    let start = columns.next()?.parse().ok()?;

    let record = unpack(&SCHEMA_RECORDS[start..]).expect("the build packed this record");
    record.lines().nth(position).map(str::to_owned)
}

/// The text of the first frame in `frames`.
fn unpack(frames: &[u8]) -> Option<String> {
    thread_local! {
        static DECOMPRESSOR: RefCell<Option<Decompressor<'static>>> =
            RefCell::new(Decompressor::with_dictionary(SCHEMA_DICTIONARY).ok());
    }

    let frame = &frames[..zstd_safe::find_frame_compressed_size(frames).ok()?];
    let size = zstd_safe::get_frame_content_size(frame).ok()??;
    let bytes = DECOMPRESSOR.with_borrow_mut(|decompressor| {
        decompressor.as_mut()?.decompress(frame, size as usize).ok()
    })?;
    String::from_utf8(bytes).ok()
}
