//! Works out whether a command acts on production, from names and files alone.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use hardpan_iac::tree::repository_root;
use serde::{Deserialize, Serialize};

use super::backend::{self, Settings};
use super::markers::Markers;
use super::{Action, Command, Invocation, Program, UNKNOWN};

const MOST_ENTRIES_BELOW: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Environment {
    #[serde(alias = "prod")]
    Production,
    #[serde(alias = "nonprod", alias = "non-prod", alias = "non_production")]
    NonProduction,
    Unknown,
}

impl FromStr for Environment {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word.to_lowercase().as_str() {
            "production" | "prod" => Ok(Self::Production),
            "non-production" | "nonprod" | "non-prod" | "dev" | "development" | "test" | "staging" => {
                Ok(Self::NonProduction)
            }
            _ => Err("a context is `production` or `non-production`".to_owned()),
        }
    }
}

/// One piece of evidence. It holds the marker and never the value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Signal {
    pub source: &'static str,
    /// `unknown` when the source is known only when the command runs.
    pub context: Environment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marker: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Context {
    #[serde(rename = "context")]
    pub environment: Environment,
    pub directory: String,
    pub signals: Vec<Signal>,
}

impl Context {
    /// `variables` are a saved plan's.
    pub(super) fn find(
        invocation: &Invocation,
        command: &Command,
        variables: &[(String, String)],
        markers: &Markers,
        declared: Option<Environment>,
    ) -> Self {
        let directory = hardpan_iac::normalize(&command.directory);
        let mut evidence = Evidence { markers, signals: Vec::new(), directory: &command.directory };
        let data_directory = command.directory.join(invocation.variable("TF_DATA_DIR").unwrap_or(".terraform"));
        evidence.workspace(invocation, command, &data_directory);
        evidence.backend(invocation, command, &data_directory);
        evidence.variables(invocation, command);
        evidence.settings("the saved plan's variables", variables);
        evidence.path();
        if command.recursive && command.action > Action::Read {
            evidence.units_below();
        }
        for option in ["config", "include-dir", "queue-include-dir", "filter", "iam-role", "iam-assume-role"] {
            let name = option.to_uppercase().replace('-', "_");
            let variables = ["TG", "TERRAGRUNT"].map(|prefix| invocation.variable(&format!("{prefix}_{name}")));
            let variables = variables.into_iter().flatten().filter(|_| command.program == Program::Terragrunt);
            command.values(option).chain(variables).for_each(|value| evidence.raise("a Terragrunt option", value));
        }
        command.saved_plan().into_iter().for_each(|name| evidence.raise("the saved plan's name", name));
        let profiles = ["AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_VAULT"].map(|name| invocation.variable(name));
        profiles.into_iter().flatten().for_each(|profile| evidence.raise("the AWS profile", profile));
        if command.open_ended && command.action > Action::Read {
            evidence.add("an argument", Environment::Unknown, None);
        }
        if let Some(declared) = declared {
            evidence.add("the declared context", declared, None);
        }
        let signals = evidence.signals;
        let environment = [Environment::Production, Environment::Unknown, Environment::NonProduction]
            .into_iter()
            .find(|environment| signals.iter().any(|signal| signal.context == *environment))
            .unwrap_or(Environment::Unknown);
        Self { environment, directory: directory.display().to_string(), signals }
    }

    /// One sentence on why the context is what it is.
    pub fn explanation(&self) -> String {
        let Some(Signal { source, marker, .. }) = self.signals.iter().find(|signal| signal.context == self.environment)
        else {
            return "Nothing in the workspace, backend, variable files or path says what this place is.".to_owned();
        };
        let evidence =
            marker.as_ref().map_or_else(|| format!("by {source}"), |marker| format!("by `{marker}` in {source}"));
        match self.environment {
            Environment::Production => format!("This is production, {evidence}."),
            Environment::NonProduction => format!("This is not production, {evidence}."),
            Environment::Unknown => format!("The place cannot be told, because {source} is not known beforehand."),
        }
    }
}

struct Evidence<'a> {
    markers: &'a Markers,
    directory: &'a Path,
    signals: Vec<Signal>,
}

