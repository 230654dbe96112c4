//! Records the outcome of each value of a claim.
//!
//! The verifier's outcome is adjusted first. A value that no source states may be wrong, or it may
//! be a right result that the gate failed to recompute. The second case must only raise a doubt.

use std::ops::Range;

use super::value_record::ValueRecord;
use super::{ClaimInProgress, ClaimRecorder};
use crate::evidence::arithmetic;
use crate::evidence::claims::resolved::StatementRole;
use crate::evidence::claims::scope::{EvidenceScope, term_fit};
use crate::evidence::reading::Fact;
use crate::evidence::sources::SoughtValue;
use crate::evidence::verify::matching::ValueMatcher;
use crate::evidence::verify::{PreparedClaim, ValueOutcome};

/// A summary's count up to this may count the parts of the work itself, as in "two decisions and
/// three actions".
const MAX_SMALL_COUNT: f64 = 12.0;
/// A value that is more than this many times the source's may be a total that includes it.
const MIN_TOTAL_RATIO: f64 = 1.5;
/// A sentence must fit a claim better than a table does by this much, which is most of one word.
const MIN_SENTENCE_LEAD: f32 = 0.6;

impl ClaimRecorder<'_> {
    /// Records the claim's values, except those in a failed quotation, which has its own finding.
    pub(super) fn record_values(
        &mut self,
        claim: &mut ClaimInProgress,
        outcomes: Vec<ValueOutcome>,
        failed_quotations: &[Range<usize>],
    ) {
        let PreparedClaim { line, scope, .. } = claim.prepared;
        let has_unchecked_result = outcomes
            .iter()
            .any(|outcome| matches!(outcome, ValueOutcome::NotRecomputed));
        for (fact, mut outcome) in line.facts.iter().zip(outcomes) {
            let range = &fact.span.range;
            if failed_quotations
                .iter()
                .any(|quotation| quotation.start < range.end && range.start < quotation.end)
            {
                continue;
            }
            if claim.statement.is_uncited_summary()
                && summary_may_derive(fact, &outcome, has_unchecked_result)
            {
                outcome = ValueOutcome::NotRecomputed;
            }
            outcome = drop_guessed_formula(outcome, fact);
            if scope.is_cited {
                outcome = weigh_against_cited_lines(outcome, fact, scope);
            }
            self.record_value(claim, fact, outcome);
        }
    }

    fn record_value(&mut self, claim: &mut ClaimInProgress, fact: &Fact, outcome: ValueOutcome) {
        let is_cited = !claim.statement.citations.is_empty();
        // The lines have the digits of such a value, so its finding says more than that it is missing.
        let keeps_finding =
            matches!(outcome, ValueOutcome::Distorted { .. }) && !claim.statement.admits_unverified;
        let Some(record) = ValueRecord::from_outcome(fact, outcome, is_cited, self.texts) else {
            return;
        };
        claim.values.push(record.value);
        claim.source_spans.extend(record.source_spans);

        let Some(finding) = record.finding else {
            return;
        };
        if finding.missing_value().is_some() && !keeps_finding {
            let PreparedClaim { line, scope, .. } = claim.prepared;
            let keys = ValueMatcher::new(fact, line, scope).sufficient_keys();
            self.report_missing(claim, finding, SoughtValue::Keys(keys));
        } else if claim.statement.role == StatementRole::Code {
            claim.add_finding(finding.downgrade_to_doubt());
        } else {
            claim.add_finding(finding);
        }
    }
}

/// Whether an unsourced value of the summary may follow from the work itself. It may be a small
/// count, or come from a result in the same row that could not be recomputed.
fn summary_may_derive(fact: &Fact, outcome: &ValueOutcome, row_has_unchecked_result: bool) -> bool {
    let Some(quantity) = fact.quantity else {
        return false;
    };
    let is_small_count = quantity.measure.is_count()
        && quantity.number <= MAX_SMALL_COUNT
        && quantity.precision >= 1.0;
    match outcome {
        ValueOutcome::Absent => is_small_count || row_has_unchecked_result,
        ValueOutcome::Miscalculated { sure: false, .. } => is_small_count,
        _ => false,
    }
}

/// An uncertain formula counts against a value only if the value reads as a result.
fn drop_guessed_formula(outcome: ValueOutcome, fact: &Fact) -> ValueOutcome {
    match outcome {
        ValueOutcome::Miscalculated { sure: false, .. }
            if !fact.is_described_as_computed() && !fact.is_share_or_multiple() =>
        {
            ValueOutcome::Absent
        }
        _ => outcome,
    }
}

/// If the cited lines are data that could give the value in more steps than the gate can guess, the
/// value is only in doubt. Otherwise the lines simply lack it.
fn weigh_against_cited_lines(
    outcome: ValueOutcome,
    fact: &Fact,
    scope: &EvidenceScope,
) -> ValueOutcome {
    let may_be_computed = may_be_result(&outcome, fact)
        && !is_about_sentence(fact, scope)
        && arithmetic::may_be_computed(fact, scope);
    match outcome {
        ValueOutcome::Miscalculated {
            calculation,
            sure: false,
        } => ValueOutcome::Miscalculated {
            calculation,
            sure: !may_be_computed,
        },
        ValueOutcome::Distorted { rival, sure: false } => ValueOutcome::Distorted {
            rival,
            sure: !may_be_computed,
        },
        _ if may_be_computed => ValueOutcome::NotRecomputed,
        _ => outcome,
    }
}

/// Whether `outcome` leaves it open that the value is a right result.
fn may_be_result(outcome: &ValueOutcome, fact: &Fact) -> bool {
    match outcome {
        ValueOutcome::Absent
        | ValueOutcome::Miscalculated { sure: false, .. }
        | ValueOutcome::Distorted { sure: false, .. } => true,
        ValueOutcome::Differs { sure: false, rival } => {
            let may_be_total = fact
                .quantity
                .zip(rival.quantity)
                .is_some_and(|(claimed, stated)| claimed.number > MIN_TOTAL_RATIO * stated.number);
            fact.sentence_cues.has_operation_cue() || fact.is_share_or_multiple() || may_be_total
        }
        _ => false,
    }
}

/// Whether the claim names no operation, and its words fit a like value of a sentence better than
/// any other. A deposit that a page states is then no result of the table above it.
fn is_about_sentence(fact: &Fact, scope: &EvidenceScope) -> bool {
    let measure = fact.quantity.map(|quantity| quantity.measure);
    let mut best_in_sentence: f32 = 0.0;
    let mut best_elsewhere: f32 = 0.0;
    for line in &scope.lines {
        for other in &line.facts {
            let fit = term_fit(&fact.terms, other);
            if !line.is_sentence() {
                best_elsewhere = best_elsewhere.max(fit);
            } else if other.quantity.map(|quantity| quantity.measure) == measure {
                best_in_sentence = best_in_sentence.max(fit);
            }
        }
    }
    !fact.sentence_cues.has_operation_cue()
        && best_in_sentence >= best_elsewhere + MIN_SENTENCE_LEAD
}
