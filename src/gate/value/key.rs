//! When one text holds another's value.
//!
//! A value in a source offers keys, and a value in a claim wants one of a few. Matching is then a
//! look-up, whether against three cited lines, a whole file or every input of a task.

use super::name::SHORTEST_HASH;
use super::{Date, Decimal, Force, Of, Reading, Time, Value};
use crate::gate::lexicon::{Class, Dimension, Unit};

/// The powers of ten that a table is written in.
const HEADING_SCALES: [u8; 7] = [3, 4, 6, 7, 8, 9, 12];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// This number, with any unit but a share.
    Number(Decimal),
    /// This number, with nothing after it.
    Bare(Decimal),
    /// This many of anything countable.
    Counted(Decimal),
    /// This many of something that is no known counter.
    Unclassed(Decimal),
    /// This place in an order, which a count of nouns is not.
    Place(Decimal),
    Measure(Dimension, Decimal),
    /// A date with at least these parts.
    Within(Date),
    /// A date with these parts and no larger one.
    Alone(Date),
    Decade(u32),
    Weekday(u8),
    Minute(u32),
    Second(u32, u32),
    Pair(u32, u32),
    Name(String),
    /// The number that ends a name, as in JOB-1042.
    Suffix(Decimal),
    HashStart(String),
    LooseUnit(Dimension),
    LooseScale(u8),
    /// Any value of a kind: what makes a soft value a miss.
    Some(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Dimension(Dimension),
    Noun([u8; 4]),
    Weekday,
}

/// What a match leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The date is there, and its year or month elsewhere in the lines.
    DateApart,
    /// The number is there, with no unit.
    NoUnit,
    /// The number is there with the other sign, which holds only beside a word like "fell".
    Sign { negative: bool },
}

/// One way for a value to be held: `key`, together with `also`.
pub struct Way {
    pub key: Key,
    pub also: Option<Key>,
    pub doubt: Option<Doubt>,
}

impl From<Key> for Way {
    fn from(key: Key) -> Self {
        Self { key, also: None, doubt: None }
    }
}

impl Of {
    fn units(&self) -> &[Unit] {
        match self {
            Self::Unit(units) => units,
            Self::Base(unit) => std::slice::from_ref(unit),
            _ => &[],
        }
    }

    fn is(&self, class: Class) -> bool {
        self.units().iter().any(|unit| unit.class == class)
    }

    fn measures(&self, number: Decimal) -> impl Iterator<Item = Key> {
        self.units().iter().filter_map(move |unit| Some(Key::Measure(unit.dimension, number.times(unit.size)?)))
    }
}

impl Time {
    fn minutes(self) -> impl Iterator<Item = u32> {
        [Some(self.minutes), self.either_half.then_some((self.minutes + 720) % 1440)].into_iter().flatten()
    }
}

fn month_and_day(a: u32, b: u32) -> impl Iterator<Item = Date> {
    let valid = |(month, day): &(u32, u32)| (1..=12).contains(month) && (1..=31).contains(day);
    // Day first only where month first is impossible.
    [(a, b), (b, a)]
        .into_iter()
        .find(valid)
        .map(|(month, day)| Date { year: None, month: Some(month), day: Some(day) })
        .into_iter()
}

fn offer_date(date: Date, offer: &mut impl FnMut(Key)) {
    let Date { year, month, day } = date;
    offer(Key::Alone(date));
    offer(Key::Alone(Date { day: None, ..date }));
    for (year, month, day) in [(year, month, day), (year, month, None), (None, month, day)] {
        offer(Key::Within(Date { year, month, day }));
    }
    for (year, month, day) in [(year, None, None), (None, month, None), (None, None, day)] {
        offer(Key::Within(Date { year, month, day }));
    }
    if let Some(year) = year {
        offer(Key::Decade(year / 10 * 10));
    }
    if let Some(month) = month {
        offer(Key::Name(format!("q{}", month.div_ceil(3))));
    }
    let civil = || jiff::civil::Date::new(year?.try_into().ok()?, month?.try_into().ok()?, day?.try_into().ok()?).ok();
    if let Some(civil) = civil() {
        offer(Key::Weekday(civil.weekday().to_monday_one_offset().unsigned_abs()));
    }
}

