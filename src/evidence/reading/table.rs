//! Finds the tables of a text and their cells: Markdown tables, CSV files, and rows pasted from a spreadsheet.

use std::ops::Range;

use super::header::{self, TableHeader};
use crate::evidence::sources::Source;

/// The delimiter of a CSV file is chosen from this many of its lines.
const SAMPLED_LINES: usize = 20;
const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

pub struct ParsedTable {
    pub rows: Vec<ParsedTableRow>,
    /// The bytes of each cell in the source's text, row after row.
    cells: Vec<Range<u32>>,
    /// Spreadsheets use semicolons where the comma is the decimal mark.
    pub uses_decimal_comma: bool,
    pub header: TableHeader,
}

pub struct ParsedTableRow {
    /// Its first line. A quoted cell may go on over more.
    pub line: usize,
    cells: Range<u32>,
}

impl ParsedTable {
    fn new(decimal_comma: bool) -> Self {
        Self {
            rows: Vec::new(),
            cells: Vec::new(),
            uses_decimal_comma: decimal_comma,
            header: TableHeader::default(),
        }
    }

    fn push(&mut self, line: usize, cells: impl IntoIterator<Item = Range<usize>>) {
        let first = self.cells.len() as u32;
        self.cells.extend(
            cells
                .into_iter()
                .map(|cell| cell.start as u32..cell.end as u32),
        );
        self.rows.push(ParsedTableRow {
            line,
            cells: first..self.cells.len() as u32,
        });
    }

    pub fn first_line(&self) -> usize {
        self.rows.first().map_or(0, |row| row.line)
    }

    pub fn last_line(&self) -> usize {
        self.rows.last().map_or(0, |row| row.line)
    }

    /// The bytes of the cells of `row` in the source's text.
    pub fn cell_ranges(&self, row: &ParsedTableRow) -> impl Iterator<Item = Range<usize>> {
        let cells = &self.cells[row.cells.start as usize..row.cells.end as usize];
        cells
            .iter()
            .map(|cell| cell.start as usize..cell.end as usize)
    }

    pub fn cell_texts<'a>(&self, row: &ParsedTableRow, source: &'a Source) -> Vec<&'a str> {
        self.cell_ranges(row)
            .map(|cell| source.text()[cell].trim())
            .collect()
    }

    /// The rows below the header.
    pub fn body_rows(&self) -> &[ParsedTableRow] {
        &self.rows[self.header.row_count..]
    }

    /// The index of the row that starts on `line`, or else of the one before it.
    pub fn row_index_at(&self, line: usize) -> usize {
        self.rows
            .partition_point(|row| row.line <= line)
            .saturating_sub(1)
    }
}

/// The tables of `source`, in order.
pub fn find_tables(source: &Source) -> Vec<ParsedTable> {
    let path = source.path.to_ascii_lowercase();
    let mut tables = Vec::new();
    if path.ends_with(".csv") || path.ends_with(".tsv") {
        tables = delimited(
            source,
            1..source.line_count() + 1,
            delimiter_of_file(source),
        );
    } else {
        let mut number = 1;
        while number <= source.line_count() {
            let (end, found) = block(source, number);
            tables.extend(found);
            number = end;
        }
    }
    for table in &mut tables {
        table.header = header::parse_table_header(table, source);
    }
    tables
}

/// The tables that start on line `first` of a text that is no CSV file, and the line after them.
fn block(source: &Source, first: usize) -> (usize, Vec<ParsedTable>) {
    let line = |number: usize| source.line(number).unwrap_or_default();
    let past_last = source.line_count() + 1;
    let end_of = |belongs: &dyn Fn(&str) -> bool| {
        (first..past_last)
            .find(|number| !belongs(line(*number)))
            .unwrap_or(past_last)
    };
    let text = line(first);
    // Columns that spaces line up, as a terminal prints them.
    if text.contains("  ") {
        let columns = aligned_cells(text).len();
        let end = end_of(&|text| {
            columns > 2 && aligned_cells(text).len() == columns && !text.contains('|')
        });
        if end > first + 2 {
            return (end, vec![rows_of(source, first..end, aligned_cells)]);
        }
    }
    if memchr::memchr3(b'|', b'\t', b',', text.as_bytes()).is_none() {
        return (first + 1, Vec::new());
    }
    if text.trim_start().starts_with('|') || text.contains('|') && is_rule(line(first + 1)) {
        let end = end_of(&|text| text.contains('|'));
        return (end, vec![rows_of(source, first..end, piped_cells)]);
    }
    for delimiter in ['\t', ','] {
        // Prose has a space after its commas, and a heading of columns starts none with a digit.
        let is_heading = delimiter == '\t'
            || !text.contains(", ") && !text.contains(|c: char| c.is_ascii_digit());
        let columns = text.trim_start().matches(delimiter).count();
        if is_heading && columns > 0 {
            let end = end_of(&|text| text.trim_start().matches(delimiter).count() >= columns);
            if end > first + 1 {
                return (end, delimited(source, first..end, delimiter as u8));
            }
        }
    }
    (first + 1, Vec::new())
}

