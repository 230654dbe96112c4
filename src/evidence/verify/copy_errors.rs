//! Weighs a formula against a mistake in copying, where either could explain a value.
//!
//! Say that a claim gives North 520 orders, which is South's figure. Some formula may give 520 by
//! luck, and must not excuse it. In each function, `source_outcome` is what the sources alone say
//! of the value.

use super::binding::ValueBinding;
use super::matching::MatchKind;
use super::{ValueCheckState, ValueOutcome, is_distinctive};
use crate::evidence::arithmetic::{Calculation, FormulaConfidence, SuspectedCopyError};
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::reading::{Cue, Fact, FactKind, Measure};

/// Whether the claim names one cell and no operation, and gives that cell another cell's value or
/// another scale. No result explains that, not even one that the work has elsewhere.
pub fn is_bad_copy_of_named_cell(
    fact: &Fact,
    binding: &ValueBinding,
    source_outcome: &ValueOutcome,
) -> bool {
    match source_outcome {
        ValueOutcome::Misplaced { rival, .. } => binding.names_only_cell(fact, rival),
        ValueOutcome::Distorted { sure, .. } => *sure,
        _ => false,
    }
}

/// Whether `fact` was plainly copied from the wrong place, so that no formula need be looked for.
/// An example is a figure from the wrong row of the right column.
pub fn is_copied_from_wrong_place(fact: &Fact, source_outcome: &ValueOutcome) -> bool {
    const OPERATION_CUES: [Cue; 6] = [
        Cue::Change,
        Cue::Rise,
        Cue::Fall,
        Cue::Rest,
        Cue::Average,
        Cue::Median,
    ];

    let ValueOutcome::Misplaced { found, rival, sure } = source_outcome else {
        return false;
    };
    if fact.near_cues.has_any(&OPERATION_CUES) {
        return false;
    }
    let names_other_cell =
        *sure && found.is_in_same_table(rival) && !fact.is_described_as_computed();
    found.is_in_same_column(rival) || names_other_cell || matches!(fact.kind, FactKind::Time(_))
}

/// Returns the mistake in copying that a formula for `fact` has to outweigh. `rival_fit` is how
/// well the claim's words fit a different value of the sources.
pub fn suspected_copy_error(
    fact: &Fact,
    source_outcome: &ValueOutcome,
    rival_fit: f32,
) -> SuspectedCopyError {
    const MIN_MISCOPIED_FIT: f32 = 1.2;

    match *source_outcome {
        ValueOutcome::Misplaced { sure, .. } => {
            // A small result, as in "up 12", may equal some figure of the sources by chance.
            let is_small_result =
                fact.is_described_as_computed() && fact.quantity.is_some() && !is_distinctive(fact);
            if is_small_result && !sure {
                SuspectedCopyError::None
            } else {
                SuspectedCopyError::Misplaced
            }
        }
        ValueOutcome::Differs { sure, .. } => {
            let reads_as_result = fact.is_described_as_computed()
                || fact.near_cues.has(Cue::Per)
                || (fact.cell.is_some() && fact.is_share_or_multiple());
            if sure || (!reads_as_result && rival_fit >= MIN_MISCOPIED_FIT) {
                SuspectedCopyError::Miscopied
            } else {
                SuspectedCopyError::None
            }
        }
        ValueOutcome::Distorted { .. } => SuspectedCopyError::Miscopied,
        _ => SuspectedCopyError::None,
    }
}

