//! Finds the values in a text: amounts, dates, times and identifiers, in Korean and English.
//!
//! One left-to-right pass tries the most specific form first, so the 15 of a date is never also a
//! count. Claims and sources go through the same reader; `key` says when two readings are equal.

mod amount;
pub mod cursor;
mod date;
mod decimal;
pub mod key;
pub mod name;
mod number;
mod plain;
#[cfg(test)]
mod properties;
pub mod quote;
mod time;

use std::ops::Range;

use serde::Deserialize;

use super::lexicon::{UNITS, Unit, VALUE_START_WORDS, VALUE_WORDS};
use crate::base::text::is_hangul;
use cursor::{TextCursor, is_letter};

pub use decimal::Decimal;
pub use plain::NormalizedText;

#[derive(Clone, Debug, PartialEq)]
pub struct ScannedValue {
    pub range: Range<usize>,
    pub interpretation: Interpretation,
    pub certainty: ValueCertainty,
}

/// How sure it is that the writer meant a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueCertainty {
    Firm,
    /// Often only a turn of phrase, like "one" or "first": a miss only against a rival of its kind.
    Soft,
    /// Holds another text's value, and is never demanded.
    Hint,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Interpretation {
    Amount(Decimal, AmountUnit),
    Date(PartialDate),
    Decade(u32),
    Weekday(u8),
    Time(TimeOfDay),
    /// `6/15`: a date, a fraction or two counts.
    SlashPair(u32, u32),
    Identifier(String),
    Hash(String),
    /// A unit with no number, as in a column heading.
    StandaloneUnit(&'static [Unit]),
    /// A power of ten with no number, as in the heading "매출(억 원)".
    StandaloneScale(u8),
}

/// What an amount is an amount of.
#[derive(Clone, Debug, PartialEq)]
pub enum AmountUnit {
    Unitless,
    /// The start of a word that is no unit.
    Noun([u8; 4]),
    Ordinal,
    Known(&'static [Unit]),
    /// Already converted, such as the sum in "1h 30m".
    ConvertedToBase(Unit),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PartialDate {
    pub year: Option<u32>,
    pub month: Option<u32>,
    pub day: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeOfDay {
    pub minutes: u32,
    pub seconds: u32,
    /// "3시" and "3:00" are morning or afternoon.
    pub is_am_pm_ambiguous: bool,
}

/// The values read so far. Values with the same range are readings of one piece of text.
struct ValueCollector<'v>(&'v mut Vec<ScannedValue>);

impl ValueCollector<'_> {
    fn add<'a>(
        &mut self,
        start: TextCursor,
        end: TextCursor<'a>,
        reading: Interpretation,
        force: ValueCertainty,
    ) -> Option<TextCursor<'a>> {
        self.0.push(ScannedValue {
            range: start.offset..end.offset,
            interpretation: reading,
            certainty: force,
        });
        Some(end)
    }

    fn add_firm<'a>(
        &mut self,
        start: TextCursor,
        end: TextCursor<'a>,
        reading: Interpretation,
    ) -> Option<TextCursor<'a>> {
        self.add(start, end, reading, ValueCertainty::Firm)
    }
}

/// The values of one line, with their ranges in it.
pub fn scan_values(line: &str) -> Vec<ScannedValue> {
    let plain = NormalizedText::new(line);
    let mut values = Vec::new();
    let mut found = ValueCollector(&mut values);
    let mut at = past_numbering(TextCursor::new(&plain.text, 0));
    // The 4.4 of a heading may be a release as well as a section, so it holds another text's 4.4.
    let section = at.skip_back_while(|c| c.is_ascii_digit() || c == '.');
    if at.previous_is(|c| c.is_ascii_digit()) && figure(section, &mut found).is_some() {
        found
            .0
            .iter_mut()
            .for_each(|value| value.certainty = ValueCertainty::Hint);
    }
    while let Some(first) = at.peek() {
        at = read(at, first, &mut found).unwrap_or_else(|| match first {
            _ if first.is_ascii_alphanumeric() => at.skip_while(|c| c.is_ascii_alphanumeric()),
            _ if is_hangul(first) => at.skip_while(is_hangul),
            _ => at.skip(first.len_utf8()),
        });
    }
    let numbered = worded_numbering(TextCursor::new(&plain.text, 0)).map_or(0, |end| end.offset);
    for value in &mut values {
        if value.range.start < numbered {
            value.certainty = ValueCertainty::Hint;
        }
        value.range = plain.original_range(value.range.clone());
    }
    values
}

