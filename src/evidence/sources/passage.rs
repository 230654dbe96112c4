//! The lines of one citation, read once however many claims cite them.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::Source;
use super::value_search::{SoughtValue, find_first_lines};
use crate::base::digest::Digest;
use crate::base::text::truncate_chars;
use crate::evidence::reading::TextSpan;
use crate::evidence::report::{Citation, LineSpan, SourceLine};
use crate::evidence::values::NormalizedText;

/// The record keeps this many lines of a citation, and this many characters of a line.
const KEPT_LINES: usize = 12;
pub const MAX_KEPT_LINE_CHARS: usize = 400;
/// How much of a long line is kept before its first mark.
const LEAD_CHARS: usize = 120;

pub struct CitedPassage {
    pub source: Rc<Source>,
    pub spans: Vec<LineSpan>,
    pub sha256: Digest,
    /// The cited lines, joined.
    pub text: String,
    /// The number of each line that is not blank, and its bytes in `text`.
    lines: Vec<(usize, Range<usize>)>,
    letters: OnceCell<NormalizedText<'static>>,
}

/// The cited lines as one text. None if one of them is not there.
pub fn cited_text(source: &Source, spans: &[LineSpan]) -> Option<String> {
    Some(
        spans
            .iter()
            .map(|span| source.text_of_lines(span.lines()))
            .collect::<Option<Vec<_>>>()?
            .join("\n"),
    )
}

impl CitedPassage {
    pub fn new(source: Rc<Source>, spans: Vec<LineSpan>) -> Option<Self> {
        let text = cited_text(&source, &spans)?;
        let (mut lines, mut start) = (Vec::new(), 0);
        for (number, line) in spans
            .iter()
            .flat_map(|span| span.lines())
            .zip(text.split('\n'))
        {
            if !line.trim().is_empty() {
                lines.push((number, start..start + line.len()));
            }
            start += line.len() + 1;
        }
        Some(Self {
            source,
            spans,
            sha256: Digest::from_content(&text),
            text,
            lines,
            letters: OnceCell::new(),
        })
    }

    pub fn is_blank(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn contains_value(&self, sought: &SoughtValue) -> bool {
        find_first_lines(&[sought], self.text.lines().map(Into::into).enumerate())[0].is_some()
    }

    /// Where bytes of a line of the source are in `text`. None if the line is not among these.
    pub fn byte_range_of(&self, spot: &TextSpan) -> Option<Range<usize>> {
        let in_order = self
            .lines
            .binary_search_by_key(&spot.line, |(number, _)| *number)
            .ok();
        let is_among = self
            .spans
            .iter()
            .any(|span| span.lines().contains(&spot.line));
        let index = match in_order {
            None if is_among => self
                .lines
                .iter()
                .position(|(number, _)| *number == spot.line)?,
            found => found?,
        };
        let start = self.lines[index].1.start;
        Some(start + spot.range.start..start + spot.range.end)
    }

    /// Where the passage has these runs of letters and digits, in this order, as whole Latin words.
    pub fn find_letter_runs(&self, parts: &[String]) -> Option<Range<usize>> {
        let letters = self
            .letters
            .get_or_init(|| NormalizedText::alphanumeric_only(&self.text).into_owned());
        let latin = |c: char| c.is_ascii_alphanumeric();
        let mut from = 0;
        let mut whole: Option<Range<usize>> = None;
        for part in parts {
            let mut places = memchr::memmem::find_iter(&letters.text.as_bytes()[from..], part)
                .map(|at| from + at);
            let (end, range) = places.find_map(|at| {
                let range = letters.original_range(at..at + part.len());
                let cut_before =
                    part.starts_with(latin) && self.text[..range.start].ends_with(latin);
                let cut_after = part.ends_with(latin) && self.text[range.end..].starts_with(latin);
                (!cut_before && !cut_after).then_some((at + part.len(), range))
            })?;
            (from, whole) = (
                end,
                Some(whole.map_or(range.start, |whole| whole.start)..range.end),
            );
        }
        whole
    }

    /// The lines to keep in the record, given the bytes that hold a claim's values.
    pub fn lines_to_keep(&self, marks: Vec<Range<usize>>) -> Vec<SourceLine> {
        let marks = merged(marks);
        let line_of = |mark: &Range<usize>| {
            self.lines
                .partition_point(|(_, line)| line.end <= mark.start)
        };
        let mut chosen: Vec<usize> = marks.iter().map(line_of).collect();
        chosen.dedup();
        chosen.truncate(KEPT_LINES);
        let others: Vec<usize> = (0..self.lines.len())
            .filter(|index| !chosen.contains(index))
            .take(KEPT_LINES - chosen.len())
            .collect();
        chosen.extend(others);
        chosen.sort_unstable();
        let lines = chosen.into_iter().filter_map(|index| self.lines.get(index));
        lines
            .map(|(number, line)| self.window(*number, line.clone(), &marks))
            .collect()
    }

    fn window(&self, number: usize, line: Range<usize>, marks: &[Range<usize>]) -> SourceLine {
        let inside = || {
            marks
                .iter()
                .filter(|mark| mark.start < line.end && mark.end > line.start)
        };
        let long = self.text[line.clone()]
            .chars()
            .nth(MAX_KEPT_LINE_CHARS)
            .is_some();
        let first = inside()
            .next()
            .filter(|_| long)
            .map_or(line.start, |mark| mark.start.max(line.start));
        let start = self.text[line.start..first]
            .char_indices()
            .rev()
            .nth(LEAD_CHARS)
            .map_or(line.start, |(at, _)| line.start + at);
        let lead = if start > line.start { "…" } else { "" };
        let rest = &self.text[start..line.end];
        let shown = truncate_chars(rest, MAX_KEPT_LINE_CHARS);
        let end = start
            + if shown == rest {
                shown.len()
            } else {
                shown.len() - '…'.len_utf8()
            };
        let clipped = inside()
            .map(|mark| mark.start.max(start)..mark.end.min(end))
            .filter(|mark| mark.start < mark.end);
        let marks = clipped
            .map(|mark| mark.start - start + lead.len()..mark.end - start + lead.len())
            .collect();
        SourceLine {
            number,
            text: format!("{lead}{shown}"),
            marks,
        }
    }
}

impl Citation {
    /// For lines that Sophie found itself.
    pub fn from_found_passage(passage: &CitedPassage) -> Self {
        let (source, spans) = (&passage.source, passage.spans.clone());
        let lines: Vec<String> = spans.iter().map(LineSpan::to_string).collect();
        Self {
            written: format!("{}:{}", source.path, lines.join(",")),
            path: Some(source.path.clone()),
            spans,
            kept: Vec::new(),
            sha256: Some(passage.sha256.clone()),
            supplied_from: if source.is_own_output {
                source.excerpt_url().map(str::to_owned)
            } else {
                None
            },
            found: true,
        }
    }
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}
