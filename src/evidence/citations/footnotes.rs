//! Joins footnote markers to the notes that hold their citations.
//!
//! `source_list` finds the lines that may be notes, and `marker` finds what may be markers. A marker that leads to
//! no citation stays with its claim as [`Target::Unresolved`], so that it is reported.

use std::collections::{HashMap, HashSet};

use super::footnote_markers::{
    self, FootnoteLabel, FootnoteMarker, MarkerStyle, MarkerSurroundings,
};
use super::locator::{can_end_citation, skip_spaces};
use super::source_list::{self, SourceListEntry, SourceListEntryForm};
use super::{CitationTarget, ParsedCitation, PathExists};
use crate::base::text::truncate_chars;
use crate::evidence::citations;
use crate::evidence::claims::statement::{self, CitedStatement};
use crate::evidence::lexicon::{CITATION_WORDS, VALUE_WORDS};
use crate::evidence::values::cursor::TextCursor;

/// A note keeps this many citations.
const MOST_IN_NOTE: usize = 8;
/// A statement takes this many citations from notes. Markers beyond that are reported as unresolved.
const MOST_ATTACHED: usize = 64;
/// A report shows this many characters of a note that cites no line.
const SHOWN_CHARS: usize = 80;

#[derive(Default)]
pub struct Footnotes {
    notes: HashMap<FootnoteLabel, Footnote>,
    /// The lines that are notes or source-list entries, and no claims.
    lines: HashSet<usize>,
    /// Those of them that a marker refers to.
    referenced: HashSet<usize>,
}

#[derive(Default)]
struct Footnote {
    cites: Vec<ParsedCitation>,
    /// What it says, to be shown if it cites nothing.
    text: String,
    /// Whether it is labelled `(1)`. Only then is a `(1)` in the text a marker.
    round: bool,
}

/// An entry, split into its citations and its other words.
struct ParsedSourceListEntry {
    entry: SourceListEntry,
    cites: Vec<ParsedCitation>,
    words: String,
    /// Whether an arrow or a quotation offers its words for checking.
    offered: bool,
}

impl Footnotes {
    pub fn parse(text: &str, exists: &mut PathExists) -> Self {
        let candidates = source_list::find_entries(text)
            .into_iter()
            .map(|entry| ParsedSourceListEntry::new(entry, exists));
        let entries: Vec<ParsedSourceListEntry> =
            candidates.filter(ParsedSourceListEntry::is_note).collect();
        let mut footnotes = Self::default();
        for read in &entries {
            footnotes.add(read);
        }
        let used = footnotes.labels_used(text, &entries);
        let mut claims = HashSet::new();
        for read in &entries {
            let lines = read.entry.line..=read.entry.last_line;
            let is_referenced = read
                .entry
                .label
                .as_ref()
                .is_some_and(|label| used.contains(label));
            let is_in_used_list = read.entry.label.is_some() && !used.is_empty();
            let names_source =
                !read.cites.is_empty() || read.words.split_whitespace().any(is_file_name);
            if read.offered || has_figure(&read.words) || !is_referenced && is_sentence(&read.words)
            {
                claims.extend(lines);
            } else if is_referenced {
                footnotes.referenced.extend(lines.clone());
                footnotes.lines.extend(lines);
            } else if names_source || is_in_used_list {
                footnotes.lines.extend(lines);
            }
        }
        footnotes.lines.retain(|line| !claims.contains(line));
        footnotes
    }

    /// Whether this line, counted from 1, is a note or a source-list entry, and no claim.
    pub fn is_note_line(&self, line: usize) -> bool {
        self.lines.contains(&line)
    }

    /// Whether a marker refers to the note on this line, so that its citations are checked with that claim.
    pub fn is_referenced(&self, line: usize) -> bool {
        self.referenced.contains(&line)
    }

    /// Whether any marker refers to a note.
    pub fn has_referenced_notes(&self) -> bool {
        !self.referenced.is_empty()
    }

