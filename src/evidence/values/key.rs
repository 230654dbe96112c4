//! When one text holds another's value.
//!
//! A value in a source offers keys, and a value in a claim wants one of a few. Matching is then a
//! look-up, whether against three cited lines, a whole file or every input of a task.

use super::name::MIN_HASH_LEN;
use super::{
    AmountUnit, Decimal, Interpretation, PartialDate, ScannedValue, TimeOfDay, ValueCertainty,
};
use crate::evidence::lexicon::{Dimension, Unit, UnitClass};

/// The powers of ten that a table is written in.
const HEADING_SCALES: [u8; 7] = [3, 4, 6, 7, 8, 9, 12];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MatchKey {
    /// This number, with any unit but a share.
    Number(Decimal),
    /// This number, with nothing after it.
    Unitless(Decimal),
    /// This many of anything countable.
    Count(Decimal),
    /// This many of something that is no known counter.
    UnclassifiedCount(Decimal),
    /// This place in an order, which a count of nouns is not.
    Ordinal(Decimal),
    Measure(Dimension, Decimal),
    /// A date with at least these parts.
    DateContaining(PartialDate),
    /// A date with these parts and no larger one.
    DateWithoutLargerParts(PartialDate),
    Decade(u32),
    Weekday(u8),
    Minute(u32),
    Second(u32, u32),
    SlashPair(u32, u32),
    Identifier(String),
    /// The number that ends a name, as in JOB-1042.
    IdentifierSuffix(Decimal),
    HashPrefix(String),
    StandaloneUnit(Dimension),
    StandaloneScale(u8),
    /// Any value of a kind: what makes a soft value a miss.
    AnyOfKind(RivalKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RivalKind {
    Dimension(Dimension),
    Noun([u8; 4]),
    Weekday,
}

/// What a match leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchDoubt {
    /// The date is there, and its year or month elsewhere in the lines.
    SplitDate,
    /// The number is there, with no unit.
    NoUnit,
    /// The number is there with the other sign, which holds only beside a word like "fell".
    OppositeSign { negative: bool },
}

/// One way for a value to be held: `key`, together with `also`.
pub struct MatchRule {
    pub key: MatchKey,
    pub second_key: Option<MatchKey>,
    pub doubt: Option<MatchDoubt>,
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

    fn is(&self, class: UnitClass) -> bool {
        self.units().iter().any(|unit| unit.class == class)
    }

    fn measures(&self, number: Decimal) -> impl Iterator<Item = MatchKey> {
        self.units().iter().filter_map(move |unit| {
            Some(MatchKey::Measure(
                unit.dimension,
                number.checked_mul(unit.size)?,
            ))
        })
    }
}

impl TimeOfDay {
    fn minutes(self) -> impl Iterator<Item = u32> {
        [
            Some(self.minutes),
            self.is_am_pm_ambiguous
                .then_some((self.minutes + 720) % 1440),
        ]
        .into_iter()
        .flatten()
    }
}

fn month_and_day(a: u32, b: u32) -> impl Iterator<Item = PartialDate> {
    let valid = |(month, day): &(u32, u32)| (1..=12).contains(month) && (1..=31).contains(day);
    // Day first only where month first is impossible.
    [(a, b), (b, a)]
        .into_iter()
        .find(valid)
        .map(|(month, day)| PartialDate {
            year: None,
            month: Some(month),
            day: Some(day),
        })
        .into_iter()
}

fn offer_date(date: PartialDate, offer: &mut impl FnMut(MatchKey)) {
    let PartialDate { year, month, day } = date;
    offer(MatchKey::DateWithoutLargerParts(date));
    offer(MatchKey::DateWithoutLargerParts(PartialDate {
        day: None,
        ..date
    }));
    for (year, month, day) in [(year, month, day), (year, month, None), (None, month, day)] {
        offer(MatchKey::DateContaining(PartialDate { year, month, day }));
    }
    for (year, month, day) in [(year, None, None), (None, month, None), (None, None, day)] {
        offer(MatchKey::DateContaining(PartialDate { year, month, day }));
    }
    if let Some(year) = year {
        offer(MatchKey::Decade(year / 10 * 10));
    }
    if let Some(month) = month {
        offer(MatchKey::Identifier(format!("q{}", month.div_ceil(3))));
    }
    let civil = || {
        jiff::civil::Date::new(
            year?.try_into().ok()?,
            month?.try_into().ok()?,
            day?.try_into().ok()?,
        )
        .ok()
    };
    if let Some(civil) = civil() {
        offer(MatchKey::Weekday(
            civil.weekday().to_monday_one_offset().unsigned_abs(),
        ));
    }
}

fn suffix(name: &str) -> Option<Decimal> {
    let digits = name.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| Decimal::parse(digits))?
}

