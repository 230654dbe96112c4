//! The detail of what is no attempt: a route, a problem, or nothing at all.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{TextPage, table};
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{State, Vocabulary};
use crate::queue::limits::BreakerState;
use crate::queue::spending::SpendingAccount;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::state::{App, Pane, RowId, ScreenId};
use crate::tui::theme::Tone;

const DAYS: usize = 7;

fn render_title(page: &mut TextPage, text: &str) {
    page.push_wrapped(vec![Span::raw(text.to_owned()).bold()]);
}

pub fn render_unloaded_attempt(page: &mut TextPage, app: &App, id: &RequestId) {
    render_title(
        page,
        app.board.get(id).map_or(id, |item| item.attempt.title()),
    );
    match (app.board.get(id), &app.detail.load_error) {
        (None, _) => page.push_phrase(&say!("sheet.gone"), Tone::Warn),
        (_, Some(failure)) => page.push_phrase_with_hint(failure, Tone::Bad),
        (_, None) => page.push_phrase(&say!("sheet.reading"), Tone::Muted),
    }
}

pub fn render_route(page: &mut TextPage, app: &App, entry: &RowId) {
    let (look, config) = (page.appearance, &app.board.engine_status.config);
    if app.screen == ScreenId::Routing {
        render_agent_table(page, app);
    }
    match entry {
        RowId::Route(id) => {
            render_title(page, id);
            if let Some(route) = config.registry.routes.iter().find(|route| route.id == *id) {
                let agents: Vec<&str> = [&route.primary]
                    .into_iter()
                    .chain(&route.later_agents)
                    .map(|name| &**name)
                    .collect();
                page.push_labelled(&say!("label.agents"), agents.join(" → "));
                route
                    .trigger
                    .iter()
                    .for_each(|text| page.push_labelled(&say!("label.trigger"), text));
                route
                    .output
                    .iter()
                    .for_each(|text| page.push_labelled(&say!("label.output"), text));
            }
        }
        RowId::Lane(lane) => {
            render_title(page, lane);
            let runs = config.settings.dispatch.lanes.contains(lane);
            page.push_phrase(
                &if runs {
                    say!("sheet.lane_run")
                } else {
                    say!("sheet.lane_watched")
                },
                Tone::Muted,
            );
        }
        _ => {}
    }
    page.push_blank_line();
    let states = [
        State::Running,
        State::Queued,
        State::Succeeded,
        State::Failed,
    ]
    .map(|state| state.label());
    let heading = [say!("label.agent")]
        .into_iter()
        .chain(states)
        .chain([say!("label.all")]);
    let mut rows = vec![
        heading
            .map(|label| vec![look.phrase_span(&label, Tone::Plain)])
            .collect::<Vec<_>>(),
    ];
    for (agent, tally) in app.board.workload.counts_for_row(config, entry) {
        let counts = [
            tally.running,
            tally.queued,
            tally.succeeded,
            tally.failed,
            tally.total,
        ]
        .map(|count| count.to_string());
        let cells = [agent.map_or_else(
            || look.translate(&say!("label.nobody")),
            ToString::to_string,
        )]
        .into_iter()
        .chain(counts);
        rows.push(cells.map(|cell| vec![Span::raw(cell)]).collect());
    }
    if rows.len() > 1 {
        table::render_table(page, rows)
    } else {
        page.push_phrase(&say!("sheet.no_work"), Tone::Muted)
    }
}

/// Each agent's load, success rate, cost and breaker.
fn render_agent_table(page: &mut TextPage, app: &App) {
    let (look, board, config) = (page.appearance, &app.board, &app.board.engine_status.config);
    board
        .engine_status
        .warnings
        .iter()
        .for_each(|warning| page.push_bullet("!", Tone::Warn, warning));
    let heading = [
        say!("label.agent"),
        State::Running.label(),
        State::Queued.label(),
        say!("label.success"),
        say!("label.cost"),
        say!("label.tokens"),
        say!("label.breaker"),
    ];
    let mut rows = vec![
        heading
            .iter()
            .map(|label| vec![look.phrase_span(label, Tone::Plain)])
            .collect::<Vec<_>>(),
    ];
    for agent in board.workload.agents(config).into_iter().flatten() {
        let tally = board.workload.agent_counts(config, agent);
        let settled = tally.succeeded + tally.failed;
        let rate = if settled > 0 {
            format!(
                "{}% ({}/{settled})",
                tally.succeeded * 100 / settled,
                tally.succeeded
            )
        } else {
            "–".into()
        };
        let breaker = match board
            .ledger
            .breaker_state(agent, &config.settings.hub, app.now)
        {
            BreakerState::Closed => look.phrase_span(&say!("sheet.breaker_closed"), Tone::Muted),
            BreakerState::Open { until } => look.phrase_span(
                &say!("sheet.breaker_open", seconds = app.seconds_until(until)),
                Tone::Bad,
            ),
            BreakerState::HalfOpen => look.phrase_span(&say!("sheet.breaker_probe"), Tone::Warn),
        };
        let spent = board.spending.total(&SpendingAccount::Agent(agent.clone()));
        let cells = [
            agent.to_string(),
            tally.running.to_string(),
            tally.queued.to_string(),
            rate,
            spent.cost_text(),
            spent.tokens_text(),
        ]
        .map(Span::raw);
        rows.push(
            cells
                .into_iter()
                .chain([breaker])
                .map(|cell| vec![cell])
                .collect(),
        );
    }
    table::render_table(page, rows);
    page.push_bullet(
        &app.keymap.key_label(ConsoleCommand::NewTask),
        Tone::Accent,
        &say!("sheet.try_routing"),
    );
    page.push_blank_line();
    render_worker_table(page, app);
    render_daily_spending(page, app);
}

