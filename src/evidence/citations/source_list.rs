//! Finds the lines of a document that define footnotes or list its sources.

use super::footnote_markers::{self, FootnoteLabel, MarkerStyle};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// A line, or a part of one, that may be a note. `footnotes` decides from what it cites.
pub struct SourceListEntry {
    pub line: usize,
    /// The indented lines that continue it end here.
    pub last_line: usize,
    pub label: Option<FootnoteLabel>,
    pub form: SourceListEntryForm,
    /// Whether it stands under a heading such as "Sources".
    pub is_under_sources_heading: bool,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceListEntryForm {
    /// `[a]: …`, as Markdown defines a link.
    Definition,
    /// It starts with a marker, as `[1] …` and `[^a]: …` do.
    Marked(MarkerStyle),
    /// `1. …`, a bullet or a table row.
    Item,
}

pub fn find_entries(text: &str) -> Vec<SourceListEntry> {
    let mut entries: Vec<SourceListEntry> = Vec::new();
    // While a source list is open, its entries are indented at least this far.
    let mut list_indent: Option<usize> = None;
    let mut after_blank = false;
    let mut list_is_empty = true;
    for (line, raw) in (1..).zip(text.lines()) {
        let unquoted = raw.trim_start_matches('>');
        let content = unquoted.trim();
        if content.is_empty() {
            after_blank = true;
            continue;
        }
        let indent = unquoted.len() - unquoted.trim_start().len();
        let bullet = content
            .strip_prefix(['-', '*', '+', '•', '·'])
            .filter(|rest| rest.starts_with(' '));
        let mut rest = bullet.map_or(content, str::trim_start);
        let heading = past_heading(rest);
        if let Some(after) = heading {
            rest = after;
            list_is_empty = true;
            list_indent = match (after.is_empty(), bullet) {
                (false, _) => None,
                (true, Some(_)) => Some(indent + 1),
                (true, None) => Some(0),
            };
        }
        let labelled = past_label(rest, list_indent.is_some());
        let is_item = bullet.is_some() || labelled.is_some() || content.starts_with('|');
        let ends_list = content.starts_with('#')
            || list_indent.is_some_and(|least| indent < least && labelled.is_none())
            || after_blank && !is_item && !list_is_empty;
        if heading.is_none() && ends_list {
            list_indent = None;
        }
        after_blank = false;
        let listed = list_indent.is_some() || heading.is_some();
        if let Some((label, form, body)) = labelled {
            list_is_empty = false;
            push_labelled(
                &mut entries,
                SourceListEntry {
                    line,
                    last_line: line,
                    label: Some(label),
                    form,
                    is_under_sources_heading: listed,
                    body: body.to_owned(),
                },
            );
        } else if let Some(last) = entries
            .last_mut()
            .filter(|last| last.last_line + 1 == line && continues(last, indent, is_item))
        {
            last.body.extend([" ", rest]);
            last.last_line = line;
        } else if listed && heading.is_none() {
            list_is_empty = false;
            entries.push(SourceListEntry {
                line,
                last_line: line,
                label: None,
                form: SourceListEntryForm::Item,
                is_under_sources_heading: listed,
                body: rest.to_owned(),
            });
        }
    }
    entries
}

/// Whether an indented line is the rest of `entry`, as an address under a title is.
fn continues(entry: &SourceListEntry, indent: usize, is_item: bool) -> bool {
    entry.label.is_some()
        && indent > 1
        && !is_item
        && (entry.is_under_sources_heading || entry.form != SourceListEntryForm::Item)
}

/// What follows "Sources" on its line, however that word is set off.
fn past_heading(line: &str) -> Option<&str> {
    let mut start = TextCursor::new(line, 0).skip_while(|c| !c.is_alphabetic());
    if start.before().contains(|c: char| c.is_numeric()) && !line.starts_with(['#', '*']) {
        // "1. Source: a.md:3" is an entry.
        return None;
    }
    start = start.eat_word(&CITATION_WORDS.source_headings)?;
    // The heading may be given in two languages: "출처 (Sources)".
    let second = start.skip_while(|c| " (/&".contains(c));
    let second = second
        .eat_word(&CITATION_WORDS.joiners)
        .map_or(second, TextCursor::skip_two_spaces)
        .eat_word(&CITATION_WORDS.source_headings);
    let end = second.unwrap_or(start);
    let rest = end.skip_while(|c| " *_:：|)]】>".contains(c));
    let is_set_off = rest.rest().is_empty() || end.text_until(rest).contains([':', '：', '|']);
    // "[source]: a.md#L3" defines a link.
    if is_set_off && !end.rest().starts_with("]: ") {
        Some(rest.rest())
    } else {
        None
    }
}

/// The label that a line starts with, and the text after it. In a source list, a label may have any letter: `R1:`.
fn past_label(line: &str, listed: bool) -> Option<(FootnoteLabel, SourceListEntryForm, &str)> {
    let start = TextCursor::new(line, 0).skip_while(|c| "|*_ ".contains(c));
    if let Some(mut marker) =
        footnote_markers::parse_marker(start).filter(|marker| marker.labels.len() == 1)
    {
        let end = TextCursor::new(line, marker.range.end).skip_while(|c| "*_".contains(c));
        if end.next_is(char::is_alphabetic)
            && end.is_at_word_end()
            && !end.next_is(|c| c.is_ascii())
        {
            // "[1]에 따르면" starts a sentence.
            return None;
        }
        let is_definition = marker.style == MarkerStyle::Square && end.eat(":").is_some();
        let form = if is_definition {
            SourceListEntryForm::Definition
        } else {
            SourceListEntryForm::Marked(marker.style)
        };
        return Some((
            marker.labels.pop()?,
            form,
            end.skip_while(|c| " :.|".contains(c)).rest(),
        ));
    }
    // "1.", "주1)", "Source 1:" or a table's first cell.
    let digits = start.skip_while(|c| c.is_alphabetic() || c == ' ');
    let end = digits.eat_digits(1, 3)?.1;
    let label = footnote_markers::parse_numbered_labels(start.text_until(end))?
        .pop()
        .filter(|label| label.is_numbered_source() || listed && label.word.len() == 1)?;
    let body = end
        .skip_while(|c| " *".contains(c))
        .eat(".):|")?
        .skip_while(|c| c == '*')
        .eat(" ")?;
    Some((label, SourceListEntryForm::Item, body.rest().trim_start()))
}

/// Adds `entry`, or its parts if one line holds several notes: `[1] a.md:2 [2] b.md:3`.
fn push_labelled(entries: &mut Vec<SourceListEntry>, mut entry: SourceListEntry) {
    let body = std::mem::take(&mut entry.body).replace("<br>", " ");
    let mut start = 0;
    for marker in footnote_markers::find_markers(&body) {
        let next = entry.label.as_ref().map(|label| FootnoteLabel {
            number: label.number.map(|n| n + 1),
            ..label.clone()
        });
        let has_text_after = body[marker.range.end..].contains(char::is_alphanumeric);
        if entry.form == SourceListEntryForm::Marked(marker.style)
            && marker.labels == next.as_slice()
            && has_text_after
        {
            let part = body[start..marker.range.start].to_owned();
            entries.push(SourceListEntry {
                label: std::mem::replace(&mut entry.label, next),
                body: part,
                ..entry
            });
            start = marker.range.end;
        }
    }
    entries.push(SourceListEntry {
        body: body[start..].to_owned(),
        ..entry
    });
}
