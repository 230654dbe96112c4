//! The formulas of a percentage, of percentage points and of a multiple.

use super::amounts::{self, OperandChange};
use super::chance::FormulaScorer;
use super::operands::{Operand, OperandPool};
use super::{Calculation, cue_weight};
use crate::evidence::reading::{Cue, Measure};

const MOST_OPERANDS: usize = 28;

pub fn try_share_formulas(odds: &mut FormulaScorer, pool: &OperandPool) {
    let claimed = odds.claimed;
    let changes = [Cue::Change, Cue::Rise, Cue::Fall];
    let change = if odds.quantity.has_sign {
        1.0
    } else {
        cue_weight(claimed, &changes, 0.04)
    };
    let amounts = pool.top_amounts_and_sums(MOST_OPERANDS, |measure| {
        !measure.is_share() && measure != Measure::Multiple
    });
    let percents = pool.top_amounts(MOST_OPERANDS / 2, |measure| measure == Measure::Percent);
    match odds.quantity.measure {
        Measure::Percent => {
            let directed =
                odds.quantity.has_sign || claimed.near_cues.has_any(&[Cue::Rise, Cue::Fall]);
            let share = if claimed.near_cues.has(Cue::Share) && !odds.quantity.has_sign {
                1.0
            } else {
                0.6
            };
            let share = if claimed.near_cues.has(Cue::Shift) {
                0.1
            } else {
                share
            };
            let share = if directed && !claimed.near_cues.has(Cue::Share) {
                0.1
            } else {
                share
            };
            for (a, b) in comparable_pairs(&amounts) {
                growth(odds, a, b, change);
                let is_over_new_end = directed
                    && a.is_computed
                    && a.source_spans.len() == 2
                    && a.source_spans[0] == b.source_fact.span;
                if is_over_new_end
                    || a.addends_text.is_some() && a.overlaps(b) && a.number() > b.number()
                {
                    continue;
                }
                ratio(odds, a, b, share * as_part(a, b), 100.0);
            }
            for (a, b) in comparable_pairs(&percents) {
                growth(odds, a, b, change * 0.2);
                amounts::try_difference(odds, a, b, change * 0.3);
            }
            of_percentages(odds, pool, &percents);
        }
        Measure::Multiple => {
            for (a, b) in comparable_pairs(&amounts).chain(comparable_pairs(&percents)) {
                let upward = if a.in_unit_of(&b.quantity.unwrap_or(odds.quantity)) > b.number() {
                    1.0
                } else {
                    0.1
                };
                let upward = if a.overlaps(b) { 0.0 } else { upward };
                ratio(odds, a, b, upward * a.pairing_weight(b), 1.0);
            }
        }
        _ => {
            // Points may be the gap between two scores as well as between two percentages.
            for (a, b) in comparable_pairs(&percents) {
                amounts::try_difference(odds, a, b, 1.0);
            }
        }
    }
}

/// A ratio that is written as a fraction of one, as in "a margin of 0.32".
pub fn try_ratio_formulas(odds: &mut FormulaScorer, pool: &OperandPool) {
    if odds.claimed.sentence_cues.has(Cue::Share)
        && odds.quantity.measure == Measure::Unitless
        && odds.quantity.precision < 1.0
    {
        for (a, b) in
            comparable_pairs(&pool.top_amounts(MOST_OPERANDS / 2, |measure| !measure.is_share()))
        {
            ratio(odds, a, b, 0.5 * as_part(a, b), 1.0);
        }
    }
}

/// Each ordered pair of operands that can be compared.
pub fn comparable_pairs<'a>(
    operands: &'a [&Operand],
) -> impl Iterator<Item = (&'a Operand, &'a Operand)> {
    let all = operands
        .iter()
        .flat_map(move |a| operands.iter().map(move |b| (*a, *b)));
    all.filter(|(a, b)| {
        !std::ptr::eq(*a, *b)
            && a.measure()
                .zip(b.measure())
                .is_some_and(|(a, b)| a.is_compatible_with(b))
    })
}

