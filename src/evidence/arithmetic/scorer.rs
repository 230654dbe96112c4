//! Weighs the formulas that were tried for one value, and says whether a match is more than chance.
//!
//! Among thousands of formulas, some will give almost any value. So suppose that the value is a
//! mistake: one of N figures of about the right size and precision. N is 24 for "24%", and 242 for
//! "24.2%". A formula that gives the value is accepted only if it passes two tests:
//!
//! - Its result is among the likeliest [`MAX_CHANCE`] × N results of that size. So at most about
//!   that share of mistakes can pass, however many formulas are tried.
//! - Its weight times N outweighs the other explanations: that nothing was calculated, that the
//!   value was miscopied, and that another formula was meant.
//!
//! For "24%", at most two other results may be clearly likelier. If another formula has the weight
//! 1, the match needs a weight of 1.3 × (0.3 + 1) / 24, which is about 0.07.

use foldhash::HashMap;

use super::{Calculation, FormulaConfidence, FormulaSearchResult, SuspectedCopyError};
use crate::evidence::reading::{Cue, Exactness, Fact, Measure, Quantity};

/// The share of wrong values that may pass by chance.
const MAX_CHANCE: f64 = 0.1;
/// A result is as likely as another if it has this share of the other's weight.
const AS_LIKELY_SHARE: f64 = 0.8;
/// A match's weight times N must be this many times the weight of the other explanations.
const MIN_ODDS: f64 = 1.3;

/// N is at least this much, even for a small count.
const MIN_DISTINCT_VALUES: f64 = 15.0;
/// N is at most this much, and less where the value looks like a miscopied one.
const MAX_DISTINCT_VALUES: f64 = 2000.0;
const MAX_DISTINCT_VALUES_IF_MISCOPIED: f64 = 40.0;

/// The weights of the explanations that need no formula.
const NO_CALCULATION_WEIGHT: f64 = 0.3;
const MISCOPIED_WEIGHT: f64 = 1.0;
const MISPLACED_WEIGHT: f64 = 2.0;

/// A result within this factor of the value is *near* it: from 62.5 to 160 for a value of 100.
const NEAR_FACTOR: f64 = 1.6;
/// A result that is not near counts against a match with this share of its weight.
const FAR_RESULT_SHARE: f64 = 0.3;

/// To be suggested as the right one, a result must weigh this much.
const MIN_SUGGESTED_WEIGHT: f64 = 0.25;
/// A suggested result must also weigh this many times as much as the runner-up.
const MIN_SUGGESTED_LEAD: f64 = 1.5;

/// An evident formula counts only with this weight, and this share of the heaviest near result's.
const MIN_EVIDENT_WEIGHT: f64 = 0.2;
const MIN_EVIDENT_SHARE: f64 = 0.2;
/// An evident formula's result must be within this share of the value: from 70 to 130 for 100.
const MAX_EVIDENT_MISS: f64 = 0.3;
/// In a sentence, a match with less than this share of an evident formula's weight is refused.
const FAR_FETCHED_SHARE: f64 = 0.15;
/// The claim is surely wrong if no match has this share of an evident formula's weight.
const NEGLIGIBLE_SHARE: f64 = 0.02;

/// A count of things may be a rounded result from this size on.
const MIN_ROUNDED_COUNT: f64 = 100.0;
/// A date or a time has no quantity, so it is scored as this count. See `try_date_offsets`.
const DATE_STAND_IN: f64 = MIN_DISTINCT_VALUES;

/// Collects the formulas for one value through [`Self::consider`], and decides in [`Self::finish`].
pub struct FormulaScorer<'a> {
    pub claimed: &'a Fact,
    /// The quantity that a formula must give.
    pub quantity: Quantity,
    suspicion: SuspectedCopyError,
    /// The heaviest formula that gives the value.
    best_match: Option<WeightedCalculation>,
    /// The heaviest formula that gives another result near the value.
    best_near: Option<WeightedCalculation>,
    /// The heaviest evident formula that narrowly misses the value.
    best_evident: Option<WeightedCalculation>,
    /// The weight of the heaviest formula for each near result, keyed by the result in steps of
    /// the value's resolution.
    near_weights: HashMap<i64, f64>,
    /// The weight of the heaviest formula whose result is not near the value.
    best_far_weight: f64,
    tried_count: usize,
}

struct WeightedCalculation {
    weight: f64,
    calculation: Calculation,
}

