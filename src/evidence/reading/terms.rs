//! Reduces words to terms, which inflection does not change.
//!
//! A Latin word becomes its stem. A Korean word loses its ending and becomes its pairs of
//! syllables, because Korean joins and splits compounds freely: 배송지연 and 배송 지연 share two pairs.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};
use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::words::MEANING_LEXICON;
use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;

const MAX_STEM_LETTERS: usize = 6;
/// An English ending is cut only if this many letters are left.
const MIN_STEM_LETTERS: usize = 3;
const MIN_SINGULAR_LETTERS: usize = 2;
const ENGLISH_ENDINGS: [&str; 6] = ["ing", "ied", "ed", "ie", "e", "y"];
/// A longer run of syllables is not a word, and only its start is read.
const MAX_SYLLABLES: usize = 12;

/// A stem, a pair of syllables or a value, as a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u64);

/// A term of a word in a text. A Korean word has several, which share its weight.
#[derive(Clone, Debug)]
pub struct WordTerm {
    /// The bytes of the whole word.
    pub range: Range<usize>,
    pub term: Term,
    pub weight: f32,
}

/// Returns the terms of the words of `text`, in order. Words that name nothing are left out, and
/// synonyms have the same term.
pub fn extract_word_terms(text: &str) -> Vec<WordTerm> {
    let mut words = Vec::new();
    for (range, script) in script_runs(text) {
        match script {
            Script::Latin if names_something(text, range.clone()) => {
                let term = english_stem(&text[range.clone()]).usual_synonym();
                words.push(WordTerm {
                    range,
                    term,
                    weight: 1.0,
                });
            }
            Script::Hangul => add_korean_terms(text, range, &mut words),
            Script::Latin | Script::Digits => {}
        }
    }
    words
}

/// Whether the Latin word at `range` is worth a term, as "refund" is and "the" is not.
fn names_something(text: &str, range: Range<usize>) -> bool {
    let word = &text[range.clone()];
    if word.len() == 1 {
        // A capital alone names something, as in "plan B", unless it is an English word.
        let is_article = word == "A" && range.start == 0 && text[range.end..].starts_with(' ');
        return word.starts_with(char::is_uppercase) && word != "I" && !is_article;
    }
    // "US" and "IT" are not "us" and "it".
    let is_initials = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    is_initials
        || !(VALUE_WORDS.function_words.contains(word)
            || MEANING_LEXICON.empty_words.contains(word))
}

/// Adds a term for each pair of neighbouring syllables of the Korean word at `range`.
fn add_korean_terms(text: &str, range: Range<usize>, words: &mut Vec<WordTerm>) {
    let stem = korean_stem(&text[range.clone()]);
    if MEANING_LEXICON.empty_words.contains(stem)
        || MEANING_LEXICON.endings.iter().any(|ending| ending == stem)
    {
        return;
    }
    let syllables: Vec<char> = stem.chars().take(MAX_SYLLABLES).collect();
    let pairs = syllables.windows(2);
    // The squares of the weights add up to 1, so a word overlaps itself as much as a Latin one
    // does.
    let weight = 1.0 / (pairs.len().max(1) as f32).sqrt();
    for pair in pairs {
        let term = Term::from_hashable((pair[0], pair[1])).usual_synonym();
        words.push(WordTerm {
            range: range.clone(),
            term,
            weight,
        });
    }
}

impl Term {
    pub fn from_hashable(value: impl Hash) -> Self {
        Self(FixedState::default().hash_one(value))
    }

    /// Returns the term of a number's digits, whatever its scale: 1.2, 120 and 1,200 have the same.
    pub fn from_digits(mut digits: u64) -> Self {
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
        }
        Self::from_hashable(("digits", digits))
    }

    /// Returns the term of "total", which its synonyms such as 합계 have too.
    pub fn for_word_total() -> Self {
        english_stem("total")
    }

    pub fn for_word_fix() -> Self {
        english_stem("fix")
    }

    pub fn for_word_year() -> Self {
        english_stem("year")
    }

    /// Returns the term of each listed synonym, paired with the usual term that stands for it.
    pub fn synonym_pairs() -> impl Iterator<Item = (Self, Self)> {
        USUAL_SYNONYMS
            .iter()
            .map(|(synonym, usual)| (*synonym, *usual))
    }

    /// Calls `visit` with every stem, pair of syllables and run of digits of `text`. It looks up no
    /// word, which makes it fast enough for a very large file.
    pub fn for_each_in_text(text: &str, mut visit: impl FnMut(Term)) {
        for (range, script) in script_runs(text) {
            let run = &text[range];
            match script {
                Script::Latin => visit(english_stem(run)),
                Script::Hangul => {
                    for pair in run.chars().zip(run.chars().skip(1)) {
                        visit(Self::from_hashable(pair));
                    }
                }
                Script::Digits => {
                    visit(Self::from_written_digits(run));
                    // In a CSV row the commas separate numbers.
                    if run.contains(',') {
                        for part in run.split(',') {
                            visit(Self::from_written_digits(part));
                        }
                    }
                }
            }
        }
    }

    /// Returns the term of the digits in `text`, ignoring commas and points.
    fn from_written_digits(text: &str) -> Self {
        let mut digits: u64 = 0;
        for digit in text.bytes().filter(u8::is_ascii_digit) {
            digits = digits
                .wrapping_mul(10)
                .wrapping_add(u64::from(digit - b'0'));
        }
        Self::from_digits(digits)
    }

    fn usual_synonym(self) -> Self {
        USUAL_SYNONYMS.get(&self).copied().unwrap_or(self)
    }
}

