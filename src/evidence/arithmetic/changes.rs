//! The formulas of a change from one figure to another: a difference, and a growth rate.
//!
//! Each pair of figures is tried in both orders. The weight of an order depends on which figure is
//! the earlier, and on whether the claim speaks of a rise or a fall. A change of the right size in
//! the wrong direction is kept and marked as reversed, so that the gate can report it.

use super::operands::{Operand, comparable_pairs};
use super::pool::OperandPool;
use super::scorer::FormulaScorer;
use super::{Calculation, FormulaConfidence, cue_weight};
use crate::evidence::reading::{ChangeEnd, Cue, Fact, Measure};

/// The cues that say that a value is a change: "difference", "rose", "fell".
pub const CHANGE_CUES: [Cue; 3] = [Cue::Change, Cue::Rise, Cue::Fall];

/// Tries the difference of each pair of `amounts`.
pub fn try_differences(scorer: &mut FormulaScorer, pool: &OperandPool, amounts: &[&Operand]) {
    let prior = difference_prior(scorer, pool);
    for (old, new) in comparable_pairs(amounts) {
        try_difference(scorer, old, new, prior);
    }
}

/// Returns how likely the claimed amount is to be a difference at all.
fn difference_prior(scorer: &FormulaScorer, pool: &OperandPool) -> f64 {
    const WITHOUT_CUE: f64 = 0.15;
    const WITHOUT_CUE_IN_PROSE: f64 = 0.005;
    /// "Rose to 50" states the new value, and seldom the change.
    const AS_NEW_END: f64 = 0.3;

    if scorer.quantity.has_sign {
        return 1.0;
    }
    let without_cue = if pool.is_prose {
        WITHOUT_CUE_IN_PROSE
    } else {
        WITHOUT_CUE
    };
    let cues = [Cue::Change, Cue::Rise, Cue::Fall, Cue::Rest];
    let prior = cue_weight(scorer.claimed, &cues, without_cue);
    match scorer.claimed.change_end {
        Some(ChangeEnd::Old) => 0.0,
        Some(ChangeEnd::New) => prior * AS_NEW_END,
        None => prior,
    }
}

/// Tries `new - old`: "rose by $14,500" is `74,500 - 60,000`.
pub fn try_difference(scorer: &mut FormulaScorer, old: &Operand, new: &Operand, prior: f64) {
    let quantity = scorer.quantity;
    let from = old.in_unit_of(&quantity);
    let to = new.in_unit_of(&quantity);
    let prior = discount_tiny_operand(prior, from, to);
    let change = ScoredChange::new(scorer, old, new, to - from, ChangeKind::Difference);

    let difference = if change.is_reversed && quantity.has_sign {
        from - to
    } else {
        to - from
    };
    // The operands are in percent, and the value may be in basis points.
    let unit_size = if quantity.measure == Measure::Points {
        quantity.unit_size
    } else {
        1.0
    };

    let explain = |result: f64| {
        let old_text = old.format_as(from);
        let new_text = new.format_as(to);
        // "Fell by 70" is shown as `120 - 50`, so that the formula has the value's sign.
        let formula = if (result < 0.0) == (to < from) || change.is_reversed {
            format!("{new_text} - {old_text}")
        } else {
            format!("{old_text} - {new_text}")
        };
        change.to_calculation(formula, result, old, new)
    };
    let scale = old.scale().max(new.scale());
    scorer.consider_change(
        difference / unit_size,
        scale,
        prior * change.weight,
        explain,
    );
}

/// Lowers `prior` if one operand is tiny beside the other, because `5,000 - 10` gives just what
/// miscopying 5,000 would.
fn discount_tiny_operand(prior: f64, from: f64, to: f64) -> f64 {
    const MAX_SIZE_RATIO: f64 = 50.0;
    /// The prior that is left where the claim plainly states a change.
    const TINY_OPERAND_PRIOR: f64 = 0.1;

    let has_tiny_operand = from.abs().min(to.abs()) < from.abs().max(to.abs()) / MAX_SIZE_RATIO;
    if !has_tiny_operand {
        prior
    } else if prior < 1.0 {
        0.0
    } else {
        TINY_OPERAND_PRIOR
    }
}

