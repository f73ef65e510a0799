//! Whether one element of a statement fits a request: its actions, its resources, or one of its conditions.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::net::IpAddr;

use hardpan_model::value::text::HOLE;
use hardpan_syntax::wildcard;
use ipnet::IpNet;
use smol_str::SmolStr;

use super::context::{self, Fact, MIN_NARROW_PREFIX};
use super::doubt::{Doubt, Truth, any, presence};
use super::request::Request;
use crate::policy::condition::{Comparison, Quantifier, Relation};
use crate::policy::{Condition, Statement, Term};
use crate::symbols::{self, PLAIN_QUESTION_MARK, PLAIN_STAR, UNNAMED};

/// The value that a caller has picked for a key. `None` leaves the key out.
pub(super) type Pick<'s> = (&'s str, Option<SmolStr>);

/// A request, with a value for the keys that its caller picks.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub request: &'a Request<'a>,
    pub picks: &'a [Pick<'a>],
}

impl Attempt<'_> {
    pub fn has_action(&self, statement: &Statement) -> Truth {
        let action = self.request.action;
        if action.is_empty() {
            return Truth::Yes;
        }

        if statement.not_actions.is_empty() {
            return names_action(&statement.actions, action);
        }
        !names_action(&statement.not_actions, action)
    }

    pub fn has_resource(&self, statement: &Statement) -> Truth {
        // A statement without resources, as in a trust policy, is about the resource that holds it.
        let arn = self.request.target.arn.as_str();
        if arn.is_empty() || (statement.resources.is_empty() && statement.not_resources.is_empty())
        {
            return Truth::Yes;
        }

        let names_it = |terms: &[Term]| {
            any(terms
                .iter()
                .map(|term| self.term_fits(statement, term, Comparison::Arn, arn)))
        };
        if statement.not_resources.is_empty() {
            names_it(&statement.resources)
        } else {
            !names_it(&statement.not_resources)
        }
    }

    pub fn passes(&self, statement: &Statement, condition: &Condition) -> Truth {
        // AWS refuses a policy with an operator that does not exist.
        let Some(comparison) = condition.comparison else {
            return Truth::No;
        };
        let Some(values) = self.values_of(&condition.key) else {
            return Truth::Maybe(Doubt::Key(condition.written_key.clone()));
        };

        if comparison == Comparison::Null {
            let is_absent = if values.is_empty() { "true" } else { "false" };
            return self.fits_any(statement, condition, Comparison::Bool, is_absent);
        }
        if values.is_empty() {
            return condition.passes_without_key().into();
        }

        let answers = values.iter().map(|value| {
            let fits = self.fits_any(statement, condition, comparison, value);
            if condition.is_negated { !fits } else { fits }
        });
        match condition.quantifier {
            Some(Quantifier::ForAllValues) => Truth::all(answers),
            _ => any(answers),
        }
    }

    /// `None` if they are not known.
    fn values_of(&self, key: &str) -> Option<Vec<SmolStr>> {
        if let Some((_, pick)) = self.picks.iter().find(|(picked, _)| *picked == key) {
            return Some(Vec::from_iter(pick.clone()));
        }

        match context::fact(self.request, key) {
            Fact::Is(values) => Some(values),
            Fact::Usually(value) => Some(Vec::from_iter(value)),
            Fact::Picked(freedom) => Some(Vec::from_iter(freedom.usual)),
            Fact::Unknown => None,
        }
    }

    fn fits_any(
        &self,
        statement: &Statement,
        condition: &Condition,
        comparison: Comparison,
        value: &str,
    ) -> Truth {
        let terms = condition.values.iter();
        any(terms.map(|term| self.term_fits(statement, term, comparison, value)))
    }

    fn term_fits(
        &self,
        statement: &Statement,
        term: &Term,
        comparison: Comparison,
        value: &str,
    ) -> Truth {
        let pattern = match self.filled_in(statement, term) {
            Ok(pattern) => pattern,
            Err(verdict) => return verdict,
        };

        let mut fits = self.compare(comparison, &pattern, value);

        // A value that is wholly unknown may be a wildcard, or a range of all addresses.
        let has_wildcards = !matches!(
            comparison,
            Comparison::Equal | Comparison::EqualIgnoringCase
        );
        if !fits.is_yes() && has_wildcards && term.could_be_anything() {
            fits = Truth::Maybe(Doubt::Value(term.value.clone()));
        }
        fits.and(presence(&term.present))
    }

    /// A term's pattern with its policy variables replaced. If one has no single value, the error is the verdict.
    pub fn filled_in<'t>(
        &self,
        statement: &Statement,
        term: &'t Term,
    ) -> Result<Cow<'t, str>, Truth> {
        let mut rest = term.pattern.as_str();
        if !statement.has_variables || !rest.contains("${") {
            return Ok(rest.into());
        }

        let mut pattern = String::new();
        while let Some((before, after)) = rest.split_once("${")
            && let Some((variable, after)) = after.split_once('}')
        {
            pattern.push_str(before);
            pattern.push_str(&self.value_of_variable(variable)?);
            rest = after;
        }
        pattern.push_str(rest);
        Ok(pattern.into())
    }

    /// `variable` is a key, a key with a default as in `aws:PrincipalTag/team, 'none'`, or a character to escape.
    fn value_of_variable(&self, variable: &str) -> Result<String, Truth> {
        let (key, default) = match variable.split_once(',') {
            Some((key, default)) => (key, Some(default.trim().trim_matches('\''))),
            None => (variable, None),
        };
        let key = key.trim().to_ascii_lowercase();
        match key.as_str() {
            "*" => return Ok(PLAIN_STAR.to_owned()),
            "?" => return Ok(PLAIN_QUESTION_MARK.to_owned()),
            "$" => return Ok(key),
            _ => {}
        }

        let Some(values) = self.values_of(&key) else {
            return Err(Truth::Maybe(Doubt::Key(key.into())));
        };
        match (values.as_slice(), default) {
            ([value], _) => Ok(symbols::without_wildcards(value).into()),
            ([], Some(default)) => Ok(symbols::without_wildcards(default).into()),
            _ => Err(Truth::No),
        }
    }

    fn compare(&self, comparison: Comparison, pattern: &str, value: &str) -> Truth {
        let home = self.request.home;
        let value = symbols::without_wildcards(value);

        match comparison {
            Comparison::Like => home.text_fits(pattern, &value),
            Comparison::Arn => home.arn_fits(pattern, &value),
            Comparison::Equal if pattern.starts_with("arn:") => {
                home.arn_fits(&symbols::without_wildcards(pattern), &value)
            }
            Comparison::Equal => home.text_fits(&symbols::without_wildcards(pattern), &value),
            Comparison::EqualIgnoringCase | Comparison::Bool | Comparison::Null => {
                let pattern = symbols::without_wildcards(pattern).to_lowercase();
                home.text_fits(&pattern, &value.to_lowercase())
            }
            // A caller that picks the value can pick the policy's own, whatever that is.
            _ if symbols::has_symbols(pattern) && value != UNNAMED => {
                home.text_fits(pattern, &value)
            }
            Comparison::Address => is_in_range(pattern, &value).into(),
            Comparison::Number(relation) => {
                holds(relation, value.parse().ok(), pattern.parse().ok())
            }
            Comparison::Date(relation) => holds(relation, seconds_of(&value), seconds_of(pattern)),
        }
    }
}

