//! The left-to-right pass that finds the values of a line.
//!
//! At each position it tries the most specific form first, so the 15 of a date is never also a
//! count.

use super::cursor::{TextCursor, is_letter};
use super::{
    Interpretation, NormalizedText, ScannedValue, ValueCertainty, ValueCollector, amount, date,
    identifier, markup, numbering, standalone, time,
};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{UNITS, VALUE_START_WORDS, VALUE_WORDS};

/// A figure still fills its cell with this many other bytes beside it.
const MAX_BYTES_BESIDE_FIGURE: usize = 4;

/// Returns the values of one line, with their ranges in it.
pub fn scan_values(line: &str) -> Vec<ScannedValue> {
    let normalized = NormalizedText::new(line);
    let line_start = TextCursor::new(&normalized.text, 0);
    let mut values = ValueCollector::default();

    let mut at = numbering::skip_line_number(line_start);
    add_section_number(at, &mut values);
    while let Some(first) = at.peek() {
        at = match parse_value(at, first, &mut values) {
            Some(end) => end,
            None => skip_token(at, first),
        };
    }

    let label_end = numbering::eat_row_label(line_start).map_or(0, |end| end.offset);
    let page_number_start = markup::find_page_number(&normalized.text).unwrap_or(usize::MAX);
    for value in &mut values.0 {
        if value.range.start < label_end || value.range.start >= page_number_start {
            value.certainty = ValueCertainty::Hint;
        }
        value.range = normalized.original_range(value.range.clone());
    }
    values.0
}

/// Returns the values of a table's cell. Brackets around the whole figure make it negative, so
/// `(120)` loses its positive reading.
pub fn scan_cell_values(cell: &str) -> Vec<ScannedValue> {
    let mut values = scan_values(cell);
    let Some(first) = values
        .iter()
        .find(|value| value.certainty != ValueCertainty::Hint)
    else {
        return values;
    };
    let range = first.range.clone();

    let is_bracketed_figure = cell.get(range.clone()).is_some_and(|written| {
        written.contains('(')
            && written.len() + MAX_BYTES_BESIDE_FIGURE
                >= NormalizedText::new(cell).text.trim().len()
    });
    // The brackets of "thirty (30) days" give no negative reading.
    if is_bracketed_figure
        && values
            .iter()
            .any(|value| value.range == range && is_negative_amount(value))
    {
        values.retain(|value| value.range != range || !is_positive_amount(value));
    }
    values
}

fn is_negative_amount(value: &ScannedValue) -> bool {
    matches!(value.interpretation, Interpretation::Amount(number, _) if number.is_negative())
}

fn is_positive_amount(value: &ScannedValue) -> bool {
    matches!(value.interpretation, Interpretation::Amount(number, _) if !number.is_negative())
}

/// Adds the section number that ends at `end` as a hint. The 4.4 of `## 4.4 Changes` may be a
/// release as well as a section, so it can match a claim's 4.4.
fn add_section_number(end: TextCursor, values: &mut ValueCollector) {
    if !end.previous_is(|c| c.is_ascii_digit()) {
        return;
    }
    let start = end.skip_back_while(|c| c.is_ascii_digit() || c == '.');
    if parse_figure(start, values).is_some() {
        for value in &mut values.0 {
            value.certainty = ValueCertainty::Hint;
        }
    }
}

/// Skips a word or a character that starts no value. `first` is the character at the cursor.
fn skip_token(at: TextCursor, first: char) -> TextCursor {
    if first.is_ascii_alphanumeric() {
        at.skip_while(|c| c.is_ascii_alphanumeric())
    } else if is_hangul(first) {
        at.skip_while(is_hangul)
    } else {
        at.skip(first.len_utf8())
    }
}

