//! Words to search for, as a person or a request gives them: with particles and inflections of their own.
//!
//! [`super::Terms`] must never see a word where there is none. A search must miss none, and read
//! megabytes: so one automaton finds the stems, and a Korean stem of two syllables counts inside a compound.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use memchr::memmem::Finder;
use serde::Deserialize;

use super::grammar::{self, GrammarWordSet};
use super::{WritingSystem, script};
use crate::base::assets::parse_embedded_toml;
use crate::base::text::{is_hangul, to_nfc};

pub const MAX_KEYWORDS: usize = 64;
/// A longer run of letters is a hash or the like, and this much of it tells it apart.
const LONGEST_WORD: usize = 80;

#[derive(Deserialize)]
struct KeywordLists {
    particles: GrammarWordSet,
    sure_particles: GrammarWordSet,
    common: GrammarWordSet,
}

static LISTS: LazyLock<KeywordLists> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/keywords.toml")));

pub struct Keywords {
    /// For each keyword, the words that it may be a form of.
    bases: Vec<Vec<String>>,
    /// The finder knows the case of ASCII letters only, so for any others the text is put in lower case.
    folds: bool,
    finder: OnceLock<Option<AhoCorasick>>,
    /// One for each keyword. They read many times faster than the finder.
    sieves: Vec<StemPrefilter>,
}

/// Looks for a stem in any case of its ASCII letters.
enum StemPrefilter {
    Exact(Box<Finder<'static>>),
    /// With the place of its rarest letter.
    Lettered(Vec<u8>, usize),
}

impl StemPrefilter {
    fn new(stem: &str) -> Self {
        let rarity = |letter: &u8| {
            b"etaoinsrdhlcumfpgwybvkxjqz"
                .iter()
                .position(|known| known == letter)
        };
        match stem
            .bytes()
            .enumerate()
            .filter_map(|(at, byte)| Some((rarity(&byte)?, at)))
            .max()
        {
            Some((_, at)) => Self::Lettered(stem.into(), at),
            None => Self::Exact(Finder::new(stem).into_owned().into()),
        }
    }

    fn passes(&self, text: &str) -> bool {
        match self {
            Self::Exact(finder) => finder.find(text.as_bytes()).is_some(),
            Self::Lettered(stem, rare) => {
                let around = |at: usize| {
                    text.as_bytes()
                        .get(at.checked_sub(*rare)?..)?
                        .get(..stem.len())
                };
                let letters = memchr::memchr2_iter(
                    stem[*rare],
                    stem[*rare].to_ascii_uppercase(),
                    text.as_bytes(),
                );
                letters
                    .filter_map(around)
                    .any(|found| found.eq_ignore_ascii_case(stem))
            }
        }
    }
}

impl Keywords {
    /// Every word of `text`.
    pub fn from_all_words(text: &str) -> Self {
        Self::of(words(&to_nfc(text).to_lowercase()).map(bases))
    }

    /// Those that say what `text` is about.
    pub fn from_significant_words(text: &str) -> Self {
        let tells = |bases: &Vec<String>| !bases.iter().any(|base| LISTS.common.0.contains(base));
        Self::of(words(&to_nfc(text).to_lowercase()).map(bases).filter(tells))
    }

    /// One more than [`MAX_KEYWORDS`] is kept, by which a caller can tell that there were too many.
    fn of(all: impl Iterator<Item = Vec<String>>) -> Self {
        let mut seen = BTreeSet::new();
        let is_new = |bases: &Vec<String>| {
            bases
                .iter()
                .filter(|base| !seen.insert((*base).clone()))
                .count()
                == 0
        };
        let bases: Vec<_> = all.filter(is_new).take(MAX_KEYWORDS + 1).collect();
        let sieves = bases
            .iter()
            .map(|bases| StemPrefilter::new(needle(bases)))
            .collect();
        let folds = bases
            .iter()
            .flatten()
            .flat_map(|base| base.chars())
            .any(|c| !c.is_ascii() && c.is_lowercase());
        Self {
            bases,
            folds,
            finder: OnceLock::new(),
            sieves,
        }
    }

    pub fn len(&self) -> usize {
        self.bases.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bases.is_empty()
    }

    /// How often each keyword is in the texts.
    pub fn count_occurrences<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Vec<u32> {
        let mut counts = vec![0; self.len()];
        let stems = self.bases.iter().map(|bases| needle(bases));
        let finder = self.finder.get_or_init(|| {
            AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .build(stems)
                .ok()
        });
        for text in texts {
            let text = composed(text);
            let text = if self.folds {
                text.to_lowercase().into()
            } else {
                text
            };
            for found in finder
                .iter()
                .flat_map(|finder| finder.find_overlapping_iter(&*text))
            {
                let owner = found.pattern().as_usize();
                counts[owner] += u32::from(stands(&self.bases[owner], &text, found.range()));
            }
        }
        counts
    }

