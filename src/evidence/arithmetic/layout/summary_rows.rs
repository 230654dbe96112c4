//! Works out the rows that sum up the others: a total, an average, and a row such as "VAT (10%)".

use super::{AmountGrid, ExpectedCell, GridCell, format_mean, format_sum};
use crate::evidence::arithmetic::calculation::format_number;
use crate::evidence::reading::{Cue, Fact, Measure};

/// Whether `fact` stands in a row that is called an average. A cue beside a cell comes from its
/// column's heading, and so says nothing of its row.
pub fn is_in_average_row(fact: &Fact) -> bool {
    fact.sentence_cues.has(Cue::Average) && !fact.near_cues.has(Cue::Average)
}

impl AmountGrid<'_> {
    /// Returns `cell` as the total or the average of other rows: in the way that matches it, or
    /// else in the likeliest way.
    pub fn expected_total(&self, cell: GridCell) -> Option<ExpectedCell> {
        let fact = self.fact_at(cell)?;
        let mut candidates = Vec::new();
        for rows in self.possible_addend_rows(cell, fact) {
            if rows.len() < 2 {
                continue;
            }
            let mut addends = cells_of(&rows, cell.column);
            addends.retain(|addend| self.number_at(*addend).is_some());
            let less_discounts = addends.iter().filter_map(|at| self.signed_number_at(*at));
            let as_written = addends.iter().filter_map(|at| self.number_at(*at));

            let readings: [Vec<f64>; 2] = [less_discounts.collect(), as_written.collect()];
            for numbers in &readings {
                candidates.extend(self.total_and_mean(cell, fact, &addends, numbers));
            }
        }

        for candidate in &mut candidates {
            candidate.matches_cell |= self.is_rounded_hundred_percent(fact, candidate);
        }
        first_match_or_first(candidates.into_iter())
    }

    /// Returns each set of rows that a total in `cell` may be over, the likeliest first.
    fn possible_addend_rows(&self, cell: GridCell, fact: &Fact) -> Vec<Vec<usize>> {
        let is_total = |row: &usize| self.rows[*row].is_total;
        let without_totals = |rows: &[usize]| -> Vec<usize> {
            rows.iter().copied().filter(|row| !is_total(row)).collect()
        };
        let rows_above = self.comparable_rows_above(cell, fact);
        let mut rows_below = cell.row + 1..self.rows.len();

        // A total at the top adds up the rows below it.
        if rows_above.is_empty() {
            return vec![rows_below.filter(|row| !is_total(row)).collect()];
        }
        let Some(last_subtotal) = rows_above.iter().rposition(is_total) else {
            return vec![rows_above];
        };

        let from_subtotal = rows_above[last_subtotal..].to_vec();
        let after_subtotal = without_totals(&from_subtotal);
        let all_items = without_totals(&rows_above);
        let subtotals = rows_above.into_iter().filter(is_total).collect();
        // A second subtotal adds up its own rows, and the last total carries a subtotal on.
        let is_subtotal = rows_below.any(|row| is_total(&row));
        if is_subtotal {
            vec![after_subtotal, from_subtotal, all_items, subtotals]
        } else {
            vec![from_subtotal, after_subtotal, all_items, subtotals]
        }
    }

    /// Returns the sum and the mean of `numbers`, the likelier first. Outside a row that is called
    /// an average, the mean counts only if it matches.
    fn total_and_mean(
        &self,
        cell: GridCell,
        fact: &Fact,
        addends: &[GridCell],
        numbers: &[f64],
    ) -> Vec<ExpectedCell> {
        let sum: f64 = numbers.iter().sum();
        let mut results = Vec::new();
        if let Some(total) =
            self.compare_with_cell(cell, format_sum(numbers), sum, addends.to_vec())
        {
            results.push(total);
        }

        let mean = sum / numbers.len() as f64;
        match self.compare_with_cell(cell, format_mean(numbers), mean, addends.to_vec()) {
            Some(mean) if is_in_average_row(fact) => results.insert(0, mean),
            Some(mean) if mean.matches_cell => results.push(mean),
            _ => {}
        }
        results
    }

    /// Whether `total` is 100% and its addends miss that only by their rounding, as three shares of
    /// 33.3% do.
    fn is_rounded_hundred_percent(&self, total: &Fact, sum: &ExpectedCell) -> bool {
        let is_hundred_percent = total
            .quantity
            .is_some_and(|total| total.measure == Measure::Percent && total.number == 100.0);
        if !is_hundred_percent {
            return false;
        }
        let max_rounding_error: f64 = sum
            .operand_cells
            .iter()
            .filter_map(|cell| self.quantity_at(*cell))
            .map(|addend| addend.precision / 2.0)
            .sum();
        (sum.calculation.result - 100.0).abs() <= max_rounding_error
    }

    /// Returns what `cell` comes to in a row such as "VAT (10%)", where `rate` is the 10%. The rate
    /// may be of the last subtotal and the rows after it, of that subtotal alone, or of the row
    /// right above. With no subtotal, the first row takes its place.
    pub fn expected_percentage(&self, cell: GridCell, rate: &Fact) -> Option<ExpectedCell> {
        let fact = self.fact_at(cell)?;
        let rate = rate.quantity?;
        let rows_above = self.comparable_rows_above(cell, fact);
        if rate.measure != Measure::Percent || rows_above.is_empty() {
            return None;
        }

        let last_subtotal = rows_above
            .iter()
            .rposition(|row| self.rows[*row].is_total)
            .unwrap_or(0);
        let bases = [
            &rows_above[last_subtotal..],
            &rows_above[last_subtotal..=last_subtotal],
            &rows_above[rows_above.len() - 1..],
        ];
        let candidates = bases
            .into_iter()
            .filter_map(|rows| self.percentage_of_rows(cell, rate.number, rows));
        first_match_or_first(candidates)
    }

    fn percentage_of_rows(
        &self,
        cell: GridCell,
        percent: f64,
        rows: &[usize],
    ) -> Option<ExpectedCell> {
        let operand_cells = cells_of(rows, cell.column);
        let numbers: Vec<f64> = operand_cells
            .iter()
            .map(|operand| self.signed_number_at(*operand))
            .collect::<Option<_>>()?;
        let base: f64 = numbers.iter().sum();
        // A discount may be written with or without its minus.
        let result = (base * percent / 100.0).copysign(self.quantity_at(cell)?.number);

        let mut base_text = format_sum(&numbers);
        if numbers.len() > 1 {
            base_text = format!("({base_text})");
        }
        let formula = format!("{base_text} * {}%", format_number(percent.abs()));
        self.compare_with_cell(cell, formula, result, operand_cells)
    }

    /// Returns the rows above `cell` that have an amount of the kind of `fact` in its column.
    fn comparable_rows_above(&self, cell: GridCell, fact: &Fact) -> Vec<usize> {
        (0..cell.row)
            .filter(|row| {
                self.fact_at(GridCell::new(*row, cell.column))
                    .is_some_and(|other| fact.is_same_kind_as(other))
            })
            .collect()
    }

    /// Returns a cell as a total takes it: the 50 in a row called "Discount" counts as -50.
    fn signed_number_at(&self, cell: GridCell) -> Option<f64> {
        let fact = self.fact_at(cell)?;
        let number = self.number_at(cell)?;
        let is_discount = fact.sentence_cues.has(Cue::Fall)
            && !fact.near_cues.has(Cue::Fall)
            && !self.rows[cell.row].is_total;
        Some(if is_discount { -number.abs() } else { number })
    }
}

fn cells_of(rows: &[usize], column: usize) -> Vec<GridCell> {
    rows.iter().map(|row| GridCell::new(*row, column)).collect()
}

fn first_match_or_first(
    mut candidates: impl Iterator<Item = ExpectedCell>,
) -> Option<ExpectedCell> {
    let first = candidates.next()?;
    if first.matches_cell {
        return Some(first);
    }
    let first_match = candidates.find(|candidate| candidate.matches_cell);
    Some(first_match.unwrap_or(first))
}
