//! Searches texts for the words of a query, whatever particles or inflections either side has.
//!
//! A search must miss nothing and may read megabytes. So one automaton finds the stems of all the
//! keywords, and each stem that it finds is then checked in its context. Unlike with
//! [`super::TermMatcher`], a Korean stem of two or more syllables also counts inside a compound.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;

use super::prefilter::StemPrefilter;
use super::word_forms::{MAX_WORD_BYTES, base_forms, is_common_word, split_words};
use super::{WritingSystem, grammar, is_letter_or_digit, writing_system};
use crate::base::text::{is_hangul, to_nfc};

/// [`Keywords`] keeps one more than this, so that a caller can tell that there were too many.
pub const MAX_KEYWORDS: usize = 64;

/// In UTF-8, the separate letters of a Korean syllable start with this byte.
const JAMO_FIRST_BYTE: u8 = 0xe1;
/// In UTF-8, the usual combining accents start with this byte.
const ACCENT_FIRST_BYTE: u8 = 0xcc;

pub struct Keywords {
    keywords: Vec<Keyword>,
    /// Whether texts must be put in lower case first. The automaton and the prefilters ignore the
    /// case of ASCII letters only, so this is set if a keyword has any other letter with a case.
    needs_lowercasing: bool,
    /// The automaton is built on first use, because the prefilters often make it needless.
    automaton: OnceLock<Option<AhoCorasick>>,
}

struct Keyword {
    /// The words that the typed word may be a form of.
    bases: Vec<String>,
    /// The prefilter reads many times faster than the automaton.
    prefilter: StemPrefilter,
}

impl Keywords {
    /// Makes a keyword of every word of `text`.
    pub fn from_all_words(text: &str) -> Self {
        let text = to_nfc(text).to_lowercase();
        Self::from_base_forms(split_words(&text).map(base_forms))
    }

    /// Makes keywords of the words that say what `text` is about, leaving out the common ones.
    pub fn from_significant_words(text: &str) -> Self {
        let text = to_nfc(text).to_lowercase();
        let significant = split_words(&text)
            .map(base_forms)
            .filter(|bases| !bases.iter().any(|base| is_common_word(base)));
        Self::from_base_forms(significant)
    }

    /// Takes the base forms of each word. A word that shares one with an earlier word is dropped.
    fn from_base_forms(words: impl Iterator<Item = Vec<String>>) -> Self {
        let mut keywords = Vec::new();
        let mut earlier_bases = BTreeSet::new();
        for bases in words {
            let is_repeat = bases.iter().any(|base| earlier_bases.contains(base));
            earlier_bases.extend(bases.iter().cloned());
            if !is_repeat {
                let prefilter = StemPrefilter::new(common_stem(&bases));
                keywords.push(Keyword { bases, prefilter });
            }
            if keywords.len() > MAX_KEYWORDS {
                break;
            }
        }
        Self {
            needs_lowercasing: keywords.iter().any(Keyword::has_non_ascii_case),
            keywords,
            automaton: OnceLock::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.keywords.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keywords.is_empty()
    }

    /// Returns how often each keyword occurs in all the texts together.
    pub fn count_occurrences<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Vec<u32> {
        let mut counts = vec![0; self.len()];
        for text in texts {
            let mut text = compose(text);
            if self.needs_lowercasing {
                text = text.to_lowercase().into();
            }
            for (index, _) in self.occurrences_in(&text) {
                counts[index] += 1;
            }
        }
        counts
    }

    /// Returns the keyword's index and the offset of each occurrence. `text` must be in normal form C,
    /// and in lower case unless it is all ASCII.
    pub fn occurrences_in<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = (usize, usize)> + 'a {
        let automaton = self.automaton.get_or_init(|| self.build_automaton());
        let stems = automaton
            .iter()
            .flat_map(move |automaton| automaton.find_overlapping_iter(text));
        stems
            .filter(move |stem| {
                self.keywords[stem.pattern().as_usize()].occurs_at(text, stem.range())
            })
            .map(|stem| (stem.pattern().as_usize(), stem.start()))
    }

