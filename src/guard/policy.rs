//! Rules of action and context, read from YAML.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use hardpan_iac::tree::repository_root;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};

use super::Environment;
use super::markers::Markers;

pub const PROJECT_POLICY: &str = "hardpan-policy.yaml";
const VERSION: u32 = 1;

static DEFAULT: LazyLock<Document> =
    LazyLock::new(|| Document::parse(include_str!("default-policy.yaml")).expect("the default policy is valid"));

/// From harmless to destructive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Changes neither infrastructure nor state.
    Read,
    /// The agent writes a file of the project.
    Edit,
    /// Changes infrastructure or state.
    Apply,
    Destroy,
}

/// From lenient to strict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Allow,
    Warn,
    Confirm,
    Deny,
}

impl Action {
    pub fn name(self) -> &'static str {
        ["read", "edit", "apply", "destroy"][self as usize]
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["allow", "warn", "confirm", "deny"][self as usize]
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    version: Option<u32>,
    rules: Option<Vec<Rule>>,
    markers: MarkerLists,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct MarkerLists {
    production: Option<Vec<String>>,
    non_production: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    #[serde(default, deserialize_with = "one_or_more")]
    action: Vec<Action>,
    #[serde(default, deserialize_with = "one_or_more")]
    context: Vec<Environment>,
    #[serde(default, deserialize_with = "one_or_more")]
    command: Vec<String>,
    decision: Verdict,
    reason: Option<String>,
}

/// An empty list is refused: it would read as "nothing" and match everything.
fn one_or_more<'de, D: Deserializer<'de>, T: DeserializeOwned>(input: D) -> Result<Vec<T>, D::Error> {
    let items = match serde_json::Value::deserialize(input)? {
        serde_json::Value::Array(items) if items.is_empty() => return Err(Error::custom("this list is empty")),
        serde_json::Value::Array(items) => items,
        one => vec![one],
    };
    items.into_iter().map(|item| serde_json::from_value(item).map_err(Error::custom)).collect()
}

pub(super) struct Match {
    pub verdict: Verdict,
    pub reason: String,
    pub name: String,
}

impl Document {
    fn parse(text: &str) -> Result<Self> {
        if text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#') || line == "---") {
            return Ok(Self::default());
        }
        // The parser's later lines quote the file, which may not be a policy at all.
        let first_line = |error: serde_saphyr::Error| error.to_string().lines().next().unwrap_or_default().to_owned();
        let document: Self = serde_saphyr::from_str(text).map_err(first_line).map_err(anyhow::Error::msg)?;
        ensure!(document.version.is_none_or(|version| version == VERSION), "this hardpan reads version {VERSION}");
        let mut words = document.markers.production.iter().chain(&document.markers.non_production).flatten();
        let is_word = |word: &String| !word.is_empty() && word.chars().all(char::is_alphanumeric);
        ensure!(words.all(is_word), "a marker is one word of letters and digits");
        let mut commands = document.rules.iter().flatten().flat_map(|rule| &rule.command);
        if let Some(command) = commands.find(|command| !super::command::is_command(command)) {
            bail!("`{command}` is not a subcommand, such as `import` or `state rm`");
        }
        Ok(document)
    }

    fn matching(&self, source: &str, action: Action, environment: Environment, verb: Option<&str>) -> Option<Match> {
        let (index, rule) = self.rules.iter().flatten().enumerate().find(|(_, rule)| {
            (rule.action.is_empty() || rule.action.contains(&action))
                && (rule.context.is_empty() || rule.context.contains(&environment))
                && (rule.command.is_empty() || rule.command.iter().any(|command| Some(command.as_str()) == verb))
        })?;
        let plain = || format!("The policy's decision on `{}` here is `{}`.", action.name(), rule.decision.name());
        let reason = rule.reason.clone().unwrap_or_else(plain);
        Some(Match { verdict: rule.decision, reason, name: format!("rule {} of {source}", index + 1) })
    }
}

/// Each document with the name of its file.
pub(super) struct Policy(Vec<(String, Document)>);

impl Policy {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let read = |file: &PathBuf| {
            let name = file.display().to_string();
            let text = hardpan_iac::text::read(file).with_context(|| format!("cannot read the policy {name}"))?;
            let document = Document::parse(&text).with_context(|| format!("the policy {name} is not valid"))?;
            Ok((name, document))
        };
        files.iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// Each file decides alone, and the strictest wins, so that a checked-out project cannot loosen the user's policy.
    pub fn matching(&self, action: Action, environment: Environment, verb: Option<&str>) -> Match {
        let usual = || {
            let matched = DEFAULT.matching("the default policy", action, environment, verb);
            matched.expect("the default policy's last rule matches everything")
        };
        let of_file = |(name, document): &(String, Document)| {
            document.matching(name, action, environment, verb).unwrap_or_else(usual)
        };
        self.0.iter().map(of_file).max_by_key(|matched| matched.verdict).unwrap_or_else(usual)
    }

    /// A word marks production if any file says so, and something else only if all do.
    pub fn markers(&self) -> Markers {
        let of_document = |document: &Document| {
            let words = |list: fn(&MarkerLists) -> &Option<Vec<String>>| {
                let words = list(&document.markers).as_ref().or(list(&DEFAULT.markers).as_ref());
                words.into_iter().flatten().map(|word| word.to_lowercase()).collect()
            };
            Markers {
                production: words(|lists| &lists.production),
                non_production: words(|lists| &lists.non_production),
            }
        };
        let stricter = |mut all: Markers, more: Markers| {
            all.production.extend(more.production);
            all.non_production.retain(|word| more.non_production.contains(word));
            all
        };
        self.0
            .iter()
            .map(|(_, document)| of_document(document))
            .reduce(stricter)
            .unwrap_or_else(|| of_document(&DEFAULT))
    }
}

pub(super) fn user_file() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("hardpan").join("policy.yaml"))
}

/// The user's policy, and the nearest one in or above each folder, no higher than the repository's root.
pub(super) fn discover(directories: &[&Path]) -> Vec<PathBuf> {
    // A dangling link is a broken policy, not an absent one.
    let exists = |file: &PathBuf| file.symlink_metadata().is_ok();
    let nearest = |directory: &&Path| {
        let directory = hardpan_iac::normalize(&std::path::absolute(directory).ok()?);
        let root = repository_root(&directory).unwrap_or(&directory);
        let folders = directory.ancestors().take_while(|folder| folder.starts_with(root));
        folders.map(|folder| folder.join(PROJECT_POLICY)).find(exists)
    };
    let mut files: Vec<_> =
        user_file().filter(exists).into_iter().chain(directories.iter().filter_map(nearest)).collect();
    files.dedup();
    files
}
