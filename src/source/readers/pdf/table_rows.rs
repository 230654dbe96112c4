//! Joins the lines of a table into its rows, where no ruling lines part them.

use std::ops::Range;

use super::lines::Line;
use super::words::{is_figure, is_item_number, is_value, starts_in_lowercase, without_spreading};
use crate::source::readers::block::Cell;

/// Lines that are nearer than this overlap, as when a figure is centred beside two lines.
const MAX_OVERLAP_PITCH_EMS: f64 = 0.9;
const MAX_WRAPPED_PITCH_EMS: f64 = 1.7;
/// Lines of one row are nearer to each other than this share of the distance between rows.
const MAX_WRAPPED_PITCH_SHARE: f64 = 0.87;
const MAX_HEADER_LINES: usize = 4;
/// A label that ends in one of these goes on in the next line.
const OPEN_ENDINGS: [&str; 9] = [
    ",", "-", " and", " of", " to", " for", " from", " in", " 및",
];

/// The text of a cell.
pub struct Entry {
    pub columns: Range<usize>,
    pub text: String,
}

pub struct Row {
    /// From left to right, with no column in two of them.
    entries: Vec<Entry>,
    first_baseline: f64,
    last_baseline: f64,
    size: f64,
}

impl Row {
    pub fn new(line: &Line) -> Self {
        Self {
            entries: Vec::new(),
            first_baseline: line.baseline,
            last_baseline: line.baseline,
            size: line.size,
        }
    }

    pub fn add(&mut self, entry: Entry) {
        let index = self
            .entries
            .partition_point(|other| other.columns.end <= entry.columns.start);
        let next_start = self
            .entries
            .get(index)
            .map_or(usize::MAX, |next| next.columns.start);
        if next_start < entry.columns.end {
            let text = &mut self.entries[index].text;
            let is_in_word = text
                .strip_suffix('-')
                .is_some_and(|word| word.ends_with(char::is_alphabetic));
            if !is_in_word {
                text.push(' ');
            }
            text.push_str(&entry.text);
        } else {
            self.entries.insert(index, entry);
        }
    }

    fn text_at(&self, column: usize) -> Option<&str> {
        let entry = self
            .entries
            .iter()
            .find(|entry| entry.columns.contains(&column));
        entry.map(|entry| entry.text.as_str())
    }

    fn has_value(&self) -> bool {
        self.entries.iter().any(|entry| is_value(&entry.text))
    }

    fn is_only_label(&self) -> bool {
        matches!(&self.entries[..], [entry] if !is_figure(&entry.text))
    }

    fn pitch_to(&self, next: &Self) -> f64 {
        (next.first_baseline - self.last_baseline) / self.size
    }

    /// Whether joining the rows would put a figure in one cell with something else.
    fn clashes_with(&self, next: &Self) -> bool {
        next.entries.iter().any(|entry| {
            self.text_at(entry.columns.start)
                .is_some_and(|above| is_value(above) || is_value(&entry.text))
        })
    }
}

/// Takes one row for each line, and returns the cells of the table's true rows.
pub fn into_cells(lines: Vec<Row>, width: usize) -> Vec<Vec<Cell>> {
    let pitches: Vec<f64> = lines
        .windows(2)
        .map(|pair| pair[0].pitch_to(&pair[1]))
        .collect();
    let row_pitch = row_pitch(&lines, &pitches);
    let header_lines = lines.iter().position(Row::has_value).unwrap_or_default();
    let mut rows: Vec<Row> = Vec::new();
    for (index, line) in lines.into_iter().enumerate() {
        let is_header = index < header_lines && header_lines <= MAX_HEADER_LINES;
        let pitch_below = pitches.get(index).copied().unwrap_or(f64::MAX);
        match rows.last_mut() {
            Some(row)
                if (is_header && continues_header(row, &line))
                    || continues_row(row, &line, row_pitch, pitch_below) =>
            {
                row.last_baseline = line.last_baseline;
                line.entries.into_iter().for_each(|entry| row.add(entry));
            }
            _ => rows.push(line),
        }
    }
    rows.into_iter().map(|row| cells_of(row, width)).collect()
}

