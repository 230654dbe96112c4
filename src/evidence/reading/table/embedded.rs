//! Finds the tables that stand among the prose of a text that is not a CSV file.

use std::ops::Range;

use super::{ParsedTable, delimited};
use crate::evidence::sources::Source;

/// With fewer columns or rows, text that spaces line up is not taken for a table.
const MIN_ALIGNED_COLUMNS: usize = 3;
const MIN_ALIGNED_ROWS: usize = 3;
const MIN_DELIMITED_ROWS: usize = 2;
const COLUMN_GAP: &str = "  ";

/// How the cells of a row are separated.
enum Layout {
    /// `North   440   74,500`, as a terminal prints it.
    Aligned,
    /// `| North | 440 | 74,500 |`
    Markdown,
    /// `North,440,74500`, or the same with tabs.
    Delimited(u8),
}

pub fn find_embedded_tables(source: &Source) -> Vec<ParsedTable> {
    let mut tables = Vec::new();
    let mut number = 1;
    while number <= source.line_count() {
        let Some((layout, lines)) = table_starting_at(source, number) else {
            number += 1;
            continue;
        };
        number = lines.end;
        match layout {
            Layout::Aligned => tables.push(read_rows(source, lines, aligned_cells)),
            Layout::Markdown => tables.push(read_rows(source, lines, markdown_cells)),
            Layout::Delimited(delimiter) => {
                tables.extend(delimited::read_lines(source, lines, delimiter))
            }
        }
    }
    tables
}

/// Returns the layout and the lines of the table that starts on line `first`, if one does.
fn table_starting_at(source: &Source, first: usize) -> Option<(Layout, Range<usize>)> {
    let text = source.line(first).unwrap_or_default();
    if let Some(lines) = aligned_lines(source, first, text) {
        return Some((Layout::Aligned, lines));
    }
    // One fast search rules out most lines.
    memchr::memchr3(b'|', b'\t', b',', text.as_bytes())?;

    let is_markdown = text.trim_start().starts_with('|')
        || (text.contains('|') && source.line(first + 1).is_some_and(is_rule));
    if is_markdown {
        let lines = lines_while(source, first, |line| line.contains('|'));
        return Some((Layout::Markdown, lines));
    }
    for delimiter in [b'\t', b','] {
        if let Some(lines) = delimited_lines(source, first, text, delimiter.into()) {
            return Some((Layout::Delimited(delimiter), lines));
        }
    }
    None
}

/// Returns the lines from `first` on that have as many aligned columns as `heading`, its text.
fn aligned_lines(source: &Source, first: usize, heading: &str) -> Option<Range<usize>> {
    if !heading.contains(COLUMN_GAP) {
        return None;
    }
    let columns = aligned_cells(heading).len();
    if columns < MIN_ALIGNED_COLUMNS {
        return None;
    }
    let lines = lines_while(source, first, |line| {
        aligned_cells(line).len() == columns && !line.contains('|')
    });
    if lines.len() < MIN_ALIGNED_ROWS {
        return None;
    }
    Some(lines)
}

/// Returns the lines from `first` on that have at least as many delimiters as `heading`, its text.
fn delimited_lines(
    source: &Source,
    first: usize,
    heading: &str,
    delimiter: char,
) -> Option<Range<usize>> {
    // Prose has a space after its commas, and a heading of columns has no digits.
    if delimiter == ','
        && (heading.contains(", ") || heading.contains(|c: char| c.is_ascii_digit()))
    {
        return None;
    }
    let count_delimiters = |line: &str| line.trim_start().matches(delimiter).count();
    let in_heading = count_delimiters(heading);
    if in_heading == 0 {
        return None;
    }
    let lines = lines_while(source, first, |line| count_delimiters(line) >= in_heading);
    if lines.len() < MIN_DELIMITED_ROWS {
        return None;
    }
    Some(lines)
}

/// Returns the numbers of the lines from `first` up to the first one that fails `is_row`.
fn lines_while(source: &Source, first: usize, is_row: impl Fn(&str) -> bool) -> Range<usize> {
    let mut end = first;
    while end <= source.line_count() && is_row(source.line(end).unwrap_or_default()) {
        end += 1;
    }
    first..end
}

/// Whether a line is the `|---|---|` under a table's heading.
fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-:+ ".contains(c))
}

fn read_rows(
    source: &Source,
    lines: Range<usize>,
    split_cells: fn(&str) -> Vec<Range<usize>>,
) -> ParsedTable {
    let mut table = ParsedTable::default();
    for number in lines {
        let line = source.line(number).unwrap_or_default();
        if !is_rule(line) {
            table.push_row(number, source.line_start_offset(number), split_cells(line));
        } else if !table.rows.is_empty() {
            table.has_header_rule = true;
        }
    }
    table
}

/// Returns the bytes of the cells that two or more spaces separate.
fn aligned_cells(line: &str) -> Vec<Range<usize>> {
    let mut cells = Vec::new();
    let mut start = 0;
    for cell in line.split(COLUMN_GAP) {
        if !cell.trim().is_empty() {
            cells.push(start..start + cell.len());
        }
        start += cell.len() + COLUMN_GAP.len();
    }
    cells
}

/// Returns the bytes of the cells of a Markdown row. An escaped bar, `\|`, is part of its cell.
fn markdown_cells(line: &str) -> Vec<Range<usize>> {
    let bars = line
        .match_indices('|')
        .map(|(offset, _)| offset)
        .filter(|offset| !line[..*offset].ends_with('\\'));
    let mut cells = Vec::new();
    let mut start = 0;
    for end in bars.chain([line.len()]) {
        // The blank before the first bar and after the last one is not a cell.
        let is_between_bars = start > 0 && end < line.len();
        if is_between_bars || !line[start..end].trim().is_empty() {
            cells.push(start..end);
        }
        start = end + 1;
    }
    cells
}
