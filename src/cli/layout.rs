//! Lays out lists for people, as a table or as blocks of indented text.

use unicode_width::UnicodeWidthStr;

use super::output::CliOutput;
use crate::base::error::Result;
use crate::base::phrase::Phrase;
use crate::base::text::{
    escape_for_terminal, escape_for_terminal_line, fit_to_width, truncate_to_width,
};

/// What stands in the place of a value that is missing.
pub const DASH: &str = "–";

/// The value as text, or a dash if there is none.
pub fn or_dash(value: Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => DASH.to_owned(),
    }
}

/// Untrusted text as a cell: escaped, on one line, and at most `max_width` columns wide.
pub fn short_cell(text: &str, max_width: usize) -> String {
    truncate_to_width(&escape_for_terminal_line(text), max_width)
}

/// Prints `rows` in aligned columns under `headings`, which has commas between the headings.
/// The caller must have escaped the cells.
pub fn print_table(
    headings: &Phrase,
    mut rows: Vec<Vec<String>>,
    if_empty: &Phrase,
    out: CliOutput,
) -> Result<()> {
    if rows.is_empty() {
        return out.print_phrase(if_empty);
    }
    let headings = headings.text(out.lang);
    rows.insert(0, headings.split(',').map(str::to_owned).collect());

    let mut widths = vec![0; rows[0].len()];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }
    out.print_lines(rows.iter().map(|row| table_line(row, &widths)))
}

fn table_line(row: &[String], widths: &[usize]) -> String {
    let cells: Vec<String> = row
        .iter()
        .zip(widths)
        .map(|(cell, width)| fit_to_width(cell, *width))
        .collect();
    let mut line = cells.join("  ");
    line.truncate(line.trim_end().len());
    line
}

/// A piece of text under a heading of one line, such as a journal entry or a search hit.
pub struct TextBlock {
    pub heading: String,
    pub text: String,
}

/// Escapes and prints each block, with its text indented and a blank line between blocks.
pub fn print_blocks(
    blocks: impl ExactSizeIterator<Item = TextBlock>,
    if_empty: &Phrase,
    out: CliOutput,
) -> Result<()> {
    if blocks.len() == 0 {
        return out.print_phrase(if_empty);
    }
    out.write(|stdout| {
        for (index, block) in blocks.enumerate() {
            if index > 0 {
                writeln!(stdout)?;
            }
            writeln!(stdout, "{}", escape_for_terminal_line(&block.heading))?;
            for line in escape_for_terminal(&block.text).lines() {
                if !line.trim().is_empty() {
                    writeln!(stdout, "  {line}")?;
                }
            }
        }
        Ok(())
    })
}

/// Adds the line `→ hint` under `text`, if there is a hint.
pub fn with_hint_below(text: &str, hint: Option<&str>) -> String {
    match hint {
        Some(hint) => format!("{text}\n    → {hint}"),
        None => text.to_owned(),
    }
}
