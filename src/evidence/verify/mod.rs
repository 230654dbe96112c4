//! Decides, for each value of each claim, whether it is stated, computed, misplaced or unsourced.
//!
//! [`verify_values`] takes every [`PreparedClaim`] of the work, and returns a [`ValueOutcome`] for
//! each of their values. It goes in this order:
//!
//! 1. `matching` finds the source values that equal a claim's value. `binding` tests whether the
//!    claim's words are about one of those, or about a *rival*: another value of the same kind.
//!    `stated` makes a first outcome of that. "North had 520 orders" is misplaced if 520 is South's
//!    figure, and North's 440 is the rival.
//! 2. `written_formulas` checks the formulas that the writer gives.
//! 3. The values that are still open are recomputed in rounds, because one result may be an operand
//!    of another, wherever in the work the two stand. `tables` uses a table's layout, `repeats`
//!    finds a result that the work states twice, and `recompute` searches for a formula.
//!    `copy_errors` keeps a lucky formula from excusing a value that was simply miscopied.
//! 4. `tables` reports the cells that still do not fit their formulas. `table_grid` lays each
//!    table out for it.
//!
//! Two more checks look at a claim's words and not at its values, and `claims` calls them itself:
//! [`polarity`] finds a negation or an opposite, and [`name_binding`] finds a swapped name.
//! [`correction`] spells the right value for a finding.
//!
//! A *fit* says how well a claim's words fit a source's value. One shared word gives about 1.

mod binding;
mod copy_errors;
pub mod correction;
pub mod matching;
pub mod name_binding;
pub mod polarity;
mod recompute;
mod repeats;
mod stated;
mod table_grid;
mod tables;
#[cfg(test)]
mod tests;
mod written_formulas;

use std::ops::Range;
use std::rc::Rc;

use super::arithmetic::written::WrittenFormula;
use super::arithmetic::{Calculation, TableSumCache, VerifiedValue, is_total_row};
use super::claims::scope::EvidenceScope;
use super::reading::{Fact, ParsedLine, TextCache};
use binding::ValueBinding;
use matching::MatchKind;

/// Each stage recomputes the open values at most this many times.
const MAX_ROUNDS: usize = 6;
/// One check tries this many formulas. After that, values are no longer recomputed.
const MAX_FORMULAS: usize = 40_000_000;
/// A result within these ratios of a value, from half to double, may be what the writer aimed at.
const NEAR_MISS_RATIOS: Range<f64> = 0.5..2.0;
/// A figure that is one of this many of its size and precision seldom recurs by chance. "24.2%" is
/// such a figure, and "24%" is not.
const MIN_DISTINCTIVE_VALUES: f64 = 100.0;

/// A claim, ready to be checked.
pub struct PreparedClaim {
    pub line: ParsedLine,
    pub formulas: Vec<WrittenFormula>,
    pub scope: EvidenceScope,
    /// The first line of the table that the claim is a row of.
    pub table_first_line: Option<usize>,
    pub is_title: bool,
}

/// What the gate concludes about one value. Where `sure` is true the claim is wrong, and otherwise
/// it is only in doubt.
#[derive(Clone)]
pub enum ValueOutcome {
    /// The value is a turn of phrase or a constant, and needs no source.
    Skipped,
    /// A source has the value, as `fact`.
    Stated { fact: Rc<Fact>, how: MatchKind },
    /// A formula gives the value.
    Computed(Calculation),
    /// A source has the value, as `found`, but the claim's words point to `rival`.
    Misplaced {
        found: Rc<Fact>,
        rival: Rc<Fact>,
        sure: bool,
    },
    /// A source has the value, but in no connection with the claim.
    Unrelated(Rc<Fact>),
    /// No source has the value, and the claim's words point to `rival`.
    Differs { rival: Rc<Fact>, sure: bool },
    /// The value has the digits of the cell `rival`, which the claim names, but not its scale or
    /// its sign.
    Distorted { rival: Rc<Fact>, sure: bool },
    /// The formula that the claim means gives another result.
    Miscalculated {
        calculation: Calculation,
        sure: bool,
    },
    /// The value reads as a result, of more steps than the gate can guess.
    NotRecomputed,
    /// No source has the value, and nothing explains it.
    Absent,
}

/// Returns, for each claim, the outcome of each of its facts.
pub fn verify_values(claims: &[PreparedClaim], texts: &TextCache) -> Vec<Vec<ValueOutcome>> {
    let mut verifier = ValueVerifier {
        claims,
        states: claims
            .iter()
            .map(|claim| stated::initial_value_states(claim, texts))
            .collect(),
        table_sums: TableSumCache::new(texts),
        formula_budget: MAX_FORMULAS,
        result_count: 0,
    };
    verifier.check_written_formulas();
    verifier.run_rounds(TableCheckStage::SourcedOnly);
    verifier.run_rounds(TableCheckStage::AllowUnsourced);
    verifier.check_tables(TableCheckStage::ReportMismatches);

    let mut outcomes = Vec::with_capacity(claims.len());
    for mut states in verifier.states {
        copy_errors::accept_misplaced_operands(&mut states);
        outcomes.push(states.into_iter().map(|state| state.outcome).collect());
    }
    outcomes
}

