//! Joins footnote markers, such as `[1]`, to the notes that hold their citations.
//!
//! [`Footnotes::parse`] collects the notes of a document. [`Footnotes::attach_citations`] then
//! replaces the markers in a statement with the citations of their notes. A marker that leads to no
//! citation stays with its claim as [`CitationTarget::Unresolved`], so that it is reported.
//!
//! - `source_list` finds the lines that may be notes, and `notes` decides which of them are.
//! - `markers` finds what has the shape of a marker, and `marker_context` decides from the text
//!   around it whether it is one.

mod marker_context;
pub mod markers;
mod notes;
mod source_list;

use std::collections::{HashMap, HashSet};

use super::{CitationTarget, CitedStatement, ParsedCitation, PathExists, strip};
use crate::base::text::truncate_chars;
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;
use marker_context::MarkerContext;
use markers::{FootnoteLabel, FootnoteMarker, MarkerStyle};
use notes::NoteEntry;
use source_list::EntryForm;

/// A note keeps this many citations.
const MAX_CITATIONS_IN_NOTE: usize = 8;
/// A statement takes this many citations from notes. A further marker is reported as unresolved.
const MAX_ATTACHED_CITATIONS: usize = 64;
/// A report shows this many characters of a note that cites no line.
const MAX_SHOWN_CHARS: usize = 80;

/// The notes of one document. Lines are counted from 1.
#[derive(Default)]
pub struct Footnotes {
    notes: HashMap<FootnoteLabel, Footnote>,
    /// The lines that are notes or entries of a source list, and make no claim.
    note_lines: HashSet<usize>,
    /// The lines of the notes that a marker refers to.
    referenced_lines: HashSet<usize>,
}

#[derive(Default)]
struct Footnote {
    citations: Vec<ParsedCitation>,
    /// The note's words, which a report shows if it cites nothing.
    text: String,
    /// Whether the note is labelled like `(1)`. Only then is a `(1)` in the text a marker.
    has_round_label: bool,
}

impl Footnotes {
    pub fn parse(text: &str, exists: &mut PathExists) -> Self {
        let entries: Vec<NoteEntry> = source_list::find_entries(text)
            .into_iter()
            .map(|entry| NoteEntry::parse(entry, exists))
            .filter(NoteEntry::is_note)
            .collect();
        let mut footnotes = Self::default();
        for note in &entries {
            footnotes.define(note);
        }
        let used_labels = footnotes.find_used_labels(text, &entries);
        footnotes.classify_lines(&entries, &used_labels);
        footnotes
    }

    /// Whether this line is a note or an entry of a source list, and makes no claim.
    pub fn is_note_line(&self, line: usize) -> bool {
        self.note_lines.contains(&line)
    }

    /// Whether a marker refers to the note on this line. The note's citations are then checked with
    /// the marker's claim.
    pub fn is_referenced(&self, line: usize) -> bool {
        self.referenced_lines.contains(&line)
    }

    /// Whether any marker refers to a note.
    pub fn has_referenced_notes(&self) -> bool {
        !self.referenced_lines.is_empty()
    }

    /// Cuts the markers out of the statement's text, and adds the citations of their notes.
    pub fn attach_citations(&self, statement: &mut CitedStatement) {
        let text = &statement.text;
        let markers = self.find_citing_markers(text);
        if markers.is_empty() {
            return;
        }

        let has_own_citations = !statement.citations.is_empty();
        let mut kept = String::new();
        let mut resume_at = 0;
        for (marker, context) in markers {
            // In "[1] claim ← a.md:3" the marker labels the line, and refers to nothing.
            let is_own_label = has_own_citations
                && context.is_at_text_start()
                && context.after.eat(" :").is_some();
            if !is_own_label {
                self.add_citations(
                    &marker,
                    &text[marker.range.clone()],
                    &mut statement.citations,
                );
            }
            kept.push_str(&text[resume_at.min(marker.range.start)..marker.range.start]);
            resume_at = cut_marker(&mut kept, text, &marker);
        }
        kept.push_str(&text[resume_at..]);
        statement.text = strip::tidy_text(&kept, true);
    }

