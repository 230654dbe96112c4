//! Words reduced to what inflection leaves alone, and weighted sets of them.
//!
//! A Latin word becomes its stem. A Korean word loses its ending and becomes its pairs of syllables, because
//! Korean joins and splits compounds freely: 배송지연 and 배송 지연 share two pairs.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::words::MEANING_LEXICON;
use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;

/// A stem keeps this many letters.
const STEM_LETTERS: usize = 6;
/// A longer run of syllables is no word, and only its start is read.
const MOST_SYLLABLES: usize = 12;

/// A stem, a pair of syllables or a value, as a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u64);

/// A term of a text, with the bytes of its word and its share of that word.
#[derive(Clone, Debug)]
pub struct WordTerm {
    pub range: Range<usize>,
    pub term: Term,
    pub weight: f32,
}

/// For each listed word, the first word of its row.
static SAME: LazyLock<HashMap<Term, Term>> = LazyLock::new(|| {
    let plain = |word: &String| {
        let mut syllables = word.chars().filter(|c| is_hangul(*c));
        match syllables.next().zip(syllables.next()) {
            Some(pair) => Term::from_hashable(pair),
            None => stem(word),
        }
    };
    MEANING_LEXICON
        .same
        .iter()
        .flat_map(|row| row.iter().map(move |word| (plain(word), plain(&row[0]))))
        .collect()
});

/// The endings of Korean words by their last syllable, longest first.
static ENDINGS: LazyLock<HashMap<char, Vec<&'static str>>> = LazyLock::new(|| {
    let mut endings: HashMap<char, Vec<&str>> = HashMap::default();
    for ending in &MEANING_LEXICON.endings {
        if let Some(last) = ending.chars().next_back() {
            endings.entry(last).or_default().push(ending);
        }
    }
    for same_last in endings.values_mut() {
        same_last.sort_by_key(|ending| std::cmp::Reverse(ending.len()));
    }
    endings
});

impl Term {
    pub fn from_hashable(value: impl Hash) -> Self {
        Self(FixedState::default().hash_one(value))
    }

    /// The term of a number's digits, whatever its scale: 1.2, 120 and 1,200 have the same one.
    pub fn from_digits(mut digits: u64) -> Self {
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
        }
        Self::from_hashable(("digits", digits))
    }

    /// The term that the labels of totals have.
    pub fn for_word_total() -> Self {
        stem("total")
    }

    pub fn for_word_fix() -> Self {
        stem("fix")
    }

    pub fn for_word_year() -> Self {
        stem("year")
    }

    fn usual(self) -> Self {
        SAME.get(&self).copied().unwrap_or(self)
    }

    /// Each listed word that has a more usual one, with that one.
    pub fn synonym_pairs() -> impl Iterator<Item = (Self, Self)> {
        SAME.iter().map(|(other, usual)| (*other, *usual))
    }

    /// Calls `found` with every stem, pair of syllables and run of digits of `text`. It looks no word up, which
    /// makes it fast enough for a very large file.
    pub fn for_each_in_text(text: &str, mut found: impl FnMut(Term)) {
        for (range, script) in runs(text) {
            let run = &text[range];
            match script {
                WritingScript::Latin => found(stem(run)),
                WritingScript::Hangul => run
                    .chars()
                    .zip(run.chars().skip(1))
                    .for_each(|pair| found(Self::from_hashable(pair))),
                WritingScript::Digits => {
                    let digits = |part: &str| {
                        let digits = part.bytes().filter(u8::is_ascii_digit);
                        digits.fold(0u64, |sum, digit| {
                            sum.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'))
                        })
                    };
                    found(Self::from_digits(digits(run)));
                    // In a CSV row the commas part numbers.
                    if run.contains(',') {
                        run.split(',')
                            .for_each(|part| found(Self::from_digits(digits(part))));
                    }
                }
            }
        }
    }
}

fn stem(word: &str) -> Term {
    let mut word = word.as_bytes();
    let strip = |word: &[u8], ending: &str, least: usize| {
        let cut = word.len().checked_sub(ending.len())?;
        if cut >= least && word[cut..].eq_ignore_ascii_case(ending.as_bytes()) {
            Some(cut)
        } else {
            None
        }
    };
    if strip(word, "ss", 0).is_none() {
        word = &word[..strip(word, "s", 2).unwrap_or(word.len())];
    }
    let ending = ["ing", "ied", "ed", "ie", "e", "y"]
        .into_iter()
        .find_map(|ending| strip(word, ending, 3));
    word = &word[..ending.unwrap_or(word.len())];
    // "Shipped" and "ship" have one stem.
    if let [.., before, last] = word
        && before == last
        && word.len() > 3
    {
        word = &word[..word.len() - 1];
    }
    let letters = word.iter().take(STEM_LETTERS);
    Term::from_hashable(letters.fold(0u64, |sum, letter| {
        sum << 8 | u64::from(letter.to_ascii_lowercase())
    }))
}

#[derive(Clone, Copy, PartialEq)]
enum WritingScript {
    Latin,
    Hangul,
    Digits,
}

