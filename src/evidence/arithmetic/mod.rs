//! Recomputes the values that no source states, such as totals, growth rates and spans of time.
//!
//! There are three ways to find a value's formula, from the surest to the least sure:
//!
//! 1. The writer gives it, as in "$192 (8 × $24)". [`written`] reads and evaluates it.
//! 2. A table's layout implies it, as a total row does. [`layout`] infers it.
//! 3. The claim's words suggest it, as "in total" does. [`search_formula`] looks for it.
//!
//! Each way ends in a [`Calculation`]. `verify` calls all three, and decides what follows.
//!
//! # How the search works
//!
//! Take the claim "North revenue rose by $14,500", where North has 60,000 in Q1 and 74,500 in Q2.
//!
//! 1. An [`OperandPool`] collects the figures that the value may come from. The two North cells
//!    weigh most, because they share words with the claim.
//! 2. The `try_*` functions hand each candidate formula to a [`FormulaScorer`], with a weight.
//!    `74,500 - 60,000` weighs much, because of "rose". `74,500 + 60,000` weighs little.
//! 3. The scorer accepts a formula that gives 14,500 only if its weight makes a coincidence
//!    unlikely. So a whole percentage needs a much likelier formula than 11,181,500 does.
//!
//! A *weight* says how likely it is that the writer meant something: about 1 is natural, 0.1 is
//! far-fetched and 0 rules it out. Weights are multiplied, and are no probabilities, so they can
//! exceed 1. A *prior* is the weight of an operation before its operands are chosen. A *cue* is a
//! word that names an operation, such as "total". Of formulas with equal weights the first one
//! tried wins, so the order in which they are tried is part of the behaviour.
//!
//! | File | What it has |
//! |---|---|
//! | `calculation` | A formula with its result, and how numbers are written in it |
//! | `scorer` | The decision whether a match is more than chance |
//! | `operands`, `pool` | One figure that a formula may use, and all of those for one value |
//! | `groups` | The sums of the figures in a sentence, a list or a column |
//! | `table_sums`, `row_sets` | The sums of a source's whole tables |
//! | `sums` | Totals, averages, medians and balances |
//! | `changes` | Differences and growth rates |
//! | `products` | Products and quotients |
//! | `shares` | Percentages, percentage points and multiples |
//! | `calendar` | Spans of time, and dates that are a span after another |
//! | `counts` | Counts of the items in a list |
//! | `itemised_price` | Bills of several items, with a discount and tax |

mod calculation;
mod calendar;
mod changes;
mod counts;
mod groups;
mod itemised_price;
pub mod layout;
mod operands;
mod pool;
mod products;
mod row_sets;
mod scorer;
mod shares;
mod sums;
mod table_sums;
pub mod written;

use super::claims::scope::EvidenceScope;
use super::reading::{Cue, Fact, FactKind, Measure};
use scorer::FormulaScorer;

pub use calculation::{Calculation, FormulaConfidence};
pub use counts::is_total_row;
pub use pool::{ClaimDistance, NearbyValue, OperandPool, VerifiedValue};
pub use table_sums::TableSumCache;

/// The formulas of an amount use this many of the heaviest operands.
const MAX_AMOUNT_OPERANDS: usize = 24;

/// A mistake in copying that could explain a value as well as a formula could.
#[derive(Clone, Copy)]
pub enum SuspectedCopyError {
    None,
    /// The claim's words fit a similar value of the sources: it says 450 where they say 440.
    Miscopied,
    /// The sources have this very value, for something else: it gives South's 520 to North.
    Misplaced,
}

pub enum FormulaSearchResult {
    Found(Calculation),
    /// The claim's words point to a formula that gives another result.
    Differs {
        calculation: Calculation,
        /// Whether no other formula could be meant, so that the claim is wrong and not just in
        /// doubt.
        sure: bool,
    },
    /// The value may be a price that takes more steps than the search can guess.
    TooManySteps,
    NotFound,
}

