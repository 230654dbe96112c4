//! Numbers without their units: digits, English words, and Sino-Korean and native Korean numerals.

use super::{Decimal, Force};
use crate::gate::cursor::Cursor;
use crate::gate::lexicon::{UNITS, WORDS};
use crate::model::text::is_hangul;

#[derive(Clone, Copy)]
pub struct Number<'a> {
    pub value: Decimal,
    /// The power of ten of its last scale word, which the other end of a range may share.
    pub scale: u8,
    pub ordinal: bool,
    pub force: Force,
    pub end: Cursor<'a>,
}

impl<'a> Number<'a> {
    fn new(value: Decimal, scale: u8, end: Cursor<'a>) -> Self {
        Self { value, scale, ordinal: false, force: Force::Firm, end }
    }
}

/// `money` settles that the m of `$5m` is a million.
pub fn read(at: Cursor, money: bool) -> Option<Number> {
    match at.peek()? {
        '0'..='9' | '.' => figures(at, money),
        first if is_hangul(first) => native(at).or_else(|| sino(at)),
        _ => english(at),
    }
}

/// Digits with group commas and a decimal point.
fn digits(at: Cursor) -> Option<(Decimal, Cursor)> {
    let mut end = at.run(|c| c.is_ascii_digit());
    if (1..=3).contains(&(end.at - at.at)) {
        while let Some((_, group)) = end.eat(",_").and_then(|comma| comma.digits(3, 3)).filter(|_| end.at - at.at < 40)
        {
            end = group;
        }
    }
    if let Some(point) = end.eat(".").filter(|point| point.sees_digit()) {
        end = point.run(|c| c.is_ascii_digit());
    }
    (end.at > at.at).then(|| Some((Decimal::parse(at.up_to(end))?, end)))?
}

fn figures(at: Cursor, money: bool) -> Option<Number> {
    let (value, end) = digits(at)?;
    // Without its sign, the exponent of 1e3 is as likely part of a name.
    if let Some(sign) = end.eat("eE")
        && let Some((power, end)) = sign.eat("+-").and_then(|power| power.digits(1, 2))
    {
        let power = if sign.eat("-").is_some() { -power.cast_signed() } else { power.cast_signed() };
        return Some(Number::new(value.shifted(power), 0, end));
    }
    if korean_scale(end).is_some() {
        return korean(at);
    }
    if let Some(end) = end.past(&WORDS.ordinal_marks) {
        return Some(Number { ordinal: true, ..Number::new(value, 0, end) });
    }
    let letter = end.word(&WORDS.scales.letters).filter(|(power, after)| {
        !after.sees_digit() && (money || **power == 3 || end.sees(|c| c.is_ascii_uppercase()))
    });
    Some(match end.maybe(" -").word(&WORDS.scales.english).or(letter) {
        Some((power, end)) => Number::new(value.shifted(*power), *power, end),
        None => Number::new(value, 0, end),
    })
}

/// A scale word, unless it only starts another word, as in "3 조각" or "5만큼".
fn korean_scale(at: Cursor) -> Option<(u8, Cursor)> {
    let start = at.maybe(" ");
    let (power, end) = start.word(&WORDS.scales.korean)?;
    let goes_on = !end.sees(is_hangul) || end.past(&UNITS.spelt).is_some() || end.past(&WORDS.scales.korean).is_some();
    (start.at == at.at || goes_on).then_some((*power, end))
}

fn sino_digit(at: Cursor) -> Option<(Decimal, Cursor)> {
    at.word(&WORDS.numerals.sino).map(|(digit, end)| (u32::from(*digit).into(), end))
}

/// Digits or Sino-Korean digits between scale words: 1억 5천만, 3만 2,500, 삼천오백.
fn korean(start: Cursor) -> Option<Number> {
    let zero = Decimal::from(0);
    let (mut total, mut group, mut end, mut scale) = (zero, zero, start, 0);
    // Scales must fall, within a group (천, 백, 십) and between groups (조, 억, 만).
    let (mut small, mut large) = (4, u8::MAX);
    loop {
        let at = if end.at == start.at { end } else { end.maybe(" ") };
        let spaced = at.at > end.at;
        let figure = digits(at).filter(|_| at.sees_digit());
        let digit = figure.or_else(|| sino_digit(at));
        let next = match (figure, digit) {
            (Some((_, after)), _) => korean_scale(after),
            (_, Some((_, after))) => after.word(&WORDS.scales.korean).map(|(power, end)| (*power, end)),
            _ => korean_scale(end),
        };
        let digit_or_one = digit.map_or(1.into(), |(digit, _)| digit);
        match (next, digit) {
            (Some((power, after)), _) if power < small => {
                (group, small, scale, end) = (group.plus(digit_or_one.shifted(power))?, power, power, after);
            }
            (Some((power, after)), _)
                if (4..large).contains(&power) && (digit.is_some() || group != zero || !spaced) =>
            {
                let sum = if digit.is_none() && group != zero { group } else { group.plus(digit_or_one)? };
                if digit.is_none() && group == zero && end.at > start.at {
                    break;
                }
                scale = if digit.is_none() && group != zero { power + small } else { power };
                (total, group, small, large, end) = (total.plus(sum.shifted(power))?, zero, 4, power, after);
            }
            (None, Some((digit, after))) => {
                let limit = Decimal::from(1).shifted(small.min(large));
                // The 이 of 천이 is a particle, and the 3 of "2만 3일" may start something else.
                let counted = after.maybe(" ").past(&UNITS.spelt).is_some();
                let belongs = if figure.is_some() {
                    !spaced || counted || !digit.is_below(100.into())
                } else {
                    !spaced && counted
                };
                if digit.is_below(limit) && (belongs || end.at == start.at) {
                    (group, scale, end) = (group.plus(digit)?, 0, after);
                }
                break;
            }
            _ => break,
        }
    }
    // In speech, 1억 2천 is 1억 2천만, and 1억 6,500 is 1억 6,500만.
    if large == 8 && scale < 4 && group != zero && end.maybe(" ").past(&UNITS.spelt).is_none() {
        (group, scale) = (group.shifted(4), scale + 4);
    }
    (end.at > start.at).then(|| Some(Number::new(total.plus(group)?, scale, end)))?
}

