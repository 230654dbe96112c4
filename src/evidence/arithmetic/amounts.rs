//! The one-step formulas of an amount: sums, averages, differences, products and quotients.

use super::chance::FormulaScorer;
use super::groups::AddendGroup;
use super::operands::{Operand, OperandPool};
use super::shares::comparable_pairs;
use super::{Calculation, FormulaConfidence, cue_weight};
use crate::evidence::reading::{ChangeEnd, Cue, Measure, format_with_commas};

const MOST_OPERANDS: usize = 24;
/// Any two or three of this many operands may be added.
const MOST_ADDENDS: usize = 8;
const SMALL_COUNT: f64 = 10.0;

pub fn try_amount_formulas(odds: &mut FormulaScorer, pool: &OperandPool) {
    let (claimed, own) = (odds.claimed, odds.quantity.measure);
    let alike = pool.top_amounts_and_sums(MOST_OPERANDS, |measure| measure.is_compatible_with(own));
    try_sums_and_averages(odds, pool, &alike);
    let change = cue_weight(
        claimed,
        &[Cue::Change, Cue::Rise, Cue::Fall, Cue::Rest],
        if pool.is_prose { 0.005 } else { 0.15 },
    );
    // "Rose to 50" states the new value, and not the change.
    let change = match claimed.change_end {
        Some(ChangeEnd::Old) => 0.0,
        Some(ChangeEnd::New) => change * 0.3,
        None => change,
    };
    for (a, b) in comparable_pairs(&alike) {
        try_difference(
            odds,
            a,
            b,
            if odds.quantity.has_sign { 1.0 } else { change },
        );
    }
    balances(odds, &alike);
    products(odds, pool, &alike);
    quotients(odds, pool, &alike);
}

/// A change from one operand to another.
pub struct OperandChange {
    pub weight: f64,
    /// Whether it goes the other way than the claim's words say.
    pub is_reversed: bool,
    /// Whether the words name both operands, and which comes first.
    is_named: bool,
}

impl OperandChange {
    /// `number` is the change from `old` to `new`. A `relative` one would have another size the other way round.
    pub fn between(
        odds: &FormulaScorer,
        old: &Operand,
        new: &Operand,
        number: f64,
        relative: bool,
    ) -> Self {
        let (claimed, own) = (odds.claimed, odds.quantity);
        let is_near = claimed.near_cues.has_any(&[Cue::Rise, Cue::Fall]);
        let cues = if is_near {
            claimed.near_cues
        } else {
            claimed.sentence_cues
        };
        let is_worded = cues.has(Cue::Rise) != cues.has(Cue::Fall) && !own.has_sign;
        // A "change" with no sign is a rise.
        let is_implied = claimed.sentence_cues.has(Cue::Shift)
            || cues.has(Cue::Rise) && cues.has(Cue::Fall) && is_near;
        let rises = if is_worded {
            cues.has(Cue::Rise)
        } else {
            own.number >= 0.0
        };
        let disagrees =
            (is_worded || own.has_sign || is_implied) && number != 0.0 && rises != (number > 0.0);
        // "Q1 was lower than Q2" measures back in time, which only words of comparison can do.
        let is_about_new = new.is_in_claim && (!old.is_in_claim || old.fact.change_end.is_some());
        let is_about_old = old.is_in_claim && (!new.is_in_claim || new.fact.change_end.is_some());
        // In "85%, five points above the target", the figure that comes first is the one that is measured.
        let leads = |operand: &Operand| {
            operand.is_in_claim
                && operand.fact.change_end != Some(ChangeEnd::Old)
                && operand.fact.span.range.end < claimed.span.range.start
        };
        let compares = claimed.sentence_cues.has_any(&[Cue::Change, Cue::Rest]);
        let is_gap = is_worded && is_near && (compares || old.fact.is_share_or_multiple());
        let by_wording =
            if is_gap && old.is_in_claim != new.is_in_claim && (leads(old) || leads(new)) {
                Some(new.is_in_claim)
            } else {
                None
            };
        let order = old.is_before(new).or(by_wording);
        let reversed = disagrees
            && order == Some(true)
            && (!is_worded || is_near && (relative || is_about_new || !compares));
        let by_order = match order {
            _ if old.overlaps(new) => 0.0,
            _ if reversed => 0.4,
            // A growth rate over the later figure is the commonest slip of all.
            _ if disagrees && relative => 0.0,
            _ if disagrees => 0.02,
            Some(true) => 1.5,
            Some(false)
                if is_worded && (is_about_new || compares && !relative && !is_about_old) =>
            {
                0.3
            }
            Some(false) if is_worded || own.has_sign || is_implied || relative => 0.0,
            Some(false) => 0.3,
            None if is_worded || own.has_sign => 1.0,
            None => 0.6,
        };
        let weight = old.weight
            * new.weight
            * old.pairing_weight(new)
            * old.named_row_weight(new)
            * by_order;
        let is_change = claimed
            .near_cues
            .has_any(&[Cue::Change, Cue::Rise, Cue::Fall]);
        Self {
            weight,
            is_reversed: reversed,
            is_named: is_change && order == Some(true) && weight >= 1.0,
        }
    }

