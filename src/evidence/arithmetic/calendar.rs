//! The formulas of time: the span between two dates or times, and a date or a time that is a span
//! before or after another.
//!
//! A *moment* is an operand that is a date, a time of day or a period such as "April".

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan};

use super::Calculation;
use super::operands::Operand;
use super::pool::OperandPool;
use super::scorer::FormulaScorer;
use crate::evidence::reading::{Cue, Fact, FactKind, Measure, Period};

/// The formulas use this many of the heaviest moments.
const MAX_MOMENTS: usize = 14;
/// The year of a date for which no text gives one.
const FALLBACK_YEAR: u32 = 2001;

const SECONDS_PER_MINUTE: f64 = 60.0;
const SECONDS_PER_DAY: f64 = 86_400.0;
const MINUTES_PER_HALF_DAY: f64 = 720.0;
const MINUTES_PER_DAY: f64 = 1440.0;
const DAYS_PER_MONTH: f64 = 365.25 / 12.0;

/// Tries the span from each moment to each other one.
pub fn try_durations(scorer: &mut FormulaScorer, pool: &OperandPool) {
    /// A bare number may be a number of days, but seldom is.
    const BARE_NUMBER_PRIOR: f64 = 0.06;

    let quantity = scorer.quantity;
    let (unit_seconds, prior) = match quantity.measure {
        Measure::Seconds => (quantity.unit_size, 1.0),
        Measure::Months => (quantity.unit_size * DAYS_PER_MONTH * SECONDS_PER_DAY, 1.0),
        Measure::Unitless | Measure::Count(_) => (SECONDS_PER_DAY, BARE_NUMBER_PRIOR),
        _ => return,
    };

    let moments = top_moments(pool);
    let usual_year = usual_year(pool);
    for first in &moments {
        for last in &moments {
            let interval = Interval {
                first,
                last,
                weight: prior * interval_weight(first, last),
                unit_seconds,
            };
            match (minutes_of_day(&first.fact), minutes_of_day(&last.fact)) {
                (Some(from), Some(to)) => interval.try_between_times(scorer, from, to),
                _ => interval.try_between_periods(scorer, pool, usual_year),
            }
        }
    }
}

/// Returns how natural it is to measure from `first` to `last`.
fn interval_weight(first: &Operand, last: &Operand) -> f64 {
    /// The two ends of a range such as "9:00 to 11:30" belong together, whatever words they have.
    const MAX_BYTES_BETWEEN_ENDS: usize = 4;
    const MIN_WEIGHT_OF_RANGE: f64 = 0.4;
    /// A date within this many lines of the top of a file is the file's "today".
    const DATELINE_LINES: usize = 2;
    const MIN_PAIRING_WITH_TODAY: f64 = 0.6;
    const MIN_PAIRING: f64 = 0.15;
    const MIN_MOMENT_WEIGHT: f64 = 0.15;

    let first_span = &first.source_fact.span;
    let last_span = &last.source_fact.span;
    let gap = last_span.range.start.checked_sub(first_span.range.end);
    let is_range = first.source_fact.is_on_same_line(&last.source_fact)
        && gap.is_some_and(|bytes| bytes <= MAX_BYTES_BETWEEN_ENDS);
    if is_range {
        return (first.weight * last.weight).max(MIN_WEIGHT_OF_RANGE);
    }

    let min_pairing = if first_span.line <= DATELINE_LINES || last_span.line <= DATELINE_LINES {
        MIN_PAIRING_WITH_TODAY
    } else {
        MIN_PAIRING
    };
    first.weight.max(MIN_MOMENT_WEIGHT)
        * last.weight.max(MIN_MOMENT_WEIGHT)
        * first.pairing_weight(last).max(min_pairing)
}

/// Two moments whose distance may be the claimed value.
struct Interval<'a> {
    first: &'a Operand,
    last: &'a Operand,
    weight: f64,
    /// The length of the claimed value's unit.
    unit_seconds: f64,
}

