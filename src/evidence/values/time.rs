//! Parses times of day: `15:00`, `3 pm`, `오후 3시 반`, and ranges such as `2-4 pm`.

use super::cursor::TextCursor;
use super::{Interpretation, TimeOfDay, ValueCollector, number};
use crate::evidence::lexicon::{DayPart, UNITS, VALUE_WORDS, WordTable};

/// Parses one time, or a range of two.
pub(super) fn parse_time_of_day<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if let Some((time, end)) = read_log_stamp(at) {
        if at.next_is_one_of("0") {
            values.add_firm(at, end, Interpretation::Time(time));
            return Some(end);
        }
        // 1430 may as well be a number, so the text is left for the other parsers.
        values.add_hint(at, end, Interpretation::Time(time));
    }

    let mut first = ClockTime::read(at, false)?;
    let Some(mut second) = read_range_end(&first) else {
        if !first.is_marked_as_time {
            return None;
        }
        first.add_to(values);
        return Some(first.end);
    };

    if first.hour % 12 <= second.hour % 12 {
        // Both ends of "2-4 pm" are in the same half of the day. Those of "11-2 pm" are not.
        first.day_part = first.day_part.or(second.day_part);
        second.day_part = second.day_part.or(first.day_part);
    } else if !first.is_marked_as_time && second.day_part.is_none() && first.hour > 12 {
        return None;
    }
    first.add_to(values);
    second.add_to(values);
    Some(second.end)
}

/// Whether [`parse_time_of_day`] would take the text at the cursor.
pub fn starts_time_of_day(at: TextCursor) -> bool {
    parse_time_of_day(at, &mut ValueCollector::default()).is_some()
}

/// Reads the four digits that start a line of a log: `0610 doors opened`.
fn read_log_stamp(at: TextCursor) -> Option<(TimeOfDay, TextCursor)> {
    if at.offset != 0 {
        return None;
    }
    let (digits, end) = at.eat_digits(4, 4)?;
    let hour = digits / 100;
    let minute = digits % 100;
    if hour >= 24 || minute >= 60 || !end.next_is_one_of(" ") {
        return None;
    }
    let time = TimeOfDay {
        minutes: hour * 60 + minute,
        seconds: 0,
        is_am_pm_ambiguous: false,
    };
    Some((time, end))
}

/// Reads the `-4 pm` of `2-4 pm`.
fn read_range_end<'a>(first: &ClockTime<'a>) -> Option<ClockTime<'a>> {
    let mark_end = first
        .end
        .skip_two_spaces()
        .eat_word(&VALUE_WORDS.range_marks)?;
    let second = ClockTime::read(mark_end.skip_two_spaces(), first.is_marked_as_time);
    second.filter(|second| second.is_marked_as_time)
}

/// A time as it is written, before its part of the day is applied to the hour.
struct ClockTime<'a> {
    start: TextCursor<'a>,
    hour: u32,
    minute: u32,
    second: u32,
    day_part: Option<DayPart>,
    /// Whether minutes, "pm" or 시 show that this is a time. A bare number is a time only as the
    /// start of a range.
    is_marked_as_time: bool,
    end: TextCursor<'a>,
}

impl<'a> ClockTime<'a> {
    /// Reads `15:00:30`, `3 pm`, `오후 3시 반` or a bare `3`. If it `follows_time`, as in
    /// "7pm-8.25", a point may stand between the hour and the minutes.
    fn read(start: TextCursor<'a>, follows_time: bool) -> Option<Self> {
        let leading_day_part = start.lookup_word(&VALUE_WORDS.day_parts);
        let hour_start = leading_day_part.map_or(start, |(_, end)| end.skip_two_spaces());
        let (hour, hour_end) = read_hour(hour_start)?;
        if hour > 24 {
            return None;
        }
        let mut time = Self {
            start,
            hour,
            minute: 0,
            second: 0,
            day_part: leading_day_part.map(|(day_part, _)| *day_part),
            is_marked_as_time: false,
            end: hour_end,
        };

        if let Some((minute, minute_end)) = read_minutes_after_separator(hour_end, follows_time) {
            time.minute = minute;
            time.end = minute_end;
            time.is_marked_as_time = true;
            time.read_seconds_after_colon();
        } else if let Some(mark_end) = eat_hour_mark(hour_end) {
            // "두 시장" and "한시적" are not times.
            let mark_touches_digits = hour_start.next_is_digit() && !hour_end.next_is_one_of(" ");
            if !mark_touches_digits && !mark_end.is_at_word_end() {
                return None;
            }
            time.end = mark_end;
            time.is_marked_as_time = true;
            time.read_worded_minutes_and_seconds();
        }
        time.read_trailing_day_part();
        Some(time)
    }

    /// Reads on over the `:30` of `15:00:30`.
    fn read_seconds_after_colon(&mut self) {
        if let Some((second, end)) = self.end.eat(":").and_then(read_below_sixty) {
            self.second = second;
            self.end = skip_fraction_and_zone(end);
        }
    }

