//! Dates, whole or in part: 2026-07-03, 2026. 7. 3., 2026년 7월 3일, July 3, 2026, 3 July, in May.

use super::{Date, Decimal, Force, Found, Of, Reading};
use crate::gate::cursor::Cursor;
use crate::gate::lexicon::{Table, UNITS, WORDS};

type Part<'a> = Option<(u32, Cursor<'a>)>;

pub fn read<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    if !at.sees_digit() {
        // "Sat" is a day, and "sat" and "SAT" are not.
        let capitalised = || at.sees(char::is_uppercase) && at.skip(1).sees(char::is_lowercase);
        let weekday = at.word(&WORDS.weekdays).filter(|(_, end)| end.at - at.at > 5 || capitalised());
        return weekday
            .map_or_else(|| month_first(at, found), |_| None)
            .or_else(|| weekday.and_then(|(day, end)| found.add(at, end, Reading::Weekday(*day), Force::Soft)));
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
pub fn quarters<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    if let Some((year, mark)) = year(at) {
        let start = mark.maybe("-./_");
        let (_, end) = start
            .eat("QqHh")?
            .digits(1, 1)
            .filter(|(part, end)| (1..=4).contains(part) && !end.sees(|c| c.is_ascii_alphabetic()))?;
        found.firm(at, mark, date(Some(year), None, None));
        return found.firm(start, end, Reading::Name(start.up_to(end).to_ascii_lowercase()));
    }
    let (first, mark) = at.digits(1, 1).filter(|(first, _)| (1..=4).contains(first))?;
    let next = mark.eat("~-–∼·,")?.maybe(" ");
    let ((_, plainer), _) = next.word(&WORDS.phrases).filter(|_| next.sees_digit())?;
    plainer.strip_prefix('Q')?;
    found.firm(at, mark, Reading::Name(format!("q{first}")))
}

/// The (화) of `6월 30일(화)`.
pub fn bracketed_weekday<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (day, end) = at.word(&WORDS.bracketed_weekdays)?;
    let dated = found.0.last().is_some_and(|last| {
        matches!(last.reading, Reading::Date(_) | Reading::Pair(..)) && at.at.saturating_sub(last.range.end) <= 2
    });
    dated.then(|| found.add(at, end, Reading::Weekday(*day), Force::Soft))?
}

fn in_full(year: u32) -> u32 {
    year + if year < 60 { 2000 } else { 1900 }
}

/// The two digits of `'26`, `FY26` or `3Q26`.
pub fn short_year(at: Cursor) -> Part {
    let (year, end) = at.digits(2, 2)?;
    let before = at.before();
    let quarter = before.strip_suffix(['Q', 'H']).is_some_and(|rest| rest.ends_with(['1', '2', '3', '4']));
    // In '26' and 5'10 the mark is a quotation mark or stands for feet.
    let elided = before.strip_suffix(['\'', '‘', '’']).is_some_and(|rest| {
        let feet = rest.strip_suffix(|c: char| c.is_ascii_digit()).is_some_and(|rest| !rest.ends_with(['Q', 'H']));
        let alone = end.past(&WORDS.marks.year).unwrap_or(end);
        !feet && alone.eat("'’").is_none() && (alone.at > end.at || !end.sees(char::is_alphabetic))
    });
    (quarter || elided || WORDS.short_year_before.has(at.previous_word())).then_some((in_full(year), end))
}

/// `FY26`, `'26년` and `'26.6.30`.
fn abbreviated<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let Some((year, end)) = short_year(at) else {
        // Business Korean drops the century with no mark. It may still be a length of time.
        let (year, end) = marked(at.digits(2, 2), &WORDS.marks.year).filter(|(year, _)| (20..40).contains(year))?;
        if end.spaced().past(&WORDS.duration_after).is_none() {
            found.add(at, end, date(Some(in_full(year)), None, None), Force::Hint);
        }
        return None;
    };
    if let Some((month, day, end)) = end.eat(".").and_then(|dot| month_and_day(dot.maybe(" "), ".")) {
        return found.firm(at, end, date(Some(year), Some(month), Some(day)));
    }
    let end = end.past(&WORDS.marks.year).or((!measured(end)).then_some(end))?;
    found.firm(at, end, date(Some(year), None, None))
}

fn month_and_day<'a>(at: Cursor<'a>, separator: &str) -> Option<(u32, u32, Cursor<'a>)> {
    let (month, mark) = month(at)?;
    let (day, end) = day(mark.eat(separator)?.maybe(" "))?;
    (!measured(end) && !end.eat("-/").is_some_and(Cursor::sees_digit)).then_some((month, day, end))
}

/// `6.30(화)`, `6. 30.` and `06-30`, none of which a number would be written as.
fn yearless<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (month, day, end) = month_and_day(at, ".-")?;
    let written = at.up_to(end);
    let weekday = end.maybe(".").maybe(" ").past(&WORDS.bracketed_weekdays).is_some();
    let dotted = written.contains(". ") && end.eat(".").is_some();
    let padded = written.starts_with('0') && written.len() == 5;
    (weekday || dotted || padded).then(|| found.firm(at, end, date(None, Some(month), Some(day))))?
}