    /// Files an entry under its label. A label that is defined twice, as in a list for each
    /// section, stands for both notes.
    fn define(&mut self, new: &NoteEntry) {
        let Some(label) = &new.entry.label else {
            return;
        };
        let note = self.notes.entry(label.clone()).or_default();
        let room = MAX_CITATIONS_IN_NOTE.saturating_sub(note.citations.len());
        note.citations
            .extend(new.citations.iter().take(room).cloned());
        note.text = truncate_chars(&new.words, MAX_SHOWN_CHARS);
        if new.entry.form == EntryForm::Marked(MarkerStyle::Round) {
            note.has_round_label = true;
        }
    }

    /// Returns the labels of the notes that a marker refers to. A note's own label does not count.
    fn find_used_labels(&self, text: &str, entries: &[NoteEntry]) -> HashSet<FootnoteLabel> {
        let mut used_labels = HashSet::new();
        if self.notes.is_empty() {
            return used_labels;
        }
        let labelled_lines: HashSet<usize> = entries
            .iter()
            .filter(|note| note.entry.label.is_some())
            .map(|note| note.entry.first_line)
            .collect();
        for (number, line) in (1..).zip(text.lines()) {
            if !labelled_lines.contains(&number) {
                self.add_labels_used_in(line, &mut used_labels);
            }
        }
        for note in entries {
            self.add_labels_used_in(&note.words, &mut used_labels);
        }
        used_labels
    }

    fn add_labels_used_in(&self, text: &str, used_labels: &mut HashSet<FootnoteLabel>) {
        for (marker, _) in self.find_citing_markers(text) {
            let defined_labels = marker
                .labels
                .iter()
                .filter_map(|label| self.defined_label(label));
            used_labels.extend(defined_labels.cloned());
        }
    }

    /// Records which lines are only notes. A line with an entry that makes a claim is not.
    fn classify_lines(&mut self, entries: &[NoteEntry], used_labels: &HashSet<FootnoteLabel>) {
        let mut claim_lines = HashSet::new();
        for note in entries {
            let lines = note.entry.first_line..=note.entry.last_line;
            let label = note.entry.label.as_ref();
            let is_referenced = label.is_some_and(|label| used_labels.contains(label));
            let is_in_used_list = label.is_some() && !used_labels.is_empty();
            if note.makes_claim(is_referenced) {
                claim_lines.extend(lines);
            } else if is_referenced {
                self.referenced_lines.extend(lines.clone());
                self.note_lines.extend(lines);
            } else if note.names_source() || is_in_used_list {
                self.note_lines.extend(lines);
            }
        }
        self.note_lines.retain(|line| !claim_lines.contains(line));
    }

    fn note_for(&self, label: &FootnoteLabel) -> Option<&Footnote> {
        self.notes.get(self.defined_label(label)?)
    }

    /// Returns the label under which the note for `label` is defined. `[1]`, `[Source 1]` and
    /// `[출처 1]` stand for each other.
    fn defined_label(&self, label: &FootnoteLabel) -> Option<&FootnoteLabel> {
        if let Some((exact, _)) = self.notes.get_key_value(label) {
            return Some(exact);
        }
        if self.notes.is_empty() || !label.is_numbered_source() {
            return None;
        }
        let synonyms = CITATION_WORDS.label_synonyms.iter().map(String::as_str);
        for word in [""].into_iter().chain(synonyms) {
            let synonym = FootnoteLabel {
                word: word.to_owned(),
                number: label.number,
            };
            if let Some((defined, _)) = self.notes.get_key_value(&synonym) {
                return Some(defined);
            }
        }
        None
    }

