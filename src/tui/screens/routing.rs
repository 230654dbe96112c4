//! The Routing screen: which agents serve each route, and how much work each has. Its one pane,
//! [`MATRIX`], is also a pane of the Triage screen.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::RowId;
use super::triage::render_empty_queue_or;
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{escape_for_terminal_line, fit_to_width};
use crate::base::vocabulary::{State, Vocabulary};
use crate::queue::limits::BreakerState;
use crate::queue::spending::SpendingAccount;
use crate::tui::detail::{Spans, TextPage, render_table};
use crate::tui::geometry::{BodyLayout, frame_rows};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::screen::{Pane, PaneRef, Screen, ScreenEvent};
use crate::tui::state::{App, AttemptCounts};
use crate::tui::theme::Tone;

const MAX_SPENDING_DAYS: usize = 7;

pub const MATRIX: PaneRef = &MatrixPane;

pub struct RoutingScreen;

impl Screen for RoutingScreen {
    fn open_command(&self) -> ConsoleCommand {
        ConsoleCommand::Routing
    }

    fn panes(&self) -> &'static [PaneRef] {
        &[MATRIX]
    }

    fn key_hints(&self, _app: &App) -> &'static [ConsoleCommand] {
        use ConsoleCommand::{FollowUp, NewTask, Right, Suggested};
        &[Suggested, FollowUp, NewTask, Right]
    }

    /// The matrix needs the whole width, so it stands above the detail.
    fn layout(&self, app: &App, body: Rect) -> BodyLayout {
        if app.zoomed {
            return BodyLayout {
                panes: Vec::new(),
                detail: body,
            };
        }
        let rows = u16::try_from(MATRIX.row_count(app).max(1)).unwrap_or(u16::MAX);
        let height = rows.saturating_add(frame_rows(MATRIX)).min(body.height / 2);
        let matrix = Rect { height, ..body };
        let detail = Rect {
            y: matrix.bottom(),
            height: body.height - height,
            ..body
        };
        BodyLayout {
            panes: vec![(MATRIX, matrix)],
            detail,
        }
    }

    fn needs_ticks(&self, app: &App) -> bool {
        let status = &app.board.engine_status;
        !status.warnings.is_empty() || !status.worker_pools.is_empty()
    }

    fn on_event(&self, app: &mut App, event: ScreenEvent) {
        // The detail counts down the wait of an open breaker.
        if let ScreenEvent::Tick = event {
            app.detail.needs_layout = true;
        }
    }
}

struct MatrixPane;

impl Pane for MatrixPane {
    fn name(&self) -> Phrase {
        say!("pane.routing")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.routing_rows.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        app.board.routing_rows.get(index).cloned()
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = app.board.routing_rows.get(visible).unwrap_or_default();
        // The matrix also uses the column that other panes leave blank before the border.
        let (heading, mut lines) = routing_matrix(app, rows, width + 1);
        lines.insert(0, heading);
        lines
    }

    fn empty_text(&self, _app: &App) -> Phrase {
        say!("vacant.routing")
    }

    fn render_detail(&self, page: &mut TextPage, app: &App, row: &RowId) {
        render_route(page, app, row);
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        render_empty_queue_or(page, app, self.empty_text(app));
    }

    fn title_count(&self, _app: &App) -> usize {
        0
    }

    fn heading_rows(&self) -> u16 {
        1
    }
}

/// The names of as many agents as fit, and a line of cells for each row.
fn routing_matrix(app: &App, entries: &[RowId], width: usize) -> (Spans, Vec<Spans>) {
    let (appearance, board) = (&app.appearance, &app.board);
    let config = &board.engine_status.config;
    let name = |entry: &RowId| match entry {
        RowId::Route(id) => escape_for_terminal_line(id),
        RowId::Lane(lane) => escape_for_terminal_line(lane),
        _ => String::new(),
    };
    let agents = board.workload.agents(config);
    let longest = board
        .routing_rows
        .iter()
        .map(|entry| Span::raw(name(entry)).width())
        .max()
        .unwrap_or(0);
    let label = |agent: &Option<&AgentName>| {
        agent.map_or_else(
            || appearance.translate(&say!("label.nobody")),
            |agent| escape_for_terminal_line(agent),
        )
    };
    let natural: Vec<usize> = agents
        .iter()
        .map(|agent| Span::raw(label(agent)).width().clamp(3, 10) + 1)
        .collect();
    let first = longest.min(width.saturating_sub(natural.iter().sum()).max(width / 5));
    let spare = (width.saturating_sub(first + natural.iter().sum::<usize>()) / agents.len().max(1))
        .min(if width > 70 { 5 } else { 2 });
    let mut room = width - first;
    let fits =
        |(_, column): &(_, usize)| room.checked_sub(*column).map(|left| room = left).is_some();
    let agents: Vec<_> = agents
        .iter()
        .zip(natural.iter().map(|column| column + spare))
        .take_while(fits)
        .collect();
    let cell = |text: &str, indent: usize, column: usize, tone| {
        appearance.span(fit_to_width(&(" ".repeat(indent) + text), column), tone)
    };
    let names = agents
        .iter()
        .map(|(agent, column)| cell(&label(agent), 1, *column, Tone::Muted));
    let line = |entry: &RowId| {
        let route = config
            .registry
            .routes
            .iter()
            .find(|route| matches!(entry, RowId::Route(id) if *id == route.id));
        let tallies = board.workload.counts_for_row(config, entry);
        let load = |&(agent, column): &(&Option<&AgentName>, usize)| {
            let AttemptCounts {
                total: all,
                running,
                queued,
                ..
            } = tallies.get(agent).copied().unwrap_or_default();
            let leads = route.map_or(all > 0, |route| Some(&route.primary) == *agent);
            let follows = all > 0
                || route.is_some_and(|route| {
                    route.later_agents.iter().any(|next| Some(next) == *agent)
                });
            let sign = if leads {
                "●"
            } else if follows {
                "○"
            } else {
                ""
            };
            match running + queued {
                0 => cell(
                    sign,
                    2,
                    column,
                    if leads { Tone::Plain } else { Tone::Muted },
                ),
                busy => cell(&format!("{sign}{busy}"), 2, column, Tone::Accent).bold(),
            }
        };
        [Span::raw(fit_to_width(&name(entry), first))]
            .into_iter()
            .chain(agents.iter().map(load))
            .collect()
    };
    (
        [Span::raw(" ".repeat(first))]
            .into_iter()
            .chain(names)
            .collect(),
        entries.iter().map(line).collect(),
    )
}

