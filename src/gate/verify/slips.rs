//! Weighs a formula against a slip in copying, where either could explain a value.

use super::{Outcome, State};
use crate::gate::arithmetic::{Calculation, Plainness};
use crate::gate::matching::Match;
use crate::gate::reading::{Cue, Fact, Kind, Measure};
use crate::gate::scope::Scope;

/// The overlap of two labels that have one whole word in common.
const SHARED_WORD: f32 = 0.9;

/// A value that only seemed misplaced is in its place, if a result of its claim was worked out from it.
pub(super) fn clear_operands(states: &mut [State]) {
    for index in 0..states.len() {
        let outcome = &states[index].outcome;
        let Outcome::Misplaced { found, rival, sure: false } = outcome else { continue };
        // A change is worked out from both of its ends, whichever of them the claim names.
        let are_ends = found.period != rival.period || found.age != rival.age || found.is_in_table_of(rival);
        let is_operand =
            |state: &State| matches!(&state.outcome, Outcome::Computed(result) if outcome.is_among(result));
        if !are_ends && !states[index].binding.is_swapped() && states.iter().any(is_operand) {
            states[index].outcome = Outcome::Stated { fact: found.clone(), how: Match::Exact };
        }
    }
}

/// Whether `fact` reads as a slip in copying `rival`, which `calculation` only happens to give: its words name no
/// operation, they name the rival, and they do not name one of the operands.
pub(super) fn is_miscopied(fact: &Fact, rival: &Fact, calculation: &Calculation, scope: &Scope) -> bool {
    let is_named = |other: &Fact| fact.label.overlap(&other.label) >= SHARED_WORD;
    if fact.sounds_computed() || fact.is_share() || fact.cell.is_some() || !is_named(rival) {
        return false;
    }
    let facts = scope.lines.iter().flat_map(|line| &line.facts);
    let mut operands = facts.filter(|other| calculation.spots.contains(&other.spot) && !other.is_share());
    operands.any(|operand| fact.label.overlap(&operand.label) == 0.0)
}

/// Whether `fact` was plainly copied from the wrong place, whatever else it might add up to.
pub(super) fn is_copy(fact: &Fact, by_binding: &Outcome) -> bool {
    let Outcome::Misplaced { found, rival, sure } = by_binding else { return false };
    if fact.near.has_any(&[Cue::Change, Cue::Rise, Cue::Fall, Cue::Rest, Cue::Average, Cue::Median]) {
        return false;
    }
    let is_in_named_row = *sure && found.is_in_table_of(rival) && !fact.sounds_computed();
    found.is_in_column_of(rival) || is_in_named_row || matches!(fact.kind, Kind::Time(_))
}

/// Whether `calculation` is only a guess, for a length of time whose words name no operation.
pub(super) fn is_far_fetched(fact: &Fact, calculation: &Calculation) -> bool {
    let is_length = fact.quantity.is_some_and(|own| matches!(own.measure, Measure::Seconds | Measure::Months));
    is_length && calculation.plainness == Plainness::Guess && !fact.sounds_computed()
}
