//! Finds the terms of a fixed list in prose, only where they stand as words.
//!
//! A term is tried only where a word starts, or where another known Korean word ends. So 봇 is found
//! in 트레이딩봇 when 트레이딩 is a term too, and never in 로봇. The work at each position is bounded,
//! which keeps a search linear in the text.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

use super::{WritingSystem, grammar, is_letter_or_digit, writing_system};
use crate::base::text::{is_hangul, to_nfc};

/// No English inflection adds more letters than this.
const MAX_INFLECTION_LETTERS: usize = 4;

/// The most spaces, hyphens and underscores that may stand between two words of a term.
const MAX_GAP_CHARS: usize = 8;

pub struct TermMatcher<'a> {
    /// The entries are sorted by prefix, for binary search.
    entries: Vec<TermEntry<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TermMatch<'a> {
    pub term: &'a str,
    /// The term's position in the list that the matcher was made from.
    pub index: usize,
    /// The bytes of the text. They include an English inflection, but no Korean particle or ending.
    pub range: Range<usize>,
}

struct TermEntry<'a> {
    prefix: TermPrefix,
    term: &'a str,
    /// `None` for an everyday noun, which is never reported and only holds a compound together.
    index: Option<usize>,
    /// The term, trimmed and in composed form.
    spelling: Cow<'a, str>,
}

/// The start of a term, by which entries are looked up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TermPrefix {
    first: char,
    /// This is set only in an alphabet, where one letter narrows the search too little.
    second: Option<char>,
}

/// A place where the text spells a term. The term may yet turn out to start a longer word.
struct Candidate<'m, 'a> {
    entry: &'m TermEntry<'a>,
    range: Range<usize>,
}

impl<'a> TermMatcher<'a> {
    pub fn new(terms: impl IntoIterator<Item = &'a str>) -> Self {
        let mut entries: Vec<_> = terms
            .into_iter()
            .enumerate()
            .filter_map(|(index, term)| TermEntry::new(term, Some(index)))
            .collect();
        for noun in grammar::everyday_nouns() {
            if let Some(entry) = TermEntry::new(noun, None) {
                entries.push(entry);
            }
        }
        entries.sort_unstable_by_key(|entry| (entry.prefix, entry.index));
        Self { entries }
    }

    /// Returns the matches in the order of the text. Terms that overlap are all found.
    pub fn find(&self, text: &str) -> Vec<TermMatch<'a>> {
        if text.is_ascii() || is_nfc(text) {
            return self.find_in_composed(text);
        }
        let composed = ComposedText::new(text);
        let mut matches = self.find_in_composed(&composed.text);
        for TermMatch { range, .. } in &mut matches {
            range.start = composed.original_offset(range.start);
            range.end = composed.original_offset(range.end);
        }
        matches
    }

    fn find_in_composed(&self, text: &str) -> Vec<TermMatch<'a>> {
        let mut matches = Vec::new();
        // The first part of a compound counts only if the next part does, so this goes backwards,
        // and these offsets are in descending order.
        let mut accepted_starts: Vec<usize> = Vec::new();
        for Candidate { entry, range } in self.find_candidates(text).into_iter().rev() {
            let is_accepted = is_word_end(&entry.spelling, &text[range.end..])
                || contains_descending(&accepted_starts, range.end);
            if !is_accepted {
                continue;
            }
            accepted_starts.push(range.start);
            if let Some(index) = entry.index {
                let term = entry.term;
                matches.push(TermMatch { term, index, range });
            }
        }
        matches.reverse();
        matches
    }

    fn find_candidates(&self, text: &str) -> Vec<Candidate<'_, 'a>> {
        let mut candidates = Vec::new();
        // The next part of a compound may start where a Korean candidate ends.
        let mut korean_ends: Vec<usize> = Vec::new();
        let mut previous_system = WritingSystem::Other;
        for (start, c) in text.char_indices() {
            let system = writing_system(c);
            let may_start_word = system != previous_system
                || system == WritingSystem::Other
                || korean_ends.contains(&start);
            previous_system = system;
            if !may_start_word || c.is_whitespace() {
                continue;
            }

            korean_ends.retain(|end| *end > start);
            let rest = &text[start..];
            let Some(prefix) = TermPrefix::of(rest) else {
                continue;
            };
            for entry in self.entries_with_prefix(prefix) {
                let Some(length) = match_length(&entry.spelling, rest) else {
                    continue;
                };
                let range = start..start + length;
                if rest[..length].ends_with(is_hangul) {
                    korean_ends.push(range.end);
                }
                candidates.push(Candidate { entry, range });
            }
        }
        candidates
    }

    fn entries_with_prefix(&self, prefix: TermPrefix) -> impl Iterator<Item = &TermEntry<'a>> {
        let first = self.entries.partition_point(|entry| entry.prefix < prefix);
        self.entries[first..]
            .iter()
            .take_while(move |entry| entry.prefix == prefix)
    }
}

impl<'a> TermEntry<'a> {
    /// Returns `None` for a blank term.
    fn new(term: &'a str, index: Option<usize>) -> Option<Self> {
        let spelling = to_nfc(term.trim());
        Some(Self {
            prefix: TermPrefix::of(&spelling)?,
            term,
            index,
            spelling,
        })
    }
}

impl TermPrefix {
    fn of(text: &str) -> Option<Self> {
        let mut chars = text.chars().map(fold_char);
        let first = chars.next()?;
        let second = match chars.next() {
            Some(second) if is_letter_or_digit(first) && is_letter_or_digit(second) => Some(second),
            _ => None,
        };
        Some(Self { first, second })
    }
}