fn suffix(name: &str) -> Option<Decimal> {
    let digits = name.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| Decimal::parse(digits))?
}

impl Value {
    /// Calls `offer` with every key that this value holds.
    pub fn offers(&self, mut offer: impl FnMut(Key)) {
        match &self.reading {
            Reading::Amount(number, of) => {
                let unclassed = of.units().is_empty();
                let keys = [
                    (!of.is(Class::Share) && !matches!(of, Of::Base(_)), Key::Number(*number)),
                    (*of == Of::Nothing, Key::Bare(*number)),
                    (unclassed || of.is(Class::Count), Key::Counted(*number)),
                    (unclassed, Key::Unclassed(*number)),
                    (
                        *of == Of::Ordinal || of.is(Class::Count) || *of == Of::Nothing && self.force == Force::Firm,
                        Key::Place(*number),
                    ),
                ];
                keys.into_iter().filter(|(held, _)| *held).for_each(|(_, key)| offer(key));
                of.measures(*number).for_each(&mut offer);
            }
            Reading::Date(date) => offer_date(*date, &mut offer),
            Reading::Decade(decade) => offer(Key::Decade(*decade)),
            Reading::Weekday(day) => offer(Key::Weekday(*day)),
            Reading::Time(time) => {
                time.minutes().flat_map(|at| [Key::Minute(at), Key::Second(at, time.seconds)]).for_each(&mut offer);
            }
            Reading::Pair(a, b) => {
                offer(Key::Pair(*a, *b));
                month_and_day(*a, *b).for_each(|date| offer_date(date, &mut offer));
                for number in [*a, *b].map(Decimal::from) {
                    [Key::Number, Key::Bare, Key::Counted, Key::Unclassed]
                        .into_iter()
                        .for_each(|key| offer(key(number)));
                }
            }
            Reading::Name(name) => {
                offer(Key::Name(name.clone()));
                suffix(name).map(Key::Suffix).into_iter().for_each(&mut offer);
            }
            Reading::Hash(hash) => {
                offer(Key::Name(hash.clone()));
                abbreviations(hash).for_each(|start| offer(Key::HashStart(start.to_owned())));
            }
            Reading::LooseUnit(units) => units.iter().for_each(|unit| offer(Key::LooseUnit(unit.dimension))),
            Reading::LooseScale(power) => offer(Key::LooseScale(*power)),
        }
        if self.force != Force::Hint {
            self.kinds().for_each(offer);
        }
    }

    pub fn is_version(&self) -> bool {
        matches!(self.reading, Reading::Name(_)) && self.force != Force::Hint
    }

    /// The keys that a rival of this value would offer.
    pub fn kinds(&self) -> impl Iterator<Item = Key> {
        let (kind, units) = match &self.reading {
            Reading::Amount(_, Of::Noun(stem)) => (Some(Kind::Noun(*stem)), &[][..]),
            Reading::Amount(_, of) => (None, of.units()),
            Reading::Weekday(_) => (Some(Kind::Weekday), &[][..]),
            _ => (None, &[][..]),
        };
        kind.into_iter().chain(units.iter().map(|unit| Kind::Dimension(unit.dimension))).map(Key::Some)
    }

