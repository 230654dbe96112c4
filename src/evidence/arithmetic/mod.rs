//! Recomputes the values that no source states.
//!
//! There are three ways to a formula, from the surest to the least sure. The writer gives it (`written`). A
//! table's layout names it (`layout`). Or the words do, and then every formula that they allow is tried, each
//! with a weight for how well the words fit its operation and its operands. `odds` accepts a match only if the
//! weight behind it makes chance unlikely, so a whole percentage needs a much plainer formula than 11,181,500 does.

mod amounts;
mod calendar;
mod chance;
mod counts;
mod groups;
mod itemised_price;
pub mod layout;
mod operands;
mod shares;
mod totals;
pub mod written;

use std::rc::Rc;

use super::claims::scope::EvidenceScope;
use super::reading::{Cue, Fact, FactKind, Measure, ParsedLine, TextSpan};
use chance::FormulaScorer;
use operands::Operand;

pub use operands::{ClaimDistance, OperandPool, VerifiedValue};
pub use totals::TableSumCache;

/// With fewer figures than this, every formula has been tried.
const FEWEST_FIGURES: usize = 3;

/// How a value comes about.
#[derive(Clone, Debug)]
pub struct Calculation {
    pub formula: String,
    /// In the unit of the claimed value, and not rounded.
    pub result: f64,
    /// Where its operands stand.
    pub operand_spans: Vec<TextSpan>,
    /// For a sum, its first addend, which tells what the sum can be compared with.
    pub first_addend: Option<Rc<Fact>>,
    /// Whether the change goes the other way than the words say.
    pub is_reversed: bool,
    pub confidence: FormulaConfidence,
}

/// What may be said of a formula that gives another result than the claim has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FormulaConfidence {
    /// Nothing: it was only one thing to try.
    Guess,
    /// It may be offered as what was probably meant.
    Plausible,
    /// The claim itself names its operands, or all that there is to add up.
    Evident,
}

/// What else could explain a value.
#[derive(Clone, Copy)]
pub enum SuspectedCopyError {
    None,
    /// The claim's words fit a similar value of the sources.
    Miscopied,
    /// The sources have this very value, for something else.
    Misplaced,
}

pub enum FormulaSearchResult {
    Found(Calculation),
    /// The words name a formula, and it gives another result.
    Differs {
        calculation: Calculation,
        sure: bool,
    },
    /// It may be a price of several steps, which is too many to guess.
    TooManySteps,
    NotFound,
}

impl Calculation {
    fn new(formula: String, number: f64, operands: &[&Operand]) -> Self {
        let spots = operands
            .iter()
            .flat_map(|operand| operand.source_spans.iter().cloned())
            .collect();
        let is_plain = !operands.is_empty()
            && operands.len() <= 3
            && operands.iter().all(|operand| !operand.is_guessed_sum);
        let is_stated_here = |operand: &&Operand| {
            operand.is_in_claim && operand.fact.literal.contains(char::is_numeric)
        };
        let plainness = match is_plain {
            true if operands.len() == 2 && operands.iter().all(is_stated_here) => {
                FormulaConfidence::Evident
            }
            true => FormulaConfidence::Plausible,
            false => FormulaConfidence::Guess,
        };
        Self {
            formula,
            result: number,
            operand_spans: spots,
            first_addend: None,
            is_reversed: false,
            confidence: plainness,
        }
    }
}

/// Looks for the formula of `claimed` that its words name. `allowance` is the number of formulas that may still be tried.
pub fn search_formula(
    claimed: &Fact,
    pool: &OperandPool,
    suspicion: SuspectedCopyError,
    allowance: &mut usize,
) -> FormulaSearchResult {
    let mut odds = FormulaScorer::new(claimed, suspicion);
    match (claimed.kind, claimed.quantity) {
        (FactKind::Amount, Some(quantity))
            if quantity.measure.is_share() || quantity.measure == Measure::Multiple =>
        {
            shares::try_share_formulas(&mut odds, pool);
        }
        (FactKind::Amount, Some(quantity)) => {
            if quantity.measure.is_count() && claimed.near_cues.has(Cue::Points) {
                shares::try_share_formulas(&mut odds, pool);
            }
            shares::try_ratio_formulas(&mut odds, pool);
            amounts::try_amount_formulas(&mut odds, pool);
            calendar::try_duration_formulas(&mut odds, pool);
            counts::try_count_formulas(&mut odds, pool);
            itemised_price::try_bill_formulas(&mut odds, pool);
        }
        (FactKind::Day(_) | FactKind::Time(_), _) => {
            calendar::try_date_offset_formulas(&mut odds, pool)
        }
        _ => {}
    }
    *allowance = allowance.saturating_sub(odds.tried_count() + pool.operands.len());
    match odds.finish() {
        FormulaSearchResult::NotFound if itemised_price::may_be_bill_total(claimed, pool) => {
            FormulaSearchResult::TooManySteps
        }
        found => found,
    }
}

/// How strongly the words of `claimed` name one of `cues`: 1 beside it, less elsewhere in its sentence, or `otherwise`.
fn cue_weight(claimed: &Fact, cues: &[Cue], otherwise: f64) -> f64 {
    if claimed.near_cues.has_any(cues) {
        1.0
    } else if claimed.sentence_cues.has_any(cues) {
        otherwise.max(0.4)
    } else {
        otherwise
    }
}

/// Whether the lines of `claimed` are tables or notes, with figures enough to give it in more than one step.
pub fn may_be_computed(claimed: &Fact, scope: &EvidenceScope) -> bool {
    let Some(own) = claimed.quantity else {
        return false;
    };
    let is_data = |line: &&Rc<ParsedLine>| !line.is_sentence();
    let facts = || {
        scope
            .lines
            .iter()
            .filter(is_data)
            .flat_map(|line| &line.facts)
            .filter(|fact| fact.is_firm())
    };
    let is_time = matches!(own.measure, Measure::Seconds | Measure::Months);
    let figures = facts()
        .filter(|fact| fact.kind == FactKind::Amount || is_time && !fact.kind.is_label())
        .count();
    // Nothing is worked out that is larger than the two largest figures multiplied, or than a hundred of one.
    let mut sizes: Vec<f64> = facts()
        .filter_map(|fact| Some(fact.quantity?.in_unit_of(&own).abs()))
        .collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    let is_in_reach = match sizes[..] {
        [largest, next, ..] if !is_time && own.scale == 1.0 => {
            own.number <= largest * next.max(100.0)
        }
        _ => true,
    };
    figures >= FEWEST_FIGURES && is_in_reach && !scope.is_prose()
}
