//! Finds the tables of a sheet, and the titles and notes between them.
//!
//! A table starts at a row with several cells. It goes on past blank rows and section titles until
//! a row has headings of its own or does not fit its columns. It is then cut at each empty column
//! that has another table to its right, and each side is laid out again.

use std::collections::BTreeSet;

use super::cell_kind::{CellKind, is_unit_line};
use super::grid::{Grid, GridCell};

/// Tables are parted side by side this many times within one another.
const MAX_SPLIT_DEPTH: usize = 3;
/// The rows after a blank one are judged by this many of them.
const SAMPLE_ROWS: usize = 20;
/// A single cell that is further than this from a table is no part of it.
const MAX_EMPTY_COLUMNS: u16 = 5;

/// The filled cells of a row. There is at least one.
pub type Row<'a> = &'a [GridCell];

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

/// Columns with no empty one between them.
struct ColumnGroup {
    first: u16,
    last: u16,
    filled_columns: usize,
    cell_count: usize,
    /// The cells in the first column, and how many of them are not values.
    first_cells: usize,
    first_labels: usize,
    has_heading: bool,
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
        let starts = self.side_by_side_starts(rows, &columns);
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

    /// Whether a row cannot start a table: it has one cell, or a title and a unit line.
    fn is_text_row(&self, row: Row) -> bool {
        match row {
            [_] => true,
            [_, last] => is_unit_line(self.grid.text_of(last)),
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
        matches!(row, [cell] if self.kind(cell) != CellKind::Label && shape.columns.contains(&cell.column))
    }

    /// Whether the rows of `rest` carry on a table. `link` has the table's last row, any lines of
    /// text after it, and the first row of `rest`.
    fn continues_table(&self, link: &[Row], rest: &[Row], shape: &TableShape) -> bool {
        let has_title = link.len() > 2;
        let has_blank_row = !link.is_sorted_by(|a, b| are_adjacent(self.grid, a, b));
        if !has_title && !has_blank_row {
            return true;
        }
        let is_header = self.is_header(rest[0]);
        if is_header && shape.has_values {
            // Without a blank row, a row of words is a header only if figures follow it.
            let has_figures = rest.get(1).is_some_and(|row| !self.is_header(row));
            let is_full = rest[0].len() + 1 >= shape.columns.len();
            return !(has_blank_row || (has_figures && is_full));
        }
        if !has_blank_row {
            return true;
        }

        let sample = &rest[..rest.len().min(SAMPLE_ROWS)];
        let mut bands = sample.chunk_by(|above, below| are_adjacent(self.grid, above, below));
        let band = bands.next().unwrap_or_default();
        if is_header {
            let has_figures = band.iter().any(|row| !self.is_header(row));
            let has_same_columns = rest[0].iter().all(|c| shape.columns.contains(&c.column));
            return has_same_columns && !has_figures && !has_title;
        }
        self.fits_columns(rest[0], shape) && !is_narrow_list(band, has_title, shape)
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

    /// Returns the first column of each table or note that stands to the right of the first table.
    fn side_by_side_starts(&self, rows: &[Row], columns: &[u16]) -> Vec<u16> {
        let mut groups = self.column_groups(rows, columns);
        if groups.len() < 2 {
            return Vec::new();
        }
        for (index, row) in rows.iter().enumerate() {
            for cell in *row {
                let started = groups.partition_point(|group| group.first <= cell.column);
                let group = &mut groups[started.saturating_sub(1)];
                let is_value = self.kind(cell) == CellKind::Value;
                group.cell_count += 1;
                group.has_heading |= index == 0;
                group.has_values |= is_value;
                if cell.column == group.first {
                    let has_name = self.grid.text_of(cell).contains(char::is_alphanumeric);
                    group.first_cells += 1;
                    group.first_labels += usize::from(has_name && !is_value);
                }
            }
        }

        let mut starts = Vec::new();
        let mut columns_before = 0;
        let mut previous_end = 0;
        for (index, group) in groups.iter().enumerate() {
            let is_last = index + 1 == groups.len();
            let is_stray = group.cell_count == 1 && group.first - previous_end > MAX_EMPTY_COLUMNS;
            let is_note = is_last && ((!group.has_heading && !group.has_values) || is_stray);
            if columns_before >= 2 && (group.has_own_labels() || is_note) {
                starts.push(group.first);
                columns_before = 0;
            }
            columns_before += group.filled_columns;
            previous_end = group.last;
        }
        starts
    }

    fn column_groups(&self, rows: &[Row], columns: &[u16]) -> Vec<ColumnGroup> {
        // A merged cell fills the columns that it spans, unless it is a title.
        let mut ends = columns.to_vec();
        for cell in rows.iter().filter(|row| row.len() > 1).copied().flatten() {
            if cell.last_column > cell.column
                && let Ok(index) = columns.binary_search(&cell.column)
            {
                ends[index] = ends[index].max(cell.last_column);
            }
        }
        let hidden = &self.grid.hidden_columns;
        let mut groups: Vec<ColumnGroup> = Vec::new();
        for (&first, last) in columns.iter().zip(ends) {
            match groups.last_mut() {
                Some(group) if hidden.next_visible(u32::from(group.last) + 1) >= first.into() => {
                    group.last = group.last.max(last);
                    group.filled_columns += 1;
                }
                _ => groups.push(ColumnGroup::new(first, last)),
            }
        }
        groups
    }

    fn kind(&self, cell: &GridCell) -> CellKind {
        CellKind::of(self.grid.text_of(cell))
    }
}

impl ColumnGroup {
    fn new(first: u16, last: u16) -> Self {
        Self {
            first,
            last,
            filled_columns: 1,
            cell_count: 0,
            first_cells: 0,
            first_labels: 0,
            has_heading: false,
            has_values: false,
        }
    }

    /// Whether the first column names the group's rows. Any column may have words as its heading,
    /// so three quarters of its cells must be words.
    fn has_own_labels(&self) -> bool {
        self.filled_columns >= 2
            && self.first_labels >= 2
            && self.first_labels * 4 >= self.first_cells * 3
    }
}

/// Whether no blank row shows between two rows.
fn are_adjacent(grid: &Grid, above: Row, below: Row) -> bool {
    grid.hidden_rows
        .next_visible(above[0].row.saturating_add(1))
        >= below[0].row
}

/// Whether rows under a wide table are a list of their own, such as `Tax rate | 10%`.
fn is_narrow_list(band: &[Row], has_title: bool, shape: &TableShape) -> bool {
    let mut rows = band.iter().filter(|row| row.len() > 1);
    let is_list = has_title || rows.clone().count() > 1;
    let second_column = shape.columns.iter().nth(1).copied().unwrap_or_default();
    is_list
        && shape.columns.len() >= 4
        && rows.all(|row| matches!(row, [_, value] if value.column <= second_column))
}
