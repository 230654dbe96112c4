//! The formulas of a percentage, of percentage points and of a multiple.

use super::amounts::{self, Change};
use super::odds::Odds;
use super::operands::{Operand, Pool};
use super::{Calculation, named};
use crate::gate::reading::{Cue, Measure};

const MOST_OPERANDS: usize = 28;

pub fn offer(odds: &mut Odds, pool: &Pool) {
    let claimed = odds.claimed;
    let changes = [Cue::Change, Cue::Rise, Cue::Fall];
    let change = if odds.quantity.signed { 1.0 } else { named(claimed, &changes, 0.04) };
    let amounts = pool.amounts_and_sums(MOST_OPERANDS, |measure| !measure.is_share() && measure != Measure::Multiple);
    let percents = pool.amounts(MOST_OPERANDS / 2, |measure| measure == Measure::Percent);
    match odds.quantity.measure {
        Measure::Percent => {
            let directed = odds.quantity.signed || claimed.near.has_any(&[Cue::Rise, Cue::Fall]);
            let share = if claimed.near.has(Cue::Share) && !odds.quantity.signed { 1.0 } else { 0.6 };
            let share = if claimed.near.has(Cue::Shift) { 0.1 } else { share };
            let share = if directed && !claimed.near.has(Cue::Share) { 0.1 } else { share };
            for (a, b) in pairs(&amounts) {
                growth(odds, a, b, change);
                let is_over_new_end = directed && a.is_result && a.spots.len() == 2 && a.spots[0] == b.origin.spot;
                if is_over_new_end || a.addends.is_some() && a.overlaps(b) && a.number() > b.number() {
                    continue;
                }
                ratio(odds, a, b, share * as_part(a, b), 100.0);
            }
            for (a, b) in pairs(&percents) {
                growth(odds, a, b, change * 0.2);
                amounts::difference(odds, a, b, change * 0.3);
            }
            of_percentages(odds, pool, &percents);
        }
        Measure::Multiple => {
            for (a, b) in pairs(&amounts).chain(pairs(&percents)) {
                let upward = if a.in_unit_of(&b.quantity.unwrap_or(odds.quantity)) > b.number() { 1.0 } else { 0.1 };
                let upward = if a.overlaps(b) { 0.0 } else { upward };
                ratio(odds, a, b, upward * a.pairing(b), 1.0);
            }
        }
        _ => {
            // Points may be the gap between two scores as well as between two percentages.
            for (a, b) in pairs(&percents) {
                amounts::difference(odds, a, b, 1.0);
            }
        }
    }
}

/// A ratio that is written as a fraction of one, as in "a margin of 0.32".
pub fn offer_ratios(odds: &mut Odds, pool: &Pool) {
    if odds.claimed.far.has(Cue::Share) && odds.quantity.measure == Measure::Bare && odds.quantity.step < 1.0 {
        for (a, b) in pairs(&pool.amounts(MOST_OPERANDS / 2, |measure| !measure.is_share())) {
            ratio(odds, a, b, 0.5 * as_part(a, b), 1.0);
        }
    }
}

/// Each ordered pair of operands that can be compared.
pub fn pairs<'a>(operands: &'a [&Operand]) -> impl Iterator<Item = (&'a Operand, &'a Operand)> {
    let all = operands.iter().flat_map(move |a| operands.iter().map(move |b| (*a, *b)));
    all.filter(|(a, b)| !std::ptr::eq(*a, *b) && a.measure().zip(b.measure()).is_some_and(|(a, b)| a.goes_with(b)))
}

/// How natural it is that `part` is a share of `whole`.
fn as_part(part: &Operand, whole: &Operand) -> f64 {
    // Days and scores are not what a percentage is usually of.
    let is_odd = [part, whole].iter().any(|operand| {
        operand.measure() == Some(Measure::Seconds)
            || !operand.is_own && operand.number() < 10.0 && whole.number() < 10.0
    });
    let size = whole.quantity.map_or(f64::NAN, |unit| (part.in_unit_of(&unit) / unit.number).abs());
    let is_above = |part: &Operand| part.origin.parent == Some(whole.origin.spot.line);
    let is_addend = whole.spots.contains(&part.origin.spot) || whole.is_sum() && part.is_in_column_of(whole);
    let by_place = if whole.parts.contains(&part.origin.spot) || is_addend && whole.addends.is_none() {
        1.8
    } else if is_addend || whole.is_a_base {
        1.2
    } else if is_above(part) || !whole.parts.is_empty() || whole.has(Cue::Total) || whole.is_given {
        part.pairing(whole).max(0.8)
    } else if part.is_in_column_of(whole) && !part.is_on_line_of(whole) && !whole.is_own {
        part.pairing(whole) * 0.4
    } else {
        part.pairing(whole).max(0.25)
    };
    // The words name the part, and seldom the whole.
    let least = if whole.parts.is_empty() && !whole.is_a_base { 0.3 } else { 0.7 };
    let unnamed = whole.weight.max(least) / whole.weight;
    let unnamed = if whole.addends.is_some() && !whole.is_in_column_of(part) { 1.0 } else { unnamed };
    let by_size = match size {
        0.0..=1.0 => 1.0,
        1.0..=2.0 => 0.25,
        _ if part.is_on_line_of(whole) => 0.25,
        _ => 0.02,
    };
    let by_size = if is_odd { by_size * 0.3 } else { by_size };
    by_place * unnamed * by_size * if part.addends.is_some() && part.origin.cell.is_none() { 0.4 } else { 1.0 }
}

fn ratio(odds: &mut Odds, above: &Operand, below: &Operand, weight: f64, factor: f64) {
    let Some(unit) = below.quantity else { return };
    let number = above.in_unit_of(&unit);
    let explain =
        |result| Calculation::new(format!("{} / {}", above.shown(number), below.text()), result, &[above, below]);
    // Any small share rounds to nothing.
    if odds.quantity.number != 0.0 {
        odds.offer(number / unit.number * factor, weight * above.weight * below.weight * above.row_fit(below), explain);
    }
}

fn growth(odds: &mut Odds, old: &Operand, new: &Operand, prior: f64) {
    let Some(unit) = old.quantity else { return };
    let (from, to) = (unit.number, new.in_unit_of(&unit));
    let number = (to - from) / from * 100.0;
    let change = Change::of(odds, old, new, number, true);
    let explain = |result| {
        let (new_text, old_text) = (new.shown(to), old.text());
        let difference =
            if result == number || change.reversed { [&new_text, &old_text] } else { [&old_text, &new_text] };
        let formula = format!("({} - {}) / {old_text}", difference[0], difference[1]);
        change.explain(formula, result, &[new, old])
    };
    odds.offer_change(
        if change.reversed && odds.quantity.signed { -number } else { number },
        1.0,
        prior * change.weight,
        explain,
    );
}

/// What is left of 100%, and the sum or the mean of several percentages.
fn of_percentages(odds: &mut Odds, pool: &Pool, percents: &[&Operand]) {
    let claimed = odds.claimed;
    for percent in percents.iter().filter(|percent| (0.0..100.0).contains(&percent.number())) {
        let weight = named(claimed, &[Cue::Rest, Cue::Not], 0.1) * percent.weight;
        odds.offer(100.0 - percent.number(), weight, |result| {
            Calculation::new(format!("100% - {}", percent.text()), result, &[percent])
        });
    }
    amounts::sums(odds, pool, percents);
}
