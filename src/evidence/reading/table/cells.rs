//! Reads the figure in one cell of a table, without the work of parsing its whole row.

use std::borrow::Cow;

use super::ParsedTable;
use crate::evidence::reading::notation::UnitNotation;
use crate::evidence::values::{self, Interpretation, NormalizedText, ValueCertainty};

/// Only this much of a cell is read to tell whether it is a figure.
const MAX_SCANNED_BYTES: usize = 64;
/// A figure has at most this many letters, as `12 kg` has.
const MAX_FIGURE_LETTERS: usize = 2;
/// A cell is parsed as a number only if it is this short and has a digit near its start.
const MAX_FIGURE_BYTES: usize = 32;
const MAX_BYTES_TO_FIRST_DIGIT: usize = 8;

/// Whether a cell is a figure, such as `$1,200`, and not words, a date or a year.
pub fn is_numeric_cell(cell: &str) -> bool {
    let cell = &cell[..cell.floor_char_boundary(MAX_SCANNED_BYTES)];
    let cell = &*NormalizedText::new(cell).text;
    let mut firm_values = values::scan_values(cell);
    firm_values.retain(|value| value.certainty == ValueCertainty::Firm);

    !firm_values.is_empty()
        && firm_values
            .iter()
            .all(|value| matches!(value.interpretation, Interpretation::Amount(..)))
        && cell.chars().filter(|c| c.is_alphabetic()).count() <= MAX_FIGURE_LETTERS
        && UnitNotation::parse(cell).scale.is_none()
}

/// Returns the number of a cell such as `74500`, `$1,200` or `(120)`, without the table's scale.
pub fn parse_cell_number(cell: &str, table: &ParsedTable) -> Option<f64> {
    let has_early_digit = cell
        .bytes()
        .take(MAX_BYTES_TO_FIRST_DIGIT)
        .any(|byte| byte.is_ascii_digit());
    if !has_early_digit || cell.len() > MAX_FIGURE_BYTES {
        return None;
    }
    let cell = if table.uses_decimal_comma {
        with_decimal_point(cell)
    } else {
        cell.into()
    };

    // The scanner is too slow for every cell of a very long table. Most cells are plain numbers,
    // dates such as 2026-07-03, or identifiers such as A102.
    if let Ok(number) = cell.parse() {
        return Some(number);
    }
    let is_date = cell.matches('-').count() > 1;
    let is_identifier =
        cell.starts_with(|c: char| c.is_ascii_alphabetic()) && !cell.contains([' ', '$']);
    if is_date || is_identifier {
        return None;
    }

    for value in values::scan_cell_values(&cell) {
        if let Interpretation::Amount(number, _) = value.interpretation
            && value.certainty == ValueCertainty::Firm
        {
            return Some(number.to_f64());
        }
    }
    None
}

/// Rewrites `1.234,5` as `1,234.5`. A cell with no decimal comma stays as it is.
pub fn with_decimal_point(cell: &str) -> Cow<'_, str> {
    let Some((whole, fraction)) = cell.rsplit_once(',') else {
        return cell.into();
    };
    let decimal_places = fraction.bytes().take_while(u8::is_ascii_digit).count();
    let has_decimal_comma = (1..=2).contains(&decimal_places)
        && whole.ends_with(|c: char| c.is_ascii_digit())
        && !whole.contains(',');
    if !has_decimal_comma {
        return cell.into();
    }
    format!("{}.{fraction}", whole.replace('.', ",")).into()
}
