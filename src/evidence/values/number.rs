//! Numbers without their units: digits, English words, and Sino-Korean and native Korean numerals.

use super::cursor::TextCursor;
use super::{Decimal, ValueCertainty};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{UNITS, VALUE_WORDS};

#[derive(Clone, Copy)]
pub struct ParsedNumber<'a> {
    pub value: Decimal,
    /// The power of ten of its last scale word, which the other end of a range may share.
    pub scale_power: u8,
    pub is_ordinal: bool,
    pub certainty: ValueCertainty,
    pub end: TextCursor<'a>,
}

impl<'a> ParsedNumber<'a> {
    fn new(value: Decimal, scale: u8, end: TextCursor<'a>) -> Self {
        Self {
            value,
            scale_power: scale,
            is_ordinal: false,
            certainty: ValueCertainty::Firm,
            end,
        }
    }
}

/// `money` settles that the m of `$5m` is a million.
pub fn parse_number(at: TextCursor, money: bool) -> Option<ParsedNumber> {
    match at.peek()? {
        '0'..='9' | '.' => figures(at, money),
        first if is_hangul(first) => native(at).or_else(|| sino(at)),
        _ => english(at),
    }
}

/// Digits with group commas and a decimal point.
fn digits(at: TextCursor) -> Option<(Decimal, TextCursor)> {
    let mut end = at.skip_while(|c| c.is_ascii_digit());
    if (1..=3).contains(&(end.offset - at.offset)) {
        while let Some((_, group)) = end
            .eat(",_")
            .and_then(|comma| comma.eat_digits(3, 3))
            .filter(|_| end.offset - at.offset < 40)
        {
            end = group;
        }
    }
    if let Some(point) = end.eat(".").filter(|point| point.next_is_digit()) {
        end = point.skip_while(|c| c.is_ascii_digit());
    }
    (end.offset > at.offset).then(|| Some((Decimal::parse(at.text_until(end))?, end)))?
}

fn figures(at: TextCursor, money: bool) -> Option<ParsedNumber> {
    let (value, end) = digits(at)?;
    // Without its sign, the exponent of 1e3 is as likely part of a name.
    if let Some(sign) = end.eat("eE")
        && let Some((power, end)) = sign.eat("+-").and_then(|power| power.eat_digits(1, 2))
    {
        let power = if sign.eat("-").is_some() {
            -power.cast_signed()
        } else {
            power.cast_signed()
        };
        return Some(ParsedNumber::new(value.times_power_of_ten(power), 0, end));
    }
    if korean_scale(end).is_some() {
        return korean(at);
    }
    if let Some(end) = end.eat_word(&VALUE_WORDS.ordinal_marks) {
        return Some(ParsedNumber {
            is_ordinal: true,
            ..ParsedNumber::new(value, 0, end)
        });
    }
    let letter = end
        .lookup_word(&VALUE_WORDS.scales.letters)
        .filter(|(power, after)| {
            !after.next_is_digit()
                && (money || **power == 3 || end.next_is(|c| c.is_ascii_uppercase()))
        });
    Some(
        match end
            .eat_optional(" -")
            .lookup_word(&VALUE_WORDS.scales.english)
            .or(letter)
        {
            Some((power, end)) => ParsedNumber::new(value.times_power_of_ten(*power), *power, end),
            None => ParsedNumber::new(value, 0, end),
        },
    )
}

/// A scale word, unless it only starts another word, as in "3 조각" or "5만큼".
fn korean_scale(at: TextCursor) -> Option<(u8, TextCursor)> {
    let start = at.eat_optional(" ");
    let (power, end) = start.lookup_word(&VALUE_WORDS.scales.korean)?;
    let goes_on = !end.next_is(is_hangul)
        || end.eat_word(&UNITS.by_spelling).is_some()
        || end.eat_word(&VALUE_WORDS.scales.korean).is_some();
    (start.offset == at.offset || goes_on).then_some((*power, end))
}

fn sino_digit(at: TextCursor) -> Option<(Decimal, TextCursor)> {
    at.lookup_word(&VALUE_WORDS.numerals.sino)
        .map(|(digit, end)| (u32::from(*digit).into(), end))
}

