//! Checks the formulas that the writer gives, such as "$192 (8 × $24)".
//!
//! Only the result is checked here. Each operand is a value of the claim, and has its own outcome.

use super::{NEAR_MISS_RATIOS, SearchProgress, ValueId, ValueOutcome, ValueVerifier};
use crate::evidence::arithmetic::written::{WrittenFormula, has_equals_sign};
use crate::evidence::arithmetic::{Calculation, FormulaConfidence};

impl ValueVerifier<'_> {
    pub(super) fn check_written_formulas(&mut self) {
        for (index, claim) in self.claims.iter().enumerate() {
            for formula in &claim.formulas {
                self.check_written_formula(index, formula);
            }
        }
    }

    fn check_written_formula(&mut self, claim: usize, formula: &WrittenFormula) {
        let line = &self.claims[claim].line;
        let id = ValueId {
            claim,
            fact: formula.result_index,
        };
        let (Some(result), Some(stated)) = (formula.evaluate(line), self.fact(id).quantity) else {
            return;
        };

        let mut operand_spans = Vec::new();
        let mut has_unsourced_operands = false;
        for index in &formula.operand_indices {
            let operand = &self.states[claim][*index];
            if let Some(verified) = &operand.verified {
                operand_spans.extend_from_slice(&verified.source_spans);
            }
            has_unsourced_operands |= !operand.outcome.is_accepted();
        }
        let calculation = Calculation {
            formula: formula.to_text(line),
            result,
            operand_spans,
            first_addend: None,
            is_reversed: false,
            confidence: FormulaConfidence::Evident,
        };

        if stated.is_rounding_of(result) {
            self.accept_calculation(id, calculation);
            self.state_mut(id).has_unsourced_operands = has_unsourced_operands;
            return;
        }

        // Figures in brackets may be something else than the working of the figure before them, as
        // in "$900 (2 × 3 m)". They count only if they nearly give a value that is still open.
        let state = self.state_mut(id);
        let is_near_miss =
            !state.outcome.is_accepted() && NEAR_MISS_RATIOS.contains(&(result / stated.number));
        if has_equals_sign(&line.text) || is_near_miss {
            state.outcome = ValueOutcome::Miscalculated {
                calculation,
                sure: true,
            };
            state.verified = None;
            state.search = SearchProgress::Closed;
        }
    }
}
