//! A position in a text. It is `Copy`, so a reader tries a form and backs out by dropping it.

use crate::base::text::is_hangul;
use crate::evidence::lexicon::{VALUE_WORDS, WordTable};

/// No word, path or name is followed further than this, which keeps a very long line linear.
pub const MAX_TOKEN_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct TextCursor<'a> {
    pub text: &'a str,
    pub offset: usize,
}

impl<'a> TextCursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, offset: at }
    }

    pub fn rest(self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn before(self) -> &'a str {
        &self.text[..self.offset]
    }

    pub fn text_until(self, end: Self) -> &'a str {
        &self.text[self.offset..end.offset]
    }

    pub fn peek(self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn next_is(self, test: impl FnOnce(char) -> bool) -> bool {
        self.peek().is_some_and(test)
    }

    pub fn previous_is(self, test: impl FnOnce(char) -> bool) -> bool {
        self.before().chars().next_back().is_some_and(test)
    }

    pub fn next_is_digit(self) -> bool {
        self.next_is(|c| c.is_ascii_digit())
    }

    pub fn skip(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self
        }
    }

    /// Past one of the characters of `set`.
    pub fn eat(self, set: &str) -> Option<Self> {
        self.peek()
            .filter(|c| set.contains(*c))
            .map(|c| self.skip(c.len_utf8()))
    }

    pub fn eat_optional(self, set: &str) -> Self {
        self.eat(set).unwrap_or(self)
    }

    /// Past a space or two, if there are any.
    pub fn skip_two_spaces(self) -> Self {
        self.eat_optional(" ").eat_optional(" ")
    }

    /// Past the characters that pass `test`, up to [`MAX_TOKEN_BYTES`].
    pub fn skip_while(self, test: impl Fn(char) -> bool) -> Self {
        let rest = self.rest();
        self.skip(
            rest.char_indices()
                .find(|(at, c)| *at >= MAX_TOKEN_BYTES || !test(*c))
                .map_or(rest.len(), |(at, _)| at),
        )
    }

    /// Back over the characters that pass `test`, up to [`MAX_TOKEN_BYTES`].
    pub fn skip_back_while(self, test: impl Fn(char) -> bool) -> Self {
        let passed = self
            .before()
            .char_indices()
            .rev()
            .take_while(|(at, c)| self.offset - at <= MAX_TOKEN_BYTES && test(*c));
        Self {
            offset: passed.last().map_or(self.offset, |(at, _)| at),
            ..self
        }
    }

    pub fn lookup_word<T>(self, table: &WordTable<T>) -> Option<(&T, Self)> {
        table
            .match_prefix(self.rest())
            .map(|(length, meaning)| (meaning, self.skip(length)))
    }

    pub fn eat_word<T>(self, table: &WordTable<T>) -> Option<Self> {
        self.lookup_word(table).map(|(_, end)| end)
    }

    /// A whole run of `least` to `most` digits.
    pub fn eat_digits(self, least: usize, most: usize) -> Option<(u32, Self)> {
        let length = self
            .rest()
            .bytes()
            .take(most + 1)
            .take_while(u8::is_ascii_digit)
            .count();
        let end = self.skip(length);
        (least..=most)
            .contains(&length)
            .then(|| Some((self.text_until(end).parse().ok()?, end)))?
    }

    /// The word before this position, across one space or hyphen.
    pub fn previous_word(self) -> &'a str {
        let before = self.before();
        let end = Self {
            offset: before.strip_suffix([' ', '-']).unwrap_or(before).len(),
            ..self
        };
        end.skip_back_while(char::is_alphabetic).text_until(end)
    }

    /// Whether a Korean word may end here: at anything but Hangul, or before a particle.
    pub fn is_at_word_end(self) -> bool {
        !self.next_is(is_hangul) || self.eat_word(&VALUE_WORDS.particles).is_some()
    }
}

/// `char::is_alphabetic`, without its slow search for Korean syllables.
pub fn is_letter(c: char) -> bool {
    is_hangul(c) || c.is_alphabetic()
}
