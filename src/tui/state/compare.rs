//! Which other attempts the Diff tab offers to compare an attempt with.

use std::sync::Arc;

use super::{App, Board};
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::tui::message::CompareRelation;

const MAX_COMPARED_MARKS: usize = 2;
const MAX_COMPARED_REVIEWERS: usize = 8;

impl App {
    /// Returns the marked attempts, the item's earlier revision, and the other reviews of its task.
    pub(super) fn comparison_candidates(
        &self,
        item: &QueueItem,
    ) -> Vec<(CompareRelation, Arc<QueueItem>)> {
        let attempt = &item.attempt;
        let mut candidates = Vec::new();

        let other_marks = self.marks.keys().filter(|id| **id != attempt.id);
        let marked = other_marks.filter_map(|id| self.board.get(id));
        for other in marked.take(MAX_COMPARED_MARKS) {
            candidates.push((CompareRelation::Marked, other.clone()));
        }

        if let Some(other) = earlier_revision(&self.board, attempt) {
            candidates.push((CompareRelation::EarlierRevision, other.clone()));
        }

        let attempts = self.board.all_attempts();
        let reviews = attempts.filter(|other| is_other_review(&other.attempt, attempt));
        for other in reviews.take(MAX_COMPARED_REVIEWERS) {
            candidates.push((CompareRelation::OtherReviewer, other.clone()));
        }
        candidates
    }
}

/// Returns the attempt that the request says it replaces, or else the goal's latest earlier one.
fn earlier_revision<'a>(board: &'a Board, attempt: &Attempt) -> Option<&'a Arc<QueueItem>> {
    if let Some(superseded) = board.superseded_item(attempt) {
        return Some(superseded);
    }
    let order = |attempt: &Attempt| (attempt.revision(), attempt.created_at());
    board
        .all_attempts()
        .filter(|item| {
            let other = &item.attempt;
            other.id != attempt.id
                && other.goal == attempt.goal
                && other.lane == attempt.lane
                && order(other) < order(attempt)
        })
        .max_by_key(|item| order(&item.attempt))
}

/// Whether `other` is a current review in the same task as `attempt`, by another step.
fn is_other_review(other: &Attempt, attempt: &Attempt) -> bool {
    other.id != attempt.id
        && attempt.task().is_some()
        && other.task() == attempt.task()
        && other.verdict().is_some()
        && other.superseded_by.is_none()
        && other.goal != attempt.goal
}
