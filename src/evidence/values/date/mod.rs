//! Parses dates, whole or in part, and weekdays.
//!
//! [`parse_date`] tries each form in turn. This file also has the pieces that the forms share.
//!
//! | File | Forms |
//! |---|---|
//! | `numeric` | `2026-07-03`, `2026. 7. 3.`, `7/3/2026`, `6.30(화)`, `20260703` |
//! | `korean` | `2026년 7월 3일`, `7~8월` |
//! | `english` | `July 3, 2026`, `3 July`, `in May` |
//! | `periods` | `FY26`, `2019-20`, `1990s`, `2025Q3` |

mod english;
mod korean;
mod numeric;
mod periods;

use std::ops::{Range, RangeInclusive};

use super::cursor::TextCursor;
use super::{Interpretation, PartialDate, ValueCertainty, ValueCollector};
use crate::evidence::lexicon::{UNITS, VALUE_WORDS};

pub(super) use periods::{parse_quarters, parse_two_digit_year};

pub const MONTHS: RangeInclusive<u32> = 1..=12;
pub const DAYS: RangeInclusive<u32> = 1..=31;
const YEARS: Range<u32> = 1000..2200;
/// The years that digits inside a longer token, such as `20260703`, are taken for.
pub const RECENT_YEARS: Range<u32> = 1990..2100;
/// The two digits that are taken for a year even though nothing marks the missing century.
pub const RECENT_SHORT_YEARS: Range<u32> = 20..40;
/// A two-digit year from this one on is in the 1900s.
const FIRST_SHORT_YEAR_OF_1900S: u32 = 60;
/// A weekday's name of up to this many bytes is an abbreviation, such as "Thurs".
const MAX_WEEKDAY_ABBREVIATION_BYTES: usize = 5;
/// A weekday in brackets stands within this many bytes of its date.
const MAX_BYTES_BEFORE_WEEKDAY: usize = 2;

/// A year, a month or a day, with the position after it.
type DatePart<'a> = (u32, TextCursor<'a>);

/// Parses a date in any form, or the name of a weekday.
pub(super) fn parse_date<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if !at.next_is_digit() {
        return parse_weekday(at, values).or_else(|| english::parse_month_first(at, values));
    }
    numeric::parse_year_first(at, values)
        .or_else(|| numeric::parse_year_last(at, values))
        .or_else(|| periods::parse_decade(at, values))
        .or_else(|| korean::parse_korean_date(at, values))
        .or_else(|| english::parse_day_first(at, values))
        .or_else(|| periods::parse_year_range(at, values))
        .or_else(|| numeric::parse_without_year(at, values))
        .or_else(|| periods::parse_abbreviated_year(at, values))
        .or_else(|| {
            // These forms are first of all something else, so the text is left for other parsers.
            periods::add_unmarked_short_year(at, values);
            numeric::add_compact_date(at, values);
            None
        })
}

/// Whether [`parse_date`] would take the text at the cursor.
pub fn starts_date(at: TextCursor) -> bool {
    parse_date(at, &mut ValueCollector::default()).is_some()
}

/// Parses `Saturday`, `Sat` or `토요일`.
fn parse_weekday<'a>(at: TextCursor<'a>, values: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (weekday, end) = at.lookup_word(&VALUE_WORDS.weekdays)?;
    if end.offset - at.offset <= MAX_WEEKDAY_ABBREVIATION_BYTES {
        // "Sat" is a day, and "sat" and "SAT" are not.
        let is_capitalised =
            at.next_is(char::is_uppercase) && at.skip(1).next_is(char::is_lowercase);
        if !is_capitalised {
            return None;
        }
    }
    values.add(
        at,
        end,
        Interpretation::Weekday(*weekday),
        ValueCertainty::Soft,
    );
    Some(end)
}

/// Parses the `(화)` of `6월 30일(화)`, which is a weekday only straight after a date.
pub(super) fn parse_bracketed_weekday<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (weekday, end) = at.lookup_word(&VALUE_WORDS.bracketed_weekdays)?;
    let previous = values.0.last()?;
    let is_date = matches!(
        previous.interpretation,
        Interpretation::Date(_) | Interpretation::SlashPair(..)
    );
    if !is_date || at.offset.saturating_sub(previous.range.end) > MAX_BYTES_BEFORE_WEEKDAY {
        return None;
    }
    values.add(
        at,
        end,
        Interpretation::Weekday(*weekday),
        ValueCertainty::Soft,
    );
    Some(end)
}

/// Reads a year of four digits: `2026`.
pub fn parse_year(at: TextCursor) -> Option<DatePart> {
    at.eat_digits(4, 4)
        .filter(|(year, end)| YEARS.contains(year) && !digit_group_follows(*end))
}

/// Reads a month's number: `7` or `07`.
fn read_month(at: TextCursor) -> Option<DatePart> {
    at.eat_digits(1, 2)
        .filter(|(month, _)| MONTHS.contains(month))
}

/// Reads a day's number: `3` or `03`.
fn read_day(at: TextCursor) -> Option<DatePart> {
    at.eat_digits(1, 2).filter(|(day, _)| DAYS.contains(day))
}

/// Reads `6.30`, `6. 30` or `06-30`, with one of the characters of `separators` in the middle.
fn read_month_and_day<'a>(
    at: TextCursor<'a>,
    separators: &str,
) -> Option<(u32, u32, TextCursor<'a>)> {
    let (month, month_end) = read_month(at)?;
    let (day, end) = read_day(month_end.eat(separators)?.eat_optional(" "))?;
    if continues_as_amount(end) || end.eat("-/").is_some_and(TextCursor::next_is_digit) {
        return None;
    }
    Some((month, day, end))
}

/// Gives a two-digit year its century.
fn full_year(short_year: u32) -> u32 {
    if short_year < FIRST_SHORT_YEAR_OF_1900S {
        2000 + short_year
    } else {
        1900 + short_year
    }
}

/// Whether the digits before the cursor only start a larger number, because `,000` follows.
fn digit_group_follows(digits_end: TextCursor) -> bool {
    digits_end
        .eat(",")
        .is_some_and(|group| group.eat_digits(3, 3).is_some())
}

/// Whether the digits before the cursor belong to an amount or a time, and so not to a date:
/// `30 days`, `3 million`, `3,000`, `3.5`, `3:30`.
fn continues_as_amount(digits_end: TextCursor) -> bool {
    let next = digits_end.eat_optional(" ");
    let has_unit = next
        .eat_word(&UNITS.by_spelling)
        .is_some_and(|unit_end| unit_end.is_at_word_end() && !next.next_is_word(&UNITS.prefixes));
    has_unit
        || next.next_is_word(&VALUE_WORDS.scales.english)
        || digits_end.next_is_word(&VALUE_WORDS.scales.korean)
        || digit_group_follows(digits_end)
        || digits_end.eat(".:").is_some_and(TextCursor::next_is_digit)
}

pub fn date_with_day(year: Option<u32>, month: u32, day: u32) -> Interpretation {
    Interpretation::Date(PartialDate {
        year,
        month: Some(month),
        day: Some(day),
    })
}

fn whole_month(year: Option<u32>, month: u32) -> Interpretation {
    Interpretation::Date(PartialDate {
        year,
        month: Some(month),
        day: None,
    })
}

pub fn year_only(year: u32) -> Interpretation {
    Interpretation::Date(PartialDate {
        year: Some(year),
        month: None,
        day: None,
    })
}

pub fn day_only(day: u32) -> Interpretation {
    Interpretation::Date(PartialDate {
        year: None,
        month: None,
        day: Some(day),
    })
}
