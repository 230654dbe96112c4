//! The one-step formulas of an amount: sums, averages, differences, products and quotients.

use super::groups::Group;
use super::odds::Odds;
use super::operands::{Operand, Pool};
use super::shares::pairs;
use super::{Calculation, Plainness, named};
use crate::gate::reading::{Age, Cue, Measure, grouped};

const MOST_OPERANDS: usize = 24;
/// Any two or three of this many operands may be added.
const MOST_ADDENDS: usize = 8;
const SMALL_COUNT: f64 = 10.0;

pub fn offer(odds: &mut Odds, pool: &Pool) {
    let (claimed, own) = (odds.claimed, odds.quantity.measure);
    let alike = pool.amounts_and_sums(MOST_OPERANDS, |measure| measure.goes_with(own));
    sums(odds, pool, &alike);
    let change =
        named(claimed, &[Cue::Change, Cue::Rise, Cue::Fall, Cue::Rest], if pool.is_prose { 0.005 } else { 0.15 });
    // "Rose to 50" states the new value, and not the change.
    let change = match claimed.age {
        Some(Age::Old) => 0.0,
        Some(Age::New) => change * 0.3,
        None => change,
    };
    for (a, b) in pairs(&alike) {
        difference(odds, a, b, if odds.quantity.signed { 1.0 } else { change });
    }
    balances(odds, &alike);
    products(odds, pool, &alike);
    quotients(odds, pool, &alike);
}

/// A change from one operand to another.
pub struct Change {
    pub weight: f64,
    /// Whether it goes the other way than the claim's words say.
    pub reversed: bool,
    /// Whether the words name both operands, and which comes first.
    is_named: bool,
}

impl Change {
    /// `number` is the change from `old` to `new`. A `relative` one would have another size the other way round.
    pub fn of(odds: &Odds, old: &Operand, new: &Operand, number: f64, relative: bool) -> Self {
        let (claimed, own) = (odds.claimed, odds.quantity);
        let is_near = claimed.near.has_any(&[Cue::Rise, Cue::Fall]);
        let cues = if is_near { claimed.near } else { claimed.far };
        let is_worded = cues.has(Cue::Rise) != cues.has(Cue::Fall) && !own.signed;
        // A "change" with no sign is a rise.
        let is_implied = claimed.far.has(Cue::Shift) || cues.has(Cue::Rise) && cues.has(Cue::Fall) && is_near;
        let rises = if is_worded { cues.has(Cue::Rise) } else { own.number >= 0.0 };
        let disagrees = (is_worded || own.signed || is_implied) && number != 0.0 && rises != (number > 0.0);
        // "Q1 was lower than Q2" measures back in time, which only words of comparison can do.
        let is_about_new = new.is_own && (!old.is_own || old.fact.age.is_some());
        let is_about_old = old.is_own && (!new.is_own || new.fact.age.is_some());
        // In "85%, five points above the target", the figure that comes first is the one that is measured.
        let leads = |operand: &Operand| {
            operand.is_own
                && operand.fact.age != Some(Age::Old)
                && operand.fact.spot.range.end < claimed.spot.range.start
        };
        let compares = claimed.far.has_any(&[Cue::Change, Cue::Rest]);
        let is_gap = is_worded && is_near && (compares || old.fact.is_share());
        let by_wording =
            if is_gap && old.is_own != new.is_own && (leads(old) || leads(new)) { Some(new.is_own) } else { None };
        let order = old.is_before(new).or(by_wording);
        let reversed =
            disagrees && order == Some(true) && (!is_worded || is_near && (relative || is_about_new || !compares));
        let by_order = match order {
            _ if old.overlaps(new) => 0.0,
            _ if reversed => 0.4,
            // A growth rate over the later figure is the commonest slip of all.
            _ if disagrees && relative => 0.0,
            _ if disagrees => 0.02,
            Some(true) => 1.5,
            Some(false) if is_worded && (is_about_new || compares && !relative && !is_about_old) => 0.3,
            Some(false) if is_worded || own.signed || is_implied || relative => 0.0,
            Some(false) => 0.3,
            None if is_worded || own.signed => 1.0,
            None => 0.6,
        };
        let weight = old.weight * new.weight * old.pairing(new) * old.row_fit(new) * by_order;
        let is_change = claimed.near.has_any(&[Cue::Change, Cue::Rise, Cue::Fall]);
        Self { weight, reversed, is_named: is_change && order == Some(true) && weight >= 1.0 }
    }