impl ScannedValue {
    /// Calls `offer` with every key that this value holds.
    pub fn for_each_match_key(&self, mut offer: impl FnMut(MatchKey)) {
        match &self.interpretation {
            Interpretation::Amount(number, of) => {
                let unclassed = of.units().is_empty();
                let keys = [
                    (
                        !of.is(UnitClass::Share) && !matches!(of, AmountUnit::ConvertedToBase(_)),
                        MatchKey::Number(*number),
                    ),
                    (*of == AmountUnit::Unitless, MatchKey::Unitless(*number)),
                    (
                        unclassed || of.is(UnitClass::Count),
                        MatchKey::Count(*number),
                    ),
                    (unclassed, MatchKey::UnclassifiedCount(*number)),
                    (
                        *of == AmountUnit::Ordinal
                            || of.is(UnitClass::Count)
                            || *of == AmountUnit::Unitless
                                && self.certainty == ValueCertainty::Firm,
                        MatchKey::Ordinal(*number),
                    ),
                ];
                keys.into_iter()
                    .filter(|(held, _)| *held)
                    .for_each(|(_, key)| offer(key));
                of.measures(*number).for_each(&mut offer);
            }
            Interpretation::Date(date) => offer_date(*date, &mut offer),
            Interpretation::Decade(decade) => offer(MatchKey::Decade(*decade)),
            Interpretation::Weekday(day) => offer(MatchKey::Weekday(*day)),
            Interpretation::Time(time) => {
                time.minutes()
                    .flat_map(|at| [MatchKey::Minute(at), MatchKey::Second(at, time.seconds)])
                    .for_each(&mut offer);
            }
            Interpretation::SlashPair(a, b) => {
                offer(MatchKey::SlashPair(*a, *b));
                month_and_day(*a, *b).for_each(|date| offer_date(date, &mut offer));
                for number in [*a, *b].map(Decimal::from) {
                    [
                        MatchKey::Number,
                        MatchKey::Unitless,
                        MatchKey::Count,
                        MatchKey::UnclassifiedCount,
                    ]
                    .into_iter()
                    .for_each(|key| offer(key(number)));
                }
            }
            Interpretation::Identifier(name) => {
                offer(MatchKey::Identifier(name.clone()));
                suffix(name)
                    .map(MatchKey::IdentifierSuffix)
                    .into_iter()
                    .for_each(&mut offer);
            }
            Interpretation::Hash(hash) => {
                offer(MatchKey::Identifier(hash.clone()));
                abbreviations(hash).for_each(|start| offer(MatchKey::HashPrefix(start.to_owned())));
            }
            Interpretation::StandaloneUnit(units) => units
                .iter()
                .for_each(|unit| offer(MatchKey::StandaloneUnit(unit.dimension))),
            Interpretation::StandaloneScale(power) => offer(MatchKey::StandaloneScale(*power)),
        }
        if self.certainty != ValueCertainty::Hint {
            self.rival_keys().for_each(offer);
        }
    }

    pub fn is_identifier(&self) -> bool {
        matches!(self.interpretation, Interpretation::Identifier(_))
            && self.certainty != ValueCertainty::Hint
    }

    /// The keys that a rival of this value would offer.
    pub fn rival_keys(&self) -> impl Iterator<Item = MatchKey> {
        let (kind, units) = match &self.interpretation {
            Interpretation::Amount(_, AmountUnit::Noun(stem)) => {
                (Some(RivalKind::Noun(*stem)), &[][..])
            }
            Interpretation::Amount(_, of) => (None, of.units()),
            Interpretation::Weekday(_) => (Some(RivalKind::Weekday), &[][..]),
            _ => (None, &[][..]),
        };
        kind.into_iter()
            .chain(
                units
                    .iter()
                    .map(|unit| RivalKind::Dimension(unit.dimension)),
            )
            .map(MatchKey::AnyOfKind)
    }

