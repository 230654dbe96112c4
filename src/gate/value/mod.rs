//! Finds the values in a text: amounts, dates, times and identifiers, in Korean and English.
//!
//! One left-to-right pass tries the most specific form first, so the 15 of a date is never also a
//! count. Claims and sources go through the same reader; `key` says when two readings are equal.

mod amount;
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

pub use decimal::Decimal;
pub use plain::Plain;
use serde::Deserialize;

use super::cursor::{Cursor, is_letter};
use super::lexicon::{OPENERS, UNITS, Unit, WORDS};
use crate::model::text::is_hangul;

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub range: Range<usize>,
    pub reading: Reading,
    pub force: Force,
}

/// How sure it is that the writer meant a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Force {
    Firm,
    /// Often only a turn of phrase, like "one" or "first": a miss only against a rival of its kind.
    Soft,
    /// Holds another text's value, and is never demanded.
    Hint,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Amount(Decimal, Of),
    Date(Date),
    Decade(u32),
    Weekday(u8),
    Time(Time),
    /// `6/15`: a date, a fraction or two counts.
    Pair(u32, u32),
    Name(String),
    Hash(String),
    /// A unit with no number, as in a column heading.
    LooseUnit(&'static [Unit]),
    /// A power of ten with no number, as in the heading "매출(억 원)".
    LooseScale(u8),
}

/// What an amount is an amount of.
#[derive(Clone, Debug, PartialEq)]
pub enum Of {
    Nothing,
    /// The start of a word that is no unit.
    Noun([u8; 4]),
    Ordinal,
    Unit(&'static [Unit]),
    /// Already converted, such as the sum in "1h 30m".
    Base(Unit),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Date {
    pub year: Option<u32>,
    pub month: Option<u32>,
    pub day: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    pub minutes: u32,
    pub seconds: u32,
    /// "3시" and "3:00" are morning or afternoon.
    pub either_half: bool,
}

/// The values read so far. Values with the same range are readings of one piece of text.
struct Found<'v>(&'v mut Vec<Value>);

impl Found<'_> {
    fn add<'a>(&mut self, start: Cursor, end: Cursor<'a>, reading: Reading, force: Force) -> Option<Cursor<'a>> {
        self.0.push(Value { range: start.at..end.at, reading, force });
        Some(end)
    }

    fn firm<'a>(&mut self, start: Cursor, end: Cursor<'a>, reading: Reading) -> Option<Cursor<'a>> {
        self.add(start, end, reading, Force::Firm)
    }
}

/// The values of one line, with their ranges in it.
pub fn scan(line: &str) -> Vec<Value> {
    let plain = Plain::new(line);
    let mut values = Vec::new();
    let mut found = Found(&mut values);
    let mut at = past_numbering(Cursor::new(&plain.text, 0));
    // The 4.4 of a heading may be a release as well as a section, so it holds another text's 4.4.
    let section = at.run_back(|c| c.is_ascii_digit() || c == '.');
    if at.follows(|c| c.is_ascii_digit()) && figure(section, &mut found).is_some() {
        found.0.iter_mut().for_each(|value| value.force = Force::Hint);
    }
    while let Some(first) = at.peek() {
        at = read(at, first, &mut found).unwrap_or_else(|| match first {
            _ if first.is_ascii_alphanumeric() => at.run(|c| c.is_ascii_alphanumeric()),
            _ if is_hangul(first) => at.run(is_hangul),
            _ => at.skip(first.len_utf8()),
        });
    }
    let numbered = worded_numbering(Cursor::new(&plain.text, 0)).map_or(0, |end| end.at);
    for value in &mut values {
        if value.range.start < numbered {
            value.force = Force::Hint;
        }
        value.range = plain.origin(value.range.clone());
    }
    values
}

/// The values of a table's cell, where brackets around the whole figure make it negative.
pub fn scan_cell(cell: &str) -> Vec<Value> {
    let mut values = scan(cell);
    let figure = cell.trim_matches([' ', '*']);
    if let Some(bracketed) = values.iter().find(|value| value.force != Force::Hint).map(|value| value.range.clone())
        && cell.get(bracketed.clone()).is_some_and(|written| written.contains('(') && written.len() + 4 >= figure.len())
    {
        let is_positive = |value: &Value| matches!(value.reading, Reading::Amount(number, _) if !number.is_negative());
        values.retain(|value| value.range != bracketed || !is_positive(value));
    }
    values
}

/// The "2." of a list item or a heading is not a value.
fn past_numbering(start: Cursor) -> Cursor {
    let item = start.run(|c| matches!(c, ' ' | '#' | '>' | '-' | '+' | '•'));
    let heading = start.up_to(item).contains("# ");
    let section = item.run(|c| c.is_ascii_digit() || c == '.');
    if heading && item.up_to(section).contains('.') && item.digits(1, 2).is_some() && section.eat(" ").is_some() {
        return section;
    }
    let numbered = item.maybe("(").digits(1, 3).and_then(|(_, end)| end.eat(".)")?.eat(" "));
    // With nothing after it, "(150)" is a figure of a table.
    let numbered = numbered.filter(|end| !end.rest().trim().is_empty());
    numbered.filter(|_| date::read(item, &mut Found(&mut Vec::new())).is_none()).unwrap_or(start)
}

