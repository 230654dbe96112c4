//! Dates, whole or in part: 2026-07-03, 2026. 7. 3., 2026년 7월 3일, July 3, 2026, 3 July, in May.

use super::cursor::TextCursor;
use super::{AmountUnit, Decimal, Interpretation, PartialDate, ValueCertainty, ValueCollector};
use crate::evidence::lexicon::{UNITS, VALUE_WORDS, WordTable};

type ParsedDatePart<'a> = Option<(u32, TextCursor<'a>)>;

pub fn parse_date<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    if !at.next_is_digit() {
        // "Sat" is a day, and "sat" and "SAT" are not.
        let capitalised =
            || at.next_is(char::is_uppercase) && at.skip(1).next_is(char::is_lowercase);
        let weekday = at
            .lookup_word(&VALUE_WORDS.weekdays)
            .filter(|(_, end)| end.offset - at.offset > 5 || capitalised());
        return weekday
            .map_or_else(|| month_first(at, found), |_| None)
            .or_else(|| {
                weekday.and_then(|(day, end)| {
                    found.add(at, end, Interpretation::Weekday(*day), ValueCertainty::Soft)
                })
            });
    }
    year_first(at, found)
        .or_else(|| year_last(at, found))
        .or_else(|| decade(at, found))
        .or_else(|| korean(at, found))
        .or_else(|| day_first(at, found))
        .or_else(|| years(at, found))
        .or_else(|| yearless(at, found))
        .or_else(|| abbreviated(at, found))
        .or_else(|| compact(at, found))
}

/// `2025Q3`, `2025-H1` and `3~4분기`.
pub fn parse_quarters<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if let Some((year, mark)) = parse_year(at) {
        let start = mark.eat_optional("-./_");
        let (_, end) = start.eat("QqHh")?.eat_digits(1, 1).filter(|(part, end)| {
            (1..=4).contains(part) && !end.next_is(|c| c.is_ascii_alphabetic())
        })?;
        found.add_firm(at, mark, date(Some(year), None, None));
        return found.add_firm(
            start,
            end,
            Interpretation::Identifier(start.text_until(end).to_ascii_lowercase()),
        );
    }
    let (first, mark) = at
        .eat_digits(1, 1)
        .filter(|(first, _)| (1..=4).contains(first))?;
    let next = mark.eat("~-–∼·,")?.eat_optional(" ");
    let ((_, plainer), _) = next
        .lookup_word(&VALUE_WORDS.phrases)
        .filter(|_| next.next_is_digit())?;
    plainer.strip_prefix('Q')?;
    found.add_firm(at, mark, Interpretation::Identifier(format!("q{first}")))
}

/// The (화) of `6월 30일(화)`.
pub fn parse_bracketed_weekday<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (day, end) = at.lookup_word(&VALUE_WORDS.bracketed_weekdays)?;
    let dated = found.0.last().is_some_and(|last| {
        matches!(
            last.interpretation,
            Interpretation::Date(_) | Interpretation::SlashPair(..)
        ) && at.offset.saturating_sub(last.range.end) <= 2
    });
    dated.then(|| found.add(at, end, Interpretation::Weekday(*day), ValueCertainty::Soft))?
}

fn in_full(year: u32) -> u32 {
    year + if year < 60 { 2000 } else { 1900 }
}

/// The two digits of `'26`, `FY26` or `3Q26`.
pub fn parse_two_digit_year(at: TextCursor) -> ParsedDatePart {
    let (year, end) = at.eat_digits(2, 2)?;
    let before = at.before();
    let quarter = before
        .strip_suffix(['Q', 'H'])
        .is_some_and(|rest| rest.ends_with(['1', '2', '3', '4']));
    // In '26' and 5'10 the mark is a quotation mark or stands for feet.
    let elided = before.strip_suffix(['\'', '‘', '’']).is_some_and(|rest| {
        let feet = rest
            .strip_suffix(|c: char| c.is_ascii_digit())
            .is_some_and(|rest| !rest.ends_with(['Q', 'H']));
        let alone = end.eat_word(&VALUE_WORDS.marks.year).unwrap_or(end);
        !feet
            && alone.eat("'’").is_none()
            && (alone.offset > end.offset || !end.next_is(char::is_alphabetic))
    });
    (quarter || elided || VALUE_WORDS.short_year_before.contains(at.previous_word()))
        .then_some((in_full(year), end))
}