impl Interval<'_> {
    /// Tries "90 minutes" as `11:00 - 9:30`. `from` and `to` are minutes since midnight.
    fn try_between_times(&self, scorer: &mut FormulaScorer, from: f64, to: f64) {
        /// "11:00 to 1:00" may pass noon on a twelve-hour clock, or may pass midnight.
        const WRAPS_AROUND: f64 = 0.5;

        self.consider(scorer, (to - from) * SECONDS_PER_MINUTE, 1.0, || {
            self.subtraction()
        });
        if to < from && self.is_written_in_order() {
            for turn in [MINUTES_PER_HALF_DAY, MINUTES_PER_DAY] {
                let seconds = (to + turn - from) * SECONDS_PER_MINUTE;
                self.consider(scorer, seconds, WRAPS_AROUND, || self.subtraction());
            }
        }
    }

    fn is_written_in_order(&self) -> bool {
        let Self { first, last, .. } = self;
        let is_earlier_on_line =
            first.is_on_same_line(last) && first.fact.span.range.start < last.fact.span.range.start;
        is_earlier_on_line || first.source_fact.span.line < last.source_fact.span.line
    }

    /// Counts days if both moments are dates, and months if both are months or both are years.
    fn try_between_periods(
        &self,
        scorer: &mut FormulaScorer,
        pool: &OperandPool,
        usual_year: Option<u32>,
    ) {
        /// An end with no year that lies more days than this before the start is in the next year,
        /// as in "20 December to 5 January".
        const MAX_DAYS_BACKWARDS: i32 = 240;

        let from = period_of(self.first);
        let mut to = period_of(self.last);
        // In "June 9 to the 21st", the end takes its month from the start.
        if to.day.is_some() {
            to.month = to.month.or(from.month);
        }
        let known_year = from.year.or(to.year).or(usual_year);
        let year = known_year.unwrap_or(FALLBACK_YEAR);

        if let Some(start) = to_date(from, year)
            && let Some(mut end) = to_date(to, year)
        {
            if to.year.is_none() && (start - end).get_days() > MAX_DAYS_BACKWARDS {
                end = end.saturating_add(1.year());
            }
            let days = (end - start).get_days();
            if days > 0 {
                self.try_days(scorer, f64::from(days));
                // Without the year, nobody knows which days are weekends.
                if known_year.is_some() {
                    self.try_weekdays(scorer, pool, start, days as usize);
                }
            }
        } else if from.day.is_none()
            && to.day.is_none()
            && from.month.is_some() == to.month.is_some()
        {
            self.try_months(scorer, from, to, known_year);
        }
    }

    /// Tries "42 days" as `21 July - 9 June`, and with both ends counted as `21 July - 9 June + 1`.
    fn try_days(&self, scorer: &mut FormulaScorer, days: f64) {
        /// Both ends are seldom counted unless they stand on one line.
        const BOTH_ENDS_IF_APART: f64 = 0.2;

        self.consider(scorer, days * SECONDS_PER_DAY, 1.0, || self.subtraction());

        let factor = if self.first.is_on_same_line(self.last) {
            1.0
        } else {
            BOTH_ENDS_IF_APART
        };
        self.consider(scorer, (days + 1.0) * SECONDS_PER_DAY, factor, || {
            format!("{} + 1", self.subtraction())
        });
    }

    /// Tries "5 working days" as `weekdays(9 June, 13 June)`, and then one day less.
    fn try_weekdays(
        &self,
        scorer: &mut FormulaScorer,
        pool: &OperandPool,
        start: Date,
        days: usize,
    ) {
        const MAX_DAYS: usize = 400;
        const WITHOUT_CUE: f64 = 0.03;

        if days >= MAX_DAYS {
            return;
        }
        let weekdays = start
            .series(1.day())
            .take(days + 1)
            .filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
            .count() as f64;
        let factor = if pool.claim_line.cues.has(Cue::BusinessDays) {
            1.0
        } else {
            WITHOUT_CUE
        };

        let first = &self.first.fact.literal;
        let last = &self.last.fact.literal;
        self.consider(scorer, weekdays * SECONDS_PER_DAY, factor, || {
            format!("weekdays({first}, {last})")
        });
        self.consider(scorer, (weekdays - 1.0) * SECONDS_PER_DAY, factor, || {
            format!("weekdays({first}, {last}) - 1")
        });
    }

    /// Tries "3 months" as `June - March`, and "4 months" as `June - March + 1`. Years go likewise.
    fn try_months(&self, scorer: &mut FormulaScorer, from: Period, to: Period, year: Option<u32>) {
        const ONE_END: f64 = 0.5;
        const BOTH_ENDS: f64 = 0.3;

        let month_number = |period: Period| {
            f64::from(period.year.or(year).unwrap_or(0) * 12 + period.month.unwrap_or(0))
        };
        let months = month_number(to) - month_number(from);
        if months <= 0.0 || scorer.quantity.measure != Measure::Months {
            return;
        }

        let seconds = months * DAYS_PER_MONTH * SECONDS_PER_DAY;
        self.consider(scorer, seconds, ONE_END, || self.subtraction());

        let months_of_end = if from.month.is_some() { 1.0 } else { 12.0 };
        let seconds = (months + months_of_end) * DAYS_PER_MONTH * SECONDS_PER_DAY;
        self.consider(scorer, seconds, BOTH_ENDS, || {
            format!("{} + 1", self.subtraction())
        });
    }

    /// Hands a length to the scorer, with `factor` times the interval's weight.
    fn consider(
        &self,
        scorer: &mut FormulaScorer,
        seconds: f64,
        factor: f64,
        formula: impl FnOnce() -> String,
    ) {
        if seconds > 0.0 {
            scorer.consider(
                seconds / self.unit_seconds,
                self.weight * factor,
                |result| Calculation::new(formula(), result, &[self.first, self.last]),
            );
        }
    }

    fn subtraction(&self) -> String {
        format!("{} - {}", self.last.fact.literal, self.first.fact.literal)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Later,
    Earlier,
}

