//! The formulas that add figures up: totals, averages, medians, weighted averages and balances.

use std::ops::Range;

use super::calculation::format_number;
use super::counts::CountableLines;
use super::groups::AddendGroup;
use super::operands::{Operand, comparable_pairs};
use super::pool::OperandPool;
use super::products::can_be_multiplier;
use super::scorer::FormulaScorer;
use super::{Calculation, FormulaConfidence, cue_weight};
use crate::evidence::reading::{Cue, Fact};

/// Any two of this many operands may be added, even if they are in no group.
const MAX_PAIR_OPERANDS: usize = 16;
/// Any three of this many operands may be added, or make a balance.
const MAX_TRIPLE_OPERANDS: usize = 8;

/// How likely the claimed value is to be a total, and to be an average.
#[derive(Clone, Copy)]
struct SumPriors {
    total: f64,
    average: f64,
}

/// Tries the total and the average of each group, and of any two or three of `amounts`.
pub fn try_sums_and_averages(scorer: &mut FormulaScorer, pool: &OperandPool, amounts: &[&Operand]) {
    const AVERAGE_WITHOUT_CUE: f64 = 0.01;

    let priors = SumPriors {
        total: total_prior(scorer, pool),
        average: cue_weight(scorer.claimed, &[Cue::Average], AVERAGE_WITHOUT_CUE),
    };
    let measure = scorer.quantity.measure;
    let countable = CountableLines::new(scorer.claimed, pool);
    for group in &pool.groups {
        let sum_measure = group.sum.measure();
        let is_compatible = sum_measure.is_some_and(|other| other.is_compatible_with(measure));
        if !is_compatible || (group.sum.is_row_count && !measure.is_count()) {
            continue;
        }
        if group.sum.is_row_count && !countable.has_table_of(&group.sum.fact, pool) {
            continue;
        }
        try_group_total(scorer, pool, group, priors.total);
        if group.member_count > 1 {
            try_group_average(scorer, pool, group, priors.average);
            try_median(scorer, group);
            try_weighted_averages(scorer, pool, group, priors.average);
        }
    }
    try_pairs_and_triples(scorer, amounts, priors);
}

fn total_prior(scorer: &FormulaScorer, pool: &OperandPool) -> f64 {
    const WITHOUT_CUE: f64 = 0.45;
    const WITHOUT_CUE_IN_PROSE: f64 = 0.005;
    /// "18%", "up 40" and "on average 40" are seldom totals.
    const READS_AS_OTHER_OPERATION: f64 = 0.05;

    let claimed = scorer.claimed;
    if is_in_total_row(claimed) {
        return 1.0;
    }
    let other_cues = [Cue::Rise, Cue::Fall, Cue::Average];
    let reads_as_other_operation = scorer.quantity.measure.is_share()
        || scorer.quantity.has_sign
        || (claimed.near_cues.has_any(&other_cues) && claimed.change_end.is_none());
    let without_cue = if pool.is_prose {
        WITHOUT_CUE_IN_PROSE
    } else if reads_as_other_operation {
        READS_AS_OTHER_OPERATION
    } else {
        WITHOUT_CUE
    };
    cue_weight(claimed, &[Cue::Total], without_cue)
}

fn is_in_total_row(fact: &Fact) -> bool {
    fact.cell.as_ref().is_some_and(|cell| cell.is_in_total_row)
}

/// Tries a group's sum: "$129,500 in total" is `74,500 + 55,000`.
fn try_group_total(
    scorer: &mut FormulaScorer,
    pool: &OperandPool,
    group: &AddendGroup,
    prior: f64,
) {
    /// Figures of very different sizes, such as 3 and 74,500, are seldom added up.
    const UNEVEN_MEMBERS: f64 = 0.2;

    let claimed = scorer.claimed;
    let sum = &group.sum;
    let prior = if sum.is_row_count {
        1.0
    } else if group.has_comparable_members() {
        prior
    } else {
        prior * UNEVEN_MEMBERS
    };

    let explain = |result: f64| {
        let addends = sum.to_text();
        let formula = without_brackets(&addends).to_owned();
        let is_named = claimed.near_cues.has(Cue::Total) && !claimed.near_cues.has(Cue::Average);
        Calculation {
            first_addend: Some(sum.source_fact.clone()),
            confidence: group_confidence(claimed, pool, group, is_named),
            ..Calculation::new(formula, result, &[sum])
        }
    };
    let total = sum.in_unit_of(&scorer.quantity);
    scorer.consider_scaled(total, sum.scale(), prior * sum.weight, explain);
}

fn without_brackets(text: &str) -> &str {
    text.strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .unwrap_or(text)
}

/// Tries a group's mean: "$64,750 on average" is `(74,500 + 55,000) / 2`.
fn try_group_average(
    scorer: &mut FormulaScorer,
    pool: &OperandPool,
    group: &AddendGroup,
    prior: f64,
) {
    let claimed = scorer.claimed;
    let sum = &group.sum;
    let explain = |result: f64| {
        let formula = format!("{} / {}", sum.to_text(), group.member_count);
        let is_named = claimed.near_cues.has(Cue::Average);
        Calculation::new(formula, result, &[sum])
            .with_confidence(group_confidence(claimed, pool, group, is_named))
    };
    let mean = sum.in_unit_of(&scorer.quantity) / group.member_count as f64;
    scorer.consider_scaled(mean, sum.scale(), prior * sum.weight, explain);
}

