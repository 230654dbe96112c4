//! The borders within a text that context does not cross: sheets, slides and headings.

use std::ops::RangeInclusive;

use crate::evidence::sources::Source;
use crate::source::{Part, Section};

/// Returns the lines of the sheet or slide that a line is on, or else all the lines. A page is no
/// such border, because a section goes on over its end.
pub fn part_lines(source: &Source, number: usize) -> RangeInclusive<usize> {
    let all_lines = 1..=source.line_count();
    let Some(document) = &source.document else {
        return all_lines;
    };
    let sections = &document.layout.sections;
    let started_count = sections.partition_point(|section| section.first_line <= number);
    let (started, later) = sections.split_at(started_count);
    let Some(own) = started.last() else {
        return all_lines;
    };
    if matches!(own.part, Part::Page(_)) {
        return all_lines;
    }

    // The sections of one sheet stand together.
    let is_in_part = |section: &Section| match sheet_of(own) {
        Some(sheet) => sheet_of(section) == Some(sheet),
        None => section.first_line == own.first_line,
    };
    let first = &started[started.partition_point(|section| !is_in_part(section))];
    let last_line = match later.get(later.partition_point(is_in_part)) {
        Some(next) => next.first_line - 1,
        None => source.line_count(),
    };
    first.first_line..=last_line
}

fn sheet_of(section: &Section) -> Option<&str> {
    match &section.part {
        Part::Sheet(sheet) | Part::Rows { sheet, .. } => Some(sheet),
        Part::Page(_) | Part::Slide(_) => None,
    }
}

/// Returns the level of a Markdown heading. In a CSV file, `#` starts a comment instead.
pub fn heading_level(source: &Source, number: usize) -> Option<usize> {
    let line = source.line(number)?;
    let hashes = line.bytes().take_while(|byte| *byte == b'#').count();
    if hashes == 0 || !line[hashes..].starts_with(' ') || is_delimited_file(source) {
        return None;
    }
    Some(hashes)
}

pub fn is_delimited_file(source: &Source) -> bool {
    let path = source.path.to_ascii_lowercase();
    path.ends_with(".csv") || path.ends_with(".tsv")
}

pub fn is_blank(source: &Source, number: usize) -> bool {
    source
        .line(number)
        .is_none_or(|line| line.trim_start().is_empty())
}

pub fn starts_page(source: &Source, number: usize) -> bool {
    let Some(document) = &source.document else {
        return false;
    };
    let sections = &document.layout.sections;
    sections
        .binary_search_by_key(&number, |section| section.first_line)
        .is_ok_and(|index| matches!(sections[index].part, Part::Page(_)))
}

/// Returns up to `count` lines after line `last`. They end before the next heading, page, slide or
/// sheet.
pub fn lines_below(source: &Source, last: usize, count: usize) -> impl Iterator<Item = usize> {
    let part_end = *part_lines(source, last).end();
    (last + 1..=part_end).take(count).take_while(|number| {
        heading_level(source, *number).is_none() && !starts_page(source, *number)
    })
}
