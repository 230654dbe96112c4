//! Reads a table, and tells one that holds data from one that only lays out the page.

use super::style::{Display, Style};
use super::tree::{Child, Element};
use super::walk::Walker;
use crate::source::readers::block::{Block, Cell};
use crate::source::unreadable::Unreadable;

/// Browsers cut a cell's span off here.
const MAX_COLUMN_SPAN: usize = 1000;

type Row = Vec<Cell>;
/// An element with its style.
type Styled<'a> = (Element<'a>, Style);

impl Walker {
    pub fn table(&mut self, table: Element, style: Style) -> Result<(), Unreadable> {
        if !self.has_table_structure(table, style) {
            self.children(table, style)?;
            self.flow.end_block();
            return Ok(());
        }
        let mut parts = self.visible_children(table, style);
        parts.sort_by_key(|(part, _)| match part.name() {
            "caption" => 0,
            "thead" => 1,
            "tfoot" => 3,
            _ => 2,
        });
        let mut rows = Vec::new();
        for (part, style) in parts {
            match style.display {
                Display::RowGroup => rows.extend(self.row_group(part, style)?),
                Display::Row => rows.push(self.row(part, style)?),
                _ => self.element(part, style)?,
            }
        }

        let is_layout = matches!(table.attribute("role"), Some("presentation" | "none"));
        if is_layout || rows.iter().all(|row| row.len() < 2) {
            self.flow.blocks.extend(rows.into_iter().flat_map(unframe));
        } else if rows.iter().flatten().any(|cell| !cell.blocks.is_empty()) {
            self.flow.blocks.push(Block::Table(rows));
        }
        Ok(())
    }

    /// Whether all content is in cells. The parser sees to that, but not in a table made by CSS.
    fn has_table_structure(&self, element: Element, style: Style) -> bool {
        if element.name() == "table" {
            return true;
        }
        element.children().all(|child| match child {
            Child::Text(text) => text.trim().is_empty(),
            Child::Element(child) => {
                let child_style = self.style_of(child, style);
                match (style.display, child_style.display) {
                    (_, Display::None) | (Display::Row, Display::Cell) => true,
                    (Display::Table, Display::RowGroup | Display::Row)
                    | (Display::RowGroup, Display::Row) => {
                        self.has_table_structure(child, child_style)
                    }
                    _ => false,
                }
            }
        })
    }

    fn row_group(&mut self, group: Element, style: Style) -> Result<Vec<Row>, Unreadable> {
        let mut rows = Vec::new();
        for (row, style) in self.visible_children(group, style) {
            if style.display == Display::Row {
                rows.push(self.row(row, style)?);
            }
        }
        // No cell reaches past its group, and a span of 0 reaches to the group's end.
        for (index, row) in rows.iter_mut().rev().enumerate() {
            let rows_left = index + 1;
            for cell in row {
                if cell.row_span == 0 || cell.row_span > rows_left {
                    cell.row_span = rows_left;
                }
            }
        }
        Ok(rows)
    }

    fn row(&mut self, row: Element, style: Style) -> Result<Row, Unreadable> {
        let mut cells = Vec::new();
        for (cell, style) in self.visible_children(row, style) {
            if style.display == Display::Cell {
                cells.push(Cell {
                    blocks: self.blocks_in(cell, style)?,
                    row_span: span(cell, "rowspan"),
                    column_span: span(cell, "colspan").clamp(1, MAX_COLUMN_SPAN),
                });
            }
        }
        Ok(cells)
    }

    fn visible_children<'a>(&self, parent: Element<'a>, style: Style) -> Vec<Styled<'a>> {
        let children = parent.child_elements();
        let styled = children.map(|child| (child, self.style_of(child, style)));
        let visible = styled.filter(|(_, style)| style.display != Display::None);
        visible.collect()
    }
}

fn span(cell: Element, attribute: &str) -> usize {
    let number = cell.number(attribute).unwrap_or(1);
    usize::try_from(number).unwrap_or(1)
}

/// Returns what a layout's row holds. Single lines side by side, as on a receipt, stay one line.
fn unframe(row: Row) -> Vec<Block> {
    let mut lines = Vec::new();
    for cell in &row {
        match cell.blocks.as_slice() {
            [] => {}
            [Block::Paragraph(text)] if !text.contains('\n') => lines.push(text.as_str()),
            _ => return row.into_iter().flat_map(|cell| cell.blocks).collect(),
        }
    }
    if lines.is_empty() {
        return Vec::new();
    }
    vec![Block::Paragraph(lines.join(" "))]
}
