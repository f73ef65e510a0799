//! Says why a release lacks a type or a field: it was removed, came later, belongs elsewhere, or is misspelt.

use hardpan_schemas::providers::{Field, ProviderSchema, TypeSchema, Usage};
use hardpan_schemas::spelling::{Guess, Nearness, suggestion};
use hardpan_schemas::version::Version;
use smol_str::SmolStr;

use crate::notes::Verdict;
use crate::releases::Release;
use crate::scope::{Described, Scope};

/// This provider renames arguments within a major, as from `enable_https` to `https_enabled`.
const REWORDING_PROVIDER: &str = "azurerm";

/// How types start when they are named after a service as AWS calls it, and how the provider starts them.
const OTHER_NAMES: [(&str, &str); 13] = [
    ("aws_application_load_balancer", "aws_lb"),
    ("aws_cloudwatch_alarm", "aws_cloudwatch_metric_alarm"),
    ("aws_ec2_", "aws_"),
    ("aws_elastic_ip", "aws_eip"),
    ("aws_elb_", "aws_lb_"),
    ("aws_eventbridge_", "aws_cloudwatch_event_"),
    ("aws_firehose_", "aws_kinesis_firehose_"),
    ("aws_load_balancer", "aws_lb"),
    ("aws_nlb", "aws_lb"),
    ("aws_rds_", "aws_db_"),
    ("aws_step_functions_", "aws_sfn_"),
    ("aws_stepfunctions_", "aws_sfn_"),
    ("aws_vpc_", "aws_"),
];

pub struct Explanation {
    pub message: String,
    pub verdict: Verdict,
    /// The name to write instead, if that is certain.
    pub meant: Option<SmolStr>,
    /// The field that the message suggests, however near it is.
    pub suggested: Option<SmolStr>,
}

impl Explanation {
    fn new(message: String, verdict: Verdict) -> Self {
        Self {
            message,
            verdict,
            meant: None,
            suggested: None,
        }
    }
}

/// A name that is not among the fields of a block, in the release that is used.
pub struct UnknownField<'a> {
    pub of: &'a Described,
    pub fields: &'a [Field],
    /// The block's dotted path, with a dot at the end unless it is empty.
    pub path: &'a str,
    pub name: &'a str,
    /// A reference reads it. Otherwise the block sets it.
    pub is_read: bool,
}