    /// Reads on over the ` 반` of `3시 반`, or the ` 20분 5초` of `3시 20분 5초`.
    fn read_worded_minutes_and_seconds(&mut self) {
        if let Some(end) = self.end.skip_two_spaces().eat_word(&VALUE_WORDS.halves)
            && end.is_at_word_end()
        {
            self.minute = 30;
            self.end = end;
        }
        if let Some((minute, end)) = read_marked_count(self.end, &VALUE_WORDS.marks.minute) {
            self.minute = minute;
            self.end = end;
        }
        if let Some((second, end)) = read_marked_count(self.end, &VALUE_WORDS.marks.second) {
            self.second = second;
            self.end = end;
        }
    }

    /// Reads on over ` pm` or ` in the morning`. A Korean part of the day never follows its time.
    fn read_trailing_day_part(&mut self) {
        let next = self.end.skip_two_spaces();
        if self.hour <= 12
            && next.next_is(|c| c.is_ascii())
            && let Some((day_part, end)) = next.lookup_word(&VALUE_WORDS.day_parts)
        {
            self.day_part = Some(*day_part);
            self.end = end;
            self.is_marked_as_time = true;
        }
    }

    /// Returns the hour on the 24-hour clock: 23 for `밤 11시`, 2 for `밤 2시`, 14 for `낮 2시`.
    fn hour_of_day(&self) -> u32 {
        match (self.day_part, self.hour) {
            (_, hour @ 13..) | (None, hour) => hour % 24,
            (Some(DayPart::Night), hour @ 6..=11)
            | (Some(DayPart::Midday), hour @ (..7 | 12))
            | (Some(DayPart::Pm), hour) => hour % 12 + 12,
            (Some(_), hour) => hour % 12,
        }
    }

    fn add_to(&self, values: &mut ValueCollector) {
        // The leading zero of 09:00 shows the 24-hour clock.
        let is_am_pm_ambiguous = self.day_part.is_none()
            && (1..=12).contains(&self.hour)
            && !self.start.next_is_one_of("0");
        let time = TimeOfDay {
            minutes: self.hour_of_day() * 60 + self.minute,
            seconds: self.second,
            is_am_pm_ambiguous,
        };
        values.add_firm(self.start, self.end, Interpretation::Time(time));
    }
}

/// Reads `3`, `세` or `three`.
fn read_hour(at: TextCursor) -> Option<(u32, TextCursor)> {
    if let Some(hour) = at
        .eat_digits(1, 2)
        .or_else(|| number::parse_native_korean_numeral(at))
    {
        return Some(hour);
    }
    let (&hour, end) = at.lookup_word(&VALUE_WORDS.numerals.english)?;
    Some((hour.into(), end))
}

/// Reads the `:25` of `8:25`, or the `.25` of `8.25 pm` and of `7pm-8.25`.
fn read_minutes_after_separator(
    hour_end: TextCursor,
    follows_time: bool,
) -> Option<(u32, TextCursor)> {
    if let Some(minute_start) = hour_end.eat(":") {
        return read_below_sixty(minute_start);
    }
    let (minute, end) = read_below_sixty(hour_end.eat(".")?)?;
    let next = end.skip_two_spaces();
    let is_time = next.next_is_word(&VALUE_WORDS.day_parts)
        || (follows_time && !next.next_is_word(&UNITS.by_spelling));
    if !is_time {
        return None;
    }
    Some((minute, end))
}

/// Reads two digits from `00` to `59`.
fn read_below_sixty(at: TextCursor) -> Option<(u32, TextCursor)> {
    at.eat_digits(2, 2).filter(|(count, _)| *count < 60)
}

/// Skips `시` or ` o'clock`, but not the 시 that starts the unit `시간`.
fn eat_hour_mark(hour_end: TextCursor) -> Option<TextCursor> {
    let start = hour_end.skip_two_spaces();
    let end = start.eat_word(&VALUE_WORDS.marks.hour)?;
    if start.next_is_word(&UNITS.by_spelling) {
        return None;
    }
    Some(end)
}

/// Reads one or two digits and the `mark` after them: ` 20분`.
fn read_marked_count<'a>(at: TextCursor<'a>, mark: &WordTable) -> Option<(u32, TextCursor<'a>)> {
    let (count, digits_end) = at.skip_two_spaces().eat_digits(1, 2)?;
    Some((count, digits_end.eat_word(mark)?))
}

/// Skips the `.250+09:00` or `Z` that ends a timestamp. Neither is a value of its own.
fn skip_fraction_and_zone(seconds_end: TextCursor) -> TextCursor {
    let fraction_end = match seconds_end.eat(".") {
        Some(digits) if digits.next_is_digit() => digits.skip_while(|c| c.is_ascii_digit()),
        _ => seconds_end,
    };
    match eat_zone_offset(fraction_end) {
        // In "09:00:00-10:30:00" the dash starts a second time.
        Some(end) if !end.next_is_one_of(":") => end,
        _ => fraction_end.eat_optional("Z"),
    }
}

/// Skips `+0900` or `+09:00`.
fn eat_zone_offset(at: TextCursor) -> Option<TextCursor> {
    let digits_start = at.eat("+-")?;
    if let Some((_, end)) = digits_start.eat_digits(4, 4) {
        return Some(end);
    }
    let (_, hours_end) = digits_start.eat_digits(2, 2)?;
    let (_, end) = hours_end.eat(":")?.eat_digits(2, 2)?;
    Some(end)
}