/// Looks for the formula that gives `claimed`, and takes the work done off `formula_budget`, which
/// is the number of formulas that the check may still try.
pub fn search_formula(
    claimed: &Fact,
    pool: &OperandPool,
    suspicion: SuspectedCopyError,
    formula_budget: &mut usize,
) -> FormulaSearchResult {
    let mut scorer = FormulaScorer::new(claimed, suspicion);
    match (claimed.kind, claimed.quantity) {
        (FactKind::Amount, _) if claimed.is_share_or_multiple() => {
            shares::try_share_formulas(&mut scorer, pool);
        }
        (FactKind::Amount, Some(_)) => try_amount_formulas(&mut scorer, pool),
        (FactKind::Day(_) | FactKind::Time(_), _) => {
            calendar::try_date_offsets(&mut scorer, pool);
        }
        _ => {}
    }
    *formula_budget = formula_budget.saturating_sub(scorer.tried_count() + pool.operands.len());

    match scorer.finish() {
        FormulaSearchResult::NotFound if itemised_price::may_be_bill_total(claimed, pool) => {
            FormulaSearchResult::TooManySteps
        }
        result => result,
    }
}

/// Tries every formula for an amount that is neither a share nor a multiple.
fn try_amount_formulas(scorer: &mut FormulaScorer, pool: &OperandPool) {
    let measure = scorer.quantity.measure;
    // "Churn fell 2 points" reads as a count, but may be `5% - 3%`.
    if measure.is_count() && scorer.claimed.near_cues.has(Cue::Points) {
        shares::try_share_formulas(scorer, pool);
    }
    shares::try_fractions_of_one(scorer, pool);

    let amounts = pool.top_amounts_and_sums(MAX_AMOUNT_OPERANDS, |other| {
        other.is_compatible_with(measure)
    });
    sums::try_sums_and_averages(scorer, pool, &amounts);
    changes::try_differences(scorer, pool, &amounts);
    sums::try_balances(scorer, &amounts);
    products::try_products(scorer, pool, &amounts);
    products::try_quotients(scorer, pool, &amounts);

    calendar::try_durations(scorer, pool);
    counts::try_counts(scorer, pool);
    itemised_price::try_bills(scorer, pool);
}

/// Returns the prior of the operation that `cues` name: 1 if a cue stands beside the value, less
/// if one is elsewhere in its sentence, and `without_cue` if there is none.
fn cue_weight(claimed: &Fact, cues: &[Cue], without_cue: f64) -> f64 {
    const CUE_ELSEWHERE_IN_SENTENCE: f64 = 0.4;

    if claimed.near_cues.has_any(cues) {
        1.0
    } else if claimed.sentence_cues.has_any(cues) {
        without_cue.max(CUE_ELSEWHERE_IN_SENTENCE)
    } else {
        without_cue
    }
}

/// Whether `claimed` could come from a formula of more steps than the search tries. That takes
/// tables or notes, with enough figures of a fitting size.
pub fn may_be_computed(claimed: &Fact, scope: &EvidenceScope) -> bool {
    /// With fewer figures than this, the search has tried every formula.
    const MIN_FIGURES: usize = 3;
    /// A figure may be multiplied by up to this much, even if no line has the multiplier.
    const MAX_UNSTATED_MULTIPLIER: f64 = 100.0;

    let Some(quantity) = claimed.quantity else {
        return false;
    };
    let facts: Vec<&Fact> = scope
        .lines
        .iter()
        .filter(|line| !line.is_sentence())
        .flat_map(|line| &line.facts)
        .map(|fact| &**fact)
        .filter(|fact| fact.is_firm())
        .collect();

    // A duration may also come from dates and times.
    let is_duration = matches!(quantity.measure, Measure::Seconds | Measure::Months);
    let figure_count = facts
        .iter()
        .filter(|fact| fact.kind == FactKind::Amount || (is_duration && !fact.kind.is_label()))
        .count();

    // No result exceeds the product of the two largest figures: 500 and 200 reach 100,000.
    let mut sizes: Vec<f64> = facts
        .iter()
        .filter_map(|fact| Some(fact.quantity?.in_unit_of(&quantity).abs()))
        .collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    let is_in_reach = match sizes[..] {
        [largest, second, ..] if !is_duration && quantity.scale == 1.0 => {
            quantity.number <= largest * second.max(MAX_UNSTATED_MULTIPLIER)
        }
        _ => true,
    };

    figure_count >= MIN_FIGURES && is_in_reach && !scope.is_prose()
}
