//! Reads the text in a grid of ruling lines as a table.
//!
//! The lines may tell only a part. A statement may have one tall row with many entries in it, and
//! a form may be framed in boxes that each hold several columns.

use super::grid::{Grid, GridCell};
use super::layout::{self, Extent, Item, Table};
use super::lines::{self, Line};
use super::paragraphs;
use super::pieces::Piece;
use super::table_rows::{self, Entry, Row};
use super::words::{is_figure, is_value, without_spreading};
use crate::source::readers::block::{Block, Cell};

/// A grid is only a frame if this share of its text is in cells with columns of their own.
const MAX_FRAMED_SHARE: f64 = 0.15;
/// A cell with more lines than this is laid out as a page is.
const MAX_PLAIN_CELL_LINES: usize = 12;

/// Replaces the pieces inside the grid with one that holds their table, if they form one.
pub fn replace_with_table(grid: &Grid, pieces: &mut Vec<Piece>) {
    let cell_of = |piece: &Piece| {
        if piece.is_at_right_angle() {
            grid.cell_at(piece.middle)
        } else {
            None
        }
    };
    let mut contents: Vec<Vec<&Piece>> = vec![Vec::new(); grid.cells.len()];
    for piece in pieces.iter() {
        if let Some(cell) = cell_of(piece) {
            contents[cell].push(piece);
        }
    }
    let Some(first) = contents.iter().flatten().min_by_key(|piece| piece.order) else {
        return;
    };
    let (order, size) = (first.order, first.size);
    let lines_of = |pieces| {
        layout::lines_by_direction(pieces)
            .into_iter()
            .flatten()
            .collect()
    };
    let contents: Vec<Vec<Line>> = contents.into_iter().map(lines_of).collect();
    if !is_table(grid, &contents) {
        return;
    }

    let columns = grid.xs.windows(2).map(|edges| Extent {
        left: edges[0],
        right: edges[1],
    });
    let table = Table {
        rows: rows_of(grid, contents),
        columns: columns.collect(),
        size,
    };
    let bounds = grid.bounds();
    pieces.retain(|piece| cell_of(piece).is_none());
    pieces.push(Piece {
        left: bounds.x0,
        right: bounds.x1,
        baseline: bounds.y0 + size,
        size,
        order,
        middle: bounds.center(),
        table: Some(Box::new(table)),
        ..Piece::default()
    });
}

fn is_table(grid: &Grid, contents: &[Vec<Line>]) -> bool {
    let filled = grid
        .cells
        .iter()
        .zip(contents)
        .filter(|(_, lines)| !lines.is_empty());
    let mut columns = filled.map(|(cell, _)| cell.columns.start);
    let first_column = columns.next();
    let has_columns = columns.any(|column| Some(column) != first_column);
    // One ruled line of text is the header or the total of a table that has no other rules.
    let is_one_line = grid.ys.len() == 2 && contents.iter().all(|lines| lines.len() <= 1);

    let size_of = |lines: &Vec<Line>| lines.iter().map(|line| line.pieces.len()).sum::<usize>();
    let total: usize = contents.iter().map(size_of).sum();
    let framed: usize = contents
        .iter()
        .filter(|lines| has_own_columns(lines))
        .map(size_of)
        .sum();
    has_columns && !is_one_line && (framed as f64) < total as f64 * MAX_FRAMED_SHARE
}

fn has_own_columns(lines: &[Line]) -> bool {
    let figures = |line: &Line| {
        line.phrases
            .iter()
            .filter(|phrase| is_value(&phrase.text))
            .count()
    };
    let split = lines.iter().filter(|line| line.phrases.len() > 1);
    split.clone().any(|line| figures(line) >= 2)
        || split.filter(|line| figures(line) > 0).count() >= 2
}

