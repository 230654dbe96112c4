//! Decides, for each value of each claim, whether it is stated, computed, misplaced or without a source.
//!
//! The values that a source plainly states are settled first. The rest are recomputed in rounds, because a result
//! that has been checked may feed another, wherever in the work the two stand. What is left is then explained as
//! far as it can be.

mod binding;
mod copy_errors;
pub mod matching;
pub mod name_binding;
pub mod polarity;
mod stated;
mod tables;

use std::rc::Rc;

use super::arithmetic::written::WrittenFormula;
use super::arithmetic::{
    self, Calculation, ClaimDistance, FormulaConfidence, FormulaSearchResult, OperandPool,
    SuspectedCopyError, TableSumCache, VerifiedValue,
};
use super::claims::scope::{EvidenceScope, term_fit};
use super::reading::{Cue, Fact, ParsedLine, Quantity, TextCache};
use binding::ValueBinding;
use matching::{MatchKind, ValueMatcher};

const MOST_ROUNDS: usize = 6;
/// A value may be computed from the checked values of this many claims on each side of its own.
const REACH: usize = 40;
/// One check tries this many formulas. After that a value that no source states is left as not recomputed.
const MOST_FORMULAS: usize = 40_000_000;

/// A claim, ready to be checked.
pub struct PreparedClaim {
    pub line: ParsedLine,
    pub formulas: Vec<WrittenFormula>,
    pub scope: EvidenceScope,
    /// The first line of the table that it is a row of.
    pub table_first_line: Option<usize>,
    pub is_title: bool,
}

#[derive(Clone)]
pub enum ValueOutcome {
    /// It is a turn of phrase or a constant, and needs no source.
    Skipped,
    Stated {
        fact: Rc<Fact>,
        how: MatchKind,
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
struct ValueCheckState {
    binding: ValueBinding,
    outcome: ValueOutcome,
    /// Set once the value may feed others.
    verified: Option<VerifiedValue>,
    /// Whether it was computed from values that have no source themselves. Then it only feeds what follows it.
    has_unsourced_operands: bool,
    /// How many values were checked when its formula was last looked for.
    results_at_last_search: Option<usize>,
}

/// What a table's formulas may rest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TableCheckStage {
    /// Only cells that have been checked.
    SourcedOnly,
    /// Also earlier cells with no source, such as a proposed price. Those have marks of their own.
    AllowUnsourced,
    /// The same, and a cell that does not fit is recorded. By now the sources have had every chance to bear it out.
    ReportMismatches,
}

struct ValueVerifier<'a> {
    claims: &'a [PreparedClaim],
    states: Vec<Vec<ValueCheckState>>,
    table_sums: TableSumCache<'a>,
    formula_budget: usize,
    /// How many results have been checked so far.
    result_count: usize,
}

/// For each claim, the outcome of each of its facts.
pub fn verify_values(subjects: &[PreparedClaim], library: &TextCache) -> Vec<Vec<ValueOutcome>> {
    let states = subjects.iter().map(stated::initial_value_states).collect();
    let mut verifier = ValueVerifier {
        claims: subjects,
        states,
        table_sums: TableSumCache::new(library),
        formula_budget: MOST_FORMULAS,
        result_count: 0,
    };
    for claim in 0..subjects.len() {
        verifier.check_written_formulas(claim);
    }
    verifier.run_rounds(TableCheckStage::SourcedOnly);
    verifier.run_rounds(TableCheckStage::AllowUnsourced);
    verifier.check_tables(TableCheckStage::ReportMismatches);
    for states in &mut verifier.states {
        copy_errors::accept_misplaced_operands(states);
    }
    verifier
        .states
        .into_iter()
        .map(|states| states.into_iter().map(|state| state.outcome).collect())
        .collect()
}

impl ValueOutcome {
    pub fn is_accepted(&self) -> bool {
        matches!(
            self,
            Self::Skipped | Self::Stated { .. } | Self::Computed(_)
        )
    }

