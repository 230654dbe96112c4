//! The Triage screen, on which the operator works through the holds.
//!
//! This file says where the selection goes as work arrives and is decided. `queue_panes.rs` has the
//! lists of holds, attempts and verdicts, and `queue_rows.rs` draws their rows. `summaries.rs` reads
//! what those rows say of each deliverable, and `queue_commands.rs` has the queue's own keys.
//! `problems.rs` has the list of unreadable files, and `layout.rs` the height of each pane. The routing matrix comes
//! from the Routing screen.

mod activities;
mod layout;
mod problems;
mod queue_commands;
mod queue_panes;
mod queue_rows;
mod summaries;

use ratatui::layout::Rect;

use super::RowId;
use super::routing::MATRIX;
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::document::plan::StepKind;
use crate::tui::detail::TextPage;
use crate::tui::geometry::BodyLayout;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::screen::{PaneRef, Screen, ScreenCommand, ScreenEvent};
use crate::tui::state::{App, Board};
use crate::tui::theme::Tone;

pub use summaries::TriageData;

const HOLDS: PaneRef = &queue_panes::HoldsPane;
const ATTEMPTS: PaneRef = &queue_panes::AttemptsPane;
const VERDICTS: PaneRef = &queue_panes::VerdictsPane;
const PROBLEMS: PaneRef = &problems::ProblemsPane;

pub struct TriageScreen;

impl Screen for TriageScreen {
    fn open_command(&self) -> ConsoleCommand {
        ConsoleCommand::Triage
    }

    fn panes(&self) -> &'static [PaneRef] {
        &[HOLDS, ATTEMPTS, VERDICTS, MATRIX, PROBLEMS]
    }

    fn key_hints(&self, app: &App) -> &'static [ConsoleCommand] {
        use ConsoleCommand::{MarkClean, NewTask, NextPane, Right, Sort, Source};
        if app.pane == HOLDS && app.board.is_sorted_by_doubt {
            &[MarkClean, Sort, NewTask, Right, Source, NextPane]
        } else if app.pane == HOLDS && HOLDS.row_count(app) > 1 {
            &[NewTask, Right, Sort, Source, NextPane]
        } else {
            &[NewTask, Right, Source, NextPane]
        }
    }

    fn own_command(&self, app: &App, command: ConsoleCommand) -> Option<ScreenCommand> {
        queue_commands::queue_command(app, command)
    }

    fn load_if_stale(&self, app: &mut App) {
        summaries::load_missing(app);
        activities::load_if_due(app);
    }

    fn layout(&self, app: &App, body: Rect) -> BodyLayout {
        BodyLayout::side_by_side(app, body, &layout::pane_heights(app, body.height))
    }

    fn on_event(&self, app: &mut App, event: ScreenEvent) {
        match event {
            ScreenEvent::QueueLoading => {
                app.pane = HOLDS;
                leave_empty_pane(app);
            }
            ScreenEvent::FilterChanged => leave_empty_pane(app),
            ScreenEvent::AttemptLoaded => summaries::take_from_detail(app),
            ScreenEvent::AttemptWanted(id) => select_attempt(app, id),
            ScreenEvent::ShownHoldDecided if app.pane == HOLDS => {
                select_next_hold(app);
                if !app.zoomed {
                    app.detail_focused = false;
                }
            }
            ScreenEvent::DecisionFinished(id) => leave_finished_hold(app, id),
            _ => {}
        }
    }
}

/// Moves the focus to the attempts if the focused pane has nothing to show and they have.
fn leave_empty_pane(app: &mut App) {
    if app.pane.row_count(app) == 0 && ATTEMPTS.row_count(app) > 0 {
        app.pane = ATTEMPTS;
    }
}

/// Selects an attempt in the first pane that lists it, trying the focused pane first.
fn select_attempt(app: &mut App, id: &RequestId) {
    let listed_id = work_behind_record(&app.board, id).unwrap_or(id);
    let row = RowId::Attempt(listed_id.clone());
    for pane in [app.pane, HOLDS, ATTEMPTS] {
        if pane.position(app, &row).is_some() {
            app.pane = pane;
            app.select_row(pane, row);
            return;
        }
    }
}

/// A task's record is listed only while it is held. For a record that is not, this returns the
/// task's latest build attempt, which stands in for it.
fn work_behind_record<'a>(board: &'a Board, id: &RequestId) -> Option<&'a RequestId> {
    let item = board.get(id)?;
    if !item.attempt.is_hub_record() || item.hold.is_some() {
        return None;
    }
    let latest_build = board
        .task_items(item.attempt.task()?)
        .map(|item| &item.attempt)
        .filter(|attempt| {
            let step = attempt.assignment();
            step.is_some_and(|step| step.kind == StepKind::Build)
        })
        .max_by_key(|attempt| attempt.created_at())?;
    Some(&latest_build.id)
}

/// Moves on if the cursor still points at a hold that its decision has taken off the list.
fn leave_finished_hold(app: &mut App, id: &RequestId) {
    let cursor = app.cursor(HOLDS);
    let is_selected = matches!(&cursor.selected, Some(RowId::Attempt(selected)) if selected == id);
    if is_selected && !cursor.row_exists && app.overlay.is_none() {
        select_next_hold(app);
    }
}

/// Selects the next undecided hold or unread result, looking first below the cursor and then above it.
fn select_next_hold(app: &mut App) {
    let holds = &app.board.holds;
    let start = app.cursor(HOLDS).index.min(holds.len());
    let below = start..holds.len();
    let above = (0..start).rev();
    let next = below.chain(above).find(|index| {
        let item = holds.get(*index);
        item.is_some_and(|item| item.open_hold().is_some() || item.hold.is_none())
    });

    if let Some(index) = next {
        app.move_cursor_to(HOLDS, index);
    } else if !app.cursor(HOLDS).row_exists {
        app.clear_selection(HOLDS);
    }
}

/// Writes the detail of an empty pane: how to start if the queue has no attempts, or else `text`.
pub fn render_empty_queue_or(page: &mut TextPage, app: &App, text: Phrase) {
    let phrase = if app.board.all_attempts().next().is_none() {
        let key = app.keymap.key_label(ConsoleCommand::NewTask);
        say!("sheet.empty", key = key)
    } else {
        text
    };
    page.push_phrase_with_hint(&phrase, Tone::Plain);
}