fn rows_of(grid: &Grid, contents: Vec<Vec<Line>>) -> Vec<Vec<Cell>> {
    let mut by_row: Vec<Vec<(&GridCell, Vec<Line>)>> = Vec::new();
    by_row.resize_with(grid.ys.len() - 1, Vec::new);
    for (cell, lines) in grid.cells.iter().zip(contents) {
        by_row[cell.rows.start].push((cell, lines));
    }
    let width = grid.xs.len() - 1;
    let mut rows = Vec::new();
    for cells in by_row {
        let is_whole = cells.iter().all(|(cell, _)| cell.rows.len() == 1)
            && cells
                .iter()
                .map(|(cell, _)| cell.columns.len())
                .sum::<usize>()
                == width;
        if is_whole && has_several_entries(&cells) {
            rows.extend(table_rows::into_cells(lines_as_rows(&cells), width));
        } else {
            let cells = cells.into_iter().map(|(cell, lines)| Cell {
                blocks: blocks_of(lines, grid, cell),
                row_span: cell.rows.len(),
                column_span: cell.columns.len(),
            });
            rows.push(cells.collect());
        }
    }
    rows
}

/// Whether a row has a column of figures, at least two of which are level with text in another.
fn has_several_entries(cells: &[(&GridCell, Vec<Line>)]) -> bool {
    let mut all = cells
        .iter()
        .flat_map(|(_, lines)| lines)
        .flat_map(|line| &line.pieces);
    if all.any(|piece| piece.turn != 0 || piece.table.is_some()) {
        return false;
    }
    let is_entry = |line: &&Line| line.phrases.len() == 1 && is_figure(&line.phrases[0].text);
    let tall = cells
        .iter()
        .map(|(_, lines)| lines)
        .filter(|lines| lines.len() > 1);
    let has_figures = tall.clone().any(|lines| {
        // A share or a date in brackets explains the figure above it.
        let is_remark = lines.len() == 2 && lines[1].phrases[0].text.starts_with(['(', '~']);
        let entries = lines.iter().filter(is_entry);
        let values = entries
            .filter(|line| is_value(&line.phrases[0].text))
            .count();
        values >= 2 && values * 2 > lines.len() && !(is_remark && cells[0].1.len() < 2)
    });
    has_figures && tall.count() >= 2
}

fn lines_as_rows(cells: &[(&GridCell, Vec<Line>)]) -> Vec<Row> {
    let mut placed: Vec<(&GridCell, &Line)> = Vec::new();
    for (cell, lines) in cells {
        placed.extend(lines.iter().map(|line| (*cell, line)));
    }
    placed.sort_by(|one, other| one.1.baseline.total_cmp(&other.1.baseline));
    let levels = placed.chunk_by(|one, next| next.1.baseline - one.1.baseline < one.1.size * 0.3);
    let rows = levels.map(|level| {
        let mut row = Row::new(level[0].1);
        for (cell, line) in level {
            row.add(Entry {
                columns: cell.columns.clone(),
                text: line.joined().text,
            });
        }
        row
    });
    rows.collect()
}

fn blocks_of(lines: Vec<Line>, grid: &Grid, cell: &GridCell) -> Vec<Block> {
    let has_table = lines.iter().any(|line| line.tables().next().is_some());
    let is_level = lines.iter().all(|line| line.pieces[0].turn == 0);
    let mut items = Vec::new();
    let is_frame =
        lines.len() > MAX_PLAIN_CELL_LINES || (lines.len() > 2 && has_own_columns(&lines));
    if has_table || (is_level && is_frame) {
        let pieces = lines.into_iter().flat_map(|line| line.pieces);
        layout::read_region(lines::from_pieces(pieces), 0, &mut items);
    } else if let [line] = &lines[..] {
        return vec![Block::Paragraph(without_spreading(line.joined().text))];
    } else {
        let (left, right) = (grid.xs[cell.columns.start], grid.xs[cell.columns.end]);
        return vec![Block::Paragraph(paragraphs::cell_text(
            &lines,
            Extent { left, right },
        ))];
    }
    items.into_iter().map(Item::into_block).collect()
}
