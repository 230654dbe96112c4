//! What a table's heading rows and unit line say of each column.

use super::cues::{Cue, CueSet};
use super::line::extract_terms;
use super::notation::UnitNotation;
use super::table::ParsedTable;
use super::terms::WeightedTerms;
use crate::evidence::sources::Source;
use crate::evidence::values::{self, Interpretation, ValueCertainty};

/// A header has at most this many rows.
const MOST_ROWS: usize = 6;
/// A unit line stands within this many lines of its table, or of the top of the file.
const UNIT_LINE_REACH: usize = 4;
/// Columns past this many have no heading.
const MOST_COLUMNS: usize = 256;

#[derive(Default)]
pub struct TableHeader {
    /// How many rows of the table it takes.
    pub row_count: usize,
    pub columns: Vec<ColumnHeading>,
    /// What holds for the whole table, where a column says nothing of its own.
    pub notation: UnitNotation,
    pub unit_line: Option<usize>,
}

#[derive(Clone, Default)]
pub struct ColumnHeading {
    pub title: String,
    pub terms: WeightedTerms,
    pub cues: CueSet,
    pub notation: UnitNotation,
}

/// Whether a cell is a figure, as against words, a date or a year.
pub fn is_numeric_cell(cell: &str) -> bool {
    let cell = &cell[..cell.floor_char_boundary(64)];
    let firm: Vec<_> = values::scan_values(cell)
        .into_iter()
        .filter(|value| value.certainty == ValueCertainty::Firm)
        .collect();
    let is_amount = !firm.is_empty()
        && firm
            .iter()
            .all(|value| matches!(value.interpretation, Interpretation::Amount(..)));
    let letters = cell.chars().filter(|c| c.is_alphabetic()).count();
    is_amount && letters <= 2 && UnitNotation::parse(cell).scale.is_none()
}

/// Whether a row can be the first of a header.
pub fn is_header_row(cells: &[&str]) -> bool {
    !cells
        .iter()
        .take(MOST_COLUMNS)
        .any(|cell| is_numeric_cell(cell))
}

/// `table.header.rows` is 1 on entry if a rule stands under the first row.
pub fn parse_table_header(table: &ParsedTable, source: &Source) -> TableHeader {
    let mut header = TableHeader::default();
    let mut titles: Vec<String> = Vec::new();
    let mut named = false;
    for (index, row) in table.rows.iter().take(MOST_ROWS).enumerate() {
        let mut cells = table.cell_texts(row, source);
        cells.truncate(MOST_COLUMNS);
        let filled: Vec<&str> = cells
            .iter()
            .copied()
            .filter(|cell| !cell.is_empty())
            .collect();
        let corner = cells.first().copied().unwrap_or_default();
        // Once the columns are named, only a row with no label of its own can add to their names.
        let adds = corner.is_empty() || UnitNotation::parse(corner).scale.is_some();
        let is_ruled = index < table.header.row_count;
        if !is_ruled
            && (!is_header_row(&cells) && !is_mostly_words(&filled, index) || named && !adds)
        {
            break;
        }
        header.row_count += 1;
        titles.resize(titles.len().max(cells.len()), String::new());
        if filled.len() == 1 && cells.len() > 2 {
            header.notation = header.notation.or(UnitNotation::parse(filled[0]));
            continue;
        }
        header.notation = header.notation.or(UnitNotation::parse(corner));
        named |= cells.iter().skip(1).all(|cell| !cell.is_empty()) || !corner.is_empty();
        // A heading that spans columns stands in the first of them.
        let mut spanning = "";
        for (column, cell) in cells.iter().enumerate() {
            if !cell.is_empty() || column <= 1 {
                spanning = cell;
            }
            titles[column] = format!("{} {spanning}", titles[column]).trim().to_owned();
        }
    }
    let column = |title: String| ColumnHeading {
        terms: extract_terms(&title.replace('_', " ")),
        cues: CueSet::from_text(&title),
        notation: UnitNotation::parse(&title),
        title,
    };
    header.columns = titles.into_iter().map(column).collect();
    // A column of changes or totals is in the scale of the column before it.
    for index in 1..header.columns.len() {
        let (before, own) = (
            header.columns[index - 1].notation,
            &mut header.columns[index],
        );
        let is_derived =
            own.cues.has_any(&[Cue::Change, Cue::Total, Cue::Rest]) && !own.cues.has(Cue::Share);
        if is_derived && own.notation == UnitNotation::default() && before.scale.is_some() {
            own.notation = before;
        }
    }
    if let Some((line, notation)) = unit_line(table, source) {
        header.unit_line = Some(line);
        // "(인원: 명, 비용: 천 원)" gives each kind of column its own unit.
        let parts = source
            .line(line)
            .unwrap_or_default()
            .split([',', ';', '/'])
            .filter_map(|part| part.split_once(':'));
        let mut is_by_column = false;
        for (label, unit) in parts.filter(|(_, unit)| UnitNotation::parse(unit).scale.is_some()) {
            let label = extract_terms(label);
            for column in header
                .columns
                .iter_mut()
                .skip(1)
                .filter(|column| column.terms.overlap(&label) > 0.0)
            {
                column.notation = column.notation.or(UnitNotation::parse(unit));
                is_by_column = true;
            }
        }
        if !is_by_column {
            header.notation = header.notation.or(notation);
        }
    }
    header
}

/// A first row may name a column by a number, as in "| Due | 30 | 60 | Later |".
fn is_mostly_words(cells: &[&str], index: usize) -> bool {
    index == 0
        && cells.len() > 3
        && cells.iter().filter(|cell| is_numeric_cell(cell)).count() * 4 <= cells.len()
}

fn unit_line(table: &ParsedTable, source: &Source) -> Option<(usize, UnitNotation)> {
    let (first, last) = (table.first_line(), table.last_line());
    let above = (first.saturating_sub(UNIT_LINE_REACH)..first).rev();
    let below = last + 1..=last + UNIT_LINE_REACH;
    let line = |number: usize| Some((number, source.line(number)?));
    let is_outside = |(_, text): &(usize, &str)| !text.contains('|');
    let above = above.filter_map(line).take_while(is_outside);
    // What follows a heading belongs to the next table.
    let below = below
        .filter_map(line)
        .take_while(|line| is_outside(line) && !line.1.starts_with("##"));
    let top = (1..first.min(UNIT_LINE_REACH))
        .filter_map(line)
        .take_while(is_outside);
    above
        .chain(below)
        .chain(top)
        .find_map(|(number, text)| Some((number, UnitNotation::parse_unit_line(text)?)))
}
