//! Recognises the marks that a document's rendition has beside its text. None of them is a value.

use super::cursor::{MAX_TOKEN_BYTES, TextCursor};
use crate::evidence::lexicon::VALUE_WORDS;

const STRIKE_MARK: &str = "~~";
const RAISED_SIGNS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾";
const MAX_PAGE_DIGITS: usize = 4;

/// A fast test, which is false for a text in which [`eat_mark`] finds nothing.
pub fn may_have_marks(text: &str) -> bool {
    text.contains(STRIKE_MARK) || text.contains(|c| c == '^' || is_raised_sign(c))
}

/// Skips struck text, or the mark of a note: `~~90~~`, `[^1]`, `^(주1)`, or the `¹` of `1,200¹`.
pub fn eat_mark(at: TextCursor) -> Option<TextCursor> {
    let rest = at.rest();
    match at.peek()? {
        '~' => eat_struck_text(at),
        '[' if rest.starts_with("[^") => {
            let label_end = at
                .skip("[^".len())
                .skip_while(|c| c.is_alphanumeric() || c == '-');
            label_end.eat("]")
        }
        '^' if rest.starts_with("^(") => at.skip_while(|c| !matches!(c, ')' | '|' | '\n')).eat(")"),
        // After a letter, the sign may belong to a unit: m².
        first if is_raised_sign(first) && at.previous_is(|c| c.is_ascii_digit() || c == ')') => {
            Some(at.skip_while(is_raised_sign))
        }
        _ => None,
    }
}

fn is_raised_sign(c: char) -> bool {
    !c.is_ascii() && c <= '⁾' && RAISED_SIGNS.contains(c)
}

/// Skips `~~90~~`. In a chat, tildes also lengthen a word or make a range: `네~~ 좋아요~~`, `3~~5`.
fn eat_struck_text(at: TextCursor) -> Option<TextCursor> {
    let inside = at.rest().strip_prefix(STRIKE_MARK)?;
    let struck = &inside[..inside.find(STRIKE_MARK)?];
    let is_range =
        at.previous_is(|c| c.is_ascii_digit()) && struck.starts_with(|c: char| c.is_ascii_digit());
    if struck.is_empty() || struck.trim() != struck || struck.contains('\n') || is_range {
        return None;
    }
    Some(at.skip(struck.len() + 2 * STRIKE_MARK.len()))
}

/// Skips a cell that shows a spreadsheet's formula for want of its result: `=SUM(B2:B5)`, `=C4-1`.
pub fn eat_formula_cell(at: TextCursor) -> Option<TextCursor> {
    if at
        .skip_back_while(|c| c == ' ')
        .previous_is(|c| !"|\t".contains(c))
    {
        return None;
    }
    let start = at.eat("=")?;
    let rest = start.rest();
    let cell = &rest[..rest.find(['|', '\t']).unwrap_or(rest.len())];
    let formula = cell[..cell.floor_char_boundary(MAX_TOKEN_BYTES)].trim_end();

    let name_end = start.skip_while(|c| c.is_ascii_uppercase() || c == '.');
    let calls_function = name_end.offset > start.offset && name_end.next_is_one_of("(");
    let names_sheet =
        formula.contains('!') && formula.starts_with(|c: char| c == '\'' || c.is_alphabetic());
    let is_arithmetic = formula.starts_with(|c: char| c != ' ')
        && formula.contains(|c: char| c.is_ascii_uppercase() || "+*/".contains(c))
        && formula
            .chars()
            .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "$+-*/^%&.,:() ".contains(c));
    if !calls_function && !names_sheet && !is_arithmetic {
        return None;
    }
    Some(start.skip(cell.len()))
}

/// Returns where the number of a page starts, if it ends `line` as in a footer: `Page 3`,
/// `Confidential | Page 1 of 2`, `- 3 -`.
pub fn find_page_number(line: &str) -> Option<usize> {
    let line = line.trim_end();
    if let Some(before_dash) = line.strip_suffix(['-', '–', '—']) {
        // The first dash is gone if the line was taken for an item of a list.
        let digits = before_dash
            .trim_start_matches(['-', '–', '—', ' '])
            .strip_suffix(' ')?;
        let (_, end) = TextCursor::new(digits, 0).eat_digits(1, MAX_PAGE_DIGITS)?;
        return if end.rest().is_empty() { Some(0) } else { None };
    }
    if !line.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }

    let last_part = line
        .rsplit(['|', '·', '•', '–', '—', '-'])
        .next()?
        .trim_start();
    let start = TextCursor::new(line, line.len() - last_part.len());
    let word_end = start.eat_word(&VALUE_WORDS.marks.page)?.skip_two_spaces();
    let (_, page_end) = word_end.eat_digits(1, MAX_PAGE_DIGITS)?;
    let total_start = page_end
        .skip_two_spaces()
        .skip_optional_word(&VALUE_WORDS.marks.of)
        .eat_optional("/")
        .skip_two_spaces();
    if !total_start.rest().bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(start.offset)
}
