//! Reads a Terraform, OpenTofu or Terragrunt command line for what it does and where.

use std::path::PathBuf;

use super::{Action, Invocation, UNKNOWN};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Terraform,
    Terragrunt,
}

impl Program {
    /// Also knows a binary named for its version, such as `terraform1.5` or `tofu_1.9.0`.
    pub fn of(path: &str) -> Option<Self> {
        match program_name(path).trim_end_matches(|c: char| c.is_ascii_digit() || ".-_v@".contains(c)) {
            "terraform" | "tofu" | "opentofu" | "tf" => Some(Self::Terraform),
            "terragrunt" | "tg" => Some(Self::Terragrunt),
            _ => None,
        }
    }
}

/// In lower case, with no folder and no `.exe`.
pub fn program_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

/// Options whose value may be the next argument. Terragrunt's are listed without their old `terragrunt-` prefix.
const VALUED: &str = "var var-file target target-file exclude exclude-file replace state state-out backup backup-out \
    lock-timeout parallelism out backend-config chdir from-module plugin-dir config generate-config-out json-into \
    deprecation working-dir tf-path tfpath source source-map download-dir iam-role iam-assume-role log-level log-format \
    log-custom-format include-dir exclude-dir queue-include-dir queue-exclude-dir queue-excludes-file filter feature \
    queue-include-units-reading units-that-include experiment strict-control auth-provider-cmd out-dir json-out-dir \
    provider-cache-dir iam-assume-role-duration iam-assume-role-session-name report-file report-format";

const READING: &str = "plan validate fmt show output graph providers version console get init login logout metadata \
    modules query help plan-all output-all validate-all hcl hclfmt hclvalidate validate-inputs render render-json info \
    terragrunt-info graph-dependencies output-module-groups dag find list catalog scaffold generate clean";
const CHANGING: &str = "apply apply-all spin-up import refresh untaint test exec";
const DESTROYING: &str = "destroy destroy-all tear-down taint force-unlock";
/// Commands that take a subcommand.
const GROUPS: &str = "state workspace env backend";
const SUBCOMMANDS: &str =
    "list show pull push mv move rm remove replace-provider identities new select delete migrate bootstrap";

/// Whether a list of words, with spaces between them, has this one.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn is_verb(word: &str) -> bool {
    [READING, CHANGING, DESTROYING, GROUPS].iter().any(|list| listed(list, word))
}

/// Whether a [`Command::verb`] can be this.
pub(super) fn is_command(text: &str) -> bool {
    match text.split_once(' ') {
        Some((group, subcommand)) => listed(GROUPS, group) && listed(SUBCOMMANDS, subcommand),
        None => is_verb(text) && !listed(GROUPS, text),
    }
}

#[derive(Clone, Debug)]
pub struct Command {
    pub program: Program,
    /// Such as `apply` or `state rm`. Only known words get here, so it is safe to log.
    pub verb: String,
    pub action: Action,
    /// Why it is destructive, where the verb does not say.
    pub why: Option<String>,
    /// The folder that it works in.
    pub directory: PathBuf,
    /// What follows the verb and is no option.
    pub operands: Vec<String>,
    /// Names without their dashes, and values.
    options: Vec<(String, Option<String>)>,
    /// Terragrunt runs it in every unit below the folder.
    pub(super) recursive: bool,
    /// Some argument could be any option at all.
    pub(super) open_ended: bool,
}

impl Command {
    pub fn parse(invocation: &Invocation) -> Self {
        let mut command = Self {
            program: Program::of(&invocation.program).unwrap_or(Program::Terraform),
            verb: String::new(),
            action: Action::Read,
            why: None,
            directory: invocation.directory.clone(),
            operands: Vec::new(),
            options: Vec::new(),
            recursive: false,
            open_ended: false,
        };
        command.split(&invocation.arguments);
        command.split(&arguments_in(invocation, "TF_CLI_ARGS"));
        command.take_verb();
        command.split(&arguments_in(invocation, &format!("TF_CLI_ARGS_{}", command.verb.replace([' ', '-'], "_"))));
        let mut folders: Vec<_> = command.values("chdir").map(str::to_owned).collect();
        if command.program == Program::Terragrunt {
            let variable = |name| ["TG", "TERRAGRUNT"].iter().find_map(|p| invocation.variable(&format!("{p}_{name}")));
            folders.splice(..0, command.values("working-dir").last().or(variable("WORKING_DIR")).map(str::to_owned));
            command.recursive |= command.is_on("all") || command.is_on("graph") || variable("ALL").is_some();
        }
        command.directory.extend(folders);
        (command.action, command.why) = command.classify(invocation.script.is_none());
        command
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.options.iter().filter(move |(option, _)| option == name).filter_map(|(_, value)| value.as_deref())
    }

    /// Whether a switch is on anywhere, in any spelling that Go accepts.
    fn is_on(&self, name: &str) -> bool {
        let is_off = |value: &str| matches!(value, "0" | "f" | "F" | "false" | "False" | "FALSE");
        self.options.iter().any(|(option, value)| option == name && !value.as_deref().is_some_and(is_off))
    }

    /// Of several `-dry-run` switches the last one counts, so only a lone, bare one is trusted.
    fn is_dry_run(&self) -> bool {
        let values: Vec<_> =
            self.options.iter().filter(|(name, _)| name == "dry-run").map(|(_, value)| value).collect();
        values == [&None] && !self.open_ended
    }

