//! A number with its sign and unit, a range of two, or a sum of parts such as "1시간 30분".

use super::cursor::TextCursor;
use super::number::{self, ParsedNumber};
use super::{AmountUnit, Decimal, Interpretation, PartialDate, ValueCertainty, ValueCollector};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{UNITS, Unit, UnitClass, VALUE_WORDS};

struct ParsedAmount<'a> {
    start: TextCursor<'a>,
    number: ParsedNumber<'a>,
    units: Option<&'static [Unit]>,
    end: TextCursor<'a>,
}

pub fn parse_amount<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    if let Some(end) = pair(at, found) {
        return Some(end);
    }
    let mut first = amount(at)?;
    if let Some((total, unit, end)) = sum(&first) {
        record(
            &ParsedAmount {
                number: ParsedNumber {
                    certainty: ValueCertainty::Hint,
                    ..first.number
                },
                ..first
            },
            found,
        );
        return found.add_firm(
            at,
            end,
            Interpretation::Amount(total, AmountUnit::ConvertedToBase(unit)),
        );
    }
    let Some(mut second) = other_end(&first) else {
        return record(&first, found);
    };
    let (low, high) = (first.number, second.number);
    if first.end.offset == low.end.offset {
        // Both ends of "3~5만 원" and "$1-2M" share what is written once.
        let scaled = low.value.times_power_of_ten(high.scale_power);
        if low.scale_power == 0 && scaled.is_less_than(high.value) {
            first.number.value = scaled;
        }
        second.units = second.units.or(first.units);
        first.units = first.units.or(second.units);
    }
    record(&first, found);
    record(&second, found)
}

/// `(1,200)`, `$(1,200)` or `(13)%`. In accounts that is negative, and in a sentence it may be a plain remark, so it
/// has both readings unless a currency sign stands before the bracket.
pub fn parse_bracketed_amount<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let open = at
        .eat_word(&UNITS.prefixes)
        .map_or(at, TextCursor::skip_two_spaces);
    let inside = amount(
        open.eat("(")
            .filter(|inside| inside.eat("+-–△▽▼▲").is_none())?,
    )?;
    let close = inside.end.eat(")")?;
    let is_alone = !at
        .skip_back_while(|c| " *".contains(c))
        .previous_is(|c| !"|:\t".contains(c));
    let is_alone = is_alone || VALUE_WORDS.function_words.contains(at.previous_word());
    if open.offset == at.offset && (!is_alone || is_year(&inside)) {
        return None;
    }
    let before = at
        .lookup_word(&UNITS.by_spelling)
        .filter(|_| open.offset > at.offset)
        .map(|(units, _)| units.as_slice());
    let after = unit(close).filter(|_| inside.units.is_none() && before.is_none());
    let (units, end) = (
        inside.units.or(before).or(after.map(|(units, _)| units)),
        after.map_or(close, |(_, end)| end),
    );
    let of = units.map_or(AmountUnit::Unitless, AmountUnit::Known);
    if open.offset == at.offset {
        found.add_firm(
            at,
            end,
            Interpretation::Amount(inside.number.value, of.clone()),
        );
    }
    found.add_firm(
        at,
        end,
        Interpretation::Amount(inside.number.value.negated(), of),
    )
}

