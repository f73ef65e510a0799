//! Reads what a deployment asks of its providers: sources, version constraints and the lock file.

use std::collections::BTreeMap;

use hardpan_catalog::{Catalog, requirements_of_calls};
use hardpan_model::invalid::{Invalid, rules};
use hardpan_readers::terraform::{Loader, Module};
use hardpan_schemas::providers::provider_in;
use hardpan_schemas::version::{Constraint, Version};
use hardpan_syntax::hcl::{self, Attribute, Block, Expr, ExprKind};
use hardpan_syntax::{Pos, Span};

use crate::module_tree::ModuleTree;
use crate::notes::{Owner, Verdict, weaken};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const BUILT_IN_SOURCE: &str = "terraform.io/builtin/terraform";
/// Earlier releases took forms that are now refused, such as `type = "string"` and `list(…)`.
pub const OLDEST_TERRAFORM: Version = Version([0, 15, 0]);

/// One constraint on one provider.
pub struct Requirement {
    pub constraint: String,
    /// The `terraform`, `provider` or `module` block that makes it.
    pub owner: Owner,
    pub span: Span,
    /// It is what the newest release of a module asks, whose call sets no upper bound.
    pub is_of_newest: bool,
    /// It is written in the root module.
    pub is_of_root: bool,
}

/// All that a deployment asks.
#[derive(Default)]
pub struct Requirements {
    /// By source, for every provider that it names or uses.
    pub by_source: BTreeMap<String, Vec<Requirement>>,
    /// It calls a module whose constraints are not known.
    pub has_unseen: bool,
}

impl Requirements {
    pub fn of(tree: &ModuleTree, catalog: &Catalog) -> Self {
        let mut all = Self {
            has_unseen: tree.has_lost_call,
            ..Self::default()
        };
        for module in &tree.modules {
            for name in names_used_in(module) {
                all.by_source.entry(source_of(module, name)).or_default();
            }
            all.add_declared(module);
        }

        // The catalog has only the providers' names, so they are matched with the sources above.
        for module in &tree.modules {
            for call in requirements_of_calls(catalog, module) {
                all.has_unseen |= call.providers.is_none();
                for (name, constraint) in call.providers.unwrap_or_default() {
                    let written = call.block.body.attribute("version");
                    let span = written.map_or(call.block.span, |version| version.span);
                    all.add(format!("hashicorp/{name}"), &constraint, call.block, span);
                }
            }
        }

        for requirement in all.by_source.values_mut().flatten() {
            let mut files = tree.root().files.iter();
            requirement.is_of_root = files.any(|file| file.span().contains(requirement.span.start));
        }
        all
    }

    fn add_declared(&mut self, module: &Module) {
        for (settings, entry) in required_providers(module) {
            // Before Terraform 0.13 the constraint stood alone.
            let version = member(&entry.value, "version").unwrap_or(&entry.value);
            if let Some(constraint) = version.as_str() {
                self.add(
                    source_of(module, &entry.name),
                    constraint,
                    settings,
                    version.span,
                );
            }
        }

        for (_, block) in module.providers.iter() {
            if let Some(version) = block.body.expr("version")
                && let Some(constraint) = version.as_str()
            {
                self.add(
                    source_of(module, block.label(0)),
                    constraint,
                    block,
                    version.span,
                );
            }
        }
    }

    fn add(&mut self, source: String, constraint: &str, block: &Block, span: Span) {
        let version = block.body.expr("version").and_then(Expr::as_str);
        let highest =
            Constraint::parse(version.unwrap_or_default()).and_then(|version| version.highest());
        let is_from_git = block
            .body
            .expr("source")
            .and_then(Expr::as_str)
            .is_some_and(|source| source.contains("ref="));

        self.by_source.entry(source).or_default().push(Requirement {
            is_of_root: false,
            is_of_newest: block.kind == "module"
                && !is_from_git
                && highest.is_some_and(|highest| highest.major() == u32::MAX),
            constraint: constraint.to_owned(),
            owner: Owner::of(block),
            span,
        });
    }
}

/// The constraints on a source as one. Any that contradicts those before it is reported, and left out.
pub fn join(source: &str, requirements: &[Requirement], found: &mut Vec<Invalid>) -> String {
    let mut accepted: Vec<&str> = Vec::new();
    for requirement in requirements {
        let text = requirement.constraint.trim();

        // A constraint that names a pre-release is not understood here.
        if accepted.contains(&text) || Constraint::parse(text).is_none() {
            continue;
        }
        let joined = format!("{}, {text}", accepted.join(", "));
        if Constraint::parse(&joined).is_some_and(|constraint| constraint.highest().is_some()) {
            accepted.push(text);
        } else {
            found.push(contradiction(
                source,
                requirement,
                &requirements[0],
                &accepted.join(", "),
            ));
        }
    }
    accepted.join(", ")
}

