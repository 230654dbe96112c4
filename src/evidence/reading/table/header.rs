//! Reads what a table's heading rows and unit line say about each column.

use super::{ParsedTable, is_numeric_cell, title_of_row};
use crate::evidence::reading::cues::{Cue, CueSet};
use crate::evidence::reading::line::extract_terms;
use crate::evidence::reading::notation::UnitNotation;
use crate::evidence::reading::weighted_terms::WeightedTerms;
use crate::evidence::sources::Source;

const MAX_HEADER_ROWS: usize = 6;
/// Columns past this many have no heading.
const MAX_COLUMNS: usize = 256;
/// A unit line stands within this many lines of its table, or of the top of the file.
const MAX_UNIT_LINE_DISTANCE: usize = 4;

#[derive(Default)]
pub struct TableHeader {
    /// How many of the table's rows are its header.
    pub row_count: usize,
    pub columns: Vec<ColumnHeading>,
    /// The scale and unit of the columns that have none of their own.
    pub notation: UnitNotation,
    /// The number of the line beside the table that says, for example, "(in millions)".
    pub unit_line: Option<usize>,
}

#[derive(Clone, Default)]
pub struct ColumnHeading {
    /// The column's cells in all the header's rows, joined by spaces.
    pub title: String,
    pub terms: WeightedTerms,
    pub cues: CueSet,
    pub notation: UnitNotation,
}

impl ColumnHeading {
    fn from_title(title: String) -> Self {
        Self {
            terms: extract_terms(&title.replace('_', " ")),
            cues: CueSet::from_text(&title),
            notation: UnitNotation::parse(&title),
            title,
        }
    }
}

pub fn parse_table_header(table: &ParsedTable, source: &Source) -> TableHeader {
    let mut header = read_header_rows(table, source);
    scale_derived_columns(&mut header.columns);

    if let Some((number, notation)) = find_unit_line(table, source) {
        header.unit_line = Some(number);
        let text = source.line(number).unwrap_or_default();
        let names_columns = apply_units_by_column(text, &mut header.columns);
        if !names_columns {
            header.notation = header.notation.or(notation);
        }
    }
    header
}

/// Reads the rows at the top of the table, up to the first row of data.
fn read_header_rows(table: &ParsedTable, source: &Source) -> TableHeader {
    let mut header = TableHeader::default();
    let mut titles: Vec<String> = Vec::new();
    let mut are_columns_named = false;

    for (index, row) in table.rows.iter().take(MAX_HEADER_ROWS).enumerate() {
        let mut cells = table.cell_texts(row, source);
        cells.truncate(MAX_COLUMNS);
        let row_label = cells.first().copied().unwrap_or_default();
        let label_notation = UnitNotation::parse(row_label);

        let is_header = if index == 0 {
            table.has_header_rule || is_header_row(&cells) || is_mostly_words(&cells)
        } else {
            // Once the columns are named, only a row with no label of its own can add to the names.
            let has_label = !row_label.is_empty() && label_notation.scale.is_none();
            !(are_columns_named && has_label) && is_header_row(&cells)
        };
        if !is_header {
            break;
        }
        header.row_count += 1;
        titles.resize(titles.len().max(cells.len()), String::new());

        if let Some(table_title) = title_of_row(&cells) {
            header.notation = header.notation.or(UnitNotation::parse(table_title));
            continue;
        }
        header.notation = header.notation.or(label_notation);
        are_columns_named |=
            !row_label.is_empty() || cells.iter().skip(1).all(|cell| !cell.is_empty());
        append_to_titles(&cells, &mut titles);
    }

    header.columns = titles.into_iter().map(ColumnHeading::from_title).collect();
    header
}

/// Whether a row has no figures, and so can be part of a header.
pub fn is_header_row(cells: &[&str]) -> bool {
    !cells
        .iter()
        .take(MAX_COLUMNS)
        .any(|cell| is_numeric_cell(cell))
}

/// Whether at most a quarter of a row's cells are figures. A first row may name a column by a
/// number, as `| Customer | Current | 30 | Later |` does.
fn is_mostly_words(cells: &[&str]) -> bool {
    let filled_count = cells.iter().filter(|cell| !cell.is_empty()).count();
    let figure_count = cells.iter().filter(|cell| is_numeric_cell(cell)).count();
    filled_count >= 4 && figure_count * 4 <= filled_count
}

/// Adds one row of headings to the columns' titles. A heading that spans columns stands in the
/// first of them, so `| | 2025 | | 2026 | |` names four columns. The first column spans nothing.
fn append_to_titles(cells: &[&str], titles: &mut [String]) {
    let mut heading = "";
    for (column, cell) in cells.iter().enumerate() {
        if !cell.is_empty() || column <= 1 {
            heading = cell;
        }
        titles[column] = format!("{} {heading}", titles[column]).trim().to_owned();
    }
}

/// Gives a column of changes or totals the scale of the column before it, if it has none.
fn scale_derived_columns(columns: &mut [ColumnHeading]) {
    for index in 1..columns.len() {
        let previous_notation = columns[index - 1].notation;
        let column = &mut columns[index];
        let is_derived = column.cues.has_any(&[Cue::Change, Cue::Total, Cue::Rest])
            && !column.cues.has(Cue::Share);
        if is_derived
            && column.notation == UnitNotation::default()
            && previous_notation.scale.is_some()
        {
            column.notation = previous_notation;
        }
    }
}

/// Applies a unit line such as "(인원: 명, 비용: 천 원)", which gives each kind of column its own
/// unit. Returns whether the line gave any column a scale in this way.
fn apply_units_by_column(unit_line: &str, columns: &mut [ColumnHeading]) -> bool {
    let mut names_columns = false;
    for part in unit_line.split([',', ';', '/']) {
        let Some((label, unit)) = part.split_once(':') else {
            continue;
        };
        let notation = UnitNotation::parse(unit);
        if notation.scale.is_none() {
            continue;
        }
        let label_terms = extract_terms(label);
        for column in columns.iter_mut().skip(1) {
            if column.terms.overlap(&label_terms) > 0.0 {
                column.notation = column.notation.or(notation);
                names_columns = true;
            }
        }
    }
    names_columns
}

/// Looks for a unit line above the table, then below it, then at the top of the file. Returns its
/// number and its notation.
fn find_unit_line(table: &ParsedTable, source: &Source) -> Option<(usize, UnitNotation)> {
    let first = table.first_line();
    let last = table.last_line();
    let above = (first.saturating_sub(MAX_UNIT_LINE_DISTANCE)..first).rev();
    // What follows a heading belongs to the next table.
    let below = (last + 1..=last + MAX_UNIT_LINE_DISTANCE).take_while(|number| {
        !source
            .line(*number)
            .is_some_and(|line| line.starts_with("##"))
    });
    let top = 1..first.min(MAX_UNIT_LINE_DISTANCE);

    first_unit_line(source, above)
        .or_else(|| first_unit_line(source, below))
        .or_else(|| first_unit_line(source, top))
}

/// Returns the first unit line among the lines `numbers`. The search stops at another table's row.
fn first_unit_line(
    source: &Source,
    numbers: impl Iterator<Item = usize>,
) -> Option<(usize, UnitNotation)> {
    for number in numbers {
        let Some(line) = source.line(number) else {
            continue;
        };
        if line.contains('|') {
            break;
        }
        if let Some(notation) = UnitNotation::parse_unit_line(line) {
            return Some((number, notation));
        }
    }
    None
}
