//! The formulas that multiply or divide an amount: by a count, by a percentage, or by twelve.

use super::calculation::format_number;
use super::operands::{Operand, comparable_pairs};
use super::pool::OperandPool;
use super::scorer::FormulaScorer;
use super::{Calculation, FormulaConfidence, MAX_AMOUNT_OPERANDS, cue_weight};
use crate::evidence::reading::{ChangeEnd, Cue, Measure};

pub const MONTHS_PER_YEAR: f64 = 12.0;
/// The claim's words seldom name a count, so its weight is raised to this.
const MIN_COUNT_WEIGHT: f64 = 0.3;

/// Tries each of `amounts` times a count, times a percentage, and for a year or a month.
pub fn try_products(scorer: &mut FormulaScorer, pool: &OperandPool, amounts: &[&Operand]) {
    const WITHOUT_CUE: f64 = 0.5;

    let prior = cue_weight(scorer.claimed, &[Cue::Total, Cue::Cost], WITHOUT_CUE);
    let counts = pool.top_amounts_and_sums(MAX_AMOUNT_OPERANDS, can_be_multiplier);
    let percents = usable_percents(scorer, pool);
    for base in amounts.iter().filter(|base| base.number() != 1.0) {
        try_times_counts(scorer, base, &counts, prior);
        for percent in &percents {
            try_times_percent(scorer, base, percent);
        }
        try_yearly_and_monthly(scorer, base);
    }
}

/// Whether a measure can be the number of things that a price or a rate is for.
pub fn can_be_multiplier(measure: Measure) -> bool {
    !measure.is_money() && !measure.is_share()
}

/// Returns the percentages that the claimed value may be worked out with.
fn usable_percents<'a>(scorer: &FormulaScorer, pool: &'a OperandPool) -> Vec<&'a Operand> {
    const MAX_PERCENTS: usize = 8;
    /// Some percentage of something gives nearly any count below this.
    const MIN_COUNT: f64 = 10.0;

    let quantity = scorer.quantity;
    let is_small_count =
        quantity.measure.is_count() && quantity.number < MIN_COUNT && quantity.scale == 1.0;
    // "From 640" is where a change starts, and is no result.
    let is_old_end = scorer.claimed.change_end == Some(ChangeEnd::Old);
    if is_small_count || is_old_end {
        return Vec::new();
    }
    pool.top_amounts(MAX_PERCENTS, |measure| measure == Measure::Percent)
}

/// Tries `base` times one count, as in `24 * 8`. A rate is also tried with two counts of its own
/// line: "8 people, 6 hours, $45 an hour" is `45 * 8 * 6`.
fn try_times_counts(scorer: &mut FormulaScorer, base: &Operand, counts: &[&Operand], prior: f64) {
    const TWO_COUNTS: f64 = 0.5;

    for (index, count) in counts.iter().enumerate() {
        if count.is_same_as(base) || count.number() == 1.0 {
            continue;
        }
        let count_weight = rate_times_count_weight(base, count);
        let weight = prior * count_weight;
        try_factor(scorer, base, count, count.number(), weight, || {
            format!("* {}", count.to_text())
        });

        if !base.has_cue(Cue::Per) {
            continue;
        }
        for second in &counts[index + 1..] {
            let is_beside = second.is_on_same_line(base) && second.is_on_same_line(count);
            if !is_beside || second.is_same_as(base) {
                continue;
            }
            let factor = count.number() * second.number();
            let weight =
                prior * count_weight.min(rate_times_count_weight(base, second)) * TWO_COUNTS;
            try_factor(scorer, base, second, factor, weight, || {
                format!("* {} * {}", count.to_text(), second.to_text())
            });
        }
    }
}