/// The values of a table's cell, where brackets around the whole figure make it negative.
pub fn scan_cell_values(cell: &str) -> Vec<ScannedValue> {
    let mut values = scan_values(cell);
    let figure = cell.trim_matches([' ', '*']);
    if let Some(bracketed) = values
        .iter()
        .find(|value| value.certainty != ValueCertainty::Hint)
        .map(|value| value.range.clone())
        && cell
            .get(bracketed.clone())
            .is_some_and(|written| written.contains('(') && written.len() + 4 >= figure.len())
    {
        let is_positive = |value: &ScannedValue| matches!(value.interpretation, Interpretation::Amount(number, _) if !number.is_negative());
        values.retain(|value| value.range != bracketed || !is_positive(value));
    }
    values
}

/// The "2." of a list item or a heading is not a value.
fn past_numbering(start: TextCursor) -> TextCursor {
    let item = start.skip_while(|c| matches!(c, ' ' | '#' | '>' | '-' | '+' | '•'));
    let heading = start.text_until(item).contains("# ");
    let section = item.skip_while(|c| c.is_ascii_digit() || c == '.');
    if heading
        && item.text_until(section).contains('.')
        && item.eat_digits(1, 2).is_some()
        && section.eat(" ").is_some()
    {
        return section;
    }
    let numbered = item
        .eat_optional("(")
        .eat_digits(1, 3)
        .and_then(|(_, end)| end.eat(".)")?.eat(" "));
    // With nothing after it, "(150)" is a figure of a table.
    let numbered = numbered.filter(|end| !end.rest().trim().is_empty());
    numbered
        .filter(|_| date::parse_date(item, &mut ValueCollector(&mut Vec::new())).is_none())
        .unwrap_or(start)
}

/// The end of "Claim 3:" or "[F1]" at the start of a row.
fn worded_numbering(start: TextCursor) -> Option<TextCursor> {
    let word = start.eat_optional("[(").skip_while(char::is_alphabetic);
    let (_, end) = word.eat_optional(" -").eat_optional("#").eat_digits(1, 2)?;
    let closed = end
        .eat_optional(" ")
        .eat(":.)]|—")
        .filter(|mark| !mark.next_is_digit());
    closed.filter(|_| {
        VALUE_WORDS
            .numbering
            .contains(start.eat_optional("[(").text_until(word))
    })
}

fn read<'a>(at: TextCursor<'a>, first: char, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    match first {
        ' ' | ',' => None,
        '0'..='9' => at
            .eat_word(&VALUE_WORDS.terms)
            .or_else(|| phrase(at, found))
            .or_else(|| figure(at, found)),
        '[' => marker(at),
        '(' => marker(at)
            .or_else(|| name::parse_phone_number(at, found))
            .or_else(|| amount::parse_bracketed_amount(at, found))
            .or_else(|| date::parse_bracketed_weekday(at, found))
            .or_else(|| loose_scale(at, found)),
        '+' => name::parse_phone_number(at, found).or_else(|| amount::parse_amount(at, found)),
        '-' | '.' | '–' | '△' | '▽' | '▼' | '▲' => amount::parse_amount(at, found),
        '%' => loose_unit(at, found),
        _ if is_letter(first) => word(at, found).or_else(|| announced_scale(at, found)),
        _ => at.eat_word(&UNITS.prefixes).and_then(|_| {
            amount::parse_bracketed_amount(at, found).or_else(|| amount::parse_amount(at, found))
        }),
    }
}

fn figure<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    name::parse_address(at, found)
        .or_else(|| name::parse_hash(at, found))
        .or_else(|| date::parse_quarters(at, found))
        .or_else(|| date::parse_date(at, found))
        .or_else(|| time::parse_time_of_day(at, found))
        .or_else(|| name::parse_digit_groups(at, found))
        .or_else(|| amount::parse_amount(at, found))
        .or_else(|| name::parse_alphanumeric_id(at, found))
}

