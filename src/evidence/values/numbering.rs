//! Recognises numbers that only number something, such as a list item or a footnote, so that the
//! scanner does not take them for values.

use super::cursor::TextCursor;
use super::date;
use crate::evidence::lexicon::VALUE_WORDS;

/// Skips the number that opens a heading or a list item, if there is one: `## 4.4 Changes`,
/// `2. Send it`, `(2) Send it`.
pub fn skip_line_number(line_start: TextCursor) -> TextCursor {
    let text_start = line_start.skip_while(|c| matches!(c, ' ' | '#' | '>' | '-' | '+' | '•'));
    let is_heading = line_start.text_until(text_start).contains("# ");
    if is_heading && let Some(end) = eat_section_number(text_start) {
        return end;
    }
    eat_item_number(text_start).unwrap_or(line_start)
}

/// Skips the `4.4` of `4.4 Changes`.
fn eat_section_number(at: TextCursor) -> Option<TextCursor> {
    at.eat_digits(1, 2)?;
    let end = at.skip_while(|c| c.is_ascii_digit() || c == '.');
    if !at.text_until(end).contains('.') || !end.next_is_one_of(" ") {
        return None;
    }
    Some(end)
}

/// Skips `2. `, `2) ` or `(2) `.
fn eat_item_number(at: TextCursor) -> Option<TextCursor> {
    let (_, digits_end) = at.eat_optional("(").eat_digits(1, 3)?;
    let end = digits_end.eat(".)")?.eat(" ")?;
    // With nothing after it, "(150)" is a figure of a table. "6. 30." is a date.
    if end.rest().trim().is_empty() || date::starts_date(at) {
        return None;
    }
    Some(end)
}

/// Skips a word and a number that label a row: `Claim 3:`, `[F1]`.
pub fn eat_row_label(line_start: TextCursor) -> Option<TextCursor> {
    let word_start = line_start.eat_optional("[(");
    let word_end = word_start.skip_while(char::is_alphabetic);
    let (_, digits_end) = word_end
        .eat_optional(" -")
        .eat_optional("#")
        .eat_digits(1, 2)?;
    let end = digits_end.eat_optional(" ").eat(":.)]|—")?;
    if end.next_is_digit()
        || !VALUE_WORDS
            .numbering
            .contains(word_start.text_until(word_end))
    {
        return None;
    }
    Some(end)
}

/// Skips `[1]` or `[^1]`.
pub fn eat_footnote_marker(at: TextCursor) -> Option<TextCursor> {
    let (_, digits_end) = at.eat("[")?.eat_optional("^").eat_digits(1, 2)?;
    digits_end.eat("]")
}

/// Skips the number of an item within a sentence: the `(2) ` of `(1) this (2) that`.
pub fn eat_inline_item_number(at: TextCursor) -> Option<TextCursor> {
    let (_, digit_end) = at.eat("(")?.eat_digits(1, 1)?;
    let end = digit_end.eat(")")?.eat(" ")?;
    if at.previous_is(char::is_alphanumeric) || !end.next_is(char::is_alphabetic) {
        return None;
    }
    Some(end)
}
