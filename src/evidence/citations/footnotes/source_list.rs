//! Finds the lines of a document that may define footnotes or list its sources.
//!
//! Those are the lines that start with a label, such as `[1]` or `1.`, and the lines under a
//! heading such as "Sources".

use std::mem;

use super::markers::{self, FootnoteLabel, MarkerStyle};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// A line, or a part of one, that may be a note. `notes` decides from what it cites.
pub struct SourceListEntry {
    pub first_line: usize,
    /// The last of the indented lines that continue the entry, or else `first_line`.
    pub last_line: usize,
    pub label: Option<FootnoteLabel>,
    pub form: EntryForm,
    /// Whether the entry stands under a heading such as "Sources".
    pub is_under_sources_heading: bool,
    /// The text after the label.
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryForm {
    /// `[a]: …`, as Markdown defines a link.
    LinkDefinition,
    /// The entry starts with a marker, as `[1] …` and `[^a]: …` do.
    Marked(MarkerStyle),
    /// `1. …`, a bullet or a table row.
    Item,
}

pub fn find_entries(text: &str) -> Vec<SourceListEntry> {
    let mut collector = EntryCollector::default();
    for (number, line) in (1..).zip(text.lines()) {
        let unquoted = line.trim_start_matches('>');
        if unquoted.trim().is_empty() {
            collector.follows_blank_line = true;
        } else {
            collector.add_line(number, unquoted);
            collector.follows_blank_line = false;
        }
    }
    collector.entries
}

#[derive(Default)]
struct EntryCollector {
    entries: Vec<SourceListEntry>,
    /// While a source list is open, its entries are indented at least this far.
    list_indent: Option<usize>,
    list_has_entries: bool,
    follows_blank_line: bool,
}

impl EntryCollector {
    fn add_line(&mut self, number: usize, line: &str) {
        let indent = line.len() - line.trim_start().len();
        let content = line.trim();
        let after_bullet = strip_bullet(content);
        let mut text = after_bullet.unwrap_or(content);

        let after_heading = strip_sources_heading(text);
        let is_heading = after_heading.is_some();
        if let Some(rest) = after_heading {
            text = rest;
            self.list_has_entries = false;
            self.list_indent = if !rest.is_empty() {
                // The sources are on the heading's own line.
                None
            } else if after_bullet.is_some() {
                Some(indent + 1)
            } else {
                Some(0)
            };
        }

        let labelled = parse_labelled_line(text, self.list_indent.is_some());
        let is_item = after_bullet.is_some() || labelled.is_some() || content.starts_with('|');
        let is_outdented =
            labelled.is_none() && self.list_indent.is_some_and(|least| indent < least);
        let starts_paragraph = self.follows_blank_line && !is_item && self.list_has_entries;
        if !is_heading && (content.starts_with('#') || is_outdented || starts_paragraph) {
            self.list_indent = None;
        }

        let is_under_sources_heading = self.list_indent.is_some() || is_heading;
        let new_entry = |label, form, body: &str| SourceListEntry {
            first_line: number,
            last_line: number,
            label,
            form,
            is_under_sources_heading,
            body: body.to_owned(),
        };
        if let Some(LabelledLine { label, form, body }) = labelled {
            self.list_has_entries = true;
            self.add_labelled_entries(new_entry(Some(label), form, body));
        } else if !is_item
            && let Some(previous) = self.entries.last_mut()
            && previous.is_continued_by(number, indent)
        {
            previous.body.push(' ');
            previous.body.push_str(text);
            previous.last_line = number;
        } else if is_under_sources_heading && !is_heading {
            self.list_has_entries = true;
            self.entries.push(new_entry(None, EntryForm::Item, text));
        }
    }

