//! Chooses the release of a provider that answers for a name and a version.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use hardpan_schemas::providers::{
    Field, Library, ProviderSchema, TypeSchema, built_in, provider_in,
};
use hardpan_schemas::version::{Constraint, Version};

/// A Terraform type in one release.
pub struct FoundType {
    pub provider: Arc<ProviderSchema>,
    pub schema: Arc<TypeSchema>,
    /// Every release of the provider, oldest first.
    pub releases: Vec<Arc<ProviderSchema>>,
    /// The highest release that the asked version admits, if that is earlier than `provider`.
    pub earlier: Option<Version>,
    /// Whether the asked version admits only releases later than `provider`.
    pub is_behind: bool,
    /// The dotted path that was asked for, or nothing for the whole type.
    pub path: String,
    /// A step of the path that the type does not have.
    pub unknown_step: Option<String>,
}

impl FoundType {
    /// The type in the built-in release of the same major. That knows values and defaults, which an import does not.
    pub fn built_in_twin(&self) -> Option<Arc<TypeSchema>> {
        let mut releases = self.releases.iter();
        let twin = releases
            .find(|other| !other.is_imported() && other.major() == self.provider.major())?;
        twin.get(&self.schema.name)
    }

    /// Follows steps into the type, for as long as it has them.
    fn follow(&mut self, mut steps: &[String]) {
        // An address has the resource's own name before the path: `aws_lb.main.arn`.
        let has = |name: &str| Field::find(self.schema.fields(), name).is_some();
        if let [label, next, ..] = steps
            && !has(label)
            && has(next)
        {
            steps = &steps[1..];
        }

        for (position, step) in steps.iter().enumerate() {
            let path = steps[..=position].join(".");
            if self.schema.field_at(&path).is_none() {
                self.unknown_step = Some(step.clone());
                return;
            }
            self.path = path;
        }
    }
}

/// The releases of the provider with this short name, oldest first.
pub fn releases_named(provider: &str, library: &Library) -> Vec<Arc<ProviderSchema>> {
    let mut schemas = built_in().iter();
    if let Some(schema) = schemas.find(|schema| schema.header.provider == provider) {
        return library.releases_of(&schema.header.source);
    }

    let mut sources = library.imported_sources().into_iter();
    match sources.find(|source| source.rsplit('/').next() == Some(provider)) {
        Some(source) => library.releases_of(&source),
        None => Vec::new(),
    }
}

/// The type that steps such as `data`, `aws_ami`, `filter` start with. It is an error if only another version has it.
pub fn find_type(
    steps: &[&str],
    version: Option<&str>,
    library: &Library,
) -> Result<Option<FoundType>> {
    let steps: Vec<_> = steps.iter().map(|step| step.to_ascii_lowercase()).collect();
    let (prefixes, rest): (&[&str], _) = match steps.first().map(String::as_str) {
        Some("resource") => (&[""], &steps[1..]),
        Some("data") => (&["data."], &steps[1..]),
        Some("ephemeral") => (&["ephemeral."], &steps[1..]),
        Some("provider") => (&["provider."], &steps[1..]),
        _ => (&["", "data.", "ephemeral.", "provider."], &steps[..]),
    };
    let Some((kind, path)) = rest.split_first() else {
        return Ok(None);
    };

    // A source address, such as `hashicorp/aws`, stands for its provider.
    let kind = kind.rsplit('/').next().unwrap_or(kind);
    let names: Vec<_> = prefixes
        .iter()
        .map(|mode| format!("{mode}{kind}"))
        .collect();

    // The types of `google-beta` start with `google`, so any import may have the name.
    let named = std::iter::once(releases_named(provider_in(kind), library));
    let imported = std::iter::once_with(|| library.imported_sources()).flatten();
    for releases in named.chain(imported.map(|source| library.releases_of(&source))) {
        for name in &names {
            if let Some(mut found) = choose(name, version, &releases)? {
                found.follow(path);
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

fn choose(
    name: &str,
    version: Option<&str>,
    releases: &[Arc<ProviderSchema>],
) -> Result<Option<FoundType>> {
    let Some(newest) = releases.iter().rfind(|release| release.get(name).is_some()) else {
        return Ok(None);
    };

    let wanted = version.map(constraint_of).transpose()?.flatten();
    let provider = match &wanted {
        Some(wanted) => nearest_release(wanted, releases)?,
        None => newest,
    };
    let Some(schema) = provider.get(name) else {
        let mut others = releases.to_vec();
        others.retain(|other| other.get(name).is_some());

        let instead = newest.get(name).and_then(|schema| schema.instead.clone());
        let instead = instead.map(|other| format!(", and {other} replaces it"));
        bail!(
            "{} {} has no {name}; it is in {}{}",
            provider.header.source,
            provider.header.release,
            release_list(&others),
            instead.unwrap_or_default()
        );
    };

    let release = provider.header.release;
    let highest = wanted.as_ref().and_then(Constraint::highest);
    let is_outside = wanted.is_some_and(|wanted| !wanted.admits(release));
    Ok(Some(FoundType {
        provider: Arc::clone(provider),
        schema,
        releases: releases.to_vec(),
        earlier: highest.filter(|&highest| highest < release),
        is_behind: is_outside && highest > Some(release),
        path: String::new(),
        unknown_step: None,
    }))
}

/// Reads `5`, `5.x`, `5.31.0` or `~> 5.0`. `None` asks for the newest.
pub fn constraint_of(version: &str) -> Result<Option<Constraint>> {
    let version = version.trim();
    if version.is_empty() || version.eq_ignore_ascii_case("latest") {
        return Ok(None);
    }
    let constraint = Constraint::series(version).or_else(|| Constraint::parse(version));
    let constraint =
        constraint.context("a version is a major, a release or a constraint: 5, 5.31.0, ~> 5.0")?;
    Ok(Some(constraint))
}

/// The newest release that is admitted, or else the nearest one of the highest major that is.
pub fn nearest_release<'a>(
    wanted: &Constraint,
    releases: &'a [Arc<ProviderSchema>],
) -> Result<&'a Arc<ProviderSchema>> {
    let highest = wanted.highest().context("no release meets that version")?;
    let admitted = releases
        .iter()
        .rfind(|release| wanted.admits(release.header.release));

    let in_major = |release: &&Arc<ProviderSchema>| release.major() == highest.major();
    let mut of_major = releases.iter().filter(in_major);
    let next_up = of_major.find(|release| release.header.release >= highest);

    let nearest = admitted.filter(in_major).or(next_up);
    let nearest = nearest.or(releases.iter().rfind(in_major)).or(admitted);
    nearest.with_context(|| {
        format!(
            "there is no schema of that version, only of {}; `hardpan providers import` adds one",
            release_list(releases)
        )
    })
}

pub fn release_list(releases: &[Arc<ProviderSchema>]) -> String {
    let numbers = releases.iter().map(|one| one.header.release.to_string());
    numbers.collect::<Vec<_>>().join(", ")
}
