//! How a task stands, as far as that shows without its contract. Lists of tasks are made of this.

use crate::base::vocabulary::{State, vocabulary};
use crate::document::plan::StepKind;
use crate::document::ticket::TicketKind;
use crate::queue::item::QueueItem;

vocabulary! {
    TaskProgress in "progress" {
        Waiting = "waiting", Running = "running", Queued = "queued",
        /// It needed no decision.
        Done = "done",
        Released = "released", Stopped = "stopped",
    }
}

/// `items` are all those of one task.
pub fn task_progress<'a>(items: impl Iterator<Item = &'a QueueItem> + Clone) -> TaskProgress {
    let mut current = items.filter(|item| item.attempt.superseded_by.is_none());
    let any = |holds: fn(&QueueItem) -> bool| current.clone().any(holds);
    let (held, begun) = (
        any(|item| item.hold.is_some()),
        any(|item| item.attempt.intake().is_none()),
    );
    let waits = any(|item| item.attempt.has_state(State::Queued))
        && !any(|item| item.attempt.is_in_progress());
    let released = any(|item| {
        item.attempt
            .result_history
            .applied_decision()
            .is_some_and(|made| made.decision.release)
    });
    match current
        .find(|item| item.attempt.intake().is_some())
        .and_then(|item| item.attempt.parsed_state()?.state.known())
    {
        Some(State::Succeeded) if released => TaskProgress::Released,
        Some(State::Succeeded) => TaskProgress::Done,
        Some(_) => TaskProgress::Stopped,
        None if held => TaskProgress::Waiting,
        None if begun && !waits => TaskProgress::Running,
        None => TaskProgress::Queued,
    }
}

/// The item that a task's id stands for: what waits for a person, or else the result, what is under
/// way, or the last thing built.
pub fn representative_item<'a, T: AsRef<QueueItem> + 'a>(
    items: impl Iterator<Item = &'a T>,
) -> Option<&'a T> {
    items
        .filter(|item| item.as_ref().attempt.superseded_by.is_none())
        .max_by_key(|item| {
            let QueueItem { attempt, hold } = item.as_ref();
            let part = attempt.ticket().map(|ticket| &ticket.part);
            let is_result = matches!(part, Some(TicketKind::Result { .. }));
            let kind = attempt.assignment().map(|assignment| assignment.kind);
            let going = attempt.is_in_progress() || attempt.has_state(State::Queued);
            (
                hold.is_some(),
                is_result,
                going,
                kind == Some(StepKind::Build),
                kind == Some(StepKind::Review),
                attempt.created_at(),
                attempt.id.clone(),
            )
        })
}
