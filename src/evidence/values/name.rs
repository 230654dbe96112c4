//! Identifiers: URLs, addresses, hashes, versions, phone numbers, tickets and model names.

use super::cursor::TextCursor;
use super::{AmountUnit, Decimal, Interpretation, PartialDate, ValueCertainty, ValueCollector};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{CITATION_WORDS, UNITS, VALUE_WORDS};

/// Git's shortest abbreviation.
pub const MIN_HASH_LEN: usize = 7;

/// The end of the URL that starts here.
pub fn find_url_end(at: TextCursor) -> Option<TextCursor> {
    let rest = at.rest();
    let starts = |scheme: &str| {
        rest.get(..scheme.len())
            .is_some_and(|head| head.eq_ignore_ascii_case(scheme))
    };
    let scheme = ["https://", "http://", "ftp://", "www."]
        .into_iter()
        .find(|scheme| starts(scheme))?;
    let (mut depth, mut korean_path, mut previous) = (0, false, ' ');
    let end = rest.find(|c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        // Hangul after a slash is part of the address; anywhere else it is a particle.
        korean_path |= is_hangul(c) && "/=".contains(previous);
        previous = c;
        let foreign = !(c.is_ascii() || korean_path && is_hangul(c));
        foreign || depth < 0 || c.is_whitespace() || "<>\"`|]".contains(c)
    });
    let address = rest[..end.unwrap_or(rest.len())]
        .trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*']);
    (address.len() > scheme.len()).then(|| at.skip(address.len()))
}

/// A token of letters, digits and `inner` marks, without marks at its end.
fn token<'a>(at: TextCursor<'a>, inner: &str) -> TextCursor<'a> {
    let end = at.skip_while(|c| c.is_ascii_alphanumeric() || inner.contains(c));
    at.skip(
        at.text_until(end)
            .trim_end_matches(|c: char| !c.is_ascii_alphanumeric())
            .len(),
    )
}

/// A URL, a mail address, a host or a file name.
pub(super) fn parse_address<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if let Some(end) = find_url_end(at) {
        let written = at.text_until(end);
        let bare = written.split_once("://").map_or(written, |(_, rest)| rest);
        let (host, path) = bare.split_at(bare.find(['/', '?', '#']).unwrap_or(bare.len()));
        let host = host.to_ascii_lowercase();
        let host = host.trim_start_matches("www.");
        found.add(
            at,
            end,
            Interpretation::Identifier(host.to_owned()),
            ValueCertainty::Hint,
        );
        return found.add_firm(
            at,
            end,
            Interpretation::Identifier(format!("{host}{}", path.trim_end_matches('/'))),
        );
    }
    let end = token(at, "._+-@/");
    let written = at.text_until(end);
    let (host, path) = written.split_at(written.find('/').unwrap_or(written.len()));
    let (_, ending) = written.rsplit_once('.')?;
    let domain = host.rsplit_once('.').map_or("", |(_, domain)| domain);
    let mail = host.contains('@') && domain.starts_with(|c: char| c.is_ascii_alphabetic());
    if mail
        || CITATION_WORDS.domains.contains(domain)
            && domain.bytes().all(|byte| byte.is_ascii_lowercase())
    {
        if let Some((_, domain)) = host.split_once('@') {
            found.add(
                at,
                end,
                Interpretation::Identifier(domain.to_ascii_lowercase()),
                ValueCertainty::Hint,
            );
        }
        return found.add_firm(
            at,
            end,
            Interpretation::Identifier(host.to_ascii_lowercase() + path),
        );
    }
    // The digits in the name of a file that the worker wrote claim nothing.
    CITATION_WORDS.extensions.contains(ending).then_some(end)
}

pub(super) fn parse_hash<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let end = at.skip_while(|c| c.is_ascii_hexdigit());
    let written = at.text_until(end);
    let mixed = || {
        written.contains(|c: char| c.is_ascii_digit())
            && written.contains(|c: char| c.is_ascii_alphabetic())
    };
    if written.len() < MIN_HASH_LEN || !mixed() {
        return None;
    }
    let whole = token(at, "-");
    let reading = if whole.offset == end.offset {
        Interpretation::Hash(written.to_ascii_lowercase())
    } else {
        name(at.text_until(whole))
    };
    found.add_firm(at, whole, reading)
}

/// Three or more groups of digits: a version, an IP address, a phone or account number.
pub(super) fn parse_digit_groups<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let first = at.skip_while(|c| c.is_ascii_digit());
    let separator = first.peek().filter(|c| matches!(c, '.' | '-'))?;
    let digits = at
        .text_until(at.skip_while(|c| c.is_ascii_digit() || c == separator))
        .trim_end_matches(separator);
    let (end, groups) = (at.skip(digits.len()), digits.split(separator).count());
    let lengths = || digits.split(separator).map(str::len);
    // 1588-1234 is a phone number, since no range runs backwards or starts with a zero.
    let backwards = || {
        digits
            .split_once('-')
            .is_some_and(|(a, b)| b.len() == 4 && a.len() == 4 && a > b)
    };
    if groups < 3 && !backwards() || separator == '-' && digits.len() < 9 {
        return None;
    }
    let phone = separator == '-' || digits.starts_with('0') && lengths().eq([3, 4, 4]);
    if phone {
        return found.add_firm(at, end, Interpretation::Hash(digits.replace(separator, "")));
    }
    let end = end
        .eat("-")
        .filter(|tag| tag.next_is(|c| c.is_ascii_alphabetic()))
        .map_or(end, |tag| token(tag, "."));
    version(at, at, end, found);
    found.add_firm(at, end, name(at.text_until(end)))
}