/// Digits or Sino-Korean digits between scale words: 1억 5천만, 3만 2,500, 삼천오백.
fn korean(start: TextCursor) -> Option<ParsedNumber> {
    let zero = Decimal::from(0);
    let (mut total, mut group, mut end, mut scale) = (zero, zero, start, 0);
    // Scales must fall, within a group (천, 백, 십) and between groups (조, 억, 만).
    let (mut small, mut large) = (4, u8::MAX);
    loop {
        let at = if end.offset == start.offset {
            end
        } else {
            end.eat_optional(" ")
        };
        let spaced = at.offset > end.offset;
        let figure = digits(at).filter(|_| at.next_is_digit());
        let digit = figure.or_else(|| sino_digit(at));
        let next = match (figure, digit) {
            (Some((_, after)), _) => korean_scale(after),
            (_, Some((_, after))) => after
                .lookup_word(&VALUE_WORDS.scales.korean)
                .map(|(power, end)| (*power, end)),
            _ => korean_scale(end),
        };
        let digit_or_one = digit.map_or(1.into(), |(digit, _)| digit);
        match (next, digit) {
            (Some((power, after)), _) if power < small => {
                (group, small, scale, end) = (
                    group.checked_add(digit_or_one.times_power_of_ten(power))?,
                    power,
                    power,
                    after,
                );
            }
            (Some((power, after)), _)
                if (4..large).contains(&power) && (digit.is_some() || group != zero || !spaced) =>
            {
                let sum = if digit.is_none() && group != zero {
                    group
                } else {
                    group.checked_add(digit_or_one)?
                };
                if digit.is_none() && group == zero && end.offset > start.offset {
                    break;
                }
                scale = if digit.is_none() && group != zero {
                    power + small
                } else {
                    power
                };
                (total, group, small, large, end) = (
                    total.checked_add(sum.times_power_of_ten(power))?,
                    zero,
                    4,
                    power,
                    after,
                );
            }
            (None, Some((digit, after))) => {
                let limit = Decimal::from(1).times_power_of_ten(small.min(large));
                // The 이 of 천이 is a particle, and the 3 of "2만 3일" may start something else.
                let counted = after
                    .eat_optional(" ")
                    .eat_word(&UNITS.by_spelling)
                    .is_some();
                let belongs = if figure.is_some() {
                    !spaced || counted || !digit.is_less_than(100.into())
                } else {
                    !spaced && counted
                };
                if digit.is_less_than(limit) && (belongs || end.offset == start.offset) {
                    (group, scale, end) = (group.checked_add(digit)?, 0, after);
                }
                break;
            }
            _ => break,
        }
    }
    // In speech, 1억 2천 is 1억 2천만, and 1억 6,500 is 1억 6,500만.
    if large == 8
        && scale < 4
        && group != zero
        && end.eat_optional(" ").eat_word(&UNITS.by_spelling).is_none()
    {
        (group, scale) = (group.times_power_of_ten(4), scale + 4);
    }
    (end.offset > start.offset)
        .then(|| Some(ParsedNumber::new(total.checked_add(group)?, scale, end)))?
}

/// Many everyday words spell a numeral and a unit (사원, 이번, 천장), so little of this is firm.
fn sino(at: TextCursor) -> Option<ParsedNumber> {
    let number = korean(at)?;
    let unit = number.end.eat_optional(" ");
    let spaced = unit.offset > number.end.offset;
    unit.eat_word(&UNITS.by_spelling)
        .filter(|end| end.is_at_word_end())?;
    let single = at.text_until(number.end).chars().count() == 1;
    let firm = match (single, sino_digit(at)) {
        (false, _) => true,
        (true, None) => spaced,
        (true, Some((digit, _))) if spaced => {
            digit != 2.into() && unit.eat_word(&VALUE_WORDS.plain_counters).is_some()
        }
        (true, Some(_)) => unit.eat_word(&VALUE_WORDS.plain_counters).map(|_| false)?,
    };
    Some(ParsedNumber {
        certainty: if firm {
            ValueCertainty::Firm
        } else {
            ValueCertainty::Hint
        },
        ..number
    })
}

/// A native numeral, without regard to what follows it.
pub fn parse_native_korean_numeral(at: TextCursor) -> Option<(u32, TextCursor)> {
    let (first, end) = at.lookup_word(&VALUE_WORDS.numerals.native)?;
    let ones = end
        .eat_optional(" ")
        .lookup_word(&VALUE_WORDS.numerals.native)
        .filter(|(ones, _)| *first >= 10 && **ones < 10);
    Some(ones.map_or((u32::from(*first), end), |(ones, end)| {
        (u32::from(first + ones), end)
    }))
}

