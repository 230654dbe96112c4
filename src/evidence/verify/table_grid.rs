//! Lays a table of the work out as a grid of amounts, and lists the formulas that its layout allows
//! for a cell.
//!
//! The grid has the table's own columns first, and after them those of the source row that each row
//! comes from. So a column of the work may be Price × Count, though only the source has the counts.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{PreparedClaim, ValueCheckState, ValueId, ValueOutcome, is_total_row};
use crate::evidence::arithmetic::layout::{
    AmountGrid, AmountGridRow, ColumnFormula, ExpectedCell, GridCell, is_in_average_row,
};
use crate::evidence::reading::{Cue, Fact, ParsedLine, TextId};

/// Later columns of a table are not read.
const MAX_COLUMNS: usize = 64;

/// A table of the work.
pub struct WorkTable<'a> {
    /// The index of the claim that is the first row.
    first_claim: usize,
    pub rows: &'a [PreparedClaim],
    /// The number of the table's own columns.
    pub width: usize,
    /// For each row and each own column, the index of the cell's amount among the row's facts.
    fact_indices: Vec<Vec<Option<usize>>>,
    pub grid: AmountGrid<'a>,
}

impl<'a> WorkTable<'a> {
    /// `states` has the states of the values of each of `rows`.
    pub fn new(
        first_claim: usize,
        rows: &'a [PreparedClaim],
        states: &[Vec<ValueCheckState>],
    ) -> Self {
        let widest = rows.iter().map(|row| row.line.cells.len()).max();
        let width = widest.unwrap_or(0).min(MAX_COLUMNS);

        let mut fact_indices = Vec::new();
        let mut grid = AmountGrid { rows: Vec::new() };
        for (row, source_row) in rows.iter().zip(find_source_rows(rows, states)) {
            let indices = amount_indices(&row.line, width);
            let is_total = is_total_row(&row.line);
            let mut cells = facts_at(&row.line, &indices);
            if !is_total && let Some(source) = source_row {
                let source_width = source.cells.len().min(MAX_COLUMNS);
                cells.extend(facts_at(source, &amount_indices(source, source_width)));
            }
            fact_indices.push(indices);
            grid.rows.push(AmountGridRow { cells, is_total });
        }
        Self {
            first_claim,
            rows,
            width,
            fact_indices,
            grid,
        }
    }

    /// Returns the value in `cell`, or None if the cell has no single amount or is a source's.
    pub fn value_at(&self, cell: GridCell) -> Option<ValueId> {
        let fact = (*self.fact_indices[cell.row].get(cell.column)?)?;
        Some(ValueId {
            claim: self.first_claim + cell.row,
            fact,
        })
    }

    pub fn is_source_cell(&self, cell: GridCell) -> bool {
        cell.column >= self.width
    }

    /// Returns the figures outside any table that a whole column may be multiplied by, such as an
    /// exchange rate.
    pub fn constants(&self) -> Vec<f64> {
        let lines = self.rows[0].scope.source_and_request_lines();
        lines
            .flat_map(|line| &line.facts)
            .filter(|fact| fact.cell.is_none() && fact.is_firm())
            .filter_map(|fact| fact.quantity)
            .filter(|quantity| !quantity.measure.is_share())
            .map(|quantity| quantity.number)
            .collect()
    }

    /// Returns what the layout says of `fact`, the amount in `cell`: by the formulas of its column,
    /// then as a total, and then as a percentage that its row's name gives.
    pub fn expectations(
        &self,
        cell: GridCell,
        fact: &Fact,
        column_formulas: &[ColumnFormula],
    ) -> Vec<ExpectedCell> {
        let mut expectations: Vec<ExpectedCell> = column_formulas
            .iter()
            .filter_map(|formula| self.grid.evaluate_formula(*formula, cell))
            .collect();
        if let Some(total) = self.grid.expected_total(cell)
            && self.may_be_total(cell, fact, &total)
        {
            expectations.push(total);
        }
        if let Some(rate) = self.rate_in_name_of(cell.row)
            && let Some(percentage) = self.grid.expected_percentage(cell, rate)
        {
            expectations.push(percentage);
        }
        expectations
    }

