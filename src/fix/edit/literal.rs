//! Edits a value where it comes from: a module argument, a tfvars line, a local or a default.

use hardpan_iac::cloudformation::node::Node;
use hardpan_iac::eval::{Dialect, Error, Evaluator, Scope};
use hardpan_iac::hcl::{Block, Body, Step};
use hardpan_iac::{Pos, Value, normalize, terraform};

use super::document::Writer;
use super::layout::line_start;
use super::patch::{Change, each, is_same};
use super::syntax::{Parsed, Syntax, block_at, literal_at};
use super::{Edited, Editor, field, is_computed};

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
        let parsed = self.shared.editable(at)?;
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
        let reference = format!("var.{variable}");
        let attribute = attribute.rsplit('.').next().unwrap_or(attribute);
        let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let files = self.shared.survey.files.iter();
        let files =
            files.filter(|file| file.path.parent() == parsed.file.path.parent() && file.text.contains(&reference));
        for file in files.filter_map(|file| self.shared.parsed(file.pos(0)).ok()) {
            let (Syntax::Hcl(body), text) = (&file.syntax, file.text()) else { continue };
            for (at, _) in
                text.match_indices(&reference).filter(|(at, _)| !text[at + reference.len()..].starts_with(is_name))
            {
                let before = text[line_start(text, at)..at].trim_start();
                let is_comment = before.starts_with(['#', '/', '*']) || before.contains(" #");
                let is_own = before.split(|c| !is_name(c)).any(|word| word == attribute);
                let holder = body.blocks_of("resource").find(|block| block.span.contains(file.file.pos(at)));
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
        let declares = |path: &std::path::Path| match &folder {
            Some(folder) => path.parent() == Some(folder),
            None => path.parent().is_some_and(|folder| here.starts_with(folder)),
        };
        let files = self.shared.survey.files.iter();
        let files = files.filter(|file| declares(&file.path) && terraform::is_source_file(&file.path));
        files.filter_map(|file| self.shared.parsed(file.pos(0)).ok()).all(|parsed| match &parsed.syntax {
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
    let pattern = pattern.and_then(|pattern| regex::Regex::new(&format!("^(?:{pattern})$")).ok());
    parameter.get("AllowedValues").is_none_or(|all| all.items().iter().any(|one| is_same(&one.scalar(), value)))
        && pattern.is_none_or(|pattern| pattern.is_match(&text))
        && limit("MinValue").is_none_or(|(least, number)| number >= least)
        && limit("MaxValue").is_none_or(|(most, number)| number <= most)
}
