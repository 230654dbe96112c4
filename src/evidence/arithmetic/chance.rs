//! Weighs the formulas that were tried for one value, and says whether a match is more than chance.
//!
//! Suppose the value is a slip: one of N figures of about the right size and precision. A match counts only if its
//! result is among the likeliest [`CHANCE`] × N results of that size. So about that share of slips can pass at
//! most, however many formulas are tried. It must also be likely enough in itself, beside the likeliest formula.

use foldhash::HashMap;

use super::{Calculation, FormulaConfidence, FormulaSearchResult, SuspectedCopyError};
use crate::evidence::reading::{Cue, Exactness, Fact, Measure, Quantity};

const CHANCE: f64 = 0.1;
/// A result is as likely as another if it has this share of the other's weight.
const AS_LIKELY: f64 = 0.8;
/// A match's weight times N must be this many times that of the other explanations.
const LEAST_ODDS: f64 = 1.3;
/// The weight of there being no calculation at all.
const NO_CALCULATION: f64 = 0.3;
/// A small count is taken to be one of this many, and no figure one of more than that.
const FEWEST_FIGURES: f64 = 15.0;
const MOST_FIGURES: f64 = 2000.0;
const MOST_MISCOPIED: f64 = 40.0;
/// The weight of the value being a slip in copying its rival, or a copy from the wrong place.
const MISCOPIED: f64 = 1.0;
const MISPLACED: f64 = 2.0;
/// A result within this factor of the value is of its size. Any other counts with this share of its weight.
const SAME_SIZE: f64 = 1.6;
const OTHER_SIZE: f64 = 0.3;
/// To be offered as the right one, a result must weigh this much, and this many times the next of its size.
const LIKELY: f64 = 0.25;
const LIKELY_LEAD: f64 = 1.5;
/// An evident formula needs this weight, and this share of the likeliest's. Its result is within this share of the value.
const EVIDENT: f64 = 0.2;
const SLIP: f64 = 0.3;
/// In a sentence, a formula with less than this share of that weight does not excuse the value.
const FAR_FETCHED: f64 = 0.15;
/// The claim is surely wrong if the formulas that give its value have less than this share of that weight.
const UNLIKELY: f64 = 0.02;

pub struct FormulaScorer<'a> {
    pub claimed: &'a Fact,
    /// For a date or a time, an exact count of days or minutes.
    pub quantity: Quantity,
    suspicion: SuspectedCopyError,
    /// The likeliest formula that gives the value, and the likeliest that gives another of its size.
    matching: Option<(f64, Calculation)>,
    differing: Option<(f64, Calculation)>,
    /// The likeliest evident formula that gives nearly the value.
    evident: Option<(f64, Calculation)>,
    /// For each other result of its size, the weight of its likeliest formula.
    others: HashMap<i64, f64>,
    /// The weight of the likeliest formula that gives a result of another size.
    heaviest_far: f64,
    tried: usize,
}

impl<'a> FormulaScorer<'a> {
    pub fn new(claimed: &'a Fact, suspicion: SuspectedCopyError) -> Self {
        Self {
            claimed,
            quantity: claimed
                .quantity
                .unwrap_or(Quantity::exact_count(FEWEST_FIGURES)),
            suspicion,
            matching: None,
            differing: None,
            evident: None,
            others: HashMap::default(),
            heaviest_far: 0.0,
            tried: 0,
        }
    }

    pub fn tried_count(&self) -> usize {
        self.tried
    }

    /// `explain` is only called for a result that may be shown.
    pub fn consider(&mut self, number: f64, weight: f64, explain: impl FnOnce(f64) -> Calculation) {
        self.tried += 1;
        if !number.is_finite() || weight <= 0.0 {
            return;
        }
        let compared = number.abs().copysign(self.quantity.number);
        let size = (compared / self.quantity.number).abs();
        let outweighs = |best: &Option<(f64, Calculation)>| {
            best.as_ref().is_none_or(|(best, _)| weight > *best)
        };
        if self.quantity.is_rounding_of(compared)
            && (self.may_be_rounded() || self.quantity.is_exactly(compared))
        {
            if outweighs(&self.matching) {
                self.matching = Some((weight, explain(compared)));
            }
        } else if (1.0 / SAME_SIZE..=SAME_SIZE).contains(&size) {
            let heaviest = self
                .others
                .entry((compared / self.quantity.resolution()).round() as i64)
                .or_default();
            *heaviest = heaviest.max(weight);
            let is_named = self.claimed.is_described_as_computed()
                || self.claimed.near_cues.has(Cue::Share)
                || self.claimed.is_share_or_multiple();
            let may_be_evident = is_named
                && weight >= EVIDENT
                && (size - 1.0).abs() <= SLIP
                && outweighs(&self.evident);
            if may_be_evident || outweighs(&self.differing) {
                let calculation = explain(compared);
                if may_be_evident && calculation.confidence == FormulaConfidence::Evident {
                    self.evident = Some((weight, calculation.clone()));
                }
                if outweighs(&self.differing) {
                    self.differing = Some((weight, calculation));
                }
            }
        } else {
            self.heaviest_far = self.heaviest_far.max(weight);
        }
    }

