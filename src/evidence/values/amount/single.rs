//! Reads one amount: a sign, a currency, a number and a unit, of which only the number is required.

use super::unit::read_unit;
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{UNITS, Unit, VALUE_WORDS};
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::number::{self, ParsedNumber};
use crate::evidence::values::{Decimal, ValueCertainty, date};

/// This many letters after digits are a word, as in `60fps`, and not part of an identifier.
const MIN_WORD_LETTERS: usize = 3;

pub struct ParsedAmount<'a> {
    pub start: TextCursor<'a>,
    pub number: ParsedNumber<'a>,
    /// Every unit that the spelling before or after the number can stand for.
    pub units: Option<&'static [Unit]>,
    pub end: TextCursor<'a>,
}

/// Reads `-$1,200`, `△120`, `18%`, `제3조` or `two and a half hours`.
pub fn read_amount(start: TextCursor) -> Option<ParsedAmount> {
    let amount = read_amount_once(start)?;
    Some(with_restatement(&amount).unwrap_or(amount))
}

/// Extends an amount over the brackets in which a contract repeats it, in figures or in words:
/// `thirty-six (36) months`, `three percent (3%)`, `5,000,000원(금 오백만 원)`.
fn with_restatement<'a>(first: &ParsedAmount<'a>) -> Option<ParsedAmount<'a>> {
    let inside = first.end.eat_optional(" ").eat("(")?;
    let second = read_amount_once(inside.skip_optional_word(&VALUE_WORDS.marks.sum))?;
    let mut end = second.end.eat_optional(".").eat_optional("-").eat(")")?;
    let units_differ = first.units.zip(second.units).is_some_and(|(a, b)| a != b);
    if first.number.value != second.number.value
        || first.has_digits() == second.has_digits()
        || units_differ
    {
        return None;
    }

    let mut number = ParsedNumber {
        certainty: ValueCertainty::Firm,
        ..first.number
    };
    let mut units = first.units.or(second.units);
    if units.is_none() {
        number.end = end;
        if let Some((trailing_units, unit_end)) = read_unit(end) {
            units = Some(trailing_units);
            end = unit_end;
        }
    }
    Some(ParsedAmount {
        start: first.start,
        number,
        units,
        end,
    })
}

fn read_amount_once(start: TextCursor) -> Option<ParsedAmount> {
    if is_joining_mark(start) {
        return None;
    }
    let prefix = read_prefix(start);
    if prefix.end.offset > start.offset && !prefix.end.eat_optional(".").next_is_digit() {
        return None;
    }
    if prefix.has_ordinal_mark
        && let Some(number) = read_article_number(prefix.end)
    {
        return Some(ParsedAmount {
            start,
            number,
            units: prefix.currency,
            end: number.end,
        });
    }

    let mut number = number::parse_number(prefix.end, prefix.currency.is_some())?;
    if prefix.is_negative {
        number.value = number.value.negated();
    }
    if let Some(half_end) = eat_and_a_half(number.end) {
        number.value = number.value.checked_add(Decimal::HALF)?;
        number.end = half_end;
    }

    let mut amount = ParsedAmount {
        start,
        number,
        units: prefix.currency,
        end: number.end,
    };
    if !number.is_ordinal
        && let Some((units, unit_end)) = read_unit(number.end)
        && prefix.currency.is_none_or(|currency| currency == units)
    {
        amount.units = if counts_people(prefix.end, number.end) {
            None
        } else {
            Some(units)
        };
        amount.end = unit_end;
    }

    if amount.units.is_none() && amount.runs_into_identifier() {
        return None;
    }
    Some(amount)
}

