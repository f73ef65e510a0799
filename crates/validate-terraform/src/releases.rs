//! Chooses the release of each provider that a deployment is judged by, and says how sure that judgement is.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use hardpan_catalog::Catalog;
use hardpan_model::invalid::{Invalid, rules};
use hardpan_readers::terraform::{Loader, Module};
use hardpan_schemas::providers::{Library, ProviderSchema};
use hardpan_schemas::releases::InUse;
use hardpan_schemas::version::{Constraint, Version};

use crate::module_tree::{ModuleTree, has_backend};
use crate::notes::{Owner, Verdict};
use crate::requirements::{self, Requirements};

/// The last minor release of majors that are finished. Without this, `~> 5.0` would seem to allow one after 5.100.
const LAST_MINORS: [(&str, u32, u32); 9] = [
    ("hashicorp/aws", 4, 67),
    ("hashicorp/aws", 5, 100),
    ("hashicorp/azuread", 2, 53),
    ("hashicorp/azurerm", 3, 117),
    ("hashicorp/google", 5, 45),
    ("hashicorp/google", 6, 50),
    ("hashicorp/helm", 2, 17),
    ("hashicorp/kubernetes", 2, 38),
    ("hashicorp/template", 2, 2),
];

const IMPORT_ADVICE: &str =
    "Give `terraform providers schema -json` to `hardpan providers import`.";

/// Whether the release in use comes after one that is known here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lag {
    None,
    /// The constraint allows a later one.
    Possible,
    Certain,
    /// It is certainly of a later major, in which anything may differ.
    Major,
}

/// One provider, as one deployment gets it.
#[derive(Clone, Debug)]
pub struct Release {
    pub source: String,
    /// The schema that it is judged by.
    pub schema: Arc<ProviderSchema>,
    /// Every schema of the provider, oldest first.
    pub all: Vec<Arc<ProviderSchema>>,
    /// The locked release, or else the highest that the constraints allow. A number with no limit is `u32::MAX`.
    pub highest: Version,
    /// The constraints joined by commas, or the locked release.
    pub allowed: String,
    /// Behind the release whose names the schema has.
    pub lag_of_names: Lag,
    /// Behind the release whose limits and requirements it has, which may be an earlier one.
    pub lag_of_limits: Lag,
}

impl Release {
    /// `None` if no release is allowed, or no schema is of its major or an earlier one that could stand in.
    fn new(source: &str, all: Vec<Arc<ProviderSchema>>, allowed: String) -> Option<Self> {
        let mut highest = Constraint::parse(&allowed)?.highest()?;
        for (other, major, last_minor) in LAST_MINORS {
            if other == source && highest.major() == major && highest.0[1] == u32::MAX {
                highest = Version([major, last_minor, u32::MAX]);
            }
        }

        // The nearest at or after it in its major, or else the newest before it.
        let of_major = |schema: &&Arc<ProviderSchema>| schema.major() == highest.major();
        let next = all
            .iter()
            .filter(of_major)
            .find(|schema| minor_of(schema.header.release) >= minor_of(highest));
        let previous = all.iter().rfind(|schema| schema.header.release <= highest);
        let schema = Arc::clone(next.or(previous)?);

        Some(Self {
            source: source.to_owned(),
            lag_of_names: lag(&allowed, highest, schema.newest_known()),
            lag_of_limits: lag(&allowed, highest, schema.header.release),
            schema,
            all,
            highest,
            allowed,
        })
    }

    /// Such as `aws 6.46.0`.
    pub fn title(&self) -> String {
        format!(
            "{} {}",
            self.schema.header.provider,
            self.schema.newest_known()
        )
    }

    /// Whether the release in use is certainly this one or an earlier one.
    pub fn is_at_most(&self, version: Version) -> bool {
        self.highest <= version
    }

