//! Reads numbers that are spelt in English words.

use super::{ParsedNumber, THOUSAND};
use crate::evidence::lexicon::{UNITS, VALUE_WORDS};
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::{Decimal, ValueCertainty};

/// The power of ten of a hundred.
const HUNDRED: u8 = 2;
/// Smaller numbers are often only a turn of phrase: "one of them", "first of all", "third party".
const MIN_FIRM_CARDINAL: u32 = 2;
const MIN_FIRM_ORDINAL: u32 = 4;

/// A number below a hundred, or a single numeral.
#[derive(Clone, Copy)]
struct Numeral<'a> {
    value: u32,
    is_ordinal: bool,
    end: TextCursor<'a>,
}

/// Reads `twenty-first`, `two point five million` or `three thousand two hundred and five`.
pub fn read_english_number(start: TextCursor) -> Option<ParsedNumber> {
    let first = read_below_hundred(start).or_else(|| read_article_as_one(start))?;
    let mut is_ordinal = first.is_ordinal;
    let mut end = first.end;
    // `group` is the part below a thousand. A scale word such as "million" moves it into `total`.
    let mut group = Decimal::from(first.value);
    let mut total = Decimal::ZERO;
    let mut last_group_power = u8::MAX;
    let mut scale_power = 0;

    if let Some((tenths, tenths_end)) = read_tenths(end) {
        group = group.checked_add(tenths)?;
        end = tenths_end;
    }

    while !is_ordinal
        && let Some((&power, scale_end)) = end
            .eat_optional(" -")
            .lookup_word(&VALUE_WORDS.scales.english)
    {
        if power == HUNDRED && group.is_less_than(100.into()) {
            group = group.times_power_of_ten(HUNDRED);
        } else if (THOUSAND..last_group_power).contains(&power) {
            total = total.checked_add(group.times_power_of_ten(power))?;
            group = Decimal::ZERO;
            last_group_power = power;
        } else {
            break;
        }
        scale_power = power;
        end = scale_end;

        let next = end
            .skip_two_spaces()
            .skip_optional_word(&VALUE_WORDS.marks.and);
        if let Some(numeral) = read_below_hundred(next) {
            group = group.checked_add(numeral.value.into())?;
            is_ordinal = numeral.is_ordinal;
            scale_power = 0;
            end = numeral.end;
        }
    }

    let value = total.checked_add(group)?;
    let certainty = certainty_of(value, is_ordinal);
    Some(ParsedNumber {
        value,
        scale_power,
        is_ordinal,
        certainty,
        end,
    })
}

fn certainty_of(value: Decimal, is_ordinal: bool) -> ValueCertainty {
    let min_firm = if is_ordinal {
        MIN_FIRM_ORDINAL
    } else {
        MIN_FIRM_CARDINAL
    };
    if value.is_less_than(min_firm.into()) {
        ValueCertainty::Soft
    } else {
        ValueCertainty::Firm
    }
}

/// Reads the "a" before the cursor in "a million" as 1. The cursor stays at the scale word.
fn read_article_as_one(at: TextCursor) -> Option<Numeral> {
    if !VALUE_WORDS.marks.article.contains(at.previous_word())
        || !at.next_is_word(&VALUE_WORDS.scales.english)
    {
        return None;
    }
    Some(Numeral {
        value: 1,
        is_ordinal: false,
        end: at,
    })
}

/// Reads ` point five` as 0.5.
fn read_tenths(at: TextCursor) -> Option<(Decimal, TextCursor)> {
    let point_end = at.skip_two_spaces().eat_word(&VALUE_WORDS.marks.point)?;
    let digit = read_below_hundred(point_end.skip_two_spaces())?;
    if digit.value > 9 || digit.is_ordinal {
        return None;
    }
    Some((Decimal::from(digit.value).times_power_of_ten(-1), digit.end))
}

/// Reads `seven`, `twenty-one` or `twenty first`.
fn read_below_hundred(at: TextCursor) -> Option<Numeral> {
    let first = read_numeral(at)?;
    if first.value >= 20
        && !first.is_ordinal
        && let Some(ones) = read_ones(first.end)
    {
        return Some(Numeral {
            value: first.value + ones.value,
            ..ones
        });
    }
    Some(first)
}

/// Reads the `-one` of `twenty-one`.
fn read_ones(tens_end: TextCursor) -> Option<Numeral> {
    let start = tens_end.eat(" -")?;
    // "A thirty second delay" is a duration.
    if !tens_end.next_is_one_of("-") && start.next_is_word(&UNITS.by_spelling) {
        return None;
    }
    read_numeral(start).filter(|ones| (1..=9).contains(&ones.value))
}

/// Reads one word: `seven` or `seventh`.
fn read_numeral(at: TextCursor) -> Option<Numeral> {
    if let Some((&value, end)) = at.lookup_word(&VALUE_WORDS.numerals.english) {
        return Some(Numeral {
            value: value.into(),
            is_ordinal: false,
            end,
        });
    }
    let (&value, end) = at.lookup_word(&VALUE_WORDS.numerals.ordinal)?;
    Some(Numeral {
        value: value.into(),
        is_ordinal: true,
        end,
    })
}
