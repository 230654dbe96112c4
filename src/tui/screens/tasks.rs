//! The Tasks screen: one row for each task, the newest first. The detail shows the attempt of the
//! task that matters most at the moment, and opens on the task's plan.

use std::iter;
use std::ops::Range;

use ratatui::style::Stylize;

use super::RowId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::queue::attempt::Attempt;
use crate::queue::task::{TaskProgress, task_progress};
use crate::tui::detail::Spans;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::row::{RowCells, age_span, agent_span, align_columns, title_span};
use crate::tui::screen::{Pane, PaneRef, Screen, ScreenEvent};
use crate::tui::state::{App, Overlay};
use crate::tui::theme::Tone;

const TASKS: PaneRef = &TasksPane;

pub struct TasksScreen;

impl Screen for TasksScreen {
    fn open_command(&self) -> ConsoleCommand {
        ConsoleCommand::Tasks
    }

    fn panes(&self) -> &'static [PaneRef] {
        &[TASKS]
    }

    fn key_hints(&self, _app: &App) -> &'static [ConsoleCommand] {
        use ConsoleCommand::{FollowUp, NewTask, Right, Suggested};
        &[Suggested, FollowUp, NewTask, Right]
    }

    fn on_event(&self, app: &mut App, event: ScreenEvent) {
        match event {
            // The screen opens on the task of the attempt that was selected before.
            ScreenEvent::Opened => {
                if let Some(item) = app.selected_item()
                    && let Some(task) = item.attempt.hub_task()
                {
                    app.select_row(TASKS, RowId::Task(task.clone()));
                }
            }
            ScreenEvent::TaskSubmitted(task) if app.overlay.is_none() => {
                app.select_row(TASKS, RowId::Task(task.clone()));
            }
            _ => {}
        }
    }
}

struct TasksPane;

impl Pane for TasksPane {
    fn name(&self) -> Phrase {
        say!("pane.tasks")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.tasks.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        let intake = app.board.tasks.get(index)?;
        Some(RowId::Task(intake.attempt.task()?.clone()))
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| app.board.tasks.get(index))
            .map(|intake| task_cells(app, &intake.attempt, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        let key = app.keymap.key_label(ConsoleCommand::NewTask);
        app.no_match_text_or(say!("vacant.tasks", key = key))
    }

    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        let RowId::Task(task) = row else {
            return None;
        };
        app.board.tasks.position(app.board.latest_intake(task)?)
    }

    fn detail_subject(&self, app: &App, row: &RowId) -> Option<RowId> {
        // The detail must not switch to another attempt under a dialog that is about this one.
        let is_dialog_open = !matches!(app.overlay, None | Some(Overlay::Filter(_)));
        if is_dialog_open {
            return app.detail.subject.clone();
        }
        let RowId::Task(task) = row else {
            return None;
        };
        let item = app.board.representative_item(task)?;
        Some(RowId::Attempt(item.attempt.id.clone()))
    }

    fn title_note(&self, app: &App) -> Option<Phrase> {
        app.partial_past_note()
    }

    fn lists_the_past(&self) -> bool {
        true
    }

    fn shows_whole_task(&self) -> bool {
        true
    }
}

fn task_cells(app: &App, intake: &Attempt, width: usize) -> RowCells {
    let progress = match intake.task() {
        Some(task) => app.board.task_progress(task),
        None => task_progress(iter::empty()),
    };
    let (symbol, tone) = match progress {
        TaskProgress::Waiting => ("!", Tone::Warn),
        TaskProgress::Running => ("●", Tone::Accent),
        TaskProgress::Queued => ("·", Tone::Muted),
        TaskProgress::Done | TaskProgress::Released => ("✓", Tone::Good),
        TaskProgress::Stopped => ("✗", Tone::Muted),
    };

    let mut label = progress.label();
    let mut title = title_span(app, intake, progress == TaskProgress::Stopped);
    if intake.is_unread() {
        label = say!("header.unread_one");
        title = title.bold();
    }

    let progress_text = format!("{symbol} {}", app.appearance.translate(&label));
    RowCells {
        columns: vec![
            app.appearance.span(progress_text, tone),
            agent_span(app, intake, width),
        ],
        title,
        end: vec![age_span(app, intake.updated_at())],
    }
}
