//! Reads references to cells, such as `B5`.

use crate::source::readers::sheet::grid::{MAX_COLUMNS, Merge, Position};
use crate::source::rendition::column_letters;

pub fn parse_cell(text: &str) -> Option<Position> {
    let letter_count = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    if !(1..=3).contains(&letter_count) {
        return None;
    }
    let (letters, digits) = text.split_at(letter_count);
    let column = letters.bytes().fold(0, |column, letter| {
        column * 26 + u32::from(letter.to_ascii_uppercase() - b'A') + 1
    });
    if column > MAX_COLUMNS {
        return None;
    }
    Some(Position {
        row: digits.parse::<u32>().ok()?.checked_sub(1)?,
        column: column - 1,
    })
}

pub fn parse_range(text: &str) -> Option<Merge> {
    let (first, last) = text.split_once(':')?;
    Some(Merge {
        first: parse_cell(first)?,
        last: parse_cell(last)?,
    })
}

/// Returns the formula that is written at `from` as it reads when it is copied to `to`.
pub fn move_formula(formula: &str, from: Position, to: Position) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || "$_.".contains(c);
    let mut moved = String::new();
    let mut open_quote = None;
    for piece in formula.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        let end = &piece[word.len()..];
        // A function or a sheet can have a name such as `LOG10` or `Q1`.
        let is_name = open_quote.is_some() || end == "(" || end == "!";
        match move_reference(word, from, to) {
            Some(reference) if !is_name => moved.push_str(&reference),
            _ => moved.push_str(word),
        }
        moved.push_str(end);
        if open_quote == Some(end) {
            open_quote = None;
        } else if open_quote.is_none() && matches!(end, "\"" | "'") {
            open_quote = Some(end);
        }
    }
    moved
}

fn move_reference(word: &str, from: Position, to: Position) -> Option<String> {
    let cell = parse_cell(&word.replace('$', ""))?;
    let shift = |index: u32, from, to| index.checked_add(to)?.checked_sub(from)?.checked_add(1);
    let column = if word.starts_with('$') {
        format!("${}", column_letters(cell.column + 1))
    } else {
        column_letters(shift(cell.column, from.column, to.column)?)
    };
    let row = if word.trim_start_matches('$').contains('$') {
        format!("${}", cell.row + 1)
    } else {
        shift(cell.row, from.row, to.row)?.to_string()
    };
    Some(column + &row)
}
