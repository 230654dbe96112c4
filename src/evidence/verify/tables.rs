//! Checks the tables of the work against their own layout, and against the source rows that their rows come from.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{PreparedClaim, TableCheckStage, ValueCheckState, ValueOutcome, ValueVerifier};
use crate::evidence::arithmetic::VerifiedValue;
use crate::evidence::arithmetic::layout::{AmountGrid, AmountGridRow, ColumnFormula, ExpectedCell};
use crate::evidence::reading::{Cue, Fact, ParsedLine, TextSpan};

const MOST_COLUMNS: usize = 64;
/// A total of fewer digits than this may add up by chance, so its row must be called a total.
const DISTINCT: f64 = 30.0;

/// A table of the work. Its grid has the table's own columns first, and then those of the source rows.
struct DeliverableTable<'a> {
    /// The index of the claim that is its first row.
    first: usize,
    rows: &'a [PreparedClaim],
    /// For each row and each of its own columns, the index of the cell's only amount among the row's facts.
    indices: Vec<Vec<Option<usize>>>,
    width: usize,
    grid: AmountGrid<'a>,
}

impl ValueVerifier<'_> {
    pub(super) fn check_tables(&mut self, stage: TableCheckStage) {
        let subjects = self.claims;
        let mut first = 0;
        for rows in subjects.chunk_by(|a, b| {
            a.table_first_line == b.table_first_line && a.line.text_id == b.line.text_id
        }) {
            let is_open = self.states[first..first + rows.len()]
                .iter()
                .flatten()
                .any(|state| !state.outcome.is_accepted());
            if rows[0].table_first_line.is_some() && is_open {
                let sheet = DeliverableTable::new(first, rows, &self.states);
                for column in 1..sheet.width {
                    self.check_column(&sheet, column, stage);
                }
            }
            first += rows.len();
        }
    }

    fn check_column(&mut self, sheet: &DeliverableTable, column: usize, stage: TableCheckStage) {
        let is_open = |row: &usize| {
            sheet
                .state(&self.states, (*row, column))
                .is_some_and(|state| !state.outcome.is_accepted())
        };
        let open: Vec<usize> = (0..sheet.rows.len()).filter(is_open).collect();
        if open.is_empty() {
            return;
        }
        let shapes = sheet.grid.infer_column_formulas(column, &sheet.constants());
        for row in open {
            if let Some(value) = sheet.indices[row][column] {
                self.check_cell(sheet, (row, column), value, &shapes, stage);
            }
        }
    }

    fn check_cell(
        &mut self,
        sheet: &DeliverableTable,
        (row, column): (usize, usize),
        value: usize,
        shapes: &[ColumnFormula],
        stage: TableCheckStage,
    ) {
        let (claim, fact) = (sheet.first + row, &sheet.rows[row].line.facts[value]);
        let is_sound = |cell: &(usize, usize)| {
            cell.1 >= sheet.width
                || sheet
                    .state(&self.states, *cell)
                    .is_some_and(|state| state.verified.is_some() && !state.has_unsourced_operands)
        };
        // An operand with no source must stand earlier, or two such would prove each other.
        let is_usable = |cell: &(usize, usize)| {
            is_sound(cell) || stage >= TableCheckStage::AllowUnsourced && *cell < (row, column)
        };
        let mut ways = sheet.formulas((row, column), fact, shapes);
        ways.retain(|way| way.operand_cells.iter().all(is_usable));
        let adds_up = |way: &ExpectedCell| way.operand_cells.iter().all(|cell| cell.1 == column);
        let as_total = if sheet.grid.rows[row].is_total {
            ways.iter().position(adds_up)
        } else {
            None
        };
        let chosen = ways
            .iter()
            .position(|way| way.matches_cell)
            .or(as_total)
            .unwrap_or(0);
        let Some(ExpectedCell {
            mut calculation,
            matches_cell: fits,
            operand_cells: operands,
        }) = ways.into_iter().nth(chosen)
        else {
            return;
        };

        let checked: Vec<&VerifiedValue> = operands
            .iter()
            .filter_map(|cell| sheet.state(&self.states, *cell)?.verified.as_ref())
            .collect();
        let in_sources = operands
            .iter()
            .filter(|cell| cell.1 >= sheet.width)
            .filter_map(|cell| sheet.grid.fact_at(cell.0, cell.1));
        let in_sources: Vec<TextSpan> = in_sources.map(|fact| fact.span.clone()).collect();
        calculation.operand_spans = checked
            .iter()
            .flat_map(|checked| checked.source_spans.iter().cloned())
            .chain(in_sources)
            .collect();
        let is_down_column = operands.iter().all(|cell| cell.1 == column);
        if is_down_column {
            calculation.first_addend = checked
                .first()
                .map(|checked| checked.source_fact.clone().unwrap_or(checked.fact.clone()));
        }
        // Addends that were rounded leave a total a little off.
        let slack: f64 = checked
            .iter()
            .filter_map(|checked| {
                Some((checked.unrounded_number? - checked.fact.quantity?.number).abs())
            })
            .sum();
        let Some(own) = fact.quantity else { return };
        let miss = (own.number - calculation.result).abs() - own.precision / 2.0;
        let (floats, is_total) = (
            !operands.iter().all(is_sound),
            sheet.grid.rows[row].is_total,
        );
        if fits || is_down_column && slack > 0.0 && miss <= slack {
            self.accept_calculation(claim, value, calculation, floats);
        } else if stage == TableCheckStage::ReportMismatches {
            let is_near = (0.5..2.0).contains(&(own.number / calculation.result));
            // A column is worked out from those before it, and a cell that is itself marked proves nothing.
            let is_leftward = operands.iter().all(|cell| cell.1 < column);
            let is_marked = |cell: &(usize, usize)| {
                matches!(
                    sheet.state(&self.states, *cell).map(|state| &state.outcome),
                    Some(ValueOutcome::Misplaced { .. } | ValueOutcome::Differs { .. })
                )
            };
            let is_named = if is_total {
                is_near && (is_down_column || is_leftward)
            } else {
                is_leftward
            };
            let sure = is_named && !operands.iter().any(is_marked);
            let outcome = &self.states[claim][value].outcome;
            let has_other_finding = matches!(
                outcome,
                ValueOutcome::Misplaced { .. }
                    | ValueOutcome::Differs { sure: true, .. }
                    | ValueOutcome::Miscalculated { sure: true, .. }
            );
            if !sure && (has_other_finding || is_total && !is_near) {
                return;
            }
            self.states[claim][value].outcome = ValueOutcome::Miscalculated { calculation, sure };
        } else if !is_total && !is_down_column && sheet.rows.len() > 3 {
            // The other rows name the formula, so no other is looked for.
            self.states[claim][value].results_at_last_search = Some(usize::MAX);
        }
    }
}

