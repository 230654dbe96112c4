//! One value of a text, with what the text says of it.

use std::ops::Range;

use super::cues::{Cue, Cues};
use super::notation::Notation;
use super::quantity::{Bound, Measure, Quantity};
use super::terms::{Term, Terms};
use super::text::TextId;
use super::words::MEANING;
use crate::gate::cursor::Cursor;
use crate::gate::value::key::Key;
use crate::gate::value::{Date, Force, Of, Reading, Time, Value};

/// Bytes of a line of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    pub text: TextId,
    pub line: usize,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Amount,
    /// A date with a day.
    Day(Date),
    Time(Time),
    /// A year, a month, a quarter or a half, as a number that grows with time.
    Period(Period),
    /// A number that names something: 3층, 2차, "third".
    Ordinal,
    Version,
    /// An identifier, an address, a weekday.
    Name,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    pub year: Option<u32>,
    /// Its last month.
    pub month: Option<u32>,
    pub day: Option<u32>,
}

/// Which end of a change a value is, as in "from 20 to 50".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Age {
    Old,
    New,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub spot: Spot,
    pub written: String,
    /// Its readings. In a table, the one that the header gives comes first.
    pub values: Vec<Value>,
    pub keys: Vec<Key>,
    pub kind: Kind,
    pub quantity: Option<Quantity>,
    /// Whether its scale comes from a heading and not from its own text.
    pub scaled_by_heading: bool,
    pub age: Option<Age>,
    /// All that tells what it is the value of.
    pub terms: Terms,
    /// The words that are its alone: its clause, or its row and column.
    pub label: Terms,
    /// The period that its words give it.
    pub period: Period,
    /// The cues between it and the amounts beside it, or in its column's heading.
    pub near: Cues,
    /// The cues of its sentence or row.
    pub far: Cues,
    pub cell: Option<Cell>,
    /// The line that its line stands under.
    pub parent: Option<usize>,
    /// Which sentence of its line it is in.
    pub sentence: usize,
}

/// Where a fact stands in a table.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The table's first line.
    pub table: usize,
    pub column: usize,
    pub row_terms: Terms,
    pub column_terms: Terms,
    /// The row's and the column's names, for a person.
    pub title: String,
    pub in_total_row: bool,
    pub is_remark: bool,
}

impl Kind {
    /// Whether such a value tells what other values belong to.
    pub fn is_label(self) -> bool {
        matches!(self, Self::Period(_) | Self::Ordinal | Self::Version | Self::Name)
    }
}

impl Period {
    pub fn or(self, other: Self) -> Self {
        Self { year: self.year.or(other.year), month: self.month.or(other.month), day: self.day.or(other.day) }
    }

    /// Whether this is earlier than `other`. None if the two cannot be told apart.
    pub fn is_before(self, other: Self) -> Option<bool> {
        let years = self.year.zip(other.year).filter(|(own, other)| own != other);
        // With no years, November to February may go either way.
        let dated = self.year.is_some() && other.year.is_some();
        let months = self.month.zip(other.month).filter(|(own, other)| dated || own.abs_diff(*other) <= 6);
        let parts = [years, months, self.day.zip(other.day)];
        parts.into_iter().flatten().find(|(own, other)| own != other).map(|(own, other)| own < other)
    }
}

impl Fact {
    /// `values` are the readings of one piece of `text`. A `figure` is in a table's body, where 2000 is no year.
    pub(super) fn new(spot: Spot, text: &str, values: Vec<Value>, figure: bool) -> Self {
        let range = spot.range.clone();
        let written = text[range.clone()].replace(['*', '`'], "");
        let kind = kind(&values, &written, figure);
        let mut fact = Self {
            spot,
            written,
            values,
            keys: Vec::new(),
            kind,
            quantity: None,
            scaled_by_heading: false,
            age: None,
            terms: Terms::default(),
            label: Terms::default(),
            period: Period::default(),
            near: Cues::default(),
            far: Cues::default(),
            cell: None,
            parent: None,
            sentence: 0,
        };
        fact.quantity = fact.read_quantity();
        fact.read_neighbours(text, range);
        for value in &fact.values {
            value.offers(|key| fact.keys.push(key));
        }
        fact
    }

