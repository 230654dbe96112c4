//! Giving a task to another agent or route.

use super::cancel::cancel_attempt;
use super::intake::{IntakeOptions, await_reading, keep_guards, plan_intake, write_intake};
use super::learning::learn_target;
use super::lookup::contract_route;
use super::reconcile::lock_task;
use super::request::remove_repeats;
use super::submit::{Submission, SubmittedTask, preview_submission, submit_task};
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::document::contract::Contract;
use crate::document::decision::without_comment_quotes;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::task::{INTAKE, Task};

/// A task that has not begun is taken in again under its id. One that has is cancelled, and a new
/// task with the same request and the operator's notes takes its place.
pub fn reassign_task(ctx: &Context, id: &TaskId, to: &str) -> Result<SubmittedTask> {
    require_person()?;
    ctx.config.require_valid()?;
    let lock = lock_task(ctx, id)?;
    let task = ctx.queue().require_task(id)?;
    if task.released_result().is_some() {
        return Err(Error::refused(say!("error.reassign_released", id = id)));
    }
    let contract = without_target(ctx, &task.contract);

    let submitted = if task.has_started() || task.has_ended() {
        // Cancelling takes the same lock.
        drop(lock);
        replace_task(ctx, &task, contract, to)?
    } else {
        let options = IntakeOptions {
            to: Some(to),
            ..IntakeOptions::default()
        };
        let mut draft = plan_intake(ctx, contract.clone(), options)?;
        if task.intake.awaits_reading
            && let Some(runner) = &ctx.config.settings.hub.runner
        {
            draft = await_reading(contract, draft, true, runner);
        }
        keep_guards(&mut draft, task.intake.guards.clone());
        draft.intake.waits_for.clone_from(&task.intake.waits_for);
        write_intake(&ctx.workspace, id, draft, Some(&task))?;
        SubmittedTask {
            task: ctx.queue().require_task(id)?,
            reused: false,
        }
    };
    learn_target(ctx, &submitted.task)?;
    Ok(submitted)
}

fn replace_task(
    ctx: &Context,
    task: &Task,
    mut contract: Contract,
    to: &str,
) -> Result<SubmittedTask> {
    contract.task_id = None;
    for recorded in task.attempts().flat_map(Attempt::instructing_decisions) {
        contract
            .context
            .push(without_comment_quotes(&recorded.decision.note));
    }
    contract.context.retain(|line| !line.trim().is_empty());
    remove_repeats(&mut contract.context);
    let submission = Submission {
        contract,
        to: Some(to.to_owned()),
        kept_guards: Some(task.intake.kept_guards.clone()),
        ..Submission::default()
    };
    // A name that is mistyped must not cost the work so far.
    let planned = preview_submission(ctx, &submission)?.draft.contract;
    let own = &task.contract;
    if !task.has_ended()
        && planned.assigned_profile == own.assigned_profile
        && planned.route == own.route
    {
        return Err(Error::refused(say!(
            "error.reassign_same",
            id = &task.id,
            name = to
        )));
    }
    if !task.has_ended()
        && let Some(intake) = task.latest(INTAKE)
    {
        cancel_attempt(ctx, intake)?;
    }
    submit_task(ctx, &submission)
}

/// Returns the contract without its agent, its plan, and the terms that its route had filled in.
fn without_target(ctx: &Context, contract: &Contract) -> Contract {
    let mut open = Contract {
        assigned_profile: None,
        route: None,
        capability: None,
        route_type: None,
        then: None,
        steps: Vec::new(),
        ..contract.clone()
    };
    if let Some(route) = contract_route(&ctx.config.registry, contract) {
        let terms = [
            (&mut open.expected_output, &route.output),
            (&mut open.target_audience, &route.audience),
            (&mut open.business_area, &route.business_area),
            (&mut open.action, &route.action),
        ];
        for (term, default) in terms {
            if term == default {
                *term = None;
            }
        }
        open.omw_expected_paths
            .retain(|folder| Some(folder) != route.archive_to.as_ref());
        // The new route, and the request's own words, ask for an approval again if one is due.
        if route.approval_required {
            open.approval_required = false;
        }
    }
    open
}
