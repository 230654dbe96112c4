//! The tables of a text: Markdown tables, CSV files, and rows pasted from a spreadsheet or
//! terminal.
//!
//! [`find_tables`] returns a [`ParsedTable`] for each, which records only where its cells are. The
//! `line` module reads a row's values when they are needed.
//!
//! | File | Job |
//! |---|---|
//! | `embedded` | Finds the tables that stand among prose |
//! | `delimited` | Reads rows with commas, semicolons or tabs |
//! | `header` | Reads what the heading rows and the unit line say about each column |
//! | `unit_line` | Finds the line that gives a table its scale |
//! | `cells` | Reads the figure in one cell |

mod cells;
mod delimited;
mod embedded;
mod header;
mod unit_line;

use std::ops::Range;

use super::parts;
use crate::evidence::sources::Source;
use header::TableHeader;

pub use cells::{is_numeric_cell, parse_cell_number, with_decimal_point};
pub use header::ColumnHeading;

/// Returns the tables of `source`, in order.
pub fn find_tables(source: &Source) -> Vec<ParsedTable> {
    let mut tables = if parts::is_delimited_file(source) {
        delimited::read_file(source)
    } else {
        embedded::find_embedded_tables(source)
    };
    let unit_lines = unit_line::find_unit_lines(source, &tables);
    for (table, unit_line) in tables.iter_mut().zip(unit_lines) {
        table.header = header::parse_table_header(table, source, unit_line);
    }
    tables
}

#[derive(Default)]
pub struct ParsedTable {
    /// All the rows, including those of the header.
    pub rows: Vec<ParsedTableRow>,
    /// The bytes of each cell in the source's text, row after row.
    cells: Vec<Range<u32>>,
    /// Whether `1,5` is one and a half. Spreadsheets that write it so put semicolons between cells.
    pub uses_decimal_comma: bool,
    /// Whether a Markdown rule such as `|---|---|` marks the first row as a header.
    has_header_rule: bool,
    pub header: TableHeader,
}

pub struct ParsedTableRow {
    /// The row's first line. A quoted cell may go on over more lines.
    pub line: usize,
    /// The indices of the row's cells among those of the table.
    cells: Range<u32>,
}

impl ParsedTable {
    /// Adds a row whose `cells` count from the byte `offset` of the source's text.
    fn push_row(
        &mut self,
        line: usize,
        offset: usize,
        cells: impl IntoIterator<Item = Range<usize>>,
    ) {
        let first_cell = self.cells.len() as u32;
        for cell in cells {
            self.cells
                .push((offset + cell.start) as u32..(offset + cell.end) as u32);
        }
        self.rows.push(ParsedTableRow {
            line,
            cells: first_cell..self.cells.len() as u32,
        });
    }

    pub fn first_line(&self) -> usize {
        self.rows.first().map_or(0, |row| row.line)
    }

    pub fn last_line(&self) -> usize {
        self.rows.last().map_or(0, |row| row.line)
    }

    /// Returns the bytes of the cells of `row` in the source's text.
    pub fn cell_ranges(&self, row: &ParsedTableRow) -> impl Iterator<Item = Range<usize>> {
        let cells = &self.cells[row.cells.start as usize..row.cells.end as usize];
        cells
            .iter()
            .map(|cell| cell.start as usize..cell.end as usize)
    }

    pub fn cell_texts<'a>(&self, row: &ParsedTableRow, source: &'a Source) -> Vec<&'a str> {
        self.cell_ranges(row)
            .map(|cell| source.text()[cell].trim())
            .collect()
    }

    /// Returns the rows below the header.
    pub fn body_rows(&self) -> &[ParsedTableRow] {
        &self.rows[self.header.row_count..]
    }

    /// Returns the index of the row that starts on `line`, or else of the row before that line.
    pub fn row_index_at(&self, line: usize) -> usize {
        self.rows
            .partition_point(|row| row.line <= line)
            .saturating_sub(1)
    }
}

/// Returns the text of a row that is only a title across the table, such as `| Europe | | |`.
pub fn title_of_row<'a>(cells: &[&'a str]) -> Option<&'a str> {
    let mut filled_cells = cells.iter().filter(|cell| !cell.is_empty());
    let title = filled_cells.next()?;
    if cells.len() <= 2 || filled_cells.next().is_some() {
        return None;
    }
    Some(title)
}
