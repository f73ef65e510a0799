//! Turns a file's bytes into text.

use std::io;
use std::path::Path;

/// Decodes UTF-8, or UTF-16 with a byte order mark. The mark is dropped, and a stray byte becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// As [`decode`], without copying plain UTF-8: a plan can be hundreds of megabytes.
pub fn decode_owned(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => text,
        Ok(text) => decode(text.as_bytes()),
        Err(error) => decode(error.as_bytes()),
    }
}

pub fn read(path: &Path) -> io::Result<String> {
    std::fs::read(path).map(decode_owned)
}