    /// Whether the release in use lacks something that has these marks in the schema.
    pub fn lacks(&self, absent_in: Option<Version>, newer: bool, dropped: bool) -> bool {
        let described = self.schema.header.release;
        absent_in.is_some_and(|version| self.is_at_most(version))
            || (newer && self.is_at_most(described))
            || (dropped && self.highest >= described)
    }

    /// On a name that the schema lacks. `is_explained` if it was removed, or is a near miss of another.
    pub fn verdict_on_name(&self, is_explained: bool) -> Verdict {
        match self.lag_of_names {
            Lag::None => Verdict::Refused,
            Lag::Possible | Lag::Certain if is_explained => Verdict::Refused,
            Lag::Possible => self.unconfirmed(self.schema.newest_known()),
            Lag::Certain | Lag::Major => self.undetermined(),
        }
    }

    /// On a type or a form, which no release changes within a major.
    pub fn verdict_on_shape(&self) -> Verdict {
        match self.lag_of_names {
            Lag::Major => self.undetermined(),
            _ => Verdict::Refused,
        }
    }

    /// On a requirement, a conflict or a range, which a later release seldom loosens.
    pub fn verdict_on_limit(&self) -> Verdict {
        match self.lag_of_limits {
            Lag::None | Lag::Possible => Verdict::Refused,
            Lag::Certain => self.unconfirmed(self.schema.header.release),
            Lag::Major => self.undetermined(),
        }
    }

    /// On a value that is not in its list. `is_settled` if it is a near miss, or the list has not grown in any major.
    pub fn verdict_on_value(&self, is_settled: bool) -> Verdict {
        match self.lag_of_limits {
            _ if is_settled => self.verdict_on_limit(),
            Lag::None => Verdict::Refused,
            Lag::Possible => self.unconfirmed(self.schema.header.release),
            Lag::Certain | Lag::Major => self.undetermined(),
        }
    }

    fn unconfirmed(&self, checked: Version) -> Verdict {
        let provider = &self.schema.header.provider;
        Verdict::Unconfirmed(format!(
            "checked against {provider} {checked}; a later release may take it"
        ))
    }

    fn undetermined(&self) -> Verdict {
        Verdict::Undetermined {
            depends_on: format!("{} {}", self.source, self.allowed),
            advice: format!(
                "The release in use is newer than {}. {IMPORT_ADVICE}",
                self.title()
            ),
        }
    }
}

/// Patch releases add no names, so they are not told apart.
fn minor_of(version: Version) -> [u32; 2] {
    [version.0[0], version.0[1]]
}

fn lag(allowed: &str, highest: Version, known: Version) -> Lag {
    let [major, minor] = minor_of(known);
    let allows_below = |bound: String| {
        let narrowed = Constraint::parse(&format!("{allowed}, < {bound}"));
        narrowed.is_some_and(|constraint| constraint.highest().is_some())
    };

    if minor_of(highest) <= [major, minor] {
        Lag::None
    } else if !allows_below(format!("{}", major.saturating_add(1))) {
        Lag::Major
    } else if highest.0[1] != u32::MAX
        || !allows_below(format!("{major}.{}", minor.saturating_add(1)))
    {
        // `init` takes the highest, and here that is one which is known to exist.
        Lag::Certain
    } else {
        Lag::Possible
    }
}

/// The release of each provider in one deployment.
#[derive(Clone, Default)]
pub struct Releases {
    /// Also of the providers with no schema to judge by.
    pub(crate) in_use: InUse,
    by_source: BTreeMap<String, Arc<Release>>,
    /// The sources with no schema to judge by, and whether another major of each has one.
    without_schema: BTreeMap<String, bool>,
    /// Something that is not seen here may keep a provider back: a caller of the root, a module that is not on disk, or
    /// a lock file that is not committed.
    may_be_held_back: bool,
}

