//! Decides, for each value of each claim, whether it is stated, computed, misplaced or without a source.
//!
//! The values that a source plainly states are settled first. The rest are recomputed in rounds, because a result
//! that has been checked may feed another, wherever in the work the two stand. What is left is then explained as
//! far as it can be.

use std::rc::Rc;

use super::arithmetic::layout::{Expected, Grid, Row};
use super::arithmetic::written::Formula;
use super::arithmetic::{self, Calculation, Checked, Distance, Pool, Search, Totals};
use super::binding::{self, Binding};
use super::matching::{Match, Matcher};
use super::reading::{Cue, Fact, Kind, Library, Line, MEANING, Measure};
use super::scope::{Scope, affinity};
use crate::gate::cursor::Cursor;

const ROUNDS: usize = 3;
/// A value may be computed from the checked values of this many claims on each side of its own.
const REACH: usize = 40;
/// One check tries this many formulas. After that a value that no source states is left as not recomputed.
const MOST_FORMULAS: usize = 40_000_000;

/// A claim, ready to be checked.
pub struct Subject {
    pub line: Line,
    pub formulas: Vec<Formula>,
    pub scope: Scope,
    /// The first line of the table that it is a row of.
    pub table: Option<usize>,
    pub is_title: bool,
}

#[derive(Clone)]
pub enum Outcome {
    /// It is a turn of phrase or a constant, and needs no source.
    Skipped,
    Stated { fact: Rc<Fact>, how: Match },
    Computed(Calculation),
    /// A source has it, but the claim's words point to `rival`.
    Misplaced { found: Rc<Fact>, rival: Rc<Fact>, sure: bool },
    /// A source has it, but in no connection with the claim.
    Unrelated(Rc<Fact>),
    /// No source has it, and the claim's words point to `rival`.
    Differs { rival: Rc<Fact>, sure: bool },
    Miscalculated { calculation: Calculation, sure: bool },
    /// It reads as a result, of more steps than can be guessed.
    NotRecomputed,
    Absent,
}

/// One value of a claim, as far as it has been checked.
struct State {
    binding: Binding,
    outcome: Outcome,
    /// Set once the value may feed others.
    checked: Option<Checked>,
    /// Whether it was computed from values that have no source themselves. Then it only feeds what follows it.
    floats: bool,
    /// How many values were checked when its formula was last looked for.
    searched_at: Option<usize>,
}

struct Verifier<'a> {
    subjects: &'a [Subject],
    states: Vec<Vec<State>>,
    totals: Totals<'a>,
    allowance: usize,
    /// How many results have been checked so far.
    results: usize,
}

/// For each claim, the outcome of each of its facts.
pub fn verify(subjects: &[Subject], library: &Library) -> Vec<Vec<Outcome>> {
    let states = subjects.iter().map(stated).collect();
    let mut verifier = Verifier { subjects, states, totals: Totals::new(library), allowance: MOST_FORMULAS, results: 0 };
    for claim in 0..subjects.len() {
        verifier.written(claim);
    }
    for _ in 0..ROUNDS {
        let before = verifier.results;
        verifier.tables(false);
        // Tables come first, because prose repeats their results more often than they repeat its.
        let mut order: Vec<usize> = (0..subjects.len()).collect();
        order.sort_by_key(|claim| subjects[*claim].table.is_none());
        for claim in order {
            for value in 0..subjects[claim].line.facts.len() {
                verifier.recompute(claim, value);
            }
        }
        if verifier.results == before {
            break;
        }
    }
    verifier.tables(true);
    verifier.states.into_iter().map(|states| states.into_iter().map(|state| state.outcome).collect()).collect()
}

/// What the sources say of each value of a claim, before any arithmetic.
fn stated(subject: &Subject) -> Vec<State> {
    let bindings = binding::bind(&subject.line, &subject.scope);
    let state = |(index, (fact, binding)): (usize, (&Rc<Fact>, Binding))| {
        let formula = subject.formulas.iter().find(|formula| formula.operands.contains(&index));
        let outcome = match (formula, &binding.equal) {
            // An operand has no words of its own to bind it.
            (Some(_), Some((equal, how))) => Outcome::Stated { fact: equal.fact.clone(), how: *how },
            (Some(formula), None) if formula.is_constant(fact) => Outcome::Skipped,
            (Some(_), None) => shorthand(fact, &subject.scope).unwrap_or(Outcome::Absent),
            (None, _) => by_binding(fact, &binding, subject),
        };
        let checked = match &outcome {
            Outcome::Stated { fact: origin, how } => Some(copy_of(fact, origin, *how)),
            _ => None,
        };
        State { binding, outcome, checked, floats: false, searched_at: None }
    };
    subject.line.facts.iter().zip(bindings).enumerate().map(state).collect()
}