impl ParsedAmount<'_> {
    fn has_digits(&self) -> bool {
        self.start
            .text_until(self.end)
            .contains(|c: char| c.is_ascii_digit())
    }

    /// Whether the amount is four bare digits that may be a year, such as `2026`.
    pub fn is_year(&self) -> bool {
        self.units.is_none()
            && date::parse_year(self.start).is_some_and(|(_, end)| end.offset == self.end.offset)
    }

    /// Whether letters touch the digits and make an identifier of them, as in `5G`, `4o` and `2FA`.
    /// A word (`60fps`) and a multiplication (`3x4`) do not.
    fn runs_into_identifier(&self) -> bool {
        let letters_end = self.end.skip_while(|c| c.is_ascii_alphabetic());
        let letters = self.end.text_until(letters_end);
        if letters.is_empty() || !self.end.previous_is(|c| c.is_ascii_digit()) {
            return false;
        }
        let is_word = letters.len() >= MIN_WORD_LETTERS
            && letters.starts_with(char::is_lowercase)
            && !letters_end.next_is_digit();
        let is_multiplication =
            letters == "x" && letters_end.next_is_digit() && self.number.value != Decimal::ZERO;
        !is_word && !is_multiplication
    }
}

/// Whether the mark at the cursor joins on to the text before it, and so is neither a sign nor a
/// decimal point: the hyphen of `5%-3%`.
fn is_joining_mark(at: TextCursor) -> bool {
    let touches_text =
        at.previous_is(|c| (c.is_alphanumeric() && !is_hangul(c)) || "%).".contains(c));
    touches_text
        && !at.next_is_one_of("△▽▼▲")
        && !at.next_is(char::is_alphanumeric)
        && !at.next_is_word(&UNITS.prefixes)
}

/// What stands before the number of an amount. Every part of it is optional.
struct AmountPrefix<'a> {
    is_negative: bool,
    currency: Option<&'static [Unit]>,
    /// Whether the 제 of `제3조` is there.
    has_ordinal_mark: bool,
    end: TextCursor<'a>,
}

/// Reads `-`, `△`, `-$`, `$-`, `USD ` or `제`. A word such as "minus" before `start` is a sign too.
fn read_prefix(start: TextCursor) -> AmountPrefix {
    let has_minus = start.next_is(|c| matches!(c, '-' | '–')) && !start.previous_is(is_hangul);
    let is_negative = has_minus
        || start.next_is_one_of("△▽▼")
        || VALUE_WORDS.minus_words.contains(start.previous_word());
    let mut prefix = AmountPrefix {
        is_negative,
        currency: None,
        has_ordinal_mark: false,
        end: start.eat_optional("-+–△▽▼▲"),
    };

    if let Some(currency_end) = prefix.end.eat_word(&UNITS.prefixes) {
        let currency = prefix.end.lookup_word(&UNITS.by_spelling);
        prefix.currency = currency.map(|(units, _)| units.as_slice());
        prefix.is_negative |= currency_end.next_is_one_of("-");
        prefix.end = currency_end.eat_optional(" -");
    }

    if let Some(mark_end) = prefix.end.eat_word(&VALUE_WORDS.marks.ordinal) {
        let digits_start = mark_end.eat_optional(" ");
        if digits_start.next_is_digit() {
            prefix.has_ordinal_mark = true;
            prefix.end = digits_start;
        }
    }
    prefix
}

/// Reads the `9조` of `제9조`, where 조 is an article of a contract and not a trillion.
fn read_article_number(at: TextCursor) -> Option<ParsedNumber> {
    let (article, digits_end) = at.eat_digits(1, 3)?;
    Some(ParsedNumber::ordinal(article.into(), digits_end.eat("조")?))
}

/// Skips the English ` and a half` of "two and a half hours", which must have a unit after it.
fn eat_and_a_half(number_end: TextCursor) -> Option<TextCursor> {
    let end = number_end.skip_two_spaces().eat_word(&VALUE_WORDS.halves)?;
    if !end.previous_is(|c| c.is_ascii()) || read_unit(end).is_none() {
        return None;
    }
    Some(end)
}

/// Whether a 분 counts people and not minutes, which it does after a native numeral: `세 분`.
fn counts_people(number_start: TextCursor, number_end: TextCursor) -> bool {
    number::parse_native_korean_numeral(number_start).is_some()
        && number_end
            .skip_two_spaces()
            .next_is_word(&VALUE_WORDS.marks.minute)
}