impl Releases {
    /// By the lock file, or else the constraints. Also gives what is wrong with those.
    pub fn choose(
        tree: &ModuleTree,
        loader: &Loader,
        catalog: &Catalog,
        library: &Library,
    ) -> (Self, Vec<Invalid>) {
        let requirements = Requirements::of(tree, catalog);
        let locked = requirements::locked_releases(loader, tree.root());

        let mut releases = Self {
            may_be_held_back: requirements.has_unseen
                || tree.is_reusable
                || has_backend(tree.root()),
            ..Self::default()
        };

        let mut found = Vec::new();
        for (source, requirements) in &requirements.by_source {
            let mut allowed = requirements::join(source, requirements, &mut found);
            if let Some(&version) = locked.get(source)
                && Constraint::parse(&allowed).is_some_and(|constraint| constraint.admits(version))
            {
                allowed = version.to_string();
            }

            if let Some(highest) = Constraint::parse(&allowed).and_then(|all| all.highest()) {
                releases.in_use.highest.insert(source.clone(), highest);
            }

            let all = library.releases_of(source);

            // It has no releases of its own, and hardly changes.
            if let Some(built_in) = all
                .first()
                .filter(|_| source == requirements::BUILT_IN_SOURCE)
            {
                allowed = built_in.header.release.to_string();
            }
            let has_other_major = !all.is_empty();
            match Release::new(source, all, allowed) {
                Some(release) => {
                    releases.by_source.insert(source.clone(), Arc::new(release));
                }
                None => {
                    releases
                        .without_schema
                        .insert(source.clone(), has_other_major);
                }
            }
        }
        (releases, found)
    }

    /// The release of a source such as `hashicorp/aws`, if there is a schema to judge it by.
    pub fn get(&self, source: &str) -> Option<&Arc<Release>> {
        self.by_source.get(source)
    }

    /// Whether the deployment names or uses this source.
    pub fn has(&self, source: &str) -> bool {
        self.by_source.contains_key(source) || self.without_schema.contains_key(source)
    }

    /// The same choice with one provider held to an older major, for each that may be. Each comes with its title.
    pub(crate) fn older_choices(&self) -> Vec<(String, Self)> {
        let mut choices = Vec::new();
        if !self.may_be_held_back {
            return choices;
        }

        for (source, release) in &self.by_source {
            for older in release
                .all
                .iter()
                .filter(|other| other.major() < release.schema.major())
            {
                let allowed = format!("{}, < {}", release.allowed, older.major() + 1);
                if let Some(held) = Release::new(source, release.all.clone(), allowed) {
                    let title = format!("{} {}", older.header.provider, older.major());
                    let mut choice = self.clone();
                    choice.by_source.insert(source.clone(), Arc::new(held));
                    choices.push((title, choice));
                }
            }
        }

        // The newest is the one to name.
        choices.reverse();
        choices
    }

    /// Text that is equal for two choices under which a module gives the same findings.
    pub(crate) fn key_for(&self, module: &Module) -> String {
        let mut key = String::new();
        for name in requirements::names_used_in(module) {
            if let Some(release) = self.get(&requirements::source_of(module, name)) {
                let _ = write!(key, "{name} {};", release.allowed);
            }
        }
        key
    }

    /// A note for each provider with no schema, at the first block that uses it.
    pub(crate) fn unchecked(&self, tree: &ModuleTree, names_all: bool) -> Vec<Invalid> {
        let mut pending = self.without_schema.clone();
        pending.retain(|_, has_other_major| names_all || *has_other_major);

        let mut notes = Vec::new();
        for module in tree.own_modules() {
            for (_, block) in module.resources.iter() {
                if pending.is_empty() {
                    return notes;
                }
                let source = requirements::source_of(module, requirements::provider_name(block));
                if pending.remove(&source).is_none() {
                    continue;
                }

                let message = format!(
                    "there is no schema here for this release of {source}, so its blocks' arguments were not checked"
                );
                let note =
                    Owner::of(block).invalid(rules::UNCONFIRMED, block.span, &source, message);
                let verdict = Verdict::Undetermined {
                    depends_on: source,
                    advice: IMPORT_ADVICE.to_owned(),
                };
                notes.push(verdict.apply(note));
            }
        }
        notes
    }
}