    pub fn to_calculation(
        &self,
        formula: String,
        result: f64,
        operands: &[&Operand],
    ) -> Calculation {
        let calculation = Calculation::new(formula, result, operands);
        let is_evident = self.is_named && calculation.confidence == FormulaConfidence::Plausible;
        let plainness = if is_evident {
            FormulaConfidence::Evident
        } else {
            calculation.confidence
        };
        Calculation {
            is_reversed: self.is_reversed,
            confidence: plainness,
            ..calculation
        }
    }
}

pub fn try_difference(odds: &mut FormulaScorer, old: &Operand, new: &Operand, prior: f64) {
    let unit = odds.quantity;
    // Percentage points are in the unit of the percentages.
    let size = if unit.measure == Measure::Points {
        unit.unit_size
    } else {
        1.0
    };
    let (from, to) = (old.in_unit_of(&unit), new.in_unit_of(&unit));
    // Taking a trifle from a large number gives just what a slip in copying it would.
    let is_trifle = from.abs().min(to.abs()) < from.abs().max(to.abs()) / 50.0;
    let prior = match is_trifle {
        true if prior < 1.0 => 0.0,
        true => 0.1,
        false => prior,
    };
    let change = OperandChange::between(odds, old, new, to - from, false);
    let explain = |result: f64| {
        let (first, second) = if (result < 0.0) == (to < from) || change.is_reversed {
            ((new, to), (old, from))
        } else {
            ((old, from), (new, to))
        };
        let formula = format!(
            "{} - {}",
            first.0.format_number(first.1),
            second.0.format_number(second.1)
        );
        change.to_calculation(formula, result, &[new, old])
    };
    let number = if change.is_reversed && unit.has_sign {
        from - to
    } else {
        to - from
    };
    odds.consider_change(
        number / size,
        old.scale().max(new.scale()),
        prior * change.weight,
        explain,
    );
}