    /// The plan file that it applies.
    pub(crate) fn saved_plan(&self) -> Option<&str> {
        self.operands.first().map(String::as_str).filter(|_| matches!(self.verb.as_str(), "apply" | "apply-all"))
    }

    fn split(&mut self, arguments: &[String]) {
        let mut arguments = arguments.iter();
        let mut past_dashes = false;
        while let Some(argument) = arguments.next() {
            let Some(option) = argument.strip_prefix('-').filter(|option| !option.is_empty()) else {
                self.open_ended |= argument.chars().all(|c| c == UNKNOWN) && !argument.is_empty();
                self.operands.push(argument.clone());
                continue;
            };
            let option = option.trim_start_matches('-').trim_start_matches("terragrunt-");
            let (name, value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            past_dashes |= name.is_empty();
            self.open_ended |= name.contains(UNKNOWN);
            let value = value.or_else(|| listed(VALUED, name).then(|| arguments.next().map(String::as_str))?);
            // Only a bare `-help` before `--` is sure to stop the command.
            if !(matches!(name, "h" | "help") && (past_dashes || value.is_some())) {
                self.options.push((name.to_owned(), value.map(str::to_owned)));
            }
        }
    }

    fn take_verb(&mut self) {
        if self.program == Program::Terragrunt {
            // What comes before the verb is `run`, `run-all`, `stack run`, or the value of an option not listed here.
            let is_last = |at: usize| at + 1 == self.operands.len();
            let starts = |(at, word): (usize, &String)| match word.as_str() {
                "graph" | "exec" => is_last(at),
                word => is_verb(word) || word.contains(UNKNOWN),
            };
            let at = self.operands.iter().enumerate().position(starts).unwrap_or(0);
            let before: Vec<_> = self.operands.drain(..at).collect();
            self.recursive = before.iter().any(|word| listed("run-all stack graph", word));
        }
        let Some(first) = self.take_word(is_verb) else { return };
        self.recursive |= first.ends_with("-all") || listed("spin-up tear-down", &first);
        let second = listed(GROUPS, &first).then(|| self.take_word(|word| listed(SUBCOMMANDS, word))).flatten();
        let first = if first == "env" { "workspace".to_owned() } else { first };
        let second = second.map(|word| word.replace("remove", "rm").replace("move", "mv"));
        self.verb = second.map_or_else(|| first.clone(), |second| format!("{first} {second}"));
    }

    fn take_word(&mut self, is_known: impl Fn(&str) -> bool) -> Option<String> {
        is_known(self.operands.first()?).then(|| self.operands.remove(0))
    }

    fn classify(&self, fears_unknown: bool) -> (Action, Option<String>) {
        let destroys = |why: &str| (Action::Destroy, Some(why.to_owned()));
        let unread_verb = self.operands.first().filter(|_| self.verb.is_empty() || listed(GROUPS, &self.verb));
        let names_destroy = || {
            let mut words = self.operands.iter().flat_map(|operand| operand.split([' ', ';', '\n']));
            words.any(|word| listed(DESTROYING, word.trim_start_matches('-')))
        };
        match self.verb.as_str() {
            _ if self.is_on("help") || self.is_on("h") => (Action::Read, None),
            _ if fears_unknown && unread_verb.is_some_and(|word| word.contains(UNKNOWN)) => {
                destroys("its subcommand is known only when it runs")
            }
            // As in `terragrunt exec -- SCRIPT destroy`.
            "" | "exec" if names_destroy() || self.is_on("destroy") => (Action::Destroy, None),
            "state rm" | "state mv" if self.is_dry_run() => (Action::Read, None),
            _ if unread_verb.is_some() => (Action::Apply, None),
            "apply" | "apply-all" | "spin-up" if self.is_on("destroy") => destroys("it has `-destroy`"),
            "apply" | "apply-all" | "spin-up" if self.is_on("replace") => {
                destroys("`-replace` destroys the resource that it names")
            }
            "apply" | "apply-all" | "spin-up" if fears_unknown && self.open_ended => {
                destroys("an argument is known only when it runs, and could be `-destroy`")
            }
            "taint" => destroys("the next apply destroys the resource"),
            "force-unlock" => destroys("a second writer can corrupt the state"),
            "state rm" => destroys("it drops resources from the state"),
            "state push" => destroys("it overwrites the state"),
            "workspace delete" | "backend delete" => destroys("it deletes a state"),
            "init" if self.is_on("force-copy") || self.is_on("migrate-state") => (Action::Apply, None),
            "state mv" | "state replace-provider" | "backend migrate" | "backend bootstrap" => (Action::Apply, None),
            verb if listed(DESTROYING, verb) => (Action::Destroy, None),
            verb if listed(CHANGING, verb) => (Action::Apply, None),
            _ => (Action::Read, None),
        }
    }
}

/// The arguments that Terraform adds from a variable.
fn arguments_in(invocation: &Invocation, variable: &str) -> Vec<String> {
    // Terraform's splitter has no comments.
    let split = |text: &str| shlex::split(&text.replace('#', "_")).unwrap_or_else(|| vec![UNKNOWN.to_string()]);
    invocation.variable(variable).map(split).unwrap_or_default()
}
