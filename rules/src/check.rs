//! One block of a rule's check.

use hardpan_iac::Language;
use hardpan_iac::hcl::{Attribute, Block, Body, Expr, ExprKind};
use smol_str::SmolStr;

use crate::shared::Hoister;
use crate::{RuleError, groups};

#[derive(Debug)]
pub(crate) struct Check {
    /// `None` is both.
    pub language: Option<Language>,
    pub labels: Vec<SmolStr>,
    /// The locals and other parts that are the same for every resource.
    pub shared: Vec<Attribute>,
    pub locals: Vec<Attribute>,
    /// Whether `when` uses a local. If not, they are evaluated only where the check applies.
    pub when_uses_locals: bool,
    pub when: Option<Expr>,
    pub fail: Expr,
    pub message: Option<Expr>,
    pub fixes: Vec<Body>,
}

impl Check {
    pub fn new(block: Block) -> Result<Self, RuleError> {
        let language = match block.kind.as_str() {
            "terraform" => Some(Language::Terraform),
            "cloudformation" => Some(Language::CloudFormation),
            "both" => None,
            other => {
                return Err(RuleError(format!("a check is `terraform`, `cloudformation` or `both`, not `{other}`")));
            }
        };
        if block.labels.is_empty() {
            return Err(RuleError("a check names the resource types that it reads".into()));
        }
        if let Some(label) = block.labels.iter().find(|label| label.starts_with('@') && !groups::exists(label)) {
            return Err(RuleError(format!("there is no group `{label}`")));
        }
        let mut body = block.body;
        only(&body, "a check", &["when", "fail", "message"], &["locals", "fix"])?;
        let mut take = |name| body.attributes.extract_if(.., |a| a.name == name).next().map(|found| found.value);
        let (mut when, message) = (take("when"), take("message"));
        let mut fail = take("fail").ok_or_else(|| RuleError("a check needs `fail`".into()))?;
        let (fixes, locals): (Vec<_>, Vec<_>) = body.blocks.into_iter().partition(|block| block.kind == "fix");
        let fixes = fixes.into_iter().map(|fix| valid_fix(fix.body)).collect::<Result<_, _>>()?;
        let mut hoister = Hoister::default();
        let locals = hoister.locals(locals.into_iter().flat_map(|block| block.body.attributes).collect());
        let mut names: Vec<_> = locals.iter().map(|local| local.name.clone()).collect();
        when.iter_mut().chain([&mut fail]).for_each(|expr| hoister.hoist(expr, &mut names));
        let mut when_uses_locals = false;
        let is_local = |expr: &Expr| matches!(&expr.kind, ExprKind::Reference(name, _) if names.contains(name));
        when.iter().for_each(|when| when.visit(&mut |inner| when_uses_locals |= is_local(inner)));
        let (labels, shared) = (block.labels, hoister.shared);
        Ok(Self { language, labels, shared, locals, when_uses_locals, when, fail, message, fixes })
    }

    pub fn applies_to(&self, language: Language, kind: &str) -> bool {
        self.language.is_none_or(|own| own == language)
            && self.labels.iter().any(|label| label == kind || label == "*" || groups::contains(label, kind))
    }
}

fn valid_fix(fix: Body) -> Result<Body, RuleError> {
    only(&fix, "a fix", &["when", "on", "set", "remove", "add", "safe", "consequence"], &[])?;
    if ["set", "remove", "add"].iter().all(|edit| fix.attribute(edit).is_none()) {
        return Err(RuleError("a fix needs `set`, `remove` or `add`".into()));
    }
    let is_safe = fix.expr("safe").and_then(|safe| hardpan_iac::eval::constant(safe).ok()?.to_bool()) == Some(true);
    if is_safe == fix.attribute("consequence").is_some() {
        return Err(RuleError("a fix has either `safe = true` or a `consequence`".into()));
    }
    Ok(fix)
}

fn only(body: &Body, what: &str, arguments: &[&str], blocks: &[&str]) -> Result<(), RuleError> {
    let odd_argument = body.attributes.iter().map(|a| &a.name).find(|name| !arguments.contains(&name.as_str()));
    let odd_block = body.blocks.iter().map(|block| &block.kind).find(|kind| !blocks.contains(&kind.as_str()));
    odd_argument.or(odd_block).map_or(Ok(()), |odd| {
        Err(RuleError(format!("{what} has no `{odd}`; it takes {}", [arguments, blocks].concat().join(", "))))
    })
}
