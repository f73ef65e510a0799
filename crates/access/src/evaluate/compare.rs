//! Holds a policy's text against a request's, where either may have [symbols](crate::symbols).

use std::ops::Range;

use hardpan_syntax::wildcard;
use smol_str::SmolStr;

use super::doubt::{Doubt, Truth};
use crate::policy::arn::{Arn, is_account_id};
use crate::symbols::{self, ACCOUNT, ORGANIZATION, REGION};

/// Longer texts than this are no names, and are not searched for the ways in which they could be equal.
const MAX_COMPARED_CHARS: usize = 2048;

/// What is known of where the code is deployed.
#[derive(Clone, Debug, Default)]
pub struct Home {
    pub account: Option<SmolStr>,
    /// Those of its providers. Empty if they are not known.
    pub regions: Vec<SmolStr>,
}

impl Home {
    /// Whether an ARN fits a pattern. Each field is compared by itself, and the partition is not.
    pub fn arn_fits(&self, pattern: &str, arn: &str) -> Truth {
        if pattern == "*" {
            return Truth::Yes;
        }
        let (Some(wanted), Some(given)) = (Arn::parse_whole(pattern), Arn::parse_whole(arn)) else {
            return self.text_fits(pattern, arn);
        };

        let is_same_kind = self.text_fits(wanted.service, given.service);
        if is_same_kind.is_no() {
            return Truth::No;
        }

        // A doubt about the name is the greater, so it comes first and is the one that is kept.
        is_same_kind
            .and(self.text_fits(wanted.resource, given.resource))
            .and(self.account_fits(wanted.account, given.account))
            .and(self.region_fits(wanted.region, given.region))
    }

    pub fn account_fits(&self, pattern: &str, account: &str) -> Truth {
        if wildcard::matches_arn(pattern, account) {
            return Truth::Yes;
        }
        let other = match (pattern, account) {
            (ACCOUNT, other) | (other, ACCOUNT) => other,
            // A plan has the account as a number, where the code may have a variable.
            (other, own) if self.account.as_deref() == Some(own) => other,
            _ => return unknowns_fit(pattern, account),
        };

        let is_unknown = other.chars().any(symbols::is_unknown);
        match &self.account {
            Some(own) if wildcard::matches_arn(other, own) => Truth::Yes,
            Some(own) if is_account_id(own) && !is_unknown => Truth::No,
            _ if is_unknown || is_account_id(other) => Truth::Maybe(Doubt::Account(other.into())),
            _ => Truth::No,
        }
    }

    fn region_fits(&self, pattern: &str, region: &str) -> Truth {
        if wildcard::matches_arn(pattern, region) {
            return Truth::Yes;
        }
        let other = match (pattern, region) {
            (REGION, other) | (other, REGION) if !other.is_empty() => other,
            (_, "") | ("", _) => return Truth::No,
            _ => return unknowns_fit(pattern, region),
        };

        let mut regions = self.regions.iter();
        if regions.any(|own| wildcard::matches_arn(other, own)) {
            return Truth::Yes;
        }

        let mut texts = self.regions.iter().map(SmolStr::as_str).chain([other]);
        if self.regions.is_empty() || texts.any(symbols::has_symbols) {
            return Truth::Maybe(Doubt::Region(other.into()));
        }
        Truth::No
    }

    /// Whether a text fits a pattern with `*` and `?`.
    pub fn text_fits(&self, pattern: &str, text: &str) -> Truth {
        if wildcard::matches_arn(pattern, text) {
            return Truth::Yes;
        }
        if !symbols::has_symbols(pattern) && !symbols::has_symbols(text) {
            return Truth::No;
        }

        match (pattern, text) {
            (ACCOUNT, _) | (_, ACCOUNT) => return self.account_fits(pattern, text),
            (ORGANIZATION, other) | (other, ORGANIZATION) => return organization_fits(other),
            _ => {}
        }

        // One side may spell out the account or the Region inside a name, as in `logs-111122223333`.
        if let Some((account, [pattern, text])) = respelled(ACCOUNT, find_account, pattern, text) {
            let rest_fits = self.text_fits(&pattern, &text);
            return rest_fits.and(self.account_fits(account, ACCOUNT));
        }
        if let Some((region, [pattern, text])) = respelled(REGION, find_region, pattern, text) {
            let rest_fits = self.text_fits(&pattern, &text);
            return rest_fits.and(self.region_fits(region, REGION));
        }
        unknowns_fit(pattern, text)
    }
}

fn organization_fits(other: &str) -> Truth {
    let may_be_an_id = other.starts_with("o-") || other.starts_with(symbols::is_unknown);
    if !may_be_an_id || other.contains(symbols::is_beyond_naming) {
        return Truth::No;
    }
    Truth::Maybe(Doubt::Organization(other.into()))
}

/// If one text has `symbol` where the other has what `find` finds: that piece, and both with the symbol in its place.
fn respelled<'t>(
    symbol: &str,
    find: fn(&str) -> Option<Range<usize>>,
    pattern: &'t str,
    text: &'t str,
) -> Option<(&'t str, [String; 2])> {
    let spelled_out = match (pattern.contains(symbol), text.contains(symbol)) {
        (true, false) => text,
        (false, true) => pattern,
        _ => return None,
    };

    let piece = &spelled_out[find(spelled_out)?];
    Some((
        piece,
        [pattern, text].map(|side| side.replace(piece, symbol)),
    ))
}

