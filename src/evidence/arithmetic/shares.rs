//! The formulas of a percentage, of percentage points and of a multiple.

use super::changes::{CHANGE_CUES, try_difference, try_growth_rate};
use super::operands::{Operand, comparable_pairs};
use super::pool::OperandPool;
use super::scorer::FormulaScorer;
use super::sums::try_sums_and_averages;
use super::{Calculation, cue_weight};
use crate::evidence::reading::{Cue, Measure};

/// The formulas use this many of the heaviest amounts, and this many of the heaviest percentages.
const MAX_AMOUNTS: usize = 28;
const MAX_PERCENTS: usize = 14;

/// Tries the formulas that fit the claimed value's measure.
pub fn try_share_formulas(scorer: &mut FormulaScorer, pool: &OperandPool) {
    let amounts = pool.top_amounts_and_sums(MAX_AMOUNTS, |measure| {
        !measure.is_share() && measure != Measure::Multiple
    });
    let percents = pool.top_amounts(MAX_PERCENTS, |measure| measure == Measure::Percent);

    match scorer.quantity.measure {
        Measure::Percent => {
            try_percent_from_amounts(scorer, &amounts);
            try_percent_from_percents(scorer, pool, &percents);
        }
        Measure::Multiple => {
            try_multiples(scorer, &amounts);
            try_multiples(scorer, &percents);
        }
        // Points are the gap between two percentages: "fell by 2 points" is `5% - 3%`.
        _ => {
            for (old, new) in comparable_pairs(&percents) {
                try_difference(scorer, old, new, 1.0);
            }
        }
    }
}

/// Tries each pair of amounts as a growth rate, and as a share: "61% said yes" is `251 / 412`.
fn try_percent_from_amounts(scorer: &mut FormulaScorer, amounts: &[&Operand]) {
    let change_prior = change_prior(scorer);
    let share_prior = share_prior(scorer);
    let has_direction = has_direction(scorer);

    for (first, second) in comparable_pairs(amounts) {
        try_growth_rate(scorer, first, second, change_prior);

        // "Up 19.5%" must not pass as `14,500 / 74,500`, the change over its new end.
        let is_over_new_end = has_direction && is_change_to(first, second);
        // Nor is a sum a share of one of its own addends.
        let is_sum_over_addend =
            first.is_unstated_sum() && first.overlaps(second) && first.number() > second.number();
        if !is_over_new_end && !is_sum_over_addend {
            let weight = share_prior * part_of_whole_weight(first, second);
            try_ratio(scorer, first, second, weight, 100.0);
        }
    }
}

/// Whether the claim gives its value a direction, as "up 5%" and "-5%" do.
fn has_direction(scorer: &FormulaScorer) -> bool {
    scorer.quantity.has_sign || scorer.claimed.near_cues.has_any(&[Cue::Rise, Cue::Fall])
}

/// Returns how likely the claimed percentage is to be a change.
fn change_prior(scorer: &FormulaScorer) -> f64 {
    const WITHOUT_CUE: f64 = 0.04;

    if scorer.quantity.has_sign {
        1.0
    } else {
        cue_weight(scorer.claimed, &CHANGE_CUES, WITHOUT_CUE)
    }
}

/// Returns how likely the claimed percentage is to be a part of a whole.
fn share_prior(scorer: &FormulaScorer) -> f64 {
    const READS_AS_CHANGE: f64 = 0.1;
    const WITHOUT_CUE: f64 = 0.6;

    let cues = scorer.claimed.near_cues;
    if cues.has(Cue::Shift) || (has_direction(scorer) && !cues.has(Cue::Share)) {
        READS_AS_CHANGE
    } else if cues.has(Cue::Share) && !scorer.quantity.has_sign {
        1.0
    } else {
        WITHOUT_CUE
    }
}

/// Whether `change` was computed from two figures, and `new` is the first, as in `new - old`.
fn is_change_to(change: &Operand, new: &Operand) -> bool {
    change.is_computed
        && change.source_spans.len() == 2
        && change.source_spans[0] == new.source_fact.span
}