/// What the version from `start` also holds: itself without its package's name, and 1.55 if it is 1.55.0.
fn version(at: TextCursor, start: TextCursor, end: TextCursor, found: &mut ValueCollector) {
    let written = start.text_until(end).trim_start_matches(['v', 'V']);
    if written.matches('.').count() != 2 {
        return;
    }
    found.add(at, end, name(written), ValueCertainty::Hint);
    if let Some(short) = written.strip_suffix(".0") {
        found.add(at, end, name(short), ValueCertainty::Hint);
        if let Some(number) = Decimal::parse(short) {
            found.add(
                at,
                end,
                Interpretation::Amount(number, AmountUnit::Unitless),
                ValueCertainty::Hint,
            );
        }
    }
}

/// `+82-10-1234-5678` or `(02) 555-1234`, which are 010-1234-5678 and 02-555-1234.
pub(super) fn parse_phone_number<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let country = at
        .eat("+")
        .and_then(|plus| plus.eat_digits(1, 3)?.1.eat(" -"));
    let start = country.or(at.eat("(").map(|_| at))?;
    let (_, area) = start.eat_optional("(").eat_digits(1, 4)?;
    let area = if start.eat("(").is_some() {
        area.eat(")")?.eat_optional(" -")
    } else {
        area.eat(" -")?
    };
    let (_, end) = area
        .eat_digits(3, 4)?
        .1
        .eat(if country.is_some() { " -" } else { "-" })?
        .eat_digits(4, 4)?;
    let national: String = start
        .text_until(end)
        .chars()
        .filter(char::is_ascii_digit)
        .collect();
    if country.is_some() {
        found.add_firm(at, end, Interpretation::Hash(format!("0{national}")));
    }
    found.add_firm(at, end, Interpretation::Hash(national))
}

/// Letters and digits in one word: OPS-212, GPT-4o, H100, v1.2.
pub(super) fn parse_alphanumeric_id<'a>(
    at: TextCursor<'a>,
    found: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let letters = at.skip_while(|c| c.is_ascii_alphabetic());
    if VALUE_WORDS.number_prefixes.contains(at.text_until(letters))
        && letters.eat_optional("-.").next_is_digit()
    {
        return Some(letters.eat_optional("-."));
    }
    let mut end = token(at, "");
    let has_digit = |end: TextCursor| at.text_until(end).contains(|c: char| c.is_ascii_digit());
    while let Some(next) = end
        .eat("-_.")
        .filter(|next| next.next_is(|c| c.is_ascii_alphanumeric()) && end.offset - at.offset < 80)
    {
        let part = token(next, "");
        let joined = match end.peek() {
            Some('.') => next.next_is_digit() && end.previous_is(|c| c.is_ascii_digit()),
            // "Q3-Q4" and "H100-based" end at the hyphen; "gpt-4o-mini" does not.
            Some('-') if has_digit(end) && !at.text_until(end).contains('-') => {
                next.next_is_digit()
            }
            _ => true,
        };
        if !joined {
            break;
        }
        end = part;
    }
    // In "a follow-up-30 minutes later" and "rate-5%" the number has a unit of its own.
    let measured = at.text_until(end).contains('-')
        && end.eat("%").is_some()
        && end.eat_word(&UNITS.by_spelling).is_some();
    if !has_digit(end) || measured {
        return None;
    }
    version(
        at,
        at.skip(at.text_until(end).rfind('-').map_or(0, |hyphen| hyphen + 1)),
        end,
        found,
    );
    if let Some(year) = year_of_heading(at.text_until(end)) {
        found.add(
            at,
            end,
            Interpretation::Date(PartialDate {
                year: Some(year),
                ..PartialDate::default()
            }),
            ValueCertainty::Hint,
        );
    }
    found.add_firm(at, end, name(at.text_until(end)))
}

/// The year in a column's name, as in `rev_spring24` or `h1_2025_net`.
fn year_of_heading(written: &str) -> Option<u32> {
    if !written.contains('_') {
        return None;
    }
    written
        .split(|c: char| !c.is_ascii_digit())
        .find_map(|digits| match digits.parse().ok()? {
            short @ 20..40 => Some(2000 + short),
            year @ 1990..2100 => Some(year),
            _ => None,
        })
}

fn name(written: &str) -> Interpretation {
    let version = written
        .strip_prefix(['v', 'V'])
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let bytes = version.unwrap_or(written).as_bytes();
    let digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    // A hyphen matters only between digits: GPT-4 is GPT4, but A-1-23 is not A-12-3.
    let kept = bytes
        .iter()
        .enumerate()
        .filter(|&(at, byte)| !b"-_".contains(byte) || digit(at.wrapping_sub(1)) && digit(at + 1));
    Interpretation::Identifier(
        kept.map(|(_, byte)| char::from(byte.to_ascii_lowercase()))
            .collect(),
    )
}
