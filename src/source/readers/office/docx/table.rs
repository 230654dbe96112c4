//! Reads a Word table. Word stores a cell for each row of a merged cell, where blocks have one.

use std::collections::HashMap;

use super::body::{BodyReader, content};
use crate::source::readers::block::{Block, Cell};
use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;
use crate::source::unreadable::Unreadable;

/// Word itself allows 63 columns, but converters draw forms on finer grids.
const MAX_SPAN: usize = 256;

/// For each column at which a cell of a row starts, that cell's row and its index there.
type Origins = HashMap<usize, (usize, usize)>;

impl BodyReader<'_> {
    pub fn read_table(&mut self, table: Node) -> Result<Block, Unreadable> {
        let mut rows = Vec::new();
        let mut above = Origins::new();
        for row in content(table) {
            if row.name() == "tr" && xml::find(row, &["trPr", "del"]).is_none() {
                above = self.read_row(row, &above, &mut rows)?;
            }
        }
        Ok(Block::Table(rows))
    }

    fn read_row(
        &mut self,
        row: Node,
        above: &Origins,
        rows: &mut Vec<Vec<Cell>>,
    ) -> Result<Origins, Unreadable> {
        let mut origins = Origins::new();
        let mut cells: Vec<Cell> = Vec::new();
        let mut column = span(row, "trPr", "gridBefore");
        if column > 0 {
            cells.push(spanning_cell(Vec::new(), column));
        }
        for node in content(row) {
            let column_span = span(node, "tcPr", "gridSpan").max(1);
            if continues_cell_above(node)
                && let Some(&(origin_row, index)) = above.get(&column)
                && let Some(origin) = rows.get_mut(origin_row).and_then(|row| row.get_mut(index))
                && origin.column_span == column_span
            {
                origin.row_span += 1;
                origins.insert(column, (origin_row, index));
            } else {
                let is_deleted = xml::find(node, &["tcPr", "cellDel"]).is_some();
                let blocks = if is_deleted {
                    Vec::new()
                } else {
                    self.read_blocks(node)?
                };
                origins.insert(column, (rows.len(), cells.len()));
                cells.push(spanning_cell(blocks, column_span));
            }
            column += column_span;
        }
        rows.push(cells);
        Ok(origins)
    }
}

fn spanning_cell(blocks: Vec<Block>, column_span: usize) -> Cell {
    Cell {
        column_span,
        ..Cell::new(blocks)
    }
}

fn span(node: Node, properties: &str, name: &str) -> usize {
    let span = node
        .child(properties)
        .and_then(|properties| xml::number_value(properties, name));
    span.unwrap_or(0).min(MAX_SPAN)
}

fn continues_cell_above(cell: Node) -> bool {
    xml::find(cell, &["tcPr", "vMerge"]).is_some_and(|merge| merge.attr("val") != Some("restart"))
}
