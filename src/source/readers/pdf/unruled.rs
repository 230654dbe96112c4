//! Finds the tables that have no grid: runs of lines whose phrases stand in columns.

use std::ops::Range;

use super::layout::{Extent, Table};
use super::lines::{Line, Phrase};
use super::table_rows::{self, Entry, Row};
use super::words::{is_figure, is_value, starts_in_lowercase};

/// A table ends where the next line is further down than this.
const MAX_ROW_PITCH_EMS: f64 = 4.2;
/// After a distance like this, a line has to fit the columns well to be in the same table.
const MIN_BREAK_PITCH_EMS: f64 = 2.2;
const MAX_WRAPPED_PITCH_EMS: f64 = 1.5;
/// No more lines with a single phrase than this stand between two rows.
const MAX_LONE_LINES: usize = 8;
const MAX_HEADER_LINES: usize = 3;
const MAX_COLUMNS: usize = 100;
/// Edges that are nearer than this are aligned.
const ALIGNMENT: f64 = 1.5;

/// Returns each table with the lines that it takes up, from the top down.
pub fn find(lines: &[Line]) -> Vec<(Range<usize>, Table)> {
    let mut tables = Vec::new();
    let (mut start, mut taken) = (0, 0);
    while start < lines.len() {
        if !is_split(&lines[start]) {
            start += 1;
            continue;
        }
        let end = start + table_length(&lines[start..]);
        let columns = columns_of(&lines[start..end]);
        if is_table(&lines[start..end], &columns) {
            let first = start - header_length(&lines[taken..=start], &columns);
            tables.push((first..end, table_of(&lines[first..end], columns)));
            taken = end;
        }
        start = end;
    }
    tables
}

fn is_split(line: &Line) -> bool {
    (2..=MAX_COLUMNS).contains(&line.phrases.len())
}

fn extent_of(phrase: &Phrase) -> Extent {
    Extent {
        left: phrase.left,
        right: phrase.right.max(phrase.left + 0.1),
    }
}

fn pitch(above: &Line, line: &Line) -> f64 {
    (line.baseline - above.baseline) / above.size.min(line.size)
}

fn has_value(line: &Line) -> bool {
    line.phrases.iter().any(|phrase| is_value(&phrase.text))
}

/// Returns the columns that the extent overlaps. An empty range says where a new one would go.
fn overlapped(columns: &[Extent], extent: Extent) -> Range<usize> {
    let start = columns.partition_point(|column| column.right <= extent.left);
    let end = columns.partition_point(|column| column.left < extent.right);
    start..end.max(start)
}

fn add_to_columns(columns: &mut Vec<Extent>, line: &Line) {
    for extent in line.phrases.iter().map(extent_of) {
        let range = overlapped(columns, extent);
        if range.is_empty() && columns.len() < MAX_COLUMNS {
            columns.insert(range.start, extent);
        } else if range.len() == 1 {
            columns[range.start] = columns[range.start].union(extent);
        }
    }
}

/// Returns how many lines, starting with a split one, belong together.
fn table_length(lines: &[Line]) -> usize {
    let mut columns = Vec::new();
    add_to_columns(&mut columns, &lines[0]);
    let mut length = 1;
    for (index, line) in lines.iter().enumerate().skip(1) {
        let (above, last_row) = (&lines[index - 1], &lines[length - 1]);
        let pitch = pitch(above, line);
        if pitch > MAX_ROW_PITCH_EMS || index - length > MAX_LONE_LINES {
            break;
        }
        if is_split(line) {
            let is_after_break = pitch > MIN_BREAK_PITCH_EMS || index > length;
            if is_after_break && starts_other_table(line, &lines[..length], &columns) {
                break;
            }
            if line.phrases.len() > columns.len() {
                columns.clear();
            }
            add_to_columns(&mut columns, line);
            length = index + 1;
            continue;
        }
        let phrase = &line.phrases[0];
        let range = overlapped(&columns, extent_of(phrase));
        let is_wide = range.len() > 1 && phrase.left < columns[0].right;
        let is_title = pitch > MIN_BREAK_PITCH_EMS
            && phrase.left > columns[0].right
            && !is_value(&phrase.text);
        if is_wide || is_title || line.size > last_row.size * 1.2 {
            break;
        }
        let is_cell = range.start > 0 && !range.is_empty();
        let is_wrapped = pitch < MAX_WRAPPED_PITCH_EMS
            && (is_cell || starts_in_lowercase(&phrase.text) || !has_value(last_row));
        let is_total = is_cell && pitch < MIN_BREAK_PITCH_EMS && is_value(&phrase.text);
        if index == length && (is_wrapped || is_total || pitch < 0.9) {
            length = index + 1;
        }
    }
    length
}

