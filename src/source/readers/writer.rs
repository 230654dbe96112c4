//! Writes what a reader finds as the lines of a [`Rendition`].
//!
//! Every format ends up in one shape, the Markdown that the gate reads: a paragraph is one line, a
//! row of a table is one line with bars, and a blank line parts two blocks. Each page, slide and
//! sheet starts with a blank line, in which an agent's copy of the text names it.

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::block::{self, Block, Cell};
use crate::source::rendition::{Gap, Part, Rendition, Section};
use crate::source::unreadable::{Limit, Unreadable};

const MAX_HEADING_LEVEL: usize = 6;
const MAX_LIST_DEPTH: usize = 8;

#[derive(Default)]
pub struct RenditionWriter {
    rendition: Rendition,
    previous: LineKind,
    /// The name of the sheet that is being written.
    sheet: String,
    has_picture: bool,
    /// Why a table could not be written. [`Self::finish`] reports it.
    failure: Option<Unreadable>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum LineKind {
    /// The start of the text counts as a blank line.
    #[default]
    Blank,
    ListItem,
    Other,
}

impl RenditionWriter {
    pub fn start_page(&mut self, number: u32) {
        self.start_part(Part::Page(number));
    }

    pub fn start_slide(&mut self, number: u32) {
        self.start_part(Part::Slide(number));
    }

    /// Starts a sheet under a heading with its name.
    pub fn start_sheet(&mut self, name: &str) {
        self.sheet = name.nfc().collect();
        self.start_part(Part::Sheet(self.sheet.clone()));
        self.heading(1, name);
    }

    pub fn blocks(&mut self, blocks: &[Block]) {
        for block in blocks {
            match block {
                Block::Heading { level, text } => self.heading(*level, text),
                Block::Paragraph(text) => self.paragraph(text),
                Block::ListItem {
                    depth,
                    marker,
                    text,
                } => self.list_item(*depth, marker, text),
                Block::Table(rows) => self.table(rows),
            }
        }
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        let text = clean(text);
        if !text.is_empty() {
            self.end_block();
            let signs = "#".repeat(level.clamp(1, MAX_HEADING_LEVEL));
            self.push_line(&format!("{signs} {text}"), LineKind::Other);
        }
    }

    /// Writes one line, or several if the text has line breaks.
    pub fn paragraph(&mut self, text: &str) {
        let lines = text.lines().map(clean).filter(|line| !line.is_empty());
        for (index, line) in lines.enumerate() {
            if index == 0 {
                self.end_block();
            }
            self.push_line(&line, LineKind::Other);
        }
    }

    /// Writes each line as it is, so that tabs and commas still part the cells of a row.
    pub fn plain_text(&mut self, text: &str) {
        self.end_block();
        for line in text.trim_end().lines() {
            self.push_line(line, LineKind::Other);
        }
    }

    pub fn list_item(&mut self, depth: usize, marker: &str, text: &str) {
        let text = clean(text);
        if text.is_empty() {
            return;
        }
        if self.previous != LineKind::ListItem {
            self.end_block();
        }
        let indent = "  ".repeat(depth.min(MAX_LIST_DEPTH));
        let marker = clean(marker);
        self.push_line(&format!("{indent}{marker} {text}"), LineKind::ListItem);
    }

    /// Writes a table. A box around some text, and a row that only lays out other blocks, are
    /// written as what they hold.
    pub fn table(&mut self, rows: &[Vec<Cell>]) {
        let grid = match block::to_grid(rows) {
            Ok(grid) => grid,
            Err(failure) => {
                self.failure = Some(failure);
                return;
            }
        };
        let is_box = grid.first().is_none_or(|row| row.len() < 2);
        self.end_block();
        for (row, texts) in rows.iter().zip(&grid) {
            if is_box || block::is_layout_row(row) {
                for cell in row {
                    self.blocks(&cell.blocks);
                }
                self.end_block();
            } else if texts.iter().any(|text| !text.is_empty()) {
                self.push_table_row(texts);
            }
        }
    }

    /// Ends a table or a paragraph of a sheet, so that the next row starts another.
    pub fn end_sheet_block(&mut self) {
        if self.previous != LineKind::Blank {
            self.start_part(Part::Sheet(self.sheet.clone()));
        }
    }