    /// Cuts the markers from the statement's text, and adds their citations.
    pub fn attach_citations(&self, statement: &mut CitedStatement) {
        let text = &statement.text;
        let markers = self.markers(text);
        if markers.is_empty() {
            return;
        }
        let has_own_cites = !statement.citations.is_empty();
        let mut kept = String::new();
        let mut from = 0;
        for (marker, around) in markers {
            let written = &text[marker.range.clone()];
            kept.push_str(&text[from.min(marker.range.start)..marker.range.start]);
            from = marker.range.end;
            let is_own_label =
                has_own_cites && around.is_at_text_start() && around.after.eat(" :").is_some();
            if !is_own_label {
                self.add_cites(&marker, written, &mut statement.citations);
            }
            if kept.ends_with(']') {
                // This is a reference link, `[words][label]`, whose words are part of the sentence.
                statement::unwrap_link_text(&mut kept);
            } else if marker.style == MarkerStyle::Square
                && written.contains(' ')
                && marker.labels.iter().all(|label| label.number.is_none())
            {
                // So are those of `[several words]`, where they are the label too.
                kept.push_str(written.trim_matches(['[', ']']));
            } else {
                from = statement::cut_marker(&mut kept, TextCursor::new(text, from)).offset;
                if TextCursor::new(text, from).next_is(|c| c.is_ascii_alphanumeric()) {
                    kept.push(' ');
                }
            }
        }
        kept.push_str(&text[from..]);
        statement.text = statement::tidy_text(&kept, true);
    }

    fn add(&mut self, read: &ParsedSourceListEntry) {
        let Some(label) = &read.entry.label else {
            return;
        };
        // A label that is defined twice, as in a list for each section, stands for both notes.
        let note = self.notes.entry(label.clone()).or_default();
        note.cites.extend(
            read.cites
                .iter()
                .take(MOST_IN_NOTE.saturating_sub(note.cites.len()))
                .cloned(),
        );
        note.text = truncate_chars(&read.words, SHOWN_CHARS);
        note.round |= read.entry.form == SourceListEntryForm::Marked(MarkerStyle::Round);
    }

    /// The note for `label`. `[1]`, `[Source 1]` and `[출처 1]` stand for each other.
    fn note(&self, label: &FootnoteLabel) -> Option<(&FootnoteLabel, &Footnote)> {
        let exact = self.notes.get_key_value(label);
        if exact.is_some() || self.notes.is_empty() || !label.is_numbered_source() {
            return exact;
        }
        let words =
            std::iter::once("").chain(CITATION_WORDS.label_synonyms.iter().map(String::as_str));
        let mut spellings = words.map(|word| FootnoteLabel {
            word: word.to_owned(),
            number: label.number,
        });
        spellings.find_map(|spelling| self.notes.get_key_value(&spelling))
    }

    /// The labels of the notes that a marker refers to. A note's own label does not count.
    fn labels_used(&self, text: &str, entries: &[ParsedSourceListEntry]) -> HashSet<FootnoteLabel> {
        let mut used = HashSet::new();
        if self.notes.is_empty() {
            return used;
        }
        let labelled: HashSet<usize> = entries
            .iter()
            .filter(|read| read.entry.label.is_some())
            .map(|read| read.entry.line)
            .collect();
        let others = (1..)
            .zip(text.lines())
            .filter(|(line, _)| !labelled.contains(line))
            .map(|(_, text)| text);
        for text in others.chain(entries.iter().map(|read| read.words.as_str())) {
            for (marker, _) in self.markers(text) {
                used.extend(
                    marker
                        .labels
                        .iter()
                        .filter_map(|label| self.note(label))
                        .map(|(label, _)| label.clone()),
                );
            }
        }
        used
    }

