//! The input that a command could not read, as lines of its text report.

use std::fmt::{self, Write};

use hardpan_scan::Failure;

use crate::plain;

pub fn write_errors(out: &mut impl Write, errors: &[Failure]) -> fmt::Result {
    for error in errors {
        writeln!(
            out,
            "error: {}: {}",
            plain(&error.place()),
            plain(&error.message)
        )?;
    }
    Ok(())
}
