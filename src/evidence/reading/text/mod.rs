//! A file as the reader sees it. Each line is parsed when it is first asked for, so a large file
//! costs little.
//!
//! A [`TextCache`] holds one [`ParsedText`] for each source of a check. `context` says which other
//! lines and terms belong to a line, and `outline` finds the heading or list item above it.

mod context;
mod outline;

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::iter;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::line::{LinePosition, ParsedLine};
use super::table::{self, ParsedTable};
use super::weighted_terms::WeightedTerms;
use crate::evidence::sources::Source;

/// A longer line is read in chunks.
const MAX_CHUNK_BYTES: usize = 2048;
/// A chunk ends at a sentence or a word only if that leaves it longer than this.
const MIN_CHUNK_BYTES: usize = MAX_CHUNK_BYTES / 4;
/// A text's cache of parsed lines is emptied at this size.
const MAX_CACHED_LINES: usize = 20_000;

/// The index of a text in its [`TextCache`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextId(usize);

impl TextId {
    /// The id of a page's claim, which is in no source.
    pub const NONE: Self = Self(usize::MAX);
}

/// A line, or a part of a very long one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineChunk {
    pub line: u32,
    /// Where the chunk starts in its line.
    pub offset: u32,
}

/// The texts of one check.
#[derive(Default)]
pub struct TextCache {
    texts: Vec<Rc<ParsedText>>,
    by_source: HashMap<*const Source, TextId>,
}

impl TextCache {
    pub fn get_or_insert(&mut self, source: &Rc<Source>) -> Rc<ParsedText> {
        if let Some(text) = self.get_by_source(source) {
            return text.clone();
        }
        let text = Rc::new(ParsedText {
            id: TextId(self.texts.len()),
            source: source.clone(),
            tables: OnceCell::new(),
            parsed_lines: RefCell::default(),
            file_name_terms: OnceCell::new(),
        });
        self.by_source.insert(Rc::as_ptr(source), text.id);
        self.texts.push(text.clone());
        text
    }

    pub fn get_by_source(&self, source: &Rc<Source>) -> Option<&Rc<ParsedText>> {
        let id = self.by_source.get(&Rc::as_ptr(source))?;
        self.get(*id)
    }

    pub fn get(&self, id: TextId) -> Option<&Rc<ParsedText>> {
        self.texts.get(id.0)
    }
}

/// A source, with the tables and lines of it that have been parsed so far.
pub struct ParsedText {
    pub id: TextId,
    pub source: Rc<Source>,
    tables: OnceCell<Vec<ParsedTable>>,
    parsed_lines: RefCell<HashMap<LineChunk, Rc<ParsedLine>>>,
    file_name_terms: OnceCell<WeightedTerms>,
}

impl ParsedText {
    /// Returns a line, or its first chunk if it is very long.
    pub fn line(&self, number: usize) -> Rc<ParsedLine> {
        self.parse_chunk(LineChunk {
            line: number as u32,
            offset: 0,
        })
    }

    /// Returns the chunks of a line with their texts. A blank line has none.
    pub fn line_chunks(&self, number: usize) -> impl Iterator<Item = (LineChunk, &str)> {
        let line = self.source.line(number).unwrap_or_default();
        let mut offset = 0;
        let chunks = iter::from_fn(move || {
            let text = first_chunk(&line[offset..]);
            if text.is_empty() {
                return None;
            }
            let chunk = LineChunk {
                line: number as u32,
                offset: offset as u32,
            };
            offset += text.len();
            Some((chunk, text))
        });
        chunks.filter(|(_, text)| !text.trim_start().is_empty())
    }

    /// Parses a chunk, or returns it from the cache.
    pub fn parse_chunk(&self, chunk: LineChunk) -> Rc<ParsedLine> {
        if let Some(line) = self.parsed_lines.borrow().get(&chunk) {
            return line.clone();
        }
        let line = Rc::new(self.parse_uncached(chunk));

        let mut cache = self.parsed_lines.borrow_mut();
        if cache.len() >= MAX_CACHED_LINES {
            cache.clear();
        }
        cache.insert(chunk, line.clone());
        line
    }