/// A text in composed form (NFC), which remembers where its parts were in the original.
struct ComposedText {
    text: String,
    graphemes: Vec<GraphemeOffsets>,
    original_length: usize,
}

struct GraphemeOffsets {
    composed: usize,
    original: usize,
}

impl ComposedText {
    fn new(original: &str) -> Self {
        let mut text = String::new();
        let mut graphemes = Vec::new();
        for (offset, grapheme) in original.grapheme_indices(true) {
            graphemes.push(GraphemeOffsets {
                composed: text.len(),
                original: offset,
            });
            text.extend(grapheme.nfc());
        }
        Self {
            text,
            graphemes,
            original_length: original.len(),
        }
    }

    fn original_offset(&self, composed_offset: usize) -> usize {
        let index = self
            .graphemes
            .partition_point(|grapheme| grapheme.composed < composed_offset);
        match self.graphemes.get(index) {
            Some(grapheme) => grapheme.original,
            None => self.original_length,
        }
    }
}

fn contains_descending(sorted: &[usize], wanted: usize) -> bool {
    sorted.binary_search_by(|item| wanted.cmp(item)).is_ok()
}

/// If `text` starts with `term`, returns how many of its bytes spell the term.
///
/// The gaps between the term's words may differ or be left out, so `fact-check` matches
/// `Fact checking` and `factcheck`.
fn match_length(term: &str, text: &str) -> Option<usize> {
    // A leading hyphen, as in `--force`, is part of the term and must be there.
    let leading_marks = &term[..term.len() - term.trim_start_matches(is_gap).len()];
    let mut rest = text.strip_prefix(leading_marks)?;

    let mut words = term
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .peekable();
    while let Some(word) = words.next() {
        match words.peek() {
            Some(next_word) => {
                // The next word may follow with no gap, so this one need not be whole.
                rest = strip_whole_word(word, rest).or_else(|| strip_letters(word, rest))?;
                rest = strip_particle(rest, next_word);
                rest = strip_gap(rest);
            }
            None => rest = strip_whole_word(word, rest)?,
        }
    }

    let length = text.len() - rest.len();
    if length == 0 { None } else { Some(length) }
}

/// Strips `word`, or an English inflection of it, unless more letters run on from there.
fn strip_whole_word<'t>(word: &str, text: &'t str) -> Option<&'t str> {
    if let Some(rest) = strip_letters(word, text) {
        let runs_on = word.ends_with(is_letter_or_digit) && rest.starts_with(is_letter_or_digit);
        if !runs_on {
            return Some(rest);
        }
    }
    strip_inflected_word(word, text)
}

/// Strips the characters of `word`, in any case, from the start of `text`.
fn strip_letters<'t>(word: &str, text: &'t str) -> Option<&'t str> {
    let mut rest = text;
    for (chars_before, (offset, wanted)) in word.char_indices().enumerate() {
        // Korean compounds are written both ways, 자동매매 and 자동 매매, so a space is allowed
        // wherever it leaves two syllables on each side.
        if chars_before >= 2 && is_hangul(wanted) && word[offset..].chars().nth(1).is_some() {
            rest = rest.strip_prefix(' ').unwrap_or(rest);
        }
        rest = rest.strip_prefix(|c| fold_char(c) == fold_char(wanted))?;
    }
    Some(rest)
}

fn strip_inflected_word<'t>(word: &str, text: &'t str) -> Option<&'t str> {
    let length = text
        .bytes()
        .take(word.len() + MAX_INFLECTION_LETTERS + 1)
        .take_while(u8::is_ascii_alphanumeric)
        .count();
    let (form, rest) = text.split_at(length);
    if rest.starts_with(is_letter_or_digit) || !grammar::is_inflection_of(form, word) {
        return None;
    }
    Some(rest)
}

/// Strips a Korean particle between two words of a term, such as 을 in 메일을 보내. Syllables that
/// start the next word are not a particle.
fn strip_particle<'t>(text: &'t str, next_word: &str) -> &'t str {
    let syllables = grammar::leading_hangul(text);
    if strip_letters(next_word, text).is_none() && grammar::is_particle(syllables) {
        &text[syllables.len()..]
    } else {
        text
    }
}

/// Strips the gap between two words. A gap may hold the end of a line, but not the end of a
/// paragraph or the dash of a list item.
fn strip_gap(text: &str) -> &str {
    let length = text
        .chars()
        .take(MAX_GAP_CHARS)
        .take_while(|c| is_gap(*c))
        .map(char::len_utf8)
        .sum();
    let (gap, rest) = text.split_at(length);
    match gap.split_once('\n') {
        Some((_, next_line)) if next_line.contains(['\n', '-']) => text,
        _ => rest,
    }
}

/// Whether the word can end with `term`, given the text `after` it. Only a Korean term can fail
/// this, because [`match_length`] has already checked the end of any other.
fn is_word_end(term: &str, after: &str) -> bool {
    let tail = grammar::leading_hangul(after);
    if tail.is_empty() || !term.ends_with(is_hangul) {
        return true;
    }
    let term_syllables = term.chars().filter(|c| is_hangul(*c)).count();
    if grammar::is_ending(tail, term_syllables) {
        return true;
    }
    // A long term does not start a longer word by accident, if the rest could be a word too.
    term_syllables >= 3 && tail.chars().count() >= 2
}

/// Returns the form in which characters are compared: lower case, with a straight apostrophe.
fn fold_char(c: char) -> char {
    match c {
        '’' => '\'',
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        _ if is_hangul(c) => c,
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || matches!(c, '-' | '_')
}