fn render_route(page: &mut TextPage, app: &App, entry: &RowId) {
    let (appearance, config) = (page.appearance, &app.board.engine_status.config);
    if app.screen.open_command() == ConsoleCommand::Routing {
        render_agent_table(page, app);
    }
    match entry {
        RowId::Route(id) => {
            page.push_title(id);
            if let Some(route) = config.registry.routes.iter().find(|route| route.id == *id) {
                let agents: Vec<&str> = [&route.primary]
                    .into_iter()
                    .chain(&route.later_agents)
                    .map(|name| &**name)
                    .collect();
                page.push_labelled(&say!("label.agents"), agents.join(" → "));
                if let Some(text) = &route.trigger {
                    page.push_labelled(&say!("label.trigger"), text);
                }
                if let Some(text) = &route.output {
                    page.push_labelled(&say!("label.output"), text);
                }
            }
        }
        RowId::Lane(lane) => {
            page.push_title(lane);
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
            .map(|label| vec![appearance.phrase_span(&label, Tone::Plain)])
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
            || appearance.translate(&say!("label.nobody")),
            ToString::to_string,
        )]
        .into_iter()
        .chain(counts);
        rows.push(cells.map(|cell| vec![Span::raw(cell)]).collect());
    }
    if rows.len() > 1 {
        render_table(page, rows)
    } else {
        page.push_phrase(&say!("sheet.no_work"), Tone::Muted)
    }
}

/// Each agent's load, success rate, cost and breaker.
fn render_agent_table(page: &mut TextPage, app: &App) {
    let (appearance, board, config) =
        (page.appearance, &app.board, &app.board.engine_status.config);
    for warning in &board.engine_status.warnings {
        page.push_bullet("!", Tone::Warn, warning);
    }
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
            .map(|label| vec![appearance.phrase_span(label, Tone::Plain)])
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
            BreakerState::Closed => {
                appearance.phrase_span(&say!("sheet.breaker_closed"), Tone::Muted)
            }
            BreakerState::Open { until } => appearance.phrase_span(
                &say!("sheet.breaker_open", seconds = app.seconds_until(until)),
                Tone::Bad,
            ),
            BreakerState::HalfOpen => {
                appearance.phrase_span(&say!("sheet.breaker_probe"), Tone::Warn)
            }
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
    render_table(page, rows);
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
    let appearance = page.appearance;
    let rows = app
        .board
        .engine_status
        .worker_pools
        .iter()
        .flat_map(|pool| pool.worker_rows(app.now))
        .map(|(worker, cells)| {
            cells
                .iter()
                .map(|cell| {
                    vec![appearance.phrase_span(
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
    let heading = appearance
        .translate(&say!("remote.heading"))
        .split(',')
        .map(|name| vec![Span::raw(name.to_owned())])
        .collect();
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    if rows.len() > 1 {
        render_table(page, rows);
        page.push_blank_line();
    }
}

/// What the latest days have cost.
fn render_daily_spending(page: &mut TextPage, app: &App) {
    let (appearance, days) = (page.appearance, app.board.spending.totals_by_day());
    if days.is_empty() {
        return;
    }
    let heading = [
        say!("label.day"),
        say!("label.attempts"),
        say!("label.cost"),
        say!("label.tokens"),
    ];
    let rows = days
        .iter()
        .rev()
        .take(MAX_SPENDING_DAYS)
        .map(|(day, spent)| {
            [
                day.to_string(),
                spent.attempts.to_string(),
                spent.cost_text(),
                spent.tokens_text(),
            ]
            .map(Span::raw)
        });
    let rows = [heading.map(|label| appearance.phrase_span(&label, Tone::Plain))]
        .into_iter()
        .chain(rows);
    render_table(
        page,
        rows.map(|row| row.map(|cell| vec![cell]).into()).collect(),
    );
    page.push_blank_line();
}
