//! Parses dates that have the English name of a month.

use super::{
    DAYS, DatePart, RECENT_SHORT_YEARS, continues_as_amount, date_with_day, full_year,
    parse_two_digit_year, parse_year, read_day, whole_month,
};
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::values::ValueCollector;
use crate::evidence::values::cursor::TextCursor;

/// A month's name of up to this many bytes may be an abbreviation with a point, such as "Sept."
const MAX_MONTH_ABBREVIATION_BYTES: usize = 4;

/// Parses `July 3, 2026`, `July 3-5`, `July 2026` or `July`.
pub fn parse_month_first<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (month, month_end) = read_month_name(at)?;
    if let Some(days) = read_days(month_end.skip_two_spaces()) {
        return Some(add_days(at, &days, month, days.end, values));
    }
    if let Some(end) = parse_hyphenated(at, month, month_end, values) {
        return Some(end);
    }
    if let Some((year, end)) = read_trailing_year(month_end) {
        values.add_firm(at, end, whole_month(Some(year), month));
        return Some(end);
    }

    // April and June are also people, so a name alone is firm only after a word such as "in".
    if at.next_is(char::is_uppercase) && VALUE_WORDS.before_month.contains(at.previous_word()) {
        values.add_firm(at, month_end, whole_month(None, month));
    } else {
        values.add_hint(at, month_end, whole_month(None, month));
    }
    Some(month_end)
}

/// Parses the rest of `Jun-26`, by which a spreadsheet means June 2026 and a person may mean June
/// 26. The likelier reading comes first.
fn parse_hyphenated<'a>(
    start: TextCursor,
    month: u32,
    month_end: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (number, end) = read_two_digits_after(month_end, "-")?;
    let is_day = DAYS.contains(&number);
    if is_day && let Some((year, year_end)) = end.eat("-").and_then(parse_year) {
        values.add_firm(start, year_end, date_with_day(Some(year), month, number));
        return Some(year_end);
    }

    let mut readings = vec![whole_month(Some(full_year(number)), month)];
    if is_day {
        readings.push(date_with_day(None, month, number));
    }
    if !RECENT_SHORT_YEARS.contains(&number) {
        readings.reverse();
    }
    for reading in readings {
        values.add_firm(start, end, reading);
    }
    Some(end)
}

/// Reads the `-26` of `Jun-26`, with one of the characters of `separators`.
fn read_two_digits_after<'a>(at: TextCursor<'a>, separators: &str) -> Option<DatePart<'a>> {
    let (number, end) = at.eat(separators)?.eat_digits(2, 2)?;
    if continues_as_amount(end) || end.next_is(|c| c.is_ascii_alphabetic()) {
        return None;
    }
    Some((number, end))
}

/// Parses `3 July 2026`, `3rd day of July`, `3-5 July`, `3-Jul-26` or `03/Jul/2026`.
pub fn parse_day_first<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let days = read_days(at)?;
    let month_start = days
        .end
        .eat_optional("-./")
        .skip_two_spaces()
        .skip_optional_word(&VALUE_WORDS.marks.of);
    let (month, month_end) = read_month_name(month_start)?;

    // Two digits are a year only if the same mark joins all three parts. `3 Jul-26 Jul` is a range.
    let separator = days.end.text_until(month_start);
    if matches!(separator, "-" | "/")
        && days.range.is_none()
        && let Some((short_year, end)) = read_two_digits_after(month_end, separator)
        && end.eat(separator).and_then(read_month_name).is_none()
    {
        values.add_firm(
            at,
            end,
            date_with_day(Some(full_year(short_year)), month, days.first),
        );
        return Some(end);
    }
    Some(add_days(at, &days, month, month_end, values))
}

/// One day of a month, or the two ends of a range of days.
struct Days<'a> {
    first: u32,
    range: Option<DayRange<'a>>,
    end: TextCursor<'a>,
}

/// Where a range such as `3-5` is divided, and its last day.
struct DayRange<'a> {
    first_end: TextCursor<'a>,
    last_start: TextCursor<'a>,
    last: u32,
}

