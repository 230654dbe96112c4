//! Parses amounts: a number with its sign and unit, a range of two, or a sum such as "1시간 30분".
//!
//! This file has the parsers of those forms. They are built on `single`, which reads one number
//! with its sign, and `unit`, which reads the unit after it. `readings` then adds everything that
//! one amount may mean. `pair` parses `2/3` and `6/15`.

mod pair;
mod readings;
mod single;
mod unit;

use super::cursor::TextCursor;
use super::{AmountUnit, Decimal, Interpretation, ValueCertainty, ValueCollector, date, time};
use crate::evidence::lexicon::{DimensionKind, UNITS, Unit, UnitClass, VALUE_WORDS};
use readings::add_readings;
use single::{ParsedAmount, read_amount};
use unit::read_unit;

/// Parses `-$1,200`, `340 tickets`, `3~5만 원`, `1h 30m` or `2/3`.
pub(super) fn parse_amount<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if let Some(end) = pair::parse_pair(at, values) {
        return Some(end);
    }
    let mut first = read_amount(at)?;

    if let Some(sum) = read_sum(&first) {
        first.number.certainty = ValueCertainty::Hint;
        add_readings(&first, values);
        let unit = AmountUnit::ConvertedToBase(sum.base_unit);
        values.add_firm(at, sum.end, Interpretation::Amount(sum.total, unit));
        return Some(sum.end);
    }

    if let Some(mut second) = read_range_end(&first) {
        share_scale_and_unit(&mut first, &mut second);
        add_readings(&first, values);
        add_readings(&second, values);
        return Some(second.end);
    }

    add_readings(&first, values);
    Some(first.end)
}

/// Parses `금오백만원정`, in which the word for a sum of money touches the numeral.
pub(super) fn parse_marked_sum<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let start = at.eat_word(&VALUE_WORDS.marks.sum)?;
    let units = read_amount(start)?.units?;
    if units.first()?.dimension_kind != DimensionKind::Money {
        return None;
    }
    parse_amount(start, values)
}

/// Parses `(1,200)`, `$(1,200)` or `(13)%`.
///
/// In accounts such a figure is negative, and in a sentence it may be a plain remark. So it has
/// both readings, unless a currency sign stands before the bracket.
pub(super) fn parse_bracketed_amount<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let bracket = at.skip_optional_word(&UNITS.prefixes);
    let has_currency = bracket.offset > at.offset;
    let inside = bracket.eat("(")?;
    if inside.next_is_one_of("+-–△▽▼▲") {
        return None;
    }
    let amount = read_amount(inside)?;
    let mut end = amount.end.eat(")")?;
    if !has_currency && (!stands_alone(at) || amount.is_year()) {
        return None;
    }

    let mut units = amount.units;
    if units.is_none()
        && has_currency
        && let Some((currency, _)) = at.lookup_word(&UNITS.by_spelling)
    {
        units = Some(currency.as_slice());
    }
    if units.is_none()
        && let Some((trailing_units, unit_end)) = read_unit(end)
    {
        units = Some(trailing_units);
        end = unit_end;
    }

    let unit = units.map_or(AmountUnit::Unitless, AmountUnit::Known);
    let number = amount.number.value;
    if !has_currency {
        values.add_firm(at, end, Interpretation::Amount(number, unit.clone()));
    }
    values.add_firm(at, end, Interpretation::Amount(number.negated(), unit));
    Some(end)
}

/// Whether a bracket is not a remark on what precedes it: it starts a line or a cell, or follows a
/// colon or a function word, as in "a result of (120)".
fn stands_alone(bracket: TextCursor) -> bool {
    let follows_text = bracket
        .skip_back_while(|c| " *".contains(c))
        .previous_is(|c| !"|:\t".contains(c));
    !follows_text || VALUE_WORDS.function_words.contains(bracket.previous_word())
}

/// An amount that is written in several parts, added up.
struct Sum<'a> {
    total: Decimal,
    /// The unit of `total`, which is the base of the parts' dimension.
    base_unit: Unit,
    end: TextCursor<'a>,
}