    /// Whether every keyword occurs in at least one of the texts.
    pub fn are_all_in<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> bool {
        self.is_empty() || !self.count_occurrences(texts).contains(&0)
    }

    /// A quick test before [`Self::are_all_in`]. It is false only if a keyword is surely missing.
    pub fn may_all_be_in(&self, text: &str) -> bool {
        let text = compose(text);
        (0..self.len()).all(|index| self.may_be_in(index, &text))
    }

    /// A quick test that is false only if all the keywords at these indexes are surely missing.
    pub fn may_any_be_in(&self, indexes: impl IntoIterator<Item = usize>, text: &str) -> bool {
        let text = compose(text);
        indexes
            .into_iter()
            .any(|index| self.may_be_in(index, &text))
    }

    fn may_be_in(&self, index: usize, text: &str) -> bool {
        self.needs_lowercasing || self.keywords[index].prefilter.is_in(text)
    }

    fn build_automaton(&self) -> Option<AhoCorasick> {
        let stems = self
            .keywords
            .iter()
            .map(|keyword| common_stem(&keyword.bases));
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(stems)
            .ok()
    }
}

impl Keyword {
    fn has_non_ascii_case(&self) -> bool {
        let mut chars = self.bases.iter().flat_map(|base| base.chars());
        chars.any(|c| !c.is_ascii() && c.is_lowercase())
    }

    /// Whether the stem at this range of `text` is the keyword, and not part of some other word.
    fn occurs_at(&self, text: &str, stem: Range<usize>) -> bool {
        let mut stem_chars = text[stem.clone()].chars();
        let system = stem_chars.next().map(writing_system);
        let is_one_char = stem_chars.next().is_none();
        match system {
            Some(WritingSystem::Alphabet) => self.occurs_as_alphabetic_word(text, stem),
            Some(WritingSystem::Hangul) if is_one_char => self.occurs_as_one_syllable(text, stem),
            _ => true,
        }
    }

    /// Whether the stem starts a word that is a base form of the keyword or an inflection of one.
    fn occurs_as_alphabetic_word(&self, text: &str, stem: Range<usize>) -> bool {
        let (before, from_stem) = text.split_at(stem.start);
        if before.ends_with(is_letter_or_digit) {
            return false;
        }
        let ending_length: usize = text[stem.end..]
            .chars()
            .take_while(|c| is_letter_or_digit(*c))
            .take(MAX_WORD_BYTES)
            .map(char::len_utf8)
            .sum();
        let word_length = MAX_WORD_BYTES.min(stem.len() + ending_length);
        let word = &from_stem[..from_stem.floor_char_boundary(word_length)];
        self.bases
            .iter()
            .any(|base| word.eq_ignore_ascii_case(base) || grammar::is_inflection_of(word, base))
    }

    /// Whether a stem of one syllable starts a longer base form (마 in 한옥마을, for 마을), or is a
    /// word of its own with only endings after it (봇 in 봇이).
    fn occurs_as_one_syllable(&self, text: &str, stem: Range<usize>) -> bool {
        let (before, from_stem) = text.split_at(stem.start);
        let starts_longer_base = self
            .bases
            .iter()
            .any(|base| base.len() > stem.len() && from_stem.starts_with(base.as_str()));
        if starts_longer_base {
            return true;
        }
        let tail = grammar::leading_hangul(&text[stem.end..]);
        !before.ends_with(is_hangul) && grammar::is_ending(tail, 1)
    }
}

/// Returns what all the forms of a keyword start with: "quer" for "query" and "queries".
fn common_stem(bases: &[String]) -> &str {
    let Some(shortest) = bases.iter().min_by_key(|base| base.len()) else {
        return "";
    };
    match shortest.strip_suffix(['e', 'y']) {
        Some(stem) if stem.len() > 1 => stem,
        _ => shortest,
    }
}

/// Like [`to_nfc`], but faster, because it skips text with no jamo and no combining accent.
fn compose(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(JAMO_FIRST_BYTE, ACCENT_FIRST_BYTE, text.as_bytes()).is_some() {
        to_nfc(text)
    } else {
        Cow::Borrowed(text)
    }
}
