//! Finds where each passage lies on the page, after Markdown, tables and wrapping have moved its words.
//!
//! While a text is laid out, each span carries the index of its passage in its underline colour, which
//! nothing else uses. A style stays with its text through every step of the layout, so
//! [`take_passage_cells`] can read the indices back from the finished lines.

use std::collections::BTreeMap;
use std::ops::Range;

use ratatui::style::{Color, Style};
use ratatui::text::Line;

use crate::document::decision::Passage;

/// A stretch of one line of the body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cells {
    pub line: usize,
    pub columns: Range<usize>,
}

/// A passage that has been laid out.
pub struct PassageSpot {
    /// The passage's place among all those of the tab.
    pub index: usize,
    pub passage: Passage,
    /// The indices of the claims that it makes.
    pub claims: Vec<usize>,
    pub cells: Vec<Cells>,
}

impl PassageSpot {
    /// Returns a spot that takes whole lines.
    pub fn on_lines(index: usize, passage: Passage, lines: Range<usize>, width: usize) -> Self {
        Self {
            index,
            passage,
            claims: Vec::new(),
            cells: lines
                .map(|line| Cells {
                    line,
                    columns: 0..width,
                })
                .collect(),
        }
    }

    pub fn lines(&self) -> Range<usize> {
        line_range(&self.cells)
    }
}

pub fn line_range(cells: &[Cells]) -> Range<usize> {
    match (cells.first(), cells.last()) {
        (Some(first), Some(last)) => first.line..last.line + 1,
        _ => 0..0,
    }
}

/// Returns `style` for text of the passage `index`.
pub fn with_passage_tag(style: Style, index: usize) -> Style {
    let [.., red, green, blue] = index.to_be_bytes();
    style.underline_color(Color::Rgb(red, green, blue))
}

/// Returns the cells of each passage, by its index. A table's heading may be repeated further down,
/// and only its first lines count.
pub fn find_passage_cells(lines: &[Line]) -> BTreeMap<usize, Vec<Cells>> {
    let mut found: BTreeMap<usize, Vec<Cells>> = BTreeMap::new();
    for (line_index, line) in lines.iter().enumerate() {
        let mut column = 0;
        for span in &line.spans {
            let columns = column..column + span.width();
            column = columns.end;
            if let Some(Color::Rgb(red, green, blue)) = span.style.underline_color
                && !columns.is_empty()
            {
                let index = u32::from_be_bytes([0, red, green, blue]) as usize;
                add_cells(found.entry(index).or_default(), line_index, columns);
            }
        }
    }
    found
}

fn add_cells(cells: &mut Vec<Cells>, line: usize, columns: Range<usize>) {
    match cells.last_mut() {
        Some(last) if last.line == line => last.columns.end = columns.end,
        Some(last) if last.line + 1 < line => {}
        _ => cells.push(Cells { line, columns }),
    }
}

/// Like [`find_passage_cells`], and removes the tags, so that the lines can be drawn.
pub fn take_passage_cells(lines: &mut [Line]) -> BTreeMap<usize, Vec<Cells>> {
    let found = find_passage_cells(lines);
    for span in lines.iter_mut().flat_map(|line| &mut line.spans) {
        span.style.underline_color = None;
    }
    found
}
