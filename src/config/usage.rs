//! Counts the tokens and the money that attempts use.
//!
//! [`Usage`] is what one attempt used, and [`UsageTotal`] sums several. A figure that a runner does
//! not report stays unknown, and is never counted as zero.

use std::fmt;
use std::iter::Sum;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::bad_value::BadValue;
use crate::base::json::to_unquoted_text;
use crate::base::phrase::{Phrase, say};

const MICROS_PER_DOLLAR: f64 = 1e6;

/// A [`TokenPrice`] is the price of this many tokens.
const TOKENS_PER_PRICE: u128 = 1_000_000;

/// An amount of dollars or tokens this large is refused.
const MAX_AMOUNT: f64 = 1e12;

/// An amount in millionths of a US dollar, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(u64);

impl Money {
    /// Reads `0.25`, `$0.25` or `1,200 USD`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace("usd", "");
        let dollars = parse_amount(text.trim().trim_start_matches('$'))?;
        Some(Self((dollars * MICROS_PER_DOLLAR).round() as u64))
    }

    pub fn from_json(value: &Value) -> Option<Self> {
        Self::parse(&to_unquoted_text(value))
    }

    fn dollars(self) -> f64 {
        self.0 as f64 / MICROS_PER_DOLLAR
    }
}

/// An amount below one cent is shown with more digits, so that it does not look like nothing.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            1..100 => f.write_str("<$0.0001"),
            100..10_000 => write!(f, "${:.4}", self.dollars()),
            _ => write!(f, "${:.2}", self.dollars()),
        }
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.dollars())
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Self::from_json(&value).ok_or_else(|| D::Error::custom(BadValue::Money))
    }
}

/// Reads a number of tokens in the settings.
pub fn deserialize_token_count<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<u64>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    match parse_token_count(&to_unquoted_text(&value)) {
        Some(count) => Ok(Some(count)),
        None => Err(D::Error::custom(BadValue::Tokens)),
    }
}

/// Reads `1200`, `1,200`, `200k` or `1.5M`.
fn parse_token_count(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let count = if let Some(thousands) = text.strip_suffix('k') {
        parse_amount(thousands)? * 1e3
    } else if let Some(millions) = text.strip_suffix('m') {
        parse_amount(millions)? * 1e6
    } else {
        parse_amount(&text)?
    };
    Some(count.round() as u64)
}

/// Reads a number that is not negative. A comma is accepted only between thousands, because `2,50`
/// could mean two and a half.
fn parse_amount(text: &str) -> Option<f64> {
    let text = text.trim();
    let whole_part = text.split('.').next()?;
    if whole_part.split(',').skip(1).any(|group| group.len() != 3) {
        return None;
    }
    let amount: f64 = text.replace([',', '_'], "").parse().ok()?;
    if !(0.0..MAX_AMOUNT).contains(&amount) {
        return None;
    }
    Some(amount)
}

/// Formats a number of tokens for a narrow column: `9999`, `40.0k` or `1.50M`.
pub fn format_token_count(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        // A larger count would round to `1000.0k`.
        10_000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.2}M", count as f64 / 1e6),
    }
}

/// What a million tokens cost.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenPrice {
    input: Money,
    output: Money,
    /// Without this, cached tokens cost the same as other input.
    cached: Option<Money>,
}

impl TokenPrice {
    /// Returns the cost, rounded up, or `None` if the input or output tokens are unknown.
    fn cost_of(self, usage: Usage) -> Option<Money> {
        let input = usage.input_tokens?;
        let output = usage.output_tokens?;
        let cached = usage.cached_tokens.unwrap_or(0).min(input);

        let times = |tokens: u64, price: Money| u128::from(tokens) * u128::from(price.0);
        let total = times(input - cached, self.input)
            + times(cached, self.cached.unwrap_or(self.input))
            + times(output, self.output);
        let micros = u64::try_from(total.div_ceil(TOKENS_PER_PRICE)).ok()?;
        Some(Money(micros))
    }
}

/// What one attempt, or a part of one, used. `None` means that the figure is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// This count includes the cached tokens.
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<Money>,
}

