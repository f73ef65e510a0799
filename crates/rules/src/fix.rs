//! What a rule proposes for one finding. Editing the files is the fixer's job.

use hardpan_model::eval::{Error, Evaluator, Result};
use hardpan_model::{Resource, Value};
use hardpan_schemas::attributes::forces_replacement;
use hardpan_schemas::releases::InUse;
use hardpan_syntax::hcl::{Body, Expr};
use serde::Serialize;

use crate::check::{Check, is_constant_true};
use crate::engine::Run;
use crate::functions::each;
use crate::reads::{keys, strings};
use crate::replacement::{self, removal_forces_replacement};
use crate::{Rule, Subject, groups};

/// The edits that one `fix` block asks for, for one resource.
#[derive(Debug)]
pub struct Fix<'a> {
    /// Which of the rule's `fix` blocks proposes it, from 0.
    pub block: usize,
    /// The resources that `set` and `remove` edit.
    pub targets: Vec<&'a Resource>,
    /// Values by dotted path.
    pub set: Vec<(String, Value)>,
    pub remove: Vec<String>,
    /// A companion resource, as Terraform source.
    pub add: Option<String>,
    /// What it can cause. A fix with none is safe.
    pub consequence: Option<String>,
}

/// What a `fix` block says without being run, so that it can be held to the provider's plan and to the schemas.
#[derive(Debug, Serialize)]
pub struct FixBlock {
    /// The types that its check reads.
    pub types: Vec<String>,
    /// Whether it has `on`, and so edits other resources than the one with the finding.
    pub edits_others: bool,
    pub set: Vec<String>,
    pub remove: Vec<String>,
    pub adds: bool,
    pub replaces: bool,
    pub may_replace: bool,
    /// The types in which the newest schemas say that a path of `set` or `remove` forces replacement.
    pub replaced_types: Vec<String>,
    pub is_safe: bool,
    /// The author's own words, if they are constant.
    pub consequence: Option<String>,
}

impl FixBlock {
    fn new(check: &Check, fix: &Body) -> Self {
        let types = check.labels.iter().flat_map(|label| groups::members(label));
        let consequence = fix.expr("consequence").and_then(Expr::as_str);
        let mut block = Self {
            types: owned(types),
            edits_others: fix.expr("on").is_some(),
            set: owned(keys(fix.expr("set"))),
            remove: owned(strings(fix.expr("remove"))),
            adds: fix.expr("add").is_some(),
            replaces: fix.expr("replaces").is_some(),
            may_replace: fix.expr("may_replace").is_some(),
            replaced_types: Vec::new(),
            is_safe: fix.expr("safe").is_some_and(is_constant_true),
            consequence: consequence.map(str::to_owned),
        };

        block.replaced_types = block.types_replaced_in(&InUse::default());
        block
    }

    /// The types that the schemas of these releases say it replaces. None if it edits other resources.
    pub fn types_replaced_in(&self, releases: &InUse) -> Vec<String> {
        let mut types = self.types.clone();
        types.retain(|kind| {
            let (mut set, mut removed) = (self.set.iter(), self.remove.iter());
            !self.edits_others
                && (set.any(|path| forces_replacement(kind, path, releases))
                    || removed.any(|path| removal_forces_replacement(kind, path, releases)))
        });
        types
    }
}

fn owned<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

impl Rule {
    /// In the order of the page, which is that of [`Fix::block`].
    pub fn fix_blocks(&self) -> Vec<FixBlock> {
        let mut blocks = Vec::new();
        for check in &self.checks {
            for fix in &check.fixes {
                blocks.push(FixBlock::new(check, fix));
            }
        }
        blocks
    }

    /// How many `fix` blocks come before those of `check`, which is one of this rule's.
    fn fix_blocks_before(&self, check: &Check) -> usize {
        let earlier = self
            .checks
            .iter()
            .take_while(|other| !std::ptr::eq(*other, check));
        earlier.map(|other| other.fixes.len()).sum()
    }
}