    /// False only if one of them is not in `text`. It is quick, and [`Self::are_all_in`] has the last word.
    pub fn may_all_be_in(&self, text: &str) -> bool {
        let text = composed(text);
        self.folds || self.sieves.iter().all(|sieve| sieve.passes(&text))
    }

    /// The same, for any of those at these places among them.
    pub fn may_any_be_in(&self, places: impl IntoIterator<Item = usize>, text: &str) -> bool {
        let text = composed(text);
        places
            .into_iter()
            .any(|place| self.folds || self.sieves[place].passes(&text))
    }

    pub fn are_all_in<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> bool {
        self.is_empty() || !self.count_occurrences(texts).contains(&0)
    }
}

/// Only text with a byte that starts a jamo or a combining accent can be decomposed.
fn composed(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(0xe1, 0xcc, text.as_bytes()).is_some() {
        to_nfc(text)
    } else {
        text.into()
    }
}

/// The runs of one script. A version number is one word, and the particle of `API를` is none.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let run = move || {
        let start = rest.find(char::is_alphanumeric)?;
        let (glued, word) = (start == 0 && rest.len() < text.len(), &rest[start..]);
        let kind = word.chars().next().map(script);
        let digit = |c: char| c.is_ascii_digit();
        let goes_on = |(at, c): &(usize, char)| match c {
            '.' => word[..*at].ends_with(digit) && word[at + 1..].starts_with(digit),
            _ => c.is_alphanumeric() && Some(script(*c)) == kind,
        };
        let end = word
            .char_indices()
            .find(|at| !goes_on(at))
            .map_or(word.len(), |(at, _)| at);
        rest = &word[end..];
        Some((
            glued,
            &word[..word.floor_char_boundary(end.min(LONGEST_WORD))],
        ))
    };
    let is_ending = |word: &str| are_particles(word) || grammar::has_verb_prefix(word);
    std::iter::from_fn(run)
        .filter(move |(glued, word)| !(*glued && is_ending(word)))
        .map(|(_, word)| word)
}

fn are_particles(tail: &str) -> bool {
    let is_one = |part: &str| LISTS.particles.0.contains(part);
    is_one(tail)
        || tail
            .char_indices()
            .any(|(at, _)| is_one(&tail[..at]) && is_one(&tail[at..]))
}

fn bases(word: &str) -> Vec<String> {
    let cuts = || word.char_indices().map(|(at, _)| word.split_at(at));
    if word.starts_with(is_hangul) {
        if let Some((stem, _)) = cuts()
            .skip(2)
            .find(|(_, tail)| are_particles(tail) || grammar::has_verb_prefix(tail))
        {
            return vec![stem.to_owned()];
        }
        let short = cuts()
            .nth(1)
            .filter(|(_, tail)| LISTS.sure_particles.0.contains(*tail));
        return short
            .map(|(stem, _)| stem)
            .into_iter()
            .chain([word])
            .map(str::to_owned)
            .collect();
    }
    let guesses = cuts().flat_map(|(start, _)| ["", "e", "y"].map(|end| format!("{start}{end}")));
    let found = guesses
        .filter(|base| grammar::has_inflected_form(base, word) && !LISTS.common.0.contains(base));
    found
        .chain([word.to_owned()])
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// What all the forms of a keyword start with.
fn needle(bases: &[String]) -> &str {
    let shortest = bases
        .iter()
        .min_by_key(|base| base.len())
        .map_or("", String::as_str);
    shortest
        .strip_suffix(['e', 'y'])
        .filter(|stem| stem.len() > 1)
        .unwrap_or(shortest)
}

/// Whether the stem that was found is the keyword, and not a part of some other word.
fn stands(bases: &[String], text: &str, stem: Range<usize>) -> bool {
    let (before, from) = text.split_at(stem.start);
    let lettered = |c| script(c) == WritingSystem::Alphabet;
    match from.chars().next().map(script) {
        Some(WritingSystem::Alphabet) if before.ends_with(lettered) => false,
        Some(WritingSystem::Alphabet) => {
            let after = text[stem.end..]
                .chars()
                .take_while(|c| lettered(*c))
                .take(LONGEST_WORD);
            let length = stem.len() + after.map(char::len_utf8).sum::<usize>();
            let written = &from[..from.floor_char_boundary(length.min(LONGEST_WORD))];
            bases.iter().any(|base| {
                written.eq_ignore_ascii_case(base) || grammar::has_inflected_form(base, written)
            })
        }
        Some(WritingSystem::Hangul) if text[stem.clone()].chars().nth(1).is_none() => {
            let whole = |base: &String| base.len() > stem.len() && from.starts_with(base.as_str());
            bases.iter().any(whole)
                || (!before.ends_with(is_hangul)
                    && grammar::is_ending(grammar::leading_hangul(&text[stem.end..]), 1))
        }
        _ => true,
    }
}
