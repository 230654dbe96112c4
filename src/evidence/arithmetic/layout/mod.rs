//! The formulas that a table's layout implies, as they would in a spreadsheet.
//!
//! ```text
//! | Item      | Price | Count | Cost |
//! | Desk      |   150 |     2 |  300 |   <- a column formula: 150 * 2
//! | Chair     |    45 |     4 |  180 |   <- the same formula: 45 * 4
//! | VAT (10%) |       |       |   48 |   <- a percentage row: (300 + 180) * 10%
//! | Total     |       |       |  528 |   <- a total row: 300 + 180 + 48
//! ```
//!
//! An [`AmountGrid`] holds a table's amounts. Each kind of formula gives an [`ExpectedCell`], which
//! `verify::tables` compares with what the cell says.
//!
//! - `column_formula` lists the formulas that a column may have, and evaluates one for a cell.
//! - `infer` finds the formulas that fit a column.
//! - `summary_rows` works out total rows and percentage rows.

mod column_formula;
mod infer;
mod summary_rows;

use std::rc::Rc;

use super::Calculation;
use super::calculation::format_number;
use crate::evidence::reading::{Fact, Measure, Quantity};

pub use column_formula::ColumnFormula;
pub use summary_rows::is_in_average_row;

/// What a column is like is judged from this many of its rows.
const MAX_TESTED_ROWS: usize = 30;

/// The amounts of a table in the work.
pub struct AmountGrid<'a> {
    pub rows: Vec<AmountGridRow<'a>>,
}

pub struct AmountGridRow<'a> {
    /// For each column, the cell's amount if it has exactly one.
    pub cells: Vec<Option<&'a Rc<Fact>>>,
    pub is_total: bool,
}

/// A place in a grid. Cells are ordered as they are read: row by row, from left to right.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GridCell {
    pub row: usize,
    pub column: usize,
}

/// What one formula says that a cell should be.
pub struct ExpectedCell {
    pub calculation: Calculation,
    /// Whether the cell has that result, at the precision that it is written in.
    pub matches_cell: bool,
    pub operand_cells: Vec<GridCell>,
}

impl GridCell {
    pub fn new(row: usize, column: usize) -> Self {
        Self { row, column }
    }
}

impl ExpectedCell {
    /// Whether all the operands stand in `column`, as those of a total do.
    pub fn is_down_column(&self, column: usize) -> bool {
        self.operand_cells.iter().all(|cell| cell.column == column)
    }
}

impl AmountGrid<'_> {
    pub fn fact_at(&self, cell: GridCell) -> Option<&Rc<Fact>> {
        *self.rows.get(cell.row)?.cells.get(cell.column)?
    }

    fn quantity_at(&self, cell: GridCell) -> Option<Quantity> {
        self.fact_at(cell)?.quantity
    }

    /// Returns a cell's number as a formula uses it, so 0.25 for "25%".
    fn number_at(&self, cell: GridCell) -> Option<f64> {
        let quantity = self.quantity_at(cell)?;
        if quantity.measure == Measure::Percent {
            Some(quantity.number / 100.0)
        } else {
            Some(quantity.number)
        }
    }

    /// Sets a formula's result against `cell`. Returns None if the cell has no amount, or if the
    /// formula divides by zero.
    fn compare_with_cell(
        &self,
        cell: GridCell,
        formula: String,
        mut result: f64,
        operand_cells: Vec<GridCell>,
    ) -> Option<ExpectedCell> {
        let quantity = self.quantity_at(cell)?;
        if !result.is_finite() {
            return None;
        }
        if quantity.measure.is_share() {
            result = result * 100.0 / quantity.unit_size;
        }
        // A column that writes no minus may give a fall of 20 as "20".
        if !quantity.has_sign && !self.has_negative_cells(cell.column) {
            result = result.abs();
        }
        Some(ExpectedCell {
            calculation: Calculation::new(formula, result, &[]),
            matches_cell: quantity.is_rounding_of(result),
            operand_cells,
        })
    }

    fn has_negative_cells(&self, column: usize) -> bool {
        (0..self.rows.len().min(MAX_TESTED_ROWS))
            .filter_map(|row| self.quantity_at(GridCell::new(row, column)))
            .any(|quantity| quantity.number < 0.0)
    }
}

/// Writes `300 + 180 - 48` for the numbers 300, 180 and -48.
fn format_sum(numbers: &[f64]) -> String {
    let [first, rest @ ..] = numbers else {
        return String::new();
    };
    let mut text = format_number(*first);
    for number in rest {
        text.push_str(if *number < 0.0 { " - " } else { " + " });
        text.push_str(&format_number(number.abs()));
    }
    text
}

/// Writes `(300 + 180) / 2`.
fn format_mean(numbers: &[f64]) -> String {
    format!("({}) / {}", format_sum(numbers), numbers.len())
}