    /// Returns the markers of `text` that are citations, whether or not a note defines them.
    fn find_citing_markers<'a>(&self, text: &'a str) -> Vec<(FootnoteMarker, MarkerContext<'a>)> {
        let mut citing = Vec::new();
        let candidates = markers::find_markers(text);
        for run in candidates.chunk_by(|left, right| are_adjacent(text, left, right)) {
            let (Some(first), Some(last)) = (run.first(), run.last()) else {
                continue;
            };
            let context = MarkerContext {
                before: TextCursor::new(text, first.range.start),
                after: TextCursor::new(text, last.range.end),
            };
            // In the reference link `[340][a]` only the last pair of brackets is a label.
            let is_link = last.style == MarkerStyle::Square
                && last
                    .labels
                    .iter()
                    .all(|label| label.number.is_none() && self.notes.contains_key(label));
            for (index, marker) in run.iter().enumerate() {
                let is_link_text = is_link
                    && index + 1 < run.len()
                    && marker
                        .labels
                        .iter()
                        .all(|label| self.note_for(label).is_none());
                if !is_link_text && self.is_citation(marker, context) {
                    citing.push((marker.clone(), context));
                }
            }
        }
        citing
    }

    fn is_citation(&self, marker: &FootnoteMarker, context: MarkerContext) -> bool {
        if marker_context::is_index_or_exponent(marker, context) {
            return false;
        }
        let notes: Option<Vec<&Footnote>> = marker
            .labels
            .iter()
            .map(|label| self.note_for(label))
            .collect();
        let Some(notes) = notes else {
            return marker_context::is_undefined_citation(marker, context);
        };

        let notes_have_citations = notes.iter().any(|note| !note.citations.is_empty());
        match marker.style {
            MarkerStyle::Caret => true,
            MarkerStyle::Square | MarkerStyle::Superscript => {
                !context.opens_line() || notes_have_citations
            }
            MarkerStyle::Round => {
                marker.all_labels_have_words() || notes.iter().all(|note| note.has_round_label)
            }
            MarkerStyle::Sign => notes_have_citations && context.suits_footnote_sign(),
        }
    }

    /// Adds the citations of the marker's notes, and an unresolved citation for each label that
    /// leads to none. `written` is the marker's text.
    fn add_citations(
        &self,
        marker: &FootnoteMarker,
        written: &str,
        citations: &mut Vec<ParsedCitation>,
    ) {
        for label in &marker.labels {
            if citations.len() > MAX_ATTACHED_CITATIONS {
                break;
            }
            let note = self.note_for(label);
            if let Some(note) = note
                && !note.citations.is_empty()
                && citations.len() < MAX_ATTACHED_CITATIONS
            {
                citations.extend_from_slice(&note.citations);
                continue;
            }

            let name = match label.number {
                Some(number) if marker.labels.len() > 1 => format!("[{}{number}]", label.word),
                _ => written.to_owned(),
            };
            let note_text = note.map_or("", |note| &note.text);
            citations.push(ParsedCitation {
                range: marker.range.clone(),
                written: format!("{name} {note_text}").trim_end().to_owned(),
                target: CitationTarget::Unresolved,
            });
        }
    }
}

/// Whether two markers of `text` form a run, as in `[1][2]` and `[1],[2]`.
fn are_adjacent(text: &str, left: &FootnoteMarker, right: &FootnoteMarker) -> bool {
    left.style == right.style && matches!(&text[left.range.end..right.range.start], "" | ",")
}

/// Cuts `marker` out of `text`, given what has been `kept` of the text before it. Returns the
/// offset at which the text resumes.
fn cut_marker(kept: &mut String, text: &str, marker: &FootnoteMarker) -> usize {
    // The words of a reference link, `[words][label]`, are part of the sentence.
    if kept.ends_with(']') {
        strip::unwrap_link_text(kept);
        return marker.range.end;
    }
    // In `[several words]` the words are both the label and part of the sentence.
    let written = &text[marker.range.clone()];
    if marker.style == MarkerStyle::Square
        && written.contains(' ')
        && marker.labels.iter().all(|label| label.number.is_none())
    {
        kept.push_str(written.trim_matches(['[', ']']));
        return marker.range.end;
    }

    let rest = strip::cut_around_marker(kept, TextCursor::new(text, marker.range.end));
    if rest.next_is(|c| c.is_ascii_alphanumeric()) {
        kept.push(' ');
    }
    rest.offset
}
