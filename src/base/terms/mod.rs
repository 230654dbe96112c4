//! Finding words in Korean and English prose: with their particles and endings, but never inside
//! another word.
//!
//! A term is tried only where a word starts, or where another known word ends. So 봇 is found in
//! 트레이딩봇 when 트레이딩 is a term too, and never in 로봇. The work at each place is bounded, which
//! keeps a search linear in the text.

mod grammar;
mod keywords;
#[cfg(test)]
mod tests;

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

use super::text::{is_hangul, to_nfc};
use grammar::GRAMMAR;

pub use keywords::{Keywords, MAX_KEYWORDS};

/// No inflection adds more letters than this.
const LONGEST_INFLECTION: usize = 4;
const WIDEST_GAP: usize = 8;

pub struct TermMatcher<'a> {
    /// Sorted by their openings.
    entries: Vec<TermEntry<'a>>,
}

struct TermEntry<'a> {
    opening: TermPrefix,
    term: &'a str,
    /// None for an everyday noun, which only holds a compound together.
    index: Option<usize>,
    /// Composed, and without the space around it.
    spelling: std::borrow::Cow<'a, str>,
}

/// The first character, and the second too in an alphabet, where one tells too little.
type TermPrefix = (char, Option<char>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TermMatch<'a> {
    pub term: &'a str,
    /// The term's place among those given.
    pub index: usize,
    /// Bytes of the text. It takes in an English inflection, but no Korean particle or ending.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum WritingSystem {
    Hangul,
    /// Letters and digits.
    Alphabet,
    /// Marks, and the scripts that are written without spaces.
    Other,
}

fn script(c: char) -> WritingSystem {
    match c {
        _ if is_hangul(c) => WritingSystem::Hangul,
        _ if c.is_alphanumeric() && c < '\u{2e80}' => WritingSystem::Alphabet,
        _ => WritingSystem::Other,
    }
}

fn fold(c: char) -> char {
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

fn opening(text: &str) -> Option<TermPrefix> {
    let mut chars = text.chars().map(fold);
    let first = chars.next()?;
    let lettered = |c: &char| script(*c) == WritingSystem::Alphabet;
    Some((
        first,
        chars
            .next()
            .filter(|second| lettered(&first) && lettered(second)),
    ))
}

impl<'a> TermMatcher<'a> {
    pub fn new(terms: impl IntoIterator<Item = &'a str>) -> Self {
        let given = terms
            .into_iter()
            .enumerate()
            .map(|(index, term)| (Some(index), term));
        let everyday = GRAMMAR.nouns.0.iter().map(|noun| (None, noun.as_str()));
        let entry = |(index, term): (Option<usize>, &'a str)| {
            let spelling = to_nfc(term.trim());
            Some(TermEntry {
                opening: opening(&spelling)?,
                term,
                index,
                spelling,
            })
        };
        let mut entries: Vec<_> = given.chain(everyday).filter_map(entry).collect();
        entries.sort_unstable_by_key(|entry| (entry.opening, entry.index));
        Self { entries }
    }

    /// In order of place. Terms that overlap are all found.
    pub fn find(&self, text: &str) -> Vec<TermMatch<'a>> {
        if text.is_ascii() || is_nfc(text) {
            return self.find_composed(text);
        }
        let (mut composed, mut places) = (String::new(), Vec::new());
        for (at, grapheme) in text.grapheme_indices(true) {
            places.push((composed.len(), at));
            composed.extend(grapheme.nfc());
        }
        let original = |at| {
            places
                .get(places.partition_point(|place| place.0 < at))
                .map_or(text.len(), |p| p.1)
        };
        let moved = |hit: TermMatch<'a>| TermMatch {
            range: original(hit.range.start)..original(hit.range.end),
            ..hit
        };
        self.find_composed(&composed)
            .into_iter()
            .map(moved)
            .collect()
    }

    fn find_composed(&self, text: &str) -> Vec<TermMatch<'a>> {
        let mut spelt: Vec<(&TermEntry, Range<usize>)> = Vec::new();
        let mut joints: Vec<usize> = Vec::new();
        let mut before = WritingSystem::Other;
        for (at, c) in text.char_indices() {
            let here = script(c);
            let starts = here != before || here == WritingSystem::Other || joints.contains(&at);
            before = here;
            let Some(opening) = opening(&text[at..]).filter(|_| starts && !c.is_whitespace())
            else {
                continue;
            };
            joints.retain(|joint| *joint > at);
            let first = self
                .entries
                .partition_point(|entry| entry.opening < opening);
            for entry in self.entries[first..]
                .iter()
                .take_while(|entry| entry.opening == opening)
            {
                if let Some(length) = spell(&entry.spelling, &text[at..]) {
                    joints.extend(
                        text[..at + length]
                            .ends_with(is_hangul)
                            .then_some(at + length),
                    );
                    spelt.push((entry, at..at + length));
                }
            }
        }
        // Backwards, because the start of a compound stands only if the rest of it does.
        let (mut standing, mut hits) = (Vec::new(), Vec::new());
        for (entry, range) in spelt.into_iter().rev() {
            let continued = || {
                standing
                    .binary_search_by(|start| range.end.cmp(start))
                    .is_ok()
            };
            if ends_well(&entry.spelling, &text[range.end..]) || continued() {
                standing.push(range.start);
                hits.extend(entry.index.map(|index| TermMatch {
                    term: entry.term,
                    index,
                    range,
                }));
            }
        }
        hits.reverse();
        hits
    }
}