/// `FY26`, `'26년` and `'26.6.30`.
fn abbreviated<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let Some((year, end)) = parse_two_digit_year(at) else {
        // Business Korean drops the century with no mark. It may still be a length of time.
        let (year, end) = marked(at.eat_digits(2, 2), &VALUE_WORDS.marks.year)
            .filter(|(year, _)| (20..40).contains(year))?;
        if end
            .skip_two_spaces()
            .eat_word(&VALUE_WORDS.duration_after)
            .is_none()
        {
            found.add(
                at,
                end,
                date(Some(in_full(year)), None, None),
                ValueCertainty::Hint,
            );
        }
        return None;
    };
    if let Some((month, day, end)) = end
        .eat(".")
        .and_then(|dot| month_and_day(dot.eat_optional(" "), "."))
    {
        return found.add_firm(at, end, date(Some(year), Some(month), Some(day)));
    }
    let end = end
        .eat_word(&VALUE_WORDS.marks.year)
        .or((!measured(end)).then_some(end))?;
    found.add_firm(at, end, date(Some(year), None, None))
}

fn month_and_day<'a>(at: TextCursor<'a>, separator: &str) -> Option<(u32, u32, TextCursor<'a>)> {
    let (month, mark) = month(at)?;
    let (day, end) = day(mark.eat(separator)?.eat_optional(" "))?;
    (!measured(end) && !end.eat("-/").is_some_and(TextCursor::next_is_digit))
        .then_some((month, day, end))
}

/// `6.30(화)`, `6. 30.` and `06-30`, none of which a number would be written as.
fn yearless<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (month, day, end) = month_and_day(at, ".-")?;
    let written = at.text_until(end);
    let weekday = end
        .eat_optional(".")
        .eat_optional(" ")
        .eat_word(&VALUE_WORDS.bracketed_weekdays)
        .is_some();
    let dotted = written.contains(". ") && end.eat(".").is_some();
    let padded = written.starts_with('0') && written.len() == 5;
    (weekday || dotted || padded)
        .then(|| found.add_firm(at, end, date(None, Some(month), Some(day))))?
}

pub fn parse_year(at: TextCursor) -> ParsedDatePart {
    at.eat_digits(4, 4)
        .filter(|(year, end)| (1000..2200).contains(year) && !continues(*end))
}

fn month(at: TextCursor) -> ParsedDatePart {
    at.eat_digits(1, 2)
        .filter(|(month, _)| (1..=12).contains(month))
}

fn day(at: TextCursor) -> ParsedDatePart {
    at.eat_digits(1, 2)
        .filter(|(day, _)| (1..=31).contains(day))
}

/// Whether the digits before this are only the start of a larger number.
fn continues(end: TextCursor) -> bool {
    end.eat(",")
        .is_some_and(|comma| comma.eat_digits(3, 3).is_some())
}

/// Whether the digits before this belong to an amount or a time.
fn measured(end: TextCursor) -> bool {
    let next = end.eat_optional(" ");
    let unit = next
        .eat_word(&UNITS.by_spelling)
        .is_some_and(|after| after.is_at_word_end() && next.eat_word(&UNITS.prefixes).is_none());
    let scaled = next.eat_word(&VALUE_WORDS.scales.english).is_some()
        || end.eat_word(&VALUE_WORDS.scales.korean).is_some();
    unit || scaled || continues(end) || end.eat(".:").is_some_and(TextCursor::next_is_digit)
}

fn date(year: Option<u32>, month: Option<u32>, day: Option<u32>) -> Interpretation {
    Interpretation::Date(PartialDate { year, month, day })
}

fn year_first<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (year, mark) = parse_year(at)?;
    let separator = mark.text_until(mark.eat("-./")?);
    let past = |at: TextCursor<'a>| {
        at.eat(separator).map(|next| {
            if separator == "." {
                next.eat_optional(" ")
            } else {
                next
            }
        })
    };
    let month_start = past(mark)?;
    let (month, end) = month(month_start)?;
    if let Some((day, end)) = past(end).and_then(day) {
        found.add_firm(at, end, date(Some(year), Some(month), Some(day)));
        // The end of 2026.1.1~12.31 leaves its year out.
        if let Some(start) = end
            .eat_optional(".")
            .skip_two_spaces()
            .eat("~∼–")
            .map(TextCursor::skip_two_spaces)
            && let Some((last_month, last_day, end)) = month_and_day(start, separator)
        {
            let year = year + u32::from((last_month, last_day) < (month, day));
            return found.add_firm(
                start,
                end,
                date(Some(year), Some(last_month), Some(last_day)),
            );
        }
        return Some(
            end.eat("T")
                .filter(|time| time.next_is_digit())
                .unwrap_or(end),
        );
    }
    let dotted = separator == "." && end.eat(".").is_some() && month_start.offset > mark.offset + 1;
    if year < 1900 || measured(end) || end.offset - month_start.offset == 1 && !dotted {
        return None;
    }
    // 2011-12 is also a season, and 2026.06 also a number.
    if (year + 1) % 100 == month {
        found.add(
            at,
            end,
            date(Some(year + 1), None, None),
            ValueCertainty::Firm,
        );
    }
    if separator == "." && !dotted {
        found.add_firm(
            at,
            end,
            Interpretation::Amount(Decimal::parse(at.text_until(end))?, AmountUnit::Unitless),
        );
    }
    found.add_firm(at, end, date(Some(year), Some(month), None))
}

