//! Checks the open cells of the work's tables against the formulas that their layout implies.
//!
//! A cell that its formula gives is accepted at once. One that differs is reported only in the last
//! stage, when nothing else has explained it.

use super::table_grid::WorkTable;
use super::{
    NEAR_MISS_RATIOS, PreparedClaim, SearchProgress, TableCheckStage, ValueCheckState, ValueId,
    ValueOutcome, ValueVerifier,
};
use crate::evidence::arithmetic::VerifiedValue;
use crate::evidence::arithmetic::layout::{ColumnFormula, ExpectedCell, GridCell};
use crate::evidence::reading::Quantity;

/// In a table of this many rows, a column's formula is so sure that no other is searched for.
const MIN_ROWS_TO_CLOSE_SEARCH: usize = 4;

/// A cell whose value is not accepted yet.
#[derive(Clone, Copy)]
struct OpenCell {
    position: GridCell,
    id: ValueId,
    is_in_total_row: bool,
}

impl ValueVerifier<'_> {
    pub(super) fn check_tables(&mut self, stage: TableCheckStage) {
        let mut first_claim = 0;
        for rows in self.claims.chunk_by(are_in_same_table) {
            let states = &self.states[first_claim..first_claim + rows.len()];
            let mut values = states.iter().flatten();
            if rows[0].table_first_line.is_some()
                && values.any(|state| !state.outcome.is_accepted())
            {
                let table = WorkTable::new(first_claim, rows, states);
                // The first column names the rows.
                for column in 1..table.width {
                    self.check_column(&table, column, stage);
                }
            }
            first_claim += rows.len();
        }
    }

    fn check_column(&mut self, table: &WorkTable, column: usize, stage: TableCheckStage) {
        let open_cells = self.open_cells(table, column);
        if open_cells.is_empty() {
            return;
        }
        let formulas = table.grid.infer_column_formulas(column, &table.constants());
        for cell in open_cells {
            self.check_cell(table, cell, &formulas, stage);
        }
    }

    fn open_cells(&self, table: &WorkTable, column: usize) -> Vec<OpenCell> {
        let mut cells = Vec::new();
        for (row, grid_row) in table.grid.rows.iter().enumerate() {
            let position = GridCell::new(row, column);
            if let Some(id) = table.value_at(position)
                && !self.state(id).outcome.is_accepted()
            {
                cells.push(OpenCell {
                    position,
                    id,
                    is_in_total_row: grid_row.is_total,
                });
            }
        }
        cells
    }

    fn check_cell(
        &mut self,
        table: &WorkTable,
        cell: OpenCell,
        formulas: &[ColumnFormula],
        stage: TableCheckStage,
    ) {
        let Some(quantity) = self.fact(cell.id).quantity else {
            return;
        };
        let Some(mut expected) = self.choose_expectation(table, cell, formulas, stage) else {
            return;
        };
        let is_down_column = expected.is_down_column(cell.position.column);
        let operands = self.verified_operands(table, &expected);
        record_sources(&mut expected, &operands, table, is_down_column);

        let result = expected.calculation.result;
        let is_match = expected.matches_cell
            || (is_down_column && is_off_by_rounding(&quantity, result, &operands));
        if is_match {
            let mut operand_cells = expected.operand_cells.iter();
            let is_sourced = operand_cells.all(|operand| self.is_sourced(table, *operand));
            self.accept_calculation(cell.id, expected.calculation);
            self.state_mut(cell.id).has_unsourced_operands = !is_sourced;
        } else if stage == TableCheckStage::ReportMismatches {
            let is_near = NEAR_MISS_RATIOS.contains(&(quantity.number / result));
            self.report_mismatch(table, cell, expected, is_near);
        } else if !cell.is_in_total_row
            && !is_down_column
            && table.rows.len() >= MIN_ROWS_TO_CLOSE_SEARCH
        {
            self.state_mut(cell.id).search = SearchProgress::Closed;
        }
    }

    /// Returns the formula to hold the cell to: one that gives it, or else in a total row the sum
    /// of its column, or else the likeliest.
    fn choose_expectation(
        &self,
        table: &WorkTable,
        cell: OpenCell,
        formulas: &[ColumnFormula],
        stage: TableCheckStage,
    ) -> Option<ExpectedCell> {
        // An operand with no source must stand earlier, or two such cells would prove each other.
        let is_usable = |operand: &GridCell| {
            self.is_sourced(table, *operand)
                || (stage >= TableCheckStage::AllowUnsourced && *operand < cell.position)
        };
        let mut expectations = table.expectations(cell.position, self.fact(cell.id), formulas);
        expectations.retain(|expected| expected.operand_cells.iter().all(is_usable));

        let matching = expectations.iter().position(|one| one.matches_cell);
        let column_total = expectations
            .iter()
            .position(|one| cell.is_in_total_row && one.is_down_column(cell.position.column));
        let chosen = matching.or(column_total).unwrap_or(0);
        expectations.into_iter().nth(chosen)
    }

    /// Marks a cell that differs from its formula. `is_near` says whether it is a near miss.
    fn report_mismatch(
        &mut self,
        table: &WorkTable,
        cell: OpenCell,
        expected: ExpectedCell,
        is_near: bool,
    ) {
        let column = cell.position.column;
        let operands = &expected.operand_cells;
        // A column is worked out from those on its left. Price = Cost / Count fits just as well as
        // Cost = Price × Count, but does not show that the price is the wrong one.
        let is_from_left = operands.iter().all(|operand| operand.column < column);
        let is_meant = if cell.is_in_total_row {
            is_near && (is_from_left || expected.is_down_column(column))
        } else {
            is_from_left
        };
        // An operand that is itself in dispute proves nothing.
        let has_disputed_operand = operands
            .iter()
            .filter_map(|operand| self.cell_state(table, *operand))
            .any(|state| {
                matches!(
                    state.outcome,
                    ValueOutcome::Misplaced { .. }
                        | ValueOutcome::Differs { .. }
                        | ValueOutcome::Distorted { .. }
                )
            });
        let sure = is_meant && !has_disputed_operand;

        let state = self.state_mut(cell.id);
        let has_better_finding = matches!(
            state.outcome,
            ValueOutcome::Misplaced { .. }
                | ValueOutcome::Differs { sure: true, .. }
                | ValueOutcome::Distorted { sure: true, .. }
                | ValueOutcome::Miscalculated { sure: true, .. }
        );
        let may_be_other_total = cell.is_in_total_row && !is_near;
        if sure || (!has_better_finding && !may_be_other_total) {
            state.outcome = ValueOutcome::Miscalculated {
                calculation: expected.calculation,
                sure,
            };
        }
    }

    /// Whether `cell` is a source's own, or is verified and rests wholly on the sources.
    fn is_sourced(&self, table: &WorkTable, cell: GridCell) -> bool {
        table.is_source_cell(cell)
            || self
                .cell_state(table, cell)
                .is_some_and(|state| state.verified.is_some() && !state.has_unsourced_operands)
    }

    fn verified_operands(&self, table: &WorkTable, expected: &ExpectedCell) -> Vec<&VerifiedValue> {
        let cells = expected.operand_cells.iter();
        cells
            .filter_map(|cell| self.cell_state(table, *cell)?.verified.as_ref())
            .collect()
    }

    fn cell_state(&self, table: &WorkTable, cell: GridCell) -> Option<&ValueCheckState> {
        Some(self.state(table.value_at(cell)?))
    }
}