fn copy_of(fact: &Rc<Fact>, origin: &Rc<Fact>, how: Match) -> Checked {
    let exact = origin.quantity.zip(fact.quantity).filter(|(exact, own)| exact.measure.goes_with(own.measure));
    let number = exact.map(|(exact, own)| exact.in_unit_of(&own)).filter(|_| how == Match::Rounded);
    Checked { fact: fact.clone(), origin: Some(origin.clone()), is_result: false, number, spots: vec![origin.spot.clone()] }
}

fn by_binding(fact: &Fact, binding: &Binding, subject: &Subject) -> Outcome {
    if !is_demanded(fact, subject) {
        return Outcome::Skipped;
    }
    let rival = binding.rival().filter(|_| fact.is_firm());
    let sure = rival.is_some_and(|rival| binding.is_sure(fact, rival));
    match (&binding.equal, rival) {
        (Some((equal, _)), Some(rival)) => Outcome::Misplaced { found: equal.fact.clone(), rival: rival.fact.clone(), sure },
        (Some((equal, _)), None) if binding.unrelated && may_match_by_chance(fact, &subject.scope) => {
            Outcome::Unrelated(equal.fact.clone())
        }
        (Some((equal, how)), None) => Outcome::Stated { fact: equal.fact.clone(), how: *how },
        // "One" and "half" are often turns of phrase, so they are only missed where the lines give another value.
        (None, _) if !fact.is_firm() && !has_rival_of_its_kind(fact, &subject.scope) => Outcome::Skipped,
        (None, Some(rival)) => Outcome::Differs { rival: rival.fact.clone(), sure },
        (None, None) => Outcome::Absent,
    }
}

/// The version in a document's own title, as in "Proposal v1", is no value.
fn is_demanded(fact: &Fact, subject: &Subject) -> bool {
    if fact.kind != Kind::Version || !fact.written.starts_with(['v', 'V']) {
        return fact.is_demanded();
    }
    let start = Cursor::new(&subject.line.text, fact.spot.range.start).run_back(|c| " ([_-".contains(c));
    let next = Cursor::new(&subject.line.text, fact.spot.range.end).maybe(" ");
    let names_document = MEANING.documents.has(start.previous_word()) || next.past(&MEANING.documents).is_some();
    !names_document && !(subject.is_title && fact.written.len() <= 4)
}

fn may_match_by_chance(fact: &Fact, scope: &Scope) -> bool {
    let is_common = fact.quantity.is_some_and(|quantity| quantity.distinctness() < 100.0 || scope.sampled);
    !scope.cited && fact.is_firm() && is_common && fact.label.sum() > 0.0
}

fn has_rival_of_its_kind(fact: &Fact, scope: &Scope) -> bool {
    let kinds: Vec<_> = fact.values.iter().flat_map(|value| value.kinds()).collect();
    let is_rival = |other: &&Rc<Fact>| kinds.iter().any(|kind| other.keys.contains(kind));
    let mut rivals = scope.lines.iter().flat_map(|line| &line.facts).filter(is_rival);
    rivals.any(|rival| scope.cited || affinity(&fact.terms, rival) >= 1.5)
}

/// The source of an operand that is written short: 129.5 for 129.5 million, or 1.1 for 10% more.
fn shorthand(operand: &Fact, scope: &Scope) -> Option<Outcome> {
    let own = operand.quantity?;
    let stands_for = |fact: &&Rc<Fact>| {
        let Some(other) = fact.quantity else { return false };
        let share = other.number / 100.0;
        let forms = match other.measure {
            Measure::Percent => vec![other.number, share, 1.0 + share, 1.0 - share],
            _ => [1e3, 1e4, 1e6, 1e8, 1e9].map(|scale| other.number / scale).to_vec(),
        };
        forms.into_iter().any(|form| own.is_exactly(form))
    };
    let fact = scope.stating().flat_map(|line| &line.facts).find(stands_for)?;
    Some(Outcome::Stated { fact: fact.clone(), how: Match::Exact })
}