impl<'a> FormulaScorer<'a> {
    pub fn new(claimed: &'a Fact, suspicion: SuspectedCopyError) -> Self {
        let stand_in = Quantity::exact_count(DATE_STAND_IN);
        Self {
            claimed,
            quantity: claimed.quantity.unwrap_or(stand_in),
            suspicion,
            best_match: None,
            best_near: None,
            best_evident: None,
            near_weights: HashMap::default(),
            best_far_weight: 0.0,
            tried_count: 0,
        }
    }

    pub fn tried_count(&self) -> usize {
        self.tried_count
    }

    /// Records a formula that gives `result`, whatever its sign.
    ///
    /// `explain` gets the result with the value's sign, and writes the formula out. That is slow,
    /// so it is called only for a formula that may be shown.
    pub fn consider(&mut self, result: f64, weight: f64, explain: impl FnOnce(f64) -> Calculation) {
        self.tried_count += 1;
        if !result.is_finite() || weight <= 0.0 {
            return;
        }

        let result = result.abs().copysign(self.quantity.number);
        let size_ratio = (result / self.quantity.number).abs();
        if self.is_match(result) {
            if outweighs(weight, &self.best_match) {
                let calculation = explain(result);
                self.best_match = Some(WeightedCalculation {
                    weight,
                    calculation,
                });
            }
        } else if (1.0 / NEAR_FACTOR..=NEAR_FACTOR).contains(&size_ratio) {
            self.record_near_result(result, size_ratio, weight, explain);
        } else {
            self.best_far_weight = self.best_far_weight.max(weight);
        }
    }

    /// Records a formula whose operands are written with `operand_scale`.
    ///
    /// If only one side has a scale, the other may mean it too: "31 thousand" can be `12 + 19` from
    /// a table that names no scale. The reading that is nearer to the value counts.
    pub fn consider_scaled(
        &mut self,
        result: f64,
        operand_scale: f64,
        weight: f64,
        explain: impl FnOnce(f64) -> Calculation,
    ) {
        let quantity = self.quantity;
        let is_value_scaled = quantity.scale > 1.0;
        let are_operands_scaled = operand_scale > 1.0;
        let rescaled = if quantity.measure.is_share() {
            result
        } else if is_value_scaled && !are_operands_scaled {
            result * quantity.scale
        } else if are_operands_scaled && !is_value_scaled && !quantity.measure.is_money() {
            result / operand_scale
        } else {
            result
        };

        let distance = |number: f64| (number / quantity.number).abs().ln().abs();
        let nearer = if distance(rescaled) < distance(result) {
            rescaled
        } else {
            result
        };
        self.consider(nearer, weight, explain);
    }

    /// Records a change, unless the claim writes the other sign: a rise of 5 cannot explain "-5".
    pub fn consider_change(
        &mut self,
        change: f64,
        operand_scale: f64,
        weight: f64,
        explain: impl FnOnce(f64) -> Calculation,
    ) {
        if !self.quantity.has_sign || change * self.quantity.number >= 0.0 {
            self.consider_scaled(change, operand_scale, weight, explain);
        }
    }

    /// Decides between the formulas that were considered.
    pub fn finish(mut self) -> FormulaSearchResult {
        let match_weight = weight_of(&self.best_match);
        if let Some(best_match) = self.best_match.take()
            && self.is_more_than_chance(match_weight)
        {
            // A far-fetched match does not outweigh the formula that the claim itself points to.
            if let Some(evident) = self.best_evident
                && match_weight < evident.weight * FAR_FETCHED_SHARE
                && self.claimed.cell.is_none()
            {
                return FormulaSearchResult::Differs {
                    calculation: evident.calculation,
                    sure: false,
                };
            }
            return FormulaSearchResult::Found(best_match.calculation);
        }

        // No match is accepted, so an evident formula is the one that was meant.
        let min_weight = MIN_EVIDENT_WEIGHT.max(weight_of(&self.best_near) * MIN_EVIDENT_SHARE);
        if let Some(evident) = self.best_evident.take()
            && evident.weight >= min_weight
        {
            let as_likely_count = self
                .near_weights
                .values()
                .filter(|weight| **weight >= evident.weight * AS_LIKELY_SHARE)
                .count();
            // The count includes the evident formula's own result.
            let is_alone = as_likely_count <= 1;
            return FormulaSearchResult::Differs {
                calculation: evident.calculation,
                sure: is_alone && match_weight < evident.weight * NEGLIGIBLE_SHARE,
            };
        }

        self.suggest_near_result(match_weight)
    }

    fn is_match(&self, result: f64) -> bool {
        self.quantity.is_rounding_of(result)
            && (self.may_be_rounded() || self.quantity.is_exactly(result))
    }

