//! The Memory screen's list, and keeping a reason as a lesson.

use std::sync::Arc;

use jiff::SignedDuration;

use super::{App, Pane, ScreenId};
use crate::base::error::Result;
use crate::document::decision::DecisionVerb;
use crate::memory::access::MemoryResults;
use crate::memory::browse::MemoryCard;
use crate::queue::item::QueueItem;
use crate::tui::message::{AppEffect, ConsoleJob};

/// The memory's files are not watched, so they are read again this often while they are shown.
const RELOAD_INTERVAL: SignedDuration = SignedDuration::from_secs(3);

impl App {
    /// One question at a time, so that a late answer cannot replace a newer one.
    pub(super) fn request_memory_cards(&mut self) {
        let query = self.board.filter();
        let is_current = |(asked, at, waits): &(String, _, bool)| {
            *waits || (asked == query && self.now.duration_since(*at) < RELOAD_INTERVAL)
        };
        if self.screen == ScreenId::Memory && !self.memory_query.as_ref().is_some_and(is_current) {
            self.memory_query = Some((query.to_owned(), self.now, true));
            self.effects
                .push(AppEffect::RunJob(ConsoleJob::SearchMemory(
                    query.to_owned(),
                )));
        }
    }

    pub(super) fn on_memory_loaded(&mut self, recalled: Result<MemoryResults<Vec<MemoryCard>>>) {
        self.memory_query = self
            .memory_query
            .take()
            .map(|(query, ..)| (query, self.now, false));
        let (cards, trouble) = match recalled {
            Ok(MemoryResults { found, problems }) => (
                found,
                problems.iter().map(|problem| problem.phrase()).collect(),
            ),
            Err(error) => (Vec::new(), vec![error.cause]),
        };
        (
            self.board.memory_cards,
            self.board.memory_problems,
            self.detail.needs_layout,
        ) = (Some(cards), trouble, true);
        let cursor = &mut self.cursors[Pane::Memory as usize];
        cursor.sync_index(&self.board, Pane::Memory);
        if !cursor.row_exists {
            cursor.move_to(
                &self.board,
                Pane::Memory,
                if self.board.filter().is_empty() {
                    cursor.index
                } else {
                    0
                },
            );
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
