//! Splits a typed query into words, and guesses the base forms of each: 고객 for 고객들에게, and
//! "refund" for "refunds". The word lists are in `assets/keywords.toml`.

use std::collections::BTreeSet;
use std::iter;
use std::sync::LazyLock;

use serde::Deserialize;

use super::grammar::{self, WordSet};
use super::writing_system;
use crate::base::assets::parse_embedded_toml;
use crate::base::text::is_hangul;

/// A longer run of letters is a hash or the like, and this much of it is enough to identify it.
pub const MAX_WORD_BYTES: usize = 80;

#[derive(Deserialize)]
struct KeywordLists {
    particles: WordSet,
    sure_particles: WordSet,
    common: WordSet,
}

static LISTS: LazyLock<KeywordLists> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/keywords.toml")));

/// Splits `text` into runs of one writing system. A version number such as `2.4.1` is one word, and
/// a Korean ending on a foreign word, as in `API를`, is left out.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    iter::from_fn(move || {
        loop {
            let start = rest.find(char::is_alphanumeric)?;
            let touches_previous_word = start == 0 && rest.len() < text.len();
            let (run, after) = split_after_first_run(&rest[start..]);
            rest = after;

            let word = &run[..run.floor_char_boundary(MAX_WORD_BYTES)];
            let is_ending = touches_previous_word && is_korean_ending(word);
            if !is_ending {
                return Some(word);
            }
        }
    })
}

fn split_after_first_run(text: &str) -> (&str, &str) {
    let system = text.chars().next().map(writing_system);
    let is_digit = |c: char| c.is_ascii_digit();
    for (offset, c) in text.char_indices() {
        let continues_run = if c == '.' {
            text[..offset].ends_with(is_digit) && text[offset + 1..].starts_with(is_digit)
        } else {
            c.is_alphanumeric() && Some(writing_system(c)) == system
        };
        if !continues_run {
            return text.split_at(offset);
        }
    }
    (text, "")
}

/// Whether `word` is too common to say what a text is about.
pub fn is_common_word(word: &str) -> bool {
    LISTS.common.contains(word)
}

/// Returns the words that the lower-case `word` may be a form of. There is always at least one.
pub fn base_forms(word: &str) -> Vec<String> {
    if word.starts_with(is_hangul) {
        korean_base_forms(word)
    } else {
        english_base_forms(word)
    }
}

fn korean_base_forms(word: &str) -> Vec<String> {
    // A stem of two or more syllables is taken to be the word.
    for (stem, tail) in splits(word).skip(2) {
        if is_korean_ending(tail) {
            return vec![stem.to_owned()];
        }
    }
    // A stem of one syllable is only a guess: 봇을 is a form of 봇, but 마을 is a word itself.
    if let Some((stem, tail)) = splits(word).nth(1)
        && LISTS.sure_particles.contains(tail)
    {
        return vec![stem.to_owned(), word.to_owned()];
    }
    vec![word.to_owned()]
}

fn english_base_forms(word: &str) -> Vec<String> {
    let mut bases = BTreeSet::from([word.to_owned()]);
    for (start, _) in splits(word) {
        // An inflection may have replaced the last letter, as in "caching" and "queries".
        for last_letter in ["", "e", "y"] {
            let base = format!("{start}{last_letter}");
            if grammar::is_inflection_of(word, &base) && !is_common_word(&base) {
                bases.insert(base);
            }
        }
    }
    bases.into_iter().collect()
}

fn is_korean_ending(tail: &str) -> bool {
    is_one_or_two_particles(tail) || grammar::starts_with_verb(tail)
}

fn is_one_or_two_particles(tail: &str) -> bool {
    let particles = &LISTS.particles;
    particles.contains(tail)
        || splits(tail)
            .any(|(first, second)| particles.contains(first) && particles.contains(second))
}

/// Splits `word` before each of its characters in turn: `("", "ab")`, then `("a", "b")`.
fn splits(word: &str) -> impl Iterator<Item = (&str, &str)> {
    word.char_indices().map(|(offset, _)| word.split_at(offset))
}
