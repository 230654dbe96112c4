//! Removes the differences that never change a value: Markdown emphasis, full-width characters,
//! HTML entities, terminal colours and decomposed letters. `**１２**&nbsp;kg` becomes `12 kg`.
//! Struck text and the marks of notes are removed too.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use unicode_normalization::char::compose;

use super::cursor::TextCursor;
use super::markup;
use crate::base::text::{is_hangul, is_hidden_char};

const NAMED_ENTITIES: [(&str, char); 8] = [
    ("nbsp", ' '),
    ("amp", '&'),
    ("lt", '<'),
    ("gt", '>'),
    ("quot", '"'),
    ("percnt", '%'),
    ("minus", '-'),
    ("euro", '€'),
];
/// The semicolon of an entity is looked for this far after its ampersand.
const MAX_ENTITY_BYTES: usize = 10;
/// The characters that may combine with the one before them, from accents up to Hangul's letters.
const COMBINING_CHARACTERS: RangeInclusive<char> = '\u{300}'..='\u{11ff}';
const COMBINING_ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';
const EMOJI_SELECTOR: char = '\u{fe0f}';
/// The distance from an ASCII character to its full-width form.
const FULL_WIDTH_OFFSET: u32 = 0xfee0;

/// A simplified text that can say where each part of it stood in the original.
pub struct NormalizedText<'a> {
    pub text: Cow<'a, str>,
    /// For each byte of `text`, the original bytes of its character. Empty if nothing changed.
    origins: Vec<Range<u32>>,
}

impl<'a> NormalizedText<'a> {
    pub fn new(original: &'a str) -> Self {
        if original.chars().all(is_already_normal)
            && !original.contains('&')
            && !markup::may_have_marks(original)
        {
            return Self {
                text: original.into(),
                origins: Vec::new(),
            };
        }
        Self::map_characters(original, |offset, c| {
            if is_literal_mark(original, offset, c) {
                Some(c)
            } else {
                simplify(c)
            }
        })
    }

    /// Keeps only the letters and digits, in lower case. A quotation must preserve just these.
    pub fn alphanumeric_only(original: &'a str) -> Self {
        Self::map_characters(original, |_, c| {
            let c = simplify(c)?;
            if !c.is_alphanumeric() && !COMBINING_ACCENTS.contains(&c) {
                None
            } else if c.is_ascii() {
                Some(c.to_ascii_lowercase())
            } else {
                c.to_lowercase().next()
            }
        })
    }

    /// Drops colour codes and marks, decodes entities, passes each character and its offset through `map`,
    /// and composes what is left. `map` returns `None` to drop a character.
    fn map_characters(original: &str, map: impl Fn(usize, char) -> Option<char>) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut origins: Vec<Range<u32>> = Vec::with_capacity(original.len());
        let mut skip_until = 0;

        for (offset, written) in original.char_indices() {
            let rest = &original[offset..];
            if let Some(length) = colour_code_length(rest) {
                skip_until = offset + length;
            }
            if offset < skip_until {
                continue;
            }
            let (decoded, length) = match markup::eat_mark(TextCursor::new(original, offset)) {
                // A space keeps the digits on both sides of a mark apart.
                Some(end) if end.next_is_digit() => (' ', end.offset - offset),
                Some(end) => {
                    skip_until = end.offset;
                    continue;
                }
                None => decode_entity(rest).unwrap_or((written, written.len_utf8())),
            };
            skip_until = offset + length;
            let Some(mut c) = map(offset, decoded) else {
                continue;
            };

            let mut origin = offset as u32..(offset + length) as u32;
            if COMBINING_CHARACTERS.contains(&c)
                && let Some(previous) = text.chars().next_back()
                && let Some(composed) = compose(previous, c)
            {
                text.pop();
                origin.start = origins[text.len()].start;
                origins.truncate(text.len());
                c = composed;
            }
            text.push(c);
            origins.resize(text.len(), origin);
        }
        Self {
            text: text.into(),
            origins,
        }
    }

    pub fn into_owned(self) -> NormalizedText<'static> {
        NormalizedText {
            text: self.text.into_owned().into(),
            origins: self.origins,
        }
    }

    /// Returns where a range of this text stood in the original.
    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let first = self.origins.get(range.start);
        let last = self.origins.get(range.end.saturating_sub(1));
        match (first, last) {
            (Some(first), Some(last)) => first.start as usize..last.end as usize,
            _ => range,
        }
    }
}

fn is_already_normal(c: char) -> bool {
    is_hangul(c) || (simplify(c) == Some(c) && !COMBINING_CHARACTERS.contains(&c))
}

/// Returns the plain form of a character, or `None` if it is markup or invisible.
fn simplify(c: char) -> Option<char> {
    match c {
        '*' | '`' | '\\' | EMOJI_SELECTOR => None,
        '\n' | ' '..='~' => Some(c),
        '！'..='～' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET),
        '￦' => Some('₩'),
        '−' | '‐' | '‑' => Some('-'),
        _ if c.is_whitespace() => Some(' '),
        _ if is_hidden_char(c) => None,
        _ => Some(c),
    }
}

/// Whether the character `c` at `offset` only looks like Markdown. Dropping the star of `3*4` would
/// make 34 of it, and the backslash of `C:\data` escapes nothing.
fn is_literal_mark(text: &str, offset: usize, c: char) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    match c {
        '*' => text[..offset].ends_with(is_digit) && text[offset + 1..].starts_with(is_digit),
        '\\' => text[offset + 1..].starts_with(char::is_alphanumeric),
        _ => false,
    }
}

/// Returns the length of the colour code, such as `ESC[1;31m`, that `text` starts with. Saved logs
/// are full of them.
fn colour_code_length(text: &str) -> Option<usize> {
    let rest = text
        .strip_prefix("\u{1b}[")?
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
        .strip_prefix('m')?;
    Some(text.len() - rest.len())
}

/// Returns the character and the length of the entity that `text` starts with: `&amp;`, `&#38;` or
/// `&#x26;`.
fn decode_entity(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix('&')?;
    let (name, _) = rest[..rest.floor_char_boundary(MAX_ENTITY_BYTES)].split_once(';')?;
    let character = match name.strip_prefix('#') {
        Some(number) => match number.strip_prefix(['x', 'X']) {
            Some(hex) => char::from_u32(u32::from_str_radix(hex, 16).ok()?)?,
            None => char::from_u32(number.parse().ok()?)?,
        },
        None => NAMED_ENTITIES.iter().find(|(known, _)| *known == name)?.1,
    };
    Some((character, name.len() + "&;".len()))
}
