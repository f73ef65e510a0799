//! The report for a terminal.

use std::fmt::{Error, Write};

use anstyle::{AnsiColor, Style};
use hardpan_rules::Severity;
use indexmap::IndexMap;

use super::{ByPlace, Options, counted, grouped, plain, totals};
use crate::scan::{Compliance, Finding, Location, Report, Status, Undetermined};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const PLACE: Style = AnsiColor::Cyan.on_default();
/// Long lists are cut to this, with a count of the rest, unless everything is asked for.
const FEW: usize = 10;

pub fn style_of(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Critical => AnsiColor::Magenta,
        Severity::High => AnsiColor::Red,
        Severity::Medium => AnsiColor::Yellow,
        Severity::Low => AnsiColor::Blue,
        Severity::Info => AnsiColor::White,
    };
    colour.on_default().bold()
}

pub(super) fn render(report: &Report, options: Options) -> Result<String, Error> {
    let mut out = String::new();
    let most = if options.shown_from == Severity::Info { usize::MAX } else { FEW };
    for (first, places) in grouped(report, options.shown_from) {
        rule(&mut out, first, &places)?;
    }
    section(&mut out, "Undetermined", doubts(report, options.shown_from), most)?;
    let suppressed = report.suppressed.iter().filter(|one| one.source != "baseline");
    let suppressed = suppressed
        .map(|one| format!("{}  {}  {}  {}", place(&one.at), one.rule, plain(&one.resource), plain(&one.reason)));
    section(&mut out, "Suppressed", suppressed.collect(), most)?;
    let unused =
        report.unused_suppressions.iter().map(|one| plain(&format!("{}  {}: {}", one.source, one.rule, one.reason)));
    section(&mut out, "Unused suppressions", unused.collect(), most)?;
    if let Some(compliance) = &report.compliance {
        controls(&mut out, compliance)?;
    }
    for error in &report.errors {
        let red = style_of(Severity::High);
        writeln!(out, "{red}error{red:#}: {PLACE}{}{PLACE:#}: {}", plain(&error.place()), plain(&error.message))?;
    }
    writeln!(out, "{BOLD}{}.{BOLD:#}", totals(&report.summary))?;
    if report.findings.iter().any(|finding| finding.severity < options.shown_from) {
        writeln!(out, "{DIM}Findings below {} are only counted; --all lists them.{DIM:#}", options.shown_from)?;
    }
    report.review.iter().try_for_each(|review| super::opinion::text(&mut out, review))?;
    Ok(out)
}

fn place(at: &Location) -> String {
    format!("{PLACE}{}:{}{PLACE:#}", plain(&at.file), at.line)
}

fn rule(out: &mut String, first: &Finding, places: &ByPlace) -> Result<(), Error> {
    let (about, colour) = (&first.about, style_of(first.severity));
    writeln!(
        out,
        "{colour}{}{colour:#} {BOLD}{}{BOLD:#} {DIM}[{}]{DIM:#}",
        first.severity,
        plain(about.title()),
        plain(&about.rule)
    )?;
    for ((at, message), instances) in places {
        let more = instances.len() - 1;
        let more = if more == 0 { String::new() } else { format!(" and {}", counted(more, "more instance")) };
        writeln!(out, "  {}  {}{more}", place(at), plain(&instances[0].resource))?;
        if !instances[0].snippet.is_empty() {
            writeln!(out, "  {DIM}{:>5} │{DIM:#} {}", at.line, plain(&instances[0].snippet))?;
        }
        if *message != about.title() {
            writeln!(out, "        {DIM}│{DIM:#} {colour}{}{colour:#}", plain(message))?;
        }
        for call in &instances[0].calls {
            writeln!(
                out,
                "        {DIM}│ through {} at {}:{}{DIM:#}",
                plain(&call.module),
                plain(&call.at.file),
                call.at.line
            )?;
        }
    }
    writeln!(out, "{}", wrapped(&plain(&about.remedy)))?;
    writeln!(out, "  {DIM}Why: hardpan explain {}{DIM:#}\n", plain(&about.rule))
}

fn wrapped(text: &str) -> String {
    const WIDTH: usize = 100;
    let mut lines = vec![String::from(" ")];
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n")
}

/// One entry for each thing that would settle some checks.
fn doubts(report: &Report, least: Severity) -> Vec<String> {
    let mut by_cause = IndexMap::<&str, Vec<&Undetermined>>::new();
    for entry in report.undetermined.iter().filter(|entry| entry.severity.is_none_or(|severity| severity >= least)) {
        by_cause.entry(&entry.reason).or_default().push(entry);
    }
    let entry = |entries: Vec<&Undetermined>| {
        let first = entries[0];
        let what =
            first.rule.as_ref().map_or_else(|| first.resource.clone(), |rule| format!("{rule} on {}", first.resource));
        let more = if entries.len() == 1 { String::new() } else { format!(" and {} more", entries.len() - 1) };
        let (reason, advice) = (plain(&first.reason), plain(&first.advice));
        format!("{}  {}{more}: {reason}\n    {DIM}{advice}{DIM:#}", place(&first.at), plain(&what))
    };
    by_cause.into_values().map(entry).collect()
}

fn section(out: &mut String, title: &str, entries: Vec<String>, most: usize) -> Result<(), Error> {
    if entries.is_empty() {
        return Ok(());
    }
    writeln!(out, "{BOLD}{title}{BOLD:#}")?;
    entries.iter().take(most).try_for_each(|entry| writeln!(out, "  {entry}"))?;
    if entries.len() > most {
        writeln!(out, "  {DIM}and {} more; --all lists them{DIM:#}", entries.len() - most)?;
    }
    writeln!(out)
}

fn controls(out: &mut String, compliance: &Compliance) -> Result<(), Error> {
    let width = compliance.controls.iter().map(|control| control.control.len()).max().unwrap_or_default();
    writeln!(out, "{BOLD}Controls of {}{BOLD:#}", compliance.framework)?;
    for control in &compliance.controls {
        let colour = match control.status {
            Status::Failed => style_of(Severity::High),
            Status::Undetermined => style_of(Severity::Medium),
            Status::Passed => AnsiColor::Green.on_default(),
            Status::NotApplicable | Status::NotCheckable => DIM,
        };
        writeln!(
            out,
            "  {:width$}  {colour}{:23}{colour:#}  {}",
            plain(&control.control),
            control.status.label(),
            plain(&control.title)
        )?;
    }
    writeln!(out)
}