    /// The markers of `text` that are citations, defined or not.
    fn markers<'a>(&self, text: &'a str) -> Vec<(FootnoteMarker, MarkerSurroundings<'a>)> {
        let mut found = Vec::new();
        let shapes = footnote_markers::find_markers(text);
        let touch = |left: &FootnoteMarker, right: &FootnoteMarker| {
            left.style == right.style
                && matches!(&text[left.range.end..right.range.start], "" | ",")
        };
        for run in shapes.chunk_by(touch) {
            let (Some(first), Some(last)) = (run.first(), run.last()) else {
                continue;
            };
            let around = MarkerSurroundings {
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
                    && marker.labels.iter().all(|label| self.note(label).is_none());
                if !is_link_text && self.is_citation(marker, around) {
                    found.push((marker.clone(), around));
                }
            }
        }
        found
    }

    fn is_citation(&self, marker: &FootnoteMarker, around: MarkerSurroundings) -> bool {
        if marker.is_index_or_exponent(around) {
            return false;
        }
        let notes: Option<Vec<&Footnote>> = marker
            .labels
            .iter()
            .map(|label| Some(self.note(label)?.1))
            .collect();
        let opens_line =
            around.is_at_text_start() && skip_spaces(around.after).next_is(char::is_alphanumeric);
        let Some(notes) = notes else {
            // A number at the start of a line counts the lines.
            let is_subject = around.after.eat_word(&CITATION_WORDS.tails).is_some();
            return (!opens_line || is_subject) && marker.looks_like_citation(around)
                || is_broken_link(marker, around);
        };
        let has_word = marker.labels.iter().all(|label| !label.word.is_empty());
        let cites_something = notes.iter().any(|note| !note.cites.is_empty());
        match marker.style {
            MarkerStyle::Caret => true,
            MarkerStyle::Square | MarkerStyle::Superscript => !opens_line || cites_something,
            MarkerStyle::Round => has_word || notes.iter().all(|note| note.round),
            // "① first, ② second" counts the parts of a sentence.
            MarkerStyle::Sign => {
                let touches_word = around
                    .before
                    .previous_is(|c| !c.is_whitespace() && c != '-');
                let is_decimal = around.before.previous_is(|c| ".,:".contains(c))
                    && around
                        .before
                        .skip_back_while(|c| ".,:".contains(c))
                        .previous_is(|c| c.is_ascii_digit());
                cites_something && !is_decimal && (touches_word || can_end_citation(around.after))
            }
        }
    }

    fn add_cites(&self, marker: &FootnoteMarker, written: &str, cites: &mut Vec<ParsedCitation>) {
        for label in &marker.labels {
            let note = self.note(label).map(|(_, note)| note);
            if let Some(note) =
                note.filter(|note| !note.cites.is_empty() && cites.len() < MOST_ATTACHED)
            {
                cites.extend_from_slice(&note.cites);
                continue;
            }
            let name = match label.number {
                Some(number) if marker.labels.len() > 1 => format!("[{}{number}]", label.word),
                _ => written.to_owned(),
            };
            let written = format!("{name} {}", note.map_or("", |note| &note.text))
                .trim_end()
                .to_owned();
            if cites.len() <= MOST_ATTACHED {
                cites.push(ParsedCitation {
                    range: marker.range.clone(),
                    written,
                    target: CitationTarget::Unresolved,
                });
            }
        }
    }
}

/// Whether an undefined label ends a reference link, as in `[the report][r]`. Tags such as `[PM][urgent]` do not.
fn is_broken_link(marker: &FootnoteMarker, around: MarkerSurroundings) -> bool {
    let Some(before) = around.before.text[..marker.range.start].strip_suffix(']') else {
        return false;
    };
    let end = TextCursor::new(before, before.len());
    let start = end.skip_back_while(|c| c != '[');
    let words = start.text_until(end);
    let is_inside_sentence = start.before().ends_with(" [") && !around.is_at_text_start();
    marker.style == MarkerStyle::Square
        && is_inside_sentence
        && words.len() > 2
        && words.contains(|c: char| c.is_ascii_lowercase())
}