/// Returns the outcome of `fact`, which `calculation` gives: computed, unless a mistake in copying
/// explains it better.
pub fn choose_explanation(
    fact: &Fact,
    binding: &ValueBinding,
    calculation: Calculation,
    source_outcome: ValueOutcome,
    scope: &EvidenceScope,
) -> ValueOutcome {
    // The row says -5.2% where the claim says "5.2% over". That is right only if the table counts
    // the other way round, and the operands are then a plan and its outcome for one period.
    if let Some(rival) = binding.rival_with_other_sign(fact)
        && !calculation.is_reversed
        && mixes_periods(&calculation, scope)
    {
        return ValueOutcome::Distorted {
            rival: rival.fact.clone(),
            sure: false,
        };
    }
    match source_outcome {
        // Neither a formula that rests on the misplaced value itself, nor a guess, excuses it.
        ValueOutcome::Misplaced { .. }
            if source_outcome.is_misplaced_operand_of(&calculation)
                || is_guessed_duration(fact, &calculation) =>
        {
            source_outcome
        }
        ValueOutcome::Differs { rival, sure }
            if (sure && binding.names_only_cell(fact, &rival))
                || is_miscopied(fact, &rival, &calculation, scope) =>
        {
            ValueOutcome::Differs { rival, sure: false }
        }
        _ => ValueOutcome::Computed(calculation),
    }
}

/// Whether the operands of `calculation` are not all of one period.
fn mixes_periods(calculation: &Calculation, scope: &EvidenceScope) -> bool {
    let mut periods = scope
        .lines
        .iter()
        .chain(&scope.nearby_lines)
        .flat_map(|line| &line.facts)
        .filter(|operand| calculation.operand_spans.contains(&operand.span))
        .map(|operand| operand.period);
    let first = periods.next();
    periods.any(|period| Some(period) != first)
}

/// Whether `calculation` is only a guess, for a length of time whose words name no operation.
fn is_guessed_duration(fact: &Fact, calculation: &Calculation) -> bool {
    let is_duration = fact
        .quantity
        .is_some_and(|quantity| matches!(quantity.measure, Measure::Seconds | Measure::Months));
    is_duration
        && calculation.confidence == FormulaConfidence::Guess
        && !fact.is_described_as_computed()
}

/// Whether `fact` reads as a bad copy of `rival`, which `calculation` only happens to give. That is
/// so if its words name the rival, and name neither an operation nor one of the operands: "rent is
/// $950", where the rent is $900 and parking is $50.
fn is_miscopied(
    fact: &Fact,
    rival: &Fact,
    calculation: &Calculation,
    scope: &EvidenceScope,
) -> bool {
    /// The overlap of two labels that have one whole word in common.
    const ONE_SHARED_WORD: f32 = 0.9;

    let may_be_result =
        fact.is_described_as_computed() || fact.is_share_or_multiple() || fact.cell.is_some();
    let names_rival = fact.label_terms.overlap(&rival.label_terms) >= ONE_SHARED_WORD;
    if may_be_result || !names_rival {
        return false;
    }
    scope
        .lines
        .iter()
        .flat_map(|line| &line.facts)
        .filter(|other| calculation.operand_spans.contains(&other.span))
        .filter(|operand| !operand.is_share_or_multiple())
        .any(|operand| fact.label_terms.overlap(&operand.label_terms) == 0.0)
}

/// Accepts each value of one claim that only seemed misplaced, because a result of that claim was
/// worked out from it. The 8 of "8 seats cost $192" is right if `24 * 8` gave the 192.
pub fn accept_misplaced_operands(states: &mut [ValueCheckState]) {
    for index in 0..states.len() {
        let state = &states[index];
        let ValueOutcome::Misplaced {
            found,
            rival,
            sure: false,
        } = &state.outcome
        else {
            continue;
        };
        // A change is worked out from both of its ends, whichever of them the claim names.
        let may_be_ends_of_change = found.period != rival.period
            || found.change_end != rival.change_end
            || found.is_in_same_table(rival);
        if may_be_ends_of_change || state.binding.is_swapped() {
            continue;
        }

        let is_operand = states.iter().any(|other| match &other.outcome {
            ValueOutcome::Computed(result) => state.outcome.is_misplaced_operand_of(result),
            _ => false,
        });
        if is_operand {
            states[index].outcome = ValueOutcome::Stated {
                fact: found.clone(),
                how: MatchKind::Exact,
            };
        }
    }
}
