//! Checks the user's module calls against the release that each one selects.

use hardpan_iac::eval::{self, Dialect, Evaluator, Scope};
use hardpan_iac::hcl::{Body, Expr, ExprKind, Step};
use hardpan_iac::{Cause, Pos, Span, Value};

use super::address::Address;
use super::calls::{self, Call};
use super::compare::Pair;
use super::interface::{Input, Interface};
use super::lines::View;
use super::module::{Folder, Module};
use super::version::{Constraint, Version};
use super::{Catalog, extract, nearest};

/// What is wrong with a call.
pub struct Fault {
    /// The ID of a page under corpus/rules/modules/.
    pub rule: &'static str,
    /// The call's own name.
    pub call: String,
    /// The whole `module` block.
    pub block: Span,
    pub at: Pos,
    pub message: String,
    /// False when the catalog lacks the release, and the message says so.
    pub is_certain: bool,
}

const UNKNOWN_INPUT: &str = "module-unknown-input";
const MISSING_INPUT: &str = "module-missing-input";
const UNKNOWN_OUTPUT: &str = "module-unknown-output";
const WRONG_TYPE: &str = "module-input-wrong-type";
const UNKNOWN_SUBMODULE: &str = "module-unknown-submodule";

/// Checks the calls in the files of one folder. `installed` gives the files of a call's source, if that is on disk.
pub fn check_calls<'a>(
    catalog: &Catalog,
    files: &[&Body],
    installed: impl Fn(&str) -> Option<Vec<&'a Body>>,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    for call in calls::find(files) {
        let mut report = |rule, at, message, is_certain| {
            let (call, block) = (call.block.label(0).to_owned(), call.block.span);
            faults.push(Fault { rule, call, block, at, message, is_certain });
        };
        let (at, folder) = (call.block.span.start, &*call.address.folder);
        let known = catalog.module_for(&call.address);
        let release = known.as_ref().zip(call.constraint.as_ref());
        let release = release.and_then(|((module, _), constraint)| module.called(&call.address, constraint));
        let subject = match (installed(call.block.label(0)), &known, release) {
            (Some(files), ..) => {
                let facts = extract::declarations(&files);
                let interface = Interface::read(&facts.iter().map(String::as_str).collect::<Vec<_>>());
                let release =
                    known.as_ref().zip(release).map(|((module, folder), version)| (*module, *folder, version));
                Subject { name: "The installed module".to_owned(), interface: interface.into(), release, caveat: None }
            }
            (None, Some((module, folder)), Some(version)) => match module.folder(folder, version) {
                Folder::Read(interface) => Subject::of(module, folder, version, interface, call.constraint.as_deref()),
                Folder::Absent if extract::is_module_folder(folder) => {
                    let what = if folder.is_empty() { "module at its root" } else { folder };
                    let instead = module.instead_of(folder, version);
                    report(
                        UNKNOWN_SUBMODULE,
                        at,
                        format!("{} has no {what}: {instead}", module.title("", version)),
                        true,
                    );
                    continue;
                }
                _ => {
                    let reason = format!("the catalog does not cover {}", module.title(folder, version));
                    report(UNKNOWN_INPUT, at, reason, false);
                    continue;
                }
            },
            (None, Some((module, _)), None) => {
                let (source, newest) = (module.source_of(folder), module.newest());
                let reason = format!("the catalog lacks this call's release of {source}; its newest is {newest}");
                report(UNKNOWN_INPUT, at, reason, false);
                continue;
            }
            (None, None, _) => continue,
        };
        subject.check(&call, &mut |rule, at, message| report(rule, at, message, true));
    }
    faults
}

/// For a diagnosis of "Unsupported argument": what the catalog knows of that name, in one line.
pub fn explain_argument(source: &str, version: Option<&str>, argument: &str) -> Option<String> {
    let address = Address::parse(source);
    let module = super::built_in(&address)?;
    let release = module.called(&address, version.unwrap_or_default())?;
    let subject = Subject::of(module, &address.folder, release, module.interface(&address.folder, release)?, None);
    Some(match subject.interface.input(argument) {
        Some(_) => format!("{} has the input `{argument}`, so an older release may be installed.", subject.name),
        None => format!("{} has no input {}.", subject.name, subject.lacking("input", argument)),
    })
}

/// What a call is checked against.
struct Subject<'a> {
    name: String,
    interface: std::sync::Arc<Interface>,
    /// The catalog's module, folder and release, which know a name's history.
    release: Option<(&'a Module, &'a str, Version)>,
    /// Added where a release that the catalog does not know could have the name.
    caveat: Option<String>,
}

