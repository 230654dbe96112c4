//! Finds the tables of a sheet, and the titles and notes between them.
//!
//! A table starts at a row with several cells. It goes on past blank rows and section titles until
//! a row has headings of its own or does not fit its columns. It is then cut at each empty column
//! that has another table to its right, and each side is laid out again.
//! A band is a run of rows with no blank row between them.

use std::collections::BTreeSet;

use super::cell_kind::{CellKind, is_unit_line};
use super::grid::{Grid, GridCell, Row};
use super::side_by_side;

/// Tables are parted side by side this many times within one another.
const MAX_SPLIT_DEPTH: usize = 3;
/// The rows after a blank one are judged by this many of them.
const SAMPLE_ROWS: usize = 20;
/// A table with this many columns is not continued by a list of two.
const MIN_WIDE_COLUMNS: usize = 4;

pub enum Region<'a> {
    /// Each cell is a line of text.
    Text(Vec<Row<'a>>),
    Table {
        rows: Vec<Row<'a>>,
        /// The columns in which any of the rows has a cell, in order.
        columns: Vec<u16>,
    },
}

pub fn find_regions(grid: &Grid) -> Vec<Region<'_>> {
    let rows: Vec<Row> = grid.cells().chunk_by(|a, b| a.row == b.row).collect();
    let mut finder = RegionFinder {
        grid,
        regions: Vec::new(),
    };
    finder.add_rows(&rows, 0);
    finder.regions
}

struct RegionFinder<'a> {
    grid: &'a Grid,
    regions: Vec<Region<'a>>,
}

/// What the rows of a table have shown so far.
#[derive(Default)]
struct TableShape {
    columns: BTreeSet<u16>,
    /// The last column that a cell reaches, by merging too.
    last_column: u16,
    has_values: bool,
}