/// Many everyday words spell a numeral and a unit (사원, 이번, 천장), so little of this is firm.
fn sino(at: Cursor) -> Option<Number> {
    let number = korean(at)?;
    let unit = number.end.maybe(" ");
    let spaced = unit.at > number.end.at;
    unit.past(&UNITS.spelt).filter(|end| end.ends_word())?;
    let single = at.up_to(number.end).chars().count() == 1;
    let firm = match (single, sino_digit(at)) {
        (false, _) => true,
        (true, None) => spaced,
        (true, Some((digit, _))) if spaced => digit != 2.into() && unit.past(&WORDS.plain_counters).is_some(),
        (true, Some(_)) => unit.past(&WORDS.plain_counters).map(|_| false)?,
    };
    Some(Number { force: if firm { Force::Firm } else { Force::Hint }, ..number })
}

/// A native numeral, without regard to what follows it.
pub fn native_numeral(at: Cursor) -> Option<(u32, Cursor)> {
    let (first, end) = at.word(&WORDS.numerals.native)?;
    let ones = end.maybe(" ").word(&WORDS.numerals.native).filter(|(ones, _)| *first >= 10 && **ones < 10);
    Some(ones.map_or((u32::from(*first), end), |(ones, end)| (u32::from(first + ones), end)))
}

fn native(at: Cursor) -> Option<Number> {
    let (value, end) = native_numeral(at)?;
    let unit = end.maybe(" ");
    let counted = unit.past(&UNITS.spelt).is_some_and(|end| unit.sees(is_hangul) && end.ends_word());
    let clear = unit.at > end.at || at.up_to(end).chars().count() > 1 || unit.past(&WORDS.plain_counters).is_some();
    let force = match (counted, clear) {
        (true, true) if value == 1 => Force::Soft,
        (true, true) => Force::Firm,
        (false, _) if !end.ends_word() => return None,
        _ => Force::Hint,
    };
    Some(Number { force, ..Number::new(value.into(), 0, end) })
}

/// Zero to ninety-nine, and whether it is an ordinal.
fn below_hundred(at: Cursor) -> Option<(u32, bool, Cursor)> {
    fn one(at: Cursor) -> Option<(u32, bool, Cursor)> {
        let cardinal = at.word(&WORDS.numerals.english).map(|(value, end)| (u32::from(*value), false, end));
        cardinal.or_else(|| at.word(&WORDS.numerals.ordinal).map(|(value, end)| (u32::from(*value), true, end)))
    }
    let (tens, ordinal, end) = one(at)?;
    // "A thirty second delay" is a duration.
    let ones = end.eat(" -").filter(|next| end.eat("-").is_some() || next.past(&UNITS.spelt).is_none()).and_then(one);
    Some(match ones {
        Some((ones @ 1..=9, last, end)) if tens >= 20 && !ordinal => (tens + ones, last, end),
        _ => (tens, ordinal, end),
    })
}

fn english(start: Cursor) -> Option<Number> {
    let article = || WORDS.marks.article.has(start.previous_word()) && start.past(&WORDS.scales.english).is_some();
    let (first, mut ordinal, mut end) = below_hundred(start).or_else(|| article().then_some((1, false, start)))?;
    let (mut total, mut group, mut scale, mut large) = (Decimal::from(0), Decimal::from(first), 0, u8::MAX);
    if let Some((tenths @ 0..=9, false, after)) =
        end.spaced().past(&WORDS.marks.point).and_then(|point| below_hundred(point.spaced()))
    {
        (group, end) = (group.plus(Decimal::from(tenths).shifted(-1))?, after);
    }
    while let Some((&power, after)) = end.maybe(" -").word(&WORDS.scales.english).filter(|_| !ordinal) {
        match power {
            2 if group.is_below(100.into()) => group = group.shifted(2),
            3.. if power < large => (total, group, large) = (total.plus(group.shifted(power))?, 0.into(), power),
            _ => break,
        }
        (scale, end) = (power, after);
        let next = end.spaced();
        if let Some((more, last, after)) = below_hundred(next.past(&WORDS.marks.and).map_or(next, Cursor::spaced)) {
            (group, ordinal, scale, end) = (group.plus(more.into())?, last, 0, after);
        }
    }
    let value = total.plus(group)?;
    let figure_of_speech = value.is_below(if ordinal { 4 } else { 2 }.into());
    let force = if figure_of_speech { Force::Soft } else { Force::Firm };
    Some(Number { ordinal, force, ..Number::new(value, scale, end) })
}
