//! What a rule proposes for one finding. Editing the files is the fixer's job.

use hardpan_iac::eval::{Error, Evaluator, Result};
use hardpan_iac::hcl::Body;
use hardpan_iac::{Resource, Value};

use crate::engine::Run;
use crate::functions::each;
use crate::{Rule, Subject, Verdict};

#[derive(Debug)]
pub struct Fix<'a> {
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

impl<'a> Subject<'a> {
    /// The fixes of the rule's failing checks, best first. `reference` is how a companion refers to this resource.
    pub fn fixes(&self, rule: &Rule, reference: &str) -> Result<Vec<Fix<'a>>> {
        let mut fixes = Vec::new();
        let runs = self.checks_of(rule).map(|check| Run { subject: self, check });
        for run in runs.filter(|run| matches!(run.verdict(), Verdict::Fail { .. })) {
            let mut evaluator = run.evaluator();
            evaluator.bind("name", self.resource.name.clone().into());
            evaluator.bind("ref", reference.into());
            for fix in &run.check.fixes {
                fixes.extend(self.fix(&mut evaluator, fix)?);
            }
        }
        Ok(fixes)
    }

    fn fix(&self, evaluator: &mut Evaluator, fix: &Body) -> Result<Option<Fix<'a>>> {
        let mut argument = |name| fix.expr(name).map(|expr| evaluator.evaluate(expr)).transpose();
        if argument("when")?.is_some_and(|when| when.to_bool() != Some(true)) {
            return Ok(None);
        }
        let targets = match argument("on")? {
            Some(on) => each(&[on]).iter().filter_map(|target| self.links.resource_of(target)).collect(),
            None => vec![self.resource],
        };
        let [set, remove, add] =
            [argument("set")?, argument("remove")?, argument("add")?].map(Option::unwrap_or_default);
        if targets.is_empty() || ![&set, &remove, &add].into_iter().all(Value::is_wholly_known) {
            return Ok(None);
        }
        let text = |value: Value| value.as_str().map(str::to_owned).ok_or_else(|| Error::new("a fix needs text here"));
        Ok(Some(Fix {
            targets,
            set: set.entries().map(|(path, value)| (path.into(), value)).collect(),
            remove: remove.items().map(text).collect::<Result<_>>()?,
            add: add.as_str().map(str::to_owned),
            consequence: argument("consequence")?.map(text).transpose()?,
        }))
    }
}