/// Tries each moment plus or minus each duration: "21 July" is `9 June + 42 days`.
///
/// The scorer only compares numbers, so it holds a stand-in number for the claimed date or time. A
/// formula's result is that number plus the days or minutes by which the formula misses.
pub fn try_date_offsets(scorer: &mut FormulaScorer, pool: &OperandPool) {
    const MAX_DURATIONS: usize = 6;

    let durations = pool.top_amounts(MAX_DURATIONS, |measure| {
        matches!(measure, Measure::Seconds | Measure::Months)
    });
    let claimed_year = scorer.claimed.as_period().year;
    let year = claimed_year.or(usual_year(pool)).unwrap_or(FALLBACK_YEAR);

    for start in top_moments(pool) {
        for duration in &durations {
            try_offset(scorer, start, duration, Direction::Later, year);
            try_offset(scorer, start, duration, Direction::Earlier, year);
        }
    }
}

fn try_offset(
    scorer: &mut FormulaScorer,
    start: &Operand,
    duration: &Operand,
    direction: Direction,
    year: u32,
) {
    const EARLIER: f64 = 0.5;
    const MIN_PAIRING: f64 = 0.4;
    /// A term that counts its first day ends a day sooner: a year from 1 March ends on 28 February.
    const COUNTS_FIRST_DAY: f64 = 0.4;

    let claimed = scorer.claimed;
    let Some(miss) = offset_miss(claimed, start, duration, direction, year) else {
        return;
    };
    let (operator, prior) = match direction {
        Direction::Later => ('+', 1.0),
        Direction::Earlier => ('-', EARLIER),
    };
    let pairing = start.pairing_weight(duration).clamp(MIN_PAIRING, 1.0);
    let weight = prior * start.weight * duration.weight * pairing;
    let formula = || {
        format!(
            "{} {operator} {}",
            start.fact.literal, duration.fact.literal
        )
    };

    // The scorer ignores signs, so the clamp keeps a large miss from turning into a hit.
    let stand_in = scorer.quantity.number;
    let to_result = |miss: f64| stand_in + miss.clamp(-stand_in / 2.0, stand_in);
    scorer.consider(to_result(miss), weight, |result| {
        Calculation::new(formula(), result, &[start, duration])
    });
    if direction == Direction::Later && minutes_of_day(claimed).is_none() {
        scorer.consider(to_result(miss - 1.0), weight * COUNTS_FIRST_DAY, |result| {
            Calculation::new(format!("{} - 1", formula()), result, &[start, duration])
        });
    }
}