fn amount(start: TextCursor) -> Option<ParsedAmount> {
    let attached = start.previous_is(|c| c.is_alphanumeric() && !is_hangul(c) || "%).".contains(c));
    if attached
        && start.eat("△▽▼▲").is_none()
        && !start.next_is(char::is_alphanumeric)
        && start.eat_word(&UNITS.prefixes).is_none()
    {
        return None;
    }
    let mut at = start.eat_optional("-+–△▽▼▲");
    let dash = start.next_is(|c| matches!(c, '-' | '–')) && !start.previous_is(is_hangul);
    let mut negative = dash
        || start.eat("△▽▼").is_some()
        || VALUE_WORDS.minus_words.contains(start.previous_word());
    let mut units = None;
    if let Some(symbol) = at.eat_word(&UNITS.prefixes) {
        units = at
            .lookup_word(&UNITS.by_spelling)
            .map(|(units, _)| units.as_slice());
        negative |= symbol.eat("-").is_some();
        at = symbol.eat_optional(" -");
    }
    let ordinal = at
        .eat_word(&VALUE_WORDS.marks.ordinal)
        .map(|mark| mark.eat_optional(" "))
        .filter(|next| next.next_is_digit());
    at = ordinal.unwrap_or(at);
    if at.offset > start.offset && !at.eat_optional(".").next_is_digit() {
        return None;
    }
    // The 조 of 제9조 is an article of a contract, and no trillion.
    if let Some((article, end)) = ordinal
        .and_then(|at| at.eat_digits(1, 3))
        .and_then(|(article, end)| Some((article, end.eat("조")?)))
    {
        let number = ParsedNumber {
            value: article.into(),
            scale_power: 0,
            is_ordinal: true,
            certainty: ValueCertainty::Firm,
            end,
        };
        return Some(ParsedAmount {
            start,
            number,
            units,
            end,
        });
    }
    let mut number = number::parse_number(at, units.is_some())?;
    if negative {
        number.value = number.value.negated();
    }
    if let Some(half) = number
        .end
        .skip_two_spaces()
        .eat_word(&VALUE_WORDS.halves)
        .filter(|half| unit(*half).is_some() && half.previous_is(|c| c.is_ascii()))
    {
        (number.value, number.end) = (
            number
                .value
                .checked_add(Decimal::from(5).times_power_of_ten(-1))?,
            half,
        );
    }
    let mut end = number.end;
    if !number.is_ordinal
        && let Some((own, after)) =
            unit(end).filter(|(own, _)| units.is_none_or(|units| units == *own))
    {
        // People are counted in 분 too, but only with native numerals.
        let people = number::parse_native_korean_numeral(at).is_some()
            && end
                .skip_two_spaces()
                .eat_word(&VALUE_WORDS.marks.minute)
                .is_some();
        (units, end) = ((!people).then_some(own), after);
    }
    // Letters that are no unit make an identifier of it (5G, 4o, 2FA), unless they are a word (60fps).
    let tail = end.skip_while(|c| c.is_ascii_alphabetic());
    let word =
        tail.offset - end.offset >= 3 && end.next_is(char::is_lowercase) && !tail.next_is_digit();
    let multiplies =
        end.text_until(tail) == "x" && tail.next_is_digit() && number.value != 0.into();
    let glued =
        end.previous_is(|c| c.is_ascii_digit()) && tail.offset > end.offset && !word && !multiplies;
    (!glued || units.is_some()).then_some(ParsedAmount {
        start,
        number,
        units,
        end,
    })
}

fn unit(number_end: TextCursor) -> Option<(&'static [Unit], TextCursor)> {
    let after = number_end
        .eat_word(&VALUE_WORDS.marks.about)
        .unwrap_or(number_end);
    let mut at = after.eat("-").unwrap_or(after.skip_two_spaces());
    at = at.eat_word(&VALUE_WORDS.fillers).map_or(at, |filler| {
        filler.eat("-").unwrap_or(filler.skip_two_spaces())
    });
    let (units, end) = at.lookup_word(&UNITS.by_spelling)?;
    // The 분 of 4분기 is no minute, and in "2019 year end" the year is a date.
    let is_quarter = at.rest().starts_with("분기");
    let is_year_end = at.rest().starts_with("year")
        && super::date::parse_year(number_end.skip_back_while(|c| c.is_ascii_digit())).is_some()
        && !at.rest().starts_with("years");
    // The 부 of "4.2부터" starts a particle.
    let is_particle = at
        .eat_word(&VALUE_WORDS.particles)
        .is_some_and(|particle| particle.offset > end.offset && !end.is_at_word_end());
    // The x of "46,000 x 2" multiplies.
    let next = end.eat_optional(" ");
    let is_operator = at.eat("xX×").is_some()
        && (next.next_is_digit() || next.eat_word(&UNITS.prefixes).is_some());
    if is_quarter || is_year_end || is_particle || is_operator {
        return None;
    }
    let apart = at.offset > after.offset;
    let letter = end.offset - at.offset == 1 && at.next_is(|c| c.is_ascii_alphabetic());
    let other_word = match at.peek()? {
        first if is_hangul(first) => apart && !end.is_at_word_end(),
        // 5G and 3D are names, but 5L and 60W are amounts.
        first if letter => {
            "GDSHMc".contains(first)
                || apart
                    && end.next_is(|c| "-.'&".contains(c))
                    && end.skip(1).next_is(char::is_alphabetic)
        }
        _ => {
            apart
                && at.eat_word(&UNITS.prefixes).is_some()
                && end.eat_optional(" ").next_is_digit()
                && !at.next_is(char::is_alphabetic)
        }
    };
    (!other_word).then_some((units, end))
}

