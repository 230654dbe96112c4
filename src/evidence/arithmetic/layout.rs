//! The formulas that a table's layout names: a total row, and a column that the same formula gives in each row.

use std::rc::Rc;

use super::Calculation;
use crate::evidence::reading::{Cue, Fact, Measure, format_with_commas};

/// Formulas are looked for among this many columns, and tested on this many rows.
const MOST_COLUMNS: usize = 24;
const TESTED_ROWS: usize = 30;
const MOST_CONSTANTS: usize = 40;
/// A column has a formula if it gives at least two of the cells, and this share of them.
const MOST_ROWS_FIT: f64 = 0.6;

/// The chance of those cells all fitting by accident must be below this.
const MOST_CHANCE: f64 = 0.002;

/// The amounts of a table in the work: for each row, the one in each column.
pub struct AmountGrid<'a> {
    pub rows: Vec<AmountGridRow<'a>>,
}

pub struct AmountGridRow<'a> {
    pub cells: Vec<Option<&'a Rc<Fact>>>,
    pub is_total: bool,
}

/// What the layout says that a cell should be.
pub struct ExpectedCell {
    pub calculation: Calculation,
    pub matches_cell: bool,
    /// The rows and columns of its operands.
    pub operand_cells: Vec<(usize, usize)>,
}

/// A formula over the cells of one row, by their columns.
#[derive(Clone, Copy)]
pub enum ColumnFormula {
    SumOfRange(usize, usize),
    MeanOfRange(usize, usize),
    Plus(usize, usize),
    Minus(usize, usize),
    Times(usize, usize),
    DividedBy(usize, usize),
    /// From the first column to the second.
    Growth(usize, usize),
    ShareOfColumn(usize),
    GrowthOnRowAbove(usize),
    ChangeOnRowAbove(usize),
    RunningSum(usize),
    /// The first, plus the second, less the third.
    Balance(usize, usize, usize),
    /// The first less the second, times the third.
    DifferenceTimes(usize, usize, usize),
    TimesConstant(usize, f64),
    DividedByConstant(usize, f64),
}

fn shown(number: f64) -> String {
    if number < 0.0 {
        format!("({})", format_with_commas(number, 4))
    } else {
        format_with_commas(number, 4)
    }
}

fn added(numbers: &[f64]) -> String {
    let rest = numbers.iter().skip(1).map(|number| {
        format!(
            " {} {}",
            if *number < 0.0 { '-' } else { '+' },
            shown(number.abs())
        )
    });
    numbers
        .first()
        .map(|first| format_with_commas(*first, 4))
        .into_iter()
        .chain(rest)
        .collect()
}