/// Tries a percentage that comes from others: their change `5% - 3%`, what is left of the whole
/// `100% - 61%`, and their sum or mean.
fn try_percent_from_percents(
    scorer: &mut FormulaScorer,
    pool: &OperandPool,
    percents: &[&Operand],
) {
    const GROWTH_OF_PERCENT: f64 = 0.2;
    /// Writers sometimes say "2%" for two percentage points.
    const POINTS_CALLED_PERCENT: f64 = 0.3;
    const REST_WITHOUT_CUE: f64 = 0.1;

    let change_prior = change_prior(scorer);
    for (old, new) in comparable_pairs(percents) {
        try_growth_rate(scorer, old, new, change_prior * GROWTH_OF_PERCENT);
        try_difference(scorer, old, new, change_prior * POINTS_CALLED_PERCENT);
    }

    let rest_prior = cue_weight(scorer.claimed, &[Cue::Rest, Cue::Not], REST_WITHOUT_CUE);
    for percent in percents {
        if (0.0..100.0).contains(&percent.number()) {
            let rest = 100.0 - percent.number();
            scorer.consider(rest, rest_prior * percent.weight, |result| {
                Calculation::new(format!("100% - {}", percent.to_text()), result, &[percent])
            });
        }
    }

    try_sums_and_averages(scorer, pool, percents);
}

/// Tries each pair as a multiple: "1.24 times" is `74,500 / 60,000`.
fn try_multiples(scorer: &mut FormulaScorer, operands: &[&Operand]) {
    /// "0.8 times" is a rare thing to say.
    const BELOW_ONE: f64 = 0.1;

    for (numerator, denominator) in comparable_pairs(operands) {
        let unit = denominator.quantity.unwrap_or(scorer.quantity);
        let prior = if numerator.overlaps(denominator) {
            0.0
        } else if numerator.in_unit_of(&unit) > denominator.number() {
            1.0
        } else {
            BELOW_ONE
        };
        let weight = prior * numerator.pairing_weight(denominator);
        try_ratio(scorer, numerator, denominator, weight, 1.0);
    }
}

/// Tries a share that is written as a fraction of one: "a margin of 0.32" is `32 / 100`.
pub fn try_fractions_of_one(scorer: &mut FormulaScorer, pool: &OperandPool) {
    const MAX_OPERANDS: usize = 14;
    const PRIOR: f64 = 0.5;

    let may_be_fraction = scorer.claimed.sentence_cues.has(Cue::Share)
        && scorer.quantity.measure == Measure::Unitless
        && scorer.quantity.precision < 1.0;
    if !may_be_fraction {
        return;
    }
    let amounts = pool.top_amounts(MAX_OPERANDS, |measure| !measure.is_share());
    for (part, whole) in comparable_pairs(&amounts) {
        let weight = PRIOR * part_of_whole_weight(part, whole);
        try_ratio(scorer, part, whole, weight, 1.0);
    }
}

/// Tries `numerator / denominator`. `factor` is 100 for a percentage, and otherwise 1.
fn try_ratio(
    scorer: &mut FormulaScorer,
    numerator: &Operand,
    denominator: &Operand,
    weight: f64,
    factor: f64,
) {
    let Some(unit) = denominator.quantity else {
        return;
    };
    // Any small share rounds to "0%", so a match would prove nothing.
    if scorer.quantity.number == 0.0 {
        return;
    }

    let number = numerator.in_unit_of(&unit);
    let weight =
        weight * numerator.weight * denominator.weight * numerator.named_row_weight(denominator);
    scorer.consider(number / unit.number * factor, weight, |result| {
        let formula = format!(
            "{} / {}",
            numerator.format_as(number),
            denominator.to_text()
        );
        Calculation::new(formula, result, &[numerator, denominator])
    });
}

