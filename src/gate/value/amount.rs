//! A number with its sign and unit, a range of two, or a sum of parts such as "1시간 30분".

use super::number::{self, Number};
use super::{Date, Decimal, Force, Found, Of, Reading};
use crate::gate::cursor::Cursor;
use crate::gate::lexicon::{Class, UNITS, Unit, WORDS};
use crate::model::text::is_hangul;

struct Amount<'a> {
    start: Cursor<'a>,
    number: Number<'a>,
    units: Option<&'static [Unit]>,
    end: Cursor<'a>,
}

pub fn read<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    if let Some(end) = pair(at, found) {
        return Some(end);
    }
    let mut first = amount(at)?;
    if let Some((total, unit, end)) = sum(&first) {
        record(&Amount { number: Number { force: Force::Hint, ..first.number }, ..first }, found);
        return found.firm(at, end, Reading::Amount(total, Of::Base(unit)));
    }
    let Some(mut second) = other_end(&first) else {
        return record(&first, found);
    };
    let (low, high) = (first.number, second.number);
    if first.end.at == low.end.at {
        // Both ends of "3~5만 원" and "$1-2M" share what is written once.
        let scaled = low.value.shifted(high.scale);
        if low.scale == 0 && scaled.is_below(high.value) {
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
pub fn bracketed<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let open = at.past(&UNITS.prefixes).map_or(at, Cursor::spaced);
    let inside = amount(open.eat("(").filter(|inside| inside.eat("+-–△▽▼▲").is_none())?)?;
    let close = inside.end.eat(")")?;
    let is_alone = !at.run_back(|c| " *".contains(c)).follows(|c| !"|:\t".contains(c));
    let is_alone = is_alone || WORDS.function_words.has(at.previous_word());
    if open.at == at.at && (!is_alone || is_year(&inside)) {
        return None;
    }
    let before = at.word(&UNITS.spelt).filter(|_| open.at > at.at).map(|(units, _)| units.as_slice());
    let after = unit(close).filter(|_| inside.units.is_none() && before.is_none());
    let (units, end) = (inside.units.or(before).or(after.map(|(units, _)| units)), after.map_or(close, |(_, end)| end));
    let of = units.map_or(Of::Nothing, Of::Unit);
    if open.at == at.at {
        found.firm(at, end, Reading::Amount(inside.number.value, of.clone()));
    }
    found.firm(at, end, Reading::Amount(inside.number.value.negated(), of))
}

fn amount(start: Cursor) -> Option<Amount> {
    let attached = start.follows(|c| c.is_alphanumeric() && !is_hangul(c) || "%).".contains(c));
    if attached
        && start.eat("△▽▼▲").is_none()
        && !start.sees(char::is_alphanumeric)
        && start.past(&UNITS.prefixes).is_none()
    {
        return None;
    }
    let mut at = start.maybe("-+–△▽▼▲");
    let dash = start.sees(|c| matches!(c, '-' | '–')) && !start.follows(is_hangul);
    let mut negative = dash || start.eat("△▽▼").is_some() || WORDS.minus_words.has(start.previous_word());
    let mut units = None;
    if let Some(symbol) = at.past(&UNITS.prefixes) {
        units = at.word(&UNITS.spelt).map(|(units, _)| units.as_slice());
        negative |= symbol.eat("-").is_some();
        at = symbol.maybe(" -");
    }
    let ordinal = at.past(&WORDS.marks.ordinal).map(|mark| mark.maybe(" ")).filter(|next| next.sees_digit());
    at = ordinal.unwrap_or(at);
    if at.at > start.at && !at.maybe(".").sees_digit() {
        return None;
    }
    // The 조 of 제9조 is an article of a contract, and no trillion.
    if let Some((article, end)) =
        ordinal.and_then(|at| at.digits(1, 3)).and_then(|(article, end)| Some((article, end.eat("조")?)))
    {
        let number = Number { value: article.into(), scale: 0, ordinal: true, force: Force::Firm, end };
        return Some(Amount { start, number, units, end });
    }
    let mut number = number::read(at, units.is_some())?;
    if negative {
        number.value = number.value.negated();
    }
    if let Some(half) =
        number.end.spaced().past(&WORDS.halves).filter(|half| unit(*half).is_some() && half.follows(|c| c.is_ascii()))
    {
        (number.value, number.end) = (number.value.plus(Decimal::from(5).shifted(-1))?, half);
    }
    let mut end = number.end;
    if !number.ordinal
        && let Some((own, after)) = unit(end).filter(|(own, _)| units.is_none_or(|units| units == *own))
    {
        // People are counted in 분 too, but only with native numerals.
        let people = number::native_numeral(at).is_some() && end.spaced().past(&WORDS.marks.minute).is_some();
        (units, end) = ((!people).then_some(own), after);
    }
    // Letters that are no unit make an identifier of it (5G, 4o, 2FA), unless they are a word (60fps).
    let tail = end.run(|c| c.is_ascii_alphabetic());
    let word = tail.at - end.at >= 3 && end.sees(char::is_lowercase) && !tail.sees_digit();
    let multiplies = end.up_to(tail) == "x" && tail.sees_digit() && number.value != 0.into();
    let glued = end.follows(|c| c.is_ascii_digit()) && tail.at > end.at && !word && !multiplies;
    (!glued || units.is_some()).then_some(Amount { start, number, units, end })
}

fn unit(number_end: Cursor) -> Option<(&'static [Unit], Cursor)> {
    let after = number_end.past(&WORDS.marks.about).unwrap_or(number_end);
    let mut at = after.eat("-").unwrap_or(after.spaced());
    at = at.past(&WORDS.fillers).map_or(at, |filler| filler.eat("-").unwrap_or(filler.spaced()));
    let (units, end) = at.word(&UNITS.spelt)?;
    // The 분 of 4분기 is no minute, and in "2019 year end" the year is a date.
    let is_quarter = at.rest().starts_with("분기");
    let is_year_end = at.rest().starts_with("year")
        && super::date::year(number_end.run_back(|c| c.is_ascii_digit())).is_some()
        && !at.rest().starts_with("years");
    // The 부 of "4.2부터" starts a particle.
    let is_particle = at.past(&WORDS.particles).is_some_and(|particle| particle.at > end.at && !end.ends_word());
    // The x of "46,000 x 2" multiplies.
    let next = end.maybe(" ");
    let is_operator = at.eat("xX×").is_some() && (next.sees_digit() || next.past(&UNITS.prefixes).is_some());
    if is_quarter || is_year_end || is_particle || is_operator {
        return None;
    }
    let apart = at.at > after.at;
    let letter = end.at - at.at == 1 && at.sees(|c| c.is_ascii_alphabetic());
    let other_word = match at.peek()? {
        first if is_hangul(first) => apart && !end.ends_word(),
        // 5G and 3D are names, but 5L and 60W are amounts.
        first if letter => {
            "GDSHMc".contains(first)
                || apart && end.sees(|c| "-.'&".contains(c)) && end.skip(1).sees(char::is_alphabetic)
        }
        _ => {
            apart && at.past(&UNITS.prefixes).is_some() && end.maybe(" ").sees_digit() && !at.sees(char::is_alphabetic)
        }
    };
    (!other_word).then_some((units, end))
}

/// "1시간 30분", "2 years and 6 months" or "1년 반", in the base of its dimension.
fn sum<'a>(first: &Amount<'a>) -> Option<(Decimal, Unit, Cursor<'a>)> {
    let measures = first.units?.iter().filter(|unit| unit.class == Class::Measure);
    measures.into_iter().find_map(|&unit| {
        let (mut total, mut size, mut end) = (first.number.value.times(unit.size)?, unit.size, first.end);
        // The 반 of "3년 반도체" starts another word.
        if let Some(half) =
            end.spaced().past(&WORDS.halves).filter(|half| half.ends_word() && !half.rest().starts_with('도'))
        {
            (total, end) = (total.plus(size.times(Decimal::from(5).shifted(-1))?)?, half);
        }
        loop {
            let next = end.spaced();
            let part = Some(next.past(&WORDS.marks.and).map_or(next, Cursor::spaced));
            let Some(part) = part.filter(|at| at.sees(char::is_alphanumeric)).and_then(amount) else { break };
            let mut smaller = part.units.into_iter().flatten().filter(|other| other.dimension == unit.dimension);
            let Some(other) = smaller.find(|other| other.size.is_below(size)) else { break };
            let Some(more) = part.number.value.times(other.size).filter(|more| more.is_below(size)) else { break };
            (total, size, end) = (total.plus(more)?, other.size, part.end);
        }
        (end.at > first.end.at).then_some((total, Unit { size: 1.into(), ..unit }, end))
    })
}

