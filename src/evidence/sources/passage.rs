//! The lines of one citation: how they are searched, and what the report keeps of them.

use std::cell::OnceCell;
use std::iter;
use std::ops::Range;
use std::rc::Rc;

use memchr::memmem;

use super::{SoughtValue, Source, find_first_lines};
use crate::base::digest::Digest;
use crate::base::text::truncate_chars;
use crate::evidence::reading::TextSpan;
use crate::evidence::report::{Citation, LineSpan, SourceLine};
use crate::evidence::values::NormalizedText;

/// The report keeps this many lines of a citation.
const MAX_KEPT_LINES: usize = 12;
/// The report keeps this many characters of a line.
pub const MAX_KEPT_LINE_CHARS: usize = 400;
/// Of a longer line, about this many characters are kept before its first mark.
const CHARS_BEFORE_MARK: usize = 120;
const ELLIPSIS: &str = "…";

/// The lines of a citation. They are read once, however many claims cite them.
pub struct CitedPassage {
    pub source: Rc<Source>,
    pub spans: Vec<LineSpan>,
    pub sha256: Digest,
    /// The cited lines, joined by newlines.
    pub text: String,
    /// The lines that are not blank, in the order in which they were cited.
    lines: Vec<PassageLine>,
    /// The letters and digits of `text`, extracted for the first search for words.
    letters: OnceCell<NormalizedText<'static>>,
}

struct PassageLine {
    /// The line's number in the source.
    number: usize,
    /// The line's bytes in the passage's text.
    range: Range<usize>,
}

