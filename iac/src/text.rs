//! Turns a file's bytes into text.

use std::io;
use std::path::Path;

/// Decodes UTF-8, or UTF-16 with a byte order mark. The mark is dropped, and a stray byte becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn read(path: &Path) -> io::Result<String> {
    std::fs::read(path).map(|bytes| decode(&bytes))
}
