//! Searches for the formula of one open value, and weighs what it finds against what the sources
//! say of that value.

use std::ops::Range;

use super::{
    PreparedClaim, SearchProgress, ValueId, ValueOutcome, ValueVerifier, copy_errors, is_total_row,
    stated,
};
use crate::evidence::arithmetic::{
    self, ClaimDistance, FormulaSearchResult, NearbyValue, OperandPool,
};
use crate::evidence::reading::ParsedLine;

/// A value may be computed from the verified values of this many claims on each side of its own.
const MAX_CLAIMS_APART: usize = 40;

impl ValueVerifier<'_> {
    /// Tries to explain an open value as a result, and updates its outcome.
    pub(super) fn recompute(&mut self, id: ValueId) {
        if !self.needs_search(id) {
            return;
        }
        let fact = self.fact(id);
        if self.formula_budget == 0 {
            let state = self.state_mut(id);
            if matches!(state.outcome, ValueOutcome::Absent) && fact.is_described_as_computed() {
                state.outcome = ValueOutcome::NotRecomputed;
            }
            return;
        }

        let claim = &self.claims[id.claim];
        let binding = &self.state(id).binding;
        let source_outcome = stated::outcome_from_binding(fact, binding, claim);
        if copy_errors::is_bad_copy_of_named_cell(fact, binding, &source_outcome) {
            self.state_mut(id).search = SearchProgress::Closed;
            return;
        }

        let nearby = self.nearby_values(id);
        let rival_fit = binding.leading_rival().map_or(0.0, |rival| rival.fit);
        if let Some(calculation) = self.find_repeated_result(id, &nearby, rival_fit) {
            self.accept_calculation(id, calculation);
            return;
        }

        if copy_errors::is_copied_from_wrong_place(fact, &source_outcome) {
            self.state_mut(id).search = SearchProgress::Closed;
            return;
        }

        let suspicion = copy_errors::suspected_copy_error(fact, &source_outcome, rival_fit);
        let pool = OperandPool::new(
            &claim.line,
            &binding.claim_terms,
            &claim.scope,
            &nearby,
            &self.nearby_work_lines(id.claim),
            &self.table_sums,
        );
        let mut formula_budget = self.formula_budget;
        let search_result = arithmetic::search_formula(fact, &pool, suspicion, &mut formula_budget);
        self.formula_budget = formula_budget;

        let result_count = self.result_count;
        self.state_mut(id).search = SearchProgress::Ran { result_count };
        match self.outcome_of_search(id, search_result, source_outcome) {
            ValueOutcome::Computed(calculation) => self.accept_calculation(id, calculation),
            outcome => self.state_mut(id).outcome = outcome,
        }
    }

    fn needs_search(&self, id: ValueId) -> bool {
        let state = self.state(id);
        if state.outcome.is_accepted() {
            return false;
        }
        match state.search {
            SearchProgress::NotStarted => true,
            SearchProgress::Ran { result_count } => result_count < self.result_count,
            SearchProgress::Closed => false,
        }
    }

    /// Decides between what the search found and `source_outcome`, which is what the sources alone
    /// say of the value.
    fn outcome_of_search(
        &self,
        id: ValueId,
        search_result: FormulaSearchResult,
        source_outcome: ValueOutcome,
    ) -> ValueOutcome {
        let fact = self.fact(id);
        let has_better_finding = matches!(
            source_outcome,
            ValueOutcome::Misplaced { .. }
                | ValueOutcome::Differs { sure: true, .. }
                | ValueOutcome::Distorted { .. }
        );
        // A sentence that gives another value for the same thing says more than a guessed formula.
        let has_rival_in_text = !fact.is_described_as_computed()
            && matches!(&source_outcome, ValueOutcome::Differs { rival, .. } if rival.cell.is_none());
        match search_result {
            FormulaSearchResult::Found(calculation) => {
                let scope = &self.claims[id.claim].scope;
                let binding = &self.state(id).binding;
                copy_errors::choose_explanation(fact, binding, calculation, source_outcome, scope)
            }
            _ if has_better_finding => source_outcome,
            FormulaSearchResult::Differs { sure: false, .. } if has_rival_in_text => source_outcome,
            FormulaSearchResult::Differs { calculation, sure } if fact.is_firm() => {
                // If the claim has a misplaced value, that may be the operand at fault.
                let has_misplaced_value = self.states[id.claim]
                    .iter()
                    .any(|state| matches!(state.outcome, ValueOutcome::Misplaced { .. }));
                ValueOutcome::Miscalculated {
                    calculation,
                    sure: sure && !has_misplaced_value,
                }
            }
            _ if matches!(source_outcome, ValueOutcome::Unrelated(_)) => source_outcome,
            FormulaSearchResult::TooManySteps => ValueOutcome::NotRecomputed,
            _ => source_outcome,
        }
    }

    /// Returns the indices of the claims around `claim`, its own included.
    pub(super) fn nearby_claims(&self, claim: usize) -> Range<usize> {
        let end = self.claims.len().min(claim + MAX_CLAIMS_APART + 1);
        claim.saturating_sub(MAX_CLAIMS_APART)..end
    }

    fn nearby_work_lines(&self, claim: usize) -> Vec<&ParsedLine> {
        self.claims[self.nearby_claims(claim)]
            .iter()
            .map(|other| &other.line)
            .filter(|line| line.is_in_file())
            .collect()
    }

    /// Returns the verified values that the value `id` may be computed from.
    fn nearby_values(&self, id: ValueId) -> Vec<NearbyValue<'_>> {
        let own_claim = &self.claims[id.claim];
        let mut nearby = Vec::new();
        for claim in self.nearby_claims(id.claim) {
            let distance = if claim == id.claim {
                ClaimDistance::SameClaim
            } else {
                distance_between(own_claim, &self.claims[claim])
            };
            // A cited claim may use only the results of its neighbours. It could cite the rest.
            let takes_only_results = own_claim.scope.is_cited && claim != id.claim;

            for (fact, state) in self.states[claim].iter().enumerate() {
                let Some(value) = &state.verified else {
                    continue;
                };
                let is_earlier = ValueId { claim, fact } < id;
                let is_sound = is_earlier || !state.has_unsourced_operands;
                if is_sound && (value.is_computed || !takes_only_results) {
                    nearby.push(NearbyValue { value, distance });
                }
            }
        }
        nearby
    }
}

/// Returns how far `other` stands from `claim`. The next row of a table is about something else,
/// and so is far. A total row is near to the few lines around it.
fn distance_between(claim: &PreparedClaim, other: &PreparedClaim) -> ClaimDistance {
    const MAX_LINES_FROM_TOTAL_ROW: usize = 3;

    if other.line.text_id != claim.line.text_id {
        return ClaimDistance::Far;
    }
    let involves_table = claim.table_first_line.is_some() || other.table_first_line.is_some();
    match other.line.number.abs_diff(claim.line.number) {
        0 => ClaimDistance::SameLine,
        1 if !involves_table => ClaimDistance::NextClaim,
        1..=MAX_LINES_FROM_TOTAL_ROW if is_total_row(&other.line) => ClaimDistance::NextClaim,
        _ => ClaimDistance::Far,
    }
}