impl Usage {
    /// Reads the figures from a document. `field` returns the text under a key.
    pub fn from_fields(field: impl Fn(&'static str) -> Option<String>) -> Self {
        let count = |key| parse_token_count(&field(key)?);
        Self {
            input_tokens: count("input_tokens"),
            cached_tokens: count("cached_tokens"),
            output_tokens: count("output_tokens"),
            cost_usd: field("cost_usd").and_then(|text| Money::parse(&text)),
        }
    }

    /// Like [`Self::from_fields`], for JSON values.
    pub fn from_json<'a>(field: impl Fn(&'static str) -> Option<&'a Value>) -> Self {
        Self::from_fields(|key| match field(key)? {
            Value::Null => None,
            value => Some(to_unquoted_text(value).into_owned()),
        })
    }

    /// Fills in the unknown figures from `other`.
    pub fn or(self, other: Self) -> Self {
        self.combine(other, Option::or)
    }

    /// Adds two parts. A figure that only one of them has is kept.
    pub fn plus(self, other: Self) -> Self {
        self.combine(other, add_known)
    }

    /// Returns how much a running total has grown since `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        self.combine(earlier, growth)
    }

    /// Works out the cost from `price`, unless the runner reported one.
    pub fn with_estimated_cost(mut self, price: Option<TokenPrice>) -> Self {
        if self.cost_usd.is_none()
            && let Some(price) = price
        {
            self.cost_usd = price.cost_of(self);
        }
        self
    }

    pub fn total_tokens(self) -> Option<u64> {
        add_known(self.input_tokens, self.output_tokens)
    }

    /// Describes the tokens and then the cost. Tokens with no known cost are said to be unpriced.
    pub fn phrases(self) -> impl Iterator<Item = Phrase> {
        let mut phrases = Vec::new();
        if let Some(count) = self.total_tokens() {
            phrases.push(say!("usage.tokens", n = format_token_count(count)));
        }
        if let Some(cost) = self.cost_usd {
            phrases.push(Phrase::verbatim(cost));
        } else if self.total_tokens().is_some() {
            phrases.push(say!("usage.unpriced"));
        }
        phrases.into_iter()
    }

    /// Applies `operation` to each figure of `self` and the same figure of `other`.
    fn combine(self, other: Self, operation: fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        let micros = |usage: Self| usage.cost_usd.map(|cost| cost.0);
        Self {
            input_tokens: operation(self.input_tokens, other.input_tokens),
            cached_tokens: operation(self.cached_tokens, other.cached_tokens),
            output_tokens: operation(self.output_tokens, other.output_tokens),
            cost_usd: operation(micros(self), micros(other)).map(Money),
        }
    }
}

/// Adds the figures that are known. The sum is unknown only if both are.
fn add_known(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.saturating_add(b)),
        _ => a.or(b),
    }
}

/// Returns `current - earlier`. A total that has shrunk was restarted, so all of it is growth.
fn growth(current: Option<u64>, earlier: Option<u64>) -> Option<u64> {
    let current = current?;
    let difference = current.checked_sub(earlier.unwrap_or(0));
    Some(difference.unwrap_or(current))
}

/// The sum of what is known about some attempts, and how many of them it leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct UsageTotal {
    pub attempts: usize,
    #[serde(flatten)]
    pub known: Usage,
    /// The number of attempts whose tokens are unknown.
    pub unknown_tokens: usize,
    /// The number of attempts whose cost is unknown.
    pub unknown_cost: usize,
}

impl UsageTotal {
    pub fn add(&mut self, usage: Usage) {
        self.attempts += 1;
        self.known = self.known.plus(usage);
        if usage.total_tokens().is_none() {
            self.unknown_tokens += 1;
        }
        if usage.cost_usd.is_none() {
            self.unknown_cost += 1;
        }
    }

    pub fn tokens_text(&self) -> String {
        let known_sum = self.known.total_tokens().map(format_token_count);
        format_partial_sum(known_sum, self.unknown_tokens)
    }

    pub fn cost_text(&self) -> String {
        let known_sum = self.known.cost_usd.map(|cost| cost.to_string());
        format_partial_sum(known_sum, self.unknown_cost)
    }

    /// Describes the cost and the tokens. Returns `None` if neither is known.
    pub fn phrase(&self) -> Option<Phrase> {
        let phrases = self.known_phrases();
        if phrases.is_empty() {
            return None;
        }
        Some(Phrase::list(phrases))
    }

    /// Describes the cost, or the tokens if no cost is known.
    pub fn short_phrase(&self) -> Option<Phrase> {
        self.known_phrases().into_iter().next()
    }

    fn known_phrases(&self) -> Vec<Phrase> {
        let mut phrases = Vec::new();
        if self.known.cost_usd.is_some() {
            phrases.push(Phrase::verbatim(self.cost_text()));
        }
        if self.known.total_tokens().is_some() {
            phrases.push(say!("usage.tokens", n = self.tokens_text()));
        }
        phrases
    }
}

/// Adds `+?` to a sum that leaves some attempts out, and shows a dash if nothing is known.
fn format_partial_sum(known_sum: Option<String>, unknown_attempts: usize) -> String {
    match known_sum {
        None => "–".to_owned(),
        Some(sum) if unknown_attempts > 0 => format!("{sum}+?"),
        Some(sum) => sum,
    }
}

impl Sum<Usage> for UsageTotal {
    fn sum<I: Iterator<Item = Usage>>(usages: I) -> Self {
        let mut total = Self::default();
        for usage in usages {
            total.add(usage);
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_as_people_type_them() {
        for text in ["1200.5", "$1,200.50", "1200.50 USD", " usd 1_200.5"] {
            assert_eq!(Money::parse(text), Some(Money(1_200_500_000)), "{text}");
        }
        assert_eq!(
            ["2,50", "-1", "nan", "inf", "null", "₩500"].map(Money::parse),
            [None; 6]
        );
        assert_eq!(
            ["1,500,000", "1500K", "1.5m"].map(parse_token_count),
            [Some(1_500_000); 3]
        );
    }

    #[test]
    fn a_total_says_what_it_leaves_out() {
        let priced = Usage {
            input_tokens: Some(20_000),
            cost_usd: Money::parse("0.25"),
            ..Usage::default()
        };
        let total: UsageTotal = [
            priced,
            Usage {
                cost_usd: None,
                ..priced
            },
        ]
        .into_iter()
        .sum();
        assert_eq!(
            (total.cost_text(), total.tokens_text()),
            ("$0.25+?".into(), "40.0k".into())
        );
        assert_eq!(
            [Usage::default()]
                .into_iter()
                .sum::<UsageTotal>()
                .cost_text(),
            "–"
        );
    }
}
