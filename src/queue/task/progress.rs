//! Sums a task up for a list, in one word and one item. Neither needs the task's contract.

use crate::base::vocabulary::{State, vocabulary};
use crate::document::plan::StepKind;
use crate::queue::attempt::AttemptKind;
use crate::queue::item::QueueItem;

vocabulary! {
    TaskProgress in "progress" {
        Waiting = "waiting", Running = "running", Queued = "queued",
        /// The task has finished, and needed no decision.
        Done = "done",
        Released = "released", Stopped = "stopped",
    }
}

/// Says how far a task is. `items` are all those of that task.
pub fn task_progress<'a>(items: impl Iterator<Item = &'a QueueItem> + Clone) -> TaskProgress {
    let current = items.filter(|item| item.attempt.superseded_by.is_none());
    let any = |test: fn(&QueueItem) -> bool| current.clone().any(test);

    // The hub records the end of a task as the state of its intake.
    let intake = current.clone().find(|item| item.attempt.intake().is_some());
    if let Some(end_state) = intake.and_then(|item| item.attempt.parsed_state()?.state.known()) {
        return match end_state {
            State::Succeeded if any(|item| item.attempt.has_applied_release()) => {
                TaskProgress::Released
            }
            State::Succeeded => TaskProgress::Done,
            _ => TaskProgress::Stopped,
        };
    }
    if any(|item| item.hold.is_some()) {
        return TaskProgress::Waiting;
    }

    let has_started = any(|item| item.attempt.intake().is_none());
    let waits_for_slot = any(|item| item.attempt.has_state(State::Queued))
        && !any(|item| item.attempt.is_in_progress());
    if has_started && !waits_for_slot {
        TaskProgress::Running
    } else {
        TaskProgress::Queued
    }
}

/// Returns the item that a task's id stands for: the one that waits for a person, or else the
/// result, the step that is under way, or the last thing that was built.
pub fn representative_item<'a, T: AsRef<QueueItem> + 'a>(
    items: impl Iterator<Item = &'a T>,
) -> Option<&'a T> {
    items
        .filter(|item| item.as_ref().attempt.superseded_by.is_none())
        .max_by_key(|item| {
            let QueueItem { attempt, hold } = item.as_ref();
            (
                hold.is_some(),
                matches!(attempt.kind(), AttemptKind::Result),
                attempt.is_queued_or_in_progress(),
                attempt.is_step_of_kind(StepKind::Build),
                attempt.is_review(),
                attempt.created_at(),
                attempt.id.clone(),
            )
        })
}
