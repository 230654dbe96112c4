//! The formulas that may give a whole column of a table, and what each gives for one cell.

use super::{AmountGrid, ExpectedCell, GridCell, format_mean, format_sum};
use crate::evidence::arithmetic::calculation::format_operand;

/// A formula that is the same in each row. Each `usize` is the index of a column, and the examples
/// call those columns A, B and C.
#[derive(Clone, Copy)]
pub enum ColumnFormula {
    /// `A + … + B`, over the columns from A to B.
    SumOfRange(usize, usize),
    /// `(A + … + B) / n`
    MeanOfRange(usize, usize),
    /// `A + B`
    Plus(usize, usize),
    /// `A - B`
    Minus(usize, usize),
    /// `A * B`
    Times(usize, usize),
    /// `A / B`
    DividedBy(usize, usize),
    /// `(B - A) / A`
    Growth(usize, usize),
    /// `A / (the sum of column A)`
    ShareOfColumn(usize),
    /// `(A - A above) / A above`
    GrowthOnRowAbove(usize),
    /// `A - A above`
    ChangeOnRowAbove(usize),
    /// The sum of column A down to this row.
    RunningSum(usize),
    /// `A + B - C`, such as opening stock, plus deliveries, less sales.
    Balance(usize, usize, usize),
    /// `(A - B) * C`, such as price less cost, times units.
    DifferenceTimes(usize, usize, usize),
    /// `A * 1,350`, such as dollars at an exchange rate.
    TimesConstant(usize, f64),
    /// `A / 12`
    DividedByConstant(usize, f64),
}

impl AmountGrid<'_> {
    /// Returns what `formula` gives for `cell`, or None if an operand's cell is empty.
    pub fn evaluate_formula(&self, formula: ColumnFormula, cell: GridCell) -> Option<ExpectedCell> {
        let operand_cells = self.operand_cells(formula, cell.row)?;
        let numbers: Vec<f64> = operand_cells
            .iter()
            .map(|operand| self.number_at(*operand))
            .collect::<Option<_>>()?;
        let (text, result) = formula.apply(&numbers)?;
        self.compare_with_cell(cell, text, result, operand_cells)
    }

    /// Returns the cells that `formula` reads for `row`, in the order that `apply` expects.
    fn operand_cells(&self, formula: ColumnFormula, row: usize) -> Option<Vec<GridCell>> {
        use ColumnFormula::*;

        let in_row = |column: usize| GridCell::new(row, column);
        let cells = match formula {
            SumOfRange(first, last) | MeanOfRange(first, last) => (first..=last)
                .map(in_row)
                .filter(|cell| self.number_at(*cell).is_some())
                .collect(),
            Plus(a, b) | Minus(a, b) | Times(a, b) | DividedBy(a, b) | Growth(a, b) => {
                vec![in_row(a), in_row(b)]
            }
            Balance(a, b, c) | DifferenceTimes(a, b, c) => vec![in_row(a), in_row(b), in_row(c)],
            // The cell stands in for the constant too, since a formula of one cell proves nothing.
            TimesConstant(a, _) | DividedByConstant(a, _) => vec![in_row(a), in_row(a)],
            // The part comes first, and then the whole column, which has the part again.
            ShareOfColumn(a) => {
                let item_rows = (0..self.rows.len()).filter(|other| !self.rows[*other].is_total);
                let mut cells = vec![in_row(a)];
                cells.extend(item_rows.map(|other| GridCell::new(other, a)));
                cells
            }
            GrowthOnRowAbove(_) | ChangeOnRowAbove(_) | RunningSum(_)
                if self.rows[row].is_total =>
            {
                return None;
            }
            GrowthOnRowAbove(a) | ChangeOnRowAbove(a) => {
                vec![GridCell::new(row.checked_sub(1)?, a), in_row(a)]
            }
            RunningSum(a) => (0..=row).map(|other| GridCell::new(other, a)).collect(),
        };
        Some(cells)
    }
}

impl ColumnFormula {
    /// Returns the formula's text and its result for these operands, or None if they are too few.
    fn apply(self, numbers: &[f64]) -> Option<(String, f64)> {
        use ColumnFormula::*;

        let text = format_operand;
        let sum: f64 = numbers.iter().sum();
        let applied = match (self, numbers) {
            (SumOfRange(..) | Plus(..) | RunningSum(_), [_, ..]) => (format_sum(numbers), sum),
            (MeanOfRange(..), [_, _, ..]) => (format_mean(numbers), sum / numbers.len() as f64),
            (Minus(..), &[a, b]) | (ChangeOnRowAbove(_), &[b, a]) => {
                (format!("{} - {}", text(a), text(b)), a - b)
            }
            (Times(..), &[a, b]) | (TimesConstant(_, b), &[a, _]) => {
                (format!("{} * {}", text(a), text(b)), a * b)
            }
            (DividedBy(..), &[a, b]) | (DividedByConstant(_, b), &[a, _]) => {
                (format!("{} / {}", text(a), text(b)), a / b)
            }
            (Balance(..), &[a, b, c]) => {
                let formula = format!("{} + {} - {}", text(a), text(b), text(c));
                (formula, a + b - c)
            }
            (DifferenceTimes(..), &[a, b, c]) => {
                let formula = format!("({} - {}) * {}", text(a), text(b), text(c));
                (formula, (a - b) * c)
            }
            (Growth(..) | GrowthOnRowAbove(_), &[old, new]) => {
                let formula = format!("({} - {old}) / {old}", text(new), old = text(old));
                (formula, (new - old) / old.abs())
            }
            (ShareOfColumn(_), &[part, ..]) => {
                let whole = sum - part;
                (format!("{} / {}", text(part), text(whole)), part / whole)
            }
            _ => return None,
        };
        Some(applied)
    }
}