impl<'a> RegionFinder<'a> {
    fn add_rows(&mut self, mut rows: &[Row<'a>], depth: usize) {
        while let Some(first) = rows.iter().position(|row| !self.is_text_row(row)) {
            let (length, shape) = self.measure_table(&rows[first..]);
            let mut start = first;
            if first > 0 && self.is_lone_heading(rows[first - 1], rows[first], &shape) {
                start -= 1;
            }
            self.add_text(&rows[..start]);
            self.add_table(&rows[start..first + length], shape, depth);
            rows = &rows[first + length..];
        }
        self.add_text(rows);
    }

    fn add_text(&mut self, rows: &[Row<'a>]) {
        for lines in rows.chunk_by(|above, below| are_adjacent(self.grid, above, below)) {
            self.regions.push(Region::Text(lines.to_vec()));
        }
    }

    fn add_table(&mut self, rows: &[Row<'a>], shape: TableShape, depth: usize) {
        let columns: Vec<u16> = shape.columns.into_iter().collect();
        let starts = side_by_side::find_starts(self.grid, rows, &columns);
        if starts.is_empty() || depth == MAX_SPLIT_DEPTH {
            let rows = rows.to_vec();
            self.regions.push(Region::Table { rows, columns });
            return;
        }
        let side_of = |cell: &GridCell| starts.partition_point(|start| *start <= cell.column);
        let mut sides = vec![Vec::new(); starts.len() + 1];
        for row in rows {
            for cells in row.chunk_by(|a, b| side_of(a) == side_of(b)) {
                sides[side_of(&cells[0])].push(cells);
            }
        }
        for side in sides {
            self.add_rows(&side, depth + 1);
        }
    }

    /// Whether a row cannot start a table: it has one cell, or ends in a unit line.
    fn is_text_row(&self, row: Row) -> bool {
        match row {
            [_] => true,
            [_, last] => is_unit_line(self.grid.text_of(last)),
            [_, second, last] if last.column > second.last_column + 1 => {
                is_unit_line(self.grid.text_of(last)) && self.is_header(row)
            }
            _ => false,
        }
    }

    /// Whether the one cell above a table's first row is the heading of a column.
    fn is_lone_heading(&self, row: Row, below: Row, shape: &TableShape) -> bool {
        let [cell] = row else {
            return false;
        };
        cell.column > below[0].column
            && shape.columns.contains(&cell.column)
            && are_adjacent(self.grid, row, below)
            && !self.is_header(below)
            && !is_unit_line(self.grid.text_of(cell))
    }

    /// Returns how many of `rows` belong to the table that starts at the first.
    fn measure_table(&self, rows: &[Row]) -> (usize, TableShape) {
        let mut shape = TableShape::default();
        let mut length = 0;
        for (index, row) in rows.iter().enumerate() {
            if index > 0 {
                if self.is_text_row(row) && !self.is_lone_value(row, &shape) {
                    continue;
                }
                if !self.continues_table(&rows[length - 1..=index], &rows[index..], &shape) {
                    break;
                }
            }
            for cell in rows[length..=index].iter().copied().flatten() {
                shape.columns.insert(cell.column);
                shape.last_column = shape.last_column.max(cell.last_column);
            }
            shape.has_values = shape.has_values || !self.is_header(row);
            length = index + 1;
        }
        (length, shape)
    }

    /// Whether a row has only a figure in one of the table's columns, such as a total.
    fn is_lone_value(&self, row: Row, shape: &TableShape) -> bool {
        let [cell] = row else {
            return false;
        };
        self.kind(cell) != CellKind::Label && shape.columns.contains(&cell.column)
    }

    /// Whether the rows of `rest` carry on a table. `link` has the table's last row, any lines of
    /// text after it, and the first row of `rest`.
    fn continues_table(&self, link: &[Row], rest: &[Row], shape: &TableShape) -> bool {
        let has_title = link.len() > 2;
        let has_blank_row = !link.is_sorted_by(|a, b| are_adjacent(self.grid, a, b));
        if !has_title && !has_blank_row {
            return !self.is_table_under_list(rest, shape);
        }
        let row = rest[0];
        let sample = &rest[..rest.len().min(SAMPLE_ROWS)];
        let mut bands = sample.chunk_by(|above, below| are_adjacent(self.grid, above, below));
        let band = bands.next().unwrap_or_default();
        if !self.is_header(row) {
            let is_apart = !self.fits_columns(row, shape)
                || is_wider(band, shape)
                || is_narrow_list(band, has_title, shape);
            return !(has_blank_row && is_apart);
        }

        let has_same_columns = row.iter().all(|cell| shape.columns.contains(&cell.column));
        let has_figures = band.iter().any(|row| !self.is_header(row));
        if !shape.has_values {
            return !has_blank_row || (has_same_columns && !has_figures && !has_title);
        }
        // Without a blank row, a row of words is a header only if figures follow it.
        let can_be_header = has_blank_row || has_figures;
        !can_be_header || (has_same_columns && self.names_no_columns(band))
    }

    /// Whether the words that start `band` are a row like any other, as `Rent | TBD | TBD` is, or
    /// are too few to head the figures under them.
    fn names_no_columns(&self, band: &[Row]) -> bool {
        match band {
            [[_, last], below, ..] if !self.is_header(below) => {
                below.iter().any(|cell| cell.column > last.last_column)
            }
            [[_, second, others @ ..], ..] if !others.is_empty() => {
                let text = self.grid.text_of(second);
                others.iter().all(|cell| self.grid.text_of(cell) == text)
            }
            _ => false,
        }
    }

    /// Whether `rest` starts with a wide header, right under lines such as `Prepared by | Kim`.
    fn is_table_under_list(&self, rest: &[Row], shape: &TableShape) -> bool {
        let [header, below, ..] = rest else {
            return false;
        };
        shape.columns.len() == 2
            && shape.columns.first() == Some(&header[0].column)
            && header.is_sorted_by(|a, b| a.last_column + 1 == b.column)
            && is_wider(&[header, below], shape)
            && self.is_header(header)
            && !self.is_header(below)
    }

    /// Whether most of a row's figures stand under the table.
    fn fits_columns(&self, row: Row, shape: &TableShape) -> bool {
        let first_column = shape.columns.first().copied().unwrap_or_default();
        let (mut inside, mut outside) = (0, 0);
        for cell in row.iter().filter(|c| self.kind(c) != CellKind::Label) {
            if (first_column..=shape.last_column).contains(&cell.column) {
                inside += 1;
            } else {
                outside += 1;
            }
        }
        inside >= outside
    }

    /// Whether a row has no figures. Numbers such as 2025 and 2026 are years if they are in step,
    /// or if one stands among several words.
    fn is_header(&self, row: Row) -> bool {
        let mut years = Vec::new();
        for cell in row {
            match self.kind(cell) {
                CellKind::Value => return false,
                CellKind::Year(year) => years.push(year),
                CellKind::Label => {}
            }
        }
        match years.len() {
            0 => true,
            1 => row.len() > 2,
            _ => {
                years.dedup();
                years.len() > 1 && years.is_sorted_by(|a, b| a.abs_diff(*b) <= years.len() as u16)
            }
        }
    }

    fn kind(&self, cell: &GridCell) -> CellKind {
        CellKind::of(self.grid.text_of(cell))
    }
}

/// Whether no blank row shows between two rows.
fn are_adjacent(grid: &Grid, above: Row, below: Row) -> bool {
    grid.hidden_rows
        .next_visible(above[0].row.saturating_add(1))
        >= below[0].row
}

/// Whether there are several rows, and all of them reach past the table.
fn is_wider(band: &[Row], shape: &TableShape) -> bool {
    let is_past = |cell: &GridCell| cell.column > shape.last_column;
    band.len() > 1 && band.iter().all(|row| row.last().is_some_and(is_past))
}

/// Whether rows under a wide table are a list of their own, such as `Tax rate | 10%`.
fn is_narrow_list(band: &[Row], has_title: bool, shape: &TableShape) -> bool {
    let mut rows = band.iter().filter(|row| row.len() > 1);
    let is_list = has_title || rows.clone().count() > 1;
    let second_column = shape.columns.iter().nth(1).copied().unwrap_or_default();
    is_list
        && shape.columns.len() >= MIN_WIDE_COLUMNS
        && rows.all(|row| matches!(row, [_, value] if value.column <= second_column))
}
