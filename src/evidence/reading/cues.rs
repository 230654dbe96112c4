//! Finds cues: the words that name an operation ("total", 늘었다), end a clause, negate, or take one
//! side of a contrast. Their spellings are in `assets/gate/meaning.toml`.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::Deserialize;

use super::words::MEANING_LEXICON;
use crate::evidence::values::cursor::is_letter;

/// The index of the contrast of "rise" and "fall". The listed opposites are numbered after it.
const RISE_FALL_CONTRAST: usize = 0;

/// What a word signals. Each variant is a list under `[cues]` in `meaning.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Total,
    /// "Difference", "than", "vs": a comparison in either direction.
    Change,
    /// "Change", 증감: a change that has a direction even with no sign.
    Shift,
    /// "Quantity", "orders", 인원: the figures are counts.
    Counted,
    /// 보수, 회수: a word that only looks like one for a count.
    NotCounted,
    /// "Fixed", "resolved": the line names a fault that is gone.
    Fixed,
    Rise,
    Fall,
    Share,
    Average,
    Median,
    /// "Per", "each": a rate.
    Per,
    Monthly,
    Yearly,
    /// "Remaining", "left": the result of a subtraction.
    Rest,
    Cost,
    /// "Expense", "dividends": money that goes out, which accounts often write as negative.
    Outflow,
    /// "Before tax", "benefit": the figure only looks like an outflow, so its minus counts.
    NotOutflow,
    Points,
    /// "With tax": what a figure takes in or leaves out.
    Condition,
    /// "The other", 나머지: all but what was named.
    Others,
    BusinessDays,
    Now,
    NextYear,
    LastYear,
    /// "Recommend", "please": the sentence advises and states no fact.
    Advice,
    /// 했고, 지만: a Korean ending that closes its clause.
    EndsClause,
    /// "But", "because": a word that opens a clause.
    StartsClause,
    /// "Unless", "only if", 경우: what is said holds only under a condition.
    Proviso,
    Not,
}

/// A set of cues, with one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CueSet(u32);

impl CueSet {
    pub fn from_text(text: &str) -> Self {
        Self::from_occurrences_in(&find_cues(text), 0..text.len())
    }

    /// Returns the cues of the occurrences that start within `range`.
    pub fn from_occurrences_in(occurrences: &[CueOccurrence], range: Range<usize>) -> Self {
        let mut cues = Self::default();
        for occurrence in occurrences {
            if let CueMeaning::Cue(cue) = occurrence.meaning
                && range.contains(&occurrence.range.start)
            {
                cues.insert(cue);
            }
        }
        cues
    }

    pub fn insert(&mut self, cue: Cue) {
        self.0 |= Self::bit(cue);
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, cue: Cue) -> bool {
        self.0 & Self::bit(cue) != 0
    }

    pub fn has_any(self, cues: &[Cue]) -> bool {
        cues.iter().any(|cue| self.has(*cue))
    }

    /// Whether one of the cues names a way to compute a figure.
    pub fn has_operation_cue(self) -> bool {
        use Cue::{Average, Change, Cost, Fall, Median, Per, Rest, Rise, Total};
        self.has_any(&[Total, Change, Rise, Fall, Average, Median, Per, Rest, Cost])
    }

    /// Whether the cues say that the figures are counts.
    pub fn has_count_cue(self) -> bool {
        self.has(Cue::Counted) && !self.has(Cue::NotCounted)
    }

    fn bit(cue: Cue) -> u32 {
        1 << (cue as u32)
    }
}

impl FromIterator<Cue> for CueSet {
    fn from_iter<I: IntoIterator<Item = Cue>>(cues: I) -> Self {
        let mut set = Self::default();
        for cue in cues {
            set.insert(cue);
        }
        set
    }
}

/// One side of a contrast, such as the "excluded" of included and excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContrastSide {
    /// Opposite words have the same index.
    pub contrast_index: usize,
    pub is_positive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CueMeaning {
    Cue(Cue),
    Side(ContrastSide),
}

impl CueMeaning {
    fn side(contrast_index: usize, is_positive: bool) -> Self {
        Self::Side(ContrastSide {
            contrast_index,
            is_positive,
        })
    }

    fn is_side(self) -> bool {
        matches!(self, Self::Side(_))
    }
}

/// A cue in a text. A word with several meanings has an occurrence for each.
#[derive(Clone, Debug)]
pub struct CueOccurrence {
    pub range: Range<usize>,
    pub meaning: CueMeaning,
}

