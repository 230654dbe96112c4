//! Dates and lengths of time as people write them.

use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::phrase::{Phrase, say};

/// A moment with its offset. One without an offset is ambiguous, and the file's own time is better.
pub fn parse_offset_timestamp(text: &str) -> Option<Timestamp> {
    text.trim().parse().ok()
}

/// A date with the year first, or with the month in letters. `03/07/2026` could be two days.
pub fn parse_civil_date(text: &str) -> Option<Date> {
    let numbers: Vec<&str> = text
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .collect();
    if let [year, month, day, ..] = numbers[..]
        && year.len() == 4
    {
        // A year and a time of day are no date.
        let is_clock = text.split_once(':').is_some_and(|(before, _)| {
            before.matches(char::is_numeric).count() < 4 + month.len() + day.len()
        });
        return Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
            .ok()
            .filter(|_| !is_clock);
    }
    let text = text.to_lowercase();
    let plain = |word| match word {
        "sept" => "sep",
        word => ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|end| word.strip_suffix(end))
            .filter(|day| day.parse::<u8>().is_ok())
            .unwrap_or(word),
    };
    let text = text
        .split([' ', ',', '.', '-', '/'])
        .filter(|word| !word.is_empty())
        .map(plain)
        .collect::<Vec<_>>()
        .join(" ");
    let forms = ["%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y"]
        .into_iter()
        .chain((numbers.len() == 1).then_some("%Y%m%d"));
    forms
        .into_iter()
        .find_map(|form| Date::strptime(form, &text).ok())
}

/// `30m`, `1h 30m`, `7 days`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, Phrase> {
    let text = text.trim().to_lowercase();
    let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let spelt = || {
        let span: Span = text.parse().ok()?;
        span.to_duration(SpanRelativeTo::days_are_24_hours())
            .ok()?
            .try_into()
            .ok()
    };
    let a_century = Duration::from_secs(100 * 365 * 24 * 3600);
    seconds()
        .or_else(spelt)
        .filter(|span| *span < a_century)
        .ok_or_else(|| say!("error.bad_span", text = &text))
}

/// How long ago, in one short unit.
pub fn age_phrase(since: Timestamp, now: Timestamp) -> Phrase {
    match now
        .duration_since(since)
        .max(SignedDuration::ZERO)
        .as_secs()
        / 60
    {
        0 => say!("age.now"),
        minutes @ ..60 => say!("age.minutes", n = minutes),
        minutes @ ..2880 => say!("age.hours", n = minutes / 60),
        minutes => say!("age.days", n = minutes / 1440),
    }
}

/// The date and the time of day.
pub fn format_date_time(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at).strftime("%m-%d %H:%M:%S").to_string()
}

/// A stopwatch reading.
pub fn format_elapsed(since: Timestamp, until: Timestamp) -> String {
    match until.duration_since(since).as_secs().max(0) {
        seconds @ ..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        seconds => format!(
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        ),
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