/// Those on other machines.
fn render_worker_table(page: &mut TextPage, app: &App) {
    let look = page.appearance;
    let rows = app
        .board
        .engine_status
        .worker_pools
        .iter()
        .flat_map(|crew| crew.worker_rows(app.now))
        .map(|(worker, cells)| {
            cells
                .iter()
                .map(|cell| {
                    vec![look.phrase_span(
                        cell,
                        if worker.silent {
                            Tone::Bad
                        } else {
                            Tone::Plain
                        },
                    )]
                })
                .collect()
        });
    let heading = look
        .translate(&say!("remote.heading"))
        .split(',')
        .map(|name| vec![Span::raw(name.to_owned())])
        .collect();
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    if rows.len() > 1 {
        table::render_table(page, rows);
        page.push_blank_line();
    }
}

/// What the latest days have cost.
fn render_daily_spending(page: &mut TextPage, app: &App) {
    let (look, days) = (page.appearance, app.board.spending.totals_by_day());
    if days.is_empty() {
        return;
    }
    let heading = [
        say!("label.day"),
        say!("label.attempts"),
        say!("label.cost"),
        say!("label.tokens"),
    ];
    let rows = days.iter().rev().take(DAYS).map(|(day, spent)| {
        [
            day.to_string(),
            spent.attempts.to_string(),
            spent.cost_text(),
            spent.tokens_text(),
        ]
        .map(Span::raw)
    });
    let rows = [heading.map(|label| look.phrase_span(&label, Tone::Plain))]
        .into_iter()
        .chain(rows);
    table::render_table(
        page,
        rows.map(|row| row.map(|cell| vec![cell]).into()).collect(),
    );
    page.push_blank_line();
}

pub fn render_problem(page: &mut TextPage, app: &App, entry: &RowId) {
    let Some(problem) = app.board.problem(entry) else {
        return page.push_phrase(&say!("sheet.mended"), Tone::Good);
    };
    render_title(page, &problem.location());
    page.push_blank_line();
    page.push_phrase_with_hint(&problem.cause, Tone::Bad);
    page.push_blank_line();
    page.push_phrase(
        &say!(
            "sheet.mend",
            key = app.keymap.key_label(ConsoleCommand::Source)
        ),
        Tone::Muted,
    );
}

pub fn render_empty_state(page: &mut TextPage, app: &App) {
    let phrase = match app.pane {
        _ if !app.queue_loaded => say!("sheet.reading"),
        pane @ (Pane::Tasks | Pane::Memory | Pane::Schedule | Pane::Audit) => {
            app.empty_pane_text(pane)
        }
        _ if app.board.all_attempts().next().is_none() => {
            say!(
                "sheet.empty",
                key = app.keymap.key_label(ConsoleCommand::NewTask)
            )
        }
        Pane::Needs if app.board.filter().is_empty() => {
            say!(
                "sheet.all_done",
                key = app.keymap.key_label(ConsoleCommand::NextPane)
            )
        }
        pane => app.empty_pane_text(pane),
    };
    page.push_phrase_with_hint(&phrase, Tone::Plain);
    if app.pane == Pane::Audit {
        super::audit::render_integrity(page, app);
    }
    app.board
        .memory_problems
        .iter()
        .filter(|_| app.pane == Pane::Memory)
        .for_each(|problem| page.push_bullet("!", Tone::Warn, problem));
}

impl App {
    /// What an empty pane says.
    pub fn empty_pane_text(&self, pane: Pane) -> Phrase {
        match pane {
            _ if !self.queue_loaded => say!("sheet.reading"),
            Pane::Memory if self.board.memory_cards.is_none() => say!("sheet.reading"),
            Pane::Audit if self.board.audit_trail.is_none() => say!("sheet.reading"),
            Pane::Schedule => say!("vacant.schedule"),
            Pane::Routing => say!("vacant.routing"),
            Pane::Problems => say!("vacant.problems"),
            _ if !self.board.filter().is_empty() => {
                say!(
                    "vacant.filtered",
                    key = self.keymap.key_label(ConsoleCommand::Back)
                )
            }
            Pane::Needs => say!("vacant.needs"),
            Pane::Audit => say!("vacant.audit"),
            Pane::Memory => say!("vacant.memory"),
            Pane::Tasks => say!(
                "vacant.tasks",
                key = self.keymap.key_label(ConsoleCommand::NewTask)
            ),
            Pane::Attempts => say!(
                "vacant.attempts",
                key = self.keymap.key_label(ConsoleCommand::NewTask)
            ),
            Pane::Verdicts => say!("vacant.verdicts"),
        }
    }
}
