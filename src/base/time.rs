//! Reads and shows dates and lengths of time as people write them.

use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::phrase::{Phrase, say};

/// These are lengths of time in seconds.
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// A duration of a century or more is refused.
const MAX_DURATION: Duration = Duration::from_hours(100 * 365 * 24);

const YEAR_DIGITS: usize = 4;
const MONTH_NAME_FORMATS: [&str; 4] = ["%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y"];

/// Reads a time that has a UTC offset. A time without one is ambiguous, so it gives `None`, and the
/// caller does better to use the file's own time.
pub fn parse_offset_timestamp(text: &str) -> Option<Timestamp> {
    text.trim().parse().ok()
}

/// Reads a date that has the year first or the month in letters. `03/07/2026` gives `None`, because
/// it could be either of two days.
pub fn parse_civil_date(text: &str) -> Option<Date> {
    let numbers: Vec<&str> = text
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .collect();
    if let [year, month, day, ..] = numbers[..]
        && year.len() == YEAR_DIGITS
    {
        // In `2026 10:15`, the second and third numbers are a time of day.
        if has_colon_within_digits(text, year.len() + month.len() + day.len()) {
            return None;
        }
        return Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok();
    }

    let text = normalize_date(text);
    for format in MONTH_NAME_FORMATS {
        if let Ok(date) = Date::strptime(format, &text) {
            return Some(date);
        }
    }
    if numbers.len() == 1 {
        return Date::strptime("%Y%m%d", &text).ok();
    }
    None
}

/// Whether a colon comes before the end of the first `digit_count` digits of `text`.
fn has_colon_within_digits(text: &str, digit_count: usize) -> bool {
    let Some((before_colon, _)) = text.split_once(':') else {
        return false;
    };
    before_colon.matches(char::is_numeric).count() < digit_count
}

/// Turns `Sept. 3rd, 2026` into `sep 3 2026`.
fn normalize_date(text: &str) -> String {
    let text = text.to_lowercase();
    let words: Vec<&str> = text
        .split([' ', ',', '.', '-', '/'])
        .filter(|word| !word.is_empty())
        .map(normalize_date_word)
        .collect();
    words.join(" ")
}

fn normalize_date_word(word: &str) -> &str {
    if word == "sept" {
        return "sep";
    }
    for ordinal_suffix in ["st", "nd", "rd", "th"] {
        if let Some(day) = word.strip_suffix(ordinal_suffix)
            && day.parse::<u8>().is_ok()
        {
            return day;
        }
    }
    word
}

/// Reads `30m`, `1h 30m`, `7 days`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, Phrase> {
    let text = text.trim().to_lowercase();
    match parse_seconds(&text).or_else(|| parse_duration_with_units(&text)) {
        Some(duration) if duration < MAX_DURATION => Ok(duration),
        _ => Err(say!("error.bad_span", text = &text)),
    }
}

fn parse_seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn parse_duration_with_units(text: &str) -> Option<Duration> {
    let span: Span = text.parse().ok()?;
    let signed = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    Duration::try_from(signed).ok()
}

/// Says how long ago `since` was, in one short unit. Hours are used for up to two days.
pub fn age_phrase(since: Timestamp, now: Timestamp) -> Phrase {
    let seconds = now.duration_since(since).as_secs();
    if seconds < MINUTE {
        say!("age.now")
    } else if seconds < HOUR {
        say!("age.minutes", n = seconds / MINUTE)
    } else if seconds < 2 * DAY {
        say!("age.hours", n = seconds / HOUR)
    } else {
        say!("age.days", n = seconds / DAY)
    }
}

/// Formats a time without its year, as in `07-03 14:05:09`.
pub fn format_date_time(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at).strftime("%m-%d %H:%M:%S").to_string()
}

/// Formats the time between two moments as a stopwatch does: `5:09`, or `1:05:09`.
pub fn format_elapsed(since: Timestamp, until: Timestamp) -> String {
    let total = until.duration_since(since).as_secs().max(0);
    let hours = total / HOUR;
    let minutes = total % HOUR / MINUTE;
    let seconds = total % MINUTE;
    if hours == 0 {
        format!("{minutes}:{seconds:02}")
    } else {
        format!("{hours}:{minutes:02}:{seconds:02}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_in_every_unambiguous_spelling() {
        for text in [
            "2026-07-03",
            "2026. 7. 3.",
            "2026/7/3",
            "2026년 7월 3일",
            "July 3, 2026",
            "3 Jul 2026",
            "20260703",
        ] {
            assert_eq!(
                parse_civil_date(text),
                Some(jiff::civil::date(2026, 7, 3)),
                "{text}"
            );
        }
        assert_eq!(parse_civil_date("03/07/2026"), None);
    }

    #[test]
    fn a_span_has_a_unit_or_is_seconds() {
        for (text, seconds) in [
            ("30m", 1800),
            ("1H 30M", 5400),
            ("7d", 604_800),
            ("5", 5),
            ("0s", 0),
        ] {
            assert_eq!(
                parse_duration(text),
                Ok(Duration::from_secs(seconds)),
                "{text}"
            );
        }
        assert!(
            parse_duration("soon").is_err()
                && parse_duration("-5s").is_err()
                && parse_duration("1e18").is_err()
        );
    }
}
