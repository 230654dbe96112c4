//! The detail of what is no attempt: a route, a problem, or nothing at all.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Page, table};
use crate::hub::limits::Breaker;
use crate::hub::spending::Account;
use crate::model::id::RequestId;
use crate::model::phrase::{Phrase, say};
use crate::model::words::{State, Vocabulary};
use crate::tui::keymap::Command;
use crate::tui::look::Tone;
use crate::tui::state::Screen;
use crate::tui::state::{App, Entry, Pane};

const DAYS: usize = 7;

fn title(page: &mut Page, text: &str) {
    page.text(vec![Span::raw(text.to_owned()).bold()]);
}

pub fn unread(page: &mut Page, app: &App, id: &RequestId) {
    title(page, app.board.get(id).map_or(id, |item| item.attempt.title()));
    match (app.board.get(id), &app.reader.failure) {
        (None, _) => page.say(&say!("sheet.gone"), Tone::Warn),
        (_, Some(failure)) => page.explain(failure, Tone::Bad),
        (_, None) => page.say(&say!("sheet.reading"), Tone::Quiet),
    }
}

pub fn route(page: &mut Page, app: &App, entry: &Entry) {
    let (look, config) = (page.look, &app.board.facts.config);
    if app.screen == Screen::Routing {
        agents(page, app);
    }
    match entry {
        Entry::Route(id) => {
            title(page, id);
            if let Some(route) = config.registry.routes.iter().find(|route| route.id == *id) {
                let agents: Vec<&str> = [&route.primary].into_iter().chain(&route.then).map(|name| &**name).collect();
                page.fact(&say!("label.agents"), agents.join(" → "));
                route.trigger.iter().for_each(|text| page.fact(&say!("label.trigger"), text));
                route.output.iter().for_each(|text| page.fact(&say!("label.output"), text));
            }
        }
        Entry::Lane(lane) => {
            title(page, lane);
            let runs = config.settings.dispatch.lanes.contains(lane);
            page.say(&if runs { say!("sheet.lane_run") } else { say!("sheet.lane_watched") }, Tone::Quiet);
        }
        _ => {}
    }
    page.gap();
    let states = [State::Running, State::Queued, State::Succeeded, State::Failed].map(|state| state.label());
    let heading = [say!("label.agent")].into_iter().chain(states).chain([say!("label.all")]);
    let mut rows = vec![heading.map(|label| vec![look.say(&label, Tone::Plain)]).collect::<Vec<_>>()];
    for (agent, tally) in app.board.load.of(config, entry) {
        let counts =
            [tally.running, tally.queued, tally.succeeded, tally.failed, tally.all].map(|count| count.to_string());
        let cells =
            [agent.map_or_else(|| look.words(&say!("label.nobody")), ToString::to_string)].into_iter().chain(counts);
        rows.push(cells.map(|cell| vec![Span::raw(cell)]).collect());
    }
    if rows.len() > 1 { table::render(page, rows) } else { page.say(&say!("sheet.no_work"), Tone::Quiet) }
}

/// Each agent's load, success rate, cost and breaker.
fn agents(page: &mut Page, app: &App) {
    let (look, board, config) = (page.look, &app.board, &app.board.facts.config);
    board.facts.warnings.iter().for_each(|warning| page.point("!", Tone::Warn, warning));
    let heading = [
        say!("label.agent"),
        State::Running.label(),
        State::Queued.label(),
        say!("label.success"),
        say!("label.cost"),
        say!("label.tokens"),
        say!("label.breaker"),
    ];
    let mut rows = vec![heading.iter().map(|label| vec![look.say(label, Tone::Plain)]).collect::<Vec<_>>()];
    for agent in board.load.agents(config).into_iter().flatten() {
        let tally = board.load.of_agent(config, agent);
        let settled = tally.succeeded + tally.failed;
        let rate = if settled > 0 {
            format!("{}% ({}/{settled})", tally.succeeded * 100 / settled, tally.succeeded)
        } else {
            "–".into()
        };
        let breaker = match board.ledger.breaker(agent, &config.settings.hub, app.now) {
            Breaker::Closed => look.say(&say!("sheet.breaker_closed"), Tone::Quiet),
            Breaker::Open { until } => {
                look.say(&say!("sheet.breaker_open", seconds = app.seconds_until(until)), Tone::Bad)
            }
            Breaker::Probe => look.say(&say!("sheet.breaker_probe"), Tone::Warn),
        };
        let spent = board.spending.total(&Account::Agent(agent.clone()));
        let cells = [
            agent.to_string(),
            tally.running.to_string(),
            tally.queued.to_string(),
            rate,
            spent.cost(),
            spent.tokens(),
        ]
        .map(Span::raw);
        rows.push(cells.into_iter().chain([breaker]).map(|cell| vec![cell]).collect());
    }
    table::render(page, rows);
    page.point(&app.keymap.label(Command::NewTask), Tone::Accent, &say!("sheet.try_routing"));
    page.gap();
    workers(page, app);
    days(page, app);
}