/// Totals and averages: of a group, and of any two or three of the likeliest operands.
pub fn try_sums_and_averages(odds: &mut FormulaScorer, pool: &OperandPool, alike: &[&Operand]) {
    let (claimed, unit) = (odds.claimed, odds.quantity);
    let in_total_row = claimed
        .cell
        .as_ref()
        .is_some_and(|cell| cell.is_in_total_row);
    let is_change = claimed
        .near_cues
        .has_any(&[Cue::Rise, Cue::Fall, Cue::Average])
        && claimed.change_end.is_none()
        || unit.has_sign;
    let unnamed = if pool.is_prose {
        0.005
    } else if unit.measure.is_share() || is_change {
        0.05
    } else {
        0.45
    };
    let total = if in_total_row {
        1.0
    } else {
        cue_weight(claimed, &[Cue::Total], unnamed)
    };
    let average = cue_weight(claimed, &[Cue::Average], 0.01);
    for group in pool.groups.iter().filter(|group| {
        group
            .sum
            .measure()
            .is_some_and(|own| own.is_compatible_with(unit.measure))
    }) {
        let sum = &group.sum;
        let total = if sum.is_row_count {
            1.0
        } else if group.has_comparable_members() {
            total
        } else {
            total * 0.2
        };
        if sum.is_row_count && !unit.measure.is_count() {
            continue;
        }
        let number = sum.in_unit_of(&unit);
        let plainness = |cue: Cue| {
            let is_named = claimed.near_cues.has(cue)
                && (cue == Cue::Average || !claimed.near_cues.has(Cue::Average));
            if !group.is_complete_set || sum.is_row_count || !group.has_comparable_members() {
                FormulaConfidence::Guess
            } else if is_named
                && !group.is_picked_from_mixed_lines
                && !in_total_row
                && (group.member_count > 2
                    || sum.is_in_claim
                    || !sum.is_guessed_sum
                    || pool.operands.len() <= 4)
            {
                FormulaConfidence::Evident
            } else {
                FormulaConfidence::Plausible
            }
        };
        let addends = sum.to_text();
        let plain = addends
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .unwrap_or(&addends);
        odds.consider_scaled(number, sum.scale(), total * sum.weight, |result| {
            Calculation {
                first_addend: Some(sum.source_fact.clone()),
                confidence: plainness(Cue::Total),
                ..Calculation::new(plain.to_owned(), result, &[sum])
            }
        });
        if group.member_count > 1 {
            odds.consider_scaled(
                number / group.member_count as f64,
                sum.scale(),
                average * sum.weight,
                |result| Calculation {
                    confidence: plainness(Cue::Average),
                    ..Calculation::new(
                        format!("{addends} / {}", group.member_count),
                        result,
                        &[sum],
                    )
                },
            );
            median(odds, group);
            weighted_average(odds, pool, group, average);
        }
    }
    let stated: Vec<&Operand> = alike
        .iter()
        .copied()
        .filter(|operand| operand.addends_text.is_none())
        .collect();
    for (index, a) in stated.iter().enumerate().take(2 * MOST_ADDENDS) {
        for (next, b) in stated
            .iter()
            .enumerate()
            .take(2 * MOST_ADDENDS)
            .skip(index + 1)
        {
            let is_change = a.is_on_same_line(b)
                && (a.fact.change_end.is_some() || b.fact.change_end.is_some());
            // Adding a trifle gives just what a slip in copying would.
            let is_trifle = !(0.04..25.0).contains(&(a.number() / b.number()).abs())
                && !claimed.sentence_cues.has(Cue::Total);
            let weight = a.weight
                * b.weight
                * a.pairing_weight(b).min(1.0)
                * if is_change || is_trifle { 0.04 } else { 0.4 };
            add(odds, &[a, b], total * weight, average * weight);
            for c in stated.iter().take(MOST_ADDENDS).skip(next + 1) {
                let weight = weight
                    * c.weight.min(1.0)
                    * c.pairing_weight(a).max(c.pairing_weight(b)).min(1.0)
                    * 0.3;
                add(odds, &[a, b, c], total * weight, average * weight);
            }
        }
    }
}

