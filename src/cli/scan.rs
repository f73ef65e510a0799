//! `hardpan scan`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use hardpan_iac::terraform;
use hardpan_rules::Severity;

use super::agent::model::ModelArgs;
use super::scan_input::InputArgs;
use super::{FINDINGS, UNREADABLE, output};
use crate::agent::{provider::Client, review};
use crate::report::{Format, Options, counted};
use crate::scan::{Baseline, FRAMEWORKS, Gate, Request, Scanner, SecondOpinion, Workspace};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// text, json, sarif, markdown or junit. Give several, each as FORMAT=FILE or with --output
    #[arg(long, short, default_value = "text", env = "HARDPAN_FORMAT", value_delimiter = ',', value_parser = destination)]
    format: Vec<Destination>,
    /// A file for each format, or one folder for them all; `-` is standard output
    #[arg(long, short, value_name = "PATH")]
    output: Vec<PathBuf>,
    /// Exit with 1 for findings of this severity or worse; `none` only reports [default: high]
    #[arg(long, value_name = "SEVERITY", env = "HARDPAN_FAIL_ON")]
    fail_on: Option<Gate>,
    /// In text and Markdown, also list low and info findings; in text, fold nothing
    #[arg(long, short)]
    all: bool,
    /// In text and Markdown, list all results of this rule and no others. The exit status stays the same
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    show: Vec<String>,
    /// Treat the findings in this baseline as accepted
    #[arg(long, value_name = "FILE", env = "HARDPAN_BASELINE")]
    baseline: Option<PathBuf>,
    /// Store the current findings as a baseline, and do not fail on them
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// Also report by the controls of this framework
    #[arg(long, value_parser = FRAMEWORKS, ignore_case = true)]
    framework: Option<String>,
    /// Also send each resource, secrets masked, to a model for a second opinion
    #[arg(long)]
    review: bool,
    /// Exit with 1 for the model's findings of this severity or worse too
    #[arg(long, value_name = "SEVERITY", requires = "review")]
    review_fail_on: Option<Gate>,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone)]
struct Destination {
    format: Format,
    /// `None` is standard output.
    file: Option<PathBuf>,
}

fn destination(text: &str) -> Result<Destination, &'static str> {
    let (name, file) = text.split_once('=').map_or((text, None), |(name, file)| (name, Some(file.into())));
    let format = Format::from_str(name, true).map_err(|_| "the formats are text, json, sarif, markdown and junit")?;
    Ok(Destination { format, file })
}

pub fn run(args: Args) -> Result<ExitCode> {
    let destinations = destinations(args.format, &args.output)?;
    let request = Request {
        baseline: args.baseline,
        no_baseline: args.write_baseline.is_some(),
        framework: args.framework,
        ..args.input.request()?
    };
    let reviewer = args.review.then(|| Client::new(args.model.settings()?)).transpose()?;
    let scanner = Scanner::new(&request)?;
    let rules = scanner.rules.ids_of(&args.show)?;
    let report = match &reviewer {
        Some(client) => review::scan(client, &scanner, args.review_fail_on.and_then(|gate| gate.0))?,
        None => scanner.run()?,
    };
    let gate = args.fail_on.or(scanner.settings.fail_on).unwrap_or_default();
    let least_shown = if args.all { Severity::Info } else { Severity::Medium };
    let shown_from = gate.0.map_or(least_shown, |least| least.min(least_shown));
    let files = destinations.iter().filter_map(|one| one.file.as_deref()).chain(args.write_baseline.as_deref());
    refuse_inputs(files, &scanner.workspace)?;
    let (base, in_full) = (&scanner.workspace.base, args.all || !rules.is_empty());
    let suggests_baseline = args.write_baseline.is_none() && report.summary.in_baseline == 0 && report.fails(gate);
    let options = Options { shown_from, rules: &rules, in_full, suggests_baseline, fails_from: gate.0, base };
    for Destination { format, file } in destinations {
        let render = || format.render(&report, options);
        match file {
            Some(file) if format == Format::Text => save(&file, &output::uncoloured(&render()?))?,
            Some(file) => save(&file, &render()?)?,
            None if format == Format::Json => output::print_json(&report)?,
            None => output::print(&render()?)?,
        }
    }
    let status = match &args.write_baseline {
        Some(_) if !report.errors.is_empty() => {
            bail!(
                "the baseline was not written, because some input could not be read; mend it, or name it under `exclude` in hardpan.toml"
            )
        }
        _ if !report.errors.is_empty() => UNREADABLE,
        Some(file) => {
            save(file, &Baseline::of(&scanner, &report, file)?.to_json()?)?;
            let (findings, file) = (counted(report.findings.len(), "finding"), file.display());
            let _ =
                writeln!(std::io::stderr(), "Stored {findings} in {file}. Scan with --baseline {file} to accept them.");
            0
        }
        None if report.review.as_ref().is_some_and(SecondOpinion::is_broken) => UNREADABLE,
        None if report.review.iter().any(|review| review.findings.iter().any(|one| review.fails(one))) => FINDINGS,
        None if report.fails(gate) => FINDINGS,
        None => 0,
    };
    // The process is about to end, and freeing a large scan piece by piece takes a good part of its time.
    std::mem::forget((report, scanner));
    Ok(ExitCode::from(status))
}

/// Gives the `--output` paths to the formats that name no file of their own.
fn destinations(mut all: Vec<Destination>, outputs: &[PathBuf]) -> Result<Vec<Destination>> {
    let mut open: Vec<_> = all.iter_mut().filter(|one| one.file.is_none()).collect();
    let is_folder = |path: &PathBuf| path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    match outputs {
        [] => {}
        [folder] if open.len() > 1 || is_folder(folder) => {
            for one in open {
                one.file = Some(folder.join("hardpan").with_extension(one.format.extension()));
            }
        }
        files if files.len() == open.len() => {
            open.iter_mut().zip(files).for_each(|(one, file)| one.file = Some(file.clone()));
        }
        _ => bail!("give one --output for each --format, or one folder for them all"),
    }
    all.iter_mut().for_each(|one| drop(one.file.take_if(|file| file.as_os_str() == "-")));
    if all.iter().filter(|one| one.file.is_none()).count() > 1 {
        bail!("only one format can go to standard output; write the others as FORMAT=FILE, or give --output DIR");
    }
    Ok(all)
}

/// In `scan --write-baseline main.tf`, the file was meant as the input.
fn refuse_inputs<'a>(written: impl Iterator<Item = &'a Path>, workspace: &Workspace) -> Result<()> {
    for (file, real) in written.filter_map(|file| Some((file, file.canonicalize().ok().filter(|real| real.is_file())?)))
    {
        let is_same =
            |path: &Path| path.file_name() == real.file_name() && path.canonicalize().is_ok_and(|path| path == real);
        let is_terraform = terraform::is_source_file(&real) || terraform::is_variables_file(&real);
        if is_terraform || workspace.sources.files().iter().any(|source| is_same(&source.path)) {
            bail!("{} is code to scan, and would be overwritten; name another file to write", file.display());
        }
    }
    Ok(())
}

fn save(file: &Path, text: &str) -> Result<()> {
    crate::files::replace(file, text.as_bytes()).with_context(|| format!("cannot write {}", file.display()))
}