/// Returns the usual distance to a line that starts a row from the line above it.
fn row_pitch(lines: &[Row], pitches: &[f64]) -> f64 {
    let starts = lines.iter().skip(1).zip(pitches);
    let starts = starts.filter(|(line, _)| {
        line.entries.len() > 1
            && line
                .text_at(0)
                .is_some_and(|label| line.has_value() || !starts_in_lowercase(label))
    });
    let mut pitches: Vec<f64> = starts.map(|(_, pitch)| *pitch).collect();
    pitches.sort_by(f64::total_cmp);
    pitches.get(pitches.len() / 2).copied().unwrap_or_default()
}

fn continues_header(row: &Row, line: &Row) -> bool {
    let is_narrow = |row: &Row| row.entries.iter().all(|entry| entry.columns.len() == 1);
    // A long line that stands alone above a short one heads more than that one column.
    let is_title = match &row.entries[..] {
        [title] => line
            .text_at(title.columns.start)
            .is_none_or(|below| title.text.len() > below.len() * 2),
        _ => false,
    };
    row.pitch_to(line) < MAX_WRAPPED_PITCH_EMS
        && !is_title
        && is_narrow(row)
        && is_narrow(line)
        && (row.text_at(0).is_none() || line.text_at(0).is_none())
        && !(line.is_only_label() && line.text_at(0).is_some())
}

fn continues_row(row: &Row, line: &Row, row_pitch: f64, pitch_below: f64) -> bool {
    let pitch = row.pitch_to(line);
    if pitch > MAX_WRAPPED_PITCH_EMS || row.clashes_with(line) {
        return false;
    }
    let is_close = pitch < row_pitch * MAX_WRAPPED_PITCH_SHARE;
    let runs_on = |entry: &Entry| {
        row.text_at(entry.columns.start).is_some_and(|above| {
            let is_item = entry.text.split(' ').next().is_some_and(is_item_number);
            let is_open = OPEN_ENDINGS.iter().any(|ending| above.ends_with(ending));
            !above.ends_with(':') && !is_item && (is_open || starts_in_lowercase(&entry.text))
        })
    };
    if pitch < MAX_OVERLAP_PITCH_EMS {
        true
    } else if line.has_value() {
        // The figures stand beside the last line of a wrapped label.
        let is_heading = row.entries.iter().any(|entry| entry.text.ends_with(':'));
        let is_long = row
            .entries
            .iter()
            .any(|entry| entry.text.split(' ').nth(2).is_some());
        row.is_only_label()
            && !is_heading
            && (is_close || (is_long && line.entries.iter().any(runs_on)))
    } else {
        let is_partial = line.entries.len() < row.entries.len() || row.is_only_label();
        let is_under_text = line
            .entries
            .iter()
            .all(|entry| row.text_at(entry.columns.start).is_some());
        let is_nearer_next = pitch_below < pitch * MAX_WRAPPED_PITCH_SHARE;
        let is_under_words = |entry: &Entry| {
            row.text_at(entry.columns.start)
                .is_some_and(|above| above.contains(' '))
        };
        let has_no_label = line.text_at(0).is_none()
            && row.text_at(0).is_some()
            && line.entries.iter().all(is_under_words);
        let is_prose = row
            .entries
            .iter()
            .all(|entry| entry.text.split(' ').nth(3).is_some());
        let is_wrapped = (is_partial && has_no_label)
            || ((is_partial || is_prose) && line.entries.iter().all(runs_on));
        is_under_text && !is_nearer_next && (is_close || is_wrapped)
    }
}

fn cells_of(row: Row, width: usize) -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut column = 0;
    for entry in row.entries {
        cells.extend((column..entry.columns.start).map(|_| Cell::new(Vec::new())));
        column = entry.columns.end;
        cells.push(Cell {
            column_span: entry.columns.len(),
            ..Cell::from_text(without_spreading(entry.text))
        });
    }
    cells.extend((column..width).map(|_| Cell::new(Vec::new())));
    cells
}
