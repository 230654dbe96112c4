//! Cuts a journal's text into sections at its headings, and into chunks that can be read apart.
//!
//! A section borrows its text, and only its heading is parsed. That is all the work that is done
//! for an entry which a query passes over.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use memchr::memmem::Finder;

use super::heading;
use crate::document::header::line::heading_text;

/// How the line under each of Sophie's own headings starts.
pub const ID_LINE_PREFIX: &str = "- Id: ";

/// An entry, or the text above the first one. The sections of a text add up to that text.
#[derive(Clone, Copy, Debug, Default)]
pub struct JournalSection<'a> {
    pub raw: &'a str,
    /// The number of the first line, counted from 1.
    pub line: usize,
    /// The number of `#` signs in the heading. The text above the first entry has 0.
    heading_level: usize,
    pub date: Option<Date>,
    pub time: Option<Time>,
    /// The heading, without the date and the time that it starts with.
    pub title: &'a str,
}

impl<'a> JournalSection<'a> {
    pub fn has_heading(&self) -> bool {
        self.heading_level > 0
    }

    /// Returns the text below the heading.
    pub fn body(&self) -> &'a str {
        if !self.has_heading() {
            return self.raw;
        }
        self.raw.split_once('\n').map_or("", |(_, body)| body)
    }

    /// Returns the start of the title if it looks like a date and yet gave none, as the ambiguous
    /// `03/07/2026` does.
    pub fn unparsed_date(&self) -> Option<&str> {
        if self.date.is_some() {
            return None;
        }
        heading::leading_date_lookalike(self.title)
    }
}

/// Splits a journal at the headings that open entries. The first section is the text above them,
/// and may be empty. A heading inside a code fence opens nothing.
pub fn split_sections(text: &str) -> Vec<JournalSection<'_>> {
    let mut sections = Vec::new();
    let mut current = JournalSection {
        line: 1,
        ..JournalSection::default()
    };
    let mut section_start = 0;
    let mut next_line_start = 0;
    let mut fence_end = 0;

    let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    for (line_number, line_end) in (1..).zip(line_ends) {
        let line_start = next_line_start;
        next_line_start = line_end + 1;
        if line_start < fence_end {
            continue;
        }

        let line = &text[line_start..line_end];
        match line.as_bytes() {
            [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..] if !has_inline_code(line) => {
                fence_end = line_end + fence_length(&line[..3], &text[line_end..]);
            }
            [b'#', ..] => {
                if let Some(next) = section_opened_by(line, &current) {
                    current.raw = &text[section_start..line_start];
                    sections.push(current);
                    current = next;
                    current.line = line_number;
                    section_start = line_start;
                }
            }
            _ => {}
        }
    }

    current.raw = &text[section_start..];
    sections.push(current);
    sections
}

/// Returns whether a line has backticks after those that it starts with. It then opens no fence.
fn has_inline_code(line: &str) -> bool {
    line.trim_start_matches('`').contains('`')
}

/// Returns the length of `rest` up to and including the line that closes a fence.
///
/// A fence that is still open at Sophie's next entry has length 0. Otherwise it would swallow the
/// rest of the journal.
fn fence_length(fence: &str, rest: &str) -> usize {
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if line.starts_with(ID_LINE_PREFIX) {
            break;
        }
        length += line.len();
        if line.starts_with(fence) {
            return length;
        }
    }
    0
}

/// Returns the section that a heading opens, still without its text and line number. A heading that
/// starts with a date always opens one. Any other does too, unless it is a subheading in a dated
/// entry or the title of the file.
fn section_opened_by<'a>(line: &'a str, current: &JournalSection) -> Option<JournalSection<'a>> {
    if let Some((date, time)) = heading::parse_sophie_heading(line) {
        return Some(JournalSection {
            heading_level: 2,
            date: Some(date),
            time,
            ..JournalSection::default()
        });
    }

    let title = heading_text(line)?;
    let level = line.bytes().take_while(|byte| *byte == b'#').count();
    let mut section = JournalSection {
        heading_level: level,
        title,
        ..JournalSection::default()
    };
    if let Some((date, rest)) = heading::split_leading_date(title) {
        section.date = Some(date);
        (section.time, section.title) = heading::split_leading_time(rest);
        return Some(section);
    }

    let is_subheading = current.date.is_some() && level > current.heading_level;
    let is_file_title = level == 1 && !current.has_heading();
    if is_subheading || is_file_title {
        return None;
    }
    section.date = heading::find_later_date(title);
    Some(section)
}

/// A part of a journal that can be split into sections by itself.
#[derive(Clone, Copy)]
pub struct JournalChunk<'a> {
    pub lines_above: usize,
    pub text: &'a str,
}

/// Cuts a journal into chunks. Each ends at Sophie's first entry after `size` bytes.
pub fn split_chunks(text: &str, size: usize) -> Vec<JournalChunk<'_>> {
    let mut chunks = Vec::new();
    let mut lines_above = 0;
    let mut rest = text;
    while !rest.is_empty() {
        let beyond_size = rest.as_bytes().get(size..);
        let end = match beyond_size.and_then(find_first_sophie_entry) {
            Some(offset) => size + offset,
            None => rest.len(),
        };
        let (text, after) = rest.split_at(end);
        chunks.push(JournalChunk { lines_above, text });
        lines_above += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        rest = after;
    }
    chunks
}

/// Returns the offset of the first entry that Sophie wrote and that follows a line end. No fence or
/// heading above such an entry affects it, so the text from there on can be read by itself.
pub fn find_first_sophie_entry(bytes: &[u8]) -> Option<usize> {
    static ID_LINE: LazyLock<Finder<'static>> =
        LazyLock::new(|| Finder::new(&format!("\n{ID_LINE_PREFIX}")).into_owned());
    ID_LINE.find_iter(bytes).find_map(|heading_end| {
        let heading_start = memchr::memrchr(b'\n', &bytes[..heading_end])? + 1;
        let line = str::from_utf8(&bytes[heading_start..heading_end]).ok()?;
        heading::parse_sophie_heading(line)?;
        Some(heading_start)
    })
}
