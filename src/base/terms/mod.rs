//! Finds words in Korean and English prose: with their particles and endings, but never inside
//! another word.
//!
//! There are two searches, which err in opposite directions:
//!
//! - [`TermMatcher`] (`matcher.rs`) finds the terms of a fixed list, for routing and guards. It
//!   must never see a word where there is none.
//! - [`Keywords`] (`keywords.rs`) searches for the words that someone typed, as in a search of the
//!   journal. It must miss none. `word_forms.rs` reduces the typed words to their base forms, and
//!   `prefilter.rs` rules out most texts quickly.
//!
//! `grammar.rs` knows the Korean endings and English inflections for both.

mod grammar;
mod keywords;
mod likeness;
mod matcher;
mod prefilter;
#[cfg(test)]
mod tests;
mod word_forms;

use super::text::is_hangul;

pub use keywords::{Keywords, MAX_KEYWORDS};
pub use likeness::{are_alike, count_shared_words};
pub use matcher::TermMatcher;

/// The Chinese, Japanese and Korean blocks of Unicode start here.
const FIRST_CJK_CHAR: char = '\u{2e80}';

/// A word ends where the writing system changes, as between `API` and `를`.
#[derive(Clone, Copy, PartialEq)]
enum WritingSystem {
    Hangul,
    /// Digits, and the letters of alphabets such as Latin and Cyrillic.
    Alphabet,
    /// Spaces, punctuation, and the scripts that are written without spaces.
    Other,
}

fn writing_system(c: char) -> WritingSystem {
    if is_hangul(c) {
        WritingSystem::Hangul
    } else if is_letter_or_digit(c) {
        WritingSystem::Alphabet
    } else {
        WritingSystem::Other
    }
}

/// Whether `c` belongs to [`WritingSystem::Alphabet`].
fn is_letter_or_digit(c: char) -> bool {
    c < FIRST_CJK_CHAR && c.is_alphanumeric()
}