/// How natural it is that `part` is a share of `whole`.
fn as_part(part: &Operand, whole: &Operand) -> f64 {
    // Days and scores are not what a percentage is usually of.
    let is_odd = [part, whole].iter().any(|operand| {
        operand.measure() == Some(Measure::Seconds)
            || !operand.is_in_claim && operand.number() < 10.0 && whole.number() < 10.0
    });
    let size = whole.quantity.map_or(f64::NAN, |unit| {
        (part.in_unit_of(&unit) / unit.number).abs()
    });
    let is_above =
        |part: &Operand| part.source_fact.parent_line == Some(whole.source_fact.span.line);
    let is_addend = whole.source_spans.contains(&part.source_fact.span)
        || whole.is_sum() && part.is_in_same_column(whole);
    let by_place = if whole.addend_spans.contains(&part.source_fact.span)
        || is_addend && whole.addends_text.is_none()
    {
        1.8
    } else if is_addend || whole.is_share_base {
        1.2
    } else if is_above(part)
        || !whole.addend_spans.is_empty()
        || whole.has_cue(Cue::Total)
        || whole.is_given
    {
        part.pairing_weight(whole).max(0.8)
    } else if part.is_in_same_column(whole) && !part.is_on_same_line(whole) && !whole.is_in_claim {
        part.pairing_weight(whole) * 0.4
    } else {
        part.pairing_weight(whole).max(0.25)
    };
    // The words name the part, and seldom the whole.
    let least = if whole.addend_spans.is_empty() && !whole.is_share_base {
        0.3
    } else {
        0.7
    };
    let unnamed = whole.weight.max(least) / whole.weight;
    let unnamed = if whole.addends_text.is_some() && !whole.is_in_same_column(part) {
        1.0
    } else {
        unnamed
    };
    let by_size = match size {
        0.0..=1.0 => 1.0,
        1.0..=2.0 => 0.25,
        _ if part.is_on_same_line(whole) => 0.25,
        _ => 0.02,
    };
    let by_size = if is_odd { by_size * 0.3 } else { by_size };
    by_place
        * unnamed
        * by_size
        * if part.addends_text.is_some() && part.source_fact.cell.is_none() {
            0.4
        } else {
            1.0
        }
}

fn ratio(odds: &mut FormulaScorer, above: &Operand, below: &Operand, weight: f64, factor: f64) {
    let Some(unit) = below.quantity else { return };
    let number = above.in_unit_of(&unit);
    let explain = |result| {
        Calculation::new(
            format!("{} / {}", above.format_number(number), below.to_text()),
            result,
            &[above, below],
        )
    };
    // Any small share rounds to nothing.
    if odds.quantity.number != 0.0 {
        odds.consider(
            number / unit.number * factor,
            weight * above.weight * below.weight * above.named_row_weight(below),
            explain,
        );
    }
}

fn growth(odds: &mut FormulaScorer, old: &Operand, new: &Operand, prior: f64) {
    let Some(unit) = old.quantity else { return };
    let (from, to) = (unit.number, new.in_unit_of(&unit));
    let number = (to - from) / from * 100.0;
    let change = OperandChange::between(odds, old, new, number, true);
    let explain = |result| {
        let (new_text, old_text) = (new.format_number(to), old.to_text());
        let difference = if result == number || change.is_reversed {
            [&new_text, &old_text]
        } else {
            [&old_text, &new_text]
        };
        let formula = format!("({} - {}) / {old_text}", difference[0], difference[1]);
        change.to_calculation(formula, result, &[new, old])
    };
    odds.consider_change(
        if change.is_reversed && odds.quantity.has_sign {
            -number
        } else {
            number
        },
        1.0,
        prior * change.weight,
        explain,
    );
}

/// What is left of 100%, and the sum or the mean of several percentages.
fn of_percentages(odds: &mut FormulaScorer, pool: &OperandPool, percents: &[&Operand]) {
    let claimed = odds.claimed;
    for percent in percents
        .iter()
        .filter(|percent| (0.0..100.0).contains(&percent.number()))
    {
        let weight = cue_weight(claimed, &[Cue::Rest, Cue::Not], 0.1) * percent.weight;
        odds.consider(100.0 - percent.number(), weight, |result| {
            Calculation::new(format!("100% - {}", percent.to_text()), result, &[percent])
        });
    }
    amounts::try_sums_and_averages(odds, pool, percents);
}
