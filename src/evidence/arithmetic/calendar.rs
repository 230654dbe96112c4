//! The formulas of time: the span between two dates or times, and a date or a time that is a span after another.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use super::Calculation;
use super::chance::FormulaScorer;
use super::operands::{Operand, OperandPool};
use crate::evidence::reading::{Cue, Fact, FactKind, Measure, Period};

const MOST_MOMENTS: usize = 14;
const DAY: f64 = 86_400.0;
const DAYS_OF_A_MONTH: f64 = 365.25 / 12.0;
/// The year of a date that neither it nor the sources give one.
const SOME_YEAR: u32 = 2001;

/// The year that the likeliest operands speak of.
fn usual_year(pool: &OperandPool) -> Option<u32> {
    pool.operands
        .iter()
        .find_map(|operand| operand.source_fact.as_period().year)
}

fn period(operand: &Operand) -> Period {
    let (own, origin) = (operand.fact.as_period(), operand.source_fact.as_period());
    // "In April" stays a month, though it rests on a day of April.
    if matches!(operand.fact.kind, FactKind::Period(_)) {
        own
    } else {
        own.or(origin)
    }
}

fn date(period: Period, year: u32) -> Option<Date> {
    let part = |part: Option<u32>| i8::try_from(part?).ok();
    Date::new(
        period.year.unwrap_or(year).try_into().ok()?,
        part(period.month)?,
        part(period.day)?,
    )
    .ok()
}

fn minutes(fact: &Fact) -> Option<f64> {
    match fact.kind {
        FactKind::Time(time) => Some(f64::from(time.minutes) + f64::from(time.seconds) / 60.0),
        _ => None,
    }
}

fn moments<'a>(pool: &'a OperandPool) -> Vec<&'a Operand> {
    let is_moment = |operand: &&Operand| {
        matches!(
            operand.source_fact.kind,
            FactKind::Day(_) | FactKind::Time(_) | FactKind::Period(_)
        )
    };
    pool.operands
        .iter()
        .filter(is_moment)
        .take(MOST_MOMENTS)
        .collect()
}

/// How natural it is to measure from one to the other. The date at the top of a file is its "today".
fn pairing(first: &Operand, last: &Operand) -> f64 {
    let is_today = [first, last]
        .iter()
        .any(|operand| operand.source_fact.span.line <= 2);
    // The two ends of a range belong together, whatever words they have.
    let (a, b) = (&first.source_fact.span, &last.source_fact.span);
    if first.source_fact.is_on_same_line(&last.source_fact)
        && b.range.start.wrapping_sub(a.range.end) <= 4
    {
        return (first.weight * last.weight).max(0.4);
    }
    first.weight.max(0.15)
        * last.weight.max(0.15)
        * first
            .pairing_weight(last)
            .max(if is_today { 0.6 } else { 0.15 })
}

