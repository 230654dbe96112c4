//! Tokens and money. What a runner does not report stays unknown, and is never counted as nothing.

use std::fmt;
use std::iter::Sum;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::bad_value::BadValue;
use crate::base::phrase::{Phrase, say};

const MILLION: u64 = 1_000_000;

/// Millionths of a US dollar, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(u64);

impl Money {
    /// `0.25`, `$0.25`, `1,200 USD`.
    pub fn parse(text: &str) -> Option<Self> {
        let dollars = figure(
            text.to_lowercase()
                .replace("usd", "")
                .trim()
                .trim_start_matches('$'),
        )?;
        Some(Self((dollars * MILLION as f64).round() as u64))
    }

    pub fn from_json(value: &Value) -> Option<Self> {
        Self::parse(&spelt(value))
    }
}

/// `1200`, `1,200`, `200k`, `1.5M`.
pub fn parse_token_count(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let scaled = [("k", 1e3), ("m", 1e6)]
        .iter()
        .find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, *scale)));
    let (number, scale) = scaled.unwrap_or((&text, 1.0));
    figure(number).map(|number| (number * scale).round() as u64)
}

/// A comma counts only between thousands: `2,50` could be two and a half.
fn figure(text: &str) -> Option<f64> {
    let whole = text.trim().split('.').next()?;
    let number: f64 = text.trim().replace([',', '_'], "").parse().ok()?;
    (whole.split(',').skip(1).all(|group| group.len() == 3) && (0.0..1e12).contains(&number))
        .then_some(number)
}

fn spelt(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Reads a number of tokens in the settings.
pub fn deserialize_token_count<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<u64>, D::Error> {
    parse_token_count(&spelt(&Value::deserialize(deserializer)?))
        .map(Some)
        .ok_or_else(|| D::Error::custom(BadValue::Tokens))
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollars = self.0 as f64 / MILLION as f64;
        match self.0 {
            1..100 => f.write_str("<$0.0001"),
            100..10_000 => write!(f, "${dollars:.4}"),
            _ => write!(f, "${dollars:.2}"),
        }
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / MILLION as f64)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Value::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom(BadValue::Money))
    }
}

/// What a million tokens cost.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenPrice {
    input: Money,
    output: Money,
    cached: Option<Money>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// With the cached ones.
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<Money>,
}

impl Usage {
    /// From a document that has these keys.
    pub fn from_fields(field: impl Fn(&'static str) -> Option<String>) -> Self {
        let count = |key| parse_token_count(&field(key)?);
        Self {
            input_tokens: count("input_tokens"),
            cached_tokens: count("cached_tokens"),
            output_tokens: count("output_tokens"),
            cost_usd: field("cost_usd").and_then(|text| Money::parse(&text)),
        }
    }

    pub fn from_json<'a>(field: impl Fn(&'static str) -> Option<&'a Value>) -> Self {
        Self::from_fields(|key| field(key).filter(|value| !value.is_null()).map(spelt))
    }

    fn joined(self, other: Self, join: impl Fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        Self {
            input_tokens: join(self.input_tokens, other.input_tokens),
            cached_tokens: join(self.cached_tokens, other.cached_tokens),
            output_tokens: join(self.output_tokens, other.output_tokens),
            cost_usd: join(
                self.cost_usd.map(|cost| cost.0),
                other.cost_usd.map(|cost| cost.0),
            )
            .map(Money),
        }
    }

    /// `other` fills in what this does not know.
    pub fn or(self, other: Self) -> Self {
        self.joined(other, Option::or)
    }

    /// The sum of two parts. A figure that only one of them has is kept.
    pub fn plus(self, other: Self) -> Self {
        self.joined(other, added)
    }

    /// What a running total has grown by. One that has shrunk was started afresh.
    pub fn since(self, earlier: Self) -> Self {
        self.joined(earlier, |now, before| {
            now.map(|now| now.checked_sub(before.unwrap_or(0)).unwrap_or(now))
        })
    }

    /// With the cost that `price` gives, if none was reported.
    pub fn with_estimated_cost(self, price: Option<TokenPrice>) -> Self {
        let worked_out = || {
            let (price, input) = (price?, self.input_tokens?);
            let cached = self.cached_tokens.unwrap_or(0).min(input);
            let parts = [
                (input - cached, price.input),
                (cached, price.cached.unwrap_or(price.input)),
                (self.output_tokens?, price.output),
            ];
            let sum: u128 = parts
                .iter()
                .map(|(count, price)| u128::from(*count) * u128::from(price.0))
                .sum();
            sum.div_ceil(MILLION.into()).try_into().ok().map(Money)
        };
        Self {
            cost_usd: self.cost_usd.or_else(worked_out),
            ..self
        }
    }

    pub fn total_tokens(self) -> Option<u64> {
        added(self.input_tokens, self.output_tokens)
    }

    pub fn phrases(self) -> impl Iterator<Item = Phrase> {
        let tokens = self
            .total_tokens()
            .map(|count| say!("usage.tokens", n = format_token_count(count)));
        let cost = self
            .cost_usd
            .map(Phrase::verbatim)
            .or(tokens.as_ref().map(|_| say!("usage.unpriced")));
        tokens.into_iter().chain(cost)
    }
}

fn added(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.or(b)
        .map(|_| a.unwrap_or(0).saturating_add(b.unwrap_or(0)))
}

/// A number of tokens for a narrow column.
pub fn format_token_count(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.2}M", count as f64 / 1e6),
    }
}

/// The sum of what is known about some attempts, and how many of them it leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct UsageTotal {
    pub attempts: usize,
    #[serde(flatten)]
    pub known: Usage,
    pub unknown_tokens: usize,
    pub unknown_cost: usize,
}

impl UsageTotal {
    pub fn add(&mut self, usage: Usage) {
        self.attempts += 1;
        self.known = self.known.joined(usage, added);
        self.unknown_tokens += usize::from(usage.total_tokens().is_none());
        self.unknown_cost += usize::from(usage.cost_usd.is_none());
    }

    pub fn tokens_text(&self) -> String {
        at_least(
            self.known.total_tokens().map(format_token_count),
            self.unknown_tokens,
        )
    }

    pub fn cost_text(&self) -> String {
        at_least(
            self.known.cost_usd.map(|cost| cost.to_string()),
            self.unknown_cost,
        )
    }

    /// The cost, or where none is known the tokens.
    pub fn short_phrase(&self) -> Option<Phrase> {
        self.parts().next()
    }

    fn parts(&self) -> impl Iterator<Item = Phrase> {
        let tokens = self
            .known
            .total_tokens()
            .map(|_| say!("usage.tokens", n = self.tokens_text()));
        self.known
            .cost_usd
            .map(|_| Phrase::verbatim(self.cost_text()))
            .into_iter()
            .chain(tokens)
    }

    /// None while nothing is known.
    pub fn phrase(&self) -> Option<Phrase> {
        self.short_phrase().map(|_| Phrase::list(self.parts()))
    }
}

fn at_least(known: Option<String>, unknown: usize) -> String {
    known.map_or(
        "–".into(),
        |known| if unknown > 0 { known + "+?" } else { known },
    )
}

impl Sum<Usage> for UsageTotal {
    fn sum<I: Iterator<Item = Usage>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|usage| total.add(usage));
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