fn names_action(terms: &[Term], action: &str) -> Truth {
    let mut names_it = Truth::No;
    for term in terms {
        let fits = if term.names_action(action) {
            Truth::Yes
        } else if !term.value.is_unknown() {
            continue;
        } else if wildcard::matches_iam(&term.text.replace(HOLE, "*"), action) {
            Truth::Maybe(Doubt::Value(term.value.clone()))
        } else {
            continue;
        };

        names_it = names_it.or(fits.and(presence(&term.present)));
        if names_it.is_yes() {
            break;
        }
    }
    names_it
}

fn is_in_range(range: &str, address: &str) -> bool {
    let Some(range) = range_of(range) else {
        return false;
    };

    // An address that no policy names lies only in a range that is much of the internet.
    if address == UNNAMED {
        return range.prefix_len() < MIN_NARROW_PREFIX;
    }
    range_of(address).is_some_and(|address| range.contains(&address))
}

fn range_of(text: &str) -> Option<IpNet> {
    match text.parse() {
        Ok(range) => Some(range),
        Err(_) => Some(IpNet::from(text.parse::<IpAddr>().ok()?)),
    }
}

/// A date as IAM takes it: seconds since 1970, a moment in ISO 8601, or a day.
pub(super) fn seconds_of(date: &str) -> Option<f64> {
    if let Ok(seconds) = date.parse() {
        return Some(seconds);
    }

    let moment = match date.parse::<jiff::Timestamp>() {
        Ok(moment) => moment,
        Err(_) => {
            let civil = date.parse::<jiff::civil::DateTime>().ok()?;
            jiff::tz::Offset::UTC.to_timestamp(civil).ok()?
        }
    };
    Some(moment.as_millisecond() as f64 / 1000.0)
}

fn holds(relation: Relation, value: Option<f64>, limit: Option<f64>) -> Truth {
    let (Some(value), Some(limit)) = (value, limit) else {
        return Truth::No;
    };

    let order = value.total_cmp(&limit);
    Truth::from(match relation {
        Relation::Equal => order == Ordering::Equal,
        Relation::Less => order == Ordering::Less,
        Relation::LessOrEqual => order != Ordering::Greater,
        Relation::Greater => order == Ordering::Greater,
        Relation::GreaterOrEqual => order != Ordering::Less,
    })
}
