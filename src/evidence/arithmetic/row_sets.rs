//! Adds up a source's table as a pivot table would: all its rows, and the rows that share a region,
//! a quarter or a month.
//!
//! A *key column* is one whose cells repeat. With the key columns `quarter` and `region`, there is
//! a set for the whole table, for Q2, for North, for Q2 in North, and so on. The sums come straight
//! from the cells' text, so they also cover a table that is too long to be read as facts.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::groups::MAX_ADDENDS_SHOWN;
use crate::evidence::reading::{
    Cue, CueSet, ParsedTable, ParsedText, WeightedTerms, extract_terms, is_numeric_cell,
    parse_cell_number,
};

/// Later columns are not read.
const MAX_COLUMNS: usize = 64;
/// Rows are grouped by each of this many columns, and by each pair of them.
const MAX_KEY_COLUMNS: usize = 3;
/// A column with more different cells than this is no key column.
const MAX_KEYS: usize = 200;
/// The key columns are chosen from this many rows.
const SAMPLED_ROWS: usize = 800;
const MAX_SETS: usize = 5000;

/// Some rows of a table, with their sums.
#[derive(Default)]
pub struct RowSet {
    /// The cells that the rows share, such as "Q2" and "North". Empty for the whole table.
    pub keys: Vec<String>,
    /// The words of `keys`.
    pub terms: WeightedTerms,
    pub row_count: usize,
    /// The line numbers of as many rows as a formula spells out.
    pub first_lines: Vec<usize>,
    pub column_sums: Vec<ColumnSum>,
}

#[derive(Clone, Copy, Default)]
pub struct ColumnSum {
    /// The sum of the figures as they are written, without any scale from the heading.
    pub sum: f64,
    pub figure_count: usize,
}

struct Row<'a> {
    line: usize,
    cells: Vec<&'a str>,
}

/// A key column's index, with what a row has there.
type Key<'a> = (usize, &'a str);
/// The two keys that the rows of a set share. A set with fewer has None in their place.
type KeyPair<'a> = [Option<Key<'a>>; 2];

/// Returns the sets of more than one row, in the order in which the rows first call for them.
pub fn find_row_sets(text: &ParsedText, table: &ParsedTable) -> Vec<RowSet> {
    let key_columns = choose_key_columns(data_rows(text, table).take(SAMPLED_ROWS));

    let mut sets: Vec<RowSet> = Vec::new();
    let mut index_by_keys: HashMap<KeyPair, usize> = HashMap::default();
    for row in data_rows(text, table) {
        let cells = row.cells.iter().take(MAX_COLUMNS);
        let figures: Vec<Option<f64>> = cells.map(|cell| parse_cell_number(cell, table)).collect();
        for keys in key_pairs(&row, &key_columns) {
            let index = match index_by_keys.get(&keys) {
                Some(index) => *index,
                None if sets.len() < MAX_SETS => {
                    index_by_keys.insert(keys, sets.len());
                    sets.push(RowSet::new(keys));
                    sets.len() - 1
                }
                None => continue,
            };
            sets[index].add_row(row.line, &figures);
        }
    }

    sets.retain(|set| set.row_count > 1 && set.keys.iter().all(|key| !key.is_empty()));
    for set in &mut sets {
        set.terms = extract_terms(&set.keys.join(" | "));
    }
    sets
}

impl RowSet {
    fn new(keys: KeyPair) -> Self {
        let cells = keys.iter().flatten().map(|(_, cell)| (*cell).to_owned());
        Self {
            keys: cells.collect(),
            ..Self::default()
        }
    }

    fn add_row(&mut self, line: usize, figures: &[Option<f64>]) {
        self.row_count += 1;
        if self.first_lines.len() < MAX_ADDENDS_SHOWN {
            self.first_lines.push(line);
        }

        if self.column_sums.len() < figures.len() {
            self.column_sums.resize(figures.len(), ColumnSum::default());
        }
        for (column, figure) in self.column_sums.iter_mut().zip(figures) {
            if let Some(figure) = figure {
                column.sum += figure;
                column.figure_count += 1;
            }
        }
    }
}