    /// Adds `entry`, or its parts if its line holds several notes: `[1] a.md:2 [2] b.md:3`.
    fn add_labelled_entries(&mut self, mut entry: SourceListEntry) {
        let body = entry.body.replace("<br>", " ");
        let mut part_start = 0;
        for marker in markers::find_markers(&body) {
            let next_label = entry.label.as_ref().map(FootnoteLabel::successor);
            let starts_next_note = entry.form == EntryForm::Marked(marker.style)
                && marker.labels == next_label.as_slice()
                && body[marker.range.end..].contains(char::is_alphanumeric);
            if starts_next_note {
                self.entries.push(SourceListEntry {
                    label: mem::replace(&mut entry.label, next_label),
                    body: body[part_start..marker.range.start].to_owned(),
                    ..entry
                });
                part_start = marker.range.end;
            }
        }
        entry.body = body[part_start..].to_owned();
        self.entries.push(entry);
    }
}

impl SourceListEntry {
    /// Whether the line with this number and indent is the rest of the entry, as an address under
    /// a title is.
    fn is_continued_by(&self, line: usize, indent: usize) -> bool {
        line == self.last_line + 1
            && indent > 1
            && self.label.is_some()
            && (self.is_under_sources_heading || self.form != EntryForm::Item)
    }
}

fn strip_bullet(line: &str) -> Option<&str> {
    let rest = line.strip_prefix(['-', '*', '+', '•', '·'])?;
    if rest.starts_with(' ') {
        Some(rest.trim_start())
    } else {
        None
    }
}

/// If the line starts with a heading such as "## Sources" or "**Sources:**", returns the rest.
fn strip_sources_heading(line: &str) -> Option<&str> {
    let start = TextCursor::new(line, 0).skip_while(|c| !c.is_alphabetic());
    // "1. Source: a.md:3" is an entry.
    if start.before().contains(char::is_numeric) && !line.starts_with(['#', '*']) {
        return None;
    }
    let first_word_end = start.eat_word(&CITATION_WORDS.source_headings)?;

    // The heading may have a second word, as in "출처 (Sources)" and "Notes and references".
    let mut second_word = first_word_end.skip_while(|c| " (/&".contains(c));
    if let Some(after_joiner) = second_word.eat_word(&CITATION_WORDS.joiners) {
        second_word = after_joiner.skip_two_spaces();
    }
    let end = second_word
        .eat_word(&CITATION_WORDS.source_headings)
        .unwrap_or(first_word_end);

    let after_punctuation = end.skip_while(|c| " *_:：|)]】>".contains(c));
    let rest = after_punctuation.rest();
    let is_set_off =
        rest.is_empty() || end.text_until(after_punctuation).contains([':', '：', '|']);
    // "[source]: a.md#L3" defines a link.
    let defines_link = end.rest().starts_with("]: ");
    if is_set_off && !defines_link {
        Some(rest)
    } else {
        None
    }
}

struct LabelledLine<'a> {
    label: FootnoteLabel,
    form: EntryForm,
    body: &'a str,
}

/// Splits a line into the label that it starts with and the text after that.
fn parse_labelled_line(line: &str, is_in_list: bool) -> Option<LabelledLine<'_>> {
    let start = TextCursor::new(line, 0).skip_while(|c| "|*_ ".contains(c));
    let Some(mut marker) = markers::parse_marker(start).filter(|marker| marker.labels.len() == 1)
    else {
        return parse_numbered_item(start, is_in_list);
    };

    let end = TextCursor::new(line, marker.range.end).skip_while(|c| "*_".contains(c));
    // "[1]에 따르면" starts a sentence.
    let has_particle = end.next_is(|c| c.is_alphabetic() && !c.is_ascii()) && end.is_at_word_end();
    if has_particle {
        return None;
    }
    let form = if marker.style == MarkerStyle::Square && end.eat(":").is_some() {
        EntryForm::LinkDefinition
    } else {
        EntryForm::Marked(marker.style)
    };
    Some(LabelledLine {
        label: marker.labels.pop()?,
        form,
        body: end.skip_while(|c| " :.|".contains(c)).rest(),
    })
}

/// Parses a line that starts with "1.", "주1)", "Source 1:" or a number in a table's first cell. In
/// a source list the label may also have any one letter, as in "R1:".
fn parse_numbered_item(start: TextCursor<'_>, is_in_list: bool) -> Option<LabelledLine<'_>> {
    let digits = start.skip_while(|c| c.is_alphabetic() || c == ' ');
    let (_, label_end) = digits.eat_digits(1, 3)?;
    let label = markers::parse_numbered_labels(start.text_until(label_end))?.pop()?;
    let is_label = label.is_numbered_source() || (is_in_list && label.word.len() == 1);
    if !is_label {
        return None;
    }
    let body = label_end
        .skip_while(|c| " *".contains(c))
        .eat(".):|")?
        .skip_while(|c| c == '*')
        .eat(" ")?;
    Some(LabelledLine {
        label,
        form: EntryForm::Item,
        body: body.rest().trim_start(),
    })
}
