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
use crate::queue::task;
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
        render_schedule(page, app, row);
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
    let next = loaded.next_due.map_or_else(
        || appearance.translate(&say!("schedule.off")),
        |at| {
            loaded
                .schedule
                .zone
                .to_datetime(at)
                .strftime("%m-%d %H:%M")
                .to_string()
        },
    );
    let failed = loaded
        .history
        .runs
        .first()
        .is_some_and(|run| run.error.is_some())
        .then(|| appearance.span(" !", Tone::Warn));
    let end = failed
        .into_iter()
        .chain([appearance.span(format!(" {next}"), Tone::Muted)])
        .collect();
    RowCells {
        columns: Vec::new(),
        title: appearance.span(
            &*loaded.name,
            if loaded.schedule.enabled {
                Tone::Plain
            } else {
                Tone::Muted
            },
        ),
        end,
    }
}

fn render_schedule(page: &mut TextPage, app: &App, entry: &RowId) {
    let Some(loaded) = find_schedule(app, entry) else {
        return page.push_phrase(&say!("sheet.gone"), Tone::Warn);
    };
    let (appearance, schedule) = (page.appearance, &loaded.schedule);
    page.push_wrapped(vec![
        Span::raw(loaded.name.to_string()).bold(),
        appearance.span(format!("  {}", loaded.path.display()), Tone::Muted),
    ]);
    page.push_labelled(
        &say!("schedule.when"),
        format!("{} · {}", schedule.expression, schedule.zone_name()),
    );
    page.push_labelled(
        &say!("schedule.next"),
        loaded.next_due.map_or_else(
            || appearance.translate(&say!("schedule.off")),
            |at| schedule.format_time(at),
        ),
    );
    page.push_blank_line();
    match &schedule.work {
        ScheduledWork::Task {
            text, to, inputs, ..
        } => {
            render_markdown(page, text, &[]);
            if let Some(name) = &to {
                page.push_labelled(&say!("label.agent"), name);
            }
            for path in inputs.iter() {
                page.push_labelled(&say!("field.input"), path);
            }
        }
        ScheduledWork::Action(name) => {
            page.push_phrase(&say!("schedule.title", name = name), Tone::Plain)
        }
    }
    page.push_section_title(&say!("section.history"));
    if loaded.history.runs.is_empty() {
        page.push_phrase(&say!("schedule.no_runs"), Tone::Muted);
    }
    for run in &loaded.history.runs {
        let missed = (run.missed > 0)
            .then(|| appearance.translate(&say!("schedule.missed", n = run.missed)));
        let rest = missed
            .as_deref()
            .into_iter()
            .chain(run.started_id())
            .map(|text| appearance.span(format!("  {text}"), Tone::Muted));
        let standing = appearance.phrase_span(
            &schedule_run_label(&app.board, run),
            if run.error.is_some() {
                Tone::Warn
            } else {
                Tone::Plain
            },
        );
        page.push_hanging(
            vec![appearance.span(
                format!("{} ", schedule.format_time(run.due_at)),
                Tone::Muted,
            )],
            [standing].into_iter().chain(rest).collect(),
        );
    }
}

/// How the work that a schedule's run has started stands, or why it has started none.
fn schedule_run_label(board: &Board, run: &ScheduleRun) -> Phrase {
    let of_task = run
        .task_id
        .as_ref()
        .filter(|id| board.latest_intake(id).is_some())
        .map(|id| task::task_progress(board.task_items(id).map(|item| &**item)).label());
    let of_action = || {
        Some(
            board
                .get(run.request_id.as_ref()?)?
                .attempt
                .state()?
                .label(),
        )
    };
    of_task
        .or_else(of_action)
        .unwrap_or_else(|| Phrase::verbatim(run.error.as_deref().unwrap_or("–")))
}