/// Returns how sure it is that the claim means the total or the average of `group`. `is_named`
/// says whether a word beside the value names that operation.
fn group_confidence(
    claimed: &Fact,
    pool: &OperandPool,
    group: &AddendGroup,
    is_named: bool,
) -> FormulaConfidence {
    /// Among this few operands, there is little else that a total could be of.
    const FEW_OPERANDS: usize = 4;

    let sum = &group.sum;
    if !group.is_complete_set || sum.is_row_count || !group.has_comparable_members() {
        return FormulaConfidence::Guess;
    }
    let belongs_together = group.member_count > 2
        || sum.is_in_claim
        || !sum.is_guessed_sum
        || pool.operands.len() <= FEW_OPERANDS;
    if is_named
        && belongs_together
        && !group.is_picked_from_mixed_lines
        && !is_in_total_row(claimed)
    {
        FormulaConfidence::Evident
    } else {
        FormulaConfidence::Plausible
    }
}

/// Tries a group's median, if the claim has that word: "a median of 7" is `median(3; 7; 20)`.
fn try_median(scorer: &mut FormulaScorer, group: &AddendGroup) {
    if !scorer.claimed.sentence_cues.has(Cue::Median) || group.members.is_empty() {
        return;
    }
    let mut numbers: Vec<f64> = group
        .members
        .iter()
        .map(|member| member.in_unit_of(&scorer.quantity))
        .collect();
    numbers.sort_by(f64::total_cmp);
    let median = (numbers[numbers.len() / 2] + numbers[(numbers.len() - 1) / 2]) / 2.0;

    scorer.consider(median, group.sum.weight, |result| {
        let texts: Vec<String> = numbers.iter().copied().map(format_number).collect();
        let formula = format!("median({})", texts.join("; "));
        Calculation::new(formula, result, &[&group.sum])
    });
}

/// Tries `values` with each column of counts beside it. For prices of 10 and 20 and counts of 3
/// and 1, the average price is `(10 * 3 + 20 * 1) / (3 + 1)`, and the cost is `10 * 3 + 20 * 1`.
fn try_weighted_averages(
    scorer: &mut FormulaScorer,
    pool: &OperandPool,
    values: &AddendGroup,
    average_prior: f64,
) {
    const MIN_PRIOR: f64 = 0.1;
    /// The claim's words seldom name the counts, so their weight is raised to this.
    const MIN_COUNTS_WEIGHT: f64 = 0.3;
    const TWO_COLUMNS: f64 = 0.5;

    for counts in &pool.groups {
        if !are_counts_beside(counts, values) {
            continue;
        }
        let rows = || values.members.iter().zip(&counts.members);
        let sum_of_products: f64 = rows()
            .map(|(value, count)| value.number() * count.number())
            .sum();
        let products_text = || {
            let products: Vec<String> = rows()
                .map(|(value, count)| format!("{} * {}", value.to_text(), count.to_text()))
                .collect();
            products.join(" + ")
        };
        let operands = [&values.sum, &counts.sum];
        let weight = values.sum.weight * counts.sum.weight.clamp(MIN_COUNTS_WEIGHT, 1.0);

        let mean = sum_of_products / counts.sum.number();
        let mean_weight = average_prior.max(MIN_PRIOR) * weight * TWO_COLUMNS;
        scorer.consider(mean, mean_weight, |result| {
            let formula = format!("({}) / {}", products_text(), counts.sum.to_text());
            Calculation::new(formula, result, &operands)
        });

        let cost_prior = cue_weight(scorer.claimed, &[Cue::Total, Cue::Cost], MIN_PRIOR);
        let cost_weight = cost_prior * weight * TWO_COLUMNS;
        scorer.consider(sum_of_products, cost_weight, |result| {
            Calculation::new(products_text(), result, &operands)
        });
    }
}

/// Whether `counts` has a number of things on the line of each of `values`.
fn are_counts_beside(counts: &AddendGroup, values: &AddendGroup) -> bool {
    let mut rows = values.members.iter().zip(&counts.members);
    counts.sum.measure().is_some_and(can_be_multiplier)
        && values.members.len() > 1
        && values.members.len() == counts.members.len()
        && rows.all(|(value, count)| {
            value.source_fact.is_on_same_line(&count.source_fact)
                && value.source_fact.span != count.source_fact.span
        })
}

