//! `hardpan rules`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use hardpan_fix::prove::{Fixed, Proof, prove};
use hardpan_model::Language;
use hardpan_rules::{Example, FixBlock, Read, Rule, Severity, groups};
use hardpan_scan::examples::ExampleResource;
use hardpan_scan::{Loaded, RuleSet, examples};
use hardpan_schemas::providers::Library;
use rayon::prelude::*;
use serde::Serialize;

use super::output::{Format, show};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[arg(long, value_enum, default_value_t, global = true)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the rules
    List {
        /// List only those with each of these words in their ID, title, severity, aliases, controls or resource types
        words: Vec<String>,
        /// Add the rules in this folder
        #[arg(long, value_name = "DIR")]
        rules: Vec<PathBuf>,
        /// List only the rules in this folder
        #[arg(long, value_name = "DIR", conflicts_with = "rules")]
        only: Vec<PathBuf>,
    },
    /// Run the examples and prove the fixes of the rules in these folders or files, or of the built-in rules
    Test {
        paths: Vec<PathBuf>,
        /// Also print each failing example as its fix leaves it
        #[arg(long)]
        show_fixed: bool,
    },
}

#[derive(Serialize)]
struct Listing<'a> {
    rules: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    id: &'a str,
    title: &'a str,
    severity: Severity,
    aliases: &'a [String],
    controls: &'a BTreeMap<String, Vec<String>>,
    fixable: bool,
    types: BTreeSet<&'a str>,
    reads: BTreeSet<Read>,
}

impl Listed<'_> {
    fn mentions(&self, word: &str) -> bool {
        let others = self
            .aliases
            .iter()
            .chain(self.controls.values().flatten())
            .map(String::as_str);
        let mut names = [self.id, self.title, self.severity.name()]
            .into_iter()
            .chain(others)
            .chain(self.types.iter().copied());
        let word = word.to_lowercase();
        names.any(|name| name.to_lowercase().contains(&word))
    }
}

#[derive(Serialize)]
struct Tested {
    rules: usize,
    examples: usize,
    /// Rules whose fix is proved.
    fixes: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fixed: Vec<FixedExample>,
    /// By rule, with `--show-fixed`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    fix_blocks: BTreeMap<String, Vec<FixBlock>>,
    /// By rule, the names that no schema has. They fail no rule, since they may be newer than the schemas.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    hints: BTreeMap<String, Vec<String>>,
    /// Problems by rule.
    failures: BTreeMap<String, Vec<String>>,
}

/// A fixed example with its resources, from which scripts/check_fixes.py learns what the fix did.
#[derive(Serialize)]
struct FixedExample {
    #[serde(flatten)]
    fixed: Fixed,
    before: Vec<ExampleResource>,
    after: Vec<ExampleResource>,
}

impl FixedExample {
    fn read(rule: &Rule, fixed: Fixed) -> Result<Self> {
        let language = if fixed.file == "main.tf" {
            Language::TERRAFORM
        } else {
            Language::CLOUDFORMATION
        };
        let mut failing = rule
            .examples
            .iter()
            .filter(|example| example.fails && example.language == language);
        let before = failing
            .nth(fixed.example - 1)
            .context("a fixed example has no original")?;
        let after = Example {
            code: fixed.code.clone(),
            ..*before
        };

        Ok(Self {
            before: examples::resources(rule, before)?,
            after: examples::resources(rule, &after)?,
            fixed,
        })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args.action {
        Action::List { words, rules, only } => {
            let named = |(path, rule): (String, Result<_>)| {
                rule.with_context(|| format!("cannot load the rule {path}"))
            };
            let rules = if only.is_empty() {
                RuleSet::load(&rules, &Default::default(), &Default::default())?.all()?
            } else {
                from_paths(&only)?
                    .into_iter()
                    .map(named)
                    .collect::<Result<_>>()?
            };
            let wanted = |rule: &Listed| words.iter().all(|word| rule.mentions(word));
            let rules = rules
                .iter()
                .map(|loaded| listed(&loaded.rule))
                .filter(wanted)
                .collect();
            show(args.format, &Listing { rules }, listing_text)?;
            Ok(ExitCode::SUCCESS)
        }
        Action::Test { paths, show_fixed } => {
            let tested = test(&paths, show_fixed)?;
            show(args.format, &tested, tested_text)?;
            Ok(ExitCode::from(if tested.failures.is_empty() {
                0
            } else {
                super::FINDINGS
            }))
        }
    }
}

fn from_paths(paths: &[PathBuf]) -> Result<Vec<(String, Result<Arc<Loaded>>)>> {
    let here = std::env::current_dir()?;
    let rules = paths
        .iter()
        .map(|path| Loaded::from_path(path))
        .collect::<Result<Vec<_>>>()?;
    Ok(rules
        .into_iter()
        .flatten()
        .map(|(path, rule)| (hardpan_syntax::relative(&path, &here), rule))
        .collect())
}

fn listed(rule: &Rule) -> Listed<'_> {
    Listed {
        id: &rule.id,
        title: &rule.front.title,
        severity: rule.severity,
        aliases: &rule.front.aliases,
        controls: &rule.front.controls,
        fixable: rule.has_fix(),
        types: rule.labels().flat_map(groups::members).collect(),
        reads: rule.reads(),
    }
}