impl<'a> DeliverableTable<'a> {
    fn new(first: usize, rows: &'a [PreparedClaim], states: &[Vec<ValueCheckState>]) -> Self {
        let width = rows
            .iter()
            .map(|row| row.line.cells.len())
            .max()
            .unwrap_or(0)
            .min(MOST_COLUMNS);
        let indices: Vec<_> = rows
            .iter()
            .map(|row| amounts_by_column(&row.line, width))
            .collect();
        let mut sources: Vec<Option<&ParsedLine>> = rows
            .iter()
            .zip(&states[first..])
            .map(|(row, states)| source_row(row, states))
            .collect();
        // Only the rows of one table have the same columns.
        let table = |line: &ParsedLine| {
            line.facts
                .iter()
                .find_map(|fact| Some((fact.span.text_id, fact.cell.as_ref()?.table_first_line)))
        };
        let mut counts = BTreeMap::new();
        for line in sources.iter().flatten() {
            *counts.entry(table(line)).or_insert(0) += 1;
        }
        let commonest = counts
            .into_iter()
            .max_by_key(|(_, count)| *count)
            .and_then(|(table, _)| table);
        for source in &mut sources {
            source.take_if(|line| table(line) != commonest);
        }
        let facts =
            |line: &'a ParsedLine, indices: &[Option<usize>]| -> Vec<Option<&'a Rc<Fact>>> {
                indices
                    .iter()
                    .map(|index| Some(&line.facts[(*index)?]))
                    .collect()
            };
        let mut grid = AmountGrid { rows: Vec::new() };
        for ((row, indices), source) in rows.iter().zip(&indices).zip(sources) {
            let is_total = row
                .line
                .facts
                .iter()
                .any(|fact| fact.cell.as_ref().is_some_and(|cell| cell.is_in_total_row));
            let mut cells = facts(&row.line, indices);
            if let Some(source) = source.filter(|_| !is_total) {
                cells.extend(facts(
                    source,
                    &amounts_by_column(source, source.cells.len().min(MOST_COLUMNS)),
                ));
            }
            grid.rows.push(AmountGridRow { cells, is_total });
        }
        Self {
            first,
            rows,
            indices,
            width,
            grid,
        }
    }

