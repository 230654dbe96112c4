//! Text without the differences that never change a value: emphasis, width, composition.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::compose;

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

/// A simplified text that can say where each part of it stood in the original.
pub struct NormalizedText<'a> {
    pub text: Cow<'a, str>,
    /// For each byte, the original bytes of its character. Empty when nothing changed.
    origins: Vec<Range<u32>>,
}

fn simplified(c: char) -> Option<char> {
    match c {
        '*' | '`' | '\\' | '\u{fe0f}' => None,
        '\n' | ' '..='~' => Some(c),
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0),
        '￦' => Some('₩'),
        '−' | '‐' | '‑' => Some('-'),
        _ if c.is_whitespace() => Some(' '),
        _ => (!is_hidden_char(c)).then_some(c),
    }
}

/// The length of the terminal colour code that `text` starts with. Saved logs are full of them.
fn colour_code(text: &str) -> Option<usize> {
    let rest = text
        .strip_prefix("\u{1b}[")?
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    Some(text.len() - rest.strip_prefix('m')?.len())
}

/// The character of the HTML entity that `text` starts with, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix('&')?;
    let (name, _) = rest[..rest.floor_char_boundary(10)].split_once(';')?;
    let character = match name.strip_prefix('#') {
        Some(number) => match number.strip_prefix(['x', 'X']) {
            Some(hex) => char::from_u32(u32::from_str_radix(hex, 16).ok()?)?,
            None => char::from_u32(number.parse().ok()?)?,
        },
        None => NAMED_ENTITIES.iter().find(|(known, _)| *known == name)?.1,
    };
    Some((character, name.len() + 2))
}

impl<'a> NormalizedText<'a> {
    pub fn new(original: &'a str) -> Self {
        let stays = |c: char| {
            is_hangul(c) || simplified(c) == Some(c) && !matches!(c, '\u{300}'..='\u{11ff}')
        };
        if original.chars().all(stays) && !original.contains('&') {
            return Self {
                text: original.into(),
                origins: Vec::new(),
            };
        }
        Self::mapped(original, |at, c| {
            // Dropping the star of 3*4 would make 34 of it.
            let digit = |c: char| c.is_ascii_digit();
            let product = c == '*'
                && original[..at].ends_with(digit)
                && original[at + 1..].starts_with(digit);
            let literal = c == '\\' && original[at + 1..].starts_with(char::is_alphanumeric);
            if product || literal {
                Some(c)
            } else {
                simplified(c)
            }
        })
    }

    /// Only the letters and digits, in lower case: what a quotation must keep.
    pub fn alphanumeric_only(original: &'a str) -> Self {
        Self::mapped(original, |_, c| {
            let kept = simplified(c)
                .filter(|c| c.is_alphanumeric() || matches!(c, '\u{300}'..='\u{36f}'))?;
            if kept.is_ascii() {
                Some(kept.to_ascii_lowercase())
            } else {
                kept.to_lowercase().next()
            }
        })
    }

    fn mapped(original: &str, map: impl Fn(usize, char) -> Option<char>) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut origins: Vec<Range<u32>> = Vec::with_capacity(original.len());
        let mut resume = 0;
        for (at, mut written) in original.char_indices() {
            if let Some(length) = colour_code(&original[at..]) {
                resume = at + length;
            }
            if at < resume {
                continue;
            }
            let mut length = written.len_utf8();
            if let Some(entity) = entity(&original[at..]) {
                (written, length) = entity;
                resume = at + length;
            }
            let Some(mut c) = map(at, written) else {
                continue;
            };
            let mut origin = at as u32..(at + length) as u32;
            let combines = matches!(c, '\u{300}'..='\u{11ff}');
            if combines
                && let Some(whole) = text.chars().next_back().and_then(|last| compose(last, c))
            {
                text.pop();
                origin.start = origins[text.len()].start;
                origins.truncate(text.len());
                c = whole;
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

    /// Where a range of this text stood in the original.
    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        match (
            self.origins.get(range.start),
            self.origins.get(range.end.saturating_sub(1)),
        ) {
            (Some(first), Some(last)) => first.start as usize..last.end as usize,
            _ => range,
        }
    }
}
