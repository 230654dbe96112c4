//! Identifiers: URLs, addresses, hashes, versions, phone numbers, tickets and model names.

use super::{Date, Decimal, Force, Found, Of, Reading};
use crate::gate::cursor::Cursor;
use crate::gate::lexicon::{CITING, UNITS, WORDS};
use crate::model::text::is_hangul;

/// Git's shortest abbreviation.
pub const SHORTEST_HASH: usize = 7;

/// The end of the URL that starts here.
pub fn url(at: Cursor) -> Option<Cursor> {
    let rest = at.rest();
    let starts = |scheme: &str| rest.get(..scheme.len()).is_some_and(|head| head.eq_ignore_ascii_case(scheme));
    let scheme = ["https://", "http://", "ftp://", "www."].into_iter().find(|scheme| starts(scheme))?;
    let (mut depth, mut korean_path, mut previous) = (0, false, ' ');
    let end = rest.find(|c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        // Hangul after a slash is part of the address; anywhere else it is a particle.
        korean_path |= is_hangul(c) && "/=".contains(previous);
        previous = c;
        let foreign = !(c.is_ascii() || korean_path && is_hangul(c));
        foreign || depth < 0 || c.is_whitespace() || "<>\"`|]".contains(c)
    });
    let address = rest[..end.unwrap_or(rest.len())].trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*']);
    (address.len() > scheme.len()).then(|| at.skip(address.len()))
}

/// A token of letters, digits and `inner` marks, without marks at its end.
fn token<'a>(at: Cursor<'a>, inner: &str) -> Cursor<'a> {
    let end = at.run(|c| c.is_ascii_alphanumeric() || inner.contains(c));
    at.skip(at.up_to(end).trim_end_matches(|c: char| !c.is_ascii_alphanumeric()).len())
}

/// A URL, a mail address, a host or a file name.
pub(super) fn address<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    if let Some(end) = url(at) {
        let written = at.up_to(end);
        let bare = written.split_once("://").map_or(written, |(_, rest)| rest);
        let (host, path) = bare.split_at(bare.find(['/', '?', '#']).unwrap_or(bare.len()));
        let host = host.to_ascii_lowercase();
        let host = host.trim_start_matches("www.");
        found.add(at, end, Reading::Name(host.to_owned()), Force::Hint);
        return found.firm(at, end, Reading::Name(format!("{host}{}", path.trim_end_matches('/'))));
    }
    let end = token(at, "._+-@/");
    let written = at.up_to(end);
    let (host, path) = written.split_at(written.find('/').unwrap_or(written.len()));
    let (_, ending) = written.rsplit_once('.')?;
    let domain = host.rsplit_once('.').map_or("", |(_, domain)| domain);
    let mail = host.contains('@') && domain.starts_with(|c: char| c.is_ascii_alphabetic());
    if mail || CITING.domains.has(domain) && domain.bytes().all(|byte| byte.is_ascii_lowercase()) {
        if let Some((_, domain)) = host.split_once('@') {
            found.add(at, end, Reading::Name(domain.to_ascii_lowercase()), Force::Hint);
        }
        return found.firm(at, end, Reading::Name(host.to_ascii_lowercase() + path));
    }
    // The digits in the name of a file that the worker wrote claim nothing.
    CITING.extensions.has(ending).then_some(end)
}

pub(super) fn hash<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let end = at.run(|c| c.is_ascii_hexdigit());
    let written = at.up_to(end);
    let mixed =
        || written.contains(|c: char| c.is_ascii_digit()) && written.contains(|c: char| c.is_ascii_alphabetic());
    if written.len() < SHORTEST_HASH || !mixed() {
        return None;
    }
    let whole = token(at, "-");
    let reading = if whole.at == end.at { Reading::Hash(written.to_ascii_lowercase()) } else { name(at.up_to(whole)) };
    found.firm(at, whole, reading)
}

/// Three or more groups of digits: a version, an IP address, a phone or account number.
pub(super) fn digit_groups<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let first = at.run(|c| c.is_ascii_digit());
    let separator = first.peek().filter(|c| matches!(c, '.' | '-'))?;
    let digits = at.up_to(at.run(|c| c.is_ascii_digit() || c == separator)).trim_end_matches(separator);
    let (end, groups) = (at.skip(digits.len()), digits.split(separator).count());
    let lengths = || digits.split(separator).map(str::len);
    // 1588-1234 is a phone number, since no range runs backwards or starts with a zero.
    let backwards = || digits.split_once('-').is_some_and(|(a, b)| b.len() == 4 && a.len() == 4 && a > b);
    if groups < 3 && !backwards() || separator == '-' && digits.len() < 9 {
        return None;
    }
    let phone = separator == '-' || digits.starts_with('0') && lengths().eq([3, 4, 4]);
    if phone {
        return found.firm(at, end, Reading::Hash(digits.replace(separator, "")));
    }
    let end = end.eat("-").filter(|tag| tag.sees(|c| c.is_ascii_alphabetic())).map_or(end, |tag| token(tag, "."));
    version(at, at, end, found);
    found.firm(at, end, name(at.up_to(end)))
}