    /// The ways in which a source can hold this value.
    pub fn match_rules(&self) -> Vec<MatchRule> {
        match &self.interpretation {
            Interpretation::Amount(number, of) => {
                let mut ways = amount_ways(*number, of);
                let doubt = Some(MatchDoubt::OppositeSign {
                    negative: number.is_negative(),
                });
                let opposite = amount_ways(number.negated(), of)
                    .into_iter()
                    .filter(|way| way.doubt.is_none());
                ways.extend(opposite.map(|way| MatchRule { doubt, ..way }));
                ways
            }
            Interpretation::Date(date) => date_ways(*date),
            Interpretation::Decade(decade) => vec![MatchKey::Decade(*decade).into()],
            Interpretation::Weekday(day) => vec![MatchKey::Weekday(*day).into()],
            Interpretation::Time(time) => {
                let key = |at| {
                    if time.seconds == 0 {
                        MatchKey::Minute(at)
                    } else {
                        MatchKey::Second(at, time.seconds)
                    }
                };
                time.minutes().map(key).map(MatchRule::from).collect()
            }
            Interpretation::SlashPair(a, b) => {
                let apart = MatchRule {
                    second_key: Some(MatchKey::Count((*b).into())),
                    ..MatchKey::Count((*a).into()).into()
                };
                let dates = month_and_day(*a, *b).map(MatchKey::DateContaining);
                dates
                    .chain([MatchKey::SlashPair(*a, *b)])
                    .map(MatchRule::from)
                    .chain([apart])
                    .collect()
            }
            Interpretation::Identifier(name) => {
                // v2 is also "version 2".
                let number = suffix(name)
                    .filter(|_| name.starts_with(|c: char| c.is_ascii_digit()))
                    .map(MatchKey::Number);
                [MatchKey::Identifier(name.clone())]
                    .into_iter()
                    .chain(number)
                    .map(MatchRule::from)
                    .collect()
            }
            Interpretation::Hash(hash) => {
                let shorter =
                    abbreviations(hash).map(|start| MatchKey::Identifier(start.to_owned()));
                [
                    MatchKey::HashPrefix(hash.clone()),
                    MatchKey::Identifier(hash.clone()),
                ]
                .into_iter()
                .chain(shorter)
                .map(MatchRule::from)
                .collect()
            }
            Interpretation::StandaloneUnit(_) | Interpretation::StandaloneScale(_) => Vec::new(),
        }
    }
}

/// A run of digits alone is a phone or order number, which cannot be abbreviated.
fn abbreviations(hash: &str) -> impl Iterator<Item = &str> {
    let longest = if hash.bytes().all(|byte| byte.is_ascii_digit()) {
        0
    } else {
        hash.len().min(64)
    };
    (MIN_HASH_LEN..=longest).filter_map(|length| hash.get(..length))
}

fn amount_ways(number: Decimal, of: &AmountUnit) -> Vec<MatchRule> {
    let mut ways: Vec<MatchRule> = of.measures(number).map(MatchRule::from).collect();
    let day = number.to_u32().map(|day| {
        MatchKey::DateContaining(PartialDate {
            day: Some(day),
            ..PartialDate::default()
        })
    });
    match of {
        AmountUnit::Unitless => ways.extend(
            [MatchKey::Number(number), MatchKey::IdentifierSuffix(number)]
                .into_iter()
                .chain(day)
                .map(MatchRule::from),
        ),
        AmountUnit::Ordinal => ways.extend(
            [
                MatchKey::Ordinal(number),
                MatchKey::IdentifierSuffix(number),
            ]
            .into_iter()
            .chain(day)
            .map(MatchRule::from),
        ),
        AmountUnit::Noun(_) => ways.push(MatchKey::Count(number).into()),
        AmountUnit::ConvertedToBase(_) => {}
        AmountUnit::Known(_) if of.is(UnitClass::Count) => {
            ways.push(MatchKey::UnclassifiedCount(number).into())
        }
        AmountUnit::Known(units) => ways.extend(units.first().map(|unit| {
            MatchRule {
                key: MatchKey::Unitless(number),
                second_key: of
                    .is(UnitClass::Share)
                    .then_some(MatchKey::StandaloneUnit(unit.dimension)),
                doubt: Some(MatchDoubt::NoUnit),
            }
        })),
    }
    if !number.is_less_than(1000.into()) {
        // 12억 원 is the 12 under a heading that says (억 원).
        ways.extend(HEADING_SCALES.map(|power| MatchRule {
            key: MatchKey::Unitless(number.times_power_of_ten(-i16::from(power))),
            second_key: Some(MatchKey::StandaloneScale(power)),
            doubt: Some(MatchDoubt::NoUnit),
        }));
    }
    ways
}

fn date_ways(date: PartialDate) -> Vec<MatchRule> {
    let none = PartialDate::default();
    let apart = match date {
        PartialDate {
            year: Some(_),
            month: Some(_),
            ..
        } => Some((
            PartialDate { year: None, ..date },
            PartialDate {
                year: date.year,
                ..none
            },
        )),
        PartialDate {
            month: Some(_),
            day: Some(_),
            ..
        } => Some((
            PartialDate {
                day: date.day,
                ..none
            },
            PartialDate { day: None, ..date },
        )),
        _ => None,
    };
    let apart = apart.map(|(part, rest)| MatchRule {
        key: MatchKey::DateWithoutLargerParts(part),
        second_key: Some(MatchKey::DateContaining(rest)),
        doubt: Some(MatchDoubt::SplitDate),
    });
    [MatchKey::DateContaining(date).into()]
        .into_iter()
        .chain(apart)
        .collect()
}
