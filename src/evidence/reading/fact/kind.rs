//! Chooses one kind for a value that has several readings, and compares periods.

use std::ops::Range;

use crate::evidence::reading::words::MEANING_LEXICON;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::{
    AmountUnit, Interpretation, PartialDate, ScannedValue, TimeOfDay, ValueCertainty,
};

/// Outside these years, four digits are more likely an amount.
const LIKELY_YEARS: Range<u32> = 1900..2100;
/// Without years, months that are further apart may be in either order, as November and February.
const MAX_MONTHS_APART_WITHOUT_YEARS: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FactKind {
    Amount,
    /// A date with a day.
    Day(PartialDate),
    Time(TimeOfDay),
    /// A year, a month, a quarter or a half.
    Period(Period),
    /// A number that names something: 3층, 2차, "third".
    Ordinal,
    Version,
    /// An identifier, an address or a weekday.
    Identifier,
}

impl FactKind {
    /// Whether a value of this kind says what other values belong to.
    pub fn is_label(self) -> bool {
        matches!(
            self,
            Self::Period(_) | Self::Ordinal | Self::Version | Self::Identifier
        )
    }

    /// Returns the kind of the value that is written as `literal` and has the readings `values`.
    /// Hints count only if there is no other reading.
    pub(super) fn classify(values: &[ScannedValue], literal: &str, is_figure_cell: bool) -> Self {
        let has_only_hints = values
            .iter()
            .all(|value| value.certainty == ValueCertainty::Hint);
        let readings = values
            .iter()
            .filter(|value| has_only_hints || value.certainty != ValueCertainty::Hint)
            .map(|value| &value.interpretation);
        let may_be_amount = readings
            .clone()
            .any(|reading| matches!(reading, Interpretation::Amount(..)));

        for reading in readings {
            match reading {
                Interpretation::Date(date)
                    if may_be_amount && is_more_likely_amount(*date, is_figure_cell) => {}
                Interpretation::Date(date) => return Self::of_date(*date),
                Interpretation::Time(time) => return Self::Time(*time),
                Interpretation::SlashPair(month @ 1..=12, day @ 1..=31)
                    if literal.contains('/') =>
                {
                    return Self::Day(PartialDate {
                        year: None,
                        month: Some(*month),
                        day: Some(*day),
                    });
                }
                Interpretation::SlashPair(..) => return Self::Amount,
                Interpretation::Identifier(name) if !may_be_amount => {
                    return Self::of_identifier(name);
                }
                Interpretation::Amount(_, AmountUnit::Ordinal) => return Self::Ordinal,
                _ => {}
            }
        }

        if !may_be_amount {
            Self::Identifier
        } else if has_ordinal_counter(literal) {
            Self::Ordinal
        } else {
            Self::Amount
        }
    }

    fn of_date(date: PartialDate) -> Self {
        if date.day.is_some() {
            return Self::Day(date);
        }
        Self::Period(Period {
            year: date.year,
            month: date.month,
            day: None,
        })
    }

    /// `q3` and `h1` are periods, and `1.2.0` is a version.
    fn of_identifier(name: &str) -> Self {
        let last_month = match name.as_bytes() {
            [b'q', quarter @ b'1'..=b'4'] => (quarter - b'0') * 3,
            [b'h', half @ b'1'..=b'2'] => (half - b'0') * 6,
            bytes
                if bytes
                    .iter()
                    .all(|byte| byte.is_ascii_digit() || *byte == b'.') =>
            {
                return Self::Version;
            }
            _ => return Self::Identifier,
        };
        Self::Period(Period {
            month: Some(last_month.into()),
            ..Period::default()
        })
    }
}

/// Whether text that reads both as `date` and as an amount is more likely the amount.
fn is_more_likely_amount(date: PartialDate, is_figure_cell: bool) -> bool {
    match (date.year, date.month) {
        (_, Some(_)) => false,
        (Some(year), None) => is_figure_cell || !LIKELY_YEARS.contains(&year),
        // "15일" is more often fifteen days than the fifteenth.
        (None, None) => true,
    }
}

/// Whether the counter names a thing and counts nothing: `3층`, `제2차`.
fn has_ordinal_counter(literal: &str) -> bool {
    let counter = TextCursor::new(literal, 0)
        .skip_while(|c| c.is_ascii_digit() || c == '제' || c == ' ')
        .rest();
    MEANING_LEXICON.ordinal_counters.contains(counter)
}

/// Whether the value at the byte `start` of `text` tells a thing from its like, as the numbers of
/// "Team 2", `2팀` and `제2공장` do.
pub(super) fn is_in_name(text: &str, start: usize) -> bool {
    let at = TextCursor::new(text, start);
    let Some((_, digits_end)) = at.eat_optional("제").eat_digits(1, 2) else {
        return false;
    };
    let nouns = &MEANING_LEXICON.numbered;
    if let Some(noun_end) = digits_end.eat_word(&nouns.after) {
        return noun_end.is_at_word_end();
    }
    let goes_on = digits_end.next_is_one_of("%")
        || digits_end.eat(".,:").is_some_and(TextCursor::next_is_digit);
    !goes_on && nouns.before.contains(at.previous_word())
}

/// A span of time, with only the parts that the text gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    pub year: Option<u32>,
    /// The last month of the period: 9 for Q3.
    pub month: Option<u32>,
    pub day: Option<u32>,
}

impl Period {
    /// Takes each part that this period lacks from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            year: self.year.or(other.year),
            month: self.month.or(other.month),
            day: self.day.or(other.day),
        }
    }

    /// Whether this is earlier than `other`. Returns `None` if the two cannot be told apart.
    pub fn is_before(self, other: Self) -> Option<bool> {
        let years = self.year.zip(other.year);
        if let Some((own, other)) = years
            && own != other
        {
            return Some(own < other);
        }
        if let Some((own, other)) = self.month.zip(other.month)
            && own != other
            && (years.is_some() || own.abs_diff(other) <= MAX_MONTHS_APART_WITHOUT_YEARS)
        {
            return Some(own < other);
        }
        if let Some((own, other)) = self.day.zip(other.day)
            && own != other
        {
            return Some(own < other);
        }
        None
    }
}
