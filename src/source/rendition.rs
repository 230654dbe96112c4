//! A document as numbered lines of text, each of which knows its page, slide or row.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// The text of a document as a person sees it, written as Markdown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rendition {
    pub text: String,
    pub layout: Layout,
    /// The parts of the document that the text lacks.
    pub gaps: Vec<Gap>,
}

/// Where in its document each line of a rendition stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// In the order of their lines. A section ends where the next one starts.
    pub sections: Vec<Section>,
    pub line_count: usize,
}

/// Consecutive lines from one part of a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    /// Lines are counted from 1.
    pub first_line: usize,
    pub part: Part,
}

/// Pages, slides, rows and columns are all counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Page(u32),
    Slide(u32),
    /// Lines of a sheet that are in no row, such as its heading.
    Sheet(String),
    /// Consecutive rows of a sheet, one on each line.
    Rows {
        sheet: String,
        first_row: u32,
        /// The sheet's column for each cell of a line.
        columns: Vec<u32>,
    },
}

/// Where a line stands, or one cell of it. In JSON it is an object with just these fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Place {
    Page {
        page: u32,
    },
    Slide {
        slide: u32,
    },
    Cell {
        sheet: String,
        row: u32,
        column: u32,
    },
    Row {
        sheet: String,
        row: u32,
    },
    Sheet {
        sheet: String,
    },
}

/// A part of a readable document that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// Pages that are only pictures.
    ScannedPages(Vec<u32>),
    /// Pages with letters that their fonts do not identify.
    GarbledPages(Vec<u32>),
    /// The number of formulas that were saved without their results.
    FormulasWithoutValues(usize),
    /// The name of a mail's attachment.
    Attachment(String),
    /// The name of an object or a chart that is embedded in the document.
    Embedded(String),
    /// What a workbook hides, by hand or by a filter. Only what has a value in it is counted.
    Hidden {
        sheets: usize,
        rows: usize,
        columns: usize,
    },
}

impl Layout {
    fn section_of(&self, line: usize) -> Option<&Section> {
        let started = self
            .sections
            .partition_point(|section| section.first_line <= line);
        self.sections[..started].last()
    }

    pub fn place_of(&self, line: usize) -> Option<Place> {
        let section = self.section_of(line)?;
        let place = match &section.part {
            Part::Page(page) => Place::Page { page: *page },
            Part::Slide(slide) => Place::Slide { slide: *slide },
            Part::Sheet(sheet) => Place::Sheet {
                sheet: sheet.clone(),
            },
            Part::Rows {
                sheet, first_row, ..
            } => Place::Row {
                sheet: sheet.clone(),
                row: first_row.saturating_add((line - section.first_line) as u32),
            },
        };
        Some(place)
    }

    /// Returns the place of the cell `index` of a line. Outside a sheet that is the line's place.
    pub fn place_of_cell(&self, line: usize, index: usize) -> Option<Place> {
        let place = self.place_of(line)?;
        if let Part::Rows { sheet, columns, .. } = &self.section_of(line)?.part
            && let Place::Row { row, .. } = place
            && let Some(&column) = columns.get(index)
        {
            let sheet = sheet.clone();
            return Some(Place::Cell { sheet, row, column });
        }
        Some(place)
    }

    /// Returns each section's part with its lines.
    pub fn parts(&self) -> impl Iterator<Item = (&Part, RangeInclusive<usize>)> {
        self.sections.iter().enumerate().map(|(index, section)| {
            let last_line = match self.sections.get(index + 1) {
                Some(next) => next.first_line - 1,
                None => self.line_count,
            };
            (&section.part, section.first_line..=last_line)
        })
    }
}

/// Returns `A` for column 1, and `AA` for column 27.
pub fn column_letters(mut column: u32) -> String {
    let mut letters = String::new();
    while column > 0 {
        column -= 1;
        letters.insert(0, char::from(b'A' + (column % 26) as u8));
        column /= 26;
    }
    letters
}