fn find_account(text: &str) -> Option<Range<usize>> {
    let account = text
        .split(|character: char| !character.is_ascii_digit())
        .find(|digits| is_account_id(digits))?;
    let start = text.find(account)?;
    Some(start..start + account.len())
}

/// Finds a name such as `eu-west-2`: two letters, a word and a digit.
pub(super) fn find_region(text: &str) -> Option<Range<usize>> {
    let words: Vec<_> = text
        .split(|character: char| !character.is_ascii_alphanumeric())
        .collect();

    for window in words.windows(3) {
        let &[area, direction, number] = window else {
            continue;
        };
        let is_direction = ["east", "west", "north", "south", "central"]
            .iter()
            .any(|ending| direction.ends_with(ending));

        if area.len() == 2 && is_direction && number.parse::<u8>().is_ok() {
            let region = format!("{area}-{direction}-{number}");
            let start = text.find(&region)?;
            return Some(start..start + region.len());
        }
    }
    None
}

/// Whether some values of the unknown pieces make the text fit. It is known not to fit as it stands.
fn unknowns_fit(pattern: &str, text: &str) -> Truth {
    let mut unknowns = pattern
        .chars()
        .chain(text.chars())
        .filter(|&character| symbols::is_unknown(character));
    let Some(first) = unknowns.clone().next() else {
        return Truth::No;
    };

    // An unknown at the start of both is the same text in both, so `${env}-logs` is never `${env}-data`.
    let mut pattern_left: Vec<char> = pattern.chars().take(MAX_COMPARED_CHARS).collect();
    let mut text_left: Vec<char> = text.chars().take(MAX_COMPARED_CHARS).collect();
    for _ in 0..2 {
        let pairs = pattern_left.iter().zip(&text_left);
        let shared = pairs.take_while(|(wanted, given)| wanted == given).count();
        for side in [&mut pattern_left, &mut text_left] {
            side.drain(..shared);
            side.reverse();
        }
    }
    if !may_overlap(&pattern_left, &text_left) {
        return Truth::No;
    }

    let deciding =
        unknowns.find(|symbol| pattern_left.contains(symbol) || text_left.contains(symbol));
    Truth::Maybe(Doubt::Symbol(deciding.unwrap_or(first)))
}

/// Whether one text can be made of both, taking each unknown for any run of characters that can be spelled.
fn may_overlap(pattern: &[char], text: &[char]) -> bool {
    let stretches = |character: char| character == '*' || symbols::is_unknown(character);
    let takes = |stretching: char, other: char| {
        stretching == '*' || (symbols::is_unknown(stretching) && !symbols::is_beyond_naming(other))
    };

    // `reached[t]` says whether the pattern so far can line up with the first `t` characters of the text.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    for position in 0..=pattern.len() {
        let wanted = pattern.get(position).copied();
        let mut reached_next = vec![false; text.len() + 1];

        for t in 0..=text.len() {
            if !reached[t] {
                continue;
            }
            let given = text.get(t).copied();

            if let Some(given) = given
                && (stretches(given) || wanted.is_some_and(|wanted| takes(wanted, given)))
            {
                reached[t + 1] = true;
            }
            let Some(wanted) = wanted else {
                continue;
            };
            if stretches(wanted) || given.is_some_and(|given| takes(given, wanted)) {
                reached_next[t] = true;
            }
            if given.is_some_and(|given| given == wanted || wanted == '?') {
                reached_next[t + 1] = true;
            }
        }

        if wanted.is_some() {
            reached = reached_next;
        }
    }
    reached[text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENV: char = '\u{90000}';
    const RANDOM: char = '\u{40100}';

    fn verdict(truth: Truth) -> &'static str {
        match truth {
            Truth::Yes => "yes",
            Truth::No => "no",
            Truth::Maybe(_) => "maybe",
        }
    }

    #[test]
    fn unknown_pieces_fit_themselves_and_may_fit_what_can_be_spelled() {
        let cases = [
            (format!("{ENV}-*"), format!("{ENV}-logs"), "yes"),
            (format!("{ENV}-data"), format!("{ENV}-logs"), "no"),
            ("prod-*".to_owned(), format!("{ENV}-logs"), "maybe"),
            (format!("{ENV}-logs"), "prod-logs".to_owned(), "maybe"),
            (format!("{ENV}-data"), "prod-logs".to_owned(), "no"),
            ("logs-1".to_owned(), format!("logs-{RANDOM}"), "no"),
            (format!("logs-{ENV}"), format!("logs-{RANDOM}"), "no"),
            ("app-data".to_owned(), format!("app-{REGION}"), "no"),
            ("app-eu-west-2".to_owned(), format!("app-{REGION}"), "maybe"),
        ];
        for (pattern, text, expected) in cases {
            let truth = Home::default().text_fits(&pattern, &text);
            assert_eq!(verdict(truth), expected, "{pattern} and {text}");
        }
    }

    #[test]
    fn a_known_account_settles_arns() {
        let home = Home {
            account: Some("111122223333".into()),
            regions: Vec::new(),
        };
        let role = format!("arn:aws:iam::{ACCOUNT}:role/web");
        let fits = |home: &Home, account| {
            verdict(home.arn_fits(&format!("arn:aws:iam::{account}:role/*"), &role))
        };

        assert_eq!(fits(&home, "111122223333"), "yes");
        assert_eq!(fits(&home, "444455556666"), "no");
        assert_eq!(fits(&Home::default(), "444455556666"), "maybe");
        assert_eq!(fits(&Home::default(), "aws"), "no");
    }
}
