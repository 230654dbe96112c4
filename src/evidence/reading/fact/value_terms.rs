//! Turns a value into terms, so that it can say what the values beside it belong to.

use super::{Fact, FactKind};
use crate::evidence::reading::terms::Term;
use crate::evidence::values::{Decimal, Interpretation, PartialDate, ValueCertainty};

/// The weight of a year, a month, an identifier or an ordinal. A word weighs 1.
const LABEL_WEIGHT: f32 = 1.2;
/// The weight of a time, and of the year and the day of a date that has a day.
const MOMENT_WEIGHT: f32 = 0.8;
const MONTH_OF_DAY_WEIGHT: f32 = 0.4;
const MINUTES_PER_HALF_DAY: u32 = 12 * 60;

impl Fact {
    /// Returns the terms of the value itself, with their weights.
    pub fn as_terms(&self) -> Vec<(Term, f32)> {
        let is_amount = self.kind == FactKind::Amount;
        let mut terms = Vec::new();
        for value in &self.values {
            if value.certainty == ValueCertainty::Hint && !self.kind.is_label() {
                continue;
            }
            match &value.interpretation {
                Interpretation::Date(date) if !is_amount => add_date_terms(*date, &mut terms),
                Interpretation::SlashPair(month, day) => {
                    let date = PartialDate {
                        year: None,
                        month: Some(*month),
                        day: Some(*day),
                    };
                    add_date_terms(date, &mut terms);
                }
                Interpretation::Time(time) => {
                    // 3:00 and 15:00 have the same term.
                    let minutes = time.minutes % MINUTES_PER_HALF_DAY;
                    terms.push((Term::from_hashable(("time", minutes)), MOMENT_WEIGHT));
                }
                Interpretation::Identifier(name) | Interpretation::Hash(name) if !is_amount => {
                    terms.push((Term::from_hashable(name), LABEL_WEIGHT));
                }
                Interpretation::Amount(number, _) if self.kind == FactKind::Ordinal => {
                    terms.push((Term::from_hashable(("nth", number)), LABEL_WEIGHT));
                }
                Interpretation::Amount(number, _) if is_amount => {
                    if self.is_in_name {
                        terms.push((Term::from_hashable(("nth", number)), LABEL_WEIGHT));
                    }
                    terms.push((
                        Term::from_digits(number.significand()),
                        amount_weight(*number),
                    ));
                }
                _ => {}
            }
        }
        terms
    }
}

fn add_date_terms(date: PartialDate, terms: &mut Vec<(Term, f32)>) {
    let has_day = date.day.is_some();
    if let Some(year) = date.year {
        let weight = if has_day { MOMENT_WEIGHT } else { LABEL_WEIGHT };
        terms.push((Term::from_hashable(("year", year)), weight));
    }
    if let Some(month) = date.month {
        let weight = if has_day {
            MONTH_OF_DAY_WEIGHT
        } else {
            LABEL_WEIGHT
        };
        terms.push((Term::from_hashable(("month", month)), weight));
    }
    if let Some(day) = date.day {
        terms.push((Term::from_hashable(("day", date.month, day)), MOMENT_WEIGHT));
    }
}

/// An amount with few significant digits weighs less, because it recurs by chance.
fn amount_weight(number: Decimal) -> f32 {
    match number.significand() {
        0..10 => 0.5,
        10..100 => 0.8,
        _ => 1.0,
    }
}
