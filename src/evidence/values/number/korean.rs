//! Reads Korean numbers: native numerals (`스물세`), Sino-Korean numerals (`삼천오백`), and digits
//! with scale words (`1억 5천만`).
//!
//! Korean counts in groups of four digits. The small scales 십, 백 and 천 (10, 100 and 1,000) build
//! a group, and the large scales 만, 억 and 조 (10⁴, 10⁸ and 10¹²) multiply a whole group.

use super::{ParsedNumber, read_digits};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{UNITS, VALUE_WORDS};
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::{Decimal, ValueCertainty};

/// The power of ten of 만, the first large scale.
const TEN_THOUSAND: u8 = 4;
/// The power of ten of 억.
const HUNDRED_MILLION: u8 = 8;

/// Reads the native numeral of `세 명`. It is firm only before a counter.
pub fn read_native_number(at: TextCursor) -> Option<ParsedNumber> {
    let (value, end) = parse_native_korean_numeral(at)?;
    let unit_start = end.eat_optional(" ");
    let has_counter = unit_start.next_is(is_hangul) && is_whole_unit(unit_start);
    if !has_counter && !end.is_at_word_end() {
        return None;
    }

    // One syllable that touches its counter may be another word, as 세대 is.
    let is_clearly_number = unit_start.offset > end.offset
        || at.text_until(end).chars().count() > 1
        || unit_start.next_is_word(&VALUE_WORDS.plain_counters);
    let certainty = if !has_counter || !is_clearly_number {
        ValueCertainty::Hint
    } else if value == 1 {
        ValueCertainty::Soft
    } else {
        ValueCertainty::Firm
    };
    Some(ParsedNumber::cardinal(value.into(), 0, end).with_certainty(certainty))
}

/// Reads `세`, `스물세` or `스물 세`, without regard to what follows it.
pub fn parse_native_korean_numeral(at: TextCursor) -> Option<(u32, TextCursor)> {
    let numerals = &VALUE_WORDS.numerals.native;
    let (&first, first_end) = at.lookup_word(numerals)?;
    if first >= 10
        && let Some((&ones, end)) = first_end.eat_optional(" ").lookup_word(numerals)
        && ones < 10
    {
        return Some((u32::from(first + ones), end));
    }
    Some((first.into(), first_end))
}

/// Reads the Sino-Korean numeral of `삼천오백 원`, which must have a unit after it.
///
/// Many everyday words spell a one-syllable numeral and a unit (사원, 이번, 천장), so such a numeral
/// is firm only with a space after it.
pub fn read_sino_number(at: TextCursor) -> Option<ParsedNumber> {
    let number = read_scaled_number(at)?;
    let unit_start = number.end.eat_optional(" ");
    if !is_whole_unit(unit_start) {
        return None;
    }
    if at.text_until(number.end).chars().count() > 1 {
        return Some(number);
    }

    let is_spaced = unit_start.offset > number.end.offset;
    let mut is_firm = is_spaced;
    if let Some((digit, _)) = read_sino_digit(at) {
        let has_plain_counter = unit_start.next_is_word(&VALUE_WORDS.plain_counters);
        if !is_spaced && !has_plain_counter {
            return None;
        }
        // 이 means "this" more often than two.
        is_firm = is_spaced && has_plain_counter && digit != 2.into();
    }
    if is_firm {
        Some(number)
    } else {
        Some(number.with_certainty(ValueCertainty::Hint))
    }
}

/// Whether a unit starts here that is not just the start of a longer word.
fn is_whole_unit(at: TextCursor) -> bool {
    at.eat_word(&UNITS.by_spelling)
        .is_some_and(TextCursor::is_at_word_end)
}

/// Reads digits or Sino-Korean digits between scale words: `1억 5천만`, `3만 2,500`, `삼천오백`.
pub fn read_scaled_number(start: TextCursor) -> Option<ParsedNumber> {
    let mut sum = ScaledSum::default();
    let mut end = start;
    loop {
        let is_first = end.offset == start.offset;
        let part = NumberPart::read(end, is_first);

        let Some((power, scale_end)) = part.scale else {
            if let Some((digits, digits_end)) = part.digits
                && sum.has_room_for(digits)
                && (is_first || part.belongs_to_number(digits, digits_end))
            {
                sum.add_ones(digits)?;
                end = digits_end;
            }
            break;
        };

        let multiplier = part.digits.map(|(digits, _)| digits);
        // A large scale with nothing to multiply can only start a number, as in "만 원".
        let can_close_group = is_first || multiplier.is_some() || sum.group != Decimal::ZERO;
        if power < sum.last_small_power {
            sum.add_small_scale(multiplier, power)?;
        } else if (TEN_THOUSAND..sum.last_large_power).contains(&power) && can_close_group {
            sum.close_group(multiplier, power)?;
        } else {
            break;
        }
        end = scale_end;
    }
    if end.offset == start.offset {
        return None;
    }

    if sum.may_omit_ten_thousand() && !end.eat_optional(" ").next_is_word(&UNITS.by_spelling) {
        sum.group = sum.group.times_power_of_ten(TEN_THOUSAND);
        sum.scale_power += TEN_THOUSAND;
    }
    let value = sum.total.checked_add(sum.group)?;
    Some(ParsedNumber::cardinal(value, sum.scale_power, end))
}

