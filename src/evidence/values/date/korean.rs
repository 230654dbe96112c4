//! Parses dates whose parts are marked by 년, 월 and 일.

use super::{
    DatePart, date_with_day, full_year, parse_year, read_day, read_month, whole_month, year_only,
};
use crate::evidence::lexicon::{VALUE_WORDS, WordTable};
use crate::evidence::values::ValueCollector;
use crate::evidence::values::cursor::TextCursor;

/// The marks that join two months or two days.
const RANGE_MARKS: &str = "~-–∼·,";

/// Parses `2026년 7월 3일`, `26년 7월`, `2026년`, `7~8월` or `7월 3~5일`.
pub fn parse_korean_date<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let marks = &VALUE_WORDS.marks;
    let four_digit_year = with_mark(parse_year(at), &marks.year);
    let written_year = four_digit_year.or_else(|| read_short_year(at));
    let year = written_year.map(|(year, _)| year);
    let month_start = written_year.map_or(at, |(_, end)| end.skip_two_spaces());

    if let Some((first_month, first_end)) = read_month(month_start)
        && let Some(last_start) = first_end.eat(RANGE_MARKS).map(TextCursor::skip_two_spaces)
        && let Some((last_month, end)) = with_mark(read_month(last_start), &marks.month)
    {
        values.add_firm(at, first_end, whole_month(year, first_month));
        values.add_firm(last_start, end, whole_month(year, last_month));
        return Some(end);
    }

    let Some((month, month_end)) = with_mark(read_month(month_start), &marks.month) else {
        // With no month after it, "26년" may be a length of time.
        let (year, end) = four_digit_year?;
        values.add_firm(at, end, year_only(year));
        return Some(end);
    };

    if let Some(end) = parse_days(at, year, month, month_end, values) {
        return Some(end);
    }
    values.add_firm(at, month_end, whole_month(year, month));
    Some(month_end)
}

/// Parses the `3일`, `3~5일` or `3일~5일` after a month. The first date starts at `date_start`.
fn parse_days<'a>(
    date_start: TextCursor,
    year: Option<u32>,
    month: u32,
    month_end: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let day_mark = &VALUE_WORDS.marks.day;
    let (day, digits_end) = read_day(month_end.skip_two_spaces())?;
    let mark_end = eat_mark(digits_end, day_mark);
    let day_end = mark_end.unwrap_or(digits_end);

    if let Some(last_start) = day_end
        .skip_two_spaces()
        .eat(RANGE_MARKS)
        .map(TextCursor::skip_two_spaces)
        && let Some((last_day, end)) = with_mark(read_day(last_start), day_mark)
    {
        values.add_firm(date_start, day_end, date_with_day(year, month, day));
        values.add_firm(last_start, end, date_with_day(year, month, last_day));
        return Some(end);
    }

    // Outside a range, a number is a day only with its 일.
    let end = mark_end?;
    values.add_firm(date_start, end, date_with_day(year, month, day));
    Some(end)
}

/// Reads `26년` as 2026.
fn read_short_year(at: TextCursor) -> Option<DatePart> {
    let (short_year, end) = with_mark(at.eat_digits(2, 2), &VALUE_WORDS.marks.year)?;
    Some((full_year(short_year), end))
}

/// Extends a number over the `mark` that must follow it, such as the 월 of `7월`.
pub fn with_mark<'a>(part: Option<DatePart<'a>>, mark: &WordTable) -> Option<DatePart<'a>> {
    let (number, digits_end) = part?;
    Some((number, eat_mark(digits_end, mark)?))
}

/// Skips `mark`. After a space it must be a whole word, so `7 월급` has no month.
fn eat_mark<'a>(digits_end: TextCursor<'a>, mark: &WordTable) -> Option<TextCursor<'a>> {
    if let Some(end) = digits_end.eat_word(mark) {
        return Some(end);
    }
    digits_end
        .eat(" ")?
        .eat_word(mark)
        .filter(|end| end.is_at_word_end())
}
