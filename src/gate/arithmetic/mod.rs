//! Recomputes the values that no source states.
//!
//! There are three ways to a formula, from the surest to the least sure. The writer gives it (`written`). A
//! table's layout names it (`layout`). Or the words do, and then every formula that they allow is tried, each
//! with a weight for how well the words fit its operation and its operands. `odds` accepts a match only if the
//! weight behind it makes chance unlikely, so a whole percentage needs a much plainer formula than 11,181,500 does.

mod amounts;
mod bill;
mod calendar;
mod counts;
mod groups;
pub mod layout;
mod odds;
mod operands;
mod shares;
mod totals;
pub mod written;

use std::rc::Rc;

pub use operands::{Checked, Distance, Pool};
pub use totals::Totals;

use super::reading::{Cue, Fact, Kind, Measure, Spot};
use odds::Odds;
use operands::Operand;

/// How a value comes about.
#[derive(Clone, Debug)]
pub struct Calculation {
    pub formula: String,
    /// In the unit of the claimed value, and not rounded.
    pub number: f64,
    /// Where its operands stand.
    pub spots: Vec<Spot>,
    /// For a sum, its first addend, which tells what the sum can be compared with.
    pub origin: Option<Rc<Fact>>,
    /// Whether the change goes the other way than the words say.
    pub reversed: bool,
}

pub enum Search {
    Found(Calculation),
    /// The words name a formula, and it gives another result.
    Differs { calculation: Calculation, sure: bool },
    /// It may be a price of several steps, which is too many to guess.
    TooDeep,
    Nothing,
}

impl Calculation {
    fn new(formula: String, number: f64, operands: &[&Operand]) -> Self {
        let spots = operands.iter().flat_map(|operand| operand.spots.iter().cloned()).collect();
        Self { formula, number, spots, origin: None, reversed: false }
    }
}

/// Looks for the formula of `claimed` that its words name. `suspicion` is the weight of other explanations,
/// such as a copy from the wrong row. `allowance` is the number of formulas that may still be tried.
pub fn search(claimed: &Fact, pool: &Pool, suspicion: f64, allowance: &mut usize) -> Search {
    let mut odds = Odds::new(claimed, suspicion);
    match (claimed.kind, claimed.quantity) {
        (Kind::Amount, Some(quantity)) if quantity.measure.is_share() || quantity.measure == Measure::Multiple => {
            shares::offer(&mut odds, pool);
        }
        (Kind::Amount, Some(quantity)) => {
            if quantity.measure.is_count() && claimed.near.has(Cue::Points) {
                shares::offer(&mut odds, pool);
            }
            amounts::offer(&mut odds, pool);
            calendar::offer_spans(&mut odds, pool);
            counts::offer(&mut odds, pool);
            bill::offer(&mut odds, pool);
        }
        (Kind::Day(_) | Kind::Time(_), _) => calendar::offer_moments(&mut odds, pool),
        _ => {}
    }
    *allowance = allowance.saturating_sub(odds.tried() + pool.operands.len());
    match odds.conclude() {
        Search::Nothing | Search::Differs { sure: false, .. } if bill::may_be_one(claimed, pool) => Search::TooDeep,
        found => found,
    }
}

/// How strongly the words of `claimed` name one of `cues`: 1 beside it, less elsewhere in its sentence, or `otherwise`.
fn named(claimed: &Fact, cues: &[Cue], otherwise: f64) -> f64 {
    if claimed.near.has_any(cues) {
        1.0
    } else if claimed.far.has_any(cues) {
        otherwise.max(0.4)
    } else {
        otherwise
    }
}