    /// Whether the value may be a rounded result. A plain number of people or things is not.
    fn may_be_rounded(&self) -> bool {
        let Quantity {
            measure,
            exactness: bound,
            scale,
            precision: step,
            number,
            ..
        } = self.quantity;
        let is_plain_count =
            matches!(measure, Measure::Count(_)) && bound == Exactness::Exact && scale == 1.0;
        let is_rate = self.claimed.sentence_cues.has_any(&[
            Cue::Average,
            Cue::Median,
            Cue::Per,
            Cue::Share,
            Cue::Monthly,
        ]);
        !is_plain_count || step < 1.0 || number >= 100.0 || is_rate
    }

    /// Offers a change, whose sign must be the one that the claim writes.
    pub fn consider_change(
        &mut self,
        number: f64,
        scale: f64,
        weight: f64,
        explain: impl FnOnce(f64) -> Calculation,
    ) {
        if !self.quantity.has_sign || number * self.quantity.number >= 0.0 {
            self.consider_scaled(number, scale, weight, explain);
        }
    }

    /// Offers a result in the scale of operands that are written with `scale`. Where only one side has a scale,
    /// as in "31 thousand" from a table that names none, the other is taken to mean it too.
    pub fn consider_scaled(
        &mut self,
        number: f64,
        scale: f64,
        weight: f64,
        explain: impl FnOnce(f64) -> Calculation,
    ) {
        let own = self.quantity;
        let rescaled = match (own.scale > 1.0, scale > 1.0) {
            _ if own.measure.is_share() => number,
            (true, false) => number * own.scale,
            (false, true) if !own.measure.is_money() => number / scale,
            _ => number,
        };
        let distance = |number: f64| (number / own.number).abs().ln().abs();
        self.consider(
            if distance(rescaled) < distance(number) {
                rescaled
            } else {
                number
            },
            weight,
            explain,
        );
    }

    pub fn finish(self) -> FormulaSearchResult {
        // A copy from the wrong place is not one of many figures, however many digits it has.
        let (most, other_cause) = match self.suspicion {
            SuspectedCopyError::None => (MOST_FIGURES, 0.0),
            SuspectedCopyError::Miscopied => (MOST_MISCOPIED, MISCOPIED),
            SuspectedCopyError::Misplaced => (FEWEST_FIGURES, MISPLACED),
        };
        let figures = self
            .quantity
            .distinct_value_count()
            .clamp(FEWEST_FIGURES, most);
        let heaviest = self.differing.as_ref().map_or(0.0, |(weight, _)| *weight);
        let matching = self.matching.as_ref().map_or(0.0, |(weight, _)| *weight);
        let as_likely = self
            .others
            .values()
            .filter(|other| **other * AS_LIKELY > matching)
            .count();
        let against = NO_CALCULATION + other_cause + heaviest.max(self.heaviest_far * OTHER_SIZE);
        if let Some((_, calculation)) = self.matching
            && as_likely as f64 <= CHANCE * figures
            && matching * figures >= LEAST_ODDS * against
        {
            // A far-fetched formula does not outweigh the one that the claim itself points to.
            return match self.evident {
                Some((weight, calculation))
                    if matching < weight * FAR_FETCHED && self.claimed.cell.is_none() =>
                {
                    FormulaSearchResult::Differs {
                        calculation,
                        sure: false,
                    }
                }
                _ => FormulaSearchResult::Found(calculation),
            };
        }
        // A formula that the claim itself points to is the one that was meant, unless a likelier one gives the value.
        if let Some((weight, calculation)) = self
            .evident
            .filter(|(weight, _)| *weight >= EVIDENT.max(heaviest * EVIDENT))
        {
            let is_alone = self
                .others
                .values()
                .filter(|other| **other >= weight * AS_LIKELY)
                .count()
                <= 1;
            return FormulaSearchResult::Differs {
                calculation,
                sure: is_alone && matching < weight * UNLIKELY,
            };
        }
        let mut weights: Vec<f64> = self.others.into_values().collect();
        weights.sort_by(|a, b| b.total_cmp(a));
        let next = weights.get(1).copied().unwrap_or(0.0).max(matching);
        let leads = heaviest >= LIKELY.max(next * LIKELY_LEAD) && self.claimed.quantity.is_some();
        match self.differing {
            Some((_, calculation))
                if leads && calculation.confidence > FormulaConfidence::Guess =>
            {
                FormulaSearchResult::Differs {
                    calculation,
                    sure: false,
                }
            }
            _ => FormulaSearchResult::NotFound,
        }
    }
}