/// "1시간 30분", "2 years and 6 months" or "1년 반", in the base of its dimension.
fn sum<'a>(first: &ParsedAmount<'a>) -> Option<(Decimal, Unit, TextCursor<'a>)> {
    let measures = first
        .units?
        .iter()
        .filter(|unit| unit.class == UnitClass::Measure);
    measures.into_iter().find_map(|&unit| {
        let (mut total, mut size, mut end) = (
            first.number.value.checked_mul(unit.size)?,
            unit.size,
            first.end,
        );
        // The 반 of "3년 반도체" starts another word.
        if let Some(half) = end
            .skip_two_spaces()
            .eat_word(&VALUE_WORDS.halves)
            .filter(|half| half.is_at_word_end() && !half.rest().starts_with('도'))
        {
            (total, end) = (
                total.checked_add(size.checked_mul(Decimal::from(5).times_power_of_ten(-1))?)?,
                half,
            );
        }
        loop {
            let next = end.skip_two_spaces();
            let part = Some(
                next.eat_word(&VALUE_WORDS.marks.and)
                    .map_or(next, TextCursor::skip_two_spaces),
            );
            let Some(part) = part
                .filter(|at| at.next_is(char::is_alphanumeric))
                .and_then(amount)
            else {
                break;
            };
            let mut smaller = part
                .units
                .into_iter()
                .flatten()
                .filter(|other| other.dimension == unit.dimension);
            let Some(other) = smaller.find(|other| other.size.is_less_than(size)) else {
                break;
            };
            let Some(more) = part
                .number
                .value
                .checked_mul(other.size)
                .filter(|more| more.is_less_than(size))
            else {
                break;
            };
            (total, size, end) = (total.checked_add(more)?, other.size, part.end);
        }
        (end.offset > first.end.offset).then_some((
            total,
            Unit {
                size: 1.into(),
                ..unit
            },
            end,
        ))
    })
}

fn other_end<'a>(first: &ParsedAmount<'a>) -> Option<ParsedAmount<'a>> {
    let mark = first.end.skip_two_spaces();
    let past = mark.eat_word(&VALUE_WORDS.range_marks)?;
    // The dash of "5 -3" is a sign.
    let signed = mark.offset > first.end.offset && mark.eat("-").is_some() && past.next_is_digit();
    let next = past.skip_two_spaces();
    let ignored = &mut Vec::new();
    let other_kind = super::date::parse_date(next, &mut ValueCollector(ignored))
        .or_else(|| super::time::parse_time_of_day(next, &mut ValueCollector(ignored)));
    let is_phrase = next.next_is_digit() && next.eat_word(&VALUE_WORDS.phrases).is_some();
    let second = amount(next)
        .filter(|_| !signed && !is_phrase && other_kind.is_none() && !is_year(first))?;
    sum(&second).is_none().then_some(second)
}

fn is_year(amount: &ParsedAmount) -> bool {
    amount.units.is_none()
        && super::date::parse_year(amount.start)
            .is_some_and(|(_, end)| end.offset == amount.end.offset)
}