/// An opening figure, plus what came in, less what went out: three values of one line.
fn balances(odds: &mut FormulaScorer, alike: &[&Operand]) {
    let unit = odds.quantity;
    let stated: Vec<&Operand> = alike
        .iter()
        .copied()
        .filter(|operand| operand.addends_text.is_none())
        .take(MOST_ADDENDS)
        .collect();
    for (a, b) in
        comparable_pairs(&stated).filter(|(a, b)| a.is_on_same_line(b) && a.number() > b.number())
    {
        for c in stated.iter().filter(|c| {
            c.is_on_same_line(a)
                && !std::ptr::eq(**c, a)
                && !std::ptr::eq(**c, b)
                && c.number() < a.number()
        }) {
            let [x, y, z] = [a, b, c].map(|operand| operand.in_unit_of(&unit));
            let weight = 0.08 * (a.weight * b.weight * c.weight).min(1.0);
            let explain = |sign: char, result: f64| {
                let formula = format!(
                    "{} {sign} {} - {}",
                    a.format_number(x),
                    b.format_number(y),
                    c.format_number(z)
                );
                Calculation {
                    confidence: FormulaConfidence::Guess,
                    ..Calculation::new(formula, result, &[a, b, c])
                }
            };
            odds.consider(x + y - z, weight, |result| explain('+', result));
            odds.consider(
                x - y - z,
                weight * cue_weight(odds.claimed, &[Cue::Rest], 0.3) * 3.0,
                |result| explain('-', result),
            );
        }
    }
}

fn add(odds: &mut FormulaScorer, addends: &[&Operand], as_total: f64, as_average: f64) {
    let unit = odds.quantity;
    let sum: f64 = addends.iter().map(|addend| addend.in_unit_of(&unit)).sum();
    let shown = || {
        addends
            .iter()
            .map(|addend| addend.format_number(addend.in_unit_of(&unit)))
            .collect::<Vec<_>>()
            .join(" + ")
    };
    let scale = addends
        .iter()
        .map(|addend| addend.scale())
        .fold(1.0, f64::max);
    odds.consider_scaled(sum, scale, as_total, |result| {
        Calculation::new(shown(), result, addends)
    });
    odds.consider_scaled(sum / addends.len() as f64, scale, as_average, |result| {
        Calculation::new(
            format!("({}) / {}", shown(), addends.len()),
            result,
            addends,
        )
    });
}

fn median(odds: &mut FormulaScorer, group: &AddendGroup) {
    if !odds.claimed.sentence_cues.has(Cue::Median) || group.members.is_empty() {
        return;
    }
    let mut numbers: Vec<f64> = group
        .members
        .iter()
        .map(|member| member.in_unit_of(&odds.quantity))
        .collect();
    numbers.sort_by(f64::total_cmp);
    let middle = (numbers[numbers.len() / 2] + numbers[(numbers.len() - 1) / 2]) / 2.0;
    odds.consider(middle, group.sum.weight, |result| {
        let shown: Vec<String> = numbers
            .iter()
            .map(|number| format_with_commas(*number, 4))
            .collect();
        Calculation::new(
            format!("median({})", shown.join("; ")),
            result,
            &[&group.sum],
        )
    });
}

/// The mean of one column, weighted by another column of the same rows. Without the division it is a sum of products.
fn weighted_average(
    odds: &mut FormulaScorer,
    pool: &OperandPool,
    group: &AddendGroup,
    average: f64,
) {
    let same_rows = |other: &&AddendGroup| {
        let rows = group.members.iter().zip(&other.members);
        let are_counts = other
            .sum
            .measure()
            .is_some_and(|measure| !measure.is_money() && !measure.is_share());
        let is_beside = rows.into_iter().all(|(a, b)| {
            a.source_fact.is_on_same_line(&b.source_fact)
                && a.source_fact.span != b.source_fact.span
        });
        are_counts
            && group.members.len() > 1
            && group.members.len() == other.members.len()
            && is_beside
    };
    for weights in pool.groups.iter().filter(same_rows) {
        let rows = || group.members.iter().zip(&weights.members);
        let sum: f64 = rows()
            .map(|(value, weight)| value.number() * weight.number())
            .sum();
        let shown = || {
            rows()
                .map(|(a, b)| format!("{} * {}", a.to_text(), b.to_text()))
                .collect::<Vec<_>>()
                .join(" + ")
        };
        let (operands, weight) = (
            [&group.sum, &weights.sum],
            group.sum.weight * weights.sum.weight.clamp(0.3, 1.0),
        );
        odds.consider(
            sum / weights.sum.number(),
            average.max(0.1) * weight * 0.5,
            |result| {
                Calculation::new(
                    format!("({}) / {}", shown(), weights.sum.to_text()),
                    result,
                    &operands,
                )
            },
        );
        odds.consider(
            sum,
            cue_weight(odds.claimed, &[Cue::Total, Cue::Cost], 0.1) * weight * 0.5,
            |result| Calculation::new(shown(), result, &operands),
        );
    }
}

