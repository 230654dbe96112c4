//! Reads rows whose cells are separated by commas, semicolons or tabs: `North,440,"74,500"`.

use std::ops::Range;

use csv::StringRecord;

use super::{ParsedTable, header};
use crate::evidence::sources::Source;

/// The delimiter of a CSV file is chosen from this many of its lines.
const SAMPLED_LINES: usize = 20;
/// A tie goes to the later delimiter, because a comma that ties with another is a decimal mark.
const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// A field that starts with a space and has more words than this is part of a sentence.
const MAX_FIELD_WORDS: usize = 3;

/// Returns the tables of a CSV or TSV file.
pub fn read_file(source: &Source) -> Vec<ParsedTable> {
    read_lines(source, 1..source.line_count() + 1, guess_delimiter(source))
}

/// Returns the tables in `lines`. A comment, a title or a note between the rows is left as prose,
/// and a header row after one of those, or after a blank line, starts a new table.
pub fn read_lines(source: &Source, lines: Range<usize>, delimiter: u8) -> Vec<ParsedTable> {
    let text_offset = source.line_start_offset(lines.start);
    let text = source
        .text_of_lines(lines.start..=lines.end - 1)
        .unwrap_or_default();
    let mut reader = csv_reader(text, delimiter);
    let mut record = StringRecord::new();

    let mut tables: Vec<ParsedTable> = Vec::new();
    let mut column_count = 0;
    let mut follows_break = true;
    let mut previous_end = 0;
    while reader.read_record(&mut record).unwrap_or(false) {
        let end = (reader.position().byte() as usize).min(text.len());
        let written = text[previous_end..end].trim_start_matches(['\r', '\n']);
        let start = end - written.len();
        follows_break |= start > previous_end;
        previous_end = end;

        if !is_row(&record, column_count, delimiter) {
            follows_break = true;
            continue;
        }
        if tables.is_empty() || (follows_break && is_header_record(&record)) {
            tables.push(ParsedTable {
                uses_decimal_comma: delimiter == b';',
                ..ParsedTable::default()
            });
            column_count = record.len();
        }
        follows_break = false;

        if let Some(table) = tables.last_mut() {
            let offset = text_offset + start;
            table.push_row(
                source.line_number_at(offset),
                offset,
                field_ranges(written, &record),
            );
        }
    }
    tables
}

/// Whether a record is a row, and not a title, a `#` comment, an empty row or a sentence that has
/// commas. `column_count` is that of the table so far.
fn is_row(record: &StringRecord, column_count: usize, delimiter: u8) -> bool {
    if record.len() < 2 || record[0].starts_with('#') || record.iter().all(str::is_empty) {
        return false;
    }
    let is_sentence = delimiter == b','
        && record.len() != column_count
        && record.iter().skip(1).any(continues_sentence);
    !is_sentence
}

fn continues_sentence(field: &str) -> bool {
    field.starts_with(' ') && field.split_whitespace().count() > MAX_FIELD_WORDS
}

fn is_header_record(record: &StringRecord) -> bool {
    let cells: Vec<&str> = record.iter().collect();
    header::is_header_row(&cells)
}

/// Returns where each field of `record` stands in `written`, the text that it was read from,
/// without its quotation marks.
fn field_ranges(written: &str, record: &StringRecord) -> impl Iterator<Item = Range<usize>> {
    let mut next_field = 0;
    record.iter().map(move |field| {
        let mut start = next_field;
        let mut end = start + field.len();
        if written.as_bytes().get(start) == Some(&b'"') {
            // Inside a quoted field, each quotation mark is written twice.
            start += 1;
            end += 1 + field.matches('"').count();
            next_field = end + "\",".len();
        } else {
            next_field = end + ",".len();
        }
        written.floor_char_boundary(start)..written.floor_char_boundary(end)
    })
}

/// Returns the delimiter that splits the most of the file's first lines.
fn guess_delimiter(source: &Source) -> u8 {
    let last_line = source.line_count().min(SAMPLED_LINES);
    let sample = source.text_of_lines(1..=last_line).unwrap_or_default();
    DELIMITERS
        .into_iter()
        .max_by_key(|delimiter| count_split_lines(sample, *delimiter))
        .unwrap_or(b',')
}

fn count_split_lines(text: &str, delimiter: u8) -> usize {
    csv_reader(text, delimiter)
        .records()
        .flatten()
        .filter(|record| record.len() > 1 && !record[0].starts_with('#'))
        .count()
}

fn csv_reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}