fn record<'a>(amount: &ParsedAmount<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let ParsedAmount {
        start,
        number,
        units,
        end,
    } = *amount;
    let written = start.text_until(end);
    let previous = start.skip_back_while(|c| c == '#').previous_word();
    let is_place = units.is_none() && VALUE_WORDS.place_before.contains(previous)
        || number
            .end
            .eat_word(&VALUE_WORDS.place_after)
            .is_some_and(TextCursor::is_at_word_end);
    // The 1 of "1인당" and of "1인 14,000원" only says "each".
    let is_count =
        units.is_some_and(|units| units.iter().all(|unit| unit.class == UnitClass::Count));
    let has_price = is_count
        && end
            .eat(" ")
            .is_some_and(|next| next.next_is_digit() || next.eat("$₩€£").is_some());
    let says_each = has_price
        || end
            .eat_optional(" ")
            .eat_word(&VALUE_WORDS.marks.each)
            .is_some();
    let is_each = units.is_some() && number.value == 1.into() && says_each;
    let force = if is_place || is_each {
        ValueCertainty::Hint
    } else {
        number.certainty
    };
    let of = match units {
        Some(units) => AmountUnit::Known(units),
        None if number.is_ordinal => AmountUnit::Ordinal,
        None => noun(end),
    };
    if units.is_none()
        && written.contains('.')
        && written
            .bytes()
            .all(|byte| byte == b'.' || byte.is_ascii_digit())
    {
        let version = VALUE_WORDS.versioned.contains(previous)
            || end
                .eat_optional(" ")
                .eat_word(&VALUE_WORDS.version_after)
                .is_some();
        found.add(
            start,
            end,
            Interpretation::Identifier(written.to_owned()),
            if version { force } else { ValueCertainty::Hint },
        );
        if version {
            return found.add(
                start,
                end,
                Interpretation::Amount(number.value, of),
                ValueCertainty::Hint,
            );
        }
    }
    let whole = number.value.to_u32();
    if is_year(amount) {
        found.add(
            start,
            end,
            Interpretation::Date(PartialDate {
                year: whole,
                ..PartialDate::default()
            }),
            force,
        );
    }
    // 15일 is fifteen days, or the fifteenth.
    let in_days = units.is_some_and(|units| {
        VALUE_WORDS
            .marks
            .day
            .contains(&written[number.end.offset - start.offset..])
            && !units.is_empty()
    });
    if (in_days || number.is_ordinal) && whole.is_some_and(|day| (1..=31).contains(&day)) {
        found.add(
            start,
            end,
            Interpretation::Date(PartialDate {
                day: whole,
                ..PartialDate::default()
            }),
            if in_days { force } else { ValueCertainty::Hint },
        );
    }
    if units.is_none() && written.len() >= 7 && written.bytes().all(|byte| byte.is_ascii_digit()) {
        found.add(start, end, Interpretation::Hash(written.to_owned()), force);
    }
    let plain = units.is_none() && written.bytes().all(|byte| byte.is_ascii_digit());
    if plain && previous.len() > 1 && previous.bytes().all(|byte| byte.is_ascii_uppercase()) {
        // ISO 27001 is also written as one word.
        found.add(
            start,
            end,
            Interpretation::Identifier(previous.to_ascii_lowercase() + written),
            force,
        );
    } else if plain && previous.starts_with(|c: char| c.is_ascii_uppercase()) && written.len() <= 2
    {
        // So is Llama 3, but that reading only holds another text's Llama-3.
        found.add(
            start,
            end,
            Interpretation::Identifier(previous.to_ascii_lowercase() + written),
            ValueCertainty::Hint,
        );
    }
    if number.end.text_until(end) == "m" {
        let force = if written.contains('.') || noun(end) != AmountUnit::Unitless {
            force
        } else {
            ValueCertainty::Hint
        };
        // The m of "1.2m users" is neither metres nor minutes.
        found.add(
            start,
            end,
            Interpretation::Amount(number.value.times_power_of_ten(6), noun(end)),
            force,
        );
    }
    if number.end.text_until(end) == "x" {
        // In notes, "13x too cold" counts those who said so.
        found.add(
            start,
            end,
            Interpretation::Amount(number.value, AmountUnit::Unitless),
            ValueCertainty::Hint,
        );
    }
    if let Some(units) = unit_of_key(start).filter(|_| units.is_none()) {
        found.add(
            start,
            end,
            Interpretation::Amount(number.value, AmountUnit::Known(units)),
            ValueCertainty::Hint,
        );
    }
    if matches!(of, AmountUnit::Noun(_)) && !is_counted(end) {
        // In "3,450 통보받음" and "4,000 now" the next word is not what is counted.
        found.add(
            start,
            end,
            Interpretation::Amount(number.value, AmountUnit::Unitless),
            force,
        );
    }
    found.add(start, end, Interpretation::Amount(number.value, of), force)
}

