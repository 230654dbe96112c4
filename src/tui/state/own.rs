//! What becomes of this console's decisions: refused, undone or applied.

use std::sync::Arc;

use super::App;
use crate::base::digest::ManifestChange;
use crate::base::phrase::{Phrase, say};
use crate::document::decision::DecisionVerb;
use crate::document::decision::{DecisionState, ReopenReason};
use crate::queue::item::QueueItem;
use crate::tui::message::{AppEffect, ConsoleJob, DecideJobResult, SessionDecision};
use crate::tui::screen::ScreenEvent;
use crate::tui::theme::Tone;

impl App {
    pub(super) fn on_decisions_recorded(
        &mut self,
        DecideJobResult {
            recorded: made,
            refused,
        }: DecideJobResult,
    ) {
        let awaited = std::mem::take(&mut self.awaiting_decision_job);
        let shown = self.selected_item().map(|item| item.attempt.id.clone());
        let moves_on = awaited
            && made
                .iter()
                .any(|own| Some(&own.item.attempt.id) == shown.as_ref());
        let items = made.iter().map(|own| own.item.clone()).collect();
        self.pending_decisions.push(made);
        self.apply_written_items(items);
        if moves_on {
            self.notify_screen(ScreenEvent::ShownHoldDecided);
        }
        if refused.iter().any(|(id, _)| Some(id) == shown.as_ref()) {
            self.detail.reload();
        }
        match refused.as_slice() {
            [] => {}
            [(_, why)] => self.show_error(why.clone()),
            [(_, why), ..] => self.show_error(say!(
                "notice.refused",
                n = refused.len(),
                first = why.clone()
            )),
        }
    }

    /// Shows what this console has just written, without waiting for the watcher.
    fn apply_written_items(&mut self, mut items: Vec<Arc<QueueItem>>) {
        let records = |item: &QueueItem| item.attempt.hold_records().len();
        items.retain(|item| {
            self.board
                .get(&item.attempt.id)
                .is_some_and(|known| records(known) < records(item))
        });
        self.board.apply_changes(
            items
                .into_iter()
                .map(|item| (item.attempt.id.clone(), Some(item)))
                .collect(),
        );
        self.sync_with_board();
    }

    /// The selected item's decision if it can be undone, or else this console's last.
    pub(super) fn undoable_items(&self) -> Vec<Arc<QueueItem>> {
        let decided = |item: &&Arc<QueueItem>| {
            item.hold_history()
                .is_some_and(|history| matches!(history.state, DecisionState::Decided(_)))
        };
        let items = |batch: &Vec<SessionDecision>| -> Vec<Arc<QueueItem>> {
            batch
                .iter()
                .filter_map(|own| self.board.get(&own.item.attempt.id))
                .filter(decided)
                .cloned()
                .collect()
        };
        let mut batches = self
            .pending_decisions
            .iter()
            .rev()
            .map(items)
            .filter(|items| !items.is_empty());
        match self.selected_item().filter(decided) {
            Some(item) => batches
                .find(|items| items.contains(item))
                .unwrap_or_else(|| vec![item.clone()]),
            None => batches.next().unwrap_or_default(),
        }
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
        let mut ended = Vec::new();
        for batch in &mut self.pending_decisions {
            batch.retain(|own| {
                let Some(item) = self.board.get(&own.item.attempt.id) else {
                    return false;
                };
                let history = item.attempt.hold_history(&own.hold);
                let waits = history.next_number() <= own.number
                    || history
                        .unfinished_decision()
                        .is_some_and(|made| made.number == own.number);
                ended.extend((!waits).then(|| (item.clone(), own.clone())));
                waits
            });
        }
        self.pending_decisions.retain(|batch| !batch.is_empty());
        for (item, SessionDecision { hold, number, .. }) in ended {
            let history = item.attempt.hold_history(&hold);
            match (&history.state, &history.escalation, &history.reopen_reason) {
                (DecisionState::Applied { made, next, .. }, ..) if made.number == number => self
                    .show_notice(
                        made.decision.applied_message(&hold, next.as_ref()),
                        Tone::Good,
                    ),
                (_, Some(made), _) if made.number == number => {
                    self.show_notice(made.decision.applied_message(&hold, None), Tone::Good)
                }
                (_, _, Some(ReopenReason::FilesChanged(changes))) => self.show_error(say!(
                    "error.changed",
                    id = hold,
                    changes = ManifestChange::list_phrase(changes)
                )),
                (_, _, Some(ReopenReason::ApplyFailed(error))) => {
                    self.show_error(say!("error.not_applied", id = hold, error = error))
                }
                _ => {}
            }
            self.notify_all_screens(ScreenEvent::DecisionFinished(&item.attempt.id));
        }
    }

    /// The rework that is counting down, or else that of the selected work or of the revision before it.
    pub(super) fn last_rework(&self) -> Option<(Arc<QueueItem>, String)> {
        let counting = self
            .pending_decisions
            .last()
            .filter(|batch| batch.len() == 1)
            .and_then(|batch| self.board.get(&batch[0].item.attempt.id));
        let earlier = self.selected_item().and_then(|item| {
            self.board
                .get(item.attempt.parsed_request()?.supersedes.as_ref()?)
        });
        [counting, self.selected_item(), earlier]
            .into_iter()
            .flatten()
            .find_map(|item| {
                let histories =
                    [&item.attempt.result_history, &item.attempt.stop_history].into_iter();
                let made = histories
                    .filter_map(|history| {
                        history.unapplied_decision().or(history.applied_decision())
                    })
                    .find(|made| made.decision.decision == DecisionVerb::Rework)?;
                Some((item.clone(), made.decision.note.clone()))
            })
    }
}