fn other_end<'a>(first: &Amount<'a>) -> Option<Amount<'a>> {
    let mark = first.end.spaced();
    let past = mark.past(&WORDS.range_marks)?;
    // The dash of "5 -3" is a sign.
    let signed = mark.at > first.end.at && mark.eat("-").is_some() && past.sees_digit();
    let next = past.spaced();
    let ignored = &mut Vec::new();
    let other_kind =
        super::date::read(next, &mut Found(ignored)).or_else(|| super::time::read(next, &mut Found(ignored)));
    let is_phrase = next.sees_digit() && next.past(&WORDS.phrases).is_some();
    let second = amount(next).filter(|_| !signed && !is_phrase && other_kind.is_none() && !is_year(first))?;
    sum(&second).is_none().then_some(second)
}

fn is_year(amount: &Amount) -> bool {
    amount.units.is_none() && super::date::year(amount.start).is_some_and(|(_, end)| end.at == amount.end.at)
}

fn record<'a>(amount: &Amount<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let Amount { start, number, units, end } = *amount;
    let written = start.up_to(end);
    let previous = start.run_back(|c| c == '#').previous_word();
    let is_place = units.is_none() && WORDS.place_before.has(previous)
        || number.end.past(&WORDS.place_after).is_some_and(Cursor::ends_word);
    // The 1 of "1인당" and of "1인 14,000원" only says "each".
    let is_count = units.is_some_and(|units| units.iter().all(|unit| unit.class == Class::Count));
    let has_price = is_count && end.eat(" ").is_some_and(|next| next.sees_digit() || next.eat("$₩€£").is_some());
    let says_each = has_price || end.maybe(" ").past(&WORDS.marks.each).is_some();
    let is_each = units.is_some() && number.value == 1.into() && says_each;
    let force = if is_place || is_each { Force::Hint } else { number.force };
    let of = match units {
        Some(units) => Of::Unit(units),
        None if number.ordinal => Of::Ordinal,
        None => noun(end),
    };
    if units.is_none() && written.contains('.') && written.bytes().all(|byte| byte == b'.' || byte.is_ascii_digit()) {
        let version = WORDS.versioned.has(previous) || end.maybe(" ").past(&WORDS.version_after).is_some();
        found.add(start, end, Reading::Name(written.to_owned()), if version { force } else { Force::Hint });
        if version {
            return found.add(start, end, Reading::Amount(number.value, of), Force::Hint);
        }
    }
    let whole = number.value.whole();
    if is_year(amount) {
        found.add(start, end, Reading::Date(Date { year: whole, ..Date::default() }), force);
    }
    // 15일 is fifteen days, or the fifteenth.
    let in_days =
        units.is_some_and(|units| WORDS.marks.day.has(&written[number.end.at - start.at..]) && !units.is_empty());
    if (in_days || number.ordinal) && whole.is_some_and(|day| (1..=31).contains(&day)) {
        found.add(
            start,
            end,
            Reading::Date(Date { day: whole, ..Date::default() }),
            if in_days { force } else { Force::Hint },
        );
    }
    if units.is_none() && written.len() >= 7 && written.bytes().all(|byte| byte.is_ascii_digit()) {
        found.add(start, end, Reading::Hash(written.to_owned()), force);
    }
    let plain = units.is_none() && written.bytes().all(|byte| byte.is_ascii_digit());
    if plain && previous.len() > 1 && previous.bytes().all(|byte| byte.is_ascii_uppercase()) {
        // ISO 27001 is also written as one word.
        found.add(start, end, Reading::Name(previous.to_ascii_lowercase() + written), force);
    } else if plain && previous.starts_with(|c: char| c.is_ascii_uppercase()) && written.len() <= 2 {
        // So is Llama 3, but that reading only holds another text's Llama-3.
        found.add(start, end, Reading::Name(previous.to_ascii_lowercase() + written), Force::Hint);
    }
    if number.end.up_to(end) == "m" {
        let force = if written.contains('.') || noun(end) != Of::Nothing { force } else { Force::Hint };
        // The m of "1.2m users" is neither metres nor minutes.
        found.add(start, end, Reading::Amount(number.value.shifted(6), noun(end)), force);
    }
    if number.end.up_to(end) == "x" {
        // In notes, "13x too cold" counts those who said so.
        found.add(start, end, Reading::Amount(number.value, Of::Nothing), Force::Hint);
    }
    if let Some(units) = unit_of_key(start).filter(|_| units.is_none()) {
        found.add(start, end, Reading::Amount(number.value, Of::Unit(units)), Force::Hint);
    }
    if matches!(of, Of::Noun(_)) && !is_counted(end) {
        // In "3,450 통보받음" and "4,000 now" the next word is not what is counted.
        found.add(start, end, Reading::Amount(number.value, Of::Nothing), force);
    }
    found.add(start, end, Reading::Amount(number.value, of), force)
}