pub fn year(at: Cursor) -> Part {
    at.digits(4, 4).filter(|(year, end)| (1000..2200).contains(year) && !continues(*end))
}

fn month(at: Cursor) -> Part {
    at.digits(1, 2).filter(|(month, _)| (1..=12).contains(month))
}

fn day(at: Cursor) -> Part {
    at.digits(1, 2).filter(|(day, _)| (1..=31).contains(day))
}

/// Whether the digits before this are only the start of a larger number.
fn continues(end: Cursor) -> bool {
    end.eat(",").is_some_and(|comma| comma.digits(3, 3).is_some())
}

/// Whether the digits before this belong to an amount or a time.
fn measured(end: Cursor) -> bool {
    let next = end.maybe(" ");
    let unit = next.past(&UNITS.spelt).is_some_and(|after| after.ends_word() && next.past(&UNITS.prefixes).is_none());
    let scaled = next.past(&WORDS.scales.english).is_some() || end.past(&WORDS.scales.korean).is_some();
    unit || scaled || continues(end) || end.eat(".:").is_some_and(Cursor::sees_digit)
}

fn date(year: Option<u32>, month: Option<u32>, day: Option<u32>) -> Reading {
    Reading::Date(Date { year, month, day })
}

fn year_first<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (year, mark) = year(at)?;
    let separator = mark.up_to(mark.eat("-./")?);
    let past = |at: Cursor<'a>| at.eat(separator).map(|next| if separator == "." { next.maybe(" ") } else { next });
    let month_start = past(mark)?;
    let (month, end) = month(month_start)?;
    if let Some((day, end)) = past(end).and_then(day) {
        found.firm(at, end, date(Some(year), Some(month), Some(day)));
        // The end of 2026.1.1~12.31 leaves its year out.
        if let Some(start) = end.maybe(".").spaced().eat("~∼–").map(Cursor::spaced)
            && let Some((last_month, last_day, end)) = month_and_day(start, separator)
        {
            let year = year + u32::from((last_month, last_day) < (month, day));
            return found.firm(start, end, date(Some(year), Some(last_month), Some(last_day)));
        }
        return Some(end.eat("T").filter(|time| time.sees_digit()).unwrap_or(end));
    }
    let dotted = separator == "." && end.eat(".").is_some() && month_start.at > mark.at + 1;
    if year < 1900 || measured(end) || end.at - month_start.at == 1 && !dotted {
        return None;
    }
    // 2011-12 is also a season, and 2026.06 also a number.
    if (year + 1) % 100 == month {
        found.add(at, end, date(Some(year + 1), None, None), Force::Firm);
    }
    if separator == "." && !dotted {
        found.firm(at, end, Reading::Amount(Decimal::parse(at.up_to(end))?, Of::Nothing));
    }
    found.firm(at, end, date(Some(year), Some(month), None))
}

/// `7/3/2026` is the third of July or the seventh of March, and is read as both.
fn year_last<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (first, mark) = day(at)?;
    let separator = mark.up_to(mark.eat("-./")?);
    let (second, next) = day(mark.skip(1))?;
    let next = next.eat(separator)?;
    let short = || next.digits(2, 2).filter(|_| separator == "/").map(|(year, end)| (2000 + year, end));
    let (year, end) = year(next).or_else(short).filter(|_| first.min(second) <= 12)?;
    for (month, day) in [(first, second), (second, first)].into_iter().filter(|(month, _)| *month <= 12) {
        found.firm(at, end, date(Some(year), Some(month), Some(day)));
    }
    Some(end)
}

/// `20260703` and `26.7.3` may be dates, but are first of all a number and a version.
fn compact<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let dotted = || {
        let (year, mark) = at.digits(2, 2)?;
        let (month, mark) = mark.eat(".")?.digits(1, 2)?;
        let (day, end) = mark.eat(".")?.digits(1, 2)?;
        Some(((2000 + year) * 10000 + month * 100 + day, end))
    };
    let (all, end) = at.digits(8, 8).or_else(dotted).filter(|(_, end)| !measured(*end))?;
    let (year, month, day) = (all / 10000, all / 100 % 100, all % 100);
    if (1990..2100).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day) {
        let is_padded = end.at - at.at == 8;
        let has_weekday = end.maybe(".").maybe(" ").past(&WORDS.bracketed_weekdays).is_some();
        let force = if is_padded || has_weekday { Force::Firm } else { Force::Hint };
        found.add(at, end, date(Some(year), Some(month), Some(day)), force);
    }
    None
}

fn decade<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (year, mark) = year(at).filter(|(year, _)| year % 10 == 0)?;
    found.firm(at, mark.past(&WORDS.decade_marks)?, Reading::Decade(year))
}

/// `2019-20` and `2019~2021년`.
fn years<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (first, mark) = year(at)?;
    let next = mark.eat("-–~/")?;
    let short = || next.digits(2, 2).map(|(year, end)| (first / 100 * 100 + year, end));
    let (last, end) = year(next).or_else(short).filter(|(last, _)| *last > first)?;
    let end = end.past(&WORDS.marks.year).or((!measured(end)).then_some(end))?;
    found.firm(at, mark, date(Some(first), None, None));
    found.firm(next, end, date(Some(last), None, None))
}