    /// Whether the value may be a rounded result. "12 people" is not 11.6, but "12 people a day"
    /// may be.
    fn may_be_rounded(&self) -> bool {
        const RATE_CUES: [Cue; 5] = [
            Cue::Average,
            Cue::Median,
            Cue::Per,
            Cue::Share,
            Cue::Monthly,
        ];

        let quantity = &self.quantity;
        let is_plain_count = matches!(quantity.measure, Measure::Count(_))
            && quantity.exactness == Exactness::Exact
            && quantity.scale == 1.0;
        !is_plain_count
            || quantity.precision < 1.0
            || quantity.number >= MIN_ROUNDED_COUNT
            || self.claimed.sentence_cues.has_any(&RATE_CUES)
    }

    fn record_near_result(
        &mut self,
        result: f64,
        size_ratio: f64,
        weight: f64,
        explain: impl FnOnce(f64) -> Calculation,
    ) {
        let key = (result / self.quantity.resolution()).round() as i64;
        let heaviest = self.near_weights.entry(key).or_default();
        *heaviest = heaviest.max(weight);

        let names_operation = self.claimed.is_described_as_computed()
            || self.claimed.near_cues.has(Cue::Share)
            || self.claimed.is_share_or_multiple();
        let may_be_best_evident = names_operation
            && weight >= MIN_EVIDENT_WEIGHT
            && (size_ratio - 1.0).abs() <= MAX_EVIDENT_MISS
            && outweighs(weight, &self.best_evident);
        let is_best_near = outweighs(weight, &self.best_near);
        if !may_be_best_evident && !is_best_near {
            return;
        }

        let calculation = explain(result);
        if may_be_best_evident && calculation.confidence == FormulaConfidence::Evident {
            self.best_evident = Some(WeightedCalculation {
                weight,
                calculation: calculation.clone(),
            });
        }
        if is_best_near {
            self.best_near = Some(WeightedCalculation {
                weight,
                calculation,
            });
        }
    }

    /// Whether a match of this weight passes the two tests at the top of this file.
    fn is_more_than_chance(&self, match_weight: f64) -> bool {
        // A copy from the wrong place is not one of many figures, however many digits it has.
        let (max_distinct_values, copy_error_weight) = match self.suspicion {
            SuspectedCopyError::None => (MAX_DISTINCT_VALUES, 0.0),
            SuspectedCopyError::Miscopied => (MAX_DISTINCT_VALUES_IF_MISCOPIED, MISCOPIED_WEIGHT),
            SuspectedCopyError::Misplaced => (MIN_DISTINCT_VALUES, MISPLACED_WEIGHT),
        };
        let distinct_values = self
            .quantity
            .distinct_value_count()
            .clamp(MIN_DISTINCT_VALUES, max_distinct_values);

        let likelier_count = self
            .near_weights
            .values()
            .filter(|weight| **weight * AS_LIKELY_SHARE > match_weight)
            .count();
        let other_formula_weight =
            weight_of(&self.best_near).max(self.best_far_weight * FAR_RESULT_SHARE);
        let weight_against = NO_CALCULATION_WEIGHT + copy_error_weight + other_formula_weight;

        likelier_count as f64 <= MAX_CHANCE * distinct_values
            && match_weight * distinct_values >= MIN_ODDS * weight_against
    }

    /// Offers the heaviest near result as the right one, if it clearly leads the others.
    fn suggest_near_result(self, match_weight: f64) -> FormulaSearchResult {
        let Some(best) = self.best_near else {
            return FormulaSearchResult::NotFound;
        };
        let mut weights: Vec<f64> = self.near_weights.into_values().collect();
        weights.sort_by(|a, b| b.total_cmp(a));
        let runner_up = weights.get(1).copied().unwrap_or(0.0).max(match_weight);

        let leads = best.weight >= MIN_SUGGESTED_WEIGHT.max(runner_up * MIN_SUGGESTED_LEAD);
        // The result for a date is only a stand-in, which cannot be shown.
        let is_amount = self.claimed.quantity.is_some();
        if leads && is_amount && best.calculation.confidence > FormulaConfidence::Guess {
            FormulaSearchResult::Differs {
                calculation: best.calculation,
                sure: false,
            }
        } else {
            FormulaSearchResult::NotFound
        }
    }
}

fn outweighs(weight: f64, best: &Option<WeightedCalculation>) -> bool {
    best.as_ref().is_none_or(|best| weight > best.weight)
}

fn weight_of(best: &Option<WeightedCalculation>) -> f64 {
    best.as_ref().map_or(0.0, |best| best.weight)
}
