//! Reads the time at which a provider says that a limit ends.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use regex::{Captures, Regex};

const LEAD_IN: &str =
    r"(?:resets?|reset (?:at|on)|resets (?:at|on)|try again (?:at|on)|regain access on|until)";
const MONTHS: &str = "janfebmaraprmayjunjulaugsepoctnovdec";

/// Matches `resets at 2027-01-02T03:04:05Z` and `limit reached|1798859045`.
static EXACT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let timestamp = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::[\d.]+)?(?:Z|[+-]\d\d:\d\d)";
    let seconds = r#"(?:\||resets_?at"?[:=] ?)(?<seconds>\d{10})\b"#;
    Regex::new(&format!(
        r"(?i){LEAD_IN} (?<timestamp>{timestamp})|{seconds}"
    ))
    .ok()
});

/// Matches `resets 3pm (Asia/Seoul)`, `try again at Jan 3rd, 2027 3:14 PM` and
/// `regain access on 2027-01-03 at 00:00 UTC`.
static ON_THE_CLOCK: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let named_day =
        r"(?<month>[a-z]{3})[a-z]* (?<day>\d{1,2})(?:st|nd|rd|th)?(?:, (?<year>\d{4}))?";
    let date = format!(r"(?:(?:(?<date>\d{{4}}-\d\d-\d\d)|{named_day}),? (?:at )?)?");
    let time = r"(?<hour>\d{1,2})(?::(?<minute>\d\d))? ?(?<half>[ap]m\b)?";
    let zone = r" ?(?:\((?<zone>[\w/+-]+)\)|(?<utc>UTC))?";
    Regex::new(&format!(r"(?i){LEAD_IN} {date}{time}{zone}")).ok()
});

/// A time with no zone is in that of `now`, since the agents' programs print local time.
pub fn parse_reset_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Some(found) = EXACT.as_ref()?.captures_iter(message).last() {
        return match found.name("timestamp") {
            Some(timestamp) => timestamp.as_str().parse().ok(),
            None => Timestamp::from_second(found["seconds"].parse().ok()?).ok(),
        };
    }

    let found = ON_THE_CLOCK.as_ref()?.captures(message)?;
    let zone = match found.name("zone") {
        Some(name) => TimeZone::get(name.as_str()).ok()?,
        None if found.name("utc").is_some() => TimeZone::UTC,
        None => now.time_zone().clone(),
    };
    let now = now.with_time_zone(zone.clone());
    let time = clock_time(&found)?;
    let date = match named_date(&found, now.date()) {
        Some(date) => date,
        // The programs leave out the seconds, so the minute that has just begun is still today's.
        None if (time.hour(), time.minute()) >= (now.hour(), now.minute()) => now.date(),
        None => now.date().tomorrow().ok()?,
    };
    Some(
        date.to_datetime(time)
            .to_zoned_datetime(zone)
            .ok()?
            .timestamp(),
    )
}

fn clock_time(found: &Captures) -> Option<Time> {
    let hour: i8 = number(found, "hour")?;
    let minute = number(found, "minute");
    let hour = match found.name("half").map(|half| half.as_str().to_lowercase()) {
        Some(half) if half == "pm" => hour % 12 + 12,
        Some(_) => hour % 12,
        // A bare number, as in "resets 5 times", is no time.
        None => minute.and(Some(hour))?,
    };
    Time::new(hour, minute.unwrap_or(0), 0, 0).ok()
}

/// A date with no year is the next such day.
fn named_date(found: &Captures, today: Date) -> Option<Date> {
    if let Some(date) = found.name("date") {
        return date.as_str().parse().ok();
    }
    let position = MONTHS.find(&found.name("month")?.as_str().to_lowercase())?;
    let month = i8::try_from(position / 3 + 1).ok()?;
    let day = number(found, "day")?;
    let is_past = (month, day) < (today.month(), today.day());
    let year = number(found, "year").unwrap_or(today.year() + i16::from(is_past));
    Date::new(year, month, day).ok()
}

fn number<T: std::str::FromStr>(found: &Captures, name: &str) -> Option<T> {
    found.name(name)?.as_str().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_forms_give_their_time() {
        let now: ZonedDateTime = "2026-12-31T22:30:00+09:00[+09:00]".parse().unwrap();
        for (message, expected) in [
            (
                "You've hit your limit · resets 3pm (UTC)",
                "2026-12-31T15:00:00Z",
            ),
            (
                "5-hour limit reached ∙ resets 2:30am",
                "2026-12-31T17:30:00Z",
            ),
            (
                "Weekly limit reached · resets Jan 3, 10am (UTC)",
                "2027-01-03T10:00:00Z",
            ),
            (
                "You've hit your usage limit. Try again at 11:14 PM.",
                "2026-12-31T14:14:00Z",
            ),
            (
                "or try again at Jan 3rd, 2027 12:05 AM.",
                "2027-01-02T15:05:00Z",
            ),
            (
                "You will regain access on 2027-02-01 at 00:00 UTC.",
                "2027-02-01T00:00:00Z",
            ),
            (
                "Claude AI usage limit reached|1798725600",
                "2026-12-31T14:00:00Z",
            ),
            (
                "resets 9pm (resets at 2027-01-01T00:00:05Z)",
                "2027-01-01T00:00:05Z",
            ),
        ] {
            assert_eq!(
                parse_reset_time(message, &now),
                expected.parse().ok(),
                "{message}"
            );
        }
        assert_eq!(
            parse_reset_time("The counter resets 5 times a day", &now),
            None
        );
    }
}
