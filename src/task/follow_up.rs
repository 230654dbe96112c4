//! A task that follows another: it waits for that task to end, and is then given its result.

use super::reconcile::attempt_output_paths;
use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::document::contract::Contract;
use crate::document::guard::{MetStopCondition, StopCondition};
use crate::queue::context::Context;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::queue::task::{INTAKE, Task, TaskProgress, task_progress};

/// Adds the earlier task's inputs, and its result if it has ended. Until then a rework may replace that.
pub(super) fn inherit_inputs(ctx: &Context, contract: &mut Contract, earlier: &Task) {
    let mut paths = earlier.contract.input_paths.clone();
    if earlier.has_ended() {
        paths.extend(
            earlier
                .accepted_final_attempts()
                .into_iter()
                .flat_map(|work| attempt_output_paths(ctx, work)),
        );
    }
    for path in paths {
        if !contract.input_paths.contains(&path) {
            contract.input_paths.push(path);
        }
    }
}

/// Whether the task has been waiting for another, and that one has ended or is gone.
pub(super) fn has_awaited_task_ended(ctx: &Context, task: &Task) -> Result<bool> {
    let Some(id) = &task.intake.waits_for else {
        return Ok(false);
    };
    if task.latest(INTAKE).map(attempt_disposition) != Some(Disposition::Working) {
        return Ok(false);
    }
    Ok(ctx
        .queue()
        .task(id)?
        .is_none_or(|earlier| earlier.has_ended()))
}

/// How the wait for the task `id` stands. If that has finished, `contract` is given its result.
pub(super) fn poll_awaited_task(
    ctx: &Context,
    contract: &mut Contract,
    id: &TaskId,
) -> Result<FollowUpWait> {
    let earlier = ctx.queue().task(id)?;
    match earlier {
        Some(earlier) if !earlier.has_ended() => Ok(FollowUpWait::Pending),
        Some(earlier) if task_progress(earlier.items.iter()) != TaskProgress::Stopped => {
            inherit_inputs(ctx, contract, &earlier);
            Ok(FollowUpWait::Finished)
        }
        _ => {
            let seen = say!("hub.earlier_stopped", id = id).text(contract.lang());
            Ok(FollowUpWait::NoResult(MetStopCondition {
                condition: StopCondition::InputMissing,
                seen,
            }))
        }
    }
}

pub(super) enum FollowUpWait {
    Pending,
    Finished,
    /// The earlier task has no result to build on, so a person says whether this one still runs.
    NoResult(MetStopCondition),
}