/// Returns the cues of `text`, in the order of their ends.
pub fn find_cues(text: &str) -> Vec<CueOccurrence> {
    let Some(automaton) = &CUE_MATCHER.automaton else {
        return Vec::new();
    };
    let words = SpacedWords::new(text);
    let mut occurrences = Vec::new();
    for hit in automaton.find_overlapping_iter(&words.text) {
        occurrences.push(CueOccurrence {
            range: words.original_range(hit.range()),
            meaning: CUE_MATCHER.meanings[hit.pattern().as_usize()],
        });
    }
    remove_nested_sides(&mut occurrences);
    occurrences
}

/// Removes each side of a contrast that is part of a longer one, as the 가능 of 불가능 is.
fn remove_nested_sides(occurrences: &mut Vec<CueOccurrence>) {
    let sides: Vec<Range<usize>> = occurrences
        .iter()
        .filter(|occurrence| occurrence.meaning.is_side())
        .map(|occurrence| occurrence.range.clone())
        .collect();
    occurrences.retain(|occurrence| {
        !occurrence.meaning.is_side()
            || !sides
                .iter()
                .any(|side| is_strictly_inside(&occurrence.range, side))
    });
}

fn is_strictly_inside(inner: &Range<usize>, outer: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end && inner != outer
}

/// The words of a text in lower case, each with one space on each side. A pattern can then ask for
/// the start or the end of a word with a space: "Total: 5 (VAT는)" becomes " total vat 는 ".
struct SpacedWords {
    text: String,
    /// For each byte of `text` and for its end, the offset in the original.
    origins: Vec<usize>,
}

impl SpacedWords {
    fn new(original: &str) -> Self {
        let mut text = String::from(" ");
        let mut origins = vec![0];
        for (offset, c) in original.char_indices().chain([(original.len(), ' ')]) {
            // A Latin word may touch a Korean particle, as in "VAT는".
            let changes_script = text.ends_with(|last: char| last.is_ascii() != c.is_ascii());
            if (!is_letter(c) || changes_script) && !text.ends_with(' ') {
                text.push(' ');
            }
            if is_letter(c) {
                text.push(c.to_ascii_lowercase());
            }
            origins.resize(text.len(), offset);
        }
        origins.push(original.len());
        Self { text, origins }
    }

    /// Returns where the words in `range`, without the spaces around them, are in the original.
    fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let words = &self.text[range.clone()];
        let start = range.start + usize::from(words.starts_with(' '));
        let end = range.end - usize::from(words.ends_with(' '));
        self.origins[start]..self.origins[end]
    }
}

/// Searches for every spelling of every cue at once.
struct CueMatcher {
    automaton: Option<AhoCorasick>,
    /// The meaning of each of the automaton's patterns.
    meanings: Vec<CueMeaning>,
}

static CUE_MATCHER: LazyLock<CueMatcher> = LazyLock::new(|| {
    let mut patterns = Vec::new();
    let mut meanings = Vec::new();
    for (meaning, entries) in word_lists() {
        for entry in entries {
            patterns.push(pattern_for(entry));
            meanings.push(meaning);
        }
    }
    let automaton = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(patterns)
        .ok();
    CueMatcher {
        automaton,
        meanings,
    }
});

/// Returns each list of cues and of opposites, with its meaning.
fn word_lists() -> Vec<(CueMeaning, &'static [String])> {
    let mut lists: Vec<(CueMeaning, &[String])> = Vec::new();
    for (&cue, words) in &MEANING_LEXICON.cues {
        lists.push((CueMeaning::Cue(cue), words));
        if matches!(cue, Cue::Rise | Cue::Fall) {
            lists.push((
                CueMeaning::side(RISE_FALL_CONTRAST, cue == Cue::Rise),
                words,
            ));
        }
    }
    for (contrast_index, opposites) in (RISE_FALL_CONTRAST + 1..).zip(&MEANING_LEXICON.opposites) {
        lists.push((CueMeaning::side(contrast_index, true), &opposites.yes));
        lists.push((CueMeaning::side(contrast_index, false), &opposites.no));
    }
    lists
}

/// Returns the text that a list's entry matches in [`SpacedWords`].
///
/// A Latin entry is a whole word, or the start of one if it ends in `*`. A Korean entry matches
/// anywhere, unless `^` ties it to the start of a word or `$` to the end.
fn pattern_for(entry: &str) -> String {
    if !entry.is_ascii() {
        return entry.replace(['^', '$'], " ");
    }
    match entry.strip_suffix('*') {
        Some(start) => format!(" {start}"),
        None => format!(" {entry} "),
    }
}
