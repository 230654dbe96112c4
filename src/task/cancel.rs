//! Cancelling: one attempt, or a whole task.

use jiff::Timestamp;

use super::control::require_own_lane;
use super::end_state::mark_task_cancelled;
use super::next::is_running_or_queued;
use super::reconcile::{lock_task, reconcile_task};
use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::id::{RequestId, TaskId};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::vocabulary::State;
use crate::document::decision::DecisionState;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::state::FailureCause;
use crate::queue::task::{ACTION, INTAKE, RESULT, Task};
use crate::run::locked_attempt;

/// Cancels what a person means by `typed`, and returns the id of the attempt that it has stopped.
///
/// An id that leads to running or queued work cancels that attempt. The id of a task that has no
/// such work, or of one of its holds, cancels the whole task.
pub fn cancel_by_id(ctx: &Context, typed: &str) -> Result<RequestId> {
    let queue = ctx.queue();
    let named_task = queue.resolve_task_id(typed);
    let item = match (queue.resolve(typed), &named_task) {
        (Ok(item), _) => item,
        // A task with several holds has no single attempt that stands for it.
        (Err(_), Some(task)) => return cancel_waiting_task(ctx, task),
        (Err(error), None) => return Err(error),
    };

    let attempt = &item.attempt;
    if attempt.in_own_lane && !is_running_or_queued(attempt) {
        let hold = item.open_hold();
        if let Some(task) = attempt.hub_task() {
            if hold.is_some() || named_task.as_ref() == Some(task) {
                return cancel_waiting_task(ctx, task);
            }
        } else if let Some(hold) = hold {
            return Err(Error::refused(say!("refusal.not_running", id = &hold.id)));
        }
    }
    cancel_attempt(ctx, attempt)?;
    Ok(attempt.id.clone())
}

/// Cancels the attempt, and returns once it has stopped. Cancelling an intake cancels its task.
pub fn cancel_attempt(ctx: &Context, attempt: &Attempt) -> Result<()> {
    let workspace = &ctx.workspace;
    let attempt = ctx.queue().get(attempt)?.attempt;
    require_own_lane(&attempt)?;
    if attempt.intake().is_some() && attempt.parsed_state().is_none() {
        return cancel_task(ctx, &attempt);
    }
    if !is_running_or_queued(&attempt) {
        return Err(not_running(&attempt.id));
    }

    // The flag comes first, so that a supervisor that is claiming the attempt right now sees it.
    let flag = workspace.abs(workspace.cancel_flag_file(&attempt.id));
    commit::replace_file(&flag, format!("{} {}\n", Timestamp::now(), ctx.user))?;
    while !locked_attempt::finish_without_worker(workspace, &ctx.config, &attempt)? {
        // Taking the attempt's lock waits until its supervisor has exited.
        FileLock::acquire(&workspace.abs(workspace.attempt_dir(&attempt.id)))?;
    }

    let stopped = ctx.queue().get(&attempt)?.attempt;
    if stopped.cause() != Some(FailureCause::Cancelled) {
        return Err(not_running(&attempt.id));
    }
    Ok(())
}

/// Cancels the task's action if that is under way, and otherwise the task itself.
fn cancel_waiting_task(ctx: &Context, id: &TaskId) -> Result<RequestId> {
    let task = ctx.queue().require_task(id)?;
    if task.has_ended() || is_released_and_done(&task) {
        return Err(not_running(id));
    }
    let intake = task.latest(INTAKE).ok_or_else(|| not_running(id))?;

    if let Some(action) = task.latest(ACTION)
        && is_running_or_queued(action)
    {
        cancel_attempt(ctx, action)?;
        reconcile_task(ctx, id)?;
        return Ok(action.id.clone());
    }

    // Closing a hold on work amounts to a decision, which only a person may make.
    if task.has_started() && task.items.iter().any(|item| item.hold.is_some()) {
        require_person()?;
    }
    cancel_task(ctx, intake)?;
    Ok(intake.id.clone())
}

/// Marks the intake's task as cancelled. The reconciler then stops the steps that are under way.
fn cancel_task(ctx: &Context, intake: &Attempt) -> Result<()> {
    let Some(id) = intake.hub_task() else {
        return Ok(());
    };
    let lock = lock_task(ctx, id)?;
    // Half a landing must not lose its worktree.
    if let Some(result) = ctx.queue().require_task(id)?.latest(RESULT)
        && matches!(result.result_history.state, DecisionState::Applying(_))
        && result.has_change_to_land()
    {
        return Err(Error::refused(say!("project.being_landed", id = id)));
    }
    mark_task_cancelled(&ctx.workspace, intake)?;
    // The reconciler takes the same lock.
    drop(lock);
    tracing::info!(task = %id, "cancelled the task");

    reconcile_task(ctx, id)?;
    Ok(())
}

/// Whether the task is released and has no action left to run.
fn is_released_and_done(task: &Task) -> bool {
    let has_acted = task
        .latest(ACTION)
        .is_some_and(|action| action.has_state(State::Succeeded));
    task.released_result().is_some() && (task.contract.action.is_none() || has_acted)
}

fn not_running(id: &str) -> Error {
    Error::refused(say!("error.not_running", id = id))
}
