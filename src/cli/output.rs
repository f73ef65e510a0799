//! Writes a command's result to standard output.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Prints `reply` as JSON, or as what `text` renders.
pub fn show<T: Serialize>(format: Format, reply: &T, text: impl FnOnce(&T) -> String) -> anyhow::Result<()> {
    let rendered = match format {
        Format::Text => text(reply),
        Format::Json => serde_json::to_string_pretty(reply)? + "\n",
    };
    Ok(print(&rendered)?)
}

/// Prints text, dropping its colours for pipes and `NO_COLOR`. A closed pipe is no error, so the exit status stays true.
pub fn print(text: &str) -> io::Result<()> {
    let written = if text.contains('\x1b') {
        anstream::stdout().lock().write_all(text.as_bytes())
    } else {
        io::stdout().lock().write_all(text.as_bytes())
    };
    match written.and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