/// Returns how natural it is that `part` is a share of `whole`.
fn part_of_whole_weight(part: &Operand, whole: &Operand) -> f64 {
    /// The part is a sum that no text states, of figures that are in no table.
    const UNSTATED_PART: f64 = 0.4;

    let weight =
        place_weight(part, whole) * unnamed_whole_boost(part, whole) * size_weight(part, whole);
    if part.is_unstated_sum() && part.source_fact.cell.is_none() {
        weight * UNSTATED_PART
    } else {
        weight
    }
}

/// Weighs a share by where its part and its whole stand.
fn place_weight(part: &Operand, whole: &Operand) -> f64 {
    /// A text states the whole, and the part is one of the figures that add up to it.
    const ADDEND_OF_STATED_TOTAL: f64 = 1.8;
    /// The part is an addend of an unstated sum, or another share was taken of this whole.
    const KNOWN_WHOLE: f64 = 1.2;
    const MIN_IF_WHOLE_READS_AS_TOTAL: f64 = 0.8;
    /// One row of a column is seldom a part of another.
    const OTHER_ROW_OF_COLUMN: f64 = 0.4;
    const MIN_WEIGHT: f64 = 0.25;

    let part_span = &part.source_fact.span;
    let is_addend =
        whole.source_spans.contains(part_span) || (whole.is_sum() && part.is_in_same_column(whole));
    if whole.addend_spans.contains(part_span) || (is_addend && !whole.is_unstated_sum()) {
        return ADDEND_OF_STATED_TOTAL;
    }
    if is_addend || whole.is_share_base {
        return KNOWN_WHOLE;
    }

    let pairing = part.pairing_weight(whole);
    let is_listed_under_whole = part.source_fact.parent_line == Some(whole.source_fact.span.line);
    let reads_as_total = is_listed_under_whole
        || !whole.addend_spans.is_empty()
        || whole.has_cue(Cue::Total)
        || whole.is_in_request;
    if reads_as_total {
        pairing.max(MIN_IF_WHOLE_READS_AS_TOTAL)
    } else if part.is_in_same_column(whole) && !part.is_on_same_line(whole) && !whole.is_in_claim {
        pairing * OTHER_ROW_OF_COLUMN
    } else {
        pairing.max(MIN_WEIGHT)
    }
}

/// Returns the factor that raises a light whole to a least weight. "Refunds are 18%" names the
/// part and not the whole, so the whole shares no word with the claim.
fn unnamed_whole_boost(part: &Operand, whole: &Operand) -> f64 {
    const MIN_WEIGHT_OF_KNOWN_WHOLE: f64 = 0.7;
    const MIN_WEIGHT: f64 = 0.3;

    if whole.is_unstated_sum() && !whole.is_in_same_column(part) {
        return 1.0;
    }
    let min_weight = if whole.is_known_whole() {
        MIN_WEIGHT_OF_KNOWN_WHOLE
    } else {
        MIN_WEIGHT
    };
    whole.weight.max(min_weight) / whole.weight
}

/// Weighs a share by its size: up to 100% is usual, up to 200% is rare, and more is very rare
/// unless the two figures share a line.
fn size_weight(part: &Operand, whole: &Operand) -> f64 {
    const OVER_WHOLE: f64 = 0.25;
    const FAR_OVER_WHOLE: f64 = 0.02;
    /// A percentage is seldom of days, or of small scores such as 4 out of 5.
    const UNUSUAL_OPERAND: f64 = 0.3;
    const MAX_SCORE: f64 = 10.0;

    let share = whole.quantity.map_or(f64::NAN, |unit| {
        (part.in_unit_of(&unit) / unit.number).abs()
    });
    let weight = match share {
        0.0..=1.0 => 1.0,
        1.0..=2.0 => OVER_WHOLE,
        _ if part.is_on_same_line(whole) => OVER_WHOLE,
        _ => FAR_OVER_WHOLE,
    };

    let is_unusual = |operand: &Operand| {
        let is_score =
            !operand.is_in_claim && operand.number() < MAX_SCORE && whole.number() < MAX_SCORE;
        is_score || operand.measure() == Some(Measure::Seconds)
    };
    if is_unusual(part) || is_unusual(whole) {
        weight * UNUSUAL_OPERAND
    } else {
        weight
    }
}