    pub fn explain(&self, formula: String, result: f64, operands: &[&Operand]) -> Calculation {
        let calculation = Calculation::new(formula, result, operands);
        let is_evident = self.is_named && calculation.plainness == Plainness::Plain;
        let plainness = if is_evident { Plainness::Evident } else { calculation.plainness };
        Calculation { reversed: self.reversed, plainness, ..calculation }
    }
}

pub fn difference(odds: &mut Odds, old: &Operand, new: &Operand, prior: f64) {
    let unit = odds.quantity;
    // Percentage points are in the unit of the percentages.
    let size = if unit.measure == Measure::Points { unit.size } else { 1.0 };
    let (from, to) = (old.in_unit_of(&unit), new.in_unit_of(&unit));
    // Taking a trifle from a large number gives just what a slip in copying it would.
    let is_trifle = from.abs().min(to.abs()) < from.abs().max(to.abs()) / 50.0;
    let prior = match is_trifle {
        true if prior < 1.0 => 0.0,
        true => 0.1,
        false => prior,
    };
    let change = Change::of(odds, old, new, to - from, false);
    let explain = |result: f64| {
        let (first, second) = if (result < 0.0) == (to < from) || change.reversed {
            ((new, to), (old, from))
        } else {
            ((old, from), (new, to))
        };
        let formula = format!("{} - {}", first.0.shown(first.1), second.0.shown(second.1));
        change.explain(formula, result, &[new, old])
    };
    let number = if change.reversed && unit.signed { from - to } else { to - from };
    odds.offer_change(number / size, old.scale().max(new.scale()), prior * change.weight, explain);
}

/// Totals and averages: of a group, and of any two or three of the likeliest operands.
pub fn sums(odds: &mut Odds, pool: &Pool, alike: &[&Operand]) {
    let (claimed, unit) = (odds.claimed, odds.quantity);
    let in_total_row = claimed.cell.as_ref().is_some_and(|cell| cell.in_total_row);
    let is_change = claimed.near.has_any(&[Cue::Rise, Cue::Fall, Cue::Average]) && claimed.age.is_none() || unit.signed;
    let unnamed = if pool.is_prose {
        0.005
    } else if unit.measure.is_share() || is_change {
        0.05
    } else {
        0.45
    };
    let total = if in_total_row { 1.0 } else { named(claimed, &[Cue::Total], unnamed) };
    let average = named(claimed, &[Cue::Average], 0.01);
    for group in pool.groups.iter().filter(|group| group.sum.measure().is_some_and(|own| own.goes_with(unit.measure))) {
        let sum = &group.sum;
        let total = if sum.is_count {
            1.0
        } else if group.is_even() {
            total
        } else {
            total * 0.2
        };
        if sum.is_count && !unit.measure.is_count() {
            continue;
        }
        let number = sum.in_unit_of(&unit);
        let plainness = |cue: Cue| {
            let is_named = claimed.near.has(cue) && (cue == Cue::Average || !claimed.near.has(Cue::Average));
            if !group.is_whole || sum.is_count || !group.is_even() {
                Plainness::Guess
            } else if is_named
                && !group.is_picked
                && !in_total_row
                && (group.size > 2 || sum.is_own || !sum.is_guess || pool.operands.len() <= 4)
            {
                Plainness::Evident
            } else {
                Plainness::Plain
            }
        };
        let addends = sum.text();
        let plain = addends.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(&addends);
        odds.offer_scaled(number, sum.scale(), total * sum.weight, |result| Calculation {
            origin: Some(sum.origin.clone()),
            plainness: plainness(Cue::Total),
            ..Calculation::new(plain.to_owned(), result, &[sum])
        });
        if group.size > 1 {
            odds.offer_scaled(number / group.size as f64, sum.scale(), average * sum.weight, |result| Calculation {
                plainness: plainness(Cue::Average),
                ..Calculation::new(format!("{addends} / {}", group.size), result, &[sum])
            });
            median(odds, group);
            weighted_average(odds, pool, group, average);
        }
    }
    let stated: Vec<&Operand> = alike.iter().copied().filter(|operand| operand.addends.is_none()).collect();
    for (index, a) in stated.iter().enumerate().take(2 * MOST_ADDENDS) {
        for (next, b) in stated.iter().enumerate().take(2 * MOST_ADDENDS).skip(index + 1) {
            let is_change = a.is_on_line_of(b) && (a.fact.age.is_some() || b.fact.age.is_some());
            // Adding a trifle gives just what a slip in copying would.
            let is_trifle = !(0.04..25.0).contains(&(a.number() / b.number()).abs()) && !claimed.far.has(Cue::Total);
            let weight = a.weight * b.weight * a.pairing(b).min(1.0) * if is_change || is_trifle { 0.04 } else { 0.4 };
            add(odds, &[a, b], total * weight, average * weight);
            for c in stated.iter().take(MOST_ADDENDS).skip(next + 1) {
                let weight = weight * c.weight.min(1.0) * c.pairing(a).max(c.pairing(b)).min(1.0) * 0.3;
                add(odds, &[a, b, c], total * weight, average * weight);
            }
        }
    }
}

