//! Weighs the formulas that were tried for one value, and says whether a match is more than chance.
//!
//! Suppose the value is a slip: some figure of about the right size. If there are N such figures, it hits a given
//! result once in N times. So a match counts only if the formulas that give it have more than [`LEAST_ODDS`] in N of
//! all the weight, and that keeps the share of slips that pass below 1 in [`LEAST_ODDS`], however many are tried.

use foldhash::HashMap;

use super::{Calculation, Search};
use crate::gate::reading::{Fact, Quantity};

const LEAST_ODDS: f64 = 2.5;
/// The weight of there being no calculation at all.
const NO_CALCULATION: f64 = 0.25;
/// A small count is taken to be one of this many, and no figure one of more than that.
const FEWEST_FIGURES: f64 = 12.0;
const MOST_FIGURES: f64 = 2000.0;
/// A result within this factor of the value is of its size. Any other counts with this share of its weight.
const SAME_SIZE: f64 = 2.0;
const OTHER_SIZE: f64 = 0.15;
/// A result must have this share of the weight of its size to be offered as the right one, and that much to be sure.
const LIKELY: f64 = 0.45;
const SURE: f64 = 0.7;

pub struct Odds<'a> {
    pub claimed: &'a Fact,
    /// For a date or a time, an exact count of days or minutes.
    pub quantity: Quantity,
    total: f64,
    matching: f64,
    best: Option<(f64, Calculation)>,
    /// The weight behind each result of the value's size that does not match.
    others: HashMap<i64, f64>,
    likeliest: Option<(f64, Calculation)>,
    /// The weight of the heaviest formula that gives a result of another size.
    heaviest_far: f64,
    tried: usize,
}

impl<'a> Odds<'a> {
    pub fn new(claimed: &'a Fact, suspicion: f64) -> Self {
        Self {
            claimed,
            quantity: claimed.quantity.unwrap_or(Quantity::exactly(FEWEST_FIGURES)),
            total: NO_CALCULATION + suspicion,
            matching: 0.0,
            best: None,
            others: HashMap::default(),
            likeliest: None,
            heaviest_far: 0.0,
            tried: 0,
        }
    }

    pub fn tried(&self) -> usize {
        self.tried
    }

    /// `explain` is only called for a result that may be shown.
    pub fn offer(&mut self, number: f64, weight: f64, explain: impl FnOnce(f64) -> Calculation) {
        self.tried += 1;
        if !number.is_finite() || weight <= 0.0 {
            return;
        }
        let compared = if self.quantity.signed { number } else { number.abs() };
        let size = (compared / self.quantity.number).abs();
        if self.quantity.is_rounding_of(compared) {
            self.total += weight;
            self.matching += weight;
            if self.best.as_ref().is_none_or(|(best, _)| weight > *best) {
                self.best = Some((weight, explain(compared)));
            }
        } else if (1.0 / SAME_SIZE..=SAME_SIZE).contains(&size) {
            self.total += weight;
            let behind = self.others.entry((compared / self.quantity.step).round() as i64).or_default();
            *behind += weight;
            if self.likeliest.as_ref().is_none_or(|(best, _)| *behind > *best) {
                self.likeliest = Some((*behind, explain(compared)));
            }
        } else {
            self.total += weight * OTHER_SIZE;
            self.heaviest_far = self.heaviest_far.max(weight);
        }
    }

    /// Offers a result in the scale of operands that are written with `scale`. Where only one side has a scale,
    /// as in "31 thousand" from a table that names none, the other is taken to mean it too.
    pub fn offer_scaled(&mut self, number: f64, scale: f64, weight: f64, explain: impl FnOnce(f64) -> Calculation) {
        let own = self.quantity;
        let rescaled = match (own.scale > 1.0, scale > 1.0) {
            (true, false) => number * own.scale,
            (false, true) if !own.measure.is_money() => number / scale,
            _ => number,
        };
        let distance = |number: f64| (number / own.number).abs().ln().abs();
        self.offer(if distance(rescaled) < distance(number) { rescaled } else { number }, weight, explain);
    }

    pub fn conclude(self) -> Search {
        let figures = self.quantity.distinctness().clamp(FEWEST_FIGURES, MOST_FIGURES);
        if let Some((_, calculation)) = self.best
            && self.matching / self.total * figures >= LEAST_ODDS
        {
            return Search::Found(calculation);
        }
        match self.likeliest {
            Some((weight, calculation)) if weight / self.total >= LIKELY && self.claimed.quantity.is_some() => {
                let sure = weight / self.total >= SURE && weight >= self.heaviest_far && self.matching == 0.0;
                Search::Differs { calculation, sure }
            }
            _ => Search::Nothing,
        }
    }
}