/// Those on other machines.
fn workers(page: &mut Page, app: &App) {
    let look = page.look;
    let rows = app.board.facts.crews.iter().flat_map(|crew| crew.rows(app.now)).map(|(worker, cells)| {
        cells.iter().map(|cell| vec![look.say(cell, if worker.silent { Tone::Bad } else { Tone::Plain })]).collect()
    });
    let heading = look.words(&say!("remote.heading")).split(',').map(|name| vec![Span::raw(name.to_owned())]).collect();
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    if rows.len() > 1 {
        table::render(page, rows);
        page.gap();
    }
}

/// What the latest days have cost.
fn days(page: &mut Page, app: &App) {
    let (look, days) = (page.look, app.board.spending.days());
    if days.is_empty() {
        return;
    }
    let heading = [say!("label.day"), say!("label.attempts"), say!("label.cost"), say!("label.tokens")];
    let rows =
        days.iter().rev().take(DAYS).map(|(day, spent)| {
            [day.to_string(), spent.attempts.to_string(), spent.cost(), spent.tokens()].map(Span::raw)
        });
    let rows = [heading.map(|label| look.say(&label, Tone::Plain))].into_iter().chain(rows);
    table::render(page, rows.map(|row| row.map(|cell| vec![cell]).into()).collect());
    page.gap();
}

pub fn problem(page: &mut Page, app: &App, entry: &Entry) {
    let Some(problem) = app.board.problem(entry) else { return page.say(&say!("sheet.mended"), Tone::Good) };
    title(page, &problem.place());
    page.gap();
    page.explain(&problem.cause, Tone::Bad);
    page.gap();
    page.say(&say!("sheet.mend", key = app.keymap.label(Command::Source)), Tone::Quiet);
}

pub fn nothing(page: &mut Page, app: &App) {
    let phrase = match app.pane {
        _ if !app.ready => say!("sheet.reading"),
        pane @ (Pane::Tasks | Pane::Memory | Pane::Schedule | Pane::Audit) => app.vacancy(pane),
        _ if app.board.all().next().is_none() => say!("sheet.empty", key = app.keymap.label(Command::NewTask)),
        Pane::Needs if app.board.filter().is_empty() => {
            say!("sheet.all_done", key = app.keymap.label(Command::NextPane))
        }
        pane => app.vacancy(pane),
    };
    page.explain(&phrase, Tone::Plain);
    if app.pane == Pane::Audit {
        super::audit::standing(page, app);
    }
    app.board
        .unrecalled
        .iter()
        .filter(|_| app.pane == Pane::Memory)
        .for_each(|problem| page.point("!", Tone::Warn, problem));
}

impl App {
    /// What an empty pane says.
    pub fn vacancy(&self, pane: Pane) -> Phrase {
        match pane {
            _ if !self.ready => say!("sheet.reading"),
            Pane::Memory if self.board.cards.is_none() => say!("sheet.reading"),
            Pane::Audit if self.board.trail.is_none() => say!("sheet.reading"),
            Pane::Schedule => say!("vacant.schedule"),
            Pane::Routing => say!("vacant.routing"),
            Pane::Problems => say!("vacant.problems"),
            _ if !self.board.filter().is_empty() => say!("vacant.filtered", key = self.keymap.label(Command::Back)),
            Pane::Needs => say!("vacant.needs"),
            Pane::Audit => say!("vacant.audit"),
            Pane::Memory => say!("vacant.memory"),
            Pane::Tasks => say!("vacant.tasks", key = self.keymap.label(Command::NewTask)),
            Pane::Attempts => say!("vacant.attempts", key = self.keymap.label(Command::NewTask)),
            Pane::Verdicts => say!("vacant.verdicts"),
        }
    }
}
