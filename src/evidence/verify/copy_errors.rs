//! Weighs a formula against a slip in copying, where either could explain a value.

use super::matching::MatchKind;
use super::{ValueCheckState, ValueOutcome};
use crate::evidence::arithmetic::{Calculation, FormulaConfidence};
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::reading::{Cue, Fact, FactKind, Measure};

/// The overlap of two labels that have one whole word in common.
const SHARED_WORD: f32 = 0.9;

/// A value that only seemed misplaced is in its place, if a result of its claim was worked out from it.
pub(super) fn accept_misplaced_operands(states: &mut [ValueCheckState]) {
    for index in 0..states.len() {
        let outcome = &states[index].outcome;
        let ValueOutcome::Misplaced {
            found,
            rival,
            sure: false,
        } = outcome
        else {
            continue;
        };
        // A change is worked out from both of its ends, whichever of them the claim names.
        let are_ends = found.period != rival.period
            || found.change_end != rival.change_end
            || found.is_in_same_table(rival);
        let is_operand = |state: &ValueCheckState| matches!(&state.outcome, ValueOutcome::Computed(result) if outcome.is_misplaced_operand_of(result));
        if !are_ends && !states[index].binding.is_swapped() && states.iter().any(is_operand) {
            states[index].outcome = ValueOutcome::Stated {
                fact: found.clone(),
                how: MatchKind::Exact,
            };
        }
    }
}

/// Whether `fact` reads as a slip in copying `rival`, which `calculation` only happens to give: its words name no
/// operation, they name the rival, and they do not name one of the operands.
pub(super) fn is_miscopied(
    fact: &Fact,
    rival: &Fact,
    calculation: &Calculation,
    scope: &EvidenceScope,
) -> bool {
    let is_named = |other: &Fact| fact.label_terms.overlap(&other.label_terms) >= SHARED_WORD;
    if fact.is_described_as_computed()
        || fact.is_share_or_multiple()
        || fact.cell.is_some()
        || !is_named(rival)
    {
        return false;
    }
    let facts = scope.lines.iter().flat_map(|line| &line.facts);
    let mut operands = facts.filter(|other| {
        calculation.operand_spans.contains(&other.span) && !other.is_share_or_multiple()
    });
    operands.any(|operand| fact.label_terms.overlap(&operand.label_terms) == 0.0)
}

/// Whether `fact` was plainly copied from the wrong place, whatever else it might add up to.
pub(super) fn is_copied_from_wrong_place(fact: &Fact, by_binding: &ValueOutcome) -> bool {
    let ValueOutcome::Misplaced { found, rival, sure } = by_binding else {
        return false;
    };
    if fact.near_cues.has_any(&[
        Cue::Change,
        Cue::Rise,
        Cue::Fall,
        Cue::Rest,
        Cue::Average,
        Cue::Median,
    ]) {
        return false;
    }
    let is_in_named_row =
        *sure && found.is_in_same_table(rival) && !fact.is_described_as_computed();
    found.is_in_same_column(rival) || is_in_named_row || matches!(fact.kind, FactKind::Time(_))
}

/// Whether `calculation` is only a guess, for a length of time whose words name no operation.
pub(super) fn is_guessed_duration(fact: &Fact, calculation: &Calculation) -> bool {
    let is_length = fact
        .quantity
        .is_some_and(|own| matches!(own.measure, Measure::Seconds | Measure::Months));
    is_length
        && calculation.confidence == FormulaConfidence::Guess
        && !fact.is_described_as_computed()
}