fn native(at: TextCursor) -> Option<ParsedNumber> {
    let (value, end) = parse_native_korean_numeral(at)?;
    let unit = end.eat_optional(" ");
    let counted = unit
        .eat_word(&UNITS.by_spelling)
        .is_some_and(|end| unit.next_is(is_hangul) && end.is_at_word_end());
    let clear = unit.offset > end.offset
        || at.text_until(end).chars().count() > 1
        || unit.eat_word(&VALUE_WORDS.plain_counters).is_some();
    let force = match (counted, clear) {
        (true, true) if value == 1 => ValueCertainty::Soft,
        (true, true) => ValueCertainty::Firm,
        (false, _) if !end.is_at_word_end() => return None,
        _ => ValueCertainty::Hint,
    };
    Some(ParsedNumber {
        certainty: force,
        ..ParsedNumber::new(value.into(), 0, end)
    })
}

/// Zero to ninety-nine, and whether it is an ordinal.
fn below_hundred(at: TextCursor) -> Option<(u32, bool, TextCursor)> {
    fn one(at: TextCursor) -> Option<(u32, bool, TextCursor)> {
        let cardinal = at
            .lookup_word(&VALUE_WORDS.numerals.english)
            .map(|(value, end)| (u32::from(*value), false, end));
        cardinal.or_else(|| {
            at.lookup_word(&VALUE_WORDS.numerals.ordinal)
                .map(|(value, end)| (u32::from(*value), true, end))
        })
    }
    let (tens, ordinal, end) = one(at)?;
    // "A thirty second delay" is a duration.
    let ones = end
        .eat(" -")
        .filter(|next| end.eat("-").is_some() || next.eat_word(&UNITS.by_spelling).is_none())
        .and_then(one);
    Some(match ones {
        Some((ones @ 1..=9, last, end)) if tens >= 20 && !ordinal => (tens + ones, last, end),
        _ => (tens, ordinal, end),
    })
}

fn english(start: TextCursor) -> Option<ParsedNumber> {
    let article = || {
        VALUE_WORDS.marks.article.contains(start.previous_word())
            && start.eat_word(&VALUE_WORDS.scales.english).is_some()
    };
    let (first, mut ordinal, mut end) =
        below_hundred(start).or_else(|| article().then_some((1, false, start)))?;
    let (mut total, mut group, mut scale, mut large) =
        (Decimal::from(0), Decimal::from(first), 0, u8::MAX);
    if let Some((tenths @ 0..=9, false, after)) = end
        .skip_two_spaces()
        .eat_word(&VALUE_WORDS.marks.point)
        .and_then(|point| below_hundred(point.skip_two_spaces()))
    {
        (group, end) = (
            group.checked_add(Decimal::from(tenths).times_power_of_ten(-1))?,
            after,
        );
    }
    while let Some((&power, after)) = end
        .eat_optional(" -")
        .lookup_word(&VALUE_WORDS.scales.english)
        .filter(|_| !ordinal)
    {
        match power {
            2 if group.is_less_than(100.into()) => group = group.times_power_of_ten(2),
            3.. if power < large => {
                (total, group, large) = (
                    total.checked_add(group.times_power_of_ten(power))?,
                    0.into(),
                    power,
                )
            }
            _ => break,
        }
        (scale, end) = (power, after);
        let next = end.skip_two_spaces();
        if let Some((more, last, after)) = below_hundred(
            next.eat_word(&VALUE_WORDS.marks.and)
                .map_or(next, TextCursor::skip_two_spaces),
        ) {
            (group, ordinal, scale, end) = (group.checked_add(more.into())?, last, 0, after);
        }
    }
    let value = total.checked_add(group)?;
    let figure_of_speech = value.is_less_than(if ordinal { 4 } else { 2 }.into());
    let force = if figure_of_speech {
        ValueCertainty::Soft
    } else {
        ValueCertainty::Firm
    };
    Some(ParsedNumber {
        is_ordinal: ordinal,
        certainty: force,
        ..ParsedNumber::new(value, scale, end)
    })
}