fn test(paths: &[PathBuf], show_fixed: bool) -> Result<Tested> {
    let rules = match paths {
        [] => RuleSet::default()
            .all()?
            .into_iter()
            .map(|loaded| (loaded.rule.id.clone(), Ok(loaded)))
            .collect(),
        _ => from_paths(paths)?,
    };
    let proofs: Vec<_> = rules
        .par_iter()
        .map(|(_, loaded)| examine(loaded))
        .collect();
    let failed = rules
        .iter()
        .zip(&proofs)
        .filter(|(_, proof)| !proof.problems.is_empty());
    let mut tested = Tested {
        rules: rules.len(),
        examples: rules
            .iter()
            .flat_map(|(_, loaded)| loaded)
            .map(|loaded| loaded.rule.examples.len())
            .sum(),
        fixes: proofs
            .iter()
            .filter(|proof| proof.problems.is_empty() && !proof.fixed.is_empty())
            .count(),
        failures: failed
            .map(|((name, _), proof)| (name.clone(), proof.problems.clone()))
            .collect(),
        hints: unknown_names(&rules),
        fixed: Vec::new(),
        fix_blocks: BTreeMap::new(),
    };
    if !show_fixed {
        return Ok(tested);
    }

    for ((_, loaded), proof) in rules.iter().zip(proofs) {
        let Ok(loaded) = loaded else { continue };
        if loaded.rule.has_fix() {
            tested
                .fix_blocks
                .insert(loaded.rule.id.clone(), loaded.rule.fix_blocks());
        }
        for fixed in proof.fixed {
            tested.fixed.push(FixedExample::read(&loaded.rule, fixed)?);
        }
    }
    Ok(tested)
}

fn unknown_names(rules: &[(String, Result<Arc<Loaded>>)]) -> BTreeMap<String, Vec<String>> {
    let library = Library::of_user();
    let mut by_rule = BTreeMap::<_, Vec<_>>::new();
    for (name, loaded) in rules {
        let Ok(loaded) = loaded else { continue };
        for unknown in loaded.rule.unknown_names(&library) {
            by_rule
                .entry(name.clone())
                .or_default()
                .push(unknown.to_string());
        }
    }
    by_rule
}

fn examine(loaded: &Result<Arc<Loaded>>) -> Proof {
    let loaded = match loaded {
        Ok(loaded) => loaded,
        Err(error) => {
            return Proof {
                problems: vec![format!("{error:#}")],
                ..Proof::default()
            };
        }
    };
    let problems = examples::problems(&loaded.rule);
    let mut proof = if problems.is_empty() {
        prove(loaded)
    } else {
        Proof {
            problems,
            ..Proof::default()
        }
    };
    if !proof.problems.is_empty() {
        proof.problems.extend(
            loaded
                .rule
                .hints()
                .iter()
                .map(|hint| format!("hint: {hint}")),
        );
    }
    proof
}

fn listing_text(listing: &Listing) -> String {
    if listing.rules.is_empty() {
        return "No rule matches. `hardpan search` looks by meaning.\n".to_owned();
    }
    let width = listing
        .rules
        .iter()
        .map(|rule| rule.id.len())
        .max()
        .unwrap_or_default();
    listing.rules.iter().fold(String::new(), |mut text, rule| {
        let _ = writeln!(
            text,
            "{:width$}  {:8}  {}",
            rule.id, rule.severity, rule.title
        );
        text
    })
}

fn tested_text(tested: &Tested) -> String {
    let mut text = String::new();
    for Fixed {
        rule,
        file,
        example,
        code,
    } in tested.fixed.iter().map(|one| &one.fixed)
    {
        let _ = writeln!(text, "# {rule}, {file}, failing example {example}\n{code}");
    }
    for (rule, hints) in &tested.hints {
        for hint in hints {
            let _ = writeln!(text, "{rule}: hint: {hint}");
        }
    }
    for (rule, problem) in tested
        .failures
        .iter()
        .flat_map(|(rule, all)| all.iter().map(move |one| (rule, one)))
    {
        let _ = writeln!(text, "{rule}: {problem}");
    }
    let Tested {
        rules,
        examples,
        fixes,
        failures,
        ..
    } = tested;
    text + &format!(
        "{} of {rules} rules pass, with {examples} examples; {fixes} with a proved fix\n",
        rules - failures.len()
    )
}