/// Whether a measure can be the number of things that a price or a rate is for.
pub fn can_be_multiplier(measure: Measure) -> bool {
    !measure.is_money() && !measure.is_share()
}

/// How natural it is to multiply `rate` by `count`.
pub fn rate_times_count_weight(rate: &Operand, count: &Operand) -> f64 {
    let is_rate = rate.has_cue(Cue::Per)
        || rate.has_cue(Cue::Monthly) && count.measure() == Some(Measure::Months);
    let by_place = if count.is_in_claim || count.is_given || rate.is_on_same_line(count) {
        0.8
    } else {
        0.15
    };
    let named = (by_place + rate.label_similarity(count)).min(1.2) * count.weight.max(0.3);
    let is_other_kind = rate.measure().is_some_and(|measure| !measure.is_count())
        && rate.measure() != count.measure();
    if is_rate {
        named
    } else if is_other_kind {
        named * 0.3
    } else {
        named * 0.08
    }
}

fn products(odds: &mut FormulaScorer, pool: &OperandPool, alike: &[&Operand]) {
    let (claimed, unit) = (odds.claimed, odds.quantity);
    let prior = cue_weight(claimed, &[Cue::Total, Cue::Cost], 0.5);
    let factors = pool.top_amounts_and_sums(MOST_OPERANDS, can_be_multiplier);
    // A percentage of something gives nearly any small count, and "from 640" is where a change starts.
    let takes_percent = claimed.change_end != Some(ChangeEnd::Old)
        && !(unit.measure.is_count() && unit.number < SMALL_COUNT && unit.scale == 1.0);
    let percents = pool.top_amounts(MOST_OPERANDS / 3, |measure| {
        takes_percent && measure == Measure::Percent
    });
    for base in alike.iter().filter(|base| base.number() != 1.0) {
        let number = base.in_unit_of(&unit);
        let mut times = |factor: f64, weight: f64, shown: &dyn Fn() -> String, other: &Operand| {
            odds.consider(number * factor, weight * base.weight, |result| {
                let calculation = Calculation::new(
                    format!("{} {}", base.format_number(number), shown()),
                    result,
                    &[base, other],
                );
                // A percentage in the same sentence is as often about something else.
                let most = if other.fact.is_share_or_multiple() {
                    FormulaConfidence::Plausible
                } else {
                    FormulaConfidence::Evident
                };
                Calculation {
                    confidence: calculation.confidence.min(most),
                    ..calculation
                }
            });
        };
        for count in factors
            .iter()
            .filter(|count| !std::ptr::eq(**count, *base) && count.number() != 1.0)
        {
            times(
                count.number(),
                prior * rate_times_count_weight(base, count),
                &|| format!("* {}", count.to_text()),
                count,
            );
            // "8 people x 6 hours x $45" is one product.
            let is_beside =
                |other: &&&Operand| other.is_on_same_line(base) && other.is_on_same_line(count);
            let later = factors
                .iter()
                .skip_while(|other| !std::ptr::eq(**other, *count))
                .skip(1);
            for other in later
                .filter(is_beside)
                .filter(|other| base.has_cue(Cue::Per) && !std::ptr::eq(**other, *base))
            {
                let weight = prior
                    * rate_times_count_weight(base, count)
                        .min(rate_times_count_weight(base, other))
                    * 0.5;
                times(
                    count.number() * other.number(),
                    weight,
                    &|| format!("* {} * {}", count.to_text(), other.to_text()),
                    other,
                );
            }
        }
        for percent in &percents {
            let (share, weight) = (
                percent.number().abs() / 100.0,
                percent.weight * base.pairing_weight(percent).clamp(0.3, 1.0),
            );
            let shown = format!("{}%", format_with_commas(share * 100.0, 4));
            let is_cut = percent.has_cue(Cue::Fall) || percent.number() < 0.0;
            let weight = if unit.measure.is_money() {
                weight * 0.5
            } else {
                weight * 0.25
            };
            times(share, weight, &|| format!("* {shown}"), percent);
            times(
                1.0 - share,
                weight * if is_cut { 1.0 } else { 0.2 },
                &|| format!("* (1 - {shown})"),
                percent,
            );
            times(
                1.0 + share,
                weight * if is_cut { 0.05 } else { 0.6 },
                &|| format!("* (1 + {shown})"),
                percent,
            );
            times(
                1.0 / (1.0 + share),
                weight * 0.05,
                &|| format!("/ (1 + {shown})"),
                percent,
            );
        }
        let is_monthly = base.has_cue(Cue::Monthly)
            || base.source_fact.sentence_cues.has(Cue::Monthly)
            || base.fact.sentence_cues.has(Cue::Monthly);
        times(
            12.0,
            cue_weight(claimed, &[Cue::Yearly], 0.02) * if is_monthly { 1.0 } else { 0.2 },
            &|| "* 12".into(),
            base,
        );
        times(
            1.0 / 12.0,
            cue_weight(claimed, &[Cue::Monthly], 0.0) * if is_monthly { 0.02 } else { 0.3 },
            &|| "/ 12".into(),
            base,
        );
    }
}