impl Outcome {
    pub fn is_settled(&self) -> bool {
        matches!(self, Self::Skipped | Self::Stated { .. } | Self::Computed(_))
    }
}

impl Verifier<'_> {
    fn accept(&mut self, claim: usize, value: usize, calculation: Calculation, floats: bool) {
        let state = &mut self.states[claim][value];
        let fact = self.subjects[claim].line.facts[value].clone();
        let number = fact.quantity.map(|_| calculation.number);
        let (origin, spots) = (calculation.origin.clone(), calculation.spots.clone());
        state.checked = Some(Checked { fact, origin, is_result: true, number, spots });
        (state.outcome, state.floats) = (Outcome::Computed(calculation), floats);
        self.results += 1;
    }

    /// Checks the formulas that the writer gave.
    fn written(&mut self, claim: usize) {
        let Subject { line, formulas, .. } = &self.subjects[claim];
        for formula in formulas {
            let Some((number, quantity)) = formula.value(line).zip(line.facts[formula.result].quantity) else { continue };
            let operands = || formula.operands.iter().map(|operand| &self.states[claim][*operand]);
            let spots = operands().flat_map(|state| &state.checked).flat_map(|checked| checked.spots.clone()).collect();
            let floats = operands().any(|state| !state.outcome.is_settled());
            let calculation = Calculation { formula: formula.text(line), number, spots, origin: None, reversed: false };
            if quantity.is_rounding_of(number) {
                self.accept(claim, formula.result, calculation, floats);
            } else if line.text.contains(['=', '≈']) || !self.states[claim][formula.result].outcome.is_settled() {
                // Figures in brackets may be something other than the working of the figure before them.
                let is_near = (0.5..2.0).contains(&(number / quantity.number));
                if is_near || line.text.contains(['=', '≈']) {
                    let state = &mut self.states[claim][formula.result];
                    state.outcome = Outcome::Miscalculated { calculation, sure: true };
                    (state.checked, state.searched_at) = (None, Some(usize::MAX));
                }
            }
        }
    }

    /// Checks each table of the work against its own layout. Only in the `last` round is a mismatch recorded,
    /// when the sources have had every chance to bear the cell out.
    fn tables(&mut self, last: bool) {
        let subjects = self.subjects;
        let mut first = 0;
        for rows in subjects.chunk_by(|a, b| a.table == b.table && a.line.text_id == b.line.text_id) {
            if rows[0].table.is_some() {
                self.table(first, rows, last);
            }
            first += rows.len();
        }
    }

    fn table(&mut self, first: usize, rows: &[Subject], last: bool) {
        // For each row and column, the index of the cell's only amount.
        let indices: Vec<Vec<Option<usize>>> = rows.iter().map(|row| amounts_by_column(&row.line)).collect();
        let grid_row = |(row, indices): (&Subject, &Vec<Option<usize>>)| {
            let is_total = row.line.facts.iter().any(|fact| fact.cell.as_ref().is_some_and(|cell| cell.in_total_row));
            (is_total, indices.clone())
        };
        let layout: Vec<_> = rows.iter().zip(&indices).map(grid_row).collect();
        let cells = |row: usize| layout[row].1.iter().map(|index| Some(&rows[row].line.facts[(*index)?])).collect();
        let grid = Grid { rows: (0..rows.len()).map(|row| Row { cells: cells(row), is_total: layout[row].0 }).collect() };
        for column in 0..indices.iter().map(Vec::len).max().unwrap_or(0) {
            let value = |row: usize, column: usize| *indices[row].get(column)?;
            let is_open = |states: &[Vec<State>], row: usize| {
                value(row, column).is_some_and(|value| !states[first + row][value].outcome.is_settled())
            };
            if !(0..rows.len()).any(|row| is_open(&self.states, row)) {
                continue;
            }
            let shapes = grid.shapes(column);
            for row in 0..rows.len() {
                let Some(own) = value(row, column).filter(|_| is_open(&self.states, row)) else { continue };
                let state = |(row, column): &(usize, usize)| Some(&self.states[first + row][value(*row, *column)?]);
                let is_sound = |cell: &(usize, usize)| state(cell).is_some_and(|state| state.checked.is_some() && !state.floats);
                // An operand with no source has its own mark. It must stand earlier, or two such would prove each other.
                let is_usable = |expected: &Expected| expected.operands.iter().all(|cell| is_sound(cell) || last && *cell < (row, column));
                let mut ways: Vec<Expected> = shapes.iter().filter_map(|shape| grid.apply(*shape, row, column)).collect();
                let fact = &rows[row].line.facts[own];
                if grid.rows[row].is_total || fact.far.has(Cue::Average) && !fact.near.has(Cue::Average) {
                    let is_rate = fact.near.has_any(&[Cue::Per, Cue::Average]) || fact.quantity.is_some_and(|own| own.measure.is_share());
                    ways.extend(grid.total(row, column).filter(|total| total.fits || !is_rate));
                }
                ways.retain(is_usable);
                let chosen = ways.iter().position(|way| way.fits).unwrap_or(0);
                let Some(Expected { mut calculation, fits, operands }) = ways.into_iter().nth(chosen) else { continue };
                let checked = || operands.iter().filter_map(|cell| state(cell)?.checked.as_ref());
                calculation.spots = checked().flat_map(|checked| checked.spots.clone()).collect();
                if operands.iter().all(|cell| cell.1 == column) {
                    calculation.origin = checked().next().map(|checked| checked.origin.clone().unwrap_or(checked.fact.clone()));
                }
                let floats = !operands.iter().all(is_sound);
                // Addends that were rounded leave a total a little off.
                let slack: f64 = checked().filter_map(|checked| Some((checked.number? - checked.fact.quantity?.number).abs())).sum();
                let miss = fact.quantity.map_or(0.0, |own| (own.number - calculation.number).abs() - own.step / 2.0);
                if fits || slack > 0.0 && miss <= slack && calculation.origin.is_some() {
                    self.accept(first + row, own, calculation, floats);
                } else if last {
                    let sure = fact.quantity.is_some_and(|own| (0.5..2.0).contains(&(own.number / calculation.number)));
                    let sure = sure || !grid.rows[row].is_total;
                    self.states[first + row][own].outcome = Outcome::Miscalculated { calculation, sure };
                }
            }
        }
    }

    /// The checked values that a value of `claim` may rest on.
    fn checked_near(&self, claim: usize, value: usize) -> Vec<(&Checked, Distance)> {
        let own = &self.subjects[claim].line;
        let mut near = Vec::new();
        for other in claim.saturating_sub(REACH)..self.subjects.len().min(claim + REACH + 1) {
            let line = &self.subjects[other].line;
            let apart = if line.text_id == own.text_id { line.number.abs_diff(own.number) } else { usize::MAX };
            let in_table = self.subjects[claim].table.is_some() || self.subjects[other].table.is_some();
            let distance = match apart {
                _ if other == claim => Distance::SameClaim,
                0 => Distance::SameLine,
                1 if !in_table => Distance::NextClaim,
                _ => Distance::Far,
            };
            for (index, state) in self.states[other].iter().enumerate() {
                let is_usable = !state.floats || (other, index) < (claim, value);
                // Of a cited claim's neighbours, only the results are of use: the rest it could cite itself.
                let is_citable = self.subjects[claim].scope.cited && other != claim;
                let checked = state.checked.iter().filter(|checked| is_usable && (checked.is_result || !is_citable));
                near.extend(checked.map(|checked| (checked, distance)));
            }
        }
        near
    }

    fn recompute(&mut self, claim: usize, value: usize) {
        let (subject, state) = (&self.subjects[claim], &self.states[claim][value]);
        let fact = &subject.line.facts[value];
        if state.outcome.is_settled() || state.searched_at.is_some_and(|results| results >= self.results) {
            return;
        }
        if self.allowance == 0 {
            if matches!(state.outcome, Outcome::Absent) && fact.sounds_computed() {
                self.states[claim][value].outcome = Outcome::NotRecomputed;
            }
            return;
        }
        let near = self.checked_near(claim, value);
        let by_binding = by_binding(fact, &state.binding, subject);
        let rival_fit = state.binding.rival().map_or(0.0, |rival| rival.fit);
        if let Some(calculation) = self.repeated(claim, fact, &near, rival_fit) {
            return self.accept(claim, value, calculation, false);
        }
        let suspicion = match by_binding {
            Outcome::Misplaced { sure: true, .. } | Outcome::Differs { sure: true, .. } => 3.0,
            Outcome::Misplaced { .. } if !fact.sounds_computed() => 1.0,
            _ => 0.0,
        };
        let others = claim.saturating_sub(REACH)..self.subjects.len().min(claim + REACH + 1);
        let work: Vec<&Line> = self.subjects[others].iter().map(|other| &other.line).filter(|line| line.is_in_a_file()).collect();
        let pool = Pool::new(&subject.line, &state.binding.asked, &subject.scope, &near, &work, &self.totals);
        let mut allowance = self.allowance;
        let found = arithmetic::search(fact, &pool, suspicion, &mut allowance);
        self.allowance = allowance;
        self.states[claim][value].searched_at = Some(self.results);
        self.states[claim][value].outcome = match (found, by_binding) {
            (Search::Found(calculation), _) => return self.accept(claim, value, calculation, false),
            (_, outcome @ (Outcome::Misplaced { .. } | Outcome::Differs { sure: true, .. })) => outcome,
            (Search::Differs { calculation, sure }, _) if fact.is_firm() => Outcome::Miscalculated { calculation, sure },
            (_, outcome @ Outcome::Unrelated(_)) => outcome,
            (Search::TooDeep, _) => Outcome::NotRecomputed,
            (_, outcome) => outcome,
        };
    }

    /// The calculation of a result elsewhere in the work that `fact` repeats.
    fn repeated(&self, claim: usize, fact: &Fact, near: &[(&Checked, Distance)], rival_fit: f32) -> Option<Calculation> {
        let Subject { line, scope, .. } = &self.subjects[claim];
        let matcher = Matcher::new(fact, line, scope);
        let results = || near.iter().map(|(checked, _)| *checked).filter(|checked| checked.is_result && checked.fact.is_like(fact));
        let is_same = |checked: &&Checked| {
            let rounds = fact.quantity.zip(checked.fact.quantity).zip(checked.number).is_some_and(|((own, other), number)| {
                let number = if own.signed { number } else { number.abs() };
                own.is_rounding_of(super::reading::Quantity { number, ..other }.in_unit_of(&own))
            });
            rounds || matcher.test(&checked.fact, line) == Some(Match::Exact)
        };
        let fit = |checked: &Checked| affinity(&fact.terms, &checked.fact);
        let same = results().filter(is_same).max_by(|a, b| fit(a).total_cmp(&fit(b)))?;
        let is_distinct = fact.quantity.is_some_and(|quantity| quantity.distinctness() >= 100.0);
        let best_other = results().filter(|other| !is_same(other) && !other.fact.is_on_line_of(fact)).map(fit).fold(rival_fit, f32::max);
        if !is_distinct && fit(same) < 0.5 || best_other - fit(same) > if is_distinct { 1.5 } else { 0.6 } {
            return None;
        }
        let owners = self.subjects[claim.saturating_sub(REACH)..].iter().zip(&self.states[claim.saturating_sub(REACH)..]);
        let mut states = owners.take(2 * REACH + 1).flat_map(|(subject, states)| subject.line.facts.iter().zip(states));
        match states.find(|(other, _)| Rc::ptr_eq(other, &same.fact)).map(|(_, state)| &state.outcome) {
            Some(Outcome::Computed(calculation)) => {
                let number = same.fact.quantity.zip(fact.quantity).map_or(calculation.number, |(other, own)| {
                    super::reading::Quantity { number: calculation.number, ..other }.in_unit_of(&own)
                });
                Some(Calculation { number, reversed: false, ..calculation.clone() })
            }
            _ => None,
        }
    }
}

/// For each column of a row, the index of its amount. A cell with several has none.
fn amounts_by_column(row: &Line) -> Vec<Option<usize>> {
    let in_column = |column: usize| {
        let is_amount = |fact: &Fact| fact.quantity.is_some() && fact.is_firm() && fact.cell.as_ref().is_some_and(|cell| cell.column == column);
        let mut amounts = row.facts.iter().enumerate().filter(|(_, fact)| is_amount(fact)).map(|(index, _)| index);
        amounts.next().filter(|_| column > 0 && amounts.next().is_none())
    };
    (0..row.cells.len().min(64)).map(in_column).collect()
}