/// Reads the parts that follow `first` in "1시간 30분", "2 years and 6 months" or "1년 반".
fn read_sum<'a>(first: &ParsedAmount<'a>) -> Option<Sum<'a>> {
    first
        .units?
        .iter()
        .filter(|unit| unit.class == UnitClass::Measure)
        .find_map(|unit| read_sum_in_unit(first, *unit))
}

/// Reads a sum on the assumption that `first`, whose spelling may have several units, is in `unit`.
fn read_sum_in_unit<'a>(first: &ParsedAmount<'a>, unit: Unit) -> Option<Sum<'a>> {
    let mut total = first.number.value.checked_mul(unit.size)?;
    let mut end = first.end;

    // The 반 of "3년 반도체" starts another word.
    if let Some(half_end) = end.skip_two_spaces().eat_word(&VALUE_WORDS.halves)
        && half_end.is_at_word_end()
        && !half_end.rest().starts_with('도')
    {
        total = total.checked_add(unit.size.checked_mul(Decimal::HALF)?)?;
        end = half_end;
    }

    let mut last_unit = unit;
    while let Some(part) = read_smaller_part(end, last_unit) {
        total = total.checked_add(part.value_in_base)?;
        last_unit = part.unit;
        end = part.end;
    }

    if end.offset == first.end.offset {
        return None;
    }
    let base_unit = Unit {
        size: 1.into(),
        ..unit
    };
    Some(Sum {
        total,
        base_unit,
        end,
    })
}

/// A later part of a sum.
struct SumPart<'a> {
    value_in_base: Decimal,
    unit: Unit,
    end: TextCursor<'a>,
}

/// Reads the ` and 6 months` of "2 years and 6 months". The part must be in a smaller unit than
/// `last_unit`, and come to less than one of `last_unit`.
fn read_smaller_part(at: TextCursor, last_unit: Unit) -> Option<SumPart> {
    let start = at
        .skip_two_spaces()
        .skip_optional_word(&VALUE_WORDS.marks.and);
    if !start.next_is(char::is_alphanumeric) {
        return None;
    }
    let amount = read_amount(start)?;
    let unit = *amount.units?.iter().find(|unit| {
        unit.dimension == last_unit.dimension && unit.size.is_less_than(last_unit.size)
    })?;

    let value_in_base = amount.number.value.checked_mul(unit.size)?;
    if !value_in_base.is_less_than(last_unit.size) {
        return None;
    }
    Some(SumPart {
        value_in_base,
        unit,
        end: amount.end,
    })
}

/// Reads the second amount of a range such as "3~5만 원" or "10 to 20 days".
fn read_range_end<'a>(first: &ParsedAmount<'a>) -> Option<ParsedAmount<'a>> {
    let mark = first.end.skip_two_spaces();
    let mark_end = mark.eat_word(&VALUE_WORDS.range_marks)?;
    // The dash of "5 -3" is a sign.
    let is_sign =
        mark.offset > first.end.offset && mark.next_is_one_of("-") && mark_end.next_is_digit();
    if is_sign || first.is_year() {
        return None;
    }

    let start = mark_end.skip_two_spaces();
    let second = read_amount(start)?;
    let is_fixed_phrase = start.next_is_digit() && start.next_is_word(&VALUE_WORDS.phrases);
    let is_other_form = is_fixed_phrase
        || date::starts_date(start)
        || time::starts_time_of_day(start)
        || read_sum(&second).is_some();
    if is_other_form {
        return None;
    }
    Some(second)
}

/// Gives both ends of "3~5만 원" and "$1-2M" the scale and the unit that are written only once.
fn share_scale_and_unit(first: &mut ParsedAmount, second: &mut ParsedAmount) {
    let first_has_trailing_unit = first.end.offset != first.number.end.offset;
    if first_has_trailing_unit {
        return;
    }
    let scaled = first
        .number
        .value
        .times_power_of_ten(second.number.scale_power);
    if first.number.scale_power == 0 && scaled.is_less_than(second.number.value) {
        first.number.value = scaled;
    }
    second.units = second.units.or(first.units);
    first.units = first.units.or(second.units);
}
