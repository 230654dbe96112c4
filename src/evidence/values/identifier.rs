//! Parses identifiers: URLs, addresses, hashes, versions, phone numbers, tickets and model names.

use super::cursor::TextCursor;
use super::date::{RECENT_SHORT_YEARS, RECENT_YEARS, year_only};
use super::{AmountUnit, Decimal, Interpretation, ValueCollector};
use crate::base::path_mentions::trim_typed_path;
use crate::base::text::is_hangul;
use crate::evidence::lexicon::{CITATION_WORDS, UNITS, VALUE_WORDS};

/// The length of Git's shortest abbreviation.
pub const MIN_HASH_LEN: usize = 7;
/// Digits and hyphens that are shorter than `1588-1234` are not a phone or account number.
const MIN_PHONE_NUMBER_BYTES: usize = 9;
/// An identifier takes no further part once it is this long.
const MAX_IDENTIFIER_BYTES: usize = 80;
const URL_STARTS: [&str; 4] = ["https://", "http://", "ftp://", "www."];

/// Parses `https://example.com/a`, `dana@example.com` or `example.com`. Skips a file name such as
/// `q3-2026.csv`, because the digits in the name of a file that the worker wrote claim nothing.
pub(super) fn parse_address<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    if let Some(end) = find_url_end(at) {
        add_url(at, end, values);
        return Some(end);
    }

    let end = skip_token(at, "._+-@/");
    let written = at.text_until(end);
    let (_, extension) = written.rsplit_once('.')?;
    let (host, path) = written.split_at(written.find('/').unwrap_or(written.len()));
    if is_host_or_mail_address(host) {
        if let Some((_, mail_domain)) = host.split_once('@') {
            values.add_hint(
                at,
                end,
                Interpretation::Identifier(mail_domain.to_ascii_lowercase()),
            );
        }
        values.add_firm(
            at,
            end,
            Interpretation::Identifier(host.to_ascii_lowercase() + path),
        );
        return Some(end);
    }

    let is_file_name = CITATION_WORDS.extensions.contains(extension);
    if is_file_name { Some(end) } else { None }
}

fn is_host_or_mail_address(text: &str) -> bool {
    let top_domain = text.rsplit_once('.').map_or("", |(_, domain)| domain);
    if text.contains('@') && top_domain.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return true;
    }
    CITATION_WORDS.domains.contains(top_domain)
        && top_domain.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Adds `https://www.Example.com/a/` as `example.com/a`, and its host alone as a hint.
fn add_url(start: TextCursor, end: TextCursor, values: &mut ValueCollector) {
    let written = start.text_until(end);
    let address = written.split_once("://").map_or(written, |(_, rest)| rest);
    let (host, path) = address.split_at(address.find(['/', '?', '#']).unwrap_or(address.len()));
    let host = host.to_ascii_lowercase();
    let host = host.trim_start_matches("www.");
    let path = path.trim_end_matches('/');

    values.add_hint(start, end, Interpretation::Identifier(host.to_owned()));
    values.add_firm(
        start,
        end,
        Interpretation::Identifier(format!("{host}{path}")),
    );
}

/// Returns the end of the URL that starts here. Punctuation after the URL is not part of it.
pub fn find_url_end(at: TextCursor) -> Option<TextCursor> {
    let rest = at.rest();
    let scheme = URL_STARTS.into_iter().find(|scheme| {
        rest.get(..scheme.len())
            .is_some_and(|head| head.eq_ignore_ascii_case(scheme))
    })?;
    let url =
        leading_url_characters(rest).trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*']);
    // A particle may touch the end of a Korean address: `/공지.html에서`.
    let url = if url.ends_with(is_hangul) {
        trim_typed_path(url)
    } else {
        url
    };
    if url.len() <= scheme.len() {
        return None;
    }
    Some(at.skip(url.len()))
}

/// Returns `text` up to the first character that cannot be in a URL, or that closes a bracket
/// around the URL.
fn leading_url_characters(text: &str) -> &str {
    let mut open_brackets = 0;
    let mut has_korean_path = false;
    let mut previous = ' ';
    for (offset, c) in text.char_indices() {
        match c {
            '(' => open_brackets += 1,
            ')' => open_brackets -= 1,
            _ => {}
        }
        // Hangul after a slash is part of the address. Anywhere else it is a particle.
        has_korean_path |= is_hangul(c) && "/=".contains(previous);
        previous = c;

        let is_url_script = c.is_ascii() || (has_korean_path && is_hangul(c));
        if !is_url_script || open_brackets < 0 || c.is_whitespace() || "<>\"`|]".contains(c) {
            return &text[..offset];
        }
    }
    text
}