/// Whether the word after a number is plainly what it counts: an English plural, or a Korean word that touches it.
fn is_counted(end: Cursor) -> bool {
    let start = end.maybe(" -");
    let word = start.run(char::is_alphabetic);
    let next = word.maybe(" ").run(|c| c.is_ascii_lowercase());
    let is_plural = |end: Cursor| end.follows(|c| c == 's') && !WORDS.function_words.has(end.previous_word());
    // The k of "360k" is no numeral.
    let is_spelt = end.at - end.run_back(|c| c.is_ascii_alphabetic()).at > 1;
    start.at == end.at || is_plural(word) || is_plural(next) || is_spelt
}

/// The unit that a setting's name gives its number: `timeout_ms = 5000`.
fn unit_of_key(number: Cursor) -> Option<&'static [Unit]> {
    let end = number.run_back(|c| matches!(c, ' ' | ':' | '=' | '"'));
    let start = Some(end).filter(|end| end.up_to(number).contains([':', '=']))?.run_back(|c| c.is_ascii_alphabetic());
    let (units, after) = start.word(&UNITS.spelt).filter(|_| start.follows(|c| c == '_'))?;
    (after.at == end.at).then_some(units)
}

fn noun(end: Cursor) -> Of {
    let start = end.maybe(" -");
    let word = start.up_to(start.run(char::is_alphabetic));
    let particle = start.at == end.at && end.ends_word();
    if word.is_empty() || particle || WORDS.function_words.has(word) {
        return Of::Nothing;
    }
    let mut stem = [0; 4];
    for (kept, byte) in stem.iter_mut().zip(word.trim_end_matches('s').bytes()) {
        *kept = byte.to_ascii_lowercase();
    }
    Of::Noun(stem)
}