fn word<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let letters = at.skip_while(|c| c.is_ascii_alphabetic());
    let goes_on = letters.offset > at.offset
        && letters.next_is(|c| c.is_ascii_digit() || "-_.:@+/".contains(c));
    let whole = || {
        name::parse_address(at, found)
            .or_else(|| name::parse_hash(at, found))
            .or_else(|| at.eat_word(&VALUE_WORDS.terms))
    };
    if let Some(end) = goes_on.then(whole).flatten() {
        return Some(end);
    }
    let spelt = at.eat_word(&VALUE_START_WORDS).and_then(|_| {
        phrase(at, found)
            .or_else(|| date::parse_date(at, found))
            .or_else(|| time::parse_time_of_day(at, found))
            .or_else(|| amount::parse_amount(at, found))
    });
    spelt.or_else(|| goes_on.then(|| name::parse_alphanumeric_id(at, found))?)
}

fn phrase<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let ((force, plainer), end) = at.lookup_word(&VALUE_WORDS.phrases)?;
    let runs_on = end.previous_is(|c| c.is_ascii())
        && end.next_is_digit()
        && date::parse_two_digit_year(end).is_none();
    // 2H is a half of the year, and 2h is two hours.
    let is_hours = at.next_is_digit() && end.previous_is(|c| c == 'h');
    if at.next_is(is_hangul) && !end.is_at_word_end() || runs_on || is_hours {
        return None;
    }
    let known = found.0.len();
    figure(TextCursor::new(plainer, 0), found);
    for value in &mut found.0[known..] {
        value.range = at.offset..end.offset;
        value.certainty = if value.certainty == ValueCertainty::Hint {
            ValueCertainty::Hint
        } else {
            *force
        };
    }
    Some(end)
}

/// A footnote, `[1]`, or the numbering of a list within a sentence, `(1) this (2) that`.
fn marker(at: TextCursor) -> Option<TextCursor> {
    let footnote = at
        .eat("[")
        .and_then(|open| open.eat_optional("^").eat_digits(1, 2)?.1.eat("]"));
    let item = || {
        at.eat("(")?
            .eat_digits(1, 1)?
            .1
            .eat(")")?
            .eat(" ")
            .filter(|end| end.next_is(char::is_alphabetic))
    };
    footnote.or_else(|| item().filter(|_| !at.previous_is(char::is_alphanumeric)))
}

fn loose_unit<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (units, end) = at.lookup_word(&UNITS.by_spelling)?;
    found.add(
        at,
        end,
        Interpretation::StandaloneUnit(units),
        ValueCertainty::Hint,
    )
}

/// `단위 천원`, wherever it stands in a title.
fn announced_scale<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    if !at.next_is(is_hangul) {
        return None;
    }
    let (power, end) = at
        .eat_word(&VALUE_WORDS.marks.heading)?
        .skip_two_spaces()
        .lookup_word(&VALUE_WORDS.scales.headings)?;
    found.add(
        at,
        end.skip_two_spaces().eat_word(&UNITS.by_spelling)?,
        Interpretation::StandaloneScale(*power),
        ValueCertainty::Hint,
    )
}

/// `(억 원)`, `(단위: 백만 원)`, `($M)` or `(in millions)`.
fn loose_scale<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let inside = at.eat("(")?;
    let inside = inside
        .eat_word(&VALUE_WORDS.marks.heading)
        .map_or(inside, TextCursor::skip_two_spaces);
    let currency = inside
        .eat_word(&UNITS.prefixes)
        .map(TextCursor::skip_two_spaces);
    let (power, end) = currency
        .unwrap_or(inside)
        .lookup_word(&VALUE_WORDS.scales.headings)
        .or_else(|| currency?.lookup_word(&VALUE_WORDS.scales.letters))?;
    let end = end
        .skip_two_spaces()
        .eat_word(&UNITS.by_spelling)
        .unwrap_or(end);
    end.eat("),")?;
    found.add(
        at,
        end,
        Interpretation::StandaloneScale(*power),
        ValueCertainty::Hint,
    )
}