impl CitedPassage {
    /// Returns `None` if the source lacks one of the lines.
    pub fn new(source: Rc<Source>, spans: Vec<LineSpan>) -> Option<Self> {
        let text = cited_text(&source, &spans)?;
        let numbers = spans.iter().flat_map(|span| span.lines());
        let mut lines = Vec::new();
        let mut start = 0;
        for (number, line) in iter::zip(numbers, text.split('\n')) {
            if !line.trim().is_empty() {
                lines.push(PassageLine {
                    number,
                    range: start..start + line.len(),
                });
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
        let lines = self.text.lines().map(Into::into).enumerate();
        find_first_lines(&[sought], lines)[0].is_some()
    }

    /// Returns where a span of the source is in `text`, or `None` if its line is not cited.
    pub fn byte_range_of(&self, span: &TextSpan) -> Option<Range<usize>> {
        let line_start = self.find_line(span.line)?.range.start;
        Some(line_start + span.range.start..line_start + span.range.end)
    }

    /// Returns the lines that the bytes `range` of `text` are on.
    pub fn spans_of(&self, range: Range<usize>) -> Vec<LineSpan> {
        let touched = self
            .lines
            .iter()
            .filter(|line| line.range.start < range.end && range.start < line.range.end);
        LineSpan::runs_of(touched.map(|line| line.number).collect())
    }

    fn find_line(&self, number: usize) -> Option<&PassageLine> {
        if let Ok(index) = self.lines.binary_search_by_key(&number, |line| line.number) {
            return Some(&self.lines[index]);
        }
        // The binary search can miss a line if the spans were cited out of order.
        if !self.spans.iter().any(|span| span.lines().contains(&number)) {
            return None;
        }
        self.lines.iter().find(|line| line.number == number)
    }

    /// Finds these runs of letters and digits, in this order and as whole Latin words. Returns the
    /// bytes of `text` from the start of the first run to the end of the last.
    pub fn find_letter_runs(&self, parts: &[String]) -> Option<Range<usize>> {
        let letters = self
            .letters
            .get_or_init(|| NormalizedText::alphanumeric_only(&self.text).into_owned());
        let mut search_start = 0;
        let mut whole: Option<Range<usize>> = None;
        for part in parts {
            let in_letters = memmem::find_iter(&letters.text.as_bytes()[search_start..], part)
                .map(|offset| search_start + offset..search_start + offset + part.len())
                .find(|range| {
                    !self.splits_latin_word(part, letters.original_range(range.clone()))
                })?;
            search_start = in_letters.end;
            let in_text = letters.original_range(in_letters);
            let start = whole.map_or(in_text.start, |earlier| earlier.start);
            whole = Some(start..in_text.end);
        }
        whole
    }

    /// Whether the match of `part` at the bytes `range` starts or ends inside a Latin word.
    fn splits_latin_word(&self, part: &str, range: Range<usize>) -> bool {
        let is_latin = |c: char| c.is_ascii_alphanumeric();
        let splits_at_start =
            part.starts_with(is_latin) && self.text[..range.start].ends_with(is_latin);
        let splits_at_end =
            part.ends_with(is_latin) && self.text[range.end..].starts_with(is_latin);
        splits_at_start || splits_at_end
    }

    /// Returns the lines for the report, given the bytes of `text` to mark. The marked lines are
    /// kept first, and the earliest other lines fill the rest of the room.
    pub fn lines_to_keep(&self, marks: Vec<Range<usize>>) -> Vec<SourceLine> {
        let marks = merge_overlaps(marks);
        let mut indices: Vec<usize> = marks
            .iter()
            .map(|mark| {
                self.lines
                    .partition_point(|line| line.range.end <= mark.start)
            })
            .collect();
        indices.dedup();
        indices.truncate(MAX_KEPT_LINES);
        for index in 0..self.lines.len() {
            if indices.len() == MAX_KEPT_LINES {
                break;
            }
            if !indices.contains(&index) {
                indices.push(index);
            }
        }
        indices.sort_unstable();
        indices
            .into_iter()
            .filter_map(|index| self.lines.get(index))
            .map(|line| self.shorten_line(line, &marks))
            .collect()
    }

    /// Returns only these lines of the passage, for a citation that is too broad to be read.
    pub fn chosen_lines(&self, numbers: &[usize], marks: Vec<Range<usize>>) -> Vec<SourceLine> {
        let marks = merge_overlaps(marks);
        let mut lines: Vec<&PassageLine> = numbers
            .iter()
            .filter_map(|number| self.find_line(*number))
            .collect();
        for mark in &marks {
            let index = self
                .lines
                .partition_point(|line| line.range.end <= mark.start);
            lines.extend(self.lines.get(index));
        }
        lines.sort_by_key(|line| line.number);
        lines.dedup_by_key(|line| line.number);
        lines.truncate(MAX_KEPT_LINES);
        lines
            .iter()
            .map(|line| self.shorten_line(line, &marks))
            .collect()
    }

    /// Returns a line with its marks. A long line is cut down to the part around its first mark.
    fn shorten_line(&self, line: &PassageLine, marks: &[Range<usize>]) -> SourceLine {
        let start = self.shown_start(&line.range, marks);
        let prefix = if start > line.range.start {
            ELLIPSIS
        } else {
            ""
        };
        let rest = &self.text[start..line.range.end];
        let shown = truncate_chars(rest, MAX_KEPT_LINE_CHARS);
        let end = if shown == rest {
            line.range.end
        } else {
            start + shown.len() - ELLIPSIS.len()
        };

        let to_shown_offset = |offset: usize| offset - start + prefix.len();
        let marks = marks
            .iter()
            .map(|mark| mark.start.max(start)..mark.end.min(end))
            .filter(|mark| !mark.is_empty())
            .map(|mark| to_shown_offset(mark.start)..to_shown_offset(mark.end))
            .collect();
        SourceLine {
            number: line.number,
            text: format!("{prefix}{shown}"),
            marks,
            place: self.source.place_of(line.number),
            cells: Vec::new(),
        }
    }

    /// Returns the offset in `text` from which the line at the bytes `line` is shown.
    fn shown_start(&self, line: &Range<usize>, marks: &[Range<usize>]) -> usize {
        let is_long = self.text[line.clone()]
            .chars()
            .nth(MAX_KEPT_LINE_CHARS)
            .is_some();
        if is_long
            && let Some(first_mark) = marks
                .iter()
                .find(|mark| mark.start < line.end && mark.end > line.start)
        {
            let before_mark = &self.text[line.start..first_mark.start.max(line.start)];
            if let Some((offset, _)) = before_mark.char_indices().rev().nth(CHARS_BEFORE_MARK) {
                return line.start + offset;
            }
        }
        line.start
    }
}

impl Citation {
    /// Returns the citation for lines that Sophie found itself.
    pub fn from_found_passage(passage: &CitedPassage) -> Self {
        let source = &passage.source;
        let lines: Vec<String> = passage.spans.iter().map(LineSpan::to_string).collect();
        let mut citation = Self {
            spans: passage.spans.clone(),
            sha256: Some(passage.sha256.clone()),
            found: true,
            ..Self::new(format!("{}:{}", source.path, lines.join(",")))
        };
        citation.set_source(source);
        citation
    }

    /// Records which file the citation leads to.
    pub fn set_source(&mut self, source: &Source) {
        self.path = Some(source.path.clone());
        if source.is_own_output {
            self.supplied_from = source.excerpt_url().map(str::to_owned);
        }
        if let Some(document) = &source.document {
            self.original_sha256 = Some(document.sha256.clone());
        }
        self.fetched_at = source.fetched_at;
    }
}

/// Returns the cited lines as one text, or `None` if the source lacks one of them.
pub fn cited_text(source: &Source, spans: &[LineSpan]) -> Option<String> {
    let mut texts = Vec::new();
    for span in spans {
        texts.push(source.text_of_lines(span.lines())?);
    }
    Some(texts.join("\n"))
}

/// Sorts `ranges` and joins those that overlap.
fn merge_overlaps(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::with_capacity(ranges.len());
    for range in ranges {
        match merged.last_mut() {
            Some(previous) if range.start < previous.end => {
                previous.end = previous.end.max(range.end)
            }
            _ => merged.push(range),
        }
    }
    merged
}
