//! Times of day: 15:00, 3 pm, 오후 3시 반, and ranges of two that share a half of the day.

use super::cursor::TextCursor;
use super::{Interpretation, TimeOfDay, ValueCertainty, ValueCollector, number};
use crate::evidence::lexicon::{DayPart, UNITS, VALUE_WORDS};

#[derive(Clone, Copy)]
struct ParsedClockTime<'a> {
    start: TextCursor<'a>,
    hour: u32,
    minute: u32,
    second: u32,
    part: Option<DayPart>,
    /// Whether anything but its place in a range says that this is a time.
    marked: bool,
    end: TextCursor<'a>,
}

pub fn parse_time_of_day<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if let Some(end) = stamp(at, found) {
        return Some(end);
    }
    let mut first = clock(at, false)?;
    let mark = first
        .end
        .skip_two_spaces()
        .eat_word(&VALUE_WORDS.range_marks);
    let second = mark
        .and_then(|mark| clock(mark.skip_two_spaces(), first.marked))
        .filter(|second| second.marked);
    let Some(mut second) = second else {
        return first.marked.then(|| record(first, found))?;
    };
    if first.hour % 12 <= second.hour % 12 {
        (first.part, second.part) = (first.part.or(second.part), second.part.or(first.part));
    } else if !first.marked && second.part.is_none() && first.hour > 12 {
        return None;
    }
    record(first, found);
    record(second, found)
}

/// The `0610` that starts a line of a log. `1430` may as well be a number, so it is read as one too.
fn stamp<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (digits, end) = at
        .eat_digits(4, 4)
        .filter(|(_, end)| at.offset == 0 && end.eat(" ").is_some())?;
    let (hour, minute) = (digits / 100, digits % 100);
    if hour >= 24 || minute >= 60 {
        return None;
    }
    let time = Interpretation::Time(TimeOfDay {
        minutes: hour * 60 + minute,
        seconds: 0,
        is_am_pm_ambiguous: false,
    });
    if hour < 10 {
        return found.add_firm(at, end, time);
    }
    found.add(at, end, time, ValueCertainty::Hint);
    None
}

/// After another time, as in "7pm-8.25", a point may part the hours from the minutes.
fn clock(start: TextCursor, follows_a_time: bool) -> Option<ParsedClockTime> {
    let marks = &VALUE_WORDS.marks;
    let before = start.lookup_word(&VALUE_WORDS.day_parts);
    let at = before.map_or(start, |(_, end)| end.skip_two_spaces());
    let spelt = || {
        at.lookup_word(&VALUE_WORDS.numerals.english)
            .map(|(hour, end)| (u32::from(*hour), end))
    };
    let (hour, mut end) = at
        .eat_digits(1, 2)
        .or_else(|| number::parse_native_korean_numeral(at))
        .or_else(spelt)?;
    let sixtieths = |at| TextCursor::eat_digits(at, 2, 2).filter(|(count, _)| *count < 60);
    let (mut minute, mut second, mut marked) = (0, 0, false);
    let dotted = end.eat(".").and_then(sixtieths).filter(|(_, end)| {
        end.skip_two_spaces()
            .eat_word(&VALUE_WORDS.day_parts)
            .is_some()
            || follows_a_time && end.skip_two_spaces().eat_word(&UNITS.by_spelling).is_none()
    });
    if let Some(minutes) = end.eat(":").and_then(sixtieths).or(dotted) {
        ((minute, end), marked) = (minutes, true);
        if let Some((seconds, after)) = end.eat(":").and_then(sixtieths) {
            (second, end) = (seconds, past_zone(after));
        }
    } else if let Some(mark) = end
        .skip_two_spaces()
        .eat_word(&marks.hour)
        .filter(|_| end.skip_two_spaces().eat_word(&UNITS.by_spelling).is_none())
    {
        // "두 시장" and "한시적" hold no time.
        let attached = at.next_is_digit() && end.eat(" ").is_none();
        (end, marked) = (
            Some(mark).filter(|mark| attached || mark.is_at_word_end())?,
            true,
        );
        if let Some(half) = end
            .skip_two_spaces()
            .eat_word(&VALUE_WORDS.halves)
            .filter(|half| half.is_at_word_end())
        {
            (minute, end) = (30, half);
        }
        for (field, mark) in [(&mut minute, &marks.minute), (&mut second, &marks.second)] {
            if let Some((count, after)) = end
                .skip_two_spaces()
                .eat_digits(1, 2)
                .and_then(|(count, at)| Some((count, at.eat_word(mark)?)))
            {
                (*field, end) = (count, after);
            }
        }
    }
    let mut part = before.map(|(part, _)| *part);
    let after = end
        .skip_two_spaces()
        .lookup_word(&VALUE_WORDS.day_parts)
        .filter(|_| hour <= 12 && end.skip_two_spaces().next_is(|c| c.is_ascii()));
    if let Some((own, after)) = after {
        (part, end, marked) = (Some(*own), after, true);
    }
    (hour <= 24).then_some(ParsedClockTime {
        start,
        hour,
        minute,
        second,
        part,
        marked,
        end,
    })
}

/// Past the fraction and offset of a timestamp, which are not values of their own.
fn past_zone(at: TextCursor) -> TextCursor {
    let at = at
        .eat(".")
        .filter(|point| point.next_is_digit())
        .map_or(at, |point| point.skip_while(|c| c.is_ascii_digit()));
    let offset = at.eat("+-").and_then(|sign| {
        sign.eat_digits(4, 4)
            .or_else(|| sign.eat_digits(2, 2)?.1.eat(":")?.eat_digits(2, 2))
    });
    offset
        .map(|(_, end)| end)
        .filter(|end| end.eat(":").is_none())
        .unwrap_or(at.eat_optional("Z"))
}

fn record<'a>(clock: ParsedClockTime<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let hour = match (clock.part, clock.hour) {
        (_, hour @ 13..) | (None, hour) => hour % 24,
        (Some(DayPart::Night), hour @ 6..=11)
        | (Some(DayPart::Midday), hour @ (..7 | 12))
        | (Some(DayPart::Pm), hour) => hour % 12 + 12,
        (Some(_), hour) => hour % 12,
    };
    let either_half =
        clock.part.is_none() && (1..=12).contains(&clock.hour) && clock.start.eat("0").is_none();
    let time = TimeOfDay {
        minutes: hour * 60 + clock.minute,
        seconds: clock.second,
        is_am_pm_ambiguous: either_half,
    };
    found.add_firm(clock.start, clock.end, Interpretation::Time(time))
}