    /// Whether this is a misplaced value that `calculation` has among its operands.
    fn is_misplaced_operand_of(&self, calculation: &Calculation) -> bool {
        matches!(self, Self::Misplaced { found, .. } if calculation.operand_spans.contains(&found.span))
    }
}

impl ValueVerifier<'_> {
    fn run_rounds(&mut self, stage: TableCheckStage) {
        // Tables come first, because prose repeats their results more often than they repeat its.
        let mut order: Vec<usize> = (0..self.claims.len()).collect();
        order.sort_by_key(|claim| self.claims[*claim].table_first_line.is_none());
        for _ in 0..MOST_ROUNDS {
            let before = self.result_count;
            self.check_tables(stage);
            for claim in order.iter().copied() {
                for value in 0..self.claims[claim].line.facts.len() {
                    self.recompute(claim, value);
                }
            }
            if self.result_count == before {
                break;
            }
        }
    }

    fn accept_calculation(
        &mut self,
        claim: usize,
        value: usize,
        calculation: Calculation,
        floats: bool,
    ) {
        let state = &mut self.states[claim][value];
        let fact = self.claims[claim].line.facts[value].clone();
        let number = fact.quantity.map(|_| calculation.result);
        let (origin, spots) = (
            calculation.first_addend.clone(),
            calculation.operand_spans.clone(),
        );
        state.verified = Some(VerifiedValue {
            fact,
            source_fact: origin,
            is_computed: true,
            unrounded_number: number,
            source_spans: spots,
        });
        (state.outcome, state.has_unsourced_operands) =
            (ValueOutcome::Computed(calculation), floats);
        self.result_count += 1;
    }

    /// Checks the formulas that the writer gave.
    fn check_written_formulas(&mut self, claim: usize) {
        let PreparedClaim { line, formulas, .. } = &self.claims[claim];
        for formula in formulas {
            let Some((number, quantity)) = formula
                .evaluate(line)
                .zip(line.facts[formula.result_index].quantity)
            else {
                continue;
            };
            let operands = || {
                formula
                    .operand_indices
                    .iter()
                    .map(|operand| &self.states[claim][*operand])
            };
            let spots = operands()
                .flat_map(|state| &state.verified)
                .flat_map(|checked| checked.source_spans.clone())
                .collect();
            let floats = operands().any(|state| !state.outcome.is_accepted());
            let calculation = Calculation {
                formula: formula.to_text(line),
                result: number,
                operand_spans: spots,
                first_addend: None,
                is_reversed: false,
                confidence: FormulaConfidence::Evident,
            };
            if quantity.is_rounding_of(number) {
                self.accept_calculation(claim, formula.result_index, calculation, floats);
            } else if line.text.contains(['=', '≈'])
                || !self.states[claim][formula.result_index]
                    .outcome
                    .is_accepted()
            {
                // Figures in brackets may be something other than the working of the figure before them.
                let is_near = (0.5..2.0).contains(&(number / quantity.number));
                if is_near || line.text.contains(['=', '≈']) {
                    let state = &mut self.states[claim][formula.result_index];
                    state.outcome = ValueOutcome::Miscalculated {
                        calculation,
                        sure: true,
                    };
                    (state.verified, state.results_at_last_search) = (None, Some(usize::MAX));
                }
            }
        }
    }

    /// The checked values that a value of `claim` may rest on.
    fn verified_values_near(
        &self,
        claim: usize,
        value: usize,
    ) -> Vec<(&VerifiedValue, ClaimDistance)> {
        let own = &self.claims[claim].line;
        let mut near = Vec::new();
        for other in claim.saturating_sub(REACH)..self.claims.len().min(claim + REACH + 1) {
            let line = &self.claims[other].line;
            let apart = if line.text_id == own.text_id {
                line.number.abs_diff(own.number)
            } else {
                usize::MAX
            };
            let in_table = self.claims[claim].table_first_line.is_some()
                || self.claims[other].table_first_line.is_some();
            let distance = match apart {
                _ if other == claim => ClaimDistance::SameClaim,
                0 => ClaimDistance::SameLine,
                1 if !in_table => ClaimDistance::NextClaim,
                1..=3
                    if line.facts.iter().any(|fact| {
                        fact.cell.as_ref().is_some_and(|cell| cell.is_in_total_row)
                    }) =>
                {
                    ClaimDistance::NextClaim
                }
                _ => ClaimDistance::Far,
            };
            for (index, state) in self.states[other].iter().enumerate() {
                let is_usable = !state.has_unsourced_operands || (other, index) < (claim, value);
                // Of a cited claim's neighbours, only the results are of use: the rest it could cite itself.
                let is_citable = self.claims[claim].scope.is_cited && other != claim;
                let checked = state
                    .verified
                    .iter()
                    .filter(|checked| is_usable && (checked.is_computed || !is_citable));
                near.extend(checked.map(|checked| (checked, distance)));
            }
        }
        near
    }

    fn recompute(&mut self, claim: usize, value: usize) {
        let (subject, state) = (&self.claims[claim], &self.states[claim][value]);
        let fact = &subject.line.facts[value];
        if state.outcome.is_accepted()
            || state
                .results_at_last_search
                .is_some_and(|results| results >= self.result_count)
        {
            return;
        }
        if self.formula_budget == 0 {
            if matches!(state.outcome, ValueOutcome::Absent) && fact.is_described_as_computed() {
                self.states[claim][value].outcome = ValueOutcome::NotRecomputed;
            }
            return;
        }
        let near = self.verified_values_near(claim, value);
        let by_binding = stated::outcome_from_binding(fact, &state.binding, subject);
        let rival_fit = state.binding.leading_rival().map_or(0.0, |rival| rival.fit);
        if let Some(calculation) = self.find_repeated_result(claim, fact, &near, rival_fit) {
            return self.accept_calculation(claim, value, calculation, false);
        }
        if copy_errors::is_copied_from_wrong_place(fact, &by_binding) {
            self.states[claim][value].results_at_last_search = Some(usize::MAX);
            return;
        }
        let is_result = fact.is_described_as_computed()
            || fact.near_cues.has(Cue::Per)
            || fact.cell.is_some() && fact.is_share_or_multiple();
        let suspicion = match by_binding {
            ValueOutcome::Misplaced { sure: false, .. }
                if fact.is_described_as_computed()
                    && fact
                        .quantity
                        .is_some_and(|own| own.distinct_value_count() < 100.0) =>
            {
                SuspectedCopyError::None
            }
            ValueOutcome::Misplaced { .. } => SuspectedCopyError::Misplaced,
            ValueOutcome::Differs { sure, .. } if sure || !is_result && rival_fit >= 1.2 => {
                SuspectedCopyError::Miscopied
            }
            _ => SuspectedCopyError::None,
        };
        let others = claim.saturating_sub(REACH)..self.claims.len().min(claim + REACH + 1);
        let work: Vec<&ParsedLine> = self.claims[others]
            .iter()
            .map(|other| &other.line)
            .filter(|line| line.is_in_file())
            .collect();
        let pool = OperandPool::new(
            &subject.line,
            &state.binding.claim_terms,
            &subject.scope,
            &near,
            &work,
            &self.table_sums,
        );
        let mut allowance = self.formula_budget;
        let found = arithmetic::search_formula(fact, &pool, suspicion, &mut allowance);
        self.formula_budget = allowance;
        self.states[claim][value].results_at_last_search = Some(self.result_count);
        self.states[claim][value].outcome = match (found, by_binding) {
            // A misplaced value is not excused by a guess, or by a formula that rests on that very value.
            (FormulaSearchResult::Found(calculation), outcome @ ValueOutcome::Misplaced { .. })
                if outcome.is_misplaced_operand_of(&calculation)
                    || copy_errors::is_guessed_duration(fact, &calculation) =>
            {
                outcome
            }
            (FormulaSearchResult::Found(calculation), ValueOutcome::Differs { rival, .. })
                if copy_errors::is_miscopied(fact, &rival, &calculation, &subject.scope) =>
            {
                ValueOutcome::Differs { rival, sure: false }
            }
            (FormulaSearchResult::Found(calculation), _) => {
                return self.accept_calculation(claim, value, calculation, false);
            }
            (
                _,
                outcome @ (ValueOutcome::Misplaced { .. }
                | ValueOutcome::Differs { sure: true, .. }),
            ) => outcome,
            (FormulaSearchResult::Differs { calculation, sure }, _) if fact.is_firm() => {
                // If the claim differs from the sources on an operand, that is the finding.
                let is_disputed = self.states[claim]
                    .iter()
                    .any(|state| matches!(state.outcome, ValueOutcome::Misplaced { .. }));
                ValueOutcome::Miscalculated {
                    calculation,
                    sure: sure && !is_disputed,
                }
            }
            (_, outcome @ ValueOutcome::Unrelated(_)) => outcome,
            (FormulaSearchResult::TooManySteps, _) => ValueOutcome::NotRecomputed,
            (_, outcome) => outcome,
        };
    }

    /// The calculation of a result elsewhere in the work that `fact` repeats.
    fn find_repeated_result(
        &self,
        claim: usize,
        fact: &Fact,
        near: &[(&VerifiedValue, ClaimDistance)],
        rival_fit: f32,
    ) -> Option<Calculation> {
        let PreparedClaim { line, scope, .. } = &self.claims[claim];
        let matcher = ValueMatcher::new(fact, line, scope);
        let results = || {
            near.iter()
                .map(|(checked, _)| *checked)
                .filter(|checked| checked.is_computed && checked.fact.is_same_kind_as(fact))
        };
        let is_same = |checked: &&VerifiedValue| {
            let rounds = fact
                .quantity
                .zip(checked.fact.quantity)
                .zip(checked.unrounded_number)
                .is_some_and(|((own, other), number)| {
                    let number = if own.has_sign { number } else { number.abs() };
                    own.is_rounding_of(Quantity { number, ..other }.in_unit_of(&own))
                });
            rounds || matcher.match_fact(&checked.fact, line) == Some(MatchKind::Exact)
        };
        let fit = |checked: &VerifiedValue| term_fit(&fact.terms, &checked.fact);
        let same = results()
            .filter(is_same)
            .max_by(|a, b| fit(a).total_cmp(&fit(b)))?;
        let is_distinct = fact
            .quantity
            .is_some_and(|quantity| quantity.distinct_value_count() >= 100.0);
        let best_other = results()
            .filter(|other| !is_same(other) && !other.fact.is_on_same_line(fact))
            .map(fit)
            .fold(rival_fit, f32::max);
        // The sentence before may fit it, while the claim has gone on to something else.
        let is_unnamed = fact.label_terms.total_weight() > 1.5
            && line.terms.overlap(&same.fact.label_terms) < 0.5
            && !same.fact.is_on_same_line(fact);
        if !is_distinct && (fit(same) < 0.5 || is_unnamed)
            || best_other - fit(same) > if is_distinct { 1.5 } else { 0.6 }
        {
            return None;
        }
        let owners = self.claims[claim.saturating_sub(REACH)..]
            .iter()
            .zip(&self.states[claim.saturating_sub(REACH)..]);
        let mut states = owners
            .take(2 * REACH + 1)
            .flat_map(|(subject, states)| subject.line.facts.iter().zip(states));
        match states
            .find(|(other, _)| Rc::ptr_eq(other, &same.fact))
            .map(|(_, state)| &state.outcome)
        {
            Some(ValueOutcome::Computed(calculation)) => {
                let number = same.fact.quantity.zip(fact.quantity).map_or(
                    calculation.result,
                    |(other, own)| {
                        Quantity {
                            number: calculation.result,
                            ..other
                        }
                        .in_unit_of(&own)
                    },
                );
                Some(Calculation {
                    result: number,
                    is_reversed: false,
                    ..calculation.clone()
                })
            }
            _ => None,
        }
    }
}
