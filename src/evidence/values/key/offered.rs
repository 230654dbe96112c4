//! The keys that a value in a source offers.

use super::{MatchKey, RivalKind, hash_abbreviations, identifier_suffix, slash_pair_as_date};
use crate::evidence::lexicon::{Unit, UnitClass};
use crate::evidence::values::{
    AmountUnit, Decimal, Interpretation, PartialDate, ScannedValue, ValueCertainty,
};

impl ScannedValue {
    /// Calls `offer` with every key that this value offers.
    pub fn for_each_match_key(&self, mut offer: impl FnMut(MatchKey)) {
        match &self.interpretation {
            Interpretation::Amount(number, unit) => {
                offer_amount(*number, unit, self.certainty, &mut offer)
            }
            Interpretation::Date(date) => offer_date(*date, &mut offer),
            Interpretation::Decade(decade) => offer(MatchKey::Decade(*decade)),
            Interpretation::Weekday(weekday) => offer(MatchKey::Weekday(*weekday)),
            Interpretation::Time(time) => {
                for minutes in time.possible_minutes() {
                    offer(MatchKey::Minute(minutes));
                    offer(MatchKey::Second(minutes, time.seconds));
                }
            }
            Interpretation::SlashPair(first, second) => {
                offer_slash_pair(*first, *second, &mut offer)
            }
            Interpretation::Identifier(identifier) => {
                offer(MatchKey::Identifier(identifier.clone()));
                if let Some(number) = identifier_suffix(identifier) {
                    offer(MatchKey::IdentifierSuffix(number));
                }
            }
            Interpretation::Hash(hash) => {
                offer(MatchKey::Identifier(hash.clone()));
                for prefix in hash_abbreviations(hash) {
                    offer(MatchKey::HashPrefix(prefix.to_owned()));
                }
            }
            Interpretation::StandaloneUnit(units) => {
                for unit in *units {
                    offer(MatchKey::StandaloneUnit(unit.dimension));
                }
            }
            Interpretation::StandaloneScale(power) => offer(MatchKey::StandaloneScale(*power)),
        }

        if self.certainty != ValueCertainty::Hint {
            for key in self.rival_keys() {
                offer(key);
            }
        }
    }

    /// Whether the value is an identifier, and more than a hint.
    pub fn is_identifier(&self) -> bool {
        matches!(self.interpretation, Interpretation::Identifier(_))
            && self.certainty != ValueCertainty::Hint
    }

    /// Returns the keys that any other value of the same kind would offer.
    pub fn rival_keys(&self) -> impl Iterator<Item = MatchKey> {
        let kind_without_unit = match &self.interpretation {
            Interpretation::Amount(_, AmountUnit::Noun(stem)) => Some(RivalKind::Noun(*stem)),
            Interpretation::Weekday(_) => Some(RivalKind::Weekday),
            _ => None,
        };
        let units: &[Unit] = match &self.interpretation {
            Interpretation::Amount(_, unit) => unit.units(),
            _ => &[],
        };
        let dimensions = units
            .iter()
            .map(|unit| RivalKind::Dimension(unit.dimension));
        dimensions.chain(kind_without_unit).map(MatchKey::AnyOfKind)
    }
}

fn offer_amount(
    number: Decimal,
    unit: &AmountUnit,
    certainty: ValueCertainty,
    offer: &mut impl FnMut(MatchKey),
) {
    let is_unitless = *unit == AmountUnit::Unitless;
    let has_known_unit = !unit.units().is_empty();
    let has_counter = unit.has_class(UnitClass::Count);

    if !unit.has_class(UnitClass::Share) && !matches!(unit, AmountUnit::ConvertedToBase(_)) {
        offer(MatchKey::Number(number));
    }
    if is_unitless {
        offer(MatchKey::Unitless(number));
    }
    if !has_known_unit || has_counter {
        offer(MatchKey::Count(number));
    }
    if !has_known_unit {
        offer(MatchKey::UnclassifiedCount(number));
    }
    if *unit == AmountUnit::Ordinal
        || has_counter
        || (is_unitless && certainty == ValueCertainty::Firm)
    {
        offer(MatchKey::Ordinal(number));
    }
    for key in unit.measure_keys(number) {
        offer(key);
    }
}

/// Offers the date, each run of its parts, and the decade, quarter and weekday that it falls in.
fn offer_date(date: PartialDate, offer: &mut impl FnMut(MatchKey)) {
    offer(MatchKey::DateWithoutLargerParts(date));
    offer(MatchKey::DateWithoutLargerParts(PartialDate {
        day: None,
        ..date
    }));

    let PartialDate { year, month, day } = date;
    let runs_of_parts = [
        (year, month, day),
        (year, month, None),
        (None, month, day),
        (year, None, None),
        (None, month, None),
        (None, None, day),
    ];
    for (year, month, day) in runs_of_parts {
        offer(MatchKey::DateContaining(PartialDate { year, month, day }));
    }

    if let Some(year) = year {
        offer(MatchKey::Decade(year / 10 * 10));
    }
    if let Some(month) = month {
        offer(MatchKey::Identifier(format!("q{}", month.div_ceil(3))));
    }
    if let Some(weekday) = weekday_of(date) {
        offer(MatchKey::Weekday(weekday));
    }
}

/// Returns the weekday of a whole and valid date. Monday is 1.
fn weekday_of(date: PartialDate) -> Option<u8> {
    let year = date.year?.try_into().ok()?;
    let month = date.month?.try_into().ok()?;
    let day = date.day?.try_into().ok()?;
    let weekday = jiff::civil::Date::new(year, month, day).ok()?.weekday();
    Some(weekday.to_monday_one_offset().unsigned_abs())
}

/// Offers `6/15` as a pair, as a date, and as two numbers.
fn offer_slash_pair(first: u32, second: u32, offer: &mut impl FnMut(MatchKey)) {
    offer(MatchKey::SlashPair(first, second));
    if let Some(date) = slash_pair_as_date(first, second) {
        offer_date(date, offer);
    }
    for number in [first, second].map(Decimal::from) {
        offer(MatchKey::Number(number));
        offer(MatchKey::Unitless(number));
        offer(MatchKey::Count(number));
        offer(MatchKey::UnclassifiedCount(number));
    }
}
