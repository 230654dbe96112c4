//! Carries a text's marks and passages through the Markdown parser.
//!
//! A mark is a byte range of the source, and parsing loses those positions. So [`MarkedMarkdown`]
//! has marker characters around each marked value, and a renderer changes style when it meets one.
//! A wrong `60%` becomes `WRONG_VALUE 60% WRONG_NOTE ⟦→ 40%⟧ END_MARK`, without the spaces. The
//! markers are Unicode noncharacters, which the parser treats as letters. They are never shown.

use std::sync::LazyLock;

use pulldown_cmark::{OffsetIter, Options, Parser};
use regex::Regex;

use super::passages::words_start;
use super::{MarkedText, TextFormat};
use crate::evidence::{ClaimMark, MarkedRange};

/// This marker changes no style. See [`bold_padding`].
pub const PADDING: char = '\u{fdd0}';
pub const DOUBTFUL_VALUE: char = '\u{fdd1}';
pub const WRONG_VALUE: char = '\u{fdd2}';
/// The two note markers start the correction that Sophie adds after a value.
pub const DOUBTFUL_NOTE: char = '\u{fdd3}';
pub const WRONG_NOTE: char = '\u{fdd4}';
pub const END_MARK: char = '\u{fdd5}';
pub const ALL_MARKERS: [char; 6] = [
    PADDING,
    DOUBTFUL_VALUE,
    WRONG_VALUE,
    DOUBTFUL_NOTE,
    WRONG_NOTE,
    END_MARK,
];

static BOLD_TEXT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*").ok());

/// Markdown with markers in it.
pub struct MarkedMarkdown {
    pub text: String,
    /// The offset in `text` at which each passage starts.
    passage_starts: Vec<usize>,
}

/// Something to put into a line. Insertions at one offset come in the order of these variants.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Insertion {
    MarkEnd(String),
    PassageStart,
    Padding,
    MarkStart(char),
}

impl MarkedMarkdown {
    /// Markers that the text already holds are replaced, so that an agent cannot forge a mark.
    pub fn new(source: &MarkedText) -> Self {
        let mut marked = Self {
            text: String::new(),
            passage_starts: Vec::new(),
        };
        let mut marks = source.marks.iter().peekable();
        let mut passages = source.passages.iter().peekable();
        let mut is_in_table = false;
        // The replacement is as long as a marker, so the offsets stay valid.
        let text = source.text.replace(ALL_MARKERS, "\u{fffd}");
        for (number, line) in (1..).zip(text.lines()) {
            let mut insertions = Vec::new();
            if source.format != TextFormat::Plain {
                insertions = bold_padding(line);
            }
            while let Some(mark) = marks.next_if(|mark| mark.line <= number) {
                insertions.extend(mark_insertions(line, mark));
            }
            while let Some(passage) = passages.next_if(|passage| passage.line <= number) {
                insertions.push((passage.range.start, Insertion::PassageStart));
            }
            marked.push_line(line, insertions);

            let is_row = source.format == TextFormat::Rendition && line.starts_with('|');
            if is_row && !is_in_table {
                let bars = line.matches('|').count() - line.matches("\\|").count();
                marked.text += &format!("|{}\n", "-|".repeat(bars.saturating_sub(1)));
            }
            is_in_table = is_row;
        }
        marked
    }

    fn push_line(&mut self, line: &str, mut insertions: Vec<(usize, Insertion)>) {
        insertions.sort();
        let mut copied = 0;
        for (offset, insertion) in insertions {
            self.text += &line[copied..offset];
            copied = offset;
            match insertion {
                Insertion::MarkEnd(text) => self.text += &text,
                Insertion::PassageStart => self.passage_starts.push(self.text.len()),
                Insertion::Padding => self.text.push(PADDING),
                Insertion::MarkStart(marker) => self.text.push(marker),
            }
        }
        self.text += &line[copied..];
        self.text.push('\n');
    }

    /// Parses the text. Each event comes with its bytes in [`Self::text`].
    pub fn events(&self) -> OffsetIter<'_> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
        Parser::new_ext(&self.text, options).into_offset_iter()
    }

    /// Returns how many passages start at or before `offset`. The last of them holds that byte.
    pub fn passages_up_to(&self, offset: usize) -> usize {
        self.passage_starts
            .partition_point(|start| *start <= offset)
    }

    pub fn passage_start(&self, index: usize) -> Option<usize> {
        self.passage_starts.get(index).copied()
    }
}

/// Returns the markers for both ends of a mark, or none if the mark does not fit the line. A mark
/// leaves out the signs of a list or a heading, which must stay at the start of their line.
fn mark_insertions(line: &str, mark: &MarkedRange) -> Vec<(usize, Insertion)> {
    let start = mark.range.start.max(words_start(line));
    if line.get(start..mark.range.end).is_none_or(str::is_empty) {
        return Vec::new();
    }
    let (value_marker, note_marker) = if mark.mark == ClaimMark::Wrong {
        (WRONG_VALUE, WRONG_NOTE)
    } else {
        (DOUBTFUL_VALUE, DOUBTFUL_NOTE)
    };
    // The correction comes from a source, and must not change the Markdown around it.
    let correction = correction_text(mark)
        .unwrap_or_default()
        .replace(['|', '*', '`', '\n'], " ")
        .replace(ALL_MARKERS, "");
    let end = format!("{note_marker}{correction}{END_MARK}");
    vec![
        (start, Insertion::MarkStart(value_marker)),
        (mark.range.end, Insertion::MarkEnd(end)),
    ]
}

/// CommonMark does not close bold text between punctuation and a letter, as in `**환불(60%)**을`,
/// which is how Korean is written. An invisible letter inside each `**` makes it close.
fn bold_padding(line: &str) -> Vec<(usize, Insertion)> {
    let mut insertions = Vec::new();
    if let Some(pattern) = BOLD_TEXT.as_ref() {
        for bold in pattern.find_iter(line) {
            insertions.push((bold.start() + 2, Insertion::Padding));
            insertions.push((bold.end() - 2, Insertion::Padding));
        }
    }
    insertions
}

/// Returns what is shown after a marked value: the figure that the sources give. That is `⟦→ 40%⟧`
/// after a wrong value, and `⟦40%?⟧` after a doubtful one. Its spaces do not break.
pub fn correction_text(marked: &MarkedRange) -> Option<String> {
    let value = marked.correct_value.as_ref()?.replace(' ', "\u{a0}");
    if marked.mark == ClaimMark::Wrong {
        Some(format!("⟦→\u{a0}{value}⟧"))
    } else {
        Some(format!("⟦{value}?⟧"))
    }
}