/// An opening figure, plus what came in, less what went out: three values of one line.
fn balances(odds: &mut Odds, alike: &[&Operand]) {
    let unit = odds.quantity;
    let stated: Vec<&Operand> =
        alike.iter().copied().filter(|operand| operand.addends.is_none()).take(MOST_ADDENDS).collect();
    for (a, b) in pairs(&stated).filter(|(a, b)| a.is_on_line_of(b) && a.number() > b.number()) {
        for c in stated
            .iter()
            .filter(|c| c.is_on_line_of(a) && !std::ptr::eq(**c, a) && !std::ptr::eq(**c, b) && c.number() < a.number())
        {
            let [x, y, z] = [a, b, c].map(|operand| operand.in_unit_of(&unit));
            let weight = 0.08 * (a.weight * b.weight * c.weight).min(1.0);
            let explain = |sign: char, result: f64| {
                let formula = format!("{} {sign} {} - {}", a.shown(x), b.shown(y), c.shown(z));
                Calculation { plainness: Plainness::Guess, ..Calculation::new(formula, result, &[a, b, c]) }
            };
            odds.offer(x + y - z, weight, |result| explain('+', result));
            odds.offer(x - y - z, weight * named(odds.claimed, &[Cue::Rest], 0.3) * 3.0, |result| explain('-', result));
        }
    }
}

fn add(odds: &mut Odds, addends: &[&Operand], as_total: f64, as_average: f64) {
    let unit = odds.quantity;
    let sum: f64 = addends.iter().map(|addend| addend.in_unit_of(&unit)).sum();
    let shown = || addends.iter().map(|addend| addend.shown(addend.in_unit_of(&unit))).collect::<Vec<_>>().join(" + ");
    let scale = addends.iter().map(|addend| addend.scale()).fold(1.0, f64::max);
    odds.offer_scaled(sum, scale, as_total, |result| Calculation::new(shown(), result, addends));
    odds.offer_scaled(sum / addends.len() as f64, scale, as_average, |result| {
        Calculation::new(format!("({}) / {}", shown(), addends.len()), result, addends)
    });
}