fn quotients(odds: &mut FormulaScorer, pool: &OperandPool, alike: &[&Operand]) {
    let (claimed, unit) = (odds.claimed, odds.quantity);
    let prior = cue_weight(
        claimed,
        &[Cue::Per, Cue::Average],
        if claimed.near_cues.has(Cue::Monthly) {
            0.3
        } else {
            0.04
        },
    );
    for count in pool
        .top_amounts_and_sums(MOST_OPERANDS, can_be_multiplier)
        .into_iter()
        .filter(|count| count.number() != 1.0)
    {
        for whole in alike.iter().filter(|whole| !std::ptr::eq(**whole, count)) {
            let number = whole.in_unit_of(&unit);
            let by_place = if count.is_given || count.is_in_claim {
                0.8
            } else {
                whole.pairing_weight(count).min(1.0)
            };
            let by_place = if whole.is_in_same_column(count) {
                0.05
            } else {
                by_place
            };
            odds.consider(
                number / count.number(),
                prior * whole.weight * count.weight.max(0.3) * by_place,
                |result| {
                    Calculation::new(
                        format!("{} / {}", whole.format_number(number), count.to_text()),
                        result,
                        &[whole, count],
                    )
                },
            );
        }
    }
    // How long a sum lasts, or how many it buys.
    if !unit.measure.is_money() {
        let money = pool.top_amounts(MOST_OPERANDS / 2, Measure::is_money);
        for (whole, rate) in comparable_pairs(&money)
            .filter(|(_, rate)| rate.has_cue(Cue::Per) || rate.has_cue(Cue::Monthly))
        {
            odds.consider(
                whole.number() / rate.number(),
                0.15 * whole.weight * rate.weight,
                |result| {
                    Calculation::new(
                        format!("{} / {}", whole.to_text(), rate.to_text()),
                        result,
                        &[whole, rate],
                    )
                },
            );
        }
    }
}