/// `7/3/2026` is the third of July or the seventh of March, and is read as both.
fn year_last<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (first, mark) = day(at)?;
    let separator = mark.text_until(mark.eat("-./")?);
    let (second, next) = day(mark.skip(1))?;
    let next = next.eat(separator)?;
    let short = || {
        next.eat_digits(2, 2)
            .filter(|_| separator == "/")
            .map(|(year, end)| (2000 + year, end))
    };
    let (year, end) = parse_year(next)
        .or_else(short)
        .filter(|_| first.min(second) <= 12)?;
    for (month, day) in [(first, second), (second, first)]
        .into_iter()
        .filter(|(month, _)| *month <= 12)
    {
        found.add_firm(at, end, date(Some(year), Some(month), Some(day)));
    }
    Some(end)
}

/// `20260703` and `26.7.3` may be dates, but are first of all a number and a version.
fn compact<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let dotted = || {
        let (year, mark) = at.eat_digits(2, 2)?;
        let (month, mark) = mark.eat(".")?.eat_digits(1, 2)?;
        let (day, end) = mark.eat(".")?.eat_digits(1, 2)?;
        Some(((2000 + year) * 10000 + month * 100 + day, end))
    };
    let (all, end) = at
        .eat_digits(8, 8)
        .or_else(dotted)
        .filter(|(_, end)| !measured(*end))?;
    let (year, month, day) = (all / 10000, all / 100 % 100, all % 100);
    if (1990..2100).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day) {
        let is_padded = end.offset - at.offset == 8;
        let has_weekday = end
            .eat_optional(".")
            .eat_optional(" ")
            .eat_word(&VALUE_WORDS.bracketed_weekdays)
            .is_some();
        let force = if is_padded || has_weekday {
            ValueCertainty::Firm
        } else {
            ValueCertainty::Hint
        };
        found.add(at, end, date(Some(year), Some(month), Some(day)), force);
    }
    None
}

fn decade<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (year, mark) = parse_year(at).filter(|(year, _)| year % 10 == 0)?;
    found.add_firm(
        at,
        mark.eat_word(&VALUE_WORDS.decade_marks)?,
        Interpretation::Decade(year),
    )
}

/// `2019-20` and `2019~2021년`.
fn years<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (first, mark) = parse_year(at)?;
    let next = mark.eat("-–~/")?;
    let short = || {
        next.eat_digits(2, 2)
            .map(|(year, end)| (first / 100 * 100 + year, end))
    };
    let (last, end) = parse_year(next)
        .or_else(short)
        .filter(|(last, _)| *last > first)?;
    let end = end
        .eat_word(&VALUE_WORDS.marks.year)
        .or((!measured(end)).then_some(end))?;
    found.add_firm(at, mark, date(Some(first), None, None));
    found.add_firm(next, end, date(Some(last), None, None))
}

fn marked<'a>(part: ParsedDatePart<'a>, mark: &WordTable) -> ParsedDatePart<'a> {
    part.and_then(|(number, end)| {
        Some((
            number,
            end.eat_word(mark).or_else(|| {
                end.eat(" ")?
                    .eat_word(mark)
                    .filter(|end| end.is_at_word_end())
            })?,
        ))
    })
}

