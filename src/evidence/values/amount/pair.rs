//! Parses two small numbers that together are a fraction or a date: `2/3`, `6/15`, `3분의 2`.

use super::unit::{are_counters, read_unit};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::date::{DAYS, date_with_day};
use crate::evidence::values::{Interpretation, ValueCollector};

/// Parses `2/3`, `6/15`, `9/26~28` or `3분의 2`.
pub fn parse_pair<'a>(at: TextCursor<'a>, values: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (first, first_end) = at.eat_digits(1, 4)?;
    if let Some((numerator, end)) = read_korean_numerator(first_end, first) {
        values.add_firm(at, end, Interpretation::SlashPair(numerator, first));
        return Some(end);
    }

    let (second, end) = first_end.eat("/")?.eat_digits(1, 4)?;
    if starts_own_amount(end) {
        return None;
    }
    values.add_firm(at, end, Interpretation::SlashPair(first, second));
    Some(parse_last_day(end, first, second, values).unwrap_or(end))
}

/// Reads the `분의 2` of `3분의 2`, in which the denominator comes first.
fn read_korean_numerator(at: TextCursor, denominator: u32) -> Option<(u32, TextCursor)> {
    let start = at.eat_word(&VALUE_WORDS.marks.fraction)?.skip_two_spaces();
    let (numerator, end) = start.eat_digits(1, 4)?;
    let is_measure = read_unit(end).is_some_and(|(units, _)| !are_counters(units));
    if numerator >= denominator || is_measure {
        return None;
    }
    Some((numerator, end))
}

/// Whether the digits after the slash go on as an amount of their own: `3/4.5`, `10/20 kg`.
fn starts_own_amount(digits_end: TextCursor) -> bool {
    if digits_end.eat(".,").is_some_and(TextCursor::next_is_digit) {
        return true;
    }
    let korean_word_follows = digits_end
        .eat(" ")
        .is_some_and(|next| next.next_is(is_hangul));
    !korean_word_follows && read_unit(digits_end).is_some()
}

/// Parses the end of `9/26~28` or `9/26(금)~28(일)`, which leaves its month out.
fn parse_last_day<'a>(
    at: TextCursor<'a>,
    month: u32,
    first_day: u32,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let mark = at.eat_word(&VALUE_WORDS.bracketed_weekdays).unwrap_or(at);
    let start = mark.eat("~∼–")?;
    let (day, end) = start.eat_digits(1, 2)?;
    if day <= first_day || !DAYS.contains(&day) || end.next_is_one_of("/") {
        return None;
    }
    values.add_firm(start, end, date_with_day(None, month, day));
    Some(end)
}
