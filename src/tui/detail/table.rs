//! A table in columns, or as one record after another where the columns would not fit.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::page::{Spans, TextPage, pad_line, wrap_spans};
use crate::tui::theme::Tone;

/// A column is not squeezed below this.
const MIN_COLUMN_WIDTH: usize = 10;

/// The first row is the heading.
pub fn render_table(page: &mut TextPage, mut rows: Vec<Vec<Spans>>) {
    let Some(heading) = rows.first_mut() else {
        return;
    };
    for span in heading.iter_mut().flatten() {
        *span = span.clone().bold();
    }
    let count = heading.len();
    let natural = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.iter().map(Span::width).sum())
            .max()
    };
    let natural: Vec<usize> = (0..count)
        .map(|column| natural(column).unwrap_or(0).max(2))
        .collect();
    let room = page.width.saturating_sub(3 * count.saturating_sub(1));
    let fits = |most: &usize| natural.iter().map(|width| width.min(most)).sum::<usize>() <= room;
    match (MIN_COLUMN_WIDTH..=room).rev().find(fits) {
        Some(most) => render_as_columns(
            page,
            rows,
            &natural
                .iter()
                .map(|width| most.min(*width))
                .collect::<Vec<_>>(),
        ),
        None => render_as_records(page, rows),
    }
}

fn render_as_columns(page: &mut TextPage, rows: Vec<Vec<Spans>>, widths: &[usize]) {
    for (index, row) in rows.into_iter().enumerate() {
        let mut cells: Vec<_> = row
            .into_iter()
            .zip(widths)
            .map(|(cell, width)| wrap_spans(cell, *width).into_iter())
            .collect();
        while cells.iter().any(|cell| cell.len() > 0) {
            let mut line = Line::default();
            for (column, (cell, width)) in cells.iter_mut().zip(widths).enumerate() {
                line.extend((column > 0).then(|| page.appearance.span(" │ ", Tone::Muted)));
                line.extend(pad_line(cell.next().unwrap_or_default().into(), *width));
            }
            page.lines.push(line);
        }
        if index == 0 {
            let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
            page.lines
                .push(page.appearance.span(rules.join("─┼─"), Tone::Muted).into());
        }
    }
}

fn render_as_records(page: &mut TextPage, rows: Vec<Vec<Spans>>) {
    let mut rows = rows.into_iter();
    let heading = rows.next().unwrap_or_default();
    if rows.len() == 0 {
        for name in heading.iter() {
            page.push_wrapped(name.clone());
        }
    }
    for row in rows {
        page.push_blank_line();
        for (name, cell) in heading.iter().zip(row) {
            page.push_wrapped([name.clone(), vec![": ".into()], cell].concat());
        }
    }
}