impl<'a> Subject<'a> {
    fn of(
        module: &'a Module,
        folder: &'a str,
        version: Version,
        interface: std::sync::Arc<Interface>,
        constraint: Option<&str>,
    ) -> Self {
        let constraint = constraint.and_then(Constraint::parse).filter(|_| module.private.is_none());
        let caveat = (version == module.newest() && constraint.is_some_and(|c| c.reaches_past(version)))
            .then(|| " (the newest release in the catalog)".to_owned());
        Self { name: module.title(folder, version), interface, release: Some((module, folder, version)), caveat }
    }

    /// Reports each rule once, at its first fault, with all of them in the message.
    fn check(&self, call: &Call, report: &mut dyn FnMut(&'static str, Pos, String)) {
        let (mut unknown, mut mistyped) = (Vec::new(), Vec::new());
        for argument in call.arguments() {
            match self.interface.input(&argument.name) {
                None => unknown.push((argument.span.start, self.lacking("input", &argument.name))),
                Some(input) => mistyped.extend(
                    type_fault(&argument.value, input)
                        .map(|fault| (argument.span.start, format!("`{}`: {fault}", input.name))),
                ),
            }
        }
        let missing = self.interface.inputs.iter().filter(|input| input.default.is_none() && !call.gives(&input.name));
        let missing = missing.map(|input| (call.block.span.start, format!("`{}`", input.name))).collect();
        let mut seen = std::collections::BTreeSet::new();
        let reads = call.reads.iter().filter(|read| !read.is_guarded && self.interface.output(read.output).is_none());
        let reads = reads.filter(|read| seen.insert(read.output));
        let outputs = reads.map(|read| (read.span.start, self.lacking("output", read.output))).collect();

        let name = format!("{}{}", self.name, self.caveat.as_deref().unwrap_or_default());
        for (rule, verb, separator, faults) in [
            (UNKNOWN_INPUT, "has no input", ", nor ", unknown),
            (MISSING_INPUT, "requires", ", ", missing),
            (WRONG_TYPE, "cannot take the value of", "; nor of ", mistyped),
            (UNKNOWN_OUTPUT, "has no output", ", nor ", outputs),
        ] {
            if let Some(&(at, _)) = faults.first() {
                let texts: Vec<String> = faults.into_iter().map(|(_, text)| text).collect();
                report(rule, at, format!("{name} {verb} {}", texts.join(separator)));
            }
        }
    }

    /// An `input` or `output` that is not there, with what became of it or what may have been meant.
    fn lacking(&self, kind: &str, name: &str) -> String {
        let (mut history, mut renamed) = (None, None);
        if let Some((module, folder, version)) = self.release {
            let having = module.releases_with(folder, &format!("{kind}\t{name}\t"));
            history = module.history(version, &having).filter(|_| !having.contains(&version));
            let closest = having.iter().find(|&&other| other < version).or(having.last());
            renamed = closest.and_then(|&other| {
                let (old, new) = (module.interface(folder, other)?, module.interface(folder, version)?);
                let view = |version, interface| View { module, version, interface };
                let pair = Pair { old: view(other, &old), new: view(version, &new) };
                if kind == "input" { pair.renamed_input(name) } else { pair.renamed_output(name) }.map(str::to_owned)
            });
        }
        let names: Vec<&str> = match kind {
            "input" => self.interface.inputs.iter().map(|input| &*input.name).collect(),
            _ => self.interface.outputs.iter().map(|output| &*output.name).collect(),
        };
        let meant = renamed.or_else(|| nearest(name, names).first().map(|&name| name.to_owned()));
        let hints: Vec<String> =
            history.into_iter().chain(meant.map(|name| format!("did you mean `{name}`?"))).collect();
        if hints.is_empty() { format!("`{name}`") } else { format!("`{name}` ({})", hints.join("; ")) }
    }
}

/// Why a written value cannot be given to an input. Whatever it refers to may be anything.
pub(super) fn type_fault(value: &Expr, input: &Input) -> Option<String> {
    struct Anything;
    impl Scope for Anything {
        fn resolve(&self, name: &str, steps: &[Step], _: Pos) -> eval::Result<(Value, usize)> {
            Ok((Value::opaque(Cause::Variable(name.into())), steps.len()))
        }
    }
    if !matches!(value.kind, ExprKind::Literal(_) | ExprKind::Tuple(_) | ExprKind::Object(_)) {
        return None;
    }
    let value = Evaluator::new(&Anything, Dialect::Terraform).evaluate(value).ok()?;
    input.declared_type().convert(&value).err().map(|error| error.message.to_string())
}
