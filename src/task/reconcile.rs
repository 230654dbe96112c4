//! Tasks: taking one in, carrying out what the hub decides, and reporting on it.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::amend::{redo_intake, redo_intake_if_needed};
use super::brief::write_step_request;
use super::control::cancel_attempt;
use super::job_folder::{update_job_folder, write_task_record};
use super::next::{self, TaskEffect};
use crate::base::commit;
use crate::base::digest::ManifestRole;
use crate::base::error::{Error, Result};
use crate::base::id::{LaneName, RequestId, TaskId};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::vocabulary::{State, Vocabulary};
use crate::document::header::HeaderKey;
use crate::document::ticket::{Action, HubTicket};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::registrar::Registrar;
use crate::queue::state::{FailureCause, StateFile};
use crate::queue::task::{ACTION, INTAKE, RESULT, Task};
use crate::queue::{audit, bundle, records};

/// Each round starts what the one before made possible, and a handful is all that can follow without a worker.
const MOST_ROUNDS: usize = 16;

pub fn lock_task(ctx: &Context, id: &TaskId) -> Result<FileLock> {
    FileLock::acquire(&ctx.workspace.ensure_own_dir(&ctx.workspace.job_dir(id))?)
}

/// Does all that the task's files call for, and returns it as it then stands. None if there is no such task.
pub fn reconcile_task(ctx: &Context, id: &TaskId) -> Result<Option<Task>> {
    ctx.config.require_valid()?;
    if ctx.queue().task(id)?.is_none() {
        return Ok(None);
    }
    let _lock = lock_task(ctx, id)?;
    let mut task = ctx.queue().require_task(id)?;
    for _ in 0..MOST_ROUNDS {
        if redo_intake_if_needed(ctx, &task)? {
            task = ctx.queue().require_task(id)?;
            continue;
        }
        let effects = if has_unrecorded_action_success(ctx, &task)? {
            vec![TaskEffect::SetEndState(Some(State::Succeeded))]
        } else {
            next::next_effects(&task, task_action(ctx, &task).as_ref())
        };
        match effects.as_slice() {
            [] => return update_job_folder(ctx, &task, None).map(|()| Some(task)),
            // A task that is marked as ended is not looked at again, so its records come first.
            [TaskEffect::SetEndState(end @ Some(_))] => update_job_folder(ctx, &task, *end)?,
            _ => {}
        }
        effects
            .iter()
            .try_for_each(|effect| apply_task_effect(ctx, &task, effect))?;
        let before = std::mem::replace(&mut task, ctx.queue().require_task(id)?);
        if before == task {
            break;
        }
    }
    Err(Error::invalid(say!("error.task_stuck", id = id)))
}

/// Whether the task's action has succeeded, and the trail is all that is left to say so.
fn has_unrecorded_action_success(ctx: &Context, task: &Task) -> Result<bool> {
    let is_released = task.contract.action.is_some() && task.released_result().is_some();
    if task.has_ended()
        || !is_released
        || !task.latest(ACTION).is_none_or(Attempt::is_state_deleted)
    {
        return Ok(false);
    }
    let entries = audit::load_action_entries(&ctx.workspace, &task.id, task.submitted_at())?;
    Ok(entries
        .iter()
        .any(|entry| entry.about.state == Some(State::Succeeded)))
}

fn task_action(ctx: &Context, task: &Task) -> Option<Action> {
    let name = task.contract.action.clone()?;
    // If it is gone from the settings, it is the action that stops, and with the cause.
    let command = ctx
        .config
        .settings
        .actions
        .get(&name)
        .map(|action| action.command.to_argv());
    Some(Action {
        name,
        command: command.unwrap_or_default(),
    })
}

