//! Decides, for each value of each claim, whether it is stated, computed, misplaced or without a source.
//!
//! The values that a source plainly states are settled first. The rest are recomputed in rounds, because a result
//! that has been checked may feed another, wherever in the work the two stand. What is left is then explained as
//! far as it can be.

mod slips;
mod stated;
mod tables;

use std::rc::Rc;

use super::arithmetic::written::Formula;
use super::arithmetic::{self, Calculation, Checked, Distance, Plainness, Pool, Search, Suspicion, Totals};
use super::binding::Binding;
use super::matching::{Match, Matcher};
use super::reading::{Cue, Fact, Library, Line, Quantity};
use super::scope::{Scope, affinity};

const MOST_ROUNDS: usize = 6;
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
    Stated {
        fact: Rc<Fact>,
        how: Match,
    },
    Computed(Calculation),
    /// A source has it, but the claim's words point to `rival`.
    Misplaced {
        found: Rc<Fact>,
        rival: Rc<Fact>,
        sure: bool,
    },
    /// A source has it, but in no connection with the claim.
    Unrelated(Rc<Fact>),
    /// No source has it, and the claim's words point to `rival`.
    Differs {
        rival: Rc<Fact>,
        sure: bool,
    },
    Miscalculated {
        calculation: Calculation,
        sure: bool,
    },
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

/// What a table's formulas may rest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// Only cells that have been checked.
    Sourced,
    /// Also earlier cells with no source, such as a proposed price. Those have marks of their own.
    Floating,
    /// The same, and a cell that does not fit is recorded. By now the sources have had every chance to bear it out.
    Last,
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
    let states = subjects.iter().map(stated::states).collect();
    let mut verifier =
        Verifier { subjects, states, totals: Totals::new(library), allowance: MOST_FORMULAS, results: 0 };
    for claim in 0..subjects.len() {
        verifier.written(claim);
    }
    verifier.rounds(Stage::Sourced);
    verifier.rounds(Stage::Floating);
    verifier.tables(Stage::Last);
    for states in &mut verifier.states {
        slips::clear_operands(states);
    }
    verifier.states.into_iter().map(|states| states.into_iter().map(|state| state.outcome).collect()).collect()
}

impl Outcome {
    pub fn is_settled(&self) -> bool {
        matches!(self, Self::Skipped | Self::Stated { .. } | Self::Computed(_))
    }

    /// Whether this is a misplaced value that `calculation` has among its operands.
    fn is_among(&self, calculation: &Calculation) -> bool {
        matches!(self, Self::Misplaced { found, .. } if calculation.spots.contains(&found.spot))
    }
}