/// The length of `term` as `text` starts by spelling it. The gaps between its words may be left out.
fn spell(term: &str, text: &str) -> Option<usize> {
    let mut rest = text;
    let lead = term.len() - term.trim_start_matches(is_gap).len();
    rest = rest.strip_prefix(&term[..lead])?;
    let mut words = term
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .peekable();
    while let Some(word) = words.next() {
        let last = words.peek().is_none();
        let exact = after_word(word, rest);
        let runs_on = |rest: &str| {
            word.ends_with(|c| script(c) == WritingSystem::Alphabet)
                && rest.starts_with(|c| script(c) == WritingSystem::Alphabet)
        };
        rest = match exact {
            Some(after) if !runs_on(after) => after,
            _ => after_inflected(word, rest).or(exact.filter(|_| !last))?,
        };
        if !last {
            let particle = grammar::leading_hangul(rest);
            let next_follows = words
                .peek()
                .is_some_and(|next| after_word(next, rest).is_some());
            if !next_follows && grammar::is_particle(particle) {
                rest = &rest[particle.len()..];
            }
            rest = after_gap(rest);
        }
    }
    Some(text.len() - rest.len()).filter(|length| *length > 0)
}

/// A gap may hold the end of a line, but not the end of a paragraph or the dash of a list.
fn after_gap(text: &str) -> &str {
    let length = text
        .chars()
        .take(WIDEST_GAP)
        .take_while(|c| is_gap(*c))
        .map(char::len_utf8)
        .sum();
    let parts = text[..length]
        .split_once('\n')
        .is_some_and(|(_, rest)| rest.contains(['\n', '-']));
    if parts { text } else { &text[length..] }
}

fn after_word<'t>(word: &str, text: &'t str) -> Option<&'t str> {
    let mut rest = text;
    for (count, (at, wanted)) in word.char_indices().enumerate() {
        // Korean compounds are written both ways: 자동매매, 자동 매매.
        if count >= 2 && is_hangul(wanted) && word[at..].chars().nth(1).is_some() {
            rest = rest.strip_prefix(' ').unwrap_or(rest);
        }
        rest = rest.strip_prefix(|c| fold(c) == fold(wanted))?;
    }
    Some(rest)
}

fn after_inflected<'t>(word: &str, text: &'t str) -> Option<&'t str> {
    let most = word.len() + LONGEST_INFLECTION + 1;
    let length = text
        .bytes()
        .take(most)
        .take_while(u8::is_ascii_alphanumeric)
        .count();
    let (written, rest) = text.split_at(length);
    (!rest.starts_with(|c| script(c) == WritingSystem::Alphabet)
        && grammar::has_inflected_form(word, written))
    .then_some(rest)
}

fn ends_well(term: &str, after: &str) -> bool {
    let tail = grammar::leading_hangul(after);
    if tail.is_empty() || !term.ends_with(is_hangul) {
        return true;
    }
    let syllables = term.chars().filter(|c| is_hangul(*c)).count();
    // A long term is no accident at the start of a longer word, if the rest could be a word too.
    grammar::is_ending(tail, syllables) || (syllables >= 3 && tail.chars().count() >= 2)
}
