//! Finds the lines of the pages, slides, sheets and rows that a citation names.
#![expect(
    clippy::result_large_err,
    reason = "the error is a finding, which the report stores unboxed"
)]

use std::ops::RangeInclusive;

use super::part_locator::CitedPart;
use super::path::comparable_name;
use crate::evidence::report::{ClaimFinding, LineSpan};
use crate::evidence::sources::Source;
use crate::source::{DocumentInfo, Gap, Layout, Part, Place, Unreadable, column_letters};

/// A finding lists this many of a workbook's sheets.
const MAX_LISTED_SHEETS: usize = 12;

#[derive(Default)]
pub struct PartLines {
    pub spans: Vec<LineSpan>,
    /// The cell, if the citation names a single one first.
    pub cell: Option<Place>,
    /// What a reader should know about these lines.
    pub remark: Option<ClaimFinding>,
}

/// `path` is the document's path as it was cited, and `written` is the whole citation.
pub fn find_part_lines(
    source: &Source,
    path: &str,
    written: &str,
    parts: &[CitedPart],
) -> Result<PartLines, ClaimFinding> {
    let mut found = PartLines::default();
    let Some(document) = &source.document else {
        return Err(ClaimFinding::NoLine { path: path.into() });
    };
    // A word processor lays its pages out anew each time, so its file does not say where one ends.
    let parts = if document.layout.sections.is_empty() {
        &[CitedPart::Whole]
    } else {
        parts
    };

    let layout = &document.layout;
    for part in parts {
        match part {
            CitedPart::Whole => {
                found.spans.push(source.all_lines());
                let citation = written.to_owned();
                found.remark = Some(ClaimFinding::WholeDocument { citation });
            }
            CitedPart::Pages(pages) => found.add_pages(document, path, pages)?,
            CitedPart::Sheet(name) => found.add_sheet(layout, find_sheet(layout, path, name)?),
            CitedPart::Rows {
                sheet: Some(name),
                rows,
                column,
            } => found.add_rows(layout, Some(find_sheet(layout, path, name)?), rows, *column),
            CitedPart::Rows {
                sheet: None,
                rows,
                column: None,
            } => {
                // A model that was shown numbered lines may call one of those a row.
                let (first, last) = (*rows.start() as usize, *rows.end() as usize);
                if first > 0 && last <= layout.line_count {
                    found.add_lines(first..=last);
                }
                found.add_rows(layout, None, rows, None);
            }
            CitedPart::Rows {
                sheet: None,
                rows,
                column: Some(column),
            } => {
                // `budget.xlsx!Q3` names a sheet if there is one of that name, and else a cell.
                let address = format!("{}{}", column_letters(*column), rows.start());
                match find_sheet(layout, path, &address) {
                    Ok(sheet) => found.add_sheet(layout, sheet),
                    Err(_) => found.add_rows(layout, None, rows, Some(*column)),
                }
            }
        }
    }
    found.spans.sort_by_key(|span| span.first);
    found.spans.dedup_by(|later, earlier| {
        let overlaps = later.first <= earlier.last;
        if overlaps {
            earlier.last = earlier.last.max(later.last);
        }
        overlaps
    });
    Ok(found)
}

impl PartLines {
    fn add_pages(
        &mut self,
        document: &DocumentInfo,
        path: &str,
        pages: &RangeInclusive<u32>,
    ) -> Result<(), ClaimFinding> {
        let mut last_page = 0;
        for (part, lines) in document.layout.parts() {
            if let Part::Page(page) | Part::Slide(page) = part {
                last_page = *page;
                if pages.contains(page) {
                    self.add_lines(lines);
                }
            }
        }
        if *pages.start() == 0 || *pages.start() > last_page {
            return Err(ClaimFinding::NoSuchPage {
                path: path.into(),
                page: *pages.start(),
                pages: last_page,
            });
        }

        // An agent with tools may have looked at a page that gives Sophie no text.
        for gap in &document.gaps {
            let (unread, why) = match gap {
                Gap::ScannedPages(unread) => (unread, Unreadable::Scanned),
                Gap::GarbledPages(unread) => (unread, Unreadable::Garbled),
                _ => continue,
            };
            if let Some(page) = unread.iter().find(|page| pages.contains(page)) {
                let path = format!("{path} p. {page}");
                self.remark = Some(ClaimFinding::UnreadSource { path, why });
            }
        }
        Ok(())
    }

    fn add_sheet(&mut self, layout: &Layout, name: &str) {
        for (part, lines) in layout.parts() {
            if sheet_of(part) == Some(name) {
                self.add_lines(lines);
            }
        }
    }

    fn add_rows(
        &mut self,
        layout: &Layout,
        wanted_sheet: Option<&str>,
        rows: &RangeInclusive<u32>,
        column: Option<u32>,
    ) {
        for (part, lines) in layout.parts() {
            let Part::Rows {
                sheet, first_row, ..
            } = part
            else {
                continue;
            };
            let (first_line, last_line) = lines.into_inner();
            let last_row = first_row + (last_line - first_line) as u32;
            let first = *rows.start().max(first_row);
            let last = last_row.min(*rows.end());
            if first > last || wanted_sheet.is_some_and(|name| name != sheet) {
                continue;
            }
            if self.spans.is_empty()
                && let Some(column) = column
            {
                self.cell = Some(Place::Cell {
                    sheet: sheet.clone(),
                    row: first,
                    column,
                });
            }
            let line_of = |row: u32| first_line + (row - first_row) as usize;
            self.add_lines(line_of(first)..=line_of(last));
        }
    }

    fn add_lines(&mut self, lines: RangeInclusive<usize>) {
        let (first, last) = lines.into_inner();
        match self.spans.last_mut() {
            Some(previous) if previous.last + 1 == first => previous.last = last,
            _ => self.spans.push(LineSpan { first, last }),
        }
    }
}

/// Returns the sheet's name as the workbook has it. Case, spaces and punctuation do not matter.
fn find_sheet<'a>(layout: &'a Layout, path: &str, name: &str) -> Result<&'a str, ClaimFinding> {
    let sections = layout.sections.iter();
    let mut sheets: Vec<&str> = sections
        .filter_map(|section| sheet_of(&section.part))
        .collect();
    sheets.dedup();

    let wanted = comparable_name(name);
    let exact = sheets.iter().find(|sheet| **sheet == name);
    if let Some(sheet) =
        exact.or_else(|| sheets.iter().find(|sheet| comparable_name(sheet) == wanted))
    {
        return Ok(sheet);
    }
    // Of a name with spaces and no quotation marks, a citation may have caught only one word.
    let mut with_word = sheets
        .iter()
        .filter(|sheet| sheet.split(' ').any(|word| comparable_name(word) == wanted));
    if let (Some(sheet), None) = (with_word.next(), with_word.next()) {
        return Ok(sheet);
    }

    let listed = sheets.iter().take(MAX_LISTED_SHEETS);
    Err(ClaimFinding::NoSuchSheet {
        path: path.into(),
        sheet: name.into(),
        sheets: listed.map(|sheet| (*sheet).to_owned()).collect(),
    })
}

fn sheet_of(part: &Part) -> Option<&str> {
    match part {
        Part::Sheet(sheet) | Part::Rows { sheet, .. } => Some(sheet),
        Part::Page(_) | Part::Slide(_) => None,
    }
}
