//! The Korean endings and English inflections that a word may have and still be the same word.
//!
//! The word lists are in `assets/terms.toml`, which explains each. A *tail* is the run of Korean
//! syllables that follows a term: 해줘 in 배포해줘.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use crate::base::assets::parse_embedded_toml;
use crate::base::text::is_hangul;

/// No run of endings is longer than this. The bound keeps a search linear.
const MAX_TAIL_SYLLABLES: usize = 12;
const MAX_ENDING_SYLLABLES: usize = 4;

/// Every Korean syllable takes this many bytes in UTF-8.
const SYLLABLE_BYTES: usize = 3;

/// A shorter English word is never taken to be inflected.
const MIN_BASE_LETTERS: usize = 3;

#[derive(Deserialize)]
struct Grammar {
    particles: WordSet,
    endings: WordSet,
    verbs: WordSet,
    long_endings: WordSet,
    nouns: WordSet,
    uninflected: WordSet,
}

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/terms.toml")));

/// A set of words, which an asset gives as one string with spaces between them.
pub struct WordSet(HashSet<String>);

impl<'de> Deserialize<'de> for WordSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(Self(text.split_whitespace().map(str::to_owned).collect()))
    }
}

impl WordSet {
    pub fn contains(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    /// Returns the length in syllables of each word of the set that `tail` starts with.
    fn prefix_lengths(&self, tail: &str) -> impl Iterator<Item = usize> {
        (1..=MAX_ENDING_SYLLABLES).filter(move |length| {
            let prefix = tail.get(..length * SYLLABLE_BYTES);
            prefix.is_some_and(|prefix| self.contains(prefix))
        })
    }
}

/// Returns the Korean nouns that are often joined to others without a space, as 상태 is in 봇상태.
pub fn everyday_nouns() -> impl Iterator<Item = &'static str> {
    GRAMMAR.nouns.0.iter().map(String::as_str)
}

/// Returns the Korean syllables that `text` starts with, as far as they could be endings.
pub fn leading_hangul(text: &str) -> &str {
    let syllables = text
        .chars()
        .take(MAX_TAIL_SYLLABLES)
        .take_while(|c| is_hangul(*c))
        .count();
    &text[..syllables * SYLLABLE_BYTES]
}

/// Whether `tail` turns the word before it into a verb, as 해줘 does in 배포해줘.
pub fn starts_with_verb(tail: &str) -> bool {
    GRAMMAR.verbs.prefix_lengths(tail).next().is_some()
}

pub fn is_particle(tail: &str) -> bool {
    GRAMMAR.particles.contains(tail)
}

/// Whether `tail`, which [`leading_hangul`] returned, is only particles and endings. After 봇, the
/// tail 들한테도 is 들, 한테 and 도.
pub fn is_ending(tail: &str, term_syllables: usize) -> bool {
    // Entry `n` says whether the first `n` syllables can be split into endings.
    let mut is_boundary = [false; MAX_TAIL_SYLLABLES + 1];
    is_boundary[0] = true;
    // After a term of one syllable, these endings would match too many other words.
    if term_syllables > 1 {
        for length in GRAMMAR.long_endings.prefix_lengths(tail) {
            is_boundary[length] = true;
        }
    }

    let tail_syllables = tail.len() / SYLLABLE_BYTES;
    for position in 0..tail_syllables {
        if !is_boundary[position] {
            continue;
        }
        let rest = &tail[position * SYLLABLE_BYTES..];
        if starts_with_verb(rest) {
            return true;
        }
        for length in GRAMMAR.endings.prefix_lengths(rest) {
            is_boundary[position + length] = true;
        }
    }
    is_boundary[tail_syllables]
}

/// Whether `form` is a plural, a past or an -ing form of the English word `base`.
pub fn is_inflection_of(form: &str, base: &str) -> bool {
    let Some(last_letter) = base.chars().next_back() else {
        return false;
    };
    if !last_letter.is_ascii_alphabetic()
        || base.len() < MIN_BASE_LETTERS
        || !start_alike(form, base)
    {
        return false;
    }

    let base = base.to_ascii_lowercase();
    let form = form.to_ascii_lowercase();
    let without_last_letter = &base[..base.len() - 1];
    let Some(ending) = form.strip_prefix(without_last_letter) else {
        return false;
    };
    // Some words only look inflected: "news" is not a form of "new".
    is_regular_ending(last_letter, ending) && !GRAMMAR.uninflected.contains(&form)
}

/// Whether the first two letters agree. This rules out most pairs before anything is allocated.
fn start_alike(a: &str, b: &str) -> bool {
    match (a.get(..2), b.get(..2)) {
        (Some(a), Some(b)) => a.eq_ignore_ascii_case(b),
        _ => false,
    }
}

/// Whether putting `ending` in place of a word's `last_letter` inflects the word.
fn is_regular_ending(last_letter: char, ending: &str) -> bool {
    if last_letter == 'e' {
        // "delete" gives "deletes", "deleted" and "deleting", and "see" gives "seeing".
        return matches!(ending, "es" | "ed" | "ing" | "eing");
    }
    match ending.strip_prefix(last_letter) {
        // "query" gives "queries" and "queried".
        None => last_letter == 'y' && matches!(ending, "ies" | "ied"),
        Some("s" | "ed" | "ing") => true,
        // "fix" gives "fixes".
        Some("es") => matches!(last_letter, 's' | 'x' | 'z' | 'h' | 'o'),
        // "stop" gives "stopped" and "stopping".
        Some(suffix) => matches!(suffix.strip_prefix(last_letter), Some("ed" | "ing")),
    }
}