fn are_in_same_table(a: &PreparedClaim, b: &PreparedClaim) -> bool {
    a.table_first_line == b.table_first_line && a.line.text_id == b.line.text_id
}

/// Fills in where the operands of `expected` stand in the sources, and a total's first addend.
fn record_sources(
    expected: &mut ExpectedCell,
    operands: &[&VerifiedValue],
    table: &WorkTable,
    is_down_column: bool,
) {
    let calculation = &mut expected.calculation;
    for operand in operands {
        calculation
            .operand_spans
            .extend_from_slice(&operand.source_spans);
    }
    for cell in &expected.operand_cells {
        if table.is_source_cell(*cell)
            && let Some(fact) = table.grid.fact_at(*cell)
        {
            calculation.operand_spans.push(fact.span.clone());
        }
    }

    if is_down_column && let Some(first) = operands.first() {
        let origin = first.source_fact.as_ref().unwrap_or(&first.fact);
        calculation.first_addend = Some(origin.clone());
    }
}

/// Whether `total` differs from `sum` only because its addends are shown rounded. The addends 1.4
/// and 1.4 are shown as 1 and 1, above a total of 3.
fn is_off_by_rounding(total: &Quantity, sum: f64, addends: &[&VerifiedValue]) -> bool {
    let rounding_error: f64 = addends
        .iter()
        .filter_map(|addend| Some((addend.unrounded_number? - addend.fact.quantity?.number).abs()))
        .sum();
    let miss = (total.number - sum).abs() - total.precision / 2.0;
    rounding_error > 0.0 && miss <= rounding_error
}