/// Returns how natural it is to multiply `rate` by `count`. "$24 a seat" times "8 seats" is the
/// most natural, and one count times another the least.
pub fn rate_times_count_weight(rate: &Operand, count: &Operand) -> f64 {
    const COUNT_AT_HAND: f64 = 0.8;
    const COUNT_ELSEWHERE: f64 = 0.15;
    const MAX_PAIRING: f64 = 1.2;
    /// An amount with a unit, such as "$24", may be a rate without saying so.
    const IMPLIED_RATE: f64 = 0.3;
    const NO_RATE: f64 = 0.08;

    let place_weight = if count.is_in_claim || count.is_in_request || rate.is_on_same_line(count) {
        COUNT_AT_HAND
    } else {
        COUNT_ELSEWHERE
    };
    let pairing = (place_weight + rate.label_similarity(count)).min(MAX_PAIRING);
    let weight = pairing * count.weight.max(MIN_COUNT_WEIGHT);

    let is_rate = rate.has_cue(Cue::Per)
        || (rate.has_cue(Cue::Monthly) && count.measure() == Some(Measure::Months));
    let has_other_unit = rate.measure().is_some_and(|measure| !measure.is_count())
        && rate.measure() != count.measure();
    if is_rate {
        weight
    } else if has_other_unit {
        weight * IMPLIED_RATE
    } else {
        weight * NO_RATE
    }
}

/// Tries the four uses of a percentage. With 200 and 10%, they are the share `200 * 10%`, the
/// discount `200 * (1 - 10%)`, the surcharge `200 * (1 + 10%)` and the net `200 / (1 + 10%)`.
fn try_times_percent(scorer: &mut FormulaScorer, base: &Operand, percent: &Operand) {
    const MIN_PAIRING: f64 = 0.3;
    const OF_MONEY: f64 = 0.5;
    const OF_OTHER_AMOUNT: f64 = 0.25;
    /// The weights of a discount and of a surcharge, where the percentage is called a cut ("10%
    /// off") and where it is not.
    const DISCOUNT_IF_CUT: f64 = 1.0;
    const DISCOUNT: f64 = 0.2;
    const SURCHARGE_IF_CUT: f64 = 0.05;
    const SURCHARGE: f64 = 0.6;
    const NET_OF_SURCHARGE: f64 = 0.05;

    let prior = if scorer.quantity.measure.is_money() {
        OF_MONEY
    } else {
        OF_OTHER_AMOUNT
    };
    let weight = percent.weight * base.pairing_weight(percent).clamp(MIN_PAIRING, 1.0) * prior;
    let is_cut = percent.has_cue(Cue::Fall) || percent.number() < 0.0;
    let discount_weight = weight * if is_cut { DISCOUNT_IF_CUT } else { DISCOUNT };
    let surcharge_weight = weight * if is_cut { SURCHARGE_IF_CUT } else { SURCHARGE };
    let net_weight = weight * NET_OF_SURCHARGE;

    let share = percent.number().abs() / 100.0;
    let digits = || format_number(share * 100.0);
    try_factor(scorer, base, percent, share, weight, || {
        format!("* {}%", digits())
    });
    try_factor(scorer, base, percent, 1.0 - share, discount_weight, || {
        format!("* (1 - {}%)", digits())
    });
    try_factor(scorer, base, percent, 1.0 + share, surcharge_weight, || {
        format!("* (1 + {}%)", digits())
    });
    try_factor(
        scorer,
        base,
        percent,
        1.0 / (1.0 + share),
        net_weight,
        || format!("/ (1 + {}%)", digits()),
    );
}

/// Tries "$2,304 a year" as `192 * 12`, and "$192 a month" as `2,304 / 12`.
fn try_yearly_and_monthly(scorer: &mut FormulaScorer, base: &Operand) {
    const YEARLY_WITHOUT_CUE: f64 = 0.02;
    const YEARLY_FROM_MONTHLY: f64 = 1.0;
    const YEARLY_FROM_OTHER: f64 = 0.2;
    const MONTHLY_FROM_MONTHLY: f64 = 0.02;
    const MONTHLY_FROM_OTHER: f64 = 0.3;

    let mut yearly_weight = cue_weight(scorer.claimed, &[Cue::Yearly], YEARLY_WITHOUT_CUE);
    let mut monthly_weight = cue_weight(scorer.claimed, &[Cue::Monthly], 0.0);
    if base.is_monthly() || base.fact.sentence_cues.has(Cue::Monthly) {
        yearly_weight *= YEARLY_FROM_MONTHLY;
        monthly_weight *= MONTHLY_FROM_MONTHLY;
    } else {
        yearly_weight *= YEARLY_FROM_OTHER;
        monthly_weight *= MONTHLY_FROM_OTHER;
    }

    // Twelve has no source, so `base` stands in as the second operand.
    try_factor(scorer, base, base, MONTHS_PER_YEAR, yearly_weight, || {
        "* 12".into()
    });
    let twelfth = 1.0 / MONTHS_PER_YEAR;
    try_factor(scorer, base, base, twelfth, monthly_weight, || {
        "/ 12".into()
    });
}