/// `allowed` is what the constraints before this requirement allow, of which `first` is the root's if it has one.
fn contradiction(
    source: &str,
    requirement: &Requirement,
    first: &Requirement,
    allowed: &str,
) -> Invalid {
    let text = requirement.constraint.trim();
    let address = &requirement.owner.address;

    // Other roots may call the same module with no fault, so the finding goes to this one's constraint.
    let (place, message) = if allowed.is_empty() {
        (
            requirement,
            format!("no release of {source} meets `{text}`"),
        )
    } else if first.is_of_root && !requirement.is_of_root {
        (
            first,
            format!(
                "a module that this calls needs {source} `{text}`, but only `{allowed}` is allowed"
            ),
        )
    } else {
        (
            requirement,
            format!(
                "`{address}` needs {source} `{text}`, but the rest of the deployment allows only `{allowed}`"
            ),
        )
    };

    let mut invalid = place
        .owner
        .invalid(rules::PROVIDER_CONSTRAINT, place.span, source, message);
    if requirement.is_of_newest {
        weaken(
            &mut invalid,
            "a call takes its module's newest release; pin an earlier one",
        );
    }
    invalid
}

/// Each entry of `required_providers`, with its `terraform` block.
fn required_providers(module: &Module) -> Vec<(&Block, &Attribute)> {
    let mut entries = Vec::new();
    for settings in &module.settings {
        for block in settings.body.blocks_of("required_providers") {
            entries.extend(block.body.attributes.iter().map(|entry| (settings, entry)));
        }
    }

    // An override file replaces an entry, and its blocks come last.
    if module.has_overrides {
        let all = entries.clone();
        entries.retain(|(_, entry)| {
            let last = all.iter().rfind(|(_, other)| other.name == entry.name);
            last.is_some_and(|(_, last)| std::ptr::eq(*last, *entry))
        });
    }
    entries
}

/// The entry of `required_providers` for a provider's local name.
pub fn entry_for<'a>(module: &'a Module, name: &str) -> Option<&'a Expr> {
    let entries = required_providers(module);
    let (_, entry) = entries.into_iter().find(|(_, entry)| entry.name == name)?;
    Some(&entry.value)
}

/// The source that a provider's local name has in a module, in lower case and with no host: `hashicorp/aws`.
pub fn source_of(module: &Module, name: &str) -> String {
    let written = entry_for(module, name).and_then(|entry| member(entry, "source")?.as_str());
    plain_source(written.unwrap_or(name))
}

fn plain_source(source: &str) -> String {
    let source = source.to_lowercase();
    let mut parts = source.rsplit('/');
    match (parts.next().unwrap_or_default(), parts.next()) {
        ("terraform", None | Some("builtin")) => BUILT_IN_SOURCE.to_owned(),
        // OpenTofu publishes the same providers under its own name too.
        (name, None | Some("opentofu")) => format!("hashicorp/{name}"),
        (name, Some(namespace)) => format!("{namespace}/{name}"),
    }
}

/// The local name of the provider that a resource block uses.
pub fn provider_name(block: &Block) -> &str {
    let chosen = block.body.expr("provider");
    match chosen.map(|provider| (&provider.kind, provider.as_str())) {
        Some((ExprKind::Reference(name, _), _)) => name,
        Some((_, Some(quoted))) => quoted.split('.').next().unwrap_or(quoted),
        _ => provider_in(block.label(0)),
    }
}

/// The local names of the providers that a module's blocks use, each once.
pub fn names_used_in(module: &Module) -> Vec<&str> {
    let of_resources = module
        .resources
        .iter()
        .map(|(_, block)| provider_name(block));
    let configured = module.providers.iter().map(|(_, block)| block.label(0));

    let mut names: Vec<_> = of_resources.chain(configured).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The value under a key of an object as it is written.
pub fn member<'a>(object: &'a Expr, key: &str) -> Option<&'a Expr> {
    let ExprKind::Object(items) = &object.kind else {
        return None;
    };
    let (_, value) = items
        .iter()
        .rfind(|(name, _)| name.as_name() == Some(key))?;
    Some(value)
}

/// The release of each source in the root's lock file.
pub fn locked_releases(loader: &Loader, root: &Module) -> BTreeMap<String, Version> {
    let mut locked = BTreeMap::new();
    let text = loader
        .tree
        .read(&root.dir.join(LOCK_FILE))
        .unwrap_or_default();
    let Ok(document) = hcl::parse(&text, Pos::NONE) else {
        return locked;
    };

    for block in document.body.blocks_of("provider") {
        let written = block.body.expr("version").and_then(Expr::as_str);

        // A pre-release is nearest to the release that it leads to.
        let numbers = written.and_then(|text| text.split('-').next());
        if let Some(version) = numbers.and_then(Version::parse) {
            locked.insert(plain_source(block.label(0)), version);
        }
    }
    locked
}

/// A note in place of all findings, if `required_version` keeps to a Terraform whose language differs.
pub fn too_old_to_judge(tree: &ModuleTree) -> Option<Invalid> {
    for settings in tree.modules.iter().flat_map(|module| &module.settings) {
        let Some(written) = settings.body.expr("required_version") else {
            continue;
        };
        let constraint = written.as_str().and_then(Constraint::parse);
        let highest = constraint.and_then(|constraint| constraint.highest());
        if highest.is_none_or(|highest| highest >= OLDEST_TERRAFORM) {
            continue;
        }

        let verdict = Verdict::Undetermined {
            depends_on: "required_version".to_owned(),
            advice: "Run `terraform validate` with that release.".to_owned(),
        };
        let message =
            format!("it requires a Terraform before {OLDEST_TERRAFORM}, so it was not validated");
        let owner = Owner::of(settings);
        return Some(verdict.apply(owner.invalid(
            rules::UNCONFIRMED,
            written.span,
            "required_version",
            message,
        )));
    }
    None
}
