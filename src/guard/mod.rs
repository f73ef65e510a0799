//! Decides whether an action may run in a context, by a policy, and records what was decided.
//!
//! A caller with its own actions finds a [`Context`] once, then calls [`Guard::decide`]. A caller with a command line
//! calls [`Guard::judge`].

mod audit;
mod backend;
mod command;
mod context;
mod invocation;
mod markers;
mod policy;
mod saved_plan;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use audit::{Audit, Outcome};
pub(crate) use command::listed;
pub use command::{Command, Program, program_name};
pub use context::{Context, Environment, Signal};
pub use invocation::{Invocation, UNKNOWN, Variables};
pub use policy::{Action, PROJECT_POLICY, Verdict};
pub use saved_plan::{Plans, plan_variables};

use policy::Policy;

pub struct Guard {
    /// A policy that cannot be read denies everything, with this message.
    policy: Result<Policy, String>,
    /// What the user says that a place is, where nothing else shows it.
    declared: Option<Environment>,
    files: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Decision {
    #[serde(rename = "decision")]
    pub verdict: Verdict,
    pub action: Action,
    /// The program and its subcommand. Arguments are left out, since any of them may be a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(flatten)]
    pub context: Context,
    /// Whole sentences, for a person or a model.
    pub reason: String,
    /// The rule that matched, such as `rule 2 of the default policy`.
    pub rule: Option<String>,
}

impl Guard {
    /// Reads `policy`, else `HARDPAN_POLICY`, else the policies of the user and of the projects that hold `directories`:
    /// where a command starts, and where it acts. `declared` defaults to `HARDPAN_CONTEXT`.
    pub fn load(policy: Option<&Path>, declared: Option<Environment>, directories: &[&Path]) -> Self {
        let setting = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let named = policy.map(Path::to_owned).or_else(|| setting("HARDPAN_POLICY").map(PathBuf::from));
        let files = named.map_or_else(|| policy::discover(directories), |file| vec![file]);
        let from_variable = || setting("HARDPAN_CONTEXT").map(|word| word.to_string_lossy().parse()).transpose();
        match declared.map_or_else(from_variable, |declared| Ok(Some(declared))) {
            Ok(declared) => {
                Self { policy: Policy::read(&files).map_err(|error| format!("{error:#}")), declared, files }
            }
            Err(error) => Self { policy: Err(format!("HARDPAN_CONTEXT is not valid: {error}")), declared, files },
        }
    }

    /// Whether writing `path` would change the policy, now or on a later run.
    pub fn is_policy(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(PROJECT_POLICY))
            || self.files.iter().chain(&policy::user_file()).any(|file| real(file) == real(path))
    }

    /// The context of a plain Terraform command run in `directory` with this process's variables.
    pub fn context(&self, directory: &Path) -> Context {
        let invocation = Invocation::new("terraform", Vec::new(), directory);
        self.context_of(&invocation, &Command::parse(&invocation), &[])
    }

    pub fn decide(&self, action: Action, context: &Context) -> Decision {
        self.decision(action, None, context.clone())
    }

    /// Decides on a command line. A program that is not known is judged as Terraform would be.
    pub fn judge(&self, invocation: &Invocation, plans: Plans) -> Decision {
        let mut command = Command::parse(invocation);
        let variables = saved_plan::weigh(&mut command, invocation, plans);
        let context = self.context_of(invocation, &command, &variables);
        let mut decision = self.decision(command.action, Some(&command.verb), context);
        let name = format!("{} {}", program_name(&invocation.program), command.verb).trim_end().to_owned();
        if let Some(why) = command.why.filter(|_| self.policy.is_ok()) {
            decision.reason = format!("{} `{name}` counts as destructive: {why}.", decision.reason);
        }
        Decision { command: Some(name), ..decision }
    }

    fn context_of(&self, invocation: &Invocation, command: &Command, variables: &[(String, String)]) -> Context {
        let markers = self.policy.as_ref().map(Policy::markers).unwrap_or_default();
        Context::find(invocation, command, variables, &markers, self.declared)
    }

    fn decision(&self, action: Action, verb: Option<&str>, context: Context) -> Decision {
        let (verdict, reason, rule) = match &self.policy {
            Ok(policy) => {
                let matched = policy.matching(action, context.environment, verb);
                (matched.verdict, format!("{} {}", matched.reason, context.explanation()), Some(matched.name))
            }
            Err(error) => (Verdict::Deny, format!("Everything is denied until the guard is repaired: {error}"), None),
        };
        Decision { verdict, action, command: None, context, reason, rule }
    }
}
