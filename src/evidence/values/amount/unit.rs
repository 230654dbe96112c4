//! Reads what a number is an amount of: a known unit, a noun, or the unit in a setting's name.

use crate::base::text::is_hangul;
use crate::evidence::lexicon::{UNITS, Unit, UnitClass, VALUE_WORDS};
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::{AmountUnit, date};

/// After digits these letters make a name and are not units: 5G and 3D, but not 5L or 60W.
const NAME_LETTERS: &str = "GDSHMc";

/// Reads the unit after a number: `18%`, `100여 명`, `30-day`, `5 business days`. Returns every unit
/// that the spelling can stand for, and its end.
pub fn read_unit(number_end: TextCursor) -> Option<(&'static [Unit], TextCursor)> {
    let figure_end = number_end
        .eat_word(&VALUE_WORDS.marks.about)
        .unwrap_or(number_end);
    let mut start = skip_hyphen_or_spaces(figure_end);
    if let Some(filler_end) = start.eat_word(&VALUE_WORDS.fillers) {
        start = skip_hyphen_or_spaces(filler_end);
    }
    let (units, end) = start.lookup_word(&UNITS.by_spelling)?;

    let is_spaced = start.offset > figure_end.offset;
    if names_period(number_end, start)
        || starts_particle(start, end)
        || is_times_sign(start, end)
        || belongs_to_other_word(start, end, is_spaced)
    {
        return None;
    }
    Some((units, end))
}

fn skip_hyphen_or_spaces(at: TextCursor) -> TextCursor {
    at.eat("-").unwrap_or(at.skip_two_spaces())
}

/// The 분 of `4분기` is not a minute, and in "2019 year end" the number is a date.
fn names_period(number_end: TextCursor, unit_start: TextCursor) -> bool {
    let rest = unit_start.rest();
    if rest.starts_with("분기") {
        return true;
    }
    rest.starts_with("year")
        && !rest.starts_with("years")
        && date::parse_year(number_end.skip_back_while(|c| c.is_ascii_digit())).is_some()
}

/// The 부 of `4.2부터` starts a particle, and is not a counter.
fn starts_particle(start: TextCursor, end: TextCursor) -> bool {
    start
        .eat_word(&VALUE_WORDS.particles)
        .is_some_and(|particle_end| particle_end.offset > end.offset && !end.is_at_word_end())
}

/// The x of `46,000 x 2` multiplies, and is not the unit of `2x`.
fn is_times_sign(start: TextCursor, end: TextCursor) -> bool {
    let next = end.eat_optional(" ");
    start.next_is_one_of("xX×") && (next.next_is_digit() || next.next_is_word(&UNITS.prefixes))
}

/// Whether the spelling from `start` to `end` only looks like the number's unit. `is_spaced` says
/// that it does not touch the number.
fn belongs_to_other_word(start: TextCursor, end: TextCursor, is_spaced: bool) -> bool {
    // The 명 of "3 명세서" starts a longer word.
    if start.next_is(is_hangul) {
        return is_spaced && !end.is_at_word_end();
    }

    let is_one_letter =
        end.offset - start.offset == 1 && start.next_is(|c| c.is_ascii_alphabetic());
    if is_one_letter {
        // The t of "3 t-shirts" starts a longer word.
        let starts_compound =
            is_spaced && end.next_is_one_of("-.'&") && end.skip(1).next_is(char::is_alphabetic);
        return start.next_is_one_of(NAME_LETTERS) || starts_compound;
    }

    // The $ of "3 $20 tickets" belongs to the next number.
    is_spaced
        && start.next_is_word(&UNITS.prefixes)
        && end.eat_optional(" ").next_is_digit()
        && !start.next_is(char::is_alphabetic)
}

/// Whether every unit that a spelling can stand for is a counter, as 명 and 개 are.
pub fn are_counters(units: &[Unit]) -> bool {
    units.iter().all(|unit| unit.class == UnitClass::Count)
}

/// Reads the word after a number as what it counts: `340 tickets`. A function word or a particle
/// leaves the number unitless: `340 in May`.
pub fn read_noun(number_end: TextCursor) -> AmountUnit {
    let start = number_end.eat_optional(" -");
    let word = start.text_until(start.skip_while(char::is_alphabetic));
    let is_suffix = start.offset == number_end.offset && number_end.is_at_word_end();
    if word.is_empty() || is_suffix || VALUE_WORDS.function_words.contains(word) {
        return AmountUnit::Unitless;
    }

    let mut stem = [0; 4];
    for (slot, byte) in stem.iter_mut().zip(word.trim_end_matches('s').bytes()) {
        *slot = byte.to_ascii_lowercase();
    }
    AmountUnit::Noun(stem)
}

/// Whether the word after a number is plainly what it counts: it touches the number, it or the
/// next word is an English plural ("3 open risks"), or the number is spelt out.
pub fn is_followed_by_counted_noun(number_end: TextCursor) -> bool {
    let word_start = number_end.eat_optional(" -");
    let word_end = word_start.skip_while(char::is_alphabetic);
    let second_word_end = word_end
        .eat_optional(" ")
        .skip_while(|c| c.is_ascii_lowercase());
    // One letter, such as the k of "360k", does not spell a number.
    let letters_start = number_end.skip_back_while(|c| c.is_ascii_alphabetic());
    let is_spelt_out = number_end.offset - letters_start.offset > 1;

    word_start.offset == number_end.offset
        || follows_plural(word_end)
        || follows_plural(second_word_end)
        || is_spelt_out
}

fn follows_plural(at: TextCursor) -> bool {
    at.previous_is(|c| c == 's') && !VALUE_WORDS.function_words.contains(at.previous_word())
}

/// Returns the unit that a setting's name gives its number: `timeout_ms = 5000`.
pub fn unit_of_setting(number_start: TextCursor) -> Option<&'static [Unit]> {
    let name_end = number_start.skip_back_while(|c| matches!(c, ' ' | ':' | '=' | '"'));
    if !name_end.text_until(number_start).contains([':', '=']) {
        return None;
    }
    let suffix_start = name_end.skip_back_while(|c| c.is_ascii_alphabetic());
    let (units, suffix_end) = suffix_start.lookup_word(&UNITS.by_spelling)?;
    if !suffix_start.previous_is(|c| c == '_') || suffix_end.offset != name_end.offset {
        return None;
    }
    Some(units)
}
