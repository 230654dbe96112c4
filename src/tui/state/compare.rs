//! Which other attempts the Diff tab offers to compare an attempt with.

use std::sync::Arc;

use super::{App, Board};
use crate::base::id::GoalId;
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::tui::message::{CompareRelation, ComparisonQuery};

const MAX_COMPARED_MARKS: usize = 2;
const MAX_COMPARED_REVIEWERS: usize = 8;

impl App {
    /// Asks for the marked attempts, the item's earlier revision, and for a review the others of its task.
    pub(super) fn comparison_query(&self, item: &QueueItem) -> ComparisonQuery {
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

        if attempt.verdict().is_some() {
            let attempts = self.board.all_attempts();
            let reviews = attempts.filter(|other| is_other_review(&other.attempt, attempt));
            for other in reviews.take(MAX_COMPARED_REVIEWERS) {
                candidates.push((CompareRelation::OtherReviewer, other.clone()));
            }
        }
        ComparisonQuery {
            related: candidates,
            is_item_marked: self.marks.contains_key(&attempt.id),
            outdated: self.detail.outdated_detail().cloned(),
        }
    }
}

/// Returns the version of this work that a person has last sent back. The hub may have made several
/// revisions since, which that person has never seen.
pub(super) fn sent_back_revision<'a>(
    board: &'a Board,
    attempt: &Attempt,
) -> Option<&'a Arc<QueueItem>> {
    let was_sent_back = |item: &&Arc<QueueItem>| item.attempt.rework_decision().is_some();
    let Some(task) = attempt.hub_task() else {
        return board.superseded_item(attempt).filter(was_sent_back);
    };
    let goals = goals_of_work(board, attempt);
    board
        .task_items(task)
        .filter(was_sent_back)
        .filter(|item| item.attempt.created_at() < attempt.created_at())
        .filter(|item| {
            !item
                .attempt
                .ids_of_work()
                .iter()
                .any(|id| attempt.ids_of_work().contains(id))
        })
        .filter(|item| {
            goals_of_work(board, &item.attempt)
                .iter()
                .any(|goal| goals.contains(goal))
        })
        .max_by_key(|item| item.attempt.created_at())
}

fn goals_of_work<'a>(board: &'a Board, attempt: &Attempt) -> Vec<&'a GoalId> {
    let items = attempt.ids_of_work().iter().filter_map(|id| board.get(id));
    items.map(|item| &item.attempt.goal).collect()
}

/// Returns the version that a person sent back, or else the one that the attempt or its step
/// replaces, or else the goal's latest earlier one.
fn earlier_revision<'a>(board: &'a Board, attempt: &Attempt) -> Option<&'a Arc<QueueItem>> {
    let step = attempt.ids_of_work().first().and_then(|id| board.get(id));
    let earlier = sent_back_revision(board, attempt)
        .or_else(|| board.superseded_item(attempt))
        .or_else(|| board.superseded_item(&step?.attempt));
    if earlier.is_some() || attempt.hub_task().is_some() {
        return earlier;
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
