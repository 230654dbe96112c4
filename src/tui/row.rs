//! The parts that screens build their rows from: a few words in columns, a title, and a note at the
//! end.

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

pub struct RowCells {
    pub columns: Spans,
    pub title: Span<'static>,
    pub end: Spans,
}

pub fn align_columns(all: Vec<RowCells>, width: usize) -> Vec<Spans> {
    let widest = |index: usize| {
        all.iter()
            .filter_map(|cells| cells.columns.get(index))
            .map(Span::width)
            .max()
            .unwrap_or(0)
            .min(MAX_COLUMN_WIDTH)
    };
    let widths: Vec<usize> = (0..all.first().map_or(0, |cells| cells.columns.len()))
        .map(widest)
        .collect();
    let row = |RowCells {
                   columns,
                   title,
                   end,
               }: RowCells| {
        let columns = columns
            .into_iter()
            .zip(&widths)
            .filter(|(_, width)| **width > 0);
        let columns = columns.map(|(span, width)| {
            Span::styled(
                fit_to_width(&escape_for_terminal_line(&span.content), *width) + " ",
                span.style,
            )
        });
        let room = width.saturating_sub(end.iter().map(Span::width).sum());
        pad_line(clip_line(columns.chain([title]).collect(), room), room)
            .into_iter()
            .chain(end)
            .collect()
    };
    all.into_iter().map(row).collect()
}

pub fn agent_span(app: &App, attempt: &Attempt, width: usize) -> Span<'static> {
    app.appearance.span(
        if width >= MIN_WIDE_ROW_WIDTH {
            truncate_to_width(performer_name(attempt), 10)
        } else {
            String::new()
        },
        Tone::Muted,
    )
}

pub fn performer_name(attempt: &Attempt) -> &str {
    let named = attempt
        .action()
        .map(|action| action.name.as_str())
        .or(attempt.agent().map(|name| &**name));
    named
        .or(attempt.lane.as_deref().filter(|_| !attempt.is_hub_record()))
        .unwrap_or("–")
}

pub fn title_span(app: &App, attempt: &Attempt, past: bool) -> Span<'static> {
    app.appearance.span(
        attempt.title(),
        if past { Tone::Muted } else { Tone::Plain },
    )
}

pub fn age_span(app: &App, attempt: &Attempt) -> Span<'static> {
    app.appearance.span(
        format!(
            " {}",
            app.appearance
                .translate(&age_phrase(attempt.updated_at(), app.now))
        ),
        Tone::Muted,
    )
}