impl AmountGrid<'_> {
    pub fn fact_at(&self, row: usize, column: usize) -> Option<&Rc<Fact>> {
        *self.rows.get(row)?.cells.get(column)?
    }

    fn number(&self, (row, column): (usize, usize)) -> Option<f64> {
        let quantity = self.fact_at(row, column)?.quantity?;
        Some(if quantity.measure == Measure::Percent {
            quantity.number / 100.0
        } else {
            quantity.number
        })
    }

    fn expect(
        &self,
        cell: (usize, usize),
        formula: String,
        number: f64,
        operands: Vec<(usize, usize)>,
    ) -> Option<ExpectedCell> {
        let quantity = self
            .fact_at(cell.0, cell.1)?
            .quantity
            .filter(|_| number.is_finite())?;
        let number = if quantity.measure.is_share() {
            number * 100.0 / quantity.unit_size
        } else {
            number
        };
        let number = if quantity.has_sign || self.has_signs(cell.1) {
            number
        } else {
            number.abs()
        };
        let calculation = Calculation::new(formula, number, &[]);
        Some(ExpectedCell {
            calculation,
            matches_cell: quantity.is_rounding_of(number),
            operand_cells: operands,
        })
    }

    fn has_signs(&self, column: usize) -> bool {
        let mut cells = (0..self.rows.len().min(TESTED_ROWS))
            .filter_map(|row| self.fact_at(row, column)?.quantity);
        cells.any(|quantity| quantity.number < 0.0)
    }

    /// What `shape` gives for a cell. None if an operand's cell is empty.
    pub fn evaluate_formula(
        &self,
        shape: ColumnFormula,
        row: usize,
        column: usize,
    ) -> Option<ExpectedCell> {
        let items = || (0..self.rows.len()).filter(|row| !self.rows[*row].is_total);
        let operands: Vec<(usize, usize)> = match shape {
            ColumnFormula::SumOfRange(first, last) | ColumnFormula::MeanOfRange(first, last) => {
                (first..=last)
                    .map(|column| (row, column))
                    .filter(|cell| self.number(*cell).is_some())
                    .collect()
            }
            ColumnFormula::Plus(a, b)
            | ColumnFormula::Minus(a, b)
            | ColumnFormula::Times(a, b)
            | ColumnFormula::DividedBy(a, b)
            | ColumnFormula::Growth(a, b) => {
                vec![(row, a), (row, b)]
            }
            ColumnFormula::Balance(a, b, c) | ColumnFormula::DifferenceTimes(a, b, c) => {
                vec![(row, a), (row, b), (row, c)]
            }
            ColumnFormula::TimesConstant(of, _) | ColumnFormula::DividedByConstant(of, _) => {
                vec![(row, of), (row, of)]
            }
            ColumnFormula::ShareOfColumn(of) => [row]
                .into_iter()
                .chain(items())
                .map(|row| (row, of))
                .collect(),
            ColumnFormula::GrowthOnRowAbove(of) | ColumnFormula::ChangeOnRowAbove(of)
                if !self.rows[row].is_total =>
            {
                vec![(row.checked_sub(1)?, of), (row, of)]
            }
            ColumnFormula::RunningSum(of) if !self.rows[row].is_total => {
                (0..=row).map(|row| (row, of)).collect()
            }
            _ => return None,
        };
        let numbers: Vec<f64> = operands
            .iter()
            .map(|cell| self.number(*cell))
            .collect::<Option<_>>()?;
        let sum: f64 = numbers.iter().sum();
        let (formula, number) = match (shape, numbers.as_slice()) {
            (
                ColumnFormula::SumOfRange(..)
                | ColumnFormula::Plus(..)
                | ColumnFormula::RunningSum(_),
                [_, ..],
            ) => (added(&numbers), sum),
            (ColumnFormula::MeanOfRange(..), [_, _, ..]) => (
                format!("({}) / {}", added(&numbers), numbers.len()),
                sum / numbers.len() as f64,
            ),
            (ColumnFormula::Minus(..), [a, b]) | (ColumnFormula::ChangeOnRowAbove(_), [b, a]) => {
                (format!("{} - {}", shown(*a), shown(*b)), a - b)
            }
            (ColumnFormula::Times(..), [a, b]) => (format!("{} * {}", shown(*a), shown(*b)), a * b),
            (ColumnFormula::Balance(..), [a, b, c]) => (
                format!("{} + {} - {}", shown(*a), shown(*b), shown(*c)),
                a + b - c,
            ),
            (ColumnFormula::DifferenceTimes(..), [a, b, c]) => (
                format!("({} - {}) * {}", shown(*a), shown(*b), shown(*c)),
                (a - b) * c,
            ),
            (ColumnFormula::TimesConstant(_, factor), [a, _]) => {
                (format!("{} * {}", shown(*a), shown(factor)), a * factor)
            }
            (ColumnFormula::DividedByConstant(_, whole), [a, _]) => {
                (format!("{} / {}", shown(*a), shown(whole)), a / whole)
            }
            (ColumnFormula::DividedBy(..), [a, b]) => {
                (format!("{} / {}", shown(*a), shown(*b)), a / b)
            }
            (ColumnFormula::Growth(..) | ColumnFormula::GrowthOnRowAbove(_), [old, new]) => (
                format!("({} - {old}) / {old}", shown(*new), old = shown(*old)),
                (new - old) / old.abs(),
            ),
            (ColumnFormula::ShareOfColumn(_), [part, ..]) => (
                format!("{} / {}", shown(*part), shown(sum - part)),
                part / (sum - part),
            ),
            _ => return None,
        };
        self.expect((row, column), formula, number, operands)
    }

    /// The formulas that give most of the cells of `column`, the one that gives the most first. A column may be
    /// another times one of the `constants`.
    pub fn infer_column_formulas(&self, column: usize, constants: &[f64]) -> Vec<ColumnFormula> {
        let rows: Vec<usize> = (0..self.rows.len())
            .filter(|row| self.fact_at(*row, column).is_some())
            .take(TESTED_ROWS)
            .collect();
        let has_amounts = |other: &usize| {
            *other != column && rows.iter().any(|row| self.fact_at(*row, *other).is_some())
        };
        let columns: Vec<usize> = (0..MOST_COLUMNS).filter(has_amounts).collect();
        let mut shapes = Vec::new();
        let pairs = || {
            columns
                .iter()
                .flat_map(|a| columns.iter().map(move |b| (*a, *b)))
                .filter(|(a, b)| a != b)
        };
        for (a, b) in pairs() {
            shapes.extend([
                ColumnFormula::Minus(a, b),
                ColumnFormula::DividedBy(a, b),
                ColumnFormula::Growth(a, b),
            ]);
            if a < b {
                shapes.extend([ColumnFormula::Plus(a, b), ColumnFormula::Times(a, b)]);
            }
            if a < b && !(a..b).contains(&column) {
                shapes.extend([
                    ColumnFormula::SumOfRange(a, b),
                    ColumnFormula::MeanOfRange(a, b),
                ]);
            }
        }
        for a in columns.iter().copied() {
            shapes.extend([
                ColumnFormula::ShareOfColumn(a),
                ColumnFormula::GrowthOnRowAbove(a),
                ColumnFormula::ChangeOnRowAbove(a),
                ColumnFormula::RunningSum(a),
            ]);
            for constant in constants
                .iter()
                .copied()
                .chain([12.0])
                .filter(|constant| *constant != 1.0)
                .take(MOST_CONSTANTS)
            {
                shapes.extend([
                    ColumnFormula::TimesConstant(a, constant),
                    ColumnFormula::DividedByConstant(a, constant),
                ]);
            }
        }
        // Three operands are only tried among neighbouring columns.
        for (a, b) in pairs().filter(|(a, b)| a.abs_diff(*b) <= 2) {
            for c in columns
                .iter()
                .copied()
                .filter(|c| *c != a && *c != b && c.abs_diff(b) <= 3)
            {
                shapes.extend([
                    ColumnFormula::Balance(a, b, c),
                    ColumnFormula::DifferenceTimes(a, b, c),
                ]);
            }
        }
        let fitting = |shape: &ColumnFormula| {
            if !rows.iter().take(3).any(|row| {
                self.evaluate_formula(*shape, *row, column)
                    .is_some_and(|expected| expected.matches_cell)
            }) {
                return 0;
            }
            let results: Vec<ExpectedCell> = rows
                .iter()
                .filter_map(|row| self.evaluate_formula(*shape, *row, column))
                .collect();
            let fits = results
                .iter()
                .filter(|expected| expected.matches_cell)
                .count();
            // A zero, or a sum of one cell, fits by chance.
            let telling = |expected: &&ExpectedCell| {
                expected.matches_cell
                    && expected.calculation.result != 0.0
                    && expected.operand_cells.len() > 1
            };
            // So do a few small numbers, since many formulas are tried.
            let figures = |row: &usize| {
                self.fact_at(*row, column)?.quantity.filter(|_| {
                    self.evaluate_formula(*shape, *row, column)
                        .is_some_and(|expected| telling(&&expected))
                })
            };
            let chance: f64 = rows
                .iter()
                .filter_map(figures)
                .map(|quantity| 1.0 / quantity.distinct_value_count().max(3.0))
                .product();
            let is_formula = results.iter().filter(telling).count() >= 2
                && chance <= MOST_CHANCE
                && fits as f64 >= MOST_ROWS_FIT * results.len() as f64;
            if is_formula { fits } else { 0 }
        };
        let mut scored: Vec<(usize, ColumnFormula)> = shapes
            .iter()
            .map(|shape| (fitting(shape), *shape))
            .collect();
        scored.sort_by_key(|(fits, _)| std::cmp::Reverse(*fits));
        let most = scored.first().map_or(0, |(fits, _)| *fits).max(1);
        scored
            .into_iter()
            .take_while(|(fits, _)| *fits == most)
            .map(|(_, shape)| shape)
            .collect()
    }

    /// What the rows above a total or an average add up to: the way that fits, or else the plainest.
    pub fn expected_total(&self, row: usize, column: usize) -> Option<ExpectedCell> {
        let fact = self.fact_at(row, column)?;
        let above: Vec<usize> = (0..row)
            .filter(|above| {
                self.fact_at(*above, column)
                    .is_some_and(|other| fact.is_same_kind_as(other))
            })
            .collect();
        let since = above.iter().rposition(|above| self.rows[*above].is_total);
        let items = |rows: &[usize]| {
            rows.iter()
                .copied()
                .filter(|row| !self.rows[*row].is_total)
                .collect::<Vec<_>>()
        };
        let mut ways: Vec<Vec<usize>> = match since {
            Some(subtotal) => {
                let totals = above
                    .iter()
                    .copied()
                    .filter(|row| self.rows[*row].is_total)
                    .collect();
                let mut ways = vec![
                    above[subtotal..].to_vec(),
                    items(&above[subtotal..]),
                    items(&above),
                    totals,
                ];
                // A second subtotal adds up its own rows, and a total carries the last subtotal on.
                let is_subtotal = self.rows.iter().skip(row + 1).any(|below| below.is_total);
                ways.swap(0, usize::from(is_subtotal));
                ways
            }
            None if above.is_empty() => {
                vec![items(&(row + 1..self.rows.len()).collect::<Vec<_>>())]
            }
            None => vec![above],
        };
        ways.retain(|rows| rows.len() > 1);
        let is_mean = fact.sentence_cues.has(Cue::Average) && !fact.near_cues.has(Cue::Average);
        let mut results = Vec::new();
        for (rows, with_discounts) in ways.iter().flat_map(|rows| [(rows, true), (rows, false)]) {
            let operands: Vec<(usize, usize)> = rows
                .iter()
                .map(|row| (*row, column))
                .filter(|cell| self.number(*cell).is_some())
                .collect();
            let signed = |cell: &(usize, usize)| {
                if with_discounts {
                    self.signed(*cell)
                } else {
                    self.number(*cell)
                }
            };
            let numbers: Vec<f64> = operands.iter().filter_map(signed).collect();
            let (sum, count) = (numbers.iter().sum::<f64>(), numbers.len());
            let total = self.expect((row, column), added(&numbers), sum, operands.clone());
            let mean = self.expect(
                (row, column),
                format!("({}) / {count}", added(&numbers)),
                sum / count as f64,
                operands,
            );
            results.extend(
                if is_mean {
                    [mean, total]
                } else {
                    [total, mean.filter(|mean| mean.matches_cell)]
                }
                .into_iter()
                .flatten(),
            );
        }
        for result in &mut results {
            result.matches_cell |= self.is_within_rounding(fact, result);
        }
        let chosen = results
            .iter()
            .position(|result| result.matches_cell)
            .unwrap_or(0);
        results.into_iter().nth(chosen)
    }

    /// What a row such as "VAT (10%)" comes to: that share of the last total above it, or of all since.
    pub fn expected_percentage(
        &self,
        row: usize,
        column: usize,
        rate: Option<&Rc<Fact>>,
    ) -> Option<ExpectedCell> {
        let (fact, rate) = (
            self.fact_at(row, column)?,
            rate?
                .quantity
                .filter(|rate| rate.measure == Measure::Percent)?,
        );
        let above: Vec<usize> = (0..row)
            .filter(|above| {
                self.fact_at(*above, column)
                    .is_some_and(|other| fact.is_same_kind_as(other))
            })
            .collect();
        let since = above
            .iter()
            .rposition(|above| self.rows[*above].is_total)
            .unwrap_or(0);
        let ways = [
            &above[since..],
            above.get(since..=since)?,
            &above[above.len() - 1..],
        ];
        let mut results = ways.into_iter().filter_map(|rows| {
            let operands: Vec<(usize, usize)> = rows.iter().map(|row| (*row, column)).collect();
            let numbers: Vec<f64> = operands
                .iter()
                .map(|cell| self.signed(*cell))
                .collect::<Option<_>>()?;
            let base = if numbers.len() > 1 {
                format!("({})", added(&numbers))
            } else {
                added(&numbers)
            };
            let share =
                (numbers.iter().sum::<f64>() * rate.number / 100.0).copysign(fact.quantity?.number);
            self.expect(
                (row, column),
                format!("{base} * {}%", format_with_commas(rate.number.abs(), 4)),
                share,
                operands,
            )
        });
        let plainest = results.next()?;
        if plainest.matches_cell {
            Some(plainest)
        } else {
            results
                .find(|result| result.matches_cell)
                .or(Some(plainest))
        }
    }

    /// A cell as a total takes it: a discount counts against the rest, with or without its sign.
    fn signed(&self, cell: (usize, usize)) -> Option<f64> {
        let fact = self.fact_at(cell.0, cell.1)?;
        let is_discount = fact.sentence_cues.has(Cue::Fall)
            && !fact.near_cues.has(Cue::Fall)
            && !self.rows[cell.0].is_total;
        self.number(cell)
            .map(|number| if is_discount { -number.abs() } else { number })
    }

    /// Shares that were each rounded add up to 99.9%, and their total is still written as 100%.
    fn is_within_rounding(&self, total: &Fact, sum: &ExpectedCell) -> bool {
        let Some(quantity) = total
            .quantity
            .filter(|quantity| quantity.measure == Measure::Percent)
        else {
            return false;
        };
        let steps = sum
            .operand_cells
            .iter()
            .filter_map(|(row, column)| self.fact_at(*row, *column)?.quantity);
        let slack: f64 = steps.map(|quantity| quantity.precision / 2.0).sum();
        quantity.number == 100.0 && (sum.calculation.result - 100.0).abs() <= slack
    }
}
