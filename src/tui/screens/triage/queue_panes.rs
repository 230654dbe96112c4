//! The Triage screen's three lists: the queue of holds and unread results, all attempts, and the
//! reviews.

use std::ops::Range;

use super::queue_rows::{attempt_cells, entry_cells, verdict_cells};
use super::render_empty_queue_or;
use crate::base::phrase::{Phrase, say};
use crate::tui::detail::{Spans, TextPage};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::row::align_columns;
use crate::tui::screen::Pane;
use crate::tui::screens::RowId;
use crate::tui::state::{App, ItemList};

pub struct HoldsPane;

impl Pane for HoldsPane {
    fn name(&self) -> Phrase {
        say!("pane.needs")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.holds.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        let work = app.board.work_of_entry(app.board.holds.get(index)?);
        Some(RowId::Attempt(work.attempt.id.clone()))
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| app.board.holds.get(index))
            .map(|item| entry_cells(app, item, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        app.no_match_text_or(say!("vacant.needs"))
    }

    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        let RowId::Attempt(id) = row else {
            return None;
        };
        app.board.holds.position(app.board.queue_entry(id)?)
    }

    fn title_note(&self, app: &App) -> Option<Phrase> {
        if app.board.is_sorted_by_doubt {
            Some(say!("pane.by_doubt"))
        } else {
            None
        }
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        let key = app.keymap.key_label(ConsoleCommand::NextPane);
        let text = app.no_match_text_or(say!("sheet.all_done", key = key));
        render_empty_queue_or(page, app, text);
    }

    /// A decided hold stays listed during its undo window, but no longer needs the operator.
    fn title_count(&self, app: &App) -> usize {
        if app.board.filter().is_empty() {
            app.board.open_hold_count()
        } else {
            self.row_count(app)
        }
    }
}

pub struct AttemptsPane;

impl Pane for AttemptsPane {
    fn lists_the_past(&self) -> bool {
        true
    }

    fn title_count(&self, app: &App) -> usize {
        if app.board.filter().is_empty() {
            self.row_count(app) + app.board.engine_status.unloaded_attempts
        } else {
            self.row_count(app)
        }
    }

    fn name(&self) -> Phrase {
        say!("pane.attempts")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.attempts.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        row_id_in(&app.board.attempts, index)
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| app.board.attempts.get(index))
            .map(|item| attempt_cells(app, &item.attempt, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        let key = app.keymap.key_label(ConsoleCommand::NewTask);
        app.no_match_text_or(say!("vacant.attempts", key = key))
    }

    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        position_in(app, &app.board.attempts, row)
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        render_empty_queue_or(page, app, self.empty_text(app));
    }
}

pub struct VerdictsPane;

impl Pane for VerdictsPane {
    fn title_note(&self, app: &App) -> Option<Phrase> {
        app.partial_past_note()
    }

    fn lists_the_past(&self) -> bool {
        true
    }

    fn name(&self) -> Phrase {
        say!("pane.verdicts")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.verdicts.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        row_id_in(&app.board.verdicts, index)
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| app.board.verdicts.get(index))
            .map(|item| verdict_cells(app, &item.attempt, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        app.no_match_text_or(say!("vacant.verdicts"))
    }

    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        position_in(app, &app.board.verdicts, row)
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        render_empty_queue_or(page, app, self.empty_text(app));
    }
}

fn row_id_in(list: &ItemList, index: usize) -> Option<RowId> {
    Some(RowId::Attempt(list.get(index)?.attempt.id.clone()))
}

fn position_in(app: &App, list: &ItemList, row: &RowId) -> Option<usize> {
    let RowId::Attempt(id) = row else {
        return None;
    };
    list.position(app.board.get(id)?)
}
