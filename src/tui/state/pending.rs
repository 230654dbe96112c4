//! What becomes of this console's decisions: refused, undone or applied.

use std::sync::Arc;

use super::App;
use crate::base::digest::ManifestChange;
use crate::base::phrase::{Phrase, say};
use crate::base::text::first_sentence;
use crate::document::decision::{DecisionState, ReopenReason, without_comment_quotes};
use crate::queue::item::QueueItem;
use crate::tui::message::{AppEffect, ConsoleJob, DecideJobResult, SessionDecision};
use crate::tui::screen::ScreenEvent;
use crate::tui::theme::Tone;

impl App {
    pub(super) fn on_decisions_recorded(&mut self, result: DecideJobResult) {
        let DecideJobResult { recorded, refused } = result;
        let was_awaited = std::mem::take(&mut self.awaiting_decision_job);
        let shown_id = self.selected_item().map(|item| item.attempt.id.clone());
        let is_shown = |id| Some(id) == shown_id.as_ref();
        let is_shown_decided = recorded
            .iter()
            .any(|decision| is_shown(&decision.item.attempt.id));
        let is_shown_refused = refused.iter().any(|(id, _)| is_shown(id));

        let items = recorded
            .iter()
            .map(|decision| decision.item.clone())
            .collect();
        self.pending_decisions.push(recorded);
        self.apply_written_items(items);

        if was_awaited && is_shown_decided {
            self.notify_screen(ScreenEvent::ShownHoldDecided);
        }
        if is_shown_refused {
            self.detail.reload();
        }
        match refused.as_slice() {
            [] => {}
            [(_, error)] => self.show_error(error.clone()),
            [(_, error), ..] => {
                let summary = say!("notice.refused", n = refused.len(), first = error.clone());
                self.show_error(summary);
            }
        }
    }

    pub(super) fn on_reading_finished(
        &mut self,
        intakes: Vec<Arc<QueueItem>>,
        failure: Option<Phrase>,
    ) {
        self.awaiting_decision_job = false;
        let mut changes = Vec::new();
        for intake in intakes {
            self.marks
                .remove(&self.board.work_of_entry(&intake).attempt.id);
            changes.push((intake.attempt.id.clone(), Some(intake)));
        }
        self.board.apply_changes(changes);
        self.sync_with_board();
        self.notify_screen(ScreenEvent::ShownHoldDecided);
        if let Some(failure) = failure {
            self.show_error(failure);
        }
    }

    /// Shows what this console has just written, without waiting for the watcher. An item that the
    /// watcher has already delivered is left as it is.
    fn apply_written_items(&mut self, items: Vec<Arc<QueueItem>>) {
        let mut changes = Vec::new();
        for item in items {
            if let Some(known) = self.board.get(&item.attempt.id)
                && known.attempt.hold_records().len() < item.attempt.hold_records().len()
            {
                changes.push((item.attempt.id.clone(), Some(item)));
            }
        }
        self.board.apply_changes(changes);
        self.sync_with_board();
    }

    /// Returns the selected item if its decision can be undone, with all that were decided together
    /// with it. Otherwise returns the items of this console's last decision.
    pub(super) fn undoable_items(&self) -> Vec<Arc<QueueItem>> {
        let newest_first = self.pending_decisions.iter().rev();
        let mut batches = newest_first.map(|batch| self.undoable_items_in(batch));
        match self.selected_item() {
            Some(selected) if can_undo(selected) => batches
                .find(|items| items.contains(selected))
                .unwrap_or_else(|| vec![selected.clone()]),
            _ => batches.find(|items| !items.is_empty()).unwrap_or_default(),
        }
    }

    fn undoable_items_in(&self, batch: &[SessionDecision]) -> Vec<Arc<QueueItem>> {
        batch
            .iter()
            .filter_map(|decision| self.board.get(&decision.item.attempt.id))
            .filter(|item| can_undo(item))
            .cloned()
            .collect()
    }

    pub(super) fn start_undo(&mut self) {
        self.awaiting_decision_job = true;
        self.effects
            .push(AppEffect::RunJob(ConsoleJob::Undo(self.undoable_items())));
    }

