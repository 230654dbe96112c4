//! Checks the tables of the work against their own layout, and against the source rows that their rows come from.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Outcome, Stage, State, Subject, Verifier};
use crate::gate::arithmetic::Checked;
use crate::gate::arithmetic::layout::{Expected, Grid, Row, Shape};
use crate::gate::reading::{Cue, Fact, Line, Spot};

const MOST_COLUMNS: usize = 64;
/// A total of fewer digits than this may add up by chance, so its row must be called a total.
const DISTINCT: f64 = 30.0;

/// A table of the work. Its grid has the table's own columns first, and then those of the source rows.
struct Sheet<'a> {
    /// The index of the claim that is its first row.
    first: usize,
    rows: &'a [Subject],
    /// For each row and each of its own columns, the index of the cell's only amount among the row's facts.
    indices: Vec<Vec<Option<usize>>>,
    width: usize,
    grid: Grid<'a>,
}

impl Verifier<'_> {
    pub(super) fn tables(&mut self, stage: Stage) {
        let subjects = self.subjects;
        let mut first = 0;
        for rows in subjects.chunk_by(|a, b| a.table == b.table && a.line.text_id == b.line.text_id) {
            let is_open =
                self.states[first..first + rows.len()].iter().flatten().any(|state| !state.outcome.is_settled());
            if rows[0].table.is_some() && is_open {
                let sheet = Sheet::new(first, rows, &self.states);
                for column in 1..sheet.width {
                    self.column(&sheet, column, stage);
                }
            }
            first += rows.len();
        }
    }

    fn column(&mut self, sheet: &Sheet, column: usize, stage: Stage) {
        let is_open =
            |row: &usize| sheet.state(&self.states, (*row, column)).is_some_and(|state| !state.outcome.is_settled());
        let open: Vec<usize> = (0..sheet.rows.len()).filter(is_open).collect();
        if open.is_empty() {
            return;
        }
        let shapes = sheet.grid.shapes(column, &sheet.constants());
        for row in open {
            if let Some(value) = sheet.indices[row][column] {
                self.cell(sheet, (row, column), value, &shapes, stage);
            }
        }
    }

    fn cell(&mut self, sheet: &Sheet, (row, column): (usize, usize), value: usize, shapes: &[Shape], stage: Stage) {
        let (claim, fact) = (sheet.first + row, &sheet.rows[row].line.facts[value]);
        let is_sound = |cell: &(usize, usize)| {
            cell.1 >= sheet.width
                || sheet.state(&self.states, *cell).is_some_and(|state| state.checked.is_some() && !state.floats)
        };
        // An operand with no source must stand earlier, or two such would prove each other.
        let is_usable = |cell: &(usize, usize)| is_sound(cell) || stage >= Stage::Floating && *cell < (row, column);
        let mut ways = sheet.formulas((row, column), fact, shapes);
        ways.retain(|way| way.operands.iter().all(is_usable));
        let adds_up = |way: &Expected| way.operands.iter().all(|cell| cell.1 == column);
        let as_total = if sheet.grid.rows[row].is_total { ways.iter().position(adds_up) } else { None };
        let chosen = ways.iter().position(|way| way.fits).or(as_total).unwrap_or(0);
        let Some(Expected { mut calculation, fits, operands }) = ways.into_iter().nth(chosen) else { return };

        let checked: Vec<&Checked> =
            operands.iter().filter_map(|cell| sheet.state(&self.states, *cell)?.checked.as_ref()).collect();
        let in_sources =
            operands.iter().filter(|cell| cell.1 >= sheet.width).filter_map(|cell| sheet.grid.fact(cell.0, cell.1));
        let in_sources: Vec<Spot> = in_sources.map(|fact| fact.spot.clone()).collect();
        calculation.spots =
            checked.iter().flat_map(|checked| checked.spots.iter().cloned()).chain(in_sources).collect();
        let is_down_column = operands.iter().all(|cell| cell.1 == column);
        if is_down_column {
            calculation.origin = checked.first().map(|checked| checked.origin.clone().unwrap_or(checked.fact.clone()));
        }
        // Addends that were rounded leave a total a little off.
        let slack: f64 =
            checked.iter().filter_map(|checked| Some((checked.number? - checked.fact.quantity?.number).abs())).sum();
        let Some(own) = fact.quantity else { return };
        let miss = (own.number - calculation.number).abs() - own.step / 2.0;
        let (floats, is_total) = (!operands.iter().all(is_sound), sheet.grid.rows[row].is_total);
        if fits || is_down_column && slack > 0.0 && miss <= slack {
            self.accept(claim, value, calculation, floats);
        } else if stage == Stage::Last {
            let is_near = (0.5..2.0).contains(&(own.number / calculation.number));
            // A column is worked out from those before it, and a cell that is itself marked proves nothing.
            let is_leftward = operands.iter().all(|cell| cell.1 < column);
            let is_marked = |cell: &(usize, usize)| {
                matches!(
                    sheet.state(&self.states, *cell).map(|state| &state.outcome),
                    Some(Outcome::Misplaced { .. } | Outcome::Differs { .. })
                )
            };
            let is_named = if is_total { is_near && (is_down_column || is_leftward) } else { is_leftward };
            let sure = is_named && !operands.iter().any(is_marked);
            let outcome = &self.states[claim][value].outcome;
            let has_other_finding = matches!(
                outcome,
                Outcome::Misplaced { .. }
                    | Outcome::Differs { sure: true, .. }
                    | Outcome::Miscalculated { sure: true, .. }
            );
            if !sure && (has_other_finding || is_total && !is_near) {
                return;
            }
            self.states[claim][value].outcome = Outcome::Miscalculated { calculation, sure };
        } else if !is_total && !is_down_column && sheet.rows.len() > 3 {
            // The other rows name the formula, so no other is looked for.
            self.states[claim][value].searched_at = Some(usize::MAX);
        }
    }
}