fn korean<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let marks = &VALUE_WORDS.marks;
    let full = marked(parse_year(at), &marks.year);
    let short = || marked(at.eat_digits(2, 2), &marks.year).map(|(year, end)| (in_full(year), end));
    let written_year = full.or_else(short);
    let year = written_year.map(|(year, _)| year);
    let next = written_year.map_or(at, |(_, end)| end.skip_two_spaces());
    if let Some((first, mark)) = month(next)
        && let Some(second) = mark.eat("~-–∼·,").map(TextCursor::skip_two_spaces)
        && let Some((last, end)) = marked(month(second), &marks.month)
    {
        found.add_firm(at, mark, date(year, Some(first), None));
        return found.add_firm(second, end, date(year, Some(last), None));
    }
    let Some((month, end)) = marked(month(next), &marks.month) else {
        return found.add_firm(at, full?.1, date(year, None, None));
    };
    let written_day = day(end.skip_two_spaces());
    let first = marked(written_day, &marks.day);
    let second = first.or(written_day).and_then(|(_, end)| {
        let start = end.skip_two_spaces().eat("~-–∼·,")?.skip_two_spaces();
        marked(day(start), &marks.day).map(|last| (start, last))
    });
    let Some((day, end)) = first.or(written_day.filter(|_| second.is_some())) else {
        return found.add_firm(at, end, date(year, Some(month), None));
    };
    found.add_firm(at, end, date(year, Some(month), Some(day)));
    second.map_or(Some(end), |(start, (day, end))| {
        found.add_firm(start, end, date(year, Some(month), Some(day)))
    })
}

fn month_name(at: TextCursor) -> ParsedDatePart {
    let (month, end) = at.lookup_word(&VALUE_WORDS.months)?;
    let name = at.text_until(end);
    let after_day = at
        .skip_back_while(|c| c == ' ')
        .previous_is(|c| c.is_ascii_digit())
        && (name != "may" || parse_year(end.skip_two_spaces()).is_some());
    let verb =
        at.next_is(char::is_lowercase) && VALUE_WORDS.verb_months.contains(name) && !after_day;
    let dot = end
        .eat(".")
        .filter(|dot| name.len() <= 4 && dot.skip_two_spaces().next_is_digit());
    (!verb).then_some((u32::from(*month), dot.unwrap_or(end)))
}

fn english_day(at: TextCursor) -> ParsedDatePart {
    let (day, end) = day(at)?;
    let plain = (!measured(end) && !end.next_is(|c| c.is_ascii_alphabetic())).then_some(end);
    Some((day, end.eat_word(&VALUE_WORDS.ordinal_marks).or(plain)?))
}

/// One day, or two joined as a range, each with where it starts and ends.
fn days(at: TextCursor) -> Option<Vec<(TextCursor, u32, TextCursor)>> {
    let (first, end) = english_day(at)?;
    let mut days = vec![(at, first, end)];
    if let Some(start) = end
        .skip_two_spaces()
        .eat_word(&VALUE_WORDS.range_marks)
        .or(end.skip_two_spaces().eat("+&"))
        .map(TextCursor::skip_two_spaces)
        && let Some((last, end)) = english_day(start).filter(|(last, _)| *last > first)
    {
        days.push((start, last, end));
    }
    Some(days)
}

fn trailing_year(at: TextCursor) -> ParsedDatePart {
    // A server's log puts the time straight after it: 03/Jul/2026:09:30.
    if let Some(slash) = at.eat("/") {
        return parse_year(slash);
    }
    let next = at.eat_optional(",-").skip_two_spaces();
    parse_year(
        next.eat_word(&VALUE_WORDS.marks.of)
            .map_or(next, TextCursor::skip_two_spaces),
    )
    .filter(|(_, end)| !measured(*end))
}

/// Records each day of a range, the first from `start` and the last up to the year or `end`.
fn spread<'a>(
    start: TextCursor,
    days: &[(TextCursor, u32, TextCursor<'a>)],
    month: u32,
    end: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let (year, end) = trailing_year(end).map_or((None, end), |(year, end)| (Some(year), end));
    for (index, &(from, day, to)) in days.iter().enumerate() {
        let (from, to) = (
            if index == 0 { start } else { from },
            if index + 1 == days.len() { end } else { to },
        );
        found.add_firm(from, to, date(year, Some(month), Some(day)));
    }
    Some(end)
}

fn day_first<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let days = days(at)?;
    let next = days.last()?.2.eat_optional("-./").skip_two_spaces();
    let (month, end) = month_name(
        next.eat_word(&VALUE_WORDS.marks.of)
            .map_or(next, TextCursor::skip_two_spaces),
    )?;
    spread(at, &days, month, end, found)
}

fn month_first<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (month, end) = month_name(at)?;
    if let Some(days) = days(end.skip_two_spaces()) {
        return spread(at, &days, month, days.last()?.2, found);
    }
    if let Some((year, end)) = trailing_year(end) {
        return found.add_firm(at, end, date(Some(year), Some(month), None));
    }
    // April and June are also people.
    let dated =
        at.next_is(char::is_uppercase) && VALUE_WORDS.before_month.contains(at.previous_word());
    found.add(
        at,
        end,
        date(None, Some(month), None),
        if dated {
            ValueCertainty::Firm
        } else {
            ValueCertainty::Hint
        },
    )
}