pub fn try_duration_formulas(odds: &mut FormulaScorer, pool: &OperandPool) {
    let unit = odds.quantity;
    // The length of the claim's unit in seconds, and how likely the value is a span at all.
    let (seconds, prior) = match unit.measure {
        Measure::Seconds => (unit.unit_size, 1.0),
        Measure::Months => (unit.unit_size * DAYS_OF_A_MONTH * DAY, 1.0),
        Measure::Unitless | Measure::Count(_) => (DAY, 0.06),
        _ => return,
    };
    let (moments, year) = (moments(pool), usual_year(pool));
    for (first, last) in moments
        .iter()
        .flat_map(|a| moments.iter().map(move |b| (*a, *b)))
    {
        let weight = prior * pairing(first, last);
        let mut offer = |length: f64, share: f64, formula: &dyn Fn() -> String| {
            if length > 0.0 {
                odds.consider(length / seconds, weight * share, |result| {
                    Calculation::new(formula(), result, &[first, last])
                });
            }
        };
        let plain = || format!("{} - {}", last.fact.literal, first.fact.literal);
        if let Some((from, to)) = minutes(&first.fact).zip(minutes(&last.fact)) {
            // A time may be written in the twelve-hour form, and an outage may run past midnight.
            let is_next = first.is_on_same_line(last)
                && first.fact.span.range.start < last.fact.span.range.start;
            let is_next = is_next || first.source_fact.span.line < last.source_fact.span.line;
            offer((to - from) * 60.0, 1.0, &plain);
            for turn in [720.0, 1440.0].into_iter().filter(|_| to < from && is_next) {
                offer((to + turn - from) * 60.0, 0.5, &plain);
            }
            continue;
        }
        let (from, to) = (period(first), period(last));
        let year = from.year.or(to.year).or(year);
        let to = Period {
            month: to.month.or(from.month.filter(|_| to.day.is_some())),
            ..to
        };
        if let Some((start, mut end)) =
            date(from, year.unwrap_or(SOME_YEAR)).zip(date(to, year.unwrap_or(SOME_YEAR)))
        {
            if to.year.is_none() && (start - end).get_days() > 240 {
                end = end.saturating_add(1.year());
            }
            let days = f64::from((end - start).get_days());
            if days <= 0.0 {
                continue;
            }
            offer(days * DAY, 1.0, &plain);
            offer(
                (days + 1.0) * DAY,
                if first.is_on_same_line(last) {
                    1.0
                } else {
                    0.2
                },
                &|| format!("{} + 1", plain()),
            );
            if year.is_some() && days < 400.0 {
                let is_workday =
                    |day: &Date| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday);
                let workdays = start
                    .series(1.day())
                    .take(days as usize + 1)
                    .filter(is_workday)
                    .count() as f64;
                let share = if odds_name_workdays(pool) { 1.0 } else { 0.03 };
                let formula = || format!("weekdays({}, {})", first.fact.literal, last.fact.literal);
                offer(workdays * DAY, share, &formula);
                offer((workdays - 1.0) * DAY, share, &|| {
                    format!("{} - 1", formula())
                });
            }
        } else if from.day.is_none()
            && to.day.is_none()
            && from.month.is_some() == to.month.is_some()
        {
            let count = |period: Period| {
                f64::from(period.year.or(year).unwrap_or(0) * 12 + period.month.unwrap_or(0))
            };
            let (months, step) = (
                count(to) - count(from),
                if from.month.is_some() { 1.0 } else { 12.0 },
            );
            if months > 0.0 && unit.measure == Measure::Months {
                offer(months * DAYS_OF_A_MONTH * DAY, 0.5, &plain);
                offer((months + step) * DAYS_OF_A_MONTH * DAY, 0.3, &|| {
                    format!("{} + 1", plain())
                });
            }
        }
    }
}

fn odds_name_workdays(pool: &OperandPool) -> bool {
    pool.claim_line.cues.has(Cue::BusinessDays)
}

/// Offers each date or time that is a stated span before or after a stated one. The odds count days or minutes
/// from the claimed one, so that a hit is the number that they already hold.
pub fn try_date_offset_formulas(odds: &mut FormulaScorer, pool: &OperandPool) {
    let (claimed, hit) = (odds.claimed, odds.quantity.number);
    let spans = pool.top_amounts(6, |measure| {
        matches!(measure, Measure::Seconds | Measure::Months)
    });
    let year = claimed
        .as_period()
        .year
        .or(usual_year(pool))
        .unwrap_or(SOME_YEAR);
    for (start, span) in moments(pool)
        .into_iter()
        .flat_map(|start| spans.iter().map(move |span| (start, *span)))
    {
        let Some(length) = span
            .quantity
            .map(|quantity| quantity.number * quantity.unit_size)
        else {
            continue;
        };
        for (sign, share) in [(1.0, 1.0), (-1.0, 0.5)] {
            let miss = match (minutes(claimed).zip(minutes(&start.fact)), span.measure()) {
                (Some((own, from)), Some(Measure::Seconds)) if length < DAY => {
                    Some((from + sign * length / 60.0 - own) % 720.0)
                }
                (None, Some(measure)) if measure == Measure::Months || length >= DAY => {
                    let added = if measure == Measure::Months {
                        jiff::Span::new().try_months((sign * length) as i64)
                    } else {
                        jiff::Span::new().try_days((sign * length / DAY) as i64)
                    };
                    let end = date(period(start), year)
                        .and_then(|from| from.checked_add(added.ok()?).ok());
                    let own = end.and_then(|end| {
                        date(claimed.as_period(), end.year().unsigned_abs().into())
                    });
                    end.zip(own)
                        .map(|(end, own)| f64::from((end - own).get_days()))
                }
                _ => None,
            };
            let Some(miss) = miss else { continue };
            let weight =
                share * start.weight * span.weight * start.pairing_weight(span).clamp(0.4, 1.0);
            let operator = if sign > 0.0 { '+' } else { '-' };
            let formula = format!("{} {operator} {}", start.fact.literal, span.fact.literal);
            odds.consider(hit + miss.clamp(-hit / 2.0, hit), weight, |result| {
                Calculation::new(formula.clone(), result, &[start, span])
            });
            // A term that starts on its first day ends a day sooner.
            if sign > 0.0 && minutes(claimed).is_none() {
                odds.consider(
                    hit + (miss - 1.0).clamp(-hit / 2.0, hit),
                    weight * 0.4,
                    |result| Calculation::new(format!("{formula} - 1"), result, &[start, span]),
                );
            }
        }
    }
}
