//! Draws the routing matrix, which has a row for each route or lane and a column for each agent.
//!
//! `●` marks the agent that leads a route, or any agent with work in a lane. `○` marks an agent
//! that comes later in the route or has had work on it. A number counts running and queued attempts.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::find_route;
use crate::base::id::AgentName;
use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal_line, fit_to_width};
use crate::config::registry::Route;
use crate::tui::detail::Spans;
use crate::tui::screens::RowId;
use crate::tui::state::{App, AttemptCounts};
use crate::tui::theme::Tone;

const MIN_LABEL_WIDTH: usize = 3;
const MAX_LABEL_WIDTH: usize = 10;
/// A matrix of this width or more spreads its columns further apart.
const MIN_WIDE_MATRIX_WIDTH: usize = 71;

struct MatrixLayout<'a> {
    /// The width of the first column, which names the route or lane.
    name_width: usize,
    columns: Vec<AgentColumn<'a>>,
}

struct AgentColumn<'a> {
    /// `None` stands for work that names no agent.
    agent: Option<&'a AgentName>,
    label: String,
    width: usize,
}

/// Returns the heading, and then a line for each of `rows`.
pub fn render_matrix(app: &App, rows: &[RowId], width: usize) -> Vec<Spans> {
    let layout = fit_columns(app, width);
    let mut lines = vec![heading_line(app, &layout)];
    for row in rows {
        lines.push(row_line(app, &layout, row));
    }
    lines
}

/// Divides `width` between the rows' names and as many agents as fit.
fn fit_columns(app: &App, width: usize) -> MatrixLayout<'_> {
    let board = &app.board;
    let agents = board.workload.agents(&board.engine_status.config);
    let all_columns: Vec<_> = agents
        .into_iter()
        .map(|agent| agent_column(app, agent))
        .collect();
    let agents_width: usize = all_columns.iter().map(|column| column.width).sum();

    // The names may take a fifth of the width even if some agents are then left out.
    let max_name_width = width.saturating_sub(agents_width).max(width / 5);
    let name_widths = board
        .routing_rows
        .iter()
        .map(|row| Span::raw(row_name(row)).width());
    let name_width = name_widths.max().unwrap_or(0).min(max_name_width);

    let spare_width = width.saturating_sub(name_width + agents_width);
    let max_padding = if width >= MIN_WIDE_MATRIX_WIDTH { 5 } else { 2 };
    let padding = (spare_width / all_columns.len().max(1)).min(max_padding);

    let mut remaining_width = width - name_width;
    let mut columns = Vec::new();
    for mut column in all_columns {
        column.width += padding;
        if column.width > remaining_width {
            break;
        }
        remaining_width -= column.width;
        columns.push(column);
    }
    MatrixLayout {
        name_width,
        columns,
    }
}

/// Returns a column that is just wide enough for a space and the agent's name.
fn agent_column<'a>(app: &App, agent: Option<&'a AgentName>) -> AgentColumn<'a> {
    let label = match agent {
        Some(name) => escape_for_terminal_line(name),
        None => app.appearance.translate(&say!("label.nobody")),
    };
    let label_width = Span::raw(&label)
        .width()
        .clamp(MIN_LABEL_WIDTH, MAX_LABEL_WIDTH);
    AgentColumn {
        agent,
        label,
        width: label_width + 1,
    }
}

fn row_name(row: &RowId) -> String {
    match row {
        RowId::Route(id) => escape_for_terminal_line(id),
        RowId::Lane(lane) => escape_for_terminal_line(lane),
        _ => String::new(),
    }
}

fn heading_line(app: &App, layout: &MatrixLayout) -> Spans {
    let mut line = vec![Span::raw(" ".repeat(layout.name_width))];
    for column in &layout.columns {
        let text = fit_to_width(&format!(" {}", column.label), column.width);
        line.push(app.appearance.span(text, Tone::Muted));
    }
    line
}

fn row_line(app: &App, layout: &MatrixLayout, row: &RowId) -> Spans {
    let config = &app.board.engine_status.config;
    let route = match row {
        RowId::Route(id) => find_route(app, id),
        _ => None,
    };
    let counts_by_agent = app.board.workload.counts_for_row(config, row);

    let mut line = vec![Span::raw(fit_to_width(&row_name(row), layout.name_width))];
    for column in &layout.columns {
        let counts = counts_by_agent
            .get(&column.agent)
            .copied()
            .unwrap_or_default();
        line.push(workload_cell(app, route, column, counts));
    }
    line
}

/// Returns one agent's cell in a row. `route` is `None` in the row of a lane.
fn workload_cell(
    app: &App,
    route: Option<&Route>,
    column: &AgentColumn,
    counts: AttemptCounts,
) -> Span<'static> {
    let has_work = counts.total > 0;
    let is_lead = match route {
        Some(route) => column.agent == Some(&route.primary),
        None => has_work,
    };
    let is_later_agent = match (route, column.agent) {
        (Some(route), Some(agent)) => route.later_agents.contains(agent),
        _ => false,
    };
    let (symbol, idle_tone) = if is_lead {
        ("●", Tone::Plain)
    } else if is_later_agent || has_work {
        ("○", Tone::Muted)
    } else {
        ("", Tone::Muted)
    };

    let active_count = counts.running + counts.queued;
    if active_count == 0 {
        let text = fit_to_width(&format!("  {symbol}"), column.width);
        app.appearance.span(text, idle_tone)
    } else {
        let text = fit_to_width(&format!("  {symbol}{active_count}"), column.width);
        app.appearance.span(text, Tone::Accent).bold()
    }
}
