//! Decides whether an entry of a source list is a note, and whether it also makes a claim.

use std::ops::Range;

use super::markers::{FootnoteLabel, MarkerStyle};
use super::source_list::{EntryForm, SourceListEntry};
use crate::evidence::citations::locator::skip_spaces;
use crate::evidence::citations::path::looks_like_file_name;
use crate::evidence::citations::strip::strip_citations;
use crate::evidence::citations::{
    ParsedCitation, PathExists, RowKind, find_citations, split_statements,
};
use crate::evidence::lexicon::{CITATION_WORDS, VALUE_WORDS};
use crate::evidence::values::cursor::TextCursor;

/// A number in this range is taken for a year.
const YEARS: Range<u32> = 1900..2100;

/// An entry, split into its citations and its other words.
pub struct NoteEntry {
    pub entry: SourceListEntry,
    pub citations: Vec<ParsedCitation>,
    pub words: String,
    /// Whether an arrow or a quotation presents the words as something that the source says.
    is_attributed: bool,
}

impl NoteEntry {
    pub fn parse(entry: SourceListEntry, exists: &mut PathExists) -> Self {
        let body = &entry.body;
        let has_arrow_claim = split_statements(body, RowKind::Prose, exists)
            .iter()
            .any(|statement| statement.has_arrow && !statement.text.is_empty());

        // Any URL in a note is its source. `split_statements` would take a bare one for a value.
        let mut citations = find_citations(body, exists);
        let words = strip_citations(body, 0..body.len(), &citations);
        let citations_end = citations
            .last()
            .map_or(body.len(), |citation| citation.range.end);
        let ends_with_quotation = entry.form != EntryForm::LinkDefinition
            && body[citations_end..].contains(['"', '“', '「']);

        let cites_file = citations.iter().any(ParsedCitation::is_file);
        if cites_file {
            citations.retain(|citation| !citation.is_url());
        }
        Self {
            entry,
            citations,
            words,
            is_attributed: has_arrow_claim || (ends_with_quotation && cites_file),
        }
    }

    /// Whether the entry is a note. Outside a source list, a line that starts with a number or a
    /// tag is most often an ordinary line.
    pub fn is_note(&self) -> bool {
        let label = self.entry.label.as_ref();
        let has_number = label.is_some_and(|label| label.number.is_some());
        let is_numbered_source = label.is_some_and(FootnoteLabel::is_numbered_source);
        let is_listed = self.entry.is_under_sources_heading;
        let has_citations = !self.citations.is_empty();
        let has_only_citations = has_citations && self.words.is_empty();
        match self.entry.form {
            EntryForm::LinkDefinition => is_listed || has_number || self.names_source(),
            EntryForm::Marked(MarkerStyle::Caret) => true,
            EntryForm::Marked(MarkerStyle::Square) if !has_number => {
                has_only_citations || (is_listed && has_citations && !self.is_attributed)
            }
            EntryForm::Marked(MarkerStyle::Square | MarkerStyle::Superscript) => {
                is_listed || has_citations || (is_numbered_source && self.names_source())
            }
            EntryForm::Marked(MarkerStyle::Round | MarkerStyle::Sign) => {
                is_listed || (has_citations && !self.is_attributed && !is_sentence(&self.words))
            }
            EntryForm::Item => is_listed || has_only_citations,
        }
    }

    /// Whether the note's words must be checked as a claim. `is_referenced` says that a marker
    /// refers to the note.
    pub fn makes_claim(&self, is_referenced: bool) -> bool {
        self.is_attributed
            || has_figure(&self.words)
            || (!is_referenced && is_sentence(&self.words))
    }

    /// Whether the entry has a citation or a file's name.
    pub fn names_source(&self) -> bool {
        !self.citations.is_empty() || self.words.split_whitespace().any(is_file_name)
    }
}

fn is_file_name(word: &str) -> bool {
    looks_like_file_name(word.trim_matches(|c: char| !c.is_alphanumeric()))
}

/// Whether `words` hold a number that the title of a document would not.
fn has_figure(words: &str) -> bool {
    let mut cursor = TextCursor::new(words, 0);
    while let Some(next) = cursor.peek() {
        if !next.is_ascii_digit() {
            cursor = cursor.skip(next.len_utf8());
            continue;
        }
        let end = cursor.skip_while(|c| c.is_ascii_digit() || ".-–/".contains(c));
        if !is_title_number(cursor, end) {
            return true;
        }
        cursor = end;
    }
    false
}

/// Whether the number from `start` to `end` is a year, a date, a page, a version or part of a name.
fn is_title_number(start: TextCursor, end: TextCursor) -> bool {
    let word_before = start.skip_back_while(|c| " .".contains(c)).previous_word();
    let is_year = start
        .eat_digits(4, 4)
        .is_some_and(|(year, _)| YEARS.contains(&year));
    let is_in_name = start.previous_is(|c| c.is_ascii_alphabetic() || "_-#".contains(c))
        || (end.previous_is(|c| c == '.') && end.next_is(char::is_alphabetic));
    let follows_part_word = CITATION_WORDS.part_before.contains(word_before)
        || CITATION_WORDS
            .part_before
            .contains(&format!("{word_before}."));
    let is_date = VALUE_WORDS.months.contains(word_before)
        || skip_spaces(end).eat_word(&VALUE_WORDS.months).is_some();
    let has_title_suffix = end.eat_word(&CITATION_WORDS.part_after).is_some()
        || end.eat_word(&CITATION_WORDS.title_counters).is_some();
    is_year || is_in_name || follows_part_word || is_date || has_title_suffix
}

/// Whether `words` state something, as against naming a document.
fn is_sentence(words: &str) -> bool {
    let unpunctuated = words.trim_end_matches(|c: char| !c.is_alphanumeric());
    let has_sentence_ending = CITATION_WORDS
        .sentence_endings
        .iter()
        .any(|ending| unpunctuated.ends_with(ending));
    has_sentence_ending
        || words
            .split_whitespace()
            .any(|word| CITATION_WORDS.sentence_words.contains(word))
}
