//! Reads what a table's heading rows and unit line say about each column.

use super::unit_line::UnitLine;
use super::{ParsedTable, is_numeric_cell, title_of_row};
use crate::evidence::reading::cues::{Cue, CueSet};
use crate::evidence::reading::line::{extract_terms, is_numbered_name};
use crate::evidence::reading::notation::{FigureKind, UnitNotation};
use crate::evidence::reading::weighted_terms::WeightedTerms;
use crate::evidence::sources::Source;

const MAX_HEADER_ROWS: usize = 6;
/// Columns past this many have no heading.
const MAX_COLUMNS: usize = 256;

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
    pub figure_kind: FigureKind,
}

impl ColumnHeading {
    fn from_title(title: String) -> Self {
        Self {
            terms: extract_terms(&title.replace('_', " ")),
            cues: CueSet::from_text(&title),
            notation: UnitNotation::parse(&title),
            figure_kind: FigureKind::of_name(&title),
            title,
        }
    }
}

pub fn parse_table_header(
    table: &ParsedTable,
    source: &Source,
    unit_line: Option<UnitLine>,
) -> TableHeader {
    let mut header = read_header_rows(table, source);
    scale_derived_columns(&mut header.columns);

    if let Some(UnitLine { number, notation }) = unit_line {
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
    let mut cells_above: Vec<&str> = Vec::new();

    for (index, row) in table.rows.iter().take(MAX_HEADER_ROWS).enumerate() {
        let mut cells = table.cell_texts(row, source);
        cells.truncate(MAX_COLUMNS);
        let row_label = cells.first().copied().unwrap_or_default();
        let label_notation = UnitNotation::parse(row_label);

        let is_header = if index == 0 {
            table.has_header_rule || is_header_row(&cells) || is_mostly_words(&cells)
        } else {
            // Once the columns are named, only a row with no label of its own can add to the names.
            // A label that is merged over the header's rows is repeated in each.
            let has_label = !row_label.is_empty()
                && label_notation.scale.is_none()
                && cells_above.first() != Some(&row_label);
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
        append_to_titles(&cells, &cells_above, &mut titles);
        cells_above = cells;
    }

    header.columns = titles.into_iter().map(ColumnHeading::from_title).collect();
    header
}

/// Whether a row has no figures, and so can be part of a header.
pub fn is_header_row(cells: &[&str]) -> bool {
    !cells
        .iter()
        .take(MAX_COLUMNS)
        .any(|cell| is_numeric_cell(cell) && !is_numbered_name(cell))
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
fn append_to_titles(cells: &[&str], cells_above: &[&str], titles: &mut [String]) {
    let mut heading = "";
    for (column, cell) in cells.iter().enumerate() {
        if !cell.is_empty() || column <= 1 {
            heading = cell;
        }
        let is_merged_with_above = !cell.is_empty() && cells_above.get(column) == Some(cell);
        if !is_merged_with_above {
            titles[column] = format!("{} {heading}", titles[column]).trim().to_owned();
        }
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
