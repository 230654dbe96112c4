//! Writes the detail below the routing matrix: an overview of the agents, remote workers and
//! spending, and then the selected route or lane.

use ratatui::text::Span;

use super::find_route;
use crate::base::id::{AgentName, LaneName, RouteId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{State, Vocabulary};
use crate::queue::limits::BreakerState;
use crate::queue::spending::SpendingAccount;
use crate::tui::detail::{Spans, TextPage, render_table};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::screens::RowId;
use crate::tui::state::{App, AttemptCounts};
use crate::tui::theme::Tone;

const MAX_SPENDING_DAYS: usize = 7;

/// The cells of one row of a table.
type TableRow = Vec<Spans>;

pub fn render_routing_detail(page: &mut TextPage, app: &App, row: &RowId) {
    // The Triage screen also shows the matrix, but without the overview.
    if app.screen.open_command() == ConsoleCommand::Routing {
        render_overview(page, app);
    }
    match row {
        RowId::Route(id) => render_route(page, app, id),
        RowId::Lane(lane) => render_lane(page, app, lane),
        _ => {}
    }
    page.push_blank_line();
    render_attempt_counts(page, app, row);
}

fn render_route(page: &mut TextPage, app: &App, id: &RouteId) {
    page.push_title(id);
    let Some(route) = find_route(app, id) else {
        return;
    };

    let mut agents: Vec<&str> = vec![&route.primary];
    for agent in &route.later_agents {
        agents.push(agent);
    }
    page.push_labelled(&say!("label.agents"), agents.join(" → "));
    if let Some(trigger) = &route.trigger {
        page.push_labelled(&say!("label.trigger"), trigger);
    }
    if let Some(output) = &route.output {
        page.push_labelled(&say!("label.output"), output);
    }
}

fn render_lane(page: &mut TextPage, app: &App, lane: &LaneName) {
    let settings = &app.board.engine_status.config.settings;
    let description = if settings.dispatch.lanes.contains(lane) {
        say!("sheet.lane_run")
    } else {
        say!("sheet.lane_watched")
    };
    page.push_title(lane);
    page.push_phrase(&description, Tone::Muted);
}

/// Writes how many attempts each agent has on a route or lane, by state.
fn render_attempt_counts(page: &mut TextPage, app: &App, row: &RowId) {
    let config = &app.board.engine_status.config;
    let counts_by_agent = app.board.workload.counts_for_row(config, row);
    if counts_by_agent.is_empty() {
        page.push_phrase(&say!("sheet.no_work"), Tone::Muted);
        return;
    }

    let heading = [
        say!("label.agent"),
        State::Running.label(),
        State::Queued.label(),
        State::Succeeded.label(),
        State::Failed.label(),
        say!("label.all"),
    ];
    let mut rows = vec![phrase_row(app, &heading, Tone::Plain)];
    for (agent, counts) in counts_by_agent {
        let name = match agent {
            Some(name) => name.to_string(),
            None => app.appearance.translate(&say!("label.nobody")),
        };
        rows.push(text_row([
            name,
            counts.running.to_string(),
            counts.queued.to_string(),
            counts.succeeded.to_string(),
            counts.failed.to_string(),
            counts.total.to_string(),
        ]));
    }
    render_table(page, rows);
}

fn render_overview(page: &mut TextPage, app: &App) {
    for warning in &app.board.engine_status.warnings {
        page.push_bullet("!", Tone::Warn, warning);
    }
    render_agent_table(page, app);
    let key = app.keymap.key_label(ConsoleCommand::NewTask);
    page.push_bullet(&key, Tone::Accent, &say!("sheet.try_routing"));
    page.push_blank_line();

    render_remote_workers(page, app);
    render_daily_spending(page, app);
}

/// Writes each agent's load, success rate, cost and breaker.
fn render_agent_table(page: &mut TextPage, app: &App) {
    let board = &app.board;
    let config = &board.engine_status.config;
    let heading = [
        say!("label.agent"),
        State::Running.label(),
        State::Queued.label(),
        say!("label.success"),
        say!("label.cost"),
        say!("label.tokens"),
        say!("label.breaker"),
    ];

    let mut rows = vec![phrase_row(app, &heading, Tone::Plain)];
    for agent in board.workload.agents(config).into_iter().flatten() {
        let counts = board.workload.agent_counts(config, agent);
        let spending = board.spending.total(&SpendingAccount::Agent(agent.clone()));
        let mut row = text_row([
            agent.to_string(),
            counts.running.to_string(),
            counts.queued.to_string(),
            success_rate_text(counts),
            spending.cost_text(),
            spending.tokens_text(),
        ]);
        row.push(vec![breaker_span(app, agent)]);
        rows.push(row);
    }
    render_table(page, rows);
}

/// Returns text such as `75% (3/4)`, or a dash if no attempt has finished.
fn success_rate_text(counts: AttemptCounts) -> String {
    let succeeded = counts.succeeded;
    let finished = succeeded + counts.failed;
    if finished > 0 {
        format!("{}% ({succeeded}/{finished})", succeeded * 100 / finished)
    } else {
        "–".into()
    }
}

fn breaker_span(app: &App, agent: &AgentName) -> Span<'static> {
    let hub_settings = &app.board.engine_status.config.settings.hub;
    let (phrase, tone) = match app.board.ledger.breaker_state(agent, hub_settings, app.now) {
        BreakerState::Closed => (say!("sheet.breaker_closed"), Tone::Muted),
        BreakerState::Open { until } => {
            let seconds = app.seconds_until(until);
            (say!("sheet.breaker_open", seconds = seconds), Tone::Bad)
        }
        BreakerState::HalfOpen => (say!("sheet.breaker_probe"), Tone::Warn),
    };
    app.appearance.phrase_span(&phrase, tone)
}

/// Writes a table of the workers on other machines, if there are any.
fn render_remote_workers(page: &mut TextPage, app: &App) {
    let mut rows = Vec::new();
    for pool in &app.board.engine_status.worker_pools {
        for (worker, cells) in pool.worker_rows(app.now) {
            let tone = if worker.silent {
                Tone::Bad
            } else {
                Tone::Plain
            };
            rows.push(phrase_row(app, &cells, tone));
        }
    }
    if rows.is_empty() {
        return;
    }

    let heading = app.appearance.translate(&say!("remote.heading"));
    rows.insert(0, text_row(heading.split(',').map(str::to_owned)));
    render_table(page, rows);
    page.push_blank_line();
}

/// Writes what the latest days have cost, the newest first.
fn render_daily_spending(page: &mut TextPage, app: &App) {
    let days = app.board.spending.totals_by_day();
    if days.is_empty() {
        return;
    }

    let heading = [
        say!("label.day"),
        say!("label.attempts"),
        say!("label.cost"),
        say!("label.tokens"),
    ];
    let mut rows = vec![phrase_row(app, &heading, Tone::Plain)];
    for (day, spending) in days.iter().rev().take(MAX_SPENDING_DAYS) {
        rows.push(text_row([
            day.to_string(),
            spending.attempts.to_string(),
            spending.cost_text(),
            spending.tokens_text(),
        ]));
    }
    render_table(page, rows);
    page.push_blank_line();
}

fn phrase_row(app: &App, cells: &[Phrase], tone: Tone) -> TableRow {
    cells
        .iter()
        .map(|cell| vec![app.appearance.phrase_span(cell, tone)])
        .collect()
}

fn text_row(cells: impl IntoIterator<Item = String>) -> TableRow {
    cells
        .into_iter()
        .map(|cell| vec![Span::raw(cell)])
        .collect()
}
