//! Where in a deliverable the gate's findings stand, so that they can be shown in the text itself.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Claim, ClaimFinding, ClaimMark};

/// A sentence that was wrapped goes on for at most this many lines.
const MOST_LINES: usize = 12;

/// A value in an artifact that no source holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnsourcedValue {
    pub line: usize,
    /// Bytes of that line.
    pub range: Range<usize>,
    pub text: String,
}

/// A wrong or doubtful part of a deliverable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarkedRange {
    pub line: usize,
    /// Bytes of that line.
    pub range: Range<usize>,
    pub mark: ClaimMark,
    /// What the sources give in its place.
    pub correct_value: Option<String>,
    /// False where a whole sentence is marked.
    pub is_value: bool,
}

/// The marks of `claims`, which stand in `text`. They are in order and never overlap.
pub fn find_marked_ranges<'a>(
    text: &str,
    claims: impl Iterator<Item = &'a Claim>,
) -> Vec<MarkedRange> {
    let lines: Vec<&str> = text.lines().collect();
    let mut marks = Vec::new();
    // Claims and values are looked for in order, each from where the one before it ended.
    let mut from = (0, 0);
    for claim in claims {
        from = from.max((claim.line, 0));
        let opening = &claim.text[..claim.text.floor_char_boundary(8)];
        if let Some((line, range)) =
            find(&lines, from, opening).filter(|(line, _)| *line == claim.line)
        {
            from = (line, range.start);
        }
        let (start, before) = (from, marks.len());
        for value in &claim.values {
            let written = claim.text.get(value.range.clone()).unwrap_or_default();
            let Some((line, range)) = find(&lines, from, written) else {
                continue;
            };
            from = (line, range.end);
            if !value.held {
                marks.push(MarkedRange {
                    line,
                    range,
                    mark: claim.value_mark(value),
                    correct_value: value.right.clone(),
                    is_value: true,
                });
            }
        }
        if marks.len() == before
            && claim.findings.iter().any(|finding| {
                matches!(
                    finding,
                    ClaimFinding::Opposite { .. } | ClaimFinding::OtherName { .. }
                )
            })
        {
            let rest = lines
                .get(start.0.wrapping_sub(1))
                .and_then(|line| line.get(start.1..))
                .unwrap_or_default();
            let length = rest[..rest.floor_char_boundary(claim.text.len())]
                .split('|')
                .next()
                .unwrap_or_default()
                .len();
            from = from.max((start.0, start.1 + length));
            marks.push(MarkedRange {
                line: start.0,
                range: start.1..start.1 + length,
                mark: claim.mark(),
                correct_value: None,
                is_value: false,
            });
        }
    }
    marks
}

/// The values among `marks`.
pub fn unsourced_values(text: &str, marks: &[MarkedRange]) -> Vec<UnsourcedValue> {
    let lines: Vec<&str> = text.lines().collect();
    let value = |marked: &MarkedRange| {
        let text = lines
            .get(marked.line.checked_sub(1)?)?
            .get(marked.range.clone())?
            .to_owned();
        Some(UnsourcedValue {
            line: marked.line,
            range: marked.range.clone(),
            text,
        })
    };
    marks
        .iter()
        .filter(|marked| marked.is_value)
        .filter_map(value)
        .collect()
}

/// The first place from a line and a byte on where `words` stand, other than inside a longer number.
fn find(
    lines: &[&str],
    (first, offset): (usize, usize),
    words: &str,
) -> Option<(usize, Range<usize>)> {
    let is_digit = |c: char| c.is_ascii_digit();
    (first..first + MOST_LINES).find_map(|number| {
        let line = lines.get(number.checked_sub(1)?)?;
        let skipped = if number == first { offset } else { 0 };
        let mut starts = line
            .get(skipped..)?
            .match_indices(words)
            .map(|(at, _)| skipped + at);
        let is_whole = |at: &usize| {
            let joins_before = words.starts_with(is_digit) && line[..*at].ends_with(is_digit);
            let joins_after =
                words.ends_with(is_digit) && line[at + words.len()..].starts_with(is_digit);
            !joins_before && !joins_after
        };
        starts
            .find(is_whole)
            .map(|at| (number, at..at + words.len()))
    })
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
