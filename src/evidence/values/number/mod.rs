//! Reads a number without its sign or unit.
//!
//! This file reads numbers in digits, such as `1,200.5` and `1.2M`. `english` reads `twenty-one`,
//! and `korean` reads `1억 5천만`, `삼천오백` and `스물세`.

mod english;
mod korean;

use super::cursor::TextCursor;
use super::{Decimal, ValueCertainty};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;

pub use korean::parse_native_korean_numeral;

/// Groups of digits are not followed further than this.
const MAX_GROUPED_BYTES: usize = 40;
/// The power of ten of a thousand.
const THOUSAND: u8 = 3;

#[derive(Clone, Copy)]
pub struct ParsedNumber<'a> {
    pub value: Decimal,
    /// The power of ten of the scale word that ends the number, or 0. The first number of a range
    /// such as `3~5만` shares it.
    pub scale_power: u8,
    pub is_ordinal: bool,
    pub certainty: ValueCertainty,
    pub end: TextCursor<'a>,
}

impl<'a> ParsedNumber<'a> {
    fn cardinal(value: Decimal, scale_power: u8, end: TextCursor<'a>) -> Self {
        Self {
            value,
            scale_power,
            is_ordinal: false,
            certainty: ValueCertainty::Firm,
            end,
        }
    }

    pub fn ordinal(value: Decimal, end: TextCursor<'a>) -> Self {
        Self {
            is_ordinal: true,
            ..Self::cardinal(value, 0, end)
        }
    }

    fn with_certainty(self, certainty: ValueCertainty) -> Self {
        Self { certainty, ..self }
    }
}

/// Reads a number in digits or in words. `is_money` settles that the m of `$5m` is a million.
pub fn parse_number(at: TextCursor, is_money: bool) -> Option<ParsedNumber> {
    match at.peek()? {
        '0'..='9' | '.' => read_figure(at, is_money),
        first if is_hangul(first) => {
            korean::read_native_number(at).or_else(|| korean::read_sino_number(at))
        }
        _ => english::read_english_number(at),
    }
}

/// Reads a number that starts with digits: `1,200`, `1e-3`, `3천만`, `21st`, `1.2 million`, `5k`.
fn read_figure(at: TextCursor, is_money: bool) -> Option<ParsedNumber> {
    let (value, digits_end) = read_digits(at)?;
    if let Some((exponent, end)) = read_exponent(digits_end) {
        return Some(ParsedNumber::cardinal(
            value.times_power_of_ten(exponent),
            0,
            end,
        ));
    }
    if korean::read_scale_word(digits_end).is_some() {
        return korean::read_scaled_number(at);
    }
    if let Some(end) = digits_end.eat_word(&VALUE_WORDS.ordinal_marks) {
        return Some(ParsedNumber::ordinal(value, end));
    }
    if let Some((power, end)) = read_english_scale(digits_end, is_money) {
        return Some(ParsedNumber::cardinal(
            value.times_power_of_ten(power),
            power,
            end,
        ));
    }
    Some(ParsedNumber::cardinal(value, 0, digits_end))
}

/// Reads digits with optional group separators and a decimal point: `1,200.5`, `1_000`, `.5`.
fn read_digits(at: TextCursor) -> Option<(Decimal, TextCursor)> {
    let mut end = at.skip_while(|c| c.is_ascii_digit());
    let may_be_grouped = (1..=3).contains(&(end.offset - at.offset));
    while may_be_grouped
        && end.offset - at.offset < MAX_GROUPED_BYTES
        && let Some(group_start) = end.eat(",_")
        && let Some((_, group_end)) = group_start.eat_digits(3, 3)
    {
        end = group_end;
    }
    if let Some(fraction_start) = end.eat(".")
        && fraction_start.next_is_digit()
    {
        end = fraction_start.skip_while(|c| c.is_ascii_digit());
    }

    if end.offset == at.offset {
        return None;
    }
    Some((Decimal::parse(at.text_until(end))?, end))
}

/// Reads the `e-3` of `1e-3`. The sign is required, because `1e3` is as likely part of a name.
fn read_exponent(digits_end: TextCursor) -> Option<(i32, TextCursor)> {
    let sign = digits_end.eat("eE")?;
    let (magnitude, end) = sign.eat("+-")?.eat_digits(1, 2)?;
    let exponent = magnitude.cast_signed();
    if sign.next_is_one_of("-") {
        Some((-exponent, end))
    } else {
        Some((exponent, end))
    }
}

/// Reads the scale of `1.2 million`, `5k`, `5M` or `$5m`, as a power of ten.
fn read_english_scale(digits_end: TextCursor, is_money: bool) -> Option<(u8, TextCursor)> {
    let scales = &VALUE_WORDS.scales;
    if let Some((&power, end)) = digits_end.eat_optional(" -").lookup_word(&scales.english) {
        return Some((power, end));
    }

    let (&power, end) = digits_end.lookup_word(&scales.letters)?;
    // Other than k, a small letter may be a unit: 5m is also five metres.
    let is_scale = is_money || power == THOUSAND || digits_end.next_is(|c| c.is_ascii_uppercase());
    if !is_scale || end.next_is_digit() {
        return None;
    }
    Some((power, end))
}