    fn read_quantity(&self) -> Option<Quantity> {
        let amounts = self.values.iter().filter_map(|value| match &value.reading {
            Reading::Amount(number, of) => Some((value.force, Quantity::new(*number, of, &self.written))),
            Reading::Pair(part, whole) if part < whole && *whole <= 10 && self.kind == Kind::Amount => {
                Some((value.force, Quantity::fraction(f64::from(*part), f64::from(*whole))))
            }
            _ => None,
        });
        let (_, mut quantity) = amounts.min_by_key(|(force, _)| *force == Force::Hint)?;
        let is_spelt = !self.written.contains(|c: char| c.is_numeric());
        if is_spelt && quantity.measure == Measure::Percent && [25.0, 50.0].contains(&quantity.number) {
            quantity = Quantity::fraction(quantity.number, 100.0);
            (quantity.step, quantity.round_step) = (6.0, 15.0);
        }
        if self.kind == Kind::Amount { Some(quantity) } else { None }
    }

    /// Reads "about", "over", "from" and "to" from the words that touch the value.
    fn read_neighbours(&mut self, text: &str, range: Range<usize>) {
        let start = text.floor_char_boundary(range.start.saturating_sub(24));
        let before = text[start..range.start].trim_end_matches([' ', '*']).to_ascii_lowercase();
        let after = text[range.end..].trim_start_matches([' ', '*']);
        let touches = |earlier: &[String], later: &[String]| {
            let whole = |word: &String| {
                let rest = before.strip_suffix(word.as_str());
                rest.is_some_and(|rest| {
                    !word.starts_with(char::is_alphabetic) || !rest.ends_with(char::is_alphanumeric)
                })
            };
            earlier.iter().any(whole) || later.iter().any(|word| after.starts_with(word.as_str()))
        };
        let (earlier, later) = (&MEANING.before, &MEANING.after);
        if touches(&earlier.old, &later.old) {
            self.age = Some(Age::Old);
        } else if touches(&earlier.new, &later.new) {
            self.age = Some(Age::New);
        }
        if after.starts_with('/') && after[1..].trim_start().starts_with(char::is_alphabetic) {
            self.near = [Cue::Per].into_iter().collect();
        }
        // "25% over" compares, and "25% over three years" does not.
        let ends_phrase = |word: &str| {
            after.strip_prefix(word).is_some_and(|rest| {
                let next = Cursor::new(rest, 0).maybe(" ");
                !next.sees(char::is_alphanumeric) || rest.starts_with(' ') && next.past(&MEANING.connectives).is_some()
            })
        };
        for (word, cue) in [(&MEANING.gap.above, Cue::Rise), (&MEANING.gap.below, Cue::Fall)] {
            if ends_phrase(word) {
                self.near = [cue].into_iter().collect();
            }
        }
        let Some(quantity) = &mut self.quantity else { return };
        // The tilde of "3~5" makes a range.
        let in_range = before.strip_suffix('~').is_some_and(|rest| rest.trim_end().ends_with(char::is_alphanumeric));
        if touches(&earlier.over, &later.over) || self.written.contains('여') && self.written.contains('0') {
            quantity.bound = Bound::Over;
        } else if touches(&earlier.under, &later.under) {
            quantity.bound = Bound::Under;
        } else if touches(&earlier.about, &later.about) && !in_range {
            quantity.bound = Bound::About;
        }
    }