fn apply_task_effect(ctx: &Context, task: &Task, effect: &TaskEffect) -> Result<()> {
    match effect {
        TaskEffect::RedoIntake => redo_intake(ctx, task),
        TaskEffect::StartStep(start) => write_step_request(ctx, task, start),
        TaskEffect::WriteRecord {
            name,
            revision,
            ticket,
        } => write_task_record(ctx, task, name, *revision, ticket),
        TaskEffect::CancelAttempt(id) => {
            match task.attempt(id).map(|attempt| cancel_attempt(ctx, attempt)) {
                Some(Err(error)) if !error.is_refusal() => Err(error),
                _ => Ok(()),
            }
        }
        TaskEffect::SetEndState(end) => {
            let Some(intake) = task.latest(INTAKE) else {
                return Ok(());
            };
            let unread = Some(*end == Some(State::Succeeded) && task.latest(RESULT).is_none());
            match end.map(|state| StateFile {
                unread,
                ..StateFile::new(&intake.id, state, Timestamp::now())
            }) {
                Some(state) => records::write_state(&ctx.workspace, intake, &state),
                None => commit::remove_if_present(
                    &ctx.workspace.abs(ctx.workspace.state_file(&intake.id)),
                )
                .map(drop),
            }
        }
    }
}

/// Ends a task by its intake, and with it whatever of it is under way.
pub fn cancel_task(ctx: &Context, intake: &Attempt) -> Result<()> {
    let Some(id) = intake.hub_task() else {
        return Ok(());
    };
    let state = StateFile {
        cause: Some(FailureCause::Cancelled),
        ..StateFile::new(&intake.id, State::Failed, Timestamp::now())
    };
    lock_task(ctx, id).and_then(|_lock| records::write_state(&ctx.workspace, intake, &state))?;
    reconcile_task(ctx, id).map(drop)
}

pub fn mark_task_read(ctx: &Context, intake: &Attempt) -> Result<()> {
    let unread = intake.parsed_state().filter(|_| intake.is_unread());
    unread.map_or(Ok(()), |state| {
        records::write_state(
            &ctx.workspace,
            intake,
            &StateFile {
                unread: Some(false),
                ..state.clone()
            },
        )
    })
}

/// Writes the request of exactly this revision, unless it is there. `text` may have a header of its own.
pub fn write_task_request(
    ctx: &Context,
    task: &Task,
    (name, revision): (&str, u32),
    ticket: &HubTicket,
    text: &str,
    mut header: Vec<(HeaderKey, Option<String>)>,
) -> Result<RequestId> {
    let (lane, goal, contract) = (LaneName::main(), task.goal_id(name), &task.contract);
    header.extend([
        (HeaderKey::TaskId, Some(task.id.to_string())),
        (
            HeaderKey::Route,
            contract.route.as_ref().map(ToString::to_string),
        ),
        (
            HeaderKey::DueDate,
            contract.due_date.map(|date| date.to_string()),
        ),
        (
            HeaderKey::RiskLevel,
            contract.risk_level.map(|risk| risk.name().to_owned()),
        ),
        (
            HeaderKey::Ticket,
            Some(serde_json::json!(ticket).to_string()),
        ),
    ]);
    let replaces = task
        .latest(name)
        .filter(|latest| latest.revision() != Some(revision))
        .map(|latest| &latest.id);
    Registrar::open(&ctx.workspace, &lane, &goal)?.write_exact_revision(
        revision,
        replaces,
        text,
        header,
        !ticket.is_hub_record(),
    )
}

/// What an attempt has made: its artifacts, or else its response.
pub fn attempt_output_paths(ctx: &Context, attempt: &Attempt) -> Vec<String> {
    let files = bundle::list_attempt_files(&ctx.workspace, attempt);
    let of = |role| {
        files
            .iter()
            .filter(move |file| file.role == role)
            .map(|file| {
                file.real_path()
                    .map_or(file.name.clone(), |path| path.display().to_string())
            })
    };
    let artifacts: Vec<String> = of(ManifestRole::Artifact).collect();
    if artifacts.is_empty() {
        of(ManifestRole::Response).collect()
    } else {
        artifacts
    }
}

/// A header's list of paths.
pub fn header_list_value(paths: impl IntoIterator<Item = String>) -> Option<String> {
    let mut seen = BTreeSet::new();
    let paths: Vec<String> = paths
        .into_iter()
        .filter(|path| seen.insert(path.clone()))
        .collect();
    (!paths.is_empty()).then(|| serde_json::Value::from(paths).to_string())
}