fn starts_other_table(line: &Line, rows: &[Line], columns: &[Extent]) -> bool {
    let ranges: Vec<_> = line
        .phrases
        .iter()
        .map(|phrase| overlapped(columns, extent_of(phrase)))
        .collect();
    let misfits = ranges.iter().filter(|range| range.len() != 1).count()
        + ranges.windows(2).filter(|pair| pair[0] == pair[1]).count();
    let Some(last_row) = rows.iter().rev().find(|row| is_split(row)) else {
        return true;
    };
    match (has_value(last_row), has_value(line)) {
        // A header may be aligned in another way than the figures below it.
        (false, true) if rows.len() <= MAX_HEADER_LINES => {
            misfits > 0 && line.phrases.len() > columns.len() + 1
        }
        (true, false) => true,
        (true, true) => {
            misfits * 2 > line.phrases.len()
                || (misfits > 0 && ranges.last().is_some_and(|last| last.len() != 1))
        }
        _ => misfits * 2 >= line.phrases.len(),
    }
}

/// Returns how many of the lines above the last one head some of its columns.
fn header_length(lines: &[Line], columns: &[Extent]) -> usize {
    let is_header = |pair: &&[Line]| {
        let (line, below) = (&pair[0], &pair[1]);
        line.left() > columns[0].right
            && line.right() > columns[1].left
            && line.size < below.size * 1.1
            && pitch(line, below) < MIN_BREAK_PITCH_EMS
    };
    lines
        .windows(2)
        .rev()
        .take(MAX_HEADER_LINES)
        .take_while(is_header)
        .count()
}

/// The fullest lines set the columns, so that a header across two of them does not join them.
fn columns_of(lines: &[Line]) -> Vec<Extent> {
    let mut fullest_first: Vec<&Line> = lines.iter().rev().collect();
    fullest_first.sort_by_key(|line| std::cmp::Reverse(line.phrases.len()));
    let mut columns = Vec::new();
    for line in fullest_first {
        add_to_columns(&mut columns, line);
    }
    while let Some(index) = false_boundary(lines, &columns) {
        let right = columns.remove(index + 1);
        columns[index] = columns[index].union(right);
    }
    columns
}

/// Returns the first of the two nearest columns that are really one.
fn false_boundary(lines: &[Line], columns: &[Extent]) -> Option<usize> {
    let header_lines = lines.iter().position(has_value).unwrap_or(1).max(1);
    let mut is_in_body = vec![false; columns.len()];
    let mut has_values = vec![false; columns.len()];
    // These count the lines with a phrase on each side of a boundary, and with one across it.
    let mut apart = vec![0_usize; columns.len()];
    let mut across = vec![0_usize; columns.len()];
    for (index, line) in lines.iter().enumerate() {
        let mut previous_end = None;
        for phrase in &line.phrases {
            let range = overlapped(columns, extent_of(phrase));
            if range.is_empty() {
                continue;
            }
            is_in_body[range.start] |= index >= header_lines;
            has_values[range.start] = has_values[range.start] || is_value(&phrase.text);
            across[range.start..range.end - 1]
                .iter_mut()
                .for_each(|count| *count += 1);
            if previous_end == Some(range.start) {
                apart[range.start - 1] += 1;
            }
            previous_end = Some(range.end);
        }
    }
    let is_false = |&left: &usize| {
        let right = left + 1;
        let has_stray_header = !is_in_body[left] || !is_in_body[right];
        let is_indent = left == 0 && !has_values[left] && !has_values[right];
        (apart[left] == 0 && (has_stray_header || is_indent))
            || (across[left] > apart[left] && !(has_values[left] && has_values[right]))
    };
    let gap = |left: &usize| columns[left + 1].left - columns[*left].right;
    let boundaries = 0..columns.len().saturating_sub(1);
    boundaries
        .filter(is_false)
        .min_by(|one, other| gap(one).total_cmp(&gap(other)))
}

