//! What tokens cost, and the budget that they are spent from.

use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;

/// Dollars for a million input and output tokens, from Anthropic's pricing page of 21 August 2026.
const LISTED: [(&str, f64, f64); 10] = [
    ("claude-fable-5", 10.0, 50.0),
    ("claude-opus-5", 5.0, 25.0),
    ("claude-opus-4-8", 5.0, 25.0),
    ("claude-opus-4-7", 5.0, 25.0),
    ("claude-opus-4-6", 5.0, 25.0),
    ("claude-opus-4-5", 5.0, 25.0),
    ("claude-sonnet-5", 2.0, 10.0),
    ("claude-sonnet-4-6", 3.0, 15.0),
    ("claude-sonnet-4-5", 3.0, 15.0),
    ("claude-haiku-4-5", 1.0, 5.0),
];
/// Room for what a provider adds to a prompt, such as its instructions on tools.
const ADDED_TOKENS: u64 = 1000;
/// A reply that must be shorter than this is not worth asking for.
const SHORTEST_REPLY: u64 = 1024;

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug)]
pub struct Price {
    input: f64,
    output: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Spent {
    pub tokens: Tokens,
    /// Requests whose tokens the server did not report. Each is costed at the most that it could have been.
    pub unreported: usize,
    /// `None` when the price is not known.
    pub cost_usd: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
#[error("the next request could pass --max-cost, so it was not sent")]
pub struct OverBudget;

impl Price {
    pub const FREE: Self = Self { input: 0.0, output: 0.0 };

    /// A name with a date after it is the same model. One with any other ending is not.
    pub fn listed(model: &str) -> Option<Self> {
        let is_date = |ending: &str| ending.len() == 8 && ending.bytes().all(|byte| byte.is_ascii_digit());
        let name = model.rsplit_once('-').filter(|(_, ending)| is_date(ending)).map_or(model, |(name, _)| name);
        LISTED.iter().find(|(listed, ..)| *listed == name).map(|&(_, input, output)| Self { input, output })
    }

    fn of(self, tokens: Tokens) -> f64 {
        (tokens.input as f64 * self.input + tokens.output as f64 * self.output) / 1e6
    }
}

impl FromStr for Price {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (input, output) = text.split_once(',').ok_or("write it as INPUT,OUTPUT, such as 3,15")?;
        Ok(Self { input: dollars(input)?, output: dollars(output)? })
    }
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim().trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|amount| amount.is_finite() && *amount >= 0.0).ok_or("an amount of dollars is a number such as 0.50")
}

impl fmt::Display for Spent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} tokens in, {} out, ", self.tokens.input, self.tokens.output)?;
        match self.cost_usd {
            Some(cost) => write!(out, "estimated cost ${cost:.4}"),
            None => write!(out, "cost unknown (--price gives it)"),
        }
    }
}

/// Counts what is spent. With a limit, requests must be made one at a time.
pub struct Meter {
    price: Option<Price>,
    limit: Option<f64>,
    /// The total, and the input tokens of the latest request.
    state: Mutex<(Spent, u64)>,
}

impl Meter {
    pub fn new(price: Option<Price>, limit: Option<f64>) -> Self {
        Self { price, limit, state: Mutex::new((Spent { cost_usd: price.map(|_| 0.0), ..Spent::default() }, 0)) }
    }

    /// The most that a request of this size can use, with its output lowered to what the budget has left.
    pub fn allow(&self, bytes: usize, max_tokens: u64) -> Result<Tokens, OverBudget> {
        let (spent, latest) = *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        // No token is shorter than a byte.
        let input = (bytes as u64).max(latest).saturating_add(ADDED_TOKENS);
        let Some((price, limit)) = self.price.zip(self.limit) else { return Ok(Tokens { input, output: max_tokens }) };
        let left = limit - spent.cost_usd.unwrap_or_default() - price.of(Tokens { input, output: 0 });
        let output = if price.output > 0.0 { max_tokens.min((left * 1e6 / price.output) as u64) } else { max_tokens };
        if left < 0.0 || output < SHORTEST_REPLY.min(max_tokens) {
            Err(OverBudget)
        } else {
            Ok(Tokens { input, output })
        }
    }

    pub fn record(&self, reported: Option<Tokens>, most: Tokens) {
        let (spent, latest) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let Tokens { input, output } = reported.unwrap_or_default();
        *latest = input;
        spent.tokens.input = spent.tokens.input.saturating_add(input);
        spent.tokens.output = spent.tokens.output.saturating_add(output);
        spent.unreported += usize::from(reported.is_none());
        spent.cost_usd = spent.cost_usd.zip(self.price).map(|(cost, price)| cost + price.of(reported.unwrap_or(most)));
    }

    pub fn spent(&self) -> Spent {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).0
    }
}