/// Tries `(new - old) / old`: "grew 24.2%" is `(74,500 - 60,000) / 60,000`.
pub fn try_growth_rate(scorer: &mut FormulaScorer, old: &Operand, new: &Operand, prior: f64) {
    let Some(unit) = old.quantity else { return };
    let from = unit.number;
    let to = new.in_unit_of(&unit);
    let percent = (to - from) / from * 100.0;
    let change = ScoredChange::new(scorer, old, new, percent, ChangeKind::GrowthRate);

    let explain = |result: f64| {
        let old_text = old.to_text();
        let new_text = new.format_as(to);
        let formula = if result == percent || change.is_reversed {
            format!("({new_text} - {old_text}) / {old_text}")
        } else {
            format!("({old_text} - {new_text}) / {old_text}")
        };
        change.to_calculation(formula, result, old, new)
    };
    let signed_percent = if change.is_reversed && scorer.quantity.has_sign {
        -percent
    } else {
        percent
    };
    scorer.consider_change(signed_percent, 1.0, prior * change.weight, explain);
}

#[derive(Clone, Copy, PartialEq)]
enum ChangeKind {
    Difference,
    /// A growth rate has another size the other way round: 50 to 100 is 100%, and back is 50%.
    GrowthRate,
}

/// How well a change from one operand to another fits the claim.
struct ScoredChange {
    weight: f64,
    /// Whether the change goes the other way than the claim says.
    is_reversed: bool,
    /// Whether the claim's words name a change between these two operands, in this order.
    is_named: bool,
}

impl ScoredChange {
    /// `change` is the signed size of the change from `old` to `new`.
    fn new(
        scorer: &FormulaScorer,
        old: &Operand,
        new: &Operand,
        change: f64,
        kind: ChangeKind,
    ) -> Self {
        const MIN_NAMED_WEIGHT: f64 = 1.0;

        let claimed = scorer.claimed;
        let wording = ChangeWording::read(scorer);
        let direction = ChangeDirection {
            is_forward: old
                .is_before(new)
                .or_else(|| wording.order_in_comparison(claimed, old, new)),
            contradicts_claim: wording.contradicts(change),
            is_claim_about_old: is_claim_about(old, new),
            is_claim_about_new: is_claim_about(new, old),
            is_growth_rate: kind == ChangeKind::GrowthRate,
            wording,
        };

        let direction_weight = if old.overlaps(new) {
            0.0
        } else {
            direction.weight()
        };
        let weight = old.weight
            * new.weight
            * old.pairing_weight(new)
            * old.named_row_weight(new)
            * direction_weight;
        Self {
            weight,
            is_reversed: direction.is_reversed(),
            is_named: claimed.near_cues.has_any(&CHANGE_CUES)
                && direction.is_forward == Some(true)
                && weight >= MIN_NAMED_WEIGHT,
        }
    }

    fn to_calculation(
        &self,
        formula: String,
        result: f64,
        old: &Operand,
        new: &Operand,
    ) -> Calculation {
        let mut calculation = Calculation::new(formula, result, &[new, old]);
        calculation.is_reversed = self.is_reversed;
        if self.is_named && calculation.confidence == FormulaConfidence::Plausible {
            calculation.confidence = FormulaConfidence::Evident;
        }
        calculation
    }
}

/// Whether the claim is about `operand`, as "revenue was 74,500, up 14,500" is about 74,500. If
/// the claim has `other` too, "from" or "to" must mark that as one end of the change.
fn is_claim_about(operand: &Operand, other: &Operand) -> bool {
    operand.is_in_claim && (!other.is_in_claim || other.fact.change_end.is_some())
}

/// What the claim's words say of the direction of a change.
#[derive(Clone, Copy)]
struct ChangeWording {
    /// Whether a word such as "rose" or "fell" gives the direction.
    has_direction_word: bool,
    /// Whether such a word stands beside the value, and not just in its sentence.
    is_word_near: bool,
    /// Whether a sign gives the direction, as in "-5".
    has_sign: bool,
    /// Whether the words imply a rise, as "a change of 5" and "an increase (decrease) of 5" do.
    implies_rise: bool,
    /// Whether the direction, if there is one, is up.
    is_rise: bool,
    /// Whether the sentence compares two things, with a word such as "than" or "remaining".
    is_comparison: bool,
}