impl<'a> Sheet<'a> {
    fn new(first: usize, rows: &'a [Subject], states: &[Vec<State>]) -> Self {
        let width = rows.iter().map(|row| row.line.cells.len()).max().unwrap_or(0).min(MOST_COLUMNS);
        let indices: Vec<_> = rows.iter().map(|row| amounts_by_column(&row.line, width)).collect();
        let mut sources: Vec<Option<&Line>> =
            rows.iter().zip(&states[first..]).map(|(row, states)| source_row(row, states)).collect();
        // Only the rows of one table have the same columns.
        let table = |line: &Line| line.facts.iter().find_map(|fact| Some((fact.spot.text, fact.cell.as_ref()?.table)));
        let mut counts = BTreeMap::new();
        for line in sources.iter().flatten() {
            *counts.entry(table(line)).or_insert(0) += 1;
        }
        let commonest = counts.into_iter().max_by_key(|(_, count)| *count).and_then(|(table, _)| table);
        for source in &mut sources {
            source.take_if(|line| table(line) != commonest);
        }
        let facts = |line: &'a Line, indices: &[Option<usize>]| -> Vec<Option<&'a Rc<Fact>>> {
            indices.iter().map(|index| Some(&line.facts[(*index)?])).collect()
        };
        let mut grid = Grid { rows: Vec::new() };
        for ((row, indices), source) in rows.iter().zip(&indices).zip(sources) {
            let is_total = row.line.facts.iter().any(|fact| fact.cell.as_ref().is_some_and(|cell| cell.in_total_row));
            let mut cells = facts(&row.line, indices);
            if let Some(source) = source.filter(|_| !is_total) {
                cells.extend(facts(source, &amounts_by_column(source, source.cells.len().min(MOST_COLUMNS))));
            }
            grid.rows.push(Row { cells, is_total });
        }
        Self { first, rows, indices, width, grid }
    }

    fn state<'s>(&self, states: &'s [Vec<State>], (row, column): (usize, usize)) -> Option<&'s State> {
        Some(&states[self.first + row][(*self.indices[row].get(column)?)?])
    }

    /// The figures outside any table that a whole column may be multiplied by, such as an exchange rate.
    fn constants(&self) -> Vec<f64> {
        let facts = self.rows[0]
            .scope
            .stating()
            .flat_map(|line| &line.facts)
            .filter(|fact| fact.cell.is_none() && fact.is_firm());
        let quantities = facts.filter_map(|fact| fact.quantity).filter(|quantity| !quantity.measure.is_share());
        quantities.map(|quantity| quantity.number).collect()
    }

    /// What the layout says of one cell, the likeliest formula first.
    fn formulas(&self, (row, column): (usize, usize), fact: &Fact, shapes: &[Shape]) -> Vec<Expected> {
        let mut ways: Vec<Expected> = shapes.iter().filter_map(|shape| self.grid.apply(*shape, row, column)).collect();
        if let Some(total) = self.grid.total(row, column) {
            let is_named = self.grid.rows[row].is_total || fact.far.has(Cue::Average) && !fact.near.has(Cue::Average);
            let is_rate = fact.near.has_any(&[Cue::Per, Cue::Average]) || fact.is_share();
            // A row may be a total by another name, if it adds up.
            let is_distinct = row > 1 && fact.quantity.is_some_and(|own| own.distinctness() >= DISTINCT);
            let applies = if total.fits { is_named || is_distinct } else { is_named && !is_rate };
            if applies {
                ways.push(total);
            }
        }
        let in_label = |fact: &&Rc<Fact>| fact.is_share() && fact.cell.as_ref().is_some_and(|cell| cell.column == 0);
        ways.extend(self.grid.percentage(row, column, self.rows[row].line.facts.iter().find(in_label)));
        ways
    }
}

/// The row of a source's table that a row of the work comes from: the one with its name, or with most of its values.
fn source_row<'a>(row: &'a Subject, states: &[State]) -> Option<&'a Line> {
    let name = &row.line.facts.iter().find_map(|fact| fact.cell.as_ref())?.row_terms;
    let score = |line: &Line| {
        let is_here = |state: &&State| matches!(&state.outcome, Outcome::Stated { fact, .. } if (fact.spot.text, fact.spot.line) == (line.text_id, line.number));
        name.overlap(&line.terms) + states.iter().filter(is_here).count() as f32
    };
    let lines = row.scope.lines.iter().filter(|line| !line.cells.is_empty()).map(|line| (&**line, score(line)));
    lines.filter(|(_, score)| *score >= 0.9).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(line, _)| line)
}

/// For each column of a row, the index of its amount. A cell with several has none, and nor has the row's name.
fn amounts_by_column(row: &Line, width: usize) -> Vec<Option<usize>> {
    let in_column = |column: usize| {
        let is_amount = |fact: &Fact| {
            fact.quantity.is_some() && fact.is_firm() && fact.cell.as_ref().is_some_and(|cell| cell.column == column)
        };
        let mut amounts = row.facts.iter().enumerate().filter(|(_, fact)| is_amount(fact)).map(|(index, _)| index);
        match (amounts.next(), amounts.next()) {
            (Some(only), None) if column > 0 => Some(only),
            _ => None,
        }
    };
    (0..width).map(in_column).collect()
}