    pub(super) fn on_undone(&mut self, items: Vec<Arc<QueueItem>>, phrase: Phrase) {
        self.awaiting_decision_job = false;
        let first = items.first().map(|item| item.attempt.id.clone());
        self.apply_written_items(items);
        match first {
            Some(id) => {
                self.notify_screen(ScreenEvent::AttemptWanted(&id));
                self.show_notice(phrase, Tone::Warn);
            }
            None => self.show_error(phrase),
        }
    }

    /// Reports each of this console's decisions once it has taken effect, or has failed to.
    pub(super) fn report_finished_decisions(&mut self) {
        for (item, decision) in self.take_finished_decisions() {
            self.report_outcome(&item, &decision);
            self.notify_all_screens(ScreenEvent::DecisionFinished(&item.attempt.id));
        }
    }

    /// Removes the decisions that are no longer pending, and returns each with its item as the board
    /// has it. A decision whose item has left the queue is forgotten.
    fn take_finished_decisions(&mut self) -> Vec<(Arc<QueueItem>, SessionDecision)> {
        let mut finished = Vec::new();
        for batch in &mut self.pending_decisions {
            for decision in std::mem::take(batch) {
                match self.board.get(&decision.item.attempt.id) {
                    Some(item) if is_pending(item, &decision) => batch.push(decision),
                    Some(item) => finished.push((item.clone(), decision)),
                    None => {}
                }
            }
        }
        self.pending_decisions.retain(|batch| !batch.is_empty());
        finished
    }

    fn report_outcome(&mut self, item: &QueueItem, decision: &SessionDecision) {
        let hold = &decision.hold;
        let history = item.attempt.hold_history(hold);
        if let DecisionState::Applied {
            made: applied,
            next,
            ..
        } = &history.state
            && applied.number == decision.number
        {
            let notice = applied.decision.applied_message(hold, next.as_ref());
            return self.show_notice(notice, Tone::Good);
        }
        if let Some(escalation) = &history.escalation
            && escalation.number == decision.number
        {
            let notice = escalation.decision.applied_message(hold, None);
            return self.show_notice(notice, Tone::Good);
        }
        match &history.reopen_reason {
            Some(ReopenReason::FilesChanged(changes)) => {
                let changes = ManifestChange::list_phrase(changes);
                self.show_error(say!("error.changed", id = hold, changes = changes));
            }
            Some(ReopenReason::ApplyFailed(error)) => {
                self.show_error(say!("error.not_applied", id = hold, error = error));
            }
            Some(ReopenReason::SentBack(why)) => {
                let notice = say!("project.sent_back", id = hold, why = first_sentence(why));
                self.show_notice(notice, Tone::Warn);
            }
            None => {}
        }
    }

    /// Returns the rework whose note can be kept as a lesson, with that note. It is the rework that
    /// is counting down, or else that of the selected attempt or of the revision before it.
    pub(super) fn last_rework(&self) -> Option<(Arc<QueueItem>, String)> {
        if let Some(batch) = self.pending_decisions.last()
            && let [decision] = batch.as_slice()
            && let Some(item) = self.board.get(&decision.item.attempt.id)
            && let Some(note) = rework_note(item)
        {
            return Some((item.clone(), note));
        }
        let selected = self.selected_item()?;
        if let Some(note) = rework_note(selected) {
            return Some((selected.clone(), note));
        }
        let earlier = self.board.superseded_item(&selected.attempt)?;
        Some((earlier.clone(), rework_note(earlier)?))
    }
}

fn can_undo(item: &QueueItem) -> bool {
    item.hold_history()
        .is_some_and(|history| matches!(history.state, DecisionState::Decided(_)))
}

fn is_pending(item: &QueueItem, decision: &SessionDecision) -> bool {
    let history = item.attempt.hold_history(&decision.hold);
    let is_not_read_yet = history.next_number() <= decision.number;
    let unfinished = history.unfinished_decision();
    is_not_read_yet || unfinished.is_some_and(|recorded| recorded.number == decision.number)
}

fn rework_note(item: &QueueItem) -> Option<String> {
    Some(without_comment_quotes(
        &item.attempt.rework_decision()?.note,
    ))
}