impl<'a> Subject<'a> {
    /// The fixes of the rule's failing checks, best first. `reference` is how a companion refers to this resource.
    pub fn fixes(&self, rule: &Rule, reference: &str) -> Result<Vec<Fix<'a>>> {
        let mut fixes = Vec::new();
        for check in self.checks_of(rule) {
            let run = Run {
                subject: self,
                check,
            };
            if !run.fails() {
                continue;
            }

            let mut evaluator = run.evaluator();
            evaluator.bind("name", self.resource.name.clone().into());
            evaluator.bind("ref", reference.into());

            for (block, body) in (rule.fix_blocks_before(check)..).zip(&check.fixes) {
                if let Some(fix) = self.fix(&mut evaluator, block, body)? {
                    fixes.push(fix);
                }
            }
        }
        Ok(fixes)
    }

    /// `None` if the block does not apply here, has nothing to edit, or would write a value that is unknown.
    fn fix(&self, evaluator: &mut Evaluator, block: usize, fix: &Body) -> Result<Option<Fix<'a>>> {
        if let Some(when) = evaluate_argument(evaluator, fix, "when")?
            && when.to_bool() != Some(true)
        {
            return Ok(None);
        }

        let targets = match evaluate_argument(evaluator, fix, "on")? {
            Some(on) => each(&[on])
                .iter()
                .filter_map(|target| self.links.resource_of(target))
                .collect(),
            None => vec![self.resource],
        };
        let set = evaluate_argument(evaluator, fix, "set")?.unwrap_or_default();
        let remove = evaluate_argument(evaluator, fix, "remove")?.unwrap_or_default();
        let add = evaluate_argument(evaluator, fix, "add")?.unwrap_or_default();

        let is_known = set.is_wholly_known() && remove.is_wholly_known() && add.is_wholly_known();
        if targets.is_empty() || !is_known {
            return Ok(None);
        }

        let mut proposed = Fix {
            block,
            targets,
            set: set
                .entries()
                .map(|(path, value)| (path.into(), value))
                .collect(),
            remove: remove
                .items()
                .map(|path| text_of(&path))
                .collect::<Result<_>>()?,
            add: add.as_str().map(str::to_owned),
            consequence: None,
        };
        let forcing_path = replacement::forcing_path(&proposed, &self.links.configuration.releases);
        proposed.consequence = full_consequence(evaluator, fix, forcing_path)?;
        Ok(Some(proposed))
    }
}

/// `None` if the block does not have the argument.
fn evaluate_argument(evaluator: &mut Evaluator, fix: &Body, name: &str) -> Result<Option<Value>> {
    match fix.expr(name) {
        Some(expr) => Ok(Some(evaluator.evaluate(expr)?)),
        None => Ok(None),
    }
}

fn text_of(value: &Value) -> Result<String> {
    match value.as_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err(Error::new("a fix needs text here")),
    }
}

/// The consequence as users read it: a replacement comes first, in the same words for every rule.
///
/// `forcing_path` is what the fix changes that the schemas say forces replacement. It overrules `safe` and `may_replace`.
fn full_consequence(
    evaluator: &mut Evaluator,
    fix: &Body,
    forcing_path: Option<String>,
) -> Result<Option<String>> {
    let mut sentences = Vec::new();
    if let Some(what) = fix.expr("replaces").and_then(Expr::as_str) {
        sentences.push(format!("This replaces {what}."));
    } else if let Some(path) = forcing_path {
        sentences.push(format!(
            "This replaces the resource, since `{path}` cannot be changed in place."
        ));
    } else if let Some(what) = fix.expr("may_replace").and_then(Expr::as_str) {
        sentences.push(format!("This may replace {what}."));
    }
    if let Some(authors_words) = evaluate_argument(evaluator, fix, "consequence")? {
        sentences.push(text_of(&authors_words)?);
    }

    if sentences.is_empty() {
        return Ok(None);
    }
    Ok(Some(sentences.join(" ")))
}
