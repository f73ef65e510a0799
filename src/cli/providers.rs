//! `hardpan providers`.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hardpan_reference::providers::{self, Listed, Listing, Problem, import, upgrade};
use hardpan_scan::{Input, counted};
use hardpan_schemas::providers::Library;
use hardpan_syntax::{limits, text};

use super::UNREADABLE;
use super::host::text::{notes, printable, table};
use super::output::{Format, show};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, global = true)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the providers and releases whose schemas are built in or imported
    List,
    /// Add what `terraform providers schema -json` prints, for any provider or release
    Import {
        /// That output, or - for standard input
        file: PathBuf,
        /// The release, as 1.2.3 or NAME=1.2.3; by default the one in .terraform.lock.hcl
        #[arg(long)]
        release: Vec<String>,
    },
    /// List what your code uses that a later major removes or changes
    Upgrade {
        #[arg(default_value = ".", value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// A major or a release [default: the newest]
        #[arg(long, value_name = "VERSION")]
        to: Option<String>,
        /// A name or a source [default: aws, or the only one in use that has that major]
        #[arg(long)]
        provider: Option<String>,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    let library = Library::of_user();
    let listing = match args.command {
        Command::List => providers::list(&library),
        Command::Import { file, release } => import_file(&file, release, &library)
            .with_context(|| format!("cannot import {}", file.display()))?,
        Command::Upgrade {
            paths,
            to,
            provider,
        } => {
            let scan = hardpan_scan::Request {
                input: Input::Paths(paths),
                ..Default::default()
            };
            let reply = upgrade::run(&upgrade::Request { scan, provider, to }, &library)?;
            show(args.format, &reply, planned)?;
            return Ok(exit_code(reply.errors.is_empty()));
        }
    };
    show(args.format, &listing, listed)?;

    for Problem { subject, message } in &listing.errors {
        let line = printable(&format!("{subject}: {message}"));
        writeln!(std::io::stderr(), "error: {line}")?;
    }
    Ok(exit_code(listing.errors.is_empty()))
}

fn exit_code(has_read_all: bool) -> ExitCode {
    if has_read_all {
        return ExitCode::SUCCESS;
    }
    ExitCode::from(UNREADABLE)
}

fn import_file(file: &Path, releases: Vec<String>, library: &Library) -> Result<Listing> {
    let text = if file == "-" {
        read_standard_input()?
    } else {
        text::read(file)?
    };

    let folders = file.parent().into_iter().chain([Path::new(".")]);
    let request = import::Request {
        text,
        releases,
        folders: folders.map(Path::to_owned).collect(),
    };
    import::run(&request, library)
}

fn read_standard_input() -> Result<String> {
    let mut bytes = Vec::new();
    let mut input = std::io::stdin().take(limits::FILE_BYTES + 1);
    input.read_to_end(&mut bytes)?;
    ensure!(
        input.limit() > 0,
        "it is larger than the limit of {} MiB",
        limits::FILE_BYTES >> 20
    );
    Ok(text::decode_owned(bytes))
}

fn listed(listing: &Listing) -> String {
    let header = ["SOURCE", "RELEASE", "RESOURCES", "DATA SOURCES", "FROM"];
    let mut text = table(header, listing.providers.iter().map(row)) + &notes(&listing.notes);
    if let Some(folder) = &listing.folder
        && listing.providers.iter().any(|listed| listed.imported)
    {
        text += &format!("\nImports are in {}\n", folder.display());
    }
    text
}

fn row(listed: &Listed) -> [String; 5] {
    let origin = match listed.names_up_to {
        _ if listed.imported => "imported".to_owned(),
        Some(later) => format!("built in, with names up to {later}"),
        None => "built in".to_owned(),
    };
    [
        listed.source.clone(),
        listed.release.to_string(),
        listed.resources.to_string(),
        listed.data_sources.to_string(),
        origin,
    ]
}

fn planned(reply: &upgrade::Reply) -> String {
    let mut lines = Vec::new();
    for upgrade::Root { root, from } in &reply.roots {
        lines.push(format!("{root}  {} {from} -> {}", reply.provider, reply.to));
    }

    let changes = Vec::from_iter(&reply.changes);
    for group in changes.chunk_by(|a, b| a.kind.heading() == b.kind.heading()) {
        lines.extend([String::new(), format!("{}:", group[0].kind.heading())]);
        for change in group {
            lines.push(format!(
                "  {}:{}  {}",
                change.file, change.line, change.address
            ));
            lines.push(format!("    {}", change.message));
        }
    }

    if !reply.roots.is_empty() {
        lines.extend([
            String::new(),
            format!("{} to look at.", counted(changes.len(), "change")),
        ]);
    }
    for error in &reply.errors {
        let line = error
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        lines.push(format!("error: {}{line}: {}", error.file, error.message));
    }
    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    text + &notes(&reply.notes)
}
