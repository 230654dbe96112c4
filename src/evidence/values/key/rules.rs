//! The rules by which a source can match a value in a claim.

use super::{
    MatchDoubt, MatchKey, MatchRule, hash_abbreviations, identifier_suffix, slash_pair_as_date,
};
use crate::evidence::lexicon::UnitClass;
use crate::evidence::values::{
    AmountUnit, Decimal, Interpretation, PartialDate, ScannedValue, TimeOfDay,
};

/// The powers of ten that tables are written in.
const HEADING_SCALES: [u8; 7] = [3, 4, 6, 7, 8, 9, 12];
/// A smaller amount is not looked for under a heading's scale.
const MIN_SCALED_AMOUNT: u32 = 1000;

impl ScannedValue {
    /// Returns the ways in which a source can match this value. Any one of them is enough.
    pub fn match_rules(&self) -> Vec<MatchRule> {
        match &self.interpretation {
            Interpretation::Amount(number, unit) => amount_rules(*number, unit),
            Interpretation::Date(date) => date_rules(*date),
            Interpretation::Decade(decade) => vec![MatchKey::Decade(*decade).into()],
            Interpretation::Weekday(weekday) => vec![MatchKey::Weekday(*weekday).into()],
            Interpretation::Time(time) => time_rules(*time),
            Interpretation::SlashPair(first, second) => slash_pair_rules(*first, *second),
            Interpretation::Identifier(identifier) => identifier_rules(identifier),
            Interpretation::Hash(hash) => hash_rules(hash),
            Interpretation::StandaloneUnit(_) | Interpretation::StandaloneScale(_) => Vec::new(),
        }
    }
}

/// An amount matches itself and, with a doubt, the same amount with the other sign.
fn amount_rules(number: Decimal, unit: &AmountUnit) -> Vec<MatchRule> {
    let mut rules = same_sign_rules(number, unit);
    let doubt = Some(MatchDoubt::OppositeSign {
        negative: number.is_negative(),
    });
    for rule in same_sign_rules(number.negated(), unit) {
        if rule.doubt.is_none() {
            rules.push(MatchRule { doubt, ..rule });
        }
    }
    rules
}

fn same_sign_rules(number: Decimal, unit: &AmountUnit) -> Vec<MatchRule> {
    let mut rules: Vec<MatchRule> = unit.measure_keys(number).map(MatchRule::from).collect();
    match unit {
        AmountUnit::Unitless => {
            rules.push(MatchKey::Number(number).into());
            add_bare_number_rules(number, &mut rules);
        }
        AmountUnit::Ordinal => {
            rules.push(MatchKey::Ordinal(number).into());
            add_bare_number_rules(number, &mut rules);
        }
        AmountUnit::Noun(_) => rules.push(MatchKey::Count(number).into()),
        AmountUnit::Known(_) if unit.has_class(UnitClass::Count) => {
            rules.push(MatchKey::UnclassifiedCount(number).into());
        }
        AmountUnit::Known([first_unit, ..]) => {
            // A bare number matches a share only if a sign such as % stands alone in the source.
            let second_key = if unit.has_class(UnitClass::Share) {
                Some(MatchKey::StandaloneUnit(first_unit.dimension))
            } else {
                None
            };
            rules.push(MatchRule {
                key: MatchKey::Unitless(number),
                second_key,
                doubt: Some(MatchDoubt::NoUnit),
            });
        }
        AmountUnit::Known([]) | AmountUnit::ConvertedToBase(_) => {}
    }

    // 12억 원 is the 12 under a heading that says (억 원).
    if !number.is_less_than(MIN_SCALED_AMOUNT.into()) {
        rules.extend(HEADING_SCALES.map(|power| MatchRule {
            key: MatchKey::Unitless(number.times_power_of_ten(-i16::from(power))),
            second_key: Some(MatchKey::StandaloneScale(power)),
            doubt: Some(MatchDoubt::NoUnit),
        }));
    }
    rules
}

/// Lets a bare 15 match the end of `JOB-15` and the day of `July 15`.
fn add_bare_number_rules(number: Decimal, rules: &mut Vec<MatchRule>) {
    rules.push(MatchKey::IdentifierSuffix(number).into());
    if let Some(day) = number.to_u32() {
        let date = PartialDate {
            day: Some(day),
            ..PartialDate::default()
        };
        rules.push(MatchKey::DateContaining(date).into());
    }
}

/// A date matches a date that contains it. With a doubt, it also matches a source that gives its
/// largest part elsewhere: "July 3, 2026" matches "July 3" under a heading that says 2026.
fn date_rules(date: PartialDate) -> Vec<MatchRule> {
    let whole = MatchKey::DateContaining(date).into();
    let mut smaller_parts = date;
    let mut largest_part = PartialDate::default();
    if date.year.is_some() && date.month.is_some() {
        largest_part.year = smaller_parts.year.take();
    } else if date.month.is_some() && date.day.is_some() {
        largest_part.month = smaller_parts.month.take();
    } else {
        return vec![whole];
    }

    let split = MatchRule {
        key: MatchKey::DateWithoutLargerParts(smaller_parts),
        second_key: Some(MatchKey::DateContaining(largest_part)),
        doubt: Some(MatchDoubt::SplitDate),
    };
    vec![whole, split]
}

/// A time with no seconds matches any time within its minute.
fn time_rules(time: TimeOfDay) -> Vec<MatchRule> {
    time.possible_minutes()
        .map(|minutes| match time.seconds {
            0 => MatchKey::Minute(minutes).into(),
            seconds => MatchKey::Second(minutes, seconds).into(),
        })
        .collect()
}

/// `6/15` matches the date, the same pair, or both numbers apart, as in "6 of 15".
fn slash_pair_rules(first: u32, second: u32) -> Vec<MatchRule> {
    let mut rules = Vec::new();
    if let Some(date) = slash_pair_as_date(first, second) {
        rules.push(MatchKey::DateContaining(date).into());
    }
    rules.push(MatchKey::SlashPair(first, second).into());
    rules.push(MatchRule {
        key: MatchKey::Count(first.into()),
        second_key: Some(MatchKey::Count(second.into())),
        doubt: None,
    });
    rules
}

fn identifier_rules(identifier: &str) -> Vec<MatchRule> {
    let mut rules = vec![MatchKey::Identifier(identifier.to_owned()).into()];
    // v2, whose normal spelling is "2", also matches "version 2".
    if identifier.starts_with(|c: char| c.is_ascii_digit())
        && let Some(number) = identifier_suffix(identifier)
    {
        rules.push(MatchKey::Number(number).into());
    }
    rules
}

/// A hash matches a longer one that starts with it, itself, and its own abbreviations.
fn hash_rules(hash: &str) -> Vec<MatchRule> {
    let mut rules = vec![
        MatchKey::HashPrefix(hash.to_owned()).into(),
        MatchKey::Identifier(hash.to_owned()).into(),
    ];
    for prefix in hash_abbreviations(hash) {
        rules.push(MatchKey::Identifier(prefix.to_owned()).into());
    }
    rules
}