/// Tells a table from lines of prose that happen to have wide spaces.
fn is_table(lines: &[Line], columns: &[Extent]) -> bool {
    if columns.len() < 2 {
        return false;
    }
    let rows: Vec<&Line> = lines.iter().filter(|line| is_split(line)).collect();
    if let [only] = rows[..] {
        let figures = only.phrases.iter().filter(|phrase| is_figure(&phrase.text));
        let is_wide = |pair: &[Phrase]| pair[1].left - pair[0].right > only.size;
        return figures.count() >= 2 && only.phrases.windows(2).any(is_wide);
    }
    let are_aligned = |above: &Phrase, below: &Phrase| {
        (above.left - below.left).abs() < ALIGNMENT
            || (above.left + above.right - below.left - below.right).abs() < 2.0 * ALIGNMENT
            || (extent_of(above).overlaps(extent_of(below)) && is_figure(&below.text))
    };
    let has_values = rows
        .iter()
        .any(|row| row.phrases.len() > 2 && has_value(row));
    has_values
        || rows.windows(2).any(|pair| {
            let (above, below) = (&pair[0].phrases[1..], &pair[1].phrases[1..]);
            above
                .iter()
                .any(|one| below.iter().any(|other| are_aligned(one, other)))
        })
}

fn table_of(lines: &[Line], columns: Vec<Extent>) -> Table {
    let rows = lines.iter().map(|line| {
        let mut row = Row::new(line);
        for phrase in &line.phrases {
            add_phrase(&mut row, phrase, &columns);
        }
        row
    });
    Table {
        rows: table_rows::into_cells(rows.collect(), columns.len()),
        columns,
        size: lines[lines.len() - 1].size,
    }
}

/// Adds the phrase as one entry, or as several if it runs through cells that nearly touch.
fn add_phrase(row: &mut Row, phrase: &Phrase, columns: &[Extent]) {
    let mut add = |text: &str, extent: Extent| {
        let range = overlapped(columns, extent);
        // A header that stands between two columns heads both.
        let is_between = range.is_empty() && range.start > 1;
        let start = (range.start - usize::from(is_between)).min(columns.len() - 1);
        let columns = start..(range.end + usize::from(range.is_empty())).min(columns.len());
        row.add(Entry {
            columns,
            text: text.trim_end().to_owned(),
        });
    };
    let (mut start, mut left) = (0, phrase.left);
    for pair in phrase.words.windows(2) {
        let (before, word) = (pair[0], pair[1]);
        let range = overlapped(
            columns,
            Extent {
                left: word.left,
                right: word.right,
            },
        );
        let Some(column) = columns[range].first() else {
            continue;
        };
        let text = phrase.text[word.start..]
            .split(' ')
            .next()
            .unwrap_or_default();
        let is_aligned = (word.left - column.left).abs() < ALIGNMENT / 3.0
            || (is_value(text) && (word.right - column.right).abs() < ALIGNMENT);
        if is_aligned && left < column.left && before.right < column.left + ALIGNMENT {
            add(
                &phrase.text[start..word.start],
                Extent {
                    left,
                    right: before.right.min(column.left),
                },
            );
            (start, left) = (word.start, word.left);
        }
    }
    add(
        &phrase.text[start..],
        Extent {
            left,
            ..extent_of(phrase)
        },
    );
}