impl ValueOutcome {
    /// Whether nothing stands against the value. Any other value is *open*.
    pub fn is_accepted(&self) -> bool {
        matches!(
            self,
            Self::Skipped | Self::Stated { .. } | Self::Computed(_)
        )
    }

    /// Whether this is a misplaced value that `calculation` has among its operands.
    fn is_misplaced_operand_of(&self, calculation: &Calculation) -> bool {
        match self {
            Self::Misplaced { found, .. } => calculation.operand_spans.contains(&found.span),
            _ => false,
        }
    }
}

/// The state of one check. The files of steps 2 to 4 add their methods to it.
struct ValueVerifier<'a> {
    claims: &'a [PreparedClaim],
    /// For each claim, the state of each of its facts.
    states: Vec<Vec<ValueCheckState>>,
    table_sums: TableSumCache<'a>,
    /// How many more formulas may be tried.
    formula_budget: usize,
    /// How many values have been recomputed so far.
    result_count: usize,
}

/// The index of a claim, and of a fact in it. The order is that of the work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ValueId {
    claim: usize,
    fact: usize,
}

/// One value of a claim, as far as it has been checked.
struct ValueCheckState {
    binding: ValueBinding,
    outcome: ValueOutcome,
    /// Set once the value may be an operand for others.
    verified: Option<VerifiedValue>,
    /// Whether the value was computed from values that have no source themselves. It is then an
    /// operand only for what follows it, so that two such values cannot prove each other.
    has_unsourced_operands: bool,
    search: SearchProgress,
}

/// How far the search for a value's formula has got.
#[derive(Clone, Copy)]
enum SearchProgress {
    NotStarted,
    /// The last search ran when there were this many results. Another is of use only after more.
    Ran {
        result_count: usize,
    },
    /// The value is explained in another way, so no formula is looked for.
    Closed,
}

/// What the formulas of a table may rest on. The stages run in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TableCheckStage {
    /// Only verified cells are operands.
    SourcedOnly,
    /// Earlier cells with no source, such as a proposed price, are operands too. Those have
    /// findings of their own.
    AllowUnsourced,
    /// A cell that does not fit is also reported, since the sources have had every chance to bear
    /// it out.
    ReportMismatches,
}

impl<'a> ValueVerifier<'a> {
    /// Recomputes the open values again and again, until a round finds no new result.
    fn run_rounds(&mut self, stage: TableCheckStage) {
        // Table rows come first, because prose more often repeats a table's results than the
        // other way round.
        let mut claim_order: Vec<usize> = (0..self.claims.len()).collect();
        claim_order.sort_by_key(|claim| self.claims[*claim].table_first_line.is_none());

        for _ in 0..MAX_ROUNDS {
            let results_before = self.result_count;
            self.check_tables(stage);
            for &claim in &claim_order {
                for fact in 0..self.claims[claim].line.facts.len() {
                    self.recompute(ValueId { claim, fact });
                }
            }
            if self.result_count == results_before {
                break;
            }
        }
    }

    /// Records that `calculation` gives the value, which may then be an operand for others.
    fn accept_calculation(&mut self, id: ValueId, calculation: Calculation) {
        let fact = self.fact(id);
        let unrounded_number = fact.quantity.map(|_| calculation.result);
        let state = self.state_mut(id);
        state.verified = Some(VerifiedValue {
            fact: fact.clone(),
            source_fact: calculation.first_addend.clone(),
            is_computed: true,
            unrounded_number,
            source_spans: calculation.operand_spans.clone(),
        });
        state.outcome = ValueOutcome::Computed(calculation);
        state.has_unsourced_operands = false;
        self.result_count += 1;
    }

    fn fact(&self, id: ValueId) -> &'a Rc<Fact> {
        &self.claims[id.claim].line.facts[id.fact]
    }

    fn state(&self, id: ValueId) -> &ValueCheckState {
        &self.states[id.claim][id.fact]
    }

    fn state_mut(&mut self, id: ValueId) -> &mut ValueCheckState {
        &mut self.states[id.claim][id.fact]
    }
}

/// Whether `fact` has digits enough that it seldom recurs by chance.
fn is_distinctive(fact: &Fact) -> bool {
    fact.quantity
        .is_some_and(|quantity| quantity.distinct_value_count() >= MIN_DISTINCTIVE_VALUES)
}
