//! Writes the sheets of a workbook.

use super::grid::{Grid, GridCell, HiddenCounts, Row, TOO_MUCH_TEXT};
use super::layout::{Region, find_regions};
use crate::source::readers::writer::RenditionWriter;
use crate::source::rendition::{Gap, column_letters};
use crate::source::unreadable::{Limit, Unreadable};

/// The bar and the spaces around a cell.
const CELL_FRAME_BYTES: usize = 3;

pub struct WorkbookWriter<'a> {
    out: &'a mut RenditionWriter,
    /// A small file can describe a huge table, so the limit is checked before a row is written.
    bytes_left: usize,
    formulas_without_values: usize,
    hidden_sheets: usize,
    /// The sum for all visible sheets.
    hidden: HiddenCounts,
}

impl<'a> WorkbookWriter<'a> {
    pub fn new(out: &'a mut RenditionWriter) -> Self {
        Self {
            out,
            bytes_left: Limit::TextSize.amount() as usize,
            formulas_without_values: 0,
            hidden_sheets: 0,
            hidden: HiddenCounts::default(),
        }
    }

    /// Writes a sheet, unless it shows no text.
    pub fn sheet(&mut self, name: &str, mut grid: Grid) -> Result<(), Unreadable> {
        let hidden = grid.keep_visible()?;
        self.hidden.rows += hidden.rows;
        self.hidden.columns += hidden.columns;
        if grid.has_picture {
            self.out.note_picture();
        }
        let formulas = grid.formulas_without_values.iter();
        self.formulas_without_values += formulas.filter(|at| !grid.is_hidden(**at)).count();
        let notes = notes(&grid);
        if grid.cells().is_empty() && notes.is_empty() {
            return Ok(());
        }

        self.out.start_sheet(name);
        for region in find_regions(&grid) {
            self.out.end_sheet_block();
            match region {
                Region::Text(rows) => self.text(&grid, &rows)?,
                Region::Table { rows, columns } => self.table(&grid, &rows, &columns)?,
            }
        }
        for note in notes {
            self.spend(note.len())?;
            self.out.paragraph(&note);
        }
        Ok(())
    }

    /// Counts a hidden sheet, unless it is known to be empty. Nobody sees a fault in such a sheet,
    /// so that does not make the workbook unreadable.
    pub fn hidden_sheet(&mut self, holds_value: Result<bool, Unreadable>) {
        if holds_value != Ok(false) {
            self.hidden_sheets += 1;
        }
    }

    pub fn finish(self) {
        if self.formulas_without_values > 0 {
            let gap = Gap::FormulasWithoutValues(self.formulas_without_values);
            self.out.note_gap(gap);
        }
        let HiddenCounts { rows, columns } = self.hidden;
        let sheets = self.hidden_sheets;
        if sheets + rows + columns > 0 {
            self.out.note_gap(Gap::Hidden {
                sheets,
                rows,
                columns,
            });
        }
    }

    fn text(&mut self, grid: &Grid, rows: &[Row]) -> Result<(), Unreadable> {
        for cell in rows.iter().copied().flatten() {
            let text = grid.text_of(cell);
            self.spend(text.len())?;
            let column = u32::from(cell.column) + 1;
            self.out.sheet_text(row_number(cell), column, text);
        }
        Ok(())
    }

    fn table(&mut self, grid: &Grid, rows: &[Row], columns: &[u16]) -> Result<(), Unreadable> {
        let column_numbers: Vec<u32> = columns.iter().map(|c| u32::from(*c) + 1).collect();
        let mut texts = Vec::new();
        for row in rows {
            let mut cells = row.iter().peekable();
            texts.clear();
            texts.extend(columns.iter().map(|column| {
                let cell = cells.next_if(|cell| cell.column == *column);
                cell.map_or("", |cell| grid.text_of(cell))
            }));
            self.spend(texts.iter().map(|t| t.len() + CELL_FRAME_BYTES).sum())?;
            self.out
                .sheet_row(row_number(&row[0]), &column_numbers, &texts);
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Unreadable> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(TOO_MUCH_TEXT)?;
        Ok(())
    }
}

fn row_number(cell: &GridCell) -> u32 {
    cell.row.saturating_add(1)
}

/// Returns the sheet's text boxes, and then its comments as footnotes that are named for their
/// cells. The cell itself has no mark, which would spoil its figure.
fn notes(grid: &Grid) -> Vec<String> {
    let mut notes = grid.text_boxes.clone();
    notes.retain(|text| !text.trim().is_empty());
    for (position, text) in &grid.comments {
        if !grid.is_hidden(*position) && !text.trim().is_empty() {
            let column = column_letters(position.column.saturating_add(1));
            let row = position.row.saturating_add(1);
            notes.push(format!("[^{column}{row}]: {}", text.replace('\n', " ")));
        }
    }
    notes
}