/// The `|---|---|` under a table's heading.
fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-:+ ".contains(c))
}

fn rows_of(
    source: &Source,
    lines: Range<usize>,
    cells: fn(&str) -> Vec<Range<usize>>,
) -> ParsedTable {
    let mut table = ParsedTable::new(false);
    for number in lines {
        let (line, start) = (
            source.line(number).unwrap_or_default(),
            source.line_start_offset(number),
        );
        if is_rule(line) {
            table.header.row_count = table.header.row_count.max(table.rows.len().min(1));
        } else {
            table.push(
                number,
                cells(line)
                    .into_iter()
                    .map(|cell| start + cell.start..start + cell.end),
            );
        }
    }
    table
}

/// The bytes of the cells that two or more spaces part.
fn aligned_cells(line: &str) -> Vec<Range<usize>> {
    let mut cells = Vec::new();
    let mut start = 0;
    for cell in line.split("  ") {
        if !cell.trim().is_empty() {
            cells.push(start..start + cell.len());
        }
        start += cell.len() + 2;
    }
    cells
}

/// The bytes of the cells of a Markdown row.
fn piped_cells(line: &str) -> Vec<Range<usize>> {
    let bars = line
        .match_indices('|')
        .map(|(at, _)| at)
        .filter(|at| !line[..*at].ends_with('\\'));
    let mut cells = Vec::new();
    let mut start = 0;
    for end in bars.chain([line.len()]) {
        let outside = start == 0 || end == line.len();
        if !outside || !line[start..end].trim().is_empty() {
            cells.push(start..end);
        }
        start = end + 1;
    }
    cells
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// The delimiter that parts the most lines. Where the comma ties with another, it is a decimal mark.
fn delimiter_of_file(source: &Source) -> u8 {
    let head = source
        .text_of_lines(1..=source.line_count().min(SAMPLED_LINES))
        .unwrap_or_default();
    let parted = |delimiter: &u8| {
        reader(head, *delimiter)
            .records()
            .flatten()
            .filter(|row| row.len() > 1 && !row[0].starts_with('#'))
            .count()
    };
    DELIMITERS.into_iter().max_by_key(parted).unwrap_or(b',')
}

/// A comment, a title or a note between the rows is left as prose, and a new heading after one starts a new table.
fn delimited(source: &Source, lines: Range<usize>, delimiter: u8) -> Vec<ParsedTable> {
    let base = source.line_start_offset(lines.start);
    let text = source
        .text_of_lines(lines.start..=lines.end - 1)
        .unwrap_or_default();
    let mut rows = reader(text, delimiter);
    let mut record = csv::StringRecord::new();
    let mut tables: Vec<ParsedTable> = Vec::new();
    let (mut start, mut width, mut interrupted) = (0, 0, true);
    while rows.read_record(&mut record).unwrap_or(false) {
        let end = (rows.position().byte() as usize).min(text.len());
        let raw = text[start..end].trim_start_matches(['\r', '\n']);
        interrupted |= raw.len() < end - start;
        let offset = base + end - raw.len();
        start = end;
        let is_sentence = record.len() != width
            && delimiter == b','
            && record.iter().skip(1).any(starts_like_prose);
        if record.len() < 2
            || record[0].starts_with('#')
            || is_sentence
            || record.iter().all(str::is_empty)
        {
            interrupted = true;
            continue;
        }
        if tables.is_empty()
            || interrupted && header::is_header_row(&record.iter().collect::<Vec<_>>())
        {
            tables.push(ParsedTable::new(delimiter == b';'));
            width = record.len();
        }
        interrupted = false;
        if let Some(table) = tables.last_mut() {
            let cells =
                cells_of_record(raw, &record).map(|cell| offset + cell.start..offset + cell.end);
            table.push(source.line_number_at(offset), cells);
        }
    }
    tables
}

fn starts_like_prose(cell: &str) -> bool {
    cell.starts_with(' ') && cell.split_whitespace().count() > 3
}

/// Where each field of `record` stands in the text that it was read from, without its quotation marks.
fn cells_of_record(raw: &str, record: &csv::StringRecord) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    record.iter().map(move |field| {
        let quoted = usize::from(raw.as_bytes().get(at) == Some(&b'"'));
        let start = at + quoted;
        let end = start + field.len() + quoted * field.matches('"').count();
        at = end + quoted + 1;
        raw.floor_char_boundary(start)..raw.floor_char_boundary(end)
    })
}