/// Whether the word after a number is plainly what it counts: an English plural, or a Korean word that touches it.
fn is_counted(end: TextCursor) -> bool {
    let start = end.eat_optional(" -");
    let word = start.skip_while(char::is_alphabetic);
    let next = word
        .eat_optional(" ")
        .skip_while(|c| c.is_ascii_lowercase());
    let is_plural = |end: TextCursor| {
        end.previous_is(|c| c == 's') && !VALUE_WORDS.function_words.contains(end.previous_word())
    };
    // The k of "360k" is no numeral.
    let is_spelt = end.offset - end.skip_back_while(|c| c.is_ascii_alphabetic()).offset > 1;
    start.offset == end.offset || is_plural(word) || is_plural(next) || is_spelt
}

/// The unit that a setting's name gives its number: `timeout_ms = 5000`.
fn unit_of_key(number: TextCursor) -> Option<&'static [Unit]> {
    let end = number.skip_back_while(|c| matches!(c, ' ' | ':' | '=' | '"'));
    let start = Some(end)
        .filter(|end| end.text_until(number).contains([':', '=']))?
        .skip_back_while(|c| c.is_ascii_alphabetic());
    let (units, after) = start
        .lookup_word(&UNITS.by_spelling)
        .filter(|_| start.previous_is(|c| c == '_'))?;
    (after.offset == end.offset).then_some(units)
}

fn noun(end: TextCursor) -> AmountUnit {
    let start = end.eat_optional(" -");
    let word = start.text_until(start.skip_while(char::is_alphabetic));
    let particle = start.offset == end.offset && end.is_at_word_end();
    if word.is_empty() || particle || VALUE_WORDS.function_words.contains(word) {
        return AmountUnit::Unitless;
    }
    let mut stem = [0; 4];
    for (kept, byte) in stem.iter_mut().zip(word.trim_end_matches('s').bytes()) {
        *kept = byte.to_ascii_lowercase();
    }
    AmountUnit::Noun(stem)
}

/// `2/3`, `6/15` or `3분의 2`.
fn pair<'a>(at: TextCursor<'a>, found: &mut ValueCollector) -> Option<TextCursor<'a>> {
    let (first, mark) = at.eat_digits(1, 4)?;
    if let Some(mark) = mark.eat_word(&VALUE_WORDS.marks.fraction)
        && let Some((above, end)) = mark
            .skip_two_spaces()
            .eat_digits(1, 4)
            .filter(|(above, _)| *above < first)
        && unit(end)
            .is_none_or(|(units, _)| units.iter().all(|unit| unit.class == UnitClass::Count))
    {
        return found.add_firm(at, end, Interpretation::SlashPair(above, first));
    }
    let (second, end) = mark.eat("/")?.eat_digits(1, 4)?;
    let goes_on = end.eat(".,").is_some_and(TextCursor::next_is_digit)
        || unit(end).is_some() && !end.eat(" ").is_some_and(|next| next.next_is(is_hangul));
    if goes_on {
        return None;
    }
    found.add_firm(at, end, Interpretation::SlashPair(first, second));
    // The end of 9/26~28 or 9/26(금)~28(일) leaves its month out.
    let start = end
        .eat_word(&VALUE_WORDS.bracketed_weekdays)
        .unwrap_or(end)
        .eat("~∼–")
        .unwrap_or(end);
    match start
        .eat_digits(1, 2)
        .filter(|(day, last)| (second + 1..=31).contains(day) && last.eat("/").is_none())
    {
        Some((day, last)) if start.offset > end.offset => found.add_firm(
            start,
            last,
            Interpretation::Date(PartialDate {
                year: None,
                month: Some(first),
                day: Some(day),
            }),
        ),
        _ => Some(end),
    }
}