    fn state<'s>(
        &self,
        states: &'s [Vec<ValueCheckState>],
        (row, column): (usize, usize),
    ) -> Option<&'s ValueCheckState> {
        Some(&states[self.first + row][(*self.indices[row].get(column)?)?])
    }

    /// The figures outside any table that a whole column may be multiplied by, such as an exchange rate.
    fn constants(&self) -> Vec<f64> {
        let facts = self.rows[0]
            .scope
            .source_and_request_lines()
            .flat_map(|line| &line.facts)
            .filter(|fact| fact.cell.is_none() && fact.is_firm());
        let quantities = facts
            .filter_map(|fact| fact.quantity)
            .filter(|quantity| !quantity.measure.is_share());
        quantities.map(|quantity| quantity.number).collect()
    }

    /// What the layout says of one cell, the likeliest formula first.
    fn formulas(
        &self,
        (row, column): (usize, usize),
        fact: &Fact,
        shapes: &[ColumnFormula],
    ) -> Vec<ExpectedCell> {
        let mut ways: Vec<ExpectedCell> = shapes
            .iter()
            .filter_map(|shape| self.grid.evaluate_formula(*shape, row, column))
            .collect();
        if let Some(total) = self.grid.expected_total(row, column) {
            let is_named = self.grid.rows[row].is_total
                || fact.sentence_cues.has(Cue::Average) && !fact.near_cues.has(Cue::Average);
            let is_rate =
                fact.near_cues.has_any(&[Cue::Per, Cue::Average]) || fact.is_share_or_multiple();
            // A row may be a total by another name, if it adds up.
            let is_distinct = row > 1
                && fact
                    .quantity
                    .is_some_and(|own| own.distinct_value_count() >= DISTINCT);
            let applies = if total.matches_cell {
                is_named || is_distinct
            } else {
                is_named && !is_rate
            };
            if applies {
                ways.push(total);
            }
        }
        let in_label = |fact: &&Rc<Fact>| {
            fact.is_share_or_multiple() && fact.cell.as_ref().is_some_and(|cell| cell.column == 0)
        };
        ways.extend(self.grid.expected_percentage(
            row,
            column,
            self.rows[row].line.facts.iter().find(in_label),
        ));
        ways
    }
}

/// The row of a source's table that a row of the work comes from: the one with its name, or with most of its values.
fn source_row<'a>(row: &'a PreparedClaim, states: &[ValueCheckState]) -> Option<&'a ParsedLine> {
    let name = &row
        .line
        .facts
        .iter()
        .find_map(|fact| fact.cell.as_ref())?
        .row_terms;
    let score = |line: &ParsedLine| {
        let is_here = |state: &&ValueCheckState| matches!(&state.outcome, ValueOutcome::Stated { fact, .. } if (fact.span.text_id, fact.span.line) == (line.text_id, line.number));
        name.overlap(&line.terms) + states.iter().filter(is_here).count() as f32
    };
    let lines = row
        .scope
        .lines
        .iter()
        .filter(|line| !line.cells.is_empty())
        .map(|line| (&**line, score(line)));
    lines
        .filter(|(_, score)| *score >= 0.9)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(line, _)| line)
}

/// For each column of a row, the index of its amount. A cell with several has none, and nor has the row's name.
fn amounts_by_column(row: &ParsedLine, width: usize) -> Vec<Option<usize>> {
    let in_column = |column: usize| {
        let is_amount = |fact: &Fact| {
            fact.quantity.is_some()
                && fact.is_firm()
                && fact.cell.as_ref().is_some_and(|cell| cell.column == column)
        };
        let mut amounts = row
            .facts
            .iter()
            .enumerate()
            .filter(|(_, fact)| is_amount(fact))
            .map(|(index, _)| index);
        match (amounts.next(), amounts.next()) {
            (Some(only), None) if column > 0 => Some(only),
            _ => None,
        }
    };
    (0..width).map(in_column).collect()
}
