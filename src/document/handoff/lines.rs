//! Classifies each line of a Markdown document as a heading, a list item, code and so on.
//!
//! A CommonMark parser is no help here. It joins the lines of a paragraph, and a page that a model
//! wrote often has one statement a line, sometimes indented, fenced or quoted as a whole.

use std::collections::BTreeSet;

use crate::base::text::code_fence_marker;

/// A fence or a quotation with this many different fields in it is wrapped around the page.
const MIN_FIELDS_OF_PAGE: usize = 4;
const TAB_WIDTH: usize = 4;
/// Markdown takes a line that is indented this far for code.
const CODE_INDENT: usize = 4;
/// A bullet, a number and a check box may all stand before one item: `- 1. [x] text`.
const MAX_ITEM_MARKERS: usize = 3;
/// A longer number before a full stop, such as a year, is part of the text.
const MAX_ITEM_NUMBER_DIGITS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkdownLineKind {
    /// An empty line, or a horizontal rule such as `---`.
    Blank,
    /// A heading and its level, which is 2 for `## Result`.
    Heading(usize),
    /// A list item, such as `- text`, `1. text` or `[x] text`.
    Item,
    /// A table's row, such as `| a | b |`.
    Table,
    /// The `|---|---|` under a table's heading.
    TableRule,
    Plain,
    /// A line of a block quotation, such as `> text`.
    Quoted,
    /// A line of a fenced or indented code block.
    Code,
}

#[derive(Clone, Copy)]
pub struct MarkdownLine<'a> {
    /// The line's number in the document, counted from 1.
    pub number: usize,
    /// The indentation in columns.
    pub indent: usize,
    pub kind: MarkdownLineKind,
    /// The text without its indentation and markers.
    pub text: &'a str,
}

/// Returns the lines inside the frontmatter, and the classified lines after it. HTML comments and
/// the fences of code blocks are left out.
pub fn split_frontmatter_and_lines(text: &str) -> (Vec<&str>, Vec<MarkdownLine<'_>>) {
    let raw_lines = unwrap_quoted_page(text.lines().collect());
    let first = raw_lines
        .iter()
        .position(|line| !line.trim().is_empty())
        .unwrap_or(0);

    match frontmatter_lines(&raw_lines[first..]) {
        Some(frontmatter) => {
            // The body starts after the frontmatter and its two `---` lines.
            let body_start = first + frontmatter.len() + 2;
            (frontmatter.to_vec(), classify_body(&raw_lines, body_start))
        }
        None => (Vec::new(), classify_body(&raw_lines, 0)),
    }
}

/// Classifies the lines from the index `start` on.
fn classify_body<'a>(raw_lines: &[&'a str], start: usize) -> Vec<MarkdownLine<'a>> {
    let mut lines: Vec<MarkdownLine> = Vec::new();
    let mut in_list = false;
    let mut in_comment = false;
    let mut next = start;

    while let Some(raw_line) = raw_lines.get(next) {
        let mut line = MarkdownLine::parse(next + 1, raw_line);
        next += 1;

        if in_comment || line.text.starts_with("<!--") {
            in_comment = !raw_line.contains("-->");
            continue;
        }
        if let Some(fence) = code_fence_marker(line.text) {
            let block = lines_before_closing_fence(&raw_lines[next..], fence);
            lines.extend(classify_fenced_block(block, next + 1));
            next += block.len() + 1;
            continue;
        }

        if !in_list && is_indented_code(&line, lines.last()) {
            line.kind = MarkdownLineKind::Code;
        }
        let may_continue_list = line.kind == MarkdownLineKind::Blank || line.indent > 0;
        in_list = line.kind == MarkdownLineKind::Item || (in_list && may_continue_list);
        lines.push(line);
    }
    lines
}

/// Returns the lines up to the one that closes `fence`, or all of them if none does.
fn lines_before_closing_fence<'s, 'a>(lines: &'s [&'a str], fence: &str) -> &'s [&'a str] {
    for (index, line) in lines.iter().enumerate() {
        let line = line.trim();
        if code_fence_marker(line) == Some(line) && line.len() >= fence.len() {
            return &lines[..index];
        }
    }
    lines
}

/// Classifies the lines inside a fence. They are code, unless the fence is wrapped around a page.
fn classify_fenced_block<'a>(block: &[&'a str], first_number: usize) -> Vec<MarkdownLine<'a>> {
    let mut lines: Vec<MarkdownLine> = (first_number..)
        .zip(block)
        .map(|(number, text)| MarkdownLine::parse(number, text))
        .collect();
    let is_page = has_fields_of_page(lines.iter().copied());

    lines.retain(|line| {
        line.kind != MarkdownLineKind::Blank && code_fence_marker(line.text).is_none()
    });
    if !is_page {
        for line in &mut lines {
            line.kind = MarkdownLineKind::Code;
        }
    }
    lines
}

fn is_indented_code(line: &MarkdownLine, previous: Option<&MarkdownLine>) -> bool {
    let may_start_here = previous.is_none_or(|previous| {
        matches!(
            previous.kind,
            MarkdownLineKind::Blank | MarkdownLineKind::Code
        )
    });
    line.kind == MarkdownLineKind::Plain
        && line.indent >= CODE_INDENT
        && may_start_here
        && line.field_label().is_none()
}

