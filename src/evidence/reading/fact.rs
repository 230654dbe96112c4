//! One value of a text, with what the text says of it.

use std::ops::Range;

use super::cues::{Cue, CueSet};
use super::notation::UnitNotation;
use super::quantity::{Exactness, Measure, Quantity};
use super::terms::{Term, WeightedTerms};
use super::text::TextId;
use super::words::MEANING_LEXICON;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::key::MatchKey;
use crate::evidence::values::{
    AmountUnit, Interpretation, PartialDate, ScannedValue, TimeOfDay, ValueCertainty,
};

/// Bytes of a line of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextSpan {
    pub text_id: TextId,
    pub line: usize,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FactKind {
    Amount,
    /// A date with a day.
    Day(PartialDate),
    Time(TimeOfDay),
    /// A year, a month, a quarter or a half, as a number that grows with time.
    Period(Period),
    /// A number that names something: 3층, 2차, "third".
    Ordinal,
    Version,
    /// An identifier, an address, a weekday.
    Identifier,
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
pub enum ChangeEnd {
    Old,
    New,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub span: TextSpan,
    pub literal: String,
    /// Its readings. In a table, the one that the header gives comes first.
    pub values: Vec<ScannedValue>,
    pub match_keys: Vec<MatchKey>,
    pub kind: FactKind,
    pub quantity: Option<Quantity>,
    /// Whether its scale comes from a heading and not from its own text.
    pub is_scaled_by_heading: bool,
    pub change_end: Option<ChangeEnd>,
    /// All that tells what it is the value of.
    pub terms: WeightedTerms,
    /// The words that are its alone: its clause, or its row and column.
    pub label_terms: WeightedTerms,
    /// The period that its words give it.
    pub period: Period,
    /// The cues between it and the amounts beside it, or in its column's heading.
    pub near_cues: CueSet,
    /// The cues of its sentence or row.
    pub sentence_cues: CueSet,
    pub cell: Option<CellContext>,
    /// The line that its line stands under.
    pub parent_line: Option<usize>,
    /// Which sentence of its line it is in.
    pub sentence_index: usize,
}

/// Where a fact stands in a table.
#[derive(Clone, Debug)]
pub struct CellContext {
    /// The table's first line.
    pub table_first_line: usize,
    pub column: usize,
    pub row_terms: WeightedTerms,
    pub column_terms: WeightedTerms,
    /// The row's and the column's names, for a person.
    pub title: String,
    pub is_in_total_row: bool,
    pub is_remark: bool,
}

impl FactKind {
    /// Whether such a value tells what other values belong to.
    pub fn is_label(self) -> bool {
        matches!(
            self,
            Self::Period(_) | Self::Ordinal | Self::Version | Self::Identifier
        )
    }
}

impl Period {
    pub fn or(self, other: Self) -> Self {
        Self {
            year: self.year.or(other.year),
            month: self.month.or(other.month),
            day: self.day.or(other.day),
        }
    }

    /// Whether this is earlier than `other`. None if the two cannot be told apart.
    pub fn is_before(self, other: Self) -> Option<bool> {
        let years = self
            .year
            .zip(other.year)
            .filter(|(own, other)| own != other);
        // With no years, November to February may go either way.
        let dated = self.year.is_some() && other.year.is_some();
        let months = self
            .month
            .zip(other.month)
            .filter(|(own, other)| dated || own.abs_diff(*other) <= 6);
        let parts = [years, months, self.day.zip(other.day)];
        parts
            .into_iter()
            .flatten()
            .find(|(own, other)| own != other)
            .map(|(own, other)| own < other)
    }
}

impl Fact {
    /// `values` are the readings of one piece of `text`. A `figure` is in a table's body, where 2000 is no year.
    pub(super) fn new(spot: TextSpan, text: &str, values: Vec<ScannedValue>, figure: bool) -> Self {
        let range = spot.range.clone();
        let written = text[range.clone()].replace(['*', '`'], "");
        let kind = kind(&values, &written, figure);
        let mut fact = Self {
            span: spot,
            literal: written,
            values,
            match_keys: Vec::new(),
            kind,
            quantity: None,
            is_scaled_by_heading: false,
            change_end: None,
            terms: WeightedTerms::default(),
            label_terms: WeightedTerms::default(),
            period: Period::default(),
            near_cues: CueSet::default(),
            sentence_cues: CueSet::default(),
            cell: None,
            parent_line: None,
            sentence_index: 0,
        };
        fact.quantity = fact.read_quantity();
        fact.read_neighbours(text, range);
        for value in &fact.values {
            value.for_each_match_key(|key| fact.match_keys.push(key));
        }
        fact
    }

    fn read_quantity(&self) -> Option<Quantity> {
        let amounts = self
            .values
            .iter()
            .filter_map(|value| match &value.interpretation {
                Interpretation::Amount(number, of) => {
                    Some((value.certainty, Quantity::new(*number, of, &self.literal)))
                }
                Interpretation::SlashPair(part, whole)
                    if part < whole && *whole <= 10 && self.kind == FactKind::Amount =>
                {
                    Some((
                        value.certainty,
                        Quantity::from_fraction(f64::from(*part), f64::from(*whole)),
                    ))
                }
                _ => None,
            });
        let (_, mut quantity) = amounts.min_by_key(|(force, _)| *force == ValueCertainty::Hint)?;
        let is_spelt = !self.literal.contains(|c: char| c.is_numeric());
        if is_spelt
            && quantity.measure == Measure::Percent
            && [25.0, 50.0].contains(&quantity.number)
        {
            quantity = Quantity::from_fraction(quantity.number, 100.0);
            (quantity.precision, quantity.round_precision) = (6.0, 15.0);
        }
        if self.kind == FactKind::Amount {
            Some(quantity)
        } else {
            None
        }
    }

    /// Reads "about", "over", "from" and "to" from the words that touch the value.
    fn read_neighbours(&mut self, text: &str, range: Range<usize>) {
        let start = text.floor_char_boundary(range.start.saturating_sub(24));
        let before = text[start..range.start]
            .trim_end_matches([' ', '*'])
            .to_ascii_lowercase();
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
        let (earlier, later) = (&MEANING_LEXICON.before, &MEANING_LEXICON.after);
        if touches(&earlier.old, &later.old) {
            self.change_end = Some(ChangeEnd::Old);
        } else if touches(&earlier.new, &later.new) {
            self.change_end = Some(ChangeEnd::New);
        }
        if after.starts_with('/') && after[1..].trim_start().starts_with(char::is_alphabetic) {
            self.near_cues = [Cue::Per].into_iter().collect();
        }
        // "25% over" compares, and "25% over three years" does not.
        let ends_phrase = |word: &str| {
            after.strip_prefix(word).is_some_and(|rest| {
                let next = TextCursor::new(rest, 0).eat_optional(" ");
                !next.next_is(char::is_alphanumeric)
                    || rest.starts_with(' ')
                        && next.eat_word(&MEANING_LEXICON.connectives).is_some()
            })
        };
        for (word, cue) in [
            (&MEANING_LEXICON.gap.above, Cue::Rise),
            (&MEANING_LEXICON.gap.below, Cue::Fall),
        ] {
            if ends_phrase(word) {
                self.near_cues = [cue].into_iter().collect();
            }
        }
        let Some(quantity) = &mut self.quantity else {
            return;
        };
        // The tilde of "3~5" makes a range.
        let in_range = before
            .strip_suffix('~')
            .is_some_and(|rest| rest.trim_end().ends_with(char::is_alphanumeric));
        if touches(&earlier.over, &later.over)
            || self.literal.contains('여') && self.literal.contains('0')
        {
            quantity.exactness = Exactness::Over;
        } else if touches(&earlier.under, &later.under) {
            quantity.exactness = Exactness::Under;
        } else if touches(&earlier.about, &later.about) && !in_range {
            quantity.exactness = Exactness::About;
        }
    }

    /// Adds the reading that a heading gives to a figure with no scale of its own.
    pub(super) fn apply_notation(&mut self, notation: UnitNotation) {
        let Some(quantity) = self.quantity.filter(|quantity| quantity.scale == 1.0) else {
            return;
        };
        let takes_scale = quantity.measure == Measure::Unitless || quantity.measure.is_money();
        let amount = self
            .values
            .iter()
            .find_map(|value| match &value.interpretation {
                Interpretation::Amount(number, of)
                    if takes_scale && value.certainty != ValueCertainty::Hint =>
                {
                    Some((value, *number, of))
                }
                _ => None,
            });
        let Some((value, number, of)) = amount else {
            return;
        };
        let scale = notation.scale.filter(|_| !notation.is_share());
        let of = match notation.unit {
            Some(units) if quantity.measure == Measure::Unitless => AmountUnit::Known(units),
            _ if scale.is_some() => of.clone(),
            _ => return,
        };
        let number = number.times_power_of_ten(scale.unwrap_or(0));
        self.quantity = Some(Quantity {
            exactness: quantity.exactness,
            ..Quantity::new(number, &of, &self.literal)
        });
        self.is_scaled_by_heading = scale.is_some();
        let value = ScannedValue {
            interpretation: Interpretation::Amount(number, of),
            ..value.clone()
        };
        value.for_each_match_key(|key| self.match_keys.push(key));
        self.values.insert(0, value);
    }

    /// Whether the writer meant a value by it, so that a claim must have it from somewhere.
    pub fn needs_source(&self) -> bool {
        self.values
            .iter()
            .any(|value| value.certainty != ValueCertainty::Hint)
    }

    pub fn is_firm(&self) -> bool {
        self.values
            .iter()
            .any(|value| value.certainty == ValueCertainty::Firm)
    }

    /// Whether one of the two could be written in the other's place.
    pub fn is_same_kind_as(&self, other: &Self) -> bool {
        match (self.kind, other.kind, self.quantity, other.quantity) {
            (FactKind::Amount, FactKind::Amount, Some(own), Some(other)) => {
                match (own.measure, other.measure) {
                    (Measure::Count(Some(own)), Measure::Count(Some(other))) => own == other,
                    (own, other) => own.is_compatible_with(other),
                }
            }
            (FactKind::Day(_), FactKind::Day(_), ..)
            | (FactKind::Time(_), FactKind::Time(_), ..) => true,
            (FactKind::Version, FactKind::Version, ..) => true,
            _ => false,
        }
    }

    /// The terms by which this value tells what the values beside it belong to.
    pub fn as_terms(&self) -> Vec<(Term, f32)> {
        let mut terms = Vec::new();
        for value in self
            .values
            .iter()
            .filter(|value| value.certainty != ValueCertainty::Hint || self.kind.is_label())
        {
            match &value.interpretation {
                Interpretation::Date(PartialDate { year, month, day })
                    if self.kind != FactKind::Amount =>
                {
                    terms.extend(year.map(|year| {
                        (
                            Term::from_hashable(("year", year)),
                            if day.is_some() { 0.8 } else { 1.2 },
                        )
                    }));
                    terms.extend(month.map(|month| {
                        (
                            Term::from_hashable(("month", month)),
                            if day.is_some() { 0.4 } else { 1.2 },
                        )
                    }));
                    terms.extend(day.map(|day| (Term::from_hashable(("day", month, day)), 0.8)));
                }
                Interpretation::SlashPair(month, day) => {
                    terms.extend([
                        (Term::from_hashable(("month", month)), 0.4),
                        (Term::from_hashable(("day", Some(month), day)), 0.8),
                    ]);
                }
                Interpretation::Time(time) => {
                    terms.push((Term::from_hashable(("time", time.minutes % 720)), 0.8))
                }
                Interpretation::Identifier(name) | Interpretation::Hash(name)
                    if self.kind != FactKind::Amount =>
                {
                    terms.push((Term::from_hashable(name), 1.2));
                }
                Interpretation::Amount(number, _) if self.kind == FactKind::Ordinal => {
                    terms.push((Term::from_hashable(("nth", number)), 1.2))
                }
                Interpretation::Amount(number, _) if self.kind == FactKind::Amount => {
                    let weight = match number.significand() {
                        0..10 => 0.5,
                        10..100 => 0.8,
                        _ => 1.0,
                    };
                    terms.push((Term::from_digits(number.significand()), weight));
                }
                _ => {}
            }
        }
        terms
    }

    /// The period that this value names, if it is a date of any length.
    pub fn as_period(&self) -> Period {
        match self.kind {
            FactKind::Period(period) => period,
            FactKind::Day(PartialDate { year, month, day }) => Period { year, month, day },
            _ => Period::default(),
        }
    }

    /// Whether the words say that it is worked out from other values.
    pub fn is_described_as_computed(&self) -> bool {
        use Cue::{Average, Change, Fall, Median, Rest, Rise, Total};
        self.near_cues
            .has_any(&[Total, Change, Rise, Fall, Average, Median, Rest])
            || self.cell.as_ref().is_some_and(|cell| cell.is_in_total_row)
    }

    /// Whether the words say that something rose or fell by it, and it has few enough digits to recur by chance.
    pub fn is_small_change(&self) -> bool {
        self.quantity
            .is_some_and(|quantity| quantity.number.abs() < 100.0 && quantity.precision >= 1.0)
            && self.change_end.is_none()
            && self.near_cues.has_any(&[Cue::Rise, Cue::Fall])
    }

    /// Whether it is written like a version, as 4.4 is.
    pub fn looks_like_version(&self) -> bool {
        self.literal.contains('.')
            && self
                .literal
                .bytes()
                .all(|byte| byte == b'.' || byte.is_ascii_digit())
    }

    /// Whether it stands among words in a table's cell.
    pub fn is_in_remark(&self) -> bool {
        self.cell.as_ref().is_some_and(|cell| cell.is_remark)
    }

    pub fn is_share_or_multiple(&self) -> bool {
        self.quantity.is_some_and(|quantity| {
            quantity.measure.is_share() || quantity.measure == Measure::Multiple
        })
    }

    pub fn is_on_same_line(&self, other: &Self) -> bool {
        (self.span.text_id, self.span.line) == (other.span.text_id, other.span.line)
    }

    pub fn is_in_same_table(&self, other: &Self) -> bool {
        let tables = self.cell.as_ref().zip(other.cell.as_ref());
        self.span.text_id == other.span.text_id
            && tables.is_some_and(|(own, other)| own.table_first_line == other.table_first_line)
    }

    pub fn is_in_same_column(&self, other: &Self) -> bool {
        let column = |fact: &Self| fact.cell.as_ref().map(|cell| cell.column);
        self.is_in_same_table(other) && column(self) == column(other)
    }
}

fn kind(values: &[ScannedValue], written: &str, figure: bool) -> FactKind {
    let firm = values
        .iter()
        .any(|value| value.certainty != ValueCertainty::Hint);
    let readings: Vec<&Interpretation> = values
        .iter()
        .filter(|value| !firm || value.certainty != ValueCertainty::Hint)
        .map(|value| &value.interpretation)
        .collect();
    let is_amount = readings
        .iter()
        .any(|reading| matches!(reading, Interpretation::Amount(..)));
    for reading in &readings {
        match reading {
            // "15일" is more often fifteen days than the fifteenth.
            Interpretation::Date(PartialDate {
                year: None,
                month: None,
                ..
            }) if is_amount => {}
            Interpretation::Date(PartialDate {
                year: Some(year),
                month: None,
                ..
            }) if is_amount && (figure || !(1900..2100).contains(year)) => {}
            Interpretation::Date(date @ PartialDate { day: Some(_), .. }) => {
                return FactKind::Day(*date);
            }
            Interpretation::Date(PartialDate { year, month, .. }) => {
                return FactKind::Period(Period {
                    year: *year,
                    month: *month,
                    day: None,
                });
            }
            Interpretation::Time(time) => return FactKind::Time(*time),
            Interpretation::SlashPair(month @ 1..=12, day @ 1..=31) if written.contains('/') => {
                return FactKind::Day(PartialDate {
                    year: None,
                    month: Some(*month),
                    day: Some(*day),
                });
            }
            Interpretation::SlashPair(..) => return FactKind::Amount,
            Interpretation::Identifier(name) if !is_amount => return kind_of_name(name),
            Interpretation::Amount(_, AmountUnit::Ordinal) => return FactKind::Ordinal,
            _ => {}
        }
    }
    let counter = TextCursor::new(written, 0)
        .skip_while(|c| c.is_ascii_digit() || c == '제' || c == ' ')
        .rest();
    match is_amount {
        true if MEANING_LEXICON.ordinal_counters.contains(counter) => FactKind::Ordinal,
        true => FactKind::Amount,
        false => FactKind::Identifier,
    }
}

fn kind_of_name(name: &str) -> FactKind {
    let last_month = match name.as_bytes() {
        [b'q', quarter @ b'1'..=b'4'] => Some(u32::from(quarter - b'0') * 3),
        [b'h', half @ b'1'..=b'2'] => Some(u32::from(half - b'0') * 6),
        _ => None,
    };
    if last_month.is_some() {
        FactKind::Period(Period {
            month: last_month,
            ..Period::default()
        })
    } else if name
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
    {
        FactKind::Version
    } else {
        FactKind::Identifier
    }
}