/// Tries `base` times `factor`, which comes from the operand `multiplier`. `factor_text` writes
/// what follows `base` in the formula, such as `* 8`.
fn try_factor(
    scorer: &mut FormulaScorer,
    base: &Operand,
    multiplier: &Operand,
    factor: f64,
    weight: f64,
    factor_text: impl FnOnce() -> String,
) {
    let number = base.in_unit_of(&scorer.quantity);
    scorer.consider(number * factor, weight * base.weight, |result| {
        let formula = format!("{} {}", base.format_as(number), factor_text());
        let mut calculation = Calculation::new(formula, result, &[base, multiplier]);
        // A percentage in the same sentence is as often about something else.
        if multiplier.fact.is_share_or_multiple() {
            calculation.confidence = calculation.confidence.min(FormulaConfidence::Plausible);
        }
        calculation
    });
}

/// Tries each of `amounts` divided by a count, as "$24 a user" is `192 / 8`, and then money divided
/// by a rate.
pub fn try_quotients(scorer: &mut FormulaScorer, pool: &OperandPool, amounts: &[&Operand]) {
    const WITHOUT_CUE: f64 = 0.04;
    const WITHOUT_CUE_IF_MONTHLY: f64 = 0.3;

    let without_cue = if scorer.claimed.near_cues.has(Cue::Monthly) {
        WITHOUT_CUE_IF_MONTHLY
    } else {
        WITHOUT_CUE
    };
    let prior = cue_weight(scorer.claimed, &[Cue::Per, Cue::Average], without_cue);
    let counts = pool.top_amounts_and_sums(MAX_AMOUNT_OPERANDS, can_be_multiplier);
    for count in counts.iter().filter(|count| count.number() != 1.0) {
        for whole in amounts.iter().filter(|whole| !whole.is_same_as(count)) {
            try_quotient(scorer, whole, count, prior);
        }
    }

    if !scorer.quantity.measure.is_money() {
        try_money_over_rates(scorer, pool);
    }
}

fn try_quotient(scorer: &mut FormulaScorer, whole: &Operand, count: &Operand, prior: f64) {
    /// One cell of a column is seldom the count for another.
    const IN_SAME_COLUMN: f64 = 0.05;
    const COUNT_AT_HAND: f64 = 0.8;

    let place_weight = if whole.is_in_same_column(count) {
        IN_SAME_COLUMN
    } else if count.is_in_request || count.is_in_claim {
        COUNT_AT_HAND
    } else {
        whole.pairing_weight(count).min(1.0)
    };
    let weight = prior * whole.weight * count.weight.max(MIN_COUNT_WEIGHT) * place_weight;

    let number = whole.in_unit_of(&scorer.quantity);
    scorer.consider(number / count.number(), weight, |result| {
        let formula = format!("{} / {}", whole.format_as(number), count.to_text());
        Calculation::new(formula, result, &[whole, count])
    });
}

/// Tries how long a sum lasts, or how many things it buys: "6 months" is `3,000 / 500`.
fn try_money_over_rates(scorer: &mut FormulaScorer, pool: &OperandPool) {
    const MAX_OPERANDS: usize = 12;
    const PRIOR: f64 = 0.15;

    let money = pool.top_amounts(MAX_OPERANDS, Measure::is_money);
    for (whole, rate) in comparable_pairs(&money) {
        if !rate.is_rate() {
            continue;
        }
        let weight = PRIOR * whole.weight * rate.weight;
        scorer.consider(whole.number() / rate.number(), weight, |result| {
            let formula = format!("{} / {}", whole.to_text(), rate.to_text());
            Calculation::new(formula, result, &[whole, rate])
        });
    }
}