    /// Adds the reading that a heading gives to a figure with no scale of its own.
    pub(super) fn apply(&mut self, notation: Notation) {
        let Some(quantity) = self.quantity.filter(|quantity| quantity.scale == 1.0) else { return };
        let takes_scale = quantity.measure == Measure::Bare || quantity.measure.is_money();
        let amount = self.values.iter().find_map(|value| match &value.reading {
            Reading::Amount(number, of) if takes_scale && value.force != Force::Hint => Some((value, *number, of)),
            _ => None,
        });
        let Some((value, number, of)) = amount else { return };
        let scale = notation.scale.filter(|_| !notation.is_share());
        let of = match notation.unit {
            Some(units) if quantity.measure == Measure::Bare => Of::Unit(units),
            _ if scale.is_some() => of.clone(),
            _ => return,
        };
        let number = number.shifted(scale.unwrap_or(0));
        self.quantity = Some(Quantity { bound: quantity.bound, ..Quantity::new(number, &of, &self.written) });
        self.scaled_by_heading = scale.is_some();
        let value = Value { reading: Reading::Amount(number, of), ..value.clone() };
        value.offers(|key| self.keys.push(key));
        self.values.insert(0, value);
    }

    /// Whether the writer meant a value by it, so that a claim must have it from somewhere.
    pub fn is_demanded(&self) -> bool {
        self.values.iter().any(|value| value.force != Force::Hint)
    }

    pub fn is_firm(&self) -> bool {
        self.values.iter().any(|value| value.force == Force::Firm)
    }

    /// Whether one of the two could be written in the other's place.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self.kind, other.kind, self.quantity, other.quantity) {
            (Kind::Amount, Kind::Amount, Some(own), Some(other)) => match (own.measure, other.measure) {
                (Measure::Count(Some(own)), Measure::Count(Some(other))) => own == other,
                (own, other) => own.goes_with(other),
            },
            (Kind::Day(_), Kind::Day(_), ..) | (Kind::Time(_), Kind::Time(_), ..) => true,
            (Kind::Version, Kind::Version, ..) => true,
            _ => false,
        }
    }

    /// The terms by which this value tells what the values beside it belong to.
    pub fn as_terms(&self) -> Vec<(Term, f32)> {
        let mut terms = Vec::new();
        for value in self.values.iter().filter(|value| value.force != Force::Hint || self.kind.is_label()) {
            match &value.reading {
                Reading::Date(Date { year, month, day }) if self.kind != Kind::Amount => {
                    terms.extend(year.map(|year| (Term::of(("year", year)), if day.is_some() { 0.8 } else { 1.2 })));
                    terms
                        .extend(month.map(|month| (Term::of(("month", month)), if day.is_some() { 0.4 } else { 1.2 })));
                    terms.extend(day.map(|day| (Term::of(("day", month, day)), 0.8)));
                }
                Reading::Pair(month, day) => {
                    terms.extend([(Term::of(("month", month)), 0.4), (Term::of(("day", Some(month), day)), 0.8)]);
                }
                Reading::Time(time) => terms.push((Term::of(("time", time.minutes % 720)), 0.8)),
                Reading::Name(name) | Reading::Hash(name) if self.kind != Kind::Amount => {
                    terms.push((Term::of(name), 1.2));
                }
                Reading::Amount(number, _) if self.kind == Kind::Ordinal => {
                    terms.push((Term::of(("nth", number)), 1.2))
                }
                Reading::Amount(number, _) if self.kind == Kind::Amount => {
                    let weight = match number.significand() {
                        0..10 => 0.5,
                        10..100 => 0.8,
                        _ => 1.0,
                    };
                    terms.push((Term::of_digits(number.significand()), weight));
                }
                _ => {}
            }
        }
        terms
    }

    /// The period that this value names, if it is a date of any length.
    pub fn as_period(&self) -> Period {
        match self.kind {
            Kind::Period(period) => period,
            Kind::Day(Date { year, month, day }) => Period { year, month, day },
            _ => Period::default(),
        }
    }

    /// Whether the words say that it is worked out from other values.
    pub fn sounds_computed(&self) -> bool {
        use Cue::{Average, Change, Fall, Median, Rest, Rise, Total};
        self.near.has_any(&[Total, Change, Rise, Fall, Average, Median, Rest])
            || self.cell.as_ref().is_some_and(|cell| cell.in_total_row)
    }

    /// Whether the words say that something rose or fell by it, and it has few enough digits to recur by chance.
    pub fn is_a_small_change(&self) -> bool {
        self.quantity.is_some_and(|quantity| quantity.number.abs() < 100.0 && quantity.step >= 1.0)
            && self.age.is_none()
            && self.near.has_any(&[Cue::Rise, Cue::Fall])
    }

    /// Whether it is written like a version, as 4.4 is.
    pub fn is_dotted(&self) -> bool {
        self.written.contains('.') && self.written.bytes().all(|byte| byte == b'.' || byte.is_ascii_digit())
    }

    /// Whether it stands among words in a table's cell.
    pub fn is_in_remark(&self) -> bool {
        self.cell.as_ref().is_some_and(|cell| cell.is_remark)
    }

    pub fn is_share(&self) -> bool {
        self.quantity.is_some_and(|quantity| quantity.measure.is_share() || quantity.measure == Measure::Multiple)
    }

    pub fn is_on_line_of(&self, other: &Self) -> bool {
        (self.spot.text, self.spot.line) == (other.spot.text, other.spot.line)
    }

    pub fn is_in_table_of(&self, other: &Self) -> bool {
        let tables = self.cell.as_ref().zip(other.cell.as_ref());
        self.spot.text == other.spot.text && tables.is_some_and(|(own, other)| own.table == other.table)
    }

    pub fn is_in_column_of(&self, other: &Self) -> bool {
        let column = |fact: &Self| fact.cell.as_ref().map(|cell| cell.column);
        self.is_in_table_of(other) && column(self) == column(other)
    }
}

