//! Times of day: 15:00, 3 pm, 오후 3시 반, and ranges of two that share a half of the day.

use super::{Force, Found, Reading, Time, number};
use crate::gate::cursor::Cursor;
use crate::gate::lexicon::{DayPart, UNITS, WORDS};

#[derive(Clone, Copy)]
struct Clock<'a> {
    start: Cursor<'a>,
    hour: u32,
    minute: u32,
    second: u32,
    part: Option<DayPart>,
    /// Whether anything but its place in a range says that this is a time.
    marked: bool,
    end: Cursor<'a>,
}

pub fn read<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    if let Some(end) = stamp(at, found) {
        return Some(end);
    }
    let mut first = clock(at, false)?;
    let mark = first.end.spaced().past(&WORDS.range_marks);
    let second = mark.and_then(|mark| clock(mark.spaced(), first.marked)).filter(|second| second.marked);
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
fn stamp<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (digits, end) = at.digits(4, 4).filter(|(_, end)| at.at == 0 && end.eat(" ").is_some())?;
    let (hour, minute) = (digits / 100, digits % 100);
    if hour >= 24 || minute >= 60 {
        return None;
    }
    let time = Reading::Time(Time { minutes: hour * 60 + minute, seconds: 0, either_half: false });
    if hour < 10 {
        return found.firm(at, end, time);
    }
    found.add(at, end, time, Force::Hint);
    None
}

/// After another time, as in "7pm-8.25", a point may part the hours from the minutes.
fn clock(start: Cursor, follows_a_time: bool) -> Option<Clock> {
    let marks = &WORDS.marks;
    let before = start.word(&WORDS.day_parts);
    let at = before.map_or(start, |(_, end)| end.spaced());
    let spelt = || at.word(&WORDS.numerals.english).map(|(hour, end)| (u32::from(*hour), end));
    let (hour, mut end) = at.digits(1, 2).or_else(|| number::native_numeral(at)).or_else(spelt)?;
    let sixtieths = |at| Cursor::digits(at, 2, 2).filter(|(count, _)| *count < 60);
    let (mut minute, mut second, mut marked) = (0, 0, false);
    let dotted = end.eat(".").and_then(sixtieths).filter(|(_, end)| {
        end.spaced().past(&WORDS.day_parts).is_some() || follows_a_time && end.spaced().past(&UNITS.spelt).is_none()
    });
    if let Some(minutes) = end.eat(":").and_then(sixtieths).or(dotted) {
        ((minute, end), marked) = (minutes, true);
        if let Some((seconds, after)) = end.eat(":").and_then(sixtieths) {
            (second, end) = (seconds, past_zone(after));
        }
    } else if let Some(mark) = end.spaced().past(&marks.hour).filter(|_| end.spaced().past(&UNITS.spelt).is_none()) {
        // "두 시장" and "한시적" hold no time.
        let attached = at.sees_digit() && end.eat(" ").is_none();
        (end, marked) = (Some(mark).filter(|mark| attached || mark.ends_word())?, true);
        if let Some(half) = end.spaced().past(&WORDS.halves).filter(|half| half.ends_word()) {
            (minute, end) = (30, half);
        }
        for (field, mark) in [(&mut minute, &marks.minute), (&mut second, &marks.second)] {
            if let Some((count, after)) =
                end.spaced().digits(1, 2).and_then(|(count, at)| Some((count, at.past(mark)?)))
            {
                (*field, end) = (count, after);
            }
        }
    }
    let mut part = before.map(|(part, _)| *part);
    let after = end.spaced().word(&WORDS.day_parts).filter(|_| hour <= 12 && end.spaced().sees(|c| c.is_ascii()));
    if let Some((own, after)) = after {
        (part, end, marked) = (Some(*own), after, true);
    }
    (hour <= 24).then_some(Clock { start, hour, minute, second, part, marked, end })
}

/// Past the fraction and offset of a timestamp, which are not values of their own.
fn past_zone(at: Cursor) -> Cursor {
    let at = at.eat(".").filter(|point| point.sees_digit()).map_or(at, |point| point.run(|c| c.is_ascii_digit()));
    let offset =
        at.eat("+-").and_then(|sign| sign.digits(4, 4).or_else(|| sign.digits(2, 2)?.1.eat(":")?.digits(2, 2)));
    offset.map(|(_, end)| end).filter(|end| end.eat(":").is_none()).unwrap_or(at.maybe("Z"))
}

fn record<'a>(clock: Clock<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let hour = match (clock.part, clock.hour) {
        (_, hour @ 13..) | (None, hour) => hour % 24,
        (Some(DayPart::Night), hour @ 6..=11)
        | (Some(DayPart::Midday), hour @ (..7 | 12))
        | (Some(DayPart::Pm), hour) => hour % 12 + 12,
        (Some(_), hour) => hour % 12,
    };
    let either_half = clock.part.is_none() && (1..=12).contains(&clock.hour) && clock.start.eat("0").is_none();
    let time = Time { minutes: hour * 60 + clock.minute, seconds: clock.second, either_half };
    found.firm(clock.start, clock.end, Reading::Time(time))
}
