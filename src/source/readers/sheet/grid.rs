//! The filled cells of one sheet. Empty cells take no room, however far apart the others are.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use crate::source::readers::block::is_label;
use crate::source::unreadable::{Limit, Unreadable};

pub const MAX_COLUMNS: u32 = 16_384;
/// A cell takes at least four bytes of a rendition.
pub const MAX_CELLS: usize = Limit::TextSize.amount() as usize / 4;
pub const TOO_MUCH_TEXT: Unreadable = Unreadable::TooLarge(Limit::TextSize);

/// Rows and columns are counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub row: u32,
    pub column: u32,
}

#[derive(Clone, Copy)]
pub struct GridCell {
    pub row: u32,
    pub column: u16,
    /// The last column that the cell is merged with, or its own.
    pub last_column: u16,
    text_start: u32,
    text_end: u32,
}

/// The filled cells of a row. There is at least one.
pub type Row<'a> = &'a [GridCell];

/// Cells that are merged into one.
#[derive(Clone, Copy)]
pub struct Merge {
    pub first: Position,
    pub last: Position,
}

#[derive(Default)]
pub struct Grid {
    /// The texts of all the cells, end to end.
    text: String,
    cells: Vec<GridCell>,
    pub merges: Vec<Merge>,
    pub hidden_rows: HiddenRanges,
    pub hidden_columns: HiddenRanges,
    pub comments: Vec<(Position, String)>,
    pub text_boxes: Vec<String>,
    /// The cells whose formulas were saved without their results.
    pub formulas_without_values: Vec<Position>,
    pub has_picture: bool,
}

/// How many hidden rows and columns hold a value.
#[derive(Default)]
pub struct HiddenCounts {
    pub rows: usize,
    pub columns: usize,
}

impl GridCell {
    fn position(&self) -> Position {
        Position {
            row: self.row,
            column: self.column.into(),
        }
    }
}