    /// The ways in which a source can hold this value.
    pub fn ways(&self) -> Vec<Way> {
        match &self.reading {
            Reading::Amount(number, of) => {
                let mut ways = amount_ways(*number, of);
                let doubt = Some(Doubt::Sign { negative: number.is_negative() });
                let opposite = amount_ways(number.negated(), of).into_iter().filter(|way| way.doubt.is_none());
                ways.extend(opposite.map(|way| Way { doubt, ..way }));
                ways
            }
            Reading::Date(date) => date_ways(*date),
            Reading::Decade(decade) => vec![Key::Decade(*decade).into()],
            Reading::Weekday(day) => vec![Key::Weekday(*day).into()],
            Reading::Time(time) => {
                let key = |at| if time.seconds == 0 { Key::Minute(at) } else { Key::Second(at, time.seconds) };
                time.minutes().map(key).map(Way::from).collect()
            }
            Reading::Pair(a, b) => {
                let apart = Way { also: Some(Key::Counted((*b).into())), ..Key::Counted((*a).into()).into() };
                let dates = month_and_day(*a, *b).map(Key::Within);
                dates.chain([Key::Pair(*a, *b)]).map(Way::from).chain([apart]).collect()
            }
            Reading::Name(name) => {
                // v2 is also "version 2".
                let number = suffix(name).filter(|_| name.starts_with(|c: char| c.is_ascii_digit())).map(Key::Number);
                [Key::Name(name.clone())].into_iter().chain(number).map(Way::from).collect()
            }
            Reading::Hash(hash) => {
                let shorter = abbreviations(hash).map(|start| Key::Name(start.to_owned()));
                [Key::HashStart(hash.clone()), Key::Name(hash.clone())]
                    .into_iter()
                    .chain(shorter)
                    .map(Way::from)
                    .collect()
            }
            Reading::LooseUnit(_) | Reading::LooseScale(_) => Vec::new(),
        }
    }
}

/// A run of digits alone is a phone or order number, which cannot be abbreviated.
fn abbreviations(hash: &str) -> impl Iterator<Item = &str> {
    let longest = if hash.bytes().all(|byte| byte.is_ascii_digit()) { 0 } else { hash.len().min(64) };
    (SHORTEST_HASH..=longest).filter_map(|length| hash.get(..length))
}

fn amount_ways(number: Decimal, of: &Of) -> Vec<Way> {
    let mut ways: Vec<Way> = of.measures(number).map(Way::from).collect();
    let day = number.whole().map(|day| Key::Within(Date { day: Some(day), ..Date::default() }));
    match of {
        Of::Nothing => ways.extend([Key::Number(number), Key::Suffix(number)].into_iter().chain(day).map(Way::from)),
        Of::Ordinal => ways.extend([Key::Place(number), Key::Suffix(number)].into_iter().chain(day).map(Way::from)),
        Of::Noun(_) => ways.push(Key::Counted(number).into()),
        Of::Base(_) => {}
        Of::Unit(_) if of.is(Class::Count) => ways.push(Key::Unclassed(number).into()),
        Of::Unit(units) => ways.extend(units.first().map(|unit| Way {
            key: Key::Bare(number),
            also: of.is(Class::Share).then_some(Key::LooseUnit(unit.dimension)),
            doubt: Some(Doubt::NoUnit),
        })),
    }
    if !number.is_below(1000.into()) {
        // 12억 원 is the 12 under a heading that says (억 원).
        ways.extend(HEADING_SCALES.map(|power| Way {
            key: Key::Bare(number.shifted(-i16::from(power))),
            also: Some(Key::LooseScale(power)),
            doubt: Some(Doubt::NoUnit),
        }));
    }
    ways
}

fn date_ways(date: Date) -> Vec<Way> {
    let none = Date::default();
    let apart = match date {
        Date { year: Some(_), month: Some(_), .. } => {
            Some((Date { year: None, ..date }, Date { year: date.year, ..none }))
        }
        Date { month: Some(_), day: Some(_), .. } => Some((Date { day: date.day, ..none }, Date { day: None, ..date })),
        _ => None,
    };
    let apart = apart.map(|(part, rest)| Way {
        key: Key::Alone(part),
        also: Some(Key::Within(rest)),
        doubt: Some(Doubt::DateApart),
    });
    [Key::Within(date).into()].into_iter().chain(apart).collect()
}
