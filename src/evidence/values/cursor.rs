//! A position in a text, with the small steps that parsers are made of.
//!
//! A cursor is `Copy`, and every step returns a new one, so a parser tries a form and backs out by
//! dropping the result. An `eat` step returns `None` if the text does not match, except for
//! `eat_optional`. A `skip` step always succeeds.

use crate::base::text::is_hangul;
use crate::evidence::lexicon::{VALUE_WORDS, WordTable};

/// No word, path or name is followed further than this, so a very long line takes linear time.
pub const MAX_TOKEN_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct TextCursor<'a> {
    pub text: &'a str,
    /// The position, in bytes.
    pub offset: usize,
}

impl<'a> TextCursor<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset }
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

    /// Whether the next character is one of the characters of `set`.
    pub fn next_is_one_of(self, set: &str) -> bool {
        self.next_is(|c| set.contains(c))
    }

    /// Whether one of the spellings in `table` starts here.
    pub fn next_is_word<T>(self, table: &WordTable<T>) -> bool {
        self.lookup_word(table).is_some()
    }

    pub fn skip(self, bytes: usize) -> Self {
        Self::new(self.text, self.offset + bytes)
    }

    /// Moves past one character, which must be one of the characters of `set`.
    pub fn eat(self, set: &str) -> Option<Self> {
        match self.peek() {
            Some(next) if set.contains(next) => Some(self.skip(next.len_utf8())),
            _ => None,
        }
    }

    /// Moves past one of the characters of `set`, or stays in place.
    pub fn eat_optional(self, set: &str) -> Self {
        self.eat(set).unwrap_or(self)
    }

    /// Moves past up to two spaces.
    pub fn skip_two_spaces(self) -> Self {
        self.eat_optional(" ").eat_optional(" ")
    }

    /// Moves past the characters that pass `test`, up to [`MAX_TOKEN_BYTES`].
    pub fn skip_while(self, test: impl Fn(char) -> bool) -> Self {
        let rest = self.rest();
        for (length, c) in rest.char_indices() {
            if length >= MAX_TOKEN_BYTES || !test(c) {
                return self.skip(length);
            }
        }
        self.skip(rest.len())
    }

    /// Moves back over the characters that pass `test`, up to [`MAX_TOKEN_BYTES`].
    pub fn skip_back_while(self, test: impl Fn(char) -> bool) -> Self {
        let mut start = self.offset;
        for (offset, c) in self.before().char_indices().rev() {
            if self.offset - offset > MAX_TOKEN_BYTES || !test(c) {
                break;
            }
            start = offset;
        }
        Self::new(self.text, start)
    }

    /// Returns the meaning and the end of the longest spelling in `table` that starts here.
    pub fn lookup_word<T>(self, table: &WordTable<T>) -> Option<(&T, Self)> {
        let (length, meaning) = table.match_prefix(self.rest())?;
        Some((meaning, self.skip(length)))
    }

    /// Moves past the longest spelling in `table` that starts here.
    pub fn eat_word<T>(self, table: &WordTable<T>) -> Option<Self> {
        self.lookup_word(table).map(|(_, end)| end)
    }

    /// Moves past a spelling in `table` and up to two spaces after it, or stays in place.
    pub fn skip_optional_word<T>(self, table: &WordTable<T>) -> Self {
        self.eat_word(table).map_or(self, Self::skip_two_spaces)
    }

    /// Returns the value and the end of a whole run of `min_length` to `max_length` digits.
    pub fn eat_digits(self, min_length: usize, max_length: usize) -> Option<(u32, Self)> {
        let length = self
            .rest()
            .bytes()
            .take(max_length + 1)
            .take_while(u8::is_ascii_digit)
            .count();
        if !(min_length..=max_length).contains(&length) {
            return None;
        }
        let end = self.skip(length);
        let value = self.text_until(end).parse().ok()?;
        Some((value, end))
    }

    /// Returns the word before this position, across one space or hyphen.
    pub fn previous_word(self) -> &'a str {
        let before = self.before();
        let up_to_word_end = before.strip_suffix([' ', '-']).unwrap_or(before);
        let end = Self::new(self.text, up_to_word_end.len());
        end.skip_back_while(char::is_alphabetic).text_until(end)
    }

    /// Whether a Korean word may end here: at anything but Hangul, or before a particle.
    pub fn is_at_word_end(self) -> bool {
        !self.next_is(is_hangul) || self.next_is_word(&VALUE_WORDS.particles)
    }
}

/// Does what `char::is_alphabetic` does, without its slow search for Korean syllables.
pub fn is_letter(c: char) -> bool {
    is_hangul(c) || c.is_alphabetic()
}
