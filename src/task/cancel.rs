//! What `cancel` stops: one attempt, or a whole task that has nothing running in the attempt's place.

use super::control::cancel_attempt;
use super::reconcile::{cancel_task, reconcile_task};
use crate::base::error::{Error, Result};
use crate::base::id::{RequestId, TaskId};
use crate::base::phrase::say;
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::task::{ACTION, INTAKE, Task};

fn is_running_or_queued(attempt: &Attempt) -> bool {
    attempt.is_in_progress() || attempt.has_state(State::Queued)
}

/// Cancels what a person means by `typed`, and returns the attempt that it has stopped.
pub fn cancel_by_id(ctx: &Context, typed: &str) -> Result<RequestId> {
    let queue = ctx.queue();
    let named = queue.resolve_task_id(typed);
    let item = match (queue.resolve(typed), &named) {
        (Ok(item), _) => item,
        // A task with several holds has no one attempt that stands for it.
        (Err(_), Some(task)) => return cancel_waiting_task(ctx, task),
        (Err(error), None) => return Err(error),
    };
    let (attempt, hold) = (&item.attempt, item.open_hold());
    match (attempt.hub_task(), hold) {
        _ if is_running_or_queued(attempt) || !attempt.in_own_lane => {}
        (Some(task), _) if hold.is_some() || named.as_ref() == Some(task) => {
            return cancel_waiting_task(ctx, task);
        }
        (None, Some(hold)) => {
            return Err(Error::refused(say!("refusal.not_running", id = &hold.id)));
        }
        _ => {}
    }
    cancel_attempt(ctx, attempt).map(|()| attempt.id.clone())
}

fn cancel_waiting_task(ctx: &Context, id: &TaskId) -> Result<RequestId> {
    let task = ctx.queue().require_task(id)?;
    let intake = if task.has_ended() || is_released_and_done(&task) {
        None
    } else {
        task.latest(INTAKE)
    };
    let intake = intake.ok_or_else(|| Error::refused(say!("error.not_running", id = id)))?;
    if let Some(action) = task
        .latest(ACTION)
        .filter(|action| is_running_or_queued(action))
    {
        cancel_attempt(ctx, action)?;
        return reconcile_task(ctx, id).map(|_| action.id.clone());
    }
    // To close a hold on work is to decide on it.
    if task.has_started() && task.items.iter().any(|item| item.hold.is_some()) {
        require_person()?;
    }
    cancel_task(ctx, intake).map(|()| intake.id.clone())
}

/// Whether the task is released and has no action left to run.
fn is_released_and_done(task: &Task) -> bool {
    let has_acted = task
        .latest(ACTION)
        .is_some_and(|action| action.has_state(State::Succeeded));
    task.released_result().is_some() && (task.contract.action.is_none() || has_acted)
}
