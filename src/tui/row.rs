//! The parts that screens build their rows from: a few words in columns, a title, and a note at the
//! end.

use jiff::Timestamp;
use ratatui::text::Span;

use super::detail::{Spans, clip_line, pad_line};
use super::state::App;
use super::theme::Tone;
use crate::base::text::{escape_for_terminal_line, fit_to_width, truncate_to_width};
use crate::base::time::age_phrase;
use crate::queue::attempt::Attempt;

/// From this width a row also names the agent.
pub const MIN_WIDE_ROW_WIDTH: usize = 52;
const MAX_COLUMN_WIDTH: usize = 16;
const MAX_AGENT_WIDTH: usize = 10;

/// One row of a pane, before it is aligned with the others.
pub struct RowCells {
    /// Short words that line up from row to row. Every row of a pane has the same number.
    pub columns: Spans,
    /// The title takes the width that is left, and is cut to fit.
    pub title: Span<'static>,
    /// Notes at the right edge, such as the row's age.
    pub end: Spans,
}

/// Returns a line for each row, with every column as wide as its widest cell.
pub fn align_columns(rows: Vec<RowCells>, width: usize) -> Vec<Spans> {
    let column_widths = column_widths(&rows);
    rows.into_iter()
        .map(|row| align_row(row, &column_widths, width))
        .collect()
}

fn column_widths(rows: &[RowCells]) -> Vec<usize> {
    let column_count = rows.first().map_or(0, |row| row.columns.len());
    let mut widths = vec![0; column_count];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(&row.columns) {
            *width = cell.width().max(*width).min(MAX_COLUMN_WIDTH);
        }
    }
    widths
}

fn align_row(row: RowCells, column_widths: &[usize], width: usize) -> Spans {
    let mut left = Vec::new();
    for (cell, &column_width) in row.columns.iter().zip(column_widths) {
        if column_width > 0 {
            let text = fit_to_width(&escape_for_terminal_line(&cell.content), column_width);
            left.push(Span::styled(text + " ", cell.style));
        }
    }
    left.push(row.title);

    let end_width = row.end.iter().map(Span::width).sum();
    let left_width = width.saturating_sub(end_width);
    let mut line = pad_line(clip_line(left, left_width), left_width).spans;
    line.extend(row.end);
    line
}

/// Returns the cell that names an attempt's agent. The cell is empty in a narrow row.
pub fn agent_span(app: &App, attempt: &Attempt, width: usize) -> Span<'static> {
    let name = if width >= MIN_WIDE_ROW_WIDTH {
        truncate_to_width(performer_name(attempt), MAX_AGENT_WIDTH)
    } else {
        String::new()
    };
    app.appearance.span(name, Tone::Muted)
}

/// Returns who or what does an attempt's work: its action, or else its agent, or else its lane.
pub fn performer_name(attempt: &Attempt) -> &str {
    if let Some(action) = attempt.action() {
        return action.name.as_str();
    }
    if let Some(agent) = attempt.agent() {
        return agent;
    }
    match &attempt.lane {
        Some(lane) if !attempt.is_hub_record() => lane,
        _ => "–",
    }
}

pub fn title_span(app: &App, attempt: &Attempt, is_muted: bool) -> Span<'static> {
    let tone = if is_muted { Tone::Muted } else { Tone::Plain };
    app.appearance.span(attempt.title(), tone)
}

/// Returns a note for the end of a row that says how long ago `time` was.
pub fn age_span(app: &App, time: Timestamp) -> Span<'static> {
    let age = app.appearance.translate(&age_phrase(time, app.now));
    app.appearance.span(format!(" {age}"), Tone::Muted)
}
