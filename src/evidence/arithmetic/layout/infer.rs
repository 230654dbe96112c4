//! Finds the formula of a column, by trying each candidate on the column's rows.
//!
//! If Price × Count gives the cost in four rows out of five, that is the column's formula, and the
//! fifth row is a mistake.

use super::{AmountGrid, ColumnFormula, GridCell, MAX_TESTED_ROWS};
use crate::evidence::arithmetic::products::MONTHS_PER_YEAR;

/// Formulas take their operands from this many columns, and from this many constants.
const MAX_COLUMNS: usize = 24;
const MAX_CONSTANTS: usize = 40;

/// A formula is dropped at once unless it gives one of this many first cells.
const FIRST_ROWS: usize = 3;
/// A formula must give this many cells, and this share of those that it can be evaluated for.
const MIN_MATCHES: usize = 2;
const MIN_MATCH_SHARE: f64 = 0.6;
/// The chance of all those matches being accidents must be at most this. Two matches of "7" have a
/// chance of 1/49, which is too high. Two of "48" have one of 1/2304.
const MAX_CHANCE: f64 = 0.002;
/// Even the smallest number is taken to be one of this many.
const MIN_DISTINCT_VALUES: f64 = 3.0;

impl AmountGrid<'_> {
    /// Returns the formulas that give the most cells of `column`, or none if no formula fits. A
    /// column may also be another one times, or divided by, one of the `constants`.
    pub fn infer_column_formulas(&self, column: usize, constants: &[f64]) -> Vec<ColumnFormula> {
        let has_amount = |row: usize, column| self.fact_at(GridCell::new(row, column)).is_some();
        let rows: Vec<usize> = (0..self.rows.len())
            .filter(|row| has_amount(*row, column))
            .take(MAX_TESTED_ROWS)
            .collect();
        let operand_columns: Vec<usize> = (0..MAX_COLUMNS)
            .filter(|other| *other != column && rows.iter().any(|row| has_amount(*row, *other)))
            .collect();

        let mut candidates = two_column_formulas(&operand_columns, column);
        candidates.extend(one_column_formulas(&operand_columns, constants));
        candidates.extend(three_column_formulas(&operand_columns));

        let mut best_formulas = Vec::new();
        let mut best_count = 0;
        for formula in candidates {
            let Some(count) = self.count_matches(formula, &rows, column) else {
                continue;
            };
            if count > best_count {
                best_formulas.clear();
                best_count = count;
            }
            if count == best_count {
                best_formulas.push(formula);
            }
        }
        best_formulas
    }

    /// Returns how many of the column's cells `formula` gives, or None if that could be chance.
    fn count_matches(
        &self,
        formula: ColumnFormula,
        rows: &[usize],
        column: usize,
    ) -> Option<usize> {
        let matches_early = rows.iter().take(FIRST_ROWS).any(|row| {
            self.evaluate_formula(formula, GridCell::new(*row, column))
                .is_some_and(|expected| expected.matches_cell)
        });
        if !matches_early {
            return None;
        }

        let mut evaluated_count = 0;
        let mut match_count = 0;
        let mut significant_count = 0;
        let mut chance = 1.0;
        for row in rows {
            let cell = GridCell::new(*row, column);
            let Some(expected) = self.evaluate_formula(formula, cell) else {
                continue;
            };
            evaluated_count += 1;
            if !expected.matches_cell {
                continue;
            }
            match_count += 1;

            // A zero, or a sum of one cell, matches too easily to prove anything.
            let is_significant =
                expected.calculation.result != 0.0 && expected.operand_cells.len() > 1;
            if is_significant && let Some(quantity) = self.quantity_at(cell) {
                significant_count += 1;
                chance *= 1.0 / quantity.distinct_value_count().max(MIN_DISTINCT_VALUES);
            }
        }

        let fits_column = significant_count >= MIN_MATCHES
            && chance <= MAX_CHANCE
            && match_count as f64 >= MIN_MATCH_SHARE * f64::from(evaluated_count);
        if fits_column { Some(match_count) } else { None }
    }
}

fn two_column_formulas(columns: &[usize], result_column: usize) -> Vec<ColumnFormula> {
    let mut formulas = Vec::new();
    for (a, b) in column_pairs(columns) {
        formulas.push(ColumnFormula::Minus(a, b));
        formulas.push(ColumnFormula::DividedBy(a, b));
        formulas.push(ColumnFormula::Growth(a, b));
        // The other formulas give the same either way round.
        if a > b {
            continue;
        }
        formulas.push(ColumnFormula::Plus(a, b));
        formulas.push(ColumnFormula::Times(a, b));
        if !(a..b).contains(&result_column) {
            formulas.push(ColumnFormula::SumOfRange(a, b));
            formulas.push(ColumnFormula::MeanOfRange(a, b));
        }
    }
    formulas
}

fn one_column_formulas(columns: &[usize], constants: &[f64]) -> Vec<ColumnFormula> {
    let mut constants = constants.to_vec();
    constants.push(MONTHS_PER_YEAR);
    constants.retain(|constant| *constant != 1.0);
    constants.truncate(MAX_CONSTANTS);

    let mut formulas = Vec::new();
    for &column in columns {
        formulas.push(ColumnFormula::ShareOfColumn(column));
        formulas.push(ColumnFormula::GrowthOnRowAbove(column));
        formulas.push(ColumnFormula::ChangeOnRowAbove(column));
        formulas.push(ColumnFormula::RunningSum(column));
        for &constant in &constants {
            formulas.push(ColumnFormula::TimesConstant(column, constant));
            formulas.push(ColumnFormula::DividedByConstant(column, constant));
        }
    }
    formulas
}

/// There are very many triples of columns, so only neighbours are tried.
fn three_column_formulas(columns: &[usize]) -> Vec<ColumnFormula> {
    const MAX_FIRST_TO_SECOND: usize = 2;
    const MAX_SECOND_TO_THIRD: usize = 3;

    let mut formulas = Vec::new();
    for (a, b) in column_pairs(columns) {
        if a.abs_diff(b) > MAX_FIRST_TO_SECOND {
            continue;
        }
        for &c in columns {
            if c != a && c != b && c.abs_diff(b) <= MAX_SECOND_TO_THIRD {
                formulas.push(ColumnFormula::Balance(a, b, c));
                formulas.push(ColumnFormula::DifferenceTimes(a, b, c));
            }
        }
    }
    formulas
}

/// Returns each ordered pair of different columns.
fn column_pairs(columns: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    columns
        .iter()
        .flat_map(move |a| columns.iter().map(move |b| (*a, *b)))
        .filter(|(a, b)| a != b)
}