/// What the version from `start` also holds: itself without its package's name, and 1.55 if it is 1.55.0.
fn version(at: Cursor, start: Cursor, end: Cursor, found: &mut Found) {
    let written = start.up_to(end).trim_start_matches(['v', 'V']);
    if written.matches('.').count() != 2 {
        return;
    }
    found.add(at, end, name(written), Force::Hint);
    if let Some(short) = written.strip_suffix(".0") {
        found.add(at, end, name(short), Force::Hint);
        if let Some(number) = Decimal::parse(short) {
            found.add(at, end, Reading::Amount(number, Of::Nothing), Force::Hint);
        }
    }
}

/// `+82-10-1234-5678` or `(02) 555-1234`, which are 010-1234-5678 and 02-555-1234.
pub(super) fn phone<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let country = at.eat("+").and_then(|plus| plus.digits(1, 3)?.1.eat(" -"));
    let start = country.or(at.eat("(").map(|_| at))?;
    let (_, area) = start.maybe("(").digits(1, 4)?;
    let area = if start.eat("(").is_some() { area.eat(")")?.maybe(" -") } else { area.eat(" -")? };
    let (_, end) = area.digits(3, 4)?.1.eat(if country.is_some() { " -" } else { "-" })?.digits(4, 4)?;
    let national: String = start.up_to(end).chars().filter(char::is_ascii_digit).collect();
    if country.is_some() {
        found.firm(at, end, Reading::Hash(format!("0{national}")));
    }
    found.firm(at, end, Reading::Hash(national))
}

/// Letters and digits in one word: OPS-212, GPT-4o, H100, v1.2.
pub(super) fn mixed<'a>(at: Cursor<'a>, found: &mut Found) -> Option<Cursor<'a>> {
    let letters = at.run(|c| c.is_ascii_alphabetic());
    if WORDS.number_prefixes.has(at.up_to(letters)) && letters.maybe("-.").sees_digit() {
        return Some(letters.maybe("-."));
    }
    let mut end = token(at, "");
    let has_digit = |end: Cursor| at.up_to(end).contains(|c: char| c.is_ascii_digit());
    while let Some(next) = end.eat("-_.").filter(|next| next.sees(|c| c.is_ascii_alphanumeric()) && end.at - at.at < 80)
    {
        let part = token(next, "");
        let joined = match end.peek() {
            Some('.') => next.sees_digit() && end.follows(|c| c.is_ascii_digit()),
            // "Q3-Q4" and "H100-based" end at the hyphen; "gpt-4o-mini" does not.
            Some('-') if has_digit(end) && !at.up_to(end).contains('-') => next.sees_digit(),
            _ => true,
        };
        if !joined {
            break;
        }
        end = part;
    }
    // In "a follow-up-30 minutes later" and "rate-5%" the number has a unit of its own.
    let measured = at.up_to(end).contains('-') && end.eat("%").is_some() && end.past(&UNITS.spelt).is_some();
    if !has_digit(end) || measured {
        return None;
    }
    version(at, at.skip(at.up_to(end).rfind('-').map_or(0, |hyphen| hyphen + 1)), end, found);
    if let Some(year) = year_of_heading(at.up_to(end)) {
        found.add(at, end, Reading::Date(Date { year: Some(year), ..Date::default() }), Force::Hint);
    }
    found.firm(at, end, name(at.up_to(end)))
}

/// The year in a column's name, as in `rev_spring24` or `h1_2025_net`.
fn year_of_heading(written: &str) -> Option<u32> {
    if !written.contains('_') {
        return None;
    }
    written.split(|c: char| !c.is_ascii_digit()).find_map(|digits| match digits.parse().ok()? {
        short @ 20..40 => Some(2000 + short),
        year @ 1990..2100 => Some(year),
        _ => None,
    })
}

fn name(written: &str) -> Reading {
    let version = written.strip_prefix(['v', 'V']).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let bytes = version.unwrap_or(written).as_bytes();
    let digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    // A hyphen matters only between digits: GPT-4 is GPT4, but A-1-23 is not A-12-3.
    let kept = bytes
        .iter()
        .enumerate()
        .filter(|&(at, byte)| !b"-_".contains(byte) || digit(at.wrapping_sub(1)) && digit(at + 1));
    Reading::Name(kept.map(|(_, byte)| char::from(byte.to_ascii_lowercase())).collect())
}
