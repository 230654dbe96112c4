//! Decides when a value in a source matches a value in a claim.
//!
//! A value in a source offers [`MatchKey`]s, which `offered` lists. A value in a claim has a few
//! [`MatchRule`]s, which `rules` lists, and each rule asks for one or two keys. For example, the
//! source's "2년" offers the key for 24 months, and the claim's "24개월" has a rule that asks for it.
//! Matching is then a look-up, whether against three cited lines, a file or every input of a task.

mod offered;
mod rules;

use super::date::{DAYS, MONTHS};
use super::identifier::MIN_HASH_LEN;
use super::{AmountUnit, Decimal, PartialDate, TimeOfDay};
use crate::evidence::lexicon::{Dimension, Unit, UnitClass};

/// The length of a SHA-256 hash.
const MAX_HASH_LEN: usize = 64;
const MINUTES_PER_DAY: u32 = 24 * 60;

/// Something that a source states.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MatchKey {
    /// This number, with any unit but a share.
    Number(Decimal),
    /// This number, with nothing after it.
    Unitless(Decimal),
    /// This many of anything countable.
    Count(Decimal),
    /// This many of something that is not a known counter.
    UnclassifiedCount(Decimal),
    /// This place in an order. A count of nouns does not offer it.
    Ordinal(Decimal),
    /// This amount, in the base unit of the dimension.
    Measure(Dimension, Decimal),
    /// A date with at least these parts.
    DateContaining(PartialDate),
    /// A date with these parts and no larger one.
    DateWithoutLargerParts(PartialDate),
    Decade(u32),
    Weekday(u8),
    /// A time, in minutes since midnight.
    Minute(u32),
    /// A time, in minutes since midnight and seconds.
    Second(u32, u32),
    SlashPair(u32, u32),
    Identifier(String),
    /// The number that ends an identifier, as in JOB-1042.
    IdentifierSuffix(Decimal),
    /// A hash that starts with these characters.
    HashPrefix(String),
    StandaloneUnit(Dimension),
    StandaloneScale(u8),
    /// Any value of a kind. A soft value counts as missing only if its source offers this key.
    AnyOfKind(RivalKind),
}

/// What two values have in common if one could stand in the other's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RivalKind {
    Dimension(Dimension),
    Noun([u8; 4]),
    Weekday,
}

/// One way for a source to match a claim's value: it offers `key`, and `second_key` if there is
/// one.
pub struct MatchRule {
    pub key: MatchKey,
    pub second_key: Option<MatchKey>,
    pub doubt: Option<MatchDoubt>,
}

/// What a match leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchDoubt {
    /// The source has the date, but its year or month stands elsewhere in the lines.
    SplitDate,
    /// The source has the number with no unit.
    NoUnit,
    /// The source has the number with the other sign, which matches only beside a word like "fell".
    /// `negative` is the sign in the claim.
    OppositeSign { negative: bool },
}

impl From<MatchKey> for MatchRule {
    fn from(key: MatchKey) -> Self {
        Self {
            key,
            second_key: None,
            doubt: None,
        }
    }
}

impl AmountUnit {
    fn units(&self) -> &[Unit] {
        match self {
            Self::Known(units) => units,
            Self::ConvertedToBase(unit) => std::slice::from_ref(unit),
            _ => &[],
        }
    }

    fn has_class(&self, class: UnitClass) -> bool {
        self.units().iter().any(|unit| unit.class == class)
    }

    /// Returns a [`MatchKey::Measure`] for `number` in each of the units.
    fn measure_keys(&self, number: Decimal) -> impl Iterator<Item = MatchKey> {
        self.units().iter().filter_map(move |unit| {
            let in_base_unit = number.checked_mul(unit.size)?;
            Some(MatchKey::Measure(unit.dimension, in_base_unit))
        })
    }
}

impl TimeOfDay {
    /// Returns the minutes since midnight that the time may mean: one value, or two for "3:00".
    fn possible_minutes(self) -> impl Iterator<Item = u32> {
        let in_other_half = (self.minutes + MINUTES_PER_DAY / 2) % MINUTES_PER_DAY;
        let count = if self.is_am_pm_ambiguous { 2 } else { 1 };
        [self.minutes, in_other_half].into_iter().take(count)
    }
}

/// Reads `6/15` as a month and a day. The day comes first only where it must, as in `15/6`.
fn slash_pair_as_date(first: u32, second: u32) -> Option<PartialDate> {
    let (month, day) = [(first, second), (second, first)]
        .into_iter()
        .find(|(month, day)| MONTHS.contains(month) && DAYS.contains(day))?;
    Some(PartialDate {
        year: None,
        month: Some(month),
        day: Some(day),
    })
}

/// Returns the number of an identifier that is letters and then digits: 1042 for `job1042`.
fn identifier_suffix(identifier: &str) -> Option<Decimal> {
    let digits = identifier.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Decimal::parse(digits)
}

/// Returns the prefixes that may stand for a hash. Digits alone are a phone or order number, which
/// cannot be abbreviated.
fn hash_abbreviations(hash: &str) -> impl Iterator<Item = &str> {
    let is_number = hash.bytes().all(|byte| byte.is_ascii_digit());
    let max_length = if is_number {
        0
    } else {
        hash.len().min(MAX_HASH_LEN)
    };
    (MIN_HASH_LEN..=max_length).filter_map(|length| hash.get(..length))
}