/// The runs of one script. A run of digits goes on across commas and points.
fn runs(text: &str) -> impl Iterator<Item = (Range<usize>, WritingScript)> {
    let script = |c: char| {
        if c.is_ascii_digit() {
            Some(WritingScript::Digits)
        } else if is_hangul(c) {
            Some(WritingScript::Hangul)
        } else if c.is_alphabetic() {
            Some(WritingScript::Latin)
        } else {
            None
        }
    };
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, kind) = chars.find_map(|(at, c)| Some((at, script(c)?)))?;
        let goes_on = |&(at, c): &(usize, char)| {
            let in_number = kind == WritingScript::Digits && matches!(c, ',' | '.');
            script(c) == Some(kind)
                || in_number && text.as_bytes().get(at + 1).is_some_and(u8::is_ascii_digit)
        };
        while chars.next_if(goes_on).is_some() {}
        Some((start..chars.peek().map_or(text.len(), |(at, _)| *at), kind))
    })
}

/// The terms of the words of `text`, in order.
pub fn extract_word_terms(text: &str) -> Vec<WordTerm> {
    let mut words = Vec::new();
    for (range, script) in runs(text) {
        let run = &text[range.clone()];
        match script {
            WritingScript::Digits => {}
            WritingScript::Latin => {
                // A capital alone names something, as in "plan B", unless it starts an English sentence.
                let is_letter = run.len() == 1 && run != "I" && run.starts_with(char::is_uppercase);
                let is_article =
                    run == "A" && range.start == 0 && text[range.end..].starts_with(' ');
                let is_empty = run.len() == 1
                    || VALUE_WORDS.function_words.contains(run)
                    || MEANING_LEXICON.empty_words.contains(run);
                // "US" and "IT" are not "us" and "it".
                let is_initials =
                    run.len() == 2 && run.bytes().all(|byte| byte.is_ascii_uppercase());
                if is_letter && !is_article || is_initials || !is_empty {
                    words.push(WordTerm {
                        range,
                        term: stem(run).usual(),
                        weight: 1.0,
                    });
                }
            }
            WritingScript::Hangul => {
                let stem = without_ending(run);
                if MEANING_LEXICON.empty_words.contains(stem)
                    || MEANING_LEXICON.endings.iter().any(|ending| ending == stem)
                {
                    continue;
                }
                let syllables: Vec<char> = stem.chars().take(MOST_SYLLABLES).collect();
                let weight = 1.0 / ((syllables.len().max(2) - 1) as f32).sqrt();
                for pair in syllables.windows(2) {
                    words.push(WordTerm {
                        range: range.clone(),
                        term: Term::from_hashable((pair[0], pair[1])).usual(),
                        weight,
                    });
                }
            }
        }
    }
    words
}

fn without_ending(word: &str) -> &str {
    let endings = word.chars().next_back().and_then(|last| ENDINGS.get(&last));
    let mut stems = endings
        .into_iter()
        .flatten()
        .filter_map(|ending| word.strip_suffix(ending));
    stems
        .find(|stem| stem.chars().nth(1).is_some())
        .unwrap_or(word)
}

/// Terms with their weights, in the order of the terms.
#[derive(Clone, Debug, Default)]
pub struct WeightedTerms(Vec<(Term, f32)>);

/// A term that comes twice keeps its greater weight.
impl FromIterator<(Term, f32)> for WeightedTerms {
    fn from_iter<I: IntoIterator<Item = (Term, f32)>>(terms: I) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        terms.dedup_by_key(|(term, _)| *term);
        Self(terms)
    }
}

impl WeightedTerms {
    pub fn iter(&self) -> impl Iterator<Item = (Term, f32)> {
        self.0.iter().copied()
    }

    pub fn scaled(&self, factor: f32) -> impl Iterator<Item = (Term, f32)> {
        self.iter()
            .map(move |(term, weight)| (term, weight * factor))
    }

    pub fn contains(&self, term: Term) -> bool {
        self.0
            .binary_search_by_key(&term, |(term, _)| *term)
            .is_ok()
    }

    pub fn total_weight(&self) -> f32 {
        self.iter().map(|(_, weight)| weight).sum()
    }

    /// The sum, over the terms that both have, of the product of their weights.
    pub fn overlap(&self, other: &Self) -> f32 {
        self.shared(other).map(|(own, others)| own * others).sum()
    }

    /// The share of these terms that `other` has too, from 0 to 1.
    pub fn fraction_found_in(&self, other: &Self) -> f32 {
        self.shared(other).map(|(own, _)| own).sum::<f32>()
            / self.total_weight().max(f32::MIN_POSITIVE)
    }

    fn shared(&self, other: &Self) -> impl Iterator<Item = (f32, f32)> {
        let mut others = other.iter().peekable();
        self.iter().filter_map(move |(term, weight)| {
            while others.next_if(|(other, _)| *other < term).is_some() {}
            others
                .next_if(|(other, _)| *other == term)
                .map(|(_, others)| (weight, others))
        })
    }
}