impl UnknownField<'_> {
    /// Such as `aws_lb.access_logs.bucket`.
    pub fn full_name(&self) -> String {
        format!("{}.{}{}", self.of.schema.name, self.path, self.name)
    }

    pub fn explain(&self, scope: &Scope) -> Explanation {
        let release = &self.of.release;
        if let Some(field) = Field::find(self.fields, self.name) {
            return not_in_this_minor(release, &self.full_name(), field.absent_in, field.dropped);
        }
        if let Some(explanation) = self.in_another_major() {
            return explanation;
        }

        let noun = if self.is_read {
            "attribute"
        } else {
            "argument"
        };
        let holder = match self.path.strip_suffix('.') {
            Some(block) => format!("`{block}` of `{}`", self.of.schema.name),
            None => format!("`{}`", self.of.schema.name),
        };
        let opening = format!("{holder} has no {noun} `{}`", self.name);

        let is_settable = |field: &Field| field.usage != Usage::ReadOnly && field.name != "id";
        let usable = self
            .fields
            .iter()
            .filter(|field| !field.dropped && (self.is_read || is_settable(field)));
        let guess = scope.guess(self.name, usable.map(|field| field.name.as_str()));
        let is_near_miss = guess.is_some_and(|guess| is_near_miss(release, guess));

        // `name` in a backup rule is meant as `rule_name`, though the plan around it has a `name`.
        let has_better_guess =
            is_near_miss || guess.is_some_and(|guess| guess.name.ends_with(self.name));
        if !has_better_guess && let Some(home) = self.home() {
            return Explanation::new(
                format!("{opening}; it belongs {home}"),
                release.verdict_on_name(false),
            );
        }
        Explanation {
            meant: guess
                .filter(Guess::is_certain)
                .map(|guess| guess.name.into()),
            suggested: guess.map(|guess| guess.name.into()),
            ..Explanation::new(
                opening + &suggestion(guess),
                release.verdict_on_name(is_near_miss),
            )
        }
    }

    fn in_another_major(&self) -> Option<Explanation> {
        let release = &self.of.release;
        let path = format!("{}{}", self.path, self.name);
        let has_it = |schema: &ProviderSchema| {
            let other = schema.get(&self.of.schema.name);
            other.filter(|other| other.field_at(&path).is_some())
        };

        let Some((major, older)) = last_major_with(release, has_it) else {
            return added_later(release, &self.full_name(), |schema| {
                has_it(schema).is_some()
            });
        };
        let removed = older.field_at(&path)?;

        // Renaming is certain only if the successor stands at the same place and takes the same values.
        let successor = removed.instead.as_deref();
        let sibling = successor.and_then(|name| {
            Field::find(self.fields, name.strip_prefix(self.path).unwrap_or(name))
        });
        let twin = sibling.filter(|other| {
            other.kind.is_some() && other.kind == removed.kind && other.values == removed.values
        });
        Some(Explanation {
            meant: twin.map(|field| field.name.clone()),
            suggested: sibling.map(|field| field.name.clone()),
            ..removed_after(release, &self.full_name(), major, successor)
        })
    }

    /// Where the type does have a field of this name: at its top, or in a block directly inside this one.
    fn home(&self) -> Option<String> {
        let schema = &self.of.schema;
        let has_it = |fields: &[Field]| {
            Field::find(fields, self.name)
                .is_some_and(|field| self.is_read || field.usage != Usage::ReadOnly)
        };

        if schema.name == "data.terraform_remote_state" && self.is_read {
            return Some("inside `outputs`".to_owned());
        }

        let inner = self
            .fields
            .iter()
            .find(|field| schema.fields_in(field).is_some_and(has_it));
        match inner {
            Some(block) => Some(format!("inside `{}`", block.name)),
            None if has_it(schema.fields()) => Some("outside this block".to_owned()),
            None => None,
        }
    }
}

/// Explains a type such as `aws_lb` or `data.aws_ami`, which the release that is used lacks.
pub fn unknown_type(scope: &Scope, release: &Release, kind: &str) -> Explanation {
    if let Some(schema) = release.schema.get(kind) {
        return not_in_this_minor(release, kind, schema.absent_in, schema.dropped);
    }
    if let Some((major, older)) = last_major_with(release, |schema| schema.get(kind)) {
        return removed_after(release, kind, major, older.instead.as_deref());
    }
    if let Some(explanation) = added_later(release, kind, |schema| schema.get(kind).is_some()) {
        return explanation;
    }

    let (mode, name) = kind.split_at(kind.find('.').map_or(0, |dot| dot + 1));
    let (noun, other_mode, other_noun) = match mode {
        "data." => ("data source", "", "resource"),
        "" => ("resource type", "data.", "data source"),
        _ => ("ephemeral resource", "data.", "data source"),
    };
    let opening = format!("there is no {noun} `{name}`");
    if release.schema.get(&format!("{other_mode}{name}")).is_some() {
        return Explanation::new(
            format!("{opening}, only a {other_noun} of that name"),
            release.verdict_on_name(false),
        );
    }

    // Every type has the provider's prefix, which would make any two seem related.
    let (provider, rest) = name.split_once('_').unwrap_or((name, ""));
    let prefix = format!("{mode}{provider}_");
    for (written, known) in OTHER_NAMES {
        let meant = name
            .strip_prefix(written)
            .map(|rest| format!("{known}{rest}"));
        if let Some(meant) =
            meant.filter(|meant| release.schema.get(&format!("{mode}{meant}")).is_some())
        {
            return Explanation::new(
                format!("{opening}; did you mean `{meant}`?"),
                release.verdict_on_name(true),
            );
        }
    }
    if let Some((shorter, _)) = kind
        .rsplit_once('_')
        .filter(|(shorter, last)| *last == "configuration" && release.schema.get(shorter).is_some())
    {
        let meant = &shorter[mode.len()..];
        return Explanation::new(
            format!("{opening}; did you mean `{meant}`?"),
            release.verdict_on_name(false),
        );
    }

    let names = release.schema.names();
    let guess = scope.guess(
        rest,
        names.iter().filter_map(|other| other.strip_prefix(&prefix)),
    );
    let meant = guess.map(|guess| format!("{provider}_{}", guess.name));

    // Providers often add a data source whose name is the plural of another's.
    let is_plural = mode == "data."
        && guess
            .is_some_and(|guess| rest.trim_end_matches('s') == guess.name.trim_end_matches('s'));
    let is_near_miss = !is_plural
        && guess.is_some_and(|guess| is_near_miss(release, guess) || abridges(rest, guess.name));
    Explanation::new(
        match &meant {
            Some(meant) => format!("{opening}; did you mean `{meant}`?"),
            None => opening,
        },
        release.verdict_on_name(is_near_miss),
    )
}