/// Parses a hash such as `9a9bbf5`, or an identifier that starts with one, such as a UUID.
pub(super) fn parse_hash<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let hex_end = at.skip_while(|c| c.is_ascii_hexdigit());
    let hex = at.text_until(hex_end);
    if hex.len() < MIN_HASH_LEN
        || !has_digit(hex)
        || !hex.contains(|c: char| c.is_ascii_alphabetic())
    {
        return None;
    }

    let end = skip_token(at, "-");
    let interpretation = if end.offset == hex_end.offset {
        Interpretation::Hash(hex.to_ascii_lowercase())
    } else {
        normalized_identifier(at.text_until(end))
    };
    values.add_firm(at, end, interpretation);
    Some(end)
}

/// Parses groups of digits: a version (`1.55.0-beta`), an IP address (`10.0.0.1`), or a phone or
/// account number (`010-1234-5678`).
pub(super) fn parse_digit_groups<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let separator = at.skip_while(|c| c.is_ascii_digit()).peek()?;
    if !matches!(separator, '.' | '-') {
        return None;
    }
    let groups_end = at.skip_while(|c| c.is_ascii_digit() || c == separator);
    let groups = at.text_until(groups_end).trim_end_matches(separator);
    if groups.split(separator).count() < 3 && !is_two_group_phone_number(groups) {
        return None;
    }
    if separator == '-' && groups.len() < MIN_PHONE_NUMBER_BYTES {
        return None;
    }
    let mut end = at.skip(groups.len());

    if separator == '-' || is_dotted_phone_number(groups) {
        values.add_firm(at, end, Interpretation::Hash(groups.replace(separator, "")));
        return Some(end);
    }

    if let Some(tag_start) = end.eat("-")
        && tag_start.next_is(|c| c.is_ascii_alphabetic())
    {
        end = skip_token(tag_start, ".");
    }
    let written = at.text_until(end);
    add_version_hints(at, end, written, values);
    values.add_firm(at, end, normalized_identifier(written));
    Some(end)
}

/// `1588-1234` is a phone number, since no range runs backwards.
fn is_two_group_phone_number(groups: &str) -> bool {
    groups
        .split_once('-')
        .is_some_and(|(first, second)| first.len() == 4 && second.len() == 4 && first > second)
}

/// `010.1234.5678` is a phone number, and not a version.
fn is_dotted_phone_number(groups: &str) -> bool {
    groups.starts_with('0') && groups.split('.').map(str::len).eq([3, 4, 4])
}

/// Parses `+82-10-1234-5678` or `(02) 555-1234`, which are 010-1234-5678 and 02-555-1234.
pub(super) fn parse_phone_number<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let has_country_code = !at.next_is_one_of("(");
    let national_start = if has_country_code {
        eat_country_code(at)?
    } else {
        at
    };
    let (_, exchange_end) = eat_area_code(national_start)?.eat_digits(3, 4)?;
    let separators = if has_country_code { " -" } else { "-" };
    let (_, end) = exchange_end.eat(separators)?.eat_digits(4, 4)?;

    let digits: String = national_start
        .text_until(end)
        .chars()
        .filter(char::is_ascii_digit)
        .collect();
    if has_country_code {
        values.add_firm(at, end, Interpretation::Hash(format!("0{digits}")));
    }
    values.add_firm(at, end, Interpretation::Hash(digits));
    Some(end)
}

/// Skips `+82-` or `+82 `.
fn eat_country_code(at: TextCursor) -> Option<TextCursor> {
    let (_, digits_end) = at.eat("+")?.eat_digits(1, 3)?;
    digits_end.eat(" -")
}

/// Skips `10-` or `(02) `.
fn eat_area_code(at: TextCursor) -> Option<TextCursor> {
    let (_, digits_end) = at.eat_optional("(").eat_digits(1, 4)?;
    if at.next_is_one_of("(") {
        Some(digits_end.eat(")")?.eat_optional(" -"))
    } else {
        digits_end.eat(" -")
    }
}