fn marked<'a>(part: Part<'a>, mark: &Table) -> Part<'a> {
    part.and_then(|(number, end)| {
        Some((number, end.past(mark).or_else(|| end.eat(" ")?.past(mark).filter(|end| end.ends_word()))?))
    })
}

fn korean<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let marks = &WORDS.marks;
    let full = marked(year(at), &marks.year);
    let short = || marked(at.digits(2, 2), &marks.year).map(|(year, end)| (in_full(year), end));
    let written_year = full.or_else(short);
    let year = written_year.map(|(year, _)| year);
    let next = written_year.map_or(at, |(_, end)| end.spaced());
    if let Some((first, mark)) = month(next)
        && let Some(second) = mark.eat("~-–∼·,").map(Cursor::spaced)
        && let Some((last, end)) = marked(month(second), &marks.month)
    {
        found.firm(at, mark, date(year, Some(first), None));
        return found.firm(second, end, date(year, Some(last), None));
    }
    let Some((month, end)) = marked(month(next), &marks.month) else {
        return found.firm(at, full?.1, date(year, None, None));
    };
    let written_day = day(end.spaced());
    let first = marked(written_day, &marks.day);
    let second = first.or(written_day).and_then(|(_, end)| {
        let start = end.spaced().eat("~-–∼·,")?.spaced();
        marked(day(start), &marks.day).map(|last| (start, last))
    });
    let Some((day, end)) = first.or(written_day.filter(|_| second.is_some())) else {
        return found.firm(at, end, date(year, Some(month), None));
    };
    found.firm(at, end, date(year, Some(month), Some(day)));
    second.map_or(Some(end), |(start, (day, end))| found.firm(start, end, date(year, Some(month), Some(day))))
}

fn month_name(at: Cursor) -> Part {
    let (month, end) = at.word(&WORDS.months)?;
    let name = at.up_to(end);
    let after_day =
        at.run_back(|c| c == ' ').follows(|c| c.is_ascii_digit()) && (name != "may" || year(end.spaced()).is_some());
    let verb = at.sees(char::is_lowercase) && WORDS.verb_months.has(name) && !after_day;
    let dot = end.eat(".").filter(|dot| name.len() <= 4 && dot.spaced().sees_digit());
    (!verb).then_some((u32::from(*month), dot.unwrap_or(end)))
}

fn english_day(at: Cursor) -> Part {
    let (day, end) = day(at)?;
    let plain = (!measured(end) && !end.sees(|c| c.is_ascii_alphabetic())).then_some(end);
    Some((day, end.past(&WORDS.ordinal_marks).or(plain)?))
}

/// One day, or two joined as a range, each with where it starts and ends.
fn days(at: Cursor) -> Option<Vec<(Cursor, u32, Cursor)>> {
    let (first, end) = english_day(at)?;
    let mut days = vec![(at, first, end)];
    if let Some(start) = end.spaced().past(&WORDS.range_marks).or(end.spaced().eat("+&")).map(Cursor::spaced)
        && let Some((last, end)) = english_day(start).filter(|(last, _)| *last > first)
    {
        days.push((start, last, end));
    }
    Some(days)
}

fn trailing_year(at: Cursor) -> Part {
    // A server's log puts the time straight after it: 03/Jul/2026:09:30.
    if let Some(slash) = at.eat("/") {
        return year(slash);
    }
    let next = at.maybe(",-").spaced();
    year(next.past(&WORDS.marks.of).map_or(next, Cursor::spaced)).filter(|(_, end)| !measured(*end))
}

/// Records each day of a range, the first from `start` and the last up to the year or `end`.
fn spread<'a>(
    start: Cursor,
    days: &[(Cursor, u32, Cursor<'a>)],
    month: u32,
    end: Cursor<'a>,
    found: &mut Found,
) -> Option<Cursor<'a>> {
    let (year, end) = trailing_year(end).map_or((None, end), |(year, end)| (Some(year), end));
    for (index, &(from, day, to)) in days.iter().enumerate() {
        let (from, to) = (if index == 0 { start } else { from }, if index + 1 == days.len() { end } else { to });
        found.firm(from, to, date(year, Some(month), Some(day)));
    }
    Some(end)
}

fn day_first<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let days = days(at)?;
    let next = days.last()?.2.maybe("-./").spaced();
    let (month, end) = month_name(next.past(&WORDS.marks.of).map_or(next, Cursor::spaced))?;
    spread(at, &days, month, end, found)
}

fn month_first<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (month, end) = month_name(at)?;
    if let Some(days) = days(end.spaced()) {
        return spread(at, &days, month, days.last()?.2, found);
    }
    if let Some((year, end)) = trailing_year(end) {
        return found.firm(at, end, date(Some(year), Some(month), None));
    }
    // April and June are also people.
    let dated = at.sees(char::is_uppercase) && WORDS.before_month.has(at.previous_word());
    found.add(at, end, date(None, Some(month), None), if dated { Force::Firm } else { Force::Hint })
}