fn kind(values: &[Value], written: &str, figure: bool) -> Kind {
    let firm = values.iter().any(|value| value.force != Force::Hint);
    let readings: Vec<&Reading> =
        values.iter().filter(|value| !firm || value.force != Force::Hint).map(|value| &value.reading).collect();
    let is_amount = readings.iter().any(|reading| matches!(reading, Reading::Amount(..)));
    for reading in &readings {
        match reading {
            // "15일" is more often fifteen days than the fifteenth.
            Reading::Date(Date { year: None, month: None, .. }) if is_amount => {}
            Reading::Date(Date { year: Some(year), month: None, .. })
                if is_amount && (figure || !(1900..2100).contains(year)) => {}
            Reading::Date(date @ Date { day: Some(_), .. }) => return Kind::Day(*date),
            Reading::Date(Date { year, month, .. }) => {
                return Kind::Period(Period { year: *year, month: *month, day: None });
            }
            Reading::Time(time) => return Kind::Time(*time),
            Reading::Pair(month @ 1..=12, day @ 1..=31) if written.contains('/') => {
                return Kind::Day(Date { year: None, month: Some(*month), day: Some(*day) });
            }
            Reading::Pair(..) => return Kind::Amount,
            Reading::Name(name) if !is_amount => return kind_of_name(name),
            Reading::Amount(_, Of::Ordinal) => return Kind::Ordinal,
            _ => {}
        }
    }
    let counter = Cursor::new(written, 0).run(|c| c.is_ascii_digit() || c == '제' || c == ' ').rest();
    match is_amount {
        true if MEANING.ordinal_counters.has(counter) => Kind::Ordinal,
        true => Kind::Amount,
        false => Kind::Name,
    }
}

fn kind_of_name(name: &str) -> Kind {
    let last_month = match name.as_bytes() {
        [b'q', quarter @ b'1'..=b'4'] => Some(u32::from(quarter - b'0') * 3),
        [b'h', half @ b'1'..=b'2'] => Some(u32::from(half - b'0') * 6),
        _ => None,
    };
    if last_month.is_some() {
        Kind::Period(Period { month: last_month, ..Period::default() })
    } else if name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        Kind::Version
    } else {
        Kind::Name
    }
}