/// Removes the `>` marks from a page that is wholly in a block quotation. A page that another page
/// quotes keeps them.
fn unwrap_quoted_page(lines: Vec<&str>) -> Vec<&str> {
    let quoted: Vec<&str> = lines
        .iter()
        .filter_map(|line| line.strip_prefix('>'))
        .collect();
    if !is_page(&quoted) || is_page(&lines) {
        return lines;
    }
    lines.into_iter().map(strip_quote_mark).collect()
}

fn strip_quote_mark(line: &str) -> &str {
    line.strip_prefix("> ")
        .or(line.strip_prefix('>'))
        .unwrap_or(line)
}

/// Returns the lines between the `---` that `lines` start with and the one that closes it. A `---`
/// that is never closed, or that encloses prose or a page, is only a horizontal rule.
fn frontmatter_lines<'s, 'a>(lines: &'s [&'a str]) -> Option<&'s [&'a str]> {
    let (opening, rest) = lines.split_first()?;
    if opening.trim() != "---" {
        return None;
    }
    let length = rest
        .iter()
        .position(|line| matches!(line.trim_end(), "---" | "..."))?;
    let inside = &rest[..length];

    let first = inside.iter().find(|line| !line.trim().is_empty())?;
    let starts_with_key = first.contains(':') && !first.starts_with(['-', '*', '#']);
    if starts_with_key && !is_page(inside) {
        Some(inside)
    } else {
        None
    }
}

fn is_page(raw_lines: &[&str]) -> bool {
    has_fields_of_page(raw_lines.iter().map(|text| MarkdownLine::parse(0, text)))
}

fn has_fields_of_page<'a>(lines: impl Iterator<Item = MarkdownLine<'a>>) -> bool {
    let fields: BTreeSet<_> = lines
        .filter_map(|line| line.field_label())
        .map(|label| label.field)
        .collect();
    fields.len() >= MIN_FIELDS_OF_PAGE
}

impl<'a> MarkdownLine<'a> {
    /// Classifies one line by itself. Only its neighbours can show that it is code.
    fn parse(number: usize, raw_line: &'a str) -> Self {
        let indent = raw_line
            .chars()
            .take_while(|c| c.is_whitespace())
            .map(|c| if c == '\t' { TAB_WIDTH } else { 1 })
            .sum();
        let (kind, text) = classify(raw_line.trim());
        Self {
            number,
            indent,
            kind,
            text,
        }
    }

    /// Whether the whole line is bold, as in `**Sales**` or `**Sales**:`.
    pub fn is_bold(&self) -> bool {
        self.text.starts_with("**") && self.text.trim_end_matches(':').ends_with("**")
    }
}

/// Returns the kind of a trimmed line, and its text without the markers.
fn classify(text: &str) -> (MarkdownLineKind, &str) {
    if text.starts_with(char::is_alphabetic) {
        return (MarkdownLineKind::Plain, text);
    }
    if is_table_rule(text) {
        return (MarkdownLineKind::TableRule, "");
    }
    let is_horizontal_rule = text.len() >= 3 && text.chars().all(|c| "-*_= ".contains(c));
    if text.is_empty() || is_horizontal_rule {
        return (MarkdownLineKind::Blank, "");
    }

    let level = text.bytes().take_while(|&byte| byte == b'#').count();
    if level > 0 && text[level..].starts_with(' ') {
        let title = strip_item_markers(text[level..].trim_start());
        return (MarkdownLineKind::Heading(level), title);
    }
    if text.starts_with('|') {
        return (MarkdownLineKind::Table, text);
    }
    if text.starts_with("> ") || text == ">" {
        let quoted = strip_item_markers(text.trim_start_matches(['>', ' ']));
        return (MarkdownLineKind::Quoted, quoted);
    }

    let item = strip_item_markers(text);
    if item.len() < text.len() {
        (MarkdownLineKind::Item, item)
    } else {
        (MarkdownLineKind::Plain, text)
    }
}

/// Whether a trimmed line is the `|---|---|` under a table's heading.
pub(in crate::document) fn is_table_rule(text: &str) -> bool {
    text.contains('|') && text.contains('-') && text.chars().all(|c| "|-: ".contains(c))
}

fn strip_item_markers(mut text: &str) -> &str {
    for _ in 0..MAX_ITEM_MARKERS {
        let after_marker = strip_item_number(text)
            .or_else(|| text.strip_prefix(is_bullet))
            .or_else(|| strip_check_box(text));
        match after_marker {
            Some(rest) if rest.starts_with(char::is_whitespace) => text = rest.trim_start(),
            _ => break,
        }
    }
    text
}

fn strip_item_number(text: &str) -> Option<&str> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if !(1..=MAX_ITEM_NUMBER_DIGITS).contains(&digits) {
        return None;
    }
    text[digits..].strip_prefix(['.', ')'])
}

fn is_bullet(c: char) -> bool {
    "-*+•◦▪·○●■□▶◆".contains(c) || matches!(c, '①'..='⑳')
}

fn strip_check_box(text: &str) -> Option<&str> {
    ["[ ]", "[x]", "[X]"]
        .into_iter()
        .find_map(|check_box| text.strip_prefix(check_box))
}