/// Whether a type's name is a known one with words left out of its middle, as `s3_bucket_encryption` is.
fn abridges(name: &str, known: &str) -> bool {
    let words: Vec<_> = name.split('_').collect();
    let known_words: Vec<_> = known.split('_').collect();
    words.len() > 2
        && known_words.starts_with(&words[..2])
        && words.iter().all(|word| known_words.contains(word))
        && !known.starts_with(name)
}

fn is_near_miss(release: &Release, guess: Guess) -> bool {
    if release.schema.header.provider == REWORDING_PROVIDER {
        return guess.nearness == Nearness::Typo;
    }
    guess.is_near_miss()
}

/// The newest earlier major in which `find` finds a type.
fn last_major_with(
    release: &Release,
    find: impl Fn(&ProviderSchema) -> Option<std::sync::Arc<TypeSchema>>,
) -> Option<(u32, std::sync::Arc<TypeSchema>)> {
    let earlier = release
        .all
        .iter()
        .filter(|schema| schema.major() < release.schema.major());
    earlier
        .rev()
        .find_map(|schema| Some((schema.major(), find(schema)?)))
}

fn removed_after(
    release: &Release,
    name: &str,
    major: u32,
    successor: Option<&str>,
) -> Explanation {
    let provider = &release.schema.header.provider;
    let advice = successor
        .map(|name| format!("; use `{name}`"))
        .unwrap_or_default();
    Explanation::new(
        format!("`{name}` was removed in {provider} {}.0{advice}", major + 1),
        release.verdict_on_name(true),
    )
}

fn added_later(
    release: &Release,
    name: &str,
    has_it: impl Fn(&ProviderSchema) -> bool,
) -> Option<Explanation> {
    let mut later = release
        .all
        .iter()
        .filter(|schema| schema.major() > release.schema.major());
    let first = later.find(|schema| has_it(schema))?;
    Some(Explanation::new(
        format!(
            "`{name}` is not in {}, but is in {}",
            release.title(),
            first.header.release
        ),
        release.verdict_on_name(false),
    ))
}

/// For what other releases of the same major have.
fn not_in_this_minor(
    release: &Release,
    name: &str,
    absent_in: Option<Version>,
    dropped: bool,
) -> Explanation {
    let header = &release.schema.header;
    let message = if dropped {
        format!(
            "`{name}` is no longer in {} {}",
            header.provider, header.release
        )
    } else {
        let absent_in = absent_in.unwrap_or(header.release);
        format!(
            "`{name}` came after {} {absent_in}, and the lock file or the constraints hold the provider to that or an earlier release",
            header.provider
        )
    };
    Explanation::new(message, release.verdict_on_shape())
}