impl ParsedSourceListEntry {
    fn new(entry: SourceListEntry, exists: &mut PathExists) -> Self {
        let statements = statement::split_statements(&entry.body, false, exists);
        let pointed = statements
            .iter()
            .any(|statement| statement.has_arrow && !statement.text.is_empty());
        // Any address in a note is its source, though `split` takes a bare one for a value.
        let mut cites = citations::find_citations(&entry.body, exists);
        let last_end = cites.last().map_or(entry.body.len(), |cite| cite.range.end);
        let quotes = entry.form != SourceListEntryForm::Definition
            && entry.body[last_end..].contains(['"', '“', '「']);
        let words = statement::strip_citations(&entry.body, 0..entry.body.len(), &cites);
        let has_file = cites
            .iter()
            .any(|cite| matches!(cite.target, CitationTarget::File { .. }));
        if has_file {
            cites.retain(|cite| cite.target != CitationTarget::Url);
        }
        Self {
            offered: pointed || quotes && has_file,
            entry,
            cites,
            words,
        }
    }

    /// Outside a source list, a line with a number or a tag before it is most often an ordinary line.
    fn is_note(&self) -> bool {
        let SourceListEntry {
            label,
            form,
            is_under_sources_heading: listed,
            ..
        } = &self.entry;
        let has_number = label.as_ref().is_some_and(|label| label.number.is_some());
        let is_numbered_source = label
            .as_ref()
            .is_some_and(FootnoteLabel::is_numbered_source);
        let cites = !self.cites.is_empty();
        let only_cites = cites && self.words.is_empty();
        match form {
            SourceListEntryForm::Definition => {
                cites || *listed || has_number || self.words.split_whitespace().any(is_file_name)
            }
            SourceListEntryForm::Marked(MarkerStyle::Caret) => true,
            SourceListEntryForm::Marked(MarkerStyle::Square) if !has_number => {
                only_cites || *listed && cites && !self.offered
            }
            SourceListEntryForm::Marked(MarkerStyle::Square | MarkerStyle::Superscript) => {
                *listed
                    || cites
                    || is_numbered_source && self.words.split_whitespace().any(is_file_name)
            }
            SourceListEntryForm::Marked(MarkerStyle::Round | MarkerStyle::Sign) => {
                *listed || cites && !self.offered && !is_sentence(&self.words)
            }
            SourceListEntryForm::Item => *listed || only_cites,
        }
    }
}

fn is_file_name(word: &str) -> bool {
    citations::looks_like_file_name(word.trim_matches(|c: char| !c.is_alphanumeric()))
}

/// Whether `words` hold a number that a title would not: a title has years, dates, pages and versions.
fn has_figure(words: &str) -> bool {
    let mut at = TextCursor::new(words, 0);
    while let Some(next) = at.peek() {
        if !next.is_ascii_digit() {
            at = at.skip(next.len_utf8());
            continue;
        }
        let end = at.skip_while(|c| c.is_ascii_digit() || ".-–/".contains(c));
        let is_year = at
            .eat_digits(4, 4)
            .is_some_and(|(year, _)| (1900..2100).contains(&year));
        let is_in_name = at.previous_is(|c| c.is_ascii_alphabetic() || "_-#".contains(c))
            || end.previous_is(|c| c == '.') && end.next_is(char::is_alphabetic);
        let word_before = at.skip_back_while(|c| " .".contains(c)).previous_word();
        let is_part = CITATION_WORDS.part_before.contains(word_before)
            || CITATION_WORDS
                .part_before
                .contains(&format!("{word_before}."));
        let is_date = VALUE_WORDS.months.contains(word_before)
            || skip_spaces(end).eat_word(&VALUE_WORDS.months).is_some();
        let is_titled = end.eat_word(&CITATION_WORDS.part_after).is_some()
            || end.eat_word(&CITATION_WORDS.title_counters).is_some();
        if !(is_year || is_in_name || is_part || is_date || is_titled) {
            return true;
        }
        at = end;
    }
    false
}

/// Whether `words` state something, as against naming a document.
fn is_sentence(words: &str) -> bool {
    let bare = words.trim_end_matches(|c: char| !c.is_alphanumeric());
    CITATION_WORDS
        .sentence_endings
        .iter()
        .any(|ending| bare.ends_with(ending))
        || words
            .split_whitespace()
            .any(|word| CITATION_WORDS.sentence_words.contains(word))
}
