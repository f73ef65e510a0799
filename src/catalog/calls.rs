//! The module calls in one folder of the user's code, and what the code uses of each.

use hardpan_iac::hcl::{Attribute, Block, Body, Expr, ExprKind, Step};
use hardpan_iac::{Span, eval};

use super::address::Address;

const META_ARGUMENTS: [&str; 6] = ["source", "version", "count", "for_each", "providers", "depends_on"];
/// Their references are addresses of resources, not of outputs.
const ADDRESSING_BLOCKS: [&str; 3] = ["moved", "import", "removed"];

pub struct Call<'a> {
    pub block: &'a Block,
    pub address: Address,
    /// None when it is not a constant.
    pub constraint: Option<String>,
    /// The outputs that the folder reads, in order.
    pub reads: Vec<Read<'a>>,
}

pub struct Read<'a> {
    pub output: &'a str,
    pub span: Span,
    /// Inside `try` or `can`, where an output that does not exist is no error.
    pub is_guarded: bool,
}

impl<'a> Call<'a> {
    pub fn arguments(&self) -> impl Iterator<Item = &'a Attribute> + use<'a> {
        self.block.body.attributes.iter().filter(|argument| !META_ARGUMENTS.contains(&argument.name.as_str()))
    }

    pub fn gives(&self, input: &str) -> bool {
        // Before Terraform 0.12, a map could be given as a block.
        self.block.body.attribute(input).is_some() || self.block.body.blocks_of(input).next().is_some()
    }
}

/// The calls to modules that are not local. A call that an override file amends is left out.
pub fn find<'a>(files: &[&'a Body]) -> Vec<Call<'a>> {
    let blocks: Vec<&Block> = files.iter().flat_map(|file| file.blocks_of("module")).collect();
    let call = |&block: &&'a Block| {
        let source = block.body.expr("source")?.as_str().filter(|source| !source.starts_with(['.', '/']))?;
        let constant = |version| Some(eval::constant(version).ok()?.to_text()?.to_string());
        let constraint = block.body.expr("version").map_or(Some(String::new()), constant);
        let is_alone = blocks.iter().filter(|other| other.labels == block.labels).count() == 1;
        is_alone.then(|| Call { block, address: Address::parse(source), constraint, reads: Vec::new() })
    };
    let mut calls: Vec<Call> = blocks.iter().filter_map(call).collect();
    if !calls.is_empty() {
        let blocks = files.iter().flat_map(|file| &file.blocks);
        let blocks = blocks.filter(|block| !ADDRESSING_BLOCKS.contains(&block.kind.as_str()));
        blocks.for_each(|block| note_reads(&block.body, &mut calls));
    }
    calls
}

fn note_reads<'a>(body: &'a Body, calls: &mut [Call<'a>]) {
    let attributes = body.attributes.iter().filter(|attribute| attribute.name != "depends_on");
    let mut pending: Vec<(&Expr, bool)> = attributes.rev().map(|attribute| (&attribute.value, false)).collect();
    while let Some((expr, is_guarded)) = pending.pop() {
        if let ExprKind::Reference(root, steps) = &expr.kind
            && let ("module", [name, steps @ ..]) = (root.as_str(), &steps[..])
            && let Some(call) = calls.iter_mut().find(|call| Some(call.block.label(0)) == name.as_key())
            && let Some(output) = output_in(steps, call.block)
        {
            call.reads.push(Read { output, span: expr.span, is_guarded });
        }
        let guards = matches!(&expr.kind, ExprKind::Call { name, .. } if name == "try" || name == "can");
        let hides = matches!(&expr.kind, ExprKind::For(each) if each.value_name == "module");
        pending.extend(expr.children().into_iter().rev().filter(|_| !hides).map(|inner| (inner, is_guarded || guards)));
    }
    body.blocks.iter().for_each(|block| note_reads(&block.body, calls));
}

fn output_in<'a>(steps: &'a [Step], call: &Block) -> Option<&'a str> {
    let has = |name| call.body.attribute(name).is_some();
    match steps {
        [Step::Splat(inner), ..] if !has("for_each") => inner.first()?.as_key(),
        [Step::Splat(_), ..] => None,
        _ => steps.get(usize::from(has("count") || has("for_each")))?.as_key(),
    }
}
