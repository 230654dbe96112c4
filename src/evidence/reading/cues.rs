//! Finds the words that name an operation ("total", 늘었다), end a clause, negate, or take one side of a contrast.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::Deserialize;

use super::words::MEANING_LEXICON;
use crate::evidence::values::cursor::is_letter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Total,
    Change,
    Shift,
    Counted,
    NotCounted,
    Fixed,
    Rise,
    Fall,
    Share,
    Average,
    Median,
    Per,
    Monthly,
    Yearly,
    Rest,
    Cost,
    Points,
    /// "With tax": what a figure takes in or leaves out.
    Condition,
    Others,
    BusinessDays,
    Now,
    NextYear,
    LastYear,
    Advice,
    EndsClause,
    StartsClause,
    Not,
}

/// A set of cues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CueSet(u32);

impl CueSet {
    pub fn has(self, cue: Cue) -> bool {
        self.0 & 1 << cue as u32 != 0
    }

    pub fn has_any(self, cues: &[Cue]) -> bool {
        cues.iter().any(|cue| self.has(*cue))
    }

    pub fn has_operation_cue(self) -> bool {
        use Cue::{Average, Change, Cost, Fall, Median, Per, Rest, Rise, Total};
        self.has_any(&[Total, Change, Rise, Fall, Average, Median, Per, Rest, Cost])
    }

    pub fn has_count_cue(self) -> bool {
        self.has(Cue::Counted) && !self.has(Cue::NotCounted)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn from_text(text: &str) -> Self {
        Self::from_occurrences_in(&find_cues(text), 0..text.len())
    }

    /// The cues that start within `range`.
    pub fn from_occurrences_in(found: &[CueOccurrence], range: Range<usize>) -> Self {
        let inside = found
            .iter()
            .filter(|found| range.contains(&found.range.start));
        inside
            .filter_map(|found| match found.meaning {
                CueMeaning::Cue(cue) => Some(cue),
                CueMeaning::Side(_) => None,
            })
            .collect()
    }
}

impl FromIterator<Cue> for CueSet {
    fn from_iter<I: IntoIterator<Item = Cue>>(cues: I) -> Self {
        Self(cues.into_iter().fold(0, |set, cue| set | 1 << cue as u32))
    }
}

/// One side of a contrast, such as "excluded".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContrastSide {
    pub contrast_index: usize,
    pub is_positive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CueMeaning {
    Cue(Cue),
    Side(ContrastSide),
}

#[derive(Clone, Debug)]
pub struct CueOccurrence {
    pub range: Range<usize>,
    pub meaning: CueMeaning,
}

struct CueAutomaton {
    automaton: Option<AhoCorasick>,
    senses: Vec<CueMeaning>,
}

static FINDER: LazyLock<CueAutomaton> = LazyLock::new(|| {
    let mut lists: Vec<(CueMeaning, &[String])> = Vec::new();
    for (cue, words) in &MEANING_LEXICON.cues {
        lists.push((CueMeaning::Cue(*cue), words));
        if matches!(cue, Cue::Rise | Cue::Fall) {
            lists.push((
                CueMeaning::Side(ContrastSide {
                    contrast_index: 0,
                    is_positive: *cue == Cue::Rise,
                }),
                words,
            ));
        }
    }
    for (contrast, pair) in (1..).zip(&MEANING_LEXICON.opposites) {
        lists.push((
            CueMeaning::Side(ContrastSide {
                contrast_index: contrast,
                is_positive: true,
            }),
            &pair.yes,
        ));
        lists.push((
            CueMeaning::Side(ContrastSide {
                contrast_index: contrast,
                is_positive: false,
            }),
            &pair.no,
        ));
    }
    let entries = lists
        .into_iter()
        .flat_map(|(sense, words)| words.iter().map(move |word| (pattern(word), sense)));
    let (patterns, senses): (Vec<String>, Vec<CueMeaning>) = entries.unzip();
    let automaton = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(patterns)
        .ok();
    CueAutomaton { automaton, senses }
});

/// An entry as it is looked for in a text whose words are parted by single spaces.
fn pattern(entry: &str) -> String {
    if !entry.is_ascii() {
        return entry.replace(['^', '$'], " ");
    }
    match entry.strip_suffix('*') {
        Some(start) => format!(" {start}"),
        None => format!(" {entry} "),
    }
}

/// The cues of `text`, in the order of their ends.
pub fn find_cues(text: &str) -> Vec<CueOccurrence> {
    let mut spaced = String::from(" ");
    // For each byte of `spaced`, where its character stands in `text`.
    let mut origins = vec![0];
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        // A Latin word may touch a Korean particle, as in "VAT는".
        let new_script = spaced
            .chars()
            .next_back()
            .is_some_and(|last| last.is_ascii() != c.is_ascii());
        if (!is_letter(c) || new_script) && !spaced.ends_with(' ') {
            spaced.push(' ');
        }
        if is_letter(c) {
            spaced.push(c.to_ascii_lowercase());
        }
        origins.resize(spaced.len(), at);
    }
    origins.push(text.len());
    let matches = FINDER
        .automaton
        .iter()
        .flat_map(|automaton| automaton.find_overlapping_iter(&spaced));
    let mut found: Vec<CueOccurrence> = matches
        .map(|found| {
            let words = &spaced[found.range()];
            let start = found.start() + usize::from(words.starts_with(' '));
            let end = found.end() - usize::from(words.ends_with(' '));
            CueOccurrence {
                range: origins[start]..origins[end],
                meaning: FINDER.senses[found.pattern().as_usize()],
            }
        })
        .collect();
    // The 가능 of 불가능 takes no side of its own.
    let sides: Vec<Range<usize>> = found
        .iter()
        .filter(|found| matches!(found.meaning, CueMeaning::Side(_)))
        .map(|found| found.range.clone())
        .collect();
    found.retain(|found| {
        let covers =
            |side: &Range<usize>| side.start <= found.range.start && found.range.end <= side.end;
        !matches!(found.meaning, CueMeaning::Side(_))
            || !sides
                .iter()
                .any(|side| covers(side) && *side != found.range)
    });
    found
}