/// The end of "Claim 3:" or "[F1]" at the start of a row.
fn worded_numbering(start: Cursor) -> Option<Cursor> {
    let word = start.maybe("[(").run(char::is_alphabetic);
    let (_, end) = word.maybe(" -").maybe("#").digits(1, 2)?;
    let closed = end.maybe(" ").eat(":.)]|—").filter(|mark| !mark.sees_digit());
    closed.filter(|_| WORDS.numbering.has(start.maybe("[(").up_to(word)))
}

fn read<'a>(at: Cursor<'a>, first: char, found: &mut Found) -> Option<Cursor<'a>> {
    match first {
        ' ' | ',' => None,
        '0'..='9' => at.past(&WORDS.terms).or_else(|| phrase(at, found)).or_else(|| figure(at, found)),
        '[' => marker(at),
        '(' => marker(at)
            .or_else(|| name::phone(at, found))
            .or_else(|| amount::bracketed(at, found))
            .or_else(|| date::bracketed_weekday(at, found))
            .or_else(|| loose_scale(at, found)),
        '+' => name::phone(at, found).or_else(|| amount::read(at, found)),
        '-' | '.' | '–' | '△' | '▽' | '▼' | '▲' => amount::read(at, found),
        '%' => loose_unit(at, found),
        _ if is_letter(first) => word(at, found).or_else(|| announced_scale(at, found)),
        _ => at.past(&UNITS.prefixes).and_then(|_| amount::bracketed(at, found).or_else(|| amount::read(at, found))),
    }
}

fn figure<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    name::address(at, found)
        .or_else(|| name::hash(at, found))
        .or_else(|| date::quarters(at, found))
        .or_else(|| date::read(at, found))
        .or_else(|| time::read(at, found))
        .or_else(|| name::digit_groups(at, found))
        .or_else(|| amount::read(at, found))
        .or_else(|| name::mixed(at, found))
}

fn word<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let letters = at.run(|c| c.is_ascii_alphabetic());
    let goes_on = letters.at > at.at && letters.sees(|c| c.is_ascii_digit() || "-_.:@+/".contains(c));
    let whole = || name::address(at, found).or_else(|| name::hash(at, found)).or_else(|| at.past(&WORDS.terms));
    if let Some(end) = goes_on.then(whole).flatten() {
        return Some(end);
    }
    let spelt = at.past(&OPENERS).and_then(|_| {
        phrase(at, found)
            .or_else(|| date::read(at, found))
            .or_else(|| time::read(at, found))
            .or_else(|| amount::read(at, found))
    });
    spelt.or_else(|| goes_on.then(|| name::mixed(at, found))?)
}

fn phrase<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let ((force, plainer), end) = at.word(&WORDS.phrases)?;
    let runs_on = end.follows(|c| c.is_ascii()) && end.sees_digit() && date::short_year(end).is_none();
    // 2H is a half of the year, and 2h is two hours.
    let is_hours = at.sees_digit() && end.follows(|c| c == 'h');
    if at.sees(is_hangul) && !end.ends_word() || runs_on || is_hours {
        return None;
    }
    let known = found.0.len();
    figure(Cursor::new(plainer, 0), found);
    for value in &mut found.0[known..] {
        value.range = at.at..end.at;
        value.force = if value.force == Force::Hint { Force::Hint } else { *force };
    }
    Some(end)
}

/// A footnote, `[1]`, or the numbering of a list within a sentence, `(1) this (2) that`.
fn marker(at: Cursor) -> Option<Cursor> {
    let footnote = at.eat("[").and_then(|open| open.maybe("^").digits(1, 2)?.1.eat("]"));
    let item = || at.eat("(")?.digits(1, 1)?.1.eat(")")?.eat(" ").filter(|end| end.sees(char::is_alphabetic));
    footnote.or_else(|| item().filter(|_| !at.follows(char::is_alphanumeric)))
}

fn loose_unit<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (units, end) = at.word(&UNITS.spelt)?;
    found.add(at, end, Reading::LooseUnit(units), Force::Hint)
}

/// `단위 천원`, wherever it stands in a title.
fn announced_scale<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    if !at.sees(is_hangul) {
        return None;
    }
    let (power, end) = at.past(&WORDS.marks.heading)?.spaced().word(&WORDS.scales.headings)?;
    found.add(at, end.spaced().past(&UNITS.spelt)?, Reading::LooseScale(*power), Force::Hint)
}

/// `(억 원)`, `(단위: 백만 원)`, `($M)` or `(in millions)`.
fn loose_scale<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let inside = at.eat("(")?;
    let inside = inside.past(&WORDS.marks.heading).map_or(inside, Cursor::spaced);
    let currency = inside.past(&UNITS.prefixes).map(Cursor::spaced);
    let (power, end) =
        currency.unwrap_or(inside).word(&WORDS.scales.headings).or_else(|| currency?.word(&WORDS.scales.letters))?;
    let end = end.spaced().past(&UNITS.spelt).unwrap_or(end);
    end.eat("),")?;
    found.add(at, end, Reading::LooseScale(*power), Force::Hint)
}