/// One step of a scaled number: digits, a scale word, or both, as in `5천`.
struct NumberPart<'a> {
    digits: Option<(Decimal, TextCursor<'a>)>,
    /// The power of ten of the scale word, and its end.
    scale: Option<(u8, TextCursor<'a>)>,
    /// Whether the digits are written as 0 to 9, and not in Hangul.
    is_in_figures: bool,
    follows_space: bool,
}

impl<'a> NumberPart<'a> {
    fn read(previous_end: TextCursor<'a>, is_first: bool) -> Self {
        let start = if is_first {
            previous_end
        } else {
            previous_end.eat_optional(" ")
        };
        let is_in_figures = start.next_is_digit();
        let digits = if is_in_figures {
            read_digits(start)
        } else {
            read_sino_digit(start)
        };
        let scale = match digits {
            Some((_, digits_end)) if is_in_figures => read_scale_word(digits_end),
            Some((_, digits_end)) => digits_end
                .lookup_word(&VALUE_WORDS.scales.korean)
                .map(|(power, end)| (*power, end)),
            None => read_scale_word(previous_end),
        };
        Self {
            digits,
            scale,
            is_in_figures,
            follows_space: start.offset > previous_end.offset,
        }
    }

    /// Whether this part's digits, which have no scale word, end the number before them. The 이 of
    /// `천이` is a particle, and the 3 of `2만 3` may start something else.
    fn belongs_to_number(&self, digits: Decimal, digits_end: TextCursor) -> bool {
        let has_unit = digits_end
            .eat_optional(" ")
            .next_is_word(&UNITS.by_spelling);
        if self.is_in_figures {
            !self.follows_space || has_unit || !digits.is_less_than(100.into())
        } else {
            !self.follows_space && has_unit
        }
    }
}

/// A scaled number as far as it has been read. Its scales must fall, both within a group and from
/// one group to the next. A method returns `None` if the number overflows.
struct ScaledSum {
    /// The sum of the groups that a large scale has closed.
    total: Decimal,
    /// The group that is still open.
    group: Decimal,
    last_small_power: u8,
    last_large_power: u8,
    /// See [`ParsedNumber::scale_power`].
    scale_power: u8,
}

impl Default for ScaledSum {
    fn default() -> Self {
        Self {
            total: Decimal::ZERO,
            group: Decimal::ZERO,
            last_small_power: TEN_THOUSAND,
            last_large_power: u8::MAX,
            scale_power: 0,
        }
    }
}

impl ScaledSum {
    /// Adds `5천`, or a bare `천`, to the open group.
    fn add_small_scale(&mut self, multiplier: Option<Decimal>, power: u8) -> Option<()> {
        let value = multiplier.unwrap_or(1.into()).times_power_of_ten(power);
        self.group = self.group.checked_add(value)?;
        self.last_small_power = power;
        self.scale_power = power;
        Some(())
    }

    /// Multiplies the open group by a large scale. `ones` are the digits before the scale word.
    fn close_group(&mut self, ones: Option<Decimal>, power: u8) -> Option<()> {
        if ones.is_none() && self.group != Decimal::ZERO {
            // In "5천만" the two scale words make one scale.
            self.scale_power = power + self.last_small_power;
        } else {
            self.group = self.group.checked_add(ones.unwrap_or(1.into()))?;
            self.scale_power = power;
        }
        self.total = self
            .total
            .checked_add(self.group.times_power_of_ten(power))?;
        self.group = Decimal::ZERO;
        self.last_small_power = TEN_THOUSAND;
        self.last_large_power = power;
        Some(())
    }

    /// Whether `digits` are less than the last scale, as the 2,500 of `3만 2,500` is.
    fn has_room_for(&self, digits: Decimal) -> bool {
        let last_power = self.last_small_power.min(self.last_large_power);
        digits.is_less_than(Decimal::from(1).times_power_of_ten(last_power))
    }

    fn add_ones(&mut self, digits: Decimal) -> Option<()> {
        self.group = self.group.checked_add(digits)?;
        self.scale_power = 0;
        Some(())
    }

    /// Whether a last 만 may be left out. In speech, `1억 2천` is `1억 2천만`, and `1억 6,500` is
    /// `1억 6,500만`.
    fn may_omit_ten_thousand(&self) -> bool {
        self.last_large_power == HUNDRED_MILLION
            && self.scale_power < TEN_THOUSAND
            && self.group != Decimal::ZERO
    }
}

/// Reads a scale word such as `만`, as a power of ten. After a space it must not merely start
/// another word, as the 조 of `3 조각` does.
pub fn read_scale_word(at: TextCursor) -> Option<(u8, TextCursor)> {
    let start = at.eat_optional(" ");
    let (&power, end) = start.lookup_word(&VALUE_WORDS.scales.korean)?;
    let starts_other_word = start.offset > at.offset
        && end.next_is(is_hangul)
        && !end.next_is_word(&UNITS.by_spelling)
        && !end.next_is_word(&VALUE_WORDS.scales.korean)
        // With a particle, 만 and 조 spell other words, and 억 does not.
        && !(power == HUNDRED_MILLION && end.is_at_word_end());
    if starts_other_word {
        return None;
    }
    Some((power, end))
}

/// Reads one of `일` to `구`.
fn read_sino_digit(at: TextCursor) -> Option<(Decimal, TextCursor)> {
    let (&digit, end) = at.lookup_word(&VALUE_WORDS.numerals.sino)?;
    Some((u32::from(digit).into(), end))
}
