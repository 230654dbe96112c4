//! Renders a table in columns, or as one record after another where the columns would not fit.

use std::ops::RangeInclusive;

use ratatui::style::Stylize;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::page::{COLUMN_DIVIDER, TextPage};
use super::spans::{MIN_WRAP_WIDTH, Spans, pad_line, spans_width, widest_word, wrap_spans};
use crate::tui::theme::Tone;

/// A column of phrases is not squeezed below this.
const MIN_SQUEEZED_WIDTH: usize = 8;
/// A column is kept wide enough for its longest word or figure, up to this.
const MAX_UNBROKEN_WIDTH: usize = 18;

/// Renders rows of cells. The first row is the heading.
pub fn render_table(page: &mut TextPage, mut rows: Vec<Vec<Spans>>) {
    let Some(heading) = rows.first_mut() else {
        return;
    };
    for span in heading.iter_mut().flatten() {
        *span = span.clone().bold();
    }

    let column_count = heading.len();
    let limits: Vec<_> = (0..column_count)
        .map(|column| column_width_limits(&rows, column))
        .collect();
    let dividers_width = COLUMN_DIVIDER.width() * column_count.saturating_sub(1);
    match fit_column_widths(&limits, page.width.saturating_sub(dividers_width)) {
        Some(widths) => render_as_columns(page, rows, &widths),
        None => render_as_records(page, rows),
    }
}

/// Returns the widths from the least that breaks no word, to that at which no cell wraps.
fn column_width_limits(rows: &[Vec<Spans>], column: usize) -> RangeInclusive<usize> {
    let cells = || rows.iter().filter_map(|row| row.get(column));
    let full = cells()
        .map(|cell| spans_width(cell))
        .max()
        .unwrap_or(0)
        .max(MIN_WRAP_WIDTH);
    let word = cells().map(|cell| widest_word(cell)).max().unwrap_or(0);
    word.clamp(MIN_SQUEEZED_WIDTH, MAX_UNBROKEN_WIDTH).min(full)..=full
}

/// Squeezes the widest columns until all fit in `room`. Returns `None` if they cannot.
fn fit_column_widths(limits: &[RangeInclusive<usize>], room: usize) -> Option<Vec<usize>> {
    for max_width in (0..=room).rev() {
        let widths = limits
            .iter()
            .map(|limit| max_width.clamp(*limit.start(), *limit.end()));
        if widths.clone().sum::<usize>() <= room {
            return Some(widths.collect());
        }
    }
    None
}

fn render_as_columns(page: &mut TextPage, rows: Vec<Vec<Spans>>, widths: &[usize]) {
    for (index, row) in rows.into_iter().enumerate() {
        render_row(page, row, widths);
        if index == 0 {
            let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
            let rule = page.appearance.span(rules.join("─┼─"), Tone::Muted);
            page.lines.push(rule.into());
        }
    }
}

/// Wraps each cell in its column. The row takes as many lines as its tallest cell.
fn render_row(page: &mut TextPage, row: Vec<Spans>, widths: &[usize]) {
    let mut cells = Vec::new();
    for (cell, width) in row.into_iter().zip(widths) {
        cells.push(wrap_spans(cell, *width).into_iter());
    }

    let height = cells
        .iter()
        .map(|cell_lines| cell_lines.len())
        .max()
        .unwrap_or(0);
    for _ in 0..height {
        let mut line = Line::default();
        for (column, cell_lines) in cells.iter_mut().enumerate() {
            if column > 0 {
                line.push_span(page.appearance.span(COLUMN_DIVIDER, Tone::Muted));
            }
            let text = cell_lines.next().unwrap_or_default();
            line.extend(pad_line(text.into(), widths[column]));
        }
        page.lines.push(line);
    }
}

/// Writes each cell as "heading: value". A table with only a heading lists the heading's cells.
fn render_as_records(page: &mut TextPage, rows: Vec<Vec<Spans>>) {
    let mut rows = rows.into_iter();
    let heading = rows.next().unwrap_or_default();
    if rows.len() == 0 {
        for name in &heading {
            page.push_wrapped(name.clone());
        }
    }
    for row in rows {
        page.push_blank_line();
        for (name, cell) in heading
            .iter()
            .zip(row)
            .filter(|(_, cell)| spans_width(cell) > 0)
        {
            page.push_wrapped([name.clone(), vec![": ".into()], cell].concat());
        }
    }
}