/// Parses letters and digits in one word: `OPS-212`, `GPT-4o`, `H100`, `v1.2`. Of `top-10` and
/// `FY26` it skips only the prefix, so that the number is parsed next.
pub(super) fn parse_alphanumeric_id<'a>(
    at: TextCursor<'a>,
    values: &mut ValueCollector,
) -> Option<TextCursor<'a>> {
    let letters_end = at.skip_while(|c| c.is_ascii_alphabetic());
    let number_start = letters_end.eat_optional("-.");
    if VALUE_WORDS
        .number_prefixes
        .contains(at.text_until(letters_end))
        && number_start.next_is_digit()
    {
        return Some(number_start);
    }

    let mut end = skip_token(at, "");
    while let Some(part_end) = eat_identifier_part(at, end) {
        end = part_end;
    }
    let written = at.text_until(end);
    // In "rate-5%" the number has a unit of its own.
    let ends_in_share =
        written.contains('-') && end.next_is_one_of("%") && end.next_is_word(&UNITS.by_spelling);
    if !has_digit(written) || ends_in_share {
        return None;
    }

    let last_part = written.rsplit_once('-').map_or(written, |(_, last)| last);
    add_version_hints(at, end, last_part, values);
    if let Some(year) = year_in_column_name(written) {
        values.add_hint(at, end, year_only(year));
    }
    values.add_firm(at, end, normalized_identifier(written));
    Some(end)
}

/// Skips one more part, such as `-212` or `.2`, of the identifier from `start` to `end`.
fn eat_identifier_part<'a>(start: TextCursor<'a>, end: TextCursor<'a>) -> Option<TextCursor<'a>> {
    let part_start = end.eat("-_.")?;
    let so_far = start.text_until(end);
    if !part_start.next_is(|c| c.is_ascii_alphanumeric()) || so_far.len() >= MAX_IDENTIFIER_BYTES {
        return None;
    }
    let is_joined = match end.peek() {
        Some('.') => part_start.next_is_digit() && end.previous_is(|c| c.is_ascii_digit()),
        // "Q3-Q4" and "H100-based" end at the hyphen, and "gpt-4o-mini" does not.
        Some('-') if has_digit(so_far) && !so_far.contains('-') => part_start.next_is_digit(),
        _ => true,
    };
    if !is_joined {
        return None;
    }
    Some(skip_token(part_start, ""))
}

/// If `version` has three parts, adds the shorter spellings of the identifier that it ends:
/// `rust-1.55.0` also matches `1.55.0` and `1.55`.
fn add_version_hints(
    start: TextCursor,
    end: TextCursor,
    version: &str,
    values: &mut ValueCollector,
) {
    let version = version.trim_start_matches(['v', 'V']);
    if version.matches('.').count() != 2 {
        return;
    }
    values.add_hint(start, end, normalized_identifier(version));

    let Some(without_patch) = version.strip_suffix(".0") else {
        return;
    };
    values.add_hint(start, end, normalized_identifier(without_patch));
    if let Some(number) = Decimal::parse(without_patch) {
        values.add_hint(
            start,
            end,
            Interpretation::Amount(number, AmountUnit::Unitless),
        );
    }
}

/// Returns the year in a name such as `rev_spring24` or `h1_2025_net`.
fn year_in_column_name(name: &str) -> Option<u32> {
    if !name.contains('_') {
        return None;
    }
    for digits in name.split(|c: char| !c.is_ascii_digit()) {
        match digits.parse() {
            Ok(year) if RECENT_SHORT_YEARS.contains(&year) => return Some(2000 + year),
            Ok(year) if RECENT_YEARS.contains(&year) => return Some(year),
            _ => {}
        }
    }
    None
}

/// Returns an identifier in lower case, without the v of a version, and with a hyphen or an
/// underscore only between digits. So GPT-4 is GPT4, but A-1-23 is not A-12-3.
fn normalized_identifier(written: &str) -> Interpretation {
    let bytes = match written.as_bytes() {
        [b'v' | b'V', rest @ ..] if rest.first().is_some_and(u8::is_ascii_digit) => rest,
        bytes => bytes,
    };
    let is_digit_at = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_digit);

    let mut identifier = String::with_capacity(bytes.len());
    for (index, byte) in bytes.iter().enumerate() {
        let is_separator = matches!(byte, b'-' | b'_');
        if !is_separator || (index > 0 && is_digit_at(index - 1) && is_digit_at(index + 1)) {
            identifier.push(char::from(byte.to_ascii_lowercase()));
        }
    }
    Interpretation::Identifier(identifier)
}

/// Skips letters, digits and the characters of `inner_marks`, but not marks at the token's end.
fn skip_token<'a>(at: TextCursor<'a>, inner_marks: &str) -> TextCursor<'a> {
    let end = at.skip_while(|c| c.is_ascii_alphanumeric() || inner_marks.contains(c));
    let token = at
        .text_until(end)
        .trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
    at.skip(token.len())
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