impl ChangeWording {
    fn read(scorer: &FormulaScorer) -> Self {
        let claimed = scorer.claimed;
        let is_word_near = claimed.near_cues.has_any(&[Cue::Rise, Cue::Fall]);
        let cues = if is_word_near {
            claimed.near_cues
        } else {
            claimed.sentence_cues
        };
        let says_rise = cues.has(Cue::Rise);
        let says_fall = cues.has(Cue::Fall);

        let has_sign = scorer.quantity.has_sign;
        let has_direction_word = says_rise != says_fall && !has_sign;
        let is_rise = if has_direction_word {
            says_rise
        } else {
            scorer.quantity.number >= 0.0
        };
        Self {
            has_direction_word,
            is_word_near,
            has_sign,
            implies_rise: claimed.sentence_cues.has(Cue::Shift)
                || (says_rise && says_fall && is_word_near),
            is_rise,
            is_comparison: claimed.sentence_cues.has_any(&[Cue::Change, Cue::Rest]),
        }
    }

    fn has_direction(self) -> bool {
        self.has_direction_word || self.has_sign || self.implies_rise
    }

    fn contradicts(self, change: f64) -> bool {
        self.has_direction() && change != 0.0 && self.is_rise != (change > 0.0)
    }

    /// Returns whether a comparison measures from `old` to `new`, if its words tell. In "85%, five
    /// points above the target", the figure that comes first is measured, so 85% is the new end.
    fn order_in_comparison(self, claimed: &Fact, old: &Operand, new: &Operand) -> Option<bool> {
        let states_gap = self.has_direction_word
            && self.is_word_near
            && (self.is_comparison || old.fact.is_share_or_multiple());
        if !states_gap || old.is_in_claim == new.is_in_claim {
            return None;
        }

        let in_claim = if old.is_in_claim { old } else { new };
        let comes_first = in_claim.fact.change_end != Some(ChangeEnd::Old)
            && in_claim.fact.span.range.end < claimed.span.range.start;
        if comes_first {
            Some(new.is_in_claim)
        } else {
            None
        }
    }
}

/// One order of two operands, set against the claim's words.
struct ChangeDirection {
    wording: ChangeWording,
    /// Whether the operand that is taken as the old one is really the earlier. None if unknown.
    is_forward: Option<bool>,
    /// Whether the figures rise where the claim says that they fall, or the other way round.
    contradicts_claim: bool,
    is_claim_about_old: bool,
    is_claim_about_new: bool,
    is_growth_rate: bool,
}

impl ChangeDirection {
    /// Whether the claim has the direction wrong: "rose by 70" for 120 in Q1 and 50 in Q2. "Q1 was
    /// 70 higher than Q2" is right, since a comparison may measure back in time.
    fn is_reversed(&self) -> bool {
        if !self.contradicts_claim || self.is_forward != Some(true) {
            return false;
        }
        let wording = self.wording;
        let must_measure_forward =
            self.is_growth_rate || self.is_claim_about_new || !wording.is_comparison;
        !wording.has_direction_word || (wording.is_word_near && must_measure_forward)
    }

    fn weight(&self) -> f64 {
        const REVERSED: f64 = 0.4;
        const AGAINST_WORDING: f64 = 0.02;
        const FORWARD: f64 = 1.5;
        const UNORDERED_WITH_DIRECTION: f64 = 1.0;
        const UNORDERED: f64 = 0.6;

        if self.is_reversed() {
            return REVERSED;
        }
        if self.contradicts_claim {
            // Dividing by the later figure is the commonest mistake in a growth rate.
            return if self.is_growth_rate {
                0.0
            } else {
                AGAINST_WORDING
            };
        }
        let states_direction = self.wording.has_direction_word || self.wording.has_sign;
        match self.is_forward {
            Some(true) => FORWARD,
            Some(false) => self.backward_weight(),
            None if states_direction => UNORDERED_WITH_DIRECTION,
            None => UNORDERED,
        }
    }

    /// Returns the weight of measuring back in time. A comparison may do that, as in "Q1 was 70
    /// lower than Q2", and so may a gap with no direction.
    fn backward_weight(&self) -> f64 {
        const BACKWARD: f64 = 0.3;

        let wording = self.wording;
        let compares_difference =
            wording.is_comparison && !self.is_growth_rate && !self.is_claim_about_old;
        let looks_back =
            wording.has_direction_word && (self.is_claim_about_new || compares_difference);
        let is_plain_gap = !wording.has_direction() && !self.is_growth_rate;
        if looks_back || is_plain_gap {
            BACKWARD
        } else {
            0.0
        }
    }
}
