//! Finds where a deliverable's wrong and doubtful parts are, so that they can be shown in its text.
//!
//! A claim records its text without citations and line breaks, so its values have to be found again
//! in the deliverable.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Claim, ClaimMark};

/// A sentence that was wrapped goes on for at most this many lines.
const MAX_SENTENCE_LINES: usize = 12;
/// A claim is found on its line by this many of its first bytes.
const OPENING_BYTES: usize = 8;

/// A wrong or doubtful part of a deliverable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarkedRange {
    pub line: usize,
    /// The marked bytes of that line.
    pub range: Range<usize>,
    pub mark: ClaimMark,
    /// What the sources give in its place.
    pub correct_value: Option<String>,
    /// Whether a value is marked, as against a whole sentence.
    pub is_value: bool,
}

/// A value in an artifact that no source holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnsourcedValue {
    pub line: usize,
    /// The value's bytes in that line.
    pub range: Range<usize>,
    pub text: String,
}

/// Returns the marks for `claims`, which were taken from `text`. The marks are in order and never
/// overlap.
pub fn find_marked_ranges<'a>(
    text: &str,
    claims: impl Iterator<Item = &'a Claim>,
) -> Vec<MarkedRange> {
    locate_claims(text, claims).1
}

/// Returns where each of `claims` stands in `text`, and their marks. A claim that has a mark stands
/// at its first one.
pub fn locate_claims<'a>(
    text: &str,
    claims: impl Iterator<Item = &'a Claim>,
) -> (Vec<TextPosition>, Vec<MarkedRange>) {
    let mut finder = MarkFinder {
        lines: text.lines().collect(),
        position: TextPosition { line: 0, offset: 0 },
        marks: Vec::new(),
    };
    let mut positions = Vec::new();
    for claim in claims {
        let start = finder.move_to_claim(claim);
        let mark_count = finder.marks.len();
        finder.mark_values(claim);
        if finder.marks.len() == mark_count && claim.mark() != ClaimMark::Ok {
            finder.mark_sentence(claim, start);
        }
        positions.push(match finder.marks.get(mark_count) {
            Some(first) => TextPosition {
                line: first.line,
                offset: first.range.start,
            },
            None => start,
        });
    }
    (positions, finder.marks)
}

/// Returns the values among `marks`, each with its words from `text`.
pub fn unsourced_values(text: &str, marks: &[MarkedRange]) -> Vec<UnsourcedValue> {
    let lines: Vec<&str> = text.lines().collect();
    let mut values = Vec::new();
    for mark in marks {
        if mark.is_value
            && let Some(line) = numbered_line(&lines, mark.line)
            && let Some(written) = line.get(mark.range.clone())
        {
            values.push(UnsourcedValue {
                line: mark.line,
                range: mark.range.clone(),
                text: written.to_owned(),
            });
        }
    }
    values
}

impl From<&UnsourcedValue> for MarkedRange {
    fn from(value: &UnsourcedValue) -> Self {
        Self {
            line: value.line,
            range: value.range.clone(),
            mark: ClaimMark::Doubt,
            correct_value: None,
            is_value: true,
        }
    }
}

/// A byte of a line. Lines are counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextPosition {
    pub line: usize,
    pub offset: usize,
}

/// Looks for claims and values in order, each from where the one before it ended.
struct MarkFinder<'a> {
    lines: Vec<&'a str>,
    position: TextPosition,
    marks: Vec<MarkedRange>,
}

impl MarkFinder<'_> {
    /// Moves on to where `claim` starts, as nearly as that can be found, and returns that position.
    fn move_to_claim(&mut self, claim: &Claim) -> TextPosition {
        self.position = self.position.max(TextPosition {
            line: claim.line,
            offset: 0,
        });
        let opening = &claim.text[..claim.text.floor_char_boundary(OPENING_BYTES)];
        if let Some(start) = self.find(opening)
            && start.line == claim.line
        {
            self.position = start;
        }
        self.position
    }

    /// Moves past each value of `claim`, and marks those that the sources do not hold.
    fn mark_values(&mut self, claim: &Claim) {
        for value in &claim.values {
            let written = claim.text.get(value.range.clone()).unwrap_or_default();
            let Some(start) = self.find(written) else {
                continue;
            };
            let end = start.offset + written.len();
            self.position = TextPosition {
                line: start.line,
                offset: end,
            };
            if !value.held {
                self.marks.push(MarkedRange {
                    line: start.line,
                    range: start.offset..end,
                    mark: claim.value_mark(value),
                    correct_value: value.right.clone(),
                    is_value: true,
                });
            }
        }
    }

    /// Marks the claim from `start`, up to the end of its line or of its table cell.
    fn mark_sentence(&mut self, claim: &Claim, start: TextPosition) {
        let rest_of_line = numbered_line(&self.lines, start.line)
            .and_then(|line| line.get(start.offset..))
            .unwrap_or_default();
        let sentence = &rest_of_line[..rest_of_line.floor_char_boundary(claim.text.len())];
        let end = start.offset + sentence.find('|').unwrap_or(sentence.len());
        self.position = self.position.max(TextPosition {
            line: start.line,
            offset: end,
        });
        self.marks.push(MarkedRange {
            line: start.line,
            range: start.offset..end,
            mark: claim.mark(),
            correct_value: None,
            is_value: false,
        });
    }

    /// Returns where `words` next start, other than inside a longer number.
    fn find(&self, words: &str) -> Option<TextPosition> {
        let first_line = self.position.line;
        (first_line..first_line + MAX_SENTENCE_LINES).find_map(|line| {
            let skipped = if line == first_line {
                self.position.offset
            } else {
                0
            };
            let offset = find_in_line(numbered_line(&self.lines, line)?, skipped, words)?;
            Some(TextPosition { line, offset })
        })
    }
}

/// Returns the offset of `words` in `line` after the first `skipped` bytes. The 12 of "3120" is no
/// match.
fn find_in_line(line: &str, skipped: usize, words: &str) -> Option<usize> {
    let is_digit = |c: char| c.is_ascii_digit();
    for (offset, _) in line.get(skipped..)?.match_indices(words) {
        let start = skipped + offset;
        let joins_before = words.starts_with(is_digit) && line[..start].ends_with(is_digit);
        let joins_after =
            words.ends_with(is_digit) && line[start + words.len()..].starts_with(is_digit);
        if !joins_before && !joins_after {
            return Some(start);
        }
    }
    None
}

fn numbered_line<'a>(lines: &[&'a str], number: usize) -> Option<&'a str> {
    lines.get(number.checked_sub(1)?).copied()
}