/// Tries any two or three stated figures, wherever they stand.
fn try_pairs_and_triples(scorer: &mut FormulaScorer, amounts: &[&Operand], priors: SumPriors) {
    const THIRD_ADDEND: f64 = 0.3;

    let stated = stated_figures(amounts, MAX_PAIR_OPERANDS);
    for (index_a, a) in stated.iter().enumerate() {
        for (index_b, b) in stated.iter().enumerate().skip(index_a + 1) {
            let pair_weight = addend_pair_weight(scorer.claimed, a, b);
            try_addends(scorer, &[a, b], priors, pair_weight);

            for c in stated.iter().take(MAX_TRIPLE_OPERANDS).skip(index_b + 1) {
                let pairing = c.pairing_weight(a).max(c.pairing_weight(b)).min(1.0);
                let weight = pair_weight * c.weight.min(1.0) * pairing * THIRD_ADDEND;
                try_addends(scorer, &[a, b, c], priors, weight);
            }
        }
    }
}

/// Returns the first `max_count` of `amounts` that some text states.
fn stated_figures<'a>(amounts: &[&'a Operand], max_count: usize) -> Vec<&'a Operand> {
    amounts
        .iter()
        .copied()
        .filter(|operand| !operand.is_unstated_sum())
        .take(max_count)
        .collect()
}

fn addend_pair_weight(claimed: &Fact, a: &Operand, b: &Operand) -> f64 {
    const USUAL_PAIR: f64 = 0.4;
    const UNLIKELY_PAIR: f64 = 0.04;
    const COMPARABLE_SIZE_RATIOS: Range<f64> = 0.04..25.0;

    // Nobody adds up the two ends of "from 20 to 50".
    let are_ends_of_change =
        a.is_on_same_line(b) && (a.fact.change_end.is_some() || b.fact.change_end.is_some());
    // `5,000 + 10` gives just what miscopying 5,000 would.
    let has_tiny_addend = !COMPARABLE_SIZE_RATIOS.contains(&(a.number() / b.number()).abs())
        && !claimed.sentence_cues.has(Cue::Total);
    let factor = if are_ends_of_change || has_tiny_addend {
        UNLIKELY_PAIR
    } else {
        USUAL_PAIR
    };
    a.weight * b.weight * a.pairing_weight(b).min(1.0) * factor
}

/// Tries the sum and the mean of `addends`: `12 + 20` and `(12 + 20) / 2`.
fn try_addends(scorer: &mut FormulaScorer, addends: &[&Operand], priors: SumPriors, weight: f64) {
    let unit = scorer.quantity;
    let sum: f64 = addends.iter().map(|addend| addend.in_unit_of(&unit)).sum();
    let scale = addends
        .iter()
        .map(|addend| addend.scale())
        .fold(1.0, f64::max);
    let sum_text = || {
        let texts: Vec<String> = addends
            .iter()
            .map(|addend| addend.format_as(addend.in_unit_of(&unit)))
            .collect();
        texts.join(" + ")
    };

    scorer.consider_scaled(sum, scale, priors.total * weight, |result| {
        Calculation::new(sum_text(), result, addends)
    });
    let mean = sum / addends.len() as f64;
    scorer.consider_scaled(mean, scale, priors.average * weight, |result| {
        let formula = format!("({}) / {}", sum_text(), addends.len());
        Calculation::new(formula, result, addends)
    });
}

/// Tries an opening figure with two smaller ones of its line: "stock 100, in 30, out 20" leaves
/// `100 + 30 - 20`, and "budget 100, rent 30, food 20" leaves `100 - 30 - 20`.
pub fn try_balances(scorer: &mut FormulaScorer, amounts: &[&Operand]) {
    let stated = stated_figures(amounts, MAX_TRIPLE_OPERANDS);
    for (opening, first) in comparable_pairs(&stated) {
        if opening.is_on_same_line(first) && first.number() < opening.number() {
            for second in &stated {
                if second.is_on_same_line(opening)
                    && !second.is_same_as(first)
                    && second.number() < opening.number()
                {
                    try_balance(scorer, [opening, first, second]);
                }
            }
        }
    }
}

fn try_balance(scorer: &mut FormulaScorer, operands: [&Operand; 3]) {
    const PRIOR: f64 = 0.08;
    /// Beside a word such as "left", taking both figures off is this many times as likely as
    /// adding one. With no such word, the two are about even.
    const REMAINDER_FACTOR: f64 = 3.0;
    const REMAINDER_WITHOUT_CUE: f64 = 0.3;

    let [opening, first, second] = operands;
    let [a, b, c] = operands.map(|operand| operand.in_unit_of(&scorer.quantity));
    let explain = |sign: char, result: f64| {
        let formula = format!(
            "{} {sign} {} - {}",
            opening.format_as(a),
            first.format_as(b),
            second.format_as(c)
        );
        Calculation::new(formula, result, &operands).with_confidence(FormulaConfidence::Guess)
    };

    let weight = PRIOR * (opening.weight * first.weight * second.weight).min(1.0);
    scorer.consider(a + b - c, weight, |result| explain('+', result));

    let remainder_prior = cue_weight(scorer.claimed, &[Cue::Rest], REMAINDER_WITHOUT_CUE);
    let remainder_weight = weight * remainder_prior * REMAINDER_FACTOR;
    scorer.consider(a - b - c, remainder_weight, |result| explain('-', result));
}
