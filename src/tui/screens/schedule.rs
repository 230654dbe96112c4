//! The Schedule screen: each schedule with its next time and its past runs. The engine loads the
//! schedules, and sends them with its status.

use std::ops::Range;
use std::path::PathBuf;

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::RowId;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::schedule::file::{ScheduleRun, ScheduledWork};
use crate::schedule::{LoadedSchedule, run_schedule_now};
use crate::tui::detail::{Spans, TextPage, render_markdown};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::{AppEffect, ConsoleJob};
use crate::tui::row::{RowCells, align_columns};
use crate::tui::screen::{Pane, PaneRef, Screen, ScreenCommand, ScreenJob};
use crate::tui::state::{App, Board, ConfirmDialog, Overlay};
use crate::tui::theme::Tone;

pub struct ScheduleScreen;

impl Screen for ScheduleScreen {
    fn open_command(&self) -> ConsoleCommand {
        ConsoleCommand::Schedule
    }

    fn panes(&self) -> &'static [PaneRef] {
        &[&SchedulesPane]
    }

    fn key_hints(&self, _app: &App) -> &'static [ConsoleCommand] {
        use ConsoleCommand::{Retry, Right, Source};
        &[Retry, Source, Right]
    }

    /// On a schedule, the Retry key runs it at once.
    fn own_command(&self, app: &App, command: ConsoleCommand) -> Option<ScreenCommand> {
        if command != ConsoleCommand::Retry || selected_schedule(app).is_none() {
            return None;
        }
        Some(ScreenCommand {
            label: say!("schedule.run_now"),
            availability: Ok(()),
            run: confirm_run_now,
        })
    }
}

fn confirm_run_now(app: &mut App) {
    let Some(schedule) = selected_schedule(app) else {
        return;
    };
    let name = schedule.name.clone();
    let title = say!(
        "common.because",
        what = say!("schedule.run_now"),
        why = &name
    );
    let job = ScreenJob::new(
        "run schedule",
        move |ctx| run_schedule_now(ctx, &name),
        on_run_started,
    );
    app.overlay = Some(Overlay::Confirm(ConfirmDialog {
        title,
        lines: vec![say!("schedule.confirm")],
        job: ConsoleJob::Screen(job),
    }));
}

fn on_run_started(app: &mut App, result: Result<ScheduleRun>) {
    app.push_effect(AppEffect::Rescan);
    match result {
        Ok(run) => {
            let id = run.started_id().unwrap_or_default();
            app.show_notice(say!("schedule.started", id = id), Tone::Good);
        }
        Err(error) => app.show_error(error.cause),
    }
}

struct SchedulesPane;

impl Pane for SchedulesPane {
    fn name(&self) -> Phrase {
        say!("pane.schedule")
    }

    fn row_count(&self, app: &App) -> usize {
        schedules(app).len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        Some(RowId::Schedule(schedules(app).get(index)?.name.clone()))
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| schedules(app).get(index))
            .map(|loaded| schedule_cells(app, loaded));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, _app: &App) -> Phrase {
        say!("vacant.schedule")
    }

    fn render_detail(&self, page: &mut TextPage, app: &App, row: &RowId) {
        match find_schedule(app, row) {
            Some(loaded) => render_schedule(page, app, loaded),
            None => page.push_phrase(&say!("sheet.gone"), Tone::Warn),
        }
    }

    fn source_location(&self, app: &App, row: &RowId) -> Option<(PathBuf, usize)> {
        Some((find_schedule(app, row)?.path.clone(), 1))
    }
}

fn schedules(app: &App) -> &[LoadedSchedule] {
    &app.board.engine_status.schedules
}

fn find_schedule<'a>(app: &'a App, row: &RowId) -> Option<&'a LoadedSchedule> {
    let RowId::Schedule(name) = row else {
        return None;
    };
    schedules(app).iter().find(|loaded| loaded.name == *name)
}

fn selected_schedule(app: &App) -> Option<&LoadedSchedule> {
    find_schedule(app, app.detail.subject.as_ref()?)
}