    fn parse_uncached(&self, chunk: LineChunk) -> ParsedLine {
        let number = chunk.line as usize;
        let offset = chunk.offset as usize;
        let whole_line = self.source.line(number).unwrap_or_default();
        let text = first_chunk(&whole_line[offset..]);
        let position = LinePosition {
            offset,
            ..self.line_position(number)
        };

        let Some(table) = self.table_at(number) else {
            let mut line = ParsedLine::parse_prose(text, position);
            if self.gives_scale_to_next_table(number) {
                // The table's header says which cells the % of "(단위: 백만 원, %)" is for.
                line.facts.retain(|fact| !fact.is_standalone_unit());
            }
            return line;
        };
        let (row, cells) = self.row_text_and_cells(table, number, offset..offset + text.len());
        if table.row_index_at(number) < table.header.row_count {
            ParsedLine::parse_header(&with_bars_between_cells(&row, &cells), position)
        } else {
            ParsedLine::parse_row(&row, &cells, table, position)
        }
    }

    fn gives_scale_to_next_table(&self, number: usize) -> bool {
        let tables = self.tables();
        let next = tables.get(tables.partition_point(|table| table.first_line() <= number));
        next.is_some_and(|table| {
            table.header.unit_line == Some(number) && table.header.notation.scale.is_some()
        })
    }

    pub fn tables(&self) -> &[ParsedTable] {
        self.tables.get_or_init(|| table::find_tables(&self.source))
    }

    /// Returns the table that has a row on `line`.
    pub fn table_at(&self, line: usize) -> Option<&ParsedTable> {
        let tables = self.tables();
        let started_count = tables.partition_point(|table| table.first_line() <= line);
        let table = tables[..started_count].last()?;
        let row = table.rows.get(table.row_index_at(line))?;
        let row_end = table.cell_ranges(row).last()?.end;
        if row_end < self.source.line_start_offset(line) {
            return None;
        }
        Some(table)
    }

    /// Returns a line with bars in place of whatever separates its cells, so that the CSV row
    /// `340,120` is two numbers. Every cell keeps its bytes.
    pub fn line_with_cell_bars(&self, number: usize) -> Cow<'_, str> {
        let line = self.source.line(number).unwrap_or_default();
        let Some(table) = self.table_at(number) else {
            return line.into();
        };
        let (row, cells) = self.row_text_and_cells(table, number, 0..line.len());
        with_bars_between_cells(&row, &cells).into()
    }

    /// Returns the bytes `range` of the row on line `number`, with a point for each decimal comma,
    /// and where each cell is in that text. A cell outside `range` is empty.
    pub fn row_text_and_cells(
        &self,
        table: &ParsedTable,
        number: usize,
        range: Range<usize>,
    ) -> (String, Vec<Range<usize>>) {
        let start = self.source.line_start_offset(number) + range.start;
        let end = start + range.len();
        let mut text = self.source.text()[start..end].to_owned();

        let offset_in_text = |offset: usize| offset.clamp(start, end) - start;
        let row = &table.rows[table.row_index_at(number)];
        let cells: Vec<_> = table
            .cell_ranges(row)
            .map(|cell| offset_in_text(cell.start)..offset_in_text(cell.end))
            .collect();

        if table.uses_decimal_comma {
            for cell in &cells {
                let rewritten = table::with_decimal_point(&text[cell.clone()]).into_owned();
                text.replace_range(cell.clone(), &rewritten);
            }
        }
        (text, cells)
    }
}

/// Returns the start of `text` that fits in a chunk, cut after a sentence or else after a word.
fn first_chunk(text: &str) -> &str {
    if text.len() <= MAX_CHUNK_BYTES {
        return text;
    }
    let head = &text[..text.floor_char_boundary(MAX_CHUNK_BYTES)];
    match head.rfind(". ").or_else(|| head.rfind(['"', ' '])) {
        Some(last_break) if last_break > MIN_CHUNK_BYTES => &head[..=last_break],
        _ => head,
    }
}

/// Replaces each byte before and between the `cells` of `row` with a bar.
fn with_bars_between_cells(row: &str, cells: &[Range<usize>]) -> String {
    let mut text = String::with_capacity(row.len());
    for cell in cells {
        while text.len() < cell.start {
            text.push('|');
        }
        text.push_str(row.get(text.len()..cell.end).unwrap_or_default());
    }
    text
}