/// Returns the rows of the table's body that are not totals themselves.
fn data_rows<'a>(text: &'a ParsedText, table: &'a ParsedTable) -> impl Iterator<Item = Row<'a>> {
    /// In a longer table only the last few rows are tested for being totals, to save time.
    const MAX_FULLY_TESTED_ROWS: usize = 500;
    const LAST_ROWS_TESTED: usize = 5;

    let body = table.body_rows();
    let first_tested = if body.len() > MAX_FULLY_TESTED_ROWS {
        body.len() - LAST_ROWS_TESTED
    } else {
        0
    };
    body.iter().enumerate().filter_map(move |(index, row)| {
        let cells = table.cell_texts(row, &text.source);
        if index >= first_tested && is_total_row(&cells) {
            return None;
        }
        Some(Row {
            line: row.line,
            cells,
        })
    })
}

/// Whether one of the first two cells has a word such as "Total".
fn is_total_row(cells: &[&str]) -> bool {
    let mut names = cells.iter().take(2);
    names.any(|cell| CueSet::from_text(cell).has(Cue::Total))
}

/// Returns the keys of each set that `row` belongs to: each of its keys alone, each pair of them,
/// and last none at all, which stands for the whole table.
fn key_pairs<'a>(row: &Row<'a>, key_columns: &[usize]) -> Vec<KeyPair<'a>> {
    let keys: Vec<Key> = key_columns
        .iter()
        .filter_map(|column| Some((*column, key_of_cell(row.cells.get(*column)?))))
        .collect();

    let mut pairs = Vec::with_capacity(2 * MAX_KEY_COLUMNS + 1);
    pairs.extend(keys.iter().map(|key| [Some(*key), None]));
    for (index, first) in keys.iter().enumerate() {
        for second in &keys[index + 1..] {
            pairs.push([Some(*first), Some(*second)]);
        }
    }
    pairs.push([None, None]);
    pairs
}

/// Returns what a cell groups its row by: "2025-07" for the date "2025-07-03", and otherwise the
/// cell itself.
fn key_of_cell(cell: &str) -> &str {
    const YEAR_AND_MONTH_BYTES: usize = 7;

    let is_separator = |byte: u8| matches!(byte, b'-' | b'.' | b'/');
    match cell.as_bytes() {
        [
            b'1' | b'2',
            _,
            _,
            _,
            after_year,
            b'0' | b'1',
            _,
            after_month,
            ..,
        ] if is_separator(*after_year) && is_separator(*after_month) => {
            cell.get(..YEAR_AND_MONTH_BYTES).unwrap_or(cell)
        }
        _ => cell,
    }
}

/// Returns the indices of the key columns, those with the fewest different cells first.
fn choose_key_columns<'a>(rows: impl Iterator<Item = Row<'a>>) -> Vec<usize> {
    let mut columns: Vec<ColumnSample> = Vec::new();
    for row in rows {
        let width = row.cells.len().min(MAX_COLUMNS);
        if columns.len() < width {
            columns.resize_with(width, ColumnSample::default);
        }
        for (column, cell) in columns.iter_mut().zip(row.cells) {
            if !cell.is_empty() {
                column.keys.insert(key_of_cell(cell));
                column.filled_count += 1;
            }
        }
    }

    let mut chosen: Vec<usize> = (0..columns.len())
        .filter(|index| columns[*index].is_key_column())
        .collect();
    chosen.sort_by_key(|index| columns[*index].keys.len());
    chosen.truncate(MAX_KEY_COLUMNS);
    chosen
}

/// What the sampled rows have in one column.
#[derive(Default)]
struct ColumnSample<'a> {
    keys: BTreeSet<&'a str>,
    filled_count: usize,
}

impl ColumnSample<'_> {
    /// Whether the cells repeat and are no figures.
    fn is_key_column(&self) -> bool {
        const TESTED_KEYS: usize = 4;

        let mut tested_keys = self.keys.iter().take(TESTED_KEYS);
        (2..=MAX_KEYS).contains(&self.keys.len())
            && self.keys.len() < self.filled_count
            && !tested_keys.any(|key| is_numeric_cell(key))
    }
}
