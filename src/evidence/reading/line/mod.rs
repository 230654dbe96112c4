//! Reads one line, of prose or of a table, into its facts.
//!
//! A line of prose is one segment, and a table's row has a segment for each cell. `segment` finds a
//! segment's values, words and cues, and `clauses` cuts it into clauses. `fact_context` then gives
//! each fact the terms around it, and `row` adds those of its row and column. This file joins the
//! segments into a [`ParsedLine`].

mod clauses;
mod fact_context;
mod row;
mod segment;

use std::ops::Range;
use std::rc::Rc;

use super::cues::CueSet;
use super::fact::Fact;
use super::text::TextId;
use super::weighted_terms::WeightedTerms;
use crate::base::text::is_hangul;
use segment::LineSegment;

pub use clauses::LineClause;

/// A line of more words than this is prose, with or without a full stop.
const MAX_NOTE_WORDS: usize = 24;
/// A lead-in of up to this many bytes may name a speaker, as "Dana:" does.
const MAX_SPEAKER_BYTES: usize = 24;

/// A line, or a chunk of a very long one.
#[derive(Debug)]
pub struct ParsedLine {
    pub text_id: TextId,
    pub number: usize,
    /// Where `text` starts in the whole line. The facts' ranges count from the whole line's start.
    pub offset: usize,
    pub text: String,
    pub facts: Vec<Rc<Fact>>,
    pub clauses: Vec<LineClause>,
    /// The terms of the line's own words and values.
    pub terms: WeightedTerms,
    /// The terms of the file's name, the lines above this one, and its table's header.
    pub context_terms: WeightedTerms,
    pub cues: CueSet,
    /// The heading or list item that the line stands under.
    pub parent_line: Option<usize>,
    /// The first character of the line, unless it is a letter. Any digit is `1`, and a row has `|`.
    pub marker: Option<char>,
    /// For a row of a table, the bytes of its cells.
    pub cells: Vec<Range<usize>>,
    pub is_header: bool,
    is_korean: bool,
}

/// Where a line stands in its text. The fields become those of the [`ParsedLine`].
#[derive(Clone, Debug)]
pub struct LinePosition {
    pub text_id: TextId,
    pub line_number: usize,
    pub offset: usize,
    pub parent_line: Option<usize>,
    pub marker: Option<char>,
    /// The terms of the lines that the line stands under, already weighted.
    pub context_terms: WeightedTerms,
}

impl LinePosition {
    /// Returns the position of a text that is in no file.
    pub fn detached() -> Self {
        Self {
            text_id: TextId::NONE,
            line_number: 0,
            offset: 0,
            parent_line: None,
            marker: None,
            context_terms: WeightedTerms::default(),
        }
    }
}

impl ParsedLine {
    /// Reads a line that is not a table's row, such as `- Tickets fell to 340 in May.`
    pub fn parse_prose(text: &str, position: LinePosition) -> Self {
        let mut segment = LineSegment::read(text, 0..text.len(), &position, false);
        segment.describe_facts(&position.context_terms);
        Self::from_segments(text, vec![segment], position)
    }

    /// Reads a row of a table's header, such as `| Region | Q1 | Q2 |`.
    pub fn parse_header(text: &str, position: LinePosition) -> Self {
        Self {
            is_header: true,
            ..Self::parse_prose(text, position)
        }
    }

    /// Returns the same line shown as `text`, whose values must stand at the same bytes.
    pub fn with_text(self, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..self
        }
    }

    pub fn is_korean(&self) -> bool {
        self.is_korean
    }

    /// Whether the line is finished prose, as against a note or a row.
    pub fn is_sentence(&self) -> bool {
        if !self.cells.is_empty() {
            return false;
        }
        let has_speaker = self
            .clauses
            .first()
            .is_some_and(|clause| clause.is_lead_in && clause.range.len() <= MAX_SPEAKER_BYTES);
        let is_item = has_speaker || self.marker.is_some_and(|marker| "-*•>".contains(marker));
        let is_finished = self.text.trim_end().ends_with(['.', '"', '”']);
        (is_finished && !is_item) || self.text.split_whitespace().count() > MAX_NOTE_WORDS
    }

    pub fn is_in_file(&self) -> bool {
        self.text_id != TextId::NONE
    }

    /// Joins the segments of `text`, and makes their ranges count from the start of the line.
    fn from_segments(text: &str, segments: Vec<LineSegment>, position: LinePosition) -> Self {
        let terms = segments.iter().flat_map(LineSegment::terms).collect();
        let mut cues = CueSet::default();
        let mut facts = Vec::new();
        let mut clauses = Vec::new();
        for mut segment in segments {
            cues = cues.union(CueSet::from_occurrences_in(&segment.cues, 0..text.len()));
            for mut fact in segment.facts {
                shift(&mut fact.span.range, position.offset + segment.start);
                fact.parent_line = position.parent_line;
                facts.push(Rc::new(fact));
            }
            for clause in &mut segment.clauses {
                shift(&mut clause.range, segment.start);
            }
            clauses.append(&mut segment.clauses);
        }

        Self {
            text_id: position.text_id,
            number: position.line_number,
            offset: position.offset,
            text: text.to_owned(),
            facts,
            clauses,
            terms,
            context_terms: position.context_terms,
            cues,
            parent_line: position.parent_line,
            marker: position.marker,
            cells: Vec::new(),
            is_header: false,
            is_korean: text.contains(is_hangul),
        }
    }
}

fn shift(range: &mut Range<usize>, bytes: usize) {
    range.start += bytes;
    range.end += bytes;
}

/// Returns the terms of the words and values of a title or a label.
pub fn extract_terms(text: &str) -> WeightedTerms {
    LineSegment::read_label(text).terms().collect()
}

/// Whether a cell is a name with a number in it, such as `1팀`.
pub fn is_numbered_name(cell: &str) -> bool {
    let facts = LineSegment::read_label(cell).facts;
    facts.iter().any(|fact| fact.is_in_name)
}