impl Grid {
    /// Adds a cell, unless its text is blank.
    pub fn push(&mut self, position: Position, text: &str) -> Result<(), Unreadable> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(());
        }
        if position.column >= MAX_COLUMNS {
            return Err(Unreadable::damaged("a cell is past the last column"));
        }
        let text_end = self.text.len() + text.len();
        if text_end as u64 > Limit::TextSize.amount() || self.cells.len() >= MAX_CELLS {
            return Err(TOO_MUCH_TEXT);
        }
        self.cells.push(GridCell {
            row: position.row,
            column: position.column as u16,
            last_column: position.column as u16,
            text_start: self.text.len() as u32,
            text_end: text_end as u32,
        });
        self.text.push_str(text);
        Ok(())
    }

    pub fn cells(&self) -> &[GridCell] {
        &self.cells
    }

    pub fn text_of(&self, cell: &GridCell) -> &str {
        &self.text[cell.text_start as usize..cell.text_end as usize]
    }

    pub fn is_hidden(&self, position: Position) -> bool {
        self.hidden_rows.contains(position.row) || self.hidden_columns.contains(position.column)
    }

    /// Leaves only the cells that a person sees, in the order of their rows and columns.
    pub fn keep_visible(&mut self) -> Result<HiddenCounts, Unreadable> {
        self.hidden_rows.sort();
        self.hidden_columns.sort();
        self.sort_cells();
        let merged = self.take_merged_cells();
        let hidden = self.count_hidden(&merged);
        let mut cells = std::mem::take(&mut self.cells);
        cells.retain(|cell| !self.is_hidden(cell.position()));
        self.cells = cells;
        if !merged.is_empty() {
            self.cells.extend(merged.iter().map(|(cell, _)| *cell));
            self.sort_cells();
            self.cells = self.spread_merged_cells(merged)?;
        }
        Ok(hidden)
    }

    /// The value of a merged cell is not hidden while any part of the cell shows.
    fn count_hidden(&self, merged: &[(GridCell, u32)]) -> HiddenCounts {
        let shown: HashSet<u32> = merged.iter().map(|(cell, _)| cell.text_start).collect();
        let (mut rows, mut columns) = (HashSet::new(), HashSet::new());
        for cell in &self.cells {
            if !self.is_hidden(cell.position()) || shown.contains(&cell.text_start) {
                continue;
            }
            if self.hidden_rows.contains(cell.row) {
                rows.insert(cell.row);
            }
            if self.hidden_columns.contains(cell.column.into()) {
                columns.insert(cell.column);
            }
        }
        HiddenCounts {
            rows: rows.len(),
            columns: columns.len(),
        }
    }

    fn sort_cells(&mut self) {
        if !self.cells.is_sorted_by_key(GridCell::position) {
            self.cells.sort_by_key(GridCell::position);
        }
        self.cells.dedup_by_key(|cell| cell.position());
    }

    /// Returns each merged cell with its last row. If the cell's first row or column is hidden,
    /// its text shows in the next one.
    fn take_merged_cells(&mut self) -> Vec<(GridCell, u32)> {
        let mut merged = Vec::new();
        for Merge { first, last } in std::mem::take(&mut self.merges) {
            let Ok(index) = self.cells.binary_search_by_key(&first, GridCell::position) else {
                continue;
            };
            let row = self.hidden_rows.next_visible(first.row);
            let column = self.hidden_columns.next_visible(first.column);
            let last_column = last.column.min(MAX_COLUMNS - 1);
            if row <= last.row && column <= last_column {
                let cell = GridCell {
                    row,
                    column: column as u16,
                    last_column: last_column as u16,
                    ..self.cells[index]
                };
                merged.push((cell, last.row));
            }
        }
        merged.sort_by_key(|(cell, _)| cell.position());
        merged
    }

    /// Drops the cells that a merged cell covers, and repeats a label in each row that it names.
    fn spread_merged_cells(
        &self,
        merged: Vec<(GridCell, u32)>,
    ) -> Result<Vec<GridCell>, Unreadable> {
        let mut cells = Vec::with_capacity(self.cells.len());
        let mut waiting = merged.into_iter().peekable();
        let mut open: BTreeMap<u16, (GridCell, u32)> = BTreeMap::new();
        let mut spanned_count = 0;
        for row_cells in self.cells.chunk_by(|a, b| a.row == b.row) {
            let row = row_cells[0].row;
            open.retain(|_, (_, last_row)| *last_row >= row);
            while let Some((cell, last_row)) = waiting.next_if(|(cell, _)| cell.row <= row) {
                open.insert(cell.column, (cell, last_row));
            }
            spanned_count += open.len();
            if spanned_count > MAX_CELLS {
                return Err(TOO_MUCH_TEXT);
            }

            let row_start = cells.len();
            cells.extend(row_cells.iter().filter(|cell| {
                let before = open.range(..=cell.column).next_back();
                before.is_none_or(|(_, (merged, _))| merged.last_column < cell.column)
            }));
            cells.extend(open.values().map(|(cell, _)| cell).filter(|c| c.row == row));
            if cells.len() == row_start {
                continue;
            }
            for (cell, _) in open.values() {
                if cell.row < row && is_label(self.text_of(cell)) {
                    cells.push(GridCell { row, ..*cell });
                }
            }
            cells[row_start..].sort_by_key(|cell| cell.column);
        }
        Ok(cells)
    }
}

/// The hidden rows or columns of a sheet. They can be looked up once they are sorted.
#[derive(Default)]
pub struct HiddenRanges(Vec<Range<u32>>);

impl HiddenRanges {
    pub fn hide(&mut self, first: u32, last: u32) {
        if first <= last {
            self.0.push(first..last.saturating_add(1));
        }
    }

    /// Returns `index`, or if that is hidden the first one after it that is not.
    pub fn next_visible(&self, index: u32) -> u32 {
        let ended = self.0.partition_point(|range| range.end <= index);
        match self.0.get(ended) {
            Some(range) if range.contains(&index) => range.end,
            _ => index,
        }
    }

    fn contains(&self, index: u32) -> bool {
        self.next_visible(index) != index
    }

    /// Sorts the ranges, and joins those that touch.
    fn sort(&mut self) {
        self.0.sort_by_key(|range| range.start);
        self.0.dedup_by(|next, previous| {
            let is_touching = next.start <= previous.end;
            if is_touching {
                previous.end = previous.end.max(next.end);
            }
            is_touching
        });
    }
}
