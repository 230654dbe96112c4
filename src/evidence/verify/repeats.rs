//! Finds a value that repeats a result from elsewhere in the work, as a summary repeats the total
//! of the table below it. The value then needs no formula of its own.

use std::rc::Rc;

use super::matching::{MatchKind, ValueMatcher};
use super::{ValueId, ValueOutcome, ValueVerifier, is_distinctive};
use crate::evidence::arithmetic::{Calculation, NearbyValue, VerifiedValue};
use crate::evidence::claims::scope::term_fit;
use crate::evidence::reading::{Fact, ParsedLine, Quantity};

/// Another value may fit the claim's words better than the repeated result by at most this much.
const MAX_RIVAL_LEAD: f32 = 0.6;
const MAX_RIVAL_LEAD_IF_DISTINCTIVE: f32 = 1.5;

impl ValueVerifier<'_> {
    /// Returns the calculation of the nearby result that the value `id` repeats. `rival_fit` is how
    /// well the claim's words fit a different value of the sources.
    pub(super) fn find_repeated_result(
        &self,
        id: ValueId,
        nearby: &[NearbyValue],
        rival_fit: f32,
    ) -> Option<Calculation> {
        let claim = &self.claims[id.claim];
        let fact = self.fact(id);
        let matcher = ValueMatcher::new(fact, &claim.line, &claim.scope);
        let results = nearby
            .iter()
            .map(|near| near.value)
            .filter(|value| value.is_computed && value.fact.is_same_kind_as(fact));
        let is_equal = |result: &VerifiedValue| {
            is_rounding_of(fact, result)
                || matcher.match_fact(&result.fact, &claim.line) == Some(MatchKind::Exact)
        };
        let fit = |result: &VerifiedValue| term_fit(&fact.terms, &result.fact);

        let repeated = results
            .clone()
            .filter(|result| is_equal(result))
            .max_by(|a, b| fit(a).total_cmp(&fit(b)))?;
        let best_other_fit = results
            .filter(|other| !is_equal(other) && !other.fact.is_on_same_line(fact))
            .map(fit)
            .fold(rival_fit, f32::max);

        // "24.2%" is the same result wherever it recurs, while "24%" needs the words to agree.
        let max_rival_lead = if is_distinctive(fact) {
            MAX_RIVAL_LEAD_IF_DISTINCTIVE
        } else if is_about_something_else(fact, &claim.line, &repeated.fact, fit(repeated)) {
            return None;
        } else {
            MAX_RIVAL_LEAD
        };
        if best_other_fit - fit(repeated) > max_rival_lead {
            return None;
        }

        let mut calculation = self.calculation_of(&repeated.fact, id.claim)?.clone();
        // The first claim has the finding for a wrong direction, so the repeat needs none.
        calculation.is_reversed = false;
        if let (Some(from_unit), Some(to_unit)) = (repeated.fact.quantity, fact.quantity) {
            calculation.result = convert(calculation.result, from_unit, &to_unit);
        }
        Some(calculation)
    }

    /// Returns how `result`, a fact of one of the claims around `claim`, was computed.
    fn calculation_of(&self, result: &Rc<Fact>, claim: usize) -> Option<&Calculation> {
        let (_, state) = self
            .nearby_claims(claim)
            .flat_map(|index| {
                self.claims[index]
                    .line
                    .facts
                    .iter()
                    .zip(&self.states[index])
            })
            .find(|(fact, _)| Rc::ptr_eq(fact, result))?;
        match &state.outcome {
            ValueOutcome::Computed(calculation) => Some(calculation),
            _ => None,
        }
    }
}

/// Whether `fact` rounds the exact number of `result`, as "about 24%" rounds 24.17%.
fn is_rounding_of(fact: &Fact, result: &VerifiedValue) -> bool {
    let (Some(quantity), Some(result_unit), Some(exact)) =
        (fact.quantity, result.fact.quantity, result.unrounded_number)
    else {
        return false;
    };
    let exact = if quantity.has_sign {
        exact
    } else {
        exact.abs()
    };
    quantity.is_rounding_of(convert(exact, result_unit, &quantity))
}

fn convert(number: f64, from_unit: Quantity, to_unit: &Quantity) -> f64 {
    let quantity = Quantity {
        number,
        ..from_unit
    };
    quantity.in_unit_of(to_unit)
}

/// Whether `fact`, which stands on `line`, only happens to equal `result`.
fn is_about_something_else(fact: &Fact, line: &ParsedLine, result: &Fact, fit: f32) -> bool {
    const MIN_FIT: f32 = 0.5;
    /// A label of more than this weight names a subject of its own.
    const OWN_SUBJECT_WEIGHT: f32 = 1.5;
    const MIN_LABEL_OVERLAP: f32 = 0.5;

    // The fit may come from the sentence before, while the claim has gone on to another subject.
    let has_other_subject = fact.label_terms.total_weight() > OWN_SUBJECT_WEIGHT
        && line.terms.overlap(&result.label_terms) < MIN_LABEL_OVERLAP
        && !result.is_on_same_line(fact);
    fit < MIN_FIT || has_other_subject
}