fn median(odds: &mut Odds, group: &Group) {
    if !odds.claimed.far.has(Cue::Median) || group.members.is_empty() {
        return;
    }
    let mut numbers: Vec<f64> = group.members.iter().map(|member| member.in_unit_of(&odds.quantity)).collect();
    numbers.sort_by(f64::total_cmp);
    let middle = (numbers[numbers.len() / 2] + numbers[(numbers.len() - 1) / 2]) / 2.0;
    odds.offer(middle, group.sum.weight, |result| {
        let shown: Vec<String> = numbers.iter().map(|number| grouped(*number, 4)).collect();
        Calculation::new(format!("median({})", shown.join("; ")), result, &[&group.sum])
    });
}

/// The mean of one column, weighted by another column of the same rows. Without the division it is a sum of products.
fn weighted_average(odds: &mut Odds, pool: &Pool, group: &Group, average: f64) {
    let same_rows = |other: &&Group| {
        let rows = group.members.iter().zip(&other.members);
        let are_counts = other.sum.measure().is_some_and(|measure| !measure.is_money() && !measure.is_share());
        let is_beside =
            rows.into_iter().all(|(a, b)| a.origin.is_on_line_of(&b.origin) && a.origin.spot != b.origin.spot);
        are_counts && group.members.len() > 1 && group.members.len() == other.members.len() && is_beside
    };
    for weights in pool.groups.iter().filter(same_rows) {
        let rows = || group.members.iter().zip(&weights.members);
        let sum: f64 = rows().map(|(value, weight)| value.number() * weight.number()).sum();
        let shown = || rows().map(|(a, b)| format!("{} * {}", a.text(), b.text())).collect::<Vec<_>>().join(" + ");
        let (operands, weight) = ([&group.sum, &weights.sum], group.sum.weight * weights.sum.weight.clamp(0.3, 1.0));
        odds.offer(sum / weights.sum.number(), average.max(0.1) * weight * 0.5, |result| {
            Calculation::new(format!("({}) / {}", shown(), weights.sum.text()), result, &operands)
        });
        odds.offer(sum, named(odds.claimed, &[Cue::Total, Cue::Cost], 0.1) * weight * 0.5, |result| {
            Calculation::new(shown(), result, &operands)
        });
    }
}

/// Whether a measure can be the number of things that a price or a rate is for.
pub fn is_factor(measure: Measure) -> bool {
    !measure.is_money() && !measure.is_share()
}

/// How natural it is to multiply `rate` by `count`.
pub fn as_rate(rate: &Operand, count: &Operand) -> f64 {
    let is_rate = rate.has(Cue::Per) || rate.has(Cue::Monthly) && count.measure() == Some(Measure::Months);
    let by_place = if count.is_own || count.is_given || rate.is_on_line_of(count) { 0.8 } else { 0.15 };
    let named = (by_place + rate.likeness(count)).min(1.2) * count.weight.max(0.3);
    let is_other_kind = rate.measure().is_some_and(|measure| !measure.is_count()) && rate.measure() != count.measure();
    if is_rate {
        named
    } else if is_other_kind {
        named * 0.3
    } else {
        named * 0.08
    }
}