/// Returns by how many minutes or days `start`, moved by `duration`, lies after `claimed`. Returns
/// None if the three do not go together, as a date and "20 minutes" do not.
fn offset_miss(
    claimed: &Fact,
    start: &Operand,
    duration: &Operand,
    direction: Direction,
    year: u32,
) -> Option<f64> {
    let quantity = duration.quantity?;
    // The length is in months or in seconds, as the measure says.
    let length = quantity.number * quantity.unit_size;
    let signed_length = match direction {
        Direction::Later => length,
        Direction::Earlier => -length,
    };

    if let Some(claimed_minutes) = minutes_of_day(claimed)
        && let Some(start_minutes) = minutes_of_day(&start.fact)
    {
        if quantity.measure == Measure::Seconds && length < SECONDS_PER_DAY {
            let end_minutes = start_minutes + signed_length / SECONDS_PER_MINUTE;
            return Some((end_minutes - claimed_minutes) % MINUTES_PER_HALF_DAY);
        }
        return None;
    }

    let offset = if quantity.measure == Measure::Months {
        Span::new().try_months(signed_length as i64)
    } else if length >= SECONDS_PER_DAY {
        Span::new().try_days((signed_length / SECONDS_PER_DAY) as i64)
    } else {
        return None;
    };
    let start_date = to_date(period_of(start), year)?;
    let end_date = start_date.checked_add(offset.ok()?).ok()?;
    let claimed_date = to_date(claimed.as_period(), end_date.year().unsigned_abs().into())?;
    Some(f64::from((end_date - claimed_date).get_days()))
}

fn top_moments<'a>(pool: &'a OperandPool) -> Vec<&'a Operand> {
    pool.operands
        .iter()
        .filter(|operand| {
            matches!(
                operand.source_fact.kind,
                FactKind::Day(_) | FactKind::Time(_) | FactKind::Period(_)
            )
        })
        .take(MAX_MOMENTS)
        .collect()
}

/// Returns the year of the heaviest operand that names one.
fn usual_year(pool: &OperandPool) -> Option<u32> {
    pool.operands
        .iter()
        .find_map(|operand| operand.source_fact.as_period().year)
}

/// Returns a moment's date, with the parts that the work leaves out taken from its source.
fn period_of(moment: &Operand) -> Period {
    let period = moment.fact.as_period();
    // "In April" stays a month, though it rests on a day of April.
    if matches!(moment.fact.kind, FactKind::Period(_)) {
        period
    } else {
        period.or(moment.source_fact.as_period())
    }
}

/// Returns None unless `period` has a month and a day.
fn to_date(period: Period, default_year: u32) -> Option<Date> {
    let year = period.year.unwrap_or(default_year).try_into().ok()?;
    let month = period.month?.try_into().ok()?;
    let day = period.day?.try_into().ok()?;
    Date::new(year, month, day).ok()
}

/// Returns the minutes since midnight, if `fact` is a time.
fn minutes_of_day(fact: &Fact) -> Option<f64> {
    let FactKind::Time(time) = fact.kind else {
        return None;
    };
    Some(f64::from(time.minutes) + f64::from(time.seconds) / SECONDS_PER_MINUTE)
}
