//! Finds the tables that stand side by side, with an empty column between them.
//!
//! An empty column can also be a spacer within a table. It parts two tables only if the columns
//! after it have row labels of their own.

use super::cell_kind::CellKind;
use super::grid::{Grid, Row};

/// A single cell that is further than this from a table is no part of it.
const MAX_EMPTY_COLUMNS: u16 = 5;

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

/// Returns the first column of each table or note that stands to the right of the first table.
pub fn find_starts(grid: &Grid, rows: &[Row], columns: &[u16]) -> Vec<u16> {
    let mut groups = column_groups(grid, rows, columns);
    if groups.len() < 2 {
        return Vec::new();
    }
    count_cells(grid, rows, &mut groups);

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

fn column_groups(grid: &Grid, rows: &[Row], columns: &[u16]) -> Vec<ColumnGroup> {
    // A merged cell fills the columns that it spans, unless it is a title.
    let mut ends = columns.to_vec();
    for cell in rows.iter().filter(|row| row.len() > 1).copied().flatten() {
        if cell.last_column > cell.column
            && let Ok(index) = columns.binary_search(&cell.column)
        {
            ends[index] = ends[index].max(cell.last_column);
        }
    }
    let hidden = &grid.hidden_columns;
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

fn count_cells(grid: &Grid, rows: &[Row], groups: &mut [ColumnGroup]) {
    for (index, row) in rows.iter().enumerate() {
        for cell in *row {
            let started = groups.partition_point(|group| group.first <= cell.column);
            let group = &mut groups[started.saturating_sub(1)];
            let is_value = CellKind::of(grid.text_of(cell)) == CellKind::Value;
            group.cell_count += 1;
            group.has_heading |= index == 0;
            group.has_values |= is_value;
            if cell.column == group.first {
                let has_name = grid.text_of(cell).contains(char::is_alphanumeric);
                group.first_cells += 1;
                group.first_labels += usize::from(has_name && !is_value);
            }
        }
    }
}
