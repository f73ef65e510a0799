//! Scanning: reads an input, runs the rules on every resource, and reports what it found and what it could not tell.

mod baseline;
mod check;
mod compliance;
pub mod examples;
mod locate;
mod opinion;
mod read;
pub mod redact;
mod report;
mod request;
mod rule_set;
mod settings;
mod suppress;
mod workspace;

use anyhow::Result;

pub use baseline::Baseline;
pub use compliance::{Compliance, Control, FRAMEWORKS, Status};
pub use opinion::{Opinion, SecondOpinion};
pub use read::{Coverage, Unit};
pub use report::{About, Citation, Failure, Finding, Location, ModuleCall, Report, Summary};
pub use report::{Suppressed, Undetermined, UnusedSuppression};
pub use request::{Input, Request, Variable};
pub use rule_set::{Loaded, RuleSet};
pub use settings::{Gate, Settings};
pub use workspace::Workspace;

use suppress::Suppressions;

/// Scans. An `Err` is a request that cannot be carried out; input that cannot be read is in the report's `errors`.
pub fn run(request: &Request) -> Result<Report> {
    Scanner::new(request)?.run()
}

/// One scan's files, rules and settings.
pub struct Scanner<'a> {
    pub request: &'a Request,
    pub workspace: Workspace,
    pub settings: Settings,
    pub rules: RuleSet,
    suppressions: Suppressions,
}

impl<'a> Scanner<'a> {
    pub fn new(request: &'a Request) -> Result<Self> {
        let workspace = Workspace::open(request)?;
        let settings = Settings::load(request, &workspace)?;
        let rules = RuleSet::load(&request.rule_folders, &settings, &workspace.tree)?;
        let suppressions = Suppressions::new(request, &settings)?;
        Ok(Self { request, workspace, settings, rules, suppressions })
    }

    pub fn run(&self) -> Result<Report> {
        let baseline = self.settings.baseline(self.request, &self.workspace.tree)?;
        let (parts, coverage) = self.read(|unit| self.check(&unit))?;
        Report::assemble(self, parts, coverage, baseline.as_ref())
    }
}
