//! Finds a word of a request that is a mistyped hint. This is tried only when no hint matches.
//!
//! Many short words are one letter from a hint ("took" and "tool"), so a short word counts only if
//! two of its letters are swapped.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::analysis::RequestAnalysis;
use crate::base::text::is_hangul;

const MIN_SWAPPED_LETTERS: usize = 4;
const MIN_MISSPELT_LETTERS: usize = 7;
const MIN_MISSPELT_SYLLABLES: usize = 3;
/// A request says what it wants within this many words.
const MAX_WORDS: usize = 60;

/// Returns the bytes of the first mistyped word, and the hint that was meant.
pub fn find_typo<'h>(
    request: &RequestAnalysis,
    hints: &[&'h str],
) -> Option<(Range<usize>, &'h str)> {
    for range in request.word_ranges(0..request.text.len()).take(MAX_WORDS) {
        if request
            .terms
            .iter()
            .any(|term| term.range.start == range.start)
        {
            continue;
        }
        let word = &request.text[range.clone()];
        for hint in hints {
            if let Some(length) = mistyped_length(word, hint) {
                return Some((range.start..range.start + length, hint));
            }
        }
    }
    None
}

/// If `word` starts with a mistyped `hint`, returns the bytes that it takes, without any particle.
fn mistyped_length(word: &str, hint: &str) -> Option<usize> {
    if hint.chars().all(is_hangul) {
        // Every syllable has three bytes, and a slip of the hand changes one of its letters.
        let start = word.get(..hint.len())?;
        let letters = |text: &str| text.nfd().collect::<String>();
        let is_typo = hint.chars().count() >= MIN_MISSPELT_SYLLABLES
            && strsim::levenshtein(&letters(start), &letters(hint)) == 1;
        return if is_typo { Some(hint.len()) } else { None };
    }
    let typed = word.to_lowercase();
    if hint.len() < MIN_SWAPPED_LETTERS || strsim::osa_distance(&typed, hint) != 1 {
        return None;
    }
    let is_swap = strsim::levenshtein(&typed, hint) == 2;
    if !is_swap && hint.len() < MIN_MISSPELT_LETTERS {
        return None;
    }
    Some(word.len())
}
