//! Writes a command's result to standard output.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// For a reply that can also go into a pull request.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum PageFormat {
    Text,
    Json,
    Markdown,
}

/// Prints `reply` as JSON, or as what `text` renders.
pub fn show<T: Serialize>(
    format: Format,
    reply: &T,
    text: impl FnOnce(&T) -> String,
) -> anyhow::Result<()> {
    match format {
        Format::Text => Ok(print(&text(reply))?),
        Format::Json => Ok(print_json(reply)?),
    }
}

/// Streams the JSON, since a large report's text is several times the size of the report.
pub fn print_json(reply: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut out, reply).map_err(io::Error::from);
    finished(
        written
            .and_then(|()| writeln!(out))
            .and_then(|()| out.flush()),
    )
}

/// Prints text, dropping its colours for pipes and `NO_COLOR`.
pub fn print(text: &str) -> io::Result<()> {
    let written = match anstream::AutoStream::choice(&io::stdout()) {
        _ if !text.contains('\x1b') => io::stdout().lock().write_all(text.as_bytes()),
        // The stream would strip them too, but with a system call for each line.
        anstream::ColorChoice::Never => io::stdout().lock().write_all(uncoloured(text).as_bytes()),
        _ => anstream::stdout().lock().write_all(text.as_bytes()),
    };
    finished(written.and_then(|()| io::stdout().flush()))
}

pub fn uncoloured(text: &str) -> String {
    anstream::adapter::strip_str(text).collect()
}

/// A closed pipe is no error, so the exit status stays true.
fn finished(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