fn products(odds: &mut Odds, pool: &Pool, alike: &[&Operand]) {
    let (claimed, unit) = (odds.claimed, odds.quantity);
    let prior = named(claimed, &[Cue::Total, Cue::Cost], 0.5);
    let factors = pool.amounts_and_sums(MOST_OPERANDS, is_factor);
    // A percentage of something gives nearly any small count, and "from 640" is where a change starts.
    let takes_percent =
        claimed.age != Some(Age::Old) && !(unit.measure.is_count() && unit.number < SMALL_COUNT && unit.scale == 1.0);
    let percents = pool.amounts(MOST_OPERANDS / 3, |measure| takes_percent && measure == Measure::Percent);
    for base in alike.iter().filter(|base| base.number() != 1.0) {
        let number = base.in_unit_of(&unit);
        let mut times = |factor: f64, weight: f64, shown: &dyn Fn() -> String, other: &Operand| {
            odds.offer(number * factor, weight * base.weight, |result| {
                let calculation =
                    Calculation::new(format!("{} {}", base.shown(number), shown()), result, &[base, other]);
                // A percentage in the same sentence is as often about something else.
                let most = if other.fact.is_share() { Plainness::Plain } else { Plainness::Evident };
                Calculation { plainness: calculation.plainness.min(most), ..calculation }
            });
        };
        for count in factors.iter().filter(|count| !std::ptr::eq(**count, *base) && count.number() != 1.0) {
            times(count.number(), prior * as_rate(base, count), &|| format!("* {}", count.text()), count);
            // "8 people x 6 hours x $45" is one product.
            let is_beside = |other: &&&Operand| other.is_on_line_of(base) && other.is_on_line_of(count);
            let later = factors.iter().skip_while(|other| !std::ptr::eq(**other, *count)).skip(1);
            for other in later.filter(is_beside).filter(|other| base.has(Cue::Per) && !std::ptr::eq(**other, *base)) {
                let weight = prior * as_rate(base, count).min(as_rate(base, other)) * 0.5;
                times(
                    count.number() * other.number(),
                    weight,
                    &|| format!("* {} * {}", count.text(), other.text()),
                    other,
                );
            }
        }
        for percent in &percents {
            let (share, weight) =
                (percent.number().abs() / 100.0, percent.weight * base.pairing(percent).clamp(0.3, 1.0));
            let shown = format!("{}%", grouped(share * 100.0, 4));
            let is_cut = percent.has(Cue::Fall) || percent.number() < 0.0;
            let weight = if unit.measure.is_money() { weight * 0.5 } else { weight * 0.25 };
            times(share, weight, &|| format!("* {shown}"), percent);
            times(1.0 - share, weight * if is_cut { 1.0 } else { 0.2 }, &|| format!("* (1 - {shown})"), percent);
            times(1.0 + share, weight * if is_cut { 0.05 } else { 0.6 }, &|| format!("* (1 + {shown})"), percent);
            times(1.0 / (1.0 + share), weight * 0.05, &|| format!("/ (1 + {shown})"), percent);
        }
        let is_monthly = base.has(Cue::Monthly) || base.origin.far.has(Cue::Monthly) || base.fact.far.has(Cue::Monthly);
        times(12.0, named(claimed, &[Cue::Yearly], 0.02) * if is_monthly { 1.0 } else { 0.2 }, &|| "* 12".into(), base);
        times(
            1.0 / 12.0,
            named(claimed, &[Cue::Monthly], 0.0) * if is_monthly { 0.02 } else { 0.3 },
            &|| "/ 12".into(),
            base,
        );
    }
}

fn quotients(odds: &mut Odds, pool: &Pool, alike: &[&Operand]) {
    let (claimed, unit) = (odds.claimed, odds.quantity);
    let prior = named(claimed, &[Cue::Per, Cue::Average], if claimed.near.has(Cue::Monthly) { 0.3 } else { 0.04 });
    for count in pool.amounts_and_sums(MOST_OPERANDS, is_factor).into_iter().filter(|count| count.number() != 1.0) {
        for whole in alike.iter().filter(|whole| !std::ptr::eq(**whole, count)) {
            let number = whole.in_unit_of(&unit);
            let by_place = if count.is_given || count.is_own { 0.8 } else { whole.pairing(count).min(1.0) };
            let by_place = if whole.is_in_column_of(count) { 0.05 } else { by_place };
            odds.offer(number / count.number(), prior * whole.weight * count.weight.max(0.3) * by_place, |result| {
                Calculation::new(format!("{} / {}", whole.shown(number), count.text()), result, &[whole, count])
            });
        }
    }
    // How long a sum lasts, or how many it buys.
    if !unit.measure.is_money() {
        let money = pool.amounts(MOST_OPERANDS / 2, Measure::is_money);
        for (whole, rate) in pairs(&money).filter(|(_, rate)| rate.has(Cue::Per) || rate.has(Cue::Monthly)) {
            odds.offer(whole.number() / rate.number(), 0.15 * whole.weight * rate.weight, |result| {
                Calculation::new(format!("{} / {}", whole.text(), rate.text()), result, &[whole, rate])
            });
        }
    }
}
