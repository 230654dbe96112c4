//! Arranges cells that carry their own addresses into rows.
//!
//! Korean documents also draw boxes, title bars and rules with tables, whose many empty cells only
//! carry borders. So the cells with content alone decide which rows and columns there are.

use crate::source::readers::block::{Block, Cell};
use crate::source::unreadable::{Limit, Unreadable};

/// A few cells with scattered addresses could otherwise stand for a huge grid.
const MAX_POSITIONS: usize = 1 << 22;

pub struct PlacedCell {
    pub row: usize,
    pub column: usize,
    pub cell: Cell,
}

/// Returns a table, or only the cells' content if no cell stands beside another.
pub fn to_blocks(mut cells: Vec<PlacedCell>) -> Result<Vec<Block>, Unreadable> {
    cells.retain(|placed| !placed.cell.blocks.is_empty());
    cells.sort_by_key(|placed| (placed.row, placed.column));
    let is_stack = cells.is_sorted_by(|upper, lower| {
        upper.row.saturating_add(upper.cell.row_span.max(1)) <= lower.row
    });
    if is_stack {
        let blocks = cells.into_iter().flat_map(|placed| placed.cell.blocks);
        return Ok(blocks.collect());
    }
    Ok(vec![Block::Table(arrange(cells)?)])
}

/// Returns rows in which each cell is in its column, with an empty cell wherever one is missing.
fn arrange(cells: Vec<PlacedCell>) -> Result<Vec<Vec<Cell>>, Unreadable> {
    let row_starts = Starts::new(cells.iter().map(|placed| placed.row));
    let column_starts = Starts::new(cells.iter().map(|placed| placed.column));
    let (height, width) = (row_starts.0.len(), column_starts.0.len());
    if height.saturating_mul(width) > MAX_POSITIONS {
        return Err(Unreadable::TooLarge(Limit::Memory));
    }

    let mut rows = vec![Vec::new(); height];
    // This has, for each column, the first row that no cell covers yet.
    let mut free_from = vec![0; width];
    let (mut current_row, mut next_column) = (0, 0);
    for placed in cells {
        let (row, row_span) = row_starts.locate(placed.row, placed.cell.row_span);
        let (column, column_span) = column_starts.locate(placed.column, placed.cell.column_span);
        if row != current_row {
            (current_row, next_column) = (row, 0);
        }
        if free_from[column] > row {
            // A cell whose address is taken goes in the next free place, so that it is not lost.
            rows[row].push(Cell::new(placed.cell.blocks));
            continue;
        }
        let skipped = free_from.iter().take(column).skip(next_column);
        let missing = skipped.filter(|free| **free <= row);
        rows[row].extend(missing.map(|_| Cell::new(Vec::new())));
        next_column = column + column_span;
        free_from[column..next_column].fill(row + row_span);
        rows[row].push(Cell {
            blocks: placed.cell.blocks,
            row_span,
            column_span,
        });
    }
    Ok(rows)
}

/// The rows, or the columns, in which some cell starts. The others need no place in the grid.
struct Starts(Vec<usize>);

impl Starts {
    fn new(addresses: impl Iterator<Item = usize>) -> Self {
        let mut starts: Vec<usize> = addresses.collect();
        starts.sort_unstable();
        starts.dedup();
        Self(starts)
    }

    /// Returns the index and the span of a cell among the starts.
    fn locate(&self, address: usize, span: usize) -> (usize, usize) {
        let index_of = |address| self.0.partition_point(|start| *start < address);
        let index = index_of(address);
        (index, index_of(address.saturating_add(span.max(1))) - index)
    }
}
