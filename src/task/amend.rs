//! Taking a task in again: after an edit of its contract, an answer, a note that asks for a guarded act, or the
//! end of the task that it follows.

use super::follow_up::{FollowUpWait, has_awaited_task_ended, poll_awaited_task};
use super::intake::{IntakeDraft, guards_in_text, plan_intake, write_intake};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::document::contract::Contract;
use crate::document::decision::DecisionVerb;
use crate::document::guard::Guard;
use crate::document::ticket::Intake;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::load::CONTRACT_FILE;
use crate::queue::task::{INTAKE, Task};

pub(super) fn contract_file_digest(ctx: &Context, id: &TaskId) -> Option<Digest> {
    let path = ctx.workspace.job_dir(id).join(CONTRACT_FILE);
    ctx.workspace
        .read_parsed(&path, |text| Ok(Digest::from_content(text)))
        .unwrap_or_else(|error| Some(Digest::from_content(error.to_string())))
}

/// Whether a person has edited the contract while nothing has started.
fn is_contract_edited(ctx: &Context, task: &Task) -> bool {
    !task.has_started()
        && contract_file_digest(ctx, &task.id).is_some_and(|now| now != task.intake.contract_sha256)
}

/// The guards that `note` raises, and that the task has not been held for.
pub fn new_guards_in_note(ctx: &Context, task: &Task, note: &str) -> Vec<Guard> {
    let known = |guard: &Guard| {
        task.intake.guards.iter().any(|known| {
            known == guard
                || (known.guarded_act().is_some() && known.guarded_act() == guard.guarded_act())
        })
    };
    guards_in_text(ctx, note, task.contract.assigned_profile.as_ref())
        .into_iter()
        .filter(|guard| !known(guard))
        .collect()
}

/// Takes the task in again if it must be, and says whether it did.
pub(super) fn redo_intake_if_needed(ctx: &Context, task: &Task) -> Result<bool> {
    if task.has_ended() || task.released_result().is_some() {
        return Ok(false);
    } else if is_contract_edited(ctx, task) || has_awaited_task_ended(ctx, task)? {
        return redo_intake(ctx, task).map(|()| true);
    }
    let notes = task
        .attempts()
        .filter(|attempt| attempt.intake().is_none())
        .flat_map(Attempt::instructing_decisions)
        .filter(|made| {
            matches!(
                made.decision.decision,
                DecisionVerb::Rework | DecisionVerb::Answer
            )
        });
    let Some(guards) = notes
        .map(|made| new_guards_in_note(ctx, task, &made.decision.note))
        .find(|guards| !guards.is_empty())
    else {
        return Ok(false);
    };
    let intake = Intake {
        guards: [guards, task.intake.guards.clone()].concat(),
        flaw: None,
        ..task.intake.clone()
    };
    write_intake(
        ctx,
        &task.id,
        IntakeDraft {
            contract: task.contract.clone(),
            intake,
        },
        Some(task),
    )
    .map(|()| true)
}

/// What cannot be taken in holds the task with the cause, under the contract that it had.
pub(super) fn redo_intake(ctx: &Context, task: &Task) -> Result<()> {
    let draft = replan_intake(ctx, task).unwrap_or_else(|error| {
        let intake = Intake {
            flaw: Some(error.cause.text_with_hint(task.contract.lang())),
            ..task.intake.clone()
        };
        IntakeDraft {
            contract: task.contract.clone(),
            intake,
        }
    });
    write_intake(ctx, &task.id, draft, Some(task))
}

fn replan_intake(ctx: &Context, task: &Task) -> Result<IntakeDraft> {
    let path = ctx.workspace.job_dir(&task.id).join(CONTRACT_FILE);
    let edited = is_contract_edited(ctx, task)
        .then(|| ctx.workspace.read_parsed(&path, Contract::parse))
        .transpose()?
        .flatten();
    let mut contract = edited.unwrap_or_else(|| task.contract.clone());
    (contract.task_id, contract.delegation_depth) =
        (Some(task.id.clone()), task.contract.delegation_depth);
    let said = task
        .latest(INTAKE)
        .and_then(|intake| intake.stop_history.applied_decision())
        .map(|made| &made.decision)
        .filter(|what| !what.is_approval());
    let answer = said
        .filter(|_| task.intake.choices.is_some())
        .map(|what| what.note.as_str());
    // Only a bare name is not also something that the worker should know.
    let told = said
        .map(|what| what.note.clone())
        .filter(|note| answer.is_none() || note.contains(' '));
    contract
        .context
        .extend(told.filter(|note| !contract.context.contains(note)));
    let wait = match &task.intake.waits_for {
        Some(earlier) if contract.follows.as_ref() == Some(earlier) => {
            poll_awaited_task(ctx, &mut contract, earlier)?
        }
        _ => FollowUpWait::Finished,
    };
    let mut draft = plan_intake(ctx, contract, None, answer, None)?;
    match wait {
        FollowUpWait::Pending => draft.intake.waits_for = task.intake.waits_for.clone(),
        FollowUpWait::Finished => {}
        FollowUpWait::NoResult(stop) => draft.intake.stops.push(stop),
    }
    draft.intake.guards.extend(
        task.intake
            .guards
            .iter()
            .filter(|guard| matches!(guard, Guard::Crossing { .. }))
            .cloned(),
    );
    Ok(draft)
}
