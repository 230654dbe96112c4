//! Finds the lines of a document that define footnotes or list its sources.

use super::cursor::Cursor;
use super::lexicon::CITING;
use super::marker::{self, Label, Style};

/// A line, or a part of one, that may be a note. `footnotes` decides from what it cites.
pub struct Entry {
    pub line: usize,
    /// The indented lines that continue it end here.
    pub last_line: usize,
    pub label: Option<Label>,
    pub form: Form,
    /// Whether it stands under a heading such as "Sources".
    pub listed: bool,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `[a]: …`, as Markdown defines a link.
    Definition,
    /// It starts with a marker, as `[1] …` and `[^a]: …` do.
    Marked(Style),
    /// `1. …`, a bullet or a table row.
    Item,
}

pub fn entries(text: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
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
        let bullet = content.strip_prefix(['-', '*', '+', '•', '·']).filter(|rest| rest.starts_with(' '));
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
                Entry { line, last_line: line, label: Some(label), form, listed, body: body.to_owned() },
            );
        } else if let Some(last) =
            entries.last_mut().filter(|last| last.last_line + 1 == line && continues(last, indent, is_item))
        {
            last.body.extend([" ", rest]);
            last.last_line = line;
        } else if listed && heading.is_none() {
            list_is_empty = false;
            entries.push(Entry { line, last_line: line, label: None, form: Form::Item, listed, body: rest.to_owned() });
        }
    }
    entries
}

/// Whether an indented line is the rest of `entry`, as an address under a title is.
fn continues(entry: &Entry, indent: usize, is_item: bool) -> bool {
    entry.label.is_some() && indent > 1 && !is_item && (entry.listed || entry.form != Form::Item)
}

/// What follows "Sources" on its line, however that word is set off.
fn past_heading(line: &str) -> Option<&str> {
    let mut start = Cursor::new(line, 0).run(|c| !c.is_alphabetic());
    if start.before().contains(|c: char| c.is_numeric()) && !line.starts_with(['#', '*']) {
        // "1. Source: a.md:3" is an entry.
        return None;
    }
    start = start.past(&CITING.source_headings)?;
    // The heading may be given in two languages: "출처 (Sources)".
    let second = start.run(|c| " (/&".contains(c));
    let second = second.past(&CITING.joiners).map_or(second, Cursor::spaced).past(&CITING.source_headings);
    let end = second.unwrap_or(start);
    let rest = end.run(|c| " *_:：|)]】>".contains(c));
    let is_set_off = rest.rest().is_empty() || end.up_to(rest).contains([':', '：', '|']);
    // "[source]: a.md#L3" defines a link.
    if is_set_off && !end.rest().starts_with("]: ") { Some(rest.rest()) } else { None }
}

/// The label that a line starts with, and the text after it. In a source list, a label may have any letter: `R1:`.
fn past_label(line: &str, listed: bool) -> Option<(Label, Form, &str)> {
    let start = Cursor::new(line, 0).run(|c| "|*_ ".contains(c));
    if let Some(mut marker) = marker::at(start).filter(|marker| marker.labels.len() == 1) {
        let end = Cursor::new(line, marker.range.end).run(|c| "*_".contains(c));
        if end.sees(char::is_alphabetic) && end.ends_word() && !end.sees(|c| c.is_ascii()) {
            // "[1]에 따르면" starts a sentence.
            return None;
        }
        let is_definition = marker.style == Style::Square && end.eat(":").is_some();
        let form = if is_definition { Form::Definition } else { Form::Marked(marker.style) };
        return Some((marker.labels.pop()?, form, end.run(|c| " :.|".contains(c)).rest()));
    }
    // "1.", "주1)", "Source 1:" or a table's first cell.
    let digits = start.run(|c| c.is_alphabetic() || c == ' ');
    let end = digits.digits(1, 3)?.1;
    let label = marker::numbered(start.up_to(end))?
        .pop()
        .filter(|label| label.is_numbered_source() || listed && label.word.len() == 1)?;
    let body = end.run(|c| " *".contains(c)).eat(".):|")?.run(|c| c == '*').eat(" ")?;
    Some((label, Form::Item, body.rest().trim_start()))
}

/// Adds `entry`, or its parts if one line holds several notes: `[1] a.md:2 [2] b.md:3`.
fn push_labelled(entries: &mut Vec<Entry>, mut entry: Entry) {
    let body = std::mem::take(&mut entry.body).replace("<br>", " ");
    let mut start = 0;
    for marker in marker::find(&body) {
        let next = entry.label.as_ref().map(|label| Label { number: label.number.map(|n| n + 1), ..label.clone() });
        let has_text_after = body[marker.range.end..].contains(char::is_alphanumeric);
        if entry.form == Form::Marked(marker.style) && marker.labels == next.as_slice() && has_text_after {
            let part = body[start..marker.range.start].to_owned();
            entries.push(Entry { label: std::mem::replace(&mut entry.label, next), body: part, ..entry });
            start = marker.range.end;
        }
    }
    entries.push(Entry { body: body[start..].to_owned(), ..entry });
}