fn schedule_cells(app: &App, loaded: &LoadedSchedule) -> RowCells {
    let appearance = &app.appearance;
    let schedule = &loaded.schedule;
    let next_time = match loaded.next_due {
        Some(due_at) => {
            let local_time = schedule.zone.to_datetime(due_at);
            local_time.strftime("%m-%d %H:%M").to_string()
        }
        None => appearance.translate(&say!("schedule.off")),
    };

    let mut end = Vec::new();
    let latest_run = loaded.history.runs.first();
    if latest_run.is_some_and(|run| run.error.is_some()) {
        end.push(appearance.span(" !", Tone::Warn));
    }
    end.push(appearance.span(format!(" {next_time}"), Tone::Muted));

    let tone = if schedule.enabled {
        Tone::Plain
    } else {
        Tone::Muted
    };
    RowCells {
        columns: Vec::new(),
        title: appearance.span(&*loaded.name, tone),
        end,
    }
}

fn render_schedule(page: &mut TextPage, app: &App, loaded: &LoadedSchedule) {
    let appearance = &app.appearance;
    let schedule = &loaded.schedule;
    page.push_wrapped(vec![
        Span::raw(loaded.name.to_string()).bold(),
        appearance.span(format!("  {}", loaded.path.display()), Tone::Muted),
    ]);

    let timing = format!("{} · {}", schedule.expression, schedule.zone_name());
    page.push_labelled(&say!("schedule.when"), timing);
    let next_time = match loaded.next_due {
        Some(due_at) => schedule.format_time(due_at),
        None => appearance.translate(&say!("schedule.off")),
    };
    page.push_labelled(&say!("schedule.next"), next_time);
    page.push_blank_line();

    render_work(page, &schedule.work);
    render_history(page, app, loaded);
}

fn render_work(page: &mut TextPage, work: &ScheduledWork) {
    match work {
        ScheduledWork::Task {
            text, to, inputs, ..
        } => {
            render_markdown(page, text);
            if let Some(agent) = to {
                page.push_labelled(&say!("label.agent"), agent);
            }
            for path in inputs.iter() {
                page.push_labelled(&say!("field.input"), path);
            }
        }
        ScheduledWork::Action(name) => {
            page.push_phrase(&say!("schedule.title", name = name), Tone::Plain);
        }
    }
}

fn render_history(page: &mut TextPage, app: &App, loaded: &LoadedSchedule) {
    page.push_section_title(&say!("section.history"));
    if loaded.history.runs.is_empty() {
        page.push_phrase(&say!("schedule.no_runs"), Tone::Muted);
    }
    for run in &loaded.history.runs {
        let due_time = loaded.schedule.format_time(run.due_at);
        let prefix = app.appearance.span(format!("{due_time} "), Tone::Muted);
        page.push_hanging(vec![prefix], run_summary(app, run));
    }
}

/// Returns a run's outcome, how many runs were missed before it, and the id of what it started.
fn run_summary(app: &App, run: &ScheduleRun) -> Spans {
    let appearance = &app.appearance;
    let tone = if run.error.is_some() {
        Tone::Warn
    } else {
        Tone::Plain
    };
    let mut spans = vec![appearance.phrase_span(&run_outcome(&app.board, run), tone)];
    if run.missed > 0 {
        let missed = appearance.translate(&say!("schedule.missed", n = run.missed));
        spans.push(appearance.span(format!("  {missed}"), Tone::Muted));
    }
    if let Some(id) = run.started_id() {
        spans.push(appearance.span(format!("  {id}"), Tone::Muted));
    }
    spans
}

/// Says how far the task or action that a run started has got, or why the run started nothing.
fn run_outcome(board: &Board, run: &ScheduleRun) -> Phrase {
    if let Some(task) = &run.task_id
        && board.latest_intake(task).is_some()
    {
        return board.task_progress(task).label();
    }
    if let Some(id) = &run.request_id
        && let Some(item) = board.get(id)
        && let Some(state) = item.attempt.state()
    {
        return state.label();
    }
    Phrase::verbatim(run.error.as_deref().unwrap_or("–"))
}