    /// Writes a row of a sheet's table. `columns` has the sheet's column for each of `cells`.
    pub fn sheet_row(&mut self, row: u32, columns: &[u32], cells: &[impl AsRef<str>]) {
        self.enter_row(row, columns);
        self.push_table_row(cells);
    }

    /// Writes a cell that stands outside any table, such as a title or a note.
    pub fn sheet_text(&mut self, row: u32, column: u32, text: &str) {
        let text = clean(text);
        if !text.is_empty() {
            self.enter_row(row, &[column]);
            self.push_line(&text, LineKind::Other);
        }
    }

    /// Notes a picture, so that a document with no text is reported as scanned and not as empty.
    pub fn note_picture(&mut self) {
        self.has_picture = true;
    }

    pub fn note_gap(&mut self, gap: Gap) {
        self.rendition.gaps.push(gap);
    }

    pub fn finish(self) -> Result<Rendition, Unreadable> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let text = &self.rendition.text;
        if text.len() as u64 > Limit::TextSize.amount() {
            return Err(Unreadable::TooLarge(Limit::TextSize));
        }
        if !text.trim_start().is_empty() {
            return Ok(self.rendition);
        }
        if self.has_picture {
            Err(Unreadable::Scanned)
        } else {
            Err(Unreadable::Empty)
        }
    }

    fn start_part(&mut self, part: Part) {
        self.start_section(part);
        self.push_line("", LineKind::Blank);
    }

    fn start_section(&mut self, part: Part) {
        let layout = &mut self.rendition.layout;
        let first_line = layout.line_count + 1;
        layout.sections.push(Section { first_line, part });
    }

    /// Starts a section for the row, unless the current one leads up to it.
    fn enter_row(&mut self, row: u32, row_columns: &[u32]) {
        let layout = &self.rendition.layout;
        if let Some(section) = layout.sections.last()
            && let Part::Rows {
                first_row, columns, ..
            } = &section.part
        {
            let rows_written = layout.line_count + 1 - section.first_line;
            if *first_row as usize + rows_written == row as usize && columns == row_columns {
                return;
            }
        }
        self.start_section(Part::Rows {
            sheet: self.sheet.clone(),
            first_row: row,
            columns: row_columns.to_vec(),
        });
    }

    fn end_block(&mut self) {
        if self.previous == LineKind::Blank {
            return;
        }
        // The lines that follow a sheet's rows are in no row.
        let section = self.rendition.layout.sections.last();
        if section.is_some_and(|section| matches!(section.part, Part::Rows { .. })) {
            self.end_sheet_block();
        } else {
            self.push_line("", LineKind::Blank);
        }
    }

    fn push_table_row(&mut self, cells: &[impl AsRef<str>]) {
        let text = &mut self.rendition.text;
        text.push('|');
        for cell in cells {
            let cell = cell.as_ref();
            text.push(' ');
            if is_plain_cell(cell) {
                text.push_str(cell);
            } else {
                text.push_str(&clean(cell).replace('|', "\\|"));
            }
            text.push_str(" |");
        }
        self.push_line("", LineKind::Other);
    }

    fn push_line(&mut self, line: &str, kind: LineKind) {
        self.rendition.text.push_str(line);
        self.rendition.text.push('\n');
        self.rendition.layout.line_count += 1;
        self.previous = kind;
    }
}

/// A quick test that spares most cells of a large sheet the work of [`clean`].
fn is_plain_cell(cell: &str) -> bool {
    let mut previous = ' ';
    for c in cell.chars() {
        let is_plain = matches!(c, ' '..='~' | '가'..='힣') && c != '|';
        if !is_plain || (c == ' ' && previous == ' ') {
            return false;
        }
        previous = c;
    }
    previous != ' '
}

/// Returns `text` as one line, with single spaces and without the characters that nobody sees.
fn clean(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    for word in words {
        let mut letters = word.chars().filter(|c| !is_invisible(*c)).peekable();
        if letters.peek().is_some() && !line.is_empty() {
            line.push(' ');
        }
        line.extend(letters);
    }
    if line.is_ascii() || is_nfc(&line) {
        line
    } else {
        line.nfc().collect()
    }
}

/// A soft hyphen, a space or joiner with no width, or the filler with which mail pads a preview.
fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' | '\u{34f}' | '\u{200b}' | '\u{2060}' | '\u{feff}'
    )
}