    fn may_be_total(&self, cell: GridCell, fact: &Fact, total: &ExpectedCell) -> bool {
        /// A figure that is one of fewer than this many, such as 12, may add up by chance.
        const MIN_DISTINCT_VALUES: f64 = 30.0;

        let is_called_total = self.grid.rows[cell.row].is_total || is_in_average_row(fact);
        if total.matches_cell {
            // A row that adds up may be a total by another name, such as "Company".
            let is_distinct = fact
                .quantity
                .is_some_and(|quantity| quantity.distinct_value_count() >= MIN_DISTINCT_VALUES);
            return is_called_total || (cell.row > 1 && is_distinct);
        }
        // In a total row, a rate such as "price per unit" is not the sum of the rates above it.
        let is_rate =
            fact.near_cues.has_any(&[Cue::Per, Cue::Average]) || fact.is_share_or_multiple();
        is_called_total && !is_rate
    }

    /// Returns the 10% of a row that is called "VAT (10%)".
    fn rate_in_name_of(&self, row: usize) -> Option<&Rc<Fact>> {
        let mut facts = self.rows[row].line.facts.iter();
        facts.find(|fact| fact.is_share_or_multiple() && is_in_column(fact, 0))
    }
}

/// Returns the source row of each row. Only the rows of one table have the same columns, so only
/// those of the commonest source table are kept.
fn find_source_rows<'a>(
    rows: &'a [PreparedClaim],
    states: &[Vec<ValueCheckState>],
) -> Vec<Option<&'a ParsedLine>> {
    let mut source_rows: Vec<Option<&ParsedLine>> = rows
        .iter()
        .zip(states)
        .map(|(row, states)| find_source_row(row, states))
        .collect();

    let mut row_counts = BTreeMap::new();
    for line in source_rows.iter().flatten() {
        *row_counts.entry(table_of(line)).or_insert(0) += 1;
    }
    let commonest_table = row_counts
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .and_then(|(table, _)| table);

    for source_row in &mut source_rows {
        if source_row.is_some_and(|line| table_of(line) != commonest_table) {
            *source_row = None;
        }
    }
    source_rows
}

/// Returns the row of a source's table that `row` comes from. A source row scores about 1 for each
/// word of the row's name, and 1 for each value that the row copies from it.
fn find_source_row<'a>(
    row: &'a PreparedClaim,
    states: &[ValueCheckState],
) -> Option<&'a ParsedLine> {
    const MIN_SCORE: f32 = 0.9;

    let first_cell = row.line.facts.iter().find_map(|fact| fact.cell.as_ref())?;
    let score = |line: &ParsedLine| {
        let copied = states.iter().filter(|state| is_stated_on(state, line));
        first_cell.row_terms.overlap(&line.terms) + copied.count() as f32
    };
    let (best_line, _) = row
        .scope
        .lines
        .iter()
        .filter(|line| !line.cells.is_empty())
        .map(|line| (line, score(line)))
        .filter(|(_, score)| *score >= MIN_SCORE)
        .max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    Some(best_line)
}

fn is_stated_on(state: &ValueCheckState, line: &ParsedLine) -> bool {
    let ValueOutcome::Stated { fact, .. } = &state.outcome else {
        return false;
    };
    fact.span.text_id == line.text_id && fact.span.line == line.number
}

/// Returns the text and the first line of the table that `row` is in.
fn table_of(row: &ParsedLine) -> Option<(TextId, usize)> {
    let mut facts = row.facts.iter();
    facts.find_map(|fact| Some((fact.span.text_id, fact.cell.as_ref()?.table_first_line)))
}

/// Returns, for each column of `row`, the index of the cell's amount among the row's facts.
fn amount_indices(row: &ParsedLine, width: usize) -> Vec<Option<usize>> {
    let columns = 0..width;
    columns.map(|column| only_amount_in(row, column)).collect()
}

/// Returns None for a cell with several amounts, and for the first cell, which names the row.
fn only_amount_in(row: &ParsedLine, column: usize) -> Option<usize> {
    let mut amounts = (0..row.facts.len()).filter(|index| {
        let fact = &row.facts[*index];
        fact.quantity.is_some() && fact.is_firm() && is_in_column(fact, column)
    });
    match (amounts.next(), amounts.next()) {
        (Some(only), None) if column > 0 => Some(only),
        _ => None,
    }
}

fn is_in_column(fact: &Fact, column: usize) -> bool {
    fact.cell.as_ref().is_some_and(|cell| cell.column == column)
}

fn facts_at<'a>(row: &'a ParsedLine, indices: &[Option<usize>]) -> Vec<Option<&'a Rc<Fact>>> {
    indices
        .iter()
        .map(|index| index.map(|index| &row.facts[index]))
        .collect()
}
