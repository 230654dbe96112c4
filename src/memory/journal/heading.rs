//! Reads the date and the time in an entry's heading.
//!
//! Sophie writes `## 2026-07-03 09:30`. People also write `## July 3, 2026`, `## 2026년 7월 3일`,
//! `## Refunds (2026-07-03)` and more. Every spelling that is not ambiguous is understood.

use jiff::civil::{Date, Time};

use crate::base::text::to_nfc;
use crate::base::time::parse_civil_date;

const MAX_DATE_CHARS: usize = 32;
/// A date has at most three numbers: the year, the month and the day.
const MAX_DATE_NUMBERS: usize = 3;
const YEAR_DIGITS: usize = 4;
const MIN_YEAR: i16 = 1970;
/// What may stand between a heading's date or time and its title.
const TITLE_LEAD_IN: [char; 11] = [' ', ']', ')', '*', '-', '–', '—', ':', '|', '·', ','];

/// Reads exactly `## 2026-07-03 09:30`, with or without the time. Nearly every heading has this
/// form, so it is read by position, which is fast.
pub fn parse_sophie_heading(line: &str) -> Option<(Date, Option<Time>)> {
    let rest = line.as_bytes().strip_prefix(b"## ")?;
    let (date, clock) = rest.split_first_chunk::<10>()?;
    let [c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2] = *date else {
        return None;
    };
    let year = i16::from(two_digits(c1, c2)?) * 100 + i16::from(two_digits(y1, y2)?);
    let date = Date::new(year, two_digits(m1, m2)?, two_digits(d1, d2)?).ok()?;

    match *clock {
        [] => Some((date, None)),
        [b' ', h1, h2, b':', m1, m2] => {
            let time = Time::new(two_digits(h1, h2)?, two_digits(m1, m2)?, 0, 0).ok()?;
            Some((date, Some(time)))
        }
        _ => None,
    }
}

fn two_digits(tens: u8, ones: u8) -> Option<i8> {
    if !tens.is_ascii_digit() || !ones.is_ascii_digit() {
        return None;
    }
    Some(((tens - b'0') * 10 + (ones - b'0')) as i8)
}

/// Returns the date that `text` starts with, after any punctuation, and the rest of the text. The
/// text up to the end of each of its first numbers is tried in turn.
pub fn split_leading_date(text: &str) -> Option<(Date, &str)> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let number_ends = text
        .char_indices()
        .take(MAX_DATE_CHARS)
        .filter(|(_, c)| c.is_ascii_digit())
        .map(|(offset, _)| offset + 1)
        .filter(|end| !text[*end..].starts_with(char::is_numeric));

    for end in number_ends.take(MAX_DATE_NUMBERS) {
        let (candidate, rest) = text.split_at(end);
        if has_year_in_place(candidate)
            && let Some(date) = parse_civil_date(&to_nfc(candidate))
            && date.year() >= MIN_YEAR
        {
            return Some((date, rest.strip_prefix(['일', '.']).unwrap_or(rest)));
        }
    }
    None
}

/// Returns whether the year comes last in a date with English words, or first in any other. So
/// `Sprint 2026 3 4` and `12 of 2026/3/4` are not dates.
fn has_year_in_place(date: &str) -> bool {
    if date.contains(|c: char| c.is_ascii_alphabetic()) {
        date.bytes().rev().take_while(u8::is_ascii_digit).count() == YEAR_DIGITS
    } else {
        date.bytes().take_while(u8::is_ascii_digit).count() >= YEAR_DIGITS
    }
}

/// Returns the first date that follows a space or a bracket, as in `Refunds (2026-07-03)`.
pub fn find_later_date(title: &str) -> Option<Date> {
    for (offset, _) in title.match_indices([' ', '(', '[']) {
        if let Some((date, _)) = split_leading_date(&title[offset + 1..]) {
            return Some(date);
        }
    }
    None
}

/// Splits what follows a heading's date into the time, if it starts with one, and the title.
pub fn split_leading_time(text: &str) -> (Option<Time>, &str) {
    match parse_leading_time(text) {
        Some((time, title)) => (Some(time), title.trim_start_matches(TITLE_LEAD_IN)),
        None => (None, text.trim_start_matches(TITLE_LEAD_IN)),
    }
}

/// Reads `9:30 PM`, `21:30` or `T21:30:00`, and returns the time and the rest of the text.
fn parse_leading_time(text: &str) -> Option<(Time, &str)> {
    let text = text.strip_prefix('T').unwrap_or(text);
    let text = text.trim_start_matches([' ', ',']);
    let clock_end = text.find(|c: char| !c.is_ascii_digit() && c != ':');
    let (clock, rest) = text.split_at(clock_end.unwrap_or(text.len()));
    if !clock.contains(':') {
        return None;
    }

    if let Some((am_or_pm, title)) = rest.trim_start().split_at_checked(2)
        && !title.starts_with(char::is_alphanumeric)
        && let Ok(time) = Time::strptime("%I:%M %p", format!("{clock} {am_or_pm}"))
    {
        return Some((time, title));
    }
    let time = Time::strptime("%H:%M", clock).or_else(|_| clock.parse());
    Some((time.ok()?, rest))
}

/// Returns the three numbers that a title starts with, if they look like a date. `03/07/2026` does,
/// but the version `1.2.3` does not, because it starts and ends with a single digit.
pub fn leading_date_lookalike(title: &str) -> Option<&str> {
    let start = title
        .trim_start_matches(['[', '*'])
        .split(|c: char| !c.is_ascii_digit() && !"./-".contains(c))
        .next()?;
    let numbers: Vec<&str> = start
        .split(['.', '/', '-'])
        .filter(|number| !number.is_empty())
        .collect();
    match numbers[..] {
        [first, _, last] if first.len() > 1 || last.len() > 1 => Some(start),
        _ => None,
    }
}
