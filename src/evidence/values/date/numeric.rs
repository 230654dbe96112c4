//! Parses dates that are written in digits and separators alone.

use super::{
    DAYS, DatePart, MONTHS, RECENT_YEARS, continues_as_amount, date_with_day, parse_year, read_day,
    read_month, read_month_and_day, whole_month, year_only,
};
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::{AmountUnit, Decimal, Interpretation, ValueCollector};

/// Before this year, digits such as `1500.10` are not taken for a year and a month.
const MIN_YEAR_WITHOUT_DAY: u32 = 1900;

/// Parses `2026-07-03`, `2026. 7. 3.`, `2026.1.1~12.31`, or a month such as `2026/07`.
pub fn parse_year_first<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (year, year_end) = parse_year(at)?;
    let separator = year_end.text_until(year_end.eat("-./")?);
    let month_start = eat_separator(year_end, separator)?;
    let (month, month_end) = read_month(month_start)?;

    if let Some((day, end)) = eat_separator(month_end, separator).and_then(read_day) {
        values.add_firm(at, end, date_with_day(Some(year), month, day));
        // The end of 2026.1.1~12.31 leaves its year out.
        if let Some(last_start) = eat_range_mark(end)
            && let Some((last_month, last_day, last_end)) =
                read_month_and_day(last_start, separator)
        {
            let crosses_new_year = (last_month, last_day) < (month, day);
            let last_year = if crosses_new_year { year + 1 } else { year };
            values.add_firm(
                last_start,
                last_end,
                date_with_day(Some(last_year), last_month, last_day),
            );
            return Some(last_end);
        }
        return Some(skip_time_designator(end));
    }

    // Only "2026. 6.", with its space and its last point, may have a month of one digit.
    let is_spaced_with_points = separator == "."
        && month_end.next_is_one_of(".")
        && month_start.offset > year_end.offset + 1;
    let has_short_month = month_end.offset - month_start.offset == 1;
    if year < MIN_YEAR_WITHOUT_DAY
        || continues_as_amount(month_end)
        || (has_short_month && !is_spaced_with_points)
    {
        return None;
    }

    // 2011-12 is also a season that ends in 2012.
    if (year + 1) % 100 == month {
        values.add_firm(at, month_end, year_only(year + 1));
    }
    // 2026.06 is also a number.
    if separator == "." && !is_spaced_with_points {
        let number = Decimal::parse(at.text_until(month_end))?;
        values.add_firm(
            at,
            month_end,
            Interpretation::Amount(number, AmountUnit::Unitless),
        );
    }
    values.add_firm(at, month_end, whole_month(Some(year), month));
    Some(month_end)
}

/// Skips `separator`, and a space after it if it is a point.
fn eat_separator<'a>(at: TextCursor<'a>, separator: &str) -> Option<TextCursor<'a>> {
    let end = at.eat(separator)?;
    if separator == "." {
        Some(end.eat_optional(" "))
    } else {
        Some(end)
    }
}

/// Skips the `. ~ ` of `2026. 1. 1. ~ 12. 31.`
fn eat_range_mark(date_end: TextCursor) -> Option<TextCursor> {
    let mark_end = date_end.eat_optional(".").skip_two_spaces().eat("~∼–")?;
    Some(mark_end.skip_two_spaces())
}

/// Skips the `T` of `2026-07-03T09:30`, so that the time is parsed next.
fn skip_time_designator(date_end: TextCursor) -> TextCursor {
    match date_end.eat("T") {
        Some(time_start) if time_start.next_is_digit() => time_start,
        _ => date_end,
    }
}

/// Parses `7/3/2026` or `7/3/26`, as both the third of July and the seventh of March.
pub fn parse_year_last<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (first, first_end) = read_day(at)?;
    let second_start = first_end.eat("-./")?;
    let separator = first_end.text_until(second_start);
    let (second, second_end) = read_day(second_start)?;
    let year_start = second_end.eat(separator)?;
    let (year, end) = match parse_year(year_start) {
        Some(year) => year,
        None if separator == "/" => read_year_of_2000s(year_start)?,
        None => return None,
    };
    if !MONTHS.contains(&first) && !MONTHS.contains(&second) {
        return None;
    }

    for (month, day) in [(first, second), (second, first)] {
        if MONTHS.contains(&month) {
            values.add_firm(at, end, date_with_day(Some(year), month, day));
        }
    }
    Some(end)
}

/// Reads `26` as 2026.
fn read_year_of_2000s(at: TextCursor) -> Option<DatePart> {
    let (short_year, end) = at.eat_digits(2, 2)?;
    Some((2000 + short_year, end))
}

/// Parses `6.30(화)`, `6. 30.` or `06-30`, none of which a number would be written as.
pub fn parse_without_year<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (month, day, end) = read_month_and_day(at, ".-")?;
    let written = at.text_until(end);
    let is_spaced_with_points = written.contains(". ") && end.next_is_one_of(".");
    let is_zero_padded = written.starts_with('0') && written.len() == "06-30".len();
    if !weekday_follows(end) && !is_spaced_with_points && !is_zero_padded {
        return None;
    }
    values.add_firm(at, end, date_with_day(None, month, day));
    Some(end)
}

/// Adds `20260703` or `26.7.3` as a date, though they are first of all a number and a version.
pub fn add_compact_date(at: TextCursor, values: &mut ValueCollector) {
    let Some((year, month, day, end)) =
        read_eight_digits(at).or_else(|| read_dotted_short_date(at))
    else {
        return;
    };
    let is_valid = RECENT_YEARS.contains(&year) && MONTHS.contains(&month) && DAYS.contains(&day);
    if !is_valid || continues_as_amount(end) {
        return;
    }

    let date = date_with_day(Some(year), month, day);
    let is_zero_padded = end.offset - at.offset == "26.07.03".len();
    if is_zero_padded || weekday_follows(end) {
        values.add_firm(at, end, date);
    } else {
        values.add_hint(at, end, date);
    }
}

/// Reads `20260703` as a year, a month and a day.
fn read_eight_digits(at: TextCursor) -> Option<(u32, u32, u32, TextCursor)> {
    let (digits, end) = at.eat_digits(8, 8)?;
    Some((digits / 10000, digits / 100 % 100, digits % 100, end))
}

/// Reads `26.7.3` as a year, a month and a day.
fn read_dotted_short_date(at: TextCursor) -> Option<(u32, u32, u32, TextCursor)> {
    let (year, year_end) = read_year_of_2000s(at)?;
    let (month, month_end) = year_end.eat(".")?.eat_digits(1, 2)?;
    let (day, end) = month_end.eat(".")?.eat_digits(1, 2)?;
    Some((year, month, day, end))
}

/// Whether `(화)` or `. (화)` follows.
fn weekday_follows(date_end: TextCursor) -> bool {
    date_end
        .eat_optional(".")
        .eat_optional(" ")
        .next_is_word(&VALUE_WORDS.bracketed_weekdays)
}