impl Evidence<'_> {
    fn add(&mut self, source: &'static str, context: Environment, marker: Option<String>) {
        let signal = Signal { source, context, marker };
        if !self.signals.contains(&signal) {
            self.signals.push(signal);
        }
    }

    /// Text that can show either kind of place.
    fn weigh(&mut self, source: &'static str, text: &str) {
        if let Some((context, marker)) = self.markers.find(text) {
            self.add(source, context, Some(marker));
        }
        if text.contains(UNKNOWN) {
            self.add(source, Environment::Unknown, None);
        }
    }

    /// Text that can show production, and is too weak to rule it out.
    fn raise(&mut self, source: &'static str, text: &str) {
        if let Some((Environment::Production, marker)) = self.markers.find(text) {
            self.add(source, Environment::Production, Some(marker));
        }
    }

    /// A file named on the command line. Of an absolute path, the upper folders say little.
    fn file_name(&mut self, source: &'static str, name: &str) {
        self.raise(source, name);
        let path = Path::new(name);
        let is_whole = path.is_relative() || name.contains(UNKNOWN);
        self.weigh(source, if is_whole { name } else { name.rsplit(['/', '\\']).next().unwrap_or(name) });
    }

    fn workspace(&mut self, invocation: &Invocation, command: &Command, data_directory: &Path) {
        if command.verb == "workspace delete" {
            return command.operands.iter().for_each(|name| self.weigh("the workspace", name));
        }
        if let Some(name) = invocation.variable("TF_WORKSPACE") {
            return self.weigh("TF_WORKSPACE", name);
        }
        let name = invocation.workspace.clone().or_else(|| backend::read(&data_directory.join("environment")));
        self.weigh("the workspace", name.unwrap_or_default().trim());
    }

    fn backend(&mut self, invocation: &Invocation, command: &Command, data_directory: &Path) {
        let mut settings = backend::declared(self.directory);
        let given: Vec<_> =
            command.values("backend-config").chain(invocation.backend_settings.iter().map(String::as_str)).collect();
        if given.is_empty() {
            settings.extend(backend::initialised(data_directory));
        } else {
            // If that `init` fails, the old backend stays.
            let old = backend::initialised(data_directory);
            old.iter().filter(|(name, _)| name == "key").for_each(|(_, key)| self.raise("the backend", key));
        }
        for setting in given {
            match setting.split_once('=') {
                Some((name, value)) => settings.push((name.to_owned(), value.to_owned())),
                None => {
                    self.file_name("the backend", setting);
                    settings.extend(backend::of_file(&self.directory.join(setting)));
                }
            }
        }
        for (name, value) in &settings {
            match name.as_str() {
                "key" | "prefix" | "name" => self.weigh("the backend", value),
                "path" => self.file_name("the backend", value),
                "bucket"
                | "container_name"
                | "storage_account_name"
                | "address"
                | "profile"
                | "role_arn"
                | "tags"
                | "workspace_key_prefix"
                | "schema_name"
                | "secret_suffix" => self.raise("the backend", value),
                _ => {}
            }
        }
        command.values("state").for_each(|file| self.file_name("the state file's name", file));
        if let Some(folder) = invocation.variable("TF_DATA_DIR") {
            if folder.contains(UNKNOWN) { self.weigh("TF_DATA_DIR", folder) } else { self.raise("TF_DATA_DIR", folder) }
        }
    }

    fn variables(&mut self, invocation: &Invocation, command: &Command) {
        let automatic = ["terraform.tfvars", "terraform.tfvars.json", ".auto.tfvars", ".auto.tfvars.json"];
        let automatic = backend::files_ending(self.directory, &automatic);
        let automatic = automatic.iter().filter_map(|file| file.file_name()?.to_str());
        let automatic = automatic.filter(|name| name.starts_with("terraform.") || name.contains(".auto."));
        for name in command.values("var-file").chain(automatic) {
            self.file_name("a variable file's name", name);
            let file = self.directory.join(name);
            if let Some(target) = file.read_link().ok().as_deref().and_then(Path::to_str) {
                self.raise("a variable file's name", target);
            }
            self.settings("a variable file", &backend::of_file(&file));
        }
        let exported =
            invocation.variables.iter().filter_map(|(name, value)| Some((name.strip_prefix("TF_VAR_")?, &**value)));
        let given = command.values("var").filter_map(|assignment| assignment.split_once('='));
        let settings: Settings =
            given.chain(exported).map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        self.settings("an input variable", &settings);
    }

    fn settings(&mut self, source: &'static str, settings: &[(String, String)]) {
        for (name, value) in settings {
            let name = name.to_lowercase();
            let name = name.trim_end_matches("_name");
            match name {
                "env" | "environment" | "stage" => self.weigh(source, value),
                _ if name.ends_with("_env") || name.ends_with("_environment") => self.raise(source, value),
                "workspace" | "account" | "profile" | "aws_profile" => self.raise(source, value),
                _ => {}
            }
        }
    }

    /// Any folder below the home folder can show production. Only the project's own can rule it out, so that
    /// `~/dev/infra` is not taken for a development environment.
    fn path(&mut self) {
        const SOURCE: &str = "the path";
        let written = hardpan_iac::normalize(self.directory);
        if self.directory.to_string_lossy().contains(UNKNOWN) {
            self.add(SOURCE, Environment::Unknown, None);
        }
        let real = self.directory.canonicalize().unwrap_or_else(|_| written.clone());
        let home = dirs::home_dir().unwrap_or_default();
        for path in [&written, &real] {
            self.raise(SOURCE, &path.strip_prefix(&home).unwrap_or(path).to_string_lossy());
        }
        let repository = repository_root(&real);
        let is_general = |folder: &Path| home.starts_with(folder) || folder != real && folder.parent() == Some(&home);
        let is_own = |folder: &&Path| repository.is_none_or(|root| folder.starts_with(root)) && !is_general(folder);
        let own = real.ancestors().take(if repository.is_some() { usize::MAX } else { 3 }).take_while(is_own);
        for name in own.filter_map(Path::file_name).map(|name| name.to_string_lossy().to_lowercase()) {
            // `test-runner` and `stage-2` name what is deployed, not where.
            let is_loose = |marker: &str| (marker.starts_with("test") || marker == "stage") && marker != name;
            if let Some((Environment::NonProduction, marker)) = self.markers.find(&name).filter(|(_, m)| !is_loose(m)) {
                self.add(SOURCE, Environment::NonProduction, Some(marker));
            }
        }
    }

    fn units_below(&mut self) {
        const SOURCE: &str = "a unit below the folder";
        let mut walk = ignore::WalkBuilder::new(self.directory).standard_filters(false).hidden(true).build().flatten();
        let files = walk.by_ref().take(MOST_ENTRIES_BELOW).map(ignore::DirEntry::into_path);
        let units: Vec<PathBuf> = files.filter(|file| file.to_string_lossy().contains("terragrunt.")).collect();
        for unit in units {
            self.raise(SOURCE, &unit.strip_prefix(self.directory).unwrap_or(&unit).to_string_lossy());
        }
        if walk.next().is_some() {
            self.add(SOURCE, Environment::Unknown, None);
        }
    }
}
