//! Moving a task on: the loop that carries out the effects that [`next_effects`] asks for.

use super::brief::write_step_request;
use super::cancel::cancel_attempt;
use super::end_state::set_end_state;
use super::intake::amend::{redo_intake, redo_intake_if_needed};
use super::job_folder::update_job_folder;
use super::model::reading::ask_about_task;
use super::model::summary::ask_for_summary;
use super::next::{TaskEffect, next_effects};
use super::record::write_task_record;
use crate::base::error::{Error, Result};
use crate::base::id::{RequestId, TaskId};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::vocabulary::State;
use crate::document::ticket::Action;
use crate::queue::attempt::Attempt;
use crate::queue::audit;
use crate::queue::context::Context;
use crate::queue::task::{ACTION, Task};
use crate::run::project::worktree::remove_worktree;

/// Each round writes what the round before made possible. Only a handful of rounds can follow each
/// other before a worker has to run.
const MAX_ROUNDS: usize = 16;

/// Writes everything that the task's files call for, and returns the task as it then stands.
/// Returns `None` if there is no such task.
pub fn reconcile_task(ctx: &Context, id: &TaskId) -> Result<Option<Task>> {
    reconcile_until(ctx, id, |_, _| false)
}

/// The same, with a wait for the hub's model wherever the task needs a word from it.
pub fn reconcile_with_model(ctx: &Context, id: &TaskId) -> Result<Option<Task>> {
    let terms = ctx.queue().task_terms(id)?;
    if terms.is_some_and(|terms| terms.intake.awaits_reading) {
        ask_about_task(ctx, &ctx.queue().require_task(id)?)?;
    }
    if ctx.config.settings.hub.runner.is_none() {
        return reconcile_task(ctx, id);
    }
    let mut is_paused = false;
    let task = reconcile_until(ctx, id, |task, effects| {
        is_paused = task.released_result().is_none() && effects.iter().any(reports_on_task);
        is_paused
    })?;
    match task {
        Some(task) if is_paused => {
            ask_for_summary(ctx, &task)?;
            reconcile_task(ctx, id)
        }
        task => Ok(task),
    }
}

/// Whether the effect puts the task before a person, or ends it well.
fn reports_on_task(effect: &TaskEffect) -> bool {
    matches!(
        effect,
        TaskEffect::WriteRecord { .. } | TaskEffect::SetEndState(Some(State::Succeeded))
    )
}

/// Reconciles the task, and returns early if `should_pause` says so of the effects that are next.
fn reconcile_until(
    ctx: &Context,
    id: &TaskId,
    mut should_pause: impl FnMut(&Task, &[TaskEffect]) -> bool,
) -> Result<Option<Task>> {
    ctx.config.require_valid()?;
    if ctx.queue().task_terms(id)?.is_none() {
        return Ok(None);
    }

    let _lock = lock_task(ctx, id)?;
    let mut task = ctx.queue().require_task(id)?;
    for _ in 0..MAX_ROUNDS {
        if redo_intake_if_needed(ctx, &task)? {
            task = ctx.queue().require_task(id)?;
            continue;
        }

        let effects = due_effects(ctx, &task)?;
        if effects.is_empty() {
            update_job_folder(ctx, &task, None)?;
            if task.has_ended() {
                remove_worktree(&ctx.workspace, id);
            }
            return Ok(Some(task));
        }
        if should_pause(&task, &effects) {
            return Ok(Some(task));
        }
        // A task that is marked as ended is not reconciled again, so its files are written first.
        if let [TaskEffect::SetEndState(Some(end))] = effects.as_slice() {
            update_job_folder(ctx, &task, Some(*end))?;
            remove_worktree(&ctx.workspace, id);
        }
        for effect in &effects {
            apply_effect(ctx, &task, effect)?;
            log_effect(id, effect);
        }

        let updated = ctx.queue().require_task(id)?;
        if updated == task {
            break;
        }
        task = updated;
    }
    Err(Error::invalid(say!("error.task_stuck", id = id)))
}

/// Waits for the task's lock, which is the lock on its job folder. Creates that folder if needed.
pub(super) fn lock_task(ctx: &Context, id: &TaskId) -> Result<FileLock> {
    let job_dir = ctx.workspace.ensure_own_dir(&ctx.workspace.job_dir(id))?;
    FileLock::acquire(&job_dir)
}

fn due_effects(ctx: &Context, task: &Task) -> Result<Vec<TaskEffect>> {
    if has_unrecorded_action_success(ctx, task)? {
        return Ok(vec![TaskEffect::SetEndState(Some(State::Succeeded))]);
    }
    let action = configured_action(ctx, task);
    Ok(next_effects(task, action.as_ref()))
}

/// Whether the task's action has succeeded, and only the audit trail is left to say so.
fn has_unrecorded_action_success(ctx: &Context, task: &Task) -> Result<bool> {
    let is_released = task.contract.action.is_some() && task.released_result().is_some();
    if task.has_ended() || !is_released {
        return Ok(false);
    }
    let are_action_files_gone = task.latest(ACTION).is_none_or(Attempt::is_state_deleted);
    if !are_action_files_gone {
        return Ok(false);
    }

    let entries = audit::load_action_entries(&ctx.workspace, &task.id, task.submitted_at())?;
    Ok(entries
        .iter()
        .any(|entry| entry.about.state == Some(State::Succeeded)))
}

/// Returns the contract's action, with the command that the settings currently give it.
fn configured_action(ctx: &Context, task: &Task) -> Option<Action> {
    let name = task.contract.action.clone()?;
    let command = match ctx.config.settings.actions.get(&name) {
        Some(action) => action.command.to_argv(),
        // The task goes on, and the action's own attempt then stops and gives the cause.
        None => Vec::new(),
    };
    Some(Action { name, command })
}

fn apply_effect(ctx: &Context, task: &Task, effect: &TaskEffect) -> Result<()> {
    match effect {
        TaskEffect::RedoIntake => redo_intake(ctx, task),
        TaskEffect::StartStep(start) => write_step_request(ctx, task, start),
        TaskEffect::WriteRecord {
            name,
            revision,
            ticket,
        } => write_task_record(ctx, task, name, *revision, ticket),
        TaskEffect::CancelAttempt(id) => cancel_step(ctx, task, id),
        TaskEffect::SetEndState(end) => set_end_state(&ctx.workspace, task, *end),
    }
}

fn cancel_step(ctx: &Context, task: &Task, id: &RequestId) -> Result<()> {
    let Some(attempt) = task.attempt(id) else {
        return Ok(());
    };
    match cancel_attempt(ctx, attempt) {
        Err(error) if error.is_refusal() => {
            tracing::debug!(request = %id, %error, "a step ended before it could be cancelled");
            Ok(())
        }
        result => result,
    }
}

/// Logs the effect by its ids alone, because a ticket holds the operator's text.
fn log_effect(task: &TaskId, effect: &TaskEffect) {
    match effect {
        TaskEffect::RedoIntake => tracing::info!(%task, "redid the intake after a decision"),
        TaskEffect::StartStep(start) => {
            tracing::info!(%task, step = %start.name, revision = start.revision, "queued a step");
        }
        TaskEffect::WriteRecord { name, revision, .. } => {
            tracing::info!(%task, record = %name, revision, "wrote a record");
        }
        TaskEffect::CancelAttempt(request) => tracing::info!(%task, %request, "stopped a step"),
        TaskEffect::SetEndState(Some(state)) => tracing::info!(%task, ?state, "ended the task"),
        TaskEffect::SetEndState(None) => tracing::info!(%task, "reopened the task"),
    }
}
