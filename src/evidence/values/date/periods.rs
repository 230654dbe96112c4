//! Parses periods that are longer than a month: quarters, halves, years and decades.

use std::ops::RangeInclusive;

use super::korean::with_mark;
use super::{
    DatePart, RECENT_SHORT_YEARS, continues_as_amount, date_with_day, full_year, parse_year,
    read_month_and_day, year_only,
};
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::{Interpretation, ValueCollector};

const QUARTERS: RangeInclusive<u32> = 1..=4;

/// Parses `2025Q3`, `2025-H1`, or the first quarter of `3~4분기`. A quarter or a half becomes an
/// identifier such as `q3`.
pub fn parse_quarters<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let Some((year, year_end)) = parse_year(at) else {
        return parse_first_of_two_quarters(at, values);
    };
    let start = year_end.eat_optional("-./_");
    let (quarter, end) = start.eat("QqHh")?.eat_digits(1, 1)?;
    if !QUARTERS.contains(&quarter) || end.next_is(|c| c.is_ascii_alphabetic()) {
        return None;
    }

    let name = start.text_until(end).to_ascii_lowercase();
    values.add_firm(at, year_end, year_only(year));
    values.add_firm(start, end, Interpretation::Identifier(name));
    Some(end)
}

/// Parses the `3` of `3~4분기`. The scanner then reads `4분기` as a fixed phrase.
fn parse_first_of_two_quarters<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (quarter, end) = at.eat_digits(1, 1)?;
    let next = end.eat("~-–∼·,")?.eat_optional(" ");
    if !QUARTERS.contains(&quarter) || !next.next_is_digit() {
        return None;
    }
    let ((_, plain_spelling), _) = next.lookup_word(&VALUE_WORDS.phrases)?;
    if !plain_spelling.starts_with('Q') {
        return None;
    }
    values.add_firm(at, end, Interpretation::Identifier(format!("q{quarter}")));
    Some(end)
}

/// Parses `1990s` or `1990년대`.
pub fn parse_decade<'a>(at: TextCursor<'a>, values: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (year, year_end) = parse_year(at)?;
    if !year.is_multiple_of(10) {
        return None;
    }
    let end = year_end.eat_word(&VALUE_WORDS.decade_marks)?;
    values.add_firm(at, end, Interpretation::Decade(year));
    Some(end)
}

/// Parses `2019-20` or `2019~2021년`.
pub fn parse_year_range<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (first, first_end) = parse_year(at)?;
    let last_start = first_end.eat("-–~/")?;
    let (last, digits_end) = match parse_year(last_start) {
        Some(year) => year,
        None => {
            let (short_year, digits_end) = last_start.eat_digits(2, 2)?;
            let century = first / 100 * 100;
            (century + short_year, digits_end)
        }
    };
    if last <= first {
        return None;
    }
    let end = end_of_year(digits_end)?;

    values.add_firm(at, first_end, year_only(first));
    values.add_firm(last_start, end, year_only(last));
    Some(end)
}

/// Parses the digits of `FY26`, `'26년` or `'26.6.30`.
pub fn parse_abbreviated_year<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (year, digits_end) = parse_two_digit_year(at)?;
    if let Some(point_end) = digits_end.eat(".")
        && let Some((month, day, end)) = read_month_and_day(point_end.eat_optional(" "), ".")
    {
        values.add_firm(at, end, date_with_day(Some(year), month, day));
        return Some(end);
    }
    let end = end_of_year(digits_end)?;
    values.add_firm(at, end, year_only(year));
    Some(end)
}

/// Adds `26년` as a hint at 2026. Business Korean drops the century with no apostrophe, but the
/// same text may be a length of time, as `26년 동안` surely is.
pub fn add_unmarked_short_year(at: TextCursor, values: &mut ValueCollector) {
    if let Some((short_year, end)) = with_mark(at.eat_digits(2, 2), &VALUE_WORDS.marks.year)
        && RECENT_SHORT_YEARS.contains(&short_year)
        && parse_two_digit_year(at).is_none()
        && !end
            .skip_two_spaces()
            .next_is_word(&VALUE_WORDS.duration_after)
    {
        values.add_hint(at, end, year_only(full_year(short_year)));
    }
}

/// Reads the two digits of `'26`, `FY26` or `3Q26`, and returns the year in full.
pub fn parse_two_digit_year(at: TextCursor) -> Option<DatePart> {
    let (short_year, end) = at.eat_digits(2, 2)?;
    let follows_quarter = at
        .before()
        .strip_suffix(['Q', 'H'])
        .is_some_and(|before| before.ends_with(['1', '2', '3', '4']));
    let is_year = follows_quarter
        || has_century_apostrophe(at, end)
        || VALUE_WORDS.short_year_before.contains(at.previous_word());
    if !is_year {
        return None;
    }
    Some((full_year(short_year), end))
}

/// Whether an apostrophe before the digits stands for the century, as in `'26` and `Q3'26`. In
/// `'26'` it is a quotation mark, and in `5'10` it stands for feet.
fn has_century_apostrophe(start: TextCursor, digits_end: TextCursor) -> bool {
    let Some(before) = start.before().strip_suffix(['\'', '‘', '’']) else {
        return false;
    };
    let is_feet = before
        .strip_suffix(|c: char| c.is_ascii_digit())
        .is_some_and(|before_digit| !before_digit.ends_with(['Q', 'H']));
    let mark_end = digits_end.eat_word(&VALUE_WORDS.marks.year);
    let is_quoted = mark_end.unwrap_or(digits_end).next_is_one_of("'’");
    let starts_word = mark_end.is_none() && digits_end.next_is(char::is_alphabetic);
    !is_feet && !is_quoted && !starts_word
}

/// Returns the end of a year, past its 년 if it has one. Returns `None` if the digits turn out to
/// be an amount.
fn end_of_year(digits_end: TextCursor) -> Option<TextCursor> {
    if let Some(mark_end) = digits_end.eat_word(&VALUE_WORDS.marks.year) {
        return Some(mark_end);
    }
    if continues_as_amount(digits_end) {
        return None;
    }
    Some(digits_end)
}