/// Maps the term of each listed synonym to that of the first word in its row.
static USUAL_SYNONYMS: LazyLock<HashMap<Term, Term>> = LazyLock::new(|| {
    let mut synonyms = HashMap::default();
    for row in &MEANING_LEXICON.same {
        for word in row {
            synonyms.insert(term_of_listed_word(word), term_of_listed_word(&row[0]));
        }
    }
    synonyms
});

/// A listed Korean synonym has two syllables, and so a single term.
fn term_of_listed_word(word: &str) -> Term {
    let mut syllables = word.chars().filter(|c| is_hangul(*c));
    match syllables.next().zip(syllables.next()) {
        Some(pair) => Term::from_hashable(pair),
        None => english_stem(word),
    }
}

/// Returns the term that "ship", "ships", "shipped" and "Shipping" share.
fn english_stem(word: &str) -> Term {
    let mut stem = word.as_bytes();
    if strip_ending(stem, "ss", 0).is_none() {
        stem = strip_ending(stem, "s", MIN_SINGULAR_LETTERS).unwrap_or(stem);
    }
    stem = ENGLISH_ENDINGS
        .into_iter()
        .find_map(|ending| strip_ending(stem, ending, MIN_STEM_LETTERS))
        .unwrap_or(stem);
    // An ending may have doubled the last letter, as in "shipped".
    if let [.., before_last, last] = stem
        && before_last == last
        && stem.len() > MIN_STEM_LETTERS
    {
        stem = &stem[..stem.len() - 1];
    }

    let mut packed_letters: u64 = 0;
    for letter in stem.iter().take(MAX_STEM_LETTERS) {
        packed_letters = (packed_letters << 8) | u64::from(letter.to_ascii_lowercase());
    }
    Term::from_hashable(packed_letters)
}

/// Returns `word` without `ending`, in any case, if at least `min_letters` are left.
fn strip_ending<'a>(word: &'a [u8], ending: &str, min_letters: usize) -> Option<&'a [u8]> {
    let (stem, tail) = word.split_at(word.len().checked_sub(ending.len())?);
    if stem.len() < min_letters || !tail.eq_ignore_ascii_case(ending.as_bytes()) {
        return None;
    }
    Some(stem)
}

/// The endings of Korean words by their last syllable, longest first.
static KOREAN_ENDINGS: LazyLock<HashMap<char, Vec<&'static str>>> = LazyLock::new(|| {
    let mut by_last_syllable: HashMap<char, Vec<&str>> = HashMap::default();
    for ending in &MEANING_LEXICON.endings {
        if let Some(last) = ending.chars().next_back() {
            by_last_syllable.entry(last).or_default().push(ending);
        }
    }
    for endings in by_last_syllable.values_mut() {
        endings.sort_by_key(|ending| Reverse(ending.len()));
    }
    by_last_syllable
});

/// Cuts the longest ending that leaves two syllables: 배송했습니다 becomes 배송.
fn korean_stem(word: &str) -> &str {
    let Some(endings) = word
        .chars()
        .next_back()
        .and_then(|last| KOREAN_ENDINGS.get(&last))
    else {
        return word;
    };
    endings
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .find(|stem| stem.chars().nth(1).is_some())
        .unwrap_or(word)
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    /// Any letters but Hangul.
    Latin,
    Hangul,
    Digits,
}

fn script_of(c: char) -> Option<Script> {
    if c.is_ascii_digit() {
        Some(Script::Digits)
    } else if is_hangul(c) {
        Some(Script::Hangul)
    } else if c.is_alphabetic() {
        Some(Script::Latin)
    } else {
        None
    }
}

/// Returns the runs of characters of one script: `VAT`, `는` and `1,200` for "VAT는 1,200". A run
/// of digits goes on across commas and points.
fn script_runs(text: &str) -> impl Iterator<Item = (Range<usize>, Script)> {
    let mut chars = text.char_indices().peekable();
    iter::from_fn(move || {
        let (start, script) = chars.find_map(|(offset, c)| Some((offset, script_of(c)?)))?;
        while chars
            .next_if(|&(offset, c)| continues_run(script, text, offset, c))
            .is_some()
        {}
        let end = chars.peek().map_or(text.len(), |(offset, _)| *offset);
        Some((start..end, script))
    })
}

/// Whether `c`, the character at `offset` in `text`, belongs to a run of `script`.
fn continues_run(script: Script, text: &str, offset: usize, c: char) -> bool {
    if script == Script::Digits && matches!(c, ',' | '.') {
        return text
            .as_bytes()
            .get(offset + 1)
            .is_some_and(u8::is_ascii_digit);
    }
    script_of(c) == Some(script)
}