/// Tries the parsers of the forms that can start with `first`, the character at the cursor.
fn parse_value<'a>(
    at: TextCursor<'a>,
    first: char,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    match first {
        ' ' | ',' => None,
        '0'..='9' => eat_non_value_term(at)
            .or_else(|| parse_fixed_phrase(at, values))
            .or_else(|| parse_figure(at, values)),
        '[' => numbering::eat_footnote_marker(at),
        '(' => numbering::eat_inline_item_number(at)
            .or_else(|| identifier::parse_phone_number(at, values))
            .or_else(|| amount::parse_bracketed_amount(at, values))
            .or_else(|| date::parse_bracketed_weekday(at, values))
            .or_else(|| standalone::parse_bracketed_scale(at, values)),
        '+' => {
            identifier::parse_phone_number(at, values).or_else(|| amount::parse_amount(at, values))
        }
        '-' | '.' | '–' | '△' | '▽' | '▼' | '▲' => amount::parse_amount(at, values),
        '=' => markup::eat_formula_cell(at),
        '%' => standalone::parse_unit(at, values),
        _ if is_letter(first) => {
            parse_word(at, values).or_else(|| standalone::parse_announced_scale(at, values))
        }
        // A currency sign starts `$(1,200)` and `$1,200`.
        _ if at.next_is_word(&UNITS.prefixes) => {
            amount::parse_bracketed_amount(at, values).or_else(|| amount::parse_amount(at, values))
        }
        _ => None,
    }
}

/// Skips a word that has a digit or a numeral in it and is not a value: `B2B`, `one-pager`.
fn eat_non_value_term(at: TextCursor) -> Option<TextCursor> {
    at.eat_word(&VALUE_WORDS.terms)
}

/// Parses a value that is written in figures: `2026-07-03`, `15:00`, `1.2.0`, `340 tickets`.
fn parse_figure<'a>(at: TextCursor<'a>, values: &mut ValueCollector) -> Option<TextCursor<'a>> {
    identifier::parse_address(at, values)
        .or_else(|| identifier::parse_hash(at, values))
        .or_else(|| date::parse_quarters(at, values))
        .or_else(|| date::parse_date(at, values))
        .or_else(|| time::parse_time_of_day(at, values))
        .or_else(|| identifier::parse_digit_groups(at, values))
        .or_else(|| amount::parse_amount(at, values))
        .or_else(|| identifier::parse_alphanumeric_id(at, values))
}

/// Parses a value that starts with a letter: `example.com`, `July 3`, `세 명`, `OPS-212`.
fn parse_word<'a>(at: TextCursor<'a>, values: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let letters_end = at.skip_while(|c| c.is_ascii_alphabetic());
    let may_be_identifier = letters_end.offset > at.offset
        && letters_end.next_is(|c| c.is_ascii_digit() || "-_.:@+/".contains(c));

    if may_be_identifier {
        let end = identifier::parse_address(at, values)
            .or_else(|| identifier::parse_hash(at, values))
            .or_else(|| eat_non_value_term(at));
        if end.is_some() {
            return end;
        }
    }
    if let Some(end) = amount::parse_marked_sum(at, values) {
        return Some(end);
    }
    if at.next_is_word(&VALUE_START_WORDS) {
        let end = parse_fixed_phrase(at, values)
            .or_else(|| date::parse_date(at, values))
            .or_else(|| time::parse_time_of_day(at, values))
            .or_else(|| amount::parse_amount(at, values));
        if end.is_some() {
            return end;
        }
    }
    if may_be_identifier {
        return identifier::parse_alphanumeric_id(at, values);
    }
    None
}

/// Parses a listed phrase by the plain spelling that it stands for: "half an hour" as `30 min`.
fn parse_fixed_phrase<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let ((certainty, plain_spelling), end) = at.lookup_word(&VALUE_WORDS.phrases)?;
    let starts_longer_word = at.next_is(is_hangul) && !end.is_at_word_end();
    // Digits may touch the phrase only as a year, as in 3Q26.
    let runs_into_digits = end.previous_is(|c| c.is_ascii())
        && end.next_is_digit()
        && date::parse_two_digit_year(end).is_none();
    // 2H is a half of the year, and 2h is two hours.
    let is_hours = at.next_is_digit() && end.previous_is(|c| c == 'h');
    if starts_longer_word || runs_into_digits || is_hours {
        return None;
    }

    let first_new = values.0.len();
    parse_figure(TextCursor::new(plain_spelling, 0), values);
    for value in &mut values.0[first_new..] {
        value.range = at.offset..end.offset;
        if value.certainty != ValueCertainty::Hint {
            value.certainty = *certainty;
        }
    }
    Some(end)
}