/// Adds a date for each of `days`, with the year that may follow `end`. The dates together cover
/// the text from `start`. Returns the end of that text.
fn add_days<'a>(
    start: TextCursor,
    days: &Days,
    month: u32,
    mut end: TextCursor<'a>,
    values: &mut ValueCollector,
) -> TextCursor<'a> {
    let mut year = None;
    if let Some((written_year, year_end)) = read_trailing_year(end) {
        year = Some(written_year);
        end = year_end;
    }

    let first_date = date_with_day(year, month, days.first);
    match &days.range {
        Some(range) => {
            values.add_firm(start, range.first_end, first_date);
            values.add_firm(
                range.last_start,
                end,
                date_with_day(year, month, range.last),
            );
        }
        None => values.add_firm(start, end, first_date),
    }
    end
}

/// Reads `3`, `3-5`, `3rd to 5th` or `3 & 4`.
fn read_days(at: TextCursor) -> Option<Days> {
    let (first, first_end) = read_english_day(at)?;
    let mark = first_end.skip_two_spaces();
    let mark_end = mark.eat_word(&VALUE_WORDS.range_marks).or(mark.eat("+&"));

    if let Some(last_start) = mark_end.map(TextCursor::skip_two_spaces)
        && let Some((last, end)) = read_english_day(last_start)
        && last > first
    {
        let range = DayRange {
            first_end,
            last_start,
            last,
        };
        return Some(Days {
            first,
            range: Some(range),
            end,
        });
    }
    Some(Days {
        first,
        range: None,
        end: first_end,
    })
}

/// Reads `3` or `3rd`.
fn read_english_day(at: TextCursor) -> Option<DatePart> {
    let (day, digits_end) = read_day(at)?;
    if let Some(end) = digits_end.eat_word(&VALUE_WORDS.ordinal_marks) {
        return Some((day, end));
    }
    if continues_as_amount(digits_end) || digits_end.next_is(|c| c.is_ascii_alphabetic()) {
        return None;
    }
    Some((day, digits_end))
}

/// Reads `July`, `jul` or the `Jul.` of `Jul. 3`.
fn read_month_name(at: TextCursor) -> Option<DatePart> {
    let (&month, end) = at.lookup_word(&VALUE_WORDS.months)?;
    if is_verb(at, end) {
        return None;
    }
    if end.offset - at.offset <= MAX_MONTH_ABBREVIATION_BYTES
        && let Some(point_end) = end.eat(".")
        && point_end.skip_two_spaces().next_is_digit()
    {
        return Some((month.into(), point_end));
    }
    Some((month.into(), end))
}

/// Whether a lower-case "may" or "march" is a verb. It is a month after a day, as in "3 march",
/// but "may" also needs a year, because of "3 may fail".
fn is_verb(start: TextCursor, end: TextCursor) -> bool {
    let name = start.text_until(end);
    if !start.next_is(char::is_lowercase) || !VALUE_WORDS.verb_months.contains(name) {
        return false;
    }
    let follows_day = start
        .skip_back_while(|c| c == ' ')
        .previous_is(|c| c.is_ascii_digit());
    !follows_day || (name == "may" && parse_year(end.skip_two_spaces()).is_none())
}

/// Reads the `, 2026`, ` of 2026`, ` '26` or `/2026` that ends a date.
fn read_trailing_year(at: TextCursor) -> Option<DatePart> {
    // A server's log puts the time straight after the year: 03/Jul/2026:09:30.
    if let Some(year_start) = at.eat("/") {
        return parse_year(year_start);
    }
    let year_start = at
        .eat_optional(",-")
        .skip_two_spaces()
        .skip_optional_word(&VALUE_WORDS.marks.of);
    if let Some(digits_start) = year_start.eat("'‘’") {
        return parse_two_digit_year(digits_start);
    }
    parse_year(year_start).filter(|(_, end)| !continues_as_amount(*end))
}