impl Verifier<'_> {
    fn rounds(&mut self, stage: Stage) {
        // Tables come first, because prose repeats their results more often than they repeat its.
        let mut order: Vec<usize> = (0..self.subjects.len()).collect();
        order.sort_by_key(|claim| self.subjects[*claim].table.is_none());
        for _ in 0..MOST_ROUNDS {
            let before = self.results;
            self.tables(stage);
            for claim in order.iter().copied() {
                for value in 0..self.subjects[claim].line.facts.len() {
                    self.recompute(claim, value);
                }
            }
            if self.results == before {
                break;
            }
        }
    }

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
            let Some((number, quantity)) = formula.value(line).zip(line.facts[formula.result].quantity) else {
                continue;
            };
            let operands = || formula.operands.iter().map(|operand| &self.states[claim][*operand]);
            let spots = operands().flat_map(|state| &state.checked).flat_map(|checked| checked.spots.clone()).collect();
            let floats = operands().any(|state| !state.outcome.is_settled());
            let calculation = Calculation {
                formula: formula.text(line),
                number,
                spots,
                origin: None,
                reversed: false,
                plainness: Plainness::Evident,
            };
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
                1..=3 if line.facts.iter().any(|fact| fact.cell.as_ref().is_some_and(|cell| cell.in_total_row)) => {
                    Distance::NextClaim
                }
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
        let by_binding = stated::by_binding(fact, &state.binding, subject);
        let rival_fit = state.binding.rival().map_or(0.0, |rival| rival.fit);
        if let Some(calculation) = self.repeated(claim, fact, &near, rival_fit) {
            return self.accept(claim, value, calculation, false);
        }
        if slips::is_copy(fact, &by_binding) {
            self.states[claim][value].searched_at = Some(usize::MAX);
            return;
        }
        let is_result = fact.sounds_computed() || fact.near.has(Cue::Per) || fact.cell.is_some() && fact.is_share();
        let suspicion = match by_binding {
            Outcome::Misplaced { sure: false, .. }
                if fact.sounds_computed() && fact.quantity.is_some_and(|own| own.distinctness() < 100.0) =>
            {
                Suspicion::None
            }
            Outcome::Misplaced { .. } => Suspicion::Misplaced,
            Outcome::Differs { sure, .. } if sure || !is_result && rival_fit >= 1.2 => Suspicion::Miscopied,
            _ => Suspicion::None,
        };
        let others = claim.saturating_sub(REACH)..self.subjects.len().min(claim + REACH + 1);
        let work: Vec<&Line> =
            self.subjects[others].iter().map(|other| &other.line).filter(|line| line.is_in_a_file()).collect();
        let pool = Pool::new(&subject.line, &state.binding.asked, &subject.scope, &near, &work, &self.totals);
        let mut allowance = self.allowance;
        let found = arithmetic::search(fact, &pool, suspicion, &mut allowance);
        self.allowance = allowance;
        self.states[claim][value].searched_at = Some(self.results);
        self.states[claim][value].outcome = match (found, by_binding) {
            // A misplaced value is not excused by a guess, or by a formula that rests on that very value.
            (Search::Found(calculation), outcome @ Outcome::Misplaced { .. })
                if outcome.is_among(&calculation) || slips::is_far_fetched(fact, &calculation) =>
            {
                outcome
            }
            (Search::Found(calculation), Outcome::Differs { rival, .. })
                if slips::is_miscopied(fact, &rival, &calculation, &subject.scope) =>
            {
                Outcome::Differs { rival, sure: false }
            }
            (Search::Found(calculation), _) => return self.accept(claim, value, calculation, false),
            (_, outcome @ (Outcome::Misplaced { .. } | Outcome::Differs { sure: true, .. })) => outcome,
            (Search::Differs { calculation, sure }, _) if fact.is_firm() => {
                // If the claim differs from the sources on an operand, that is the finding.
                let is_disputed =
                    self.states[claim].iter().any(|state| matches!(state.outcome, Outcome::Misplaced { .. }));
                Outcome::Miscalculated { calculation, sure: sure && !is_disputed }
            }
            (_, outcome @ Outcome::Unrelated(_)) => outcome,
            (Search::TooDeep, _) => Outcome::NotRecomputed,
            (_, outcome) => outcome,
        };
    }

    /// The calculation of a result elsewhere in the work that `fact` repeats.
    fn repeated(
        &self,
        claim: usize,
        fact: &Fact,
        near: &[(&Checked, Distance)],
        rival_fit: f32,
    ) -> Option<Calculation> {
        let Subject { line, scope, .. } = &self.subjects[claim];
        let matcher = Matcher::new(fact, line, scope);
        let results = || {
            near.iter().map(|(checked, _)| *checked).filter(|checked| checked.is_result && checked.fact.is_like(fact))
        };
        let is_same = |checked: &&Checked| {
            let rounds =
                fact.quantity.zip(checked.fact.quantity).zip(checked.number).is_some_and(|((own, other), number)| {
                    let number = if own.signed { number } else { number.abs() };
                    own.is_rounding_of(Quantity { number, ..other }.in_unit_of(&own))
                });
            rounds || matcher.test(&checked.fact, line) == Some(Match::Exact)
        };
        let fit = |checked: &Checked| affinity(&fact.terms, &checked.fact);
        let same = results().filter(is_same).max_by(|a, b| fit(a).total_cmp(&fit(b)))?;
        let is_distinct = fact.quantity.is_some_and(|quantity| quantity.distinctness() >= 100.0);
        let best_other = results()
            .filter(|other| !is_same(other) && !other.fact.is_on_line_of(fact))
            .map(fit)
            .fold(rival_fit, f32::max);
        // The sentence before may fit it, while the claim has gone on to something else.
        let is_unnamed =
            fact.label.sum() > 1.5 && line.terms.overlap(&same.fact.label) < 0.5 && !same.fact.is_on_line_of(fact);
        if !is_distinct && (fit(same) < 0.5 || is_unnamed)
            || best_other - fit(same) > if is_distinct { 1.5 } else { 0.6 }
        {
            return None;
        }
        let owners =
            self.subjects[claim.saturating_sub(REACH)..].iter().zip(&self.states[claim.saturating_sub(REACH)..]);
        let mut states = owners.take(2 * REACH + 1).flat_map(|(subject, states)| subject.line.facts.iter().zip(states));
        match states.find(|(other, _)| Rc::ptr_eq(other, &same.fact)).map(|(_, state)| &state.outcome) {
            Some(Outcome::Computed(calculation)) => {
                let number = same.fact.quantity.zip(fact.quantity).map_or(calculation.number, |(other, own)| {
                    Quantity { number: calculation.number, ..other }.in_unit_of(&own)
                });
                Some(Calculation { number, reversed: false, ..calculation.clone() })
            }
            _ => None,
        }
    }
}
