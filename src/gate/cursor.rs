//! A position in a text. It is `Copy`, so a reader tries a form and backs out by dropping it.

use super::lexicon::{Table, WORDS};
use crate::model::text::is_hangul;

/// No word, path or name is followed further than this, which keeps a very long line linear.
pub const LONGEST_TOKEN: usize = 256;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    pub fn rest(self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn before(self) -> &'a str {
        &self.text[..self.at]
    }

    pub fn up_to(self, end: Self) -> &'a str {
        &self.text[self.at..end.at]
    }

    pub fn peek(self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn sees(self, test: impl FnOnce(char) -> bool) -> bool {
        self.peek().is_some_and(test)
    }

    pub fn follows(self, test: impl FnOnce(char) -> bool) -> bool {
        self.before().chars().next_back().is_some_and(test)
    }

    pub fn sees_digit(self) -> bool {
        self.sees(|c| c.is_ascii_digit())
    }

    pub fn skip(self, bytes: usize) -> Self {
        Self { at: self.at + bytes, ..self }
    }

    /// Past one of the characters of `set`.
    pub fn eat(self, set: &str) -> Option<Self> {
        self.peek().filter(|c| set.contains(*c)).map(|c| self.skip(c.len_utf8()))
    }

    pub fn maybe(self, set: &str) -> Self {
        self.eat(set).unwrap_or(self)
    }

    /// Past a space or two, if there are any.
    pub fn spaced(self) -> Self {
        self.maybe(" ").maybe(" ")
    }

    /// Past the characters that pass `test`, up to [`LONGEST_TOKEN`].
    pub fn run(self, test: impl Fn(char) -> bool) -> Self {
        let rest = self.rest();
        self.skip(
            rest.char_indices().find(|(at, c)| *at >= LONGEST_TOKEN || !test(*c)).map_or(rest.len(), |(at, _)| at),
        )
    }

    /// Back over the characters that pass `test`, up to [`LONGEST_TOKEN`].
    pub fn run_back(self, test: impl Fn(char) -> bool) -> Self {
        let passed = self.before().char_indices().rev().take_while(|(at, c)| self.at - at <= LONGEST_TOKEN && test(*c));
        Self { at: passed.last().map_or(self.at, |(at, _)| at), ..self }
    }

    pub fn word<T>(self, table: &Table<T>) -> Option<(&T, Self)> {
        table.prefix(self.rest()).map(|(length, meaning)| (meaning, self.skip(length)))
    }

    pub fn past<T>(self, table: &Table<T>) -> Option<Self> {
        self.word(table).map(|(_, end)| end)
    }

    /// A whole run of `least` to `most` digits.
    pub fn digits(self, least: usize, most: usize) -> Option<(u32, Self)> {
        let length = self.rest().bytes().take(most + 1).take_while(u8::is_ascii_digit).count();
        let end = self.skip(length);
        (least..=most).contains(&length).then(|| Some((self.up_to(end).parse().ok()?, end)))?
    }

    /// The word before this position, across one space or hyphen.
    pub fn previous_word(self) -> &'a str {
        let before = self.before();
        let end = Self { at: before.strip_suffix([' ', '-']).unwrap_or(before).len(), ..self };
        end.run_back(char::is_alphabetic).up_to(end)
    }

    /// Whether a Korean word may end here: at anything but Hangul, or before a particle.
    pub fn ends_word(self) -> bool {
        !self.sees(is_hangul) || self.past(&WORDS.particles).is_some()
    }
}

/// `char::is_alphabetic`, without its slow search for Korean syllables.
pub fn is_letter(c: char) -> bool {
    is_hangul(c) || c.is_alphabetic()
}
