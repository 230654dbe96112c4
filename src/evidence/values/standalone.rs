//! Parses units and scales that have no number, as a table's title or heading gives them.
//!
//! They are hints, which let a bare `12` in the table match a claim's `12%` or `12억 원`.

use super::cursor::TextCursor;
use super::{Interpretation, ValueCollector};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{UNITS, VALUE_WORDS};

/// Parses the `%` of `Share (%)`.
pub fn parse_unit<'a>(at: TextCursor<'a>, values: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (units, end) = at.lookup_word(&UNITS.by_spelling)?;
    values.add_hint(at, end, Interpretation::StandaloneUnit(units));
    Some(end)
}

/// Parses `단위 천원`, wherever it stands in a title.
pub fn parse_announced_scale<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if !at.next_is(is_hangul) {
        return None;
    }
    let scale_start = at.eat_word(&VALUE_WORDS.marks.heading)?.skip_two_spaces();
    let (power, scale_end) = scale_start.lookup_word(&VALUE_WORDS.scales.headings)?;
    let end = scale_end.skip_two_spaces().eat_word(&UNITS.by_spelling)?;

    values.add_hint(at, end, Interpretation::StandaloneScale(*power));
    Some(end)
}

/// Parses `(억 원)`, `(단위: 백만 원)`, `($M)` or `(in millions)`.
pub fn parse_bracketed_scale<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let scales = &VALUE_WORDS.scales;
    let inside = at.eat("(")?.skip_optional_word(&VALUE_WORDS.marks.heading);
    let (power, scale_end) = match inside.eat_word(&UNITS.prefixes) {
        // A single letter is a scale only after a currency.
        Some(currency_end) => {
            let scale_start = currency_end.skip_two_spaces();
            scale_start
                .lookup_word(&scales.headings)
                .or_else(|| scale_start.lookup_word(&scales.letters))?
        }
        None => inside.lookup_word(&scales.headings)?,
    };
    let end = scale_end
        .skip_two_spaces()
        .eat_word(&UNITS.by_spelling)
        .unwrap_or(scale_end);
    if !end.next_is_one_of("),") {
        return None;
    }

    values.add_hint(at, end, Interpretation::StandaloneScale(*power));
    Some(end)
}
