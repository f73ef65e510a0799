//! Edits a value where it comes from: a module argument, a tfvars line, a local or a default.

use std::rc::Rc;

use hardpan_iac::cloudformation::node::Node;
use hardpan_iac::eval::{Dialect, Error, Evaluator, Scope};
use hardpan_iac::hcl::{Block, Body, Step};
use hardpan_iac::{Pos, Value, normalize, terraform};
use rustc_hash::FxHashMap;

use super::document::Writer;
use super::layout::line_start;
use super::patch::{Change, each, is_same};
use super::syntax::{Parsed, Syntax, block_at, literal_at};
use super::{Edited, Editor, field, is_computed};

/// Where a file mentions each variable.
pub(super) type Mentions = FxHashMap<String, Vec<usize>>;

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

fn mentions(text: &str) -> Mentions {
    let mut found = Mentions::default();
    for (at, prefix) in text.match_indices("var.") {
        let name = text[at + prefix.len()..].split(|c| !is_name(c)).next().unwrap_or_default();
        found.entry(name.to_owned()).or_default().push(at);
    }
    found
}

impl Editor<'_> {
    /// Makes a change to an attribute that is written as an expression, whose `values` are known.
    pub(super) fn at_origin(&mut self, name: &str, change: &Change, values: &[Value]) -> Edited {
        match change {
            _ if values.is_empty() => Err(is_computed(name)),
            Change::Remove if values.iter().all(Value::is_null) => Ok(()),
            Change::Remove => Err(is_computed(name)),
            Change::Set(wanted) => values
                .iter()
                .filter(|value| !is_same(value, wanted))
                .try_for_each(|old| self.literal(name, old, wanted)),
            Change::Within(patch) => {
                let maps: Vec<_> = values.iter().flat_map(each).collect();
                patch.0.iter().try_for_each(|(inner, change)| {
                    self.at_origin(&format!("{name}.{inner}"), change, &field(&maps, inner))
                })
            }
        }
    }

    fn literal(&mut self, name: &str, old: &Value, wanted: &Value) -> Edited {
        let at = old.origin.literal;
        if !at.is_some() {
            return Err(format!(
                "`{name}` is not written as a constant in any file, and a fix overwrites no expression"
            ));
        }
        let parsed = self.editable(at)?;
        let known = self.edit.splices.len();
        let handle = match &parsed.syntax {
            Syntax::Hcl(body) => {
                let (argument, expr) = literal_at(body, at).ok_or_else(|| is_computed(name))?;
                let block = block_at(body, at);
                let variable = block.filter(|block| block.kind == "variable").map_or(argument, |block| block.label(0));
                let is_whole =
                    block.map_or(body, |block| &block.body).expr(argument).is_some_and(|e| e.span == expr.span);
                if is_whole && !self.passes_validation(&parsed, block, variable, wanted) {
                    return Err(format!("the validation of the variable `{variable}` refuses the new value"));
                }
                if is_whole && block.is_some_and(|block| block.kind == "variable") {
                    self.check_other_readers(&parsed, variable, name)?;
                }
                self.set(&parsed, name, expr, wanted, std::slice::from_ref(old))?;
                variable.to_owned()
            }
            Syntax::Document(document) => {
                let (node, holder) = document.literals.get(&parsed.file.offset(at)).ok_or_else(|| is_computed(name))?;
                if !document.is_terraform && !parameter_allows(holder, wanted) {
                    return Err(format!("the parameter behind `{name}` does not allow the new value"));
                }
                Writer { editor: self, parsed: &parsed, document }.replace(node, wanted)?;
                let parameters = document.root.get("Parameters").map(Node::entries).unwrap_or_default();
                let parameter = parameters.iter().find(|entry| entry.value.range == holder.range);
                parameter.map_or(name, |entry| &entry.key).to_owned()
            }
        };
        self.edit.is_indirect = true;
        self.edit.names.push(handle);
        self.at_origins += self.edit.splices.len() - known;
        Ok(())
    }

    /// A default also reaches environments that the scan never saw, where a use that is idle here may take effect.
    fn check_other_readers(&self, parsed: &Parsed, variable: &str, attribute: &str) -> Edited {
        let attribute = attribute.rsplit('.').next().unwrap_or(attribute);
        for file in self.part.reading.files_in(&parsed.file.path.with_file_name("")) {
            let mentions = self.shared.mentions.get(file, || Rc::new(mentions(&file.text)));
            let Some(places) = mentions.get(variable) else { continue };
            let Ok(file) = self.parsed(file.pos(0)) else { continue };
            let (Syntax::Hcl(body), text) = (&file.syntax, file.text()) else { continue };
            for &at in places {
                let before = text[line_start(text, at)..at].trim_start();
                let is_comment = before.starts_with(['#', '/', '*']) || before.contains(" #");
                let is_own = before.split(|c| !is_name(c)).any(|word| word == attribute);
                let holder = block_at(body, file.file.pos(at)).filter(|block| block.kind == "resource");
                if let Some(block) = holder.filter(|_| !is_comment && !is_own) {
                    let argument =
                        before.split_once('=').map(|(name, _)| name.trim()).filter(|n| n.chars().all(is_name));
                    let what = argument.map_or_else(|| "another argument".to_owned(), |name| format!("`{name}`"));
                    let (kind, name) = (block.label(0), block.label(1));
                    return Err(format!(
                        "the value is shared, and editing it could also change {what} of {kind}.{name}"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Whether the variable that is given a value in `holder`, or in a tfvars file, accepts `wanted`.
    fn passes_validation(&self, parsed: &Parsed, holder: Option<&Block>, name: &str, wanted: &Value) -> bool {
        let here = parsed.file.path.parent().unwrap_or(&parsed.file.path);
        let folder = match holder {
            Some(block) if block.kind == "variable" => return accepts(&block.body, name, wanted),
            Some(block) if block.kind == "module" => {
                block.body.expr("source").and_then(|source| source.as_str()).map(|source| normalize(&here.join(source)))
            }
            Some(_) => return true,
            None => None,
        };
        let folders: Vec<_> = folder.as_deref().map_or_else(|| here.ancestors().collect(), |folder| vec![folder]);
        let files = folders.into_iter().flat_map(|folder| self.part.reading.files_in(folder));
        let files = files.filter(|file| terraform::is_source_file(&file.path));
        files.filter_map(|file| self.parsed(file.pos(0)).ok()).all(|parsed| match &parsed.syntax {
            Syntax::Hcl(body) => {
                body.blocks_of("variable").all(|block| block.label(0) != name || accepts(&block.body, name, wanted))
            }
            Syntax::Document(_) => true,
        })
    }
}

/// False only if a condition is certainly false.
fn accepts(variable: &Body, name: &str, value: &Value) -> bool {
    struct Only(Value);
    impl Scope for Only {
        fn resolve(&self, name: &str, _: &[Step], _: Pos) -> Result<(Value, usize), Error> {
            if name == "var" { Ok((self.0.clone(), 0)) } else { Err(Error::new("it reads more than the variable")) }
        }
    }
    let scope = Only(Value::object([(name, value.clone())]));
    let mut conditions = variable.blocks_of("validation").filter_map(|block| block.body.expr("condition"));
    conditions.all(|condition| {
        Evaluator::new(&scope, Dialect::Terraform).evaluate(condition).ok().and_then(|v| v.to_bool()) != Some(false)
    })
}

fn parameter_allows(parameter: &Node, value: &Value) -> bool {
    let text = value.to_text().unwrap_or_default();
    let limit = |key| parameter.get(key).and_then(|limit| limit.scalar().to_number()).zip(value.to_number());
    let pattern = parameter.get("AllowedPattern").and_then(Node::as_str);
    // CloudFormation's patterns are Java's, whose classes are ASCII.
    let compiled = |pattern| regex::bytes::RegexBuilder::new(&format!("^(?:{pattern})$")).unicode(false).build().ok();
    let pattern = pattern.and_then(compiled);
    parameter.get("AllowedValues").is_none_or(|all| all.items().iter().any(|one| is_same(&one.scalar(), value)))
        && pattern.is_none_or(|pattern| pattern.is_match(text.as_bytes()))
        && limit("MinValue").is_none_or(|(least, number)| number >= least)
        && limit("MaxValue").is_none_or(|(most, number)| number <= most)
}
