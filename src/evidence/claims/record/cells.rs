//! Names the cells of a document's table that bear on a claim, by their row and their column. A
//! person cannot read a row of a wide sheet without its headers.

use crate::base::text::truncate_chars;
use crate::evidence::reading::{ParsedText, is_numeric_cell};
use crate::evidence::report::{NamedCell, SourceLine};
use crate::source::Place;

const MAX_CELLS_PER_LINE: usize = 4;
const MAX_UNIT_LINE_CHARS: usize = 50;
/// A row is named by at most this many of its first cells.
const MAX_ROW_LABELS: usize = 2;

/// Returns the cells of `line` that hold one of its marks, and `cited_cell` if it is on that line.
pub fn name_cells(
    text: &ParsedText,
    line: &SourceLine,
    cited_cell: Option<&Place>,
) -> Vec<NamedCell> {
    let source = &text.source;
    let Some(table) = text.table_at(line.number) else {
        return Vec::new();
    };
    let row_index = table.row_index_at(line.number);
    if row_index < table.header.row_count {
        return Vec::new();
    }
    let row = &table.rows[row_index];
    let texts = table.cell_texts(row, source);
    let line_start = source.line_start_offset(line.number);
    // A line that was cut at its start has its marks at other offsets.
    let marks = match source.line(line.number) {
        Some(whole) if !line.text.starts_with('…') || whole.starts_with('…') => &line.marks[..],
        _ => &[],
    };

    let unit_line = table
        .header
        .unit_line
        .and_then(|number| source.line(number));
    let unit_line =
        unit_line.map(|line| truncate_chars(line.trim_matches(['#', ' ']), MAX_UNIT_LINE_CHARS));

    let mut cells = Vec::new();
    for (index, range) in table.cell_ranges(row).enumerate() {
        let place = source.place_at(line.number, range.start - line_start);
        let is_marked = marks
            .iter()
            .any(|mark| range.contains(&(line_start + mark.start)));
        let is_cited = place.is_some() && place.as_ref() == cited_cell;
        let row_header = row_header(&texts[..index]);
        // A marked label, such as the row's year, is shown as the header of the figure beside it.
        let is_label = index == 0 || (row_header.is_empty() && !is_numeric_cell(texts[index]));
        if is_cited || (is_marked && !is_label) {
            let column = table.header.columns.get(index);
            cells.push(NamedCell {
                place: place.filter(|place| matches!(place, Place::Cell { .. })),
                row_header,
                column_header: column
                    .map(|column| column.title.clone())
                    .unwrap_or_default(),
                text: texts[index].to_owned(),
                unit_line: unit_line.clone(),
            });
        }
    }
    cells.truncate(MAX_CELLS_PER_LINE);
    cells
}

/// `earlier_cells` are those to the left of the cell.
fn row_header(earlier_cells: &[&str]) -> String {
    let labels: Vec<&str> = earlier_cells
        .iter()
        .copied()
        .filter(|cell| !cell.is_empty() && !is_numeric_cell(cell))
        .take(MAX_ROW_LABELS)
        .collect();
    labels.join(" ")
}