/// `2/3`, `6/15` or `3분의 2`.
fn pair<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let (first, mark) = at.digits(1, 4)?;
    if let Some(mark) = mark.past(&WORDS.marks.fraction)
        && let Some((above, end)) = mark.spaced().digits(1, 4).filter(|(above, _)| *above < first)
        && unit(end).is_none_or(|(units, _)| units.iter().all(|unit| unit.class == Class::Count))
    {
        return found.firm(at, end, Reading::Pair(above, first));
    }
    let (second, end) = mark.eat("/")?.digits(1, 4)?;
    let goes_on = end.eat(".,").is_some_and(Cursor::sees_digit)
        || unit(end).is_some() && !end.eat(" ").is_some_and(|next| next.sees(is_hangul));
    if goes_on {
        return None;
    }
    found.firm(at, end, Reading::Pair(first, second));
    // The end of 9/26~28 or 9/26(금)~28(일) leaves its month out.
    let start = end.past(&WORDS.bracketed_weekdays).unwrap_or(end).eat("~∼–").unwrap_or(end);
    match start.digits(1, 2).filter(|(day, last)| (second + 1..=31).contains(day) && last.eat("/").is_none()) {
        Some((day, last)) if start.at > end.at => {
            found.firm(start, last, Reading::Date(Date { year: None, month: Some(first), day: Some(day) }))
        }
        _ => Some(end),
    }
}
